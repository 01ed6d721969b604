"""Metrics that gather over batches."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.errors import ShapeError, UnsupportedError
from pangrad.dialects.paddle._declaring import public
from pangrad.dialects.paddle._tensor import Tensor, own
from pangrad.ops.composites import metrics

__all__ = ["Accuracy", "Auc", "Metric", "Precision", "Recall", "accuracy"]


class Metric:
    """The base of metrics.

    `Model` passes the outputs and labels to `compute`, and its results, as arrays, to `update`.
    """

    def reset(self) -> None:
        raise NotImplementedError(f"{type(self).__name__} needs a reset method.")

    def update(self, *args: Any) -> object:
        raise NotImplementedError(f"{type(self).__name__} needs an update method.")

    def accumulate(self) -> Any:
        raise NotImplementedError(f"{type(self).__name__} needs an accumulate method.")

    def name(self) -> str | list[str]:
        raise NotImplementedError(f"{type(self).__name__} needs a name method.")

    def compute(self, *args: Any) -> object:
        return args


def _hits(scores: Tensor, label: Tensor, k: int) -> Tensor:
    """(..., k): 1 where the class with that rank is the label, which may be a column or one-hot."""
    if label.ndim < scores.ndim:
        label = ops.expand_dims(label, -1)
    elif label.shape[-1] != 1:
        label = ops.argmax(label, axis=-1, keepdims=True)
    if label.shape[:-1] != scores.shape[:-1]:
        raise ShapeError(f"Scores of shape {scores.shape} need a label for each row, not shape {label.shape}.")
    scores = ops.detach(scores)
    best = ops.argmax(scores, axis=-1, keepdims=True) if k == 1 else ops.top_k(scores, min(k, scores.shape[-1]))[1]
    return own(ops.astype(ops.equal(best, label), dtypes.float32))


@public
def accuracy(input: Tensor, label: Tensor, k: int = 1) -> Tensor:
    """The share of samples whose label is among the `k` highest scores."""
    return ops.mean(ops.sum(_hits(input, label, k), axis=-1))


class Accuracy(Metric):
    """The share of samples whose label is among the k highest scores, for each k in `topk`.

    model.prepare(optimizer, CrossEntropyLoss(), Accuracy(topk=(1, 5)))
    """

    def __init__(self, topk: Sequence[int] = (1,), name: str | None = None) -> None:
        self.topk, self.maxk, name = topk, max(topk), name or "acc"
        self._name = [name] if self.maxk == 1 else [f"{name}_top{k}" for k in topk]
        self.reset()

    def reset(self) -> None:
        self.total, self.count = np.zeros(len(self.topk)), 0

    def compute(self, *args: Tensor) -> Tensor:
        return _hits(args[0], args[1], self.maxk)

    def update(self, *args: np.ndarray) -> float | list[float]:
        correct = np.asarray(args[0])
        hits, count = np.array([correct[..., :k].sum() for k in self.topk], float), math.prod(correct.shape[:-1])
        self.total += hits
        self.count += count
        return self._shares(hits, count)

    def accumulate(self) -> Any:
        return self._shares(self.total, self.count)

    def name(self) -> list[str]:
        return self._name

    @staticmethod
    def _shares(hits: np.ndarray, count: int) -> float | list[float]:
        shares = list(metrics.ratio(hits, np.array(count)))
        return shares[0] if len(shares) == 1 else shares


class _Binary(Metric):
    """Counts of true and false positives and false negatives, from the probabilities of class 1."""

    def __init__(self, name: str | None = None) -> None:
        self._name = name or type(self).__name__.lower()
        self.reset()

    def reset(self) -> None:
        self.tp = self.fp = self.fn = 0

    def _rounded(self, probabilities: np.ndarray) -> np.ndarray:
        return np.rint(probabilities)

    def update(self, *args: np.ndarray) -> None:
        said, true = self._rounded(np.ravel(args[0])) == 1, np.ravel(args[1]) == 1
        if said.shape != true.shape:
            raise ShapeError(f"{self._name} needs one probability for each of {true.size} labels, not {said.size}.")
        counts = metrics.outcomes(true, said)
        self.tp += int(counts.true_positives)
        self.fp += int(counts.false_positives)
        self.fn += int(counts.false_negatives)

    def name(self) -> str:
        return self._name


class Precision(_Binary):
    """Of the samples with a probability of at least a half, the share that are positive."""

    def _rounded(self, probabilities: np.ndarray) -> np.ndarray:
        return np.floor(probabilities + 0.5)  # unlike Recall, it takes a half as positive

    def accumulate(self) -> float:
        return float(metrics.precision(np.array(self.tp), np.array(self.fp)))


class Recall(_Binary):
    """Of the positive samples, the share with a probability above a half."""

    def accumulate(self) -> float:
        return float(metrics.recall(np.array(self.tp), np.array(self.fn)))


class Auc(Metric):
    """The area under the ROC curve, from (batch, 2) probabilities that are counted in buckets."""

    def __init__(self, curve: str = "ROC", num_thresholds: int = 4095, name: str = "auc") -> None:
        if curve != "ROC":
            raise UnsupportedError(f"Auc computes the ROC curve, not {curve!r}.")
        self._thresholds, self._name = num_thresholds, name
        self.reset()

    def reset(self) -> None:
        self._counts = np.zeros((2, self._thresholds + 1))

    def update(self, preds: ArrayLike, labels: ArrayLike) -> None:
        buckets = (np.asarray(preds)[:, 1] * self._thresholds).astype(int)
        if buckets.size and not 0 <= buckets.min() <= buckets.max() <= self._thresholds:
            raise ValueError("Auc takes probabilities, from 0 to 1; apply softmax first.")
        np.add.at(self._counts, ((np.ravel(labels) != 0).astype(int), buckets), 1)

    def accumulate(self) -> float:
        return float(metrics.ranking_area(*self._counts))

    def name(self) -> str:
        return self._name
