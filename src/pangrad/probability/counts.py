"""Distributions over classes and counts."""

from __future__ import annotations

import math
from dataclasses import dataclass

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.shapes import Shape
from pangrad.core.tensor import Operand, TensorT
from pangrad.ops import expr, sampling
from pangrad.ops.expr import Expr
from pangrad.ops.random import Generator
from pangrad.ops.special import lgamma, logit, xlogy
from pangrad.probability.base import Distribution, epsilon, tiny, uniform_noise


class Chances(Distribution[TensorT]):
    """Given by `probs`, `logits` or both. A missing one is derived when it is first read.

    With `finite_logits`, probabilities are kept just inside (0, 1) when logits are derived from them.
    """

    def __init__(
        self, probs: TensorT | None = None, logits: TensorT | None = None, finite_logits: bool = False
    ) -> None:
        self._probs, self._logits, self._finite_logits = probs, logits, finite_logits

    def _probs_from(self, logits: TensorT) -> TensorT:
        return ops.sigmoid(logits)

    def _logits_from(self, probs: TensorT) -> TensorT:
        return logit(probs)

    @property
    def probs(self) -> TensorT:
        if self._probs is None:
            assert self._logits is not None, "probs or logits must be given"
            self._probs = self._probs_from(self._logits)
        return self._probs

    @property
    def logits(self) -> TensorT:
        if self._logits is None:
            probs = self.probs
            inside = ops.clip(probs, epsilon(probs), 1 - epsilon(probs)) if self._finite_logits else probs
            self._logits = self._logits_from(inside)
        return self._logits


@ops.formula
def _trials_log_chance(logits: Expr, successes: Expr, failures: Expr) -> Expr:
    return -successes * expr.softplus(-logits) - failures * expr.softplus(logits)


class Bernoulli(Chances[TensorT]):
    """One trial, which gives 1 with `probs` and else 0."""

    def log_chance(self, successes: Operand, failures: Operand) -> TensorT:
        """Of so many successes and failures, in one order."""
        return _trials_log_chance(self.logits, successes, failures)

    def sample(self, shape: Shape, generator: Generator | None = None) -> TensorT:
        return ops.random.bernoulli(ops.broadcast_to(self.probs, shape), generator=generator)

    def log_density(self, x: TensorT) -> TensorT:
        return self.log_chance(x, 1 - x)

    def entropy(self) -> TensorT:
        return -self.log_density(self.probs)

    def mean(self) -> TensorT:
        return self.probs

    def variance(self) -> TensorT:
        return self.probs * (1 - self.probs)

    def mode(self) -> TensorT:
        """NaN for a fair trial."""
        return ops.where(ops.equal(self.probs, 0.5), math.nan, ops.astype(self.probs > 0.5, ops.dtype(self.probs)))


@dataclass(eq=False)
class Geometric(Distribution[TensorT]):
    """The number of failures before the first success."""

    trial: Bernoulli[TensorT]

    def sample(self, shape: Shape, generator: Generator | None = None) -> TensorT:
        probs = self.trial.probs
        return ops.floor(ops.log(uniform_noise(probs, shape, generator, tiny(probs), 1)) / ops.log1p(-probs))

    def log_density(self, x: TensorT) -> TensorT:
        probs = self.trial.probs
        return x * ops.log1p(-ops.where(ops.equal(x, 0), 0, probs)) + ops.log(probs)

    def entropy(self) -> TensorT:
        return -self.trial.log_chance(1, self.mean())

    def mean(self) -> TensorT:
        return 1 / self.trial.probs - 1

    def variance(self) -> TensorT:
        return self.mean() / self.trial.probs

    def mode(self) -> TensorT:
        return ops.zeros_like(self.trial.probs)


def _counts_up_to(most: int, like: TensorT) -> TensorT:
    """On an axis before those of `like`."""
    counts = ops.arange(most + 1, dtype=ops.dtype(like), device=ops.device(like))
    return ops.as_class(ops.reshape(counts, (-1, *[1] * ops.ndim(like))), like._result)


def _entropy_of_counts(distribution: Distribution[TensorT], like: TensorT, most: int) -> TensorT:
    """Summed over the counts up to `most`."""
    logs = distribution.log_density(_counts_up_to(most, like))
    logs = ops.where(ops.isfinite(logs), logs, 0)
    return -ops.sum(ops.exp(logs) * logs, axis=0)


@dataclass(eq=False)
class Binomial(Distribution[TensorT]):
    """The number of successes in `count` trials."""

    count: TensorT
    trial: Bernoulli[TensorT]

    def sample(self, shape: Shape, generator: Generator | None = None) -> TensorT:
        count, probs = ops.broadcast_to(self.count, shape), ops.broadcast_to(self.trial.probs, shape)
        return sampling.binomial(count, probs, generator=generator)

    def log_density(self, x: TensorT) -> TensorT:
        failures = self.count - x
        return lgamma(self.count + 1) - lgamma(x + 1) - lgamma(failures + 1) + self.trial.log_chance(x, failures)

    def entropy(self) -> TensorT:
        return _entropy_of_counts(self, self.mean(), int(ops.item(ops.max(self.count))))

    def mean(self) -> TensorT:
        return self.count * self.trial.probs

    def variance(self) -> TensorT:
        return self.count * self.trial.variance()

    def mode(self) -> TensorT:
        return ops.minimum(ops.floor((self.count + 1) * self.trial.probs), self.count)


@dataclass(eq=False)
class Poisson(Distribution[TensorT]):
    rate: TensorT

    def sample(self, shape: Shape, generator: Generator | None = None) -> TensorT:
        return sampling.poisson(ops.broadcast_to(self.rate, shape), generator=generator)

    def log_density(self, x: TensorT) -> TensorT:
        return xlogy(x, self.rate) - self.rate - lgamma(x + 1)

    def entropy(self) -> TensorT:
        rate = float(ops.item(ops.max(self.rate)))
        return _entropy_of_counts(self, self.rate, int(rate + 12 * math.sqrt(rate)) + 20)

    def mean(self) -> TensorT:
        return self.rate

    def variance(self) -> TensorT:
        return self.rate

    def mode(self) -> TensorT:
        return ops.floor(self.rate)


@dataclass(eq=False)
class NegativeBinomial(Distribution[TensorT]):
    """The number of successes before `count` failures."""

    count: TensorT
    trial: Bernoulli[TensorT]

    def sample(self, shape: Shape, generator: Generator | None = None) -> TensorT:
        waits = sampling.gamma(ops.broadcast_to(self.count, shape), generator=generator)
        return sampling.poisson(waits * ops.exp(self.trial.logits), generator=generator)

    def log_density(self, x: TensorT) -> TensorT:
        orders = lgamma(self.count + x) - lgamma(x + 1) - lgamma(self.count)
        return self.trial.log_chance(x, self.count) + ops.where(ops.equal(self.count + x, 0), 0, orders)

    def mean(self) -> TensorT:
        return self.count * ops.exp(self.trial.logits)

    def variance(self) -> TensorT:
        return self.mean() / ops.sigmoid(-self.trial.logits)

    def mode(self) -> TensorT:
        return ops.relu(ops.floor((self.count - 1) * ops.exp(self.trial.logits)))


@ops.formula
def _weighted_log(weight: Expr, log: Expr) -> Expr:
    """`weight * log`, to which a class that can't happen adds nothing, and no NaN to a gradient."""
    return weight * expr.where(expr.equal(weight, 0), 0, log)


class Categorical(Chances[TensorT]):
    """An index into the last axis. `probs` add up to 1 there, and `logits` are their logarithms."""

    @classmethod
    def of_scores(cls, scores: TensorT) -> Categorical[TensorT]:
        """With logits that are not normalized yet."""
        return cls(logits=ops.log_softmax(scores))

    def _probs_from(self, logits: TensorT) -> TensorT:
        return ops.softmax(logits)

    def _logits_from(self, probs: TensorT) -> TensorT:
        return ops.log(probs)

    def sample(self, shape: Shape, generator: Generator | None = None) -> TensorT:
        probs = self.probs
        *batch, classes = probs._spec.shape
        if 0 in shape:
            return ops.as_class(ops.zeros(shape, dtype=dtypes.int64, device=ops.device(probs)), probs._result)
        count = math.prod(shape[: len(shape) - len(batch)])
        rows = probs if len(batch) < 2 else ops.reshape(probs, (-1, classes))
        drawn = ops.random.categorical(rows, count, generator=generator)
        return ops.reshape(drawn if count == 1 else ops.moveaxis(drawn, -1, 0), shape)

    def log_density(self, x: TensorT) -> TensorT:
        """An index that is no class raises IndexError."""
        logits = self.logits
        batch, device = logits._spec.shape[:-1], logits._spec.device
        if x._spec.shape == batch:
            chosen = ops.expand_dims(ops.astype(x, dtypes.int64, copy=False), -1)
            return ops.squeeze(ops.take_along_axis(logits, chosen, wrap=False), -1)
        places = [ops.arange(size, device=device) for size in batch]
        if len(batch) > 1:
            places = list(ops.meshgrid(*places, indexing="ij"))
        return ops.gather(logits, [*places, ops.astype(x, dtypes.int64, copy=False)], wrap=False)

    def entropy(self) -> TensorT:
        return -ops.sum(_weighted_log(self.probs, self.logits), axis=-1)

    def mode(self) -> TensorT:
        return ops.argmax(self.probs, axis=-1)


@dataclass(eq=False)
class Multinomial(Distribution[TensorT]):
    """How often each class is drawn in `count` trials."""

    count: int
    trial: Categorical[TensorT]

    def sample(self, shape: Shape, generator: Generator | None = None) -> TensorT:
        chosen = ops.moveaxis(self.trial.sample((self.count, *shape[:-1]), generator), 0, -1)
        return ops.put_along_axis(ops.zeros_like(ops.broadcast_to(self.trial.probs, shape)), chosen, 1, mode="add")

    def log_density(self, x: TensorT) -> TensorT:
        chance = ops.sum(_weighted_log(x, self.trial.logits), axis=-1)
        if self.count == 1:
            return chance
        return chance + lgamma(ops.sum(x, axis=-1) + 1) - ops.sum(lgamma(x + 1), axis=-1)

    def entropy(self) -> TensorT:
        if self.count == 1:
            return self.trial.entropy()
        probs = self.trial.probs
        counts = _counts_up_to(self.count, probs)
        each = Binomial(ops.full_like(probs, self.count), Bernoulli(probs, finite_logits=True))
        orderings = ops.sum(ops.exp(each.log_density(counts)) * lgamma(counts + 1), axis=(0, -1))
        return self.count * self.trial.entropy() - math.lgamma(self.count + 1) + orderings

    def mean(self) -> TensorT:
        return self.count * self.trial.probs

    def variance(self) -> TensorT:
        return self.mean() * (1 - self.trial.probs)

    def mode(self) -> TensorT:
        probs = self.trial.probs
        if self.count != 1:
            return super().mode()
        return ops.one_hot(self.trial.mode(), ops.shape(probs)[-1], dtype=ops.dtype(probs))
