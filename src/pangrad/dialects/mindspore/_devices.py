"""Devices, by MindSpore's names for them."""

from __future__ import annotations

from pangrad.core.device import CPU, Device
from pangrad.dialects.kit import gpu_if_any, stand_in_for
from pangrad.dialects.mindspore._arguments import choice


def device_named(target: str, ordinal: int | None = None) -> Device:
    if choice("MindSpore", "device_target", target, ("CPU", "GPU", "Ascend", "Davinci")) == "CPU":
        return CPU
    return gpu_if_any(ordinal) if target == "GPU" else stand_in_for(target)
