"""The gamma distribution, and those that are made from it."""

from __future__ import annotations

import math
from dataclasses import dataclass

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.shapes import Shape
from pangrad.core.tensor import TensorT
from pangrad.ops import sampling
from pangrad.ops.composites.draws import fill_exponential
from pangrad.ops.random import Generator, default_generator
from pangrad.ops.special import digamma, gammainc, lgamma, xlogy
from pangrad.probability.base import Distribution, blank, epsilon, tiny


@dataclass(eq=False)
class Gamma(Distribution[TensorT]):
    concentration: TensorT
    rate: TensorT

    def sample(self, shape: Shape, generator: Generator | None = None) -> TensorT:
        return sampling.gamma(ops.broadcast_to(self.concentration, shape), generator=generator) / self.rate

    def log_density(self, x: TensorT) -> TensorT:
        a = self.concentration
        return xlogy(a, self.rate) + xlogy(a - 1, x) - self.rate * x - lgamma(a)

    def cdf(self, x: TensorT) -> TensorT:
        return gammainc(self.concentration, self.rate * x)

    def entropy(self) -> TensorT:
        a = self.concentration
        return a - ops.log(self.rate) + lgamma(a) + (1 - a) * digamma(a)

    def mean(self) -> TensorT:
        return self.concentration / self.rate

    def variance(self) -> TensorT:
        return self.concentration / ops.square(self.rate)

    def mode(self) -> TensorT:
        return ops.clip((self.concentration - 1) / self.rate, min=0)


class Exponential(Gamma[TensorT]):
    """A gamma distribution of concentration 1, whose formulas need no special functions."""

    def __init__(self, rate: TensorT) -> None:
        super().__init__(ops.ones_like(rate), rate)

    def sample(self, shape: Shape, generator: Generator | None = None) -> TensorT:
        return fill_exponential(blank(self.rate, shape), 1.0, generator or default_generator()) / self.rate

    def log_density(self, x: TensorT) -> TensorT:
        return ops.log(self.rate) - self.rate * x

    def cdf(self, x: TensorT) -> TensorT:
        return -ops.expm1(-self.rate * x)

    def quantile(self, share: TensorT) -> TensorT:
        return -ops.log1p(-share) / self.rate

    def entropy(self) -> TensorT:
        return 1 - ops.log(self.rate)


@dataclass(eq=False)
class Dirichlet(Distribution[TensorT]):
    """Over shares that add up to 1 along the last axis."""

    concentration: TensorT

    def _total(self) -> TensorT:
        return ops.sum(self.concentration, axis=-1, keepdims=True)

    def log_normalizer(self) -> TensorT:
        return ops.sum(lgamma(self.concentration), axis=-1) - lgamma(ops.sum(self.concentration, axis=-1))

    def mean_log(self) -> TensorT:
        """The mean of each share's logarithm."""
        return digamma(self.concentration) - digamma(self._total())

    def sample(self, shape: Shape, generator: Generator | None = None) -> TensorT:
        a = self.concentration
        parts = sampling.gamma(ops.astype(ops.broadcast_to(a, shape), dtypes.float64), generator=generator)
        shares = ops.astype(parts / ops.sum(parts, axis=-1, keepdims=True), ops.dtype(a))
        return ops.clip(shares, tiny(a), 1 - epsilon(a) / 2)  # so that the density is finite

    def log_density(self, x: TensorT) -> TensorT:
        return ops.sum(xlogy(self.concentration - 1, x), axis=-1) - self.log_normalizer()

    def entropy(self) -> TensorT:
        return self.log_normalizer() - ops.sum((self.concentration - 1) * self.mean_log(), axis=-1)

    def mean(self) -> TensorT:
        return self.concentration / self._total()

    def variance(self) -> TensorT:
        mean = self.mean()
        return mean * (1 - mean) / (self._total() + 1)

    def mode(self) -> TensorT:
        """NaN where no concentration passes 1, since the density then has no single peak."""
        excess = ops.clip(self.concentration - 1, min=0)
        total = ops.sum(excess, axis=-1, keepdims=True)
        return ops.where(total > 0, excess / ops.where(total > 0, total, 1), math.nan)


class Beta(Distribution[TensorT]):
    """The first of two shares."""

    def __init__(self, first: TensorT, second: TensorT) -> None:
        self.shares = Dirichlet(ops.stack(ops.broadcast_arrays(first, second), axis=-1))

    def sample(self, shape: Shape, generator: Generator | None = None) -> TensorT:
        return ops.select(self.shares.sample((*shape, 2), generator), -1, 0)

    def log_density(self, x: TensorT) -> TensorT:
        return self.shares.log_density(ops.stack([x, 1 - x], axis=-1))

    def entropy(self) -> TensorT:
        return self.shares.entropy()

    def mean(self) -> TensorT:
        return ops.select(self.shares.mean(), -1, 0)

    def variance(self) -> TensorT:
        return ops.select(self.shares.variance(), -1, 0)

    def mode(self) -> TensorT:
        return ops.select(self.shares.mode(), -1, 0)
