"""`keras.initializers`. One with a `seed` gives the same values at each call."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from pangrad import ops
from pangrad.core.errors import UnsupportedError
from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow import random
from pangrad.dialects.tensorflow._framework import basics
from pangrad.dialects.tensorflow._framework.annotations import DTypeLike, ShapeLike, TensorLike
from pangrad.dialects.tensorflow._framework.op import Sizes, engine_dtype, op, public
from pangrad.dialects.tensorflow._framework.seeds import generator_for
from pangrad.dialects.tensorflow._framework.shapes import TensorShape, TensorSpec
from pangrad.dialects.tensorflow._framework.tensor import EagerTensor, Tensor
from pangrad.dialects.tensorflow._ops import arrays
from pangrad.dialects.tensorflow.keras._configs import Catalog, Configurable, serialized
from pangrad.dialects.tensorflow.keras._kinds import AnyDType, Config, CustomObjects, Identifier, Options, Shape
from pangrad.dialects.tensorflow.keras._state import Settings
from pangrad.nn import init

if TYPE_CHECKING:
    pass

__all__ = [
    "Initializer", "Zeros", "Ones", "Constant", "RandomUniform", "RandomNormal", "TruncatedNormal", "VarianceScaling",
    "GlorotUniform", "GlorotNormal", "HeUniform", "HeNormal", "LecunUniform", "LecunNormal", "Orthogonal", "Identity",
    "zeros", "zero", "ones", "one", "random_uniform", "uniform", "random_normal", "normal", "constant",
    "truncated_normal", "variance_scaling", "orthogonal", "identity", "glorot_uniform", "glorot_normal", "he_uniform",
    "he_normal", "lecun_uniform", "lecun_normal", "get", "serialize", "deserialize",
]  # fmt: skip

_catalog = Catalog("initializers", "initializer")


class Initializer(Configurable):
    """The base of initializers. A subclass's `__call__(shape, dtype=None)` gives a weight's first values."""

    seed: int | None = None
    dtype: DTypeLike | None = None  # 1.x gives it to the constructor

    @hints("partition_info", "partition_offset")
    def __call__(
        self, shape: ShapeLike, dtype: AnyDType = None, *, partition_info: object = None, partition_shape: Shape = None,
        partition_offset: object = None,
    ) -> Tensor:  # fmt: skip
        if partition_shape is not None:
            raise UnsupportedError("pangrad's initializers make whole variables, not partitions.")
        return self._values(TensorShape(shape).as_list(), dtype or self.dtype or Settings.floatx)

    def _values(self, shape: list[int], dtype: AnyDType) -> Tensor:
        raise NotImplementedError(f"{type(self).__name__} must implement `__call__(shape, dtype=None)`.")

    @property
    def _stream(self) -> list[int] | None:
        return None if self.seed is None else [self.seed, 0]

    @classmethod
    def from_config(cls, config: Config) -> Self:
        return cls(**{name: value for name, value in config.items() if name != "dtype"})


class Zeros(Initializer):
    """All zeros."""

    def __init__(self, *, dtype: AnyDType = None) -> None:
        self.dtype = dtype

    def _values(self, shape: list[int], dtype: AnyDType) -> Tensor:
        return arrays.zeros(shape, dtype)


class Ones(Initializer):
    """All ones."""

    def __init__(self, *, dtype: AnyDType = None) -> None:
        self.dtype = dtype

    def _values(self, shape: list[int], dtype: AnyDType) -> Tensor:
        return arrays.ones(shape, dtype)


class Constant(Initializer):
    """One number for all places, or an array with a value for each."""

    def __init__(self, value: TensorLike = 0, *, dtype: AnyDType = None) -> None:
        self.value, self.dtype = value, dtype

    def _values(self, shape: list[int], dtype: AnyDType) -> Tensor:
        return basics.constant(np.asarray(self.value), dtype, shape)


class RandomUniform(Initializer):
    """Uniform values from `minval` up to `maxval`."""

    def __init__(
        self, minval: float = -0.05, maxval: float = 0.05, seed: int | None = None, *, dtype: AnyDType = None
    ) -> None:
        self.minval, self.maxval, self.seed, self.dtype = minval, maxval, seed, dtype

    def _values(self, shape: list[int], dtype: AnyDType) -> Tensor:
        return random.uniform(shape, self.minval, self.maxval, dtype, self._stream)


class RandomNormal(Initializer):
    """Normal values."""

    def __init__(
        self, mean: float = 0.0, stddev: float = 0.05, seed: int | None = None, *, dtype: AnyDType = None
    ) -> None:
        self.mean, self.stddev, self.seed, self.dtype = mean, stddev, seed, dtype

    def _values(self, shape: list[int], dtype: AnyDType) -> Tensor:
        return random.normal(shape, self.mean, self.stddev, dtype, self._stream)


class TruncatedNormal(RandomNormal):
    """Normal values, none of them more than two standard deviations from the mean."""

    def _values(self, shape: list[int], dtype: AnyDType) -> Tensor:
        return random.truncated_normal(shape, self.mean, self.stddev, dtype, self._stream)


@op("Initializer", result=lambda shape, dtype, *_: TensorSpec(shape, dtype), stateful=True, gradient=False)
def _drawn(
    shape: Sizes,
    dtype: DTypeLike,
    matrix: Sequence[int],
    fill: Callable[..., object],
    options: Mapping[str, object],
    seed: list[int] | None,
) -> Tensor:
    """Values that the engine's function `fill` draws for the shape `matrix`, which has as many."""
    values = ops.empty(tuple(matrix), dtype=engine_dtype(dtype))
    fill(values, **options, generator=generator_for(seed))
    return ops.as_class(ops.reshape(values, tuple(shape)), EagerTensor)


class VarianceScaling(Initializer):
    """Random values whose variance is `scale` over the number of a unit's inputs, outputs, or their mean."""

    _DISTRIBUTIONS = ("uniform", "normal", "truncated_normal", "untruncated_normal")

    def __init__(
        self, scale: float = 1.0, mode: str = "fan_in", distribution: str = "truncated_normal", seed: int | None = None,
        *, dtype: AnyDType = None,
    ) -> None:  # fmt: skip
        if scale <= 0 or mode not in ("fan_in", "fan_out", "fan_avg") or distribution not in self._DISTRIBUTIONS:
            raise ValueError(
                "VarianceScaling needs a positive scale, the mode fan_in, fan_out or fan_avg, and a distribution "
                f"among {self._DISTRIBUTIONS}, but got {scale}, {mode!r} and {distribution!r}."
            )
        self.scale, self.mode, self.seed, self.dtype = scale, mode, seed, dtype
        self.distribution = "truncated_normal" if distribution == "normal" else distribution

    def _values(self, shape: list[int], dtype: AnyDType) -> Tensor:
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


class GlorotUniform(VarianceScaling):
    """Uniform values with the variance 2 / (fan_in + fan_out)."""

    def __init__(self, seed: int | None = None, *, dtype: AnyDType = None) -> None:
        super().__init__(1.0, "fan_avg", "uniform", seed, dtype=dtype)


class GlorotNormal(VarianceScaling):
    """Truncated normal values with the variance 2 / (fan_in + fan_out)."""

    def __init__(self, seed: int | None = None, *, dtype: AnyDType = None) -> None:
        super().__init__(1.0, "fan_avg", "truncated_normal", seed, dtype=dtype)


class HeUniform(VarianceScaling):
    """Uniform values with the variance 2 / fan_in."""

    def __init__(self, seed: int | None = None, *, dtype: AnyDType = None) -> None:
        super().__init__(2.0, "fan_in", "uniform", seed, dtype=dtype)


class HeNormal(VarianceScaling):
    """Truncated normal values with the variance 2 / fan_in."""

    def __init__(self, seed: int | None = None, *, dtype: AnyDType = None) -> None:
        super().__init__(2.0, "fan_in", "truncated_normal", seed, dtype=dtype)


class LecunUniform(VarianceScaling):
    """Uniform values with the variance 1 / fan_in."""

    def __init__(self, seed: int | None = None, *, dtype: AnyDType = None) -> None:
        super().__init__(1.0, "fan_in", "uniform", seed, dtype=dtype)


class LecunNormal(VarianceScaling):
    """Truncated normal values with the variance 1 / fan_in."""

    def __init__(self, seed: int | None = None, *, dtype: AnyDType = None) -> None:
        super().__init__(1.0, "fan_in", "truncated_normal", seed, dtype=dtype)


class Orthogonal(Initializer):
    """A random matrix with orthonormal rows or columns, times `gain`."""

    def __init__(self, gain: float = 1.0, seed: int | None = None, *, dtype: AnyDType = None) -> None:
        self.gain, self.seed, self.dtype = gain, seed, dtype

    def _values(self, shape: list[int], dtype: AnyDType) -> Tensor:
        if len(shape) < 2:
            raise ValueError(f"Orthogonal needs a shape of at least two axes, not {shape}.")
        matrix = [math.prod(shape[:-1]), shape[-1]]
        return _drawn(shape, dtype, matrix, init.orthogonal_, {"gain": self.gain}, self._stream)


class Identity(Initializer):
    """The identity matrix, times `gain`."""

    def __init__(self, gain: float = 1.0, *, dtype: AnyDType = None) -> None:
        self.gain, self.dtype = gain, dtype

    def _values(self, shape: list[int], dtype: AnyDType) -> Tensor:
        if len(shape) != 2:
            raise ValueError(f"Identity needs the shape of a matrix, not {shape}.")
        return arrays.eye(shape[0], shape[1], dtype=dtype) * self.gain


zeros = zero = Zeros
ones = one = Ones
random_uniform = uniform = RandomUniform
random_normal = normal = RandomNormal
constant, truncated_normal, variance_scaling = Constant, TruncatedNormal, VarianceScaling
orthogonal, identity = Orthogonal, Identity
glorot_uniform, glorot_normal = GlorotUniform, GlorotNormal
he_uniform, he_normal = HeUniform, HeNormal
lecun_uniform, lecun_normal = LecunUniform, LecunNormal


@public
def get(identifier: Identifier) -> Any:
    """The initializer that a name or a config stands for. One that is ready, or None, is returned as it is."""
    return _catalog.get(identifier)


@public
def serialize(initializer: object, use_legacy_format: bool = False) -> str | Options | None:
    """The config or name from which `deserialize` makes this initializer again."""
    return serialized(initializer, use_legacy_format)


@public(hints=("use_legacy_format",))
def deserialize(config: Identifier, custom_objects: CustomObjects = None, use_legacy_format: bool = False) -> Any:
    """The initializer that a config of either format, or a name, stands for."""
    return _catalog.deserialize(config, custom_objects)
