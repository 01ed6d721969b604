"""The Supervisor: a session with threads beside it that save checkpoints and summaries."""

from __future__ import annotations

import functools
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow._framework.annotations import Nested, PathLike
from pangrad.dialects.tensorflow._framework.graph import Graph, get_default_graph
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._runtime.variables import Variable
from pangrad.dialects.tensorflow._sessions import collections
from pangrad.dialects.tensorflow._sessions.collections import GraphKeys
from pangrad.dialects.tensorflow._sessions.saver import Saver
from pangrad.dialects.tensorflow._sessions.session import Session
from pangrad.dialects.tensorflow.compat.v1 import summary as summaries
from pangrad.dialects.tensorflow.compat.v1._config import ConfigProto
from pangrad.dialects.tensorflow.compat.v1._spellings import only_default
from pangrad.dialects.tensorflow.compat.v1.train import _steps
from pangrad.dialects.tensorflow.compat.v1.train._monitored import ChiefSessionCreator, Scaffold, refuse_worker
from pangrad.dialects.tensorflow.compat.v1.train._runners import QueueRunner, start_queue_runners
from pangrad.dialects.tensorflow.train._coordinator import Coordinator

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._sessions.session import Feeds

USE_DEFAULT: Any = 0


def is_default(value: object) -> bool:
    return type(value) is int and value == USE_DEFAULT


class LooperThread(threading.Thread):
    """Calls `target`, or a subclass's `run_loop`, at once and then every so often until the coordinator stops."""

    def __init__(
        self, coord: Coordinator, timer_interval_secs: float | None, target: Callable[..., object] | None = None,
        args: Sequence[object] | None = None, kwargs: Mapping[str, object] | None = None,
    ) -> None:  # fmt: skip
        super().__init__(daemon=True)
        self._coord, self._interval = coord, timer_interval_secs or 0
        self._step = target and functools.partial(target, *args or (), **kwargs or {})
        coord.register_thread(self)

    @staticmethod
    def loop(
        coord: Coordinator, timer_interval_secs: float | None, target: Callable[..., object],
        args: Sequence[object] | None = None, kwargs: Mapping[str, object] | None = None,
    ) -> LooperThread:  # fmt: skip
        thread = LooperThread(coord, timer_interval_secs, target, args, kwargs)
        thread.start()
        return thread

    def run(self) -> None:
        with self._coord.stop_on_exception():
            self.start_loop()
            due = time.monotonic()
            while not self._coord.wait_for_stop(max(due - time.monotonic(), 0)):
                due += self._interval
                self.run_loop()
            self.stop_loop()

    def start_loop(self) -> None:
        """Called before the first turn."""

    def stop_loop(self) -> None:
        """Called after the last turn."""

    def run_loop(self) -> None:
        if self._step:
            self._step()


class Supervisor:
    """Restores a graph's variables from `logdir` or initializes them, and saves there while the program trains.

    with tf.train.Supervisor(logdir="run").managed_session() as session:
        session.run(train_op)
    """

    USE_DEFAULT = USE_DEFAULT

    @hints("ready_for_local_init_op", "recovery_wait_secs", "local_init_run_options")
    def __init__(
        self, graph: Graph | None = None, ready_op: Tensor | None = USE_DEFAULT,
        ready_for_local_init_op: Tensor | None = USE_DEFAULT, is_chief: bool = True,
        init_op: Nested = USE_DEFAULT, init_feed_dict: Feeds | None = None,
        local_init_op: Nested = USE_DEFAULT, logdir: PathLike | None = None, summary_op: Tensor | None = USE_DEFAULT,
        saver: Saver | None = USE_DEFAULT, global_step: Variable | None = USE_DEFAULT,
        save_summaries_secs: float = 120, save_model_secs: float = 600, recovery_wait_secs: float = 30,
        stop_grace_secs: float = 120, checkpoint_basename: str = "model.ckpt", session_manager: None = None,
        summary_writer: summaries.FileWriter | None = USE_DEFAULT, init_fn: Callable[[Session], object] | None = None,
        local_init_run_options: object = None,
    ) -> None:  # fmt: skip
        only_default("Supervisor", session_manager=session_manager)
        refuse_worker(is_chief)
        self.is_chief, self.coord, self._graph = True, Coordinator(), graph or get_default_graph()
        self.save_summaries_secs, self.save_model_secs, self._grace = (
            save_summaries_secs,
            save_model_secs,
            stop_grace_secs,
        )
        self._logdir = None if logdir is None else os.fsdecode(logdir)
        self.save_path: Any = self._logdir and os.path.join(self._logdir, checkpoint_basename)
        parts = {"init_op": init_op, "local_init_op": local_init_op, "ready_op": ready_op}
        given: dict[str, Any] = {name: [] if x is None else x for name, x in parts.items() if not is_default(x)}
        given |= {} if is_default(saver) else {"saver": saver}
        with self._graph.as_default():
            start = None if init_fn is None else lambda _, session: init_fn(session)
            self._scaffold = scaffold = Scaffold(init_feed_dict=init_feed_dict, init_fn=start, **given).finalize()
            self.global_step = _found_step() if is_default(global_step) else global_step
        self.init_op, self.init_feed_dict, self.ready_op = scaffold.init_op, init_feed_dict, scaffold.ready_op
        self.saver: Any = None if saver is None else scaffold.saver
        self.summary_op = scaffold.summary_op if is_default(summary_op) else summary_op
        if is_default(summary_writer):
            summary_writer = summaries.FileWriter(self._logdir) if self._logdir else None
        self.summary_writer = summary_writer
        self.should_stop, self.request_stop = self.coord.should_stop, self.coord.request_stop
        self.stop_on_exception, self.wait_for_stop = self.coord.stop_on_exception, self.coord.wait_for_stop

    @hints("wait_for_checkpoint", "max_wait_secs")
    def prepare_or_wait_for_session(
        self, master: str = "", config: ConfigProto | None = None, wait_for_checkpoint: bool = False,
        max_wait_secs: float = 7200, start_standard_services: bool = True,
    ) -> Session:  # fmt: skip
        self.coord.clear_stop()
        with self._graph.as_default():
            folder = self._logdir if self.saver else None
            session = ChiefSessionCreator(self._scaffold, master, config, folder).create_session()
        if start_standard_services:
            self.start_standard_services(session)
            self.start_queue_runners(session)
        return session

    def start_standard_services(self, sess: Session) -> list[LooperThread]:
        services: list[tuple[float, Callable[[], object]]] = []
        if self._logdir and self.save_summaries_secs and self.summary_writer and self.summary_op is not None:
            services.append((self.save_summaries_secs, lambda: self.summary_computed(sess, sess.run(self.summary_op))))
        if self._logdir and self.save_model_secs and self.saver:
            services.append((self.save_model_secs, lambda: self.saver.save(sess, self.save_path, self.global_step)))
        return [self.loop(seconds, service) for seconds, service in services]

    def start_queue_runners(
        self, sess: Session, queue_runners: Iterable[QueueRunner] | None = None
    ) -> list[threading.Thread]:
        if queue_runners is None:
            return start_queue_runners(sess, self.coord)
        return [thread for runner in queue_runners for thread in runner.create_threads(sess, self.coord, True, True)]

    def loop(
        self, timer_interval_secs: float | None, target: Callable[..., object], args: Sequence[object] | None = None,
        kwargs: Mapping[str, object] | None = None,
    ) -> LooperThread:  # fmt: skip
        return LooperThread.loop(self.coord, timer_interval_secs, target, args, kwargs)

    def summary_computed(self, sess: Session, summary: bytes, global_step: int | None = None) -> None:
        if not self.summary_writer:
            raise RuntimeError("Writing a summary requires a summary writer.")
        if global_step is None and self.global_step is not None:
            global_step = _steps.global_step(sess, self.global_step)
        self.summary_writer.add_summary(summary, global_step)

    def stop(
        self, threads: Iterable[threading.Thread] | None = None, close_summary_writer: bool = True,
        ignore_live_threads: bool = False,
    ) -> None:  # fmt: skip
        self.coord.request_stop()
        try:
            self.coord.join(threads, self._grace, ignore_live_threads)
        finally:
            if close_summary_writer and self.summary_writer:
                self.summary_writer.flush()

    @contextmanager
    def managed_session(
        self, master: str = "", config: ConfigProto | None = None, start_standard_services: bool = True,
        close_summary_writer: bool = True,
    ) -> Iterator[Session]:  # fmt: skip
        """A block with a ready session. The end of the input ends it quietly, and a thread's error is raised."""
        session = self.prepare_or_wait_for_session(master, config, start_standard_services=start_standard_services)
        try:
            with self.stop_on_exception():
                yield session
        finally:
            try:
                self.stop(close_summary_writer=close_summary_writer)
            finally:
                session.close()

    PrepareSession = prepare_or_wait_for_session


def _found_step() -> Variable | None:
    named = (x for x in collections.global_variables() if x.name == "global_step:0")
    return next(iter([*collections.get_collection(GraphKeys.GLOBAL_STEP), *named]), None)
