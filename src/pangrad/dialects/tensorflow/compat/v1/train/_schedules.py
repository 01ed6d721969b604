"""Learning rates that follow the global step. They are made of ops, since any argument may be a tensor."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow._framework.annotations import Input, TensorLike
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Tensor

Rate: TypeAlias = Tensor | Callable[[], Tensor]


def _now_or_later(rate: Callable[[], Any], name: str) -> Rate:
    """A tensor in a graph, and in eager code a function that reads the step anew."""

    def named() -> Tensor:
        return tf.identity(rate(), name=name)

    return named if tf.executing_eagerly() else named()


def _scheduled(
    formula: Callable[[Any, Any], Any], learning_rate: TensorLike, step: TensorLike, period: TensorLike, name: str,
    staircase: bool = False,
) -> Rate:  # fmt: skip
    """`formula` gets the first rate, and how many periods have passed, in that rate's type."""
    if step is None:
        raise ValueError(f"global_step is required for {name}.")

    def rate() -> Any:
        start = tf.convert_to_tensor(learning_rate)
        start = start if start.dtype.is_floating else tf.cast(start, tf.float32)
        periods = _like(start, step) / _like(start, period)
        return formula(start, tf.floor(periods) if staircase else periods)

    return _now_or_later(rate, name)


def _like(rate: Any, x: TensorLike) -> Any:
    return tf.cast(tf.convert_to_tensor(x, dtype_hint=rate.dtype), rate.dtype)


def _half_cosine(progress: Any) -> Any:
    return 0.5 * (1 + tf.cos(math.pi * progress))


@public
def exponential_decay(
    learning_rate: TensorLike, global_step: TensorLike, decay_steps: TensorLike, decay_rate: TensorLike,
    staircase: bool = False, name: str | None = None,
) -> Rate:  # fmt: skip
    """A rate that is multiplied by `decay_rate` over every `decay_steps`; with `staircase`, at their end.

    rate = tf.train.exponential_decay(0.1, step, 1000, 0.5)
    train_op = tf.train.GradientDescentOptimizer(rate).minimize(loss, step)
    """

    def rate(start: Any, periods: Any) -> Any:
        return start * _like(start, decay_rate) ** periods

    return _scheduled(rate, learning_rate, global_step, decay_steps, name or "exponential_decay", staircase)


@public
def natural_exp_decay(
    learning_rate: TensorLike, global_step: TensorLike, decay_steps: TensorLike, decay_rate: TensorLike,
    staircase: bool = False, name: str | None = None,
) -> Rate:  # fmt: skip
    """`learning_rate * exp(-decay_rate * global_step / decay_steps)`."""

    def rate(start: Any, periods: Any) -> Any:
        return start * tf.exp(-_like(start, decay_rate) * periods)

    return _scheduled(rate, learning_rate, global_step, decay_steps, name or "natural_exp_decay", staircase)


@public
def inverse_time_decay(
    learning_rate: TensorLike, global_step: TensorLike, decay_steps: TensorLike, decay_rate: TensorLike,
    staircase: bool = False, name: str | None = None,
) -> Rate:  # fmt: skip
    """`learning_rate / (1 + decay_rate * global_step / decay_steps)`."""

    def rate(start: Any, periods: Any) -> Any:
        return start / (1 + _like(start, decay_rate) * periods)

    return _scheduled(rate, learning_rate, global_step, decay_steps, name or "inverse_time_decay", staircase)


@public
def polynomial_decay(
    learning_rate: TensorLike, global_step: TensorLike, decay_steps: TensorLike, end_learning_rate: TensorLike = 0.0001,
    power: TensorLike = 1.0, cycle: bool = False, name: str | None = None,
) -> Rate:  # fmt: skip
    """A rate that reaches its end after `decay_steps` or, with `cycle`, aims anew at each multiple of them."""

    def rate(start: Any, periods: Any) -> Any:
        progress = periods / tf.maximum(tf.math.ceil(periods), 1.0) if cycle else tf.minimum(periods, 1.0)
        end = _like(start, end_learning_rate)
        return (start - end) * (1 - progress) ** _like(start, power) + end

    return _scheduled(rate, learning_rate, global_step, decay_steps, name or "polynomial_decay")


@public
def cosine_decay(
    learning_rate: TensorLike, global_step: TensorLike, decay_steps: TensorLike, alpha: Input = 0.0,
    name: str | None = None,
) -> Rate:  # fmt: skip
    """A rate that falls along half a cosine to the share `alpha` of itself."""

    def rate(start: Any, periods: Any) -> Any:
        return start * ((1 - alpha) * _half_cosine(tf.minimum(periods, 1.0)) + alpha)

    return _scheduled(rate, learning_rate, global_step, decay_steps, name or "cosine_decay")


@public
def cosine_decay_restarts(
    learning_rate: TensorLike, global_step: TensorLike, first_decay_steps: TensorLike, t_mul: float = 2.0,
    m_mul: float = 1.0, alpha: Input = 0.0, name: str | None = None,
) -> Rate:  # fmt: skip
    """Cosine decays one after another, each `t_mul` times as long as the last and `m_mul` times as high."""

    def rate(start: Any, periods: Any) -> Any:
        growth = _like(start, t_mul)
        if t_mul == 1:
            restarts = tf.floor(periods)
            progress = periods - restarts
        else:
            restarts = tf.floor(tf.math.log(1 - periods * (1 - growth)) / tf.math.log(growth))
            progress = (periods - (1 - growth**restarts) / (1 - growth)) / growth**restarts
        return start * ((1 - alpha) * m_mul**restarts * _half_cosine(progress) + alpha)

    return _scheduled(rate, learning_rate, global_step, first_decay_steps, name or "cosine_decay_restarts")


@public
def linear_cosine_decay(
    learning_rate: TensorLike, global_step: TensorLike, decay_steps: TensorLike, num_periods: Input = 0.5,
    alpha: Input = 0.0, beta: Input = 0.001, name: str | None = None,
) -> Rate:  # fmt: skip
    """A rate that falls along a line, times a cosine of `num_periods` periods."""

    def rate(start: Any, periods: Any) -> Any:
        progress = tf.minimum(periods, 1.0)
        return start * ((alpha + 1 - progress) * _half_cosine(2 * num_periods * progress) + beta)

    return _scheduled(rate, learning_rate, global_step, decay_steps, name or "linear_cosine_decay")


@public
def piecewise_constant(
    x: TensorLike, boundaries: Sequence[TensorLike], values: Sequence[TensorLike], name: str | None = None
) -> Rate:
    """`values[i]` while `x` is at most `boundaries[i]`, and the last value after the last boundary."""
    if len(boundaries) != len(values) - 1:
        raise ValueError("The length of boundaries should be 1 less than the length of values")

    def rate() -> Any:
        passed = tf.cast(x, tf.float64) > tf.stack([tf.cast(boundary, tf.float64) for boundary in boundaries])
        return tf.gather(tf.stack(list(values)), tf.reduce_sum(tf.cast(passed, tf.int32)))

    return _now_or_later(rate, name or "piecewise_constant")
