"""The order in which a source's rows are read."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core.errors import UnsupportedError
from pangrad.dialects.mindspore.dataset import config


class Sampler:
    """A subclass yields row numbers from `__iter__`, and may use `dataset_size`."""

    dataset_size = 0
    num_samples: int | None = None
    child_sampler: Sampler | None = None
    _labels: Sequence[int] | None = None

    def __init__(self, num_samples: int | None = None) -> None:
        self.num_samples = num_samples

    def __iter__(self) -> Iterator[int]:
        raise NotImplementedError(f"{type(self).__name__} must define __iter__.")

    def add_child(self, sampler: Sampler) -> None:
        """This sampler then chooses among the rows that the child chose."""
        if self.child_sampler is None:
            self.child_sampler = sampler
        else:
            self.child_sampler.add_child(sampler)

    def get_child(self) -> Sampler | None:
        return self.child_sampler

    def _chosen(self, size: int, labels: Sequence[int] | None) -> Iterator[int]:
        rows = range(size) if self.child_sampler is None else list(self.child_sampler._chosen(size, labels))
        self.dataset_size = len(rows)
        self._labels = None if labels is None else [labels[row] for row in rows]
        return (rows[place] for place in itertools.islice(self, self.num_samples or None))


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
    def __init__(self, indices: Iterable[int], num_samples: int | None = None) -> None:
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
            ops.from_numpy(self.weights), count, replace=self.replacement, generator=config.drawing()
        )
        return iter(ops.tolist(drawn))


class PKSampler(Sampler):
    """`num_val` rows of each class, drawn at random."""

    def __init__(self, num_val: int, *, shuffle: bool = False, num_samples: int | None = None) -> None:
        super().__init__(num_samples)
        self.num_val, self.shuffle = num_val, shuffle

    def __iter__(self) -> Iterator[int]:
        if self._labels is None:
            raise UnsupportedError("PKSampler needs a dataset of classes, such as ImageFolderDataset.")
        labels, order = np.array(self._labels), np.array(_permutation(self.dataset_size))
        rows = np.concatenate([np.resize(order[labels[order] == label], self.num_val) for label in np.unique(labels)])
        return iter((rows[_permutation(len(rows))] if self.shuffle else rows).tolist())


class DistributedSampler(Sampler):
    """Every `num_shards`-th row. Shards are of one length, so the last ones may begin the rows again."""

    def __init__(self, num_shards: int, shard_id: int, shuffle: bool = True, num_samples: int | None = None) -> None:
        super().__init__(num_samples)
        if not 0 <= shard_id < num_shards:
            raise ValueError(f"shard_id must be from 0 to {num_shards - 1}, not {shard_id}.")
        self.num_shards, self.shard_id, self.shuffle = num_shards, shard_id, shuffle
        self._passes = itertools.count(config.get_seed())

    def __iter__(self) -> Iterator[int]:
        size = self.dataset_size
        # Every shard must see the same shuffle, whatever else its process has drawn.
        order = np.random.default_rng(next(self._passes)).permutation(size).tolist() if self.shuffle else range(size)
        return (order[(start + self.shard_id) % size] for start in range(0, size, self.num_shards))
