"""Kullback-Leibler divergences in closed form."""

from __future__ import annotations

import math

from pangrad import ops
from pangrad.core.tensor import TensorT
from pangrad.ops import expr
from pangrad.ops.expr import Expr
from pangrad.ops.linalg import cholesky
from pangrad.ops.special import digamma, lgamma, xlogy
from pangrad.probability.base import Distribution
from pangrad.probability.counts import Bernoulli, Binomial, Categorical, Geometric, Multinomial, Poisson
from pangrad.probability.covariances import LowRankNormal
from pangrad.probability.gammas import Beta, Dirichlet, Gamma
from pangrad.probability.location_scale import Cauchy, Gumbel, Laplace, LogNormal, MultivariateNormal, Normal, Uniform
from pangrad.probability.skewed import ContinuousBernoulli, Folded


def kl_divergence(p: Distribution[TensorT], q: Distribution[TensorT]) -> TensorT:
    """The mean, under `p`, of `log p - log q`. A pair that has no rule raises NotImplementedError."""
    if isinstance(p, Normal | LogNormal) and isinstance(q, Normal | LogNormal) and type(p) is type(q):
        return _normal_divergence(p.loc, p.scale, q.loc, q.scale)
    if isinstance(p, Categorical) and isinstance(q, Categorical):
        return ops.sum(_outcome_divergence(p.probs, q.probs, p.logits, q.logits), axis=-1)
    if isinstance(p, Multinomial) and isinstance(q, Multinomial) and p.count == q.count:
        return p.count * kl_divergence(p.trial, q.trial)
    if isinstance(p, Binomial) and isinstance(q, Binomial) and ops.item(ops.all(ops.equal(p.count, q.count))):
        return p.count * kl_divergence(p.trial, q.trial)
    if isinstance(p, Bernoulli) and isinstance(q, Bernoulli):
        success = _outcome_divergence(p.probs, q.probs, p.log_chance(1, 0), q.log_chance(1, 0))
        return success + _outcome_divergence(1 - p.probs, 1 - q.probs, p.log_chance(0, 1), q.log_chance(0, 1))
    if isinstance(p, Poisson) and isinstance(q, Poisson):
        return xlogy(p.rate, p.rate / q.rate) - p.rate + q.rate
    if isinstance(p, Geometric) and isinstance(q, Geometric):
        return -p.entropy() - q.trial.log_chance(1, p.mean())
    if isinstance(p, ContinuousBernoulli) and isinstance(q, ContinuousBernoulli):
        return p.log_density(p.mean()) - q.log_density(p.mean())
    if isinstance(p, Folded) and isinstance(q, Folded):
        return kl_divergence(p.whole, q.whole)
    if isinstance(p, Cauchy) and isinstance(q, Cauchy):
        return ops.log((ops.square(p.scale + q.scale) + ops.square(p.loc - q.loc)) / (4 * p.scale * q.scale))
    if isinstance(q, Normal) and isinstance(p, Uniform | Laplace | Gumbel | Gamma | Beta):
        return p.variance() / (2 * q.variance()) - q.log_density(p.mean()) - p.entropy()
    if isinstance(p, LowRankNormal):
        return kl_divergence(MultivariateNormal(p.loc, cholesky(p.covariance())), q)
    if isinstance(q, LowRankNormal):
        return kl_divergence(p, MultivariateNormal(q.loc, cholesky(q.covariance())))
    if isinstance(p, Uniform) and isinstance(q, Uniform):
        return ops.where(ops.logical_or(q.low > p.low, q.high < p.high), math.inf, q.entropy() - p.entropy())
    if isinstance(p, Laplace) and isinstance(q, Laplace):
        return _between_laplaces(p, q)
    if isinstance(p, Gamma) and isinstance(q, Gamma):
        return _between_gammas(p, q)
    if isinstance(p, Beta) and isinstance(q, Beta):
        return _between_dirichlets(p.shares, q.shares)
    if isinstance(p, Dirichlet) and isinstance(q, Dirichlet):
        return _between_dirichlets(p, q)
    if isinstance(p, MultivariateNormal) and isinstance(q, MultivariateNormal):
        return _between_multivariate_normals(p, q)
    raise NotImplementedError(f"There is no KL divergence from {type(p).__name__} to {type(q).__name__}.")


@ops.formula
def _normal_divergence(loc: Expr, scale: Expr, other_loc: Expr, other_scale: Expr) -> Expr:
    ratio = (scale / other_scale) ** 2
    return (ratio + ((loc - other_loc) / other_scale) ** 2 - 1 - expr.log(ratio)) / 2


@ops.formula
def _outcome_divergence(chance: Expr, other: Expr, log: Expr, other_log: Expr) -> Expr:
    """One outcome's part: nothing if it can't happen, and infinite if only the other distribution rules it out."""
    never = expr.equal(chance, 0)
    part = chance * expr.where(never, 0, log - other_log)
    return expr.where(never, 0, expr.where(expr.equal(other, 0), math.inf, part))


def _between_laplaces(p: Laplace[TensorT], q: Laplace[TensorT]) -> TensorT:
    ratio, gap = p.scale / q.scale, ops.abs(p.loc - q.loc)
    return -ops.log(ratio) + gap / q.scale + ratio * ops.exp(-gap / p.scale) - 1


def _between_gammas(p: Gamma[TensorT], q: Gamma[TensorT]) -> TensorT:
    a, b = p.concentration, q.concentration
    return b * ops.log(p.rate / q.rate) + lgamma(b) - lgamma(a) + (a - b) * digamma(a) + (q.rate - p.rate) * p.mean()


def _between_dirichlets(p: Dirichlet[TensorT], q: Dirichlet[TensorT]) -> TensorT:
    gaps = (p.concentration - q.concentration) * p.mean_log()
    return q.log_normalizer() - p.log_normalizer() + ops.sum(gaps, axis=-1)


def _between_multivariate_normals(p: MultivariateNormal[TensorT], q: MultivariateNormal[TensorT]) -> TensorT:
    spread = q.squared_distance(p.factor) + q.squared_distance(ops.expand_dims(p.loc - q.loc, -1))
    return q.log_normalizer() - p.log_normalizer() + (spread - ops.shape(p.loc)[-1]) / 2
