"""`tf.layers`: Keras' layers with variable scopes and collections, as classes and as functions."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import pangrad.dialects.tensorflow as _tf
from pangrad.core.errors import UnsupportedError as _UnsupportedError
from pangrad.dialects.tensorflow.compat.v1.layers._base import Layer
from pangrad.dialects.tensorflow.keras import layers as _keras
from pangrad.dialects.tensorflow.keras._state import is_version_1 as _is_version_1
from pangrad.dialects.tensorflow.keras.layers import InputSpec
from pangrad.dialects.tensorflow.keras.layers._core import affine as _affine

_LEAST_FUSED_EPSILON = 1.001e-5
_WEIGHTS = """activation use_bias kernel_initializer bias_initializer kernel_regularizer bias_regularizer
activity_regularizer kernel_constraint bias_constraint trainable name"""
_WINDOW = "filters kernel_size strides padding data_format"
_SEPARABLE = """dilation_rate depth_multiplier activation use_bias depthwise_initializer pointwise_initializer
bias_initializer"""
_POOLING = "pool_size strides padding data_format name"
_NORMALIZATION = """axis momentum epsilon center scale beta_initializer gamma_initializer moving_mean_initializer
moving_variance_initializer beta_regularizer gamma_regularizer beta_constraint gamma_constraint"""


def _by_name(order: list[str], args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
    if len(args) > len(order):
        raise TypeError(f"This layer takes {len(order)} arguments by position, but got {len(args)}.")
    return dict(zip(order, args, strict=False), **kwargs)


def _scoped(base: type, order: str, **defaults: Any) -> Any:
    """`order` has the positional arguments, which in 1.x differ from those of Keras."""

    def __init__(self: Any, *args: Any, **kwargs: Any) -> None:
        base.__init__(self, **defaults | _by_name(self._order, args, kwargs))  # type: ignore[misc]

    return type(base.__name__, (base, Layer), {"__init__": __init__, "_order": order.split(), "__module__": __name__})


def _function(cls: Any) -> Callable[..., Any]:
    def apply(inputs: Any, *args: Any, **kwargs: Any) -> Any:
        options = _by_name([*cls._order, "reuse"], args, kwargs)
        reuse = options.pop("reuse", None)
        return cls(**options, _scope=options.get("name"), _reuse=reuse)(_tf.convert_to_tensor(inputs))

    return apply


class Dense(_scoped(_keras.Dense, f"units {_WEIGHTS}", kernel_initializer=None)):  # type: ignore[misc]
    def call(self, inputs: Any) -> Any:
        # Programs fetch the result by this name.
        return self.activation(_affine(inputs, self.kernel, self.bias, name="BiasAdd" if self.use_bias else None))


Conv1D, Conv2D, Conv3D = (
    _scoped(base, f"{_WINDOW} dilation_rate {_WEIGHTS}", kernel_initializer=None)
    for base in (_keras.Conv1D, _keras.Conv2D, _keras.Conv3D)
)
Conv2DTranspose, Conv3DTranspose = (
    _scoped(base, f"{_WINDOW} {_WEIGHTS}", kernel_initializer=None)
    for base in (_keras.Conv2DTranspose, _keras.Conv3DTranspose)
)
SeparableConv1D, SeparableConv2D = (
    _scoped(base, f"{_WINDOW} {_SEPARABLE}", depthwise_initializer=None, pointwise_initializer=None)
    for base in (_keras.SeparableConv1D, _keras.SeparableConv2D)
)
MaxPooling1D, MaxPooling2D, MaxPooling3D = (
    _scoped(base, _POOLING) for base in (_keras.MaxPooling1D, _keras.MaxPooling2D, _keras.MaxPooling3D)
)
AveragePooling1D, AveragePooling2D, AveragePooling3D = (
    _scoped(base, _POOLING) for base in (_keras.AveragePooling1D, _keras.AveragePooling2D, _keras.AveragePooling3D)
)
Flatten = _scoped(_keras.Flatten, "data_format")
Dropout = _scoped(_keras.Dropout, "rate noise_shape seed name", rate=0.5)


class BatchNormalization(_scoped(_keras.BatchNormalization, _NORMALIZATION)):  # type: ignore[misc]
    _frozen_means_inference = False
    _tracks_when_frozen = False

    def build(self, input_shape: Any) -> None:
        super().build(input_shape)
        if _is_version_1() and self.fused is not False and self._rank == 4 and self._axes[0] in (1, 3):
            self.epsilon: float = max(self.epsilon, _LEAST_FUSED_EPSILON)

    def add_update(self, updates: Any, inputs: Any = None) -> None:
        # One node moves both averages. Programs that count or pair the updates expect two.
        if self._trainable or self._tracks_when_frozen:
            super().add_update([updates, _tf.group(updates, name="AssignMovingAvg_1")])


dense, conv1d, conv2d, conv3d = map(_function, (Dense, Conv1D, Conv2D, Conv3D))
conv2d_transpose, conv3d_transpose = map(_function, (Conv2DTranspose, Conv3DTranspose))
separable_conv1d, separable_conv2d = map(_function, (SeparableConv1D, SeparableConv2D))
max_pooling1d, max_pooling2d, max_pooling3d = map(_function, (MaxPooling1D, MaxPooling2D, MaxPooling3D))
average_pooling1d, average_pooling2d = map(_function, (AveragePooling1D, AveragePooling2D))
average_pooling3d = _function(AveragePooling3D)


def flatten(inputs: Any, name: str | None = None, data_format: str = "channels_last") -> Any:
    return Flatten(data_format, name=name)(_tf.convert_to_tensor(inputs))


def dropout(
    inputs: Any, rate: Any = 0.5, noise_shape: Any = None, seed: Any = None, training: Any = False, name: Any = None
) -> Any:
    return Dropout(rate, noise_shape, seed, name)(inputs, training=training)


def batch_normalization(
    inputs: Any, *args: Any, training: Any = False, name: Any = None, reuse: Any = None, **kwargs: Any
) -> Any:
    for option in ("virtual_batch_size", "adjustment"):
        if kwargs.pop(option, None) is not None:
            raise _UnsupportedError(f"pangrad's batch_normalization has no `{option}`.")
    return BatchNormalization(*args, **kwargs, name=name, _scope=name, _reuse=reuse)(inputs, training=training)
