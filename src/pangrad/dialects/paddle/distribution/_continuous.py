"""Distributions of real numbers, vectors and matrices."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from pangrad import ops, probability
from pangrad.dialects.paddle._arguments import chosen
from pangrad.dialects.paddle._tensor import Tensor
from pangrad.dialects.paddle.distribution._base import (
    Distribution,
    ExponentialFamily,
    Formulas,
    Reparameterized,
    Values,
    as_tensor,
)
from pangrad.ops import decompositions, linalg


class _Seeded(Reparameterized):
    def sample(self, shape: Sequence[int] = (), seed: int = 0) -> Tensor:
        """These draws carry a gradient too. A `seed` other than 0 gives the same ones each time."""
        return self._draw(shape, seed)


class Normal(_Seeded):
    """The bell curve with mean `loc` and standard deviation `scale`."""

    def __init__(self, loc: Values, scale: Values, name: str | None = None) -> None:
        self.loc, self.scale = self._batch_of(loc, scale)

    def _formulas(self) -> Formulas:
        return probability.Normal(self.loc, self.scale)


class Uniform(_Seeded):
    """Every value between `low` and `high` alike."""

    def __init__(self, low: Values, high: Values, name: str | None = None) -> None:
        self.low, self.high = self._batch_of(low, high)

    def _formulas(self) -> Formulas:
        return probability.Uniform(self.low, self.high, includes_low=False)


class Laplace(Reparameterized):
    """A density that falls exponentially on both sides of `loc`."""

    def __init__(self, loc: Values, scale: Values, name: str | None = None) -> None:
        self.loc, self.scale = self._batch_of(loc, scale)

    def _formulas(self) -> Formulas:
        return probability.Laplace(self.loc, self.scale)


class Cauchy(Reparameterized):
    """Tails so heavy that there is no mean. Half the draws lie within `scale` of `loc`."""

    def __init__(self, loc: Values, scale: Values, name: str | None = None) -> None:
        self.loc, self.scale = self._batch_of(loc, scale)

    def _formulas(self) -> Formulas:
        return probability.Cauchy(self.loc, self.scale)


class Gumbel(Reparameterized):
    """The distribution of the largest of many draws."""

    def __init__(self, loc: Values, scale: Values, name: str | None = None) -> None:
        self.loc, self.scale = self._batch_of(loc, scale)

    def _formulas(self) -> Formulas:
        return probability.Gumbel(self.loc, self.scale)


class LogNormal(Reparameterized):
    """Values whose logarithms are normal, with the mean `loc` and the standard deviation `scale`."""

    def __init__(self, loc: Values, scale: Values) -> None:
        self.loc, self.scale = self._batch_of(loc, scale)

    def _formulas(self) -> Formulas:
        return probability.LogNormal(self.loc, self.scale)

    def _draw(self, shape: Sequence[int], seed: int = 0) -> Tensor:
        return ops.exp(Normal(self.loc, self.scale)._draw(shape, seed))

    def log_prob(self, value: Values) -> Tensor:
        logs = ops.log(as_tensor(value))
        return Normal(self.loc, self.scale).log_prob(logs) - logs


class StudentT(Distribution):
    """A bell curve whose tails are heavier the fewer degrees of freedom `df` it has."""

    def __init__(self, df: Values, loc: Values, scale: Values, name: str | None = None) -> None:
        self.df, self.loc, self.scale = self._batch_of(df, loc, scale)

    def _formulas(self) -> Formulas:
        return probability.StudentT(self.loc, self.scale, self.df)


class Exponential(Reparameterized, ExponentialFamily):
    """Waiting times, whose mean is `1 / rate`."""

    def __init__(self, rate: Values) -> None:
        (self.rate,) = self._batch_of(rate)

    def _formulas(self) -> Formulas:
        return probability.Exponential(self.rate)


class Gamma(Reparameterized, ExponentialFamily):
    """The sum of `concentration` waiting times."""

    def __init__(self, concentration: Values, rate: Values) -> None:
        self.concentration, self.rate = self._batch_of(concentration, rate)

    def _formulas(self) -> Formulas:
        return probability.Gamma(self.concentration, self.rate)


class Chi2(Gamma):
    """The sum of the squares of `df` standard normal values."""

    def __init__(self, df: Values) -> None:
        self.df = as_tensor(df)
        super().__init__(self.df / 2, ops.full_like(self.df, 0.5))


class Beta(ExponentialFamily):
    """A share from 0 to 1, whose mean is `alpha / (alpha + beta)`."""

    def __init__(self, alpha: Values, beta: Values) -> None:
        self.alpha, self.beta = self._batch_of(alpha, beta)

    def _formulas(self) -> Formulas:
        return probability.Beta(self.alpha, self.beta)

    def log_prob(self, value: Values) -> Tensor:
        return super().log_prob(ops.broadcast_arrays(as_tensor(value), self.alpha)[0])


class Dirichlet(ExponentialFamily):
    """Shares that add up to 1 along the last axis."""

    def __init__(self, concentration: Tensor) -> None:
        if not concentration.ndim:
            raise ValueError("A Dirichlet's concentration needs an axis for the shares.")
        self.concentration = concentration
        super().__init__(concentration.shape[:-1], concentration.shape[-1:])

    def _formulas(self) -> Formulas:
        return probability.Dirichlet(self.concentration)


class ContinuousBernoulli(Reparameterized):
    """A value x from 0 to 1, with a density in proportion to `probs ** x * (1 - probs) ** (1 - x)`."""

    def __init__(self, probs: Values, lims: tuple[float, float] = (0.499, 0.501)) -> None:
        (self.probs,), self.lims = self._batch_of(probs), lims  # where Paddle approximates; these formulas needn't

    def _formulas(self) -> Formulas:
        return probability.ContinuousBernoulli(probability.Bernoulli(self.probs, finite_logits=True).logits)


class MultivariateNormal(Reparameterized):
    """Normal vectors. Give their covariances, the inverse of those, or their Cholesky factor."""

    def __init__(
        self,
        loc: Values,
        covariance_matrix: Tensor | None = None,
        precision_matrix: Tensor | None = None,
        scale_tril: Tensor | None = None,
    ) -> None:
        if sum(x is not None for x in (covariance_matrix, precision_matrix, scale_tril)) != 1:
            raise ValueError("Give exactly one of covariance_matrix, precision_matrix and scale_tril.")
        self.covariance_matrix, self.precision_matrix, self.scale_tril = covariance_matrix, precision_matrix, scale_tril
        covariances = covariance_matrix if precision_matrix is None else decompositions.inv(precision_matrix)
        factor = scale_tril if covariances is None else linalg.cholesky(covariances)
        assert factor is not None
        whole = np.broadcast_shapes(ops.shape(as_tensor(loc)), ops.shape(factor)[:-1])
        self.loc, self._factor = ops.broadcast_to(as_tensor(loc), whole), ops.broadcast_to(factor, (*whole, whole[-1]))
        super().__init__(whole[:-1], whole[-1:])

    def _formulas(self) -> Formulas:
        return probability.MultivariateNormal(self.loc, self._factor)


class LKJCholesky(Distribution):
    """Cholesky factors of correlation matrices, which are nearer the identity the larger `concentration` is."""

    def __init__(self, dim: int = 2, concentration: Values = 1.0, sample_method: str = "onion") -> None:
        chosen("sample_method", sample_method, dict.fromkeys(["onion", "cvine"]))  # both give this distribution
        self.dim, self.concentration, self.sample_method = dim, as_tensor(concentration), sample_method
        super().__init__(self.concentration.shape, (dim, dim))

    def _formulas(self) -> Formulas:
        return probability.CorrelationFactor(self.dim, self.concentration)
