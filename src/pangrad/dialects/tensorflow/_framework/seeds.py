"""Which stream a random op draws from.

In eager code, the ops of one kind that have one seed share a stream. In a graph each seeded op has its own, which
starts afresh in each session, in each iterator of a dataset and, in a function, after `set_seed`. So two ops with one
seed draw alike. Under a global seed, an op that has none takes its place among such ops as its seed.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from contextvars import ContextVar
from functools import cached_property
from typing import TypeVar

import numpy as np

from pangrad import ops
from pangrad.core.capturing import refuse
from pangrad.core.shapes import Shape
from pangrad.dialects.tensorflow._framework.annotations import Seed
from pangrad.dialects.tensorflow._framework.context import context, setting
from pangrad.graph.deferred import is_abstract
from pangrad.ops.random import Generator, default_generator, set_default_generator

T = TypeVar("T")
Key = TypeVar("Key")


class Seeding:
    """What `set_seed` replaces."""

    def __init__(self, seed: int | None, default: Generator | None) -> None:
        self.seed, self.default = seed, default
        self.eager_streams: dict[tuple[str, int], Generator] = {}


_seeding = Seeding(None, None)
_element: ContextVar[tuple[int | Sequence[int], dict[OpSeed, Generator]] | None] = ContextVar("element", default=None)
_counters: ContextVar[dict[object, list[Iterator[int]]] | None] = ContextVar("counters", default=None)


def restart(seed: int | None) -> None:
    global _seeding
    set_default_generator(default := Generator(None if seed is None else seed % 2**64))
    _seeding = Seeding(seed, default)


def global_seed() -> int | None:
    return _seeding.seed


def stream_of(numbers: Sequence[int]) -> Generator:
    return Generator(int(np.random.SeedSequence([n % 2**64 for n in numbers]).generate_state(1)[0]))


def eager_stream(kind: str, seed: int) -> Generator:
    return _kept(_seeding.eager_streams, (kind, seed), [_seeding.seed or 0, seed])


def _kept(streams: dict[Key, Generator], key: Key, numbers: Sequence[int]) -> Generator:
    return streams.get(key) or streams.setdefault(key, stream_of(numbers))  # threads that race get the same one


def _mixed(words: np.ndarray) -> np.ndarray:
    """SplitMix64 (Steele, Lea and Flood, 2014), as a function of its counter."""
    words = words * np.uint64(0x9E3779B97F4A7C15)
    words = (words ^ (words >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    words = (words ^ (words >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return words ^ (words >> np.uint64(31))


class ElementStream(Generator):
    """The draws of one op for one element of a dataset. Uniform ones follow from the element's number and their place.

    So it can also serve a block of elements, with a row of each draw for each number.
    """

    def __init__(self, key: int, numbers: int | Sequence[int]) -> None:
        self._starts = _mixed(np.array(numbers, np.uint64, ndmin=1) + np.uint64(key << 32 | 1))
        self._seed, self._drawn = int(self._starts[0]), 0

    @cached_property
    def _bits(self) -> np.random.Generator:  # type: ignore[override]
        return np.random.default_rng(self._seed)

    def uniform(self, shape: Shape, dtype: np.dtype[np.floating]) -> np.ndarray:
        first, self._drawn = self._drawn, self._drawn + math.prod(shape) // len(self._starts)
        words = _mixed(self._starts[:, None] + np.arange(first, self._drawn, dtype=np.uint64))
        digits = np.finfo(dtype).nmant + 1
        return ((words >> np.uint64(64 - digits)) * 2.0**-digits).astype(dtype).reshape(shape)

    def integers(self, low: int, high: int, shape: Shape) -> np.ndarray:
        return np.asarray(low + (self.uniform(shape, np.dtype(np.float64)) * (high - low)).astype(np.int64))


class OpSeed:
    """The seed of one node of a graph. It is `implied` if it follows from the graph's seed alone."""

    def __init__(self, numbers: Sequence[int], implied: bool) -> None:
        self._numbers, self._implied = numbers, implied
        self._streams: dict[Seeding, Generator] = {}

    @cached_property
    def _key(self) -> int:
        return stream_of(self._numbers).initial_seed()

    def stream(self) -> Generator:
        if (element := _element.get()) is not None:
            return element[1].get(self) or element[1].setdefault(self, ElementStream(self._key, element[0]))
        if context.session is not None:
            return _kept(context.session.state, self, self._numbers)
        if self._implied and default_generator() is not _seeding.default:
            return default_generator()  # a stream that was put in its place, such as a replica's share of one
        if _seeding not in self._streams:
            self._streams = {key: stream for key, stream in self._streams.items() if key is _seeding}
        return _kept(self._streams, _seeding, self._numbers)


class GraphSeeds:
    """What a graph knows of its random ops."""

    def __init__(self) -> None:
        self.any_seeded = False
        self.any_generator = False  # whose draws depend on the order of the runs
        self._implied = itertools.count()

    def for_node(self, graph_seed: int | None, seed: object) -> OpSeed | None:
        """What a new node is to be run with in place of its argument `seed`, if anything."""
        self.any_generator |= hasattr(seed, "stream")
        if not isinstance(seed, int) and (seed is not None or graph_seed is None):
            return None
        self.any_seeded = True
        numbers = [0, next(self._implied)] if seed is None else [1, seed]
        return OpSeed([graph_seed or 0, *numbers], implied=seed is None)


def in_iterator(counters: dict[object, list[Iterator[int]]]) -> AbstractContextManager[None]:
    """A scope for advancing an iterator, which keeps in `counters` how many elements each function has mapped."""
    return setting(_counters, counters)


def numbered(elements: Iterable[T], step: object, nested: bool) -> Iterator[tuple[T, int]]:
    """Each element with its number at this step of the current iterator. A repeated pass counts on.

    Passes that run side by side count alike, unless the step is `nested` in another's function.
    """
    counters = _counters.get()
    idle = [] if counters is None else counters.setdefault(step, [])
    counter = idle.pop() if idle else itertools.count()
    if nested:
        idle.append(counter)
    try:
        yield from zip(elements, counter, strict=False)
    finally:
        if not nested:
            idle.append(counter)


def for_element(number: int | Sequence[int]) -> AbstractContextManager[None]:
    """A scope in which seeded ops draw by an element's number, so that the order of threads doesn't matter."""
    return setting(_element, (number, {}))


class HasStream:
    """A seed that is a stream of its own."""

    def __init__(self, seed: int) -> None:
        self.stream = Generator(seed)


def generator_for(seed: Seed, kind: str = "uniform") -> ops.random.Generator:
    """The stream that an op of this `kind` draws from. A pair of numbers starts one afresh."""
    refuse()  # a draw that a script is to repeat is made `anew`, which no capture sees
    if seed is None or is_abstract():
        return ops.random.default_generator()
    if isinstance(seed, list | tuple):
        return stream_of(seed)
    if isinstance(seed, HasStream):
        return seed.stream
    return seed.stream() if isinstance(seed, OpSeed) else eager_stream(kind, seed)
