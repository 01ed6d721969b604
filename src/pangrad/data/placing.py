"""Where samples and batches lie. They are made on the CPU, whatever the default device is."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any

from pangrad import ops
from pangrad.core.device import CPU, Device, on_device, placement
from pangrad.core.tensor import BaseTensor
from pangrad.core.transfer import to_device
from pangrad.data.collation import like_mapping
from pangrad.data.stages import END

_AS_IT_IS = nullcontext()


def on_cpu() -> AbstractContextManager[None]:
    """Makes the CPU the default device, at next to no cost if it is that already."""
    return _AS_IT_IS if placement.device is CPU else on_device(CPU)


def made_on_cpu(begin: Callable[[], Iterator[Any]]) -> Iterator[Any]:
    """The elements of `begin()`. The consumer keeps its own default device."""
    with on_cpu():
        elements = begin()
    while True:
        with on_cpu():
            element = next(elements, END)
        if element is END:
            return
        yield element


def pinned(batch: Any) -> Any:
    """The batch with its CPU tensors in pinned memory. A class of the user's own may define `pin_memory()`."""
    if isinstance(batch, BaseTensor):
        return ops.pin_memory(batch) if ops.device(batch) is CPU else batch
    return batch.pin_memory() if hasattr(batch, "pin_memory") else _each_field(pinned, batch)


def moved(batch: Any, device: Device) -> Any:
    """The batch with its tensors on `device`. Copies from pinned memory go on while Python does."""
    return map_tensors(lambda x: to_device(x, device, waits=not ops.is_pinned(x)), batch)


def map_tensors(function: Callable[[BaseTensor], Any], batch: Any) -> Any:
    return function(batch) if isinstance(batch, BaseTensor) else _each_field(partial(map_tensors, function), batch)


def _each_field(function: Callable[[Any], Any], batch: Any) -> Any:
    if isinstance(batch, Mapping):
        return like_mapping(batch, {key: function(field) for key, field in batch.items()})
    if not isinstance(batch, tuple | list):
        return batch
    fields = [function(field) for field in batch]
    if isinstance(batch, list):
        return fields
    return type(batch)(*fields) if hasattr(batch, "_fields") else tuple(fields)
