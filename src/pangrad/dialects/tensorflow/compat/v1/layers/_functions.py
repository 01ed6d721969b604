"""The layers as functions, each of which makes a layer and calls it once."""

from __future__ import annotations

from collections.abc import Callable, Mapping

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow._framework.annotations import (
    InitializerLike,
    Ints,
    Sizes,
    TensorFunction,
    TensorLike,
)
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._sessions.scopes import Reuse
from pangrad.dialects.tensorflow.compat.v1.layers import _classes
from pangrad.dialects.tensorflow.compat.v1.layers._base import Layer


@public
def dense(
    inputs: TensorLike, units: int, activation: TensorFunction | None = None, use_bias: bool = True,
    kernel_initializer: InitializerLike | None = None, bias_initializer: InitializerLike = "zeros",
    kernel_regularizer: TensorFunction | None = None, bias_regularizer: TensorFunction | None = None,
    activity_regularizer: TensorFunction | None = None, kernel_constraint: TensorFunction | None = None,
    bias_constraint: TensorFunction | None = None, trainable: bool = True, name: str | None = None,
    reuse: Reuse | None = None,
) -> Tensor:  # fmt: skip
    """`activation(inputs @ kernel + bias)`, with `units` outputs along the last axis.

        hidden = tf.layers.dense(x, 128, tf.nn.relu, name="hidden")

    The variables lie in the scope `name`. With `reuse`, they are those of an earlier layer of that name.
    """
    layer = _classes.Dense(
        units, activation, use_bias, kernel_initializer, bias_initializer, kernel_regularizer, bias_regularizer,
        activity_regularizer, kernel_constraint, bias_constraint, trainable, name, _scope=name, _reuse=reuse,
    )  # fmt: skip
    return layer(tf.convert_to_tensor(inputs))


def _convolution(public_name: str, cls: Callable[..., Layer]) -> Callable[..., Tensor]:
    @public(name=public_name, doc=cls.__doc__)
    def apply(
        inputs: TensorLike, filters: int, kernel_size: Ints, strides: Ints = 1, padding: str = "valid",
        data_format: str = "channels_last", dilation_rate: Ints = 1, activation: TensorFunction | None = None,
        use_bias: bool = True, kernel_initializer: InitializerLike | None = None,
        bias_initializer: InitializerLike = "zeros", kernel_regularizer: TensorFunction | None = None,
        bias_regularizer: TensorFunction | None = None, activity_regularizer: TensorFunction | None = None,
        kernel_constraint: TensorFunction | None = None, bias_constraint: TensorFunction | None = None,
        trainable: bool = True, name: str | None = None, reuse: Reuse | None = None,
    ) -> Tensor:  # fmt: skip
        layer = cls(
            filters, kernel_size, strides, padding, data_format, dilation_rate, activation, use_bias,
            kernel_initializer, bias_initializer, kernel_regularizer, bias_regularizer, activity_regularizer,
            kernel_constraint, bias_constraint, trainable, name, _scope=name, _reuse=reuse,
        )  # fmt: skip
        return layer(tf.convert_to_tensor(inputs))

    return apply


conv1d = _convolution("conv1d", _classes.Conv1D)
conv2d = _convolution("conv2d", _classes.Conv2D)
conv3d = _convolution("conv3d", _classes.Conv3D)


def _transposed(public_name: str, cls: Callable[..., Layer]) -> Callable[..., Tensor]:
    @public(name=public_name, doc=cls.__doc__)
    def apply(
        inputs: TensorLike, filters: int, kernel_size: Ints, strides: Ints = 1, padding: str = "valid",
        data_format: str = "channels_last", activation: TensorFunction | None = None, use_bias: bool = True,
        kernel_initializer: InitializerLike | None = None, bias_initializer: InitializerLike = "zeros",
        kernel_regularizer: TensorFunction | None = None, bias_regularizer: TensorFunction | None = None,
        activity_regularizer: TensorFunction | None = None, kernel_constraint: TensorFunction | None = None,
        bias_constraint: TensorFunction | None = None, trainable: bool = True, name: str | None = None,
        reuse: Reuse | None = None,
    ) -> Tensor:  # fmt: skip
        layer = cls(
            filters, kernel_size, strides, padding, data_format, activation, use_bias, kernel_initializer,
            bias_initializer, kernel_regularizer, bias_regularizer, activity_regularizer, kernel_constraint,
            bias_constraint, trainable, name, _scope=name, _reuse=reuse,
        )  # fmt: skip
        return layer(tf.convert_to_tensor(inputs))

    return apply


conv2d_transpose = _transposed("conv2d_transpose", _classes.Conv2DTranspose)
conv3d_transpose = _transposed("conv3d_transpose", _classes.Conv3DTranspose)


def _separable(public_name: str, cls: Callable[..., Layer]) -> Callable[..., Tensor]:
    @public(name=public_name, doc=cls.__doc__)
    def apply(
        inputs: TensorLike, filters: int, kernel_size: Ints, strides: Ints = 1, padding: str = "valid",
        data_format: str = "channels_last", dilation_rate: Ints = 1, depth_multiplier: int = 1,
        activation: TensorFunction | None = None, use_bias: bool = True,
        depthwise_initializer: InitializerLike | None = None, pointwise_initializer: InitializerLike | None = None,
        bias_initializer: InitializerLike = "zeros", depthwise_regularizer: TensorFunction | None = None,
        pointwise_regularizer: TensorFunction | None = None, bias_regularizer: TensorFunction | None = None,
        activity_regularizer: TensorFunction | None = None, depthwise_constraint: TensorFunction | None = None,
        pointwise_constraint: TensorFunction | None = None, bias_constraint: TensorFunction | None = None,
        trainable: bool = True, name: str | None = None, reuse: Reuse | None = None,
    ) -> Tensor:  # fmt: skip
        layer = cls(
            filters, kernel_size, strides, padding, data_format, dilation_rate, depth_multiplier, activation, use_bias,
            depthwise_initializer, pointwise_initializer, bias_initializer, depthwise_regularizer,
            pointwise_regularizer, bias_regularizer, activity_regularizer, depthwise_constraint, pointwise_constraint,
            bias_constraint, trainable, name, _scope=name, _reuse=reuse,
        )  # fmt: skip
        return layer(tf.convert_to_tensor(inputs))

    return apply


separable_conv1d = _separable("separable_conv1d", _classes.SeparableConv1D)
separable_conv2d = _separable("separable_conv2d", _classes.SeparableConv2D)


def _pooling(public_name: str, cls: Callable[..., Layer]) -> Callable[..., Tensor]:
    @public(name=public_name, doc=cls.__doc__)
    def apply(
        inputs: TensorLike, pool_size: Ints, strides: Ints, padding: str = "valid", data_format: str = "channels_last",
        name: str | None = None,
    ) -> Tensor:  # fmt: skip
        layer = cls(pool_size, strides, padding, data_format, name, _scope=name)
        return layer(tf.convert_to_tensor(inputs))

    return apply


max_pooling1d = _pooling("max_pooling1d", _classes.MaxPooling1D)
max_pooling2d = _pooling("max_pooling2d", _classes.MaxPooling2D)
max_pooling3d = _pooling("max_pooling3d", _classes.MaxPooling3D)
average_pooling1d = _pooling("average_pooling1d", _classes.AveragePooling1D)
average_pooling2d = _pooling("average_pooling2d", _classes.AveragePooling2D)
average_pooling3d = _pooling("average_pooling3d", _classes.AveragePooling3D)


@public
def flatten(inputs: TensorLike, name: str | None = None, data_format: str = "channels_last") -> Tensor:
    """Make each sample one vector."""
    return _classes.Flatten(data_format, name=name)(tf.convert_to_tensor(inputs))


@public
def dropout(
    inputs: TensorLike, rate: TensorLike = 0.5, noise_shape: Sizes | None = None, seed: int | None = None,
    training: TensorLike = False, name: str | None = None,
) -> Tensor:  # fmt: skip
    """While `training`, which may be a tensor, make a share `rate` of the values zero and scale up the rest."""
    return _classes.Dropout(rate, noise_shape, seed, name)(inputs, training=training)


@public
def batch_normalization(
    inputs: TensorLike, axis: Ints = -1, momentum: float = 0.99, epsilon: float = 0.001, center: bool = True,
    scale: bool = True, beta_initializer: InitializerLike = "zeros", gamma_initializer: InitializerLike = "ones",
    moving_mean_initializer: InitializerLike = "zeros", moving_variance_initializer: InitializerLike = "ones",
    beta_regularizer: TensorFunction | None = None, gamma_regularizer: TensorFunction | None = None,
    beta_constraint: TensorFunction | None = None, gamma_constraint: TensorFunction | None = None,
    training: TensorLike = False, trainable: bool = True, name: str | None = None, reuse: Reuse | None = None,
    renorm: bool = False, renorm_clipping: Mapping[str, TensorLike] | None = None, renorm_momentum: float = 0.99,
    fused: bool | None = None, virtual_batch_size: int | None = None,
    adjustment: Callable[[Tensor], tuple[Tensor, Tensor]] | None = None,
) -> Tensor:  # fmt: skip
    """Normalize by the batch's statistics while `training`, and otherwise by their moving averages.

    The averages move only when the update ops run:

        with tf.control_dependencies(tf.get_collection(tf.GraphKeys.UPDATE_OPS)):
            train_op = optimizer.minimize(loss)
    """
    layer = _classes.BatchNormalization(
        axis, momentum, epsilon, center, scale, beta_initializer, gamma_initializer, moving_mean_initializer,
        moving_variance_initializer, beta_regularizer, gamma_regularizer, beta_constraint, gamma_constraint, renorm,
        renorm_clipping, renorm_momentum, fused, trainable, virtual_batch_size, adjustment, name, _scope=name,
        _reuse=reuse,
    )  # fmt: skip
    return layer(inputs, training=training)
