"""`keras.constraints`: what an optimizer does to a weight after each step."""

from __future__ import annotations

from typing import Any

from pangrad.dialects import tensorflow as _tf
from pangrad.dialects.tensorflow.keras._configs import Configurable, lookups
from pangrad.dialects.tensorflow.keras._state import Settings

get, serialize, deserialize = lookups(__name__, "constraint")


class Constraint(Configurable):
    def __call__(self, w: Any) -> Any:
        return w


class NonNeg(Constraint):
    def __call__(self, w: Any) -> Any:
        return _tf.maximum(w, 0)


def _with_norms_between(w: Any, low: float, high: float, axis: Any, rate: float = 1.0) -> Any:
    norms = _tf.sqrt(_tf.reduce_sum(_tf.square(w), axis, keepdims=True))
    wanted = rate * _tf.clip_by_value(norms, low, high) + (1 - rate) * norms
    return w * (wanted / (Settings.epsilon + norms))


class MaxNorm(Constraint):
    def __init__(self, max_value: float = 2, axis: Any = 0) -> None:
        self.max_value, self.axis = max_value, axis

    def __call__(self, w: Any) -> Any:
        return _with_norms_between(w, 0, self.max_value, self.axis)


class UnitNorm(Constraint):
    def __init__(self, axis: Any = 0) -> None:
        self.axis = axis

    def __call__(self, w: Any) -> Any:
        return _with_norms_between(w, 1, 1, self.axis)


class MinMaxNorm(Constraint):
    def __init__(self, min_value: float = 0.0, max_value: float = 1.0, rate: float = 1.0, axis: Any = 0) -> None:
        self.min_value, self.max_value, self.rate, self.axis = min_value, max_value, rate, axis

    def __call__(self, w: Any) -> Any:
        return _with_norms_between(w, self.min_value, self.max_value, self.axis, self.rate)


max_norm = maxnorm = MaxNorm
non_neg = nonneg = NonNeg
unit_norm = unitnorm = UnitNorm
min_max_norm = MinMaxNorm
