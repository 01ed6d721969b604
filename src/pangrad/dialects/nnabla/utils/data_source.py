"""Sources of samples, and their caches."""

from pangrad.dialects.kit import ON_FIRST_USE
from pangrad.dialects.nnabla.utils._sources import (
    ConcatDataSource,
    DataSource,
    DataSourceWithMemoryCache,
    SimpleDataSource,
    SlicedDataSource,
)

if ON_FIRST_USE:
    from pangrad.dialects.nnabla.utils._stored_sources import CacheDataSource, CsvDataSource, DataSourceWithFileCache

__all__ = [
    "CacheDataSource", "ConcatDataSource", "CsvDataSource", "DataSource", "DataSourceWithFileCache",
    "DataSourceWithMemoryCache", "SimpleDataSource", "SlicedDataSource",
]  # fmt: skip
