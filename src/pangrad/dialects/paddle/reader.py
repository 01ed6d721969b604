"""Readers: functions that return an iterator of samples."""

from __future__ import annotations

import functools
import itertools
import random
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from pangrad.data import background
from pangrad.data.samplers import in_groups, require_count
from pangrad.data.stages import interleaved
from pangrad.dialects.kit import paths, public

__all__ = [
    "buffered", "cache", "chain", "compose", "firstn", "map_readers", "multiprocess_reader", "shuffle", "xmap_readers",
]  # fmt: skip

Reader = Callable[[], Iterable[Any]]


paths(__name__, {"decorator": __name__})


@public
def batch(reader: Reader, batch_size: int, drop_last: bool = False) -> Reader:
    """A reader of lists of `batch_size` samples."""
    require_count("batch_size", batch_size)
    return lambda: in_groups(reader(), batch_size, drop_last)


@public
def shuffle(reader: Reader, buf_size: int) -> Reader:
    """A reader that shuffles each run of `buf_size` samples."""

    def shuffled() -> Iterator[object]:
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
def map_readers(func: Callable[..., object], *readers: Reader) -> Reader:
    """A reader of `func` of one sample from each reader."""
    return lambda: map(func, *(reader() for reader in readers))


@public
def cache(reader: Reader) -> Reader:
    """A reader of samples that are read now, and kept."""
    return functools.partial(iter, tuple(reader()))


@public
def buffered(reader: Reader, size: int) -> Reader:
    """A reader for which a thread keeps up to `size` samples ready."""
    return lambda: background.prefetched(lambda: iter(reader()), size)


@public
def compose(*readers: Reader, check_alignment: bool = True) -> Reader:
    """A reader of one sample from each reader, as one flat tuple. With `check_alignment` they must end together."""

    def composed() -> Iterator[object]:
        for samples in zip(*(reader() for reader in readers), strict=check_alignment):
            yield tuple(field for sample in samples for field in (sample if isinstance(sample, tuple) else [sample]))

    return composed


@public(hints=("buffer_size", "order"))
def xmap_readers(
    mapper: Callable[[Any], Any], reader: Reader, process_num: int, buffer_size: int, order: bool = False
) -> Reader:
    """A reader of `mapper` of each sample, which `process_num` threads work out. The order is always kept."""
    return lambda: background.mapped_in_threads(mapper, iter(reader()), process_num)


@public(hints=("use_pipe",))
def multiprocess_reader(readers: Iterable[Reader], use_pipe: bool = True, queue_size: int = 1000) -> Reader:
    """A reader of all the readers' samples, taken in turn. Each reads ahead in a thread of its own."""
    ahead = [buffered(reader, queue_size) for reader in readers]
    return lambda: interleaved((reader() for reader in ahead), len(ahead), 1)
