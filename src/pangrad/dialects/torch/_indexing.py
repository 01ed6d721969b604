"""Gathering, scattering and searching."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, Literal, overload

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.errors import DTypeError, ShapeError
from pangrad.core.shapes import as_shape, resolve_axis
from pangrad.core.state import state
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.torch._arguments import Ints, Number, Operand
from pangrad.dialects.torch._autocast import WIDEST_ON_CPU, WIDEST_ON_GPU
from pangrad.dialects.torch._layouts import AS_INPUT_LIES
from pangrad.dialects.torch._public import public
from pangrad.dialects.torch._results import named
from pangrad.dialects.torch._tensor import Tensor, own
from pangrad.ops import statistics
from pangrad.ops.checks import require_fits
from pangrad.ops.composites import selecting
from pangrad.ops.gathering import values_for

_MODES = {"sum": "add", "add": "add", "mean": "mean", "prod": "multiply", "multiply": "multiply"}
_MODES |= {"amax": "max", "amin": "min"}


def _row(x: Any) -> Any:
    """A scalar stands for a row of one element."""
    return ops.reshape(x, 1) if isinstance(x, BaseTensor) and not ops.ndim(x) else x


def _checked(name: str, x: Tensor, dim: int, index: Tensor) -> Tensor:
    """An index of `gather` or `scatter`, which is never broadcast."""
    dim = resolve_axis(dim, ops.ndim(x))
    sizes = enumerate(zip(ops.shape(index), ops.shape(x), strict=False))
    if ops.ndim(index) != ops.ndim(x) or any(axis != dim and mine > its for axis, (mine, its) in sizes):
        raise ShapeError(
            f"{name}'s index {ops.shape(index)} needs the axes of the tensor {ops.shape(x)}, "
            f"and can't be longer on any but {dim}."
        )
    return index


@public(method=True, hints=("sparse_grad",))
def gather(input: Tensor, dim: int, index: Tensor, *, sparse_grad: bool = False) -> Tensor:
    """The elements at `index` along `dim`: for `dim=1`, `result[i][j]` is `input[i][index[i][j]]`."""
    if not ops.size(index) and ops.ndim(index) != ops.ndim(input):
        return input.flatten()[:0].reshape(index.shape)
    if not (ops.ndim(input) and ops.ndim(index)):
        return gather(_row(input), dim, _row(index)).reshape(index.shape)
    index = _checked("gather", input, dim, index)
    try:
        return named(ops.take_along_axis(input, index, axis=dim, wrap=False, broadcast=False), "GatherBackward0")
    except IndexError as error:
        raise ShapeError(f"gather: {error}") from None


def _scattered(x: Tensor, dim: int, index: Tensor, source: Any, mode: str) -> Tensor:
    if not (ops.ndim(x) and ops.ndim(index)):
        return _scattered(_row(x), dim, _row(index), source, mode).reshape(x.shape)
    require_fits(source, ops.dtype(x))
    if isinstance(source, Tensor):
        if ops.dtype(source) != ops.dtype(x):
            raise DTypeError(f"scatter needs a source of the tensor's type, {ops.dtype(x)}, not {ops.dtype(source)}.")
        if ops.ndim(source) and ops.shape(source) != ops.shape(index):
            _checked("scatter", source, dim, index)
            source = source[tuple(map(slice, ops.shape(index)))]
    index = _checked("scatter", x, dim, index)
    try:
        return ops.put_along_axis(x, index, source, axis=dim, mode=mode, wrap=False, broadcast=False)
    except IndexError as error:
        raise ShapeError(f"scatter: {error}") from None


def _mode(reduce: str) -> str:
    if reduce not in _MODES:
        raise RuntimeError(f"reduce must be one of {', '.join(_MODES)}, not {reduce!r}.")
    return _MODES[reduce]


@public(method=True, in_place=True)
def scatter(
    input: Tensor,
    dim: int,
    index: Tensor,
    src: Operand | None = None,
    *,
    value: Number | None = None,
    reduce: str | None = None,
) -> Tensor:
    """With `src` at the places where `gather` would read. `reduce`, "add" or "multiply", keeps what was there."""
    return _scattered(input, dim, index, value if src is None else src, "set" if reduce is None else _mode(reduce))


@public((WIDEST_ON_GPU,), method=True, in_place=True)
def scatter_add(input: Tensor, dim: int, index: Tensor, src: Tensor) -> Tensor:
    """With `src` added at the places where `gather` would read."""
    return named(_scattered(input, dim, index, src, "add"), "ScatterAddBackward0")


@public(method=True, in_place=True)
def scatter_reduce(
    input: Tensor, dim: int, index: Tensor, src: Tensor, reduce: str, include_self: bool = True
) -> Tensor:
    """With the values for each place combined by "sum", "prod", "mean", "amax" or "amin"."""

    def put(x: Tensor, source: BaseTensor | float, mode: str) -> Tensor:
        return _scattered(x, dim, index, source, mode)

    return selecting.reduced_into(input, src, put, _mode(reduce), include_self=include_self)


def _line(name: str, index: Tensor) -> Tensor:
    if ops.ndim(index) > 1:
        raise IndexError(f"{name} takes a vector of indices, not shape {ops.shape(index)}.")
    return _row(index)


def _with_slices(name: str, x: Tensor, dim: int, index: Tensor, source: Tensor, mode: str) -> Tensor:
    """The source has one slice for each index: it is neither broadcast nor converted."""
    index, target, source = _line(name, index), _row(x), _row(source)
    dim = resolve_axis(dim, ops.ndim(target))
    wanted = (*ops.shape(target)[:dim], len(index), *ops.shape(target)[dim + 1 :])
    if ops.shape(source) != wanted and not ops.size(source) == math.prod(wanted) <= 1:
        raise ShapeError(f"{name} needs a source of shape {wanted}, not {ops.shape(source)}.")
    if ops.dtype(source) != ops.dtype(x) and not state.autocast:
        raise DTypeError(f"{name} needs a source of the tensor's type, {ops.dtype(x)}, not {ops.dtype(source)}.")
    result = ops.scatter(target, [index], source, axis=dim, mode=mode, wrap=False)
    return result if target is x else result.squeeze()


@public(method=True)
def index_select(input: Tensor, dim: int, index: Tensor) -> Tensor:
    """The slices along `dim` that a vector of indices names."""
    chosen = ops.take(_row(input), _line("index_select", index), axis=dim, wrap=False)
    return named(chosen if ops.ndim(input) else chosen.reshape(()), "IndexSelectBackward0")


@public(method=True, in_place=True)
def index_add(input: Tensor, dim: int, index: Tensor, source: Tensor, *, alpha: Number = 1) -> Tensor:
    """With `alpha` times the slices of `source` added to those that `index` names."""
    if alpha != 1:
        source = source * (alpha if source.is_floating_point() else values_for(source, alpha))
    return _with_slices("index_add", input, dim, index, source, "add")


@public(method=True, in_place=True)
def index_reduce(
    input: Tensor, dim: int, index: Tensor, source: Tensor, reduce: str, *, include_self: bool = True
) -> Tensor:
    """With the slices for each place that `index` names combined by "prod", "mean", "amax" or "amin"."""

    def put(x: Tensor, values: BaseTensor | float, mode: str) -> Tensor:
        given = values if isinstance(values, Tensor) else ops.full_like(source, values)
        return _with_slices("index_reduce", x, dim, index, given, mode)

    return selecting.reduced_into(input, source, put, _mode(reduce), include_self=include_self)


@public((WIDEST_ON_CPU,), method=True, in_place=True)
def index_copy(input: Tensor, dim: int, index: Tensor, source: Tensor) -> Tensor:
    """With the slices of `source` in place of those that `index` names."""
    return _with_slices("index_copy", input, dim, index, source, "set")


@public((AS_INPUT_LIES,), method=True, in_place=True)
def index_fill(input: Tensor, dim: int, index: Tensor, value: Operand) -> Tensor:
    """With `value` in the slices that `index` names."""
    require_fits(value, ops.dtype(input))
    target, index = _row(input), _line("index_fill", index)
    if isinstance(value, BaseTensor) and ops.requires_grad(value):  # a place that is named twice counts once
        index = ops.unique_values(ops.where(index < 0, index + target.size(dim), index))
    result = ops.scatter(target, [index], value, axis=dim)
    return result if target is input else result.squeeze()


@public(method=True)
def index_put_(input: Tensor, indices: Sequence[Tensor], values: Tensor, accumulate: bool = False) -> Tensor:
    """`input[indices] = values`. With `accumulate` they are added, as often as a place is named."""
    ops.setitem(input, tuple(indices), values, integers_first=True, mode="add" if accumulate else "set")
    return input


@public((WIDEST_ON_GPU,), method=True)
def index_put(input: Tensor, indices: Sequence[Tensor], values: Tensor, accumulate: bool = False) -> Tensor:
    """`index_put_` on a copy."""
    return index_put_(ops.clone(input), indices, values, accumulate)


@public(method=True, in_place=True)
def put(input: Tensor, index: Tensor, source: Tensor, accumulate: bool = False) -> Tensor:
    """With `source` written or added at places that count the elements row by row."""
    flat = ops.scatter(input.flatten(), [index.flatten()], source.flatten(), mode="add" if accumulate else "set")
    return ops.reshape(flat, ops.shape(input))


@public(method=True)
def take(input: Tensor, index: Tensor) -> Tensor:
    """The elements at places that count them row by row."""
    return ops.take(input, index)


@public(method=True)
def take_along_dim(input: Tensor, indices: Tensor, dim: int | None = None) -> Tensor:
    """`gather`, with `indices` broadcast."""
    return ops.take(input, indices.flatten()) if dim is None else ops.take_along_axis(input, indices, axis=dim)


@public(method=True)
def masked_select(input: Tensor, mask: Tensor) -> Tensor:
    """A vector of the elements where `mask` is true."""
    if ops.dtype(mask) != dtypes.bool:
        raise DTypeError(f"masked_select needs a boolean mask, not {ops.dtype(mask)}.")
    input, mask = ops.broadcast_arrays(input, mask)
    return named(input[mask], "MaskedSelectBackward0")


@public(method=True, in_place=True)
def masked_scatter(input: Tensor, mask: Tensor, source: Tensor) -> Tensor:
    """With the elements of `source`, one after another, where `mask` is true."""
    return selecting.masked_scatter(input, mask, source)


@overload
def nonzero(input: Tensor, *, as_tuple: Literal[False] = False) -> Tensor: ...
@overload
def nonzero(input: Tensor, *, as_tuple: Literal[True]) -> tuple[Tensor, ...]: ...
@public(method=True)
def nonzero(input: Tensor, *, as_tuple: bool = False) -> Tensor | tuple[Tensor, ...]:
    """A row with the indices of each element that isn't zero, or `as_tuple` a vector for each axis."""
    return ops.nonzero(_row(input)) if as_tuple else selecting.argwhere(input)


@public(method=True)
def nonzero_static(input: Tensor, *, size: int, fill_value: int = -1) -> Tensor:
    """`nonzero`, cut to `size` rows or padded with `fill_value`."""
    found = selecting.argwhere(input)[:size]
    return ops.concat([found, found.new_full((size - len(found), input.ndim), fill_value)])


@public(method=True)
def argwhere(input: Tensor) -> Tensor:
    """A row with the indices of each element that isn't zero."""
    return selecting.argwhere(input)


@public
def searchsorted(
    sorted_sequence: Tensor,
    input: Operand,
    *,
    out_int32: bool = False,
    right: bool = False,
    side: str | None = None,
    sorter: Tensor | None = None,
) -> Tensor:
    """The places at which values would keep a sequence sorted: before equal ones, or to their `right`."""
    if right and side == "left":
        raise RuntimeError("searchsorted can't take both right=True and side='left'.")
    if isinstance(input, float) and sorted_sequence.is_floating_point():  # so that 0.1 equals a float32 0.1
        input = values_for(sorted_sequence, input)
    boundaries = sorted_sequence if sorter is None else ops.take_along_axis(sorted_sequence, sorter)
    places = ops.searchsorted(boundaries, input, side=side or ("right" if right else "left"))
    return places.int() if out_int32 else places


@public
def bucketize(input: Operand, boundaries: Tensor, *, out_int32: bool = False, right: bool = False) -> Tensor:
    """The number of the interval between sorted `boundaries` that each value falls in."""
    return searchsorted(boundaries, input, out_int32=out_int32, right=right)


@public(hints=("assume_unique",))
def isin(elements: Any, test_elements: Any, *, assume_unique: bool = False, invert: bool = False) -> Tensor:
    """Which of `elements` are among `test_elements`."""
    beside = elements if isinstance(elements, BaseTensor) else test_elements
    given = (
        x if isinstance(x, BaseTensor) else own(ops.asarray(x, device=ops.device(beside)))
        for x in (elements, test_elements)
    )
    return own(ops.isin(*given, invert=invert))


def _chosen(
    values: Tensor, inverse: Tensor, counts: Tensor, with_inverse: bool, with_counts: bool
) -> Tensor | tuple[Tensor, ...]:
    extras = (inverse,) * with_inverse + (counts,) * with_counts
    return (values, *extras) if extras else values


@public(method=True, hints=("sorted",))
def unique(
    input: Tensor,
    sorted: bool = True,
    return_inverse: bool = False,
    return_counts: bool = False,
    dim: int | None = None,
) -> Any:
    """The distinct elements, or slices along `dim`, sorted; perhaps with each one's place among them, and counts."""
    if dim is None and not return_inverse:  # which needs no sort of places
        values, counts = ops.unique_counts(input)
        return (values, counts) if return_counts else values
    values, _, inverse, counts = ops.unique_all(input, axis=dim)
    return _chosen(values, inverse if dim is None else inverse.flatten(), counts, return_inverse, return_counts)


@public(method=True)
def unique_consecutive(
    input: Tensor, return_inverse: bool = False, return_counts: bool = False, dim: int | None = None
) -> Any:
    """`unique`, for which only neighbours count as repeats."""
    values, inverse, counts = statistics.runs(input.flatten() if dim is None else input.movedim(dim, 0))
    values, inverse = (values, inverse.view_as(input)) if dim is None else (values.movedim(0, dim), inverse)
    return _chosen(values, inverse, counts, return_inverse, return_counts)


@public
def unravel_index(indices: Tensor, shape: Ints) -> tuple[Tensor, ...]:
    """The index on each axis of `shape`, for places that count its elements row by row."""
    return selecting.unravel_index(ops.astype(indices, dtypes.int64, copy=False), as_shape(shape))
