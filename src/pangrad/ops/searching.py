"""Sorting and searching. The ops whose result's size depends on the values read them at once."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.dispatch import apply
from pangrad.core.dtypes import DType
from pangrad.core.errors import ShapeError
from pangrad.core.host import from_host, peek
from pangrad.core.primitive import Primitive, primitive
from pangrad.core.shapes import resolve_axis
from pangrad.core.spec import Spec
from pangrad.core.tensor import BaseTensor


@primitive
class ArgSort(Primitive):
    """Always stable. NaN counts as the largest value."""

    axis: int
    descending: bool

    def result_dtypes(self, x: Spec) -> tuple[DType, ...]:
        return (dtypes.int64,)

    def infer(self, x: Spec) -> Spec:
        self.axis = resolve_axis(self.axis, x.rank)
        return x.like(x.shape, dtypes.int64)

    def reference(self, x: np.ndarray) -> np.ndarray:
        x = x.astype(dtypes.working(x.dtype), copy=False)
        if not self.descending:
            return x.argsort(self.axis, stable=True)
        return x.shape[self.axis] - 1 - np.flip(np.flip(x, self.axis).argsort(self.axis, stable=True), self.axis)


def argsort(x: BaseTensor, /, *, axis: int = -1, descending: bool = False, stable: bool = True) -> Any:
    return apply(ArgSort, (x,), (axis, descending))


def sort(x: BaseTensor, /, *, axis: int = -1, descending: bool = False, stable: bool = True) -> Any:
    return ops.take_along_axis(x, argsort(x, axis=axis, descending=descending), axis=axis)


def top_k(x: BaseTensor, k: int, /, *, axis: int = -1, largest: bool = True) -> tuple[Any, Any]:
    """The `k` largest (or smallest) values along `axis`, in order, and their indices."""
    if not 0 <= k <= x._spec.shape[resolve_axis(axis, x._spec.rank)]:
        raise ShapeError(f"Can't take the top {k} along axis {axis} of shape {x._spec.shape}.")
    indices = ops.copy(ops.slice_axis(argsort(x, axis=axis, descending=largest), axis, 0, k))
    return ops.take_along_axis(x, indices, axis=axis), indices


def _like(x: BaseTensor, array: Any) -> Any:
    return from_host(np.asarray(array), cls=x._result)


def nonzero(x: BaseTensor, /) -> tuple[Any, ...]:
    return tuple(_like(x, places) for places in np.nonzero(peek(x)))


def searchsorted(
    x1: BaseTensor, x2: Any, /, *, side: Literal["left", "right"] = "left", sorter: BaseTensor | None = None
) -> Any:
    values = peek(x2) if isinstance(x2, BaseTensor) else x2
    return _like(x1, np.searchsorted(peek(x1), values, side, None if sorter is None else peek(sorter)))


def isin(x1: BaseTensor, x2: BaseTensor, /, *, invert: bool = False) -> Any:
    return _like(x1, np.isin(peek(x1), peek(x2), invert=invert))


class UniqueAll(NamedTuple):
    values: Any
    indices: Any
    inverse_indices: Any
    counts: Any


class UniqueCounts(NamedTuple):
    values: Any
    counts: Any


class UniqueInverse(NamedTuple):
    values: Any
    inverse_indices: Any


def unique_all(x: BaseTensor, /, *, axis: int | None = None) -> UniqueAll:
    """The distinct elements, or slices along `axis`, in order."""
    found = np.unique(peek(x), True, True, True, axis, equal_nan=False)
    return UniqueAll(*(_like(x, part) for part in found))


def unique_counts(x: BaseTensor, /) -> UniqueCounts:
    found = unique_all(x)
    return UniqueCounts(found.values, found.counts)


def unique_inverse(x: BaseTensor, /) -> UniqueInverse:
    found = unique_all(x)
    return UniqueInverse(found.values, found.inverse_indices)


def unique_values(x: BaseTensor, /) -> Any:
    return unique_all(x).values
