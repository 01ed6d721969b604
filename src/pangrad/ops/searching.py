"""Sorting and searching. The ops whose result's size depends on the values read them at once."""

from __future__ import annotations

import math
import operator
from typing import Any, Generic, Literal, NamedTuple

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.dispatch import apply
from pangrad.core.dtypes import DType
from pangrad.core.errors import ShapeError
from pangrad.core.primitive import Primitive, primitive
from pangrad.core.shapes import resolve_axis
from pangrad.core.spec import Spec
from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.ops.arrays import arrays_of, comparable, insertion_places, run_starts, tensor_like

_WORTH_NARROWING = 2048  # elements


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
        narrows = self.xp is np and x.dtype.kind != "c" and x.size >= _WORTH_NARROWING
        if narrows and self.count and 4 * self.count <= x.shape[-1]:
            places = self._contenders(x, self.count)
            order = np.take_along_axis(places, self._order(np.take_along_axis(x, places, -1)), -1)
        else:
            order = self._order(x)
        return order[..., : self.count].swapaxes(self.axis, -1)

    def _order(self, x: np.ndarray) -> np.ndarray:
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


def argsort(x: TensorT, /, *, axis: int = -1, descending: bool = False, stable: bool = True) -> TensorT:
    return apply(ArgSort, (x,), (axis, descending, None))


def sort(x: TensorT, /, *, axis: int = -1, descending: bool = False, stable: bool = True) -> TensorT:
    return ops.take_along_axis(x, argsort(x, axis=axis, descending=descending), axis=axis)


def top_k(x: TensorT, k: int, /, *, axis: int = -1, largest: bool = True) -> tuple[TensorT, TensorT]:
    """The `k` largest (or smallest) values along `axis`, in order, and their indices."""
    if not 0 <= k <= x._spec.shape[resolve_axis(axis, x._spec.rank)]:
        raise ShapeError(f"Can't take the top {k} along axis {axis} of shape {x._spec.shape}.")
    indices = apply(ArgSort, (x,), (axis, largest, operator.index(k)))
    return ops.take_along_axis(x, indices, axis=axis), indices


def nonzero(x: TensorT, /) -> tuple[TensorT, ...]:
    with arrays_of(x) as (xp, values):
        return tuple(tensor_like(x, places) for places in xp.nonzero(values))


def searchsorted(
    x1: TensorT, x2: Any, /, *, side: Literal["left", "right"] = "left", sorter: BaseTensor | None = None
) -> TensorT:
    if x1._spec.rank != 1:
        raise ShapeError(f"searchsorted looks in a vector, not in shape {x1._spec.shape}.")
    with arrays_of(x1, x2, sorter) as (_, edges, wanted, order):
        return tensor_like(x1, insertion_places(edges, wanted, side, order))


def isin(x1: TensorT, x2: BaseTensor, /, *, invert: bool = False) -> TensorT:
    with arrays_of(x1, x2) as (xp, values, members):
        return tensor_like(x1, xp.isin(*comparable(values, members), invert=invert))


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
    with arrays_of(x) as (xp, values):
        if xp is np or axis is None:
            distinct, *rest = xp.unique(values, True, True, True, axis, equal_nan=False)
        else:  # CuPy would compare the slices a pair at a time, from Python
            axis = resolve_axis(axis, values.ndim)
            _, *rest = xp.unique(_ranks(xp, xp.moveaxis(values, axis, 0)), True, True, True)
            distinct = values.take(rest[0], axis)
        return UniqueAll(tensor_like(x, distinct, x._spec.dtype), *(tensor_like(x, part) for part in rest))


def _ranks(xp: Any, slices: Any) -> Any:
    """A number for each slice along axis 0 that sorts as the slice does."""
    rows, ranks = slices.reshape(len(slices), math.prod(slices.shape[1:])), xp.zeros(len(slices), np.int64)
    if rows.size:
        order = xp.lexsort(rows.T[::-1].copy())
        ranks[order] = run_starts(rows[order]).cumsum()
    return ranks


def unique_counts(x: TensorT, /) -> UniqueCounts[TensorT]:
    found = unique_all(x)
    return UniqueCounts(found.values, found.counts)


def unique_inverse(x: TensorT, /) -> UniqueInverse[TensorT]:
    found = unique_all(x)
    return UniqueInverse(found.values, found.inverse_indices)


def unique_values(x: TensorT, /) -> TensorT:
    return unique_all(x).values
