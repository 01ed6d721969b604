"""Endless batches from a source. Samples are loaded by the caller's thread, so that errors reach it."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np

from pangrad.core.errors import DataError
from pangrad.dialects.kit import hints, public
from pangrad.dialects.nnabla.utils import data_source as sources
from pangrad.dialects.nnabla.utils._sources import (
    ConcatDataSource,
    DataSource,
    DataSourceWithMemoryCache,
    Rng,
    Sample,
    SimpleDataSource,
    SlicedDataSource,
    stacked,
)

__all__ = [
    "DataIterator", "data_iterator", "data_iterator_cache", "data_iterator_concat_datasets",
    "data_iterator_csv_dataset", "data_iterator_simple",
]  # fmt: skip

Callback = Callable[[int], object]


class DataIterator:
    """A batch that passes the end of an epoch goes on in the next, unless `stop_exhausted` ends the iteration."""

    @hints("rng", "use_thread")
    def __init__(
        self, data_source: DataSource, batch_size: int, rng: Rng = None, use_thread: bool = True,
        epoch_begin_callbacks: Sequence[Callback] = (), epoch_end_callbacks: Sequence[Callback] = (),
        stop_exhausted: bool = False,
    ) -> None:  # fmt: skip
        if data_source.size < 1 or batch_size < 1:
            raise DataError(f"Can't make batches of {batch_size} from {data_source.size} samples.")
        self._data_source, self._batch_size, self._stop_exhausted = data_source, batch_size, stop_exhausted
        self._at_begin, self._at_end = list(epoch_begin_callbacks), list(epoch_end_callbacks)
        self._size, self._variables = data_source.size, data_source.variables
        self.epoch = 0
        self._reset()

    size = property(lambda self: self._size)
    variables = property(lambda self: self._variables)
    batch_size = property(lambda self: self._batch_size)
    position = property(lambda self: self._data_source.position)

    def next(self) -> tuple[np.ndarray, ...]:
        source, samples, finished = self._data_source, [], 0
        if self._stop_exhausted and source.position + self._batch_size > self._size:
            raise StopIteration
        for _ in range(self._batch_size):
            samples.append(source.next())
            if source.position >= self._size and not self._stop_exhausted:
                self._reset()
                finished += 1
        batch = stacked(samples, self._variables)
        for _ in range(finished):
            for callback in self._at_end:
                callback(self.epoch)
            self.epoch += 1
            for callback in self._at_begin:
                callback(self.epoch)
        return batch

    @hints("cache_dir")
    def slice(
        self, rng: Rng, num_of_slices: int | None = None, slice_pos: int | None = None, slice_start: int | None = None,
        slice_end: int | None = None, cache_dir: str | None = None, use_cache: bool = False, drop_last: bool = False,
    ) -> DataIterator:  # fmt: skip
        """An iterator over one of `num_of_slices` equal parts, or over a range of positions."""
        if num_of_slices is not None and slice_pos is not None:
            length = self._size // num_of_slices if drop_last else -(-self._size // num_of_slices)
            slice_start = min(length * slice_pos % self._size, self._size - length)
            slice_end = slice_start + length
        elif slice_start is None or slice_end is None:
            raise ValueError("slice needs num_of_slices and slice_pos, or slice_start and slice_end.")
        part = SlicedDataSource(self._data_source, self._data_source.shuffle, rng, slice_start, slice_end)
        return data_iterator(part, self._batch_size, rng, with_memory_cache=use_cache)

    def register_epoch_begin_callback(self, callback: Callback) -> None:
        self._at_begin.append(callback)

    def register_epoch_end_callback(self, callback: Callback) -> None:
        self._at_end.append(callback)

    def close(self) -> None:
        self._data_source.close()

    def _reset(self) -> None:
        self._data_source.reset()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> tuple[np.ndarray, ...]:
        return self.next()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


@public
def data_iterator(
    data_source: DataSource, batch_size: int, rng: Rng = None, use_thread: bool = True, with_memory_cache: bool = True,
    with_file_cache: bool = False, cache_dir: str | None = None, epoch_begin_callbacks: Sequence[Callback] = (),
    epoch_end_callbacks: Sequence[Callback] = (), stop_exhausted: bool = False,
) -> DataIterator:  # fmt: skip
    """Endless batches from a data source. A file cache reads all the samples at once, and keeps them on disk."""
    if with_file_cache:
        data_source = sources.DataSourceWithFileCache(data_source, cache_dir, shuffle=data_source.shuffle, rng=rng)
    if with_memory_cache:
        data_source = DataSourceWithMemoryCache(data_source, data_source.shuffle, rng)
    return DataIterator(
        data_source, batch_size, rng, use_thread, epoch_begin_callbacks, epoch_end_callbacks, stop_exhausted
    )


@public
def data_iterator_simple(
    load_func: Callable[[int], Sample], num_examples: int, batch_size: int, shuffle: bool = False, rng: Rng = None,
    use_thread: bool = True, with_memory_cache: bool = False, *args: Any, **kwargs: Any,
) -> DataIterator:  # fmt: skip
    """Batches of `load_func(index)`. Further arguments are those of `data_iterator`."""
    source = SimpleDataSource(load_func, num_examples, shuffle, rng)
    return data_iterator(source, batch_size, None, use_thread, with_memory_cache, *args, **kwargs)


@public
def data_iterator_csv_dataset(
    uri: str | os.PathLike[str], batch_size: int, shuffle: bool = False, rng: Rng = None, use_thread: bool = True,
    normalize: bool = True, with_memory_cache: bool = True, with_file_cache: bool = True, *args: Any, **kwargs: Any,
) -> DataIterator:  # fmt: skip
    """Batches of a CSV file's rows. `normalize` takes pictures to 0 to 1. Further arguments are `data_iterator`'s."""
    source = sources.CsvDataSource(uri, shuffle, rng, normalize)
    return data_iterator(source, batch_size, None, use_thread, with_memory_cache, with_file_cache, *args, **kwargs)


@public
def data_iterator_cache(
    uri: str | os.PathLike[str], batch_size: int, shuffle: bool = False, rng: Rng = None, use_thread: bool = True,
    normalize: bool = True, with_memory_cache: bool = True, epoch_begin_callbacks: Sequence[Callback] = (),
    epoch_end_callbacks: Sequence[Callback] = (), stop_exhausted: bool = False,
) -> DataIterator:  # fmt: skip
    """Batches from a folder that `CreateCache` or a file cache wrote."""
    source = sources.CacheDataSource(uri, shuffle, rng, normalize)
    ends = epoch_begin_callbacks, epoch_end_callbacks, stop_exhausted
    return data_iterator(source, batch_size, None, use_thread, with_memory_cache, False, None, *ends)


@public
def data_iterator_concat_datasets(
    data_source_list: Sequence[DataSource], batch_size: int, shuffle: bool = False, rng: Rng = None, *args: Any,
    **kwargs: Any,
) -> DataIterator:  # fmt: skip
    """Batches from several sources as one. Further arguments are those of `data_iterator`."""
    return data_iterator(ConcatDataSource(data_source_list, shuffle, rng), batch_size, None, *args, **kwargs)
