"""The order in which a dataset's indices are visited. Without a generator, a sampler draws from the default one."""

from __future__ import annotations

import itertools
import numbers
from collections.abc import Iterable, Iterator, Sized
from typing import Any, Generic, TypeVar

import numpy as np

from pangrad.core.host import adopt, peek
from pangrad.core.tensor import Operand
from pangrad.data.datasets import as_array
from pangrad.ops.random import Generator, categorical, default_generator

T = TypeVar("T")
Index = TypeVar("Index", covariant=True)
_DRAWS_AT_ONCE = 32  # programs ask for billions of samples to mean "endless"


def require_count(name: str, value: object, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < least:
        raise ValueError(f"{name} must be an integer of at least {least}, not {value!r}.")
    return int(value)


class Sampler(Generic[Index]):
    """A subclass defines `__iter__`, and `__len__` if it can."""

    def __init__(self, data_source: Sized | None = None) -> None:
        """Subclasses by custom pass their dataset up; nothing needs it."""

    def __iter__(self) -> Iterator[Index]:
        raise NotImplementedError(f"{type(self).__name__} must define __iter__.")


class SequentialSampler(Sampler[int]):
    """Every index, in order."""

    def __init__(self, data_source: Sized) -> None:
        self.data_source = data_source

    def __iter__(self) -> Iterator[int]:
        return iter(range(len(self.data_source)))

    def __len__(self) -> int:
        return len(self.data_source)


class RandomSampler(Sampler[int]):
    """A new order on each pass. Without replacement, `num_samples` beyond the dataset's length start another order."""

    def __init__(
        self,
        data_source: Sized,
        replacement: bool = False,
        num_samples: int | None = None,
        generator: Generator | None = None,
    ) -> None:
        self.data_source, self.replacement, self.generator = data_source, replacement, generator
        self._num_samples = None if num_samples is None else require_count("num_samples", num_samples)
        if not len(data_source):
            raise ValueError("The dataset is empty (num_samples=0), so there is nothing to shuffle.")

    @property
    def num_samples(self) -> int:
        return len(self.data_source) if self._num_samples is None else self._num_samples

    def __iter__(self) -> Iterator[int]:
        generator, size = self._generator_for_pass(), len(self.data_source)
        if self.replacement:
            for done in range(0, self.num_samples, _DRAWS_AT_ONCE):
                yield from generator.integers(0, size, (min(self.num_samples - done, _DRAWS_AT_ONCE),)).tolist()
            return
        whole, rest = divmod(self.num_samples, size)
        for _ in range(whole):
            yield from generator.permutation(size).tolist()
        if rest or self.generator is not None:  # seeded programs from PyTorch count on this draw, even if unused
            yield from generator.permutation(size)[:rest].tolist()

    def __len__(self) -> int:
        return self.num_samples

    def _generator_for_pass(self) -> Generator:
        return self.generator or default_generator()


class SubsetRandomSampler(Sampler[int]):
    """The given indices, in a new order on each pass."""

    def __init__(self, indices: Any, generator: Generator | None = None) -> None:
        self.indices, self.generator = indices, generator

    def __iter__(self) -> Iterator[int]:
        for place in (self.generator or default_generator()).permutation(len(self.indices)).tolist():
            yield self.indices[place]

    def __len__(self) -> int:
        return len(self.indices)


class WeightedRandomSampler(Sampler[int]):
    """`num_samples` indices, each drawn in proportion to its weight."""

    def __init__(
        self, weights: Operand, num_samples: int, replacement: bool = True, generator: Generator | None = None
    ) -> None:
        values = np.array(as_array(weights), np.float64)
        if values.ndim != 1:
            raise ValueError(f"weights must hold one number a sample, but its shape is {values.shape}.")
        self.weights = adopt(values)
        self.num_samples = require_count("num_samples", num_samples)
        self.replacement, self.generator = replacement, generator

    def __iter__(self) -> Iterator[int]:
        chosen = categorical(self.weights, self.num_samples, replace=self.replacement, generator=self.generator)
        yield from peek(chosen).tolist()

    def __len__(self) -> int:
        return self.num_samples


class BatchSampler(Sampler[list[Any]]):
    """Another sampler's indices, in lists of `batch_size`."""

    def __init__(self, sampler: Iterable[Any], batch_size: int, drop_last: bool = False) -> None:
        self.sampler, self.batch_size, self.drop_last = sampler, require_count("batch_size", batch_size), drop_last

    def __iter__(self) -> Iterator[list[Any]]:
        return in_groups(self.sampler, self.batch_size, self.drop_last)

    def __len__(self) -> int:
        return count_groups(len(self.sampler), self.batch_size, self.drop_last)  # type: ignore[arg-type]


def in_groups(items: Iterable[T], size: int, drop_last: bool) -> Iterator[list[T]]:
    remaining = iter(items)
    while (group := list(itertools.islice(remaining, size))) and not (drop_last and len(group) < size):
        yield group
        if len(group) < size:  # the items may rewind when they end
            return


def count_groups(length: int, size: int, drop_last: bool) -> int:
    return length // size if drop_last else -(-length // size)


class DistributedSampler(Sampler[int]):
    """One process's share of each epoch. Shares are made equal by repeating the first samples, or by `drop_last`."""

    def __init__(
        self, dataset: Sized, num_replicas: int, rank: int, shuffle: bool = True, seed: int = 0, drop_last: bool = False
    ) -> None:
        if not 0 <= rank < num_replicas:
            raise ValueError(f"rank must be from 0 to {num_replicas - 1}, not {rank}.")
        self.dataset, self.num_replicas, self.rank = dataset, num_replicas, rank
        self.shuffle, self.seed, self.drop_last, self.epoch = shuffle, seed, drop_last, 0
        self.num_samples = count_groups(len(dataset), num_replicas, drop_last)
        self.total_size = self.num_samples * num_replicas

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __iter__(self) -> Iterator[int]:
        size = len(self.dataset)
        order = self._seeded(self.seed + self.epoch).permutation(size) if self.shuffle else np.arange(size)
        return iter(np.resize(order, self.total_size)[self.rank :: self.num_replicas].tolist())

    def __len__(self) -> int:
        return self.num_samples

    def _seeded(self, seed: int) -> Generator:
        return Generator(seed)
