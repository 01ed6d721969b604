"""The initializers at the top level: each is called with a shape, and gives a tensor."""

from __future__ import annotations

from typing import Any

from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow._framework import basics, dtypes
from pangrad.dialects.tensorflow._framework.annotations import DTypeLike, Ints, TensorLike
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._ops import arrays, random


def _each_time(seed: int | None) -> list[int] | None:
    """An initializer with a seed gives the same values at each call."""
    return None if seed is None else [seed, 0]


class Initializer:
    def get_config(self) -> dict[str, Any]:
        return dict(vars(self))

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Initializer:
        return cls(**config)


class zeros_initializer(Initializer):
    """Gives zeros."""

    def __call__(self, shape: Ints, dtype: DTypeLike = dtypes.float32) -> Tensor:
        return arrays.zeros(shape, dtype)


class ones_initializer(Initializer):
    """Gives ones."""

    def __call__(self, shape: Ints, dtype: DTypeLike = dtypes.float32) -> Tensor:
        return arrays.ones(shape, dtype)


class constant_initializer(Initializer):
    """Gives `value`: a number for every element, or as many values as the shape has."""

    @hints("support_partition")
    def __init__(self, value: TensorLike = 0, support_partition: bool = False) -> None:
        self.value = value

    def __call__(self, shape: Ints, dtype: DTypeLike | None = None) -> Tensor:
        return basics.constant(self.value, dtype, shape)


class random_normal_initializer(Initializer):
    """Gives draws from a normal distribution."""

    def __init__(self, mean: float = 0.0, stddev: float = 0.05, seed: int | None = None) -> None:
        self.mean, self.stddev, self.seed = mean, stddev, seed

    def __call__(self, shape: Ints, dtype: DTypeLike = dtypes.float32) -> Tensor:
        return random.normal(shape, self.mean, self.stddev, dtype, _each_time(self.seed))


class random_uniform_initializer(Initializer):
    """Gives draws from between two bounds."""

    def __init__(self, minval: float = -0.05, maxval: float = 0.05, seed: int | None = None) -> None:
        self.minval, self.maxval, self.seed = minval, maxval, seed

    def __call__(self, shape: Ints, dtype: DTypeLike = dtypes.float32) -> Tensor:
        return random.uniform(shape, self.minval, self.maxval, dtype, _each_time(self.seed))
