"""Metrics that come from counts of right and wrong predictions."""

from __future__ import annotations

from typing import Any

import numpy as np

from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow.keras._samples import aligned, fitted_weights
from pangrad.dialects.tensorflow.keras._state import Settings
from pangrad.dialects.tensorflow.keras.layers._options import one_of
from pangrad.dialects.tensorflow.keras.metrics._means import Metric
from pangrad.dialects.tensorflow.math import divide_no_nan

__all__ = [
    "AUC",
    "FalseNegatives",
    "FalsePositives",
    "MeanIoU",
    "Precision",
    "Recall",
    "TrueNegatives",
    "TruePositives",
]

# For each count: whether the target is true, and whether the prediction is over the threshold.
_CELLS = {
    "true_positives": (True, True),
    "true_negatives": (False, False),
    "false_positives": (False, True),
    "false_negatives": (True, False),
}


def _flat(metric: Metric, y_true: Any, y_pred: Any, weights: Any) -> list[Any]:
    truth, scores = aligned(tf.cast(y_true, metric.dtype), tf.cast(y_pred, metric.dtype))
    truth.shape.assert_is_compatible_with(scores.shape)
    ones = tf.ones_like(scores)
    return [truth, scores, ones if weights is None else ones * fitted_weights(weights, scores)]


class _Counting(Metric):
    _counts: tuple[str, ...]
    top_k: int | None = None
    class_id: int | None = None

    def __init__(self, thresholds: Any = None, name: str | None = None, dtype: Any = None) -> None:
        super().__init__(name, dtype)
        self.thresholds = thresholds
        default = 0.5 if self.top_k is None else -1e10
        self._levels = np.atleast_1d(default if thresholds is None else thresholds)
        even = np.linspace(0, 1, len(self._levels))
        # With thresholds spread evenly from 0 to 1, Keras sorts scores into bins, and logits land in the outer two.
        self._clips = len(even) > 2 and np.allclose(self._levels, even, atol=2 * Settings.epsilon)
        for count in self._counts:
            setattr(self, count, self.add_weight(count, self._levels.shape, initializer="zeros"))

    def update_state(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> Any:
        truth, scores, weights = _flat(self, y_true, y_pred, sample_weight)
        if self.top_k is not None:
            best = tf.reduce_sum(tf.one_hot(tf.nn.top_k(scores, self.top_k).indices, scores.shape[-1]), -2)
            scores = tf.where(best > 0, scores, -1e10)
        if self.class_id is not None:
            truth, scores, weights = (x[..., self.class_id] for x in (truth, scores, weights))
        truth, scores, weights = (tf.reshape(x, [-1, 1]) for x in (truth, scores, weights))
        if self._clips:
            scores = tf.clip_by_value(scores, 0.0, 1.0)
        true, over = tf.cast(tf.not_equal(truth, 0), self.dtype), tf.cast(scores > self._levels, self.dtype)
        updates = []
        for count in self._counts:
            is_true, is_over = _CELLS[count]
            amounts = weights * (true if is_true else 1 - true) * (over if is_over else 1 - over)
            updates.append(getattr(self, count).assign_add(tf.reduce_sum(amounts, 0)))
        return tf.group(*updates)

    def _per_threshold(self) -> Any:
        return tf.identity(getattr(self, self._counts[0]))

    def result(self) -> Any:
        values = self._per_threshold()
        return values[0] if len(self._levels) == 1 else values


class TruePositives(_Counting):
    _counts = ("true_positives",)


class TrueNegatives(_Counting):
    _counts = ("true_negatives",)


class FalsePositives(_Counting):
    _counts = ("false_positives",)


class FalseNegatives(_Counting):
    _counts = ("false_negatives",)


class _Share(_Counting):
    def __init__(
        self, thresholds: Any = None, top_k: int | None = None, class_id: int | None = None, name: str | None = None,
        dtype: Any = None,
    ) -> None:  # fmt: skip
        self.top_k, self.class_id = top_k, class_id
        super().__init__(thresholds, name, dtype)

    def _per_threshold(self) -> Any:
        right, wrong = (getattr(self, count) for count in self._counts)
        return divide_no_nan(right, right + wrong)


class Precision(_Share):
    _counts = ("true_positives", "false_positives")


class Recall(_Share):
    _counts = ("true_positives", "false_negatives")


class AUC(_Counting):
    _counts = tuple(_CELLS)
    true_positives: Any
    true_negatives: Any
    false_positives: Any
    false_negatives: Any

    def __init__(
        self, num_thresholds: int = 200, curve: str = "ROC", summation_method: str = "interpolation",
        name: str | None = None, dtype: Any = None, thresholds: Any = None, multi_label: bool = False,
        num_labels: Any = None, label_weights: Any = None, from_logits: bool = False,
    ) -> None:  # fmt: skip
        if multi_label or label_weights is not None:
            raise NotImplementedError("pangrad's AUC has no `multi_label` or `label_weights`.")
        inner = np.linspace(0, 1, num_thresholds)[1:-1] if thresholds is None else sorted(thresholds)
        super().__init__([-Settings.epsilon, *inner, 1 + Settings.epsilon], name, dtype)
        self.num_thresholds, self.thresholds, self.from_logits = len(self._levels), thresholds, from_logits
        self._clips |= thresholds is None
        self.multi_label, self.num_labels, self.label_weights = False, num_labels, None
        self.curve = one_of(curve, "curve", "roc", "pr").upper()
        self.summation_method = one_of(summation_method, "summation_method", "interpolation", "minoring", "majoring")

    def update_state(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> Any:
        return super().update_state(y_true, tf.sigmoid(y_pred) if self.from_logits else y_pred, sample_weight)

    def result(self) -> Any:
        hits, alarms = tf.identity(self.true_positives), self.false_positives
        positives, chosen = hits + self.false_negatives, hits + alarms
        if self.curve == "PR" and self.summation_method == "interpolation":  # after Davis and Goadrich, 2006
            gain = hits[:-1] - hits[1:]
            slope = divide_no_nan(gain, tf.maximum(chosen[:-1] - chosen[1:], 0))
            growth = tf.where(chosen[1:] > 0, divide_no_nan(chosen[:-1], chosen[1:]), 1.0)
            areas = slope * (gain + (hits[1:] - slope * chosen[1:]) * tf.math.log(growth))
            return tf.reduce_sum(divide_no_nan(areas, positives[1:]))
        x, y = divide_no_nan(hits, positives), divide_no_nan(hits, chosen)
        if self.curve == "ROC":
            x, y = divide_no_nan(alarms, alarms + self.true_negatives), x
        height = {"minoring": tf.minimum, "majoring": tf.maximum}.get(self.summation_method, lambda a, b: (a + b) / 2)
        return tf.reduce_sum((x[:-1] - x[1:]) * height(y[:-1], y[1:]))


class MeanIoU(Metric):
    def __init__(self, num_classes: int, name: str | None = None, dtype: Any = None) -> None:
        super().__init__(name, dtype)
        self.num_classes = num_classes
        self.total_cm = self.add_weight("total_confusion_matrix", (num_classes, num_classes), initializer="zeros")

    def update_state(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> Any:
        truth, chosen, weights = (tf.reshape(x, [-1]) for x in _flat(self, y_true, y_pred, sample_weight))
        cells = tf.cast(tf.stack([truth, chosen], 1), "int64")
        return self.total_cm.assign_add(tf.scatter_nd(cells, weights, self.total_cm.shape))

    def result(self) -> Any:
        both = tf.reduce_sum(self.total_cm * tf.eye(self.num_classes, dtype=self.dtype), 0)
        either = tf.reduce_sum(self.total_cm, 0) + tf.reduce_sum(self.total_cm, 1) - both
        return divide_no_nan(tf.reduce_sum(divide_no_nan(both, either)), tf.reduce_sum(tf.sign(either)))
