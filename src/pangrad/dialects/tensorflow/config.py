"""`tf.config`."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from pangrad.core.device import accelerator, as_device
from pangrad.core.errors import UnsupportedError
from pangrad.dialects.declare import paths
from pangrad.dialects.tensorflow._framework.context import Behavior
from pangrad.dialects.tensorflow._framework.placement import (
    Machine,
    logical_names,
    parsed,
    physical_count,
    resolved,
    visible_gpus,
)

__all__ = [
    "LogicalDevice",
    "LogicalDeviceConfiguration",
    "PhysicalDevice",
    "experimental_run_functions_eagerly",
    "functions_run_eagerly",
    "get_soft_device_placement",
    "get_visible_devices",
    "list_logical_devices",
    "list_physical_devices",
    "run_functions_eagerly",
    "set_logical_device_configuration",
    "set_soft_device_placement",
    "set_visible_devices",
]  # fmt: skip


class PhysicalDevice(NamedTuple):
    name: str
    device_type: str


class LogicalDevice(NamedTuple):
    name: str
    device_type: str


class LogicalDeviceConfiguration(NamedTuple):
    memory_limit: float | None = None
    experimental_priority: int | None = None
    experimental_device_ordinal: int | None = None


_growing: dict[PhysicalDevice, bool] = {}


def _physical(gpus: Iterable[int], device_type: str | None) -> list[PhysicalDevice]:
    devices = [PhysicalDevice(f"/physical_device:GPU:{number}", "GPU") for number in gpus]
    return [x for x in (PhysicalDevice("/physical_device:CPU:0", "CPU"), *devices) if device_type in (None, x[1])]


def list_physical_devices(device_type: str | None = None) -> list[PhysicalDevice]:
    return _physical(range(physical_count()), device_type)


def get_visible_devices(device_type: str | None = None) -> list[PhysicalDevice]:
    return _physical(visible_gpus(), device_type)


def list_logical_devices(device_type: str | None = None) -> list[LogicalDevice]:
    return [LogicalDevice(str(name), name.type) for name in logical_names() if device_type in (None, name.type)]


def _gpu_number(device: PhysicalDevice) -> int | None:
    if device not in list_physical_devices():
        raise ValueError(f"Unrecognized device: {device!r}")
    return int(device.name.rpartition(":")[2]) if device.device_type == "GPU" else None


def set_visible_devices(devices: Any, device_type: str | None = None) -> None:
    numbers = [_gpu_number(each) for each in ([devices] if isinstance(devices, PhysicalDevice) else devices)]
    if device_type in (None, "GPU"):
        Machine.visible = [number for number in numbers if number is not None]


def set_logical_device_configuration(device: PhysicalDevice, logical_devices: Sequence[Any]) -> None:
    """Memory is taken only as it is needed, so a limit, which keeps TensorFlow from taking all, is not enforced."""
    _gpu_number(device)
    if len(logical_devices) > 1:
        raise UnsupportedError(f"pangrad can't split {device.name} into {len(logical_devices)} logical devices.")


def set_soft_device_placement(enabled: bool) -> None:
    Machine.soft_placement = bool(enabled)


def get_soft_device_placement() -> bool:
    return Machine.soft_placement


def _set_memory_growth(device: PhysicalDevice, enable: bool) -> None:
    """Memory is always taken as it is needed."""
    _growing[device] = bool(enable)


def _get_memory_growth(device: PhysicalDevice) -> bool | None:
    return _growing.get(device)


def _get_memory_info(device: str) -> dict[str, int]:
    request, numbers = parsed(device), visible_gpus()
    if request is None or request.type != "GPU" or (request.number or 0) >= len(numbers):
        raise ValueError(f"Memory is counted for GPUs only, and {device!r} is none of the {len(numbers)} visible ones.")
    usage = accelerator(resolved(request)).usage()
    return {"current": usage.allocated, "peak": usage.peak}


def _get_device_details(device: PhysicalDevice) -> dict[str, Any]:
    if (number := _gpu_number(device)) is None:
        return {}
    gpu = accelerator(as_device(f"cuda:{number}"))
    return {"compute_capability": gpu.capability, "device_name": gpu.name}


def run_functions_eagerly(run_eagerly: bool) -> None:
    Behavior.functions_eagerly = bool(run_eagerly)


def functions_run_eagerly() -> bool:
    return Behavior.functions_eagerly


def _hint(*args: Any, **kwargs: Any) -> None:
    """A setting of threads or compilers, which can't change a result."""


def get_logger() -> logging.Logger:
    return logging.getLogger("tensorflow")


experimental_run_functions_eagerly = run_functions_eagerly

paths(
    __name__,
    {
        "experimental": {
            "list_physical_devices": list_physical_devices,
            "list_logical_devices": list_logical_devices,
            "get_visible_devices": get_visible_devices,
            "set_visible_devices": set_visible_devices,
            "VirtualDeviceConfiguration": LogicalDeviceConfiguration,
            "set_virtual_device_configuration": set_logical_device_configuration,
            "get_memory_growth": _get_memory_growth,
            "set_memory_growth": _set_memory_growth,
            "get_memory_info": _get_memory_info,
            "get_device_details": _get_device_details,
            "enable_op_determinism": _hint,
        },
        "threading": dict.fromkeys(["set_inter_op_parallelism_threads", "set_intra_op_parallelism_threads"], _hint),
        "optimizer": {"set_jit": _hint},
    },
)
