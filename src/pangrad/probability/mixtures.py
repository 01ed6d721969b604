"""Mixtures, from what their components give. Any class of the user's can be a component that way."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Generic

from pangrad import ops
from pangrad.core.tensor import TensorT
from pangrad.probability.counts import Categorical


@dataclass(eq=False)
class Mixture(Generic[TensorT]):
    """The components lie along the axis that comes before the `event_rank` axes of one value."""

    weights: Categorical[TensorT]
    event_rank: int

    @property
    def axis(self) -> int:
        return -1 - self.event_rank

    def average(self, each: TensorT) -> TensorT:
        """The mean from the components' means, or the distribution function from theirs."""
        probs = self.weights.probs
        return ops.sum(ops.reshape(probs, ops.shape(probs) + (1,) * self.event_rank) * each, axis=self.axis)

    def variance(self, means: TensorT, variances: TensorT) -> TensorT:
        return self.average(variances + ops.square(means - ops.expand_dims(self.average(means), self.axis)))

    def log_density(self, each: TensorT) -> TensorT:
        return ops.logsumexp(each + self.weights.logits, axis=-1)

    def pick(self, draws: TensorT, chosen: TensorT) -> TensorT:
        """Of a draw from every component, that of the `chosen` one."""
        chosen = ops.reshape(chosen, ops.shape(chosen) + (1,) * (ops.ndim(draws) - ops.ndim(chosen)))
        return ops.squeeze(ops.take_along_axis(draws, chosen, axis=self.axis), self.axis)
