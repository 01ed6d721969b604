"""Reductions over the rows that share an id, and sequences that are padded to one length."""

from __future__ import annotations

import math

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.errors import ShapeError
from pangrad.core.shapes import differ
from pangrad.core.tensor import BaseTensor, TensorT


def segment_reduce(data: TensorT, ids: BaseTensor, count: int, mode: str = "add", start: float = 0) -> TensorT:
    """A row for each id below `count`: `start`, combined by a scatter's `mode` with the rows that have that id.

    `ids` has the leading axes of `data`. Rows with a negative id are left out.
    """
    leading, rest = ops.shape(data)[: ops.ndim(ids)], ops.shape(data)[ops.ndim(ids) :]
    if len(leading) != ops.ndim(ids) or any(map(differ, leading, ops.shape(ids))):
        raise ShapeError(f"The shape of the data, {ops.shape(data)}, must start with the ids', {ops.shape(ids)}.")
    ids = ops.reshape(ops.astype(ids, dtypes.int64, copy=False), -1)
    places = ops.where(ops.less(ids, 0), 0, ops.add(ids, 1))  # row 0 is spare, and is dropped
    totals = ops.as_class(
        ops.full((count + 1, *rest), start, dtype=ops.dtype(data), device=ops.device(data)), data._result
    )
    rows = ops.reshape(data, (ops.size(ids), *rest))
    return ops.slice_axis(ops.scatter(totals, [places], rows, mode=mode), 0, 1, None)


def segment_sizes(data: TensorT, ids: BaseTensor, count: int) -> TensorT:
    """How many elements of `data` each element of a `segment_reduce` combines."""
    return segment_reduce(ops.ones_like(data), ids, count)


def ids_between(offsets: TensorT, rows: int) -> TensorT:
    """For each row, the place of the last of these rising offsets that it has reached; -1 outside them all."""
    places = ops.arange(rows, dtype=ops.dtype(offsets), device=ops.device(offsets))
    reached = ops.searchsorted(offsets, places, side="right")
    return ops.where(ops.less(reached, ops.size(offsets)), ops.subtract(reached, 1), -1)


def sequence_mask(lengths: TensorT, longest: int) -> TensorT:
    """A new last axis that is true for the first `lengths` places."""
    return ops.greater(ops.expand_dims(lengths, -1), ops.arange(longest))


def reverse_sequences(x: TensorT, lengths: BaseTensor) -> TensorT:
    """For a batch of shape (sequences, steps, ...), each sequence reversed within its length. Padding stays put."""
    count, steps = ops.shape(x)[:2]
    rows, places = ops.expand_dims(ops.arange(count), 1), ops.arange(steps)
    mirrored = ops.subtract(ops.subtract(ops.expand_dims(lengths, 1), 1), places)
    return ops.gather(x, [rows, ops.where(ops.less(mirrored, 0), places, mirrored)])


def segment_softmax(scores: TensorT, ids: BaseTensor, count: int) -> TensorT:
    """The softmax among the rows that share an id."""
    peaks = segment_reduce(ops.detach(scores), ids, count, "max", -math.inf)
    powers = ops.exp(ops.subtract(scores, ops.take(peaks, ids, axis=0)))
    return ops.divide(powers, ops.take(segment_reduce(powers, ids, count), ids, axis=0))
