"""Inside a pipeline an element is a flat tuple of tensors. These functions make, batch and nest such tuples."""

from __future__ import annotations

import itertools
import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias, TypeVar, final

import numpy as np

from pangrad.core.errors import ShapeError
from pangrad.core.host import adopt
from pangrad.core.shapes import Shape
from pangrad.core.spec import spec_of as spec_for
from pangrad.core.storage import array_over, new_storage
from pangrad.core.tensor import new_tensor
from pangrad.core.trees import Tree, Walker
from pangrad.data.pipeline import Pipeline
from pangrad.data.samplers import count_groups, in_groups, require_count
from pangrad.data.stages import padded
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework.basics import convert_to_tensor
from pangrad.dialects.tensorflow._framework.placement import on_host
from pangrad.dialects.tensorflow._framework.shapes import CompositeSpec, TensorShape, TypeSpec, type_spec_from_value
from pangrad.dialects.tensorflow._framework.tensor import EagerTensor, StringTensor, Tensor, ValueTensor, sizes_of
from pangrad.dialects.tensorflow.data import _composites
from pangrad.dialects.tensorflow.errors import DataLossError, InvalidArgumentError

_MOST_VALUES = 1 << 20  # in a block
_ELEMENTS = Walker((tuple, Mapping))


@final
class Failure:
    """Travels in place of an element that couldn't be made. The iterator raises its error, and can then go on."""

    def __init__(self, error: Exception) -> None:
        ends_loops = isinstance(error, StopIteration)
        self.error = InvalidArgumentError("A dataset's function raised StopIteration.") if ends_loops else error


T = TypeVar("T")
R = TypeVar("R")
Element: TypeAlias = tuple[Tensor, ...]
Item: TypeAlias = Element | Failure  # what a pipeline gives
Collate: TypeAlias = Callable[[Sequence[Element]], Element]


def until_failure(begin: Callable[[], Iterable[T]]) -> Iterator[T | Failure]:
    try:
        yield from begin()
    except Exception as error:
        yield Failure(error)


def attempted(function: Callable[[T], R], argument: T | Failure) -> R | Failure:
    if type(argument) is Failure:
        return argument
    try:
        return function(argument)
    except Exception as error:
        return Failure(error)


def first_failure(elements: Iterable[object]) -> Failure | None:
    return next((x for x in elements if type(x) is Failure), None)


def failures_first(source: Pipeline, step: Callable[[Pipeline], Pipeline]) -> Pipeline:
    """`step` may drop or hold back elements, but a failure comes out as soon as it has been read."""

    def begin() -> Iterator[Item]:
        failures: deque[Failure] = deque()

        def noted(element: Item) -> Item:
            if type(element) is Failure:
                failures.append(element)
            return element

        for element in step(source.map(noted)):
            while failures:
                yield failures.popleft()
            if type(element) is not Failure:
                yield element
        yield from failures

    return Pipeline(begin, step(source).length)


def batched(source: Pipeline, size: int, drop_last: bool, collate: Callable[[list[Element]], Element]) -> Pipeline:
    """A failure takes the place of the batch that it was to join."""

    def begin() -> Iterator[Item]:
        group: list[Element] = []
        for element in source:
            group.append(element)
            if type(element) is Failure or len(group) == size:
                yield element if type(element) is Failure else attempted(collate, group)
                group = []
        if group and not drop_last:
            yield attempted(collate, group)

    size = require_count("batch_size", size)
    return Pipeline(begin, source._counted(lambda length: count_groups(length, size, drop_last)))


class _Nothing(nest.Composite):
    """None in an element: it is made of no tensors."""

    def _components(self) -> tuple[()]:
        return ()

    def _rebuilt(self, components: tuple[()]) -> None:
        return None


class NoneTensorSpec(CompositeSpec):
    """The spec of a part of an element that is None."""

    shape = TensorShape(None)

    def __init__(self) -> None:
        self.template = _Nothing()

    def _with_shape(self, shape: TensorShape) -> NoneTensorSpec:
        return self

    def __repr__(self) -> str:
        return "NoneTensorSpec()"


def normalized(element: Tree) -> Tree:
    """Tensors in nested tuples and dictionaries. A list is one tensor."""
    with on_host():
        return _ELEMENTS.mapped(
            lambda x: x if x is None or isinstance(x, nest.Composite) else convert_to_tensor(x), element
        )


def tensors_of(element: Tree) -> list[Any]:
    return [x for x in nest.flatten(element, expand_composites=True) if x is not None]


def template_of(spec: Tree) -> Tree:
    """An element with a TensorSpec in place of each tensor."""
    return nest.map_structure(lambda leaf: leaf.template if isinstance(leaf, CompositeSpec) else leaf, spec)


def with_rows(spec: Tree, rows: int | None) -> Tree:
    return nest.map_structure(lambda leaf: _composites.batch_spec(leaf, rows), spec)


def one_row(spec: Tree) -> Tree:
    def row(leaf: TypeSpec) -> TypeSpec:
        if getattr(leaf, "shape", TensorShape(None)).rank == 0:
            raise ValueError("Unbatching a tensor is only supported for rank >= 1")
        return leaf._with_shape(getattr(leaf, "shape", TensorShape(None))[1:])

    return nest.map_structure(row, spec)


def rows_for(spec: Tree) -> Callable[[Sequence[Tensor]], Pipeline]:
    """A function from a flat element of that spec to the pipeline of its rows."""
    if not _composites.any_in(spec):
        return Columns
    return lambda flat: Pipeline(lambda: _composites.rows_in(spec, flat), _composites.count_in(spec, flat))


def collate_for(spec: Tree) -> Collate:
    return _composites.collate_for(spec) if _composites.any_in(spec) else collated


def tensor_around(fresh: np.ndarray) -> ValueTensor:
    return StringTensor(fresh) if fresh.dtype == object else adopt(fresh, EagerTensor)


def _require_one_shape(shapes: Iterable[tuple[int, ...]]) -> None:
    if len(distinct := dict.fromkeys(shapes)) > 1:
        first, second, *_ = distinct
        raise InvalidArgumentError(
            f"Cannot batch tensors with different shapes: {first} and {second}. Use padded_batch."
        )


def stacked(arrays: Sequence[np.ndarray]) -> ValueTensor:
    _require_one_shape(array.shape for array in arrays)
    if arrays[0].dtype == object:  # `np.array` would keep arrays of one string as its elements
        return StringTensor(np.concatenate([array[None] for array in arrays]))
    return tensor_around(np.array(arrays))


def rows_of(x: Tensor, count: int | None = None) -> list[ValueTensor]:
    """A copy of each row, or of the first `count`."""
    array = x._peek()
    return [tensor_around(array[index, ...].copy()) for index in range(len(array))[:count]]


def elements_in(block: Sequence[Tensor]) -> Iterator[Element]:
    return zip(*map(rows_of, block), strict=True)


def collated(group: Sequence[Element]) -> Element:
    return tuple(stacked([x._peek() for x in column]) for column in zip(*group, strict=True))


def padded_together(
    group: Sequence[Element], shapes: Sequence[Sequence[int | None] | None], values: Sequence[object]
) -> Element:
    columns = zip(zip(*group, strict=True), shapes, values, strict=True)
    try:
        return tuple(stacked(padded([x._peek() for x in column], shape, value)) for column, shape, value in columns)
    except ShapeError as error:
        raise DataLossError(str(error)) from None


class Columns(Pipeline):
    """The rows of tensors in memory. Steps that only choose rows act on `order`; a batch is one look-up a column."""

    def __init__(self, tensors: Sequence[Tensor], order: Pipeline | None = None) -> None:
        self.tensors, self.arrays = tensors, [x._peek() for x in tensors]
        if len({len(array) for array in self.arrays}) != 1:
            raise ValueError(f"The tensors to be sliced must have one length, not {[len(x) for x in self.arrays]}.")
        self.order = Pipeline(range(len(self.arrays[0]))) if order is None else order
        super().__init__(lambda: (self._rows(index) for index in self.order), self.order.length)

    def _rows(self, index: int | np.ndarray) -> Element:
        return tuple(
            tensor_around(array[index] if isinstance(index, np.ndarray) else array[index, ...].copy())
            for array in self.arrays
        )

    def batches(self, size: int, drop_last: bool) -> Pipeline:
        return self.order.batch(size, drop_last, lambda indices: self._rows(np.array(indices)))


class Blocks(Pipeline):
    """Elements that are made many at a time. `blocks` has flat tuples of tensors with a row for each, and Failures."""

    def __init__(self, blocks: Pipeline, length: float | None) -> None:
        self.blocks = blocks
        super().__init__(
            blocks.flat_map(lambda block: [block] if type(block) is Failure else elements_in(block)), length
        )

    def batches(self, size: int, drop_last: bool) -> Pipeline:
        size = require_count("batch_size", size)
        length = self._counted(lambda length: count_groups(length, size, drop_last))
        return Pipeline(lambda: recut(self.blocks, itertools.repeat(size), drop_last), length)


def _joined(pieces: Sequence[tuple[Sequence[Tensor], slice]]) -> Element:
    first, rows = pieces[0]
    if len(pieces) == 1 and rows.indices(len(first[0])) == (0, len(first[0]), 1):
        return tuple(first)
    columns = list(zip(*([x._peek()[rows] for x in block] for block, rows in pieces), strict=True))
    for column in columns:
        _require_one_shape(array.shape[1:] for array in column)
    return tuple(map(_concatenated, columns))


def _concatenated(arrays: Sequence[np.ndarray]) -> ValueTensor:
    if arrays[0].dtype == object:
        return StringTensor(np.concatenate(arrays))
    spec = spec_for((sum(map(len, arrays)), *arrays[0].shape[1:]), arrays[0].dtype)
    storage = new_storage(spec.nbytes)  # which is used again, where NumPy's memory would cost its page faults
    np.concatenate(arrays, out=array_over(storage.block[0], spec, 0))
    return new_tensor(EagerTensor, storage, spec)


def recut(blocks: Iterable[Item], sizes: Iterator[int], drop_last: bool) -> Iterator[Item]:
    """The same rows in blocks of other sizes. A failure takes the place of those before it."""
    pieces: list[tuple[Sequence[Tensor], slice]] = []
    missing = size = next(sizes)
    for block in blocks:
        if type(block) is Failure:
            yield block
            pieces, missing = [], size
            continue
        start, count = 0, len(block[0])
        while count - start >= missing:
            yield attempted(_joined, [*pieces, (block, slice(start, start + missing))])
            pieces, start = [], start + missing
            missing = size = next(sizes)
        if start < count:
            pieces.append((block, slice(start, None)))
            missing -= count - start
    if pieces and not drop_last:
        yield attempted(_joined, pieces)


def blocks_of(source: Pipeline, size: int) -> Pipeline:
    """Blocks of at most `size` elements, which all have one shape. Each failure stands alone, in its place."""

    def shapes(element: Item) -> list[Shape] | None:
        return None if type(element) is Failure else [sizes_of(x) for x in element]

    def begin() -> Iterator[Item]:
        for sizes, run in itertools.groupby(source, shapes):
            rows = max(min(size, _MOST_VALUES // max(sum(map(math.prod, sizes or ())), 1)), 1)
            for group in in_groups(run, rows, False):
                yield from group if sizes is None else [collated(group)]

    def split(block: Item) -> Iterable[Item]:
        is_small = type(block) is Failure or len(block[0]) <= size
        return [block] if is_small else recut([block], itertools.repeat(size), False)

    if isinstance(source, Blocks):
        return source.blocks.flat_map(split)
    return source.batches(size, False) if isinstance(source, Columns) else Pipeline(begin)


def choosing(pipeline: Pipeline, step: Callable[..., Pipeline], *args: object, drops: bool = False) -> Pipeline:
    """A step that doesn't look at the elements. `drops` says that it may leave out or delay some that it reads."""
    if isinstance(pipeline, Columns):
        return Columns(pipeline.tensors, step(pipeline.order, *args))
    return failures_first(pipeline, lambda source: step(source, *args)) if drops else step(pipeline, *args)


def windows(elements: Iterator[T], size: int, shift: int, stride: int, whole: bool) -> Iterator[list[T]]:
    span = (size - 1) * stride + 1
    held = list(itertools.islice(elements, span))
    while held and (len(held) == span or not whole):
        yield held[::stride]
        skipped = max(shift - len(held), 0)
        held = held[shift:]
        held += itertools.islice(elements, skipped, skipped + span - len(held))


def spec_of(element: Tree) -> Tree:
    return nest.map_structure(lambda x: NoneTensorSpec() if x is None else type_spec_from_value(x), element)


def loosest(first: Tree, second: Tree) -> Tree:
    """The spec that elements of both fit."""

    def common(one: TypeSpec, other: TypeSpec) -> TypeSpec:
        if one == other:
            return one
        if type(one) is not type(other) or getattr(one, "dtype", None) is not getattr(other, "dtype", 0):
            raise TypeError(f"Incompatible dataset elements: {first} and {second}.")
        return one.most_specific_compatible_type(other)

    return nest.map_structure(common, first, second)
