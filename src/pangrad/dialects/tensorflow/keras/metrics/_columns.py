"""Metrics with sums for each column or element, which are made at the first batch."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow._framework.op import Alike, op
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow.keras._arguments import one_of
from pangrad.dialects.tensorflow.keras._kinds import (
    AnyDType,
    AnyTensor,
    Effect,
    Shape,
)
from pangrad.dialects.tensorflow.keras._samples import weighted
from pangrad.dialects.tensorflow.keras.metrics._base import Metric
from pangrad.ops.composites import metrics as formulas

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._runtime.variables import Variable


@op("FScore", key="KerasFScore", gradient=False)
def _f_score(hits: Alike, alarms: Alike, misses: Alike, beta: float) -> Tensor:
    return formulas.f_score(formulas.Outcomes(hits, hits, alarms, misses), beta)  # true negatives play no part


@op("ExplainedShare", key="KerasExplainedShare", gradient=False)
def _explained_share(residual: Alike, spread: Alike) -> Tensor:
    return formulas.explained_share(residual, spread)


class _ByColumn(Metric):
    built = False

    def _matrices(self, y_true: AnyTensor, y_pred: AnyTensor) -> tuple[Tensor, Tensor]:
        y_true, y_pred = tf.cast(y_true, self.dtype), tf.cast(y_pred, self.dtype)
        if y_true.shape.rank != 2 or y_pred.shape.rank != 2 or y_pred.shape[-1] is None:
            raise ValueError(
                f"{type(self).__name__} needs targets and predictions of the shape (batch, outputs), "
                f"not {y_true.shape} and {y_pred.shape}."
            )
        if not self.built:
            self.build(y_true.shape, y_pred.shape)
            self.built = True
        return y_true, y_pred

    def build(self, y_true_shape: Shape, y_pred_shape: Shape) -> None:  # type: ignore[override]
        raise NotImplementedError

    def _zeros(self, shape: Shape, *names: str) -> list[Variable]:
        return [self.add_weight(name, shape, initializer="zeros") for name in names]


class FBetaScore(_ByColumn):
    """The harmonic mean of precision and recall, in which recall counts `beta` times as much.

    Targets are one-hot or multi-hot. A score above the `threshold` chooses its class, or without one the highest
    does. The result has a value for each class, unless `average` is "micro", "macro" or "weighted".
    """

    def __init__(
        self, average: str | None = None, beta: float = 1.0, threshold: float | None = None,
        name: str | None = "fbeta_score", dtype: AnyDType = None,
    ) -> None:  # fmt: skip
        super().__init__(name, dtype)
        if beta <= 0 or not (threshold is None or 0 < threshold <= 1):
            raise ValueError(f"Expected a positive `beta` and a `threshold` up to 1, but got {beta} and {threshold}.")
        self.average = average and one_of(average, "average", "micro", "macro", "weighted")
        self.beta, self.threshold = beta, threshold

    def build(self, y_true_shape: Shape, y_pred_shape: Shape) -> None:  # type: ignore[override]
        self.true_positives, self.false_positives, self.false_negatives, self.intermediate_weights = self._zeros(
            () if self.average == "micro" else y_pred_shape[-1:],
            "true_positives", "false_positives", "false_negatives", "intermediate_weights",
        )  # fmt: skip

    def update_state(self, y_true: AnyTensor, y_pred: AnyTensor, sample_weight: AnyTensor = None) -> Effect:
        y_true, scores = self._matrices(y_true, y_pred)
        if self.threshold is None:
            chosen = tf.cast((scores >= tf.reduce_max(scores, -1, True)) & (tf.abs(scores) > 1e-9), self.dtype)
        else:
            chosen = tf.cast(scores > self.threshold, self.dtype)
        cells, axis = (
            (chosen * y_true, chosen * (1 - y_true), (1 - chosen) * y_true, y_true),
            None if self.average == "micro" else 0,
        )
        pairs = zip(self._own_weights, cells, strict=True)
        return tf.group([total.assign_add(tf.reduce_sum(weighted(x, sample_weight), axis)) for total, x in pairs])

    def result(self) -> Tensor:
        if not self.built:
            return tf.zeros((), self.dtype)
        scores = _f_score(self.true_positives, self.false_positives, self.false_negatives, self.beta)
        if self.average == "weighted":
            return tf.math.divide_no_nan(
                tf.reduce_sum(scores * self.intermediate_weights), tf.reduce_sum(self.intermediate_weights)
            )
        return tf.reduce_mean(scores) if self.average else scores


class F1Score(FBetaScore):
    """`FBetaScore` with precision and recall counting alike."""

    def __init__(
        self, average: str | None = None, threshold: float | None = None, name: str | None = "f1_score",
        dtype: AnyDType = None,
    ) -> None:  # fmt: skip
        super().__init__(average, 1.0, threshold, name, dtype)


class R2Score(_ByColumn):
    """The share of the targets' variance that the predictions explain; adjusted, if `num_regressors` is given."""

    def __init__(
        self, class_aggregation: str | None = "uniform_average", num_regressors: int = 0, name: str | None = "r2_score",
        dtype: AnyDType = None,
    ) -> None:  # fmt: skip
        super().__init__(name, dtype)
        if num_regressors < 0:
            raise ValueError(f"`num_regressors` can't be negative, but is {num_regressors}.")
        choices = "uniform_average", "variance_weighted_average"
        self.class_aggregation = class_aggregation and one_of(class_aggregation, "class_aggregation", *choices)
        self.num_regressors, self.num_samples = num_regressors, self.add_weight("num_samples", dtype="int32")

    def build(self, y_true_shape: Shape, y_pred_shape: Shape) -> None:  # type: ignore[override]
        sums = self._zeros(y_pred_shape[-1:], "squared_sum", "sum", "residual", "count")
        self.squared_sum, self.sum, self.total_mse, self.count = sums

    def update_state(self, y_true: AnyTensor, y_pred: AnyTensor, sample_weight: AnyTensor = None) -> Effect:
        y_true, y_pred = self._matrices(y_true, y_pred)
        terms = tf.square(y_true), y_true, tf.square(y_true - y_pred), tf.ones_like(y_true)
        pairs = zip(self._own_weights[1:], terms, strict=True)
        added = [total.assign_add(tf.reduce_sum(weighted(x, sample_weight), 0)) for total, x in pairs]
        return tf.group([*added, self.num_samples.assign_add(tf.size(y_true))])

    def result(self) -> Tensor:
        if not self.built:
            return tf.zeros((), self.dtype)
        spread = self.squared_sum - self.sum * (self.sum / self.count)
        score = _explained_share(self.total_mse, spread)
        if self.class_aggregation == "uniform_average":
            score = tf.reduce_mean(score)
        elif self.class_aggregation:
            score = tf.reduce_sum(score * spread) / tf.reduce_sum(spread)
        if not self.num_regressors:
            return score
        free = tf.cast(self.num_samples, self.dtype) - 1
        return tf.where(free > self.num_regressors, 1 - (1 - score) * free / (free - self.num_regressors), score)


class MeanTensor(Metric):
    """The weighted mean of each element, over tensors of one shape."""

    _unstored = ("shape",)

    def __init__(self, name: str | None = "mean_tensor", dtype: AnyDType = None, shape: Shape = None) -> None:
        super().__init__(name, dtype)
        if shape is not None:
            self._add_sums(shape)

    def _add_sums(self, shape: Shape) -> None:
        self.total, self.count = (self.add_weight(name, shape, initializer="zeros") for name in ("total", "count"))

    def update_state(self, values: AnyTensor, sample_weight: AnyTensor = None) -> Effect:
        values = tf.cast(values, self.dtype)
        if not self.weights:
            self._add_sums(values.shape)
        elif values.shape != self.total.shape:
            raise ValueError(f"MeanTensor has taken the shape {self.total.shape}, and so can't take {values.shape}.")
        weights = weighted(tf.ones_like(values), sample_weight)
        return tf.group([self.total.assign_add(values * weights), self.count.assign_add(weights)])

    def result(self) -> Tensor:
        if not self.weights:
            raise ValueError("MeanTensor has no value before its first `update_state`.")
        return tf.math.divide_no_nan(self.total, self.count)


class PyMetric(Metric):
    """A metric whose `reset_state`, `update_state` and `result` are plain Python, and get tensors with values."""

    def __init__(self, name: str | None = None, dtype: AnyDType = None, *, trainable: bool = True) -> None:
        super().__init__(name, dtype, trainable=trainable)
        update, result = self.update_state, self.result

        def update_state(y_true: AnyTensor, y_pred: AnyTensor, sample_weight: AnyTensor = None) -> Effect:
            return tf.py_function(update, [x for x in (y_true, y_pred, sample_weight) if x is not None], [])

        self._keep(update_state=update_state, result=lambda: tf.py_function(result, [], self.dtype))
        self.reset_state()
