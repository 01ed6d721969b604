"""Pooling of (batch, channels, *space), or the same without the batch. `nn.MaxPool2d` describes the options."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.errors import ShapeError
from pangrad.core.host import peek
from pangrad.dialects.torch._autocast import WIDE_ON_CPU
from pangrad.dialects.torch._layouts import gives, image_order, row_major, usual
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.nn.functional._declaring import public
from pangrad.nn import functional as native
from pangrad.nn.functional.layouts import spatial
from pangrad.nn.functional.windows import Target
from pangrad.ops import resampling
from pangrad.ops.windows import Sizes, per_axis

Pooled = Any  # a tensor, or with `return_indices` a pair of that and the places of its values


def _image(rank: int, x: Tensor) -> Tensor:
    """In one of the layouts that the original's kernels take, which their results keep."""
    if x._spec.private:
        return x
    return usual(x) if x._spec.rank == rank + 2 else row_major(x)


def _check_padding(name: str, rank: int, kernel_size: Sizes, padding: Sizes) -> None:
    spans, margins = per_axis("kernel_size", kernel_size, rank), per_axis("padding", padding, rank, least=0)
    if any(margin > span // 2 for span, margin in zip(spans, margins, strict=True)):
        raise ShapeError(f"{name} pads by at most half of the kernel's size, {kernel_size}, not by {padding}.")


@public
def max_pool1d(
    input: Tensor, kernel_size: Sizes, stride: Sizes | None = None, padding: Sizes = 0, dilation: Sizes = 1,
    ceil_mode: bool = False, return_indices: bool = False,
) -> Pooled:  # fmt: skip
    """The largest value of each window of a signal."""
    if padding:
        _check_padding("max_pool1d", 1, kernel_size, padding)
    as_image = ops.ndim(input) == 3 and ops.is_grad_enabled() and ops.requires_grad(input)  # which keeps its layout
    x = input if as_image else row_major(input)
    return native.max_pool1d(x, kernel_size, stride, padding, dilation, ceil_mode, return_indices)


@public
def max_pool2d(
    input: Tensor, kernel_size: Sizes, stride: Sizes | None = None, padding: Sizes = 0, dilation: Sizes = 1,
    ceil_mode: bool = False, return_indices: bool = False,
) -> Pooled:  # fmt: skip
    """The largest value of each window of an image. The stride defaults to the kernel's size."""
    if padding:
        _check_padding("max_pool2d", 2, kernel_size, padding)
    return native.max_pool2d(_image(2, input), kernel_size, stride, padding, dilation, ceil_mode, return_indices)


@public((WIDE_ON_CPU,))
def max_pool3d(
    input: Tensor, kernel_size: Sizes, stride: Sizes | None = None, padding: Sizes = 0, dilation: Sizes = 1,
    ceil_mode: bool = False, return_indices: bool = False,
) -> Pooled:  # fmt: skip
    """The largest value of each window of a volume."""
    if padding:
        _check_padding("max_pool3d", 3, kernel_size, padding)
    return native.max_pool3d(_image(3, input), kernel_size, stride, padding, dilation, ceil_mode, return_indices)


@public(hints=("return_indices",))
def max_pool1d_with_indices(
    input: Tensor, kernel_size: Sizes, stride: Sizes | None = None, padding: Sizes = 0, dilation: Sizes = 1,
    ceil_mode: bool = False, return_indices: bool = False,
) -> tuple[Tensor, Tensor]:  # fmt: skip
    """`max_pool1d`, always with the places of its values."""
    return max_pool1d(input, kernel_size, stride, padding, dilation, ceil_mode, True)


@public(hints=("return_indices",))
def max_pool2d_with_indices(
    input: Tensor, kernel_size: Sizes, stride: Sizes | None = None, padding: Sizes = 0, dilation: Sizes = 1,
    ceil_mode: bool = False, return_indices: bool = False,
) -> tuple[Tensor, Tensor]:  # fmt: skip
    """`max_pool2d`, always with the places of its values."""
    return max_pool2d(input, kernel_size, stride, padding, dilation, ceil_mode, True)


@public(hints=("return_indices",))
def max_pool3d_with_indices(
    input: Tensor, kernel_size: Sizes, stride: Sizes | None = None, padding: Sizes = 0, dilation: Sizes = 1,
    ceil_mode: bool = False, return_indices: bool = False,
) -> tuple[Tensor, Tensor]:  # fmt: skip
    """`max_pool3d`, always with the places of its values."""
    return max_pool3d(input, kernel_size, stride, padding, dilation, ceil_mode, True)


@public
def max_unpool1d(
    input: Tensor, indices: Tensor, kernel_size: Sizes, stride: Sizes | None = None, padding: Sizes = 0,
    output_size: Sequence[int] | None = None,
) -> Tensor:  # fmt: skip
    """Zeros, with each value back at the place where `max_pool1d` found it."""
    return native.max_unpool1d(input, indices, kernel_size, stride, padding, output_size)


@public((gives(image_order), WIDE_ON_CPU))
def max_unpool2d(
    input: Tensor, indices: Tensor, kernel_size: Sizes, stride: Sizes | None = None, padding: Sizes = 0,
    output_size: Sequence[int] | None = None,
) -> Tensor:  # fmt: skip
    """Zeros, with each value back at the place where `max_pool2d` found it."""
    return native.max_unpool2d(input, indices, kernel_size, stride, padding, output_size)


@public((WIDE_ON_CPU,))
def max_unpool3d(
    input: Tensor, indices: Tensor, kernel_size: Sizes, stride: Sizes | None = None, padding: Sizes = 0,
    output_size: Sequence[int] | None = None,
) -> Tensor:  # fmt: skip
    """Zeros, with each value back at the place where `max_pool3d` found it."""
    return native.max_unpool3d(input, indices, kernel_size, stride, padding, output_size)


def _means(
    pool: Callable[..., Tensor], rank: int, x: Tensor, kernel_size: Sizes, stride: Sizes | None, padding: Sizes,
    *counting: int | None,
) -> Tensor:  # fmt: skip
    """The means of integers are integers."""
    if padding:
        _check_padding(pool.__name__, rank, kernel_size, padding)
    if not dtypes.is_integer(ops.dtype(x)):
        return pool(x, kernel_size, stride, padding, *counting)
    means = pool(ops.astype(x, dtypes.float64), kernel_size, stride, padding, *counting)
    return ops.astype(means * (1 + 2**-50), ops.dtype(x))  # so that a whole mean isn't rounded just short


@public
def avg_pool1d(
    input: Tensor, kernel_size: Sizes, stride: Sizes | None = None, padding: Sizes = 0, ceil_mode: bool = False,
    count_include_pad: bool = True,
) -> Tensor:  # fmt: skip
    """The mean of each window of a signal."""
    x = input if ops.ndim(input) == 3 else row_major(input)
    return _means(native.avg_pool1d, 1, x, kernel_size, stride, padding, ceil_mode, count_include_pad)


@public
def avg_pool2d(
    input: Tensor, kernel_size: Sizes, stride: Sizes | None = None, padding: Sizes = 0, ceil_mode: bool = False,
    count_include_pad: bool = True, divisor_override: int | None = None,
) -> Tensor:  # fmt: skip
    """The mean of each window of an image. The stride defaults to the kernel's size."""
    counting = (ceil_mode, count_include_pad, divisor_override)
    return _means(native.avg_pool2d, 2, _image(2, input), kernel_size, stride, padding, *counting)


@public((WIDE_ON_CPU,))
def avg_pool3d(
    input: Tensor, kernel_size: Sizes, stride: Sizes | None = None, padding: Sizes = 0, ceil_mode: bool = False,
    count_include_pad: bool = True, divisor_override: int | None = None,
) -> Tensor:  # fmt: skip
    """The mean of each window of a volume."""
    counting = (ceil_mode, count_include_pad, divisor_override)
    return _means(native.avg_pool3d, 3, row_major(input), kernel_size, stride, padding, *counting)


@public
def lp_pool1d(
    input: Tensor, norm_type: float, kernel_size: Sizes, stride: Sizes | None = None, ceil_mode: bool = False
) -> Tensor:
    """The root of the sum of powers of each window of a signal."""
    return native.lp_pool1d(input, norm_type, kernel_size, stride, ceil_mode)


@public
def lp_pool2d(
    input: Tensor, norm_type: float, kernel_size: Sizes, stride: Sizes | None = None, ceil_mode: bool = False
) -> Tensor:
    """The root of the sum of powers of each window of an image."""
    return native.lp_pool2d(input, norm_type, kernel_size, stride, ceil_mode)


@public
def lp_pool3d(
    input: Tensor, norm_type: float, kernel_size: Sizes, stride: Sizes | None = None, ceil_mode: bool = False
) -> Tensor:
    """The root of the sum of powers of each window of a volume."""
    return native.lp_pool3d(input, norm_type, kernel_size, stride, ceil_mode)


@public
def adaptive_avg_pool1d(input: Tensor, output_size: Target) -> Tensor:
    """The means of a signal's windows, which are placed to give `output_size`."""
    return native.adaptive_avg_pool1d(input, output_size)


@public
def adaptive_avg_pool2d(input: Tensor, output_size: Target) -> Tensor:
    """The means of an image's windows, which are placed to give `output_size`. None keeps an axis as it is."""
    return native.adaptive_avg_pool2d(_image(2, input), output_size)


@public((WIDE_ON_CPU,))
def adaptive_avg_pool3d(input: Tensor, output_size: Target) -> Tensor:
    """The means of a volume's windows, which are placed to give `output_size`."""
    return native.adaptive_avg_pool3d(row_major(input), output_size)


@public
def adaptive_max_pool1d(input: Tensor, output_size: Target, return_indices: bool = False) -> Pooled:
    """The largest values of a signal's windows, which are placed to give `output_size`."""
    return native.adaptive_max_pool1d(input, output_size, return_indices)


@public
def adaptive_max_pool2d(input: Tensor, output_size: Target, return_indices: bool = False) -> Pooled:
    """The largest values of an image's windows, which are placed to give `output_size`."""
    return native.adaptive_max_pool2d(_image(2, input), output_size, return_indices)


@public((WIDE_ON_CPU,))
def adaptive_max_pool3d(input: Tensor, output_size: Target, return_indices: bool = False) -> Pooled:
    """The largest values of a volume's windows, which are placed to give `output_size`."""
    return native.adaptive_max_pool3d(row_major(input), output_size, return_indices)


@public(hints=("return_indices",))
def adaptive_max_pool1d_with_indices(
    input: Tensor, output_size: Target, return_indices: bool = False
) -> tuple[Tensor, Tensor]:
    """`adaptive_max_pool1d`, always with the places of its values."""
    return adaptive_max_pool1d(input, output_size, True)


@public(hints=("return_indices",))
def adaptive_max_pool2d_with_indices(
    input: Tensor, output_size: Target, return_indices: bool = False
) -> tuple[Tensor, Tensor]:
    """`adaptive_max_pool2d`, always with the places of its values."""
    return adaptive_max_pool2d(input, output_size, True)


@public(hints=("return_indices",))
def adaptive_max_pool3d_with_indices(
    input: Tensor, output_size: Target, return_indices: bool = False
) -> tuple[Tensor, Tensor]:
    """`adaptive_max_pool3d`, always with the places of its values."""
    return adaptive_max_pool3d(input, output_size, True)


def _fractional_max_pool(
    rank: int, input: Tensor, kernel_size: Sizes, size: Sizes | None, ratio: float | Sequence[float] | None,
    samples: Tensor | None,
) -> tuple[Tensor, Tensor]:  # fmt: skip
    name = f"fractional_max_pool{rank}d"
    if size is None:
        if ratio is None:
            raise ValueError(f"{name} needs output_size or output_ratio.")
        sides = zip(ops.shape(input)[-rank:], np.broadcast_to(ratio, rank), strict=True)
        size = [int(side * share) for side, share in sides]
    kernel, wanted = per_axis("kernel_size", kernel_size, rank), per_axis("output_size", size, rank)

    def batched(x: Tensor) -> tuple[Tensor, Tensor]:
        shape = (*ops.shape(x)[:2], rank)
        if ops.is_meta(x):
            return resampling.fractional_max_pool(x, kernel, wanted, np.zeros(shape))
        drawn = ops.random.uniform(shape, dtype=ops.dtype(x), device="cpu") if samples is None else samples
        phases = peek(drawn).reshape(shape)[..., :: -1 if rank == 2 else 1]  # in 2d, the width's comes first
        return resampling.fractional_max_pool(x, kernel, wanted, phases)

    return spatial(name, rank, batched, input)


@public
def fractional_max_pool2d(
    input: Tensor, kernel_size: Sizes, output_size: Sizes | None = None,
    output_ratio: float | Sequence[float] | None = None, return_indices: bool = False,
    _random_samples: Tensor | None = None,
) -> Pooled:  # fmt: skip
    """Max pooling with random steps, which shrinks an image to `output_size` or by `output_ratio`."""
    values, places = _fractional_max_pool(2, input, kernel_size, output_size, output_ratio, _random_samples)
    return (values, places) if return_indices else values


@public
def fractional_max_pool3d(
    input: Tensor, kernel_size: Sizes, output_size: Sizes | None = None,
    output_ratio: float | Sequence[float] | None = None, return_indices: bool = False,
    _random_samples: Tensor | None = None,
) -> Pooled:  # fmt: skip
    """Max pooling with random steps, which shrinks a volume to `output_size` or by `output_ratio`."""
    values, places = _fractional_max_pool(3, input, kernel_size, output_size, output_ratio, _random_samples)
    return (values, places) if return_indices else values
