"""Sorting and searching. Sorts are always stable."""

from __future__ import annotations

import itertools
from typing import Any

from pangrad import ops
from pangrad.dialects.paddle._arguments import Operand
from pangrad.dialects.paddle._declaring import NAMELESS, public
from pangrad.dialects.paddle._tensor import Tensor, own
from pangrad.ops import statistics
from pangrad.ops.composites import selecting
from pangrad.ops.signatures import DTypeLike


@public(method=True)
def argmax(x: Tensor, axis: int | None = None, keepdim: bool = False, dtype: DTypeLike = "int64") -> Tensor:
    """The place of the first largest value along `axis`, or among all elements in order."""
    return ops.astype(ops.argmax(x, axis=axis, keepdims=keepdim), dtype, copy=False)


@public(method=True)
def argmin(x: Tensor, axis: int | None = None, keepdim: bool = False, dtype: DTypeLike = "int64") -> Tensor:
    """The place of the first smallest value along `axis`, or among all elements in order."""
    return ops.astype(ops.argmin(x, axis=axis, keepdims=keepdim), dtype, copy=False)


@public(method=True, hints=("stable",))
def sort(x: Tensor, axis: int = -1, descending: bool = False, stable: bool = False) -> Tensor:
    """The values in order, without their places."""
    return ops.sort(x, axis=axis, descending=descending)


@public(method=True, hints=("stable",))
def argsort(x: Tensor, axis: int = -1, descending: bool = False, stable: bool = False) -> Tensor:
    """The places that would put the values in order."""
    return ops.argsort(x, axis=axis, descending=descending)


@public(method=True, hints=("sorted",))
def topk(
    x: Tensor, k: int | Tensor, axis: int | None = None, largest: bool = True, sorted: bool = True
) -> tuple[Tensor, Tensor]:
    """The `k` largest or smallest values in order, and their places. The default axis is the last."""
    return ops.top_k(x, int(k), axis=-1 if axis is None else axis, largest=largest)[:]


@public(method=True)
def kthvalue(x: Tensor, k: int, axis: int | None = None, keepdim: bool = False) -> tuple[Tensor, Tensor]:
    """The `k`th smallest value, counting from 1, and its place. The default axis is the last."""
    return statistics.kth_smallest(x, k - 1, axis=-1 if axis is None else axis, keepdims=keepdim)


@public(method=True, hints=("assume_unique",))
def isin(x: Tensor, test_x: Tensor, assume_unique: bool = False, invert: bool = False) -> Tensor:
    """Where an element is among those of `test_x`."""
    return own(ops.isin(x, test_x, invert=invert))


@public(method=True)
def bucketize(x: Tensor, sorted_sequence: Tensor, out_int32: bool = False, right: bool = False) -> Tensor:
    """The bucket of each element, between the boundaries `sorted_sequence`."""
    return searchsorted(sorted_sequence, x, out_int32, right)


@public(method=True)
def nonzero(x: Tensor, as_tuple: bool = False) -> Tensor | tuple[Tensor, ...]:
    """The indices of the elements that aren't zero: a row for each, or a vector for each axis."""
    return ops.nonzero(x) if as_tuple else selecting.argwhere(x)


@public(method=True)
def where(condition: Tensor, x: Operand | None = None, y: Operand | None = None) -> Any:
    """`x` where `condition` holds, else `y`. Without them, the indices where it holds."""
    if (x is None) != (y is None):
        raise ValueError("where takes both x and y, or neither.")
    return nonzero(condition, True) if x is None or y is None else ops.where(condition, x, y)


@public
def searchsorted(
    sorted_sequence: Tensor,
    values: Tensor,
    out_int32: bool = False,
    right: bool = False,
    *,
    side: str | None = None,
    sorter: Tensor | None = None,
) -> Tensor:
    """Where each of `values` would go to keep the order: before its equals, or on the `right` after them."""
    places = ops.searchsorted(sorted_sequence, values, side=side or ("right" if right else "left"), sorter=sorter)
    return ops.astype(places, "int32" if out_int32 else "int64")


@public(method=True, hints=("sorted",))
def unique(
    x: Tensor,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    dtype: DTypeLike = "int64",
    sorted: bool = True,
) -> Tensor | tuple[Tensor, ...]:
    """The distinct values in order; if asked, their first places, the number of each element among them, and counts."""
    values, *extras = ops.unique_all(ops.flatten(x) if axis is None else x, axis=axis)
    wanted = itertools.compress(extras, (return_index, return_inverse, return_counts))
    results = (own(values), *(own(ops.astype(extra, dtype)) for extra in wanted))
    return results if len(results) > 1 else results[0]


@public(method=True)
def unique_consecutive(
    x: Tensor,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    dtype: DTypeLike = "int64",
) -> Tensor | tuple[Tensor, ...]:
    """`unique`, for which only neighbours count as repeats."""
    values, *extras = statistics.runs(ops.flatten(x) if axis is None else ops.moveaxis(x, axis, 0))
    wanted = [own(ops.astype(extra, dtype)) for extra in itertools.compress(extras, (return_inverse, return_counts))]
    values = own(ops.moveaxis(values, 0, axis or 0))
    return (values, *wanted) if wanted else values


@public(NAMELESS, method=True)
def argwhere(input: Tensor) -> Tensor:
    """A row with the indices of each element that isn't zero."""
    return selecting.argwhere(input)


@public(NAMELESS, method=True)
def msort(input: Tensor) -> Tensor:
    """Sorted along the first axis."""
    return ops.sort(input, axis=0)


@public(method=True)
def where_(condition: Tensor, x: Tensor, y: Operand) -> Tensor:
    """`where`, with the result written into `x`."""
    return ops.write(x, ops.where(condition, x, y))
