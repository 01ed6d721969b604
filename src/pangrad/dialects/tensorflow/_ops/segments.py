"""Reductions over the rows that share an id, and counts."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core.errors import ShapeError
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.annotations import Alike, DTypeLike, Input, Int
from pangrad.dialects.tensorflow._framework.op import engine_dtype, op, require
from pangrad.dialects.tensorflow._framework.shapes import TensorShape, TensorSpec
from pangrad.dialects.tensorflow._framework.tensor import EagerTensor, Tensor
from pangrad.ops.checks import limits
from pangrad.ops.composites.segments import segment_reduce, segment_sizes


def highest(x: EagerTensor, least: int = 0) -> int:
    """The largest of some indices or lengths, which decides a size."""
    return max(ops.item(ops.max(x)), least) if ops.size(x) else least


def _spec(data: Tensor, segment_ids: Tensor, num_segments: int | None = None) -> TensorSpec:
    rank, count = segment_ids.shape.rank, num_segments if isinstance(num_segments, int) else None
    return TensorSpec(None if rank is None else TensorShape([count]).concatenate(data.shape[rank:]), data.dtype)


def _quotient_dtype(dtype: dtypes.DType) -> dtypes.DType:
    return dtype if not dtype.is_integer else dtypes.float32 if dtype.size <= 2 else dtypes.float64


def _mean_spec(data: Tensor, segment_ids: Tensor, num_segments: int | None) -> TensorSpec:
    return TensorSpec(_spec(data, segment_ids, num_segments).shape, _quotient_dtype(data.dtype))


def _divisors(data: EagerTensor, ids: EagerTensor, count: int) -> EagerTensor:
    return ops.maximum(segment_sizes(data, ids, count), 1)


def _mean(data: EagerTensor, ids: EagerTensor, count: int) -> EagerTensor:
    data = ops.astype(data, _quotient_dtype(data.dtype).numpy, copy=False)
    return ops.divide(segment_reduce(data, ids, count), _divisors(data, ids, count))


def _extreme(data: EagerTensor, ids: EagerTensor, count: int, mode: str) -> EagerTensor:
    return segment_reduce(data, ids, count, mode, limits(ops.dtype(data))[mode == "min"])


def _extreme_or_zero(data: EagerTensor, ids: EagerTensor, mode: str) -> Tensor:
    count = _count(ids)
    return ops.where(segment_sizes(data, ids, count), _extreme(data, ids, count, mode), 0)


def _count(ids: EagerTensor) -> int:
    """Of segments, whose ids must be sorted."""
    if ops.ndim(ids) != 1 or (ops.size(ids) and ops.item(ops.any(ops.less(ops.diff(ops.pad(ids, [(1, 0)])), 0)))):
        raise ShapeError("The segment ids must rise from 0 or more. Use an unsorted_segment function if they don't.")
    return highest(ids, -1) + 1


@op("UnsortedSegmentSum", result=_spec)
def unsorted_segment_sum(data: Input, segment_ids: Input, num_segments: Int, name: str | None = None) -> Tensor:
    """For each id below `num_segments`, the sum of the rows that have it. Rows with a negative id are left out."""
    return segment_reduce(data, segment_ids, num_segments)


@op("UnsortedSegmentProd", result=_spec)
def unsorted_segment_prod(data: Input, segment_ids: Input, num_segments: Int, name: str | None = None) -> Tensor:
    """For each id, the product of the rows that have it."""
    return segment_reduce(data, segment_ids, num_segments, "multiply", 1)


@op("UnsortedSegmentMean", result=_mean_spec)
def unsorted_segment_mean(data: Input, segment_ids: Input, num_segments: Int, name: str | None = None) -> Tensor:
    """For each id, the mean of the rows that have it, or 0 if none does."""
    return _mean(data, segment_ids, num_segments)


@op("UnsortedSegmentSqrt_N", result=_spec)
def unsorted_segment_sqrt_n(data: Input, segment_ids: Input, num_segments: Int, name: str | None = None) -> Tensor:
    """For each id, the sum of the rows that have it, over the square root of their number."""
    return ops.divide(
        segment_reduce(data, segment_ids, num_segments), ops.sqrt(_divisors(data, segment_ids, num_segments))
    )


@op("UnsortedSegmentMax", result=_spec)
def unsorted_segment_max(data: Input, segment_ids: Input, num_segments: Int, name: str | None = None) -> Tensor:
    """For each id, the maximum of the rows that have it, or the dtype's lowest value if none does."""
    return _extreme(data, segment_ids, num_segments, "max")


@op("UnsortedSegmentMin", result=_spec)
def unsorted_segment_min(data: Input, segment_ids: Input, num_segments: Int, name: str | None = None) -> Tensor:
    """For each id, the minimum of the rows that have it, or the dtype's highest value if none does."""
    return _extreme(data, segment_ids, num_segments, "min")


@op("SegmentSum", result=_spec)
def segment_sum(data: Input, segment_ids: Input, name: str | None = None) -> Tensor:
    """For each id, the sum of the rows that have it, or 0 if none does. The ids must be sorted."""
    return segment_reduce(data, segment_ids, _count(segment_ids))


@op("SegmentProd", result=_spec)
def segment_prod(data: Input, segment_ids: Input, name: str | None = None) -> Tensor:
    """For each id, the product of the rows that have it, or 1 if none does. The ids must be sorted."""
    return segment_reduce(data, segment_ids, _count(segment_ids), "multiply", 1)


@op("SegmentMean", result=_spec)
def segment_mean(data: Input, segment_ids: Input, name: str | None = None) -> Tensor:
    """For each id, the mean of the rows that have it, or 0 if none does. The ids must be sorted."""
    return ops.astype(_mean(data, segment_ids, _count(segment_ids)), ops.dtype(data), copy=False)


@op("SegmentMax", result=_spec)
def segment_max(data: Input, segment_ids: Input, name: str | None = None) -> Tensor:
    """For each id, the maximum of the rows that have it, or 0 if none does. The ids must be sorted."""
    return _extreme_or_zero(data, segment_ids, "max")


@op("SegmentMin", result=_spec)
def segment_min(data: Input, segment_ids: Input, name: str | None = None) -> Tensor:
    """For each id, the minimum of the rows that have it, or 0 if none does. The ids must be sorted."""
    return _extreme_or_zero(data, segment_ids, "min")


def _counts_spec(
    arr: Tensor, weights: Tensor | None, _low: Int, _high: Int, dtype: DTypeLike, axis: Int, _: bool
) -> TensorSpec:
    batch = arr.shape[:-1] if axis == -1 else TensorShape([])
    return TensorSpec(batch.concatenate([None]), dtype if weights is None else weights.dtype)


@op("Bincount", result=_counts_spec)
def bincount(
    arr: Input, weights: Input = None, minlength: Int = None, maxlength: Int = None, dtype: DTypeLike = dtypes.int32,
    name: str | None = None, axis: Int = None, binary_output: bool = False,
) -> Tensor:  # fmt: skip
    """How often each number from 0 up occurs, or the sum of its `weights`: in all or, with `axis=-1`, in each row."""
    if axis not in (None, 0, -1) or (binary_output and weights is not None):
        raise ValueError("bincount takes the axis 0 or -1, and `weights` or `binary_output` but not both.")
    require(ops.greater_equal(arr, 0), "The values to count must not be negative.")
    count = max(highest(arr, -1) + 1, minlength or 0)
    amounts = ops.ones_like(arr, dtype=engine_dtype(dtype)) if weights is None else weights
    batch = ops.shape(arr)[:-1] if axis == -1 else ()
    if batch:
        arr = ops.add(arr, ops.reshape(ops.arange(math.prod(batch)) * count, (*batch, 1)))
    counts = ops.reshape(segment_reduce(amounts, arr, math.prod(batch) * count), (*batch, count))
    return ops.slice_axis(ops.minimum(counts, 1) if binary_output else counts, -1, None, maxlength)


@op("ConfusionMatrix", result=lambda labels, predictions, count, weights, dtype: TensorSpec([count] * 2, dtype))
def confusion_matrix(
    labels: Input,
    predictions: Input,
    num_classes: Int = None,
    weights: Input = None,
    dtype: DTypeLike = dtypes.int32,
    name: str | None = None,
) -> Tensor:
    """How often each label, by row, met each prediction, by column."""
    indices = [ops.reshape(ops.astype(x, np.int64), -1) for x in (labels, predictions)]
    if ops.shape(indices[0]) != ops.shape(indices[1]):
        raise ShapeError(f"The labels, of shape {labels.shape}, don't match the predictions, of {predictions.shape}.")
    count = num_classes or max(highest(x) for x in indices) + 1
    empty = ops.as_class(ops.zeros((count, count), dtype=engine_dtype(dtype)), EagerTensor)
    return ops.scatter(empty, indices, 1 if weights is None else ops.reshape(weights, -1), mode="add", wrap=False)


@op("histogram_fixed_width_bins", gradient=False)
def histogram_fixed_width_bins(
    values: Alike, value_range: Alike, nbins: Int = 100, dtype: DTypeLike = dtypes.int32, name: str | None = None
) -> Tensor:
    """For each value, its place among `nbins` equal bins over the range. One outside gets the nearest bin."""
    low, high = ops.unstack(value_range)
    require(ops.less(low, high) & (nbins > 0), "A histogram needs a range that rises, and one bin or more.")
    scaled = (values - low) / (high - low) * nbins
    return ops.astype(ops.clip(ops.floor(scaled), 0, nbins - 1), engine_dtype(dtype))


@op("HistogramFixedWidth", result=lambda values, bounds, nbins, dtype: TensorSpec([nbins], dtype), gradient=False)
def histogram_fixed_width(
    values: Alike, value_range: Alike, nbins: Int = 100, dtype: DTypeLike = dtypes.int32, name: str | None = None
) -> Tensor:
    """How many values fall into each of the bins of `histogram_fixed_width_bins`."""
    bins: Any = histogram_fixed_width_bins(values, value_range, nbins)
    return segment_reduce(ops.ones_like(bins, dtype=engine_dtype(dtype)), bins, nbins)
