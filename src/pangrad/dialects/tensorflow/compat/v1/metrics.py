"""`tf.metrics` of 1.x. Each gives a value and an op that updates it, over sums that are local variables."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

import pangrad.dialects.tensorflow as tf
from pangrad import ops
from pangrad.core.errors import UnsupportedError
from pangrad.dialects.tensorflow._framework.annotations import Alike, Input, InputList, TensorLike
from pangrad.dialects.tensorflow._framework.op import op, public
from pangrad.dialects.tensorflow._framework.shapes import Shaped
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._sessions.collections import GraphKeys, add_to_collections
from pangrad.dialects.tensorflow._sessions.scopes import VariableScope, variable_scope
from pangrad.dialects.tensorflow.compat.v1 import _weighing
from pangrad.ops.composites import metrics as formulas

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._runtime.variables import Variable

__all__ = [
    "accuracy", "auc", "false_negatives", "false_negatives_at_thresholds", "false_positives",
    "false_positives_at_thresholds", "mean", "mean_absolute_error", "mean_cosine_distance", "mean_iou",
    "mean_per_class_accuracy", "mean_relative_error", "mean_squared_error", "mean_tensor", "percentage_below",
    "precision", "precision_at_k", "precision_at_thresholds", "precision_at_top_k", "recall", "recall_at_k",
    "recall_at_thresholds", "recall_at_top_k", "root_mean_squared_error", "sparse_precision_at_k", "true_negatives",
    "true_negatives_at_thresholds", "true_positives", "true_positives_at_thresholds",
]  # fmt: skip

Streamed: TypeAlias = tuple[Tensor, Tensor]  # the value so far, and the value after adding a batch
_Sums: TypeAlias = dict[str, Any]  # a batch's share of each sum, by the name of its variable
_HEIGHTS: dict[str, formulas.Height] = {"trapezoidal": "mean", "minoring": "lower", "majoring": "higher"}
_SMOOTHING = 1e-6
_ratio = tf.math.divide_no_nan


@op("Outcomes", key="OutcomesV1", result=lambda thresholds, *_: [thresholds] * 4, gradient=False)
def _counted(thresholds: Input, truth: Input, scores: Input, weights: Input) -> list[Tensor]:
    return [ops.reshape(x, ops.shape(thresholds)) for x in formulas.outcomes_at(thresholds, truth, scores, weights)]


@op("Precision", key="PrecisionV1", gradient=False)
def _precision(true_positives: Alike, false_positives: Alike) -> Tensor:
    return formulas.precision(true_positives, false_positives)


@op("Recall", key="RecallV1", gradient=False)
def _recall(true_positives: Alike, false_negatives: Alike) -> Tensor:
    return formulas.recall(true_positives, false_negatives)


@op("AreaUnderCurve", key="AreaUnderCurveV1", gradient=False)
def _area(counts: InputList, curve: str, height: formulas.Height) -> Tensor:
    area = formulas.roc_area if curve == "ROC" else formulas.precision_recall_area
    return area(formulas.Outcomes(*counts), height, _SMOOTHING)


@op("MeanIoU", key="MeanIoUV1", gradient=False)
def _mean_iou(matrix: Input) -> Tensor:
    return formulas.mean_intersection_over_union(ops.astype(matrix, np.float32))


def _scope(name: str | None, metric: str, default_name: str | None = None) -> AbstractContextManager[VariableScope]:
    if tf.executing_eagerly():
        raise RuntimeError(f"tf.metrics.{metric} is not supported when eager execution is enabled.")
    return variable_scope(name, default_name or metric)


def _streamed(
    shares: _Sums, formula: Callable[..., Tensor], metrics_collections: Collection[str] | None,
    updates_collections: Collection[str] | None, *, updates_to_sum: bool = False,
) -> Streamed:  # fmt: skip
    """`formula` gives the metric from the sums."""
    sums = [_local(key, share) for key, share in shares.items()]
    value = tf.identity(formula(*sums), name="value")
    updated = [total.assign_add(share) for total, share in zip(sums, shares.values(), strict=True)]
    update = tf.identity(updated[0] if updates_to_sum else formula(*updated), name="update_op")
    add_to_collections(metrics_collections or (), value)
    add_to_collections(updates_collections or (), update)
    return value, update


def _local(name: str, like: Shaped) -> Variable:
    collections = [GraphKeys.LOCAL_VARIABLES, GraphKeys.METRIC_VARIABLES]
    return tf.Variable(lambda: tf.zeros(like.shape, like.dtype), False, name=name, collections=collections)


def _float(x: TensorLike) -> Tensor:
    return tf.cast(x, tf.float32)


def _same_rank(labels: TensorLike, predictions: TensorLike) -> tuple[Tensor, Tensor]:
    """A last axis of size 1 that only one of them has is dropped."""
    labels, predictions = tf.convert_to_tensor(labels), tf.convert_to_tensor(predictions)
    labels, predictions = (
        _weighing.without_last_axis(labels, predictions),
        _weighing.without_last_axis(predictions, labels),
    )
    labels.shape.assert_is_compatible_with(predictions.shape)
    return labels, predictions


def _weights_for(values: Tensor, weights: TensorLike | None) -> Tensor:
    if weights is None:
        return tf.ones_like(values)
    return _weighing.weights_like(_weighing.without_last_axis(_float(weights), values), values, may_lack_axis=True)


def _probabilities(predictions: TensorLike) -> Tensor:
    scores = _float(predictions)
    in_range = tf.reduce_all((scores >= 0) & (scores <= 1))
    with tf.control_dependencies([tf.Assert(in_range, ["predictions must be in [0, 1]"])]):
        return tf.identity(scores)


def _confusions(labels: TensorLike, predictions: TensorLike, classes: int, weights: TensorLike | None) -> Tensor:
    given, labels, predictions = labels, tf.reshape(labels, [-1]), tf.reshape(predictions, [-1])
    if weights is not None:
        weights = _float(weights)
        weights = _weights_for(_float(labels if weights.shape.rank == 1 else given), weights)
        weights = tf.cast(weights, tf.float64)
    matrix = tf.math.confusion_matrix(labels, predictions, classes, weights, tf.float64)
    return tf.reshape(matrix, [classes, classes])


def _totals(values: TensorLike, weights: TensorLike | None) -> _Sums:
    values = _float(values)
    weights = _weights_for(values, weights)
    return {"total": tf.reduce_sum(values * weights), "count": tf.reduce_sum(weights)}


def _errors(labels: TensorLike, predictions: TensorLike) -> Tensor:
    return tf.subtract(*_same_rank(labels, predictions))


def _outcomes(
    labels: TensorLike, predictions: TensorLike, weights: TensorLike | None, thresholds: Iterable[float] | None = None
) -> _Sums:
    """Weighted counts: one of each kind or, given thresholds, one for each threshold."""
    scores = _float(tf.cast(predictions, tf.bool)) if thresholds is None else _probabilities(predictions)
    truth, scores = _same_rank(tf.cast(labels, tf.bool), scores)
    limits = np.array(0 if thresholds is None else thresholds, np.float32)
    counts = _counted(limits, truth, scores, _weights_for(_float(truth), weights))
    return dict(zip(formulas.Outcomes._fields, counts, strict=True))


@public
def mean(
    values: TensorLike, weights: TensorLike | None = None, metrics_collections: Collection[str] | None = None,
    updates_collections: Collection[str] | None = None, name: str | None = None,
) -> Streamed:  # fmt: skip
    """The weighted mean of all values so far."""
    with _scope(name, "mean"):
        return _streamed(_totals(values, weights), _ratio, metrics_collections, updates_collections)


@public
def mean_tensor(
    values: TensorLike, weights: TensorLike | None = None, metrics_collections: Collection[str] | None = None,
    updates_collections: Collection[str] | None = None, name: str | None = None,
) -> Streamed:  # fmt: skip
    """The weighted mean so far of each element."""
    with _scope(name, "mean_tensor", "mean"):
        weights = _weights_for(_float(values), weights)
        shares = {"total_tensor": _float(values) * weights, "count_tensor": weights}
        return _streamed(shares, _ratio, metrics_collections, updates_collections)


@public
def accuracy(
    labels: TensorLike, predictions: TensorLike, weights: TensorLike | None = None,
    metrics_collections: Collection[str] | None = None, updates_collections: Collection[str] | None = None,
    name: str | None = None,
) -> Streamed:  # fmt: skip
    """How often predictions equal labels.

        accuracy, update = tf.metrics.accuracy(labels, tf.argmax(logits, 1))

    Run `update` for each batch, and `tf.local_variables_initializer()` to start anew.
    """
    with _scope(name, "accuracy"):
        labels, predictions = _same_rank(labels, predictions)
        hits = tf.equal(labels, tf.cast(predictions, labels.dtype))
        return _streamed(_totals(hits, weights), _ratio, metrics_collections, updates_collections)


@public
def mean_absolute_error(
    labels: TensorLike, predictions: TensorLike, weights: TensorLike | None = None,
    metrics_collections: Collection[str] | None = None, updates_collections: Collection[str] | None = None,
    name: str | None = None,
) -> Streamed:  # fmt: skip
    """The weighted mean of the absolute differences."""
    with _scope(name, "mean_absolute_error"):
        errors = tf.abs(_errors(labels, predictions))
        return _streamed(_totals(errors, weights), _ratio, metrics_collections, updates_collections)


@public
def mean_squared_error(
    labels: TensorLike, predictions: TensorLike, weights: TensorLike | None = None,
    metrics_collections: Collection[str] | None = None, updates_collections: Collection[str] | None = None,
    name: str | None = None,
) -> Streamed:  # fmt: skip
    """The weighted mean of the squared differences."""
    with _scope(name, "mean_squared_error"):
        errors = tf.square(_errors(labels, predictions))
        return _streamed(_totals(errors, weights), _ratio, metrics_collections, updates_collections)


@public
def root_mean_squared_error(
    labels: TensorLike, predictions: TensorLike, weights: TensorLike | None = None,
    metrics_collections: Collection[str] | None = None, updates_collections: Collection[str] | None = None,
    name: str | None = None,
) -> Streamed:  # fmt: skip
    """The root of `mean_squared_error`."""
    with _scope(name, "root_mean_squared_error"):
        shares = _totals(tf.square(_errors(labels, predictions)), weights)
        return _streamed(shares, lambda *sums: tf.sqrt(_ratio(*sums)), metrics_collections, updates_collections)


@public
def percentage_below(
    values: TensorLike, threshold: float, weights: TensorLike | None = None,
    metrics_collections: Collection[str] | None = None, updates_collections: Collection[str] | None = None,
    name: str | None = None,
) -> Streamed:  # fmt: skip
    """The share of the values that are below the threshold."""
    with _scope(name, "percentage_below", "percentage_below_threshold"):
        return _streamed(_totals(tf.less(values, threshold), weights), _ratio, metrics_collections, updates_collections)


def _counting(metric: str, formula: Callable[..., Tensor], kinds: Sequence[str], doc: str) -> Callable[..., Streamed]:
    @public(name=metric, doc=doc)
    def counting(
        labels: TensorLike, predictions: TensorLike, weights: TensorLike | None = None,
        metrics_collections: Collection[str] | None = None, updates_collections: Collection[str] | None = None,
        name: str | None = None,
    ) -> Streamed:  # fmt: skip
        with _scope(name, metric):
            counts = _outcomes(labels, predictions, weights)
            shares = {f"{kind}/count" if len(kinds) > 1 else "count": counts[kind] for kind in kinds}
            return _streamed(shares, formula, metrics_collections, updates_collections)

    return counting


def _at_thresholds(metric: str, formula: Callable[..., Tensor], kinds: Sequence[str]) -> Callable[..., Streamed]:
    @public(name=metric, doc=f"`{metric.removesuffix('_at_thresholds')}` for each threshold on probabilities.")
    def counting(
        labels: TensorLike, predictions: TensorLike, thresholds: Sequence[float], weights: TensorLike | None = None,
        metrics_collections: Collection[str] | None = None, updates_collections: Collection[str] | None = None,
        name: str | None = None,
    ) -> Streamed:  # fmt: skip
        with _scope(name, metric, kinds[0] if len(kinds) == 1 else None):
            counts = _outcomes(labels, predictions, weights, thresholds)
            return _streamed({kind: counts[kind] for kind in kinds}, formula, metrics_collections, updates_collections)

    return counting


_TP, _TN, _FP, _FN = "true_positives", "true_negatives", "false_positives", "false_negatives"
precision = _counting("precision", _precision, [_TP, _FP], "Of the true predictions, the share with true labels.")
recall = _counting("recall", _recall, [_TP, _FN], "Of the true labels, the share with true predictions.")
true_positives = _counting(_TP, tf.identity, [_TP], "The weighted count of true labels that are predicted true.")
true_negatives = _counting(_TN, tf.identity, [_TN], "The weighted count of false labels that are predicted false.")
false_positives = _counting(_FP, tf.identity, [_FP], "The weighted count of false labels that are predicted true.")
false_negatives = _counting(_FN, tf.identity, [_FN], "The weighted count of true labels that are predicted false.")
precision_at_thresholds = _at_thresholds("precision_at_thresholds", _precision, [_TP, _FP])
recall_at_thresholds = _at_thresholds("recall_at_thresholds", _recall, [_TP, _FN])
true_positives_at_thresholds = _at_thresholds("true_positives_at_thresholds", tf.identity, [_TP])
true_negatives_at_thresholds = _at_thresholds("true_negatives_at_thresholds", tf.identity, [_TN])
false_positives_at_thresholds = _at_thresholds("false_positives_at_thresholds", tf.identity, [_FP])
false_negatives_at_thresholds = _at_thresholds("false_negatives_at_thresholds", tf.identity, [_FN])


@public
def auc(
    labels: TensorLike, predictions: TensorLike, weights: TensorLike | None = None, num_thresholds: int = 200,
    metrics_collections: Collection[str] | None = None, updates_collections: Collection[str] | None = None,
    curve: str = "ROC", name: str | None = None, summation_method: str = "trapezoidal",
    thresholds: Sequence[float] | None = None,
) -> Streamed:  # fmt: skip
    """The area under the "ROC" or the "PR" curve, from counts at thresholds on the predicted probabilities."""
    if curve not in ("ROC", "PR") or summation_method not in _HEIGHTS:
        raise UnsupportedError(f"pangrad's auc takes the curve ROC or PR, summed by one of {list(_HEIGHTS)}.")
    inner = np.linspace(0, 1, num_thresholds)[1:-1] if thresholds is None else sorted(thresholds)

    def area(
        hits: Tensor | Variable, misses: Tensor | Variable, rejections: Tensor | Variable, alarms: Tensor | Variable
    ) -> Tensor:
        return _area([hits, rejections, alarms, misses], curve, _HEIGHTS[summation_method])

    with _scope(name, "auc"):
        counts = _outcomes(labels, predictions, weights, [-1e-7, *inner, 1 + 1e-7])
        shares = {kind: counts[kind] for kind in (_TP, _FN, _TN, _FP)}
        return _streamed(shares, area, metrics_collections, updates_collections)


@public
def mean_iou(
    labels: TensorLike, predictions: TensorLike, num_classes: int, weights: TensorLike | None = None,
    metrics_collections: Collection[str] | None = None, updates_collections: Collection[str] | None = None,
    name: str | None = None,
) -> Streamed:  # fmt: skip
    """The mean over classes of intersection over union. The update gives the confusion matrix."""
    with _scope(name, "mean_iou"):
        shares = {"total_confusion_matrix": _confusions(labels, predictions, num_classes, weights)}
        return _streamed(shares, _mean_iou, metrics_collections, updates_collections, updates_to_sum=True)


def _streaming_confusion_matrix(
    labels: TensorLike, predictions: TensorLike, num_classes: int, weights: TensorLike | None = None
) -> Streamed:
    """Programs import this from `metrics_impl`, to build metrics of their own."""
    return _streamed(
        {"total_confusion_matrix": _confusions(labels, predictions, num_classes, weights)}, tf.identity, (), ()
    )


@public
def mean_per_class_accuracy(
    labels: TensorLike, predictions: TensorLike, num_classes: int, weights: TensorLike | None = None,
    metrics_collections: Collection[str] | None = None, updates_collections: Collection[str] | None = None,
    name: str | None = None,
) -> Streamed:  # fmt: skip
    """The mean over classes of how often each is recognized. The update gives each class's share."""
    with _scope(name, "mean_per_class_accuracy", "mean_accuracy"):
        matrix = _float(_confusions(labels, predictions, num_classes, weights))
        shares = {"count": tf.linalg.diag_part(matrix), "total": tf.reduce_sum(matrix, 1)}
        each, update = _streamed(shares, _ratio, None, updates_collections)
        add_to_collections(metrics_collections or (), value := tf.reduce_mean(each, name="mean_accuracy"))
        return value, update


@public
def mean_relative_error(
    labels: TensorLike, predictions: TensorLike, normalizer: TensorLike, weights: TensorLike | None = None,
    metrics_collections: Collection[str] | None = None, updates_collections: Collection[str] | None = None,
    name: str | None = None,
) -> Streamed:  # fmt: skip
    """The weighted mean of the absolute errors over `normalizer`; where that is 0, so is the error."""
    errors = _ratio(*_same_rank(tf.abs(_errors(labels, predictions)), normalizer))
    return mean(errors, weights, metrics_collections, updates_collections, name or "mean_relative_error")


@public
def mean_cosine_distance(
    labels: TensorLike, predictions: TensorLike, dim: int, weights: TensorLike | None = None,
    metrics_collections: Collection[str] | None = None, updates_collections: Collection[str] | None = None,
    name: str | None = None,
) -> Streamed:  # fmt: skip
    """1 minus the weighted mean product of unit vectors."""
    with _scope(name, "mean_cosine_distance"):
        shares = _totals(tf.reduce_sum(tf.multiply(*_same_rank(labels, predictions)), dim, keepdims=True), weights)
        return _streamed(shares, lambda *sums: 1 - _ratio(*sums), metrics_collections, updates_collections)


def _top_counts(labels: TensorLike, chosen: Tensor, class_id: int | None, weights: TensorLike | None) -> _Sums:
    """Each example has a set of labels, and one of chosen classes."""
    chosen = tf.cast(chosen, tf.int64)
    if isinstance(labels, tf.SparseTensor):
        given = tf.sparse.to_dense(labels.with_values(tf.ones_like(labels.values, tf.bool)))
        labels = tf.sparse.to_dense(labels)
    else:
        labels = tf.reshape(labels, tf.concat([tf.shape(chosen)[:-1], [-1]], 0))
        given = tf.ones_like(labels, tf.bool)
    labels = tf.cast(labels, tf.int64)
    places = tf.range(tf.shape(labels)[-1])
    repeats = tf.equal(labels[..., None], labels[..., None, :]) & (places[:, None] > places) & given[..., None, :]
    given &= ~tf.reduce_any(repeats, -1)
    picked = tf.ones_like(chosen, tf.bool)
    if class_id is not None:
        given, picked = given & tf.equal(labels, class_id), tf.equal(chosen, class_id)
    found = given & tf.reduce_any(tf.equal(labels[..., None], chosen[..., None, :]), -1)
    hits, true, predicted = (tf.reduce_sum(_float(x), -1) for x in (found, given, picked))
    counts = {"true_positive": hits, "false_positive": predicted - hits, "false_negative": true - hits}
    return {kind: tf.cast(_totals(x, weights)["total"], tf.float64) for kind, x in counts.items()}


def _among_top(metric: str, mistake: str, doc: str) -> tuple[Callable[..., Streamed], Callable[..., Streamed]]:
    @public(name=f"{metric}_at_top_k", doc=f"{doc} The chosen classes are given.")
    def at_top_k(
        labels: TensorLike, predictions_idx: TensorLike, k: int | None = None, class_id: int | None = None,
        weights: TensorLike | None = None, metrics_collections: Collection[str] | None = None,
        updates_collections: Collection[str] | None = None, name: str | None = None,
    ) -> Streamed:  # fmt: skip
        with _scope(name, f"{metric}_at_{k or 'k'}"):
            counts = _top_counts(labels, tf.convert_to_tensor(predictions_idx), class_id, weights)
            shares = {f"{kind}_at_{k or 'k'}": counts[kind] for kind in ("true_positive", mistake)}
            return _streamed(
                shares, lambda hits, wrong: hits / (hits + wrong), metrics_collections, updates_collections
            )

    @public(name=f"{metric}_at_k", doc=f"{doc} The classes with the `k` greatest scores are chosen.")
    def at_k(
        labels: TensorLike, predictions: TensorLike, k: int, class_id: int | None = None,
        weights: TensorLike | None = None, metrics_collections: Collection[str] | None = None,
        updates_collections: Collection[str] | None = None, name: str | None = None,
    ) -> Streamed:  # fmt: skip
        chosen = tf.nn.top_k(predictions, k)[1]
        return at_top_k(labels, chosen, k, class_id, weights, metrics_collections, updates_collections, name)

    return at_top_k, at_k


precision_at_top_k, precision_at_k = _among_top(
    "precision", "false_positive", "The share of chosen classes that are true."
)
recall_at_top_k, recall_at_k = _among_top("recall", "false_negative", "The share of true classes that are chosen.")
sparse_precision_at_k = precision_at_k
