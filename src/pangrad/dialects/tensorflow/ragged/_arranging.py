"""Making, joining and splitting ragged tensors."""

from __future__ import annotations

import builtins
import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from pangrad.core.shapes import resolve_axis
from pangrad.core.trees import Tree
from pangrad.dialects.tensorflow import math
from pangrad.dialects.tensorflow._framework import basics, dtypes
from pangrad.dialects.tensorflow._framework.annotations import Axes, DTypeLike, Int, Ints, TensorLike
from pangrad.dialects.tensorflow._framework.convert import attribute, dtype_among
from pangrad.dialects.tensorflow._framework.graph import control_dependencies
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._ops import arrays, debugging, indexing, sorting
from pangrad.dialects.tensorflow.ragged import _rows
from pangrad.dialects.tensorflow.ragged._indexing import picked
from pangrad.dialects.tensorflow.ragged._tensor import MaybeRagged, RaggedTensor, as_rows, count_rows, with_partitions
from pangrad.dialects.tensorflow.sparse._arranging import crossed


def _is_row(x: object) -> bool:
    return isinstance(x, list | tuple) or bool(getattr(x, "ndim", 0))


def _depth(value: Any) -> int:
    if not _is_row(value):
        return 0
    if isinstance(value, np.ndarray) and value.dtype != object:
        return value.ndim
    return 1 + max(map(_depth, value), default=0)


@public
def constant(
    pylist: Sequence[Tree] | np.ndarray, dtype: DTypeLike | None = None, ragged_rank: int | None = None,
    inner_shape: Ints = None, name: str | None = None, row_splits_dtype: DTypeLike = dtypes.int64,
) -> Any:  # fmt: skip
    """A RaggedTensor from nested lists. Below `ragged_rank` levels of them, values have one `inner_shape`."""
    if ragged_rank is None:
        ragged_rank = max(_depth(pylist) - len(inner_shape or ()) - 1, 0)
    values, levels = pylist, []
    for _ in builtins.range(ragged_rank):
        if not all(map(_is_row, values)):
            raise ValueError("All the scalar values of a ragged tensor must be nested to the same depth.")
        levels.append(basics.constant([0, *itertools.accumulate(map(len, values))], row_splits_dtype))
        values = list(itertools.chain.from_iterable(values))
    flat = basics.convert_to_tensor(values, dtype)
    if inner_shape is not None:
        flat = arrays.reshape(flat, [len(values), *inner_shape] if _is_row(values) else [])
    return RaggedTensor.from_nested_row_splits(flat, levels, validate=False)


@public
def range(
    starts: TensorLike, limits: TensorLike | None = None, deltas: TensorLike = 1, dtype: DTypeLike | None = None,
    name: str | None = None, row_splits_dtype: DTypeLike = dtypes.int64,
) -> RaggedTensor:  # fmt: skip
    """A row of `tf.range` for each start, limit and step."""
    bounds = [
        basics.convert_to_tensor(x) for x in ((0, starts, deltas) if limits is None else (starts, limits, deltas))
    ]
    ladder = [dtypes.int32, dtypes.int64, dtypes.float32, dtypes.float64]
    dtype = dtype or max((x.dtype for x in bounds), key=ladder.index)
    start, limit, step = (arrays.reshape(arrays.cast(x, dtype), [-1]) for x in bounds)
    blank = arrays.zeros_like(start + limit + step)
    with control_dependencies([debugging.assert_none_equal(step, 0, message="Requires delta != 0.")]):
        lengths = math.maximum(arrays.cast(math.ceil((limit - start + blank) / step), row_splits_dtype), 0)
    return RaggedTensor(*_rows.ranges(start + blank, lengths, step + blank))


def _alike(values: Sequence[TensorLike]) -> list[Any]:
    dtype = next((x.dtype for x in values if isinstance(x, RaggedTensor)), dtype_among(values))
    return [as_rows(x, dtype) for x in values]


@RaggedTensor._version_of(arrays._concat)
def concat(values: Sequence[TensorLike], axis: Int) -> Any:
    parts = _alike(values)
    if len(ranks := {x.shape.rank for x in parts}) > 1:
        raise ValueError(f"The tensors to join must have one rank, not shapes {[x.shape for x in parts]}.")
    if not any(isinstance(x, RaggedTensor) for x in parts):
        return arrays.concat(parts, axis)
    axis = resolve_axis(attribute(axis), ranks.pop())
    dtype = next(x.row_splits.dtype for x in parts if isinstance(x, RaggedTensor))
    parts = [with_partitions(x, 1).with_row_splits_dtype(dtype) for x in parts]
    first, uniform = parts[0], [x._uniform for x in parts]
    if axis > 1:
        with control_dependencies([_rows.require_same_rows(first.row_splits, x.row_splits) for x in parts[1:]]):
            return first.with_values(concat([x.values for x in parts], axis - 1))
    splits = _rows.splits_of(arrays.concat([x.row_lengths() for x in parts], 0))
    rows = RaggedTensor(
        concat([x.values for x in parts], 0), splits, uniform=uniform[0] if len(set(uniform)) == 1 else None
    )
    if axis == 0:
        return rows
    with control_dependencies(
        [debugging.assert_equal(first.nrows(), x.nrows(), "The rows differ.") for x in parts[1:]]
    ):
        order = arrays.reshape(arrays.transpose(arrays.reshape(arrays.range(rows.nrows()), [len(parts), -1])), [-1])
    rows = picked(rows, order)
    return RaggedTensor(rows.values, rows.row_splits[:: len(parts)], uniform=None if None in uniform else sum(uniform))


@RaggedTensor._version_of(arrays.expand_dims)
def expand_dims(x: MaybeRagged, axis: Int) -> Any:
    return x[(*[slice(None)] * resolve_axis(attribute(axis), x.shape.rank + 1), None)]


def _loosened(x: MaybeRagged, depth: int) -> MaybeRagged:
    """With the first `depth` axes after the rows ragged."""
    if not depth:
        return x
    x = with_partitions(x, 1)
    return RaggedTensor(_loosened(x.values, depth - 1), x.row_splits)


@public
def stack(values: Sequence[TensorLike], axis: int = 0, name: str | None = None) -> Any:
    """Tensors of one rank, whose sizes may differ, side by side along a new axis."""
    parts = _alike(values if isinstance(values, list | tuple) else [values])
    rank = parts[0].shape.rank
    axis = resolve_axis(axis, rank + 1)
    if not rank:
        return basics.stack(parts)
    if rank == 1 and not axis:
        lengths = [count_rows(x, dtypes.int32) for x in parts]
        return RaggedTensor.from_row_lengths(concat(parts, 0), lengths, validate=False)
    depth = max(max(getattr(x, "ragged_rank", 0), 1) + 1 for x in parts)
    return concat([_loosened(expand_dims(x, axis), min(depth, rank)) for x in parts], axis)


RaggedTensor._version_of(basics._stack)(stack)


@public
def stack_dynamic_partitions(
    data: TensorLike, partitions: TensorLike, num_partitions: Int, name: str | None = None
) -> RaggedTensor:
    """A row for each partition, with the slices of `data` that belong to it."""
    x, ids = as_rows(data), as_rows(partitions, dtypes.int64)
    if not ids.shape.rank:
        x, ids = x[None], ids[None]
    while ids.shape.rank > 1:
        x, ids = with_partitions(x, 1).values, with_partitions(ids, 1).values
    order = sorting.argsort(ids)
    splits = _rows.segment_ids_to_row_splits(indexing.gather(ids, order), num_partitions)
    return RaggedTensor.from_row_splits(picked(x, order), splits, validate=False)


@RaggedTensor._version_of(indexing.dynamic_partition)
def _partitioned(data: TensorLike, partitions: TensorLike, count: int) -> list[MaybeRagged]:
    rows = stack_dynamic_partitions(data, partitions, count)
    return [rows[part] for part in builtins.range(count)]


@RaggedTensor._version_of(arrays.tile)
def _tiled(x: MaybeRagged, multiples: Ints) -> MaybeRagged:
    if not isinstance(x, RaggedTensor):
        return arrays.tile(x, multiples)
    outer, inner, *rest = basics.unstack(arrays.cast(multiples, x.row_splits.dtype))
    x = x.with_values(_tiled(x.values, [1, *rest]))
    rows = picked(x, arrays.repeat(arrays.tile(arrays.range(x.nrows()), [outer]), inner, 0))
    return RaggedTensor(rows.values, indexing.gather(rows.row_splits, arrays.range(x.nrows() * outer + 1) * inner))


@RaggedTensor._version_of(arrays.squeeze)
def _squeezed(x: MaybeRagged, axis: Axes) -> MaybeRagged:
    if axis is None:
        raise ValueError("A ragged tensor is squeezed only along given axes.")
    for each in sorted({resolve_axis(int(a), x.shape.rank) for a in np.ravel(attribute(axis))}, reverse=True):
        if not isinstance(x, RaggedTensor):
            x = arrays.squeeze(x, each)
        elif each > 1:
            x = x.with_values(_squeezed(x.values, each - 1))
        else:
            with control_dependencies([debugging.assert_equal(x.row_lengths(each), 1, "Can't squeeze that axis.")]):
                x = basics.identity(x.values)
    return x


@RaggedTensor._version_of(arrays.split)
def _split(x: RaggedTensor, parts: Ints, axis: int, num: int | None) -> list[RaggedTensor]:
    axis, parts = resolve_axis(axis, x.shape.rank), attribute(parts)
    if axis and x.shape.sizes[axis] is None:
        raise ValueError("Cannot split a ragged dimension.")
    whole = x.shape.sizes[axis] or x.nrows()
    sizes = (
        [whole // parts] * parts if isinstance(parts, int) else [whole - sum(parts) - 1 if n < 0 else n for n in parts]
    )
    bounds = [0, *itertools.accumulate(sizes)]
    if num not in (None, len(sizes)) or (isinstance(whole, int) and bounds[-1] != whole):
        raise ValueError(f"Can't split axis {axis} of shape {x.shape} into {parts}.")
    return [x[(*[slice(None)] * axis, slice(*pair))] for pair in itertools.pairwise(bounds)]


@RaggedTensor._version_of(arrays.size)
def _size(x: RaggedTensor, out_type: DTypeLike | None) -> Tensor:
    return arrays.size(x.flat_values, out_type)


@RaggedTensor._version_of(arrays.rank)
def _rank(x: RaggedTensor) -> Tensor:
    return arrays.rank(x.flat_values) + x.ragged_rank


@public
def cross(inputs: Sequence[TensorLike], name: str | None = None) -> RaggedTensor:
    """For each row, all combinations of one value from each input, as strings."""
    return RaggedTensor.from_sparse(crossed(inputs, "_X_", None, None))


@public
def cross_hashed(
    inputs: Sequence[TensorLike], num_buckets: int = 0, hash_key: int | None = None, name: str | None = None
) -> RaggedTensor:
    """Like `cross`, with a hash in place of each string."""
    return RaggedTensor.from_sparse(crossed(inputs, "", num_buckets, hash_key))
