"""Batching and slicing elements that hold ragged or sparse tensors. Elements are flat tuples of components."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from pangrad.core.trees import Tree
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework import basics
from pangrad.dialects.tensorflow._framework.annotations import DTypeLike, TensorLike
from pangrad.dialects.tensorflow._framework.context import entered
from pangrad.dialects.tensorflow._framework.placement import on_host
from pangrad.dialects.tensorflow._framework.shapes import CompositeSpec, TensorShape, TensorSpec, TypeSpec
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._ops import arrays
from pangrad.dialects.tensorflow.ragged._tensor import RaggedTensorSpec
from pangrad.dialects.tensorflow.sparse._tensor import SparseTensorSpec

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow.data._elements import Collate, Element


def any_in(spec: Tree) -> bool:
    return any(isinstance(leaf, RaggedTensorSpec | SparseTensorSpec) for leaf in nest.flatten(spec))


def as_ragged(spec: Tree, row_splits_dtype: DTypeLike) -> Tree:
    """The spec under which tensors whose sizes vary are batched as ragged ones."""

    def loosened(leaf: TypeSpec) -> TypeSpec:
        if not isinstance(leaf, TensorSpec) or not leaf.shape.rank or leaf.shape.is_fully_defined():
            return leaf
        return RaggedTensorSpec(leaf.shape, leaf.dtype, 0, row_splits_dtype)

    return nest.map_structure(loosened, spec)


def batch_spec(leaf: TypeSpec, rows: int | None) -> TypeSpec:
    if not isinstance(leaf, RaggedTensorSpec):
        return leaf._with_shape(TensorShape([rows]) + leaf.shape)
    return RaggedTensorSpec(TensorShape([rows]) + leaf.shape, leaf.dtype, leaf._batch_depth(), leaf.row_splits_dtype)


def components(spec: CompositeSpec, value: object) -> list[Tensor]:
    """Those of a value that a generator gave for this spec."""
    if not spec.is_compatible_with(value):
        raise TypeError(f"`generator` yielded {value!r} where {spec} was expected.")
    return nest.flatten(value, expand_composites=True)


def _values(specs: Sequence[TypeSpec], element: Sequence[Tensor]) -> list[Any]:
    templates = [leaf.template if isinstance(leaf, CompositeSpec) else leaf for leaf in specs]
    return nest.pack_sequence_as(templates, element, expand_composites=True)


def _stacked(spec: TypeSpec, values: Sequence[TensorLike]) -> TensorLike:
    if not isinstance(spec, CompositeSpec):
        return basics.stack(values)
    return spec._from_rows([arrays.concat(parts, 0) for parts in zip(*map(spec._as_row, values), strict=True)])


def collate_for(spec: Tree) -> Collate:
    specs = nest.flatten(spec)

    def collate(group: Sequence[Element]) -> Element:
        with entered(None), on_host():
            columns = zip(*(_values(specs, element) for element in group), strict=True)
            return tuple(nest.flatten(list(map(_stacked, specs, columns)), expand_composites=True))

    return collate


def count_in(spec: Tree, element: Sequence[Tensor]) -> int:
    counts = {x.shape.sizes[0] for x in _values(nest.flatten(spec), element)}
    if len(counts) != 1:
        raise ValueError(f"The tensors to be sliced must have one length, not {sorted(counts)}.")
    return counts.pop()


def rows_in(spec: Tree, element: Sequence[Tensor]) -> Iterator[Element]:
    values = _values(nest.flatten(spec), element)
    for index in range(count_in(spec, element)):
        with entered(None), on_host():
            row = nest.flatten(
                [x._row(index) if isinstance(x, nest.Composite) else x[index] for x in values], expand_composites=True
            )
        yield tuple(row)
