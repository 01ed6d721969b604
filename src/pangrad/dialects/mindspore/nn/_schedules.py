"""Learning rates: lists with one for each step, and cells that map a step to one."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from pangrad.dialects.mindspore._declaring import public
from pangrad.dialects.mindspore._tensor import Tensor
from pangrad.dialects.mindspore._types import float32
from pangrad.dialects.mindspore.nn._cell import Cell
from pangrad.optim import schedules


def _by_epoch(rate: Callable[[int], float], total_step: int, step_per_epoch: int) -> list[float]:
    return [rate(step // step_per_epoch) for step in range(total_step)]


@public
def piecewise_constant_lr(milestone: Sequence[int], learning_rates: Sequence[float]) -> list[float]:
    """A rate for each step: each of `learning_rates` until its milestone."""
    if len(milestone) != len(learning_rates) or list(milestone) != sorted(milestone):
        raise ValueError(f"Milestones must rise, and each have a rate, but got {milestone} and {learning_rates}.")
    return [schedules.piecewise(step, milestone[:-1], learning_rates) for step in range(milestone[-1])]


@public
def exponential_decay_lr(
    learning_rate: float,
    decay_rate: float,
    total_step: int,
    step_per_epoch: int,
    decay_epoch: int,
    is_stair: bool = False,
) -> list[float]:
    """A rate for each step: `learning_rate * decay_rate ** (epoch / decay_epoch)`."""
    return _by_epoch(
        ExponentialDecayLR(learning_rate, decay_rate, decay_epoch, is_stair)._rate, total_step, step_per_epoch
    )


@public
def natural_exp_decay_lr(
    learning_rate: float,
    decay_rate: float,
    total_step: int,
    step_per_epoch: int,
    decay_epoch: int,
    is_stair: bool = False,
) -> list[float]:
    """A rate for each step: `learning_rate * exp(-decay_rate * epoch)`."""

    schedule = NaturalExpDecayLR(learning_rate, decay_rate, decay_epoch, is_stair)
    return _by_epoch(schedule._rate, total_step, step_per_epoch)


@public
def inverse_decay_lr(
    learning_rate: float,
    decay_rate: float,
    total_step: int,
    step_per_epoch: int,
    decay_epoch: int,
    is_stair: bool = False,
) -> list[float]:
    """A rate for each step: `learning_rate / (1 + decay_rate * epoch / decay_epoch)`."""
    return _by_epoch(InverseDecayLR(learning_rate, decay_rate, decay_epoch, is_stair)._rate, total_step, step_per_epoch)


@public
def cosine_decay_lr(
    min_lr: float, max_lr: float, total_step: int, step_per_epoch: int, decay_epoch: int
) -> list[float]:
    """A rate for each step, which falls along half a cosine from `max_lr` to `min_lr` in `decay_epoch` epochs."""
    return _by_epoch(CosineDecayLR(min_lr, max_lr, decay_epoch)._rate, total_step, step_per_epoch)


@public
def polynomial_decay_lr(
    learning_rate: float,
    end_learning_rate: float,
    total_step: int,
    step_per_epoch: int,
    decay_epoch: int,
    power: float,
    update_decay_epoch: bool = False,
) -> list[float]:
    """A rate for each step, which falls by a power to `end_learning_rate` in `decay_epoch` epochs."""
    schedule = PolynomialDecayLR(learning_rate, end_learning_rate, decay_epoch, power, update_decay_epoch)
    return _by_epoch(schedule._rate, total_step, step_per_epoch)


@public
def warmup_lr(learning_rate: float, total_step: int, step_per_epoch: int, warmup_epoch: int) -> list[float]:
    """A rate for each step, which rises in a line from 0 in `warmup_epoch` epochs."""
    return _by_epoch(WarmUpLR(learning_rate, warmup_epoch)._rate, total_step, step_per_epoch)


class LearningRateSchedule(Cell):
    """A subclass's `construct` takes the optimizer's step, as a tensor."""


class _Formula(LearningRateSchedule):
    _rate: Callable[[int], float]

    def construct(self, global_step: Tensor) -> Tensor:
        return Tensor(self._rate(int(global_step)), float32).reshape(getattr(global_step, "shape", ()))


class _Decay(_Formula):
    def __init__(self, learning_rate: float, decay_rate: float, decay_steps: int, is_stair: bool = False) -> None:
        super().__init__()
        self.learning_rate, self.decay_rate = learning_rate, decay_rate
        self.decay_steps, self.is_stair = decay_steps, is_stair


class ExponentialDecayLR(_Decay):
    """`learning_rate * decay_rate ** (step / decay_steps)`, in whole stairs with `is_stair`."""

    def _rate(self, step: int) -> float:
        return schedules.exponential(
            step, self.learning_rate, self.decay_rate, self.decay_steps, staircase=self.is_stair
        )


class NaturalExpDecayLR(_Decay):
    """`learning_rate * exp(-decay_rate * step)`, in stairs of `decay_steps` with `is_stair`."""

    def _rate(self, step: int) -> float:
        elapsed = step - step % self.decay_steps if self.is_stair else step
        return self.learning_rate * math.exp(-self.decay_rate * elapsed)


class InverseDecayLR(_Decay):
    """`learning_rate / (1 + decay_rate * step / decay_steps)`, in whole stairs with `is_stair`."""

    def _rate(self, step: int) -> float:
        return schedules.inverse_time(
            step, self.learning_rate, self.decay_rate, self.decay_steps, staircase=self.is_stair
        )


class CosineDecayLR(_Formula):
    """Falls along half a cosine from `max_lr` to `min_lr` in `decay_steps`."""

    def __init__(self, min_lr: float, max_lr: float, decay_steps: int) -> None:
        super().__init__()
        self.min_lr, self.max_lr, self.decay_steps = min_lr, max_lr, decay_steps

    def _rate(self, step: int) -> float:
        return schedules.cosine(step, self.max_lr, self.min_lr, self.decay_steps)


class PolynomialDecayLR(_Formula):
    """Falls by a power to `end_learning_rate` in `decay_steps`, or in each further such span."""

    def __init__(
        self,
        learning_rate: float,
        end_learning_rate: float,
        decay_steps: int,
        power: float,
        update_decay_steps: bool = False,
    ) -> None:
        super().__init__()
        self.learning_rate, self.end_learning_rate, self.decay_steps = learning_rate, end_learning_rate, decay_steps
        self.power, self.update_decay_steps = power, update_decay_steps

    def _rate(self, step: int) -> float:
        start, end = self.learning_rate, self.end_learning_rate
        return schedules.polynomial(step, start, end, self.decay_steps, power=self.power, cycle=self.update_decay_steps)


class WarmUpLR(_Formula):
    """Rises in a line from 0 to `learning_rate` in `warmup_steps`."""

    def __init__(self, learning_rate: float, warmup_steps: int) -> None:
        super().__init__()
        self.learning_rate, self.warmup_steps = learning_rate, warmup_steps

    def _rate(self, step: int) -> float:
        return self.learning_rate * min(step / self.warmup_steps, 1)
