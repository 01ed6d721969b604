"""Where samples and batches lie. They are made on the CPU, whatever the default device is."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from pangrad import ops
from pangrad.core.device import CPU, Device, on_device, placement
from pangrad.core.tensor import BaseTensor
from pangrad.data.collation import like_mapping

_AS_IT_IS = nullcontext()


def on_cpu() -> AbstractContextManager[None]:
    """Makes the CPU the default device, at next to no cost if it is that already."""
    return _AS_IT_IS if placement.device is CPU else on_device(CPU)


def pinned(batch: Any) -> Any:
    """The batch with its CPU tensors in pinned memory. A class of the user's own may define `pin_memory()`."""
    if isinstance(batch, BaseTensor):
        return ops.pin_memory(batch) if ops.device(batch) is CPU else batch
    return batch.pin_memory() if hasattr(batch, "pin_memory") else _each_field(pinned, batch)


def moved(batch: Any, device: Device) -> Any:
    """The batch with its tensors on `device`. Copies from pinned memory go on while Python does."""
    if isinstance(batch, BaseTensor):
        return batch if ops.device(batch) is device else ops.to_device(batch, device, non_blocking=ops.is_pinned(batch))
    return _each_field(lambda field: moved(field, device), batch)


def _each_field(function: Callable[[Any], Any], batch: Any) -> Any:
    if isinstance(batch, Mapping):
        return like_mapping(batch, {key: function(field) for key, field in batch.items()})
    if not isinstance(batch, tuple | list):
        return batch
    fields = [function(field) for field in batch]
    if isinstance(batch, list):
        return fields
    return type(batch)(*fields) if hasattr(batch, "_fields") else tuple(fields)
