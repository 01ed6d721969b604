"""Picking and placing by indices that may share leading batch axes with the data. A negative index is an error."""

from __future__ import annotations

from collections.abc import Sequence

from pangrad import ops
from pangrad.core.errors import ShapeError
from pangrad.core.shapes import differ
from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.ops.composites.segments import segment_reduce


def _batch_indices(x: BaseTensor, indices: BaseTensor, batch_axes: int, rank: int) -> list[BaseTensor]:
    """Indices of that rank that count along each batch axis."""
    sizes = ops.shape(indices)[:batch_axes]
    if min(ops.ndim(x), ops.ndim(indices)) < batch_axes or any(map(differ, ops.shape(x), sizes)):
        raise ShapeError(f"Shapes {ops.shape(x)} and {ops.shape(indices)} must agree on their {batch_axes} batch axes.")
    return [ops.reshape(ops.arange(size), (size,) + (1,) * (rank - axis - 1)) for axis, size in enumerate(sizes)]


def take_in_batches(x: TensorT, indices: BaseTensor, axis: int, batch_axes: int) -> TensorT:
    """For each item of the batch, its own indices of `axis`, whose other axes come in the place of that one."""
    chosen = [*_batch_indices(x, indices, batch_axes, ops.ndim(indices)), indices]
    rows = ops.gather(ops.moveaxis(x, axis, batch_axes), chosen, wrap=False)
    picked = range(batch_axes, ops.ndim(indices))
    return ops.moveaxis(rows, tuple(picked), tuple(place + axis - batch_axes for place in picked))


def gather_at(x: TensorT, coordinates: BaseTensor, batch_axes: int = 0) -> TensorT:
    """The slices that the last axis of `coordinates` points to."""
    leading = _batch_indices(x, coordinates, batch_axes, ops.ndim(coordinates) - 1)
    if ops.shape(coordinates)[-1] == batch_axes == 0:  # no coordinates pick the whole
        return ops.broadcast_to(x, (*ops.shape(coordinates)[:-1], *ops.shape(x)))
    return ops.gather(x, [*leading, *ops.unstack(coordinates, axis=-1)], wrap=False)


def scatter_at(x: TensorT, coordinates: BaseTensor, updates: BaseTensor, mode: str = "set") -> TensorT:
    """With `updates` set in, or combined by `mode` with, the slices that the last axis of `coordinates` points to."""
    given, found = ops.shape(coordinates), ops.shape(updates)
    wanted = (*given[:-1], *ops.shape(x)[given[-1] :])
    if len(found) != len(wanted) or any(map(differ, found, wanted)):
        raise ShapeError(f"Indices of shape {given} need updates of shape {wanted}, not {found}.")
    return ops.scatter(x, list(ops.unstack(coordinates, axis=-1)), updates, mode=mode, wrap=False)


def unique_by_appearance(x: TensorT) -> tuple[TensorT, TensorT, TensorT]:
    """A vector's distinct values as they first appear, the place of each element among them, and their counts."""
    found = ops.unique_all(x)
    order = ops.argsort(found.indices)
    values = ops.take(x, ops.take(found.indices, order))
    return values, ops.take(ops.argsort(order), found.inverse_indices), ops.take(found.counts, order)


def merged_entries(places: TensorT, values: TensorT, shape: Sequence[int]) -> tuple[TensorT, TensorT]:
    """For values at the columns of `places`: the distinct columns in order, and the sum of the values at each."""
    keys = ops.zeros(ops.shape(places)[1:], dtype="int64", device=ops.device(places))
    for row, size in zip(ops.unstack(places), shape, strict=False):
        keys = ops.add(ops.multiply(keys, size), row)
    found = ops.unique_all(keys)
    return ops.take(places, found.indices, axis=1), segment_reduce(
        values, found.inverse_indices, ops.size(found.values)
    )
