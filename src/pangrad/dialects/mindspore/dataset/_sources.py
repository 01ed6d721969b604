"""Datasets of what is in memory, or what Python code gives."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from pangrad.core.errors import DataError
from pangrad.data.pipeline import Pipeline
from pangrad.dialects.mindspore._arguments import refuse
from pangrad.dialects.mindspore.dataset import _samplers as samplers
from pangrad.dialects.mindspore.dataset._dataset import Dataset, Row, as_row, names_in


class MappableDataset(Dataset):
    """Rows that can be read by number, in a sampler's order. They are shuffled unless told otherwise."""

    _row_labels: Any = None

    def __init__(
        self,
        read: Callable[[int], Row],
        size: int,
        columns: list[str],
        num_samples: int | None = None,
        shuffle: bool | None = None,
        sampler: Any = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
    ) -> None:
        if sampler is not None and not (shuffle is num_shards is None):
            raise RuntimeError("A dataset takes a sampler, or else shuffle and num_shards, but not both.")
        self._shuffled = sampler is None and (shuffle is None or bool(shuffle))
        if num_shards is not None:
            sampler = samplers.DistributedSampler(num_shards, shard_id or 0, self._shuffled)
        elif sampler is None:
            sampler = samplers.RandomSampler() if self._shuffled else samplers.SequentialSampler()
        self._read, self._size, self._limit = read, size, num_samples
        super().__init__(Pipeline(()), columns)
        self.use_sampler(sampler)

    def use_sampler(self, new_sampler: Any) -> None:
        if not isinstance(new_sampler, samplers.Sampler):
            new_sampler = samplers.SubsetSampler(new_sampler)
        self._order = lambda: itertools.islice(new_sampler._chosen(self._size, self._row_labels), self._limit or None)
        self._rows = Pipeline(lambda: map(self._read, self._order()), sum(1 for _ in self._order()))

    def _parts(self, places: list[np.ndarray]) -> tuple[Dataset, ...]:
        order = np.sort(list(self._order()))
        kind = samplers.SubsetRandomSampler if self._shuffled else samplers.SubsetSampler
        parts = [
            MappableDataset(self._read, self._size, self._columns, sampler=kind(order[part].tolist()))
            for part in places
        ]
        return tuple(self._then(part._rows) for part in parts)


class GeneratorDataset(MappableDataset):
    def __init__(
        self,
        source: Any,
        column_names: Any = None,
        column_types: Any = None,
        schema: Any = None,
        num_samples: int | None = None,
        num_parallel_workers: int | None = 1,
        shuffle: bool | None = None,
        sampler: Any = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
        python_multiprocessing: bool = True,
        max_rowsize: int | None = None,
    ) -> None:
        refuse("GeneratorDataset", schema=schema)
        self.source, self.column_names = source, names_in(column_names)
        if not self.column_names:
            raise ValueError("GeneratorDataset needs column_names.")
        if hasattr(source, "__getitem__") and hasattr(source, "__len__"):
            options = (num_samples, shuffle, sampler, num_shards, shard_id)
            super().__init__(lambda index: self._checked(source[index]), len(source), self.column_names, *options)
            return
        refuse("a GeneratorDataset without __getitem__", sampler=sampler)
        if isinstance(source, Iterator) and not hasattr(source, "__dict__"):  # a generator can be read only once
            source = list(source)
        rows = Pipeline(
            lambda: iter(source() if callable(source) else source), len(source) if hasattr(source, "__len__") else None
        )
        rows = rows.map(self._checked).shard(num_shards or 1, shard_id or 0)
        Dataset.__init__(self, rows.take(num_samples) if num_samples else rows, self.column_names)

    def _parts(self, places: list[np.ndarray]) -> tuple[Dataset, ...]:
        return super()._parts(places) if "_read" in vars(self) else Dataset._parts(self, places)

    def _checked(self, values: Any) -> Row:
        several = isinstance(values, list) and len(self.column_names) > 1
        row = as_row(tuple(values) if several else values)
        if len(row) != len(self.column_names):
            raise DataError(f"The source gave {len(row)} values in a row, but column_names is {self.column_names}.")
        return row


class NumpySlicesDataset(MappableDataset):
    def __init__(
        self,
        data: Any,
        column_names: Any = None,
        num_samples: int | None = None,
        num_parallel_workers: int | None = 1,
        shuffle: bool | None = None,
        sampler: Any = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
    ) -> None:
        arrays = as_row(tuple(data.values()) if isinstance(data, Mapping) else data)
        default = list(data) if isinstance(data, Mapping) else [f"column_{place}" for place in range(len(arrays))]
        columns, lengths = names_in(column_names) or default, [len(array) for array in arrays]
        if len(columns) != len(arrays) or len(set(lengths)) != 1:
            raise DataError(f"The columns {columns} need one array each, all of one length, but got lengths {lengths}.")
        options = (num_samples, shuffle, sampler, num_shards, shard_id)
        # A copy, since transforms may write to what they are given.
        super().__init__(lambda index: tuple(np.array(array[index]) for array in arrays), lengths[0], columns, *options)
