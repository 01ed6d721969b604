"""`tf.contrib.training`: hyperparameters, and loops that train and evaluate."""

from __future__ import annotations

import itertools
import math
import os
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

import numpy as np

from pangrad.dialects.kit import hints, paths
from pangrad.dialects.tensorflow._framework.annotations import Nested, PathLike
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._sessions.session import Feeds, Session
from pangrad.dialects.tensorflow.compat import v1
from pangrad.dialects.tensorflow.compat.v1._config import ConfigProto
from pangrad.dialects.tensorflow.compat.v1.contrib._hparams import HParams
from pangrad.dialects.tensorflow.compat.v1.contrib._training import (
    add_gradients_summaries,
    clip_gradient_norms,
    clip_gradient_norms_fn,
    create_train_op,
    multiply_gradients,
)
from pangrad.dialects.tensorflow.compat.v1.train._hooks import SessionRunHook
from pangrad.dialects.tensorflow.train._watching import checkpoints_iterator, wait_for_new_checkpoint

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow.compat.v1.train._hooks import SessionRunContext, SessionRunValues

__all__ = [
    "HParams", "StopAfterNEvalsHook", "SummaryAtEndHook", "add_gradients_summaries", "checkpoints_iterator",
    "clip_gradient_norms", "clip_gradient_norms_fn", "create_train_op", "evaluate_once", "evaluate_repeatedly",
    "multiply_gradients", "train", "wait_for_new_checkpoint",
]  # fmt: skip


@public(hints=("max_wait_secs",))
def train(
    train_op: Tensor, logdir: PathLike | None, master: str = "", is_chief: bool = True,
    scaffold: v1.train.Scaffold | None = None, hooks: Iterable[SessionRunHook] | None = None,
    chief_only_hooks: Iterable[SessionRunHook] | None = None, save_checkpoint_secs: float | None = 600,
    save_summaries_steps: int | None = 100, config: ConfigProto | None = None, max_wait_secs: float = 7200,
    run_metadata: v1.RunMetadata | None = None,
) -> np.ndarray | None:  # fmt: skip
    """Run `train_op` until a hook stops it or the input ends, and give its last value."""
    if logdir is None and (save_summaries_steps or save_checkpoint_secs):
        raise ValueError("logdir cannot be None when save_summaries_steps or save_checkpoint_secs is not None")
    loss = None
    with v1.train.MonitoredTrainingSession(
        master, is_chief, logdir, scaffold, hooks, chief_only_hooks, save_checkpoint_secs, save_summaries_steps,
        config=config,
    ) as session:  # fmt: skip
        while not session.should_stop():
            loss = session.run(train_op, run_metadata=run_metadata)
    return loss


class StopAfterNEvalsHook(SessionRunHook):
    """Stops each evaluation after so many batches; with None, never."""

    @hints("log_progress")
    def __init__(self, num_evals: float | None, log_progress: bool = True) -> None:
        self._limit, self._count = math.inf if num_evals is None else num_evals, 0

    def after_create_session(self, session: Session, coord: object) -> None:
        self._count = 0

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        self._count += 1
        if self._count >= self._limit:
            run_context.request_stop()


class SummaryAtEndHook(SessionRunHook):
    """Writes summaries when an evaluation ends: all of the graph's, by default."""

    def __init__(
        self, log_dir: PathLike | None = None, summary_writer: v1.summary.FileWriter | None = None,
        summary_op: Tensor | None = None, feed_dict: Feeds | None = None,
    ) -> None:  # fmt: skip
        if log_dir is None and summary_writer is None:
            raise ValueError("One of log_dir or summary_writer should be used.")
        self._writer = summary_writer or v1.summary.FileWriterCache.get(os.fsdecode(log_dir or ""))
        self._summary_op, self._feeds = summary_op, feed_dict

    def begin(self) -> None:
        self._summary_op = v1.summary.merge_all() if self._summary_op is None else self._summary_op
        self._step = v1.train.get_or_create_global_step()

    def end(self, session: Session) -> None:
        if self._summary_op is not None:
            self._writer.add_summary(*session.run([self._summary_op, self._step], self._feeds))
        self._writer.flush()


@public
def evaluate_once(
    checkpoint_path: PathLike, master: str = "", scaffold: v1.train.Scaffold | None = None, eval_ops: Nested = None,
    feed_dict: Feeds | None = None, final_ops: Nested = None, final_ops_feed_dict: Feeds | None = None,
    hooks: Iterable[SessionRunHook] | None = None, config: ConfigProto | None = None,
) -> Nested:  # fmt: skip
    """Restore a checkpoint, run `eval_ops` until a hook stops them or the input ends, and give `final_ops`."""
    final = v1.train.FinalOpsHook(final_ops, final_ops_feed_dict)
    creator = v1.train.ChiefSessionCreator(scaffold, master, config, checkpoint_filename_with_path=checkpoint_path)
    with v1.train.MonitoredSession(creator, [*(hooks or ()), *([] if final_ops is None else [final])]) as session:
        while eval_ops is not None and not session.should_stop():
            session.run(eval_ops, feed_dict)
    return None if final_ops is None else final.final_ops_values


@public
def evaluate_repeatedly(
    checkpoint_dir: PathLike, master: str = "", scaffold: v1.train.Scaffold | None = None, eval_ops: Nested = None,
    feed_dict: Feeds | None = None, final_ops: Nested = None, final_ops_feed_dict: Feeds | None = None,
    eval_interval_secs: float = 60, hooks: Iterable[SessionRunHook] | None = None, config: ConfigProto | None = None,
    max_number_of_evaluations: int | None = None, timeout: float | None = None,
    timeout_fn: Callable[[], bool] | None = None,
) -> Nested:  # fmt: skip
    """`evaluate_once` for each new checkpoint of a folder. Gives the last result."""
    result, hooks = None, list(hooks or ())
    checkpoints = checkpoints_iterator(checkpoint_dir, eval_interval_secs, timeout, timeout_fn)
    for path in itertools.islice(checkpoints, max_number_of_evaluations):
        result = evaluate_once(
            path, master, scaffold, eval_ops, feed_dict, final_ops, final_ops_feed_dict, hooks, config
        )
    return result


paths(__name__, {"python.training.hparam": {"HParams": HParams}})
