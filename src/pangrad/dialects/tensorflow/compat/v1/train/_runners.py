"""Threads that fill queues."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow._framework.context import default_session
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.symbolic import Operation
from pangrad.dialects.tensorflow._sessions.collections import add_to_collection
from pangrad.dialects.tensorflow._sessions.session import Session
from pangrad.dialects.tensorflow.compat.v1._spellings import only_default

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow.queue import QueueBase
    from pangrad.dialects.tensorflow.train._coordinator import Coordinator

__all__ = ["QueueRunner", "add_queue_runner", "start_queue_runners"]


class QueueRunner:
    """Runs each of `enqueue_ops` over and over in a thread of its own, and closes the queue when all inputs end."""

    def __init__(
        self, queue: QueueBase | None = None, enqueue_ops: Sequence[Operation] = (), close_op: Operation | None = None,
        cancel_op: Operation | None = None, queue_closed_exception_types: tuple[type[Exception], ...] | None = None,
        queue_runner_def: None = None, import_scope: None = None,
    ) -> None:  # fmt: skip
        only_default("QueueRunner", queue_runner_def=queue_runner_def, import_scope=import_scope)
        if queue is None or not enqueue_ops:
            raise ValueError("Must provide queue and enqueue_ops.")
        self.queue, self.enqueue_ops, self.name = queue, list(enqueue_ops), queue.name
        self.close_op, self.cancel_op = close_op or queue.close(), cancel_op or queue.close(True)
        self.queue_closed_exception_types = queue_closed_exception_types or (tf.errors.OutOfRangeError,)
        self.exceptions_raised: list[Exception] = []

    def _fill(self, sess: Session, enqueue: Operation, coord: Coordinator, running: list[Operation]) -> None:
        try:
            while not (coord and coord.should_stop()) and not sess._closed:
                sess.run(enqueue)
        except self.queue_closed_exception_types:
            running.pop()
            if not running:
                sess.run(self.close_op)
        except Exception as error:
            if sess._closed or (isinstance(error, tf.errors.CancelledError) and not coord):
                return
            if not coord:
                self.exceptions_raised.append(error)
                raise
            coord.request_stop(None if isinstance(error, tf.errors.CancelledError) else error)

    def _cancel_on_stop(self, sess: Session, coord: Coordinator) -> None:
        while not sess._closed:
            if coord.wait_for_stop(0.2) and not sess._closed:
                sess.run(self.cancel_op)
                return

    def create_threads(
        self, sess: Session, coord: Coordinator | None = None, daemon: bool = False, start: bool = False
    ) -> list[threading.Thread]:
        running = list(self.enqueue_ops)
        threads = [threading.Thread(target=self._fill, args=(sess, op, coord, running)) for op in self.enqueue_ops]
        if coord:
            threads.append(threading.Thread(target=self._cancel_on_stop, args=(sess, coord)))
        for thread in threads:
            thread.daemon = daemon
            if coord:
                coord.register_thread(thread)
            if start:
                thread.start()
        return threads


@public
def add_queue_runner(qr: QueueRunner, collection: str = "queue_runners") -> None:
    """Have `start_queue_runners` start it."""
    add_to_collection(collection, qr)


@public
def start_queue_runners(
    sess: Session | None = None, coord: Coordinator | None = None, daemon: bool = True, start: bool = True,
    collection: str = "queue_runners",
) -> list[threading.Thread]:  # fmt: skip
    """The threads of the graph's QueueRunners. Input producers and `tf.train.batch` fill on demand, and need none."""
    session = sess or default_session()
    runners = session.graph.get_collection(collection)
    return [thread for runner in runners for thread in runner.create_threads(session, coord, daemon, start)]
