"""The steps of a pipeline that run beside their consumer, on random streams of their own."""

from __future__ import annotations

import os
import queue
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextvars import copy_context
from dataclasses import dataclass
from typing import Any, TypeVar

from pangrad.core.errors import UnsupportedError
from pangrad.data.placing import on_cpu
from pangrad.data.seeding import derive_seed, fresh_seed, seeded
from pangrad.data.stages import END
from pangrad.ops.random import Generator, drawing_from

T = TypeVar("T")
R = TypeVar("R")

_AHEAD_PER_WORKER = 2


@dataclass
class _Raised:
    error: BaseException


def prefetched(begin: Callable[[], Iterator[T]], count: int) -> Iterator[T]:
    """A thread keeps up to `count` elements ready. It ends when the consumer lets go of the iterator."""
    ready: queue.SimpleQueue[Any] = queue.SimpleQueue()
    room, abandoned, generator = threading.Semaphore(count), threading.Event(), Generator(fresh_seed())

    def produce() -> None:
        try:
            with drawing_from(generator), on_cpu():
                elements, element = begin(), None
                while element is not END and room.acquire() and not abandoned.is_set():
                    ready.put(element := next(elements, END))
        except BaseException as error:
            ready.put(_Raised(error))

    owner = os.getpid()
    try:
        threading.Thread(target=copy_context().run, args=[produce], name="pangrad-prefetch", daemon=True).start()
        while (element := ready.get()) is not END:
            if isinstance(element, _Raised):
                raise element.error
            room.release()
            yield element
            _require_process(owner)
    finally:
        if os.getpid() == owner:  # in a child, the lost thread may hold their locks
            abandoned.set()
            room.release()


def mapped_in_threads(function: Callable[[T], R], elements: Iterator[T], workers: int) -> Iterator[R]:
    from concurrent.futures import Future, ThreadPoolExecutor

    def call(element: T, seed: int) -> R:
        with drawing_from(Generator(seed)), on_cpu():
            return function(element)

    pending: deque[Future[R]] = deque()
    pool, owner = ThreadPoolExecutor(workers, "pangrad-map"), os.getpid()
    try:
        for element, seed in _with_seeds(elements):
            pending.append(pool.submit(_unless_raised, call, element, seed))
            if len(pending) > _AHEAD_PER_WORKER * workers:
                yield pending.popleft().result()
                _require_process(owner)
        while pending:
            yield pending.popleft().result()
            _require_process(owner)
    finally:
        if os.getpid() == owner:
            pool.shutdown(wait=False, cancel_futures=True)


def _require_process(owner: int) -> None:
    if os.getpid() != owner:
        raise UnsupportedError("This iterator's threads stayed behind when the process forked. Make a new iterator.")


def mapped_in_processes(function: Callable[[T], R], elements: Iterator[T], workers: int) -> Iterator[Any]:
    from pangrad.data.workers import WorkerPass, WorkerPool

    pool = WorkerPool(_MapJob(function), workers)
    try:
        yield from WorkerPass(pool, _with_seeds(elements), prefetch=_AHEAD_PER_WORKER)
    finally:
        pool.close()


def _with_seeds(elements: Iterator[T]) -> Iterator[tuple[T | _Raised, int]]:
    """An error from upstream travels as an element, so that it doesn't overtake those before it."""
    seed = fresh_seed()
    try:
        for place, element in enumerate(elements):
            yield element, derive_seed(seed, place)
    except Exception as error:
        yield _Raised(error), 0


def _unless_raised(function: Callable[..., R], element: object, *args: object) -> R:
    if isinstance(element, _Raised):
        raise element.error
    return function(element, *args)


@dataclass
class _MapJob:
    function: Callable[..., object]

    def enter_worker(self, worker: int, count: int) -> None:
        pass

    def begin_pass(self) -> None:
        pass

    def __call__(self, task: tuple[object, int]) -> object:
        element, seed = task
        try:
            with seeded(seed):
                return _unless_raised(self.function, element)
        except StopIteration as error:  # it would end the pass in silence
            raise RuntimeError("The mapped function raised StopIteration.") from error
