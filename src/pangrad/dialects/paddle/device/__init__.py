"""The choice of a device."""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any

from pangrad.core.device import CPU, Accelerator, Device, accelerator, as_device, gpu_count, set_default_device
from pangrad.dialects.kit import hints, paths, public
from pangrad.dialects.paddle._places import Place, PlaceLike, as_place, device_of
from pangrad.dialects.paddle._tensor import Tensor

__all__ = [
    "cuda", "device_count", "get_all_custom_device_type", "get_all_device_type", "get_available_custom_device",
    "get_available_device", "get_cudnn_version", "get_device", "is_available", "is_compiled_with_cinn",
    "is_compiled_with_cuda", "is_compiled_with_custom_device", "is_compiled_with_ipu", "is_compiled_with_rocm",
    "is_compiled_with_xpu", "set_device", "synchronize",
]  # fmt: skip


@public
def set_device(device: PlaceLike) -> Place:
    """Put new tensors and layers on "cpu", "gpu", "gpu:1" or the like."""
    place = as_place(device)
    set_default_device(place._device)
    return place


@public
def get_device(input: Tensor | None = None) -> str | int:
    """The name of the current device; or the number of the GPU that `input` is on, which is -1 for the CPU."""
    if input is None:
        return as_place(None)._name
    return input.place.gpu_device_id() if input.place.is_gpu_place() else -1


@public
def get_available_device() -> list[str]:
    """The names of the GPUs, or without any that of the CPU."""
    return [f"gpu:{ordinal}" for ordinal in range(gpu_count())] or ["cpu"]


@public
def get_all_device_type() -> list[str]:
    """The kinds of device that there are."""
    return ["cpu", "gpu"] if gpu_count() else ["cpu"]


@public
def get_cudnn_version() -> None:
    """cuDNN is optional here, and nothing that a program does depends on its version."""


@public
def is_compiled_with_cuda() -> bool:
    """Whether there is a GPU to use."""
    return gpu_count() > 0


@public
def is_compiled_with_rocm() -> bool:
    """False: AMD's GPUs are not supported."""
    return False


@public
def is_compiled_with_xpu() -> bool:
    """False: XPUs are not supported."""
    return False


@public
def is_compiled_with_ipu() -> bool:
    """False: IPUs are not supported."""
    return False


@public
def is_compiled_with_cinn() -> bool:
    """False: pangrad has a compiler of its own."""
    return False


@public(hints=("device_type",))
def is_compiled_with_custom_device(device_type: str) -> bool:
    """False: Paddle's plug-ins for other devices are not supported."""
    return False


@public
def get_all_custom_device_type() -> list[str]:
    """An empty list: Paddle's plug-ins for other devices are not supported."""
    return []


get_available_custom_device = public.alias("get_available_custom_device", get_all_custom_device_type)
is_available = public.alias("is_available", is_compiled_with_cuda)


@public
def device_count() -> int:
    """The number of GPUs."""
    return gpu_count()


@public
def synchronize(device: PlaceLike | int = None) -> None:
    """Wait until a device has done all that it was given."""
    if (chosen := device_of(device)) is not CPU:
        accelerator(chosen).synchronize()
