"""Batches of sequences of different lengths: padded to one length, or packed with no padding."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from pangrad import ops
from pangrad.core.errors import ShapeError
from pangrad.core.tensor import BaseTensor, TensorT

Lengths: TypeAlias = BaseTensor | np.ndarray | Sequence[int]  # one for each sequence of a batch

__all__ = [
    "PackedSequence", "pack_padded_sequence", "pad_packed_sequence", "pad_sequence", "unpad_sequence", "pack_sequence",
    "unpack_sequence",
]  # fmt: skip


class PackedSequence(NamedTuple):
    """`data` holds step 0 of every sequence, longest first, then step 1 of those that have one, and so on.

    `batch_sizes` counts the sequences at each step. The indices lead from the caller's order to that one and back.
    Wherever the rest lies, `batch_sizes` is on the CPU.
    """

    data: Any
    batch_sizes: Any
    sorted_indices: Any = None
    unsorted_indices: Any = None


def _indices(values: np.ndarray, like: BaseTensor) -> BaseTensor:
    return ops.from_numpy(np.array(values, np.int64), like._result)


def _rows(x: TensorT, rows: np.ndarray) -> TensorT:
    return ops.take(x, ops.asarray(rows.ravel(), device=ops.device(x)), axis=0)


def as_lengths(lengths: Lengths, batch: int, longest: int, *, shortest: int = 1) -> np.ndarray:
    """A tensor or list of lengths as an array, checked."""
    values = np.asarray(ops.tolist(lengths) if isinstance(lengths, BaseTensor) else [int(n) for n in lengths], np.int64)
    if values.shape != (batch,):
        raise ShapeError(f"A batch of {batch} sequences needs {batch} lengths, but they have shape {values.shape}.")
    if not ((values >= shortest) & (values <= longest)).all():
        raise ShapeError(
            f"Lengths must be from {shortest} to {longest}, but range from {values.min()} to {values.max()}."
        )
    return values


class Layout:
    """Where packed rows lie in a (time, batch) grid whose sequences are sorted by length."""

    def __init__(self, batch_sizes: BaseTensor) -> None:
        sizes = np.array(ops.tolist(batch_sizes))
        self.live = np.arange(sizes[0]) < sizes[:, None]
        self.rows = np.where(self.live, np.cumsum(self.live).reshape(self.live.shape) - 1, 0)

    def spread(self, data: TensorT) -> TensorT:
        """(rows, ...) -> (time, batch, ...). Places past the end of a sequence repeat the first row."""
        return ops.reshape(_rows(data, self.rows), (*self.rows.shape, *ops.shape(data)[1:]))

    def gather(self, grid: TensorT) -> TensorT:
        """(time, batch, ...) -> (rows, ...)."""
        return _rows(ops.flatten(grid, 0, 1), np.flatnonzero(self.live))


def pack_padded_sequence(
    input: BaseTensor, lengths: Lengths, batch_first: bool = False, enforce_sorted: bool = True
) -> PackedSequence:
    """Pack a padded batch (time, batch, ...). With `enforce_sorted`, the lengths must not increase."""
    if ops.ndim(input) < 2 or not ops.size(input):
        raise ShapeError(f"pack_padded_sequence expects a non-empty (time, batch, ...), but got {ops.shape(input)}.")
    x = ops.swapaxes(input, 0, 1) if batch_first else input
    time, batch = ops.shape(x)[:2]
    lengths = as_lengths(lengths, batch, time)
    if enforce_sorted and (np.diff(lengths) > 0).any():
        raise RuntimeError("pack_padded_sequence expects lengths in decreasing order; or pass enforce_sorted=False.")
    order = np.argsort(-lengths, kind="stable")
    live = np.arange(lengths.max())[:, None] < lengths[order]
    steps, places = np.nonzero(live)
    data = _rows(ops.flatten(x, 0, 1), steps * batch + order[places])
    orders = () if enforce_sorted else (order, np.argsort(order))
    placed = (ops.to_device(_indices(indices, x), ops.device(x)) for indices in orders)
    return PackedSequence(data, _indices(live.sum(1), x), *placed)


def pad_packed_sequence(
    sequence: PackedSequence, batch_first: bool = False, padding_value: float = 0.0, total_length: int | None = None
) -> tuple[Any, Any]:
    """The padded batch, in the caller's order, and its lengths."""
    layout = Layout(sequence.batch_sizes)
    extra = 0 if total_length is None else total_length - len(layout.live)
    if extra < 0:
        raise ShapeError(f"total_length is {total_length}, but the longest sequence has {len(layout.live)} steps.")
    order = slice(None) if sequence.unsorted_indices is None else ops.tolist(sequence.unsorted_indices)
    live, rows = (np.pad(grid[:, order], ((0, extra), (0, 0))) for grid in (layout.live, layout.rows))
    count, *features = ops.shape(sequence.data)
    rows = np.where(live, rows, count).T if batch_first else np.where(live, rows, count)
    filler = ops.full((1, *features), padding_value, dtype=ops.dtype(sequence.data), device=ops.device(sequence.data))
    padded = _rows(ops.concat([sequence.data, filler]), rows)
    return ops.reshape(padded, (*rows.shape, *features)), _indices(live.sum(0), sequence.data)


def pad_sequence(
    sequences: Iterable[TensorT], batch_first: bool = False, padding_value: float = 0.0, padding_side: str = "right"
) -> TensorT:
    """Stack sequences (length, ...) into (longest, batch, ...), or with the batch first."""
    if padding_side not in ("left", "right"):
        raise ValueError(f"padding_side is 'left' or 'right', not {padding_side!r}.")
    sequences = list(sequences)
    if not sequences:
        raise ShapeError("pad_sequence received an empty list of sequences.")
    lengths = np.array([ops.shape(x)[0] for x in sequences])
    features, dtype = ops.shape(sequences[0])[1:], ops.dtype(sequences[0])
    filler = ops.full((1, *features), padding_value, dtype=dtype, device=ops.device(sequences[0]))
    data = ops.concat(
        [*(ops.astype(x, dtype, copy=False) for x in sequences), ops.as_class(filler, sequences[0]._result)]
    )
    steps = np.arange(lengths.max())[:, None] - (lengths.max() - lengths if padding_side == "left" else 0)
    rows = np.where((steps >= 0) & (steps < lengths), steps + np.cumsum(lengths) - lengths, lengths.sum())
    rows = rows.T if batch_first else rows
    return ops.reshape(_rows(data, rows), (*rows.shape, *features))


def unpad_sequence(padded_sequences: TensorT, lengths: Lengths, batch_first: bool = False) -> list[TensorT]:
    """The sequences of a padded batch, each cut to its length."""
    x = padded_sequences if batch_first else ops.swapaxes(padded_sequences, 0, 1)
    pairs = zip(ops.unstack(x), as_lengths(lengths, *ops.shape(x)[:2], shortest=0).tolist(), strict=True)
    return [ops.slice_axis(sequence, 0, 0, length) for sequence, length in pairs]


def pack_sequence(sequences: Sequence[BaseTensor], enforce_sorted: bool = True) -> PackedSequence:
    """Sequences (length, ...), packed. With `enforce_sorted`, their lengths must not increase."""
    lengths = [ops.shape(x)[0] for x in sequences]
    return pack_padded_sequence(pad_sequence(sequences), lengths, enforce_sorted=enforce_sorted)


def unpack_sequence(packed_sequences: PackedSequence) -> list[Any]:
    """The inverse of `pack_sequence`."""
    return unpad_sequence(*pad_packed_sequence(packed_sequences, batch_first=True), batch_first=True)
