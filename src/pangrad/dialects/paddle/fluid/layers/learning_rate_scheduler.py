"""Learning rates that follow a program's count of steps. In dynamic mode each gives an object for the optimizer."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from pangrad.dialects.kit import public
from pangrad.dialects.paddle._mode import mode
from pangrad.dialects.paddle._tensor import Tensor, to_tensor
from pangrad.dialects.paddle.fluid import _decays
from pangrad.dialects.paddle.static._building import create_global_var
from pangrad.dialects.paddle.static._executor import STEP_COUNTER
from pangrad.dialects.paddle.static._programs import Variable, append, default_main_program, outline_for

if TYPE_CHECKING:
    from pangrad.dialects.paddle.fluid._decays import LearningRateDecay

__all__ = [
    "cosine_decay", "exponential_decay", "inverse_time_decay", "linear_lr_warmup", "natural_exp_decay", "noam_decay",
    "piecewise_decay", "polynomial_decay",
]  # fmt: skip


@public
def autoincreased_step_counter(counter_name: str | None = None, begin: int = 1, step: int = 1) -> Variable:
    """A count that starts just below `begin`, and to which each run adds `step`."""
    name, block = counter_name or "@STEP_COUNTER@", default_main_program().global_block()
    if block.has_var(name):
        return block.var(name)
    counter: Variable = create_global_var([1], begin - 1, "int64", persistable=True, name=name)
    return counter._become(counter + step)


@public
def _decay_step_counter(begin: int = 0) -> Variable:
    """The count of training steps, as a float."""
    return autoincreased_step_counter(STEP_COUNTER, begin).astype("float32")


def _following(rate_at: Callable[..., float], begin: int, *others: object) -> Variable:
    def learning_rate(count: Tensor, *rates: Tensor) -> Tensor:
        return to_tensor([rate_at(int(count), *map(float, rates))], "float32")

    counter = autoincreased_step_counter(STEP_COUNTER, begin)
    return append(learning_rate, (counter, *others), like=outline_for([1], "float32"))


def _rate(decay: _decays.LearningRateDecay) -> Variable | LearningRateDecay:
    return decay if mode.static is False else _following(decay._at, decay.step_num)


@public
def exponential_decay(
    learning_rate: float, decay_steps: int, decay_rate: float, staircase: bool = False
) -> Variable | LearningRateDecay:
    """`learning_rate * decay_rate ** (steps / decay_steps)`. With `staircase`, the quotient is rounded down."""
    return _rate(_decays.ExponentialDecay(learning_rate, decay_steps, decay_rate, staircase))


@public
def natural_exp_decay(
    learning_rate: float, decay_steps: int, decay_rate: float, staircase: bool = False
) -> Variable | LearningRateDecay:
    """`learning_rate * exp(-decay_rate * steps / decay_steps)`."""
    return _rate(_decays.NaturalExpDecay(learning_rate, decay_steps, decay_rate, staircase))


@public
def inverse_time_decay(
    learning_rate: float, decay_steps: int, decay_rate: float, staircase: bool = False
) -> Variable | LearningRateDecay:
    """`learning_rate / (1 + decay_rate * steps / decay_steps)`."""
    return _rate(_decays.InverseTimeDecay(learning_rate, decay_steps, decay_rate, staircase))


@public
def polynomial_decay(
    learning_rate: float, decay_steps: int, end_learning_rate: float = 1e-4, power: float = 1.0, cycle: bool = False
) -> Variable | LearningRateDecay:
    """Falls to `end_learning_rate` over `decay_steps` steps; with `cycle`, again and again."""
    return _rate(_decays.PolynomialDecay(learning_rate, decay_steps, end_learning_rate, power, cycle))


@public
def piecewise_decay(boundaries: Sequence[int], values: Sequence[float]) -> Variable | LearningRateDecay:
    """Each of `values` up to its boundary, and the last from there on."""
    return _rate(_decays.PiecewiseDecay(boundaries, values, 0))


@public
def cosine_decay(learning_rate: float, step_each_epoch: int, epochs: int) -> Variable | LearningRateDecay:
    """Falls to zero along half a cosine, once an epoch."""
    return _rate(_decays.CosineDecay(learning_rate, step_each_epoch, epochs))


@public
def noam_decay(d_model: int, warmup_steps: int, learning_rate: float = 1.0) -> Variable | LearningRateDecay:
    """Rises for `warmup_steps` steps, then falls with their root."""
    return _rate(_decays.NoamDecay(d_model, warmup_steps, learning_rate=learning_rate))


@public
def linear_lr_warmup(
    learning_rate: Any, warmup_steps: int, start_lr: float, end_lr: float
) -> Variable | LearningRateDecay:
    """Goes from `start_lr` to `end_lr` over `warmup_steps` steps, and is `learning_rate` from then on."""
    warmup = _decays.LinearLrWarmup(learning_rate, warmup_steps, start_lr, end_lr)
    return warmup if mode.static is False else _following(warmup.warm, 0, learning_rate)
