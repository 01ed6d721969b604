"""The choice of a device. Everything runs on the CPU, and the queries say so."""

from __future__ import annotations

from typing import Any

from pangrad.dialects.declare import paths
from pangrad.dialects.paddle._types import Place, as_place

__all__ = [
    "get_available_device", "get_cudnn_version", "get_device", "is_compiled_with_cuda", "is_compiled_with_rocm",
    "is_compiled_with_xpu", "set_device", "synchronize",
]  # fmt: skip


def set_device(device: Any) -> Place:
    return as_place(device)


def get_device() -> str:
    return "cpu"


def get_available_device() -> list[str]:
    return ["cpu"]


def get_cudnn_version() -> None:
    return None


def is_compiled_with_cuda() -> bool:
    return False


def synchronize(device: Any = None) -> None:
    """Work on the CPU is done by the time that its result is read."""


is_compiled_with_rocm = is_compiled_with_xpu = is_compiled_with_cuda
paths(__name__, {"cuda": {"device_count": lambda: 0, "empty_cache": synchronize, "synchronize": synchronize}})
