"""Monitored sessions: they initialize or restore a graph's variables, and call hooks around each run."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, Self

import pangrad.dialects.tensorflow as tf
from pangrad.core.errors import UnsupportedError
from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow._framework.annotations import Nested, PathLike
from pangrad.dialects.tensorflow._framework.graph import get_default_graph
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.symbolic import Operation
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._runtime.checkpoint_files import get_checkpoint_state
from pangrad.dialects.tensorflow._runtime.replicas import require_cluster
from pangrad.dialects.tensorflow._sessions import collections
from pangrad.dialects.tensorflow._sessions.saver import Saver
from pangrad.dialects.tensorflow._sessions.session import Session
from pangrad.dialects.tensorflow.compat.v1 import summary
from pangrad.dialects.tensorflow.compat.v1._config import ConfigProto
from pangrad.dialects.tensorflow.compat.v1.train import _hooks
from pangrad.dialects.tensorflow.compat.v1.train._hooks import (
    SessionRunArgs,
    SessionRunContext,
    SessionRunHook,
    SessionRunValues,
)
from pangrad.dialects.tensorflow.compat.v1.train._runners import start_queue_runners
from pangrad.dialects.tensorflow.train._coordinator import Coordinator

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._sessions.session import Feeds
    from pangrad.dialects.tensorflow.compat.v1._config import RunMetadata, RunOptions

_KEYS = collections.GraphKeys


def _shared(key: str, make: Callable[[], Any]) -> Any:
    """The one item of a collection, which is made if there is none."""
    if not collections.get_collection(key) and (made := make()) is not None:
        collections.add_to_collection(key, made)
    return next(iter(collections.get_collection(key)), None)


class Scaffold:
    """The ops and the Saver with which a monitored session starts. Those that aren't given are made."""

    _PARTS = ("init_op", "init_feed_dict", "ready_op", "local_init_op", "summary_op", "saver", "local_init_feed_dict")

    @hints("ready_for_local_init_op")
    def __init__(
        self, init_op: Operation | list[Operation] | None = None, init_feed_dict: Feeds | None = None,
        init_fn: Callable[..., object] | None = None, ready_op: Tensor | None = None,
        ready_for_local_init_op: Tensor | None = None, local_init_op: Operation | list[Operation] | None = None,
        summary_op: Tensor | None = None, saver: Any = None, copy_from_scaffold: Scaffold | None = None,
        local_init_feed_dict: Feeds | None = None,
    ) -> None:  # fmt: skip
        self.init_op, self.init_feed_dict, self.ready_op = init_op, init_feed_dict, ready_op
        self.local_init_op, self.local_init_feed_dict = local_init_op, local_init_feed_dict
        self.summary_op, self.saver, self._init_fn = summary_op, saver, init_fn
        if copy_from_scaffold is not None:
            for part in (*self._PARTS, "_init_fn"):
                if getattr(self, part) is None:
                    setattr(self, part, getattr(copy_from_scaffold, part))

    @property
    def init_fn(self) -> Callable[[Session], object] | None:
        return self._init_fn and functools.partial(self._init_fn, self)

    @staticmethod
    def default_local_init_op() -> Operation:
        return tf.group(collections.local_variables_initializer(), collections.tables_initializer())

    def finalize(self) -> Self:
        defaults: dict[str, tuple[str, Callable[[], Any]]] = {
            "init_op": (_KEYS.INIT_OP, collections.global_variables_initializer),
            "ready_op": (_KEYS.READY_OP, collections.report_uninitialized_variables),
            "local_init_op": (_KEYS.LOCAL_INIT_OP, self.default_local_init_op),
            "summary_op": (_KEYS.SUMMARY_OP, summary.merge_all),
            "saver": (_KEYS.SAVERS, lambda: Saver(allow_empty=True)),
        }
        for part, (key, make) in defaults.items():
            if getattr(self, part) is None:
                setattr(self, part, _shared(key, make))
        self.saver.build()
        get_default_graph().finalize()
        return self


class ChiefSessionCreator:
    """Makes a session whose variables are restored from a checkpoint or, if there is none, initialized."""

    def __init__(
        self, scaffold: Scaffold | None = None, master: str = "", config: ConfigProto | None = None,
        checkpoint_dir: PathLike | None = None, checkpoint_filename_with_path: PathLike | None = None,
    ) -> None:  # fmt: skip
        if checkpoint_dir and checkpoint_filename_with_path:
            raise ValueError("Can not provide both checkpoint_dir and checkpoint_filename_with_path.")
        self._scaffold, self._master, self._config = scaffold or Scaffold(), master, config
        self._folder, self._checkpoint = checkpoint_dir, checkpoint_filename_with_path

    def create_session(self) -> Session:
        scaffold, session = self._scaffold.finalize(), Session(self._master, config=self._config)
        if self._checkpoint:
            scaffold.saver.restore(session, self._checkpoint)
        elif self._folder and (state := get_checkpoint_state(self._folder)):
            scaffold.saver.restore(session, state.model_checkpoint_path)
            scaffold.saver.recover_last_checkpoints(state.all_model_checkpoint_paths)
        else:
            session.run(scaffold.init_op, scaffold.init_feed_dict)
            if scaffold.init_fn:
                scaffold.init_fn(session)
        session.run(scaffold.local_init_op, scaffold.local_init_feed_dict)
        if len(missing := session.run(scaffold.ready_op)):
            raise RuntimeError(f"Init operations did not make model ready. Not initialized: {missing.tolist()}")
        return session


class _StepContext:
    def __init__(self, monitored: MonitoredSession) -> None:
        self.session, self.run_with_hooks = monitored._session, monitored.run

    def request_stop(self) -> None:
        raise StopIteration("step_fn has requested the iterations to stop.")


class MonitoredSession:
    """A ready session that calls hooks around each run. The end of the input ends its `with` block quietly."""

    @hints("stop_grace_period_secs")
    def __init__(
        self, session_creator: ChiefSessionCreator | None = None, hooks: Iterable[SessionRunHook] | None = None,
        stop_grace_period_secs: float = 120,
    ) -> None:  # fmt: skip
        self.graph, self._hooks = get_default_graph(), list(hooks or ())
        was_finalized = self.graph.finalized
        for hook in self._hooks:
            hook.begin()
        self._session = (session_creator or ChiefSessionCreator()).create_session()
        self._coordinator, self._stopping, self._was_finalized = Coordinator(), False, was_finalized
        start_queue_runners(self._session, self._coordinator)
        for hook in self._hooks:
            hook.after_create_session(self._session, self._coordinator)

    def should_stop(self) -> bool:
        return self._stopping or self._coordinator.should_stop()

    def run(
        self, fetches: Nested, feed_dict: Feeds | None = None, options: RunOptions | None = None,
        run_metadata: RunMetadata | None = None,
    ) -> Any:  # fmt: skip
        if self.should_stop():
            raise RuntimeError("Run called even after should_stop requested.")
        context = SessionRunContext(SessionRunArgs(fetches, feed_dict), self._session)
        wanted, feeds = {-1: fetches}, dict(feed_dict or {})
        for place, hook in enumerate(self._hooks):
            if (request := hook.before_run(context)) is not None:
                if request.fetches is not None:
                    wanted[place] = request.fetches
                if twice := feeds.keys() & (request.feed_dict or {}).keys():
                    raise RuntimeError(f"Same tensor is fed by a SessionRunHook and by another, or the user: {twice}")
                feeds |= request.feed_dict or {}
        results = self._session.run(wanted, feeds, options)
        for place, hook in enumerate(self._hooks):
            hook.after_run(context, SessionRunValues(results.get(place), options, run_metadata))
        self._stopping |= context.stop_requested
        return results[-1]

    def run_step_fn(self, step_fn: Callable[[Any], Any]) -> Any:
        return step_fn(_StepContext(self))

    def _tf_sess(self) -> Session:
        return self._session

    def close(self) -> None:
        self.__exit__(None, None, None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, traceback: object) -> bool:
        finished = error is None or isinstance(error, tf.errors.OutOfRangeError | StopIteration)
        if self._session._closed:
            raise RuntimeError("Session is already closed.")
        try:
            for hook in self._hooks if finished else ():
                hook.end(self._session)
        finally:
            self._stopping, self.graph.finalized = True, self._was_finalized
            self._coordinator.request_stop()
            self._session.close()
        return finished


class SingularMonitoredSession(MonitoredSession):
    """A monitored session that makes its own creator, and gives access to the session inside."""

    @hints("stop_grace_period_secs")
    def __init__(
        self, hooks: Iterable[SessionRunHook] | None = None, scaffold: Scaffold | None = None, master: str = "",
        config: ConfigProto | None = None, checkpoint_dir: PathLike | None = None, stop_grace_period_secs: float = 120,
        checkpoint_filename_with_path: PathLike | None = None,
    ) -> None:  # fmt: skip
        creator = ChiefSessionCreator(scaffold, master, config, checkpoint_dir, checkpoint_filename_with_path)
        super().__init__(creator, hooks)

    def raw_session(self) -> Session:
        return self._session


def refuse_worker(is_chief: bool) -> None:
    require_cluster()
    if not is_chief:
        raise UnsupportedError(
            "is_chief=False makes this process one worker of several, which would train alone. "
            "Use an Estimator or a mirrored strategy, and start it with `pangrad run --ranks N SCRIPT`."
        )


@public(hints=("ps_device", "worker_device", "merge_devices", "ps_ops", "ps_strategy"))
def replica_device_setter(
    ps_tasks: int = 0, ps_device: str = "/job:ps", worker_device: str = "/job:worker", merge_devices: bool = True,
    cluster: object = None, ps_ops: list[str] | None = None, ps_strategy: object = None,
) -> None:  # fmt: skip
    """For `tf.device`. With no parameter servers, as programs ask for by default, it places nothing."""
    if ps_tasks or cluster:
        raise UnsupportedError(
            "pangrad has no parameter servers. Train on several processes with `pangrad run --ranks`."
        )


_UNSET: Any = object()


def _period(secs: Any, steps: Any, default: tuple[float | None, int | None]) -> tuple[float | None, int | None]:
    if secs is _UNSET and steps is _UNSET:
        return default
    return (None if secs is _UNSET else secs or None), (None if steps is _UNSET else steps or None)


@public(hints=("stop_grace_period_secs", "max_wait_secs", "save_graph_def"))
def MonitoredTrainingSession(
    master: str = "", is_chief: bool = True, checkpoint_dir: PathLike | None = None, scaffold: Scaffold | None = None,
    hooks: Iterable[SessionRunHook] | None = None, chief_only_hooks: Iterable[SessionRunHook] | None = None,
    save_checkpoint_secs: Any = _UNSET, save_summaries_steps: Any = _UNSET, save_summaries_secs: Any = _UNSET,
    config: ConfigProto | None = None, stop_grace_period_secs: float = 120, log_step_count_steps: int | None = 100,
    max_wait_secs: float = 7200, save_checkpoint_steps: Any = _UNSET, summary_dir: PathLike | None = None,
    save_graph_def: bool = True,
) -> MonitoredSession:  # fmt: skip
    """A monitored session that restores from `checkpoint_dir`, and saves checkpoints and summaries there.

    with tf.train.MonitoredTrainingSession(checkpoint_dir="run", hooks=[tf.train.StopAtStepHook(1000)]) as session:
        while not session.should_stop():
            session.run(train_op)
    """
    refuse_worker(is_chief)
    scaffold, own = scaffold or Scaffold(), list(chief_only_hooks or ())
    if summary_dir := summary_dir or checkpoint_dir:
        summary_dir = os.fsdecode(summary_dir)
        if log_step_count_steps:
            own.append(_hooks.StepCounterHook(log_step_count_steps, output_dir=summary_dir))
        secs, steps = _period(save_summaries_secs, save_summaries_steps, (None, 100))
        if secs or steps:
            own.append(_hooks.SummarySaverHook(steps, secs, summary_dir, scaffold=scaffold))
    secs, steps = _period(save_checkpoint_secs, save_checkpoint_steps, (600, None))
    if checkpoint_dir and (secs or steps):
        own.append(_hooks.CheckpointSaverHook(os.fsdecode(checkpoint_dir), secs, steps, scaffold=scaffold))
    return MonitoredSession(ChiefSessionCreator(scaffold, master, config, checkpoint_dir), [*own, *(hooks or ())])
