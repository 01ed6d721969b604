"""The order in which a source's rows are read."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.dialects.mindspore.dataset import config


class Sampler:
    """A subclass yields row numbers from `__iter__`, and may use `dataset_size`."""

    dataset_size = 0
    num_samples: int | None = None

    def __init__(self, num_samples: int | None = None) -> None:
        self.num_samples = num_samples

    def __iter__(self) -> Iterator[int]:
        raise NotImplementedError(f"{type(self).__name__} must define __iter__.")


def _permutation(count: int) -> list[int]:
    return np.asarray(config.drawing().permutation(count)).tolist()


def _uniform(count: int) -> Any:
    return np.asarray(config.drawing().uniform((count,), np.dtype("float64")))


class SequentialSampler(Sampler):
    def __init__(self, start_index: int | None = None, num_samples: int | None = None) -> None:
        super().__init__(num_samples)
        self.start_index = start_index or 0

    def __iter__(self) -> Iterator[int]:
        return iter(range(self.start_index, self.dataset_size))


class RandomSampler(Sampler):
    def __init__(self, replacement: bool = False, num_samples: int | None = None) -> None:
        super().__init__(num_samples)
        self.replacement = replacement

    def __iter__(self) -> Iterator[int]:
        size = self.dataset_size
        return iter((_uniform(size) * size).astype(int).tolist() if self.replacement else _permutation(size))


class SubsetSampler(Sampler):
    def __init__(self, indices: Sequence[int], num_samples: int | None = None) -> None:
        super().__init__(num_samples)
        self.indices = list(indices)

    def __iter__(self) -> Iterator[int]:
        return iter(self.indices)


class SubsetRandomSampler(SubsetSampler):
    def __iter__(self) -> Iterator[int]:
        return (self.indices[place] for place in _permutation(len(self.indices)))


class WeightedRandomSampler(Sampler):
    def __init__(self, weights: Sequence[float], num_samples: int | None = None, replacement: bool = True) -> None:
        super().__init__(num_samples)
        self.weights, self.replacement = np.array(weights, float), replacement

    def __iter__(self) -> Iterator[int]:
        count = min(self.num_samples or self.dataset_size, self.dataset_size)
        drawn = ops.random.categorical(
            ops.asarray(self.weights), count, replace=self.replacement, generator=config.drawing()
        )
        return iter(ops.tolist(drawn))


class DistributedSampler(Sampler):
    """Every `num_shards`-th row. Shards are of one length, so the last ones may begin the rows again."""

    def __init__(self, num_shards: int, shard_id: int, shuffle: bool = True, num_samples: int | None = None) -> None:
        super().__init__(num_samples)
        if not 0 <= shard_id < num_shards:
            raise ValueError(f"shard_id must be from 0 to {num_shards - 1}, not {shard_id}.")
        self.num_shards, self.shard_id, self.shuffle = num_shards, shard_id, shuffle

    def __iter__(self) -> Iterator[int]:
        size = self.dataset_size
        order = _permutation(size) if self.shuffle else range(size)
        return (order[(start + self.shard_id) % size] for start in range(0, size, self.num_shards))
