"""Intel's GPUs, which pangrad doesn't use. These functions answer as on a machine that has none."""

from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext
from typing import NoReturn

from pangrad.core.allocator import HOST
from pangrad.dialects.kit import public, warn_runs_on_cpu
from pangrad.dialects.torch._errors import DeviceError
from pangrad.dialects.torch._placement import DeviceLike

__all__ = [
    "Event", "Stream", "current_device", "device", "device_count", "empty_cache", "get_device_capability",
    "get_device_name", "get_device_properties", "get_rng_state", "get_rng_state_all", "is_available",
    "is_bf16_supported", "is_initialized", "manual_seed", "manual_seed_all", "max_memory_allocated",
    "max_memory_reserved", "mem_get_info", "memory_allocated", "memory_reserved", "reset_peak_memory_stats", "seed",
    "seed_all", "set_device", "set_rng_state_all", "synchronize",
]  # fmt: skip


@public
def is_available() -> bool:
    """False: there is no such device."""
    return False


@public
def device_count() -> int:
    """0: there is no such device."""
    return 0


@public(hints=("device",))
def memory_allocated(device: DeviceLike = None) -> int:
    """0 bytes: there is no such device."""
    return 0


@public(hints=("device",))
def synchronize(device: DeviceLike = None) -> None:
    """Nothing: there is no such device."""


@public(hints=("seed",))
def manual_seed(seed: int) -> None:
    """Nothing: there is no such device to seed."""


@public
def seed() -> None:
    """Nothing: there is no such device to seed."""


@public
def get_rng_state_all() -> list[NoReturn]:
    """The states of no devices."""
    return []


@public(hints=("new_states",))
def set_rng_state_all(new_states: object) -> None:
    """Nothing: there is no such device to restore."""


@public
def empty_cache() -> None:
    """Give back the memory that no tensor on the CPU uses."""
    HOST.release_cached()


@public
def set_device(device: DeviceLike) -> AbstractContextManager[None]:
    """Say once that the work runs on the CPU."""
    if not isinstance(device, int) or device >= 0:
        warn_runs_on_cpu("XPU")
    return nullcontext()


@public
def current_device(*args: object, **kwargs: object) -> NoReturn:
    """An error: there is no such device."""
    raise DeviceError("No XPU or MPS device is available; ask is_available() first.")


is_initialized = public.alias("is_initialized", is_available)
is_bf16_supported = public.alias("is_bf16_supported", is_available)
max_memory_allocated = public.alias("max_memory_allocated", memory_allocated)
memory_reserved = public.alias("memory_reserved", memory_allocated)
max_memory_reserved = public.alias("max_memory_reserved", memory_allocated)
reset_peak_memory_stats = public.alias("reset_peak_memory_stats", synchronize)
manual_seed_all, seed_all = public.alias("manual_seed_all", manual_seed), public.alias("seed_all", seed)
device = public.alias("device", set_device)
get_device_name = public.alias("get_device_name", current_device)
get_device_properties = public.alias("get_device_properties", current_device)
get_device_capability = public.alias("get_device_capability", current_device)
mem_get_info = public.alias("mem_get_info", current_device)
get_rng_state = public.alias("get_rng_state", current_device)
Event, Stream = public.alias("Event", current_device), public.alias("Stream", current_device)
