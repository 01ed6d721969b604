"""Reductions, running sums and products of ragged tensors."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pangrad.core.shapes import resolve_axis
from pangrad.dialects.tensorflow import math
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.annotations import Axes, Int, TensorLike
from pangrad.dialects.tensorflow._framework.convert import attribute
from pangrad.dialects.tensorflow._framework.graph import control_dependencies
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._ops import arrays, indexing, linalg
from pangrad.dialects.tensorflow.ragged import _rows
from pangrad.dialects.tensorflow.ragged._arranging import expand_dims
from pangrad.dialects.tensorflow.ragged._tensor import (
    MaybeRagged,
    RaggedTensor,
    as_rows,
    count_rows,
    flat_of,
    with_partitions,
)
from pangrad.dialects.tensorflow.sparse._arithmetic import dense_bincount

Segmented = Callable[[Tensor, Tensor, Int], Tensor]


def segmented(combine: Segmented, data: TensorLike, ids: TensorLike, count: Int) -> MaybeRagged:
    """For each id its rows combined, column by column. The result's row is as long as the longest of them."""
    data, ids = as_rows(data), as_rows(ids)
    if isinstance(ids, RaggedTensor):
        data = with_partitions(data, 1)
        with control_dependencies([_rows.require_same_rows(data.row_splits, ids.row_splits)]):
            return segmented(combine, data.values, ids.values, count)
    if not isinstance(data, RaggedTensor):
        return combine(data, ids, count)
    lengths = math.maximum(math.unsorted_segment_max(data.row_lengths(), ids, count), data._uniform or 0)
    splits, kept = _rows.splits_of(lengths), arrays.cast(ids >= 0, lengths.dtype)
    starts = indexing.where(ids >= 0, indexing.gather(splits, math.maximum(ids, 0)), -1)
    places = _rows.ranges(starts, data.row_lengths(), kept)[0]
    return RaggedTensor(segmented(combine, data.values, places, splits[-1]), splits, uniform=data._uniform)


def _along(reduce: Callable[..., Tensor], combine: Segmented, x: MaybeRagged, axis: int) -> MaybeRagged:
    if not isinstance(x, RaggedTensor):
        return reduce(x, axis)
    if axis > 1:
        return x.with_values(_along(reduce, combine, x.values, axis - 1))
    ids = x.value_rowids()
    if axis:
        result = segmented(combine, x.values, ids, x.nrows())
        if not isinstance(result, RaggedTensor):
            result.set_shape(x.shape[:1] + x.shape[2:])
        return result
    return segmented(combine, x.values, _rows.columns_of(x.row_splits, ids), x.bounding_shape(1))


def _axes(x: RaggedTensor, axis: Axes) -> list[int]:
    rank = x.shape.rank
    return (
        list(range(rank)) if axis is None else sorted({resolve_axis(int(a), rank) for a in np.ravel(attribute(axis))})
    )


def reduced(
    reduce: Callable[..., Tensor], combine: Segmented, x: RaggedTensor, axis: Axes, keepdims: bool
) -> MaybeRagged:
    axes = _axes(x, axis)
    result: MaybeRagged = x
    if axis is None:
        result = reduce(x.flat_values, None)
    else:
        for each in reversed(axes):
            result = _along(reduce, combine, result, each)
    return functools.reduce(expand_dims, axes, result) if keepdims else result


for _reduce, _combine in {
    math.reduce_sum: math.unsorted_segment_sum,
    math.reduce_prod: math.unsorted_segment_prod,
    math.reduce_max: math.unsorted_segment_max,
    math.reduce_min: math.unsorted_segment_min,
}.items():
    RaggedTensor._version_of(_reduce)(functools.partial(reduced, _reduce, _combine))
    RaggedTensor._version_of(_combine)(functools.partial(segmented, _combine))
RaggedTensor._version_of(math.bincount)(dense_bincount)


@RaggedTensor._version_of(math.reduce_mean)
def _mean(x: MaybeRagged, axis: Axes, keepdims: bool) -> MaybeRagged:
    """That of integers is a float, and that of an empty row NaN."""
    return math.reduce_sum(x, axis, keepdims) / math.reduce_sum(arrays.ones_like(x), axis, keepdims)


@RaggedTensor._version_of(math.reduce_variance)
def _variance(x: MaybeRagged, axis: Axes, keepdims: bool) -> MaybeRagged:
    wide = arrays.cast(x, dtypes.float64)  # in which the difference of the two means keeps its digits
    spread = math.maximum(_mean(wide * wide, axis, keepdims) - _mean(wide, axis, keepdims) ** 2, 0)
    return arrays.cast(spread, x.dtype) if x.dtype.is_floating else spread


@RaggedTensor._version_of(math.reduce_std)
def _deviation(x: RaggedTensor, axis: Axes, keepdims: bool) -> MaybeRagged:
    return math.sqrt(_variance(x, axis, keepdims))


@RaggedTensor._version_of(math.reduce_any)
def _any(x: RaggedTensor, axis: Axes, keepdims: bool) -> MaybeRagged:
    return math.reduce_sum(arrays.cast(x, dtypes.int32), axis, keepdims) > 0


@RaggedTensor._version_of(math.reduce_all)
def _all(x: RaggedTensor, axis: Axes, keepdims: bool) -> Tensor:
    return math.reduce_prod(arrays.cast(x, dtypes.int32), axis, keepdims) > 0


def _segment_sizes(data: TensorLike, ids: TensorLike, count: Int) -> MaybeRagged:
    return segmented(math.unsorted_segment_sum, arrays.ones_like(data), ids, count)


@RaggedTensor._version_of(math.unsorted_segment_mean)
def _segment_mean(data: TensorLike, ids: TensorLike, count: Int) -> MaybeRagged:
    return segmented(math.unsorted_segment_sum, data, ids, count) / _segment_sizes(data, ids, count)


@RaggedTensor._version_of(math.unsorted_segment_sqrt_n)
def _segment_sqrt_n(data: TensorLike, ids: TensorLike, count: Int) -> MaybeRagged:
    return segmented(math.unsorted_segment_sum, data, ids, count) / math.sqrt(_segment_sizes(data, ids, count))


@RaggedTensor._version_of(math.softmax)
def _softmax(logits: RaggedTensor, axis: Int) -> MaybeRagged:
    axis = -1 if axis is None else axis
    weights = math.exp(logits - arrays.stop_gradient(math.reduce_max(logits, axis, keepdims=True)))
    return weights / math.reduce_sum(weights, axis, keepdims=True)


@RaggedTensor._version_of(math.cumsum)
def _cumsum(x: RaggedTensor, axis: int, exclusive: bool, reverse: bool) -> RaggedTensor:
    totals = math.cumsum(x.to_tensor(), axis, exclusive, reverse)
    return x.with_flat_values(indexing.gather_nd(totals, x._coordinates()))


@RaggedTensor._version_of(linalg.matmul)
def _matmul(a: Any, b: Any, transpose_a: bool, transpose_b: bool, adjoint_a: bool, adjoint_b: bool, *rest: Any) -> Any:
    a, b = as_rows(a, getattr(b, "dtype", None)), as_rows(b, getattr(a, "dtype", None))
    flags, turns_a, turns_b = (
        (transpose_a, transpose_b, adjoint_a, adjoint_b),
        transpose_a or adjoint_a,
        transpose_b or adjoint_b,
    )
    if not isinstance(b, RaggedTensor) and b.shape.rank == 2 and not turns_a and a.flat_values.shape.rank > 1:
        return a.with_flat_values(linalg.matmul(a.flat_values, b, *flags, *rest))
    left, right = (x.to_tensor() if isinstance(x, RaggedTensor) else x for x in (a, b))
    product = linalg.matmul(left, right, *flags, *rest)
    if product.shape.rank == 2:
        return product
    if product.shape.rank != 3:
        return with_partitions(a, 1).with_values(
            _matmul(with_partitions(a, 1).values, with_partitions(b, 1).values, *flags, *rest)
        )
    heights, widths = _side(a, 2 if turns_a else 1), _side(b, 1 if turns_b else 2)
    rows = RaggedTensor.from_tensor(product, heights)
    if b.shape.sizes[1 if turns_b else 2] is not None:
        return rows
    return rows.with_values(RaggedTensor.from_tensor(rows.values, indexing.gather(widths, rows.value_rowids())))


def _side(matrices: MaybeRagged, axis: int) -> Tensor:
    """The number of rows (1) or of columns (2) of each matrix."""
    if (size := matrices.shape.sizes[axis]) is not None:
        return arrays.fill([count_rows(matrices)], np.int64(size))
    lengths = with_partitions(matrices, axis).row_lengths(axis)
    return flat_of(math.maximum(math.reduce_max(lengths, 1), 0) if axis == 2 else lengths)


@RaggedTensor._version_of(linalg.tensordot)
def _tensordot(a: RaggedTensor, b: TensorLike, axes: int | Sequence[Any]) -> RaggedTensor:
    """Over the last axis of a ragged tensor, which must be dense, as a layer does it."""
    last = axes == 1 or (not isinstance(axes, int) and np.ravel(axes[0]).tolist() in ([-1], [a.shape.rank - 1]))
    if isinstance(b, RaggedTensor) or not last or a.flat_values.shape.rank < 2:
        raise TypeError("tensordot takes a ragged tensor only first, and sums over its dense last axis.")
    return a.with_flat_values(linalg.tensordot(a.flat_values, b, axes if isinstance(axes, int) else [[-1], axes[1]]))
