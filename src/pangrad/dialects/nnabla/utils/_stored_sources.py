"""Sources whose samples lie in files: CSV data sets, and caches."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from pangrad.core.errors import DataError, UnsupportedError
from pangrad.dialects.nnabla.utils import data_source_loader
from pangrad.dialects.nnabla.utils._sources import DataSource, Rng, Sample, stacked
from pangrad.formats.csv_datasets import Column, Row, is_number, read_table
from pangrad.formats.nnabla_cache import Cache, read_cache, read_part, write_cache

Location = str | os.PathLike[str]
SAMPLES_PER_PART = 100


def _local(uri: Location) -> Path:
    if os.fspath(uri).lower().startswith(("http://", "https://", "s3://")):
        raise UnsupportedError(f"{uri}: pangrad reads data sets from files only. Download it first.")
    return Path(uri)


class CsvDataSource(DataSource):
    """The rows of a CSV file. A cell is a number, or a file's path from the CSV file's folder."""

    def __init__(self, filename: Location, shuffle: bool = False, rng: Rng = None, normalize: bool = False) -> None:
        super().__init__(shuffle, rng)
        self._filename, self._normalize = _local(filename), normalize
        self._folder = self._filename.absolute().parent
        self._table = read_table(filename, data_source_loader._load_functions)
        self._variables, self._size = tuple(self._table.variables), len(self._table.rows)
        self._order = np.arange(self._size)
        self.reset()

    def reset(self) -> None:
        if self._shuffle:
            self._order = self._rng.permutation(self._size)
        self._generation += 1
        super().reset()

    def _get_data(self, position: int) -> Sample:
        row = self._table.rows[self._order[position]]
        return tuple(self._value(row, column) for column in self._table.variables.values())

    def _value(self, row: Row, column: Column) -> object:
        cells = [row.cells[place] for place in column.places]
        if column.is_vector or is_number(cells[0]):
            return [float(cell) if is_number(cell) else self._content(row, cell) for cell in cells]
        return self._content(row, cells[0])

    def _content(self, row: Row, cell: str) -> np.ndarray:
        path = self._folder / _local(cell.replace("\\", "/"))
        try:
            with path.open("rb") as file:
                return data_source_loader.load(path.suffix.lower())(file, normalize=self._normalize)
        except OSError as error:
            raise DataError(f"{self._filename}, line {row.line}: can't read {path}: {error.strerror}.") from None


class _Cached(DataSource):
    """Reads one part at a time, so an order keeps each part's samples together."""

    def __init__(self, cache: Cache, shuffle: bool, rng: Rng) -> None:
        super().__init__(shuffle, rng)
        self._parts, self._variables = cache.parts, cache.variables
        self._starts = np.cumsum([0, *(part.length for part in cache.parts)])
        self._size = int(self._starts[-1])
        self._order = np.arange(self._size)
        self._loaded: tuple[int, list[np.ndarray]] = (-1, [])

    def _get_data(self, position: int) -> Sample:
        index = self._order[position]
        part = int(self._starts.searchsorted(index, "right")) - 1
        if self._loaded[0] != part:
            self._loaded = part, read_part(self._parts[part], self._variables)
        return [array[index - self._starts[part]] for array in self._loaded[1]]

    def reset(self) -> None:
        if self._shuffle:
            self._order = np.concatenate(self._shuffled_parts())
        self._generation += 1
        super().reset()

    def _shuffled_parts(self) -> list[np.ndarray]:
        parts = self._rng.permutation(len(self._parts))
        return [self._starts[part] + self._rng.permutation(self._parts[part].length) for part in parts]


class CacheDataSource(_Cached):
    """The samples in a folder that `CreateCache` or a file cache wrote. `normalize` takes pixels to 0 to 1."""

    def __init__(self, cachedir: Location, shuffle: bool = False, rng: Rng = None, normalize: bool = False) -> None:
        super().__init__(read_cache(_local(cachedir).absolute()), shuffle, rng)
        self._normalize = normalize
        self.reset()

    def _get_data(self, position: int) -> Sample:
        sample = super()._get_data(position)
        return [_from_0_to_1(x) for x in sample] if self._normalize else sample


def _from_0_to_1(x: np.ndarray) -> np.ndarray:
    return x.astype(np.float32) * (1 / np.iinfo(x.dtype).max) if x.dtype in (np.uint8, np.uint16) else x


class DataSourceWithFileCache(_Cached):
    """Writes another source's samples to `cache_dir`, or to a folder that `close` removes, and reads them there."""

    def __init__(
        self, data_source: DataSource, cache_dir: Location | None = None, cache_file_name_prefix: str = "cache",
        shuffle: bool = False, rng: Rng = None,
    ) -> None:  # fmt: skip
        self._data_source, self._scratch = data_source, None
        if cache_dir is None:
            self._scratch = tempfile.TemporaryDirectory(prefix="nnabla-cache-")
            cache_dir = self._scratch.name
        super().__init__(cache_of(data_source, Path(cache_dir).absolute(), cache_file_name_prefix), shuffle, rng)
        self._turns = np.arange(len(self._parts))
        self._inner_orders = [np.arange(part.length) for part in self._parts]

    def _shuffled_parts(self) -> list[np.ndarray]:
        """As in NNabla, each order is a shuffle of the last."""
        self._turns = self._rng.permutation(self._turns)
        self._inner_orders = [self._rng.permutation(order) for order in self._inner_orders]
        return [self._starts[part] + self._inner_orders[part] for part in self._turns]

    def reset(self) -> None:
        super().reset()
        self._data_source.reset()

    def close(self) -> None:
        if self._scratch is not None:
            self._scratch.cleanup()
        self._data_source.close()


def cache_of(source: DataSource, folder: Location, prefix: str) -> Cache:
    """Write the samples in the source's present order. What is no array becomes float32."""

    def as_arrays(sample: Sample) -> Sample:
        return [x if isinstance(x, np.ndarray) else np.array(x, np.float32) for x in sample]

    def parts() -> Iterator[Sequence[np.ndarray]]:
        for start in range(0, source.size, SAMPLES_PER_PART):
            positions = range(start, min(start + SAMPLES_PER_PART, source.size))
            yield stacked([as_arrays(source._get_data(position)) for position in positions], source.variables)

    return write_cache(folder, source.variables, parts(), prefix)
