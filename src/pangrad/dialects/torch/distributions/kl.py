"""Kullback-Leibler divergences."""

from __future__ import annotations

import math
from collections.abc import Callable
from itertools import product
from typing import Any

from pangrad import ops
from pangrad.dialects.torch.distributions._continuous import (
    Beta,
    Dirichlet,
    Gamma,
    Laplace,
    LogNormal,
    MultivariateNormal,
    Normal,
    Uniform,
)
from pangrad.dialects.torch.distributions._discrete import (
    Bernoulli,
    Categorical,
    Multinomial,
    OneHotCategorical,
    Poisson,
)
from pangrad.dialects.torch.distributions.distribution import Independent, sum_last
from pangrad.ops import special, statistics

__all__ = ["kl_divergence", "register_kl"]

_RULES: dict[tuple[type, type], Callable[[Any, Any], Any]] = {}


def register_kl(type_p: type, type_q: type) -> Callable[..., Any]:
    def register(rule: Callable[[Any, Any], Any]) -> Any:
        _RULES[type_p, type_q] = rule
        return rule

    return register


def kl_divergence(p: Any, q: Any) -> Any:
    for pair in product(type(p).__mro__, type(q).__mro__):
        if pair in _RULES and (result := _RULES[pair](p, q)) is not None:
            return result
    raise NotImplementedError(f"There is no KL divergence from {type(p).__name__} to {type(q).__name__}.")


def _laplace(p: Any, q: Any) -> Any:
    ratio, gap = p.scale / q.scale, (p.loc - q.loc).abs()
    return -ratio.log() + gap / q.scale + ratio * ops.exp(-gap / p.scale) - 1


def _gamma(p: Any, q: Any) -> Any:
    a, b = p.concentration, q.concentration
    return b * (p.rate / q.rate).log() + b.lgamma() - a.lgamma() + (a - b) * a.digamma() + (q.rate - p.rate) * p.mean


def _dirichlet(p: Any, q: Any) -> Any:
    return q._log_normalizer() - p._log_normalizer() + ((p.concentration - q.concentration) * p._mean_log()).sum(-1)


def _multivariate_normal(p: Any, q: Any) -> Any:
    spread = q._whitened_size(p.scale_tril) + q._whitened_size((p.loc - q.loc).unsqueeze(-1))
    return q._log_normalizer() - p._log_normalizer() + (spread - p.event_shape[0]) / 2


def _outcomes(chances: Any, others: Any, log_ratios: Any) -> Any:
    return ops.where(
        chances == 0, 0, ops.where(others == 0, math.inf, chances * ops.where(chances == 0, 0, log_ratios))
    )


def _categorical(p: Any, q: Any) -> Any:
    if any(isinstance(x, Multinomial) and not isinstance(x, OneHotCategorical) for x in (p, q)):
        return None
    return _outcomes(p.probs, q.probs, p.logits - q.logits).sum(-1)


def _bernoulli(p: Any, q: Any) -> Any:
    success = _outcomes(p.probs, q.probs, p._log_chance(1, 0) - q._log_chance(1, 0))
    return success + _outcomes(1 - p.probs, 1 - q.probs, p._log_chance(0, 1) - q._log_chance(0, 1))


def _of_bases(p: Any, q: Any) -> Any:
    return kl_divergence(p.base_dist, q.base_dist)


def _independent(p: Any, q: Any) -> Any:
    count = p.reinterpreted_batch_ndims
    return sum_last(_of_bases(p, q), count) if count == q.reinterpreted_batch_ndims else None


_WITHIN_FAMILY = {
    Normal: lambda p, q: statistics.normal_divergence(p.loc, p.scale, q.loc, q.scale),
    Laplace: _laplace,
    Gamma: _gamma,
    Dirichlet: _dirichlet,
    MultivariateNormal: _multivariate_normal,
    Categorical: _categorical,
    Bernoulli: _bernoulli,
    Beta: _of_bases,
    LogNormal: _of_bases,
    Independent: _independent,
    Poisson: lambda p, q: special.xlogy(p.rate, p.rate / q.rate) - p.rate + q.rate,
    Uniform: lambda p, q: ops.where((q.low > p.low) | (q.high < p.high), math.inf, q.entropy() - p.entropy()),
}
_RULES.update({(family, family): rule for family, rule in _WITHIN_FAMILY.items()})
