"""Learning rates that follow the global step. Any of their numbers may be a tensor."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, cast

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow._framework.annotations import AlikeList, Input, TensorLike
from pangrad.dialects.tensorflow._framework.op import op, public
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.optim import schedules

Rate: TypeAlias = Tensor | Callable[[], Tensor]


def _now_or_later(rate: Callable[[], Tensor], name: str) -> Rate:
    """A tensor in a graph, and in eager code a function that reads the step anew."""

    def named() -> Tensor:
        return tf.identity(rate(), name=name)

    return named if tf.executing_eagerly() else named()


def _as_numbers(tensors: AlikeList) -> list[float]:
    """The engine's schedules take scalar tensors wherever they name a float."""
    return cast(list[float], tensors)


@op("ExponentialDecay")
def _exponential(numbers: AlikeList, staircase: bool) -> Any:
    return schedules.exponential(*_as_numbers(numbers), staircase=staircase)


@op("InverseTimeDecay")
def _inverse_time(numbers: AlikeList, staircase: bool) -> Any:
    return schedules.inverse_time(*_as_numbers(numbers), staircase=staircase)


@op("PolynomialDecay")
def _polynomial(numbers: AlikeList, cycle: bool) -> Any:
    step, start, end, steps, power = _as_numbers(numbers)
    return schedules.polynomial(step, start, end, steps, power=power, cycle=cycle)


@op("CosineDecay")
def _cosine(numbers: AlikeList) -> Any:
    step, start, alpha, steps = _as_numbers(numbers)
    return schedules.cosine(step, start, start * alpha, steps)


@op("SGDRDecay")
def _cosine_restarts(numbers: AlikeList, growth: float) -> Any:
    step, start, alpha, steps, decay = _as_numbers(numbers)
    return schedules.cosine_restarts(step, start, start * alpha, steps, growth=growth, decay=decay)


@op("LinearCosineDecay")
def _linear_cosine(numbers: AlikeList) -> Any:
    step, start, steps, periods, alpha, beta = _as_numbers(numbers)
    progress = schedules.polynomial(step, 0, 1, steps)
    return start * ((alpha + 1 - progress) * schedules.cosine_between(1, 0, 2 * periods * progress) + beta)


def _scheduled(formula: Callable[..., Tensor], name: str, numbers: Sequence[TensorLike], *options: object) -> Rate:
    """`numbers` start with the step and the first rate. The formula gets them all in that rate's type."""
    if numbers[0] is None:
        raise ValueError(f"global_step is required for {name}.")

    def rate() -> Tensor:
        dtype = tf.convert_to_tensor(numbers[1]).dtype
        dtype = dtype if dtype.is_floating else tf.float32
        return formula([tf.cast(tf.convert_to_tensor(x, dtype_hint=dtype), dtype) for x in numbers], *options)

    return _now_or_later(rate, name)


@public
def exponential_decay(
    learning_rate: TensorLike, global_step: TensorLike, decay_steps: TensorLike, decay_rate: TensorLike,
    staircase: bool = False, name: str | None = None,
) -> Rate:  # fmt: skip
    """A rate that is multiplied by `decay_rate` over every `decay_steps`; with `staircase`, at their end.

    rate = tf.train.exponential_decay(0.1, step, 1000, 0.5)
    train_op = tf.train.GradientDescentOptimizer(rate).minimize(loss, step)
    """
    numbers = global_step, learning_rate, decay_rate, decay_steps
    return _scheduled(_exponential, name or "exponential_decay", numbers, staircase)


@public
def natural_exp_decay(
    learning_rate: TensorLike, global_step: TensorLike, decay_steps: TensorLike, decay_rate: TensorLike,
    staircase: bool = False, name: str | None = None,
) -> Rate:  # fmt: skip
    """`learning_rate * exp(-decay_rate * global_step / decay_steps)`."""
    numbers = global_step, learning_rate, tf.exp(-tf.cast(decay_rate, tf.float64)), decay_steps
    return _scheduled(_exponential, name or "natural_exp_decay", numbers, staircase)


@public
def inverse_time_decay(
    learning_rate: TensorLike, global_step: TensorLike, decay_steps: TensorLike, decay_rate: TensorLike,
    staircase: bool = False, name: str | None = None,
) -> Rate:  # fmt: skip
    """`learning_rate / (1 + decay_rate * global_step / decay_steps)`."""
    numbers = global_step, learning_rate, decay_rate, decay_steps
    return _scheduled(_inverse_time, name or "inverse_time_decay", numbers, staircase)


@public
def polynomial_decay(
    learning_rate: TensorLike, global_step: TensorLike, decay_steps: TensorLike, end_learning_rate: TensorLike = 0.0001,
    power: TensorLike = 1.0, cycle: bool = False, name: str | None = None,
) -> Rate:  # fmt: skip
    """A rate that reaches its end after `decay_steps` or, with `cycle`, aims anew at each multiple of them."""
    numbers = global_step, learning_rate, end_learning_rate, decay_steps, power
    return _scheduled(_polynomial, name or "polynomial_decay", numbers, cycle)


@public
def cosine_decay(
    learning_rate: TensorLike, global_step: TensorLike, decay_steps: TensorLike, alpha: Input = 0.0,
    name: str | None = None,
) -> Rate:  # fmt: skip
    """A rate that falls along half a cosine to the share `alpha` of itself."""
    numbers = global_step, learning_rate, alpha, decay_steps
    return _scheduled(_cosine, name or "cosine_decay", numbers)


@public
def cosine_decay_restarts(
    learning_rate: TensorLike, global_step: TensorLike, first_decay_steps: TensorLike, t_mul: float = 2.0,
    m_mul: float = 1.0, alpha: Input = 0.0, name: str | None = None,
) -> Rate:  # fmt: skip
    """Cosine decays one after another, each `t_mul` times as long as the last and `m_mul` times as high."""
    numbers = global_step, learning_rate, alpha, first_decay_steps, m_mul
    return _scheduled(_cosine_restarts, name or "cosine_decay_restarts", numbers, t_mul)


@public
def linear_cosine_decay(
    learning_rate: TensorLike, global_step: TensorLike, decay_steps: TensorLike, num_periods: Input = 0.5,
    alpha: Input = 0.0, beta: Input = 0.001, name: str | None = None,
) -> Rate:  # fmt: skip
    """A rate that falls along a line, times a cosine of `num_periods` periods."""
    numbers = global_step, learning_rate, decay_steps, num_periods, alpha, beta
    return _scheduled(_linear_cosine, name or "linear_cosine_decay", numbers)


@public
def piecewise_constant(
    x: TensorLike, boundaries: Sequence[TensorLike], values: Sequence[TensorLike], name: str | None = None
) -> Rate:
    """`values[i]` while `x` is at most `boundaries[i]`, and the last value after the last boundary."""
    if len(boundaries) != len(values) - 1:
        raise ValueError("The length of boundaries should be 1 less than the length of values")

    def rate() -> Tensor:
        passed = tf.cast(x, tf.float64) > tf.stack([tf.cast(boundary, tf.float64) for boundary in boundaries])
        return tf.gather(tf.stack(list(values)), tf.reduce_sum(tf.cast(passed, tf.int32)))

    return _now_or_later(rate, name or "piecewise_constant")
