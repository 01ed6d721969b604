"""Moving, choosing and joining the elements of sparse tensors."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pangrad.dialects.tensorflow import math
from pangrad.dialects.tensorflow._framework import basics, dtypes
from pangrad.dialects.tensorflow._framework.annotations import DTypeLike, InputList, Int, Ints, TensorLike
from pangrad.dialects.tensorflow._framework.graph import control_dependencies
from pangrad.dialects.tensorflow._framework.op import op, public
from pangrad.dialects.tensorflow._framework.shapes import TensorSpec
from pangrad.dialects.tensorflow._framework.tensor import Tensor, as_bytes, from_array
from pangrad.dialects.tensorflow._ops import arrays, debugging, hashing, indexing
from pangrad.dialects.tensorflow._ops.slices import IndexedSlices
from pangrad.dialects.tensorflow._ops.sorting import searchsorted
from pangrad.dialects.tensorflow.sparse._tensor import SparseTensor, as_sparse, order_of, to_dense


def longs(x: TensorLike) -> Tensor:
    return arrays.cast(x, dtypes.int64)


def _strides(sizes: Tensor) -> Tensor:
    return math.cumprod(sizes, exclusive=True, reverse=True)


@public
def reorder(sp_input: SparseTensor, name: str | None = None) -> SparseTensor:
    """With its indices in the order of rows."""
    x = as_sparse(sp_input)
    order = order_of(x.indices)
    return x._keeping(indexing.gather(x.indices, order), indexing.gather(x.values, order))


@public
def retain(sp_input: SparseTensor, to_retain: TensorLike) -> SparseTensor:
    """Only the values for which `to_retain` is true."""
    x = as_sparse(sp_input)
    return x._keeping(indexing.boolean_mask(x.indices, to_retain), indexing.boolean_mask(x.values, to_retain))


@public
def mask(a: IndexedSlices, mask_indices: TensorLike, name: str | None = None) -> IndexedSlices:
    """Without the slices whose indices are listed."""
    kept = math.reduce_all(math.not_equal(longs(a.indices)[:, None], longs(mask_indices)), 1)
    return IndexedSlices(indexing.boolean_mask(a.values, kept), indexing.boolean_mask(a.indices, kept), a.dense_shape)


@public
def reshape(sp_input: SparseTensor, shape: Ints, name: str | None = None) -> SparseTensor:
    """The same elements in another dense shape, in which one size may be -1."""
    x, wanted = as_sparse(sp_input), longs(shape)
    total = math.reduce_prod(x.dense_shape)
    sizes = indexing.where(wanted < 0, total // math.maximum(abs(math.reduce_prod(wanted)), 1), wanted)
    with control_dependencies([debugging.assert_equal(math.reduce_prod(sizes), total, "Can't reshape.")]):
        places = math.reduce_sum(x.indices * _strides(x.dense_shape), 1, keepdims=True)
    return SparseTensor(places // math.maximum(_strides(sizes), 1) % math.maximum(sizes, 1), x.values, sizes)


@public
def reset_shape(sp_input: SparseTensor, new_shape: Ints = None) -> SparseTensor:
    """In a larger dense shape or, without one, in the smallest that holds the values."""
    x = as_sparse(sp_input)
    if new_shape is None:
        return SparseTensor(x.indices, x.values, math.maximum(math.reduce_max(x.indices, 0), -1) + 1)
    with control_dependencies([debugging.assert_less_equal(x.dense_shape, longs(new_shape), "The shape must grow.")]):
        return SparseTensor(basics.identity(x.indices), x.values, longs(new_shape))


@public
def transpose(sp_input: SparseTensor, perm: Ints = None, name: str | None = None) -> SparseTensor:
    """With the axes in the order `perm`, or reversed."""
    x = as_sparse(sp_input)
    perm = arrays.range(arrays.size(x.dense_shape))[::-1] if perm is None else perm
    return reorder(
        SparseTensor(indexing.gather(x.indices, perm, axis=1), x.values, indexing.gather(x.dense_shape, perm))
    )


@public
def expand_dims(sp_input: SparseTensor, axis: int | None = None, name: str | None = None) -> SparseTensor:
    """With a new axis of size 1, by default the last."""
    x = as_sparse(sp_input)
    axis = (-1 if axis is None else axis) % (x.shape.rank + 1)
    indices = arrays.concat([x.indices[:, :axis], arrays.zeros_like(x.indices[:, :1]), x.indices[:, axis:]], 1)
    return SparseTensor(indices, x.values, arrays.concat([x.dense_shape[:axis], [1], x.dense_shape[axis:]], 0))


@public
def eye(
    num_rows: Int, num_columns: Int = None, dtype: DTypeLike = dtypes.float32, name: str | None = None
) -> SparseTensor:
    """A sparse identity matrix."""
    sizes = longs([num_rows, num_rows if num_columns is None else num_columns])
    diagonal = arrays.range(math.reduce_min(sizes))
    return SparseTensor(basics.stack([diagonal, diagonal], 1), arrays.ones_like(diagonal, dtype), sizes)


@public
def slice(sp_input: SparseTensor, start: Ints, size: Ints, name: str | None = None) -> SparseTensor:
    """The block that begins at `start`, of the given size or as much of it as there is."""
    x, start = as_sparse(sp_input), longs(start)
    sizes = math.maximum(math.minimum(longs(size), x.dense_shape - start), 0)
    moved = SparseTensor(x.indices - start, x.values, sizes)
    return retain(moved, math.reduce_all((moved.indices >= 0) & (moved.indices < sizes), 1))


def _unit(x: SparseTensor, axis: Int) -> Tensor:
    rank = arrays.size(x.dense_shape)
    return indexing.one_hot(axis % rank, rank, dtype=dtypes.int64)


@public
def split(
    sp_input: SparseTensor | None = None, num_split: int | None = None, axis: Int = None, name: str | None = None
) -> list[SparseTensor]:
    """So many parts along an axis. If they can't be equal, the first are longer by one."""
    if num_split is None or axis is None:
        raise ValueError("split needs `sp_input`, `num_split` and `axis`.")
    x = as_sparse(sp_input)
    unit, whole = _unit(x, axis), x.dense_shape[axis]
    bounds = [whole // num_split * part + math.minimum(whole % num_split, part) for part in range(num_split + 1)]
    across = x.dense_shape * (1 - unit)
    return [slice(x, unit * start, across + unit * (stop - start)) for start, stop in itertools.pairwise(bounds)]


@public
def concat(
    axis: Int, sp_inputs: Sequence[SparseTensor], expand_nonconcat_dims: bool = False, name: str | None = None
) -> SparseTensor:
    """Joined along an axis. The other sizes must agree, unless `expand_nonconcat_dims` takes the largest."""
    parts = [as_sparse(x) for x in sp_inputs]
    unit, shapes = _unit(parts[0], axis), basics.stack([x.dense_shape for x in parts])
    across, starts = math.reduce_max(shapes * (1 - unit), 0), math.cumsum(shapes * unit, exclusive=True)
    checks = [] if expand_nonconcat_dims else [debugging.assert_equal(shapes * (1 - unit), across, "Shapes differ.")]
    with control_dependencies(checks):
        indices = arrays.concat([x.indices + starts[place] for place, x in enumerate(parts)], 0)
    values = arrays.concat([x.values for x in parts], 0)
    return reorder(SparseTensor(indices, values, across + math.reduce_sum(shapes * unit, 0)))


@public
def fill_empty_rows(
    sp_input: SparseTensor, default_value: TensorLike, name: str | None = None
) -> tuple[SparseTensor, Tensor]:
    """With `default_value` at the start of each row that has no value, and which rows those were."""
    x = as_sparse(sp_input)
    rows = x.indices[:, 0]
    empty = math.equal(math.unsorted_segment_max(arrays.ones_like(rows), rows, x.dense_shape[0]) > 0, False)
    added = indexing.where(empty) * _unit(x, 0)
    fills = arrays.fill(arrays.shape(added)[:1], basics.convert_to_tensor(default_value, x.dtype))
    indices, values = arrays.concat([x.indices, added], 0), arrays.concat([x.values, fills], 0)
    order = order_of(indices[:, :1])
    return x._keeping(indexing.gather(indices, order), indexing.gather(values, order)), empty


@public
def to_indicator(sp_input: SparseTensor, vocab_size: Int, name: str | None = None) -> Tensor:
    """A dense last axis of `vocab_size` booleans, which are true for the ids that the row holds."""
    x = as_sparse(sp_input)
    indices = arrays.concat([x.indices[:, :-1], longs(x.values)[:, None]], 1)
    sizes = arrays.concat([x.dense_shape[:-1], [longs(vocab_size)]], 0)
    return to_dense(SparseTensor(indices, arrays.ones_like(x.values, dtypes.bool), sizes), validate_indices=False)


@public
def map_values(op: Callable[..., Tensor], *args: object, **kwargs: object) -> SparseTensor:
    """`op` of the values of any sparse arguments, which must have the same indices."""
    sparse = [x for x in (*args, *kwargs.values()) if isinstance(x, SparseTensor)]
    if not sparse:
        raise ValueError("map_values needs a SparseTensor among its arguments.")

    def values(x: object) -> object:
        return x.values if isinstance(x, SparseTensor) else x

    with control_dependencies([debugging.assert_equal(sparse[0].indices, x.indices) for x in sparse[1:]]):
        return sparse[0].with_values(op(*map(values, args), **{key: values(x) for key, x in kwargs.items()}))


def rows_of(x: Any) -> tuple[Tensor, Tensor]:
    """The values and the row splits of a dense, sparse or ragged matrix."""
    if isinstance(x, SparseTensor):
        return x.values, searchsorted(x.indices[:, 0], arrays.range(x.dense_shape[0] + 1), out_type=dtypes.int64)
    if hasattr(x, "row_splits"):
        return x.values, longs(x.row_splits)
    sizes = arrays.shape(x, dtypes.int64)
    return arrays.reshape(x, [-1]), arrays.range(sizes[0] + 1) * sizes[1]


def _cross_specs(
    _values: Sequence[Tensor], _splits: Sequence[Tensor], _separator: object, num_buckets: int | None, _key: object
) -> list[TensorSpec]:
    dtype = dtypes.string if num_buckets is None else dtypes.int64
    return [TensorSpec([None, 2], dtypes.int64), TensorSpec([None], dtype), TensorSpec([2], dtypes.int64)]


@op("SparseCross", key="CrossRows", result=_cross_specs, runs="on host", gradient=False)
def _crossed(
    values: InputList, splits: InputList, separator: str | bytes, num_buckets: Int, hash_key: Int
) -> list[Tensor]:
    def name(items: tuple[bytes | int, ...]) -> bytes | int:
        if num_buckets is None:
            return as_bytes(separator).join(x if isinstance(x, bytes) else b"%d" % x for x in items)
        return hashing.cross_hash(items, hash_key) % (num_buckets or dtypes.int64.max)

    columns = [np.split(x._peek(), ends._peek()[1:])[:-1] for x, ends in zip(values, splits, strict=True)]
    if len(set(map(len, columns))) != 1:
        raise ValueError(f"The inputs to cross must have one batch size, not {list(map(len, columns))}.")
    rows = [list(map(name, itertools.product(*(x.tolist() for x in row)))) for row in zip(*columns, strict=True)]
    return packed_rows(rows, (len(rows),), dtypes.string if num_buckets is None else dtypes.int64)


def packed_rows(rows: Sequence[Sequence[object]], batch: tuple[int, ...], dtype: dtypes.DType) -> list[Tensor]:
    """The components of a sparse tensor whose last axis holds these rows, from the left."""
    lengths = np.array(list(map(len, rows)), np.int64).reshape(*batch, 1)
    present = np.arange(lengths.max(initial=0)) < lengths
    values = from_array(np.array(list(itertools.chain.from_iterable(rows)), dtype.numpy), dtype)
    return [from_array(np.argwhere(present), dtypes.int64), values, from_array(present.shape, dtypes.int64)]


def crossed(
    inputs: Sequence[TensorLike], separator: str | bytes, num_buckets: int | None, hash_key: int | None
) -> SparseTensor:
    values, splits = zip(*map(rows_of, inputs), strict=True)
    return SparseTensor(*_crossed(values, splits, separator, num_buckets, hash_key))


def _sparse_first(inputs: Sequence[TensorLike]) -> list[TensorLike]:
    return sorted(inputs, key=lambda x: not isinstance(x, SparseTensor))


@public
def cross(inputs: Sequence[TensorLike], name: str | None = None, separator: str | None = None) -> SparseTensor:
    """For each row, all combinations of one value from each input, as strings. Sparse inputs come first."""
    return crossed(_sparse_first(inputs), "_X_" if separator is None else separator, None, None)


@public
def cross_hashed(
    inputs: Sequence[TensorLike], num_buckets: int = 0, hash_key: int | None = None, name: str | None = None
) -> SparseTensor:
    """Like `cross`, with a hash in place of each string."""
    return crossed(_sparse_first(inputs), "", num_buckets, hash_key)
