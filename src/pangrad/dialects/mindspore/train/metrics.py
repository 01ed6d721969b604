"""Metrics: `clear`, then `update` with each batch, then `eval`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Self

import numpy as np

from pangrad.core.errors import ShapeError
from pangrad.dialects.mindspore._arguments import choice
from pangrad.train import metrics as engine

__all__ = [
    *("Metric", "Accuracy", "TopKCategoricalAccuracy", "Top1CategoricalAccuracy", "Top5CategoricalAccuracy", "Loss"),
    *("MAE", "MSE", "Precision", "Recall", "F1", "Fbeta", "ConfusionMatrix", "get_metric_fn"),
]


class Metric:
    indexes: list[int] | None = None

    def clear(self) -> None:
        raise NotImplementedError(f"{type(self).__name__} must define clear().")

    def update(self, *inputs: Any) -> None:
        raise NotImplementedError(f"{type(self).__name__} must define update().")

    def eval(self) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define eval().")

    def __call__(self, *inputs: Any) -> Any:
        self.clear()
        self.update(*inputs)
        return self.eval()

    def set_indexes(self, indexes: list[int]) -> Self:
        self.indexes = indexes
        return self

    def _convert_data(self, data: Any) -> np.ndarray:
        return np.asarray(data)

    def _arrays(self, inputs: tuple[Any, ...]) -> list[np.ndarray]:
        return [np.asarray(inputs[index]) for index in self.indexes or range(len(inputs))]

    def _scores_and_labels(self, inputs: tuple[Any, ...]) -> tuple[np.ndarray, np.ndarray]:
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

    def update(self, *inputs: Any) -> None:
        self._mean.update(self._measure(inputs))

    def eval(self) -> float:
        return float(self._mean.compute())


class Loss(_Average):
    def _measure(self, inputs: tuple[Any, ...]) -> np.ndarray:
        return np.mean(inputs[0].asnumpy() if hasattr(inputs[0], "asnumpy") else inputs[0]).reshape(1)


class MAE(_Average):
    _power = 1

    def _measure(self, inputs: tuple[Any, ...]) -> np.ndarray:
        predicted, wanted = (array.astype(np.float64) for array in self._arrays(inputs))
        return (np.abs(wanted.reshape(predicted.shape) - predicted) ** self._power).reshape(len(wanted), -1).sum(1)


class MSE(MAE):
    _power = 2


class Accuracy(_Average):
    def __init__(self, eval_type: str = "classification") -> None:
        super().__init__()
        self._type = choice("Accuracy", "eval_type", eval_type, ("classification", "multilabel"))

    def _measure(self, inputs: tuple[Any, ...]) -> np.ndarray:
        if self._type == "multilabel":
            predicted, wanted = self._arrays(inputs)
            if predicted.shape != wanted.shape or not (np.isin(predicted, (0, 1)) & np.isin(wanted, (0, 1))).all():
                raise ValueError("A multilabel Accuracy takes zeros and ones, in one shape. Round the scores first.")
            return (predicted == wanted).all(1)
        scores, labels = self._scores_and_labels(inputs)
        return scores.argmax(1) == labels


class TopKCategoricalAccuracy(_Average):
    def __init__(self, k: int) -> None:
        super().__init__()
        self.k = k

    def _measure(self, inputs: tuple[Any, ...]) -> np.ndarray:
        scores, labels = self._scores_and_labels(inputs)
        return (np.argsort(-scores, axis=1)[:, : self.k] == labels[:, None]).any(1)


class Top1CategoricalAccuracy(TopKCategoricalAccuracy):
    def __init__(self) -> None:
        super().__init__(1)


class Top5CategoricalAccuracy(TopKCategoricalAccuracy):
    def __init__(self) -> None:
        super().__init__(5)


class _Counted(Metric):
    _counts: Any = 0  # (label, prediction)

    def __init__(self, eval_type: str = "classification") -> None:
        choice(type(self).__name__, "eval_type", eval_type, ("classification",))

    def clear(self) -> None:
        self._counts = 0

    def update(self, *inputs: Any) -> None:
        scores, labels = self._scores_and_labels(inputs)
        batch = engine.ConfusionMatrix(scores.shape[1])
        batch.update(scores, labels)
        self._counts = self._counts + batch.compute()

    def _hits_over(self, totals: np.ndarray, average: bool) -> Any:
        ratios = np.diag(self._counts) / np.maximum(totals, np.finfo(float).tiny)
        return ratios.mean() if average else ratios


class Precision(_Counted):
    def eval(self, average: bool = False) -> Any:
        return self._hits_over(self._counts.sum(0), average)


class Recall(_Counted):
    def eval(self, average: bool = False) -> Any:
        return self._hits_over(self._counts.sum(1), average)


class Fbeta(_Counted):
    def __init__(self, beta: float) -> None:
        self.beta = beta

    def eval(self, average: bool = False) -> Any:
        weight = self.beta**2
        return self._hits_over((weight * self._counts.sum(1) + self._counts.sum(0)) / (1 + weight), average)


class F1(Fbeta):
    def __init__(self) -> None:
        super().__init__(1.0)


class ConfusionMatrix(Metric):
    def __init__(self, num_classes: int, normalize: str = "no_norm", threshold: float = 0.5) -> None:
        self.normalize = choice("ConfusionMatrix", "normalize", normalize, ("no_norm", "target", "prediction", "all"))
        self._matrix, self.threshold = engine.ConfusionMatrix(num_classes), threshold

    def clear(self) -> None:
        self._matrix.reset()

    def update(self, *inputs: Any) -> None:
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
        return counts / np.maximum(counts.sum({"target": 1, "prediction": 0}.get(self.normalize), keepdims=True), 1)


_NAMED: dict[str, Callable[..., Metric]] = {
    **{"accuracy": Accuracy, "acc": Accuracy, "precision": Precision, "recall": Recall, "F1": F1, "loss": Loss},
    **{"top_1_accuracy": Top1CategoricalAccuracy, "top_5_accuracy": Top5CategoricalAccuracy, "mae": MAE, "mse": MSE},
    **{"topk": TopKCategoricalAccuracy, "confusion_matrix": ConfusionMatrix},
}


def get_metric_fn(name: str, *args: Any, **kwargs: Any) -> Metric:
    return _NAMED[choice("get_metric_fn", "name", name, list(_NAMED))](*args, **kwargs)
