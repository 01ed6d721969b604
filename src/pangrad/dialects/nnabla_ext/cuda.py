"""NVIDIA GPUs. On a machine with none, their work runs on the CPU."""

from __future__ import annotations

from pangrad.core.device import CPU, accelerator, gpu_count
from pangrad.dialects.kit import gpu_if_any, paths, public
from pangrad.dialects.nnabla.context import Context, gpu_context
from pangrad.dialects.nnabla_ext import cpu

__all__ = ["context", "synchronize", "device_synchronize", "get_device_count", "get_devices", "clear_memory_cache"]


@public(hints=("kw",))
def context(device_id: int | str | None = None, type_config: str = "float", **kw: object) -> Context:
    """A GPU's context, or on a machine with none the CPU's."""
    on_cpu, device = cpu.context(type_config), gpu_if_any(None if device_id == "" else device_id)
    return on_cpu if device is CPU else gpu_context(device, ["cuda"], type_config)


@public(hints=("kw",))
def synchronize(device_id: int | str | None = None, **kw: object) -> None:
    """Wait for a GPU's work, by default the current one's."""
    if gpu_count():
        accelerator(gpu_if_any(None if device_id == "" else device_id)).synchronize()


@public
def device_synchronize(device: int | str) -> None:
    """Wait for this GPU's work."""
    synchronize(device)


@public
def clear_memory_cache() -> None:
    """Give the current GPU's unused memory back."""
    if gpu_count():
        accelerator(gpu_if_any()).release_cached()


@public
def get_device_count() -> int:
    """The number of GPUs."""
    return gpu_count()


@public
def get_devices() -> list[str]:
    """The ids of the GPUs."""
    return [str(ordinal) for ordinal in range(gpu_count())]


paths(__name__, {"init": __name__})
