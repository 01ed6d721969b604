"""What all distributions share, and their divergences."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np

from pangrad import ops, probability
from pangrad.core.errors import UnsupportedError
from pangrad.dialects.kit import public
from pangrad.dialects.paddle._tensor import Tensor, to_tensor
from pangrad.ops.random import Generator

Values: TypeAlias = Tensor | np.ndarray | Sequence[float] | float
Formulas: TypeAlias = probability.Distribution[Tensor]
Rule = TypeVar("Rule", bound=Callable[..., Tensor])


def as_tensor(value: Values) -> Tensor:
    if isinstance(value, Tensor):
        return value
    return to_tensor(value, None if isinstance(value, np.ndarray) else "float32")


def summed_over(x: Tensor, axes: int) -> Tensor:
    """Over so many of the last axes."""
    return ops.sum(x, axis=tuple(range(-axes, 0))) if axes else x


class Distribution:
    """A batch of distributions. A subclass defines the methods that it has."""

    def __init__(self, batch_shape: Sequence[int] = (), event_shape: Sequence[int] = ()) -> None:
        self.batch_shape, self.event_shape = tuple(batch_shape), tuple(event_shape)

    def _batch_of(self, *parameters: Values) -> Sequence[Tensor]:
        """The parameters of a distribution of single numbers, in the shape that they give the batch."""
        tensors = ops.broadcast_arrays(*map(as_tensor, parameters))
        self.batch_shape, self.event_shape = ops.shape(tensors[0]), ()
        return tensors

    def _formulas(self) -> Formulas:
        raise NotImplementedError(f"{type(self).__name__} does not define that.")

    def _draw(self, shape: Sequence[int], seed: int = 0) -> Tensor:
        whole = (*map(int, shape), *self.batch_shape, *self.event_shape)
        return self._formulas().sample(whole, Generator(seed) if seed else None)

    @property
    def mean(self) -> Tensor:
        return self._formulas().mean()

    @property
    def variance(self) -> Tensor:
        return self._formulas().variance()

    @property
    def stddev(self) -> Tensor:
        return ops.sqrt(self.variance)

    def sample(self, shape: Sequence[int] = ()) -> Tensor:
        """Draws of shape `shape + batch_shape + event_shape`."""
        return ops.detach(self._draw(shape))

    def rsample(self, shape: Sequence[int] = ()) -> Tensor:
        """Draws through which gradients reach the parameters."""
        raise NotImplementedError(f"{type(self).__name__} has no draws that carry a gradient.")

    def log_prob(self, value: Values) -> Tensor:
        """The logarithm of the density at `value`."""
        return self._formulas().log_density(as_tensor(value))

    def prob(self, value: Values) -> Tensor:
        """The density at `value`."""
        return ops.exp(self.log_prob(value))

    probs: Any = prob  # in some subclasses it is a parameter

    def cdf(self, value: Values) -> Tensor:
        """The probability of a draw of at most `value`."""
        return self._formulas().cdf(as_tensor(value))

    def icdf(self, value: Values) -> Tensor:
        """The inverse of `cdf`."""
        return self._formulas().quantile(as_tensor(value))

    def entropy(self) -> Tensor:
        """The entropy of each distribution in the batch, in nats."""
        return self._formulas().entropy()

    def kl_divergence(self, other: Distribution) -> Tensor:
        """The mean, under this distribution, of the difference between its log density and the other's."""
        return probability.kl_divergence(self._formulas(), other._formulas())


class ExponentialFamily(Distribution):
    """The base of distributions whose log density is linear in their natural parameters."""


class Reparameterized(Distribution):
    def rsample(self, shape: Sequence[int] = ()) -> Tensor:
        return self._draw(shape)


class Independent(Distribution):
    """`base`, with the last axes of its batch as part of one event."""

    def __init__(self, base: Distribution, reinterpreted_batch_rank: int) -> None:
        if not 0 < reinterpreted_batch_rank <= len(base.batch_shape):
            raise ValueError(f"A batch of shape {base.batch_shape} has no last {reinterpreted_batch_rank} axes.")
        self._base, self._rank = base, reinterpreted_batch_rank
        super().__init__(base.batch_shape[: -self._rank], base.batch_shape[-self._rank :] + base.event_shape)

    @property
    def mean(self) -> Tensor:
        return self._base.mean

    @property
    def variance(self) -> Tensor:
        return self._base.variance

    def sample(self, shape: Sequence[int] = ()) -> Tensor:
        return self._base.sample(shape)

    def rsample(self, shape: Sequence[int] = ()) -> Tensor:
        return self._base.rsample(shape)

    def log_prob(self, value: Values) -> Tensor:
        return summed_over(self._base.log_prob(value), self._rank)

    def entropy(self) -> Tensor:
        return summed_over(self._base.entropy(), self._rank)


_rules: dict[tuple[type, type], Callable[..., Tensor]] = {}


@public
def register_kl(cls_p: type[Distribution], cls_q: type[Distribution]) -> Callable[[Rule], Rule]:
    """A decorator, which makes a function the `kl_divergence` between these classes and their subclasses."""

    def register(rule: Rule) -> Rule:
        _rules[cls_p, cls_q] = rule
        return rule

    return register


@public
def kl_divergence(p: Distribution, q: Distribution) -> Tensor:
    """The Kullback-Leibler divergence from `p` to `q`, which are of one class unless a rule was registered."""
    for first in type(p).__mro__:
        for second in type(q).__mro__:
            if (first, second) in _rules:
                return _rules[first, second](p, q)
    if not (isinstance(p, type(q)) or isinstance(q, type(p))):
        raise UnsupportedError(f"pangrad has no KL divergence from {type(p).__name__} to {type(q).__name__}.")
    return p.kl_divergence(q)
