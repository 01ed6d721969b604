"""Readers: functions that return an iterator of samples."""

from __future__ import annotations

import itertools
import random
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from pangrad.data.samplers import in_groups, require_count

__all__ = ["chain", "firstn", "map_readers", "shuffle"]

Reader = Callable[[], Iterable[Any]]


def batch(reader: Reader, batch_size: int, drop_last: bool = False) -> Reader:
    require_count("batch_size", batch_size)
    return lambda: in_groups(reader(), batch_size, drop_last)


def shuffle(reader: Reader, buf_size: int) -> Reader:
    def shuffled() -> Iterator[Any]:
        for group in batch(reader, buf_size)():
            random.shuffle(group)
            yield from group

    return shuffled


def chain(*readers: Reader) -> Reader:
    return lambda: itertools.chain.from_iterable(reader() for reader in readers)


def firstn(reader: Reader, n: int) -> Reader:
    return lambda: itertools.islice(reader(), n)


def map_readers(func: Callable[..., Any], *readers: Reader) -> Reader:
    return lambda: map(func, *(reader() for reader in readers))
