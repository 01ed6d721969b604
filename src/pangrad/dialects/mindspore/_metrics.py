"""Metrics: `clear`, then `update` with each batch, then `eval`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np

from pangrad.core.errors import ShapeError
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.kit import public
from pangrad.dialects.mindspore._arguments import choice
from pangrad.ops.composites import metrics as formulas
from pangrad.train import metrics as engine

__all__ = [
    *("Metric", "Accuracy", "TopKCategoricalAccuracy", "Top1CategoricalAccuracy", "Top5CategoricalAccuracy", "Loss"),
    *("MAE", "MSE", "Precision", "Recall", "F1", "Fbeta", "ConfusionMatrix", "get_metric_fn"),
]


Batch = BaseTensor | np.ndarray | Sequence[object]


class Metric:
    """The base of metrics. A subclass defines `clear`, `update` and `eval`; a call does all three for one batch."""

    indexes: list[int] | None = None

    def clear(self) -> None:
        """Forget all batches."""
        raise NotImplementedError(f"{type(self).__name__} must define clear().")

    def update(self, *inputs: Batch) -> None:
        """Count a batch: usually its predictions, and then its labels."""
        raise NotImplementedError(f"{type(self).__name__} must define update().")

    def eval(self) -> Any:
        """The value over the batches since `clear`."""
        raise NotImplementedError(f"{type(self).__name__} must define eval().")

    def __call__(self, *inputs: Batch) -> Any:
        self.clear()
        self.update(*inputs)
        return self.eval()

    def set_indexes(self, indexes: list[int]) -> Self:
        """Choose which of the inputs of `update` are the predictions and the labels."""
        self.indexes = indexes
        return self

    def _convert_data(self, data: Batch) -> np.ndarray:
        return np.asarray(data)

    def _arrays(self, inputs: tuple[Batch, ...]) -> list[np.ndarray]:
        return [np.asarray(inputs[index]) for index in self.indexes or range(len(inputs))]

    def _scores_and_labels(self, inputs: tuple[Batch, ...]) -> tuple[np.ndarray, np.ndarray]:
        """(samples, classes) and (samples,), given scores with the classes on axis 1, and labels or one-hot rows."""
        scores, labels = self._arrays(inputs)
        if labels.shape == scores.shape and scores.ndim > 1:
            if scores.shape[1] == 1:
                raise ShapeError(
                    f"{type(self).__name__} needs a score for each class, but got one column: {scores.shape}. "
                    "For a yes or no, give the scores of both."
                )
            labels = labels.argmax(1)
        if scores.ndim < 2 or labels.shape != scores.shape[:1] + scores.shape[2:]:
            raise ShapeError(
                f"{type(self).__name__} needs (N, C) scores and (N,) labels: {scores.shape}, {labels.shape}."
            )
        if (wrong := labels[(labels < 0) | (labels >= scores.shape[1])]).size:
            raise ValueError(
                f"{type(self).__name__} got the label {wrong[0]}, but there are {scores.shape[1]} classes."
            )
        return np.moveaxis(scores, 1, -1).reshape(-1, scores.shape[1]), labels.ravel().astype(np.int64)


class _Average(Metric):
    _measure: Callable[..., np.ndarray]  # one value for each sample

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self._mean = engine.Mean()

    def update(self, *inputs: Batch) -> None:
        self._mean.update(self._measure(inputs))

    def eval(self) -> float:
        return float(self._mean.compute())


class Loss(_Average):
    """The mean of the batches' losses."""

    def _measure(self, inputs: tuple[Batch, ...]) -> np.ndarray:
        return np.mean(np.asarray(inputs[0])).reshape(1)


class MAE(_Average):
    """The mean over samples of their summed absolute errors."""

    _power = 1

    def _measure(self, inputs: tuple[Batch, ...]) -> np.ndarray:
        predicted, wanted = (array.astype(np.float64) for array in self._arrays(inputs))
        return (np.abs(wanted.reshape(predicted.shape) - predicted) ** self._power).reshape(len(wanted), -1).sum(1)


class MSE(MAE):
    """The mean over samples of their summed squared errors."""

    _power = 2


class Accuracy(_Average):
    """The share of samples whose highest score is their label's; or, for "multilabel", that are wholly right."""

    def __init__(self, eval_type: str = "classification") -> None:
        super().__init__()
        self._type = choice("Accuracy", "eval_type", eval_type, ("classification", "multilabel"))

    def _measure(self, inputs: tuple[Batch, ...]) -> np.ndarray:
        if self._type == "multilabel":
            predicted, wanted = self._arrays(inputs)
            if predicted.shape != wanted.shape or not (np.isin(predicted, (0, 1)) & np.isin(wanted, (0, 1))).all():
                raise ValueError("A multilabel Accuracy takes zeros and ones, in one shape. Round the scores first.")
            return (predicted == wanted).all(1)
        scores, labels = self._scores_and_labels(inputs)
        return scores.argmax(1) == labels


class TopKCategoricalAccuracy(_Average):
    """The share of samples whose label is among the `k` highest scores."""

    def __init__(self, k: int) -> None:
        super().__init__()
        self.k = k

    def _measure(self, inputs: tuple[Batch, ...]) -> np.ndarray:
        scores, labels = self._scores_and_labels(inputs)
        return formulas.in_top_k(scores, labels, self.k)


class Top1CategoricalAccuracy(TopKCategoricalAccuracy):
    """The share of samples whose label has the highest score."""

    def __init__(self) -> None:
        super().__init__(1)


class Top5CategoricalAccuracy(TopKCategoricalAccuracy):
    """The share of samples whose label is among the five highest scores."""

    def __init__(self) -> None:
        super().__init__(5)


class _Counted(Metric):
    _counts: Any = 0  # (label, prediction)

    def __init__(self, eval_type: str = "classification") -> None:
        choice(type(self).__name__, "eval_type", eval_type, ("classification",))

    def clear(self) -> None:
        self._counts = 0

    def update(self, *inputs: Batch) -> None:
        scores, labels = self._scores_and_labels(inputs)
        batch = engine.ConfusionMatrix(scores.shape[1])
        batch.update(scores, labels)
        self._counts = self._counts + batch.compute()


class Precision(_Counted):
    """For each class, the share of its predictions that were right."""

    def eval(self, average: bool = False) -> np.ndarray | float:
        counts = formulas.outcomes_by_class(self._counts)
        return _perhaps_averaged(formulas.precision(counts.true_positives, counts.false_positives), average)


class Recall(_Counted):
    """For each class, the share of its samples that were found."""

    def eval(self, average: bool = False) -> np.ndarray | float:
        counts = formulas.outcomes_by_class(self._counts)
        return _perhaps_averaged(formulas.recall(counts.true_positives, counts.false_negatives), average)


class Fbeta(_Counted):
    """For each class, the harmonic mean of precision and recall, in which recall counts `beta` times as much."""

    def __init__(self, beta: float) -> None:
        self.beta = beta

    def eval(self, average: bool = False) -> np.ndarray | float:
        return _perhaps_averaged(formulas.f_score(formulas.outcomes_by_class(self._counts), self.beta), average)


def _perhaps_averaged(by_class: np.ndarray, average: bool) -> np.ndarray | float:
    return by_class.mean() if average else by_class


class F1(Fbeta):
    """For each class, the harmonic mean of precision and recall."""

    def __init__(self) -> None:
        super().__init__(1.0)


class ConfusionMatrix(Metric):
    """Counts with a row for each label and a column for each prediction, perhaps as shares."""

    def __init__(self, num_classes: int, normalize: str = "no_norm", threshold: float = 0.5) -> None:
        self.normalize = choice("ConfusionMatrix", "normalize", normalize, ("no_norm", "target", "prediction", "all"))
        self._matrix, self.threshold = engine.ConfusionMatrix(num_classes), threshold

    def clear(self) -> None:
        self._matrix.reset()

    def update(self, *inputs: Batch) -> None:
        predicted, labels = self._arrays(inputs)
        if predicted.ndim == labels.ndim + 1:
            predicted = predicted.argmax(1)
        elif predicted.dtype.kind == "f":
            predicted = predicted >= self.threshold
        self._matrix.update(predicted.ravel().astype(np.int64), labels.ravel().astype(np.int64))

    def eval(self) -> np.ndarray:
        counts = np.asarray(self._matrix.compute(), float)
        if self.normalize == "no_norm":
            return counts
        return formulas.ratio(counts, counts.sum({"target": 1, "prediction": 0}.get(self.normalize), keepdims=True))


_NAMED: dict[str, Callable[..., Metric]] = {
    **{"accuracy": Accuracy, "acc": Accuracy, "precision": Precision, "recall": Recall, "F1": F1, "loss": Loss},
    **{"top_1_accuracy": Top1CategoricalAccuracy, "top_5_accuracy": Top5CategoricalAccuracy, "mae": MAE, "mse": MSE},
    **{"topk": TopKCategoricalAccuracy, "confusion_matrix": ConfusionMatrix},
}


@public
def get_metric_fn(name: str, *args: object, **kwargs: object) -> Metric:
    """A new metric from its name, such as "acc", and its arguments."""
    return _NAMED[choice("get_metric_fn", "name", name, list(_NAMED))](*args, **kwargs)
