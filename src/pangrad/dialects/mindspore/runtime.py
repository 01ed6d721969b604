"""Waiting for the device, and advice on threads and memory, which changes no result."""

from __future__ import annotations

import gc

from pangrad.core.device import CPU, accelerator, get_default_device
from pangrad.dialects.kit import public

__all__ = ["dispatch_threads_num", "empty_cache", "launch_blocking", "set_cpu_affinity", "set_memory", "synchronize"]


@public
def synchronize() -> None:
    """Wait until the ops that were started have ended."""
    if (device := get_default_device()) is not CPU:
        accelerator(device).synchronize()


@public
def launch_blocking() -> None:
    """Ask that ops end before they return. An error is raised at its op, or at the end of its step, in any case."""


@public(hints=("threads_num",))
def dispatch_threads_num(threads_num: int) -> None:
    """How many threads MindSpore would launch ops from."""


@public(hints=("enable_affinity", "cores"))
def set_cpu_affinity(enable_affinity: bool, *cores: object) -> None:
    """Whether MindSpore would tie its threads to cores."""


@public(hints=("init_size", "increase_size", "max_size", "optimize_level", "huge_page_reserve_size"))
def set_memory(
    init_size: str = "2GB",
    increase_size: str = "2GB",
    max_size: str = "1024GB",
    optimize_level: str = "O0",
    huge_page_reserve_size: str = "0GB",
) -> None:
    """How MindSpore's pool of device memory would grow."""


@public
def empty_cache() -> None:
    """Free the tensors that only reference cycles keep."""
    gc.collect()
