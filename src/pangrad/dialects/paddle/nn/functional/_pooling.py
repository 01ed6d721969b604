"""Pooling. The operand tells the rank."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from pangrad import ops
from pangrad.dialects.paddle._arguments import Padding, Window
from pangrad.dialects.paddle._declaring import public
from pangrad.dialects.paddle._tensor import Tensor
from pangrad.dialects.paddle.nn.functional._layouts import channels_last, laid_out, padding_of
from pangrad.nn import functional as engine
from pangrad.ops import resampling
from pangrad.ops.windows import padding_pairs, per_axis

PooledSize: TypeAlias = int | Sequence[int | None]  # None keeps the size of an axis
Maxima: TypeAlias = Any  # a tensor, or with `return_mask` that and the places of the maxima


def _with_narrow_places(pooled: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
    return pooled[0], ops.astype(pooled[1], "int32")


def _maxima(
    x: Tensor,
    kernel: Window,
    stride: Window | None,
    padding: Padding,
    return_mask: bool,
    ceil_mode: bool,
    data_format: str,
) -> Maxima:
    padding = padding_of(padding, x.ndim - 2, data_format)
    pooled = laid_out(
        data_format,
        ops.max_pool,
        x,
        kernel,
        stride=stride,
        padding=padding,
        ceil_mode=ceil_mode,
        return_indices=return_mask,
    )
    return _with_narrow_places(pooled) if return_mask else pooled


@public
def max_pool1d(
    x: Tensor,
    kernel_size: Window,
    stride: Window | None = None,
    padding: Padding = 0,
    return_mask: bool = False,
    ceil_mode: bool = False,
) -> Maxima:
    """The largest value in each window of a sequence; with `return_mask`, its place too."""
    return _maxima(x, kernel_size, stride, padding, return_mask, ceil_mode, "NCL")


@public
def max_pool2d(
    x: Tensor,
    kernel_size: Window,
    stride: Window | None = None,
    padding: Padding = 0,
    return_mask: bool = False,
    ceil_mode: bool = False,
    data_format: str = "NCHW",
) -> Maxima:
    """The largest value in each window of an image; with `return_mask`, its flat place too."""
    return _maxima(x, kernel_size, stride, padding, return_mask, ceil_mode, data_format)


@public
def max_pool3d(
    x: Tensor,
    kernel_size: Window,
    stride: Window | None = None,
    padding: Padding = 0,
    return_mask: bool = False,
    ceil_mode: bool = False,
    data_format: str = "NCDHW",
) -> Maxima:
    """The largest value in each window of a volume; with `return_mask`, its flat place too."""
    return _maxima(x, kernel_size, stride, padding, return_mask, ceil_mode, data_format)


def _unpooling(name: str, unpool: Callable[..., Tensor], usual_format: str) -> Callable[..., Tensor]:
    @public(name=name, doc="Put maxima back at the places that max pooling gave, among zeros.")
    def function(
        x: Tensor, indices: Tensor, kernel_size: Window, stride: Window | None = None, padding: Window = 0,
        data_format: str = usual_format, output_size: Sequence[int] | None = None,
    ) -> Tensor:  # fmt: skip
        if channels_last(data_format):
            raise ValueError(f"{name} needs the format {usual_format}, not {data_format!r}.")
        return unpool(x, ops.astype(indices, "int64"), kernel_size, stride, padding, output_size)

    return function


max_unpool1d = _unpooling("max_unpool1d", engine.windows.max_unpool1d, "NCL")
max_unpool2d = _unpooling("max_unpool2d", engine.windows.max_unpool2d, "NCHW")
max_unpool3d = _unpooling("max_unpool3d", engine.windows.max_unpool3d, "NCDHW")


def _norm_pooling(name: str, pool: Callable[..., Tensor], usual_format: str) -> Callable[..., Tensor]:
    @public(name=name, doc="The root of each window's sum of powers.")
    def function(
        x: Tensor, norm_type: float, kernel_size: Window, stride: Window | None = None, padding: Padding = 0,
        ceil_mode: bool = False, data_format: str = usual_format,
    ) -> Tensor:  # fmt: skip
        def pooled(planes: Tensor) -> Tensor:
            space = ops.shape(planes)[2:]
            kernel = per_axis("kernel_size", kernel_size, len(space))
            steps = per_axis("stride", stride or kernel_size, len(space))
            pairs = padding_pairs(padding_of(padding, len(space), data_format), space, kernel, steps)
            borders = [
                (before, after + ceil_mode * ((span - size - before - after) % step))
                for (before, after), size, span, step in zip(pairs, space, kernel, steps, strict=True)
            ]
            return pool(ops.pad(planes, [(0, 0), (0, 0), *borders]), norm_type, kernel, steps)

        return laid_out(data_format, pooled, x)

    return function


lp_pool1d = _norm_pooling("lp_pool1d", engine.windows.lp_pool1d, "NCL")
lp_pool2d = _norm_pooling("lp_pool2d", engine.windows.lp_pool2d, "NCHW")


def _window_means(
    x: Tensor, kernel: Window, stride: Window | None, padding: Padding, ceil_mode: bool, exclusive: bool
) -> Tensor:
    """Where padding counts, no more of it counts after the input than there is before."""
    if not exclusive:
        space = ops.shape(x)[2:]
        sizes = (per_axis("A window's size or stride", size, len(space)) for size in (kernel, stride or kernel))
        pairs = padding_pairs(padding, space, *sizes)
        if any(after > before for before, after in pairs):
            x = ops.pad(x, [(0, 0), (0, 0), *((before, min(before, after)) for before, after in pairs)])
            padding, exclusive = [(0, max(after - before, 0)) for before, after in pairs], True
    return ops.avg_pool(x, kernel, stride=stride, padding=padding, ceil_mode=ceil_mode, count_padding=not exclusive)


def _means(
    x: Tensor,
    kernel: Window,
    stride: Window | None,
    padding: Padding,
    ceil_mode: bool,
    exclusive: bool,
    divisor: float | None,
    data_format: str,
) -> Tensor:
    padding = padding_of(padding, x.ndim - 2, data_format)
    means = laid_out(data_format, _window_means, x, kernel, stride, padding, ceil_mode, exclusive)
    return means if divisor is None else means * (math.prod(per_axis("kernel_size", kernel, x.ndim - 2)) / divisor)


@public
def avg_pool1d(
    x: Tensor,
    kernel_size: Window,
    stride: Window | None = None,
    padding: Padding = 0,
    exclusive: bool = True,
    ceil_mode: bool = False,
) -> Tensor:
    """The mean of each window of a sequence. If `exclusive`, padding doesn't count."""
    return _means(x, kernel_size, stride, padding, ceil_mode, exclusive, None, "NCL")


@public
def avg_pool2d(
    x: Tensor,
    kernel_size: Window,
    stride: Window | None = None,
    padding: Padding = 0,
    ceil_mode: bool = False,
    exclusive: bool = True,
    divisor_override: float | None = None,
    data_format: str = "NCHW",
) -> Tensor:
    """The mean of each window of an image. If `exclusive`, padding doesn't count."""
    return _means(x, kernel_size, stride, padding, ceil_mode, exclusive, divisor_override, data_format)


@public
def avg_pool3d(
    x: Tensor,
    kernel_size: Window,
    stride: Window | None = None,
    padding: Padding = 0,
    ceil_mode: bool = False,
    exclusive: bool = True,
    divisor_override: float | None = None,
    data_format: str = "NCDHW",
) -> Tensor:
    """The mean of each window of a volume. If `exclusive`, padding doesn't count."""
    return _means(x, kernel_size, stride, padding, ceil_mode, exclusive, divisor_override, data_format)


def _pooled_size(x: Tensor, size: PooledSize) -> list[int]:
    sizes = size if isinstance(size, Sequence) else [size] * (x.ndim - 2)
    return [old if new is None else int(new) for old, new in zip(x.shape[2:], sizes, strict=True)]


def _adaptive_means(x: Tensor, size: PooledSize) -> Tensor:
    return resampling.adaptive_avg_pool(x, _pooled_size(x, size))


def _adaptive_maxima(x: Tensor, size: PooledSize, return_mask: bool) -> Maxima:
    pooled = resampling.adaptive_max_pool(x, _pooled_size(x, size), return_indices=return_mask)
    return _with_narrow_places(pooled) if return_mask else pooled


@public
def adaptive_avg_pool1d(x: Tensor, output_size: PooledSize) -> Tensor:
    """Shrink a sequence to `output_size` by means of windows."""
    return _adaptive_means(x, output_size)


@public
def adaptive_avg_pool2d(x: Tensor, output_size: PooledSize, data_format: str = "NCHW") -> Tensor:
    """Shrink an image to `output_size` by means of windows."""
    return laid_out(data_format, _adaptive_means, x, output_size)


@public
def adaptive_avg_pool3d(x: Tensor, output_size: PooledSize, data_format: str = "NCDHW") -> Tensor:
    """Shrink a volume to `output_size` by means of windows."""
    return laid_out(data_format, _adaptive_means, x, output_size)


@public
def adaptive_max_pool1d(x: Tensor, output_size: PooledSize, return_mask: bool = False) -> Maxima:
    """Shrink a sequence to `output_size` by maxima of windows."""
    return _adaptive_maxima(x, output_size, return_mask)


@public
def adaptive_max_pool2d(x: Tensor, output_size: PooledSize, return_mask: bool = False) -> Maxima:
    """Shrink an image to `output_size` by maxima of windows."""
    return _adaptive_maxima(x, output_size, return_mask)


@public
def adaptive_max_pool3d(x: Tensor, output_size: PooledSize, return_mask: bool = False) -> Maxima:
    """Shrink a volume to `output_size` by maxima of windows."""
    return _adaptive_maxima(x, output_size, return_mask)
