"""`tf.contrib.metrics`: `tf.metrics` with the predictions first."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import pangrad.dialects.tensorflow as _tf
from pangrad.dialects.tensorflow.compat.v1 import metrics as _metrics


def _predictions_first(metric: Callable[..., Any]) -> Callable[..., Any]:
    return lambda predictions, labels, *args, **kwargs: metric(labels, predictions, *args, **kwargs)


streaming_mean = _metrics.mean
streaming_accuracy, streaming_auc = map(_predictions_first, (_metrics.accuracy, _metrics.auc))
streaming_precision, streaming_recall = map(_predictions_first, (_metrics.precision, _metrics.recall))
streaming_mean_absolute_error = _predictions_first(_metrics.mean_absolute_error)
streaming_mean_squared_error = _predictions_first(_metrics.mean_squared_error)


def accuracy(predictions: Any, labels: Any, *, name: str | None = None) -> Any:
    return _tf.reduce_mean(_tf.cast(_tf.equal(predictions, labels), _tf.float32), name=name)


def aggregate_metric_map(names_to_tuples: Mapping[str, Any]) -> tuple[dict[str, Any], ...]:
    return tuple({name: pair[place] for name, pair in names_to_tuples.items()} for place in (0, 1))
