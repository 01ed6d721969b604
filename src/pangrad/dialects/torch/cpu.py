"""The CPU, asked as an accelerator would be."""

from __future__ import annotations

from pangrad.dialects.kit import public
from pangrad.dialects.torch._placement import DeviceLike

__all__ = ["device_count", "is_available", "synchronize"]


@public
def is_available() -> bool:
    """True."""
    return True


@public
def device_count() -> int:
    """1, however many cores there are."""
    return 1


@public(hints=("device",))
def synchronize(device: DeviceLike = None) -> None:
    """Nothing: whatever reads a tensor waits for it."""
