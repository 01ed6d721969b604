"""The CPU."""

from __future__ import annotations

from pangrad.core.errors import UnsupportedError
from pangrad.dialects.kit import public
from pangrad.dialects.nnabla.context import Context

__all__ = ["context", "synchronize", "device_synchronize", "get_device_count", "get_devices", "clear_memory_cache"]


@public(hints=("kw",))
def context(type_config: str = "float", **kw: object) -> Context:
    """The CPU's context. Half precision is computed in float32 there."""
    if type_config not in ("float", "half"):
        raise UnsupportedError(f"type_config={type_config!r} is not supported by pangrad. Use 'float'.")
    return Context([f"cpu:{type_config}"], "CpuCachedArray", "")


@public(hints=("kw",))
def synchronize(**kw: object) -> None:
    """Work is always done by the time that a call returns."""


@public(hints=("device",))
def device_synchronize(device: int | str) -> None:
    """Work is always done by the time that a call returns."""


@public
def clear_memory_cache() -> None:
    """The engine bounds its own cache."""


@public
def get_device_count() -> int:
    """One, for the CPU."""
    return 1


@public
def get_devices() -> list[str]:
    """The CPU's id."""
    return ["0"]
