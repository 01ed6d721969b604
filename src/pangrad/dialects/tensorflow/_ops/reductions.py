"""Reductions over axes, and running sums."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TypedDict, Unpack

from pangrad import ops
from pangrad.core.dtypes import working
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.annotations import Alike, Axes, DTypeLike, Input, Int
from pangrad.dialects.tensorflow._framework.op import engine_dtype, op
from pangrad.dialects.tensorflow._framework.tensor import EagerTensor, Tensor
from pangrad.ops import statistics
from pangrad.ops.composites.pointwise import truncated_divide
from pangrad.ops.composites.selecting import neutral_value
from pangrad.ops.edges import masking_sqrt


class _Over(TypedDict, total=False):
    axis: int | tuple[int, ...] | None
    keepdims: bool


def axes_of(axis: Axes) -> int | tuple[int, ...] | None:
    return tuple(axis) if isinstance(axis, list) else axis


def in_working_precision(function: Callable[[EagerTensor], EagerTensor], x: EagerTensor) -> EagerTensor:
    """`function` of `x`, with 16-bit floats widened on the way."""
    return ops.astype(function(ops.astype(x, working(ops.dtype(x)), copy=False)), ops.dtype(x), copy=False)


def squared_size(x: EagerTensor) -> EagerTensor:
    """In the dtype of `x`. By parts, since a fused `x * conj(x)` would leave a rounding error as its imaginary part."""
    if x.dtype.is_complex:
        return ops.astype(ops.add(ops.square(ops.real(x)), ops.square(ops.imag(x))), ops.dtype(x))
    return ops.square(x)


def sum_of_squares(x: EagerTensor, **options: Unpack[_Over]) -> EagerTensor:
    return ops.sum(squared_size(x), **options)


def length(x: EagerTensor, **options: Unpack[_Over]) -> EagerTensor:
    """The Euclidean norm. Its gradient at 0 is NaN, unless it is masked."""
    return in_working_precision(lambda wide: masking_sqrt(sum_of_squares(wide, **options)), x)


def _variance(x: EagerTensor, **options: Unpack[_Over]) -> EagerTensor:
    if x.dtype.is_complex:
        return ops.add(ops.var(ops.real(x), **options), ops.var(ops.imag(x), **options))
    return ops.var(x, **options)


def _extreme(function: Callable[..., EagerTensor], mode: str, x: EagerTensor, **options: Unpack[_Over]) -> EagerTensor:
    if ops.size(x) == 0:
        return ops.full_like(ops.astype(ops.sum(x, **options), ops.dtype(x)), neutral_value(mode, ops.dtype(x)))
    return function(x, **options)


def _truncated_mean(x: EagerTensor, **options: Unpack[_Over]) -> EagerTensor:
    total, count = ops.sum(x, **options), ops.maximum(ops.sum(ops.ones_like(x), **options), 1)
    return ops.astype(truncated_divide(total, count), ops.dtype(x))


@op("Sum")
def reduce_sum(input_tensor: Input, axis: Axes = None, keepdims: bool = False, name: str | None = None) -> Tensor:
    """The sum over `axis`: one axis, a list of them, or by default all. With `keepdims` they stay, with size 1.

    >>> tf.reduce_sum([[1, 2], [3, 4]], axis=0).numpy()
    array([4, 6], dtype=int32)
    """
    total = ops.sum(input_tensor, axis=axes_of(axis), keepdims=bool(keepdims))
    return ops.astype(total, input_tensor._spec.dtype, copy=False)


@op("Prod")
def reduce_prod(input_tensor: Input, axis: Axes = None, keepdims: bool = False, name: str | None = None) -> Tensor:
    """The product over `axis`, or over all axes."""
    total = ops.prod(input_tensor, axis=axes_of(axis), keepdims=bool(keepdims))
    return ops.astype(total, ops.dtype(input_tensor), copy=False)


@op("Mean")
def reduce_mean(input_tensor: Input, axis: Axes = None, keepdims: bool = False, name: str | None = None) -> Tensor:
    """The mean over `axis`, or over all axes. That of integers is rounded toward zero."""
    mean: Callable[..., Tensor] = _truncated_mean if input_tensor._spec.dtype.kind in "iu" else ops.mean
    return mean(input_tensor, axis=axes_of(axis), keepdims=bool(keepdims))


@op("Max")
def reduce_max(input_tensor: Input, axis: Axes = None, keepdims: bool = False, name: str | None = None) -> Tensor:
    """The largest element over `axis`, or over all axes."""
    return _extreme(ops.max, "max", input_tensor, axis=axes_of(axis), keepdims=bool(keepdims))


@op("Min")
def reduce_min(input_tensor: Input, axis: Axes = None, keepdims: bool = False, name: str | None = None) -> Tensor:
    """The smallest element over `axis`, or over all axes."""
    return _extreme(ops.min, "min", input_tensor, axis=axes_of(axis), keepdims=bool(keepdims))


@op("Any")
def reduce_any(input_tensor: Input, axis: Axes = None, keepdims: bool = False, name: str | None = None) -> Tensor:
    """Whether any element is true, over `axis` or over all axes."""
    return ops.any(input_tensor, axis=axes_of(axis), keepdims=bool(keepdims))


@op("All")
def reduce_all(input_tensor: Input, axis: Axes = None, keepdims: bool = False, name: str | None = None) -> Tensor:
    """Whether every element is true, over `axis` or over all axes."""
    return ops.all(input_tensor, axis=axes_of(axis), keepdims=bool(keepdims))


@op("Variance")
def reduce_variance(input_tensor: Input, axis: Axes = None, keepdims: bool = False, name: str | None = None) -> Tensor:
    """The mean squared distance from the mean, over `axis` or over all axes."""
    return _variance(input_tensor, axis=axes_of(axis), keepdims=bool(keepdims))


@op("Std")
def reduce_std(input_tensor: Input, axis: Axes = None, keepdims: bool = False, name: str | None = None) -> Tensor:
    """The square root of `reduce_variance`."""
    if input_tensor.dtype.size == 2:  # whose variance may overflow
        return ops.std(input_tensor, axis=axes_of(axis), keepdims=bool(keepdims))
    return masking_sqrt(_variance(input_tensor, axis=axes_of(axis), keepdims=bool(keepdims)))


@op("ReduceLogSumExp")
def reduce_logsumexp(input_tensor: Input, axis: Axes = None, keepdims: bool = False, name: str | None = None) -> Tensor:
    """`log(reduce_sum(exp(x)))`, without overflow."""
    return ops.logsumexp(input_tensor, axis=axes_of(axis), keepdims=bool(keepdims))


@op("EuclideanNorm")
def reduce_euclidean_norm(
    input_tensor: Input, axis: Axes = None, keepdims: bool = False, name: str | None = None
) -> Tensor:
    """The square root of the sum of squares, over `axis` or over all axes."""
    return length(input_tensor, axis=axes_of(axis), keepdims=bool(keepdims))


@op("CountNonzero", moves=True)
def count_nonzero(
    input: Alike,
    axis: Axes = None,
    keepdims: bool | None = None,
    dtype: DTypeLike = dtypes.int64,
    name: str | None = None,
) -> Tensor:
    """How many elements are not zero or the empty string, over `axis` or over all axes."""
    return ops.astype(ops.count_nonzero(input, axis=axes_of(axis), keepdims=bool(keepdims)), engine_dtype(dtype))


def _without_nan(x: EagerTensor, instead: float) -> EagerTensor:
    return ops.where(ops.isnan(x), instead, x) if x.dtype.is_floating else x


@op("ArgMax")
def argmax(input: Input, axis: Int = None, output_type: DTypeLike = dtypes.int64, name: str | None = None) -> Tensor:
    """The place of the first largest element along `axis`, by default axis 0."""
    return ops.astype(ops.argmax(_without_nan(input, -math.inf), axis=axis or 0), engine_dtype(output_type), copy=False)


@op("ArgMin")
def argmin(input: Input, axis: Int = None, output_type: DTypeLike = dtypes.int64, name: str | None = None) -> Tensor:
    """The place of the first smallest element along `axis`, by default axis 0."""
    return ops.astype(ops.argmin(_without_nan(input, math.inf), axis=axis or 0), engine_dtype(output_type), copy=False)


def _running(function: Callable[..., EagerTensor], x: EagerTensor, axis: int, exclusive: bool, reverse: bool) -> Tensor:
    x = ops.flip(x, axis=axis) if reverse else x
    totals = function(x, axis=axis, dtype=ops.dtype(x), include_initial=exclusive)
    totals = ops.slice_axis(totals, axis, None, -1) if exclusive else totals
    return ops.flip(totals, axis=axis) if reverse else totals


@op("Cumsum", result=lambda x, *_: x)
def cumsum(x: Input, axis: Int = 0, exclusive: bool = False, reverse: bool = False, name: str | None = None) -> Tensor:
    """Running sums along an axis: without each element itself if `exclusive`, and from the end if `reverse`."""
    return _running(ops.cumulative_sum, x, axis, exclusive, reverse)


@op("Cumprod", result=lambda x, *_: x)
def cumprod(x: Input, axis: Int = 0, exclusive: bool = False, reverse: bool = False, name: str | None = None) -> Tensor:
    """Running products along an axis: without each element itself if `exclusive`, and from the end if `reverse`."""
    return _running(ops.cumulative_prod, x, axis, exclusive, reverse)


@op("CumulativeLogsumexp", result=lambda x, *_: x)
def cumulative_logsumexp(
    x: Input, axis: Int = 0, exclusive: bool = False, reverse: bool = False, name: str | None = None
) -> Tensor:
    """`log(cumsum(exp(x)))`, without overflow."""
    x = ops.flip(x, axis=axis) if reverse else x
    totals = statistics.cumulative_logsumexp(x, axis=axis)
    if exclusive:
        lowest = ops.full_like(ops.slice_axis(x, axis, None, 1), x.dtype.min)
        totals = ops.concat([lowest, ops.slice_axis(totals, axis, None, -1)], axis=axis)
    return ops.flip(totals, axis=axis) if reverse else totals
