"""`keras.constraints`: what an optimizer does to a weight after each step."""

from __future__ import annotations

import numpy as np

from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow.keras._configs import Catalog, Configurable, serialized
from pangrad.dialects.tensorflow.keras._kinds import AnyTensor, Axes, CustomObjects, Identifier, Options, Penalty
from pangrad.dialects.tensorflow.keras._state import Settings

__all__ = [
    "Constraint", "NonNeg", "MaxNorm", "UnitNorm", "MinMaxNorm", "max_norm", "maxnorm", "non_neg", "nonneg",
    "unit_norm", "unitnorm", "min_max_norm", "get", "serialize", "deserialize", "RadialConstraint", "radial_constraint",
]  # fmt: skip

_catalog = Catalog("constraints", "constraint")


class Constraint(Configurable):
    """The base of constraints. A subclass's `__call__(w)` gives the values that a weight may keep."""

    def __call__(self, w: AnyTensor) -> tf.Tensor:
        return w


class NonNeg(Constraint):
    """No value stays below 0."""

    def __call__(self, w: AnyTensor) -> tf.Tensor:
        return tf.maximum(w, 0)


def _with_norms_between(w: AnyTensor, low: float, high: float, axis: Axes, rate: float = 1.0) -> Tensor:
    norms = tf.sqrt(tf.reduce_sum(tf.square(w), axis, keepdims=True))
    wanted = rate * tf.clip_by_value(norms, low, high) + (1 - rate) * norms
    return w * (wanted / (Settings.epsilon + norms))


class MaxNorm(Constraint):
    """No norm along `axis` stays above `max_value`."""

    def __init__(self, max_value: float = 2, axis: Axes = 0) -> None:
        self.max_value, self.axis = max_value, axis

    def __call__(self, w: AnyTensor) -> tf.Tensor:
        return _with_norms_between(w, 0, self.max_value, self.axis)


class UnitNorm(Constraint):
    """Each norm along `axis` becomes 1."""

    def __init__(self, axis: Axes = 0) -> None:
        self.axis = axis

    def __call__(self, w: AnyTensor) -> tf.Tensor:
        return _with_norms_between(w, 1, 1, self.axis)


class MinMaxNorm(Constraint):
    """Each norm along `axis` moves, by the share `rate`, to between the two values."""

    def __init__(self, min_value: float = 0.0, max_value: float = 1.0, rate: float = 1.0, axis: Axes = 0) -> None:
        self.min_value, self.max_value, self.rate, self.axis = min_value, max_value, rate, axis

    def __call__(self, w: AnyTensor) -> tf.Tensor:
        return _with_norms_between(w, self.min_value, self.max_value, self.axis, self.rate)


class RadialConstraint(Constraint):
    """Each square ring of a kernel's window takes one value from the diagonal."""

    def __call__(self, w: AnyTensor) -> tf.Tensor:
        if w.shape.rank != 4 or w.shape[0] != w.shape[1]:
            raise ValueError(f"RadialConstraint needs the kernel of a square window, not the shape {w.shape}.")
        side = w.shape[0]
        distances = np.abs(np.arange(side) - (side - 1) / 2).astype(int)
        sources = np.maximum.outer(distances, distances) + side // 2 - side % 2
        sources[np.ix_(distances == 0, distances == 0)] = max(side // 2 - 1, 0)
        return tf.gather_nd(w, np.stack([sources, sources], -1))


radial_constraint = RadialConstraint
max_norm = maxnorm = MaxNorm
non_neg = nonneg = NonNeg
unit_norm = unitnorm = UnitNorm
min_max_norm = MinMaxNorm


@public
def get(identifier: Identifier) -> Penalty | None:
    """The constraint that a name or a config stands for. One that is ready, or None, is returned as it is."""
    return _catalog.get(identifier)


@public
def serialize(constraint: object, use_legacy_format: bool = False) -> str | Options | None:
    """The config or name from which `deserialize` makes this constraint again."""
    return serialized(constraint, use_legacy_format)


@public(hints=("use_legacy_format",))
def deserialize(
    config: Identifier, custom_objects: CustomObjects = None, use_legacy_format: bool = False
) -> Penalty | None:
    """The constraint that a config of either format, or a name, stands for."""
    return _catalog.deserialize(config, custom_objects)
