"""Keras' layers on the base of `tf.layers`, with the order and the defaults of 1.x's arguments."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow._framework.annotations import (
    InitializerLike,
    Ints,
    Sizes,
    TensorFunction,
    TensorLike,
)
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow.compat.v1._spellings import only_default
from pangrad.dialects.tensorflow.compat.v1.layers._base import Layer
from pangrad.dialects.tensorflow.keras import layers as keras
from pangrad.dialects.tensorflow.keras._state import is_version_1
from pangrad.dialects.tensorflow.keras.layers._core import affine

_LEAST_FUSED_EPSILON = 1.001e-5


class Dense(keras.Dense, Layer):
    """`activation(inputs @ kernel + bias)`. With no `kernel_initializer`, that of the variable scope is used."""

    def __init__(
        self, units: int, activation: TensorFunction | None = None, use_bias: bool = True,
        kernel_initializer: InitializerLike | None = None, bias_initializer: InitializerLike = "zeros",
        kernel_regularizer: TensorFunction | None = None, bias_regularizer: TensorFunction | None = None,
        activity_regularizer: TensorFunction | None = None, kernel_constraint: TensorFunction | None = None,
        bias_constraint: TensorFunction | None = None, trainable: bool = True, name: str | None = None, **kwargs: Any,
    ) -> None:  # fmt: skip
        super().__init__(
            units=units, activation=activation, use_bias=use_bias, kernel_initializer=kernel_initializer,
            bias_initializer=bias_initializer, kernel_regularizer=kernel_regularizer, bias_regularizer=bias_regularizer,
            activity_regularizer=activity_regularizer, kernel_constraint=kernel_constraint,
            bias_constraint=bias_constraint, trainable=trainable, name=name, **kwargs,
        )  # fmt: skip

    def call(self, inputs: TensorLike) -> Tensor:
        # Programs fetch the result by this name.
        return self._activated(affine(inputs, self.kernel, self.bias, name="BiasAdd" if self.use_bias else None))


# Each of these private classes gives its family a constructor, which calls that of the Keras layer after it.
class _Convolution(keras.Layer):
    def __init__(
        self, filters: int, kernel_size: Ints, strides: Ints = 1, padding: str = "valid",
        data_format: str = "channels_last", dilation_rate: Ints = 1, activation: TensorFunction | None = None,
        use_bias: bool = True, kernel_initializer: InitializerLike | None = None,
        bias_initializer: InitializerLike = "zeros", kernel_regularizer: TensorFunction | None = None,
        bias_regularizer: TensorFunction | None = None, activity_regularizer: TensorFunction | None = None,
        kernel_constraint: TensorFunction | None = None, bias_constraint: TensorFunction | None = None,
        trainable: bool = True, name: str | None = None, **kwargs: Any,
    ) -> None:  # fmt: skip
        super().__init__(  # type: ignore[call-arg]
            filters=filters, kernel_size=kernel_size, strides=strides, padding=padding, data_format=data_format,
            dilation_rate=dilation_rate, activation=activation, use_bias=use_bias,
            kernel_initializer=kernel_initializer, bias_initializer=bias_initializer,
            kernel_regularizer=kernel_regularizer, bias_regularizer=bias_regularizer,
            activity_regularizer=activity_regularizer, kernel_constraint=kernel_constraint,
            bias_constraint=bias_constraint, trainable=trainable, name=name, **kwargs,
        )  # fmt: skip


class Conv1D(_Convolution, keras.Conv1D, Layer):
    """A convolution of sequences."""


class Conv2D(_Convolution, keras.Conv2D, Layer):
    """A convolution of pictures."""


class Conv3D(_Convolution, keras.Conv3D, Layer):
    """A convolution of volumes."""


class _Transposed(keras.Layer):
    def __init__(
        self, filters: int, kernel_size: Ints, strides: Ints = 1, padding: str = "valid",
        data_format: str = "channels_last", activation: TensorFunction | None = None, use_bias: bool = True,
        kernel_initializer: InitializerLike | None = None, bias_initializer: InitializerLike = "zeros",
        kernel_regularizer: TensorFunction | None = None, bias_regularizer: TensorFunction | None = None,
        activity_regularizer: TensorFunction | None = None, kernel_constraint: TensorFunction | None = None,
        bias_constraint: TensorFunction | None = None, trainable: bool = True, name: str | None = None, **kwargs: Any,
    ) -> None:  # fmt: skip
        super().__init__(  # type: ignore[call-arg]
            filters=filters, kernel_size=kernel_size, strides=strides, padding=padding, data_format=data_format,
            activation=activation, use_bias=use_bias, kernel_initializer=kernel_initializer,
            bias_initializer=bias_initializer, kernel_regularizer=kernel_regularizer, bias_regularizer=bias_regularizer,
            activity_regularizer=activity_regularizer, kernel_constraint=kernel_constraint,
            bias_constraint=bias_constraint, trainable=trainable, name=name, **kwargs,
        )  # fmt: skip


class Conv2DTranspose(_Transposed, keras.Conv2DTranspose, Layer):
    """A transposed convolution, which enlarges pictures."""


class Conv3DTranspose(_Transposed, keras.Conv3DTranspose, Layer):
    """A transposed convolution, which enlarges volumes."""


class _Separable(keras.Layer):
    def __init__(
        self, filters: int, kernel_size: Ints, strides: Ints = 1, padding: str = "valid",
        data_format: str = "channels_last", dilation_rate: Ints = 1, depth_multiplier: int = 1,
        activation: TensorFunction | None = None, use_bias: bool = True,
        depthwise_initializer: InitializerLike | None = None, pointwise_initializer: InitializerLike | None = None,
        bias_initializer: InitializerLike = "zeros", depthwise_regularizer: TensorFunction | None = None,
        pointwise_regularizer: TensorFunction | None = None, bias_regularizer: TensorFunction | None = None,
        activity_regularizer: TensorFunction | None = None, depthwise_constraint: TensorFunction | None = None,
        pointwise_constraint: TensorFunction | None = None, bias_constraint: TensorFunction | None = None,
        trainable: bool = True, name: str | None = None, **kwargs: Any,
    ) -> None:  # fmt: skip
        super().__init__(  # type: ignore[call-arg]
            filters=filters, kernel_size=kernel_size, strides=strides, padding=padding, data_format=data_format,
            dilation_rate=dilation_rate, depth_multiplier=depth_multiplier, activation=activation, use_bias=use_bias,
            depthwise_initializer=depthwise_initializer, pointwise_initializer=pointwise_initializer,
            bias_initializer=bias_initializer, depthwise_regularizer=depthwise_regularizer,
            pointwise_regularizer=pointwise_regularizer, bias_regularizer=bias_regularizer,
            activity_regularizer=activity_regularizer, depthwise_constraint=depthwise_constraint,
            pointwise_constraint=pointwise_constraint, bias_constraint=bias_constraint, trainable=trainable, name=name,
            **kwargs,
        )  # fmt: skip


class SeparableConv1D(_Separable, keras.SeparableConv1D, Layer):
    """A depthwise and then a pointwise convolution of sequences."""


class SeparableConv2D(_Separable, keras.SeparableConv2D, Layer):
    """A depthwise and then a pointwise convolution of pictures."""


class _Pooling(keras.Layer):
    def __init__(
        self, pool_size: Ints, strides: Ints, padding: str = "valid", data_format: str = "channels_last",
        name: str | None = None, **kwargs: Any,
    ) -> None:  # fmt: skip
        super().__init__(  # type: ignore[call-arg]
            pool_size=pool_size, strides=strides, padding=padding, data_format=data_format, name=name, **kwargs,
        )  # fmt: skip


class MaxPooling1D(_Pooling, keras.MaxPooling1D, Layer):
    """The maximum of each window of sequences."""


class MaxPooling2D(_Pooling, keras.MaxPooling2D, Layer):
    """The maximum of each window of pictures."""


class MaxPooling3D(_Pooling, keras.MaxPooling3D, Layer):
    """The maximum of each window of volumes."""


class AveragePooling1D(_Pooling, keras.AveragePooling1D, Layer):
    """The mean of each window of sequences."""


class AveragePooling2D(_Pooling, keras.AveragePooling2D, Layer):
    """The mean of each window of pictures."""


class AveragePooling3D(_Pooling, keras.AveragePooling3D, Layer):
    """The mean of each window of volumes."""


class DepthwiseConv2D(keras.DepthwiseConv2D, Layer):
    """The first half of a separable convolution, for contrib's layers."""


class Flatten(keras.Flatten, Layer):
    """Makes each sample one vector."""


class Dropout(keras.Dropout, Layer):
    """In training, makes a share `rate` of the values zero and scales up the rest."""

    def __init__(
        self, rate: TensorLike = 0.5, noise_shape: Sizes | None = None, seed: int | None = None,
        name: str | None = None, **kwargs: Any,
    ) -> None:  # fmt: skip
        super().__init__(rate=rate, noise_shape=noise_shape, seed=seed, name=name, **kwargs)


class BatchNormalization(keras.BatchNormalization, Layer):
    """Normalizes by a batch's statistics in training, and otherwise by moving averages that the update ops keep."""

    _frozen_means_inference = False
    _tracks_when_frozen = False

    @hints("renorm_clipping", "renorm_momentum")  # they belong to `renorm`, which is refused
    def __init__(
        self, axis: Ints = -1, momentum: float = 0.99, epsilon: float = 0.001, center: bool = True, scale: bool = True,
        beta_initializer: InitializerLike = "zeros", gamma_initializer: InitializerLike = "ones",
        moving_mean_initializer: InitializerLike = "zeros", moving_variance_initializer: InitializerLike = "ones",
        beta_regularizer: TensorFunction | None = None, gamma_regularizer: TensorFunction | None = None,
        beta_constraint: TensorFunction | None = None, gamma_constraint: TensorFunction | None = None,
        renorm: bool = False, renorm_clipping: Mapping[str, TensorLike] | None = None, renorm_momentum: float = 0.99,
        fused: bool | None = None, trainable: bool = True, virtual_batch_size: int | None = None,
        adjustment: Callable[[Tensor], tuple[Tensor, Tensor]] | None = None, name: str | None = None, **kwargs: Any,
    ) -> None:  # fmt: skip
        only_default(
            "batch normalization", renorm=renorm or None, virtual_batch_size=virtual_batch_size, adjustment=adjustment
        )
        super().__init__(
            axis=axis, momentum=momentum, epsilon=epsilon, center=center, scale=scale,
            beta_initializer=beta_initializer, gamma_initializer=gamma_initializer,
            moving_mean_initializer=moving_mean_initializer, moving_variance_initializer=moving_variance_initializer,
            beta_regularizer=beta_regularizer, gamma_regularizer=gamma_regularizer, beta_constraint=beta_constraint,
            gamma_constraint=gamma_constraint, fused=fused, trainable=trainable, name=name, **kwargs,
        )  # fmt: skip

    def build(self, input_shape: Sizes) -> None:
        super().build(input_shape)
        if is_version_1() and self.fused is not False and self._rank == 4 and self._axes[0] in (1, 3):
            self.epsilon: float = max(self.epsilon, _LEAST_FUSED_EPSILON)

    def add_update(self, updates: TensorLike, inputs: TensorLike | None = None) -> None:
        # One node moves both averages. Programs that count or pair the updates expect two.
        if self._trainable or self._tracks_when_frozen:
            super().add_update([updates, tf.group(updates, name="AssignMovingAvg_1")])
