"""Metrics that come from counts of right and wrong predictions."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from pangrad import ops
from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow._framework.op import Alike, AlikeList, Input, op
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow.keras._arguments import one_of
from pangrad.dialects.tensorflow.keras._kinds import AnyDType, AnyTensor, Effect
from pangrad.dialects.tensorflow.keras._samples import aligned, fitted_weights
from pangrad.dialects.tensorflow.keras._state import Settings
from pangrad.dialects.tensorflow.keras.metrics._base import Metric
from pangrad.ops.composites import metrics as formulas

_COUNTS = formulas.Outcomes._fields
_HEIGHTS: dict[str, formulas.Height] = {"interpolation": "mean", "minoring": "lower", "majoring": "higher"}


@op("CountOutcomes", key="KerasOutcomes", result=lambda thresholds, *_: [thresholds] * 4, gradient=False)
def _outcomes(thresholds: Alike, truth: Input, scores: Alike, weights: Alike) -> list[Tensor]:
    return list(formulas.outcomes_at(thresholds, ops.not_equal(truth, 0), scores, weights))


@op("ShareOfRight", key="KerasShareOfRight", gradient=False)
def _share_of_right(right: Alike, wrong: Alike) -> Tensor:
    """Recall is the same formula, of the false negatives."""
    return formulas.precision(right, wrong)


@op("AreaUnderCurve", key="KerasAreaUnderCurve", gradient=False)
def _area(counts: AlikeList, curve: str, method: str) -> Tensor:
    outcomes = formulas.Outcomes(*counts)
    if curve == "PR" and method == "interpolation":
        return formulas.interpolated_precision_recall_area(outcomes)
    return (formulas.roc_area if curve == "ROC" else formulas.precision_recall_area)(outcomes, _HEIGHTS[method])


@op("MeanIoU", key="KerasMeanIoU", gradient=False)
def _mean_iou(matrix: Input, classes: Input = None) -> Tensor:
    return formulas.mean_intersection_over_union(matrix, classes)


@op("BestAtLeast", key="KerasBestAtLeast", gradient=False)
def _best_at_least(values: Alike, others: Alike, least: float) -> Tensor:
    return formulas.best_at_least(values, others, least)


def _flat(metric: Metric, y_true: AnyTensor, y_pred: AnyTensor, weights: Tensor | None) -> list[Tensor]:
    truth, scores = aligned(tf.cast(y_true, metric.dtype), tf.cast(y_pred, metric.dtype))
    truth.shape.assert_is_compatible_with(scores.shape)
    ones = tf.ones_like(scores)
    return [truth, scores, ones if weights is None else ones * fitted_weights(weights, scores)]


class _Counting(Metric):
    _counts: tuple[str, ...]
    _clips = False  # for older pickles
    top_k: int | None = None
    class_id: int | None = None

    def __init__(
        self,
        thresholds: float | Sequence[float] | np.ndarray | None = None,
        name: str | None = None,
        dtype: AnyDType = None,
    ) -> None:
        super().__init__(name, dtype)
        self.thresholds = thresholds
        default = 0.5 if self.top_k is None else -1e10
        self._levels = np.atleast_1d(default if thresholds is None else thresholds)
        even = np.linspace(0, 1, len(self._levels))
        # With thresholds spread evenly from 0 to 1, Keras sorts scores into bins, and logits land in the outer two.
        self._clips = len(even) > 2 and np.allclose(self._levels, even, atol=2 * Settings.epsilon)
        self._add_counts()

    def _add_counts(self, *labels: int) -> None:
        for count in self._counts:
            setattr(self, count, self.add_weight(count, (len(self._levels), *labels), initializer="zeros"))

    def _counted(self, truth: Tensor, scores: Tensor, weights: Tensor) -> list[Tensor]:
        return _outcomes(self._levels, truth, scores, weights)

    def update_state(self, y_true: AnyTensor, y_pred: AnyTensor, sample_weight: AnyTensor = None) -> Effect:
        truth, scores, weights = _flat(self, y_true, y_pred, sample_weight)
        if self.top_k is not None:
            best = tf.reduce_sum(tf.one_hot(tf.nn.top_k(scores, self.top_k).indices, scores.shape[-1]), -2)
            scores = tf.where(best > 0, scores, -1e10)
        if self.class_id is not None:
            truth, scores, weights = (x[..., self.class_id] for x in (truth, scores, weights))
        if self._clips:
            scores = tf.clip_by_value(scores, 0.0, 1.0)
        counted = dict(zip(_COUNTS, self._counted(truth, scores, weights), strict=True))
        return tf.group([getattr(self, count).assign_add(counted[count]) for count in self._counts])

    def _per_threshold(self) -> Tensor:
        return tf.identity(getattr(self, self._counts[0]))

    def result(self) -> Tensor:
        values = self._per_threshold()
        return values[0] if len(self._levels) == 1 else values


class TruePositives(_Counting):
    """How many true targets have a prediction above the threshold, or above each of several."""

    _counts = ("true_positives",)


class TrueNegatives(_Counting):
    """How many false targets have no prediction above the threshold."""

    _counts = ("true_negatives",)


class FalsePositives(_Counting):
    """How many false targets have a prediction above the threshold."""

    _counts = ("false_positives",)


class FalseNegatives(_Counting):
    """How many true targets have no prediction above the threshold."""

    _counts = ("false_negatives",)


class _Share(_Counting):
    def __init__(
        self, thresholds: float | Sequence[float] | np.ndarray | None = None, top_k: int | None = None,
        class_id: int | None = None, name: str | None = None, dtype: AnyDType = None,
    ) -> None:  # fmt: skip
        self.top_k, self.class_id = top_k, class_id
        super().__init__(thresholds, name, dtype)

    def _per_threshold(self) -> Tensor:
        return _share_of_right(*(getattr(self, count) for count in self._counts))


class Precision(_Share):
    """Of the predictions above the threshold, or among the `top_k`, the share whose target is true."""

    _counts = ("true_positives", "false_positives")


class Recall(_Share):
    """Of the true targets, the share whose prediction is above the threshold, or among the `top_k`."""

    _counts = ("true_positives", "false_negatives")


class AUC(_Counting):
    """The area under the "ROC" or the "PR" curve, from counts at `num_thresholds` thresholds between 0 and 1.

    With `multi_label` it is the mean of the areas of each label on the last axis, and otherwise all count as one.
    """

    _counts = _COUNTS

    def __init__(
        self, num_thresholds: int = 200, curve: str = "ROC", summation_method: str = "interpolation",
        name: str | None = None, dtype: AnyDType = None, thresholds: Sequence[float] | None = None,
        multi_label: bool = False, num_labels: int | None = None, label_weights: Sequence[float] | None = None,
        from_logits: bool = False,
    ) -> None:  # fmt: skip
        if num_labels and not multi_label:
            raise ValueError("`num_labels` is for an AUC that is `multi_label`.")
        self.multi_label, self.num_labels = multi_label, num_labels
        self.label_weights = None if label_weights is None else np.asarray(label_weights, np.float32)
        inner = np.linspace(0, 1, num_thresholds)[1:-1] if thresholds is None else sorted(thresholds)
        super().__init__([-Settings.epsilon, *inner, 1 + Settings.epsilon], name, dtype)
        self.num_thresholds, self.thresholds, self.from_logits = len(self._levels), thresholds, from_logits
        self._clips |= thresholds is None
        self.curve = one_of(curve, "curve", "roc", "pr").upper()
        self.summation_method = one_of(summation_method, "summation_method", *_HEIGHTS)

    def _add_counts(self, *labels: int) -> None:
        if not self.multi_label:
            super()._add_counts()
        elif count := self.num_labels or sum(labels):
            super()._add_counts(count)

    def _counted(self, truth: Tensor, scores: Tensor, weights: Tensor) -> list[Tensor]:
        if not self.multi_label:
            return super()._counted(
                truth, scores, weights if self.label_weights is None else weights * self.label_weights
            )
        if not self.weights:
            self._add_counts(scores.shape.with_rank(2)[1])
        columns = zip(*(tf.unstack(x, axis=1) for x in (truth, scores, weights)), strict=True)
        return [tf.stack(each, 1) for each in zip(*(_outcomes(self._levels, *label) for label in columns), strict=True)]

    def update_state(self, y_true: AnyTensor, y_pred: AnyTensor, sample_weight: AnyTensor = None) -> Effect:
        return super().update_state(y_true, tf.sigmoid(y_pred) if self.from_logits else y_pred, sample_weight)

    def result(self) -> Tensor:
        if not self.weights:
            return tf.zeros((), self.dtype)
        areas = _area([getattr(self, count) for count in _COUNTS], self.curve, self.summation_method)
        if not self.multi_label:
            return areas
        if self.label_weights is None:
            return tf.reduce_mean(areas)
        return tf.math.divide_no_nan(tf.reduce_sum(areas * self.label_weights), self.label_weights.sum())


class _BestAt(_Counting):
    """The best of one share, among the thresholds at which another is at least some value."""

    _counts = _COUNTS
    _best: tuple[str, ...]  # the counts of the right and of the wrong ones
    _held: tuple[str, ...]

    def __init__(
        self, value: float, num_thresholds: int, class_id: int | None, name: str | None, dtype: AnyDType
    ) -> None:
        if not 0 <= value <= 1 or num_thresholds <= 0:
            raise ValueError(f"Expected a share from 0 to 1 and some thresholds, but got {value} and {num_thresholds}.")
        self.value, self.num_thresholds, self.class_id = value, num_thresholds, class_id
        super().__init__(np.linspace(0, 1, num_thresholds).tolist() if num_thresholds > 1 else [0.5], name, dtype)

    def result(self) -> Tensor:
        shares = (_share_of_right(*(getattr(self, count) for count in pair)) for pair in (self._best, self._held))
        return _best_at_least(next(shares), next(shares), self.value)


_PRECISION, _RECALL, _SPECIFICITY = Precision._counts, Recall._counts, ("true_negatives", "false_positives")


class SensitivityAtSpecificity(_BestAt):
    """The best sensitivity at a threshold whose specificity is at least that."""

    _best, _held = _RECALL, _SPECIFICITY

    def __init__(
        self, specificity: float, num_thresholds: int = 200, class_id: int | None = None, name: str | None = None,
        dtype: AnyDType = None,
    ) -> None:  # fmt: skip
        super().__init__(specificity, num_thresholds, class_id, name, dtype)
        self.specificity = specificity


class SpecificityAtSensitivity(_BestAt):
    """The best specificity at a threshold whose sensitivity is at least that."""

    _best, _held = _SPECIFICITY, _RECALL

    def __init__(
        self, sensitivity: float, num_thresholds: int = 200, class_id: int | None = None, name: str | None = None,
        dtype: AnyDType = None,
    ) -> None:  # fmt: skip
        super().__init__(sensitivity, num_thresholds, class_id, name, dtype)
        self.sensitivity = sensitivity


class PrecisionAtRecall(_BestAt):
    """The best precision at a threshold whose recall is at least that."""

    _best, _held = _PRECISION, _RECALL

    def __init__(
        self, recall: float, num_thresholds: int = 200, class_id: int | None = None, name: str | None = None,
        dtype: AnyDType = None,
    ) -> None:  # fmt: skip
        super().__init__(recall, num_thresholds, class_id, name, dtype)
        self.recall = recall


class RecallAtPrecision(_BestAt):
    """The best recall at a threshold whose precision is at least that."""

    _best, _held = _RECALL, _PRECISION

    def __init__(
        self, precision: float, num_thresholds: int = 200, class_id: int | None = None, name: str | None = None,
        dtype: AnyDType = None,
    ) -> None:  # fmt: skip
        super().__init__(precision, num_thresholds, class_id, name, dtype)
        self.precision = precision


class MeanIoU(Metric):
    """The intersection over union of true and predicted regions, averaged over the classes that occurred.

    Both are class numbers or, if they are not `sparse`, scores along `axis`. Targets of `ignore_class` don't count.
    """

    ignore_class: int | None = None
    sparse_y_true = sparse_y_pred = True
    axis = -1
    target_class_ids: list[int] | None = None

    def __init__(
        self, num_classes: int, name: str | None = None, dtype: AnyDType = None, ignore_class: int | None = None,
        sparse_y_true: bool = True, sparse_y_pred: bool = True, axis: int = -1,
    ) -> None:  # fmt: skip
        super().__init__(name, dtype)
        self.num_classes, self.ignore_class, self.axis = num_classes, ignore_class, axis
        self.sparse_y_true, self.sparse_y_pred = sparse_y_true, sparse_y_pred
        self.total_cm = self.add_weight("total_confusion_matrix", (num_classes, num_classes), initializer="zeros")

    def update_state(self, y_true: AnyTensor, y_pred: AnyTensor, sample_weight: AnyTensor = None) -> Effect:
        y_true = y_true if self.sparse_y_true else tf.argmax(y_true, self.axis)
        y_pred = y_pred if self.sparse_y_pred else tf.argmax(y_pred, self.axis)
        y_true, y_pred = tf.convert_to_tensor(y_true), tf.convert_to_tensor(y_pred)
        if abs((y_true.shape.rank or 0) - (y_pred.shape.rank or 0)) > 1:
            y_true = tf.reshape(y_true, tf.shape(y_pred))
        truth, chosen, weights = (tf.reshape(x, [-1]) for x in _flat(self, y_true, y_pred, sample_weight))
        if self.ignore_class is not None:
            counts = tf.not_equal(truth, self.ignore_class)
            truth, chosen, weights = (tf.where(counts, x, tf.zeros_like(x)) for x in (truth, chosen, weights))
        cells = tf.cast(tf.stack([truth, chosen], 1), "int64")
        return self.total_cm.assign_add(tf.scatter_nd(cells, weights, self.total_cm.shape))

    def result(self) -> Tensor:
        return _mean_iou(self.total_cm, self.target_class_ids)


class IoU(MeanIoU):
    """`MeanIoU` over the classes in `target_class_ids` alone."""

    def __init__(
        self, num_classes: int, target_class_ids: Sequence[int], name: str | None = None, dtype: AnyDType = None,
        ignore_class: int | None = None, sparse_y_true: bool = True, sparse_y_pred: bool = True, axis: int = -1,
    ) -> None:  # fmt: skip
        super().__init__(num_classes, name, dtype, ignore_class, sparse_y_true, sparse_y_pred, axis)
        if max(target_class_ids) >= num_classes:
            raise ValueError(f"`target_class_ids` must be below {num_classes}, unlike {target_class_ids}.")
        self.target_class_ids = list(target_class_ids)


class BinaryIoU(IoU):
    """`IoU` of two classes, of which a prediction from the `threshold` on chooses the second."""

    def __init__(
        self, target_class_ids: Sequence[int] = (0, 1), threshold: float = 0.5, name: str | None = None,
        dtype: AnyDType = None,
    ) -> None:  # fmt: skip
        super().__init__(2, target_class_ids, name, dtype)
        self.threshold = threshold

    def update_state(self, y_true: AnyTensor, y_pred: AnyTensor, sample_weight: AnyTensor = None) -> Effect:
        return super().update_state(y_true, tf.cast(y_pred, self.dtype) >= self.threshold, sample_weight)


class OneHotIoU(IoU):
    """`IoU` for one-hot targets."""

    def __init__(
        self, num_classes: int, target_class_ids: Sequence[int], name: str | None = None, dtype: AnyDType = None,
        ignore_class: int | None = None, sparse_y_pred: bool = False, axis: int = -1,
    ) -> None:  # fmt: skip
        super().__init__(num_classes, target_class_ids, name, dtype, ignore_class, False, sparse_y_pred, axis)


class OneHotMeanIoU(MeanIoU):
    """`MeanIoU` for one-hot targets."""

    def __init__(
        self, num_classes: int, name: str | None = None, dtype: AnyDType = None, ignore_class: int | None = None,
        sparse_y_pred: bool = False, axis: int = -1,
    ) -> None:  # fmt: skip
        super().__init__(num_classes, name, dtype, ignore_class, False, sparse_y_pred, axis)
