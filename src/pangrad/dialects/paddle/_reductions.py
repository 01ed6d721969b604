"""Sums, extremes and statistics along axes. No `axis`, or an empty list, means all of them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.errors import ShapeError
from pangrad.dialects.paddle._arguments import Ints, Operand, axes_of, chosen
from pangrad.dialects.paddle._declaring import NAMELESS, public
from pangrad.dialects.paddle._tensor import Tensor, own, to_tensor
from pangrad.dialects.paddle._types import engine_dtype
from pangrad.ops import statistics
from pangrad.ops.composites import statistics as summaries
from pangrad.ops.signatures import DTypeLike


def _total_dtype(x: Tensor, dtype: DTypeLike, widened: tuple[str, ...] = ("bool",)) -> dtypes.DType:
    """A total keeps its terms' type, unless that is one of those that are `widened` to int64."""
    return engine_dtype(dtype, dtypes.int64 if ops.dtype(x).name in widened else ops.dtype(x))


def _along(x: Tensor, axis: int | None) -> tuple[Tensor, int]:
    return (ops.flatten(x), 0) if axis is None else (x, axis)


def _along_kept(x: Tensor, axis: Ints | None, keepdim: bool) -> tuple[Tensor, int]:
    """With the axes joined into one. With `keepdim`, the others of them stay with size 1."""
    axes = axes_of(axis)
    if isinstance(axes, int):
        return x, axes
    joined = sorted(range(x.ndim) if axes is None else {each % x.ndim for each in axes})
    if not joined:
        return ops.flatten(x), 0
    last = ops.flatten(ops.moveaxis(x, joined, range(-len(joined), 0)), -len(joined))
    if not keepdim:
        return last, -1
    for each in joined[:-1]:
        last = ops.expand_dims(last, each)
    return ops.moveaxis(last, -1, joined[-1]), joined[-1]


@public(method=True)
def sum(x: Tensor, axis: Ints | None = None, dtype: DTypeLike = None, keepdim: bool = False) -> Tensor:
    """The sum. Booleans and int32 add up in int64."""
    return ops.sum(x, axis=axes_of(axis), dtype=_total_dtype(x, dtype, ("bool", "int32")), keepdims=keepdim)


@public(method=True)
def prod(x: Tensor, axis: Ints | None = None, keepdim: bool = False, dtype: DTypeLike = None) -> Tensor:
    """The product."""
    return ops.prod(x, axis=axes_of(axis), dtype=_total_dtype(x, dtype), keepdims=keepdim)


@public(method=True)
def mean(x: Tensor, axis: Ints | None = None, keepdim: bool = False, *, dtype: DTypeLike = None) -> Tensor:
    """The mean. That of integers is cut to an integer."""
    if dtype is not None:
        x = ops.astype(x, dtype, copy=False)
    if dtypes.is_integer(ops.dtype(x)):
        return ops.astype(ops.mean(x, axis=axes_of(axis), dtype=dtypes.float64, keepdims=keepdim), ops.dtype(x))
    return ops.mean(x, axis=axes_of(axis), keepdims=keepdim)


@public(method=True)
def max(x: Tensor, axis: Ints | None = None, keepdim: bool = False) -> Tensor:
    """The largest value, without its place."""
    return ops.max(x, axis=axes_of(axis), keepdims=keepdim)


@public(method=True)
def min(x: Tensor, axis: Ints | None = None, keepdim: bool = False) -> Tensor:
    """The smallest value, without its place."""
    return ops.min(x, axis=axes_of(axis), keepdims=keepdim)


@public(method=True)
def all(x: Tensor, axis: Ints | None = None, keepdim: bool = False) -> Tensor:
    """Whether every element is true."""
    return ops.all(x, axis=axes_of(axis), keepdims=keepdim)


@public(method=True)
def any(x: Tensor, axis: Ints | None = None, keepdim: bool = False) -> Tensor:
    """Whether some element is true."""
    return ops.any(x, axis=axes_of(axis), keepdims=keepdim)


@public(method=True)
def count_nonzero(x: Tensor, axis: Ints | None = None, keepdim: bool = False) -> Tensor:
    """How many elements aren't zero."""
    return ops.count_nonzero(x, axis=axes_of(axis), keepdims=keepdim)


@public(method=True)
def logsumexp(x: Tensor, axis: Ints | None = None, keepdim: bool = False) -> Tensor:
    """log(sum(exp(x))), without overflow."""
    return ops.logsumexp(x, axis=axes_of(axis), keepdims=keepdim)


@public(method=True)
def nanmean(x: Tensor, axis: Ints | None = None, keepdim: bool = False) -> Tensor:
    """The mean of the elements that aren't NaN."""
    return summaries.nanmean(x, axis=axes_of(axis), keepdims=keepdim)


amax, amin = public.alias("amax", max), public.alias("amin", min)


@public(method=True)
def nansum(x: Tensor, axis: Ints | None = None, dtype: DTypeLike = None, keepdim: bool = False) -> Tensor:
    """The sum of the elements that aren't NaN."""
    return sum(summaries.without_nan(x), axis, dtype, keepdim)


@public(method=True)
def var(
    x: Tensor, axis: Ints | None = None, unbiased: bool | None = None, keepdim: bool = False, *, correction: float = 1
) -> Tensor:
    """The variance. It divides by the count less `correction`, or if not `unbiased` by the count."""
    return ops.var(
        x, axis=axes_of(axis), correction=correction if unbiased is None else int(unbiased), keepdims=keepdim
    )


@public(method=True)
def std(x: Tensor, axis: Ints | None = None, unbiased: bool = True, keepdim: bool = False) -> Tensor:
    """The standard deviation. If `unbiased`, the variance divides by the count less 1."""
    return ops.std(x, axis=axes_of(axis), correction=int(unbiased), keepdims=keepdim)


@public(method=True)
def diff(x: Tensor, n: int = 1, axis: int = -1, prepend: Tensor | None = None, append: Tensor | None = None) -> Tensor:
    """The differences of neighbours, taken `n` times."""
    return ops.diff(x, n=n, axis=axis, prepend=prepend, append=append)


@public(method=True)
def mode(x: Tensor, axis: int = -1, keepdim: bool = False) -> tuple[Tensor, Tensor]:
    """The commonest value along `axis`, and the last place where it stands."""
    return statistics.mode(x, axis=axis, keepdims=keepdim)


@public(method=True, in_place=True)
def cumsum(x: Tensor, axis: int | None = None, dtype: DTypeLike = None) -> Tensor:
    """The running sum along `axis`, or over all elements in order."""
    x, axis = _along(x, axis)
    return ops.cumulative_sum(x, axis=axis, dtype=_total_dtype(x, dtype, ("bool", "uint8", "int8", "int16", "int32")))


@public(method=True, in_place=True)
def cumprod(x: Tensor, dim: int | None = None, dtype: DTypeLike = None) -> Tensor:
    """The running product along `dim`, or over all elements in order."""
    x, axis = _along(x, dim)
    return ops.cumulative_prod(x, axis=axis, dtype=_total_dtype(x, dtype))


@public(method=True)
def quantile(
    x: Tensor,
    q: Operand | Sequence[float],
    axis: Ints | None = None,
    keepdim: bool = False,
    interpolation: str = "linear",
) -> Tensor:
    """The values below which the shares `q` of the elements lie."""
    return _quantiles(x, q, axis, keepdim, interpolation, skip_nan=False)


@public(method=True)
def nanquantile(
    x: Tensor,
    q: Operand | Sequence[float],
    axis: Ints | None = None,
    keepdim: bool = False,
    interpolation: str = "linear",
) -> Tensor:
    """`quantile` of the elements that aren't NaN."""
    return _quantiles(x, q, axis, keepdim, interpolation, skip_nan=True)


def _quantiles(
    x: Tensor, q: float | Sequence[float] | Tensor, axis: Ints | None, keepdim: bool, method: str, *, skip_nan: bool
) -> Tensor:
    x, along = _along_kept(x, axis, keepdim)
    q = q[0] if not isinstance(q, int | float) and np.shape(q) == (1,) else q
    return statistics.quantile(x, q, axis=along, keepdims=keepdim, method=method, skip_nan=skip_nan)


@public(method=True)
def nanmedian(
    x: Tensor, axis: Ints | None = None, keepdim: bool = False, mode: str = "avg"
) -> Tensor | tuple[Tensor, Tensor]:
    """`median` of the elements that aren't NaN."""
    if not chosen("mode", mode, {"avg": False, "min": True}):
        return _quantiles(x * 1.0, 0.5, axis, keepdim, "midpoint", skip_nan=True)
    values, along = _along_kept(x, axis, keepdim)
    lower = statistics.lower_median(values, axis=along, keepdims=keepdim, skip_nan=True)
    return lower if isinstance(axis, int) else lower[0]


def _running_extreme(x: Tensor, axis: int | None, dtype: DTypeLike, largest: bool) -> tuple[Tensor, Tensor]:
    x, axis = _along(x, axis)
    values, places = statistics.cumulative_extreme(x, axis=axis, largest=largest)
    return values, ops.astype(places, dtype)


@public(method=True)
def cummax(x: Tensor, axis: int | None = None, dtype: DTypeLike = "int64") -> tuple[Tensor, Tensor]:
    """The running maximum, and the latest place where it was reached."""
    return _running_extreme(x, axis, dtype, True)


@public(method=True)
def cummin(x: Tensor, axis: int | None = None, dtype: DTypeLike = "int64") -> tuple[Tensor, Tensor]:
    """The running minimum, and the latest place where it was reached."""
    return _running_extreme(x, axis, dtype, False)


@public(method=True)
def median(
    x: Tensor, axis: int | None = None, keepdim: bool = False, mode: str = "avg"
) -> Tensor | tuple[Tensor, Tensor]:
    """The mean of the middle values. Elements that equal one of them share its gradient.

    The mode "min" gives the lower one, and along an `axis` its place too.
    """
    if chosen("mode", mode, {"avg": False, "min": True}):
        values, along = _along_kept(x, axis, keepdim)
        lower = statistics.lower_median(values, axis=along, keepdims=keepdim)
        return lower[0] if axis is None else lower
    x, axis = _along_kept(x * 1.0, axis, keepdim)

    def middle(side: str) -> Tensor:
        value = statistics.quantile(ops.detach(x), 0.5, axis=axis, keepdims=True, method=side)
        return ops.max(ops.where(ops.equal(x, value) | ops.isnan(x), x, -math.inf), axis=axis, keepdims=keepdim)

    return middle("lower") if x.shape[axis] % 2 else middle("lower") / 2 + middle("higher") / 2


@public(method=True)
def bincount(x: Tensor, weights: Tensor | None = None, minlength: int = 0) -> Tensor:
    """How often each of 0, 1, 2... occurs, or the sum of its `weights`."""
    if weights is not None and ops.dtype(weights) != dtypes.float32:
        weights = ops.astype(weights, dtypes.float64)
    return own(statistics.bincount(x, weights, minlength=minlength))


@public(method=True)
def histogram(
    input: Tensor,
    bins: int = 100,
    min: float = 0.0,
    max: float = 0.0,
    weight: Tensor | None = None,
    density: bool = False,
) -> Tensor:
    """The counts in equal bins from `min` to `max`, or over the range of `input` if those two are equal."""
    span = None if min == max else (min, max)
    counts, _ = statistics.histogram(
        ops.astype(ops.detach(input), dtypes.float64), bins, range=span, weights=weight, density=density
    )
    return ops.astype(counts, dtypes.int64 if weight is None and not density else dtypes.float32)


@public(method=True)
def histogram_bin_edges(input: Tensor, bins: int = 100, min: float = 0.0, max: float = 0.0) -> Tensor:
    """The edges of `histogram`'s bins."""
    span = None if min == max else (min, max)
    return statistics.histogram(ops.astype(ops.detach(input), dtypes.float32), bins, range=span)[1]


@public(method=True)
def histogramdd(
    x: Tensor,
    bins: int | Sequence[int] | Sequence[Tensor] = 10,
    ranges: Sequence[float] | None = None,
    density: bool = False,
    weights: Tensor | None = None,
) -> tuple[Tensor, list[Tensor]]:
    """The counts of points, whose coordinates are on the last axis, in a grid of bins; and the edges on each axis."""
    grid: Any = (
        bins if isinstance(bins, int) else [each if isinstance(each, int) else np.asarray(each) for each in bins]
    )
    counts, edges = np.histogramdd(
        x.numpy().reshape(-1, x.shape[-1]),
        grid,
        None if ranges is None else np.reshape(ranges, (-1, 2)).tolist(),
        density,
        None if weights is None else weights.numpy().ravel(),
    )
    return to_tensor(counts, x.dtype, x.place), [to_tensor(each, x.dtype, x.place) for each in edges]


@public(method=True)
def logcumsumexp(x: Tensor, axis: int | None = None, dtype: DTypeLike = None) -> Tensor:
    """The running `logsumexp` along `axis`, or over all elements in order."""
    x, axis = _along(x if dtype is None else ops.astype(x, dtype), axis)
    return statistics.cumulative_logsumexp(x, axis=axis)


@public(method=True)
def trapezoid(y: Tensor, x: Tensor | None = None, dx: float | None = None, axis: int = -1) -> Tensor:
    """The area under the line through the heights `y`, which stand at `x`, or `dx` apart."""
    return summaries.trapezoid(y, x, dx=_step(x, dx), axis=axis)


@public(method=True)
def cumulative_trapezoid(y: Tensor, x: Tensor | None = None, dx: float | None = None, axis: int = -1) -> Tensor:
    """`trapezoid` up to each point after the first."""
    return summaries.cumulative_trapezoid(y, x, dx=_step(x, dx), axis=axis)


def _step(x: Tensor | None, dx: float | None) -> float:
    if x is not None and dx is not None:
        raise ValueError("Give the places x or the step dx, not both.")
    return 1.0 if dx is None else dx


@public(method=True)
def reduce_as(x: Tensor, target: Tensor) -> Tensor:
    """Summed to the shape of `target`, which broadcasts to that of `x`."""
    if np.broadcast_shapes(ops.shape(x), ops.shape(target)) != ops.shape(x):
        raise ShapeError(f"reduce_as can't sum shape {x.shape} to {target.shape}.")
    return ops.sum_to(ops.astype(x, _total_dtype(x, None, ("bool", "int32"))), ops.shape(target))


@public(NAMELESS, method=True, in_place=True)
def renorm(x: Tensor, p: float, axis: int, max_norm: float) -> Tensor:
    """With each slice along `axis` whose `p`-norm is above `max_norm` scaled down to that."""
    return summaries.renorm(x, p, axis, max_norm, eps=0.0)


cumsum_, cumprod_, renorm_ = public.in_place(cumsum), public.in_place(cumprod), public.in_place(renorm)


@public(NAMELESS, method=True)
def softmax(input: Tensor, dim: int | None = None, dtype: DTypeLike = None) -> Tensor:
    """The softmax along `dim`: by default the first axis if there are 1 or 3, and otherwise the second."""
    axis = int(input.ndim not in (0, 1, 3)) if dim is None else dim
    return ops.softmax(input if dtype is None else ops.astype(input, dtype, copy=False), axis=axis)
