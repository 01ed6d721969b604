"""Convolution and pooling. Data is channels-last unless `data_format` starts with NC; kernels are (*space, in, out)."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar

import numpy as np

from pangrad import ops
from pangrad.core.errors import ShapeError, UnsupportedError
from pangrad.dialects.tensorflow._framework.annotations import DTypeLike, Int, Ints, ResultT, TensorLike
from pangrad.dialects.tensorflow._framework.op import Alike, Input, Sizes, engine_dtype, finished, op, public
from pangrad.dialects.tensorflow._framework.shapes import TensorSpec
from pangrad.dialects.tensorflow._framework.tensor import EagerTensor, Tensor
from pangrad.ops import patches
from pangrad.ops.composites import arranging
from pangrad.ops.windows import make_window, padding_pairs, spans_of

T = TypeVar("T")
Padding: TypeAlias = str | Sequence[Sequence[int]]  # "SAME", "VALID", or a pair of widths for every axis


class _Layout:
    def __init__(self, x: EagerTensor, data_format: str | None) -> None:
        self.last, self.rank = not (data_format or "").startswith("NC"), ops.ndim(x) - 2
        self.x = ops.moveaxis(x, -1, 1) if self.last else x

    def restored(self, y: EagerTensor) -> EagerTensor:
        return ops.moveaxis(y, 1, -1) if self.last else y

    def space(self, values: Sequence[T]) -> tuple[T, ...]:
        return tuple(values[1:-1] if self.last else values[2:])

    def per_axis(self, value: int | Sequence[int] | None) -> tuple[int, ...]:
        values = [1] if value is None else [value] if isinstance(value, int) else value
        if len(values) == self.rank + 2 and values[0] == values[-1 if self.last else 1] == 1:
            return self.space(values)
        if len(values) not in (1, self.rank):
            raise ShapeError(
                f"Expected a size for each of {self.rank} spatial axes, and 1 for the others, not {value}."
            )
        return tuple(values) * (self.rank // len(values))

    def padding(self, padding: Padding) -> str | tuple[tuple[int, ...], ...]:
        if not isinstance(padding, str):
            return tuple(map(tuple, self.space(padding)))
        if padding not in ("SAME", "VALID"):
            raise ValueError(f"The padding must be 'SAME', 'VALID' or a list of pairs, not {padding!r}.")
        return padding.lower()


def _engine_kernel(filters: EagerTensor) -> EagerTensor:
    return ops.moveaxis(filters, (-1, -2), (0, 1))


def _convolved(
    input: EagerTensor, filters: EagerTensor, strides: Ints, padding: Padding, data_format: str | None, dilations: Ints
) -> EagerTensor:
    if (extra := ops.ndim(input) - ops.ndim(filters)) > 0 and ops.ndim(filters) > 2:  # a batch with several axes
        batch, rest = ops.shape(input)[: extra + 1], ops.shape(input)[extra + 1 :]
        result = _convolved(ops.reshape(input, (-1, *rest)), filters, strides, padding, data_format, dilations)
        return ops.reshape(result, (*batch, *ops.shape(result)[1:]))
    if extra:
        raise ShapeError(f"An input of shape {ops.shape(input)} doesn't fit filters of shape {ops.shape(filters)}.")
    layout = _Layout(input, data_format)
    groups = max((ops.shape(layout.x)[1] or 0) // ops.shape(filters)[-2], 1)
    stride, pairs, dilation = layout.per_axis(strides), layout.padding(padding), layout.per_axis(dilations)
    kernel = _engine_kernel(filters)
    return layout.restored(ops.conv(layout.x, kernel, stride=stride, padding=pairs, dilation=dilation, groups=groups))


def _convolved_spec(
    input: Tensor, filters: Tensor, strides: Ints, padding: Padding, data_format: str | None, _: object
) -> TensorSpec:
    """Filters of unknown sizes leave the result's unknown too, unless "SAME" keeps them."""
    if filters.shape.is_fully_defined() or input.shape.rank is None:
        return NotImplemented
    last, (batch, *rest) = not (data_format or "").startswith("NC"), input.shape.sizes
    keeps = padding == "SAME" and np.all(np.equal(strides or 1, 1))
    space = [size if keeps else None for size in (rest[:-1] if last else rest[1:])]
    channels = (filters.shape.sizes or [None])[-1]
    return TensorSpec([batch, *space, channels] if last else [batch, channels, *space], input.dtype)


@op("Conv2D", result=_convolved_spec, product=True)
def convolution(
    input: Alike,
    filters: Alike,
    strides: Ints = None,
    padding: Padding = "VALID",
    data_format: str | None = None,
    dilations: Ints = None,
    name: str | None = None,
) -> Tensor:
    """Filters slid over any number of spatial axes. Those with fewer channels than the input work in groups."""
    return _convolved(input, filters, strides, padding, data_format, dilations)


@public
def atrous_conv2d(
    value: TensorLike, filters: TensorLike, rate: Ints, padding: Padding, name: str | None = None
) -> Tensor:
    """A `conv2d` whose filters' taps lie `rate` pixels apart."""
    return convolution(value, filters, 1, padding, dilations=rate, name=name)


@op("depthwise", product=True)
def depthwise_conv2d(
    input: Alike,
    filter: Alike,
    strides: Ints,
    padding: Padding,
    data_format: str | None = None,
    dilations: Ints = None,
    name: str | None = None,
) -> Tensor:
    """Each channel convolved by itself, with filters of shape (rows, columns, channels, multiplier)."""
    grouped = ops.reshape(filter, (*ops.shape(filter)[:-2], 1, -1))
    return _convolved(input, grouped, strides, padding, data_format, dilations)


@public
def separable_conv2d(
    input: TensorLike, depthwise_filter: TensorLike, pointwise_filter: TensorLike, strides: Ints, padding: Padding,
    data_format: str | None = None, dilations: Ints = None, name: str | None = None,
) -> Tensor:  # fmt: skip
    """A `depthwise_conv2d`, and then a convolution of single pixels that mixes the channels."""
    spread = depthwise_conv2d(input, depthwise_filter, strides, padding, data_format, dilations)
    return convolution(spread, pointwise_filter, 1, "VALID", data_format, name=name)


@op(
    "conv2d_transpose",
    result=lambda input, filters, output_shape, *_: TensorSpec(_known(output_shape), input.dtype),
    product=True,
)
def conv_transpose(
    input: Alike, filters: Alike, output_shape: Sizes, strides: Ints, padding: Padding = "SAME",
    data_format: str | None = None, dilations: Ints = None, name: str | None = None,
) -> Tensor:  # fmt: skip
    """The gradient of the `convolution` whose input has `output_shape`: it spreads each value over a window."""
    layout = _Layout(input, data_format)
    if output_shape[-1 if layout.last else 1] not in (ops.shape(filters)[-2], None, -1):
        raise ShapeError(f"Filters of shape {ops.shape(filters)} don't give the channels of {tuple(output_shape)}.")
    stride, dilation, wanted = layout.per_axis(strides), layout.per_axis(dilations), layout.space(output_shape)
    spans = spans_of(ops.shape(filters)[:-2], dilation)
    pairs = padding_pairs(layout.padding(padding), wanted, spans, stride)
    axes = zip(wanted, ops.shape(layout.x)[2:], stride, spans, pairs, strict=True)
    extra = tuple(size - (given - 1) * step - span + sum(pair) for size, given, step, span, pair in axes)
    if not all(0 <= rest < step for rest, step in zip(extra, stride, strict=True)):
        raise ShapeError(f"A convolution of shape {tuple(output_shape)} doesn't give shape {ops.shape(input)}.")
    window: dict[str, Any] = {"stride": stride, "padding": pairs, "output_padding": extra, "dilation": dilation}
    return layout.restored(ops.conv_transpose(layout.x, _engine_kernel(filters), **window))


def _known(shape: Sequence[int | None] | None) -> Sequence[int | None] | None:
    return shape and [None if size == -1 else size for size in shape]


@op("MaxPool")
def max_pool(
    input: Input, ksize: Ints, strides: Ints, padding: Padding, data_format: str | None = None, name: str | None = None
) -> Tensor:
    """The largest value of each window."""
    layout = _Layout(input, data_format)
    kernel, stride, pairs = layout.per_axis(ksize), layout.per_axis(strides), layout.padding(padding)
    return layout.restored(ops.max_pool(layout.x, kernel, stride=stride, padding=pairs))


@op("AvgPool")
def avg_pool(
    input: Input, ksize: Ints, strides: Ints, padding: Padding, data_format: str | None = None, name: str | None = None
) -> Tensor:
    """The mean of each window, in which padding doesn't count."""
    layout = _Layout(input, data_format)
    kernel, stride, pairs = layout.per_axis(ksize), layout.per_axis(strides), layout.padding(padding)
    return layout.restored(ops.avg_pool(layout.x, kernel, stride=stride, padding=pairs, count_padding=False))


@public
def conv1d(
    input: TensorLike, filters: TensorLike, stride: Ints, padding: Padding, data_format: str | None = "NWC",
    dilations: Ints = None, name: str | None = None,
) -> Tensor:  # fmt: skip
    """The `convolution` of sequences, of shape (batch, width, channels)."""
    return convolution(input, filters, stride, padding, data_format, dilations, name)


@public
def conv2d(
    input: TensorLike, filters: TensorLike, strides: Ints, padding: Padding, data_format: str | None = "NHWC",
    dilations: Ints = None, name: str | None = None,
) -> Tensor:  # fmt: skip
    """The `convolution` of pictures, of shape (batch, height, width, channels).

    `filters` has the shape (rows, columns, channels in, channels out). With the padding "SAME" a stride of 1 keeps the
    size, and "VALID" uses only whole windows.

    >>> tf.nn.conv2d(tf.ones([1, 8, 8, 3]), tf.ones([3, 3, 3, 16]), strides=2, padding="SAME").shape
    TensorShape([1, 4, 4, 16])
    """
    return convolution(input, filters, strides, padding, data_format, dilations, name)


@public
def conv3d(
    input: TensorLike, filters: TensorLike, strides: Ints, padding: Padding, data_format: str | None = "NDHWC",
    dilations: Ints = None, name: str | None = None,
) -> Tensor:  # fmt: skip
    """The `convolution` of volumes, of shape (batch, depth, height, width, channels)."""
    return convolution(input, filters, strides, padding, data_format, dilations, name)


@public
def conv1d_transpose(
    input: TensorLike, filters: TensorLike, output_shape: Ints, strides: Ints, padding: Padding = "SAME",
    data_format: str | None = "NWC", dilations: Ints = None, name: str | None = None,
) -> Tensor:  # fmt: skip
    """The `conv_transpose` of sequences, of shape (batch, width, channels)."""
    return conv_transpose(input, filters, output_shape, strides, padding, data_format, dilations, name)


@public
def conv2d_transpose(
    input: TensorLike, filters: TensorLike, output_shape: Ints, strides: Ints, padding: Padding = "SAME",
    data_format: str | None = "NHWC", dilations: Ints = None, name: str | None = None,
) -> Tensor:  # fmt: skip
    """The `conv_transpose` of pictures, of shape (batch, height, width, channels)."""
    return conv_transpose(input, filters, output_shape, strides, padding, data_format, dilations, name)


@public
def conv3d_transpose(
    input: TensorLike, filters: TensorLike, output_shape: Ints, strides: Ints, padding: Padding = "SAME",
    data_format: str | None = "NDHWC", dilations: Ints = None, name: str | None = None,
) -> Tensor:  # fmt: skip
    """The `conv_transpose` of volumes, of shape (batch, depth, height, width, channels)."""
    return conv_transpose(input, filters, output_shape, strides, padding, data_format, dilations, name)


@public
def max_pool1d(
    input: TensorLike, ksize: Ints, strides: Ints, padding: Padding, data_format: str | None = "NWC",
    name: str | None = None,
) -> Tensor:  # fmt: skip
    """The `max_pool` of sequences, of shape (batch, width, channels)."""
    return max_pool(input, ksize, strides, padding, data_format, name)


@public
def max_pool2d(
    input: TensorLike, ksize: Ints, strides: Ints, padding: Padding, data_format: str | None = "NHWC",
    name: str | None = None,
) -> Tensor:  # fmt: skip
    """The `max_pool` of pictures, of shape (batch, height, width, channels)."""
    return max_pool(input, ksize, strides, padding, data_format, name)


@public
def max_pool3d(
    input: TensorLike, ksize: Ints, strides: Ints, padding: Padding, data_format: str | None = "NDHWC",
    name: str | None = None,
) -> Tensor:  # fmt: skip
    """The `max_pool` of volumes, of shape (batch, depth, height, width, channels)."""
    return max_pool(input, ksize, strides, padding, data_format, name)


@public
def avg_pool1d(
    input: TensorLike, ksize: Ints, strides: Ints, padding: Padding, data_format: str | None = "NWC",
    name: str | None = None,
) -> Tensor:  # fmt: skip
    """The `avg_pool` of sequences, of shape (batch, width, channels)."""
    return avg_pool(input, ksize, strides, padding, data_format, name)


@public
def avg_pool2d(
    input: TensorLike, ksize: Ints, strides: Ints, padding: Padding, data_format: str | None = "NHWC",
    name: str | None = None,
) -> Tensor:  # fmt: skip
    """The `avg_pool` of pictures, of shape (batch, height, width, channels)."""
    return avg_pool(input, ksize, strides, padding, data_format, name)


@public
def avg_pool3d(
    input: TensorLike, ksize: Ints, strides: Ints, padding: Padding, data_format: str | None = "NDHWC",
    name: str | None = None,
) -> Tensor:  # fmt: skip
    """The `avg_pool` of volumes, of shape (batch, depth, height, width, channels)."""
    return avg_pool(input, ksize, strides, padding, data_format, name)


@public
def pool(
    input: TensorLike, window_shape: Ints, pooling_type: str, strides: Ints = None, padding: Padding = "VALID",
    data_format: str | None = None, dilations: Ints = None, name: str | None = None,
) -> Tensor:  # fmt: skip
    """`max_pool` or `avg_pool`, as `pooling_type` is "MAX" or "AVG"."""
    if pooling_type not in ("MAX", "AVG"):
        raise ValueError(f"The pooling_type must be MAX or AVG, not {pooling_type!r}.")
    if dilations is not None and np.any(np.not_equal(dilations, 1)):
        raise UnsupportedError("pangrad's tf.nn.pool has no `dilations` other than 1.")
    return (max_pool if pooling_type == "MAX" else avg_pool)(input, window_shape, strides, padding, data_format, name)


def _channels_last(
    function: Callable[[EagerTensor, int], EagerTensor], x: EagerTensor, size: int, data_format: str
) -> Tensor:
    if data_format not in ("NHWC", "NCHW"):
        raise UnsupportedError(f"pangrad moves blocks of NHWC and NCHW data, not of {data_format}.")
    return function(x, size) if data_format == "NHWC" else ops.moveaxis(function(ops.moveaxis(x, 1, -1), size), -1, 1)


@op("DepthToSpace")
def depth_to_space(input: Input, block_size: Int, data_format: str = "NHWC", name: str | None = None) -> Tensor:
    """Pictures in which each pixel becomes a square block, filled from its channels."""
    return _channels_last(arranging.channels_to_blocks, input, block_size, data_format)


@op("SpaceToDepth")
def space_to_depth(input: Input, block_size: Int, data_format: str = "NHWC", name: str | None = None) -> Tensor:
    """Pictures in which each square block becomes one pixel, with all its values as channels."""
    return _channels_last(arranging.blocks_to_channels, input, block_size, data_format)


@public
def atrous_conv2d_transpose(
    value: TensorLike, filters: TensorLike, output_shape: Ints, rate: Int, padding: str, name: str | None = None
) -> Tensor:
    """The transpose of `atrous_conv2d`."""
    return conv2d_transpose(value, filters, output_shape, 1, padding, dilations=rate, name=name)


def _taps(x: EagerTensor, kernel: Sequence[int], strides: Ints, padding: str, dilations: Ints) -> EagerTensor:
    """The values under each window of (batch, height, width, channels), along a new axis before the channels."""
    layout = _Layout(x, "NHWC")
    batch, channels, *space = ops.shape(layout.x)
    window = make_window(tuple(space), tuple(kernel), layout.per_axis(strides), "valid", layout.per_axis(dilations))
    pairs = padding_pairs(
        layout.padding(padding), tuple(space), spans_of(window.kernel, window.dilation), window.stride
    )
    padded = ops.pad(layout.x, [(0, 0), (0, 0), *pairs], value=x.dtype.min)
    places = make_window(ops.shape(padded)[2:], window.kernel, window.stride, 0, window.dilation).outputs
    columns = patches.unfold(padded, window.kernel, stride=window.stride, dilation=window.dilation)
    return ops.permute_dims(ops.reshape(columns, (batch, channels, kernel[0] * kernel[1], *places)), (0, 3, 4, 2, 1))


def _require_channels_last(data_format: str) -> None:
    if data_format != "NHWC":
        raise ValueError(f"The only data_format is NHWC, not {data_format}.")


@op("Dilation2D")
def dilation2d(
    input: Alike,
    filters: Alike,
    strides: Ints,
    padding: str,
    data_format: str,
    dilations: Ints,
    name: str | None = None,
) -> Tensor:
    """For each window and channel, the largest sum of a value and its filter's."""
    _require_channels_last(data_format)
    taps = _taps(input, ops.shape(filters)[:2], strides, padding, dilations)
    return ops.max(taps + ops.reshape(filters, ops.shape(taps)[3:]), axis=3)


@op("erosion2d")
def erosion2d(
    value: Alike,
    filters: Alike,
    strides: Ints,
    padding: str,
    data_format: str,
    dilations: Ints,
    name: str | None = None,
) -> Tensor:
    """For each window and channel, the least difference of a value and its mirrored filter's."""
    return -dilation2d(-value, ops.flip(filters, axis=(0, 1)), strides, padding, data_format, dilations)


class MaxPoolWithArgmax(NamedTuple, Generic[ResultT]):
    output: ResultT
    argmax: ResultT


@op("MaxPoolWithArgmax")
def max_pool_with_argmax(
    input: Input, ksize: Ints, strides: Ints, padding: str, data_format: str = "NHWC",
    output_dtype: DTypeLike = np.int64, include_batch_in_index: bool = False, name: str | None = None,
) -> MaxPoolWithArgmax[Tensor]:  # fmt: skip
    """Each window's maximum, and its place in the flattened picture, or in the whole batch."""
    _require_channels_last(data_format)
    kernel, sizes = _Layout(input, data_format).per_axis(ksize), ops.shape(input)
    counted = sizes if include_batch_in_index else (1, *sizes[1:])
    places = finished(ops.broadcast_to(ops.reshape(ops.arange(math.prod(counted)), counted), sizes))
    values, places = (_taps(x, kernel, strides, padding, 1) for x in (input, places))
    best = ops.argmax(values, axis=3, keepdims=True)
    output, argmax = (ops.squeeze(ops.take_along_axis(x, best, axis=3), 3) for x in (values, places))
    return MaxPoolWithArgmax(output, ops.astype(argmax, engine_dtype(output_dtype)))
