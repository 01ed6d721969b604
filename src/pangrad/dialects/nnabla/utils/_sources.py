"""Sources of samples, read by position."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any, Self

import numpy as np

from pangrad.core.errors import DataError

Sample = Sequence[Any]
Rng = np.random.RandomState | None
MAX_CACHE_BYTES = 8 << 30


class DataSource:
    """A subclass sets `_size` and `_variables`, and defines `_get_data`. `reset` is called before each epoch."""

    def __init__(self, shuffle: bool = False, rng: Rng = None) -> None:
        self._shuffle = shuffle
        self._rng = np.random.RandomState(313) if rng is None else rng
        self._variables: Any = None
        self._order: Any = None
        self._size = self._position = 0
        self._generation = -1

    size = property(attrgetter("_size"))
    variables = property(attrgetter("_variables"))
    position = property(attrgetter("_position"))
    order = property(attrgetter("_order"))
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
        self, load_func: Callable[[int], Sample], num_examples: int, shuffle: bool = False, rng: Rng = None
    ) -> None:
        super().__init__(shuffle, rng)
        self._load, self._size = load_func, num_examples
        self._variables = [f"x{place}" for place in range(len(load_func(0)))] if num_examples else []
        self.reset()

    def _get_data(self, position: int) -> Sample:
        return self._load(self._order[position])


class ConcatDataSource(DataSource):
    """The samples of several sources, as one."""

    def __init__(self, data_source_list: Sequence[DataSource], shuffle: bool = True, rng: Rng = None) -> None:
        super().__init__(shuffle, rng)
        self._data_sources, self._variables = list(data_source_list), data_source_list[0].variables
        self._starts = np.cumsum([0, *(source.size for source in data_source_list)])
        self._size = int(self._starts[-1])
        self.reset()

    def reset(self) -> None:
        self._order = self._rng.permutation(self._size) if self._shuffle else np.arange(self._size)
        super().reset()

    def _get_data(self, position: int) -> Sample:
        index = self._order[position]
        place = self._starts.searchsorted(index, "right") - 1
        return self._data_sources[place]._get_data(int(index - self._starts[place]))


class _Wrapping(_Reordered):
    def __init__(self, data_source: DataSource, shuffle: bool, rng: Rng) -> None:
        super().__init__(shuffle, rng)
        self._data_source, self._size, self._variables = data_source, data_source.size, data_source.variables

    def close(self) -> None:
        self._data_source.close()


class DataSourceWithMemoryCache(_Wrapping):
    """Keeps the samples of the first epoch, and as in NNabla reorders them from the third.

    A source that is too big is read anew.
    """

    def __init__(self, data_source: DataSource, shuffle: bool = False, rng: Rng = None) -> None:
        super().__init__(data_source, shuffle, rng)
        sample = data_source._get_data(0) if self._size else ()
        self._fits = sum(np.asarray(part).nbytes for part in sample) * self._size < MAX_CACHE_BYTES
        self._samples: dict[int, Sample] = {}

    def reset(self) -> None:
        finished = self._position and len(self._samples) == self._size
        super().reset()
        if finished or not self._fits:  # a source that shares the generator draws from it too
            self._data_source._position = self._size
            self._data_source.reset()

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
        rng: Rng = None,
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


def stacked(samples: Sequence[Sample], variables: Sequence[str]) -> tuple[np.ndarray, ...]:
    """An array of all the samples for each variable."""
    return tuple(_column(samples, place, name) for place, name in enumerate(variables))


def _column(samples: Sequence[Sample], place: int, name: str) -> np.ndarray:
    try:
        return np.array([sample[place] for sample in samples])
    except (TypeError, IndexError):
        raise DataError(f"A sample has no value for the variable {name!r}.") from None
    except ValueError:
        shapes = sorted({np.shape(sample[place]) for sample in samples})
        raise DataError(f"The samples of a batch differ in the shape of {name!r}: {shapes}.") from None
