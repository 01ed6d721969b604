"""Sums and statistics that are made of plain reductions."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.errors import ShapeError
from pangrad.core.shapes import Axes, resolve_axis
from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.ops import statistics
from pangrad.ops.composites.segments import segment_reduce
from pangrad.ops.linalg import adjoint


def _as_floats(x: TensorT) -> TensorT:
    return x * 1.0 if dtypes.KINDS[ops.dtype(x)] < dtypes.FLOATING else x


def without_nan(x: TensorT) -> TensorT:
    """With zeros in place of NaN."""
    return ops.where(ops.isnan(x), False, x)


def nansum(x: TensorT, *, axis: Axes = None, keepdims: bool = False) -> TensorT:
    """The sum of the elements that are not NaN."""
    return ops.sum(without_nan(x), axis=axis, keepdims=keepdims)


def nanmean(x: TensorT, *, axis: Axes = None, keepdims: bool = False) -> TensorT:
    """The mean of the elements that are not NaN."""
    counts = ops.sum(ops.equal(x, x), axis=axis, keepdims=keepdims)
    return ops.divide(nansum(x, axis=axis, keepdims=keepdims), counts)


def variance(x: TensorT, *, axis: Axes = None, correction: float = 0, keepdims: bool = False) -> TensorT:
    """`ops.var`, for complex values too."""
    if ops.dtype(x).kind != "c":
        return ops.var(x, axis=axis, correction=correction, keepdims=keepdims)
    real, imag = (
        ops.var(part(x), axis=axis, correction=correction, keepdims=keepdims) for part in (ops.real, ops.imag)
    )
    return real + imag


def overall_median(x: TensorT, *, skip_nan: bool = False) -> TensorT:
    """The lower of the middle values of all elements. Those that tie with it share its gradient."""
    values = ops.reshape(x, -1)
    if not ops.size(values):
        return ops.astype(ops.sum(values) * math.nan, ops.dtype(values))
    middle = statistics.lower_median(values, skip_nan=skip_nan)[0]
    if not ops.requires_grad(middle):
        return middle
    tied = ops.equal(values, middle) | (ops.isnan(values) & ops.isnan(middle))
    return ops.max(ops.where(tied, values, -math.inf))


def histogram_counts(x: TensorT, bins: int, low: float = 0, high: float = 0) -> TensorT:
    """The counts in `bins` equal bins from `low` to `high`, or over the range of `x` if those two are equal."""
    if low == high and ops.size(x):
        low, high = ops.item(ops.min(x)), ops.item(ops.max(x))
    return statistics.histogram(x, bins, range=(low - 1, high + 1) if low == high else (low, high))[0]


def differences(
    x: TensorT, *, axis: int = -1, n: int = 1, prepend: BaseTensor | None = None, append: BaseTensor | None = None
) -> TensorT:
    """`ops.diff`, which for booleans tells where they change."""
    parts: list[Any] = [part for part in (prepend, x, append) if part is not None]
    changes = ops.concat(parts, axis=axis) if len(parts) > 1 else x
    if ops.dtype(x) != dtypes.bool:
        return ops.diff(changes, axis=axis, n=n)
    for _ in range(n):
        changes = ops.slice_axis(changes, axis, 1, None) ^ ops.slice_axis(changes, axis, None, -1)
    return changes


def _trapezoids(y: TensorT, x: BaseTensor | None, dx: float, axis: int) -> TensorT:
    y, axis = _as_floats(y), resolve_axis(axis, ops.ndim(y)) - ops.ndim(y)  # a sum of two integers could wrap around
    if x is not None and ops.ndim(x) == 1:
        x = ops.reshape(x, (-1, *[1] * (-axis - 1)))
    heights = (ops.slice_axis(y, axis, 1, None) + ops.slice_axis(y, axis, None, -1)) / 2
    return heights * (dx if x is None else ops.diff(x, axis=axis))


def trapezoid(y: TensorT, x: BaseTensor | None = None, *, dx: float = 1.0, axis: int = -1) -> TensorT:
    """The area under the line through the heights `y`, which stand at `x` or `dx` apart."""
    return ops.sum(_trapezoids(y, x, dx, axis), axis=axis)


def cumulative_trapezoid(y: TensorT, x: BaseTensor | None = None, *, dx: float = 1.0, axis: int = -1) -> TensorT:
    """`trapezoid` up to each point after the first."""
    return ops.cumulative_sum(_trapezoids(y, x, dx, axis), axis=axis)


def cov(
    x: TensorT, *, correction: float = 1, frequencies: BaseTensor | None = None, weights: BaseTensor | None = None
) -> TensorT:
    """The covariances of the rows of `x`, whose columns are observations with these `frequencies` and `weights`."""
    if ops.ndim(x) > 2:
        raise ShapeError(f"Covariances are those of the rows of a matrix, not of shape {ops.shape(x)}.")
    rows = _as_floats(x if ops.ndim(x) == 2 else ops.reshape(x, (1, -1)))
    shares = ops.ones(ops.shape(rows)[1], dtype=ops.dtype(ops.real(rows)), device=ops.device(rows))
    for factor in (frequencies, weights):
        shares = shares if factor is None else shares * ops.astype(factor, ops.dtype(shares))
    total = ops.sum(shares)
    centered = rows - ops.sum(rows * shares, axis=1, keepdims=True) / total
    lost = correction if weights is None else correction * ops.sum(shares * weights) / total
    return ops.squeeze((centered * shares) @ adjoint(centered) / ops.astype(ops.relu(total - lost), ops.dtype(total)))


def corrcoef(x: TensorT) -> TensorT:
    """The correlations of the rows of `x`."""
    covariance = cov(x)
    spread = ops.sqrt(ops.diagonal(covariance) if ops.ndim(covariance) else covariance)
    return ops.clip(covariance / spread / (ops.expand_dims(spread, 1) if ops.ndim(spread) else spread), -1, 1)


def renorm(x: TensorT, ord: float, axis: int, max_norm: float, *, eps: float = 1e-7) -> TensorT:
    """With each slice along `axis` whose norm is above `max_norm` scaled down to it."""
    others = [other for other in range(ops.ndim(x)) if other != resolve_axis(axis, ops.ndim(x))]
    sizes = statistics.vector_norm(x, axis=others, keepdims=True, ord=ord)
    return x * ops.where(sizes > max_norm, max_norm / (sizes + eps), 1)


def slopes(y: TensorT, axis: int, spacing: float | BaseTensor, edge_order: int = 1) -> TensorT:
    """Derivatives along an axis by central differences. `spacing` is a step, or a vector of the coordinates.

    At the ends, a line or with `edge_order` 2 a parabola goes through the nearest points.
    """
    values: Any = ops.moveaxis(y, axis, -1)
    count = ops.shape(values)[-1]
    if edge_order not in (1, 2) or count <= edge_order:
        raise ShapeError(f"edge_order must be 1 or 2, and less than the {count} points, not {edge_order}.")
    uneven = isinstance(spacing, BaseTensor) and ops.ndim(spacing)
    steps: Any = ops.diff(spacing) if uneven else ops.ones(count - 1, dtype=dtypes.int64, device=ops.device(y))  # type: ignore[type-var]
    chords = ops.diff(values) / (steps if uneven else spacing)

    def part(x: BaseTensor, start: int | None, stop: int | None) -> Any:
        return ops.slice_axis(x, -1, start, stop)

    before, after = part(steps, None, -1), part(steps, 1, None)
    bends = ops.diff(chords) / (before + after)
    first, last = part(chords, None, 1), part(chords, -1, None)
    if edge_order == 2:
        first = first - part(bends, None, 1) * part(steps, None, 1)
        last = last + part(bends, -1, None) * part(steps, -1, None)
    return ops.moveaxis(ops.concat([first, part(chords, None, -1) + bends * before, last], axis=-1), -1, axis)


def joint_histogram(
    coordinates: Sequence[TensorT], edges: Sequence[BaseTensor], weights: BaseTensor | None, *, density: bool = False
) -> TensorT:
    """The weights of the points in each cell of a grid, whose last bins are closed. Points outside it don't count."""
    shape, first = [ops.size(marks) - 1 for marks in edges], coordinates[0]
    cells, volumes = (
        ops.zeros_like(first, dtype=dtypes.int64),
        ops.ones((), dtype=ops.dtype(first), device=ops.device(first)),
    )
    for x, marks, count in zip(coordinates, edges, shape, strict=True):
        bins = ops.where(x == ops.select(marks, 0, -1), count, ops.searchsorted(marks, x, side="right")) - 1
        cells = ops.where((cells < 0) | (bins < 0) | (bins >= count), -1, cells * count + bins)
        volumes = ops.expand_dims(volumes, -1) * ops.diff(marks)
    amounts = ops.multiply(ops.ones_like(first), 1 if weights is None else ops.reshape(weights, -1))
    counts = ops.reshape(segment_reduce(amounts, cells, math.prod(shape)), shape)
    return ops.divide(counts, ops.sum(counts) * volumes) if density else counts
