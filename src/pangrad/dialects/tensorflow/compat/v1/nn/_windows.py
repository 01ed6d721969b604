"""Convolution and pooling, with the arguments of 1.x."""

from __future__ import annotations

from typing import Any

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow._framework.annotations import Input, Ints, Sizes, TensorLike
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow.compat.v1._spellings import either


@public(hints=("use_cudnn_on_gpu",))
def conv1d(
    value: Input | None = None, filters: Input = None, stride: Ints | None = None,
    padding: str | Any = None, use_cudnn_on_gpu: bool | None = None, data_format: str | None = None,
    name: str | None = None, input: TensorLike | None = None, dilations: Ints | None = None,
) -> Tensor:  # fmt: skip
    """Convolve sequences with filters of the shape (width, inputs, outputs)."""
    input = either(value=value, input=input)
    return tf.nn.conv1d(input, filters, stride, padding, data_format or "NWC", dilations, name=name)


@public(hints=("use_cudnn_on_gpu",))
def conv2d(
    input: TensorLike, filter: TensorLike | None = None, strides: Ints | None = None, padding: str | Any = None,
    use_cudnn_on_gpu: bool = True, data_format: str = "NHWC", dilations: Ints = (1, 1, 1, 1), name: str | None = None,
    filters: TensorLike | None = None,
) -> Tensor:  # fmt: skip
    """Convolve pictures with filters of the shape (height, width, inputs, outputs)."""
    filters = either(filter=filter, filters=filters)
    return tf.nn.conv2d(input, filters, strides, padding, data_format, dilations, name=name)


@public
def conv3d(
    input: TensorLike, filter: TensorLike | None = None, strides: Ints | None = None, padding: str | Any = None,
    data_format: str = "NDHWC", dilations: Ints = (1, 1, 1, 1, 1), name: str | None = None,
    filters: TensorLike | None = None,
) -> Tensor:  # fmt: skip
    """Convolve volumes with filters of the shape (depth, height, width, inputs, outputs)."""
    filters = either(filter=filter, filters=filters)
    return tf.nn.conv3d(input, filters, strides, padding, data_format, dilations, name=name)


@public
def convolution(
    input: TensorLike, filter: TensorLike | None = None, padding: str | Any = "VALID", strides: Ints | None = None,
    dilation_rate: Ints | None = None, name: str | None = None, data_format: str | None = None,
    filters: TensorLike | None = None, dilations: Ints | None = None,
) -> Tensor:  # fmt: skip
    """Convolve along as many axes as the filters have besides their last two."""
    filters, dilations = (
        either(filter=filter, filters=filters),
        either(dilation_rate=dilation_rate, dilations=dilations),
    )
    return tf.nn.convolution(input, filters, strides, padding, data_format, dilations, name=name)


@public
def conv2d_transpose(
    value: TensorLike | None = None, filter: TensorLike | None = None, output_shape: Sizes | None = None,
    strides: Ints | None = None, padding: str | Any = "SAME", data_format: str = "NHWC", name: str | None = None,
    input: TensorLike | None = None, filters: TensorLike | None = None, dilations: Ints | None = None,
) -> Tensor:  # fmt: skip
    """The gradient of `conv2d` by its input, as a layer that enlarges pictures."""
    input, filters = either(value=value, input=input), either(filter=filter, filters=filters)
    return tf.nn.conv2d_transpose(input, filters, output_shape, strides, padding, data_format, dilations, name=name)


@public
def conv3d_transpose(
    value: TensorLike | None = None, filter: TensorLike | None = None, output_shape: Sizes | None = None,
    strides: Ints | None = None, padding: str | Any = "SAME", data_format: str = "NDHWC", name: str | None = None,
    input: TensorLike | None = None, filters: TensorLike | None = None, dilations: Ints | None = None,
) -> Tensor:  # fmt: skip
    """The gradient of `conv3d` by its input, as a layer that enlarges volumes."""
    input, filters = either(value=value, input=input), either(filter=filter, filters=filters)
    return tf.nn.conv3d_transpose(input, filters, output_shape, strides, padding, data_format, dilations, name=name)


@public
def depthwise_conv2d(
    input: TensorLike, filter: TensorLike, strides: Ints, padding: str | Any, rate: Ints | None = None,
    name: str | None = None, data_format: str | None = None, dilations: Ints | None = None,
) -> Tensor:  # fmt: skip
    """Convolve each channel on its own, with filters of the shape (height, width, inputs, multiplier)."""
    dilations = either(rate=rate, dilations=dilations)
    return tf.nn.depthwise_conv2d(input, filter, strides, padding, data_format, dilations, name=name)


@public
def separable_conv2d(
    input: TensorLike, depthwise_filter: TensorLike, pointwise_filter: TensorLike, strides: Ints, padding: str | Any,
    rate: Ints | None = None, name: str | None = None, data_format: str | None = None, dilations: Ints | None = None,
) -> Tensor:  # fmt: skip
    """A depthwise convolution, and then one that mixes the channels of each pixel."""
    filters, dilations = (depthwise_filter, pointwise_filter), either(rate=rate, dilations=dilations)
    return tf.nn.separable_conv2d(input, *filters, strides, padding, data_format, dilations, name=name)


@public
def max_pool(
    value: TensorLike | None = None, ksize: Ints | None = None, strides: Ints | None = None,
    padding: str | Any = None, data_format: str | None = None, name: str | None = None,
    input: TensorLike | None = None,
) -> Tensor:  # fmt: skip
    """The greatest value in each window of a picture."""
    return tf.nn.max_pool(either(value=value, input=input), ksize, strides, padding, data_format, name=name)


@public
def avg_pool(
    value: TensorLike | None = None, ksize: Ints | None = None, strides: Ints | None = None,
    padding: str | Any = None, data_format: str | None = None, name: str | None = None,
    input: TensorLike | None = None,
) -> Tensor:  # fmt: skip
    """The mean of each window of a picture."""
    return tf.nn.avg_pool(either(value=value, input=input), ksize, strides, padding, data_format, name=name)


@public
def pool(
    input: TensorLike, window_shape: Ints, pooling_type: str, padding: str | Any, dilation_rate: Ints | None = None,
    strides: Ints | None = None, name: str | None = None, data_format: str | None = None, dilations: Ints | None = None,
) -> Tensor:  # fmt: skip
    """The "MAX" or "AVG" of each window, along any number of axes."""
    dilations = either(dilation_rate=dilation_rate, dilations=dilations)
    return tf.nn.pool(input, window_shape, pooling_type, strides, padding, data_format, dilations, name=name)
