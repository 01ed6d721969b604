"""`tf.initializers` of 1.x: Keras' own, with other defaults and a dtype that may be given by position."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from pangrad.dialects.tensorflow._framework import basics
from pangrad.dialects.tensorflow.compat.v1 import _collections
from pangrad.dialects.tensorflow.keras import initializers as _keras

Initializer, orthogonal, identity = _keras.Initializer, _keras.Orthogonal, _keras.Identity
glorot_uniform, glorot_normal = _keras.GlorotUniform, _keras.GlorotNormal
he_uniform, he_normal, variance_scaling = _keras.HeUniform, _keras.HeNormal, _keras.VarianceScaling
lecun_uniform, lecun_normal = _keras.LecunUniform, _keras.LecunNormal
global_variables, local_variables = _collections.global_variables_initializer, _collections.local_variables_initializer
variables, tables_initializer = _collections.variables_initializer, _collections.tables_initializer


class Zeros(_keras.Zeros):
    def __init__(self, dtype: Any = None) -> None:
        super().__init__(dtype=dtype)


class Ones(_keras.Ones):
    def __init__(self, dtype: Any = None) -> None:
        super().__init__(dtype=dtype)


def _filled(value: Any, shape: Any) -> np.ndarray:
    """The values in this shape. If there are too few, the last is repeated."""
    flat, size = np.ravel(value), math.prod(shape)
    if flat.size > size:
        raise ValueError(f"Too many elements provided. Needed at most {size}, but received {flat.size}")
    return np.pad(flat, (0, size - flat.size), "edge" if flat.size else "constant").reshape(shape)


class Constant(_keras.Constant):
    def __init__(self, value: Any = 0, dtype: Any = None, verify_shape: bool = False) -> None:
        super().__init__(value, dtype=dtype)
        self.verify_shape = verify_shape

    def _values(self, shape: list[int], dtype: Any) -> Any:
        if self.verify_shape and tuple(shape) != np.shape(self.value):
            raise TypeError(f"Expected Tensor's shape: {tuple(shape)}, got {np.shape(self.value)}.")
        return basics.constant(_filled(self.value, shape), dtype)


class RandomUniform(_keras.RandomUniform):
    def __init__(self, minval: Any = 0, maxval: Any = None, seed: Any = None, dtype: Any = None) -> None:
        super().__init__(minval, maxval, seed, dtype=dtype)


class RandomNormal(_keras.RandomNormal):
    def __init__(self, mean: Any = 0.0, stddev: Any = 1.0, seed: Any = None, dtype: Any = None) -> None:
        super().__init__(mean, stddev, seed, dtype=dtype)


class TruncatedNormal(RandomNormal, _keras.TruncatedNormal):
    pass


def uniform_unit_scaling(factor: float = 1.0, seed: Any = None, dtype: Any = None) -> Any:
    return variance_scaling(factor**2, "fan_in", "uniform", seed, dtype=dtype)


zeros, ones, constant = Zeros, Ones, Constant
random_uniform, random_normal, truncated_normal = RandomUniform, RandomNormal, TruncatedNormal
