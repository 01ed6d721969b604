"""Order statistics, counts, norms and distances. Places are found first, and gradients follow the gather."""

from __future__ import annotations

import math
import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.dispatch import apply
from pangrad.core.dtypes import DType
from pangrad.core.errors import DTypeError, ShapeError
from pangrad.core.primitive import Primitive, primitive
from pangrad.core.shapes import Axes, resolve_axis
from pangrad.core.spec import Spec
from pangrad.core.tensor import BaseTensor, Operand, TensorT
from pangrad.ops import checks, expr
from pangrad.ops.arrays import accumulated, arrays_of, run_starts, tensor_like
from pangrad.ops.formulas import elementwise
from pangrad.ops.products import widened


def picked(x: TensorT, places: TensorT, axis: int, keepdims: bool) -> tuple[TensorT, TensorT]:
    """The values at `places`, which has one element along `axis`, and the places."""
    values = ops.take_along_axis(x, places, axis=axis)
    return (values, places) if keepdims else (ops.squeeze(values, axis), ops.squeeze(places, axis))


def _length(x: BaseTensor, axis: int, name: str) -> int:
    length = x._spec.shape[resolve_axis(axis, x._spec.rank)]
    if not length:
        raise ShapeError(f"{name} has no value along an empty axis of shape {x._spec.shape}.")
    return length


def kth_smallest(x: TensorT, k: int, *, axis: int = -1, keepdims: bool = False) -> tuple[TensorT, TensorT]:
    """The value that has `k` smaller ones before it, and its place."""
    if not 0 <= k < _length(x, axis, "kth_smallest"):
        raise ShapeError(f"Axis {axis} of shape {x._spec.shape} has no element of rank {k + 1}.")
    return picked(x, ops.copy(ops.slice_axis(ops.argsort(x, axis=axis), axis, k, k + 1)), axis, keepdims)


def lower_median(
    x: TensorT, *, axis: int = -1, keepdims: bool = False, skip_nan: bool = False
) -> tuple[TensorT, TensorT]:
    """The lower of the middle values, and its place."""
    length = _length(x, axis, "A median")
    present = _count_present(x, axis)
    ranks = ops.maximum(present - 1, 0) // 2
    ranks = ranks if skip_nan else ops.where(ops.equal(present, length), ranks, present)  # NaN sorts last
    return picked(x, ops.take_along_axis(ops.argsort(x, axis=axis), ranks, axis=axis), axis, keepdims)


def _count_present(x: TensorT, axis: int) -> TensorT:
    return ops.sum(ops.equal(x, x), axis=axis, keepdims=True)


def mode(x: TensorT, *, axis: int = -1, keepdims: bool = False) -> tuple[TensorT, TensorT]:
    """The smallest of the commonest values, and the last place where it stands."""
    steps = ops.arange(_length(x, axis, "A mode"), device=x._spec.device)
    values = ops.moveaxis(ops.detach(x), axis, -1)
    order = ops.argsort(values)
    ranked = ops.take_along_axis(values, order)
    starts, _ = cumulative_extreme(ops.where(ops.not_equal(ranked, ops.roll(ranked, 1, axis=-1)), steps, 0), axis=-1)
    places = ops.take_along_axis(order, ops.argmax(steps - starts, axis=-1, keepdims=True))
    return picked(x, ops.moveaxis(places, -1, axis), axis, keepdims)


def quantile(
    x: TensorT, q: Operand, *, axis: int = -1, keepdims: bool = False, method: str = "linear", skip_nan: bool = False
) -> TensorT:
    """The quantiles `q`, a number or a vector; a vector's axis comes first in the result."""
    rounders = {"lower": ops.floor, "higher": ops.ceil, "nearest": ops.round}
    if method not in (*rounders, "linear", "midpoint"):
        raise ValueError(f"A quantile's method must be linear, lower, higher, nearest or midpoint, not {method!r}.")
    if not dtypes.is_floating(x._spec.dtype):
        raise DTypeError(f"A quantile needs floating-point values, not {x._spec.dtype}.")
    length, working, device = _length(x, axis, "A quantile"), dtypes.working(x._spec.dtype), x._spec.device
    given = q if isinstance(q, BaseTensor) else ops.asarray(q, dtype=working, device=device)
    rule = "q must be a number or a vector of numbers from 0 to 1."
    if given._spec.rank > 1:
        raise ValueError(rule)
    fractions = ops.reshape(ops.astype(given, working, device=device), -1)
    checks.require((fractions >= 0) & (fractions <= 1), ValueError, rule)
    ranked = ops.sort(ops.moveaxis(x, axis, -1))
    present = ops.astype(_count_present(ranked, -1), working)
    ranks = ops.maximum(present - 1, 0) * fractions
    ranks = ranks if skip_nan else ops.where(ops.equal(present, length), ranks, length - 1)
    ranks = rounders[method](ranks) if method in rounders else ranks
    low, high = (ops.take_along_axis(ranked, ops.astype(end(ranks), dtypes.int64)) for end in (ops.floor, ops.ceil))
    share = 0.5 if method == "midpoint" else ops.astype(ranks - ops.floor(ranks), x._spec.dtype, copy=False)
    result = ops.moveaxis(low if method in rounders else low + (high - low) * share, -1, 0)
    result = ops.expand_dims(result, resolve_axis(axis, x._spec.rank) + 1) if keepdims else result
    return result if given._spec.rank else ops.squeeze(result, 0)


@primitive
class RunningExtreme(Primitive):
    """For each place, the latest one up to it that holds the maximum (or minimum) so far, or a NaN."""

    axis: int
    largest: bool

    def result_dtypes(self, x: Spec) -> tuple[DType, ...]:
        return (dtypes.int64,)

    def infer(self, x: Spec) -> Spec:
        self.axis = resolve_axis(self.axis, x.rank)
        return x.like(x.shape, dtypes.int64)

    def reference(self, x: np.ndarray) -> np.ndarray:
        reached = (x == accumulated(np.maximum if self.largest else np.minimum, x, self.axis)) | (x != x)
        steps = self.xp.arange(x.shape[self.axis]).reshape(-1, *[1] * (x.ndim - self.axis - 1))
        return accumulated(np.maximum, self.xp.where(reached, steps, 0), self.axis)


def cumulative_extreme(x: TensorT, *, axis: int, largest: bool = True) -> tuple[TensorT, TensorT]:
    """The running maximum (or minimum), and the latest place where it was reached."""
    places = apply(RunningExtreme, (x,), (axis, largest))
    return ops.take_along_axis(x, places, axis=axis), places


def cumulative_logsumexp(x: TensorT, *, axis: int) -> TensorT:
    """A scan in doubling steps, which no range of values can overflow."""
    length, step = x._spec.shape[resolve_axis(axis, x._spec.rank)], 1
    while step < length:
        joined = ops.logaddexp(ops.slice_axis(x, axis, step, None), ops.slice_axis(x, axis, None, -step))
        x, step = ops.concat([ops.slice_axis(x, axis, None, step), joined], axis=axis), 2 * step
    return x


def bincount(x: TensorT, weights: BaseTensor | None = None, *, minlength: int = 0) -> TensorT:
    """How often each of 0, 1, 2... occurs, or the sum of its weights."""
    with arrays_of(x) as (xp, values):
        if values.ndim != 1 or not dtypes.is_integer(x._spec.dtype) or (values.size and values.min() < 0):
            raise DTypeError(f"bincount takes a vector of integers that are not negative; got {x._spec}.")
        counts = tensor_like(x, xp.bincount(values, minlength=minlength))
    if weights is None:
        return counts
    return ops.scatter(ops.zeros_like(counts, dtype=weights._spec.dtype), [x], weights, mode="add")


@primitive
class Histogram(Primitive):
    """The counts and the edges of `count` even bins over the `range`, unless the edges are given."""

    count: int | None
    range: tuple[float, float] | None
    density: bool
    differentiable = 0

    def result_dtypes(self, x: Spec, *others: Spec | None) -> tuple[DType, ...]:
        return x.dtype, x.dtype

    def infer(self, x: Spec, edges: Spec | None, weights: Spec | None) -> tuple[Spec, Spec]:
        count = self.count if edges is None else edges.shape[0] - 1 if edges.rank == 1 else 0
        if not count or count < 1:
            raise ShapeError("A histogram needs at least one bin, given as a count or as a vector of edges.")
        return x.like((count,)), x.like((count + 1,))

    def reference(self, x: np.ndarray, edges: np.ndarray | None, weights: np.ndarray | None) -> Sequence[np.ndarray]:
        bins = self.count if edges is None else widened(edges)
        return self.xp.histogram(widened(x), bins, self.range, self.density, weights)


def histogram(
    x: TensorT, bins: int | Operand, *, range: Sequence[float] | None = None, weights: BaseTensor | None = None,
    density: bool = False,
) -> tuple[TensorT, TensorT]:  # fmt: skip
    """The counts and the edges, in the dtype of `x`. `bins` is a count or the edges; the last bin is closed."""
    count = int(bins) if isinstance(bins, numbers.Integral) else None
    edges = ops.asarray(bins, dtype=dtypes.float64, device=x._spec.device) if count is None else None
    return tuple(apply(Histogram, (x, edges, weights), (count, None if range is None else tuple(range), density)))


def runs(x: TensorT) -> tuple[TensorT, TensorT, TensorT]:
    """The first slice of each run of equal ones along axis 0, each slice's run, and the runs' lengths."""
    with arrays_of(x) as (xp, values):
        starts = run_starts(values)
        members = starts.cumsum() - 1
        firsts = tensor_like(x, values[starts], x._spec.dtype)
        return firsts, tensor_like(x, members), tensor_like(x, xp.bincount(members))


def vector_norm(x: TensorT, /, *, axis: Axes = None, keepdims: bool = False, ord: float = 2) -> TensorT:
    """The `ord`-norm over the axes. Its gradient at zero is zero."""
    along: dict[str, Any] = {"axis": axis, "keepdims": keepdims}
    if dtypes.KINDS[x._spec.dtype] < dtypes.FLOATING:
        raise DTypeError(f"A norm needs floating-point values, not {x._spec.dtype}.")
    if (wide := ops.widened(x)) is not x:
        return ops.astype(vector_norm(wide, ord=ord, **along), x._spec.dtype)
    if ord == 2:
        return ops.root_of_squares(ops.sum(ops.square(ops.abs(x) if x._spec.dtype.kind == "c" else x), **along))
    sizes = ops.abs(x)
    if math.isinf(ord):
        return (ops.max if ord > 0 else ops.min)(sizes, **along)
    if ord in (0, 1):
        return ops.sum(sizes if ord else _counted(sizes), **along)
    return _power(ops.sum(_power(sizes, ord), **along), 1 / ord)


_counted = elementwise("nonzero", lambda x: expr.cast(~expr.equal(x, 0), x.dtype))


def _power(x: TensorT, exponent: float) -> TensorT:
    zero = ops.equal(x, 0)
    return ops.where(zero, 0 if exponent > 0 else math.inf, ops.pow(ops.where(zero, 1, x), exponent))


_MOST_DIFFERENCES = 1 << 22


_change_if_largest = elementwise(
    "distance",
    lambda x, peak: expr.where(expr.equal(abs(x), peak) & (peak < math.inf), abs(x) - expr.constant(peak), 0),
)


def distance(differences: TensorT, ord: float) -> TensorT:
    """The norm along the last axis. For an infinite `ord`, each of several largest values gets the whole gradient."""
    if ord != math.inf or not ops.requires_grad(differences):
        return vector_norm(differences, axis=-1, ord=ord)
    peak = vector_norm(ops.detach(differences), axis=-1, keepdims=True, ord=ord)
    return ops.sum(_change_if_largest(differences, peak), axis=-1) + ops.squeeze(peak, -1)


def pairwise_distances(a: TensorT, b: BaseTensor, *, ord: float = 2, exact: bool = False) -> TensorT:
    """(..., n, features) and (..., m, features) -> (..., n, m).

    Unless `exact`, many Euclidean distances come from a matrix product, whose rounding blurs the short ones.
    """
    if min(a._spec.rank, b._spec.rank) < 2 or a._spec.shape[-1] != b._spec.shape[-1]:
        raise ShapeError(f"Distances need two sets of rows of one length, not {a._spec.shape} and {b._spec.shape}.")
    if a._spec.size * b._spec.shape[-2] <= _MOST_DIFFERENCES:
        return distance(ops.expand_dims(a, -2) - ops.expand_dims(b, -3), ord)
    if exact or ord != 2:
        rows = a._spec.shape[-2]
        step = max(_MOST_DIFFERENCES * rows // (a._spec.size * b._spec.shape[-2]), 1)
        blocks = (ops.slice_axis(a, -2, start, start + step) for start in range(0, rows, step))
        return ops.concat([distance(ops.expand_dims(x, -2) - ops.expand_dims(b, -3), ord) for x in blocks], axis=-2)
    if (wide := ops.widened(a)) is not a:
        return ops.astype(pairwise_distances(wide, ops.widened(b)), a._spec.dtype)
    left, right = (ops.sum(ops.square(x), axis=-1, keepdims=True) for x in (a, b))
    squares = left + ops.matrix_transpose(right) - 2 * ops.matmul(a, ops.matrix_transpose(b))
    return ops.root_of_squares(ops.relu(squares))


def distances_within(rows: TensorT, p: float) -> TensorT:
    """The p-norm distances between the rows of a matrix, each pair once."""
    if ops.ndim(rows) != 2:
        raise ShapeError(f"Distances between rows need a matrix, not shape {ops.shape(rows)}.")
    pairs = np.triu_indices(ops.shape(rows)[0], 1)
    first, second = (ops.take(rows, ops.placed(index, ops.device(rows)), axis=0) for index in pairs)
    return distance(ops.subtract(first, second), p)
