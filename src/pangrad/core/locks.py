"""What keeps threads, forks and Ctrl-C from meeting work that is half done."""

from __future__ import annotations

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Generic, TypeVar

T = TypeVar("T")

# Held to write tensors in place, to compile, and to fork. One lock has no order to get wrong, and costs little:
# whoever holds it has all the workers.
engine = threading.RLock()
forks = 0  # between the first process and this one


def _count_fork() -> None:
    global forks
    forks += 1


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_count_fork)


def free_after_fork(lock: threading.RLock | threading.Lock) -> None:
    """In a child, before any of its threads uses the lock: the thread that had it is gone."""
    if lock.acquire(blocking=False):
        lock.release()
    else:
        lock._at_fork_reinit()  # type: ignore[union-attr]  # as `logging` does with its locks


def fork_safe_lock() -> threading.RLock:
    """A lock for a module's own state. A forked child finds it free, whichever other thread had it."""
    lock = threading.RLock()
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=lambda: free_after_fork(lock))
    return lock


@contextmanager
def ctrl_c_deferred() -> Iterator[None]:
    """For a few milliseconds' work in code that would swallow an interrupt, or be left broken by one."""
    handler = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(handler):
        yield
        return
    pressed = []
    try:
        signal.signal(signal.SIGINT, lambda *press: pressed.append(press))
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        for press in pressed:
            handler(*press)


class cached_attribute(Generic[T]):
    """`functools.cached_property` without the lock that Python 3.11 shares among all instances, and a fork copies."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute, self.__doc__ = compute, compute.__doc__

    def __get__(self, instance: object, owner: type | None = None) -> T:
        if instance is None:
            return self  # type: ignore[return-value]
        return vars(instance).setdefault(self._compute.__name__, self._compute(instance))
