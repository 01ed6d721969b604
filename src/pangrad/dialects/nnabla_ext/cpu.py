"""The CPU."""

from __future__ import annotations

from typing import Any

from pangrad.core.errors import UnsupportedError
from pangrad.dialects.nnabla.context import Context

__all__ = ["context", "synchronize", "device_synchronize", "get_device_count", "get_devices", "clear_memory_cache"]


def context(type_config: str = "float", **kw: Any) -> Context:
    """On the CPU, half precision is computed in float32 too."""
    if type_config not in ("float", "half"):
        raise UnsupportedError(f"type_config={type_config!r} is not supported by pangrad. Use 'float'.")
    return Context([f"cpu:{type_config}"], "CpuCachedArray", "")


def synchronize(**kw: Any) -> None:
    """Work is always done by the time that a call returns."""


def device_synchronize(device: Any) -> None:
    """Work is always done by the time that a call returns."""


def clear_memory_cache() -> None:
    """The engine bounds its own cache."""


def get_device_count() -> int:
    return 1


def get_devices() -> list[str]:
    return [""]
