"""The choice of a device, and queries about GPUs."""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any

from pangrad.core.device import CPU, Accelerator, Device, accelerator, as_device, gpu_count, set_default_device
from pangrad.dialects.declare import paths
from pangrad.dialects.paddle._places import Place, as_place

__all__ = [
    "get_all_device_type", "get_available_device", "get_cudnn_version", "get_device", "is_compiled_with_cuda",
    "is_compiled_with_rocm", "is_compiled_with_xpu", "set_device", "synchronize",
]  # fmt: skip


def set_device(device: Any) -> Place:
    place = as_place(device)
    set_default_device(place._device)
    return place


def get_device() -> str:
    return as_place(None)._name


def get_available_device() -> list[str]:
    return [f"gpu:{ordinal}" for ordinal in range(gpu_count())] or ["cpu"]


def get_all_device_type() -> list[str]:
    return ["cpu", "gpu"] if gpu_count() else ["cpu"]


def get_cudnn_version() -> None:
    """cuDNN is optional here, and nothing that a program does depends on its version."""


def is_compiled_with_cuda() -> bool:
    return gpu_count() > 0


def is_compiled_with_rocm() -> bool:
    return False


is_compiled_with_xpu = is_compiled_with_rocm


def _named(device: Any) -> Device:
    return as_place(f"gpu:{device}" if isinstance(device, int) else device)._device


def synchronize(device: Any = None) -> None:
    if (chosen := _named(device)) is not CPU:
        accelerator(chosen).synchronize()


def _gpu(device: Any = None) -> Accelerator:
    """The GPU that a number, a name or a place means; by default, the current one."""
    current = as_device("cuda")  # without a GPU, this says what is missing
    if (chosen := current if device is None else _named(device)) is CPU:
        raise ValueError(f"paddle.device.cuda needs a GPU, such as 0 or 'gpu:0', not {device!r}.")
    return accelerator(chosen)


def _synchronize_gpu(device: Any = None) -> None:
    if gpu_count():
        _gpu(device).synchronize()


def _empty_cache() -> None:
    if gpu_count():
        _gpu().release_cached()


def _properties(device: Any = None) -> SimpleNamespace:
    gpu = _gpu(device)
    major, minor = gpu.capability
    return SimpleNamespace(name=gpu.name, major=major, minor=minor, total_memory=gpu.usage().total)


_CUDA = {
    "device_count": lambda: gpu_count(),
    "empty_cache": _empty_cache,
    "get_device_capability": lambda device=None: _gpu(device).capability,
    "get_device_name": lambda device=None: _gpu(device).name,
    "get_device_properties": _properties,
    "max_memory_allocated": lambda device=None: _gpu(device).usage().peak,
    "memory_allocated": lambda device=None: _gpu(device).usage().allocated,
    "memory_reserved": lambda device=None: _gpu(device).usage().reserved,
    "synchronize": _synchronize_gpu,
}
paths(__name__, {"cuda": _CUDA})
