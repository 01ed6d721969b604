"""`tf.contrib.metrics`: `tf.metrics` with the predictions first."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow._framework.annotations import TensorLike
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow.compat import v1
from pangrad.dialects.tensorflow.compat.v1 import metrics

__all__ = [
    "accuracy", "aggregate_metric_map", "aggregate_metrics", "confusion_matrix", "streaming_accuracy", "streaming_auc",
    "streaming_false_negatives", "streaming_false_positives", "streaming_mean", "streaming_mean_absolute_error",
    "streaming_mean_iou", "streaming_mean_squared_error", "streaming_mean_tensor", "streaming_pearson_correlation",
    "streaming_precision", "streaming_recall", "streaming_recall_at_k", "streaming_root_mean_squared_error",
    "streaming_true_negatives", "streaming_true_positives",
]  # fmt: skip


def _predictions_first(public_name: str, metric: Callable[..., metrics.Streamed]) -> Callable[..., metrics.Streamed]:
    @public(name=public_name, doc=f"`tf.metrics.{metric.__name__}`, with the predictions first.")
    def streaming(
        predictions: TensorLike, labels: TensorLike, weights: TensorLike | None = None,
        metrics_collections: Collection[str] | None = None, updates_collections: Collection[str] | None = None,
        name: str | None = None,
    ) -> metrics.Streamed:  # fmt: skip
        return metric(labels, predictions, weights, metrics_collections, updates_collections, name)

    return streaming


streaming_mean, streaming_mean_tensor, confusion_matrix = metrics.mean, metrics.mean_tensor, v1.confusion_matrix
streaming_root_mean_squared_error = _predictions_first(
    "streaming_root_mean_squared_error", metrics.root_mean_squared_error
)
streaming_true_positives = _predictions_first("streaming_true_positives", metrics.true_positives)
streaming_true_negatives = _predictions_first("streaming_true_negatives", metrics.true_negatives)
streaming_false_positives = _predictions_first("streaming_false_positives", metrics.false_positives)
streaming_false_negatives = _predictions_first("streaming_false_negatives", metrics.false_negatives)
streaming_accuracy = _predictions_first("streaming_accuracy", metrics.accuracy)
streaming_precision = _predictions_first("streaming_precision", metrics.precision)
streaming_recall = _predictions_first("streaming_recall", metrics.recall)
streaming_mean_absolute_error = _predictions_first("streaming_mean_absolute_error", metrics.mean_absolute_error)
streaming_mean_squared_error = _predictions_first("streaming_mean_squared_error", metrics.mean_squared_error)


@public
def streaming_auc(
    predictions: TensorLike, labels: TensorLike, weights: TensorLike | None = None, num_thresholds: int = 200,
    metrics_collections: Collection[str] | None = None, updates_collections: Collection[str] | None = None,
    curve: str = "ROC", name: str | None = None,
) -> metrics.Streamed:  # fmt: skip
    """`tf.metrics.auc`, with the predictions first."""
    return metrics.auc(
        labels, predictions, weights, num_thresholds, metrics_collections, updates_collections, curve, name
    )


@public
def accuracy(
    predictions: TensorLike, labels: TensorLike, weights: TensorLike | None = None, name: str | None = None
) -> Tensor:
    """The weighted share of one batch's predictions that equal their labels."""
    hits = tf.cast(tf.equal(predictions, labels), tf.float32)
    if weights is None:
        return tf.reduce_mean(hits, name=name)
    weights = tf.cast(weights, tf.float32) * tf.ones_like(hits)
    return tf.divide(tf.reduce_sum(hits * weights), tf.reduce_sum(weights), name=name)


@public
def aggregate_metric_map(names_to_tuples: Mapping[str, metrics.Streamed]) -> tuple[dict[str, Tensor], ...]:
    """A dictionary of the metrics' values, and one of their updates."""
    return tuple({name: pair[place] for name, pair in names_to_tuples.items()} for place in (0, 1))


@public
def streaming_recall_at_k(
    predictions: TensorLike, labels: TensorLike, k: int, weights: TensorLike | None = None,
    metrics_collections: Collection[str] | None = None, updates_collections: Collection[str] | None = None,
    name: str | None = None,
) -> metrics.Streamed:  # fmt: skip
    """How often the label is among the `k` greatest scores."""
    hits = tf.cast(tf.nn.in_top_k(labels, predictions, k), tf.float32)
    return metrics.mean(hits, weights, metrics_collections, updates_collections, name or f"recall_at_{k}")


@public
def streaming_mean_iou(
    predictions: TensorLike, labels: TensorLike, num_classes: int, weights: TensorLike | None = None,
    metrics_collections: Collection[str] | None = None, updates_collections: Collection[str] | None = None,
    name: str | None = None,
) -> metrics.Streamed:  # fmt: skip
    """`tf.metrics.mean_iou`, with the predictions first."""
    return metrics.mean_iou(labels, predictions, num_classes, weights, metrics_collections, updates_collections, name)


@public
def streaming_pearson_correlation(
    predictions: TensorLike, labels: TensorLike, weights: TensorLike | None = None,
    metrics_collections: Collection[str] | None = None, updates_collections: Collection[str] | None = None,
    name: str | None = None,
) -> metrics.Streamed:  # fmt: skip
    """The weighted correlation of all predictions and labels so far."""

    def correlation(count: Tensor, x: Tensor, y: Tensor, xx: Tensor, yy: Tensor, xy: Tensor) -> Tensor:
        return tf.cast((count * xy - x * y) / tf.sqrt((count * xx - x * x) * (count * yy - y * y)), tf.float32)

    with metrics._scope(name, "pearson_r"):
        x, y = (tf.cast(each, tf.float64) for each in metrics._same_rank(predictions, labels))
        factors = tf.cast(metrics._weights_for(tf.cast(x, tf.float32), weights), tf.float64)
        terms = {"count": tf.ones_like(x), "x": x, "y": y, "xx": x * x, "yy": y * y, "xy": x * y}
        shares = {key: tf.reduce_sum(factors * term) for key, term in terms.items()}
        return metrics._streamed(shares, correlation, metrics_collections, updates_collections)


@public
def aggregate_metrics(*value_update_tuples: metrics.Streamed) -> tuple[list[Tensor], ...]:
    """A list of the metrics' values, and one of their updates."""
    return tuple(map(list, zip(*value_update_tuples, strict=True)))
