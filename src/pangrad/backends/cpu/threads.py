"""How many threads kernels use. Results never depend on it."""

from __future__ import annotations

import os
import sys
from functools import cache

from pangrad.core.errors import DeviceError


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _default() -> int:
    setting = os.environ.get("PANGRAD_THREADS")
    if setting and not (setting.isdecimal() and 1 <= int(setting) <= 1024):
        raise DeviceError(f"PANGRAD_THREADS must be a whole number from 1 to 1024, not {setting!r}.")
    return int(setting) if setting else _cores()


@cache
def capacity() -> int:
    """The most threads that this process will ever use. Programs reserve scratch memory for that many."""
    return max(_default(), _cores())


_chosen: int | None = None


def get_num_threads() -> int:
    """How many threads kernels run on: by default `PANGRAD_THREADS`, or the cores that this process may use."""
    return min(_chosen or _default(), capacity())


def set_num_threads(count: int) -> None:
    """Run kernels on `count` threads, at most the larger of the core count and `PANGRAD_THREADS`."""
    global _chosen
    if count < 1:
        raise ValueError(f"The number of threads must be at least 1, not {count}.")
    _chosen = count
    if pool := sys.modules.get("pangrad.backends.cpu.pool"):  # it isn't loaded until a kernel runs
        pool.get().resize()
