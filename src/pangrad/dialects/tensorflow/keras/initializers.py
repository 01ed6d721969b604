"""`keras.initializers`. One with a `seed` gives the same values at each call."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.dialects.tensorflow import random
from pangrad.dialects.tensorflow._framework import basics
from pangrad.dialects.tensorflow._framework.op import Sizes, engine_dtype, op
from pangrad.dialects.tensorflow._framework.shapes import TensorShape, TensorSpec
from pangrad.dialects.tensorflow._framework.tensor import EagerTensor
from pangrad.dialects.tensorflow._ops import arrays
from pangrad.dialects.tensorflow.keras._configs import Configurable, lookups
from pangrad.dialects.tensorflow.keras._state import Settings
from pangrad.nn import init

get, serialize, deserialize = lookups(__name__, "initializer")


class Initializer(Configurable):
    seed: int | None = None
    dtype: Any = None  # 1.x gives it to the constructor

    def __call__(self, shape: Any, dtype: Any = None, **partitioning: Any) -> Any:
        return self._values(TensorShape(shape).as_list(), dtype or self.dtype or Settings.floatx)

    def _values(self, shape: list[int], dtype: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must implement `__call__(shape, dtype=None)`.")

    @property
    def _stream(self) -> Any:
        return None if self.seed is None else [self.seed, 0]

    @classmethod
    def from_config(cls, config: Any) -> Any:
        return cls(**{name: value for name, value in config.items() if name != "dtype"})


class Zeros(Initializer):
    def __init__(self, *, dtype: Any = None) -> None:
        self.dtype = dtype

    def _values(self, shape: list[int], dtype: Any) -> Any:
        return arrays.zeros(shape, dtype)


class Ones(Initializer):
    def __init__(self, *, dtype: Any = None) -> None:
        self.dtype = dtype

    def _values(self, shape: list[int], dtype: Any) -> Any:
        return arrays.ones(shape, dtype)


class Constant(Initializer):
    def __init__(self, value: Any = 0, *, dtype: Any = None) -> None:
        self.value, self.dtype = value, dtype

    def _values(self, shape: list[int], dtype: Any) -> Any:
        return basics.constant(np.asarray(self.value), dtype, shape)


class RandomUniform(Initializer):
    def __init__(self, minval: Any = -0.05, maxval: Any = 0.05, seed: Any = None, *, dtype: Any = None) -> None:
        self.minval, self.maxval, self.seed, self.dtype = minval, maxval, seed, dtype

    def _values(self, shape: list[int], dtype: Any) -> Any:
        return random.uniform(shape, self.minval, self.maxval, dtype, self._stream)


class RandomNormal(Initializer):
    def __init__(self, mean: Any = 0.0, stddev: Any = 0.05, seed: Any = None, *, dtype: Any = None) -> None:
        self.mean, self.stddev, self.seed, self.dtype = mean, stddev, seed, dtype

    def _values(self, shape: list[int], dtype: Any) -> Any:
        return random.normal(shape, self.mean, self.stddev, dtype, self._stream)


class TruncatedNormal(RandomNormal):
    def _values(self, shape: list[int], dtype: Any) -> Any:
        return random.truncated_normal(shape, self.mean, self.stddev, dtype, self._stream)


@op("Initializer", result=lambda shape, dtype, *_: TensorSpec(shape, dtype), stateful=True, gradient=False)
def _drawn(shape: Sizes, dtype: Any, matrix: Any, fill: Any, options: Any, seed: Any) -> Any:
    """Values that the engine's function `fill` draws for the shape `matrix`, which has as many."""
    values = ops.empty(tuple(matrix), dtype=engine_dtype(dtype))
    fill(values, **options, generator=random.generator_for(seed))
    return ops.as_class(ops.reshape(values, tuple(shape)), EagerTensor)


class VarianceScaling(Initializer):
    _DISTRIBUTIONS = ("uniform", "normal", "truncated_normal", "untruncated_normal")

    def __init__(
        self, scale: float = 1.0, mode: str = "fan_in", distribution: str = "truncated_normal", seed: Any = None,
        *, dtype: Any = None,
    ) -> None:  # fmt: skip
        if scale <= 0 or mode not in ("fan_in", "fan_out", "fan_avg") or distribution not in self._DISTRIBUTIONS:
            raise ValueError(
                "VarianceScaling needs a positive scale, the mode fan_in, fan_out or fan_avg, and a distribution "
                f"among {self._DISTRIBUTIONS}, but got {scale}, {mode!r} and {distribution!r}."
            )
        self.scale, self.mode, self.seed, self.dtype = scale, mode, seed, dtype
        self.distribution = "truncated_normal" if distribution == "normal" else distribution

    def _values(self, shape: list[int], dtype: Any) -> Any:
        options = {
            "scale": self.scale,
            "mode": self.mode,
            "distribution": self.distribution.removeprefix("untruncated_"),
        }
        if len(shape) < 2:  # both fans are the size
            options["mode"] = "fan_in"
        matrix = shape if len(shape) > 1 else [math.prod(shape), 1]
        return _drawn(
            shape, dtype, matrix, init.variance_scaling_, options | {"in_axis": -2, "out_axis": -1}, self._stream
        )


def _scaling(name: str, scale: float, mode: str, distribution: str) -> Any:
    def __init__(self: Any, seed: Any = None, *, dtype: Any = None) -> None:
        VarianceScaling.__init__(self, scale, mode, distribution, seed, dtype=dtype)

    return type(name, (VarianceScaling,), {"__init__": __init__, "__module__": __name__})


GlorotUniform = glorot_uniform = _scaling("GlorotUniform", 1.0, "fan_avg", "uniform")
GlorotNormal = glorot_normal = _scaling("GlorotNormal", 1.0, "fan_avg", "truncated_normal")
HeUniform = he_uniform = _scaling("HeUniform", 2.0, "fan_in", "uniform")
HeNormal = he_normal = _scaling("HeNormal", 2.0, "fan_in", "truncated_normal")
LecunUniform = lecun_uniform = _scaling("LecunUniform", 1.0, "fan_in", "uniform")
LecunNormal = lecun_normal = _scaling("LecunNormal", 1.0, "fan_in", "truncated_normal")


class Orthogonal(Initializer):
    def __init__(self, gain: float = 1.0, seed: Any = None, *, dtype: Any = None) -> None:
        self.gain, self.seed, self.dtype = gain, seed, dtype

    def _values(self, shape: list[int], dtype: Any) -> Any:
        if len(shape) < 2:
            raise ValueError(f"Orthogonal needs a shape of at least two axes, not {shape}.")
        matrix = [math.prod(shape[:-1]), shape[-1]]
        return _drawn(shape, dtype, matrix, init.orthogonal_, {"gain": self.gain}, self._stream)


class Identity(Initializer):
    def __init__(self, gain: float = 1.0, *, dtype: Any = None) -> None:
        self.gain, self.dtype = gain, dtype

    def _values(self, shape: list[int], dtype: Any) -> Any:
        if len(shape) != 2:
            raise ValueError(f"Identity needs the shape of a matrix, not {shape}.")
        return arrays.eye(*shape, dtype=dtype) * self.gain


zeros = zero = Zeros
ones = one = Ones
random_uniform = uniform = RandomUniform
random_normal = normal = RandomNormal
constant, truncated_normal, variance_scaling = Constant, TruncatedNormal, VarianceScaling
orthogonal, identity = Orthogonal, Identity
