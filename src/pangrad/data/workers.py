"""Worker processes that take tasks in turn, and whose answers come back in order."""

from __future__ import annotations

import gc
import multiprocessing
import os
import pickle
import queue
import signal
import sys
import threading
import traceback
import weakref
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from pangrad.core.device import CPU, placement, set_default_device
from pangrad.core.errors import DeviceError, PangradError
from pangrad.data.fetching import Exhausted
from pangrad.data.transport import pack, receive, send

if TYPE_CHECKING:
    from multiprocessing.context import BaseContext
    from multiprocessing.process import BaseProcess

Context: TypeAlias = "BaseContext | str | None"  # how workers start, such as "spawn"

_GRACE_SECONDS = 2.0
# A forked worker closes its copies of these, or its siblings would never see that the main process has gone.
_main_ends: weakref.WeakSet[Connection] = weakref.WeakSet()


class WorkerError(PangradError, RuntimeError):
    """A worker process died, or didn't answer in time."""


class Job(Protocol):
    def enter_worker(self, worker: int, count: int) -> None: ...
    def begin_pass(self) -> None: ...
    def __call__(self, task: Any) -> object: ...


@dataclass
class Failure:
    """An exception on its way out of a worker."""

    error: BaseException
    worker: int
    trace: str

    def annotated(self) -> BaseException:
        self.error.add_note(f"Raised in data worker {self.worker}:\n{self.trace.rstrip()}")
        return self.error


class WorkerPool:
    def __init__(self, job: Job, count: int, context: Any = None) -> None:
        if context is None or isinstance(context, str):
            # Forking lets a worker use lambdas, and classes from a script that has no main guard.
            chosen = context or multiprocessing.get_start_method(allow_none=True)
            context = multiprocessing.get_context(chosen or ("fork" if sys.platform == "linux" else "spawn"))
        self.processes: list[BaseProcess] = []
        self.connections: list[Connection] = []
        self.passes = 0
        self.close = weakref.finalize(self, _stop, os.getpid(), self.processes, self.connections)
        for worker in range(count):
            ours, theirs = context.Pipe()
            _main_ends.add(ours)
            self.connections.append(ours)
            with theirs:
                process = context.Process(target=_work, args=(job, worker, count, theirs), daemon=True)
                process.start()
            self.processes.append(process)

    @property
    def alive(self) -> bool:
        return self.close.alive

    def submit(self, worker: int, task: object) -> None:
        with suppress(ConnectionError):  # `answer` reports the death
            self.connections[worker].send_bytes(pickle.dumps((self.passes, task)))

    def answer(self, worker: int, timeout: float) -> object:
        connection = self.connections[worker]
        sentinels: dict[object, int] = {process.sentinel: place for place, process in enumerate(self.processes)}
        while True:
            ready = wait([connection, *(process.sentinel for process in self.processes)], timeout or None)
            if not ready:
                raise WorkerError(f"DataLoader timed out after {timeout} seconds.")
            if connection not in ready:
                raise self._death(sentinels[ready[0]])
            try:
                number, result = receive(connection)
            except (EOFError, ConnectionError):
                raise self._death(worker) from None
            if number == self.passes:  # any other is left over from a pass that was abandoned
                return result

    def _death(self, worker: int) -> WorkerError:
        process = self.processes[worker]
        process.join(_GRACE_SECONDS)
        code = process.exitcode or 0
        cause = f"was killed by signal {-code} ({signal.strsignal(-code)})" if code < 0 else f"gave status {code}"
        return WorkerError(
            f"DataLoader worker {worker} (pid {process.pid}) exited unexpectedly: it {cause}. "
            "If memory ran out, use fewer workers or smaller batches; num_workers=0 shows a crash in place."
        )


class WorkerPass:
    """The answers to `tasks`, in order, with up to `prefetch` under way in each worker."""

    def __init__(
        self,
        pool: WorkerPool,
        tasks: Iterator[object],
        *,
        prefetch: int = 2,
        timeout: float = 0,
        keep_pool: bool = False,
        error_for: Callable[[Failure], BaseException] = Failure.annotated,
    ) -> None:
        pool.passes += 1
        self._pool, self._number, self._tasks = pool, pool.passes, tasks
        self._timeout, self._keep_pool, self._error_for = timeout, keep_pool, error_for
        self._awaited: deque[int] = deque()
        for worker in list(range(len(pool.processes))) * prefetch:
            self._feed(worker)

    def __iter__(self) -> WorkerPass:
        return self

    def __next__(self) -> object:
        while self._awaited:
            if self._number != self._pool.passes or not self._pool.alive:
                raise WorkerError("This pass over the data has lost its workers, to an error or to a newer pass.")
            worker = self._awaited.popleft()
            try:
                result = self._pool.answer(worker, self._timeout)
            except BaseException:  # a message may be half read
                self._pool.close()
                raise
            if result is Exhausted:
                continue
            self._feed(worker)
            if isinstance(result, Failure):
                raise self._error_for(result)
            return result
        if not self._keep_pool:
            self._pool.close()
        raise StopIteration

    def _feed(self, worker: int) -> None:
        task = next(self._tasks, Exhausted)
        if task is not Exhausted:
            self._pool.submit(worker, task)
            self._awaited.append(worker)


def _stop(owner: int, processes: list[BaseProcess], connections: list[Connection]) -> None:
    if os.getpid() != owner:  # a forked child is dropping its copy of the pool
        return
    for connection in connections:
        connection.close()
    for process in processes:
        process.join(_GRACE_SECONDS)
        if process.is_alive():
            process.kill()
            process.join()


def _work(job: Job, worker: int, count: int, connection: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the main process, which may want to save first
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    gc.freeze()  # the main process's garbage may hold CUDA's objects, which a forked child must not destroy
    set_default_device(CPU)
    placement.device = CPU  # the thread that forked may have had a default of its own
    for inherited in list(_main_ends):
        inherited.close()
    tasks: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(connection, tasks), daemon=True).start()
    entered, current = False, None
    while True:
        number, task = pickle.loads(tasks.get())
        try:
            if not entered:
                job.enter_worker(worker, count)
                entered = True
            if number != current:
                current = number
                job.begin_pass()
            message = pack((number, job(task)))
        except Exception as error:
            message = pack((number, Failure(_portable(_explained(error)), worker, traceback.format_exc())))
        with suppress(ConnectionError):  # the listener is about to end the process
            send(connection, message)


def _explained(error: Exception) -> Exception:
    if not any(name in str(error) for name in ("cudaErrorInitializationError", "CUDA_ERROR_NOT_INITIALIZED")):
        return error
    return DeviceError("A forked data worker can't use the GPU. Keep the dataset on the CPU, or use no workers.")


def _listen(connection: Connection, tasks: queue.SimpleQueue[bytes]) -> None:
    """Keep the main process from ever blocking on a send, and end this one, however busy, when that one hangs up."""
    try:
        with suppress(EOFError, OSError):
            while True:
                tasks.put(connection.recv_bytes())
        sys.stdout.flush()
        sys.stderr.flush()
    finally:
        os._exit(0)


class _Rebuilt:
    """Unpickles as an exception of the given class, without calling its constructor."""

    def __init__(self, cls: type[BaseException], message: str) -> None:
        self.cls, self.message = cls, message

    def __reduce__(self) -> tuple[object, ...]:
        return _rebuild, (self.cls, self.message)


def _rebuild(cls: type[BaseException], message: str) -> BaseException:
    error = cls.__new__(cls)
    error.args = (message,)
    return error


def _portable(error: Exception) -> Any:
    """The exception itself if it survives pickling, else its message in the nearest class that does."""
    classes = [cls for cls in type(error).__mro__ if issubclass(cls, Exception)]
    for candidate in (error, *(_Rebuilt(cls, str(error)) for cls in classes)):
        with suppress(Exception):
            if str(error) in str(pickle.loads(pickle.dumps(candidate))):
                return candidate
    return RuntimeError(str(error))
