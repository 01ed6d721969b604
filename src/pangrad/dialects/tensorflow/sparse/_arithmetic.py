"""Sums, products and reductions of sparse tensors."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from pangrad.dialects.tensorflow import math
from pangrad.dialects.tensorflow._framework import basics, dtypes
from pangrad.dialects.tensorflow._framework.annotations import Axes, DTypeLike, Float, Int, TensorLike
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._ops import arrays, indexing, linalg, scattering
from pangrad.dialects.tensorflow.errors import InvalidArgumentError
from pangrad.dialects.tensorflow.sparse._arranging import longs, retain, rows_of
from pangrad.dialects.tensorflow.sparse._tensor import SparseTensor, as_sparse, grouped, to_dense

Segmented = Callable[[Tensor, Tensor, Int], Tensor]


def _merged(x: SparseTensor, combine: Segmented = math.unsorted_segment_sum) -> SparseTensor:
    """With the values that share an index combined."""
    indices, groups = grouped(x.indices)
    return x._keeping(indices, combine(x.values, groups, arrays.shape(indices)[0]))


def _aligned(a: SparseTensor, b: SparseTensor) -> tuple[SparseTensor, Tensor]:
    """`a` and the values of `b`, both at all the indices that either has."""
    a, b = as_sparse(a), as_sparse(b)
    if not a.shape.is_compatible_with(b.shape):
        raise InvalidArgumentError(f"The operands' shapes do not match: {a.shape} and {b.shape}.")
    indices, groups = grouped(arrays.concat([a.indices, b.indices], 0))
    count, first = arrays.shape(indices)[0], arrays.size(a.values)
    spread = math.unsorted_segment_sum
    return a._keeping(indices, spread(a.values, groups[:first], count)), spread(b.values, groups[first:], count)


@public
def add(a: TensorLike, b: TensorLike, threshold: Float = 0) -> Any:
    """The sum: dense if either is, and otherwise sparse, without the values whose size is below `threshold`."""
    if isinstance(a, SparseTensor) and isinstance(b, SparseTensor):
        x, other = _aligned(a, b)
        total = x.with_values(x.values + other)
        return retain(total, abs(total.values) >= threshold)
    sparse, dense = (a, b) if isinstance(a, SparseTensor) else (as_sparse(b), a)
    dense = arrays.ensure_shape(basics.convert_to_tensor(dense, sparse.dtype), sparse.shape)
    return scattering.tensor_scatter_nd_add(dense, sparse.indices, sparse.values)


@public
def maximum(sp_a: SparseTensor, sp_b: SparseTensor, name: str | None = None) -> SparseTensor:
    """The larger of each pair of elements, of which an absent one is 0."""
    x, other = _aligned(sp_a, sp_b)
    return x.with_values(math.maximum(x.values, other))


@public
def minimum(sp_a: SparseTensor, sp_b: SparseTensor, name: str | None = None) -> SparseTensor:
    """The smaller of each pair of elements, of which an absent one is 0."""
    x, other = _aligned(sp_a, sp_b)
    return x.with_values(math.minimum(x.values, other))


def _reduced(
    combine: Segmented, x: SparseTensor, axis: Axes, keepdims: bool | None, as_sparse_tensor: bool
) -> Tensor | SparseTensor:
    rank = x.shape.rank
    kept = np.full(rank, axis is not None)
    kept[np.array([] if axis is None else axis, int)] = False
    factors, places = kept.astype(np.int64), np.flatnonzero(kept)
    result = _merged(SparseTensor(x.indices * factors, x.values, x.dense_shape * factors + (1 - factors)), combine)
    sizes = result.dense_shape if keepdims else indexing.gather(result.dense_shape, places)
    if not as_sparse_tensor:
        return arrays.reshape(to_dense(result, validate_indices=False), sizes)
    return result if keepdims else SparseTensor(indexing.gather(result.indices, places, axis=1), result.values, sizes)


@public
def reduce_sum(
    sp_input: SparseTensor, axis: Axes = None, keepdims: bool | None = None, output_is_sparse: bool = False,
    name: str | None = None,
) -> Any:  # fmt: skip
    """The sum over `axis`, or over all axes."""
    return _reduced(math.unsorted_segment_sum, as_sparse(sp_input), axis, keepdims, output_is_sparse)


@public
def reduce_max(
    sp_input: SparseTensor, axis: Axes = None, keepdims: bool | None = None, output_is_sparse: bool = False,
    name: str | None = None,
) -> Any:  # fmt: skip
    """The largest of the values that are present over `axis`, or 0 where none is."""
    return _reduced(math.unsorted_segment_max, as_sparse(sp_input), axis, keepdims, output_is_sparse)


@public
def softmax(sp_input: SparseTensor, name: str | None = None) -> SparseTensor:
    """The softmax along the last axis, of the values that are present."""
    x = _merged(as_sparse(sp_input))
    rows, groups = grouped(x.indices[:, :-1])
    count = arrays.shape(rows)[0]
    peaks = arrays.stop_gradient(math.unsorted_segment_max(x.values, groups, count))
    weights = math.exp(x.values - indexing.gather(peaks, groups))
    return x.with_values(weights / indexing.gather(math.unsorted_segment_sum(weights, groups, count), groups))


@public
def sparse_dense_matmul(
    sp_a: TensorLike, b: TensorLike, adjoint_a: bool = False, adjoint_b: bool = False, name: str | None = None
) -> Tensor:
    """The matrix product of a sparse and a dense matrix, in either order."""
    if isinstance(b, SparseTensor) and not isinstance(sp_a, SparseTensor):
        return linalg.adjoint(sparse_dense_matmul(b, sp_a, not adjoint_b, not adjoint_a))
    a, dense = as_sparse(sp_a), linalg.adjoint(b) if adjoint_b else basics.convert_to_tensor(b)
    shape = a.shape[::-1] if adjoint_a else a.shape
    if adjoint_a:
        a = SparseTensor(a.indices[:, ::-1], math.conj(a.values), a.dense_shape[::-1])
    if not shape[1:].is_compatible_with(dense.shape[:1]):
        raise InvalidArgumentError(f"Cannot multiply matrices of shapes {shape} and {dense.shape}.")
    terms = a.values[:, None] * indexing.gather(dense, a.indices[:, 1])
    product = math.unsorted_segment_sum(terms, a.indices[:, 0], a.dense_shape[0], name)
    product.set_shape(shape[:1].concatenate([None]))
    return product


def _of_rows(combine: Segmented, data: TensorLike, indices: TensorLike, ids: TensorLike, count: Int) -> Tensor:
    ids = basics.convert_to_tensor(ids)
    count = math.maximum(math.reduce_max(ids), -1) + 1 if count is None else count
    return combine(indexing.gather(data, indices), ids, count)


@public(hints=("sparse_gradient",))
def segment_sum(
    data: TensorLike, indices: TensorLike, segment_ids: TensorLike, num_segments: Int = None, name: str | None = None,
    sparse_gradient: bool = False,
) -> Tensor:  # fmt: skip
    """For each segment, the sum of the rows of `data` that its `indices` name."""
    return _of_rows(math.unsorted_segment_sum, data, indices, segment_ids, num_segments)


@public(hints=("sparse_gradient",))
def segment_mean(
    data: TensorLike, indices: TensorLike, segment_ids: TensorLike, num_segments: Int = None, name: str | None = None,
    sparse_gradient: bool = False,
) -> Tensor:  # fmt: skip
    """For each segment, the mean of the rows of `data` that its `indices` name."""
    return _of_rows(math.unsorted_segment_mean, data, indices, segment_ids, num_segments)


@public(hints=("sparse_gradient",))
def segment_sqrt_n(
    data: TensorLike, indices: TensorLike, segment_ids: TensorLike, num_segments: Int = None, name: str | None = None,
    sparse_gradient: bool = False,
) -> Tensor:  # fmt: skip
    """Like `segment_sum`, over the square root of the number of rows."""
    return _of_rows(math.unsorted_segment_sqrt_n, data, indices, segment_ids, num_segments)


def _flat(x: TensorLike) -> Tensor:
    return x.values if isinstance(x, SparseTensor) else arrays.reshape(getattr(x, "flat_values", x), [-1])


@public
def bincount(
    values: TensorLike, weights: TensorLike | None = None, axis: int | None = 0, minlength: Int = None,
    maxlength: Int = None, binary_output: bool = False, name: str | None = None,
) -> SparseTensor:  # fmt: skip
    """How often each number occurs, or the sum of its `weights`: in all or, with `axis=-1`, in each row."""
    if axis not in (None, 0, -1) or (binary_output and weights is not None):
        raise ValueError("bincount takes the axis 0 or -1, and `weights` or `binary_output` but not both.")
    ids, source = longs(_flat(values)), values if basics.is_tensor(values) else basics.convert_to_tensor(values)
    size = math.maximum(math.reduce_max(ids), longs(minlength or 0) - 1) + 1
    size = size if maxlength is None else math.minimum(size, longs(maxlength))
    indices, sizes = ids[:, None], [size]
    if axis == -1 and source.shape.rank == 2:  # type: ignore[union-attr]
        splits = rows_of(source)[1]
        rows = arrays.repeat(arrays.range(arrays.size(splits, dtypes.int64) - 1), splits[1:] - splits[:-1], 0)
        indices, sizes = basics.stack([rows, ids], 1), [arrays.size(splits, dtypes.int64) - 1, size]
    each = SparseTensor(indices, arrays.ones_like(_flat(values)) if weights is None else _flat(weights), sizes)
    return _merged(retain(each, ids < size), math.unsorted_segment_max if binary_output else math.unsorted_segment_sum)


@SparseTensor._version_of(math.bincount)
def dense_bincount(
    arr: TensorLike,
    weights: TensorLike | None,
    minlength: Int,
    maxlength: Int,
    dtype: DTypeLike,
    axis: int | None,
    binary_output: bool,
) -> Tensor:
    counts = to_dense(bincount(arr, weights, axis, minlength, maxlength, binary_output))
    return arrays.cast(counts, dtype) if weights is None else counts
