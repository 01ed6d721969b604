"""Inside a pipeline an element is a flat tuple of tensors. These functions make, batch and nest such tuples."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from pangrad.core.host import adopt
from pangrad.data.pipeline import Pipeline
from pangrad.data.stages import padded
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._arrays import convert_to_tensor
from pangrad.dialects.tensorflow._placement import on_host
from pangrad.dialects.tensorflow._shapes import CompositeSpec, TensorShape, TensorSpec
from pangrad.dialects.tensorflow._tensor import EagerTensor, StringTensor
from pangrad.dialects.tensorflow.errors import InvalidArgumentError


def normalized(element: Any) -> Any:
    """Tensors in nested tuples and dictionaries. A list is one tensor."""
    if isinstance(element, tuple | Mapping):
        return nest.like(element, [normalized(child) for child in nest.children(element)])
    with on_host():
        return element if isinstance(element, nest.Composite) else convert_to_tensor(element)


def tensors_of(element: Any) -> list[Any]:
    return nest.flatten(element, expand_composites=True)


def template_of(spec: Any) -> Any:
    """An element with a TensorSpec in place of each tensor."""
    return nest.map_structure(lambda leaf: leaf.template if isinstance(leaf, CompositeSpec) else leaf, spec)


def with_rows(spec: Any, rows: int | None) -> Any:
    def batched(leaf: Any) -> Any:
        if isinstance(leaf, CompositeSpec):
            raise TypeError(f"pangrad batches only dense tensors, not {leaf}. Batch first, or make it dense.")
        return TensorSpec(TensorShape([rows]).concatenate(leaf.shape), leaf.dtype)

    return nest.map_structure(batched, spec)


def one_row(spec: Any) -> Any:
    def row(leaf: Any) -> Any:
        if isinstance(leaf, CompositeSpec):
            raise TypeError(f"pangrad slices only dense tensors, not {leaf}.")
        if leaf.shape.rank == 0:
            raise ValueError("Unbatching a tensor is only supported for rank >= 1")
        return TensorSpec(leaf.shape[1:], leaf.dtype)

    return nest.map_structure(row, spec)


def _tensor(fresh: np.ndarray) -> Any:
    return StringTensor(fresh) if fresh.dtype == object else adopt(fresh, EagerTensor)


def _stacked(arrays: Sequence[np.ndarray]) -> Any:
    if len(shapes := dict.fromkeys(array.shape for array in arrays)) > 1:
        first, second, *_ = shapes
        raise InvalidArgumentError(
            f"Cannot batch tensors with different shapes: {first} and {second}. Use padded_batch."
        )
    return _tensor(np.stack(arrays))


def collated(group: Sequence[Any]) -> tuple[Any, ...]:
    return tuple(_stacked([x._peek() for x in column]) for column in zip(*group, strict=True))


def padded_together(group: Sequence[Any], shapes: Sequence[Any], values: Sequence[Any]) -> tuple[Any, ...]:
    columns = zip(zip(*group, strict=True), shapes, values, strict=True)
    return tuple(_stacked(padded([x._peek() for x in column], shape, value)) for column, shape, value in columns)


class Columns(Pipeline):
    """The rows of tensors in memory. Steps that only choose rows act on `order`; a batch is one look-up a column."""

    def __init__(self, tensors: Sequence[Any], order: Pipeline | None = None) -> None:
        self.tensors, self.arrays = tensors, [x._peek() for x in tensors]
        if len({len(array) for array in self.arrays}) != 1:
            raise ValueError(f"The tensors to be sliced must have one length, not {[len(x) for x in self.arrays]}.")
        self.order = Pipeline(range(len(self.arrays[0]))) if order is None else order
        super().__init__(lambda: (self._rows(index) for index in self.order), self.order.length)

    def _rows(self, index: Any) -> tuple[Any, ...]:
        return tuple(
            _tensor(array[index] if isinstance(index, np.ndarray) else array[index, ...].copy())
            for array in self.arrays
        )

    def batches(self, size: int, drop_last: bool) -> Pipeline:
        return self.order.batch(size, drop_last, lambda indices: self._rows(np.array(indices)))


def choosing(pipeline: Pipeline, step: str, *args: Any) -> Pipeline:
    """A step that doesn't look at the elements."""
    if isinstance(pipeline, Columns):
        return Columns(pipeline.tensors, getattr(pipeline.order, step)(*args))
    return getattr(pipeline, step)(*args)


def windows(elements: Iterator[Any], size: int, shift: int, stride: int, whole: bool) -> Iterator[list[Any]]:
    span = (size - 1) * stride + 1
    held = list(itertools.islice(elements, span))
    while held and (len(held) == span or not whole):
        yield held[::stride]
        skipped = max(shift - len(held), 0)
        held = held[shift:]
        held += itertools.islice(elements, skipped, skipped + span - len(held))
