"""Settings for all datasets. Pipelines run in the calling thread, so only the seed has an effect."""

from __future__ import annotations

import random

import numpy as np

from pangrad.data.seeding import fresh_seed
from pangrad.ops.random import Generator

__all__ = ["set_seed", "get_seed", "set_num_parallel_workers", "set_prefetch_size", "set_enable_shared_mem"]

UNSEEDED = 5489  # MindSpore's mark for no seed
_seed = UNSEEDED


def set_seed(seed: int) -> None:
    """Seeds datasets and transforms and, as in MindSpore, Python and NumPy."""
    global _seed
    np.random.seed(seed)
    random.seed(seed)
    _seed = seed


def get_seed() -> int:
    return _seed


def stream_seed() -> int:
    """Where a sampler, a shuffle or a transform starts. Under a seed they all start alike, so columns stay aligned."""
    return fresh_seed() if _seed == UNSEEDED else _seed


def new_stream() -> Generator:
    return Generator(stream_seed())


def set_num_parallel_workers(num: int) -> None: ...


def set_prefetch_size(size: int) -> None: ...


def set_enable_shared_mem(enable: bool) -> None: ...
