"""Distributions over real numbers and vectors. All their samples can carry gradients."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, ClassVar

from pangrad import ops
from pangrad.core.shapes import broadcast_shapes
from pangrad.dialects.torch import linalg
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch._types import Size, finfo
from pangrad.dialects.torch.distributions import constraints
from pangrad.dialects.torch.distributions.constraints import positive, real
from pangrad.dialects.torch.distributions.distribution import (
    Distribution,
    TransformedDistribution,
    broadcast_all,
    of_base,
)
from pangrad.dialects.torch.distributions.transforms import ExpTransform
from pangrad.ops import sampling, special

_LOG_ROOT_TAU = math.log(math.tau) / 2
_EULER = 0.5772156649015329


def derived(formula: Callable[[Any], Any]) -> Any:
    return property(formula)


class _LocationScale(Distribution):
    """A standard distribution, shifted and stretched. Subclasses describe the standard one."""

    arg_constraints: ClassVar = {"loc": real, "scale": positive}
    has_rsample = True
    _mean, _variance, _entropy = 0.0, 1.0, 0.0
    _noise: Any
    _log_density: Any
    _cdf: Any
    _icdf: Any

    mode = derived(lambda self: self.loc)
    mean = derived(lambda self: self.loc + self.scale * self._mean if self._mean else self.loc)
    variance = derived(lambda self: self.scale**2 * self._variance)

    def __init__(self, loc: Any, scale: Any, validate_args: Any = None) -> None:
        self.loc, self.scale = broadcast_all(loc, scale)
        super().__init__(self.loc.shape, (), validate_args)

    def _draw(self, shape: Size) -> Any:
        return self.loc + self._noise(self.loc.new_empty(shape)) * self.scale

    def _log_prob(self, value: Tensor) -> Any:
        return self._log_density((value - self.loc) / self.scale) - self.scale.log()

    def cdf(self, value: Tensor) -> Any:
        return self._cdf((value - self.loc) / self.scale)

    def icdf(self, value: Tensor) -> Any:
        return self.loc + self.scale * self._icdf(value)

    def entropy(self) -> Any:
        return self._entropy + self.scale.log()


class Normal(_LocationScale):
    stddev = derived(lambda self: self.scale)
    _entropy = 0.5 + _LOG_ROOT_TAU
    _noise = staticmethod(lambda empty: empty.normal_())
    _log_density = staticmethod(lambda z: -0.5 * z**2 - _LOG_ROOT_TAU)
    _cdf = staticmethod(lambda z: 0.5 * (1 + ops.erf(z / math.sqrt(2))))
    _icdf = staticmethod(special.ndtri)


class Laplace(_LocationScale):
    _variance, _entropy = 2.0, 1 + math.log(2)
    _log_density = staticmethod(lambda z: -z.abs() - math.log(2))
    _cdf = staticmethod(lambda z: 0.5 - 0.5 * z.sign() * ops.expm1(-z.abs()))
    _icdf = staticmethod(lambda p: (0.5 - p).sign() * ops.log1p(-(2 * p - 1).abs()))

    def _noise(self, empty: Tensor) -> Any:
        signed = empty.uniform_(finfo(empty.dtype).eps - 1, 1)
        return -signed.sign() * ops.log1p(-signed.abs())


class Cauchy(_LocationScale):
    _mean, _variance, _entropy = math.nan, math.inf, math.log(4 * math.pi)
    _noise = staticmethod(lambda empty: empty.cauchy_())
    _log_density = staticmethod(lambda z: -math.log(math.pi) - ops.log1p(z**2))
    _cdf = staticmethod(lambda z: z.atan() / math.pi + 0.5)
    _icdf = staticmethod(lambda p: ops.tan(math.pi * (p - 0.5)))


class Gumbel(_LocationScale):
    _mean, _variance, _entropy = _EULER, math.pi**2 / 6, 1 + _EULER
    _log_density = staticmethod(lambda z: -z - ops.exp(-z))
    _cdf = staticmethod(lambda z: ops.exp(-ops.exp(-z)))
    _icdf = staticmethod(lambda p: -ops.log(-p.log()))

    def _noise(self, empty: Tensor) -> Any:
        limits = finfo(empty.dtype)
        return self._icdf(empty.uniform_(limits.tiny, 1 - limits.eps))


class LogNormal(TransformedDistribution):
    support = positive
    loc, scale = of_base("loc"), of_base("scale")
    mean = derived(lambda self: ops.exp(self.loc + self.scale**2 / 2))
    variance = derived(lambda self: ops.expm1(self.scale**2) * self.mean**2)

    def __init__(self, loc: Any, scale: Any, validate_args: Any = None) -> None:
        super().__init__(Normal(loc, scale, validate_args), ExpTransform(), validate_args)

    def entropy(self) -> Any:
        return self.base_dist.entropy() + self.loc


class Uniform(Distribution):
    arg_constraints: ClassVar = {"low": real, "high": real}
    has_rsample = True
    support = derived(lambda self: constraints.interval(self.low, self.high))
    mean = derived(lambda self: (self.low + self.high) / 2)
    variance = derived(lambda self: (self.high - self.low) ** 2 / 12)

    def __init__(self, low: Any, high: Any, validate_args: Any = None) -> None:
        self.low, self.high = broadcast_all(low, high)
        super().__init__(self.low.shape, (), validate_args)
        if self._validate_args:
            self._require("width", self.high - self.low, positive)

    def _draw(self, shape: Size) -> Any:
        return self.icdf(self.low.new_empty(shape).uniform_())

    def _log_prob(self, value: Tensor) -> Any:
        return ops.where(ops.logical_and(value >= self.low, value < self.high), -self.entropy(), -math.inf)

    def cdf(self, value: Tensor) -> Any:
        return ((value - self.low) / (self.high - self.low)).clamp(0, 1)

    def icdf(self, value: Tensor) -> Any:
        return self.low + value * (self.high - self.low)

    def entropy(self) -> Any:
        return ops.log(self.high - self.low)


class Gamma(Distribution):
    arg_constraints: ClassVar = {"concentration": positive, "rate": positive}
    has_rsample, support = True, constraints.nonnegative
    mean = derived(lambda self: self.concentration / self.rate)
    variance = derived(lambda self: self.concentration / self.rate**2)

    def __init__(self, concentration: Any, rate: Any, validate_args: Any = None) -> None:
        self.concentration, self.rate = broadcast_all(concentration, rate)
        super().__init__(self.rate.shape, (), validate_args)

    def _draw(self, shape: Size) -> Any:
        return sampling.gamma(self.concentration.expand(shape)) / self.rate

    def _log_prob(self, value: Tensor) -> Any:
        a, rate = self.concentration, self.rate
        return special.xlogy(a, rate) + special.xlogy(a - 1, value) - rate * value - a.lgamma()

    def cdf(self, value: Tensor) -> Any:
        return special.gammainc(self.concentration, self.rate * value)

    def entropy(self) -> Any:
        a = self.concentration
        return a - self.rate.log() + a.lgamma() + (1 - a) * a.digamma()


class Chi2(Gamma):
    df = derived(lambda self: self.concentration * 2)

    def __init__(self, df: Any, validate_args: Any = None) -> None:
        super().__init__(0.5 * df, 0.5, validate_args)


class Exponential(Gamma):
    arg_constraints: ClassVar = {"rate": positive}

    def __init__(self, rate: Any, validate_args: Any = None) -> None:
        super().__init__(1.0, rate, validate_args)

    def _draw(self, shape: Size) -> Any:
        return self.rate.new_empty(shape).exponential_() / self.rate

    def cdf(self, value: Tensor) -> Any:
        return -ops.expm1(-self.rate * value)

    def icdf(self, value: Tensor) -> Any:
        return -ops.log1p(-value) / self.rate


class StudentT(_LocationScale):
    arg_constraints: ClassVar = {"df": positive, "loc": real, "scale": positive}
    mean = derived(lambda self: ops.where(self.df > 1, self.loc, math.nan))

    def __init__(self, df: Any, loc: Any = 0.0, scale: Any = 1.0, validate_args: Any = None) -> None:
        self.df, loc, scale = broadcast_all(df, loc, scale)
        super().__init__(loc, scale, validate_args)

    @property
    def variance(self) -> Any:
        finite = self.scale**2 * self.df / ops.where(self.df > 2, self.df - 2, 1)
        return ops.where(self.df > 2, finite, ops.where(self.df > 1, math.inf, math.nan))

    def _noise(self, empty: Tensor) -> Any:
        return empty.normal_() * ops.rsqrt(sampling.gamma(self.df.expand(empty.shape) / 2) * 2 / self.df)

    def _log_normalizer(self) -> Any:
        return ops.log(self.df * math.pi) / 2 + (self.df / 2).lgamma() - ((self.df + 1) / 2).lgamma()

    def _log_density(self, z: Tensor) -> Any:
        return -(self.df + 1) / 2 * ops.log1p(z**2 / self.df) - self._log_normalizer()

    def entropy(self) -> Any:
        half = (self.df + 1) / 2
        return self.scale.log() + half * (half.digamma() - (self.df / 2).digamma()) + self._log_normalizer()


class Dirichlet(Distribution):
    arg_constraints: ClassVar = {"concentration": positive}
    has_rsample, support = True, constraints.simplex
    mean = derived(lambda self: self.concentration / self.concentration.sum(-1, True))
    variance = derived(lambda self: self.mean * (1 - self.mean) / (self.concentration.sum(-1, True) + 1))

    def __init__(self, concentration: Tensor, validate_args: Any = None) -> None:
        self.concentration = concentration
        super().__init__(concentration.shape[:-1], concentration.shape[-1:], validate_args)

    def _draw(self, shape: Size) -> Any:
        parts, limits = sampling.gamma(self.concentration.expand(shape).double()), finfo(self.concentration.dtype)
        return ops.clip((parts / parts.sum(-1, True)).type_as(self.concentration), limits.tiny, 1 - limits.eps / 2)

    def _log_normalizer(self) -> Any:
        return self.concentration.lgamma().sum(-1) - self.concentration.sum(-1).lgamma()

    def _mean_log(self) -> Any:
        return self.concentration.digamma() - self.concentration.sum(-1, True).digamma()

    def _log_prob(self, value: Tensor) -> Any:
        return special.xlogy(self.concentration - 1, value).sum(-1) - self._log_normalizer()

    def entropy(self) -> Any:
        return self._log_normalizer() - ((self.concentration - 1) * self._mean_log()).sum(-1)


class Beta(Distribution):
    arg_constraints: ClassVar = {"concentration1": positive, "concentration0": positive}
    has_rsample, support = True, constraints.unit_interval
    mean = derived(lambda self: self.base_dist.mean[..., 0])
    variance = derived(lambda self: self.base_dist.variance[..., 0])

    def __init__(self, concentration1: Any, concentration0: Any, validate_args: Any = None) -> None:
        self.concentration1, self.concentration0 = pair = broadcast_all(concentration1, concentration0)
        self.base_dist = Dirichlet(ops.stack(pair, axis=-1), False)
        super().__init__(self.concentration0.shape, (), validate_args)

    def _draw(self, shape: Size) -> Any:
        return self.base_dist._draw(Size((*shape, 2)))[..., 0]

    def _log_prob(self, value: Tensor) -> Any:
        return self.base_dist.log_prob(ops.stack([value, 1 - value], axis=-1))

    def entropy(self) -> Any:
        return self.base_dist.entropy()


class MultivariateNormal(Distribution):
    arg_constraints: ClassVar = {"loc": real, "covariance_matrix": real}
    has_rsample = True
    mean = mode = derived(lambda self: self.loc)
    variance = derived(lambda self: (self.scale_tril**2).sum(-1))
    precision_matrix = derived(lambda self: self.scale_tril.cholesky_inverse())

    def __init__(
        self,
        loc: Tensor,
        covariance_matrix: Any = None,
        precision_matrix: Any = None,
        scale_tril: Any = None,
        validate_args: Any = None,
    ) -> None:
        if sum(x is not None for x in (covariance_matrix, precision_matrix, scale_tril)) != 1:
            raise ValueError("MultivariateNormal needs one of covariance_matrix, precision_matrix and scale_tril.")
        if self._validate_args if validate_args is None else validate_args:
            if scale_tril is not None:
                self._require("parameter scale_tril", scale_tril, constraints.lower_cholesky)
            else:
                self._require(
                    "matrix",
                    precision_matrix if covariance_matrix is None else covariance_matrix,
                    constraints.symmetric,
                )
        try:
            if covariance_matrix is None:
                covariance_matrix = precision_matrix.inverse() if scale_tril is None else scale_tril @ scale_tril.mT
            scale_tril = linalg.cholesky(covariance_matrix) if scale_tril is None else scale_tril
        except linalg.LinAlgError:
            raise ValueError("The covariance of MultivariateNormal must be positive definite.") from None
        batch = Size(broadcast_shapes(loc.shape[:-1], scale_tril.shape[:-2]))
        self.loc, self.scale_tril = loc.expand(*batch, -1), scale_tril.expand(*batch, -1, -1)
        self.covariance_matrix = covariance_matrix.expand(*batch, -1, -1)
        super().__init__(batch, loc.shape[-1:], validate_args)

    def _draw(self, shape: Size) -> Any:
        return self.loc + (self.scale_tril @ self.loc.new_empty(shape).normal_().unsqueeze(-1)).squeeze(-1)

    def _whitened_size(self, columns: Tensor) -> Any:
        return ((self.scale_tril.tril().inverse() @ columns) ** 2).sum((-2, -1))

    def _log_normalizer(self) -> Any:
        return linalg.diagonal(self.scale_tril).log().sum(-1) + self.event_shape[0] * _LOG_ROOT_TAU

    def _log_prob(self, value: Tensor) -> Any:
        return -0.5 * self._whitened_size((value - self.loc).unsqueeze(-1)) - self._log_normalizer()

    def entropy(self) -> Any:
        return self.event_shape[0] / 2 + self._log_normalizer()
