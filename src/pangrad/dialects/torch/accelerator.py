"""`torch.accelerator`: the only accelerator is CUDA."""

from __future__ import annotations

from typing import Any

from pangrad.dialects.declare import lazy
from pangrad.dialects.torch import _placement, cuda

__all__ = [
    "current_accelerator", "current_device_idx", "current_device_index", "device_index", "get_memory_info",
    "set_device_idx", "set_device_index",
]  # fmt: skip


def current_accelerator(check_available: bool = False) -> Any:
    return _placement.device("cuda") if cuda.is_available() else None


current_device_index = current_device_idx = cuda.current_device
set_device_index = set_device_idx = cuda.set_device
device_index, get_memory_info = cuda.device, cuda.memory.mem_get_info
lazy(
    __name__,
    {
        ".cuda": ["current_stream", "device_count", "is_available", "set_stream", "synchronize"],
        ".cuda.memory": [
            "empty_cache", "max_memory_allocated", "max_memory_reserved", "memory_allocated", "memory_reserved",
            "memory_stats", "reset_peak_memory_stats",
        ],
    },
)  # fmt: skip
