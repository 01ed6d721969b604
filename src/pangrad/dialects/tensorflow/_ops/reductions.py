"""Reductions over axes and over segments, and running sums."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core.dtypes import working
from pangrad.core.errors import ShapeError
from pangrad.core.host import peek
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.op import Input, engine_dtype, op
from pangrad.dialects.tensorflow._framework.shapes import TensorSpec
from pangrad.dialects.tensorflow._framework.tensor import from_array
from pangrad.ops.edges import masking_sqrt

__all__ = [
    "argmax", "argmin", "bincount", "confusion_matrix", "count_nonzero", "cumprod", "cumsum", "reduce_all",
    "reduce_any", "reduce_euclidean_norm", "reduce_logsumexp", "reduce_max", "reduce_mean", "reduce_min", "reduce_prod",
    "reduce_std", "reduce_sum", "reduce_variance", "segment_max", "segment_mean", "segment_min", "segment_prod",
    "segment_sum", "unsorted_segment_max", "unsorted_segment_mean", "unsorted_segment_min", "unsorted_segment_prod",
    "unsorted_segment_sqrt_n", "unsorted_segment_sum",
]  # fmt: skip


def axes_of(axis: Any) -> Any:
    return tuple(axis) if isinstance(axis, list) else axis


def _reduction(name: str, type_name: str, function: Callable[..., Any]) -> Any:
    def body(input_tensor: Input, axis: Any = None, keepdims: Any = False) -> Any:
        return function(input_tensor, axis=axes_of(axis), keepdims=bool(keepdims))

    body.__name__ = body.__qualname__ = name
    return op(type_name)(body)


def _same_dtype(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda x, **options: ops.astype(function(x, **options), ops.dtype(x), copy=False)


def _mean(x: Any, **options: Any) -> Any:
    if ops.dtype(x).kind in "iu":  # truncated
        total, count = ops.sum(x, **options), ops.maximum(ops.sum(ops.ones_like(x), **options), 1)
        return ops.astype(ops.floor_divide(ops.subtract(total, ops.fmod(total, count)), count), ops.dtype(x))
    return ops.mean(x, **options)


def in_working_precision(function: Callable[[Any], Any], x: Any) -> Any:
    """`function` of `x`, with 16-bit floats widened on the way."""
    return ops.astype(function(ops.astype(x, working(ops.dtype(x)), copy=False)), ops.dtype(x), copy=False)


def sum_of_squares(x: Any, **options: Any) -> Any:
    return ops.sum(ops.multiply(x, ops.conj(x)) if x.dtype.is_complex else ops.square(x), **options)


def length(x: Any, **options: Any) -> Any:
    """The Euclidean norm. Its gradient at 0 is NaN, unless it is masked."""
    return in_working_precision(lambda wide: masking_sqrt(sum_of_squares(wide, **options)), x)


def _variance(x: Any, **options: Any) -> Any:
    if x.dtype.is_complex:
        return ops.add(ops.var(ops.real(x), **options), ops.var(ops.imag(x), **options))
    return ops.var(x, **options)


def _deviation(x: Any, **options: Any) -> Any:
    if x.dtype.size == 2:  # whose variance may overflow
        return ops.std(x, **options)
    return masking_sqrt(_variance(x, **options))


def _extreme(function: Callable[..., Any], lowest: bool) -> Callable[..., Any]:
    def reduce(x: Any, **options: Any) -> Any:
        if ops.size(x) == 0:
            return ops.full_like(ops.astype(ops.sum(x, **options), ops.dtype(x)), _identity(x, lowest, infinite=True))
        return function(x, **options)

    return reduce


def _identity(x: Any, lowest: bool, infinite: bool = False) -> Any:
    if infinite and x.dtype.is_floating:
        return -math.inf if lowest else math.inf
    return np.asarray(x.dtype.min if lowest else x.dtype.max).item()


reduce_sum = _reduction("reduce_sum", "Sum", _same_dtype(ops.sum))
reduce_prod = _reduction("reduce_prod", "Prod", _same_dtype(ops.prod))
reduce_mean = _reduction("reduce_mean", "Mean", _mean)
reduce_max = _reduction("reduce_max", "Max", _extreme(ops.max, True))
reduce_min = _reduction("reduce_min", "Min", _extreme(ops.min, False))
reduce_any = _reduction("reduce_any", "Any", ops.any)
reduce_all = _reduction("reduce_all", "All", ops.all)
reduce_std = _reduction("reduce_std", "Std", _deviation)
reduce_variance = _reduction("reduce_variance", "Variance", _variance)
reduce_logsumexp = _reduction("reduce_logsumexp", "ReduceLogSumExp", ops.logsumexp)
reduce_euclidean_norm = _reduction("reduce_euclidean_norm", "EuclideanNorm", length)


@op("CountNonzero")
def count_nonzero(
    input: Input, axis: Any = None, keepdims: Any = None, dtype: Any = dtypes.int64, name: str | None = None
) -> Any:
    return ops.astype(ops.count_nonzero(input, axis=axes_of(axis), keepdims=bool(keepdims)), engine_dtype(dtype))


def _without_nan(x: Any, instead: float) -> Any:
    return ops.where(ops.isnan(x), instead, x) if x.dtype.is_floating else x


@op("ArgMax")
def argmax(input: Input, axis: Any = None, output_type: Any = dtypes.int64, name: str | None = None) -> Any:
    return ops.astype(ops.argmax(_without_nan(input, -math.inf), axis=axis or 0), engine_dtype(output_type), copy=False)


@op("ArgMin")
def argmin(input: Input, axis: Any = None, output_type: Any = dtypes.int64, name: str | None = None) -> Any:
    return ops.astype(ops.argmin(_without_nan(input, math.inf), axis=axis or 0), engine_dtype(output_type), copy=False)


def _running(name: str, function: Callable[..., Any]) -> Any:
    def body(x: Input, axis: int = 0, exclusive: bool = False, reverse: bool = False) -> Any:
        x = ops.flip(x, axis=axis) if reverse else x
        totals = function(x, axis=axis, dtype=ops.dtype(x), include_initial=exclusive)
        totals = ops.slice_axis(totals, axis, None, -1) if exclusive else totals
        return ops.flip(totals, axis=axis) if reverse else totals

    body.__name__ = body.__qualname__ = name
    return op(name.capitalize(), result=lambda x, *_: x)(body)


cumsum, cumprod = _running("cumsum", ops.cumulative_sum), _running("cumprod", ops.cumulative_prod)


def _segments(data: Any, ids: Any, count: int, mode: str, start: Any) -> Any:
    """Rows with a negative id go to a spare segment, which is dropped."""
    rest = ops.shape(data)[ops.ndim(ids) :]
    if not ids.shape.is_compatible_with(ops.shape(data)[: ops.ndim(ids)]):
        raise ShapeError(
            f"The shape of the data, {ops.shape(data)}, must start with that of the ids, {ops.shape(ids)}."
        )
    ids = ops.reshape(ops.astype(ids, np.int64, copy=False), -1)
    places = ops.where(ops.less(ids, 0), 0, ops.add(ids, 1))
    totals = ops.full((count + 1, *rest), start, dtype=ops.dtype(data))
    return ops.slice_axis(
        ops.scatter(totals, [places], ops.reshape(data, (ops.size(ids), *rest)), mode=mode), 0, 1, None
    )


def _sum(data: Any, ids: Any, count: int) -> Any:
    return _segments(data, ids, count, "add", 0)


def _sizes(data: Any, ids: Any, count: int) -> Any:
    return ops.maximum(_sum(ops.ones_like(data), ids, count), 1)


def _segment_spec(data: Any, segment_ids: Any, num_segments: Any = None) -> TensorSpec:
    rank, count = segment_ids.shape.rank, num_segments if isinstance(num_segments, int) else None
    return TensorSpec(None if rank is None else [count] + data.shape[rank:], data.dtype)  # noqa: RUF005


def _quotient_dtype(dtype: Any) -> Any:
    return dtype if not dtype.is_integer else dtypes.float32 if dtype.size <= 2 else dtypes.float64


def _segment_ops(name: str, function: Callable[..., Any]) -> tuple[Any, Any]:
    def unsorted(data: Input, segment_ids: Input, num_segments: int) -> Any:
        if name == "mean" and data.dtype.is_integer:
            data = ops.astype(data, _quotient_dtype(data.dtype).numpy)
        return function(data, segment_ids, num_segments)

    def unsorted_spec(data: Any, segment_ids: Any, num_segments: Any) -> TensorSpec:
        spec = _segment_spec(data, segment_ids, num_segments)
        return TensorSpec(spec.shape, _quotient_dtype(spec.dtype)) if name == "mean" else spec

    def in_order(data: Input, segment_ids: Input) -> Any:
        ids = peek(segment_ids)
        if ids.ndim != 1 or (np.diff(ids, prepend=0) < 0).any():
            raise ShapeError(f"The segment ids must rise from 0 or more. Use unsorted_segment_{name} if they don't.")
        count = int(ids.max(initial=-1)) + 1
        totals = ops.astype(unsorted(data, segment_ids, count), ops.dtype(data), copy=False)
        if name in ("max", "min"):
            return ops.where(_sum(ops.ones_like(data), segment_ids, count), totals, 0)
        return totals

    unsorted.__name__, in_order.__name__ = f"unsorted_segment_{name}", f"segment_{name}"
    title = name.title()
    return op(f"UnsortedSegment{title}", result=unsorted_spec)(unsorted), op(f"Segment{title}", result=_segment_spec)(
        in_order
    )


unsorted_segment_sum, segment_sum = _segment_ops("sum", _sum)
unsorted_segment_prod, segment_prod = _segment_ops("prod", lambda x, ids, n: _segments(x, ids, n, "multiply", 1))
unsorted_segment_mean, segment_mean = _segment_ops("mean", lambda *args: ops.divide(_sum(*args), _sizes(*args)))
unsorted_segment_sqrt_n, _ = _segment_ops("sqrt_n", lambda *args: ops.divide(_sum(*args), ops.sqrt(_sizes(*args))))
unsorted_segment_max, segment_max = _segment_ops(
    "max", lambda x, ids, n: _segments(x, ids, n, "max", _identity(x, True))
)
unsorted_segment_min, segment_min = _segment_ops(
    "min", lambda x, ids, n: _segments(x, ids, n, "min", _identity(x, False))
)


def _counts_spec(rank: int, weights: Any, dtype: Any) -> TensorSpec:
    return TensorSpec([None] * rank, dtype if weights is None else weights.dtype)


@op("Bincount", result=lambda arr, weights, low, high, dtype: _counts_spec(1, weights, dtype))
def bincount(
    arr: Input,
    weights: Input = None,
    minlength: Any = None,
    maxlength: Any = None,
    dtype: Any = dtypes.int32,
    name: str | None = None,
) -> Any:
    amounts = None if weights is None else peek(weights).ravel()
    counts = np.bincount(peek(arr).ravel(), amounts, minlength or 0)[:maxlength]
    return from_array(counts, dtypes.as_dtype(dtype) if weights is None else weights.dtype)


@op("ConfusionMatrix", result=lambda labels, predictions, count, weights, dtype: TensorSpec([count] * 2, dtype))
def confusion_matrix(
    labels: Input,
    predictions: Input,
    num_classes: Any = None,
    weights: Input = None,
    dtype: Any = dtypes.int32,
    name: str | None = None,
) -> Any:
    indices = [ops.reshape(ops.astype(x, np.int64), -1) for x in (labels, predictions)]
    if ops.shape(indices[0]) != ops.shape(indices[1]):
        raise ShapeError(f"The labels, of shape {labels.shape}, don't match the predictions, of {predictions.shape}.")
    count = num_classes or max(int(peek(x).max(initial=0)) for x in indices) + 1
    empty = ops.zeros((count, count), dtype=engine_dtype(dtype))
    return ops.scatter(empty, indices, 1 if weights is None else ops.reshape(weights, -1), mode="add", wrap=False)
