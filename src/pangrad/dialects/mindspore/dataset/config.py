"""Settings for all datasets. Pipelines run in the calling thread, so only the seed has an effect."""

from __future__ import annotations

import os
from collections.abc import Callable

from pangrad.data.seeding import fresh_seed
from pangrad.dialects.kit import public
from pangrad.dialects.mindspore._seeding import UNSEEDED, dataset_seed, seed_datasets
from pangrad.ops.random import Generator

__all__ = [
    "set_seed", "get_seed", "set_num_parallel_workers", "get_num_parallel_workers", "set_prefetch_size",
    "get_prefetch_size", "set_enable_shared_mem", "get_enable_shared_mem", "set_auto_num_workers",
    "get_auto_num_workers", "set_auto_offload", "get_auto_offload", "set_autotune_interval", "get_autotune_interval",
    "set_callback_timeout", "get_callback_timeout", "set_enable_watchdog", "get_enable_watchdog", "set_fast_recovery",
    "get_fast_recovery", "set_monitor_sampling_interval", "get_monitor_sampling_interval",
    "set_multiprocessing_timeout_interval", "get_multiprocessing_timeout_interval", "set_numa_enable",
    "get_numa_enable", "set_enable_autotune", "get_enable_autotune",
]  # fmt: skip


@public
def set_seed(seed: int) -> None:
    """Seeds datasets and transforms and, as in MindSpore, Python and NumPy."""
    seed_datasets(seed)


@public
def get_seed() -> int:
    """The seed of datasets."""
    return dataset_seed()


def stream_seed() -> int:
    """Where a sampler, a shuffle or a transform starts. Under a seed they all start alike, so columns stay aligned."""
    return fresh_seed() if get_seed() == UNSEEDED else get_seed()


def new_stream() -> Generator:
    return Generator(stream_seed())


def _kept(setter: str, getter: str, value: int, meaning: str) -> tuple[Callable[..., None], Callable[[], int]]:
    def store(*given: int, **named: int) -> None:
        nonlocal value
        value = (*given, *named.values())[0]

    def recall() -> int:
        return value

    return public(name=setter, doc=f"Keep {meaning}.")(store), public(name=getter, doc=f"Tell {meaning}.")(recall)


set_num_parallel_workers, get_num_parallel_workers = _kept(
    "set_num_parallel_workers",
    "get_num_parallel_workers",
    min(os.cpu_count() or 1, 8),
    "how many workers MindSpore would start for each step",
)
set_prefetch_size, get_prefetch_size = _kept(
    "set_prefetch_size", "get_prefetch_size", 16, "how many rows MindSpore would read ahead"
)
set_enable_shared_mem, get_enable_shared_mem = _kept(
    "set_enable_shared_mem", "get_enable_shared_mem", True, "whether MindSpore's workers would share memory"
)
set_auto_num_workers, get_auto_num_workers = _kept(
    "set_auto_num_workers", "get_auto_num_workers", False, "whether MindSpore would choose the number of workers"
)
set_auto_offload, get_auto_offload = _kept(
    "set_auto_offload", "get_auto_offload", False, "whether MindSpore would run transforms on the device"
)
set_autotune_interval, get_autotune_interval = _kept(
    "set_autotune_interval", "get_autotune_interval", 0, "how many steps would lie between tunings"
)
set_callback_timeout, get_callback_timeout = _kept(
    "set_callback_timeout", "get_callback_timeout", 60, "how many seconds MindSpore would wait for a callback"
)
set_enable_watchdog, get_enable_watchdog = _kept(
    "set_enable_watchdog", "get_enable_watchdog", True, "whether MindSpore would watch its workers"
)
set_fast_recovery, get_fast_recovery = _kept(
    "set_fast_recovery", "get_fast_recovery", True, "whether MindSpore would skip rows when it resumes"
)
set_monitor_sampling_interval, get_monitor_sampling_interval = _kept(
    "set_monitor_sampling_interval",
    "get_monitor_sampling_interval",
    1000,
    "how many milliseconds would lie between samples of a profile",
)
set_multiprocessing_timeout_interval, get_multiprocessing_timeout_interval = _kept(
    "set_multiprocessing_timeout_interval",
    "get_multiprocessing_timeout_interval",
    300,
    "how many seconds MindSpore would wait for a worker",
)
set_numa_enable, get_numa_enable = _kept(
    "set_numa_enable", "get_numa_enable", False, "whether MindSpore would tie its workers to memory"
)
set_enable_autotune, get_enable_autotune = _kept(
    "set_enable_autotune", "get_enable_autotune", False, "whether MindSpore would tune its workers"
)
