"""`tf.initializers` of 1.x: Keras' own, with other defaults and a dtype that may be given by position."""

from __future__ import annotations

from typing import Any

import numpy as np

from pangrad.dialects.tensorflow._framework import basics
from pangrad.dialects.tensorflow._framework.annotations import DTypeLike, TensorLike
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._sessions import collections as _collections
from pangrad.dialects.tensorflow.compat.v1._sources import filled
from pangrad.dialects.tensorflow.keras import initializers as _keras

__all__ = [
    "Constant", "Initializer", "Ones", "RandomNormal", "RandomUniform", "TruncatedNormal", "Zeros", "constant",
    "global_variables", "glorot_normal", "glorot_uniform", "he_normal", "he_uniform", "identity", "lecun_normal",
    "lecun_uniform", "local_variables", "ones", "orthogonal", "random_normal", "random_uniform", "tables_initializer",
    "truncated_normal", "uniform_unit_scaling", "variables", "variance_scaling", "zeros",
]  # fmt: skip

Initializer, identity = _keras.Initializer, _keras.Identity
he_uniform, he_normal = _keras.HeUniform, _keras.HeNormal
lecun_uniform, lecun_normal = _keras.LecunUniform, _keras.LecunNormal
global_variables, local_variables = _collections.global_variables_initializer, _collections.local_variables_initializer
variables, tables_initializer = _collections.variables_initializer, _collections.tables_initializer


class Zeros(_keras.Zeros):
    """All zeros."""

    def __init__(self, dtype: DTypeLike | None = None) -> None:
        super().__init__(dtype=dtype)


class Ones(_keras.Ones):
    """All ones."""

    def __init__(self, dtype: DTypeLike | None = None) -> None:
        super().__init__(dtype=dtype)


class Constant(_keras.Constant):
    """The given values. If there are too few for the shape, the last is repeated."""

    def __init__(self, value: TensorLike = 0, dtype: DTypeLike | None = None, verify_shape: bool = False) -> None:
        super().__init__(value, dtype=dtype)
        self.verify_shape = verify_shape

    def _values(self, shape: list[int], dtype: Any) -> Any:
        if self.verify_shape and tuple(shape) != np.asarray(self.value).shape:
            raise TypeError(f"Expected Tensor's shape: {tuple(shape)}, got {np.asarray(self.value).shape}.")
        return basics.constant(filled(self.value, shape), dtype)


class RandomUniform(_keras.RandomUniform):
    """Values that are spread evenly from `minval` up to `maxval`, by default from 0 to 1."""

    def __init__(
        self, minval: float = 0, maxval: float | Any = None, seed: int | None = None, dtype: DTypeLike | None = None
    ) -> None:
        super().__init__(minval, maxval, seed, dtype=dtype)


class RandomNormal(_keras.RandomNormal):
    """Normal values, by default with a standard deviation of 1."""

    def __init__(
        self, mean: float = 0.0, stddev: float = 1.0, seed: int | None = None, dtype: DTypeLike | None = None
    ) -> None:
        super().__init__(mean, stddev, seed, dtype=dtype)


class TruncatedNormal(RandomNormal, _keras.TruncatedNormal):
    """Normal values, of which those beyond two standard deviations are drawn again."""


class VarianceScaling(_keras.VarianceScaling):
    """Random values whose variance is `scale` over the number of a unit's inputs, outputs, or their mean."""

    def __init__(
        self, scale: float = 1.0, mode: str = "fan_in", distribution: str = "truncated_normal", seed: int | None = None,
        dtype: DTypeLike | None = None,
    ) -> None:  # fmt: skip
        super().__init__(scale, mode, distribution, seed, dtype=dtype)


class GlorotUniform(_keras.GlorotUniform):
    """Uniform values with the variance 2 / (fan_in + fan_out)."""

    def __init__(self, seed: int | None = None, dtype: DTypeLike | None = None) -> None:
        super().__init__(seed, dtype=dtype)


class GlorotNormal(_keras.GlorotNormal):
    """Truncated normal values with the variance 2 / (fan_in + fan_out)."""

    def __init__(self, seed: int | None = None, dtype: DTypeLike | None = None) -> None:
        super().__init__(seed, dtype=dtype)


class Orthogonal(_keras.Orthogonal):
    """A random matrix with orthonormal rows or columns, times `gain`."""

    def __init__(self, gain: float = 1.0, seed: int | None = None, dtype: DTypeLike | None = None) -> None:
        super().__init__(gain, seed, dtype=dtype)


@public
def uniform_unit_scaling(
    factor: float = 1.0, seed: int | None = None, dtype: DTypeLike | None = None
) -> _keras.Initializer:
    """An initializer of uniform values that keep the variance of a layer's inputs, times `factor` squared."""
    return variance_scaling(factor**2, "fan_in", "uniform", seed, dtype=dtype)


variance_scaling, orthogonal = VarianceScaling, Orthogonal
glorot_uniform, glorot_normal = GlorotUniform, GlorotNormal
zeros, ones, constant = Zeros, Ones, Constant
random_uniform, random_normal, truncated_normal = RandomUniform, RandomNormal, TruncatedNormal
