"""The accelerator, whichever it is. pangrad's only one is CUDA."""

from __future__ import annotations

from types import ModuleType

from pangrad.dialects.kit import paths, public
from pangrad.dialects.torch import _placement, cpu, cuda, mps, xpu
from pangrad.dialects.torch._public import plain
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

_MODULES = {"cpu": cpu, "cuda": cuda, "mps": mps, "xpu": xpu}


@public(hints=("check_available",))
def current_accelerator(check_available: bool = False) -> _placement.device | None:
    """The kind of accelerator that is present, if any."""
    return _placement.device("cuda") if is_available() else None


@plain
def get_device_module(device: _placement.DeviceLike = None) -> ModuleType:
    """The module for a kind of device, such as `torch.cuda`; by default the accelerator's, or else `torch.cpu`."""
    kind = _placement.device(device or current_accelerator() or "cpu").type
    if kind not in _MODULES:
        raise RuntimeError(f"Device '{kind}' does not have a corresponding module registered as 'torch.{kind}'.")
    return _MODULES[kind]


current_device_index = current_device_idx = cuda.current_device
set_device_index = set_device_idx = cuda.set_device
device_index, get_memory_info = cuda.device, cuda.memory.mem_get_info
paths(__name__, {"random": "pangrad.dialects.torch.cuda.random"})
