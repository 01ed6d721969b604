"""Settings for all datasets. Pipelines run in the calling thread, so only the seed has an effect."""

from __future__ import annotations

from pangrad.data.seeding import fresh_seed
from pangrad.dialects.kit import public
from pangrad.dialects.mindspore._seeding import UNSEEDED, dataset_seed, seed_datasets
from pangrad.ops.random import Generator

__all__ = ["set_seed", "get_seed", "set_num_parallel_workers", "set_prefetch_size", "set_enable_shared_mem"]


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


@public(hints=("num",))
def set_num_parallel_workers(num: int) -> None:
    """How many workers MindSpore would start for each step."""


@public(hints=("size",))
def set_prefetch_size(size: int) -> None:
    """How many rows MindSpore would read ahead."""


@public(hints=("enable",))
def set_enable_shared_mem(enable: bool) -> None:
    """Whether MindSpore's workers would share memory."""
