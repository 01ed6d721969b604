"""Distributions that are a standard one, shifted and stretched."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from pangrad import ops
from pangrad.core.shapes import Shape
from pangrad.core.tensor import TensorT
from pangrad.ops import expr, sampling, special
from pangrad.ops.composites.draws import fill_cauchy
from pangrad.ops.decompositions import inv
from pangrad.ops.expr import Expr
from pangrad.ops.random import Generator, default_generator
from pangrad.probability.base import Distribution, blank, epsilon, normal_noise, tiny, uniform_noise

_LOG_ROOT_TAU = math.log(math.tau) / 2


@dataclass(eq=False)
class LocationScale(Distribution[TensorT]):
    """`loc + scale * z`. A subclass describes the standard `z`."""

    loc: TensorT
    scale: TensorT
    _mean: ClassVar[float] = 0.0
    _variance: ClassVar[float] = 1.0
    _entropy: ClassVar[float]

    def _noise(self, shape: Shape, generator: Generator | None) -> TensorT:
        raise NotImplementedError

    def _standard_log_density(self, z: TensorT) -> TensorT:
        raise NotImplementedError

    def _standard_cdf(self, z: TensorT) -> TensorT:
        return super().cdf(z)

    def _standard_quantile(self, share: TensorT) -> TensorT:
        return super().quantile(share)

    def sample(self, shape: Shape, generator: Generator | None = None) -> TensorT:
        return ops.add(self.loc, ops.multiply(self._noise(shape, generator), self.scale))

    def log_density(self, x: TensorT) -> TensorT:
        return self._standard_log_density((x - self.loc) / self.scale) - ops.log(self.scale)

    def cdf(self, x: TensorT) -> TensorT:
        return self._standard_cdf((x - self.loc) / self.scale)

    def quantile(self, share: TensorT) -> TensorT:
        return self.loc + self.scale * self._standard_quantile(share)

    def entropy(self) -> TensorT:
        return _stretched_entropy(self.scale, self._entropy)

    def mean(self) -> TensorT:
        return self.loc + self.scale * self._mean if self._mean else self.loc

    def variance(self) -> TensorT:
        return ops.square(self.scale) * self._variance

    def mode(self) -> TensorT:
        return self.loc


@ops.formula
def _stretched_entropy(scale: Expr, standard: Expr) -> Expr:
    return expr.log(scale) + standard


@ops.formula
def _normal_log_density(x: Expr, loc: Expr, scale: Expr) -> Expr:
    z = (x - loc) / scale
    return -0.5 * z * z - _LOG_ROOT_TAU - expr.log(scale)


class Normal(LocationScale[TensorT]):
    """Policies use it at every step, so its density is one kernel."""

    _entropy = 0.5 + _LOG_ROOT_TAU

    def _noise(self, shape: Shape, generator: Generator | None) -> TensorT:
        return normal_noise(self.loc, shape, generator)

    def log_density(self, x: TensorT) -> TensorT:
        return _normal_log_density(x, self.loc, self.scale)

    def _standard_cdf(self, z: TensorT) -> TensorT:
        return 0.5 * (1 + ops.erf(z / math.sqrt(2)))

    def _standard_quantile(self, share: TensorT) -> TensorT:
        return special.ndtri(share)


class Laplace(LocationScale[TensorT]):
    _variance, _entropy = 2.0, 1 + math.log(2)

    def _noise(self, shape: Shape, generator: Generator | None) -> TensorT:
        signed = uniform_noise(self.loc, shape, generator, epsilon(self.loc) - 1, 1)
        return -ops.sign(signed) * ops.log1p(-ops.abs(signed))

    def _standard_log_density(self, z: TensorT) -> TensorT:
        return -ops.abs(z) - math.log(2)

    def _standard_cdf(self, z: TensorT) -> TensorT:
        return 0.5 - 0.5 * ops.sign(z) * ops.expm1(-ops.abs(z))

    def _standard_quantile(self, share: TensorT) -> TensorT:
        return ops.sign(0.5 - share) * ops.log1p(-ops.abs(2 * share - 1))


class Cauchy(LocationScale[TensorT]):
    _mean, _variance, _entropy = math.nan, math.inf, math.log(4 * math.pi)

    def _noise(self, shape: Shape, generator: Generator | None) -> TensorT:
        return fill_cauchy(blank(self.loc, shape), 0.0, 1.0, generator or default_generator())

    def _standard_log_density(self, z: TensorT) -> TensorT:
        return -math.log(math.pi) - ops.log1p(ops.square(z))

    def _standard_cdf(self, z: TensorT) -> TensorT:
        return ops.atan(z) / math.pi + 0.5

    def _standard_quantile(self, share: TensorT) -> TensorT:
        return ops.tan(math.pi * (share - 0.5))


class Gumbel(LocationScale[TensorT]):
    _mean, _variance, _entropy = np.euler_gamma, math.pi**2 / 6, 1 + np.euler_gamma

    def _noise(self, shape: Shape, generator: Generator | None) -> TensorT:
        return self._standard_quantile(uniform_noise(self.loc, shape, generator, tiny(self.loc), 1 - epsilon(self.loc)))

    def _standard_log_density(self, z: TensorT) -> TensorT:
        return -z - ops.exp(-z)

    def _standard_cdf(self, z: TensorT) -> TensorT:
        return ops.exp(-ops.exp(-z))

    def _standard_quantile(self, share: TensorT) -> TensorT:
        return -ops.log(-ops.log(share))


@dataclass(eq=False)
class StudentT(LocationScale[TensorT]):
    degrees: TensorT  # of freedom

    def _noise(self, shape: Shape, generator: Generator | None) -> TensorT:
        normal = normal_noise(self.loc, shape, generator)
        chi_squared = sampling.gamma(ops.broadcast_to(self.degrees, shape) / 2, generator=generator) * 2
        return normal * ops.rsqrt(chi_squared / self.degrees)

    def _log_normalizer(self) -> TensorT:
        degrees = self.degrees
        return ops.log(degrees * math.pi) / 2 + special.lgamma(degrees / 2) - special.lgamma((degrees + 1) / 2)

    def _standard_log_density(self, z: TensorT) -> TensorT:
        return -(self.degrees + 1) / 2 * ops.log1p(ops.square(z) / self.degrees) - self._log_normalizer()

    def entropy(self) -> TensorT:
        half = (self.degrees + 1) / 2
        spread = half * (special.digamma(half) - special.digamma(self.degrees / 2))
        return ops.log(self.scale) + spread + self._log_normalizer()

    def mean(self) -> TensorT:
        return ops.where(self.degrees > 1, self.loc, math.nan)

    def variance(self) -> TensorT:
        degrees = self.degrees
        finite = ops.square(self.scale) * degrees / ops.where(degrees > 2, degrees - 2, 1)
        return ops.where(degrees > 2, finite, ops.where(degrees > 1, math.inf, math.nan))


@dataclass(eq=False)
class LogNormal(Distribution[TensorT]):
    """The moments of `exp(x)` for a normal `x`. The rest follows from the bijection `Exp`."""

    loc: TensorT
    scale: TensorT

    def entropy(self) -> TensorT:
        return Normal(self.loc, self.scale).entropy() + self.loc

    def mean(self) -> TensorT:
        return ops.exp(self.loc + ops.square(self.scale) / 2)

    def variance(self) -> TensorT:
        return ops.expm1(ops.square(self.scale)) * ops.square(self.mean())

    def mode(self) -> TensorT:
        return ops.exp(self.loc - ops.square(self.scale))


@dataclass(eq=False)
class Uniform(Distribution[TensorT]):
    """From `low` up to `high`, which is left out."""

    low: TensorT
    high: TensorT
    includes_low: bool = True

    def sample(self, shape: Shape, generator: Generator | None = None) -> TensorT:
        return self.quantile(uniform_noise(self.low, shape, generator))

    def log_density(self, x: TensorT) -> TensorT:
        above = x >= self.low if self.includes_low else x > self.low
        return ops.where(ops.logical_and(above, x < self.high), -self.entropy(), -math.inf)

    def cdf(self, x: TensorT) -> TensorT:
        return ops.clip((x - self.low) / (self.high - self.low), 0, 1)

    def quantile(self, share: TensorT) -> TensorT:
        return self.low + share * (self.high - self.low)

    def entropy(self) -> TensorT:
        return ops.log(self.high - self.low)

    def mean(self) -> TensorT:
        return (self.low + self.high) / 2

    def variance(self) -> TensorT:
        return ops.square(self.high - self.low) / 12

    def mode(self) -> TensorT:
        return self.high * math.nan


@dataclass(eq=False)
class MultivariateNormal(Distribution[TensorT]):
    """Over vectors. `factor` is the lower Cholesky factor of the covariance."""

    loc: TensorT
    factor: TensorT

    def squared_distance(self, columns: TensorT) -> TensorT:
        """Mahalanobis' distance from zero, squared, and summed over the columns."""
        return ops.sum(ops.square(inv(ops.tril(self.factor)) @ columns), axis=(-2, -1))

    def log_normalizer(self) -> TensorT:
        return ops.sum(ops.log(ops.diagonal(self.factor)), axis=-1) + ops.shape(self.loc)[-1] * _LOG_ROOT_TAU

    def sample(self, shape: Shape, generator: Generator | None = None) -> TensorT:
        return self.loc + ops.squeeze(self.factor @ ops.expand_dims(normal_noise(self.loc, shape, generator), -1), -1)

    def log_density(self, x: TensorT) -> TensorT:
        return -0.5 * self.squared_distance(ops.expand_dims(x - self.loc, -1)) - self.log_normalizer()

    def entropy(self) -> TensorT:
        return ops.shape(self.loc)[-1] / 2 + self.log_normalizer()

    def mean(self) -> TensorT:
        return self.loc

    def variance(self) -> TensorT:
        return ops.sum(ops.square(self.factor), axis=-1)

    def mode(self) -> TensorT:
        return self.loc
