"""`keras.optimizers.schedules`: learning rates as functions of the step."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from pangrad.dialects.tensorflow._framework.annotations import Float
from pangrad.dialects.tensorflow._framework.op import Opaque, op, public
from pangrad.dialects.tensorflow._framework.shapes import TensorSpec
from pangrad.dialects.tensorflow._framework.tensor import Operators, Tensor, from_array
from pangrad.dialects.tensorflow.keras._configs import Catalog, Configurable, serialized
from pangrad.dialects.tensorflow.keras._kinds import CustomObjects, Identifier, Options
from pangrad.optim import schedules as _shapes

__all__ = [
    "LearningRateSchedule", "ExponentialDecay", "InverseTimeDecay", "PiecewiseConstantDecay", "PolynomialDecay",
    "CosineDecay", "CosineDecayRestarts", "serialize", "deserialize",
]  # fmt: skip

_catalog = Catalog("optimizers.schedules", "learning rate schedule")


@op("LearningRate", result=lambda *_: TensorSpec(()), gradient=False)
def _rate_at(schedule: Opaque, step: Float) -> Tensor:
    return from_array(np.float32(schedule._rate(step)))


class LearningRateSchedule(Configurable):
    """The base of schedules. A subclass's `__call__(step)` gives the rate, and an optimizer takes it as one."""

    def __call__(self, step: float | Operators) -> Tensor:
        return _rate_at(self, step)

    def _rate(self, step: float) -> float:
        raise NotImplementedError(f"{type(self).__name__} must implement `__call__(step)`.")


class ExponentialDecay(LearningRateSchedule):
    """The rate is multiplied by `decay_rate` every `decay_steps`: smoothly, or at once with `staircase`."""

    def __init__(
        self, initial_learning_rate: float, decay_steps: float, decay_rate: float, staircase: bool = False,
        name: str | None = None,
    ) -> None:  # fmt: skip
        self.initial_learning_rate, self.decay_steps, self.decay_rate = initial_learning_rate, decay_steps, decay_rate
        self.staircase, self.name = staircase, name

    def _rate(self, step: float) -> float:
        return _shapes.exponential(
            step, self.initial_learning_rate, self.decay_rate, self.decay_steps, staircase=self.staircase
        )


class InverseTimeDecay(ExponentialDecay):
    """The first rate over 1 + decay_rate * step / decay_steps."""

    def _rate(self, step: float) -> float:
        return _shapes.inverse_time(
            step, self.initial_learning_rate, self.decay_rate, self.decay_steps, staircase=self.staircase
        )


class PiecewiseConstantDecay(LearningRateSchedule):
    """Each of the `values` holds up to its boundary, and the last from there on."""

    def __init__(self, boundaries: Sequence[float], values: Sequence[float], name: str | None = None) -> None:
        if len(boundaries) != len(values) - 1:
            raise ValueError(f"{len(boundaries)} boundaries need one more value than that, not {len(values)}.")
        self.boundaries, self.values, self.name = boundaries, values, name

    def _rate(self, step: float) -> float:
        return _shapes.piecewise(step, self.boundaries, self.values, inclusive=True)


class PolynomialDecay(LearningRateSchedule):
    """Falls to `end_learning_rate` over `decay_steps`, along a polynomial of that `power`."""

    def __init__(
        self, initial_learning_rate: float, decay_steps: float, end_learning_rate: float = 1e-4, power: float = 1.0,
        cycle: bool = False, name: str | None = None,
    ) -> None:  # fmt: skip
        self.initial_learning_rate, self.decay_steps = initial_learning_rate, decay_steps
        self.end_learning_rate, self.power, self.cycle, self.name = end_learning_rate, power, cycle, name

    def _rate(self, step: float) -> float:
        ends = self.initial_learning_rate, self.end_learning_rate
        return _shapes.polynomial(step, *ends, self.decay_steps, power=self.power, cycle=self.cycle)


class CosineDecay(LearningRateSchedule):
    """Falls along half a cosine to the share `alpha` of the rate, after a rise to `warmup_target` if one is given."""

    def __init__(
        self, initial_learning_rate: float, decay_steps: float, alpha: float = 0.0, name: str | None = None,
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
    """Cosine decays in a row, each `t_mul` times as long and `m_mul` times as high as the one before."""

    def __init__(
        self, initial_learning_rate: float, first_decay_steps: float, t_mul: float = 2.0, m_mul: float = 1.0,
        alpha: float = 0.0, name: str | None = None,
    ) -> None:  # fmt: skip
        self.initial_learning_rate, self.first_decay_steps = initial_learning_rate, first_decay_steps
        self.t_mul, self.m_mul, self.alpha, self.name = t_mul, m_mul, alpha, name

    def _rate(self, step: float) -> float:
        start = self.initial_learning_rate
        return _shapes.cosine_restarts(
            step, start, start * self.alpha, self.first_decay_steps, growth=self.t_mul, decay=self.m_mul
        )


@public
def serialize(learning_rate_schedule: object, use_legacy_format: bool = False) -> str | Options | None:
    """The config or name from which `deserialize` makes this learning rate schedule again."""
    return serialized(learning_rate_schedule, use_legacy_format)


@public(hints=("use_legacy_format",))
def deserialize(
    config: Identifier, custom_objects: CustomObjects = None, use_legacy_format: bool = False
) -> LearningRateSchedule:
    """The learning rate schedule that a config of either format, or a name, stands for."""
    return _catalog.deserialize(config, custom_objects)
