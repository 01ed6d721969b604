"""Measures that add up over batches, on the host."""

from __future__ import annotations

import numpy as np

from pangrad.dialects.paddle import metric

__all__ = [
    "Accuracy", "Auc", "EditDistance", "Precision", "Recall",
]  # fmt: skip


class EditDistance:
    """The mean of the distances so far, and the share of them that aren't zero."""

    def __init__(self, name: str | None = None) -> None:
        self.reset()

    def reset(self) -> None:
        self.total_distance, self.seq_num, self.instance_error = 0.0, 0, 0

    def update(self, distances: np.ndarray, seq_num: int | np.ndarray) -> None:
        self.total_distance += np.sum(distances)
        self.seq_num += seq_num
        self.instance_error += seq_num - np.sum(distances == 0)

    def eval(self) -> tuple[float, float]:
        if not self.seq_num:
            raise ValueError("There is no distance before the first update.")
        return self.total_distance / self.seq_num, self.instance_error / float(np.sum(self.seq_num))


class Accuracy:
    """The weighted mean of batches' accuracies."""

    def __init__(self, name: str | None = None) -> None:
        self.reset()

    def reset(self) -> None:
        self.value, self.weight = 0.0, 0.0

    def update(self, value: float | np.ndarray, weight: float) -> None:
        self.value, self.weight = self.value + np.asarray(value) * weight, self.weight + weight

    def eval(self) -> float | np.ndarray:
        if not self.weight:
            raise ValueError("There is no accuracy before the first update.")
        return self.value / self.weight


class Precision(metric.Precision):
    """The share of true cases among those that were predicted."""

    eval = metric.Precision.accumulate


class Recall(metric.Recall):
    """The share of the true cases that were predicted."""

    eval = metric.Recall.accumulate


class Auc(metric.Auc):
    """The area under the ROC curve."""

    eval = metric.Auc.accumulate

    def __init__(self, name: str, curve: str = "ROC", num_thresholds: int = 4095) -> None:
        super().__init__(curve, num_thresholds, name)
