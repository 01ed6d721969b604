"""The rarer reductions, counts, searches and sets."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from pangrad import ops
from pangrad.core.trees import Tree
from pangrad.dialects.mindspore._arguments import Axes, sizes
from pangrad.dialects.mindspore._declaring import public
from pangrad.dialects.mindspore._tensor import Operand, Tensor
from pangrad.dialects.mindspore._types import DTypeLike
from pangrad.dialects.mindspore.numpy._common import as_type, asarray
from pangrad.dialects.mindspore.numpy._mathematics import inexact
from pangrad.dialects.mindspore.ops import _arrays, _math, _statistics
from pangrad.ops import statistics
from pangrad.ops.composites import statistics as summaries

Bins = int | Sequence[float] | Tensor
Span = Sequence[float] | None


@public
def average(x: Tensor, axis: Axes = None, weights: Tensor | None = None, returned: bool = False) -> Tree:
    """The weighted mean, and if `returned` the sum of the weights. A vector of them lies along the axis."""
    x = inexact(x)
    if weights is not None and weights.shape != x.shape:
        weights = ops.moveaxis(weights.reshape(-1, *[1] * (x.ndim - 1)), 0, sizes(axis)[0])
    weights = ops.ones_like(x) if weights is None else ops.broadcast_to(weights, x.shape)
    total = weights.sum(axis)
    return ((x * weights).sum(axis) / total, total) if returned else (x * weights).sum(axis) / total


@public
def count_nonzero(x: Tensor, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """How many elements along the axes are not zero."""
    return _math.count_nonzero(x, axis, keepdims)


@public
def sometrue(a: Tensor, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """Whether some element along the axes is true."""
    return _math.any(a, axis, keepdims)


@public
def ptp(x: Tensor, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """The largest values less the smallest."""
    return x.ptp(axis, keepdims)


@public
def cumprod(a: Tensor, axis: int | None = None, dtype: DTypeLike | None = None) -> Tensor:
    """The running products along an axis, or of the flattened tensor."""
    return _math.cumprod(a.ravel() if axis is None else a, axis or 0, dtype)


@public
def nansum(a: Tensor, axis: Axes = None, dtype: DTypeLike | None = None, keepdims: bool = False) -> Tensor:
    """The sum of the elements that are not NaN."""
    return _statistics.nansum(a, axis, keepdims, dtype=dtype)


@public
def nancumsum(a: Tensor, axis: int | None = None, dtype: DTypeLike | None = None) -> Tensor:
    """The running sums, in which a NaN counts as 0."""
    return summaries.without_nan(a).cumsum(axis, dtype)


@public
def nanmean(a: Tensor, axis: Axes = None, dtype: DTypeLike | None = None, keepdims: bool = False) -> Tensor:
    """The mean of the elements that are not NaN."""
    return _statistics.nanmean(inexact(a), axis, keepdims, dtype=dtype)


@public
def nanvar(
    a: Tensor, axis: Axes = None, dtype: DTypeLike | None = None, ddof: int = 0, keepdims: bool = False
) -> Tensor:
    """The variance of the elements that are not NaN."""
    squares = nansum((a - nanmean(a, axis, keepdims=True)) ** 2, axis, keepdims=keepdims)
    return as_type(squares / (count_nonzero(a == a, axis, keepdims) - ddof), dtype)


@public
def nanstd(
    a: Tensor, axis: Axes = None, dtype: DTypeLike | None = None, ddof: int = 0, keepdims: bool = False
) -> Tensor:
    """The standard deviation of the elements that are not NaN."""
    return as_type(ops.sqrt(nanvar(a, axis, None, ddof, keepdims)), dtype)


@public
def nanmax(a: Tensor, axis: Axes = None, dtype: DTypeLike | None = None, keepdims: bool = False) -> Tensor:
    """The largest of the elements that are not NaN, or NaN if all are."""
    a = asarray(a)
    if not a.is_floating_point():
        return as_type(_math.amax(a, axis, keepdims), dtype)
    largest = _math.amax(ops.where(a == a, a, -math.inf), axis, keepdims)
    return as_type(ops.where(_math.any(a == a, axis, keepdims), largest, math.nan), dtype)


@public
def nanmin(a: Tensor, axis: Axes = None, dtype: DTypeLike | None = None, keepdims: bool = False) -> Tensor:
    """The smallest of the elements that are not NaN, or NaN if all are."""
    a = asarray(a)
    return as_type(-nanmax(-a, axis, None, keepdims) if a.is_floating_point() else a.amin(axis, keepdims), dtype)


def _variables(m: Tensor, y: Tensor | None, rowvar: bool) -> Tensor:
    parts = (inexact(x) for x in (m, y) if x is not None)
    return _arrays.vstack([x if rowvar else x.T for x in parts])


@public
def cov(
    m: Tensor, y: Tensor | None = None, rowvar: bool = True, bias: bool = False, ddof: int | None = None,
    fweights: Tensor | None = None, aweights: Tensor | None = None, dtype: DTypeLike | None = None,
) -> Tensor:  # fmt: skip
    """The covariances of the rows of `m` and `y`, or without `rowvar` of their columns."""
    correction = int(not bias) if ddof is None else ddof
    found = _statistics.cov(_variables(m, y, rowvar), correction=correction, fweights=fweights, aweights=aweights)
    return as_type(found, dtype)


@public
def corrcoef(x: Tensor, y: Tensor | None = None, rowvar: bool = True, dtype: DTypeLike | None = None) -> Tensor:
    """The correlations of the rows of `x` and `y`, or without `rowvar` of their columns."""
    return as_type(summaries.corrcoef(_variables(x, y, rowvar)), dtype)


@public
def bincount(x: Tensor, weights: Tensor | None = None, minlength: int = 0, length: int | None = None) -> Tensor:
    """How often each integer from 0 occurs, or the sum of its weights; for just `length` of them if that is given."""
    return _math.bincount(asarray(x), weights, length or minlength)[:length]


@public
def histogram(
    a: Tensor, bins: Bins = 10, range: Span = None, weights: Tensor | None = None, density: bool = False
) -> tuple[Tensor, Tensor]:
    """The counts in so many equal bins, or between the given edges; and the edges."""
    counts, (edges,) = histogramdd(asarray(a).reshape(-1, 1), [bins], [range], weights, density)
    return counts, edges


@public
def histogram_bin_edges(a: Tensor, bins: Bins = 10, range: Span = None, weights: Tensor | None = None) -> Tensor:
    """The edges that `histogram` gives."""
    return histogram(a, bins, range, weights)[1]


@public
def histogramdd(
    sample: Tensor, bins: int | Sequence[Bins] = 10, range: Sequence[Span] | None = None, weights: Tensor | None = None,
    density: bool = False,
) -> tuple[Tensor, list[Tensor]]:  # fmt: skip
    """`histogram` of points, a row for each, with bins and a range for each coordinate."""
    points = inexact(sample).T if isinstance(sample, Tensor) else _arrays.stack([inexact(x) for x in sample])
    each = zip(
        points, [bins] * len(points) if isinstance(bins, int) else bins, range or [None] * len(points), strict=True
    )
    edges = [statistics.histogram(x, n, range=span)[1] if isinstance(n, int) else asarray(n) for x, n, span in each]
    return summaries.joint_histogram(list(points), edges, weights, density=density), edges


@public
def histogram2d(
    x: Tensor, y: Tensor, bins: int | Sequence[Bins] = 10, range: Sequence[Span] | None = None,
    weights: Tensor | None = None, density: bool = False,
) -> tuple[Tensor, Tensor, Tensor]:  # fmt: skip
    """`histogram` of points in a plane, and the edges along each axis."""
    each: Any = bins if isinstance(bins, int) or len(bins) == 2 else [bins, bins]
    counts, (across, down) = histogramdd(_arrays.stack([inexact(x), inexact(y)], 1), each, range, weights, density)
    return counts, across, down


@public
def searchsorted(a: Tensor, v: Operand, side: str = "left", sorter: Tensor | None = None) -> Tensor:
    """Where each value would go in a sorted vector."""
    order = None if sorter is None else asarray(sorter)
    return _statistics.searchsorted(asarray(a), asarray(v), out_int32=True, side=side, sorter=order)


@public
def digitize(x: Tensor, bins: Tensor, right: bool = False) -> Tensor:
    """The number of the bin of each element. The edges may rise or fall."""
    edges, side = asarray(bins), "left" if right else "right"
    return len(edges) - searchsorted(ops.flip(edges), x, side) if edges[0] > edges[-1] else searchsorted(edges, x, side)


@public
def unique(x: Tensor, return_inverse: bool = False) -> Tree:
    """The distinct values in the order in which they first occur, and perhaps each element's place among them."""
    found = _arrays.unique(x.ravel())
    return found if return_inverse else found[0]


@public
def isin(element: Tensor, test_elements: Tensor, invert: bool = False) -> Tensor:
    """Whether each element is among the others."""
    return ops.isin(asarray(element), asarray(test_elements)) != invert


@public
def in1d(ar1: Tensor, ar2: Tensor, invert: bool = False) -> Tensor:
    """`isin`, flattened."""
    return isin(ar1, ar2, invert).ravel()


@public(hints=("assume_unique",))
def intersect1d(ar1: Tensor, ar2: Tensor, assume_unique: bool = False, return_indices: bool = False) -> Tree:
    """The values that both have, in order; and perhaps where each first has them."""
    first, second = ops.unique_all(asarray(ar1).ravel()), ops.unique_all(asarray(ar2).ravel())
    shared = ops.isin(first.values, second.values)
    if not return_indices:
        return first.values[shared]
    return (
        first.values[shared],
        first.indices[shared].int(),
        second.indices[ops.isin(second.values, first.values)].int(),
    )


@public
def setdiff1d(ar1: Tensor, ar2: Tensor, assume_unique: bool = False) -> Tensor:
    """The values of `ar1` that `ar2` lacks: in order and once each, unless they are assumed to be distinct."""
    values = asarray(ar1).ravel() if assume_unique else ops.unique_values(asarray(ar1).ravel())
    return values[isin(values, ar2, True)]


@public
def array_equal(a1: Tensor, a2: Tensor, equal_nan: bool = False) -> Tensor:
    """Whether two tensors have the same shape and values."""
    a1, a2 = asarray(a1), asarray(a2)
    return ops.all((a1 == a2) | (equal_nan & (a1 != a1) & (a2 != a2))) if a1.shape == a2.shape else Tensor(False)


@public
def array_equiv(a1: Tensor, a2: Tensor) -> Tensor:
    """Whether two tensors broadcast to the same values."""
    a1, a2 = asarray(a1), asarray(a2)
    fit = all(1 in pair or pair[0] == pair[1] for pair in zip(a1.shape[::-1], a2.shape[::-1], strict=False))
    return ops.all(a1 == a2) if fit else Tensor(False)
