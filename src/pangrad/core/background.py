"""The end of a recorded step, which other threads go on with while Python does. Whatever would notice waits for it."""

from __future__ import annotations

import os
from collections.abc import Callable, Container, Mapping
from typing import NamedTuple

from pangrad.core import locks
from pangrad.core.storage import Storage


class Job(NamedTuple):
    """`held` keeps the program's storages alive, and gives each one's position among the arguments."""

    held: Mapping[Storage, int]
    used: Container[int | None]
    written: Container[int | None]
    finish: Callable[[], None]


job: Job | None = None  # set and started under `locks.engine`


def finish() -> None:
    """Help with what is left, and return when it is done."""
    global job
    while (running := job) is not None:
        with locks.engine:
            running.finish()
            if job is running:
                job = None


def wait_for(storage: Storage, writing: bool) -> None:
    running = job
    if running is not None and running.held.get(storage) in (running.used if writing else running.written):
        finish()


def _before_fork() -> None:
    locks.engine.acquire()
    finish()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=locks.engine.release, after_in_child=locks.engine.release)
