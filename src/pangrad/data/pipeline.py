"""Pipeline: a stream of elements, built by chaining steps."""

from __future__ import annotations

import itertools
import math
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sized
from typing import Any, TypeAlias, TypeVar

from pangrad.core.device import CPU, placement
from pangrad.data import background, stages
from pangrad.data.collation import default_collate
from pangrad.data.datasets import Indexed, IterableDataset
from pangrad.data.fetching import get_worker_info
from pangrad.data.placing import made_on_cpu
from pangrad.data.samplers import count_groups, in_groups, require_count
from pangrad.ops.random import Generator

Element = TypeVar("Element")
Result = TypeVar("Result")
Source: TypeAlias = Iterable[Element] | Indexed[Element] | Callable[[], Iterable[Element]]
Collate: TypeAlias = Callable[[list[Element]], object]
_MOST_FRAMES = 400  # of the 1,000 that Python allows a thread by default


def _stack_is_deep() -> bool:
    try:
        sys._getframe(_MOST_FRAMES)
    except ValueError:
        return False
    return True


class Pipeline(IterableDataset[Element]):
    """A stream that can be run any number of times. Each step returns a new pipeline, and does nothing until then.

    `source` is a dataset, a collection, or a function that returns an iterator, such as a generator function.
    `length` is the number of elements, `math.inf` for an endless stream, or None if only running it can tell.
    """

    length: float | None
    _shuffles: tuple[stages.Orders, ...] = ()  # of this step and all before it, which a resumed run must repeat

    def __init__(self, source: Source[Element], length: float | None = None) -> None:
        if isinstance(source, Iterator):
            raise TypeError("An iterator can be read only once. Give Pipeline the function that makes it, or a list.")
        indexed = hasattr(source, "__getitem__") and hasattr(source, "__len__")
        self._indexed: Any = source if indexed and not isinstance(source, IterableDataset | Mapping) else None
        self._source: Any = source
        if isinstance(source, Pipeline):
            length = source.length if length is None else length
            self._shuffles = source._shuffles
        elif length is None and isinstance(source, Sized):
            length = len(source)
        self.length = length

    @staticmethod
    def from_slices(fields: object) -> Pipeline[Any]:
        """The rows of an array or a tensor, or of each one in nested tuples and dicts."""
        return Pipeline(stages.Rows(fields))

    def __iter__(self) -> Iterator[Element]:
        worker = get_worker_info()
        if worker is not None and worker.dataset is self and worker.num_workers > 1:
            raise ValueError(
                "Each loader worker would repeat the whole pipeline. Use map(function, workers=N) instead."
            )
        if _stack_is_deep():  # each step calls the one before it, so a long chain goes on in another thread's stack
            return background.prefetched(self._elements, 1)
        return self._elements() if placement.device is CPU else made_on_cpu(self._elements)

    def _elements(self) -> Iterator[Element]:
        if self._indexed is not None:
            return (self._indexed[index] for index in range(len(self._indexed)))
        return iter(self._source if isinstance(self._source, Iterable) else self._source())

    def __len__(self) -> int:
        if self.length is None or self.length == math.inf:
            raise TypeError(f"This pipeline's length is {'unknown' if self.length is None else 'infinite'}.")
        return int(self.length)

    def __bool__(self) -> bool:
        return True

    def map(
        self, function: Callable[[Element], Result], workers: int = 0, *, processes: bool = False
    ) -> Pipeline[Result]:
        """`function` of each element, in order. `workers` are threads, or `processes` for work that holds the GIL."""
        if not require_count("workers", workers, 0):
            return self._then(lambda: (function(element) for element in self), self.length)
        mapped = background.mapped_in_processes if processes else background.mapped_in_threads
        return self._then(lambda: mapped(function, iter(self), workers), self.length)

    def filter(self, predicate: Callable[[Element], object]) -> Pipeline[Element]:
        """The elements for which `predicate` is true."""
        return self._then(lambda: (element for element in self if predicate(element)))

    def flat_map(self, function: Callable[[Element], Iterable[Result]]) -> Pipeline[Result]:
        """All that `function` gives for the first element, then for the second, and so on."""
        return self._then(lambda: (part for element in self for part in function(element)))

    def interleave(
        self, function: Callable[[Element], Iterable[Result]], cycle_length: int, block_length: int = 1
    ) -> Pipeline[Result]:
        """Like `flat_map`, but with `cycle_length` streams open, which give `block_length` elements each in turn."""
        lengths = require_count("cycle_length", cycle_length), require_count("block_length", block_length)
        return self._then(lambda: stages.interleaved((function(element) for element in self), *lengths))

    def batch(self, size: int, drop_last: bool = False, collate: Collate[Element] = default_collate) -> Pipeline[Any]:
        """`collate` of each `size` elements in a row; by default, each field stacked into a tensor."""
        size = require_count("size", size)
        length = self._counted(lambda length: count_groups(length, size, drop_last))
        return self._then(lambda: (collate(group) for group in in_groups(self, size, drop_last)), length)

    def padded_batch(
        self,
        size: int,
        shape: object = None,
        value: object = None,
        drop_last: bool = False,
        collate: Collate[Element] = default_collate,
    ) -> Pipeline[Any]:
        """Batches whose fields are padded with `value`, or zero, to `shape`. None in a shape means the batch's longest.

        Where elements are tuples or dicts, `shape` and `value` are nested alike, or are one number for all fields.
        """
        return self.batch(size, drop_last, lambda group: collate(stages.padded(group, shape, value)))

    def unbatch(self) -> Pipeline[Any]:
        """The rows of each element. A list, as `batch` makes of tuples, counts as a tuple of fields."""
        return self.flat_map(lambda batch: Pipeline.from_slices(tuple(batch) if isinstance(batch, list) else batch))

    def shuffle(
        self, buffer_size: int | None = None, seed: int | None = None, reshuffle: bool = True
    ) -> Pipeline[Element]:
        """A random order, drawn through a buffer of `buffer_size` elements, or among all of them.

        Each pass has a new order, unless `reshuffle` is off. Without a `seed`, the default generator decides.
        """
        if buffer_size is not None:
            require_count("buffer_size", buffer_size)
        elif self.length == math.inf:
            raise ValueError("An endless pipeline needs a buffer_size to be shuffled. Or shuffle before repeat.")
        orders = stages.Orders(seed, reshuffle)
        shuffled = self._then(lambda: self._shuffled(buffer_size, orders.next_seed()), self.length)
        shuffled._shuffles += (orders,)
        return shuffled

    def _shuffled(self, buffer_size: int | None, seed: int) -> Iterator[Element]:
        if self._indexed is None:
            return stages.shuffled(iter(self), buffer_size, Generator(seed))
        order = stages.shuffled(iter(range(len(self._indexed))), buffer_size, Generator(seed))
        return (self._indexed[index] for index in order)  # so the buffer holds no samples

    def repeat(self, count: int | None = None) -> Pipeline[Element]:
        """`count` passes, one after another; without a count, for ever."""
        if count is not None:
            require_count("count", count, 0)
        if count == 0 or self.length == 0:
            return Pipeline(())
        length = math.inf if count is None else self._counted(lambda length: length * count)
        return self._then(lambda: stages.repeated(self.__iter__, count), length)

    def take(self, count: int) -> Pipeline[Element]:
        """The first `count` elements."""
        count = require_count("count", count, 0)
        return self._then(
            lambda: itertools.islice(self, count), None if self.length is None else min(count, self.length)
        )

    def skip(self, count: int) -> Pipeline[Element]:
        """All but the first `count` elements."""
        return self._every(require_count("count", count, 0), 1)

    def shard(self, count: int, index: int) -> Pipeline[Element]:
        """Every `count`-th element, from place `index` on."""
        if not 0 <= index < require_count("count", count):
            raise ValueError(f"The index of a shard must be from 0 to {count - 1}, not {index}.")
        return self._every(index, count)

    def zip(self, *others: Source[object]) -> Pipeline[tuple[Any, ...]]:
        """Tuples of an element of each, until the shortest ends."""
        parts: list[Pipeline[Any]] = [self, *(Pipeline(other) for other in others)]
        lengths = [part.length for part in parts if part.length is not None]
        return self._then(
            lambda: zip(*parts, strict=False), min(lengths) if len(lengths) == len(parts) else None, parts[1:]
        )

    def concat(self, *others: Source[Element]) -> Pipeline[Element]:
        """These elements, then those of each other stream."""
        parts = [self, *(Pipeline(other) for other in others)]
        lengths = [part.length for part in parts if part.length is not None]
        known = len(lengths) == len(parts) or math.inf in lengths
        return self._then(lambda: itertools.chain(*parts), sum(lengths) if known else None, parts[1:])

    def cache(self) -> Pipeline[Element]:
        """Keep the elements in memory, once a pass has run to its end. Later steps must not change them in place."""
        return self._then(stages.Cache(self.__iter__), self.length)

    def prefetch(self, count: int = 2) -> Pipeline[Element]:
        """Run the steps so far in a thread, up to `count` elements ahead."""
        count = require_count("count", count)
        return self._then(lambda: background.prefetched(self.__iter__, count), self.length)

    def _then(
        self, begin: Callable[[], Iterable[Result]], length: float | None = None, others: Iterable[Pipeline[Any]] = ()
    ) -> Pipeline[Result]:
        """A step that reads this pipeline and the `others`."""
        step: Pipeline[Result] = Pipeline(begin, length)
        step._shuffles = tuple(dict.fromkeys(orders for part in (self, *others) for orders in part._shuffles))
        return step

    def _every(self, start: int, step: int) -> Pipeline[Element]:
        length = self._counted(lambda length: len(range(start, length, step)))
        return self._then(lambda: itertools.islice(self, start, None, step), length)

    def _counted(self, rule: Callable[[int], int]) -> float | None:
        return self.length if self.length is None or self.length == math.inf else rule(int(self.length))
