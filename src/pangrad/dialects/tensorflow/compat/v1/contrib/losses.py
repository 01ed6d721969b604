"""`tf.contrib.losses`, which are also slim's: `tf.losses` with the predictions first."""

from __future__ import annotations

from typing import Any

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow._framework.annotations import TensorLike
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow.compat import v1
from pangrad.dialects.tensorflow.compat.v1 import losses
from pangrad.dialects.tensorflow.compat.v1._spellings import either
from pangrad.dialects.tensorflow.compat.v1.losses import add_loss, get_losses, get_regularization_losses, get_total_loss

__all__ = [
    "absolute_difference", "add_loss", "compute_weighted_loss", "cosine_distance", "get_losses",
    "get_regularization_losses", "get_total_loss", "hinge_loss", "log_loss", "mean_squared_error",
    "sigmoid_cross_entropy", "softmax_cross_entropy", "sparse_softmax_cross_entropy",
]  # fmt: skip

_EACH: dict[str, Any] = {"loss_collection": None, "reduction": losses.Reduction.NONE}


@public
def compute_weighted_loss(losses: TensorLike, weights: TensorLike = 1.0, scope: str | None = None) -> Tensor:
    """The weighted sum over the count of weights that aren't zero. The weights belong to the first axes."""
    values, factors = tf.convert_to_tensor(losses), tf.convert_to_tensor(weights)
    if factors.shape.rank:
        factors = tf.squeeze(factors, -1) if factors.shape.rank > values.shape.rank else factors
        factors = factors[(..., *[None] * (values.shape.rank - factors.shape.rank))]
    return v1.losses.compute_weighted_loss(values, factors, scope)


@public
def absolute_difference(
    predictions: TensorLike, labels: TensorLike, weights: TensorLike = 1.0, scope: str | None = None
) -> Tensor:
    """The weighted mean of the absolute errors."""
    return compute_weighted_loss(losses.absolute_difference(labels, predictions, **_EACH), weights, scope)


@public
def mean_squared_error(
    predictions: TensorLike, labels: TensorLike, weights: TensorLike = 1.0, scope: str | None = None
) -> Tensor:
    """The weighted mean of the squared errors."""
    return compute_weighted_loss(losses.mean_squared_error(labels, predictions, **_EACH), weights, scope)


@public
def log_loss(
    predictions: TensorLike, labels: TensorLike, weights: TensorLike = 1.0, epsilon: float = 1e-7,
    scope: str | None = None,
) -> Tensor:  # fmt: skip
    """The weighted mean cross-entropy of probabilities."""
    return compute_weighted_loss(losses.log_loss(labels, predictions, epsilon=epsilon, **_EACH), weights, scope)


@public
def hinge_loss(logits: TensorLike, labels: TensorLike, scope: str | None = None) -> Tensor:
    """The hinge loss of each element, for labels of 0 and 1."""
    return losses.hinge_loss(labels, logits, scope=scope, **_EACH)


@public
def cosine_distance(
    predictions: TensorLike, labels: TensorLike, axis: int | None = None, weights: TensorLike = 1.0,
    scope: str | None = None, dim: int | None = None,
) -> Tensor:  # fmt: skip
    """The weighted mean of 1 minus the products of unit vectors."""
    axis = either(axis=axis, dim=dim)
    return compute_weighted_loss(
        tf.squeeze(losses.cosine_distance(labels, predictions, axis, **_EACH), axis), weights, scope
    )


@public
def sigmoid_cross_entropy(
    logits: TensorLike, multi_class_labels: TensorLike, weights: TensorLike = 1.0, label_smoothing: float = 0,
    scope: str | None = None,
) -> Tensor:  # fmt: skip
    """The weighted mean cross-entropy of classes that are independent."""
    each = losses.sigmoid_cross_entropy(multi_class_labels, logits, label_smoothing=label_smoothing, **_EACH)
    return compute_weighted_loss(each, weights, scope)


@public
def softmax_cross_entropy(
    logits: TensorLike, onehot_labels: TensorLike, weights: TensorLike = 1.0, label_smoothing: float = 0,
    scope: str | None = None,
) -> Tensor:  # fmt: skip
    """The weighted mean cross-entropy of classes that exclude each other."""
    each = losses.softmax_cross_entropy(onehot_labels, logits, label_smoothing=label_smoothing, **_EACH)
    return compute_weighted_loss(each, weights, scope)


@public
def sparse_softmax_cross_entropy(
    logits: TensorLike, labels: TensorLike, weights: TensorLike = 1.0, scope: str | None = None
) -> Tensor:
    """`softmax_cross_entropy`, for labels that are the numbers of classes."""
    return compute_weighted_loss(losses.sparse_softmax_cross_entropy(labels, logits, **_EACH), weights, scope)
