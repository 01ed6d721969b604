"""Batching and slicing elements that hold ragged or sparse tensors. Elements are flat tuples of components."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework import basics
from pangrad.dialects.tensorflow._framework.context import entered
from pangrad.dialects.tensorflow._framework.placement import on_host
from pangrad.dialects.tensorflow._framework.shapes import CompositeSpec, TensorShape, TensorSpec
from pangrad.dialects.tensorflow._ops import arrays
from pangrad.dialects.tensorflow.ragged._tensor import RaggedTensorSpec
from pangrad.dialects.tensorflow.sparse._tensor import SparseTensorSpec


def any_in(spec: Any) -> bool:
    return any(isinstance(leaf, RaggedTensorSpec | SparseTensorSpec) for leaf in nest.flatten(spec))


def as_ragged(spec: Any, row_splits_dtype: Any) -> Any:
    """The spec under which tensors whose sizes vary are batched as ragged ones."""

    def loosened(leaf: Any) -> Any:
        if not isinstance(leaf, TensorSpec) or not leaf.shape.rank or leaf.shape.is_fully_defined():
            return leaf
        return RaggedTensorSpec(leaf.shape, leaf.dtype, 0, row_splits_dtype)

    return nest.map_structure(loosened, spec)


def batch_spec(leaf: Any, rows: int | None) -> Any:
    if not isinstance(leaf, RaggedTensorSpec):
        return leaf._with_shape(TensorShape([rows]) + leaf.shape)
    return RaggedTensorSpec(TensorShape([rows]) + leaf.shape, leaf.dtype, leaf._batch_depth(), leaf.row_splits_dtype)


def components(spec: Any, value: Any) -> list[Any]:
    """Those of a value that a generator gave for this spec."""
    if not spec.is_compatible_with(value):
        raise TypeError(f"`generator` yielded {value!r} where {spec} was expected.")
    return nest.flatten(value, expand_composites=True)


def _values(specs: Sequence[Any], element: Sequence[Any]) -> list[Any]:
    templates = [leaf.template if isinstance(leaf, CompositeSpec) else leaf for leaf in specs]
    return nest.pack_sequence_as(templates, element, expand_composites=True)


def _stacked(spec: Any, values: Sequence[Any]) -> Any:
    if not isinstance(spec, CompositeSpec):
        return basics.stack(values)
    return spec._from_rows([arrays.concat(parts, 0) for parts in zip(*map(spec._as_row, values), strict=True)])


def collate_for(spec: Any) -> Callable[[Sequence[Any]], tuple[Any, ...]]:
    specs = nest.flatten(spec)

    def collate(group: Sequence[Any]) -> tuple[Any, ...]:
        with entered(None), on_host():
            columns = zip(*(_values(specs, element) for element in group), strict=True)
            return tuple(nest.flatten(list(map(_stacked, specs, columns)), expand_composites=True))

    return collate


def count_in(spec: Any, element: Sequence[Any]) -> int:
    counts = {x.shape.sizes[0] for x in _values(nest.flatten(spec), element)}
    if len(counts) != 1:
        raise ValueError(f"The tensors to be sliced must have one length, not {sorted(counts)}.")
    return counts.pop()


def rows_in(spec: Any, element: Sequence[Any]) -> Iterator[tuple[Any, ...]]:
    values = _values(nest.flatten(spec), element)
    for index in range(count_in(spec, element)):
        with entered(None), on_host():
            row = nest.flatten(
                [x._row(index) if isinstance(x, nest.Composite) else x[index] for x in values], expand_composites=True
            )
        yield tuple(row)
