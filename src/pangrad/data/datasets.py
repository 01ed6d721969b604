"""Datasets, and datasets made of others."""

from __future__ import annotations

import bisect
import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any, Generic, Protocol, TypeVar

import numpy as np

from pangrad import ops
from pangrad.core.device import CPU
from pangrad.core.errors import ShapeError
from pangrad.core.host import peek
from pangrad.core.tensor import BaseTensor
from pangrad.data.collation import Collator
from pangrad.data.frames import is_frame, rows_of
from pangrad.ops.random import Generator, default_generator

Sample = TypeVar("Sample", covariant=True)


class Indexed(Protocol[Sample]):
    """Samples by key: a `Dataset`, a list, an array or a class of the user's own."""

    def __getitem__(self, index: Any, /) -> Sample: ...


class Dataset(Generic[Sample]):
    """Samples by index. A subclass defines `__getitem__` and `__len__`.

    Example:
        >>> class Squares(data.Dataset):
        ...     def __len__(self):
        ...         return 4
        ...
        ...     def __getitem__(self, index):
        ...         return index * index
        >>> [batch.tolist() for batch in data.DataLoader(Squares(), batch_size=2)]
        [[0, 1], [4, 9]]
    """

    def __getitem__(self, index: Any) -> Sample:
        raise NotImplementedError(f"{type(self).__name__} must define __getitem__.")

    def __add__(self, other: Dataset[Sample]) -> Dataset[Sample]:
        return ConcatDataset([self, other])


class IterableDataset(Dataset[Sample], Iterable[Sample]):
    """A stream of samples. A subclass defines `__iter__`; in workers, `get_worker_info` tells it its share."""

    def __add__(self, other: Dataset[Sample]) -> Dataset[Sample]:
        return ChainDataset([self, other])


def whole_batch(dataset: Any, indices: np.ndarray, collator: Collator) -> list[BaseTensor] | None:
    """What `collator` would make of these samples, if the dataset has a quicker way to it, else None.

    A dataset offers one by defining `_whole_batch(indices, collator)`, which may itself answer None.
    """
    return dataset._whole_batch(indices, collator) if _offers_batches(type(dataset)) else None  # type: ignore[arg-type]


@cache
def _offers_batches(cls: type) -> bool:
    for base in cls.__mro__:
        if "_whole_batch" in vars(base):
            return True
        if "__getitem__" in vars(base) or "__getitems__" in vars(base):  # a subclass that changes the samples
            return False
    return False


def samples_at(dataset: Indexed[Sample], indices: Iterable[object]) -> list[Sample]:
    several = getattr(dataset, "__getitems__", None)
    return several(indices) if several else [dataset[index] for index in indices]


def as_array(values: object) -> np.ndarray:
    """For use at once: a tensor's array must not outlive it."""
    return peek(values) if isinstance(values, BaseTensor) else np.asarray(values)


class TensorDataset(Dataset[tuple[Any, ...]]):
    """Sample `i` is row `i` of each tensor, array, DataFrame or Series."""

    def __init__(self, *tensors: Any) -> None:
        lengths = [len(tensor) for tensor in tensors]
        if len(set(lengths)) != 1:
            raise ShapeError(f"TensorDataset needs tensors of one length, but their lengths are {lengths}.")
        self.tensors = tuple(rows_of(x) if is_frame(x) else x for x in tensors)

    def __getitem__(self, index: Any) -> tuple[Any, ...]:
        return tuple(tensor[index] for tensor in self.tensors)

    def __len__(self) -> int:
        return len(self.tensors[0])

    def _whole_batch(self, indices: np.ndarray, collator: Collator) -> list[BaseTensor] | None:
        for tensor in self.tensors:
            if ops.requires_grad(tensor) if isinstance(tensor, BaseTensor) else not _is_numeric_array(tensor):
                return None
        return [_rows(tensor, indices, collator) for tensor in self.tensors]


def _rows(values: BaseTensor | np.ndarray, indices: np.ndarray, collator: Collator) -> BaseTensor:
    if isinstance(values, BaseTensor) and values._spec.device is not CPU:
        return ops.as_class(ops.getitem(values, indices), collator.tensor_class)
    return collator.tensor(as_array(values)[indices])


def _is_numeric_array(value: object) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind not in "SUO"


class Subset(Dataset[Sample]):
    """The samples of `dataset` at `indices`."""

    def __init__(self, dataset: Indexed[Sample], indices: Any) -> None:
        self.dataset, self.indices = dataset, indices

    def __getitem__(self, index: Any) -> Sample:
        if isinstance(index, list):
            return self.dataset[[self.indices[place] for place in index]]
        return self.dataset[self.indices[index]]

    def __getitems__(self, indices: Iterable[object]) -> list[Sample]:
        if type(self).__getitem__ is not Subset.__getitem__:  # a subclass that changes the samples
            return [self[index] for index in indices]
        return samples_at(self.dataset, [self.indices[index] for index in indices])

    def __len__(self) -> int:
        return len(self.indices)

    def _whole_batch(self, indices: np.ndarray, collator: Collator) -> list[BaseTensor] | None:
        chosen: np.ndarray | None
        if isinstance(self.indices, BaseTensor | np.ndarray):
            chosen = as_array(self.indices)[indices]
        else:
            chosen = index_array([self.indices[place] for place in indices.tolist()])
        if chosen is None or chosen.ndim != 1 or chosen.dtype.kind not in "iu":
            return None
        return whole_batch(self.dataset, chosen, collator)


def index_array(indices: object) -> np.ndarray | None:
    """Integer indices as an array; None for any other keys."""
    if isinstance(indices, list) and indices and isinstance(indices[0], int | np.integer):
        array = np.array(indices)
        if array.dtype.kind in "iu":
            return array
    return None


class ConcatDataset(Dataset[Sample]):
    """Several datasets, end to end."""

    def __init__(self, datasets: Iterable[Any]) -> None:
        self.datasets = list(datasets)
        if not self.datasets or any(isinstance(dataset, IterableDataset) for dataset in self.datasets):
            raise ValueError("ConcatDataset needs one or more datasets with indices; ChainDataset joins streams.")
        self.cumulative_sizes = list(itertools.accumulate(map(len, self.datasets)))

    def __getitem__(self, index: int) -> Sample:
        if not -len(self) <= index < len(self):
            raise IndexError(f"Index {index} is outside a dataset of {len(self)} samples.")
        index = int(index) % len(self)
        part = bisect.bisect_right(self.cumulative_sizes, index)
        return self.datasets[part][index - (self.cumulative_sizes[part - 1] if part else 0)]

    def __len__(self) -> int:
        return self.cumulative_sizes[-1]


class ChainDataset(IterableDataset[Sample]):
    """Several streams, one after another."""

    def __init__(self, datasets: Iterable[Any]) -> None:
        self.datasets = list(datasets)

    def __iter__(self) -> Iterator[Sample]:
        return itertools.chain.from_iterable(self.datasets)

    def __len__(self) -> int:
        return sum(map(len, self.datasets))


class StackDataset(Dataset[Any]):
    """Datasets side by side: a sample is a tuple of theirs, or a dict if they are given by name."""

    def __init__(self, *datasets: Any, **named: Any) -> None:
        lengths = [len(dataset) for dataset in (*datasets, *named.values())]
        if bool(datasets) == bool(named) or len(set(lengths)) != 1:
            raise ValueError(
                f"StackDataset needs datasets of one length, all named or none; their lengths are {lengths}."
            )
        self.datasets, self._length = datasets or named, lengths[0]

    def __getitem__(self, index: int) -> Any:
        if isinstance(self.datasets, dict):
            return {name: dataset[index] for name, dataset in self.datasets.items()}
        return tuple(dataset[index] for dataset in self.datasets)

    def __len__(self) -> int:
        return self._length


def random_split(dataset: Any, lengths: Sequence[float], generator: Generator | None = None) -> list[Subset[Any]]:
    """Disjoint random parts. `lengths` are counts that add up to the whole, or fractions that add up to 1."""
    total = len(dataset)
    if math.isclose(sum(lengths), 1):
        counts = [math.floor(total * fraction) for fraction in lengths]
        for extra in range(total - sum(counts)):
            counts[extra % len(counts)] += 1
    else:
        counts = [int(length) for length in lengths]
    if sum(counts) != total or min(counts) < 0:
        raise ValueError(f"The lengths {list(lengths)} must add up to the dataset's length, {total}, or to 1.")
    order = (generator or default_generator()).permutation(total).tolist()
    ends = itertools.accumulate(counts)
    return [Subset(dataset, order[end - count : end]) for count, end in zip(counts, ends, strict=True)]
