"""`tf.contrib.metrics`: `tf.metrics` with the predictions first."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow._framework.annotations import TensorLike
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow.compat.v1 import metrics

__all__ = [
    "accuracy", "aggregate_metric_map", "streaming_accuracy", "streaming_auc", "streaming_mean",
    "streaming_mean_absolute_error", "streaming_mean_squared_error", "streaming_precision", "streaming_recall",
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


streaming_mean = metrics.mean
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
