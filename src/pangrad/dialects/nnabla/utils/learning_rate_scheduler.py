"""Learning rates as functions of the iteration."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

__all__ = [
    "BaseLearningRateScheduler", "CosineScheduler", "ExponentialScheduler", "LinearWarmupScheduler",
    "PolynomialScheduler", "StepScheduler",
]  # fmt: skip


class BaseLearningRateScheduler:
    """The base of schedules, whose `get_learning_rate` maps an iteration to a rate."""

    def get_learning_rate(self, iter: int) -> float:
        raise NotImplementedError("A scheduler needs a get_learning_rate method.")


@dataclass
class PolynomialScheduler(BaseLearningRateScheduler):
    init_lr: float
    max_iter: int
    power: float

    def get_learning_rate(self, iter: int) -> float:
        return self.init_lr * (1 - iter / self.max_iter) ** self.power


@dataclass
class CosineScheduler(BaseLearningRateScheduler):
    init_lr: float
    max_iter: int

    def get_learning_rate(self, iter: int) -> float:
        return self.init_lr * math.cos(math.pi / 2 * iter / self.max_iter) ** 2


@dataclass
class ExponentialScheduler(BaseLearningRateScheduler):
    init_lr: float
    gamma: float
    iter_interval: int = 1

    def get_learning_rate(self, iter: int) -> float:
        return self.init_lr * self.gamma ** (iter // self.iter_interval)


@dataclass
class StepScheduler(BaseLearningRateScheduler):
    init_lr: float
    gamma: float
    iter_steps: Sequence[int]

    def get_learning_rate(self, iter: int) -> float:
        return self.init_lr * self.gamma ** sum(step <= iter for step in self.iter_steps)


@dataclass
class LinearWarmupScheduler(BaseLearningRateScheduler):
    scheduler: BaseLearningRateScheduler
    warmup_iter: int

    def get_learning_rate(self, iter: int) -> float:
        return self.scheduler.get_learning_rate(iter) * min((iter + 1) / max(self.warmup_iter, 1), 1)
