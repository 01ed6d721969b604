"""Heads: from logits to predictions, losses and metrics."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow._framework.annotations import Input, TensorLike
from pangrad.dialects.tensorflow.compat import v1
from pangrad.dialects.tensorflow.estimator.export import ClassificationOutput, PredictOutput, RegressionOutput
from pangrad.dialects.tensorflow.keras.metrics import AUC


def _column(values: Any, width: int, what: str) -> Any:
    values = tf.convert_to_tensor(values)
    if values.shape.rank is not None and values.shape[1:].num_elements() not in (None, width):
        raise ValueError(f"The {what} should have {width} values for each example, but have the shape {values.shape}.")
    return tf.reshape(values, [-1, width])


class RegressionHead:
    def __init__(self, label_dimension: int) -> None:
        if label_dimension < 1:
            raise ValueError(f"Invalid label_dimension {label_dimension}.")
        self.units = label_dimension

    def predictions(self, logits: TensorLike) -> dict[str, Any]:
        return {"predictions": logits}

    def export_outputs(self, predictions: dict[str, Any]) -> dict[str, Any]:
        regression = RegressionOutput(predictions["predictions"])
        return {"serving_default": regression, "regression": regression, "predict": PredictOutput(predictions)}

    def targets(self, labels: TensorLike) -> Any:
        return tf.cast(_column(labels, self.units, "labels"), tf.float32)

    def losses(self, targets: Input, logits: Input) -> Any:
        return tf.square(targets - logits)

    def metrics(self, targets: TensorLike, predictions: dict[str, Any], weights: TensorLike) -> dict[str, Any]:
        return {
            "label/mean": v1.metrics.mean(targets, weights),
            "prediction/mean": v1.metrics.mean(predictions["predictions"], weights),
        }


class ClassHead:
    """Two classes have one logit."""

    interpolates = False  # whether precision is interpolated between thresholds, as in 2.x

    def __init__(self, n_classes: int, label_vocabulary: Sequence[str] | None) -> None:
        if n_classes < 2 or len(label_vocabulary or range(n_classes)) != n_classes:
            raise ValueError(f"n_classes must be at least 2, and as many as label_vocabulary has, not {n_classes}.")
        self._count, self._vocabulary = n_classes, label_vocabulary
        self.units = 1 if n_classes == 2 else n_classes

    def predictions(self, logits: TensorLike) -> dict[str, Any]:
        scores = tf.concat([tf.zeros_like(logits), logits], 1) if self.units == 1 else logits
        names = tf.constant(list(self._vocabulary or map(str, range(self._count))))
        best, rows = tf.argmax(scores, 1)[:, None], [tf.shape(logits)[0], 1]
        return {
            "logits": logits,
            **({"logistic": tf.sigmoid(logits)} if self.units == 1 else {}),
            "probabilities": tf.nn.softmax(scores),
            "class_ids": best,
            "classes": tf.gather(names, best),
            "all_class_ids": tf.tile(tf.range(self._count)[None], rows),
            "all_classes": tf.tile(names[None], rows),
        }

    def export_outputs(self, predictions: dict[str, Any]) -> dict[str, Any]:
        classification = ClassificationOutput(predictions["probabilities"], predictions["all_classes"])
        outputs = {"serving_default": classification, "classification": classification}
        regression = {"regression": RegressionOutput(predictions["logistic"])} if self.units == 1 else {}
        return {**outputs, **regression, "predict": PredictOutput(predictions)}

    def targets(self, labels: TensorLike) -> Any:
        labels = _column(labels, 1, "labels")
        if self._vocabulary is not None:
            entries = tf.lookup.KeyValueTensorInitializer(list(self._vocabulary), list(range(self._count)))
            labels = tf.lookup.StaticHashTable(entries, -1).lookup(labels)
        elif labels.dtype is tf.string or (self.units > 1 and not labels.dtype.is_integer):
            raise ValueError(f"Labels dtype should be integer, not {labels.dtype}, or `label_vocabulary` be given.")
        labels = tf.cast(labels, tf.float32 if self.units == 1 else tf.int64)
        valid = tf.reduce_all((labels >= 0) & (labels <= self._count - 1))
        with tf.control_dependencies([tf.Assert(valid, [f"Labels must be among the {self._count} classes", labels])]):
            return tf.identity(labels)

    def losses(self, targets: Input, logits: Input) -> Any:
        if self.units == 1:
            return tf.nn.sigmoid_cross_entropy_with_logits(targets, logits)
        return tf.nn.sparse_softmax_cross_entropy_with_logits(targets[:, 0], logits)[:, None]

    def metrics(self, targets: TensorLike, predictions: dict[str, Any], weights: TensorLike) -> dict[str, Any]:
        chosen = predictions["class_ids"]
        accuracy = {"accuracy": v1.metrics.accuracy(targets, chosen, weights)}
        if self.units > 1:
            return accuracy
        chance, positives = predictions["logistic"], v1.metrics.mean(targets, weights)
        return accuracy | {
            "accuracy_baseline": tuple(tf.maximum(share, 1 - share) for share in positives),
            "auc": v1.metrics.auc(targets, chance, weights),
            "auc_precision_recall": self._area_under_precision(targets, chance, weights),
            "label/mean": positives,
            "precision": v1.metrics.precision(targets, chosen, weights),
            "prediction/mean": v1.metrics.mean(chance, weights),
            "recall": v1.metrics.recall(targets, chosen, weights),
        }

    def _area_under_precision(self, targets: Any, chance: Any, weights: Any) -> Any:
        if not self.interpolates:
            return v1.metrics.auc(targets, chance, weights, curve="PR")
        metric = AUC(curve="PR")
        metric.update_state(targets, chance, weights)
        return metric


def example_weights(features: Any, weight_column: Any) -> Any:
    if weight_column is None:
        return None
    column = tf.feature_column.numeric_column(weight_column) if isinstance(weight_column, str) else weight_column
    return _column(column.dense(features, None), 1, "weights")
