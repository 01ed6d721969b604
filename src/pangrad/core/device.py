"""Where a tensor's memory lies."""

from __future__ import annotations

from typing import NamedTuple

from pangrad.core.errors import DeviceError


class Device(NamedTuple):
    type: str
    ordinal: int = 0

    def __str__(self) -> str:
        return "cpu" if self.type == "cpu" else f"{self.type}:{self.ordinal}"

    def __repr__(self) -> str:
        return f"device('{self}')"


CPU = Device("cpu")


def as_device(value: Device | str | None) -> Device:
    """The present device that `value` names, such as "cpu"; None is the CPU."""
    if value is None or str(value) in ("cpu", "cpu:0"):
        return CPU
    raise DeviceError(f"The device {str(value)!r} is not available: pangrad runs on 'cpu' only.")
