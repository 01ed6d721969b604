"""`tf.config`."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pangrad.core import tensor_float32
from pangrad.core.device import accelerator, as_device
from pangrad.core.errors import UnsupportedError
from pangrad.core.tensor_float32 import TensorFloat32, allow_tensor_float32
from pangrad.dialects.kit import paths, public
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
    """A device of this machine."""

    name: str
    device_type: str


class LogicalDevice(NamedTuple):
    """A device that ops can be placed on."""

    name: str
    device_type: str


class LogicalDeviceConfiguration(NamedTuple):
    """The share of a physical device that a logical one gets."""

    memory_limit: float | None = None
    experimental_priority: int | None = None
    experimental_device_ordinal: int | None = None


_growing: dict[PhysicalDevice, bool] = {}
_threads = {"between ops": 0, "within an op": 0}


def _physical(gpus: Iterable[int], device_type: str | None) -> list[PhysicalDevice]:
    devices = [PhysicalDevice(f"/physical_device:GPU:{number}", "GPU") for number in gpus]
    return [x for x in (PhysicalDevice("/physical_device:CPU:0", "CPU"), *devices) if device_type in (None, x[1])]


@public
def list_physical_devices(device_type: str | None = None) -> list[PhysicalDevice]:
    """The CPU and the GPUs of this machine, or those of one type."""
    return _physical(range(physical_count()), device_type)


@public
def get_visible_devices(device_type: str | None = None) -> list[PhysicalDevice]:
    """The physical devices that may be used."""
    return _physical(visible_gpus(), device_type)


@public
def list_logical_devices(device_type: str | None = None) -> list[LogicalDevice]:
    """The devices that ops can be placed on."""
    return [LogicalDevice(str(name), name.type) for name in logical_names() if device_type in (None, name.type)]


def _gpu_number(device: PhysicalDevice) -> int | None:
    if device not in list_physical_devices():
        raise ValueError(f"Unrecognized device: {device!r}")
    return int(device.name.rpartition(":")[2]) if device.device_type == "GPU" else None


@public
def set_visible_devices(devices: PhysicalDevice | Sequence[PhysicalDevice], device_type: str | None = None) -> None:
    """Use only these GPUs."""
    numbers = [_gpu_number(each) for each in ([devices] if isinstance(devices, PhysicalDevice) else devices)]
    if device_type in (None, "GPU"):
        Machine.visible = [number for number in numbers if number is not None]


@public
def set_logical_device_configuration(
    device: PhysicalDevice, logical_devices: Sequence[LogicalDeviceConfiguration]
) -> None:
    """Accepts one logical device for a physical one.

    Memory is taken only as it is needed, so a limit, which keeps TensorFlow from taking all, is not enforced.
    """
    _gpu_number(device)
    if len(logical_devices) > 1:
        raise UnsupportedError(f"pangrad can't split {device.name} into {len(logical_devices)} logical devices.")


@public
def set_soft_device_placement(enabled: bool) -> None:
    """Choose whether an op that is placed on a missing device runs on another."""
    Machine.soft_placement = bool(enabled)


@public
def get_soft_device_placement() -> bool:
    """Whether an op that is placed on a missing device runs on another."""
    return Machine.soft_placement


@public
def set_memory_growth(device: PhysicalDevice, enable: bool) -> None:
    """Noted only. Memory is always taken as it is needed."""
    _growing[device] = bool(enable)


@public
def get_memory_growth(device: PhysicalDevice) -> bool | None:
    """What `set_memory_growth` was last told for the device."""
    return _growing.get(device)


@public
def get_memory_info(device: str) -> dict[str, int]:
    """The bytes that a GPU's tensors take now, and took at their peak."""
    request, numbers = parsed(device), visible_gpus()
    if request is None or request.type != "GPU" or (request.number or 0) >= len(numbers):
        raise ValueError(f"Memory is counted for GPUs only, and {device!r} is none of the {len(numbers)} visible ones.")
    usage = accelerator(resolved(request)).usage()
    return {"current": usage.allocated, "peak": usage.peak}


@public
def get_device_details(device: PhysicalDevice) -> dict[str, object]:
    """A GPU's name and compute capability."""
    if (number := _gpu_number(device)) is None:
        return {}
    gpu = accelerator(as_device(f"cuda:{number}"))
    return {"compute_capability": gpu.capability, "device_name": gpu.name}


@public
def run_functions_eagerly(run_eagerly: bool) -> None:
    """Choose whether each `tf.function` runs as plain Python, which helps with debugging."""
    Behavior.functions_eagerly = bool(run_eagerly)


@public
def functions_run_eagerly() -> bool:
    """Whether each `tf.function` runs as plain Python."""
    return Behavior.functions_eagerly


@public
def enable_tensor_float_32_execution(enabled: bool) -> None:
    """Choose whether a GPU may use TensorFloat-32 in products and convolutions, as it does at first."""
    allow_tensor_float32("tensorflow", **dict.fromkeys(TensorFloat32._fields, bool(enabled)))


@public
def tensor_float_32_execution_enabled() -> bool:
    """Whether a GPU may use TensorFloat-32."""
    return tensor_float32.allowed_by["tensorflow"].products


@public
def enable_op_determinism() -> None:
    """Accepted, and changes nothing: pangrad has no second set of kernels to switch to."""


@public
def set_inter_op_parallelism_threads(num_threads: int) -> None:
    """Noted only: ops run one after another."""
    _threads["between ops"] = num_threads


@public
def get_inter_op_parallelism_threads() -> int:
    """What was last set, or 0."""
    return _threads["between ops"]


@public
def set_intra_op_parallelism_threads(num_threads: int) -> None:
    """Noted only: pangrad's own setting decides how many threads an op uses."""
    _threads["within an op"] = num_threads


@public
def get_intra_op_parallelism_threads() -> int:
    """What was last set, or 0."""
    return _threads["within an op"]


@public(hints=("enabled",))
def set_jit(enabled: bool | str) -> None:
    """Accepted: every trace is compiled."""


@public
def get_logger() -> logging.Logger:
    """The logger named "tensorflow"."""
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
            "get_memory_growth": get_memory_growth,
            "set_memory_growth": set_memory_growth,
            "get_memory_info": get_memory_info,
            "get_device_details": get_device_details,
            "enable_tensor_float_32_execution": enable_tensor_float_32_execution,
            "tensor_float_32_execution_enabled": tensor_float_32_execution_enabled,
            "enable_op_determinism": enable_op_determinism,
        },
        "threading": {
            "get_inter_op_parallelism_threads": get_inter_op_parallelism_threads,
            "get_intra_op_parallelism_threads": get_intra_op_parallelism_threads,
            "set_inter_op_parallelism_threads": set_inter_op_parallelism_threads,
            "set_intra_op_parallelism_threads": set_intra_op_parallelism_threads,
        },
        "optimizer": {"set_jit": set_jit},
    },
)
