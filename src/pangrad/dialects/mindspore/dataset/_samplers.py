"""The order in which a source's rows are read."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from pangrad import ops
from pangrad.core.errors import DataError, UnsupportedError
from pangrad.dialects.mindspore._arguments import refuse
from pangrad.dialects.mindspore.dataset import config
from pangrad.ops.random import Generator


class Sampler:
    """A subclass yields row numbers from `__iter__`, and may use `dataset_size`."""

    dataset_size = 0
    num_samples: int | None = None
    child_sampler: Sampler | None = None
    _labels: Callable[[], Sequence[int]] | None = None  # few samplers need them, and a file's take long to read
    _stream: Generator | None = None  # that of the iterator which is beginning a pass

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

    def _chosen(self, size: int, labels: Sequence[int] | None, stream: Generator) -> Iterator[int]:
        rows = range(size) if self.child_sampler is None else list(self.child_sampler._chosen(size, labels, stream))
        self.dataset_size, self._stream = len(rows), stream
        self._labels = None if labels is None else functools.partial(_labels_of, labels, rows)
        return (_row_at(rows, place) for place in itertools.islice(self, self.num_samples or None))

    def _drawing(self) -> Generator:
        return self._stream or config.new_stream()

    def _permutation(self, count: int) -> list[int]:
        return self._drawing().permutation(count).tolist()


def _labels_of(labels: Sequence[int], rows: Sequence[int]) -> list[int]:
    return [labels[row] for row in rows]


def _row_at(rows: Sequence[int], place: int) -> int:
    if not 0 <= place < len(rows):
        raise DataError(f"A sampler chose row {place}, but there are {len(rows)} rows.")
    return rows[place]


class SequentialSampler(Sampler):
    """The rows in their order, from `start_index` on."""

    def __init__(self, start_index: int | None = None, num_samples: int | None = None) -> None:
        super().__init__(num_samples)
        self.start_index = start_index or 0

    def __iter__(self) -> Iterator[int]:
        return iter(range(self.start_index, self.dataset_size))


class RandomSampler(Sampler):
    """The rows in a new random order for each epoch, or drawn with `replacement`."""

    def __init__(self, replacement: bool = False, num_samples: int | None = None, shuffle: bool = True) -> None:
        refuse("RandomSampler", shuffle=shuffle is not True)
        super().__init__(num_samples)
        self.replacement = replacement

    def __iter__(self) -> Iterator[int]:
        size = self.dataset_size
        return iter(
            self._drawing().integers(0, size, (size,)).tolist() if self.replacement else self._permutation(size)
        )


class SubsetSampler(Sampler):
    """The listed rows, in that order."""

    def __init__(self, indices: Iterable[int], num_samples: int | None = None) -> None:
        super().__init__(num_samples)
        self.indices = list(indices)

    def __iter__(self) -> Iterator[int]:
        return iter(self.indices)


class SubsetRandomSampler(SubsetSampler):
    """The listed rows, in a new random order for each epoch."""

    def __iter__(self) -> Iterator[int]:
        return (self.indices[place] for place in self._permutation(len(self.indices)))


class WeightedRandomSampler(Sampler):
    """Rows drawn in proportion to their weights."""

    def __init__(self, weights: Sequence[float], num_samples: int | None = None, replacement: bool = True) -> None:
        super().__init__(num_samples)
        self.weights, self.replacement = np.array(weights, float), replacement

    def __iter__(self) -> Iterator[int]:
        count = min(self.num_samples or self.dataset_size, self.dataset_size)
        drawn = ops.random.categorical(
            ops.from_numpy(self.weights), count, replace=self.replacement, generator=self._drawing()
        )
        return iter(ops.tolist(drawn))


class PKSampler(Sampler):
    """`num_val` rows of each class, drawn at random."""

    def __init__(
        self,
        num_val: int,
        num_class: int | None = None,
        shuffle: bool = False,
        class_column: str = "label",
        num_samples: int | None = None,
    ) -> None:
        super().__init__(num_samples)
        refuse("PKSampler", num_class=num_class, class_column=class_column != "label")
        self.num_val, self.shuffle = num_val, shuffle

    def __iter__(self) -> Iterator[int]:
        if self._labels is None:
            raise UnsupportedError("PKSampler needs a dataset of classes, such as ImageFolderDataset.")
        labels, order = np.array(self._labels()), np.array(self._permutation(self.dataset_size))
        rows = np.concatenate([np.resize(order[labels[order] == label], self.num_val) for label in np.unique(labels)])
        return iter((rows[self._permutation(len(rows))] if self.shuffle else rows).tolist())


class DistributedSampler(Sampler):
    """Every `num_shards`-th row. Shards are of one length, so the last ones may begin the rows again.

    With an `offset`, that shard gets the first row, and none is repeated.
    """

    def __init__(
        self, num_shards: int, shard_id: int, shuffle: bool = True, num_samples: int | None = None, offset: int = -1
    ) -> None:
        super().__init__(num_samples)
        if not 0 <= shard_id < num_shards:
            raise ValueError(f"shard_id must be from 0 to {num_shards - 1}, not {shard_id}.")
        self.num_shards, self.shard_id, self.shuffle = num_shards, shard_id, shuffle
        self.offset, self._passes = offset, itertools.count()

    def __iter__(self) -> Iterator[int]:
        size = self.dataset_size
        # Every shard must see the same shuffle, whatever else its process has drawn.
        stream = Generator(next(self._passes)) if config.get_seed() == config.UNSEEDED else self._drawing()
        order = stream.permutation(size).tolist() if self.shuffle else range(size)
        if self.offset >= 0:
            return iter(order[(self.shard_id - self.offset) % self.num_shards :: self.num_shards])
        return (order[(start + self.shard_id) % size] for start in range(0, size, self.num_shards))
