"""How many threads kernels use. Results never depend on it."""

from __future__ import annotations

import math
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath

from pangrad.core.errors import DeviceError

_OWN_GROUPS, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _quotas() -> Iterator[float]:
    """How many cores' worth of time each of Linux's control groups around this process allows."""
    for line in _OWN_GROUPS.read_text().splitlines():
        _, controllers, path = line.split(":", 2)
        if controllers and "cpu" not in controllers.split(","):
            continue
        names = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if controllers else ("cpu.max",)  # version 1, or else 2
        own = PurePosixPath(path.lstrip("/"))
        for group in (own, *own.parents):  # a container sees its own group as the root
            with suppress(OSError):
                quota, period = " ".join((_GROUPS / controllers / group / x).read_text() for x in names).split()
                if quota.isdecimal():  # no limit is "max" or -1
                    yield int(quota) / int(period)


@cache
def _allowed_by_quota() -> float:
    try:
        return min(map(math.ceil, _quotas()), default=math.inf)
    except OSError:  # another system
        return math.inf


def usable_cores() -> int:
    """Those that this process may run on, within its container's quota."""
    return int(min(_cores(), _allowed_by_quota()))


def _default() -> int:
    if setting := os.environ.get("PANGRAD_THREADS"):
        if not (setting.isdecimal() and 1 <= int(setting) <= 1024):
            raise DeviceError(f"PANGRAD_THREADS must be a whole number from 1 to 1024, not {setting!r}.")
        return int(setting)
    # OpenMP's setting lists a count for each level of nesting. It isn't ours alone, so a bad one is passed over.
    shared = (os.environ.get(name, "").partition(",")[0].strip() for name in ("OMP_NUM_THREADS", "MKL_NUM_THREADS"))
    return min([usable_cores(), *(int(count) for count in shared if count.isdecimal() and int(count))])


@cache
def capacity() -> int:
    """The most threads that this process will ever use. Programs reserve scratch memory for that many."""
    return max(_default(), _cores())


_chosen: int | None = None


def get_num_threads() -> int:
    """How many threads kernels run on: `PANGRAD_THREADS`, or else the usable cores, at most `OMP_NUM_THREADS`."""
    return min(_chosen or _default(), capacity())


def set_num_threads(count: int) -> None:
    """Run kernels on `count` threads, at most the larger of the core count and `PANGRAD_THREADS`."""
    global _chosen
    if count < 1:
        raise ValueError(f"The number of threads must be at least 1, not {count}.")
    _chosen = count
    if pool := sys.modules.get("pangrad.backends.cpu.pool"):  # it isn't loaded until a kernel runs
        pool.get().resize()
