"""Sorting and searching. The ops whose result's size depends on the values read them at once."""

from __future__ import annotations

import math
import operator
from types import ModuleType
from typing import Generic, NamedTuple

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.dispatch import apply
from pangrad.core.dtypes import DType
from pangrad.core.errors import ShapeError
from pangrad.core.host import adopt
from pangrad.core.primitive import Primitive, primitive
from pangrad.core.shapes import differ, resolve_axis
from pangrad.core.spec import Spec
from pangrad.core.spreading import by_rows
from pangrad.core.tensor import BaseTensor, Operand, TensorT
from pangrad.ops.arrays import arrays_of, comparable, insertion_places, run_starts, tensor_like
from pangrad.ops.products import widened

_WORTH_NARROWING = 2048  # elements
_FEW_MEMBERS = 8  # that are quicker to compare with each element than to sort
_WORTH_PACKING = 256  # in a row


@primitive
class ArgSort(Primitive):
    """Always stable. NaN counts as the largest value. With a `count`, only so many of the first places."""

    axis: int
    descending: bool
    count: int | None

    def result_dtypes(self, x: Spec) -> tuple[DType, ...]:
        return (dtypes.int64,)

    def infer(self, x: Spec) -> Spec:
        axis = self.axis = resolve_axis(self.axis, x.rank)
        shape = x.shape if self.count is None else (*x.shape[:axis], self.count, *x.shape[axis + 1 :])
        return x.like(shape, dtypes.int64)

    def reference(self, x: np.ndarray) -> np.ndarray:
        x = x.astype(dtypes.working(x.dtype), copy=False).swapaxes(self.axis, -1)
        return (by_rows(self._first_places, x) if self.xp is np else self._first_places(x)).swapaxes(self.axis, -1)

    def _first_places(self, x: np.ndarray) -> np.ndarray:
        narrows = self.xp is np and x.dtype.kind != "c" and x.size >= _WORTH_NARROWING
        if narrows and self.count and 4 * self.count <= x.shape[-1]:
            places = self._contenders(x, self.count)
            order = np.take_along_axis(places, self._order(np.take_along_axis(x, places, -1)), -1)
        else:
            order = self._order(x)
        return order[..., : self.count]

    def _order(self, x: np.ndarray) -> np.ndarray:
        if self.xp is np and x.shape[-1] >= _WORTH_PACKING and (keys := _as_words(x)) is not None:
            # NumPy's stable sort is slow. With its place in the low bits no word ties, so the vectorized one serves.
            words = np.empty((*x.shape, 2), np.int32)
            words[..., 0], words[..., 1] = np.arange(x.shape[-1]), ~keys if self.descending else keys
            packed = words.view("<i8")[..., 0]
            packed.sort()
            return packed & 0xFFFFFFFF
        if not self.descending:
            return x.argsort(-1, kind="stable")
        return x.shape[-1] - 1 - np.flip(np.flip(x, -1).argsort(-1, kind="stable"), -1)

    def _contenders(self, x: np.ndarray, count: int) -> np.ndarray:
        """In each row, the places of the first `count` and of all that tie with them, in order; then of losers."""
        last = -count if self.descending else count - 1
        bar = np.partition(x, last)[..., last, None]
        loses = x < bar if self.descending else x > bar
        places = np.flatnonzero(~loses)
        if len(places) == bar.size * count:
            return (places % x.shape[-1]).reshape(*x.shape[:-1], count)
        return loses.argsort(kind="stable")[..., : x.shape[-1] - loses.sum(-1).min()]


def _as_words(x: np.ndarray) -> np.ndarray | None:
    """Integers of 32 bits that sort as the values do, if there are such."""
    if x.dtype == dtypes.float32:
        bits = np.where(x == x, x + 0, np.float32(np.nan)).view(np.int32)  # one zero, and one NaN
        return bits ^ (bits >> 31 & 0x7FFFFFFF)
    fits = x.dtype.kind in "iu" and x.size and x.min() >= -(2**31) and x.max() < 2**31
    return x.astype(np.int32) if fits and x.shape[-1] < 2**31 else None


def argsort(x: TensorT, /, *, axis: int = -1, descending: bool = False, stable: bool = True) -> TensorT:
    """The places that would sort `x` along the axis. Equal values keep their order, and NaN counts as the largest."""
    return apply(ArgSort, (x,), (axis, descending, None))


def sort(x: TensorT, /, *, axis: int = -1, descending: bool = False, stable: bool = True) -> TensorT:
    """The values in order along the axis."""
    return ops.take_along_axis(x, argsort(x, axis=axis, descending=descending), axis=axis)


def top_k(x: TensorT, k: int, /, *, axis: int = -1, largest: bool = True) -> tuple[TensorT, TensorT]:
    """The `k` largest (or smallest) values along `axis`, in order, and their indices."""
    if not 0 <= k <= x._spec.shape[resolve_axis(axis, x._spec.rank)]:
        raise ShapeError(f"Can't take the top {k} along axis {axis} of shape {x._spec.shape}.")
    indices = apply(ArgSort, (x,), (axis, largest, operator.index(k)))
    return ops.take_along_axis(x, indices, axis=axis), indices


def nonzero(x: TensorT, /) -> tuple[TensorT, ...]:
    """The places of the elements that are not zero: a vector of indices for each axis."""
    with arrays_of(x) as (xp, values):
        if xp is not np or values.size < _WORTH_NARROWING or not values.ndim:
            return tuple(tensor_like(x, places) for places in xp.nonzero(values))
        flat, found = np.flatnonzero(values if values.dtype == bool else values != 0), []  # vectorized, unlike nonzero
        for size in values.shape[:0:-1]:
            outer = flat // size
            found.append(flat - outer * size)
            flat = outer
        return tuple(adopt(places, x._result) for places in (flat, *reversed(found)))


@primitive
class SearchSorted(Primitive):
    side: str

    def result_dtypes(self, *operands: Spec | None) -> tuple[DType, ...]:
        return (dtypes.int64,)

    def infer(self, edges: Spec, wanted: Spec | type, sorter: Spec | None) -> Spec:
        if self.side not in ("left", "right"):
            raise ValueError(f"side must be 'left' or 'right', not {self.side!r}.")
        shape = wanted.shape if isinstance(wanted, Spec) else ()
        by_rows = len(shape) == edges.rank > 1 and not any(map(differ, edges.shape[:-1], shape))
        if edges.rank != 1 and not by_rows:
            raise ShapeError(f"Boundaries {edges.shape} and values {shape} must agree on all axes but the last.")
        return edges.like(shape, dtypes.int64)

    def reference(self, edges: np.ndarray, wanted: np.ndarray | float, sorter: np.ndarray | None) -> np.ndarray:
        ranked = edges if sorter is None else self.xp.take_along_axis(edges, sorter, -1)
        return insertion_places(widened(ranked), widened(self.xp.asarray(wanted)), self.side)


def searchsorted(x1: TensorT, x2: Operand, /, *, side: str = "left", sorter: BaseTensor | None = None) -> TensorT:
    """Where each of `x2` would go in the sorted vector `x1`, or in its own row of `x1` if that has more axes."""
    return apply(SearchSorted, (x1, x2, sorter), (side,))


class IsIn(Primitive):
    def result_dtypes(self, *operands: Spec) -> tuple[DType, ...]:
        return (dtypes.bool,)

    def infer(self, x: Spec, members: Spec) -> Spec:
        return x.like(x.shape, dtypes.bool)

    def reference(self, x: np.ndarray, members: np.ndarray) -> np.ndarray:
        return self.xp.isin(*comparable(widened(x), widened(members)))


def isin(x1: TensorT, x2: BaseTensor | float, /, *, invert: bool = False) -> TensorT:
    """Whether each element of `x1` is among those of `x2`."""
    if not isinstance(x2, BaseTensor):
        found = ops.equal(x1, x2)
    elif x2._spec.size is not None and 0 < x2._spec.size <= _FEW_MEMBERS and x1._spec.dtype == x2._spec.dtype:
        found = ops.any(ops.equal(x1, ops.reshape(x2, (-1, *[1] * x1._spec.rank))), axis=0)
    else:
        found = apply(IsIn, (x1, x2))
    return ops.logical_not(found) if invert else found


class UniqueAll(NamedTuple, Generic[TensorT]):
    values: TensorT
    indices: TensorT
    inverse_indices: TensorT
    counts: TensorT


class UniqueCounts(NamedTuple, Generic[TensorT]):
    values: TensorT
    counts: TensorT


class UniqueInverse(NamedTuple, Generic[TensorT]):
    values: TensorT
    inverse_indices: TensorT


def unique_all(x: TensorT, /, *, axis: int | None = None) -> UniqueAll[TensorT]:
    """The distinct elements, or slices along `axis`, in order."""
    with arrays_of(ops.widened(x)) as (xp, values):  # NumPy can't sort NaNs among bfloat16s
        if xp is np and axis is None and values.size >= _WORTH_PACKING and values.dtype.kind != "c":
            order = ops.to_numpy(argsort(ops.reshape(x, -1)))
            ranked, inverse = values.ravel()[order], np.empty(values.shape, np.int64)
            starts = run_starts(ranked)
            inverse.reshape(-1)[order], firsts = starts.cumsum() - 1, np.flatnonzero(starts)
            distinct, rest = ranked[firsts], [order[firsts], inverse, np.diff(firsts, append=values.size)]
        elif xp is np or axis is None:
            distinct, *rest = xp.unique(values, True, True, True, axis, equal_nan=False)
        else:  # CuPy would compare the slices a pair at a time, from Python
            axis = resolve_axis(axis, values.ndim)
            _, *rest = xp.unique(_ranks(xp, xp.moveaxis(values, axis, 0)), True, True, True)
            distinct = values.take(rest[0], axis)
        return UniqueAll(tensor_like(x, distinct, x._spec.dtype), *(tensor_like(x, part) for part in rest))


def _ranks(xp: ModuleType, slices: np.ndarray) -> np.ndarray:
    """A number for each slice along axis 0 that sorts as the slice does."""
    rows, ranks = slices.reshape(len(slices), math.prod(slices.shape[1:])), xp.zeros(len(slices), np.int64)
    if rows.size:
        order = xp.lexsort(rows.T[::-1].copy())
        ranks[order] = run_starts(rows[order]).cumsum()
    return ranks


def unique_counts(x: TensorT, /) -> UniqueCounts[TensorT]:
    """The distinct values in order, and how often each occurs."""
    with arrays_of(ops.widened(x)) as (xp, values):
        distinct, counts = xp.unique(values, return_counts=True, equal_nan=False)
        return UniqueCounts(tensor_like(x, distinct, x._spec.dtype), tensor_like(x, counts))


def unique_inverse(x: TensorT, /) -> UniqueInverse[TensorT]:
    """The distinct values in order, and for each element its place among them."""
    found = unique_all(x)
    return UniqueInverse(found.values, found.inverse_indices)


def unique_values(x: TensorT, /) -> TensorT:
    """The distinct values, in order."""
    return unique_counts(x).values
