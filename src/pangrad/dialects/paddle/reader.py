"""Readers: functions that return an iterator of samples."""

from __future__ import annotations

import itertools
import random
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from pangrad.data.samplers import in_groups, require_count
from pangrad.dialects.kit import public

__all__ = ["chain", "firstn", "map_readers", "shuffle"]

Reader = Callable[[], Iterable[Any]]


@public
def batch(reader: Reader, batch_size: int, drop_last: bool = False) -> Reader:
    """A reader of lists of `batch_size` samples."""
    require_count("batch_size", batch_size)
    return lambda: in_groups(reader(), batch_size, drop_last)


@public
def shuffle(reader: Reader, buf_size: int) -> Reader:
    """A reader that shuffles each run of `buf_size` samples."""

    def shuffled() -> Iterator[Any]:
        for group in batch(reader, buf_size)():
            random.shuffle(group)
            yield from group

    return shuffled


@public
def chain(*readers: Reader) -> Reader:
    """A reader of all the readers' samples, one reader after another."""
    return lambda: itertools.chain.from_iterable(reader() for reader in readers)


@public
def firstn(reader: Reader, n: int) -> Reader:
    """A reader of the first `n` samples."""
    return lambda: itertools.islice(reader(), n)


@public
def map_readers(func: Callable[..., Any], *readers: Reader) -> Reader:
    """A reader of `func` of one sample from each reader."""
    return lambda: map(func, *(reader() for reader in readers))
