"""Convolutions, pooling, padding and normalization under Keras' names."""

from __future__ import annotations

from collections.abc import Sequence

from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow.keras._arguments import data_format_of, one_of, per_axis
from pangrad.dialects.tensorflow.keras._kinds import (
    AnyTensor,
    PerAxis,
    Shape,
)
from pangrad.dialects.tensorflow.keras.layers._local import locally_connected
from pangrad.dialects.tensorflow.keras.layers._options import op_format
from pangrad.dialects.tensorflow.keras.layers._shaping import (
    UpSampling2D,
    UpSampling3D,
    ZeroPadding1D,
    ZeroPadding2D,
    ZeroPadding3D,
)


def _convolved(
    x: AnyTensor, kernel: AnyTensor, strides: PerAxis, padding: str, data_format: str | None, dilation_rate: PerAxis
) -> tf.Tensor:
    last = data_format_of(data_format) == "channels_last"
    if padding == "causal":
        before = (tf.nest.flatten(dilation_rate)[0] * (kernel.shape[0] - 1), 0)
        x, padding = tf.pad(x, [(0, 0), before, (0, 0)] if last else [(0, 0), (0, 0), before]), "valid"
    rank = len(kernel.shape) - 2
    space = "DHW"[-rank:]
    strides, dilation_rate = per_axis(strides, rank, "strides"), per_axis(dilation_rate, rank, "dilation_rate")
    return tf.nn.convolution(x, kernel, strides, padding.upper(), f"N{space}C" if last else f"NC{space}", dilation_rate)


@public
def conv1d(
    x: AnyTensor, kernel: AnyTensor, strides: PerAxis = 1, padding: str = "valid", data_format: str | None = None,
    dilation_rate: PerAxis = 1,
) -> tf.Tensor:  # fmt: skip
    """A convolution of sequences, by a kernel of the shape (width, inputs, outputs)."""
    return _convolved(x, kernel, strides, padding, data_format, dilation_rate)


@public
def conv2d(
    x: AnyTensor, kernel: AnyTensor, strides: PerAxis = (1, 1), padding: str = "valid", data_format: str | None = None,
    dilation_rate: PerAxis = (1, 1),
) -> tf.Tensor:  # fmt: skip
    """A convolution of images, by a kernel of the shape (height, width, inputs, outputs)."""
    return _convolved(x, kernel, strides, padding, data_format, dilation_rate)


@public
def conv3d(
    x: AnyTensor, kernel: AnyTensor, strides: PerAxis = (1, 1, 1), padding: str = "valid",
    data_format: str | None = None, dilation_rate: PerAxis = (1, 1, 1),
) -> tf.Tensor:  # fmt: skip
    """A convolution of volumes, by a kernel of the shape (depth, height, width, inputs, outputs)."""
    return _convolved(x, kernel, strides, padding, data_format, dilation_rate)


@public
def bias_add(x: AnyTensor, bias: AnyTensor, data_format: str | None = None) -> tf.Tensor:
    """`x` plus a bias, which has a value for each channel, or the shape of a sample with its channels last."""
    if data_format_of(data_format) == "channels_last":
        return tf.add(x, bias)
    sizes = bias.shape.as_list()
    return tf.add(x, tf.reshape(bias, [sizes[-1], *(sizes[:-1] or [1] * (len(x.shape) - 2))]))


def _format(data_format: str | None) -> str:
    return op_format(data_format_of(data_format))


def _over_axes(sizes: PerAxis, data_format: str | None) -> list[int]:
    sides = per_axis(sizes, 2, "strides")
    return [1, *sides, 1] if _format(data_format) == "NHWC" else [1, 1, *sides]


@public
def conv2d_transpose(
    x: AnyTensor, kernel: AnyTensor, output_shape: Shape, strides: PerAxis = (1, 1), padding: str = "valid",
    data_format: str | None = None, dilation_rate: PerAxis = (1, 1),
) -> tf.Tensor:  # fmt: skip
    """A transposed convolution of images, by a kernel of the shape (height, width, outputs, inputs)."""
    if not tf.is_tensor(output_shape) and output_shape[0] is None:
        output_shape = [tf.shape(x)[0], *output_shape[1:]]
    return tf.nn.conv2d_transpose(
        x, kernel, output_shape, strides, padding.upper(), _format(data_format), dilation_rate
    )


@public
def depthwise_conv2d(
    x: AnyTensor, depthwise_kernel: AnyTensor, strides: PerAxis = (1, 1), padding: str = "valid",
    data_format: str | None = None, dilation_rate: PerAxis = (1, 1),
) -> tf.Tensor:  # fmt: skip
    """A convolution of each channel apart, by a kernel of the shape (height, width, channels, copies)."""
    steps = _over_axes(strides, data_format)
    return tf.nn.depthwise_conv2d(x, depthwise_kernel, steps, padding.upper(), _format(data_format), dilation_rate)


@public
def separable_conv2d(
    x: AnyTensor, depthwise_kernel: AnyTensor, pointwise_kernel: AnyTensor, strides: PerAxis = (1, 1),
    padding: str = "valid", data_format: str | None = None, dilation_rate: PerAxis = (1, 1),
) -> tf.Tensor:  # fmt: skip
    """`depthwise_conv2d`, and then a convolution of size 1."""
    spread = depthwise_conv2d(x, depthwise_kernel, strides, padding, data_format, dilation_rate)
    return conv2d(spread, pointwise_kernel, data_format=data_format)


@public
def local_conv1d(
    inputs: AnyTensor, kernel: AnyTensor, kernel_size: Sequence[int], strides: Sequence[int],
    data_format: str | None = None,
) -> tf.Tensor:  # fmt: skip
    """A convolution of sequences, by a kernel that has a matrix for each step of the result."""
    return locally_connected(inputs, kernel, kernel_size, strides, _format(data_format) == "NHWC")


@public(hints=("output_shape",))
def local_conv2d(
    inputs: AnyTensor, kernel: AnyTensor, kernel_size: Sequence[int], strides: Sequence[int], output_shape: Shape,
    data_format: str | None = None,
) -> tf.Tensor:  # fmt: skip
    """A convolution of images, by a kernel that has a matrix for each place of the result."""
    return locally_connected(inputs, kernel, kernel_size, strides, _format(data_format) == "NHWC")


def _pooled(
    x: AnyTensor, size: PerAxis, strides: PerAxis, padding: str, data_format: str | None, mode: str
) -> tf.Tensor:
    pool = tf.nn.max_pool if one_of(mode, "pool_mode", "max", "avg") == "max" else tf.nn.avg_pool
    return pool(x, size, strides, padding.upper(), _format(data_format))


@public
def pool2d(
    x: AnyTensor, pool_size: PerAxis, strides: PerAxis = (1, 1), padding: str = "valid", data_format: str | None = None,
    pool_mode: str = "max",
) -> tf.Tensor:  # fmt: skip
    """The "max" or the "avg" in each window of images."""
    return _pooled(x, pool_size, strides, padding, data_format, pool_mode)


@public
def pool3d(
    x: AnyTensor, pool_size: PerAxis, strides: PerAxis = (1, 1, 1), padding: str = "valid",
    data_format: str | None = None, pool_mode: str = "max",
) -> tf.Tensor:  # fmt: skip
    """The "max" or the "avg" in each window of volumes."""
    return _pooled(x, pool_size, strides, padding, data_format, pool_mode)


@public
def temporal_padding(x: AnyTensor, padding: Sequence[int] = (1, 1)) -> tf.Tensor:
    """Sequences with zeros before and after."""
    return ZeroPadding1D(padding, name="pad").call(x)


@public
def spatial_2d_padding(
    x: AnyTensor, padding: Sequence[Sequence[int]] = ((1, 1), (1, 1)), data_format: str | None = None
) -> tf.Tensor:
    """Images with zeros around them."""
    return ZeroPadding2D(padding, data_format, name="pad").call(x)


@public
def spatial_3d_padding(
    x: AnyTensor, padding: Sequence[Sequence[int]] = ((1, 1), (1, 1), (1, 1)), data_format: str | None = None
) -> tf.Tensor:
    """Volumes with zeros around them."""
    return ZeroPadding3D(padding, data_format, name="pad").call(x)


@public
def resize_images(
    x: AnyTensor, height_factor: int, width_factor: int, data_format: str, interpolation: str = "nearest"
) -> tf.Tensor:
    """Images made larger by whole factors."""
    return UpSampling2D((height_factor, width_factor), data_format, interpolation, name="resize").call(x)


@public
def resize_volumes(
    x: AnyTensor, depth_factor: int, height_factor: int, width_factor: int, data_format: str
) -> tf.Tensor:
    """Volumes made larger by whole factors, by repeating their values."""
    return UpSampling3D((depth_factor, height_factor, width_factor), data_format, name="resize").call(x)


@public
def batch_normalization(
    x: AnyTensor, mean: AnyTensor, var: AnyTensor, beta: AnyTensor, gamma: AnyTensor, axis: int = -1,
    epsilon: float = 1e-3,
) -> tf.Tensor:  # fmt: skip
    """(x - mean) / sqrt(var + epsilon) * gamma + beta. For images, vectors lie along `axis`."""

    def spread(values: AnyTensor) -> AnyTensor:
        is_across = values is not None and len(x.shape) == 4 and axis % 4 == 1 and len(values.shape) == 1
        return tf.reshape(values, [-1, 1, 1]) if is_across else values

    return tf.nn.batch_normalization(x, spread(mean), spread(var), spread(beta), spread(gamma), epsilon)


@public
def normalize_batch_in_training(
    x: AnyTensor, gamma: AnyTensor, beta: AnyTensor, reduction_axes: Sequence[int], epsilon: float = 1e-3
) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """`x` normalized by its own mean and variance over these axes, and those two."""
    axes = list(reduction_axes)
    mean, variance = tf.nn.moments(x, axes, keepdims=True)
    shift, scale = (each if each is None else tf.reshape(each, tf.shape(mean)) for each in (beta, gamma))
    y = tf.nn.batch_normalization(x, mean, variance, shift, scale, epsilon)
    if len(x.shape) == 4 and axes == [0, 1, 2]:  # the fused op reports the unbiased variance
        count = tf.cast(tf.size(x) // tf.size(mean), y.dtype)
        variance *= count / tf.maximum(count - 1, 1)
    return y, tf.squeeze(mean, axes), tf.squeeze(variance, axes)
