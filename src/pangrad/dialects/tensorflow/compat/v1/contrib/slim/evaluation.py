"""`slim.evaluation`: metrics over so many batches, for one checkpoint or for each new one."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from pangrad.dialects.tensorflow._framework.annotations import Nested, PathLike
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._sessions.session import Feeds
from pangrad.dialects.tensorflow.compat import v1
from pangrad.dialects.tensorflow.compat.v1._config import ConfigProto
from pangrad.dialects.tensorflow.compat.v1.contrib import training
from pangrad.dialects.tensorflow.compat.v1.contrib.training import checkpoints_iterator, wait_for_new_checkpoint
from pangrad.dialects.tensorflow.compat.v1.train._hooks import SessionRunHook
from pangrad.dialects.tensorflow.compat.v1.train._supervisor import USE_DEFAULT, is_default

__all__ = ["checkpoints_iterator", "evaluate_once", "evaluation_loop", "wait_for_new_checkpoint"]


def _hooks(
    num_evals: int, logdir: PathLike, summary_op: Tensor | None, feeds: Feeds | None,
    more: Iterable[SessionRunHook] | None,
) -> list[SessionRunHook]:  # fmt: skip
    summary_op = v1.summary.merge_all() if is_default(summary_op) else summary_op
    writing = [] if summary_op is None else [training.SummaryAtEndHook(logdir, None, summary_op, feeds)]
    return [training.StopAfterNEvalsHook(num_evals), *writing, *(more or ())]


def _scaffold(
    variables: Nested, init_op: Nested, feeds: Feeds | None, init_fn: Callable[..., object] | None
) -> v1.train.Scaffold:
    return v1.train.Scaffold(init_op, feeds, init_fn, saver=None if variables is None else v1.train.Saver(variables))


@public
def evaluate_once(
    master: str, checkpoint_path: PathLike, logdir: PathLike, num_evals: int = 1, initial_op: Nested = None,
    initial_op_feed_dict: Feeds | None = None, eval_op: Nested = None, eval_op_feed_dict: Feeds | None = None,
    final_op: Nested = None, final_op_feed_dict: Feeds | None = None, summary_op: Tensor | None = USE_DEFAULT,
    summary_op_feed_dict: Feeds | None = None, variables_to_restore: Nested = None,
    session_config: ConfigProto | None = None, hooks: Iterable[SessionRunHook] | None = None,
) -> Nested:  # fmt: skip
    """Restore a checkpoint, run `eval_op` `num_evals` times, write the summaries, and give `final_op`."""
    scaffold = _scaffold(variables_to_restore, initial_op, initial_op_feed_dict, None)
    return training.evaluate_once(
        checkpoint_path, master, scaffold, eval_op, eval_op_feed_dict, final_op, final_op_feed_dict,
        _hooks(num_evals, logdir, summary_op, summary_op_feed_dict, hooks), session_config,
    )  # fmt: skip


@public
def evaluation_loop(
    master: str, checkpoint_dir: PathLike, logdir: PathLike, num_evals: int = 1, initial_op: Nested = None,
    initial_op_feed_dict: Feeds | None = None, init_fn: Callable[..., object] | None = None, eval_op: Nested = None,
    eval_op_feed_dict: Feeds | None = None, final_op: Nested = None, final_op_feed_dict: Feeds | None = None,
    summary_op: Tensor | None = USE_DEFAULT, summary_op_feed_dict: Feeds | None = None,
    variables_to_restore: Nested = None, eval_interval_secs: float = 60, max_number_of_evaluations: int | None = None,
    session_config: ConfigProto | None = None, timeout: float | None = None,
    timeout_fn: Callable[[], bool] | None = None, hooks: Iterable[SessionRunHook] | None = None,
) -> Nested:  # fmt: skip
    """`evaluate_once` for each new checkpoint of a folder. Gives the last result."""
    scaffold = _scaffold(variables_to_restore, initial_op, initial_op_feed_dict, init_fn)
    return training.evaluate_repeatedly(
        checkpoint_dir, master, scaffold, eval_op, eval_op_feed_dict, final_op, final_op_feed_dict, eval_interval_secs,
        _hooks(num_evals, logdir, summary_op, summary_op_feed_dict, hooks), session_config, max_number_of_evaluations,
        timeout, timeout_fn,
    )  # fmt: skip
