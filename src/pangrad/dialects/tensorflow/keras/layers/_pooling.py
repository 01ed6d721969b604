"""Pooling over windows, and over all of space."""

from __future__ import annotations

from typing import Unpack

from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow import nn
from pangrad.dialects.tensorflow.keras._arguments import data_format_of, one_of, per_axis
from pangrad.dialects.tensorflow.keras._kinds import AnyTensor, LayerOptions, PerAxis, Tensors
from pangrad.dialects.tensorflow.keras._layer import Layer
from pangrad.dialects.tensorflow.keras._specs import InputSpec
from pangrad.dialects.tensorflow.keras.layers._options import op_format


class _Pooling(Layer):
    rank: int
    averages: bool

    def __init__(
        self, pool_size: PerAxis = 2, strides: PerAxis | None = None, padding: str = "valid",
        data_format: str | None = None, **kwargs: Unpack[LayerOptions],
    ) -> None:  # fmt: skip
        super().__init__(**kwargs)
        self.pool_size = per_axis(pool_size, self.rank, "pool_size")
        self.strides = per_axis(pool_size if strides is None else strides, self.rank, "strides")
        self.padding, self.data_format = one_of(padding, "padding", "valid", "same"), data_format_of(data_format)
        self.input_spec = InputSpec(ndim=self.rank + 2)

    def call(self, inputs: AnyTensor) -> tf.Tensor:
        pool = nn.avg_pool if self.averages else nn.max_pool
        return pool(inputs, self.pool_size, self.strides, self.padding.upper(), op_format(self.data_format))


class _Pooling1D(_Pooling):
    rank = 1

    def __init__(
        self, pool_size: PerAxis = 2, strides: PerAxis | None = None, padding: str = "valid",
        data_format: str | None = "channels_last", **kwargs: Unpack[LayerOptions],
    ) -> None:  # fmt: skip
        super().__init__(pool_size, strides, padding, data_format, **kwargs)


class _GlobalPooling(Layer):
    rank: int
    averages: bool

    def __init__(self, data_format: str | None = None, keepdims: bool = False, **kwargs: Unpack[LayerOptions]) -> None:
        super().__init__(**kwargs)
        self.data_format, self.keepdims = data_format_of(data_format), keepdims
        self.input_spec = InputSpec(ndim=self.rank + 2)

    def call(self, inputs: AnyTensor, mask: Tensors = None) -> tf.Tensor:
        first = 1 if self.data_format == "channels_last" else 2
        axes = list(range(first, first + self.rank))
        if mask is None or not self.averages or self.rank > 1:
            return (tf.reduce_mean if self.averages else tf.reduce_max)(inputs, axes, self.keepdims)
        kept = tf.expand_dims(tf.cast(mask, inputs.dtype), 3 - first)
        return tf.reduce_sum(inputs * kept, axes, self.keepdims) / tf.reduce_sum(kept, axes, self.keepdims)


class _GlobalPooling1D(_GlobalPooling):
    rank = 1

    def __init__(
        self, data_format: str | None = "channels_last", keepdims: bool = False, **kwargs: Unpack[LayerOptions]
    ) -> None:
        super().__init__(data_format, keepdims, **kwargs)


class MaxPooling1D(_Pooling1D):
    """The largest value in each window of sequences. By default the windows lie side by side."""

    averages = False


class MaxPooling2D(_Pooling):
    """The largest value in each window of images. By default the windows lie side by side.

    layers.MaxPooling2D(2)  # (batch, 28, 28, 32) to (batch, 14, 14, 32)
    """

    rank, averages = 2, False


class MaxPooling3D(_Pooling):
    """The largest value in each window of volumes. By default the windows lie side by side."""

    rank, averages = 3, False


class AveragePooling1D(_Pooling1D):
    """The mean in each window of sequences. By default the windows lie side by side."""

    averages = True


class AveragePooling2D(_Pooling):
    """The mean in each window of images. By default the windows lie side by side."""

    rank, averages = 2, True


class AveragePooling3D(_Pooling):
    """The mean in each window of volumes. By default the windows lie side by side."""

    rank, averages = 3, True


class GlobalMaxPooling1D(_GlobalPooling1D):
    """The largest value of each channel of sequences."""

    averages = False


class GlobalMaxPooling2D(_GlobalPooling):
    """The largest value of each channel of images."""

    rank, averages = 2, False


class GlobalMaxPooling3D(_GlobalPooling):
    """The largest value of each channel of volumes."""

    rank, averages = 3, False


class GlobalAveragePooling1D(_GlobalPooling1D):
    """The mean of each channel of sequences. Masked steps don't count."""

    averages = True


class GlobalAveragePooling2D(_GlobalPooling):
    """The mean of each channel of images."""

    rank, averages = 2, True


class GlobalAveragePooling3D(_GlobalPooling):
    """The mean of each channel of volumes."""

    rank, averages = 3, True


MaxPool1D, MaxPool2D, MaxPool3D = MaxPooling1D, MaxPooling2D, MaxPooling3D
AvgPool1D, AvgPool2D, AvgPool3D = AveragePooling1D, AveragePooling2D, AveragePooling3D
GlobalMaxPool1D, GlobalMaxPool2D, GlobalMaxPool3D = GlobalMaxPooling1D, GlobalMaxPooling2D, GlobalMaxPooling3D
GlobalAvgPool1D, GlobalAvgPool2D = GlobalAveragePooling1D, GlobalAveragePooling2D
GlobalAvgPool3D = GlobalAveragePooling3D
