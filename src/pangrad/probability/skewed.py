"""Distributions on a half-line, an interval or a circle."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.shapes import Shape
from pangrad.core.tensor import TensorT
from pangrad.ops.random import Generator
from pangrad.ops.special import digamma, gammaincc, i0e, i1e, lgamma, xlog1py, xlogy
from pangrad.probability.base import Distribution, uniform_noise
from pangrad.probability.gammas import Beta, Exponential, Gamma
from pangrad.probability.location_scale import Cauchy, LocationScale, Normal


@dataclass(eq=False)
class Folded(Distribution[TensorT]):
    """The size of a value whose distribution is symmetric about zero."""

    whole: LocationScale[TensorT]

    def sample(self, shape: Shape, generator: Generator | None = None) -> TensorT:
        return ops.abs(self.whole.sample(shape, generator))

    def log_density(self, x: TensorT) -> TensorT:
        return ops.where(x >= 0, self.whole.log_density(x) + math.log(2), -math.inf)

    def cdf(self, x: TensorT) -> TensorT:
        return 2 * self.whole.cdf(x) - 1

    def quantile(self, share: TensorT) -> TensorT:
        return self.whole.quantile((share + 1) / 2)

    def entropy(self) -> TensorT:
        return self.whole.entropy() - math.log(2)

    def mode(self) -> TensorT:
        return self.whole.loc


class HalfNormal(Folded[TensorT]):
    def __init__(self, scale: TensorT) -> None:
        super().__init__(Normal(ops.zeros_like(scale), scale))

    def mean(self) -> TensorT:
        return self.whole.scale * math.sqrt(2 / math.pi)

    def variance(self) -> TensorT:
        return self.whole.variance() * (1 - 2 / math.pi)


class HalfCauchy(Folded[TensorT]):
    def __init__(self, scale: TensorT) -> None:
        super().__init__(Cauchy(ops.zeros_like(scale), scale))

    def mean(self) -> TensorT:
        return ops.full_like(self.whole.scale, math.inf)

    variance = mean


@dataclass(eq=False)
class Weibull(Distribution[TensorT]):
    scale: TensorT
    concentration: TensorT

    def _from_wait(self, wait: TensorT) -> TensorT:
        return self.scale * wait ** (1 / self.concentration)

    def sample(self, shape: Shape, generator: Generator | None = None) -> TensorT:
        return self._from_wait(Exponential(ops.ones_like(self.scale)).sample(shape, generator))

    def log_density(self, x: TensorT) -> TensorT:
        k, z = self.concentration, x / self.scale
        return ops.log(k / self.scale) + xlogy(k - 1, z) - z**k

    def cdf(self, x: TensorT) -> TensorT:
        return -ops.expm1(-((x / self.scale) ** self.concentration))

    def quantile(self, share: TensorT) -> TensorT:
        return self._from_wait(-ops.log1p(-share))

    def entropy(self) -> TensorT:
        return np.euler_gamma * (1 - 1 / self.concentration) + ops.log(self.scale / self.concentration) + 1

    def _moment(self, order: int) -> TensorT:
        return self.scale**order * ops.exp(lgamma(1 + order / self.concentration))

    def mean(self) -> TensorT:
        return self._moment(1)

    def variance(self) -> TensorT:
        return self._moment(2) - ops.square(self.mean())

    def mode(self) -> TensorT:
        return self._from_wait(1 - 1 / self.concentration)


@dataclass(eq=False)
class Pareto(Distribution[TensorT]):
    scale: TensorT
    alpha: TensorT

    def sample(self, shape: Shape, generator: Generator | None = None) -> TensorT:
        return self.scale * ops.exp(Exponential(self.alpha).sample(shape, generator))

    def log_density(self, x: TensorT) -> TensorT:
        return ops.log(self.alpha / x) - self.alpha * ops.log(x / self.scale)

    def cdf(self, x: TensorT) -> TensorT:
        return 1 - (self.scale / x) ** self.alpha

    def quantile(self, share: TensorT) -> TensorT:
        return self.scale * (1 - share) ** (-1 / self.alpha)

    def entropy(self) -> TensorT:
        return ops.log(self.scale / self.alpha) + 1 + 1 / self.alpha

    def mean(self) -> TensorT:
        return self.alpha * self.scale / ops.relu(self.alpha - 1)

    def variance(self) -> TensorT:
        return ops.square(self.mean()) / (self.alpha * ops.relu(self.alpha - 2))

    def mode(self) -> TensorT:
        return self.scale


@dataclass(eq=False)
class InverseGamma(Distribution[TensorT]):
    concentration: TensorT
    rate: TensorT

    def sample(self, shape: Shape, generator: Generator | None = None) -> TensorT:
        return 1 / Gamma(self.concentration, self.rate).sample(shape, generator)

    def log_density(self, x: TensorT) -> TensorT:
        return Gamma(self.concentration, self.rate).log_density(1 / x) - 2 * ops.log(x)

    def cdf(self, x: TensorT) -> TensorT:
        return gammaincc(self.concentration, self.rate / x)

    def entropy(self) -> TensorT:
        a = self.concentration
        return a + ops.log(self.rate) + lgamma(a) - (1 + a) * digamma(a)

    def mean(self) -> TensorT:
        return self.rate / ops.relu(self.concentration - 1)

    def variance(self) -> TensorT:
        return ops.square(self.mean()) / ops.relu(self.concentration - 2)

    def mode(self) -> TensorT:
        return self.rate / (self.concentration + 1)


@dataclass(eq=False)
class FisherSnedecor(Distribution[TensorT]):
    """The ratio of two mean squares, with so many degrees of freedom."""

    above: TensorT
    below: TensorT

    def sample(self, shape: Shape, generator: Generator | None = None) -> TensorT:
        first, second = (Gamma(x / 2, x).sample(shape, generator) for x in (self.above, self.below))
        return first / second

    def log_density(self, x: TensorT) -> TensorT:
        a, b, ratio = self.above / 2, self.below / 2, self.above / self.below
        normalizer = Beta(a, b).shares.log_normalizer()
        return a * ops.log(ratio) + xlogy(a - 1, x) - (a + b) * ops.log1p(ratio * x) - normalizer

    def mean(self) -> TensorT:
        return ops.where(self.below > 2, self.below / (self.below - 2), math.nan)

    def variance(self) -> TensorT:
        a, b = self.above, self.below
        return ops.where(b > 4, 2 * ops.square(self.mean()) * (a + b - 2) / (a * (b - 4)), math.nan)

    def mode(self) -> TensorT:
        return ops.where(self.above > 2, (1 - 2 / self.above) * self.below / (self.below + 2), math.nan)


@dataclass(eq=False)
class Kumaraswamy(Distribution[TensorT]):
    a: TensorT
    b: TensorT

    def sample(self, shape: Shape, generator: Generator | None = None) -> TensorT:
        return (1 - uniform_noise(self.a, shape, generator) ** (1 / self.b)) ** (1 / self.a)

    def log_density(self, x: TensorT) -> TensorT:
        return ops.log(self.a * self.b) + xlogy(self.a - 1, x) + xlog1py(self.b - 1, -(x**self.a))

    def cdf(self, x: TensorT) -> TensorT:
        return 1 - (1 - x**self.a) ** self.b

    def quantile(self, share: TensorT) -> TensorT:
        return (1 - (1 - share) ** (1 / self.b)) ** (1 / self.a)

    def entropy(self) -> TensorT:
        harmonic = digamma(self.b + 1) + np.euler_gamma
        return 1 - 1 / self.b + (1 - 1 / self.a) * harmonic - ops.log(self.a * self.b)

    def _moment(self, order: int) -> TensorT:
        return self.b * ops.exp(Beta(1 + order / self.a, self.b).shares.log_normalizer())

    def mean(self) -> TensorT:
        return self._moment(1)

    def variance(self) -> TensorT:
        return self._moment(2) - ops.square(self.mean())


@dataclass(eq=False)
class ContinuousBernoulli(Distribution[TensorT]):
    """A density on the unit interval that is proportional to `exp(logits * x)`. Near zero, series stand in."""

    logits: TensorT

    def _parts(self) -> tuple[TensorT, TensorT]:
        """Where the logits are small, and the logits with 1 in those places."""
        small = ops.abs(self.logits) < 0.05
        return small, ops.where(small, 1, self.logits)

    def log_normalizer(self) -> TensorT:
        (small, safe), t = self._parts(), self.logits
        size = ops.abs(safe)
        return ops.where(small, t / 2 + t * t / 24, ops.relu(safe) + ops.log(-ops.expm1(-size) / size))

    def sample(self, shape: Shape, generator: Generator | None = None) -> TensorT:
        return self.quantile(uniform_noise(self.logits, shape, generator))

    def log_density(self, x: TensorT) -> TensorT:
        return self.logits * x - self.log_normalizer()

    def cdf(self, x: TensorT) -> TensorT:
        x = ops.clip(x, 0, 1)
        reached = ContinuousBernoulli(self.logits * x).log_normalizer()
        return x * ops.exp(reached - self.log_normalizer())

    def quantile(self, share: TensorT) -> TensorT:
        (small, safe), t = self._parts(), self.logits
        series = share + share * (1 - share) * t * (1 / 2 + t * (1 - 2 * share) / 6)
        falling = ops.log1p(ops.where(safe < 0, share, 1 - share) * ops.expm1(-ops.abs(safe))) / safe
        return ops.where(small, series, ops.where(safe < 0, falling, 1 + falling))

    def entropy(self) -> TensorT:
        return -self.log_density(self.mean())

    def mean(self) -> TensorT:
        small, safe = self._parts()
        return 1 / 2 + ops.where(small, self.logits / 12, 1 / (2 * ops.tanh(safe / 2)) - 1 / safe)

    def variance(self) -> TensorT:
        small, safe = self._parts()
        series = 1 / 12 - ops.square(self.logits) / 240
        return ops.where(small, series, 1 / ops.square(safe) - 1 / ops.square(2 * ops.sinh(safe / 2)))


@dataclass(eq=False)
class VonMises(Distribution[TensorT]):
    """Over angles. Its variance is the circular one."""

    loc: TensorT
    concentration: TensorT

    def sample(self, shape: Shape, generator: Generator | None = None) -> TensorT:
        """By Best and Fisher's rejection method, so with no gradient."""
        k = ops.astype(ops.detach(self.concentration), dtypes.float64)
        tau = 1 + ops.sqrt(1 + 4 * k * k)
        rho = (tau - ops.sqrt(2 * tau)) / (2 * k)
        r = ops.where(k < 1e-5, 1 / k + k, (1 + rho * rho) / (2 * rho))
        angles = ops.zeros_like(ops.broadcast_to(k, shape))
        wanted = ops.broadcast_to(k > 0, shape)
        while ops.item(ops.any(wanted)):
            place, test, side = ops.unstack(uniform_noise(k, (3, *shape), generator))
            z = ops.cos(math.pi * place)
            f = (1 + r * z) / (r + z)
            c = k * (r - f)
            accepted = ops.logical_or(c * (2 - c) > test, ops.log(c / test) + 1 >= c)
            angles = ops.where(accepted, ops.sign(side - 0.5) * ops.acos(f), angles)
            wanted = ops.logical_and(wanted, ops.logical_and(ops.logical_not(accepted), ops.isfinite(k)))
        turned = ops.remainder(angles + math.pi + ops.detach(self.loc), math.tau) - math.pi
        return ops.astype(turned, ops.dtype(self.loc))

    def log_density(self, x: TensorT) -> TensorT:
        return self.concentration * (ops.cos(x - self.loc) - 1) - ops.log(math.tau * i0e(self.concentration))

    def mean(self) -> TensorT:
        return self.loc

    mode = mean

    def variance(self) -> TensorT:
        return 1 - i1e(self.concentration) / i0e(self.concentration)
