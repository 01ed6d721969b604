"""The accelerator, whichever it is. pangrad's only one is CUDA."""

from __future__ import annotations

from pangrad.dialects.kit import public
from pangrad.dialects.torch import _placement, cuda
from pangrad.dialects.torch.cuda import current_stream, device_count, is_available, set_stream, synchronize
from pangrad.dialects.torch.cuda.memory import (
    empty_cache,
    max_memory_allocated,
    max_memory_reserved,
    memory_allocated,
    memory_reserved,
    memory_stats,
    reset_peak_memory_stats,
)

__all__ = [
    "current_accelerator", "current_device_idx", "current_device_index", "current_stream", "device_count",
    "device_index", "empty_cache", "get_memory_info", "is_available", "max_memory_allocated", "max_memory_reserved",
    "memory_allocated", "memory_reserved", "memory_stats", "reset_peak_memory_stats", "set_device_idx",
    "set_device_index", "set_stream", "synchronize",
]  # fmt: skip


@public(hints=("check_available",))
def current_accelerator(check_available: bool = False) -> _placement.device | None:
    """The kind of accelerator that is present, if any."""
    return _placement.device("cuda") if is_available() else None


current_device_index = current_device_idx = cuda.current_device
set_device_index = set_device_idx = cuda.set_device
device_index, get_memory_info = cuda.device, cuda.memory.mem_get_info
