"""`tf.losses` of 1.x: functions that weigh and reduce a loss, and add it to a collection."""

from __future__ import annotations

from typing import Any

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow._framework.annotations import Alike, Operand, TensorLike
from pangrad.dialects.tensorflow._framework.op import op, public
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._sessions import collections
from pangrad.dialects.tensorflow._sessions.scopes import name_scope
from pangrad.dialects.tensorflow.compat.v1 import _weighing
from pangrad.ops.composites import losses as loss_formulas
from pangrad.ops.losses import huber

__all__ = [
    "Reduction", "absolute_difference", "add_loss", "compute_weighted_loss", "cosine_distance", "get_losses",
    "get_regularization_loss", "get_regularization_losses", "get_total_loss", "hinge_loss", "huber_loss", "log_loss",
    "mean_squared_error", "sigmoid_cross_entropy", "softmax_cross_entropy", "sparse_softmax_cross_entropy",
]  # fmt: skip

_LOSSES = collections.GraphKeys.LOSSES


class Reduction:
    """The ways to make one number of weighted losses."""

    NONE, SUM, MEAN = "none", "weighted_sum", "weighted_mean"
    SUM_OVER_BATCH_SIZE = "weighted_sum_over_batch_size"
    SUM_BY_NONZERO_WEIGHTS = SUM_OVER_NONZERO_WEIGHTS = "weighted_sum_by_nonzero_weights"


_DEFAULT = Reduction.SUM_BY_NONZERO_WEIGHTS


@public
def add_loss(loss: TensorLike, loss_collection: str | None = _LOSSES) -> None:
    """Make a tensor count towards `get_total_loss`."""
    if loss_collection and not tf.executing_eagerly():
        collections.add_to_collection(loss_collection, loss)


@public
def get_losses(scope: str | None = None, loss_collection: str = _LOSSES) -> list[Tensor]:
    """The losses that have been made so far."""
    return collections.get_collection(loss_collection, scope)


@public
def get_regularization_losses(scope: str | None = None) -> list[Tensor]:
    """The penalties of the regularizers."""
    return collections.get_collection(collections.GraphKeys.REGULARIZATION_LOSSES, scope)


@public
def get_regularization_loss(scope: str | None = None, name: str = "total_regularization_loss") -> Tensor:
    """The sum of the regularizers' penalties."""
    penalties = get_regularization_losses(scope)
    return tf.add_n(penalties, name=name) if penalties else tf.constant(0.0)


@public
def get_total_loss(
    add_regularization_losses: bool = True, name: str = "total_loss", scope: str | None = None
) -> Tensor:
    """The sum of all losses and, by default, of the regularizers' penalties."""
    penalties = get_regularization_losses(scope) if add_regularization_losses else []
    return tf.add_n(get_losses(scope) + penalties, name=name)


def _reduced(losses: Tensor, weights: Any, reduction: str) -> Any:
    if reduction == _DEFAULT and isinstance(weights, int | float) and weights == 1:
        # The usual case needs no count of weights, which keeps a training step short.
        return tf.math.divide_no_nan(tf.reduce_sum(losses), tf.cast(tf.size(losses), losses.dtype))
    weights = _weighing.weights_like(tf.cast(weights, losses.dtype), losses)
    weighted = losses * weights
    if reduction in (Reduction.NONE, Reduction.SUM):
        return weighted if reduction == Reduction.NONE else tf.reduce_sum(weighted)
    counted = {
        Reduction.MEAN: weights,
        Reduction.SUM_OVER_BATCH_SIZE: 1,
        _DEFAULT: tf.cast(tf.not_equal(weights, 0), losses.dtype),
    }
    if reduction not in counted:
        raise ValueError(f"Invalid Reduction Key {reduction}.")
    return tf.math.divide_no_nan(tf.reduce_sum(weighted), tf.reduce_sum(tf.ones_like(losses) * counted[reduction]))


@public
def compute_weighted_loss(
    losses: TensorLike, weights: TensorLike = 1.0, scope: str | None = None, loss_collection: str | None = _LOSSES,
    reduction: str = _DEFAULT,
) -> Tensor:  # fmt: skip
    """Weigh and reduce losses, and add the result to a collection. All other losses end in this.

    `weights` is one number, or has the rank of the losses. By default their weighted sum is divided by the number of
    weights that aren't zero.
    """
    with name_scope(scope, "weighted_loss"):
        losses = tf.convert_to_tensor(losses)
        if losses.dtype in (tf.float32, tf.float64):
            loss = tf.identity(_reduced(losses, weights, reduction), name="value")
        else:
            loss = tf.cast(_reduced(tf.cast(losses, tf.float32), weights, reduction), losses.dtype, name="value")
    add_loss(loss, loss_collection)
    return loss


@op("HuberLoss", key="HuberLossV1")
def _huber(labels: Alike, predictions: Alike, delta: Operand) -> Tensor:
    return huber(predictions, labels, delta, 1.0)


@op("LogLoss", key="LogLossV1")
def _log_loss(labels: Alike, predictions: Alike, epsilon: float) -> Tensor:
    return loss_formulas.log_loss(predictions, labels, epsilon)


def _alike(labels: TensorLike, predictions: TensorLike) -> tuple[Tensor, Tensor]:
    labels, predictions = tf.cast(labels, tf.float32), tf.cast(predictions, tf.float32)
    predictions.shape.assert_is_compatible_with(labels.shape)
    return labels, predictions


@public
def mean_squared_error(
    labels: TensorLike, predictions: TensorLike, weights: TensorLike = 1.0, scope: str | None = None,
    loss_collection: str | None = _LOSSES, reduction: str = _DEFAULT,
) -> Tensor:  # fmt: skip
    """The weighted mean of the squared differences."""
    losses = tf.math.squared_difference(*_alike(labels, predictions))
    return compute_weighted_loss(losses, weights, scope or "mean_squared_error", loss_collection, reduction)


@public
def absolute_difference(
    labels: TensorLike, predictions: TensorLike, weights: TensorLike = 1.0, scope: str | None = None,
    loss_collection: str | None = _LOSSES, reduction: str = _DEFAULT,
) -> Tensor:  # fmt: skip
    """The weighted mean of the absolute differences."""
    losses = tf.abs(tf.subtract(*_alike(labels, predictions)))
    return compute_weighted_loss(losses, weights, scope or "absolute_difference", loss_collection, reduction)


@public
def huber_loss(
    labels: TensorLike, predictions: TensorLike, weights: TensorLike = 1.0, delta: float = 1.0,
    scope: str | None = None, loss_collection: str | None = _LOSSES, reduction: str = _DEFAULT,
) -> Tensor:  # fmt: skip
    """A loss that is quadratic for differences up to `delta`, and linear beyond."""
    losses = _huber(*_alike(labels, predictions), delta)
    return compute_weighted_loss(losses, weights, scope or "huber_loss", loss_collection, reduction)


@public
def hinge_loss(
    labels: TensorLike, logits: TensorLike, weights: TensorLike = 1.0, scope: str | None = None,
    loss_collection: str | None = _LOSSES, reduction: str = _DEFAULT,
) -> Tensor:  # fmt: skip
    """How far logits fall short of a margin of 1, for labels of 0 and 1."""
    labels, logits = _alike(labels, logits)
    losses = tf.nn.relu(1 - (2 * labels - 1) * logits)
    return compute_weighted_loss(losses, weights, scope or "hinge_loss", loss_collection, reduction)


@public
def log_loss(
    labels: TensorLike, predictions: TensorLike, weights: TensorLike = 1.0, epsilon: float = 1e-7,
    scope: str | None = None, loss_collection: str | None = _LOSSES, reduction: str = _DEFAULT,
) -> Tensor:  # fmt: skip
    """The binary cross-entropy of probabilities."""
    losses = _log_loss(*_alike(labels, predictions), epsilon)
    return compute_weighted_loss(losses, weights, scope or "log_loss", loss_collection, reduction)


@public
def cosine_distance(
    labels: TensorLike, predictions: TensorLike, axis: int | None = None, weights: TensorLike = 1.0,
    scope: str | None = None, loss_collection: str | None = _LOSSES, reduction: str = _DEFAULT, dim: int | None = None,
) -> Tensor:  # fmt: skip
    """One minus the product of unit vectors that lie along `axis`."""
    if axis is None and dim is None:
        raise ValueError("You must specify 'axis'.")
    losses = 1 - tf.reduce_sum(tf.multiply(*_alike(labels, predictions)), dim if axis is None else axis, True)
    return compute_weighted_loss(losses, weights, scope or "cosine_distance", loss_collection, reduction)


@public
def sigmoid_cross_entropy(
    multi_class_labels: TensorLike, logits: TensorLike, weights: TensorLike = 1.0, label_smoothing: float = 0,
    scope: str | None = None, loss_collection: str | None = _LOSSES, reduction: str = _DEFAULT,
) -> Tensor:  # fmt: skip
    """The binary cross-entropy of logits, each of which is a decision of its own."""
    logits = tf.convert_to_tensor(logits)
    labels = tf.cast(multi_class_labels, logits.dtype)
    logits.shape.assert_is_compatible_with(labels.shape)
    if label_smoothing:
        labels = labels * (1 - label_smoothing) + 0.5 * label_smoothing
    losses = tf.nn.sigmoid_cross_entropy_with_logits(labels, logits)
    return compute_weighted_loss(losses, weights, scope or "sigmoid_cross_entropy", loss_collection, reduction)


@public
def softmax_cross_entropy(
    onehot_labels: TensorLike, logits: TensorLike, weights: TensorLike = 1.0, label_smoothing: float = 0,
    scope: str | None = None, loss_collection: str | None = _LOSSES, reduction: str = _DEFAULT,
) -> Tensor:  # fmt: skip
    """The cross-entropy of logits against one-hot labels."""
    logits = tf.convert_to_tensor(logits)
    labels = tf.stop_gradient(tf.cast(onehot_labels, logits.dtype))
    logits.shape.assert_is_compatible_with(labels.shape)
    if label_smoothing:
        labels = labels * (1 - label_smoothing) + label_smoothing / tf.cast(tf.shape(labels)[-1], labels.dtype)
    losses = tf.nn.softmax_cross_entropy_with_logits(labels, logits)
    return compute_weighted_loss(losses, weights, scope or "softmax_cross_entropy", loss_collection, reduction)


@public
def sparse_softmax_cross_entropy(
    labels: TensorLike, logits: TensorLike, weights: TensorLike = 1.0, scope: str | None = None,
    loss_collection: str | None = _LOSSES, reduction: str = _DEFAULT,
) -> Tensor:  # fmt: skip
    """The cross-entropy of logits against the numbers of classes.

    loss = tf.losses.sparse_softmax_cross_entropy(labels, logits)  # shapes (batch,) and (batch, classes)
    """
    logits = tf.convert_to_tensor(logits)
    labels = _weighing.without_last_axis(tf.convert_to_tensor(labels), logits, 0)
    if not isinstance(weights, int | float):
        weights = _weighing.without_last_axis(tf.convert_to_tensor(weights), labels)
    losses = tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits)
    return compute_weighted_loss(losses, weights, scope or "sparse_softmax_cross_entropy", loss_collection, reduction)
