"""Picking rows and elements of ragged tensors."""

from __future__ import annotations

import operator
from typing import Any

from pangrad.core.shapes import resolve_axis
from pangrad.dialects.tensorflow import math
from pangrad.dialects.tensorflow._framework import basics
from pangrad.dialects.tensorflow._framework.annotations import Int, Ints, TensorLike
from pangrad.dialects.tensorflow._framework.graph import control_dependencies
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._ops import arrays, debugging, indexing
from pangrad.dialects.tensorflow.ragged import _rows
from pangrad.dialects.tensorflow.ragged._tensor import (
    MaybeRagged,
    RaggedTensor,
    as_rows,
    count_rows,
    flat_of,
    with_partitions,
)


def picked(x: MaybeRagged, indices: Tensor) -> Any:
    """The rows that a vector of indices names."""
    if not isinstance(x, RaggedTensor):
        return indexing.gather(x, indices)
    places, splits = _rows.ranges(indexing.gather(x.row_starts(), indices), indexing.gather(x.row_lengths(), indices))
    return RaggedTensor(picked(x.values, places), splits, uniform=x._uniform)


def _bound(value: TensorLike, lengths: Tensor, low: int, high: Tensor) -> Tensor:
    value = arrays.cast(value, lengths.dtype)
    return math.minimum(math.maximum(indexing.where(value < 0, value + lengths, value), low), high)


def _within_rows(x: RaggedTensor, part: slice) -> RaggedTensor:
    lengths, step = x.row_lengths(), 1 if part.step is None else operator.index(part.step)
    if not step:
        raise ValueError("A slice's step cannot be zero.")
    low, high = (0, lengths) if step > 0 else (-1, lengths - 1)
    first, last = (lengths * 0, high) if step > 0 else (high, low)
    start = first if part.start is None else _bound(part.start, lengths, low, high)
    stop = last if part.stop is None else _bound(part.stop, lengths, low, high)
    places, splits = _rows.ranges(x.row_starts() + start, math.maximum(-((start - stop) // step), 0), step)
    plain = x._uniform is not None and all(isinstance(end, int | None) for end in (part.start, part.stop))
    return RaggedTensor(picked(x.values, places), splits, uniform=len(range(x._uniform or 0)[part]) if plain else None)


def _in_each_row(x: MaybeRagged, parts: list[Any]) -> MaybeRagged:
    """`x[:, *parts]`."""
    if not parts:
        return x
    if not isinstance(x, RaggedTensor):
        return x[(slice(None), *parts)]
    part, *rest = parts
    if part is None:
        return RaggedTensor.from_uniform_row_length(_in_each_row(x, rest), 1, x.nrows(), validate=False)
    if isinstance(part, slice):
        x = x if part == slice(None) else _within_rows(x, part)
        return x.with_values(_in_each_row(x.values, rest))
    if x._uniform is None:
        raise ValueError("Cannot index into an inner ragged dimension.")
    column = arrays.range(x._uniform, dtype=x.row_splits.dtype)[part]
    return _in_each_row(picked(x.values, x.row_starts() + column), rest)


def _subscript(x: MaybeRagged, parts: list[Any]) -> MaybeRagged:
    if not parts or not isinstance(x, RaggedTensor):
        return x[tuple(parts)] if parts else x
    part, *rest = parts
    if part is None:
        inner = _subscript(x, rest)
        return RaggedTensor.from_uniform_row_length(inner, count_rows(inner), 1, validate=False)
    if isinstance(part, slice):
        return _in_each_row(x if part == slice(None) else picked(x, arrays.range(x.nrows())[part]), rest)
    count = x.shape.sizes[0]
    if isinstance(part, int) and count is not None and not -count <= part < count:
        raise IndexError(f"Row key {part} out of bounds")
    return _subscript(x.values[x.row_starts()[part] : x.row_limits()[part]], rest)


def getitem(x: RaggedTensor, key: object) -> MaybeRagged:
    parts = list(key) if isinstance(key, tuple | list) else [key]
    spanned = x.shape.rank - sum(part is not None and part is not ... for part in parts)
    if spanned < 0:
        raise IndexError(f"Too many indices for a ragged tensor of shape {x.shape}.")
    return _subscript(x, [each for part in parts for each in ([slice(None)] * spanned if part is ... else [part])])


RaggedTensor.__getitem__ = getitem  # type: ignore[method-assign]


def _shaped_like(indices: MaybeRagged, rows: MaybeRagged) -> MaybeRagged:
    """The rows, of which there is one for each index, arranged as the indices are."""
    if not isinstance(rows, RaggedTensor):
        dense = flat_of(indices)
        rows = arrays.reshape(rows, arrays.concat([arrays.shape(dense), arrays.shape(rows)[1:]], 0))
        return indices.with_flat_values(rows) if isinstance(indices, RaggedTensor) else rows
    if indices.shape.rank <= 1:
        return rows if indices.shape.rank else rows[0]
    return with_partitions(indices, indices.shape.rank - 1, rows.row_splits.dtype).with_flat_values(rows)


def _all_of(x: TensorLike) -> Tensor:
    return arrays.reshape(flat_of(x), [-1])


def _below(x: RaggedTensor, rows: Tensor, columns: Tensor) -> Tensor:
    """The places of those elements among the values."""
    columns = arrays.cast(columns, x.row_splits.dtype)
    inside = (columns >= 0) & (columns < indexing.gather(x.row_lengths(), rows))
    with control_dependencies([debugging.Assert(inside, ["An index is out of its row's range:", columns])]):
        return indexing.gather(x.row_splits, rows) + columns


@RaggedTensor._version_of(indexing.gather)
def gather(
    params: TensorLike, indices: TensorLike, _validate: bool | None = None, axis: Int = None, batch_dims: int = 0
) -> MaybeRagged:
    params, indices = as_rows(params), as_rows(indices)
    batch_dims += indices.shape.rank if batch_dims < 0 else 0
    axis = batch_dims if axis is None else resolve_axis(axis, params.shape.rank)
    if not isinstance(params, RaggedTensor) and not axis:
        found = indexing.gather(params, flat_of(indices))
        return indices.with_flat_values(found) if isinstance(indices, RaggedTensor) else found
    if not axis:
        return _shaped_like(indices, picked(params, _all_of(indices)))
    params = with_partitions(params, 1)
    if not batch_dims:  # the same indices for each row
        copies = picked(indices[None], arrays.zeros([params.nrows()], params.row_splits.dtype))
        return gather(params, copies, axis=axis, batch_dims=1)
    if axis > 1:
        if batch_dims > 1:
            return params.with_values(
                gather(params.values, with_partitions(indices, 1).values, None, axis - 1, batch_dims - 1)
            )
        return params.with_values(gather(params.values, picked(indices, params.value_rowids()), None, axis - 1, 1))
    whole = with_partitions(indices, indices.shape.rank - 1)
    rows = whole._coordinates()[:, 0] if isinstance(whole, RaggedTensor) else arrays.range(params.nrows())
    return _shaped_like(whole, picked(params.values, _below(params, rows, _all_of(indices))))


@RaggedTensor._version_of(indexing._gather_nd)
def _gather_nd(params: TensorLike, indices: TensorLike, batch_dims: int) -> MaybeRagged:
    params, indices = as_rows(params), as_rows(indices)
    count, shell = indices.shape.sizes[-1], indices[..., 0]
    coordinates = arrays.reshape(flat_of(indices), [-1, count])
    if batch_dims:
        whole = with_partitions(shell, shell.shape.rank - 1)
        batch = whole._coordinates() if isinstance(whole, RaggedTensor) else arrays.range(count_rows(whole))[:, None]
        coordinates = arrays.concat([batch[:, :batch_dims], arrays.cast(coordinates, batch.dtype)], 1)
    places = coordinates[:, 0]
    for axis in range(1, batch_dims + count):
        params = with_partitions(params, 1)
        params, places = params.values, _below(params, places, coordinates[:, axis])
    return _shaped_like(shell, picked(params, places))


@public
def boolean_mask(data: TensorLike, mask: TensorLike, name: str | None = None) -> Any:
    """The values where `mask` is true. Unlike `tf.boolean_mask`, it keeps the rows that they are in."""
    x, kept = as_rows(data), as_rows(mask, "bool")
    if not kept.shape.rank:
        raise ValueError("The mask must have a known rank of 1 or more.")
    if kept.shape.rank == 1:
        return picked(x, indexing.where(kept)[:, 0]) if isinstance(x, RaggedTensor) else indexing.boolean_mask(x, kept)
    x, kept = with_partitions(x, 1), with_partitions(kept, 1)
    with control_dependencies([_rows.require_same_rows(x.row_splits, kept.row_splits)]):
        values = boolean_mask(x.values, kept.values)
    if kept.shape.rank > 2:
        return x.with_values(values)
    counts = _rows.splits_of(arrays.cast(kept.values, x.row_splits.dtype))
    return RaggedTensor(values, indexing.gather(counts, x.row_splits))


@RaggedTensor._version_of(indexing.boolean_mask)
def _masked(tensor: TensorLike, mask: TensorLike, axis: Int) -> MaybeRagged:
    if axis:
        raise ValueError("A ragged tensor is masked from its first axis.")
    kept = boolean_mask(tensor, mask)
    rank = as_rows(mask).shape.rank
    return kept.merge_dims(0, rank - 1) if rank > 1 else kept


@RaggedTensor._version_of(indexing._nonzero)
def _coordinates_of_true(condition: RaggedTensor) -> Tensor:
    sparse = condition.to_sparse()
    return indexing.boolean_mask(sparse.indices, arrays.cast(sparse.values, "bool"))


@RaggedTensor._version_of(arrays.reverse)
def _reversed(x: RaggedTensor, axis: Ints) -> RaggedTensor:
    listed = basics.convert_to_tensor(axis).numpy().tolist() if basics.is_tensor(axis) else axis
    axes = {resolve_axis(each, x.shape.rank) for each in listed}
    return x[tuple(slice(None, None, -1 if place in axes else None) for place in range(x.shape.rank))]
