"""Kullback-Leibler divergences: the engine's, and those that users register."""

from __future__ import annotations

from collections.abc import Callable
from itertools import product
from typing import Any, TypeVar

from pangrad import probability
from pangrad.dialects.kit import public
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.distributions import _continuous, _discrete
from pangrad.dialects.torch.distributions.distribution import Distribution, Independent, TransformedDistribution
from pangrad.dialects.torch.distributions.utils import _sum_rightmost

__all__ = ["kl_divergence", "register_kl"]

Rule = TypeVar("Rule", bound=Callable[..., Tensor])
_NO_SETTINGS = ("_cache_size", "_last", "event_dim", "domain", "codomain")
_RULES: dict[tuple[type, type], Callable[[Any, Any], Tensor]] = {}


@public
def register_kl(type_p: type, type_q: type) -> Callable[[Rule], Rule]:
    """A decorator for a function that gives the divergence between distributions of these classes."""

    def register(rule: Rule) -> Rule:
        _RULES[type_p, type_q] = rule
        return rule

    return register


@public
def kl_divergence(p: Distribution, q: Distribution) -> Tensor:
    """The mean, under `p`, of `log p - log q`, for each distribution in the batch."""
    rules = (_RULES[pair] for pair in product(type(p).__mro__, type(q).__mro__) if pair in _RULES)
    return next(rules, _in_closed_form)(p, q)


def _in_closed_form(p: Distribution, q: Distribution) -> Tensor:
    try:
        return probability.kl_divergence(p._formulas(), q._formulas())
    except NotImplementedError:
        raise NotImplementedError(f"There is no KL divergence from {type(p).__name__} to {type(q).__name__}.") from None


@register_kl(Independent, Independent)
def _between_independents(p: Independent, q: Independent) -> Tensor:
    if p.reinterpreted_batch_ndims != q.reinterpreted_batch_ndims:
        raise NotImplementedError(f"There is no KL divergence from {p} to {q}, whose events differ.")
    return _sum_rightmost(kl_divergence(p.base_dist, q.base_dist), p.reinterpreted_batch_ndims)


@register_kl(TransformedDistribution, TransformedDistribution)
def _between_transformed(p: TransformedDistribution, q: TransformedDistribution) -> Tensor:
    """The same invertible map on both sides changes nothing."""
    if p.event_shape != q.event_shape or list(map(_settings, p.transforms)) != list(map(_settings, q.transforms)):
        raise NotImplementedError(f"There is no KL divergence from {p} to {q}, whose transforms differ.")
    divergence = kl_divergence(p.base_dist, q.base_dist)
    return _sum_rightmost(divergence, len(p.base_dist.batch_shape) - len(p.batch_shape))


def _settings(transform: object) -> list[object]:
    given = {name: x for name, x in vars(transform).items() if name not in _NO_SETTINGS}
    return [type(transform), {name: x.tolist() if isinstance(x, Tensor) else x for name, x in given.items()}]


# Registered, so that a user's rule for a base class doesn't take their place.
_RULES |= {
    (family, family): _in_closed_form
    for family in (
        _continuous.Normal, _continuous.LogNormal, _continuous.Laplace, _continuous.Uniform, _continuous.Exponential,
        _continuous.Gamma, _continuous.Beta, _continuous.Dirichlet, _continuous.MultivariateNormal, _discrete.Bernoulli,
        _discrete.Poisson, _discrete.Categorical, _discrete.OneHotCategorical,
    )
}  # fmt: skip
