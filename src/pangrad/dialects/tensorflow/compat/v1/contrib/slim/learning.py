"""`slim.learning`: a training op, and a loop that runs it under a Supervisor."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow._framework.annotations import Nested, PathLike, TensorLike
from pangrad.dialects.tensorflow._framework.graph import Graph, get_default_graph
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._runtime.variables import Variable
from pangrad.dialects.tensorflow._sessions.session import Session
from pangrad.dialects.tensorflow.compat import v1
from pangrad.dialects.tensorflow.compat.v1._config import ConfigProto
from pangrad.dialects.tensorflow.compat.v1._spellings import only_default
from pangrad.dialects.tensorflow.compat.v1.contrib import _training
from pangrad.dialects.tensorflow.compat.v1.contrib._training import (
    add_gradients_summaries,
    clip_gradient_norms,
    multiply_gradients,
)
from pangrad.dialects.tensorflow.compat.v1.train._supervisor import USE_DEFAULT, is_default

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._runtime.gradients import Gradient
    from pangrad.dialects.tensorflow._sessions.session import Feeds

__all__ = [
    "add_gradients_summaries", "clip_gradient_norms", "create_train_op", "multiply_gradients", "train", "train_step",
]  # fmt: skip


@public(hints=("gate_gradients", "aggregation_method", "colocate_gradients_with_ops"))
def create_train_op(
    total_loss: TensorLike, optimizer: v1.train.Optimizer, global_step: Variable | Any = ...,
    update_ops: Nested = None, variables_to_train: Nested = None, clip_gradient_norm: float = 0,
    summarize_gradients: bool = False, gate_gradients: int = 1, aggregation_method: int | None = None,
    colocate_gradients_with_ops: bool = False, gradient_multipliers: Mapping[Variable | str, float] | None = None,
    check_numerics: bool = True,
) -> Tensor:  # fmt: skip
    """A tensor that runs the update ops, takes a step and gives the loss."""

    def transformed(pairs: list[tuple[Gradient, Variable]]) -> list[tuple[Gradient, Variable]]:
        pairs = multiply_gradients(pairs, gradient_multipliers)
        return clip_gradient_norms(pairs, clip_gradient_norm) if clip_gradient_norm > 0 else pairs

    return _training.create_train_op(
        total_loss, optimizer, global_step, update_ops, variables_to_train, transformed, summarize_gradients,
        check_numerics=check_numerics,
    )  # fmt: skip


@public
def train_step(
    sess: Session, train_op: Tensor, global_step: Variable, train_step_kwargs: Mapping[str, Any]
) -> tuple[np.ndarray, bool]:
    """Take one step. Gives the loss, and whether to stop."""
    start = time.perf_counter()
    loss, step = sess.run([train_op, global_step])
    seconds = time.perf_counter() - start
    asked = sess.run({key: train_step_kwargs[key] for key in ("should_log", "should_stop") if key in train_step_kwargs})
    if asked.get("should_log"):
        v1.logging.info("global step %d: loss = %.4f (%.3f sec/step)", step, loss, seconds)
    return loss, bool(asked.get("should_stop"))


@public(hints=("startup_delay_steps", "trace_every_n_steps"))
def train(
    train_op: Tensor, logdir: PathLike | None, train_step_fn: Callable[..., Any] = train_step,
    train_step_kwargs: Mapping[str, Any] = USE_DEFAULT, log_every_n_steps: int = 1, graph: Graph | None = None,
    master: str = "", is_chief: bool = True, global_step: Variable | None = None, number_of_steps: int | None = None,
    init_op: Nested = USE_DEFAULT, init_feed_dict: Feeds | None = None,
    local_init_op: Nested = USE_DEFAULT, init_fn: Callable[[Session], object] | None = None,
    ready_op: Tensor | None = USE_DEFAULT, summary_op: Tensor | None = USE_DEFAULT, save_summaries_secs: float = 600,
    summary_writer: v1.summary.FileWriter | None = USE_DEFAULT, startup_delay_steps: int = 0,
    saver: v1.train.Saver | None = None, save_interval_secs: float = 600, sync_optimizer: None = None,
    session_config: ConfigProto | None = None, session_wrapper: Callable[[Session], Session] | None = None,
    trace_every_n_steps: int | None = None, ignore_live_threads: bool = False,
) -> np.ndarray | None:  # fmt: skip
    """Go on from `logdir`'s latest checkpoint up to the step `number_of_steps`, save, and give the last loss."""
    only_default("slim.learning.train", sync_optimizer=sync_optimizer)
    if number_of_steps is not None and number_of_steps <= 0:
        raise ValueError("`number_of_steps` must be either None or a positive number.")
    with (graph or get_default_graph()).as_default():
        step: Any = v1.train.get_or_create_global_step() if global_step is None else global_step
        if is_default(train_step_kwargs):
            train_step_kwargs = {"should_stop": step >= number_of_steps if number_of_steps else tf.constant(False)}
            if log_every_n_steps > 0:
                train_step_kwargs["should_log"] = tf.equal(step % log_every_n_steps, 0)
        supervisor = v1.train.Supervisor(
            None, ready_op, USE_DEFAULT, is_chief, init_op, init_feed_dict, local_init_op, logdir, summary_op,
            saver or v1.train.Saver(), step, save_summaries_secs, save_interval_secs, summary_writer=summary_writer,
            init_fn=init_fn,
        )  # fmt: skip
    loss, done = None, False
    with supervisor.managed_session(master, session_config) as session:
        stepping = session_wrapper(session) if session_wrapper else session
        with suppress(tf.errors.OutOfRangeError):
            while not done and not supervisor.should_stop():
                loss, done = train_step_fn(stepping, train_op, step, train_step_kwargs)
        supervisor.stop(ignore_live_threads=ignore_live_threads)  # so that no thread saves at the same time
        if logdir:
            v1.logging.info("Finished training! Saving model to disk.")
            supervisor.saver.save(session, supervisor.save_path, step)
    return loss
