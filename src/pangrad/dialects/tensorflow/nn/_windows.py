"""Convolution and pooling. Data is channels-last unless `data_format` starts with NC; kernels are (*space, in, out)."""

from __future__ import annotations

import inspect
from typing import Any

from pangrad import ops
from pangrad.core.errors import ShapeError
from pangrad.dialects.tensorflow._framework.op import Alike, Input, Sizes, op
from pangrad.dialects.tensorflow._framework.shapes import TensorSpec
from pangrad.ops.windows import padding_pairs, spans_of

__all__ = [
    "atrous_conv2d", "avg_pool", "avg_pool1d", "avg_pool2d", "avg_pool3d", "conv1d", "conv1d_transpose", "conv2d",
    "conv2d_transpose", "conv3d", "conv3d_transpose", "conv_transpose", "convolution", "depthwise_conv2d", "max_pool",
    "max_pool1d", "max_pool2d", "max_pool3d", "pool", "separable_conv2d",
]  # fmt: skip


class _Layout:
    def __init__(self, x: Any, data_format: str | None) -> None:
        self.last, self.rank = not (data_format or "").startswith("NC"), ops.ndim(x) - 2
        self.x = ops.moveaxis(x, -1, 1) if self.last else x

    def restored(self, y: Any) -> Any:
        return ops.moveaxis(y, 1, -1) if self.last else y

    def space(self, values: Any) -> tuple[Any, ...]:
        return tuple(values[1:-1] if self.last else values[2:])

    def per_axis(self, value: Any) -> tuple[int, ...]:
        values = [1 if value is None else value] if not isinstance(value, list | tuple) else value
        if len(values) == self.rank + 2 and values[0] == values[-1 if self.last else 1] == 1:
            return self.space(values)
        if len(values) not in (1, self.rank):
            raise ShapeError(
                f"Expected a size for each of {self.rank} spatial axes, and 1 for the others, not {value}."
            )
        return tuple(values) * (self.rank // len(values))

    def padding(self, padding: Any) -> Any:
        if not isinstance(padding, str):
            return tuple(map(tuple, self.space(padding)))
        if padding not in ("SAME", "VALID"):
            raise ValueError(f"The padding must be 'SAME', 'VALID' or a list of pairs, not {padding!r}.")
        return padding.lower()


def _engine_kernel(filters: Any) -> Any:
    return ops.moveaxis(filters, (-1, -2), (0, 1))


@op("Conv2D", product=True)
def convolution(
    input: Alike,
    filters: Alike,
    strides: Any = None,
    padding: Any = "VALID",
    data_format: Any = None,
    dilations: Any = None,
    name: str | None = None,
) -> Any:
    if ops.ndim(input) != ops.ndim(filters):
        raise ShapeError(f"An input of shape {ops.shape(input)} doesn't fit filters of shape {ops.shape(filters)}.")
    layout = _Layout(input, data_format)
    groups = max((ops.shape(layout.x)[1] or 0) // ops.shape(filters)[-2], 1)
    window = {
        "stride": layout.per_axis(strides),
        "padding": layout.padding(padding),
        "dilation": layout.per_axis(dilations),
    }
    return layout.restored(ops.conv(layout.x, _engine_kernel(filters), groups=groups, **window))


conv2d = conv3d = convolution


def conv1d(input: Any, filters: Any, stride: Any, padding: Any, *args: Any, **kwargs: Any) -> Any:
    return convolution(input, filters, stride, padding, *args, **kwargs)


def atrous_conv2d(value: Any, filters: Any, rate: Any, padding: Any, name: str | None = None) -> Any:
    return convolution(value, filters, 1, padding, dilations=rate, name=name)


@op("depthwise", product=True)
def depthwise_conv2d(
    input: Alike,
    filter: Alike,
    strides: Any,
    padding: Any,
    data_format: Any = None,
    dilations: Any = None,
    name: str | None = None,
) -> Any:
    grouped = ops.reshape(filter, (*ops.shape(filter)[:-2], 1, -1))
    return inspect.unwrap(convolution)(input, grouped, strides, padding, data_format, dilations)


def separable_conv2d(
    input: Any, depthwise_filter: Any, pointwise_filter: Any, strides: Any, padding: Any, data_format: Any = None,
    dilations: Any = None, name: str | None = None,
) -> Any:  # fmt: skip
    spread = depthwise_conv2d(input, depthwise_filter, strides, padding, data_format, dilations)
    return convolution(spread, pointwise_filter, 1, "VALID", data_format, name=name)


@op(
    "conv2d_transpose",
    result=lambda input, filters, output_shape, *_: TensorSpec(_known(output_shape), input.dtype),
    product=True,
)
def conv_transpose(
    input: Alike, filters: Alike, output_shape: Sizes, strides: Any, padding: Any = "SAME", data_format: Any = None,
    dilations: Any = None, name: str | None = None,
) -> Any:  # fmt: skip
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


def _known(shape: Any) -> Any:
    return shape and [None if size == -1 else size for size in shape]


conv1d_transpose = conv2d_transpose = conv3d_transpose = conv_transpose


@op("MaxPool")
def max_pool(
    input: Input, ksize: Any, strides: Any, padding: Any, data_format: Any = None, name: str | None = None
) -> Any:
    layout = _Layout(input, data_format)
    window = {"stride": layout.per_axis(strides), "padding": layout.padding(padding)}
    return layout.restored(ops.max_pool(layout.x, layout.per_axis(ksize), **window))


@op("AvgPool")
def avg_pool(
    input: Input, ksize: Any, strides: Any, padding: Any, data_format: Any = None, name: str | None = None
) -> Any:
    layout = _Layout(input, data_format)
    window = {"stride": layout.per_axis(strides), "padding": layout.padding(padding)}
    return layout.restored(ops.avg_pool(layout.x, layout.per_axis(ksize), count_padding=False, **window))


max_pool1d = max_pool2d = max_pool3d = max_pool
avg_pool1d = avg_pool2d = avg_pool3d = avg_pool


def pool(
    input: Any, window_shape: Any, pooling_type: str, strides: Any = None, padding: Any = "VALID",
    data_format: Any = None, name: str | None = None,
) -> Any:  # fmt: skip
    return {"MAX": max_pool, "AVG": avg_pool}[pooling_type](
        input, window_shape, strides, padding, data_format, name=name
    )
