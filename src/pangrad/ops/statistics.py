"""Order statistics, counts, norms and distances. Places are found on the host, and gradients follow the gather."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.errors import DTypeError, ShapeError
from pangrad.core.host import from_host, peek
from pangrad.core.shapes import Axes, resolve_axis
from pangrad.core.tensor import BaseTensor


def _like(x: BaseTensor, array: Any, dtype: Any = None) -> Any:
    return from_host(np.asarray(array), dtype, cls=x._result)


def picked(x: BaseTensor, places: BaseTensor, axis: int, keepdims: bool) -> tuple[Any, Any]:
    """The values at `places`, which has one element along `axis`, and the places."""
    values = ops.take_along_axis(x, places, axis=axis)
    return (values, places) if keepdims else (ops.squeeze(values, axis), ops.squeeze(places, axis))


def _length(x: BaseTensor, axis: int, name: str) -> int:
    length = x._spec.shape[resolve_axis(axis, x._spec.rank)]
    if not length:
        raise ShapeError(f"{name} has no value along an empty axis of shape {x._spec.shape}.")
    return length


def kth_smallest(x: BaseTensor, k: int, *, axis: int = -1, keepdims: bool = False) -> tuple[Any, Any]:
    """The value that has `k` smaller ones before it, and its place."""
    if not 0 <= k < _length(x, axis, "kth_smallest"):
        raise ShapeError(f"Axis {axis} of shape {x._spec.shape} has no element of rank {k + 1}.")
    return picked(x, ops.copy(ops.slice_axis(ops.argsort(x, axis=axis), axis, k, k + 1)), axis, keepdims)


def lower_median(x: BaseTensor, *, axis: int = -1, keepdims: bool = False, skip_nan: bool = False) -> tuple[Any, Any]:
    """The lower of the middle values, and its place."""
    length = _length(x, axis, "A median")
    present = np.sum(peek(x) == peek(x), axis, keepdims=True)
    ranks = np.where(skip_nan | (present == length), np.maximum(present - 1, 0) // 2, present)  # NaN sorts last
    return picked(x, ops.take_along_axis(ops.argsort(x, axis=axis), _like(x, ranks), axis=axis), axis, keepdims)


def mode(x: BaseTensor, *, axis: int = -1, keepdims: bool = False) -> tuple[Any, Any]:
    """The smallest of the commonest values, and the last place where it stands."""
    length = _length(x, axis, "A mode")
    values = np.moveaxis(peek(x), axis, -1)
    order = values.argsort(-1, stable=True)
    ranked, steps = np.take_along_axis(values, order, -1), np.arange(length)
    run_starts = np.maximum.accumulate(np.where(ranked != np.roll(ranked, 1, -1), steps, 0), -1)
    places = np.take_along_axis(order, (steps - run_starts).argmax(-1, keepdims=True), -1)
    return picked(x, _like(x, np.moveaxis(places, -1, axis)), axis, keepdims)


def quantile(
    x: BaseTensor, q: Any, *, axis: int = -1, keepdims: bool = False, method: str = "linear", skip_nan: bool = False
) -> Any:
    """The quantiles `q`, a number or a vector; a vector's axis comes first in the result."""
    rounders: dict[str, Any] = {"lower": np.floor, "higher": np.ceil, "nearest": np.rint}
    if method not in (*rounders, "linear", "midpoint"):
        raise ValueError(f"A quantile's method must be linear, lower, higher, nearest or midpoint, not {method!r}.")
    if not dtypes.is_floating(x._spec.dtype):
        raise DTypeError(f"A quantile needs floating-point values, not {x._spec.dtype}.")
    fractions = np.array(peek(q) if isinstance(q, BaseTensor) else q, dtypes.working(x._spec.dtype))
    if fractions.ndim > 1 or not ((fractions >= 0) & (fractions <= 1)).all():
        raise ValueError(f"q must be a number or a vector of numbers from 0 to 1, not {fractions}.")
    length = _length(x, axis, "A quantile")
    ranked = ops.sort(ops.moveaxis(x, axis, -1))
    present = np.sum(~np.isnan(peek(ranked)), -1, keepdims=True).astype(fractions.dtype)
    ranks = np.where(skip_nan | (present == length), np.maximum(present - 1, 0) * fractions.reshape(-1), length - 1)
    ranks = rounders[method](ranks) if method in rounders else ranks
    low, high = (ops.take_along_axis(ranked, _like(x, end(ranks), dtypes.int64)) for end in (np.floor, np.ceil))
    share = 0.5 if method == "midpoint" else _like(x, ranks - np.floor(ranks), x._spec.dtype)
    result = ops.moveaxis(low if method in rounders else low + (high - low) * share, -1, 0)
    result = ops.expand_dims(result, resolve_axis(axis, x._spec.rank) + 1) if keepdims else result
    return result if fractions.ndim else ops.squeeze(result, 0)


def cumulative_extreme(x: BaseTensor, *, axis: int, largest: bool = True) -> tuple[Any, Any]:
    """The running maximum (or minimum), and the latest place where it was reached."""
    values, axis = peek(x), resolve_axis(axis, x._spec.rank)
    reached = (values == (np.maximum if largest else np.minimum).accumulate(values, axis)) | (values != values)
    steps = np.arange(values.shape[axis]).reshape(-1, *[1] * (values.ndim - axis - 1))
    places = _like(x, np.maximum.accumulate(np.where(reached, steps, 0), axis))
    return ops.take_along_axis(x, places, axis=axis), places


def cumulative_logsumexp(x: BaseTensor, *, axis: int) -> Any:
    """A scan in doubling steps, which no range of values can overflow."""
    length, step = x._spec.shape[resolve_axis(axis, x._spec.rank)], 1
    while step < length:
        joined = ops.logaddexp(ops.slice_axis(x, axis, step, None), ops.slice_axis(x, axis, None, -step))
        x, step = ops.concat([ops.slice_axis(x, axis, None, step), joined], axis=axis), 2 * step
    return x


def bincount(x: BaseTensor, weights: BaseTensor | None = None, *, minlength: int = 0) -> Any:
    """How often each of 0, 1, 2... occurs, or the sum of its weights."""
    if x._spec.rank != 1 or not dtypes.is_integer(x._spec.dtype) or peek(x).min(initial=0) < 0:
        raise DTypeError(f"bincount takes a vector of integers that are not negative; got {x._spec}.")
    counts = _like(x, np.bincount(peek(x), minlength=minlength))
    if weights is None:
        return counts
    return ops.scatter(ops.zeros_like(counts, dtype=weights._spec.dtype), [x], weights, mode="add")


def histogram(
    x: BaseTensor, bins: Any, *, range: Any = None, weights: BaseTensor | None = None, density: bool = False
) -> tuple[Any, Any]:
    """The counts and the edges, in the dtype of `x`. `bins` is a count or the edges; the last bin is closed."""
    shares = None if weights is None else peek(weights)
    counts, edges = np.histogram(peek(x), peek(bins) if isinstance(bins, BaseTensor) else bins, range, density, shares)
    return _like(x, counts, x._spec.dtype), _like(x, edges, x._spec.dtype)


def searchsorted_rows(boundaries: BaseTensor, values: Any, *, side: Any = "left") -> Any:
    """`searchsorted`, where each row of `values` may have a row of boundaries of its own."""
    if boundaries._spec.rank == 1:
        return ops.searchsorted(boundaries, values, side=side)
    edges, wanted = peek(boundaries), peek(values)
    if edges.shape[:-1] != wanted.shape[:-1]:
        raise ShapeError(f"Boundaries {edges.shape} and values {wanted.shape} must agree on all axes but the last.")
    found = [np.searchsorted(edges[row], wanted[row], side) for row in np.ndindex(edges.shape[:-1])]
    return _like(boundaries, np.reshape(found, wanted.shape), dtypes.int64)


def runs(x: BaseTensor) -> tuple[Any, Any, Any]:
    """The first slice of each run of equal ones along axis 0, each slice's run, and the runs' lengths."""
    values = peek(x)
    starts = np.ones(len(values), bool)
    starts[1:] = (values[1:] != values[:-1]).any(tuple(range(1, values.ndim)))
    members = starts.cumsum() - 1
    return _like(x, values[starts]), _like(x, members), _like(x, np.bincount(members))


def vector_norm(x: BaseTensor, /, *, axis: Axes = None, keepdims: bool = False, ord: float = 2) -> Any:
    """The `ord`-norm over the axes. Its gradient at zero is zero."""
    along: dict[str, Any] = {"axis": axis, "keepdims": keepdims}
    if dtypes.KINDS[x._spec.dtype] < dtypes.FLOATING:
        raise DTypeError(f"A norm needs floating-point values, not {x._spec.dtype}.")
    if x._spec.dtype.itemsize == 2:  # squares overflow 16 bits
        return ops.astype(vector_norm(ops.astype(x, dtypes.float32), ord=ord, **along), x._spec.dtype)
    if ord == 2:
        return ops.root_of_squares(ops.sum(ops.square(ops.abs(x) if x._spec.dtype.kind == "c" else x), **along))
    sizes = ops.abs(x)
    if math.isinf(ord):
        return (ops.max if ord > 0 else ops.min)(sizes, **along)
    if ord in (0, 1):
        return ops.sum(sizes if ord else ops.sign(sizes), **along)
    return _power(ops.sum(_power(sizes, ord), **along), 1 / ord)


def _power(x: BaseTensor, exponent: float) -> Any:
    zero = ops.equal(x, 0)
    return ops.where(zero, 0 if exponent > 0 else math.inf, ops.pow(ops.where(zero, 1, x), exponent))


_MOST_DIFFERENCES = 1 << 22


def pairwise_distances(a: BaseTensor, b: BaseTensor, *, ord: float = 2) -> Any:
    """(..., n, features) and (..., m, features) -> (..., n, m)."""
    if min(a._spec.rank, b._spec.rank) < 2 or a._spec.shape[-1] != b._spec.shape[-1]:
        raise ShapeError(f"Distances need two sets of rows of one length, not {a._spec.shape} and {b._spec.shape}.")
    if ord != 2 or a._spec.size * b._spec.shape[-2] <= _MOST_DIFFERENCES:
        return vector_norm(ops.expand_dims(a, -2) - ops.expand_dims(b, -3), axis=-1, ord=ord)
    left, right = (ops.sum(ops.square(x), axis=-1, keepdims=True) for x in (a, b))
    squares = left + ops.matrix_transpose(right) - 2 * ops.matmul(a, ops.matrix_transpose(b))
    return ops.root_of_squares(ops.relu(squares))


def normal_divergence(loc: Any, scale: Any, other_loc: Any, other_scale: Any) -> Any:
    """The Kullback-Leibler divergence of one normal distribution from another."""
    ratio = ops.square(scale / other_scale)
    return (ratio + ops.square((loc - other_loc) / other_scale) - 1 - ops.log(ratio)) / 2
