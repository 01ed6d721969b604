"""The initializers and regularizers of contrib's layers."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow._framework.annotations import (
    DTypeLike,
    InitializerLike,
    Input,
    TensorFunction,
    TensorLike,
)
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow.compat import v1
from pangrad.dialects.tensorflow.compat.v1 import initializers


@public
def variance_scaling_initializer(
    factor: float = 2.0, mode: str = "FAN_IN", uniform: bool = False, seed: int | None = None,
    dtype: DTypeLike = tf.float32,
) -> InitializerLike:  # fmt: skip
    """An initializer whose variance is `factor` over the fan that `mode` names."""
    # The normal form makes up for its truncation by 1.3, where Keras' divides by the truncated variance.
    scale, distribution = (factor, "uniform") if uniform else (factor * 1.3 * 0.87962566**2, "truncated_normal")
    return initializers.variance_scaling(scale, mode.lower(), distribution, seed, dtype=dtype)


@public
def xavier_initializer(uniform: bool = True, seed: int | None = None, dtype: DTypeLike = tf.float32) -> InitializerLike:
    """An initializer whose variance is one over the mean of the fans."""
    return variance_scaling_initializer(1.0, "FAN_AVG", uniform, seed, dtype)


def _regularizer(scale: TensorLike, penalty: TensorFunction) -> TensorFunction:
    if isinstance(scale, int) or (isinstance(scale, float | np.floating) and scale < 0):
        raise ValueError(f"The scale of a regularizer must be a float that is not negative, not {scale!r}.")
    if not tf.is_tensor(scale) and scale == 0:
        return v1.no_regularizer
    return lambda weights: tf.cast(scale, weights.dtype) * penalty(weights)


@public(hints=("scope",))
def l1_regularizer(scale: TensorLike, scope: str | None = None) -> TensorFunction:
    """A penalty of `scale` times the sum of the absolute weights."""
    return _regularizer(scale, lambda weights: tf.reduce_sum(tf.abs(weights)))


@public(hints=("scope",))
def l2_regularizer(scale: TensorLike, scope: str | None = None) -> TensorFunction:
    """A penalty of `scale` times half the sum of the squared weights."""
    return _regularizer(scale, tf.nn.l2_loss)


@public(hints=("scope",))
def l1_l2_regularizer(scale_l1: Input = 1.0, scale_l2: Input = 1.0, scope: str | None = None) -> TensorFunction:
    """The sum of an L1 and an L2 penalty."""
    return _regularizer(1.0, lambda x: scale_l1 * tf.reduce_sum(tf.abs(x)) + scale_l2 * tf.nn.l2_loss(x))


@public
def apply_regularization(regularizer: TensorFunction, weights_list: Sequence[TensorLike] | None = None) -> Tensor:
    """The total penalty for these weights, which also joins the regularization losses."""
    weights_list = weights_list or v1.get_collection(v1.GraphKeys.WEIGHTS)
    if not weights_list:
        raise ValueError("No weights to regularize.")
    total = tf.add_n([tf.constant(0.0) if x is None else x for x in map(regularizer, weights_list)])
    v1.add_to_collection(v1.GraphKeys.REGULARIZATION_LOSSES, total)
    return total


@public(hints=("scope",))
def sum_regularizer(regularizer_list: Sequence[TensorFunction | None], scope: str | None = None) -> TensorFunction:
    """The sum of several penalties."""

    def total(weights: Tensor) -> Tensor | None:
        penalties = [x for each in regularizer_list if each is not None and (x := each(weights)) is not None]
        return tf.add_n(penalties) if penalties else None

    return total
