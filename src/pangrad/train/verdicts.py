"""What a run's model made of each labelled image, and the scores that follow from that."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pangrad.ops.composites.metrics import Outcomes
from pangrad.train.preprocessing import Labelled
from pangrad.train.runs import Run


class Verdicts(NamedTuple):
    """One entry an image, so that the size doesn't grow with the square of the classes."""

    classes: Sequence[str]
    labels: np.ndarray
    predicted: np.ndarray
    probability: np.ndarray  # of the predicted class
    loss: np.ndarray

    @classmethod
    def of(cls, run: Run, dataset: Labelled) -> Verdicts:
        batches = [
            (labels, scores.argmax(1), np.exp(scores.max(1)), -scores[np.arange(len(labels)), labels])
            for scores, labels in run.log_probabilities(dataset)
        ]
        return cls(run.classes, *map(np.concatenate, zip(*batches, strict=True)))

    def mistakes(self) -> list[int]:
        """The places of the wrong answers, the surest first."""
        wrong = np.flatnonzero(self.labels != self.predicted)
        return wrong[np.argsort(-self.probability[wrong], kind="stable")].tolist()

    def outcomes(self) -> Outcomes[np.ndarray]:
        """Of each class against the rest."""
        hits = self.by_class(self.labels[self.labels == self.predicted])
        alarms, misses = self.by_class(self.predicted) - hits, self.by_class(self.labels) - hits
        return Outcomes(hits, len(self.labels) - hits - alarms - misses, alarms, misses)

    def by_class(self, numbers: np.ndarray) -> np.ndarray:
        return np.bincount(numbers, minlength=len(self.classes))

    def most_confused(self, most: int) -> list[int]:
        """The classes of the commonest mistakes, in order. All, if there are no more than `most`."""
        if len(self.classes) <= most:
            return list(range(len(self.classes)))
        wrong = self.labels != self.predicted
        pairs, counts = np.unique(np.stack([self.labels[wrong], self.predicted[wrong]], 1), axis=0, return_counts=True)
        ranked = [*pairs[np.argsort(-counts, kind="stable")].ravel().tolist(), *range(most)]
        return sorted(list(dict.fromkeys(ranked))[:most])

    def confusion(self, among: Sequence[int]) -> np.ndarray:
        """Counts with a row for each of these true classes, and a column for each of them as predicted."""
        places = np.full(len(self.classes), -1)
        places[list(among)] = np.arange(len(among))
        counts = np.zeros((len(among) + 1, len(among) + 1), np.int64)  # the last row and column take the others
        np.add.at(counts, (places[self.labels], places[self.predicted]), 1)
        return counts[:-1, :-1]
