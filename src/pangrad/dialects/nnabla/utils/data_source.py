"""Sources of samples, read by position."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np

__all__ = ["DataSource", "DataSourceWithMemoryCache", "SimpleDataSource", "SlicedDataSource"]

Sample = Sequence[Any]
MAX_CACHE_BYTES = 8 << 30


class DataSource:
    """A subclass sets `_size` and `_variables`, and defines `_get_data`. `reset` is called before each epoch."""

    def __init__(self, shuffle: bool = False, rng: Any = None) -> None:
        self._shuffle = shuffle
        self._rng = np.random.RandomState(313) if rng is None else rng
        self._variables: Any = None
        self._order: Any = None
        self._size = self._position = 0
        self._generation = -1

    size = property(lambda self: self._size)
    variables = property(lambda self: self._variables)
    position = property(lambda self: self._position)
    order = property(lambda self: self._order)
    shuffle = property(lambda self: self._shuffle, lambda self, value: setattr(self, "_shuffle", value))

    def _get_data(self, position: int) -> Sample:
        raise NotImplementedError(f"{type(self).__name__} needs a _get_data method, from a position to a sample.")

    def next(self) -> Sample:
        sample = self._get_data(self._position)
        self._position += 1
        return sample

    def __next__(self) -> Sample:
        return self.next()

    def reset(self) -> None:
        self._position = 0

    def close(self) -> None:
        """A subclass may free what it holds."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class _Reordered(DataSource):
    """Draws a new order at a reset, unless nothing has been read in the old one."""

    def reset(self) -> None:
        if self._order is None or self._position:
            self._generation += 1
            self._order = self._new_order()
        super().reset()

    def _new_order(self) -> np.ndarray:
        return self._rng.permutation(self._size) if self._shuffle else np.arange(self._size)


class SimpleDataSource(_Reordered):
    """The samples that a function gives for each index."""

    def __init__(
        self, load_func: Callable[[int], Sample], num_examples: int, shuffle: bool = False, rng: Any = None
    ) -> None:
        super().__init__(shuffle, rng)
        self._load, self._size = load_func, num_examples
        self._variables = [f"x{place}" for place in range(len(load_func(0)))] if num_examples else []
        self.reset()

    def _get_data(self, position: int) -> Sample:
        return self._load(self._order[position])


class _Wrapping(_Reordered):
    def __init__(self, data_source: DataSource, shuffle: bool, rng: Any) -> None:
        super().__init__(shuffle, rng)
        self._data_source, self._size, self._variables = data_source, data_source.size, data_source.variables

    def close(self) -> None:
        self._data_source.close()


class DataSourceWithMemoryCache(_Wrapping):
    """Keeps the samples of the first epoch, and as in NNabla reorders them from the third.

    A source that is too big is read anew.
    """

    def __init__(self, data_source: DataSource, shuffle: bool = False, rng: Any = None) -> None:
        super().__init__(data_source, shuffle, rng)
        sample = data_source._get_data(0) if self._size else ()
        self._fits = sum(np.asarray(part).nbytes for part in sample) * self._size < MAX_CACHE_BYTES
        self._samples: dict[int, Sample] = {}

    def reset(self) -> None:
        if not self._fits:
            self._data_source.reset()
        super().reset()

    def _new_order(self) -> np.ndarray:
        return super()._new_order() if self._generation > 1 and self._fits else np.arange(self._size)

    def _get_data(self, position: int) -> Sample:
        index = int(self._order[position])
        sample = self._samples[index] if index in self._samples else self._data_source._get_data(index)
        if self._fits:
            self._samples[index] = sample
        return sample


class SlicedDataSource(_Wrapping):
    """The positions from `slice_start` to `slice_end` of another source."""

    def __init__(
        self,
        data_source: DataSource,
        shuffle: bool = False,
        rng: Any = None,
        slice_start: int = 0,
        slice_end: Any = None,
    ) -> None:
        super().__init__(data_source, shuffle, rng)
        self._positions = range(data_source.size)[slice_start:slice_end]
        self._size = len(self._positions)

    def _new_order(self) -> np.ndarray:
        if self._generation:
            self._data_source._position = self._data_source.size
            self._data_source.reset()
        return np.array(self._positions)

    def _get_data(self, position: int) -> Sample:
        return self._data_source._get_data(int(self._order[position]))
