"""`tf.losses` of 1.x: functions that weigh and reduce a loss, and add it to a collection."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import pangrad.dialects.tensorflow as _tf
from pangrad.dialects.tensorflow.compat.v1 import _collections, _weighing
from pangrad.dialects.tensorflow.compat.v1._scopes import name_scope as _name_scope

_LOSSES = _collections.GraphKeys.LOSSES


class Reduction:
    NONE, SUM, MEAN = "none", "weighted_sum", "weighted_mean"
    SUM_OVER_BATCH_SIZE = "weighted_sum_over_batch_size"
    SUM_BY_NONZERO_WEIGHTS = SUM_OVER_NONZERO_WEIGHTS = "weighted_sum_by_nonzero_weights"


_DEFAULT = Reduction.SUM_BY_NONZERO_WEIGHTS


def add_loss(loss: Any, loss_collection: str | None = _LOSSES) -> None:
    if loss_collection and not _tf.executing_eagerly():
        _collections.add_to_collection(loss_collection, loss)


def get_losses(scope: str | None = None, loss_collection: str = _LOSSES) -> list[Any]:
    return _collections.get_collection(loss_collection, scope)


def get_regularization_losses(scope: str | None = None) -> list[Any]:
    return _collections.get_collection(_collections.GraphKeys.REGULARIZATION_LOSSES, scope)


def get_regularization_loss(scope: str | None = None, name: str = "total_regularization_loss") -> Any:
    penalties = get_regularization_losses(scope)
    return _tf.add_n(penalties, name=name) if penalties else _tf.constant(0.0)


def get_total_loss(add_regularization_losses: bool = True, name: str = "total_loss", scope: str | None = None) -> Any:
    penalties = get_regularization_losses(scope) if add_regularization_losses else []
    return _tf.add_n(get_losses(scope) + penalties, name=name)


def _reduced(losses: Any, weights: Any, reduction: str) -> Any:
    if reduction == _DEFAULT and isinstance(weights, int | float) and weights == 1:
        # The usual case needs no count of weights, which keeps a training step short.
        return _tf.math.divide_no_nan(_tf.reduce_sum(losses), _tf.cast(_tf.size(losses), losses.dtype))
    weights = _weighing.weights_like(_tf.cast(weights, losses.dtype), losses)
    weighted = losses * weights
    if reduction in (Reduction.NONE, Reduction.SUM):
        return weighted if reduction == Reduction.NONE else _tf.reduce_sum(weighted)
    counted = {
        Reduction.MEAN: weights,
        Reduction.SUM_OVER_BATCH_SIZE: 1,
        _DEFAULT: _tf.cast(_tf.not_equal(weights, 0), losses.dtype),
    }
    if reduction not in counted:
        raise ValueError(f"Invalid Reduction Key {reduction}.")
    return _tf.math.divide_no_nan(_tf.reduce_sum(weighted), _tf.reduce_sum(_tf.ones_like(losses) * counted[reduction]))


def compute_weighted_loss(
    losses: Any, weights: Any = 1.0, scope: str | None = None, loss_collection: str | None = _LOSSES,
    reduction: str = _DEFAULT,
) -> Any:  # fmt: skip
    with _name_scope(scope, "weighted_loss"):
        losses = _tf.convert_to_tensor(losses)
        if losses.dtype in (_tf.float32, _tf.float64):
            loss = _tf.identity(_reduced(losses, weights, reduction), name="value")
        else:
            loss = _tf.cast(_reduced(_tf.cast(losses, _tf.float32), weights, reduction), losses.dtype, name="value")
    add_loss(loss, loss_collection)
    return loss


def _weighted(each: Callable[..., Any]) -> Callable[..., Any]:
    """`each` gives the loss of each element. The result takes the weights as its third argument."""
    options = each.__code__.co_varnames[: each.__code__.co_argcount]
    order = (*options[:2], "weights", *options[2:], "scope", "loss_collection", "reduction")

    @functools.wraps(each)
    def loss(*args: Any, **kwargs: Any) -> Any:
        given = dict(zip(order[: len(args)], args, strict=True), **kwargs)
        own = {name: given.pop(name) for name in options if name in given}
        return compute_weighted_loss(each(**own), scope=given.pop("scope", None) or each.__name__, **given)

    return loss


def _alike(labels: Any, predictions: Any) -> tuple[Any, Any]:
    labels, predictions = _tf.cast(labels, _tf.float32), _tf.cast(predictions, _tf.float32)
    predictions.shape.assert_is_compatible_with(labels.shape)
    return labels, predictions


@_weighted
def mean_squared_error(labels: Any, predictions: Any) -> Any:
    return _tf.math.squared_difference(*_alike(labels, predictions))


@_weighted
def absolute_difference(labels: Any, predictions: Any) -> Any:
    return _tf.abs(_tf.subtract(*_alike(labels, predictions)))


@_weighted
def huber_loss(labels: Any, predictions: Any, delta: float = 1.0) -> Any:
    distance = _tf.abs(_tf.subtract(*_alike(labels, predictions)))
    near = _tf.minimum(distance, delta)
    return 0.5 * near * near + delta * (distance - near)


@_weighted
def hinge_loss(labels: Any, logits: Any) -> Any:
    labels, logits = _alike(labels, logits)
    return _tf.nn.relu(1 - (2 * labels - 1) * logits)


@_weighted
def log_loss(labels: Any, predictions: Any, epsilon: float = 1e-7) -> Any:
    labels, predictions = _alike(labels, predictions)
    return -labels * _tf.math.log(predictions + epsilon) - (1 - labels) * _tf.math.log(1 - predictions + epsilon)


@_weighted
def cosine_distance(labels: Any, predictions: Any, axis: Any = None, dim: Any = None) -> Any:
    if axis is None and dim is None:
        raise ValueError("You must specify 'axis'.")
    return 1 - _tf.reduce_sum(_tf.multiply(*_alike(labels, predictions)), dim if axis is None else axis, True)


@_weighted
def sigmoid_cross_entropy(multi_class_labels: Any, logits: Any, label_smoothing: float = 0) -> Any:
    logits = _tf.convert_to_tensor(logits)
    labels = _tf.cast(multi_class_labels, logits.dtype)
    logits.shape.assert_is_compatible_with(labels.shape)
    if label_smoothing:
        labels = labels * (1 - label_smoothing) + 0.5 * label_smoothing
    return _tf.nn.sigmoid_cross_entropy_with_logits(labels, logits)


@_weighted
def softmax_cross_entropy(onehot_labels: Any, logits: Any, label_smoothing: float = 0) -> Any:
    logits = _tf.convert_to_tensor(logits)
    labels = _tf.stop_gradient(_tf.cast(onehot_labels, logits.dtype))
    logits.shape.assert_is_compatible_with(labels.shape)
    if label_smoothing:
        labels = labels * (1 - label_smoothing) + label_smoothing / _tf.cast(_tf.shape(labels)[-1], labels.dtype)
    return _tf.nn.softmax_cross_entropy_with_logits(labels, logits)


def sparse_softmax_cross_entropy(
    labels: Any, logits: Any, weights: Any = 1.0, scope: str | None = None, loss_collection: str | None = _LOSSES,
    reduction: str = _DEFAULT,
) -> Any:  # fmt: skip
    logits = _tf.convert_to_tensor(logits)
    labels = _weighing.without_last_axis(_tf.convert_to_tensor(labels), logits, 0)
    if not isinstance(weights, int | float):
        weights = _weighing.without_last_axis(_tf.convert_to_tensor(weights), labels)
    losses = _tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits)
    return compute_weighted_loss(losses, weights, scope or "sparse_softmax_cross_entropy", loss_collection, reduction)
