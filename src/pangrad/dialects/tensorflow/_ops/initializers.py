"""The initializers at the top level: each is called with a shape, and gives a tensor."""

from __future__ import annotations

from typing import Any

from pangrad.dialects.tensorflow import random
from pangrad.dialects.tensorflow._framework import basics, dtypes
from pangrad.dialects.tensorflow._ops import arrays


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
    def __call__(self, shape: Any, dtype: Any = dtypes.float32) -> Any:
        return arrays.zeros(shape, dtype)


class ones_initializer(Initializer):
    def __call__(self, shape: Any, dtype: Any = dtypes.float32) -> Any:
        return arrays.ones(shape, dtype)


class constant_initializer(Initializer):
    def __init__(self, value: Any = 0) -> None:
        self.value = value

    def __call__(self, shape: Any, dtype: Any = None) -> Any:
        return basics.constant(self.value, dtype, shape)


class random_normal_initializer(Initializer):
    def __init__(self, mean: float = 0.0, stddev: float = 0.05, seed: int | None = None) -> None:
        self.mean, self.stddev, self.seed = mean, stddev, seed

    def __call__(self, shape: Any, dtype: Any = dtypes.float32) -> Any:
        return random.normal(shape, self.mean, self.stddev, dtype, _each_time(self.seed))


class random_uniform_initializer(Initializer):
    def __init__(self, minval: float = -0.05, maxval: float = 0.05, seed: int | None = None) -> None:
        self.minval, self.maxval, self.seed = minval, maxval, seed

    def __call__(self, shape: Any, dtype: Any = dtypes.float32) -> Any:
        return random.uniform(shape, self.minval, self.maxval, dtype, _each_time(self.seed))
