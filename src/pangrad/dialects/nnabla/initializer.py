"""Initial weights. They are drawn from NumPy's legacy stream, and so equal NNabla's."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from pangrad.dialects.kit import public
from pangrad.dialects.nnabla import random

if TYPE_CHECKING:
    from pangrad.dialects.nnabla._variable import Variable

__all__ = [
    "BaseInitializer", "ConstantInitializer", "NormalInitializer", "OrthogonalInitializer", "RangeInitializer",
    "UniformInitializer", "UniformIntInitializer", "WeightNormalizationScaleInitializer", "calc_normal_std_glorot",
    "calc_normal_std_he_backward", "calc_normal_std_he_forward", "calc_uniform_lim_glorot",
]  # fmt: skip

Shape = Sequence[int]


class BaseInitializer:
    """The base of initializers, which are called with a shape and give an array."""

    def __call__(self, shape: Shape) -> np.ndarray:
        raise NotImplementedError("An initializer needs a __call__ method, from a shape to an array.")


class _Drawing(BaseInitializer):
    rng: np.random.RandomState | None

    def __post_init__(self) -> None:
        self.rng = self._stream

    @property
    def _stream(self) -> np.random.RandomState:
        return self.rng or random.prng


@dataclass(eq=False)
class NormalInitializer(_Drawing):
    sigma: float = 1.0
    rng: np.random.RandomState | None = field(default=None, repr=False)

    def __call__(self, shape: Shape) -> np.ndarray:
        return np.asarray(self._stream.standard_normal(shape) * self.sigma, np.float32)


@dataclass(eq=False)
class UniformInitializer(_Drawing):
    lim: Sequence[float] = (-1, 1)
    rng: np.random.RandomState | None = field(default=None, repr=False)

    def __call__(self, shape: Shape) -> np.ndarray:
        return np.asarray(self._stream.uniform(self.lim[0], self.lim[1], shape), np.float32)


@dataclass(eq=False)
class UniformIntInitializer(_Drawing):
    lim: Sequence[int] = (0, 10)
    rng: np.random.RandomState | None = field(default=None, repr=False)

    def __call__(self, shape: Shape) -> np.ndarray:
        return self._stream.randint(self.lim[0], self.lim[1], shape)


@dataclass(eq=False)
class OrthogonalInitializer(_Drawing):
    gain: float = 1.0
    rng: np.random.RandomState | None = field(default=None, repr=False)

    def __call__(self, shape: Shape) -> np.ndarray:
        rows, columns = shape[0], math.prod(shape[1:])
        left, _, right = np.linalg.svd(self._stream.standard_normal((rows, columns)), full_matrices=False)
        return (self.gain * (left if rows >= columns else right)).reshape(shape).astype(np.float32)


@dataclass(eq=False)
class ConstantInitializer(BaseInitializer):
    value: ArrayLike = 0

    def __call__(self, shape: Shape) -> np.ndarray:
        return np.full(shape, self.value, np.float32)


@dataclass(eq=False)
class RangeInitializer(BaseInitializer):
    start: float = 0
    step: float = 1

    def __call__(self, shape: Shape) -> np.ndarray:
        return np.full(shape, self.start + self.step * np.arange(shape[-1]))


@dataclass(eq=False)
class WeightNormalizationScaleInitializer(BaseInitializer):
    """The norms of `w`, so that weight normalization starts by changing nothing."""

    w: Variable
    dim: int = 0
    eps: float = 1e-12

    def __call__(self, shape: Shape) -> np.ndarray:
        rows = np.moveaxis(self.w.d, self.dim, 0).reshape(*shape, -1)
        return np.sqrt(np.square(rows).sum(-1) + self.eps).astype(np.float32)


@public(hints=("outmaps",))
def calc_normal_std_he_forward(inmaps: int, outmaps: int, kernel: Sequence[int] = (1, 1)) -> float:
    """He's standard deviation, which keeps the variance of activations."""
    return _deviation(inmaps, kernel)


@public(hints=("inmaps",))
def calc_normal_std_he_backward(inmaps: int, outmaps: int, kernel: Sequence[int] = (1, 1)) -> float:
    """He's standard deviation, which keeps the variance of gradients."""
    return _deviation(outmaps, kernel)


@public
def calc_normal_std_glorot(inmaps: int, outmaps: int, kernel: Sequence[int] = (1, 1)) -> float:
    """Glorot's standard deviation, between those for activations and for gradients."""
    return _deviation(inmaps + outmaps, kernel)


@public
def calc_uniform_lim_glorot(inmaps: int, outmaps: int, kernel: Sequence[int] = (1, 1)) -> tuple[float, float]:
    """The bounds of the uniform distribution with Glorot's variance."""
    limit = _deviation(inmaps + outmaps, kernel, gain=6)
    return -limit, limit


def _deviation(maps: int, kernel: Sequence[int], gain: float = 2) -> float:
    return np.sqrt(gain / (maps * math.prod(kernel)))
