"""`torch.nn.utils.rnn`: padded and packed sequences."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, Self

from pangrad import ops
from pangrad.dialects.declare import publish
from pangrad.nn import packing
from pangrad.nn.packing import pad_sequence, unpack_sequence, unpad_sequence

__all__ = [
    "PackedSequence", "invert_permutation", "pack_padded_sequence", "pad_packed_sequence", "pad_sequence",
    "unpad_sequence", "pack_sequence", "unpack_sequence",
]  # fmt: skip


def invert_permutation(permutation: Any) -> Any:
    return None if permutation is None else ops.argsort(permutation)


def _on_data(name: str) -> Callable[..., Any]:
    def method(self: PackedSequence, *args: Any, **kwargs: Any) -> Any:
        data = getattr(self.data, name)(*args, **kwargs)
        orders = (x if x is None else x.to(data.device) for x in (self.sorted_indices, self.unsorted_indices))
        return type(self)(data, self.batch_sizes, *orders)

    return method


class PackedSequence(packing.PackedSequence):
    __slots__ = ()

    def __new__(cls, data: Any, batch_sizes: Any, sorted_indices: Any = None, unsorted_indices: Any = None) -> Self:
        if unsorted_indices is None:
            unsorted_indices = invert_permutation(sorted_indices)
        return super().__new__(cls, data, batch_sizes, sorted_indices, unsorted_indices)

    @property
    def is_cuda(self) -> bool:
        return self.data.is_cuda

    to, cpu, cuda, pin_memory = map(_on_data, ("to", "cpu", "cuda", "pin_memory"))
    double, float, half, long, int = map(_on_data, ("double", "float", "half", "long", "int"))


def pad_packed_sequence(
    sequence: PackedSequence, batch_first: bool = False, padding_value: float = 0.0, total_length: int | None = None
) -> tuple[Any, Any]:
    """Sequences that were packed in order keep time first in memory, which a seeded dropout follows."""
    swapped = batch_first and sequence.unsorted_indices is None
    padded, lengths = packing.pad_packed_sequence(sequence, batch_first and not swapped, padding_value, total_length)
    return ops.swapaxes(padded, 0, 1) if swapped else padded, lengths


def _packing(function: Callable[..., packing.PackedSequence]) -> Callable[..., PackedSequence]:
    @functools.wraps(function)
    def pack(*args: Any, **kwargs: Any) -> PackedSequence:
        return PackedSequence(*function(*args, **kwargs))

    return pack


pack_padded_sequence = _packing(packing.pack_padded_sequence)
pack_sequence = _packing(packing.pack_sequence)
publish("torch.nn.utils.rnn", PackedSequence)
