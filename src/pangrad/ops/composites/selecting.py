"""Finding places, and writing to them."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.dtypes import DType
from pangrad.core.errors import ShapeError
from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.ops.checks import limits, require


def argwhere(x: TensorT) -> TensorT:
    """A row with the indices of each element that isn't zero."""
    if ops.ndim(x):
        return ops.stack(ops.nonzero(x), axis=1)
    return ops.slice_axis(argwhere(ops.reshape(x, 1)), 1, 0, 0)


def unravel_index(places: TensorT, shape: Sequence[int]) -> tuple[TensorT, ...]:
    """The index on each axis of `shape`, for places that count its elements row by row."""
    require((places >= 0) & (places < math.prod(shape)), ValueError, f"A place lies outside the shape {tuple(shape)}.")
    return tuple(places // math.prod(shape[axis + 1 :]) % size for axis, size in enumerate(shape))


def ravel_index(indices: Sequence[TensorT], shape: Sequence[int]) -> TensorT:
    """The inverse of `unravel_index`."""
    places = ops.astype(indices[0], dtypes.int64)
    for index, size in zip(indices[1:], shape[1:], strict=True):
        places = ops.add(ops.multiply(places, size), index)
    return places


def replaced(x: TensorT, part_of: Callable[[TensorT], BaseTensor], source: BaseTensor, name: str) -> TensorT:
    """A copy with `source` in place of the view that `part_of` takes."""
    result = ops.clone(x)
    if ops.shape(part := part_of(result)) != ops.shape(source):
        raise ShapeError(f"{name} needs a source of shape {ops.shape(part)}, not {ops.shape(source)}.")
    ops.write(part, source)
    return result


def masked_scatter(x: TensorT, mask: BaseTensor, source: BaseTensor) -> TensorT:
    """With the elements of `source`, one after another, where `mask` is true."""
    x, mask = ops.broadcast_arrays(x, mask)  # type: ignore[assignment]
    chosen, values = ops.reshape(mask, -1), ops.reshape(source, -1)
    require(ops.sum(chosen) <= ops.size(values), ShapeError, "The source has fewer elements than the mask chooses.")
    if not ops.size(values):
        values = ops.pad(values, [(0, 1)])  # never chosen, but the empty source then gets its gradient
    turns = ops.reshape(ops.relu(ops.cumulative_sum(ops.astype(chosen, dtypes.int64), axis=0) - 1), ops.shape(x))
    return ops.where(ops.logical_not(mask), x, ops.astype(ops.take(values, turns), ops.dtype(x), copy=False))


def neutral_value(mode: str, dtype: DType) -> float:
    """The value that "add", "multiply", "max" or "min" leaves any other as it is with."""
    if mode in ("add", "multiply"):
        return int(mode == "multiply")
    if dtype == dtypes.bool:
        return mode == "min"
    return (limits(dtype) if dtypes.is_integer(dtype) else (-math.inf, math.inf))[mode == "min"]


def reduced_into(
    x: TensorT, source: BaseTensor, put: Callable[[TensorT, BaseTensor | float, str], TensorT], mode: str,
    *, include_self: bool = True,
) -> TensorT:  # fmt: skip
    """`put(x, source, mode)` for any kind of scatter, with the mode "mean" too.

    Unless `include_self`, a place that gets values forgets its own.
    """
    combining = "add" if mode == "mean" else mode
    start = x if include_self else put(x, neutral_value(combining, ops.dtype(x)), "set")
    result = put(start, source, combining)
    if mode != "mean":
        return result
    counts = ops.maximum(put(ops.full_like(x, int(include_self)), 1, "add"), 1)
    return result / counts if dtypes.is_floating(ops.dtype(x)) else result // counts


def before_lengths(lengths: TensorT, count: int) -> TensorT:
    """A new last axis of `count` places, which is true at those before each length."""
    return ops.greater(ops.expand_dims(lengths, -1), ops.arange(count, device=ops.device(lengths)))


def maxout(x: TensorT, run: int, axis: int) -> TensorT:
    """The largest of each `run` of elements along `axis`. The first of equals gets the gradient."""
    shape, axis = ops.shape(x), axis % ops.ndim(x)
    runs = ops.reshape(x, (*shape[:axis], -1, run, *shape[axis + 1 :]))
    places = ops.argmax(runs, axis=axis + 1, keepdims=True)
    return ops.squeeze(ops.take_along_axis(runs, places, axis=axis + 1), axis + 1)


def masked_subscript(
    begin: Sequence[int], end: Sequence[int], steps: Sequence[int], open_begin: int, open_end: int, ellipsis: int,
    new_axis: int, shrunk: int,
) -> tuple[object, ...]:  # fmt: skip
    """The subscript of a strided slice. Each of the last five arguments has a bit for each place in it."""

    def part(place: int) -> object:
        bit = 1 << place
        if (ellipsis | new_axis) & bit:
            return ... if ellipsis & bit else None
        if shrunk & bit:
            return begin[place]
        return slice(None if open_begin & bit else begin[place], None if open_end & bit else end[place], steps[place])

    return tuple(map(part, range(len(begin))))
