"""The global step, and the learning rates that follow it."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow.compat.v1._collections import GraphKeys, home_graph
from pangrad.dialects.tensorflow.compat.v1._scopes import get_variable_scope, name_scope

__all__ = [
    "cosine_decay", "cosine_decay_restarts", "create_global_step", "exponential_decay", "get_global_step",
    "get_or_create_global_step", "global_step", "inverse_time_decay", "linear_cosine_decay", "natural_exp_decay",
    "piecewise_constant", "piecewise_constant_decay", "polynomial_decay",
]  # fmt: skip


def get_global_step(graph: Any = None) -> Any:
    graph = graph or home_graph()
    named = (x for x in graph.get_collection(GraphKeys.GLOBAL_VARIABLES) if x.name == "global_step:0")
    return next(iter(graph.get_collection(GraphKeys.GLOBAL_STEP) or named), None)


def create_global_step(graph: Any = None) -> Any:
    if get_global_step(graph) is not None:
        raise ValueError('"global_step" already exists.')
    with nullcontext() if graph is None else graph.as_default(), name_scope(None):
        name = f"{get_variable_scope().name}/global_step".lstrip("/")
        step = tf.Variable(0, trainable=False, name=name, dtype=tf.int64)
        home_graph().add_to_collection(GraphKeys.GLOBAL_STEP, step)
    return step


def get_or_create_global_step(graph: Any = None) -> Any:
    step = get_global_step(graph)
    return create_global_step(graph) if step is None else step


def global_step(sess: Any, global_step_tensor: Any) -> int:
    return int(global_step_tensor if sess is None or tf.executing_eagerly() else sess.run(global_step_tensor))


def _schedule(formula: Callable[..., Any]) -> Callable[..., Any]:
    """A schedule gives a tensor in a graph, and in eager code a function that reads the step anew."""

    @functools.wraps(formula)
    def schedule(*args: Any, name: str | None = None, **kwargs: Any) -> Any:
        def rate() -> Any:
            return tf.identity(formula(*args, **kwargs), name=name or formula.__name__)

        return rate if tf.executing_eagerly() else rate()

    return schedule


def _float(x: Any) -> Any:
    if x is None:
        raise ValueError("global_step is required for a learning rate schedule.")
    return tf.cast(x, tf.float32)


def _periods(step: Any, period: Any, staircase: bool) -> Any:
    periods = _float(step) / _float(period)
    return tf.floor(periods) if staircase else periods


@_schedule
def exponential_decay(
    learning_rate: Any, global_step: Any, decay_steps: Any, decay_rate: Any, staircase: bool = False
) -> Any:
    return _float(learning_rate) * _float(decay_rate) ** _periods(global_step, decay_steps, staircase)


@_schedule
def natural_exp_decay(
    learning_rate: Any, global_step: Any, decay_steps: Any, decay_rate: Any, staircase: bool = False
) -> Any:
    return _float(learning_rate) * tf.exp(-_float(decay_rate) * _periods(global_step, decay_steps, staircase))


@_schedule
def inverse_time_decay(
    learning_rate: Any, global_step: Any, decay_steps: Any, decay_rate: Any, staircase: bool = False
) -> Any:
    return _float(learning_rate) / (1 + _float(decay_rate) * _periods(global_step, decay_steps, staircase))


@_schedule
def polynomial_decay(
    learning_rate: Any, global_step: Any, decay_steps: Any, end_learning_rate: Any = 0.0001, power: Any = 1.0,
    cycle: bool = False,
) -> Any:  # fmt: skip
    periods = _periods(global_step, decay_steps, False)
    progress = periods / tf.maximum(tf.math.ceil(periods), 1.0) if cycle else tf.minimum(periods, 1.0)
    return (_float(learning_rate) - end_learning_rate) * (1 - progress) ** power + end_learning_rate


def _half_cosine(progress: Any) -> Any:
    return 0.5 * (1 + tf.cos(math.pi * progress))


@_schedule
def cosine_decay(learning_rate: Any, global_step: Any, decay_steps: Any, alpha: Any = 0.0) -> Any:
    progress = tf.minimum(_periods(global_step, decay_steps, False), 1.0)
    return _float(learning_rate) * ((1 - alpha) * _half_cosine(progress) + alpha)


@_schedule
def cosine_decay_restarts(
    learning_rate: Any, global_step: Any, first_decay_steps: Any, t_mul: float = 2.0, m_mul: float = 1.0,
    alpha: Any = 0.0,
) -> Any:  # fmt: skip
    periods = _periods(global_step, first_decay_steps, False)
    if t_mul == 1:
        restarts = tf.floor(periods)
        progress = periods - restarts
    else:
        restarts = tf.floor(tf.math.log(1 - periods * (1 - t_mul)) / tf.math.log(_float(t_mul)))
        progress = (periods - (1 - t_mul**restarts) / (1 - t_mul)) / t_mul**restarts
    return _float(learning_rate) * ((1 - alpha) * m_mul**restarts * _half_cosine(progress) + alpha)


@_schedule
def linear_cosine_decay(
    learning_rate: Any, global_step: Any, decay_steps: Any, num_periods: Any = 0.5, alpha: Any = 0.0, beta: Any = 0.001
) -> Any:
    progress = tf.minimum(_periods(global_step, decay_steps, False), 1.0)
    return _float(learning_rate) * ((alpha + 1 - progress) * _half_cosine(2 * num_periods * progress) + beta)


@_schedule
def piecewise_constant(x: Any, boundaries: Any, values: Any) -> Any:
    if len(boundaries) != len(values) - 1:
        raise ValueError("The length of boundaries should be 1 less than the length of values")
    passed = tf.cast(x, tf.float64) > tf.stack([tf.cast(boundary, tf.float64) for boundary in boundaries])
    return tf.gather(tf.stack(list(values)), tf.reduce_sum(tf.cast(passed, tf.int32)))


piecewise_constant_decay = piecewise_constant
