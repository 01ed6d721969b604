"""Probability distributions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from pangrad import ops, probability
from pangrad.core.errors import UnsupportedError
from pangrad.dialects.kit import public, publish
from pangrad.dialects.paddle._tensor import Tensor, to_tensor
from pangrad.ops.random import Generator

__all__ = ["Categorical", "Distribution", "Normal", "Uniform", "kl_divergence"]

Values: TypeAlias = Tensor | np.ndarray | Sequence[float] | float


def _tensor(value: Values) -> Tensor:
    if isinstance(value, Tensor):
        return value
    return to_tensor(value, None if isinstance(value, np.ndarray) else "float32")


class Distribution:
    """A batch of distributions. A subclass defines the methods that it has."""

    def __init__(self, batch_shape: Sequence[int] = (), event_shape: Sequence[int] = ()) -> None:
        self.batch_shape, self.event_shape = tuple(batch_shape), tuple(event_shape)

    def _formulas(self) -> probability.Distribution[Tensor]:
        raise NotImplementedError(f"{type(self).__name__} does not define that.")

    def _draw(self, shape: Sequence[int], seed: int = 0) -> Tensor:
        return self._formulas().sample((*shape, *self.batch_shape), Generator(seed) if seed else None)

    @property
    def mean(self) -> Tensor:
        return self._formulas().mean()

    @property
    def variance(self) -> Tensor:
        return self._formulas().variance()

    def sample(self, shape: Sequence[int] = ()) -> Tensor:
        """Draws of shape `shape + batch_shape`. They carry a gradient to the parameters if they can."""
        return self.rsample(shape)

    def rsample(self, shape: Sequence[int] = ()) -> Tensor:
        """Draws through which gradients reach the parameters."""
        raise NotImplementedError(f"{type(self).__name__} has no draws that carry a gradient.")

    def log_prob(self, value: Tensor) -> Tensor:
        """The logarithm of the density at `value`."""
        return self._formulas().log_density(value)

    def probs(self, value: Tensor) -> Tensor:
        """The density at `value`."""
        return ops.exp(self.log_prob(value))

    def prob(self, value: Tensor) -> Tensor:
        """The same as `probs`."""
        return self.probs(value)

    def entropy(self) -> Tensor:
        """The entropy of each distribution in the batch, in nats."""
        return self._formulas().entropy()

    def kl_divergence(self, other: Distribution) -> Tensor:
        """The mean, under this distribution, of the difference between its log density and the other's."""
        return probability.kl_divergence(self._formulas(), other._formulas())


class _Continuous(Distribution):
    def sample(self, shape: Sequence[int] = (), seed: int = 0) -> Tensor:
        """A `seed` other than 0 gives the same draws each time."""
        return self._draw(shape, seed)

    def rsample(self, shape: Sequence[int] = ()) -> Tensor:
        return self._draw(shape)


class Normal(_Continuous):
    """The bell curve with mean `loc` and standard deviation `scale`."""

    def __init__(self, loc: Values, scale: Values, name: str | None = None) -> None:
        self.loc, self.scale = ops.broadcast_arrays(_tensor(loc), _tensor(scale))
        super().__init__(ops.shape(self.loc))

    def _formulas(self) -> probability.Distribution[Tensor]:
        return probability.Normal(self.loc, self.scale)


class Uniform(_Continuous):
    """Every value between `low` and `high` alike."""

    def __init__(self, low: Values, high: Values, name: str | None = None) -> None:
        self.low, self.high = ops.broadcast_arrays(_tensor(low), _tensor(high))
        super().__init__(ops.shape(self.low))

    def _formulas(self) -> probability.Distribution[Tensor]:
        return probability.Uniform(self.low, self.high, includes_low=False)


class Categorical(Distribution):
    """The index of a class. `probs` and `log_prob` read the scores as weights, and the rest reads them as logits."""

    def __init__(self, logits: Values, name: str | None = None) -> None:
        self.logits = _tensor(logits)
        super().__init__(ops.shape(self.logits)[:-1])

    def _formulas(self) -> probability.Distribution[Tensor]:
        return probability.Categorical.of_scores(self.logits)

    def sample(self, shape: Sequence[int] = ()) -> Tensor:
        return self._draw(shape)

    def probs(self, value: Tensor) -> Tensor:
        """A vector of classes is looked up in every distribution of the batch."""
        shares = self.logits / ops.sum(self.logits, axis=-1, keepdims=True)
        if not self.batch_shape or ops.ndim(value) == 1:
            return ops.take(shares, value, axis=-1)
        return ops.take_along_axis(shares, value)

    def log_prob(self, value: Tensor) -> Tensor:
        return ops.log(self.probs(value))

    def kl_divergence(self, other: Distribution) -> Tensor:
        return ops.expand_dims(super().kl_divergence(other), -1)


@public
def kl_divergence(p: Distribution, q: Distribution) -> Tensor:
    """The Kullback-Leibler divergence from `p` to `q`, which are of one class."""
    if type(p) is not type(q):
        raise UnsupportedError(f"pangrad has no KL divergence from {type(p).__name__} to {type(q).__name__}.")
    return p.kl_divergence(q)


publish("paddle.distribution.distribution", Distribution)
publish("paddle.distribution.normal", Normal)
publish("paddle.distribution.uniform", Uniform)
publish("paddle.distribution.categorical", Categorical)
