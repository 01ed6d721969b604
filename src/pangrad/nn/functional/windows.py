"""Convolution and pooling over one to three spatial axes. The batch axis is optional."""

from __future__ import annotations

import math
from collections.abc import Sequence

from pangrad import ops
from pangrad.core.errors import ShapeError
from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.nn.functional.layouts import Function, for_each_rank, spatial
from pangrad.ops import norms, resampling
from pangrad.ops.windows import Padding, Sizes, per_axis

Target = int | Sequence[int | None] | None


def _conv(name: str, rank: int) -> Function:
    def conv(
        input: TensorT,
        weight: BaseTensor,
        bias: BaseTensor | None = None,
        stride: Sizes = 1,
        padding: Padding = 0,
        dilation: Sizes = 1,
        groups: int = 1,
    ) -> TensorT:
        """Weights are `(out, in / groups, *kernel)`. `padding` is sizes, (before, after) pairs, "valid" or "same"."""
        return spatial(
            name, rank, ops.conv, input, weight, bias, stride=stride, padding=padding, dilation=dilation, groups=groups
        )

    return conv


def _conv_transpose(name: str, rank: int) -> Function:
    def conv_transpose(
        input: TensorT,
        weight: BaseTensor,
        bias: BaseTensor | None = None,
        stride: Sizes = 1,
        padding: Padding = 0,
        output_padding: Sizes = 0,
        groups: int = 1,
        dilation: Sizes = 1,
    ) -> TensorT:
        """Weights are `(in, out / groups, *kernel)`."""
        window = {"stride": stride, "padding": padding, "output_padding": output_padding, "dilation": dilation}
        return spatial(name, rank, ops.conv_transpose, input, weight, bias, groups=groups, **window)

    return conv_transpose


def _max_pool(name: str, rank: int) -> Function:
    def max_pool(
        input: TensorT,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Padding = 0,
        dilation: Sizes = 1,
        ceil_mode: bool = False,
        return_indices: bool = False,
    ) -> TensorT | tuple[TensorT, TensorT]:
        """The largest value of each window. The stride defaults to the kernel's size."""
        return spatial(
            name, rank, ops.max_pool, input, kernel_size, stride=stride or None, padding=padding, dilation=dilation,
            ceil_mode=ceil_mode, return_indices=return_indices,
        )  # fmt: skip

    return max_pool


def _avg_pool(name: str, rank: int) -> Function:
    def avg_pool(
        input: BaseTensor,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Padding = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        divisor_override: int | None = None,
    ) -> BaseTensor:
        """The mean of each window. The stride defaults to the kernel's size."""
        return spatial(
            name, rank, ops.avg_pool, input, kernel_size, stride=stride or None, padding=padding, ceil_mode=ceil_mode,
            count_padding=count_include_pad, divisor=divisor_override,
        )  # fmt: skip

    return avg_pool


def _lp_pool(name: str, rank: int) -> Function:
    def lp_pool(
        input: TensorT, norm_type: float, kernel_size: Sizes, stride: Sizes | None = None, ceil_mode: bool = False
    ) -> TensorT:
        """The root of each window's sum of powers."""
        window: dict[str, object] = {"stride": stride, "ceil_mode": ceil_mode}
        if math.isinf(norm_type):
            sign = math.copysign(1, norm_type)
            return sign * spatial(name, rank, ops.max_pool, sign * ops.abs(input), kernel_size, **window)
        wide = ops.widened(input)
        means = spatial(name, rank, ops.avg_pool, wide**norm_type, kernel_size, **window)
        roots = norms.root(means * math.prod(per_axis("kernel_size", kernel_size, rank)), norm_type)
        return roots if wide is input else ops.astype(roots, ops.dtype(input))

    return lp_pool


def _target_size(x: BaseTensor, size: Target, rank: int) -> list[int]:
    """None keeps an axis as it is."""
    wanted = size if isinstance(size, Sequence) else (size,) * rank
    if len(wanted) != rank:
        raise ShapeError(f"output_size must be one number or {rank}, not {size}.")
    return [old if new is None else int(new) for old, new in zip(ops.shape(x)[-rank:], wanted, strict=False)]


def _adaptive_avg_pool(name: str, rank: int) -> Function:
    def adaptive_avg_pool(input: BaseTensor, output_size: Target) -> BaseTensor:
        """The means of windows that are placed to give `output_size`."""
        return spatial(name, rank, resampling.adaptive_avg_pool, input, _target_size(input, output_size, rank))

    return adaptive_avg_pool


def _adaptive_max_pool(name: str, rank: int) -> Function:
    def adaptive_max_pool(
        input: TensorT, output_size: Target, return_indices: bool = False
    ) -> TensorT | tuple[TensorT, TensorT]:
        """The largest values of windows that are placed to give `output_size`."""
        size = _target_size(input, output_size, rank)
        return spatial(name, rank, resampling.adaptive_max_pool, input, size, return_indices=return_indices)

    return adaptive_max_pool


def _max_unpool(name: str, rank: int) -> Function:
    def max_unpool(
        input: BaseTensor,
        indices: BaseTensor,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        output_size: Sequence[int] | None = None,
    ) -> BaseTensor:
        """Zeros, with each value back at the place where max pooling found it."""
        shape = ops.shape(input)
        if ops.shape(indices) != shape or len(shape) - rank not in (1, 2):
            raise ShapeError(f"{name} can't take values of shape {shape} with indices of shape {ops.shape(indices)}.")
        if output_size is None:
            kernel, steps = per_axis("kernel_size", kernel_size, rank), per_axis("stride", stride or kernel_size, rank)
            axes = zip(shape[-rank:], kernel, steps, per_axis("padding", padding, rank, least=0), strict=True)
            output_size = [(size - 1) * step + span - 2 * margin for size, span, step, margin in axes]
        leading, space = shape[:-rank], tuple(output_size)[-rank:]
        blank = ops.zeros((*leading, math.prod(space)), dtype=ops.dtype(input), device=ops.device(input))
        filled = ops.put_along_axis(blank, ops.flatten(indices, -rank), ops.flatten(input, -rank), wrap=False)
        return ops.reshape(filled, leading + space)

    return max_unpool


conv1d, conv2d, conv3d = for_each_rank(_conv, "conv{}d")
conv_transpose1d, conv_transpose2d, conv_transpose3d = for_each_rank(_conv_transpose, "conv_transpose{}d")
max_pool1d, max_pool2d, max_pool3d = for_each_rank(_max_pool, "max_pool{}d")
avg_pool1d, avg_pool2d, avg_pool3d = for_each_rank(_avg_pool, "avg_pool{}d")
lp_pool1d, lp_pool2d, lp_pool3d = for_each_rank(_lp_pool, "lp_pool{}d")
max_unpool1d, max_unpool2d, max_unpool3d = for_each_rank(_max_unpool, "max_unpool{}d")
adaptive_avg_pool1d, adaptive_avg_pool2d, adaptive_avg_pool3d = for_each_rank(
    _adaptive_avg_pool, "adaptive_avg_pool{}d"
)
adaptive_max_pool1d, adaptive_max_pool2d, adaptive_max_pool3d = for_each_rank(
    _adaptive_max_pool, "adaptive_max_pool{}d"
)
