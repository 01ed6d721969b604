"""`torch.nn.utils.rnn`: padded and packed sequences."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Self

from pangrad import ops
from pangrad.dialects.kit import public, publish
from pangrad.dialects.torch._tensor import Tensor
from pangrad.nn import packing

__all__ = [
    "PackedSequence", "invert_permutation", "pack_padded_sequence", "pad_packed_sequence", "pad_sequence",
    "unpad_sequence", "pack_sequence", "unpack_sequence",
]  # fmt: skip


@public
def invert_permutation(permutation: Tensor | None) -> Tensor | None:
    """The order that undoes this one."""
    return None if permutation is None else ops.argsort(permutation)


def _on_data(name: str) -> Callable[..., PackedSequence]:
    def method(self: PackedSequence, *args: object, **kwargs: object) -> PackedSequence:
        data = getattr(self.data, name)(*args, **kwargs)
        orders = (x if x is None else x.to(data.device) for x in (self.sorted_indices, self.unsorted_indices))
        return type(self)(data, self.batch_sizes, *orders)

    return method


class PackedSequence(packing.PackedSequence):
    """Sequences with no padding: `data` holds step 0 of each, longest first, then step 1 of those that have one."""

    __slots__ = ()

    def __new__(
        cls, data: Tensor, batch_sizes: Tensor, sorted_indices: Tensor | None = None,
        unsorted_indices: Tensor | None = None,
    ) -> Self:  # fmt: skip
        if unsorted_indices is None:
            unsorted_indices = invert_permutation(sorted_indices)
        return super().__new__(cls, data, batch_sizes, sorted_indices, unsorted_indices)

    @property
    def is_cuda(self) -> bool:
        return self.data.is_cuda

    to, cpu, cuda, pin_memory = map(_on_data, ("to", "cpu", "cuda", "pin_memory"))
    double, float, half, long, int = map(_on_data, ("double", "float", "half", "long", "int"))


@public
def pad_packed_sequence(
    sequence: PackedSequence, batch_first: bool = False, padding_value: float = 0.0, total_length: int | None = None
) -> tuple[Tensor, Tensor]:
    """The padded batch, in the order in which it was given, and its lengths."""
    # Sequences that were packed in order keep time first in memory, which a seeded dropout follows.
    swapped = batch_first and sequence.unsorted_indices is None
    padded, lengths = packing.pad_packed_sequence(sequence, batch_first and not swapped, padding_value, total_length)
    return ops.swapaxes(padded, 0, 1) if swapped else padded, lengths


@public
def pack_padded_sequence(
    input: Tensor, lengths: Tensor | Sequence[int], batch_first: bool = False, enforce_sorted: bool = True
) -> PackedSequence:
    """A padded batch (time, batch, ...) without its padding. With `enforce_sorted`, the lengths must not increase."""
    return PackedSequence(*packing.pack_padded_sequence(input, lengths, batch_first, enforce_sorted))


@public
def pack_sequence(sequences: Sequence[Tensor], enforce_sorted: bool = True) -> PackedSequence:
    """Sequences (length, ...), packed. With `enforce_sorted`, their lengths must not increase."""
    return PackedSequence(*packing.pack_sequence(sequences, enforce_sorted))


@public
def unpack_sequence(packed_sequences: PackedSequence) -> list[Tensor]:
    """The inverse of `pack_sequence`."""
    return packing.unpack_sequence(packed_sequences)


@public
def pad_sequence(
    sequences: Iterable[Tensor], batch_first: bool = False, padding_value: float = 0.0, padding_side: str = "right"
) -> Tensor:
    """Sequences (length, ...), stacked into (longest, batch, ...) or with the batch first."""
    return packing.pad_sequence(sequences, batch_first, padding_value, padding_side)


@public
def unpad_sequence(
    padded_sequences: Tensor, lengths: Tensor | Sequence[int], batch_first: bool = False
) -> list[Tensor]:
    """The sequences of a padded batch, each cut to its length."""
    return packing.unpad_sequence(padded_sequences, lengths, batch_first)


publish("torch.nn.utils.rnn", PackedSequence)
