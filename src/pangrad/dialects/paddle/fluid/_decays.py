"""Learning rates that follow the count of steps, by themselves."""

from __future__ import annotations

import bisect
import math
from collections.abc import Callable, Sequence

from pangrad.dialects.kit import hints
from pangrad.dialects.paddle.optimizer import lr
from pangrad.ops.signatures import DTypeLike


class LearningRateDecay:
    """The base of rates that an optimizer advances with each step. A subclass gives `step()`, the rate now."""

    @hints("dtype")
    def __init__(self, begin: int = 0, step: int = 1, dtype: DTypeLike = "float32") -> None:
        self.step_num, self.step_size = begin, step

    def step(self) -> float:
        return self._at(self.step_num)

    def _at(self, count: int) -> float:
        raise NotImplementedError

    def __call__(self) -> float:
        rate = self.step()
        self.step_num += self.step_size
        return rate


class _Periodic(LearningRateDecay):
    def __init__(
        self,
        learning_rate: float,
        decay_steps: int,
        decay_rate: float,
        staircase: bool = False,
        begin: int = 0,
        step: int = 1,
        dtype: DTypeLike = "float32",
    ) -> None:
        super().__init__(begin, step, dtype)
        self.learning_rate, self.decay_steps, self.decay_rate = learning_rate, decay_steps, decay_rate
        self.staircase = staircase

    def _periods(self, count: int) -> float:
        return count // self.decay_steps if self.staircase else count / self.decay_steps


class ExponentialDecay(_Periodic):
    """The rate is multiplied by `decay_rate` over each `decay_steps` steps; with `staircase`, at their end."""

    def _at(self, count: int) -> float:
        return self.learning_rate * self.decay_rate ** self._periods(count)


class NaturalExpDecay(_Periodic):
    """`learning_rate * exp(-decay_rate * steps / decay_steps)`."""

    def _at(self, count: int) -> float:
        return self.learning_rate * math.exp(-self.decay_rate * self._periods(count))


class InverseTimeDecay(_Periodic):
    """`learning_rate / (1 + decay_rate * steps / decay_steps)`."""

    def _at(self, count: int) -> float:
        return self.learning_rate / (1 + self.decay_rate * self._periods(count))


class _Scheduled(LearningRateDecay):
    """The rate of one of release 2's schedulers, with steps for its epochs."""

    _scheduler: lr.LRScheduler

    def _at(self, count: int) -> float:
        self._scheduler.step(count)
        return self._scheduler()


class PolynomialDecay(_Scheduled):
    """Falls to `end_learning_rate` over `decay_steps` steps; with `cycle`, again and again."""

    def __init__(
        self,
        learning_rate: float,
        decay_steps: int,
        end_learning_rate: float = 1e-4,
        power: float = 1.0,
        cycle: bool = False,
        begin: int = 0,
        step: int = 1,
        dtype: DTypeLike = "float32",
    ) -> None:
        super().__init__(begin, step, dtype)
        self._scheduler = lr.PolynomialDecay(learning_rate, decay_steps, end_learning_rate, power, cycle)


class NoamDecay(_Scheduled):
    """Rises for `warmup_steps` steps, then falls with their root."""

    def __init__(
        self,
        d_model: int,
        warmup_steps: int,
        begin: int = 1,
        step: int = 1,
        dtype: DTypeLike = "float32",
        learning_rate: float = 1.0,
    ) -> None:
        super().__init__(begin, step, dtype)
        self._scheduler = lr.NoamDecay(d_model, warmup_steps, learning_rate)


class PiecewiseDecay(LearningRateDecay):
    """Each of `values` up to its boundary, and the last from there on."""

    def __init__(
        self,
        boundaries: Sequence[int],
        values: Sequence[float],
        begin: int,
        step: int = 1,
        dtype: DTypeLike = "float32",
    ) -> None:
        if len(values) != len(boundaries) + 1:
            raise ValueError(f"{len(boundaries)} boundaries need {len(boundaries) + 1} values, not {len(values)}.")
        super().__init__(begin, step, dtype)
        self.boundaries, self.values = boundaries, values

    def _at(self, count: int) -> float:
        return self.values[bisect.bisect_right(self.boundaries, count)]


class CosineDecay(LearningRateDecay):
    """Falls to zero along half a cosine, once an epoch."""

    def __init__(
        self,
        learning_rate: float,
        step_each_epoch: int,
        epochs: int,
        begin: int = 0,
        step: int = 1,
        dtype: DTypeLike = "float32",
    ) -> None:
        super().__init__(begin, step, dtype)
        self.learning_rate, self.step_each_epoch, self.epochs = learning_rate, step_each_epoch, epochs

    def _at(self, count: int) -> float:
        return self.learning_rate * (math.cos(count // self.step_each_epoch * math.pi / self.epochs) + 1) / 2


class LinearLrWarmup(LearningRateDecay):
    """Goes from `start_lr` to `end_lr` over `warmup_steps` steps, and is `learning_rate` from then on."""

    def __init__(
        self,
        learning_rate: float | LearningRateDecay,
        warmup_steps: int,
        start_lr: float,
        end_lr: float,
        begin: int = 1,
        step: int = 1,
        dtype: DTypeLike = "float32",
    ) -> None:
        super().__init__(begin, step, dtype)
        self.learning_rate, self.warmup_steps, self.start_lr, self.end_lr = (
            learning_rate,
            warmup_steps,
            start_lr,
            end_lr,
        )

    def _at(self, count: int) -> float:
        later = self.learning_rate() if callable(self.learning_rate) else self.learning_rate
        return self.warm(count, later)

    def warm(self, count: int, later: float) -> float:
        share = count / self.warmup_steps
        return self.start_lr + (self.end_lr - self.start_lr) * share if share < 1 else later


class _ByEpoch(LearningRateDecay):
    """It changes only when `epoch` is called."""

    def __init__(self, scheduler: lr.LRScheduler) -> None:
        super().__init__()
        self._scheduler = scheduler

    def step(self) -> float:
        return self._scheduler()

    def epoch(self, epoch: int | None = None) -> None:
        self._scheduler.step(epoch)


class StepDecay(_ByEpoch):
    """The rate is multiplied by `decay_rate` every `step_size` calls of `epoch`."""

    def __init__(self, learning_rate: float, step_size: int, decay_rate: float = 0.1) -> None:
        super().__init__(lr.StepDecay(learning_rate, step_size, decay_rate))


class MultiStepDecay(_ByEpoch):
    """The rate is multiplied by `decay_rate` at each of the epochs in `milestones`."""

    def __init__(self, learning_rate: float, milestones: Sequence[int], decay_rate: float = 0.1) -> None:
        super().__init__(lr.MultiStepDecay(learning_rate, milestones, decay_rate))


class LambdaDecay(_ByEpoch):
    """`learning_rate` times a function of the epoch."""

    def __init__(self, learning_rate: float, lr_lambda: Callable[[int], float]) -> None:
        super().__init__(lr.LambdaDecay(learning_rate, lr_lambda))
