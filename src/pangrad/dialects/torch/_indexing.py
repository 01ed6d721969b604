"""Gathering, scattering and searching."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.errors import DTypeError, ShapeError
from pangrad.core.host import adopt, from_host
from pangrad.core.shapes import as_shape, resolve_axis
from pangrad.core.state import state
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.torch._registry import declare, function, method, named, operation
from pangrad.dialects.torch._tensor import Tensor, own
from pangrad.ops import statistics
from pangrad.ops.arrays import arrays_of
from pangrad.ops.checks import limits, require_fits

_MODES = {"sum": "add", "add": "add", "mean": "add", "prod": "multiply", "multiply": "multiply"}
_MODES |= {"amax": "max", "amin": "min"}


def _row(x: Any) -> Any:
    """A scalar stands for a row of one element."""
    return ops.reshape(x, 1) if isinstance(x, BaseTensor) and not x._spec.rank else x


def _checked(name: str, x: Tensor, dim: int, index: Tensor) -> Tensor:
    """An index of `gather` or `scatter`, which is never broadcast."""
    dim = resolve_axis(dim, x._spec.rank)
    sizes = enumerate(zip(index._spec.shape, x._spec.shape, strict=False))
    if index._spec.rank != x._spec.rank or any(axis != dim and mine > its for axis, (mine, its) in sizes):
        raise ShapeError(
            f"{name}'s index {index._spec.shape} needs the axes of the tensor {x._spec.shape}, "
            f"and can't be longer on any but {dim}."
        )
    return index


@operation()
def gather(input: Tensor, dim: int, index: Tensor, *, sparse_grad: bool = False) -> Any:
    if not (input._spec.rank and index._spec.rank):
        return gather(_row(input), dim, _row(index)).reshape(index.shape)
    index = _checked("gather", input, dim, index)
    try:
        return named(ops.take_along_axis(input, index, axis=dim, wrap=False, broadcast=False), "GatherBackward0")
    except IndexError as error:
        raise ShapeError(f"gather: {error}") from None


def _scattered(x: Tensor, dim: int, index: Tensor, source: Any, mode: str) -> Any:
    if not (x._spec.rank and index._spec.rank):
        return _scattered(_row(x), dim, _row(index), source, mode).reshape(x.shape)
    require_fits(source, x._spec.dtype)
    if isinstance(source, Tensor):
        if source._spec.dtype != x._spec.dtype:
            raise DTypeError(f"scatter needs a source of the tensor's type, {x._spec.dtype}, not {source._spec.dtype}.")
        if source._spec.rank and source._spec.shape != index._spec.shape:
            _checked("scatter", source, dim, index)
            source = source[tuple(map(slice, index._spec.shape))]
    index = _checked("scatter", x, dim, index)
    try:
        return ops.put_along_axis(x, index, source, axis=dim, mode=mode, wrap=False, broadcast=False)
    except IndexError as error:
        raise ShapeError(f"scatter: {error}") from None


def _mode(reduce: str) -> str:
    if reduce not in _MODES:
        raise RuntimeError(f"reduce must be one of {', '.join(_MODES)}, not {reduce!r}.")
    return _MODES[reduce]


@operation(inplace=True)
def scatter(input: Tensor, dim: int, index: Tensor, src: Any = None, *, value: Any = None, reduce: Any = None) -> Any:
    return _scattered(input, dim, index, value if src is None else src, "set" if reduce is None else _mode(reduce))


@operation(inplace=True)
def scatter_add(input: Tensor, dim: int, index: Tensor, src: Tensor) -> Any:
    return named(_scattered(input, dim, index, src, "add"), "ScatterAddBackward0")


@operation(inplace=True)
def scatter_reduce(input: Tensor, dim: int, index: Tensor, src: Tensor, reduce: str, include_self: bool = True) -> Any:
    mode, start = _mode(reduce), input
    if not include_self:
        neutral: float | None = {"add": 0, "multiply": 1}.get(mode)
        if neutral is None:
            dtype = input._spec.dtype
            ends = limits(dtype) if dtypes.is_integer(dtype) else (-math.inf, math.inf)
            neutral = mode == "min" if dtype == dtypes.bool else ends[mode == "min"]
        start = _scattered(input, dim, index, neutral, "set")
    result = _scattered(start, dim, index, src, mode)
    if reduce != "mean":
        return result
    counts = _scattered(ops.full_like(input, int(include_self)), dim, index, 1, "add")
    return (ops.divide if input.is_floating_point() else ops.floor_divide)(result, ops.maximum(counts, 1))


def _line(name: str, index: Tensor) -> Any:
    if index._spec.rank > 1:
        raise IndexError(f"{name} takes a vector of indices, not shape {index._spec.shape}.")
    return _row(index)


def _with_slices(name: str, x: Tensor, dim: int, index: Tensor, source: Tensor, mode: str) -> Any:
    """The source has one slice for each index: it is neither broadcast nor converted."""
    index, target, source = _line(name, index), _row(x), _row(source)
    dim = resolve_axis(dim, target._spec.rank)
    wanted = (*target._spec.shape[:dim], len(index), *target._spec.shape[dim + 1 :])
    if source._spec.shape != wanted and not source._spec.size == math.prod(wanted) <= 1:
        raise ShapeError(f"{name} needs a source of shape {wanted}, not {source._spec.shape}.")
    if source._spec.dtype != x._spec.dtype and not state.autocast:
        raise DTypeError(f"{name} needs a source of the tensor's type, {x._spec.dtype}, not {source._spec.dtype}.")
    result = ops.scatter(target, [index], source, axis=dim, mode=mode, wrap=False)
    return result if target is x else result.squeeze()


@operation()
def index_select(input: Tensor, dim: int, index: Tensor) -> Any:
    chosen = ops.take(_row(input), _line("index_select", index), axis=dim, wrap=False)
    return named(chosen if input._spec.rank else chosen.reshape(()), "IndexSelectBackward0")


@operation(inplace=True)
def index_add(input: Tensor, dim: int, index: Tensor, source: Tensor, *, alpha: Any = 1) -> Any:
    if alpha != 1:
        source = source * (alpha if source.is_floating_point() else ops.gathering.values_for(source, alpha))
    return _with_slices("index_add", input, dim, index, source, "add")


@operation(inplace=True)
def index_copy(input: Tensor, dim: int, index: Tensor, source: Tensor) -> Any:
    return _with_slices("index_copy", input, dim, index, source, "set")


@operation(inplace=True)
def index_fill(input: Tensor, dim: int, index: Tensor, value: Any) -> Any:
    require_fits(value, input._spec.dtype)
    target, index = _row(input), _line("index_fill", index)
    if isinstance(value, BaseTensor) and ops.requires_grad(value):  # a place that is named twice counts once
        index = ops.unique_values(ops.where(index < 0, index + target.size(dim), index))
    result = ops.scatter(target, [index], value, axis=dim)
    return result if target is input else result.squeeze()


@operation()
def index_put_(input: Tensor, indices: Sequence[Tensor], values: Tensor, accumulate: bool = False) -> Any:
    ops.setitem(input, tuple(indices), values, integers_first=True, mode="add" if accumulate else "set")
    return input


@operation()
def index_put(input: Tensor, indices: Sequence[Tensor], values: Tensor, accumulate: bool = False) -> Any:
    return index_put_(ops.clone(input), indices, values, accumulate)


@method
def put_(self: Tensor, index: Tensor, source: Tensor, accumulate: bool = False) -> Any:
    flat = ops.scatter(self.flatten(), [index.flatten()], source.flatten(), mode="add" if accumulate else "set")
    return ops.write(self, ops.reshape(flat, self._spec.shape))


@operation()
def take(input: Tensor, index: Tensor) -> Any:
    return ops.take(input, index)


@operation()
def take_along_dim(input: Tensor, indices: Tensor, dim: int | None = None) -> Any:
    return ops.take(input, indices.flatten()) if dim is None else ops.take_along_axis(input, indices, axis=dim)


@operation()
def masked_select(input: Tensor, mask: Tensor) -> Any:
    if mask._spec.dtype != dtypes.bool:
        raise DTypeError(f"masked_select needs a boolean mask, not {mask._spec.dtype}.")
    input, mask = ops.broadcast_arrays(input, mask)
    return named(input[mask], "MaskedSelectBackward0")


@operation(inplace=True)
def masked_scatter(input: Tensor, mask: Tensor, source: Tensor) -> Any:
    input, mask = ops.broadcast_arrays(input, mask)
    places = ops.nonzero(mask)
    return ops.scatter(input, places, source.flatten().narrow(0, 0, len(places[0])))


@operation("argwhere")
def nonzero(input: Tensor, *, as_tuple: bool = False) -> Any:
    if as_tuple:
        return ops.nonzero(input if input._spec.rank else ops.reshape(input, 1))
    with arrays_of(input) as (xp, values):
        return adopt(xp.argwhere(values), Tensor)


@function
def searchsorted(
    sorted_sequence: Tensor,
    input: Any,
    *,
    out_int32: bool = False,
    right: bool = False,
    side: str | None = None,
    sorter: Tensor | None = None,
) -> Any:
    if right and side == "left":
        raise RuntimeError("searchsorted can't take both right=True and side='left'.")
    if isinstance(input, float) and sorted_sequence.is_floating_point():  # so that 0.1 equals a float32 0.1
        input = ops.gathering.values_for(sorted_sequence, input)
    boundaries = sorted_sequence if sorter is None else ops.take_along_axis(sorted_sequence, sorter)
    places = ops.searchsorted(boundaries, input, side=side or ("right" if right else "left"))
    return places.int() if out_int32 else places


declare("bucketize", lambda input, boundaries, **options: searchsorted(boundaries, input, **options), method=False)


@function
def isin(elements: Any, test_elements: Any, *, assume_unique: bool = False, invert: bool = False) -> Any:
    beside = elements if isinstance(elements, BaseTensor) else test_elements
    given = (
        x if isinstance(x, BaseTensor) else own(ops.asarray(x, device=beside._spec.device))
        for x in (elements, test_elements)
    )
    return ops.isin(*given, invert=invert)


def _chosen(values: Tensor, inverse: Tensor, counts: Tensor, with_inverse: bool, with_counts: bool) -> Any:
    extras = (inverse,) * with_inverse + (counts,) * with_counts
    return (values, *extras) if extras else values


@operation()
def unique(
    input: Tensor, sorted: bool = True, return_inverse: bool = False, return_counts: bool = False, dim: Any = None
) -> Any:
    values, _, inverse, counts = ops.unique_all(input, axis=dim)
    return _chosen(values, inverse if dim is None else inverse.flatten(), counts, return_inverse, return_counts)


@operation()
def unique_consecutive(
    input: Tensor, return_inverse: bool = False, return_counts: bool = False, dim: Any = None
) -> Any:
    values, inverse, counts = statistics.runs(input.flatten() if dim is None else input.movedim(dim, 0))
    values, inverse = (values, inverse.view_as(input)) if dim is None else (values.movedim(0, dim), inverse)
    return _chosen(values, inverse, counts, return_inverse, return_counts)


@function
def unravel_index(indices: Tensor, shape: Any) -> Any:
    with arrays_of(indices) as (xp, flat):
        return tuple(adopt(xp.array(part), Tensor) for part in xp.unravel_index(flat, as_shape(shape)))


@function
def combinations(input: Tensor, r: int = 2, with_replacement: bool = False) -> Any:
    choose = itertools.combinations_with_replacement if with_replacement else itertools.combinations
    return ops.take(input, from_host(np.array(list(choose(range(len(input)), r)), np.int64).reshape(-1, r)))
