"""NVIDIA GPUs. On a machine with none, their work runs on the CPU."""

from __future__ import annotations

from typing import Any

from pangrad.core.device import CPU, accelerator, gpu_count
from pangrad.dialects.declare import gpu_if_any, paths
from pangrad.dialects.nnabla.context import Context, gpu_context
from pangrad.dialects.nnabla_ext import cpu

__all__ = ["context", "synchronize", "device_synchronize", "get_device_count", "get_devices", "clear_memory_cache"]


def context(device_id: Any = None, type_config: str = "float", **kw: Any) -> Context:
    on_cpu, device = cpu.context(type_config), gpu_if_any(None if device_id == "" else device_id)
    return on_cpu if device is CPU else gpu_context(device, ["cuda"], type_config)


def synchronize(device_id: Any = None, **kw: Any) -> None:
    if gpu_count():
        accelerator(gpu_if_any(None if device_id == "" else device_id)).synchronize()


def device_synchronize(device: Any) -> None:
    synchronize(device)


def clear_memory_cache() -> None:
    if gpu_count():
        accelerator(gpu_if_any()).release_cached()


def get_device_count() -> int:
    return gpu_count()


def get_devices() -> list[str]:
    return [str(ordinal) for ordinal in range(gpu_count())]


paths(__name__, {"init": __name__})
