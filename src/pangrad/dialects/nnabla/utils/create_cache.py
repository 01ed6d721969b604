"""From a CSV data set to a cache, which is faster to read."""

from __future__ import annotations

from pangrad.dialects.kit import hints
from pangrad.dialects.nnabla.utils._sources import Rng
from pangrad.dialects.nnabla.utils._stored_sources import CsvDataSource, Location, cache_of

__all__ = ["CreateCache"]


class CreateCache(CsvDataSource):
    """`CreateCache("train.csv").create("train.cache")` writes a folder for `data_iterator_cache`."""

    @hints("num_of_threads")
    def __init__(
        self, input_csv_filename: Location, rng: Rng = None, shuffle: bool = False, num_of_threads: int | None = None
    ) -> None:
        super().__init__(input_csv_filename, shuffle, rng)

    def create(
        self, output_cache_dirname: Location, normalize: bool = True, cache_file_name_prefix: str = "cache"
    ) -> None:
        self._normalize = normalize
        cache_of(self, output_cache_dirname, cache_file_name_prefix)
