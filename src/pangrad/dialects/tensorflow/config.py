"""`tf.config` and `tf.device`. There is one device, the CPU."""

from __future__ import annotations

import logging
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

from pangrad.dialects.declare import paths, warn_runs_on_cpu
from pangrad.dialects.tensorflow._context import Behavior

__all__ = [
    "PhysicalDevice", "experimental_run_functions_eagerly", "functions_run_eagerly", "get_visible_devices",
    "list_logical_devices", "list_physical_devices", "run_functions_eagerly", "set_soft_device_placement",
    "set_visible_devices",
]  # fmt: skip


class PhysicalDevice(NamedTuple):
    name: str
    device_type: str


class LogicalDevice(NamedTuple):
    name: str
    device_type: str


def list_physical_devices(device_type: str | None = None) -> list[PhysicalDevice]:
    return [PhysicalDevice("/physical_device:CPU:0", "CPU")] if device_type in (None, "CPU") else []


def list_logical_devices(device_type: str | None = None) -> list[LogicalDevice]:
    return [LogicalDevice("/device:CPU:0", "CPU")] if device_type in (None, "CPU") else []


def run_functions_eagerly(run_eagerly: bool) -> None:
    Behavior.functions_eagerly = bool(run_eagerly)


def functions_run_eagerly() -> bool:
    return Behavior.functions_eagerly


def _hint(*args: Any, **kwargs: Any) -> None:
    """A setting of devices, threads or compilers, which can't change a result."""


def get_logger() -> logging.Logger:
    return logging.getLogger("tensorflow")


def device(device_name: Any) -> AbstractContextManager[None]:
    if "GPU" in str(device_name).upper():
        warn_runs_on_cpu("CUDA")
    return nullcontext()


experimental_run_functions_eagerly, get_visible_devices = run_functions_eagerly, list_physical_devices
set_visible_devices = set_soft_device_placement = _hint

paths(
    __name__,
    {
        "experimental": {
            "list_physical_devices": list_physical_devices,
            "list_logical_devices": list_logical_devices,
            **dict.fromkeys(["set_memory_growth", "set_visible_devices", "enable_op_determinism"], _hint),
        },
        "threading": dict.fromkeys(["set_inter_op_parallelism_threads", "set_intra_op_parallelism_threads"], _hint),
        "optimizer": {"set_jit": _hint},
    },
)
