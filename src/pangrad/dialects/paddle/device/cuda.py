"""Queries about GPUs. A `device` is a number, a name or a place; by default, the current GPU."""

from __future__ import annotations

from types import SimpleNamespace

from pangrad.core.device import CPU, Accelerator, accelerator, as_device, gpu_count
from pangrad.dialects.kit import public
from pangrad.dialects.paddle._places import PlaceLike, device_of

__all__ = [
    "device_count", "empty_cache", "get_device_capability", "get_device_name", "get_device_properties",
    "max_memory_allocated", "memory_allocated", "memory_reserved", "synchronize",
]  # fmt: skip


def _gpu(device: PlaceLike | int = None) -> Accelerator:
    current = as_device("cuda")  # without a GPU, this says what is missing
    if (chosen := current if device is None else device_of(device)) is CPU:
        raise ValueError(f"paddle.device.cuda needs a GPU, such as 0 or 'gpu:0', not {device!r}.")
    return accelerator(chosen)


@public
def synchronize(device: PlaceLike | int = None) -> None:
    """Wait until a GPU has done all that it was given."""
    if gpu_count():
        _gpu(device).synchronize()


@public
def empty_cache() -> None:
    """Give the GPU memory that no tensor uses back to the driver."""
    if gpu_count():
        _gpu().release_cached()


@public
def get_device_properties(device: PlaceLike | int = None) -> SimpleNamespace:
    """A GPU's `name`, `major` and `minor` capability, and `total_memory`."""
    gpu = _gpu(device)
    major, minor = gpu.capability
    return SimpleNamespace(name=gpu.name, major=major, minor=minor, total_memory=gpu.usage().total)


@public
def device_count() -> int:
    """The number of GPUs."""
    return gpu_count()


@public
def get_device_capability(device: PlaceLike | int = None) -> tuple[int, int]:
    """A GPU's compute capability."""
    return _gpu(device).capability


@public
def get_device_name(device: PlaceLike | int = None) -> str:
    """A GPU's name."""
    return _gpu(device).name


@public
def memory_allocated(device: PlaceLike | int = None) -> int:
    """The bytes that tensors take on a GPU."""
    return _gpu(device).usage().allocated


@public
def max_memory_allocated(device: PlaceLike | int = None) -> int:
    """The most bytes that tensors have taken on a GPU at once."""
    return _gpu(device).usage().peak


@public
def memory_reserved(device: PlaceLike | int = None) -> int:
    """The bytes that pangrad holds on a GPU, in use or cached."""
    return _gpu(device).usage().reserved
