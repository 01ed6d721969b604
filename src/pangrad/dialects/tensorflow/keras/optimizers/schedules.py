"""`keras.optimizers.schedules`: learning rates as functions of the step."""

from __future__ import annotations

from typing import Any

import numpy as np

from pangrad.dialects.tensorflow._framework.op import Opaque, op
from pangrad.dialects.tensorflow._framework.shapes import TensorSpec
from pangrad.dialects.tensorflow._framework.tensor import from_array
from pangrad.dialects.tensorflow.keras._configs import Configurable, lookups
from pangrad.optim import schedules as _shapes

_, serialize, deserialize = lookups(__name__, "learning rate schedule")


@op("LearningRate", result=lambda *_: TensorSpec(()), gradient=False)
def _rate_at(schedule: Opaque, step: float) -> Any:
    return from_array(np.float32(schedule._rate(step)))


class LearningRateSchedule(Configurable):
    def __call__(self, step: Any) -> Any:
        return _rate_at(self, step)

    def _rate(self, step: float) -> float:
        raise NotImplementedError(f"{type(self).__name__} must implement `__call__(step)`.")


class ExponentialDecay(LearningRateSchedule):
    def __init__(
        self,
        initial_learning_rate: float,
        decay_steps: float,
        decay_rate: float,
        staircase: bool = False,
        name: Any = None,
    ) -> None:
        self.initial_learning_rate, self.decay_steps, self.decay_rate = initial_learning_rate, decay_steps, decay_rate
        self.staircase, self.name = staircase, name

    def _rate(self, step: float) -> float:
        return _shapes.exponential(
            step, self.initial_learning_rate, self.decay_rate, self.decay_steps, staircase=self.staircase
        )


class InverseTimeDecay(ExponentialDecay):
    def _rate(self, step: float) -> float:
        return _shapes.inverse_time(
            step, self.initial_learning_rate, self.decay_rate, self.decay_steps, staircase=self.staircase
        )


class PiecewiseConstantDecay(LearningRateSchedule):
    def __init__(self, boundaries: Any, values: Any, name: Any = None) -> None:
        if len(boundaries) != len(values) - 1:
            raise ValueError(f"{len(boundaries)} boundaries need one more value than that, not {len(values)}.")
        self.boundaries, self.values, self.name = boundaries, values, name

    def _rate(self, step: float) -> float:
        return _shapes.piecewise(step, self.boundaries, self.values, inclusive=True)


class PolynomialDecay(LearningRateSchedule):
    def __init__(
        self, initial_learning_rate: float, decay_steps: float, end_learning_rate: float = 1e-4, power: float = 1.0,
        cycle: bool = False, name: Any = None,
    ) -> None:  # fmt: skip
        self.initial_learning_rate, self.decay_steps = initial_learning_rate, decay_steps
        self.end_learning_rate, self.power, self.cycle, self.name = end_learning_rate, power, cycle, name

    def _rate(self, step: float) -> float:
        ends = self.initial_learning_rate, self.end_learning_rate
        return _shapes.polynomial(step, *ends, self.decay_steps, power=self.power, cycle=self.cycle)


class CosineDecay(LearningRateSchedule):
    def __init__(
        self, initial_learning_rate: float, decay_steps: float, alpha: float = 0.0, name: Any = None,
        warmup_target: float | None = None, warmup_steps: int = 0,
    ) -> None:  # fmt: skip
        self.initial_learning_rate, self.decay_steps, self.alpha = initial_learning_rate, decay_steps, alpha
        self.name, self.warmup_target, self.warmup_steps = name, warmup_target, warmup_steps

    def _rate(self, step: float) -> float:
        peak = self.initial_learning_rate
        if self.warmup_target is not None:
            if step < self.warmup_steps:
                return _shapes.linear_between(peak, self.warmup_target, step / self.warmup_steps)
            peak, step = self.warmup_target, step - self.warmup_steps
        return _shapes.cosine(step, peak, peak * self.alpha, self.decay_steps)


class CosineDecayRestarts(LearningRateSchedule):
    def __init__(
        self, initial_learning_rate: float, first_decay_steps: float, t_mul: float = 2.0, m_mul: float = 1.0,
        alpha: float = 0.0, name: Any = None,
    ) -> None:  # fmt: skip
        self.initial_learning_rate, self.first_decay_steps = initial_learning_rate, first_decay_steps
        self.t_mul, self.m_mul, self.alpha, self.name = t_mul, m_mul, alpha, name

    def _rate(self, step: float) -> float:
        start = self.initial_learning_rate
        return _shapes.cosine_restarts(
            step, start, start * self.alpha, self.first_decay_steps, growth=self.t_mul, decay=self.m_mul
        )
