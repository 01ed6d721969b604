"""`keras.wrappers.scikit_learn`, which Keras had until 2.12: models as estimators for scikit-learn's searches."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Self

import numpy as np

from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow.keras import losses
from pangrad.dialects.tensorflow.keras._kinds import Data, Options
from pangrad.dialects.tensorflow.keras._models import Model
from pangrad.dialects.tensorflow.keras.utils import to_categorical

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from sklearn.utils import Tags

    from pangrad.dialects.tensorflow.keras.callbacks import History

__all__ = ["KerasClassifier", "KerasRegressor"]


class _Estimator:
    def __init__(self, build_fn: Callable[..., Model] | None = None, **sk_params: object) -> None:
        """`build_fn` makes a compiled model; a subclass may have `__call__` in its place.

        Each of the `sk_params` goes to those of `build_fn`, `fit`, `predict` and `evaluate` that name it.
        """
        self.build_fn = build_fn
        self.sk_params: Options = {}
        self.set_params(**sk_params)

    def _builder(self) -> Callable[..., Model]:
        if callable(builder := self.build_fn or self):
            return builder
        raise TypeError(f"{type(self).__name__} needs a `build_fn`, or a `__call__` that makes the model.")

    def _options_for(self, function: Callable[..., object], given: Options) -> Options:
        taken = inspect.signature(function).parameters
        return {name: value for name, value in self.sk_params.items() if name in taken} | given

    @hints("deep")
    def get_params(self, deep: bool = True) -> Options:
        return self.sk_params | {"build_fn": self.build_fn}

    def set_params(self, **params: object) -> Self:
        takers = self._builder(), Model.fit, Model.predict, Model.evaluate
        if unknown := set(params).difference(*(inspect.signature(each).parameters for each in takers)):
            raise ValueError(f"{min(unknown)} is not a legal parameter")
        self.sk_params |= params
        return self

    def _targets(self, y: ArrayLike) -> np.ndarray:
        return np.asarray(y)

    def fit(self, x: Data, y: ArrayLike, **kwargs: object) -> History:
        """Train a new model."""
        self.model = self._builder()(**self._options_for(self._builder(), {}))
        return self.model.fit(x, self._targets(y), **self._options_for(Model.fit, kwargs))

    def _outputs(self, x: Data, given: Options) -> np.ndarray:
        return self.model.predict(x, **self._options_for(Model.predict, given))

    def _measures(self, x: Data, y: ArrayLike, given: Options) -> dict[str, float]:
        return self.model.evaluate(x, self._targets(y), **self._options_for(Model.evaluate, given), return_dict=True)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model")

    def __sklearn_tags__(self) -> Tags:
        """As Keras' wrappers, it is no classifier to scikit-learn, whose folds are therefore not stratified."""
        from sklearn.utils import Tags, TargetTags

        return Tags(estimator_type=None, target_tags=TargetTags(required=True))


class KerasClassifier(_Estimator):
    """A model that tells classes apart. Its `score` is the accuracy, with which it must be compiled.

    cross_val_score(KerasClassifier(make_model, epochs=10, verbose=0), x, y)
    """

    def fit(self, x: Data, y: ArrayLike, **kwargs: object) -> History:
        """`y` has a label of any kind for each sample, or a one-hot row."""
        labels = np.asarray(y)
        self.classes_ = np.arange(labels.shape[1]) if labels.ndim == 2 and labels.shape[1] > 1 else np.unique(labels)
        self.n_classes_ = len(self.classes_)
        return super().fit(x, labels, **kwargs)

    def _targets(self, y: ArrayLike) -> np.ndarray:
        numbers, loss = np.searchsorted(self.classes_, y), losses.get(vars(self.model)["loss"])
        wants_rows = getattr(loss, "fn", loss) is losses.categorical_crossentropy
        return to_categorical(numbers, self.n_classes_) if wants_rows and numbers.ndim == 1 else numbers

    def predict_proba(self, x: Data, **kwargs: object) -> np.ndarray:
        """A column for each class, even if the model has one output for two."""
        shares = self._outputs(x, kwargs)
        return np.hstack([1 - shares, shares]) if shares.shape[1] == 1 else shares

    def predict(self, x: Data, **kwargs: object) -> np.ndarray:
        """The labels: as a column, if the model has one output."""
        shares = self._outputs(x, kwargs)
        return self.classes_[shares.argmax(-1) if shares.shape[-1] > 1 else (shares > 0.5).astype(int)]

    def score(self, x: Data, y: ArrayLike, **kwargs: object) -> float:
        measures = self._measures(x, y, kwargs)
        if (accuracy := measures.get("accuracy", measures.get("acc"))) is None:
            raise ValueError('The model computes no accuracy: compile it with `metrics=["accuracy"]`.')
        return accuracy


class KerasRegressor(_Estimator):
    """A model that predicts numbers. Its `score` is the negative loss."""

    def predict(self, x: Data, **kwargs: object) -> np.ndarray:
        return np.squeeze(self._outputs(x, kwargs))

    def score(self, x: Data, y: ArrayLike, **kwargs: object) -> float:
        return -self._measures(x, y, kwargs)["loss"]
