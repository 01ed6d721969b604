"""The steps of a pipeline that are more than a line of `itertools`, as functions of iterators."""

from __future__ import annotations

import itertools
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Generic, TypeVar

import numpy as np

from pangrad.core import dtypes, trees
from pangrad.core.errors import ShapeError
from pangrad.core.host import adopt
from pangrad.core.tensor import BaseTensor
from pangrad.data.datasets import as_array
from pangrad.data.seeding import derive_seed, fresh_seed
from pangrad.ops.random import Generator

T = TypeVar("T")

END: Any = object()
_DRAWS_AT_ONCE = 256


# Applies a function to each field of equally nested tuples and dicts. Anything else, a list too, is a field.
map_fields = trees.Walker((tuple, dict, Mapping)).mapped


def count_rows(batch: object) -> int:
    lengths: set[int] = set()
    map_fields(lambda field: lengths.add(len(field)), batch)
    if len(lengths) != 1:
        raise ShapeError(f"The fields must have one length to be sliced together, but have {sorted(lengths)}.")
    return lengths.pop()


class Rows(Sequence[Any]):
    """Row `i` of each field, in the same nesting."""

    def __init__(self, fields: object) -> None:
        self.fields, self.length = fields, count_rows(fields)

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, index: Any) -> Any:
        return map_fields(lambda field: field[index], self.fields)


def padded(samples: Sequence[Any], shape: object, value: object) -> list[Any]:
    """The samples with each field padded at the end of each axis. See `Pipeline.padded_batch`."""
    first = samples[0]
    if isinstance(first, Mapping):
        columns = [padded([sample[key] for sample in samples], _part(shape, key), _part(value, key)) for key in first]
        return [dict(zip(first, row, strict=True)) for row in zip(*columns, strict=True)]
    if isinstance(first, tuple):
        fields = enumerate(zip(*samples, strict=True))
        rows = zip(*(padded(field, _part(shape, at), _part(value, at)) for at, field in fields), strict=True)
        return [type(first)(*row) if hasattr(first, "_fields") else row for row in rows]
    arrays = [as_array(sample) for sample in samples]
    if not any(array.ndim for array in arrays):
        return list(samples)
    block = _padded_block(arrays, shape, value)
    return [adopt(row.copy(), first._result) for row in block] if isinstance(first, BaseTensor) else list(block)


def _part(setting: object, key: Any) -> object:
    if isinstance(setting, Mapping):
        return setting.get(key)
    return setting[key] if isinstance(setting, tuple | list) else setting


def _padded_block(arrays: list[np.ndarray], shape: Any, value: object) -> np.ndarray:
    ranks = {array.ndim for array in arrays}
    if len(ranks) > 1:
        raise ShapeError(f"Samples are padded to one shape only if they have one rank, but theirs are {sorted(ranks)}.")
    longest = np.max([array.shape for array in arrays], axis=0).tolist()
    wanted = longest if shape is None else [shape] if isinstance(shape, int) else list(shape)
    sizes = [most if size in (None, -1) else size for size, most in zip(wanted, longest, strict=False)]
    if len(wanted) != len(longest) or any(size < most for size, most in zip(sizes, longest, strict=True)):
        raise ShapeError(f"Can't pad samples as large as {tuple(longest)} to the shape {tuple(wanted)}.")
    dtype = np.result_type(*([array for array in arrays if array.size] or arrays))  # an empty list has no type
    if value is None:
        value = b"" if dtype.kind == "O" else dtype.type()
    block = np.full((len(arrays), *sizes), value, dtype)
    for row, array in zip(block, arrays, strict=True):
        row[tuple(map(slice, array.shape))] = array
    return block


def shuffled(elements: Iterator[T], buffer_size: int | None, generator: Generator) -> Iterator[T]:
    """Each element that arrives takes the place of one drawn from the buffer."""
    buffer = list(itertools.islice(elements, buffer_size))
    for element, place in zip(elements, _places(len(buffer), generator), strict=False):
        yield buffer[place]
        buffer[place] = element
    yield from (buffer[place] for place in generator.permutation(len(buffer)).tolist())


class Orders:
    """The seed of each pass of one shuffle. Without a `seed`, each comes from the default generator."""

    def __init__(self, seed: int | None, reshuffle: bool) -> None:
        self._seed, self._reshuffle = fresh_seed() if seed is None and not reshuffle else seed, reshuffle
        self._passes = 0
        self._since_mark: list[int] | None = None
        self._repeated: deque[int] = deque()

    def next_seed(self) -> int:
        if self._repeated:
            seed = self._repeated.popleft()
        else:
            seed = fresh_seed() if self._seed is None else derive_seed(self._seed, self._passes * self._reshuffle)
        self._passes += 1
        if self._since_mark is not None:
            self._since_mark.append(seed)
        return seed

    def mark(self) -> None:
        """Make this the place that `place` describes."""
        self._since_mark = []

    def place(self) -> list[int]:
        """The count of passes at the mark, then the seeds since."""
        since = self._since_mark or []
        return [self._passes - len(since), *since, *self._repeated]

    def go_to(self, place: Sequence[int]) -> None:
        """Give the same orders again, from that mark on."""
        self._passes, self._repeated, self._since_mark = place[0], deque(place[1:]), []


def _places(size: int, generator: Generator) -> Iterator[int]:
    while True:
        yield from (generator.uniform((_DRAWS_AT_ONCE,), dtypes.float64) * size).astype(int).tolist()


def repeated(begin: Callable[[], Iterator[T]], count: int | None) -> Iterator[T]:
    for _ in itertools.count() if count is None else range(count):
        elements = begin()
        if (first := next(elements, END)) is END:
            return  # repeating nothing for ever would hang
        yield first
        yield from elements


def interleaved(streams: Iterator[Iterable[T]], cycle_length: int, block_length: int) -> Iterator[T]:
    """A stream that ends gives its place in the cycle to the next one, which starts at that place's next turn."""
    turns: deque[Iterator[T] | None] = deque([None] * cycle_length)
    while turns:
        current = turns.popleft()
        if current is None:
            if (stream := next(streams, END)) is END:
                continue
            current = iter(stream)
        given = 0
        for element in itertools.islice(current, block_length):
            given += 1
            yield element
        turns.append(current if given == block_length else None)


class Cache(Generic[T]):
    """Keeps the elements of the first pass that runs to its end."""

    def __init__(self, begin: Callable[[], Iterator[T]]) -> None:
        self.begin = begin
        self.elements: list[T] | None = None

    def __call__(self) -> Iterator[T]:
        if self.elements is not None:
            yield from self.elements
            return
        seen = []
        for element in self.begin():
            seen.append(element)
            yield element
        self.elements = seen
