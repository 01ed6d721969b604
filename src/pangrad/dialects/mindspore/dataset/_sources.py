"""Datasets of what is in memory, or what Python code gives."""

from __future__ import annotations

import copy
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pangrad.core.errors import DataError
from pangrad.data.pipeline import Pipeline
from pangrad.dialects.kit import hints
from pangrad.dialects.mindspore._arguments import refuse
from pangrad.dialects.mindspore._types import DTypeLike, native
from pangrad.dialects.mindspore.dataset import _samplers as samplers
from pangrad.dialects.mindspore.dataset import config
from pangrad.dialects.mindspore.dataset._dataset import Columns, Dataset, Row, as_row, converted, names_in
from pangrad.ops.random import Generator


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
        sampler: samplers.Sampler | Iterable[int] | None = None,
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
        super().__init__(self._sampled, columns)
        self.use_sampler(sampler)

    def use_sampler(self, new_sampler: samplers.Sampler | Iterable[int]) -> None:
        """Read the rows in the order of another sampler."""
        if not isinstance(new_sampler, samplers.Sampler):
            new_sampler = samplers.SubsetSampler(new_sampler)
        self._sampler, self._dealt = new_sampler, dict[int, list[int]]()
        self._length = sum(1 for _ in self._order(config.new_stream()))

    def add_sampler(self, new_sampler: samplers.Sampler) -> None:
        """Let another sampler choose among the rows that the present one gives."""
        new_sampler.add_child(self._sampler)
        self.use_sampler(new_sampler)

    def _order(self, stream: Generator) -> Iterator[int]:
        return itertools.islice(self._sampler._chosen(self._size, self._row_labels, stream), self._limit or None)

    def _fixed_order(self, seed: int) -> list[int]:
        if seed not in self._dealt:  # a program's own sampler may draw from anywhere
            self._dealt[seed] = list(self._order(Generator(seed)))
        return self._dealt[seed]

    def _sampled(self, _: Pipeline, fixed: int | None) -> Pipeline:
        if fixed is not None:
            return Pipeline(self._fixed_order(fixed)).map(self._read)
        stream = config.new_stream()
        return Pipeline(lambda: map(self._read, self._order(stream)), self._length)

    def _part(self, places: np.ndarray, seed: int, randomize: bool) -> Dataset:
        kind = samplers.SubsetRandomSampler if self._shuffled else samplers.SubsetSampler
        sampler = kind(np.sort(self._fixed_order(seed))[places].tolist())
        part = MappableDataset(self._read, self._size, self._columns, sampler=sampler)
        return Dataset(part._sampled, self._columns, self)


class GeneratorDataset(MappableDataset):
    """Rows from Python code.

    Args:
        source: an object with `__getitem__` and `__len__`, which is shuffled by default; or an iterable, or a
            function that returns one. Each row is a tuple with a value for each column.
        column_names: the names of the columns.
        num_shards, shard_id: read only one of so many parts.

    Example:
        batches = GeneratorDataset(list(zip(images, labels)), ["image", "label"]).batch(32)
    """

    @hints("num_parallel_workers", "python_multiprocessing", "max_rowsize")
    def __init__(
        self,
        source: Any,
        column_names: Columns | None = None,
        column_types: Sequence[DTypeLike] | None = None,
        schema: object = None,
        num_samples: int | None = None,
        num_parallel_workers: int | None = 1,
        shuffle: bool | None = None,
        sampler: samplers.Sampler | Iterable[int] | None = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
        python_multiprocessing: bool = True,
        max_rowsize: int | None = None,
        batch_sampler: Iterable[Sequence[int]] | None = None,
        collate_fn: Callable[..., object] | None = None,
    ) -> None:
        refuse("GeneratorDataset", schema=schema, batch_sampler=batch_sampler, collate_fn=collate_fn)
        self.source, self.column_names = source, names_in(column_names)
        self._types = [native(kind) for kind in column_types or ()]
        if not self.column_names:
            raise ValueError("GeneratorDataset needs column_names.")
        if hasattr(source, "__getitem__") and hasattr(source, "__len__"):
            options = (num_samples, shuffle, sampler, num_shards, shard_id)
            super().__init__(lambda index: self._checked(source[index]), len(source), self.column_names, *options)
            return
        refuse("a GeneratorDataset without __getitem__", sampler=sampler)
        self._passes_under_way = 0
        if isinstance(source, Iterator) and not hasattr(source, "__dict__"):  # a generator can be read only once
            replay = itertools.tee(map(self._checked, source), 1)[0]
            rows = Pipeline(lambda: map(_copied, copy.copy(replay)))
        else:
            rows = Pipeline(self._streamed, len(source) if hasattr(source, "__len__") else None)
        rows = rows.shard(num_shards or 1, shard_id or 0)
        rows = rows.take(num_samples) if num_samples else rows
        kept = rows.cache().map(_copied)  # for a split, since the source may shuffle by itself
        Dataset.__init__(self, lambda _, fixed: rows if fixed is None else kept, self.column_names)

    def _streamed(self) -> Iterator[Row]:
        """A source that rewinds has one place, so a pass that begins within another reads a copy of it."""
        source = self.source() if callable(self.source) else self.source
        if self._passes_under_way and source is self.source and isinstance(source, Iterator):
            source = copy.copy(source)
        self._passes_under_way += 1
        try:
            yield from map(self._checked, source)
        finally:
            self._passes_under_way -= 1

    def _part(self, places: np.ndarray, seed: int, randomize: bool) -> Dataset:
        return (MappableDataset if "_read" in vars(self) else Dataset)._part(self, places, seed, randomize)

    def _checked(self, values: object) -> Row:
        if isinstance(values, list) and len(self.column_names) > 1:
            values = tuple(values)
        row = _copied(as_row(values))
        if len(row) != len(self.column_names):
            raise DataError(f"The source gave {len(row)} values in a row, but column_names is {self.column_names}.")
        for name, array, wanted in zip(self.column_names, row, self._types, strict=False):
            if array.dtype != wanted and not array.dtype.kind == wanted.kind == "U":
                raise DataError(
                    f"The source gave {array.dtype} for the column {name!r}, but column_types has {wanted}."
                )
        return row


def _copied(row: Iterable[object]) -> Row:
    """Transforms may write to what they are given, and a source may use its arrays again."""
    return tuple(converted(np.array, x) if isinstance(x, dict) else np.array(x) for x in row)


class NumpySlicesDataset(MappableDataset):
    """The rows of an array, or of a tuple or a dictionary of arrays. They are shuffled by default.

    batches = NumpySlicesDataset({"x": inputs, "y": labels}, shuffle=False).batch(32)
    """

    @hints("num_parallel_workers")
    def __init__(
        self,
        data: ArrayLike | tuple[ArrayLike, ...] | Mapping[str, ArrayLike],
        column_names: Columns | None = None,
        num_samples: int | None = None,
        num_parallel_workers: int | None = 1,
        shuffle: bool | None = None,
        sampler: samplers.Sampler | Iterable[int] | None = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
    ) -> None:
        arrays = as_row(tuple(data.values()) if isinstance(data, Mapping) else data)
        default = list(data) if isinstance(data, Mapping) else [f"column_{place}" for place in range(len(arrays))]
        columns, lengths = names_in(column_names) or default, [len(array) for array in arrays]
        if len(columns) != len(arrays) or len(set(lengths)) != 1:
            raise DataError(f"The columns {columns} need one array each, all of one length, but got lengths {lengths}.")
        options = (num_samples, shuffle, sampler, num_shards, shard_id)
        super().__init__(lambda index: _copied(array[index] for array in arrays), lengths[0], columns, *options)


class PaddedDataset(MappableDataset):
    """Rows that are given as dictionaries, to be joined to a dataset so that its shards come out even."""

    def __init__(self, padded_samples: Sequence[Mapping[str, ArrayLike]]) -> None:
        columns = list(padded_samples[0])
        rows = [[sample[name] for name in columns] for sample in padded_samples]
        super().__init__(lambda index: _copied(rows[index]), len(rows), columns, shuffle=False)
