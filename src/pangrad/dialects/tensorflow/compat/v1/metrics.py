"""`tf.metrics` of 1.x. Each gives a value and an op that updates it, over sums that are local variables."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

import pangrad.dialects.tensorflow as _tf
from pangrad.core.errors import UnsupportedError as _UnsupportedError
from pangrad.dialects.tensorflow.compat.v1 import _collections, _weighing
from pangrad.dialects.tensorflow.compat.v1._scopes import variable_scope as _variable_scope

_KEYS = _collections.GraphKeys
_ratio = _tf.math.divide_no_nan
_Sums = tuple[
    dict[str, Any], Callable[..., Any]
]  # a batch's share of each sum, and the metric as a function of the sums


def _streaming(define: Callable[..., _Sums], *, updates_to_sum: bool = False) -> Callable[..., Any]:
    @functools.wraps(define)
    def metric(
        *args: Any, metrics_collections: Any = None, updates_collections: Any = None, name: Any = None, **kwargs: Any
    ) -> tuple[Any, Any]:
        if _tf.executing_eagerly():
            raise RuntimeError(f"tf.metrics.{define.__name__} is not supported when eager execution is enabled.")
        with _variable_scope(name, define.__name__):
            shares, formula = define(*args, **kwargs)
            sums = [_local(key, share) for key, share in shares.items()]
            value = _tf.identity(formula(*sums), name="value")
            updated = [total.assign_add(share) for total, share in zip(sums, shares.values(), strict=True)]
            update = _tf.identity(updated[0] if updates_to_sum else formula(*updated), name="update_op")
        _collections.add_to_collections(metrics_collections or (), value)
        _collections.add_to_collections(updates_collections or (), update)
        return value, update

    return metric


def _local(name: str, like: Any) -> Any:
    collections = [_KEYS.LOCAL_VARIABLES, _KEYS.METRIC_VARIABLES]
    return _tf.Variable(lambda: _tf.zeros(like.shape, like.dtype), False, name=name, collections=collections)


def _float(x: Any) -> Any:
    return _tf.cast(x, _tf.float32)


def _same_rank(labels: Any, predictions: Any) -> tuple[Any, Any]:
    """A last axis of size 1 that only one of them has is dropped."""
    labels, predictions = _tf.convert_to_tensor(labels), _tf.convert_to_tensor(predictions)
    labels, predictions = (
        _weighing.without_last_axis(labels, predictions),
        _weighing.without_last_axis(predictions, labels),
    )
    labels.shape.assert_is_compatible_with(predictions.shape)
    return labels, predictions


def _weights_for(values: Any, weights: Any) -> Any:
    if weights is None:
        return _tf.ones_like(values)
    return _weighing.weights_like(_weighing.without_last_axis(_float(weights), values), values, may_lack_axis=True)


def _mean(values: Any, weights: Any, formula: Callable[..., Any] = _ratio) -> _Sums:
    values = _float(values)
    weights = _weights_for(values, weights)
    return {"total": _tf.reduce_sum(values * weights), "count": _tf.reduce_sum(weights)}, formula


@_streaming
def mean(values: Any, weights: Any = None) -> _Sums:
    return _mean(values, weights)


@_streaming
def mean_tensor(values: Any, weights: Any = None) -> _Sums:
    weights = _weights_for(_float(values), weights)
    return {"total_tensor": _float(values) * weights, "count_tensor": weights}, _ratio


@_streaming
def accuracy(labels: Any, predictions: Any, weights: Any = None) -> _Sums:
    labels, predictions = _same_rank(labels, predictions)
    return _mean(_tf.equal(labels, _tf.cast(predictions, labels.dtype)), weights)


def _errors(labels: Any, predictions: Any) -> Any:
    return _tf.subtract(*_same_rank(labels, predictions))


@_streaming
def mean_absolute_error(labels: Any, predictions: Any, weights: Any = None) -> _Sums:
    return _mean(_tf.abs(_errors(labels, predictions)), weights)


@_streaming
def mean_squared_error(labels: Any, predictions: Any, weights: Any = None) -> _Sums:
    return _mean(_tf.square(_errors(labels, predictions)), weights)


@_streaming
def root_mean_squared_error(labels: Any, predictions: Any, weights: Any = None) -> _Sums:
    return _mean(_tf.square(_errors(labels, predictions)), weights, lambda *sums: _tf.sqrt(_ratio(*sums)))


@_streaming
def percentage_below(values: Any, threshold: Any, weights: Any = None) -> _Sums:
    return _mean(_tf.less(values, threshold), weights)


_OUTCOMES = {"true_positives": (1, 1), "false_negatives": (1, 0), "true_negatives": (0, 0), "false_positives": (0, 1)}


def _outcomes(labels: Any, predictions: Any, weights: Any, thresholds: Any, *names: str) -> dict[str, Any]:
    """Weighted counts: one of each kind or, given thresholds, one for each threshold."""
    labels, predictions = _same_rank(labels, predictions)
    truth = _float(_tf.cast(labels, _tf.bool))
    weights, truth, scores = (_tf.reshape(x, [-1]) for x in (_weights_for(truth, weights), truth, predictions))
    if thresholds is None:
        guess = _float(_tf.cast(scores, _tf.bool))
    else:
        guess = _float(_float(scores) > np.array(thresholds, np.float32)[:, None])
    counts = {}
    for name in names:
        true, guessed = _OUTCOMES[name]
        counts[name] = _tf.reduce_sum(weights * (truth if true else 1 - truth) * (guess if guessed else 1 - guess), -1)
    return counts


def _probabilities(predictions: Any) -> Any:
    scores = _float(predictions)
    in_range = _tf.reduce_all((scores >= 0) & (scores <= 1))
    with _tf.control_dependencies([_tf.Assert(in_range, ["predictions must be in [0, 1]"])]):
        return _tf.identity(scores)


def _counting(name: str, *outcomes: str) -> tuple[Callable[..., Any], Callable[..., Any]]:
    """One count, or the first count's share of two; and the same at thresholds."""

    def formula(first: Any, *other: Any) -> Any:
        return _ratio(first, first + other[0]) if other else first

    def plain(labels: Any, predictions: Any, weights: Any = None) -> _Sums:
        counts = _outcomes(labels, predictions, weights, None, *outcomes)
        return {f"{key}/count" if len(counts) > 1 else "count": x for key, x in counts.items()}, formula

    def at_thresholds(labels: Any, predictions: Any, thresholds: Any, weights: Any = None) -> _Sums:
        return _outcomes(labels, _probabilities(predictions), weights, thresholds, *outcomes), formula

    plain.__name__, at_thresholds.__name__ = name, f"{name}_at_thresholds"
    return _streaming(plain), _streaming(at_thresholds)


precision, precision_at_thresholds = _counting("precision", "true_positives", "false_positives")
recall, recall_at_thresholds = _counting("recall", "true_positives", "false_negatives")
true_positives, true_positives_at_thresholds = _counting("true_positives", "true_positives")
true_negatives, true_negatives_at_thresholds = _counting("true_negatives", "true_negatives")
false_positives, false_positives_at_thresholds = _counting("false_positives", "false_positives")
false_negatives, false_negatives_at_thresholds = _counting("false_negatives", "false_negatives")


@_streaming
def auc(
    labels: Any, predictions: Any, weights: Any = None, num_thresholds: int = 200, *, curve: str = "ROC",
    summation_method: str = "trapezoidal", thresholds: Any = None,
) -> _Sums:  # fmt: skip
    heights = {"trapezoidal": lambda a, b: (a + b) / 2, "minoring": _tf.minimum, "majoring": _tf.maximum}
    if curve not in ("ROC", "PR") or summation_method not in heights:
        raise _UnsupportedError(f"pangrad's auc takes the curve ROC or PR, summed by one of {list(heights)}.")
    inner = np.linspace(0, 1, num_thresholds)[1:-1] if thresholds is None else sorted(thresholds)
    epsilon = 1e-6

    def area(hits: Any, misses: Any, rejections: Any, alarms: Any) -> Any:
        found = (hits + epsilon) / (hits + misses + epsilon)
        if curve == "ROC":
            x, y = alarms / (alarms + rejections + epsilon), found
        else:
            x, y = found, (hits + epsilon) / (hits + alarms + epsilon)
        return _tf.reduce_sum((x[:-1] - x[1:]) * heights[summation_method](y[:-1], y[1:]))

    return _outcomes(labels, _probabilities(predictions), weights, [-1e-7, *inner, 1 + 1e-7], *_OUTCOMES), area


def _confusions(labels: Any, predictions: Any, classes: int, weights: Any) -> Any:
    given, labels, predictions = labels, _tf.reshape(labels, [-1]), _tf.reshape(predictions, [-1])
    if weights is not None:
        weights = _float(weights)
        weights = _weights_for(_float(labels if weights.shape.rank == 1 else given), weights)
        weights = _tf.cast(weights, _tf.float64)
    matrix = _tf.math.confusion_matrix(labels, predictions, classes, weights, _tf.float64)
    return _tf.reshape(matrix, [classes, classes])


@functools.partial(_streaming, updates_to_sum=True)
def mean_iou(labels: Any, predictions: Any, num_classes: int, weights: Any = None) -> _Sums:
    def formula(matrix: Any) -> Any:
        matrix = _float(matrix)
        shared = _tf.linalg.diag_part(matrix)
        union = _tf.reduce_sum(matrix, 0) + _tf.reduce_sum(matrix, 1) - shared
        return _ratio(_tf.reduce_sum(_ratio(shared, union)), _tf.reduce_sum(_float(union > 0)))

    return {"total_confusion_matrix": _confusions(labels, predictions, num_classes, weights)}, formula
