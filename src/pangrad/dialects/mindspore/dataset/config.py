"""Settings for all datasets. Pipelines run in the calling thread, so only the seed has an effect."""

from __future__ import annotations

from pangrad import ops

__all__ = ["set_seed", "get_seed", "set_num_parallel_workers", "set_prefetch_size", "set_enable_shared_mem"]

_seed = 5489  # MindSpore's own default
_generator: ops.random.Generator | None = None  # for shuffling; None is the default generator


def set_seed(seed: int) -> None:
    global _seed, _generator
    _seed, _generator = seed, ops.random.Generator(seed)


def get_seed() -> int:
    return _seed


def drawing() -> ops.random.Generator:
    """Where datasets and transforms get their random numbers."""
    return _generator or ops.random.default_generator()


def set_num_parallel_workers(num: int) -> None: ...


def set_prefetch_size(size: int) -> None: ...


def set_enable_shared_mem(enable: bool) -> None: ...
