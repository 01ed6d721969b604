"""Distributions of classes and counts."""

from __future__ import annotations

from collections.abc import Sequence

from pangrad import ops, probability
from pangrad.dialects.paddle._tensor import Tensor
from pangrad.dialects.paddle.distribution._base import (
    Distribution,
    ExponentialFamily,
    Formulas,
    Reparameterized,
    Values,
    as_tensor,
)


class Categorical(Distribution):
    """The index of a class. `probs` and `log_prob` read the scores as weights, and the rest reads them as logits."""

    def __init__(self, logits: Values, name: str | None = None) -> None:
        self.logits = as_tensor(logits)
        super().__init__(ops.shape(self.logits)[:-1])

    def _formulas(self) -> Formulas:
        return probability.Categorical.of_scores(self.logits)

    def prob(self, value: Values) -> Tensor:
        """A vector of classes is looked up in every distribution of the batch."""
        shares, classes = self.logits / ops.sum(self.logits, axis=-1, keepdims=True), as_tensor(value)
        if not self.batch_shape or classes.ndim == 1:
            return ops.take(shares, classes, axis=-1)
        return ops.take_along_axis(shares, classes)

    probs = prob

    def log_prob(self, value: Values) -> Tensor:
        return ops.log(self.prob(value))

    def kl_divergence(self, other: Distribution) -> Tensor:
        return ops.expand_dims(super().kl_divergence(other), -1)


class Bernoulli(ExponentialFamily):
    """1 with the probability `probs`, and otherwise 0."""

    def __init__(self, probs: Values, name: str | None = None) -> None:
        (self.probs,) = self._batch_of(probs)
        self.logits = probability.Bernoulli(self.probs, finite_logits=True).logits

    def _formulas(self) -> Formulas:
        return probability.Bernoulli(self.probs, self.logits)

    def rsample(self, shape: Sequence[int] = (), temperature: float = 1.0) -> Tensor:
        """Logits, whose sigmoids come nearer to draws the lower the `temperature` is."""
        relaxed = probability.RelaxedLogit(ops.full_like(self.logits, temperature), self.logits)
        return relaxed.sample((*shape, *self.batch_shape))

    def cdf(self, value: Values) -> Tensor:
        x = as_tensor(value)
        return ops.where(x < 0, 0, ops.where(x < 1, 1 - self.probs, 1))


class Geometric(Reparameterized):
    """The number of failures before the first success, which has the probability `probs`."""

    def __init__(self, probs: Values) -> None:
        (self.probs,) = self._batch_of(probs)

    def _formulas(self) -> Formulas:
        return probability.Geometric(probability.Bernoulli(self.probs))

    def pmf(self, k: Values) -> Tensor:
        return self.prob(k)

    def log_pmf(self, k: Values) -> Tensor:
        return self.log_prob(k)

    def cdf(self, k: Values) -> Tensor:
        return 1 - ops.pow(1 - self.probs, as_tensor(k) + 1)

    def kl_divergence(self, other: Distribution) -> Tensor:
        """As in Paddle, this is the divergence of a single trial."""
        return self.probs * super().kl_divergence(other)


class Binomial(Distribution):
    """The number of successes in `total_count` trials."""

    def __init__(self, total_count: Values, probs: Values) -> None:
        chances = as_tensor(probs)
        self.total_count, self.probs = self._batch_of(ops.astype(as_tensor(total_count), ops.dtype(chances)), chances)

    def _formulas(self) -> Formulas:
        return probability.Binomial(self.total_count, probability.Bernoulli(self.probs, finite_logits=True))


class Poisson(Distribution):
    """The number of events, whose mean is `rate`."""

    def __init__(self, rate: Values) -> None:
        (self.rate,) = self._batch_of(rate)

    def _formulas(self) -> Formulas:
        return probability.Poisson(self.rate)


class Multinomial(Distribution):
    """How often each class comes up in `total_count` trials."""

    def __init__(self, total_count: int, probs: Tensor) -> None:
        self.total_count, self.probs = total_count, probs / ops.sum(probs, axis=-1, keepdims=True)
        super().__init__(probs.shape[:-1], probs.shape[-1:])

    def _formulas(self) -> Formulas:
        return probability.Multinomial(self.total_count, probability.Categorical(self.probs))
