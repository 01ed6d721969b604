"""Convolution, pooling and resizing."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from pangrad import ops
from pangrad.core.errors import ShapeError, UnsupportedError
from pangrad.core.host import adopt
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.kit import public
from pangrad.dialects.nnabla._arrays import FLOAT
from pangrad.dialects.nnabla._definitions import Array, Defaulted, Op, Sizes, function
from pangrad.ops.resampling import resize
from pangrad.ops.warping import deformable_conv


def _each_axis(value: int) -> Callable[..., list[int]]:
    return lambda inputs, arguments: [value] * (inputs[0].ndim - arguments["base_axis"] % inputs[0].ndim - 1)


_GEOMETRY = {"pad": _each_axis(0), "stride": _each_axis(1), "dilation": _each_axis(1)}
_POOLING = {"stride": lambda _, given: given["kernel"], "pad": lambda _, given: [0] * len(given["kernel"])}


def _channels_first(compute: Callable[[BaseTensor], BaseTensor], x: Array, rank: int, channel_last: bool) -> Array:
    """Apply a function of (batch, channels, *space) to `x`, which may have any number of batch axes."""
    if channel_last:
        return ops.moveaxis(_channels_first(compute, ops.moveaxis(x, -1, -rank - 1), rank, False), -rank - 1, -1)
    shape = ops.shape(x)
    if len(shape) == rank + 2:
        return compute(x)
    if len(shape) < rank:
        raise ShapeError(f"A window over {rank} axes doesn't fit shape {shape}.")
    y = compute(ops.reshape(x, (-1, *(1, *shape)[-rank - 1 :])))
    return ops.reshape(y, (*shape[: -rank - 1], *ops.shape(y)[1:])[-len(shape) :])


def _convolved(
    operation: Callable[..., BaseTensor],
    x: Array,
    weight: Array,
    bias: Array,
    base_axis: int,
    channel_last: bool,
    **geometry: object,
) -> Array:
    rank = ops.ndim(weight) - 2
    if ops.ndim(x) - base_axis % ops.ndim(x) - 1 != rank:
        raise ShapeError(
            f"A kernel over {rank} axes needs channels and {rank} more axes from axis {base_axis}, "
            f"but got shape {ops.shape(x)}."
        )
    weight = ops.moveaxis(weight, -1, 1) if channel_last else weight
    return _channels_first(lambda x: operation(x, weight, bias, **geometry), x, rank, channel_last)


@function(Op("Convolution", 3, defaults=_GEOMETRY))
def convolution(
    x: Array,
    weight: Array,
    bias: Array | None = None,
    base_axis: int = 1,
    pad: Defaulted = None,
    stride: Defaulted = None,
    dilation: Defaulted = None,
    group: int = 1,
    channel_last: bool = False,
) -> Array:
    """Slide filters (outmaps, inmaps / group, *kernel) over the axes after the channels, at `base_axis`."""
    geometry = {"padding": pad, "stride": stride, "dilation": dilation, "groups": group}
    return _convolved(ops.conv, x, weight, bias, base_axis, channel_last, **geometry)


@function(Op("Deconvolution", 3, defaults={**_GEOMETRY, "output_padding": _each_axis(0)}))
def deconvolution(
    x: Array,
    weight: Array,
    bias: Array | None = None,
    base_axis: int = 1,
    pad: Defaulted = None,
    stride: Defaulted = None,
    dilation: Defaulted = None,
    group: int = 1,
    channel_last: bool = False,
    output_padding: Defaulted = None,
) -> Array:
    """The transpose of `convolution`, which makes images larger by the stride."""
    geometry = {"padding": pad, "stride": stride, "dilation": dilation, "groups": group}
    operation = partial(ops.conv_transpose, output_padding=output_padding)
    return _convolved(operation, x, weight, bias, base_axis, channel_last, **geometry)


@function(Op("DeformableConvolution", 5, defaults=_GEOMETRY))
def _deformable_convolution(
    x: Array, weight: Array, offset: Array, mask: Array | None = None, bias: Array | None = None, base_axis: int = 1,
    pad: Defaulted = None, stride: Defaulted = None, dilation: Defaulted = None,
) -> Array:  # fmt: skip
    if bias is None and mask is not None and ops.ndim(mask) == 1:  # absent inputs are left out, so the bias moves up
        mask, bias = None, mask
    if base_axis != 1 or ops.ndim(x) != 4:
        raise ShapeError(f"DeformableConvolution takes (batch, channels, height, width), not {ops.shape(x)}.")
    return deformable_conv(x, offset, weight, bias, mask, stride=stride, padding=pad, dilation=dilation)


@public(hints=("group", "deformable_group"))  # the shapes of the weights and the offsets say both
def deformable_convolution(
    x: Array, weight: Array, offset: Array, mask: Array | None = None, bias: Array | None = None, base_axis: int = 1,
    pad: Sizes | None = None, stride: Sizes | None = None, dilation: Sizes | None = None, group: int = 1,
    deformable_group: int = 1, channel_last: bool = False,
) -> Array:  # fmt: skip
    """A convolution of images, each of whose taps is moved by its `offset` and scaled by its `mask`."""
    if channel_last:
        raise UnsupportedError("deformable_convolution has no form for channels last, in NNabla either.")
    return _deformable_convolution(x, weight, offset, mask, bias, base_axis, pad, stride, dilation)


@function(Op("DepthwiseConvolution", 3, defaults=_GEOMETRY))
def depthwise_convolution(
    x: Array,
    weight: Array,
    bias: Array | None = None,
    base_axis: int = 1,
    pad: Defaulted = None,
    stride: Defaulted = None,
    dilation: Defaulted = None,
    multiplier: int = 1,
) -> Array:
    """A convolution of each channel alone, by `multiplier` filters."""
    geometry = {"padding": pad, "stride": stride, "dilation": dilation, "groups": ops.shape(weight)[0] // multiplier}
    return _convolved(ops.conv, x, ops.expand_dims(weight, 1), bias, base_axis, False, **geometry)


@function(Op("DepthwiseDeconvolution", 3, defaults=_GEOMETRY))
def depthwise_deconvolution(
    x: Array,
    weight: Array,
    bias: Array | None = None,
    base_axis: int = 1,
    pad: Defaulted = None,
    stride: Defaulted = None,
    dilation: Defaulted = None,
    divisor: int = 1,
) -> Array:
    """The transpose of `depthwise_convolution`."""
    geometry = {"padding": pad, "stride": stride, "dilation": dilation, "groups": ops.shape(weight)[0] // divisor}
    return _convolved(ops.conv_transpose, x, ops.expand_dims(weight, 1), bias, base_axis, False, **geometry)


def _padding(x: Array, kernel: Sizes, stride: Sizes, ignore_border: bool, pad: Sizes) -> Array:
    """Unless the border is ignored, every window that starts before the end of the input counts."""
    if ignore_border:
        return pad
    axes = zip(ops.shape(x)[2:], kernel, stride, pad, strict=True)
    return [(p, max(k - 1 - (size + p - 1) % s, 0)) for size, k, s, p in axes]


@function(Op("MaxPooling", defaults=_POOLING))
def max_pooling(
    x: Array,
    kernel: Sizes,
    stride: Defaulted = None,
    ignore_border: bool = True,
    pad: Defaulted = None,
    channel_last: bool = False,
) -> Array:
    """The largest value of each window. The stride is the window's size by default."""

    def pool(x: Array) -> Array:
        return ops.max_pool(x, kernel, stride=stride, padding=_padding(x, kernel, stride, ignore_border, pad))

    return _channels_first(pool, x, len(kernel), channel_last)


def _window_sums(x: Array, kernel: Sizes, stride: Sizes, ignore_border: bool, pad: Sizes) -> Array:
    return ops.avg_pool(x, kernel, stride=stride, padding=_padding(x, kernel, stride, ignore_border, pad), divisor=1)


@function(Op("SumPooling", defaults=_POOLING))
def sum_pooling(
    x: Array,
    kernel: Sizes,
    stride: Defaulted = None,
    ignore_border: bool = True,
    pad: Defaulted = None,
    channel_last: bool = False,
) -> Array:
    """The sum of each window. The stride is the window's size by default."""
    return _channels_first(lambda x: _window_sums(x, kernel, stride, ignore_border, pad), x, len(kernel), channel_last)


@function(Op("AveragePooling", defaults=_POOLING))
def average_pooling(
    x: Array,
    kernel: Sizes,
    stride: Defaulted = None,
    ignore_border: bool = True,
    pad: Defaulted = None,
    channel_last: bool = False,
    including_pad: bool = True,
) -> Array:
    """The mean of each window. The stride is the window's size by default."""

    def pool(x: Array) -> Array:
        if ignore_border or not including_pad:
            padding = _padding(x, kernel, stride, ignore_border, pad)
            return ops.avg_pool(x, kernel, stride=stride, padding=padding, count_padding=including_pad)
        reach = _padding(x, kernel, stride, False, pad)  # what lies beyond the padding doesn't count
        padded = ops.pad(x, [(0, 0), (0, 0), *((before, min(before, after)) for before, after in reach)])
        overhang = [(0, max(after - before, 0)) for before, after in reach]
        return ops.avg_pool(padded, kernel, stride=stride, padding=overhang, count_padding=False)

    return _channels_first(pool, x, len(kernel), channel_last)


@function(Op("GlobalAveragePooling"))
def global_average_pooling(x: Array) -> Array:
    """The mean of each channel, with its axes kept at size 1."""
    return ops.mean(x, axis=tuple(range(2, ops.ndim(x))), keepdims=True)


@function(Op("Unpooling"))
def unpooling(x: Array, kernel: Sizes, channel_last: bool = False) -> Array:
    """Each element repeated over a window."""
    counts = [*[1] * (ops.ndim(x) - len(kernel) - channel_last), *kernel, *[1] * channel_last]
    pairs = list(zip(ops.shape(x), counts, strict=True))
    spaced = ops.reshape(x, [n for size, _ in pairs for n in (size, 1)])
    return ops.reshape(ops.broadcast_to(spaced, [n for pair in pairs for n in pair]), [a * b for a, b in pairs])


@function(Op("Interpolate"))
def _interpolate(
    x: Array,
    output_size: Sizes,
    mode: str = "linear",
    align_corners: bool = False,
    half_pixel: bool = False,
    half_pixel_for_nn: bool = False,
    channel_last: bool = False,
) -> Array:
    if mode not in ("linear", "nearest"):
        raise ValueError(f"mode must be 'linear' or 'nearest', not {mode!r}.")

    def resized(x: Array) -> Array:
        for axis, size in enumerate(output_size, 2):
            if size == 1 and (mode == "linear" or not half_pixel_for_nn):  # NNabla takes the first pixel
                x = ops.slice_axis(x, axis, 0, 1)
        if mode == "linear" or half_pixel_for_nn or not (align_corners or half_pixel):
            centred = half_pixel_for_nn if mode == "nearest" else half_pixel
            ends = "corners" if align_corners and mode == "linear" else "half_pixel" if centred else "asymmetric"
            return resize(x, output_size, mode, coordinates=ends)
        for axis, size in enumerate(output_size, 2):  # NNabla takes the pixel at or before the linear method's place
            old, places = ops.shape(x)[axis], np.arange(size, dtype=FLOAT)
            step = np.float32((old - 1) / max(size - 1, 1) if align_corners else old / size)
            sources = step * (places + 0.5) - 0.5 if half_pixel else step * places
            x = ops.take(x, adopt(np.clip(sources, 0, old - 1).astype(np.int64)), axis=axis)
        return x

    return _channels_first(resized, x, len(output_size), channel_last)


@public
def interpolate(
    x: Array,
    scale: Sequence[float] | None = None,
    output_size: Sizes | None = None,
    mode: str = "linear",
    align_corners: bool = False,
    half_pixel: bool = False,
    half_pixel_for_nn: bool = False,
    channel_last: bool = False,
) -> Array:
    """Resize the last axes, by a `scale` for each or to an `output_size`."""
    if output_size is None:
        if scale is None:
            raise ValueError("interpolate needs a scale or an output_size.")
        space = x.shape[: x.ndim - channel_last][-len(scale) :]
        output_size = [math.floor(size * factor) for size, factor in zip(space, scale, strict=True)]
    return _interpolate(x, output_size, mode, align_corners, half_pixel, half_pixel_for_nn, channel_last)
