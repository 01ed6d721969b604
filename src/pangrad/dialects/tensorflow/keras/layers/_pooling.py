"""Pooling over windows, and over all of space."""

from __future__ import annotations

from typing import Any

from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow import nn
from pangrad.dialects.tensorflow.keras._layer import Layer
from pangrad.dialects.tensorflow.keras._specs import InputSpec
from pangrad.dialects.tensorflow.keras.layers._options import data_format_of, one_of, op_format, per_axis

__all__ = [
    "AveragePooling1D", "AveragePooling2D", "AveragePooling3D", "AvgPool1D", "AvgPool2D", "AvgPool3D",
    "GlobalAveragePooling1D", "GlobalAveragePooling2D", "GlobalAveragePooling3D", "GlobalAvgPool1D", "GlobalAvgPool2D",
    "GlobalAvgPool3D", "GlobalMaxPool1D", "GlobalMaxPool2D", "GlobalMaxPool3D", "GlobalMaxPooling1D",
    "GlobalMaxPooling2D", "GlobalMaxPooling3D", "MaxPool1D", "MaxPool2D", "MaxPool3D", "MaxPooling1D", "MaxPooling2D",
    "MaxPooling3D",
]  # fmt: skip


class _Pooling(Layer):
    rank: int
    averages: bool

    def __init__(
        self,
        pool_size: Any = 2,
        strides: Any = None,
        padding: str = "valid",
        data_format: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.pool_size = per_axis(pool_size, self.rank, "pool_size")
        self.strides = per_axis(pool_size if strides is None else strides, self.rank, "strides")
        self.padding, self.data_format = one_of(padding, "padding", "valid", "same"), data_format_of(data_format)
        self.input_spec = InputSpec(ndim=self.rank + 2)

    def call(self, inputs: Any) -> Any:
        pool = nn.avg_pool if self.averages else nn.max_pool
        return pool(inputs, self.pool_size, self.strides, self.padding.upper(), op_format(self.data_format))


class _GlobalPooling(Layer):
    rank: int
    averages: bool

    def __init__(self, data_format: str | None = None, keepdims: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.data_format, self.keepdims = data_format_of(data_format), keepdims
        self.input_spec = InputSpec(ndim=self.rank + 2)

    def call(self, inputs: Any, mask: Any = None) -> Any:
        first = 1 if self.data_format == "channels_last" else 2
        axes = list(range(first, first + self.rank))
        if mask is None or not self.averages or self.rank > 1:
            return (tf.reduce_mean if self.averages else tf.reduce_max)(inputs, axes, self.keepdims)
        kept = tf.expand_dims(tf.cast(mask, inputs.dtype), 3 - first)
        return tf.reduce_sum(inputs * kept, axes, self.keepdims) / tf.reduce_sum(kept, axes, self.keepdims)


def _for_each_rank(name: str, base: type, averages: bool) -> list[Any]:
    members = {"averages": averages, "__module__": __name__}
    return [type(f"{name}{rank}D", (base,), {"rank": rank, **members}) for rank in (1, 2, 3)]


MaxPooling1D, MaxPooling2D, MaxPooling3D = _for_each_rank("MaxPooling", _Pooling, False)
AveragePooling1D, AveragePooling2D, AveragePooling3D = _for_each_rank("AveragePooling", _Pooling, True)
GlobalMaxPooling1D, GlobalMaxPooling2D, GlobalMaxPooling3D = _for_each_rank("GlobalMaxPooling", _GlobalPooling, False)
GlobalAveragePooling1D, GlobalAveragePooling2D, GlobalAveragePooling3D = _for_each_rank(
    "GlobalAveragePooling", _GlobalPooling, True
)
MaxPool1D, MaxPool2D, MaxPool3D = MaxPooling1D, MaxPooling2D, MaxPooling3D
AvgPool1D, AvgPool2D, AvgPool3D = AveragePooling1D, AveragePooling2D, AveragePooling3D
GlobalMaxPool1D, GlobalMaxPool2D, GlobalMaxPool3D = GlobalMaxPooling1D, GlobalMaxPooling2D, GlobalMaxPooling3D
GlobalAvgPool1D, GlobalAvgPool2D = GlobalAveragePooling1D, GlobalAveragePooling2D
GlobalAvgPool3D = GlobalAveragePooling3D
