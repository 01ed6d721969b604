"""Smooth stand-ins for draws of classes, which harden as the temperature falls (Maddison, Mnih and Teh)."""

from __future__ import annotations

import math
from dataclasses import dataclass

from pangrad import ops
from pangrad.core.shapes import Shape
from pangrad.core.tensor import Operand, TensorT
from pangrad.ops.random import Generator
from pangrad.ops.special import logit
from pangrad.probability.base import Distribution, epsilon, uniform_noise


def _inner_noise(like: TensorT, shape: Shape, generator: Generator | None) -> TensorT:
    return ops.clip(uniform_noise(like, shape, generator), epsilon(like), 1 - epsilon(like))


@dataclass(eq=False)
class RelaxedLogit(Distribution[TensorT]):
    """Of values whose sigmoid stands in for a trial's outcome."""

    temperature: Operand
    logits: TensorT

    def sample(self, shape: Shape, generator: Generator | None = None) -> TensorT:
        return (logit(_inner_noise(self.logits, shape, generator)) + self.logits) / self.temperature

    def log_density(self, x: TensorT) -> TensorT:
        gap = self.logits - x * self.temperature
        return gap - 2 * ops.logaddexp(gap, 0) + ops.log(self.temperature)


@dataclass(eq=False)
class RelaxedLogShares(Distribution[TensorT]):
    """Of vectors whose exponential stands in for a one-hot draw."""

    temperature: Operand
    logits: TensorT

    def sample(self, shape: Shape, generator: Generator | None = None) -> TensorT:
        noise = -ops.log(-ops.log(_inner_noise(self.logits, shape, generator)))
        return ops.log_softmax((self.logits + noise) / self.temperature)

    def log_density(self, x: TensorT) -> TensorT:
        classes = ops.shape(self.logits)[-1]
        scores = ops.sum(ops.log_softmax(self.logits - x * self.temperature), axis=-1)
        return scores + math.lgamma(classes) + (classes - 1) * ops.log(self.temperature)
