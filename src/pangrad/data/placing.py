"""Where samples and batches lie. They are made on the CPU, whatever the default device is."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import TypeVar

from pangrad import ops
from pangrad.core.device import CPU, Device, on_device, placement
from pangrad.core.tensor import BaseTensor
from pangrad.core.transfer import to_device
from pangrad.core.trees import Walker, map_tensors
from pangrad.data.stages import END

T = TypeVar("T")

_AS_IT_IS = nullcontext()


def on_cpu() -> AbstractContextManager[None]:
    """Makes the CPU the default device, at next to no cost if it is that already."""
    return _AS_IT_IS if placement.device is CPU else on_device(CPU)


def made_on_cpu(begin: Callable[[], Iterator[T]]) -> Iterator[T]:
    """The elements of `begin()`. The consumer keeps its own default device."""
    with on_cpu():
        elements = begin()
    while True:
        with on_cpu():
            element = next(elements, END)
        if element is END:
            return
        yield element


def pinned(batch: T) -> T:
    """The batch with its CPU tensors in pinned memory. A class of the user's own may define `pin_memory()`."""
    return _PINNABLE.mapped(_pinned_leaf, batch)


_PINNABLE = Walker(is_leaf=lambda field: hasattr(field, "pin_memory"))


def _pinned_leaf(field: object) -> object:
    if isinstance(field, BaseTensor):
        return ops.pin_memory(field) if ops.device(field) is CPU else field
    return field.pin_memory() if hasattr(field, "pin_memory") else field


def moved(batch: T, device: Device) -> T:
    """The batch with its tensors on `device`. Copies from pinned memory go on while Python does."""
    return map_tensors(lambda x: to_device(x, device, waits=not ops.is_pinned(x)), batch)
