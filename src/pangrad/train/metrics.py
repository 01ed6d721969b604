"""Streaming metrics: `update` with each batch, then `compute`. They take any dialect's tensors, arrays or lists.

Predictions are scores of shape (..., classes) or, in the labels' shape, class numbers or scores of class 1.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import Any, Literal

import numpy as np

from pangrad import ops
from pangrad.core.errors import ShapeError
from pangrad.core.tensor import BaseTensor, Operand
from pangrad.core.trees import Tree, map_tensors, tensors_in, with_tensors
from pangrad.data.datasets import as_array
from pangrad.data.samplers import require_count
from pangrad.ops.composites import metrics as formulas

__all__ = [
    "Metric", "Mean", "Accuracy", "TopKAccuracy", "ConfusionMatrix", "Precision", "Recall", "F1", "AUC",
    "MeanAbsoluteError", "MeanSquaredError", "RootMeanSquaredError", "R2",
]  # fmt: skip


Average = Literal["binary", "macro", "micro", "weighted"] | None
Measure = Callable[[Tree, Tree], BaseTensor | float]
_ROUNDING = 1e-5  # by which a probability may miss its range


class Metric:
    """A subclass sets its sums in `reset`. They are its attributes, and so are saved with it."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        """Forget all batches."""
        raise NotImplementedError

    def update(self, predictions: Operand, labels: Operand, /) -> None:
        """Take in a batch."""
        raise NotImplementedError

    def compute(self) -> Any:
        """The value over all batches since the last `reset`."""
        raise NotImplementedError

    def state_dict(self) -> dict[str, object]:
        return dict(vars(self))

    def load_state_dict(self, state: Mapping[str, object]) -> None:
        vars(self).update(state)


class Mean(Metric):
    """The weighted mean of all values given. NaN if there were none."""

    def reset(self) -> None:
        self.total, self.count = 0.0, 0.0

    def update(self, values: Operand, weights: Operand = 1, /) -> None:
        if type(values) is float and type(weights) is int:  # a step's loss
            self.total += values * weights
            self.count += weights
            return
        values = as_array(values).astype(np.float64)
        weights = np.broadcast_to(as_array(weights), values.shape)
        self.total += float((values * weights).sum())
        self.count += float(weights.sum(dtype=np.float64))

    def compute(self) -> float:
        return self.total / self.count if self.count else math.nan


class Deciding(Metric):
    """Chooses a class for each sample. A lone score means class 1 if its probability is above `threshold`.

    With `logits=None`, the scores are logits if the Trainer's loss takes those, or else if any lies outside 0 to 1.
    That may show only in a late batch, so until then both readings are counted.
    """

    logits: bool | None = None  # this and the next are absent from older pickles
    _are_logits: bool | None = None

    def __init__(self, threshold: float = 0.5, *, logits: bool | None = None) -> None:
        self.threshold, self.logits = threshold, logits
        super().__init__()

    def reset(self) -> None:
        self._are_logits = self.logits

    def expect_logits(self, logits: bool | None) -> None:
        """What the loss tells of the scores, until the next `reset`."""
        self._are_logits = logits if self.logits is None else self.logits

    def _decide(self, predictions: Operand, labels: Operand | None) -> tuple[np.ndarray, np.ndarray]:
        """The class of each sample if scores are probabilities and if they are logits, (2, samples), and its label."""
        scores, labels = _align(predictions, labels)
        if scores.ndim == 2 or scores.dtype.kind in "biu":
            chosen = scores.argmax(1) if scores.ndim == 2 else scores.astype(np.int64)
            return np.stack([chosen, chosen]), labels
        _check_range("label", labels, 2)
        if self._are_logits is None and ((scores < -_ROUNDING) | (scores > 1 + _ROUNDING)).any():
            self._are_logits = True
        cut = self.threshold  # one that is no probability, such as 0, can only be meant for the scores themselves
        logit_cut = math.log(cut / (1 - cut)) if 0 < cut < 1 else cut
        return np.stack([scores > cut, scores > logit_cut]).astype(np.int64), labels


class Accuracy(Deciding, Mean):
    """The share of right answers."""

    _gain_as_logits = 0

    def reset(self) -> None:
        Deciding.reset(self)
        Mean.reset(self)
        self._gain_as_logits = 0

    def update(self, predictions: Operand, labels: Operand | None = None, /) -> None:
        chosen, labels = self._decide(predictions, labels)
        as_probabilities, as_logits = (chosen == labels).sum(1).tolist()
        self.total += as_probabilities
        self.count += len(labels)
        self._gain_as_logits += as_logits - as_probabilities
        if self._are_logits:
            self.total, self._gain_as_logits = self.total + self._gain_as_logits, 0


class TopKAccuracy(Mean):
    """The share of labels among the `k` highest scores. Of equal scores the lower class comes first, as in argmax."""

    def __init__(self, k: int = 5) -> None:
        super().__init__()
        self.k = require_count("k", k)

    def update(self, predictions: Operand, labels: Operand | None = None, /) -> None:
        scores, labels = _align(predictions, labels)
        if scores.ndim == 1:
            raise ShapeError("TopKAccuracy needs a score for each class, of shape (..., classes).")
        super().update(formulas.in_top_k(scores, labels, self.k))


class ConfusionMatrix(Deciding):
    """Counts with a row for each true class and a column for each predicted one."""

    def __init__(self, num_classes: int = 2, threshold: float = 0.5, *, logits: bool | None = None) -> None:
        self.num_classes = require_count("num_classes", num_classes)
        super().__init__(threshold, logits=logits)

    def reset(self) -> None:
        super().reset()
        self.counts = np.zeros((self.num_classes, self.num_classes), np.int64)
        self._gain_as_logits = np.zeros_like(self.counts[:2, :2])

    def __setstate__(self, state: Mapping[str, Any]) -> None:
        vars(self).update({"_gain_as_logits": np.zeros_like(state["counts"][:2, :2]), **state})

    def update(self, predictions: Operand, labels: Operand, /) -> None:
        chosen, labels = self._decide(predictions, labels)
        for name, classes in (("label", labels), ("predicted class", chosen)):
            _check_range(name, classes, self.num_classes)
        np.add.at(self.counts, (labels, chosen[0]), 1)
        unsure = chosen[0] != chosen[1]
        np.add.at(self._gain_as_logits, (labels[unsure], chosen[:, unsure]), [[-1], [1]])
        if self._are_logits:
            self.counts[:2, :2] += self._gain_as_logits
            self._gain_as_logits.fill(0)

    def compute(self) -> Any:
        return self.counts.copy()


class _Ratio(ConfusionMatrix):
    """Right answers over some total, for each class. A class whose total is 0 scores 0."""

    def __init__(
        self, num_classes: int = 2, average: Average = "macro", threshold: float = 0.5, *, logits: bool | None = None
    ) -> None:
        if average not in ("binary", "macro", "micro", "weighted", None) or (average == "binary" and num_classes != 2):
            raise ValueError(
                f"average must be 'macro', 'micro', 'weighted', None, or 'binary' with two classes; got {average!r}."
            )
        super().__init__(num_classes, threshold, logits=logits)
        self.average = average

    @staticmethod
    def score(counts: formulas.Outcomes[np.ndarray]) -> np.ndarray:
        raise NotImplementedError

    @classmethod
    def per_class(cls, counts: np.ndarray) -> np.ndarray:
        return cls.score(formulas.outcomes_by_class(counts))

    def compute(self) -> float | np.ndarray:
        scores = self.per_class(self.counts)
        if self.average is None:
            return scores
        if self.average == "binary":
            return float(scores[1])
        if not self.counts.any():
            return math.nan
        if self.average == "micro":
            return float(self.score(formulas.Outcomes(*np.sum(formulas.outcomes_by_class(self.counts), axis=1))))
        occurred = self.counts.sum(0) + self.counts.sum(1) > 0
        return float(np.average(scores, weights=occurred if self.average == "macro" else self.counts.sum(1)))


class Precision(_Ratio):
    """Of the samples given a class, the share that belong to it. `average=None` gives one value a class."""

    @staticmethod
    def score(counts: formulas.Outcomes[np.ndarray]) -> np.ndarray:
        return formulas.precision(counts.true_positives, counts.false_positives)


class Recall(_Ratio):
    """Of a class's samples, the share that were given it. `average=None` gives one value a class."""

    @staticmethod
    def score(counts: formulas.Outcomes[np.ndarray]) -> np.ndarray:
        return formulas.recall(counts.true_positives, counts.false_negatives)


class F1(_Ratio):
    """The harmonic mean of precision and recall."""

    @staticmethod
    def score(counts: formulas.Outcomes[np.ndarray]) -> np.ndarray:
        return formulas.f_score(counts)


class AUC(Metric):
    """The exact area under the ROC curve, for which every score is kept.

    One score a sample ranks class 1 against class 0. Several give the mean of each class against the rest; they go
    through softmax unless they are probabilities already. NaN if only one class occurred.
    """

    _have_classes = False

    def reset(self) -> None:
        self.scores: list[np.ndarray] = []
        self.labels: list[np.ndarray] = []
        self._have_classes = False

    def update(self, predictions: Operand, labels: Operand, /) -> None:
        scores, labels = _align(predictions, labels)
        scores = scores.astype(np.float64)
        if scores.ndim == 1:
            _check_range("label", labels, 2)
            scores = np.stack([-scores, scores], 1)
        else:
            self._have_classes = True
        self.scores.append(scores)
        self.labels.append(labels)

    def compute(self) -> float:
        if not self.labels:
            return math.nan
        scores, labels = np.concatenate(self.scores), np.concatenate(self.labels)
        present = np.unique(labels)
        if len(present) < 2 or np.isnan(scores).any():
            return math.nan
        are_probabilities = (scores >= 0).all() and np.allclose(scores.sum(1), 1, atol=0.01)  # even in bfloat16
        if self._have_classes and not are_probabilities:
            scores -= np.logaddexp.reduce(scores, 1, keepdims=True)
        return float(np.mean([_area(scores[:, label], labels == label) for label in present]))


def _area(scores: np.ndarray, positive: np.ndarray) -> float:
    levels, ranks = np.unique(scores, return_inverse=True)
    return float(formulas.ranking_area(*(np.bincount(ranks, kind, len(levels)) for kind in (~positive, positive))))


class MeanAbsoluteError(Mean):
    """Over all elements of predictions and targets of one shape."""

    def update(self, predictions: Operand, targets: Operand | None = None, /) -> None:
        super().update(abs(np.subtract(*_as_columns(predictions, targets))))


class MeanSquaredError(Mean):
    """Over all elements of predictions and targets of one shape."""

    def update(self, predictions: Operand, targets: Operand | None = None, /) -> None:
        super().update(np.subtract(*_as_columns(predictions, targets)) ** 2)


class RootMeanSquaredError(MeanSquaredError):
    """The root of the mean over all batches."""

    def compute(self) -> float:
        return math.sqrt(super().compute())


class R2(Metric):
    """The share of the targets' variance that the predictions explain; of several outputs, the mean of their shares."""

    def reset(self) -> None:
        self.count = 0
        self.mean = self.spread = self.residual = np.float64(0)  # of each output; the last two are sums of squares

    def update(self, predictions: Operand, targets: Operand, /) -> None:
        predictions, targets = _as_columns(predictions, targets)
        if not len(targets):
            return
        mean, total = targets.mean(0), self.count + len(targets)
        shift = mean - self.mean  # sums of raw squares would cancel for targets far from 0
        self.spread = self.spread + ((targets - mean) ** 2).sum(0) + shift**2 * self.count * len(targets) / total
        self.mean, self.count = self.mean + shift * len(targets) / total, total
        self.residual = self.residual + ((predictions - targets) ** 2).sum(0)

    def compute(self) -> float:
        if self.count < 2:
            return math.nan
        explained = 1 - formulas.ratio(self.residual, self.spread)
        return float(np.mean(np.where(self.spread == 0, self.residual == 0, explained)))


class _OfAllSamples(Metric):
    """A mean of batches' values would be wrong for most functions, so this keeps every batch."""

    def __init__(self, function: Measure) -> None:
        self.function = function
        super().__init__()

    def reset(self) -> None:
        self.batches: list[Tree] = []

    def update(self, predictions: Tree, labels: Tree, /) -> None:
        self.batches.append(map_tensors(ops.clone, (predictions, labels)))

    def compute(self) -> float | np.ndarray:
        columns = zip(*map(tensors_in, self.batches), strict=True)
        value = as_array(self.function(*with_tensors(self.batches[0], [ops.concat(list(parts)) for parts in columns])))
        return value.item() if value.size == 1 else value.copy()


OF_CLASSES = (Accuracy, TopKAccuracy, ConfusionMatrix, Precision, Recall, F1, AUC)


def as_metric(name: str, metric: Metric | Measure) -> Metric:
    if name == "loss":
        raise ValueError("A metric can't be called 'loss', which is the name of the Trainer's own.")
    if isinstance(metric, type):
        raise TypeError(f"The metric {name!r} is a class. Give an instance: {metric.__name__}().")
    return metric if hasattr(metric, "update") else _OfAllSamples(metric)  # type: ignore[return-value]


def _as_columns(predictions: Operand, targets: Operand | None) -> tuple[np.ndarray, np.ndarray]:
    """Both as (samples, outputs). Shapes that would only broadcast are refused."""
    arrays = [as_array(x).astype(np.float64) for x in (predictions, targets)]
    shapes = [x.shape[:-1] if x.ndim > 1 and x.shape[-1] == 1 else x.shape for x in arrays]
    if shapes[0] != shapes[1]:
        raise ShapeError(f"Predictions of shape {arrays[0].shape} don't go with targets of shape {arrays[1].shape}.")
    first, second = (x.reshape(-1, math.prod(shapes[0][1:])) for x in arrays)
    return first, second


def _align(predictions: Operand, labels: Operand | None) -> tuple[np.ndarray, np.ndarray]:
    """Predictions as (samples,) or (samples, classes), and labels as integers (samples,)."""
    scores, labels = as_array(predictions), as_array(labels)
    given = scores.shape, labels.shape
    scores, labels = (x[..., 0] if x.ndim > 1 and x.shape[-1] == 1 else x for x in (scores, labels))
    whole = labels.astype(np.int64).ravel()
    if (whole != labels.ravel()).any():
        raise ValueError("Labels must be class numbers, but some of these are fractions.")
    if scores.shape[:-1] == labels.shape and scores.ndim:
        _check_range("label", whole, scores.shape[-1])
        return scores.reshape(-1, scores.shape[-1]), whole
    if scores.shape != labels.shape or (scores.ndim > 1 and scores.dtype.kind == "f"):
        raise ShapeError(
            f"Predictions of shape {given[0]} don't go with labels of shape {given[1]}. "
            "Give one-hot labels as class numbers; for a yes or no at each element, flatten both."
        )
    return scores.ravel(), whole


def _check_range(name: str, classes: np.ndarray, count: int) -> None:
    outside = classes[(classes < 0) | (classes >= count)]
    if outside.size:
        raise IndexError(f"The {name} {outside[0]} is outside the range 0 to {count - 1}.")
