"""The rarer reductions, running values, searches and counts."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.trees import Tree
from pangrad.dialects.mindspore._arguments import Axes, axes
from pangrad.dialects.mindspore._declaring import public
from pangrad.dialects.mindspore._tensor import Operand, Tensor, as_tensor, own
from pangrad.dialects.mindspore._types import DTypeLike
from pangrad.dialects.mindspore.ops import _math
from pangrad.ops import statistics
from pangrad.ops.composites import (
    pointwise,
    segments,
)
from pangrad.ops.composites import statistics as summaries


@public(method=True)
def aminmax(input: Tensor, *, axis: Axes = 0, keepdims: bool = False) -> tuple[Tensor, Tensor]:
    """The smallest values along an axis, and the largest. A NaN doesn't count."""
    low, high = (pointwise.nan_to_num(input, end, math.inf, -math.inf) for end in (math.inf, -math.inf))
    return _math.amin(low, axis, keepdims), _math.amax(high, axis, keepdims)


@public
def std_mean(input: Tensor, axis: Axes = None, ddof: int = 0, keepdims: bool = False) -> tuple[Tensor, Tensor]:
    """`std` and `mean`."""
    return _math.std(input, axis, ddof, keepdims), input.mean(axis, keepdims)


@public
def var_mean(input: Tensor, axis: Axes = None, ddof: int = 0, keepdims: bool = False) -> tuple[Tensor, Tensor]:
    """`var` and `mean`."""
    return _math.var(input, axis, ddof, keepdims), input.mean(axis, keepdims)


@public(method=True)
def nansum(input: Tensor, axis: Axes = None, keepdims: bool = False, *, dtype: DTypeLike | None = None) -> Tensor:
    """The sum of the elements that are not NaN."""
    return summaries.without_nan(input).sum(axis, dtype, keepdims)


@public(method=True)
def nanmean(input: Tensor, axis: Axes = None, keepdims: bool = False, *, dtype: DTypeLike | None = None) -> Tensor:
    """The mean of the elements that are not NaN."""
    return summaries.nanmean(input, axis=axes(axis), keepdims=keepdims).to(dtype or input.dtype)


@public(method=True)
def nanmedian(input: Tensor, axis: int = -1, keepdims: bool = False) -> tuple[Tensor, Tensor]:
    """`median` of the elements that are not NaN."""
    return statistics.lower_median(input, axis=axis, keepdims=keepdims, skip_nan=True)


@public(method=True)
def cov(
    input: Tensor, *, correction: int = 1, fweights: Tensor | None = None, aweights: Tensor | None = None
) -> Tensor:
    """The covariances of the rows, whose columns are observations with these frequencies and weights."""
    return summaries.cov(input, correction=correction, frequencies=fweights, weights=aweights)


@public(method=True)
def cummax(input: Tensor, axis: int) -> tuple[Tensor, Tensor]:
    """The largest value so far along an axis, and its place."""
    return statistics.cumulative_extreme(input, axis=axis)


@public(method=True)
def cummin(input: Tensor, axis: int) -> tuple[Tensor, Tensor]:
    """The smallest value so far along an axis, and its place as int32."""
    values, places = statistics.cumulative_extreme(input, axis=axis, largest=False)
    return values, places.to(dtypes.int32)


@public(method=True)
def logcumsumexp(input: Tensor, axis: int) -> Tensor:
    """`log(cumsum(exp(input)))`, without overflow."""
    return statistics.cumulative_logsumexp(input, axis=axis)


@public(method=True)
def diff(x: Tensor, n: int = 1, axis: int = -1, prepend: Tensor | None = None, append: Tensor | None = None) -> Tensor:
    """The differences between neighbours along an axis, taken `n` times over."""
    return summaries.differences(x, axis=axis, n=n, prepend=prepend, append=append)


@public
def trapz(y: Tensor, x: Tensor | None = None, *, dx: float = 1.0, dim: int = -1) -> Tensor:
    """The area under the line through the heights `y`, which stand at `x` or `dx` apart."""
    return summaries.trapezoid(y, x, dx=dx, axis=dim)


@public
def dist(input: Tensor, other: Tensor, p: float = 2) -> Tensor:
    """The `p`-norm of the difference."""
    return statistics.vector_norm(input - other, ord=p)


@public
def pdist(input: Tensor, p: float = 2.0) -> Tensor:
    """The `p`-norm distance within each pair of rows."""
    return statistics.distances_within(input, p)


@public(method=True)
def renorm(input: Tensor, p: float, axis: int, maxnorm: float) -> Tensor:
    """With each slice along an axis whose norm is above `maxnorm` scaled down to that."""
    return summaries.renorm(input, p, axis, maxnorm)


@public(method=True)
def histc(input: Tensor, bins: int = 100, min: float = 0.0, max: float = 0.0) -> Tensor:
    """The counts in equal bins from `min` to `max`, or over all the values."""
    return summaries.histogram_counts(input.to(dtypes.float64), bins, min, max).to(input.dtype)


@public
def searchsorted(
    sorted_sequence: Tensor, values: Operand, *, out_int32: bool = False, right: bool = False, side: str | None = None,
    sorter: Tensor | None = None,
) -> Tensor:  # fmt: skip
    """Where each value would go in its sorted row: before its equals, or if `right` after them."""
    rows = sorted_sequence if sorter is None else ops.take_along_axis(sorted_sequence, sorter, axis=-1)
    places = ops.searchsorted(rows, as_tensor(values), side="right" if right or side == "right" else "left")
    return own(places).to(dtypes.int32 if out_int32 else dtypes.int64)


@public
def bucketize(input: Tensor, boundaries: Sequence[float], *, right: bool = False) -> Tensor:
    """How many of the rising `boundaries` lie below each element, or if `right` at or below."""
    return searchsorted(Tensor(list(boundaries)), input, out_int32=True, right=right)


@public(method=True)
def msort(input: Tensor) -> Tensor:
    """The values in order along the first axis."""
    return ops.sort(input, axis=0)


@public(method=True)
def unique_consecutive(
    input: Tensor, return_inverse: bool = False, return_counts: bool = False, dim: int | None = None
) -> Tree:
    """The first of each run of equal elements or slices; and perhaps each one's run, and the runs' lengths."""
    values, inverse, counts = statistics.runs(input.ravel() if dim is None else ops.moveaxis(input, dim, 0))
    values, inverse = (values, inverse.reshape(input.shape)) if dim is None else (ops.moveaxis(values, 0, dim), inverse)
    extras = [*[inverse] * return_inverse, *[counts] * return_counts]
    return (values, *extras) if extras else values


@public
def intopk(x1: Tensor, x2: Tensor, k: int) -> Tensor:
    """Whether the score of each label `x2` is among the `k` highest of its row."""
    return ops.sum(x1 > ops.take_along_axis(x1, x2[:, None], axis=1), axis=1) < k


def _by_segment(x: Tensor, ids: Tensor, count: int, mode: str) -> Tensor:
    limits = np.finfo(ops.dtype(x)) if x.is_floating_point() else np.iinfo(ops.dtype(x))
    start = {"max": limits.min, "min": limits.max, "multiply": 1}[mode]
    return segments.segment_reduce(x, ids, int(count), mode, np.asarray(start).item())


@public(method=True)
def unsorted_segment_max(x: Tensor, segment_ids: Tensor, num_segments: int) -> Tensor:
    """The largest of the rows of each id; for an id without rows, the least number of the type."""
    return _by_segment(x, segment_ids, num_segments, "max")


@public(method=True)
def unsorted_segment_min(x: Tensor, segment_ids: Tensor, num_segments: int) -> Tensor:
    """The smallest of the rows of each id; for an id without rows, the greatest number of the type."""
    return _by_segment(x, segment_ids, num_segments, "min")


@public(method=True)
def unsorted_segment_prod(x: Tensor, segment_ids: Tensor, num_segments: int) -> Tensor:
    """The product of the rows of each id."""
    return _by_segment(x, segment_ids, num_segments, "multiply")
