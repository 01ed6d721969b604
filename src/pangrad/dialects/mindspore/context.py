"""Process-wide settings. The device target sets the engine's default device."""

from __future__ import annotations

from typing import Any

from pangrad.core.device import CPU, get_default_device, set_default_device
from pangrad.core.errors import UnsupportedError
from pangrad.dialects.kit import public
from pangrad.dialects.mindspore._arguments import choice
from pangrad.dialects.mindspore._devices import device_named
from pangrad.dialects.mindspore.device_context.gpu import op_precision
from pangrad.distributed import job

__all__ = [
    *("STRICT", "COMPATIBLE", "LAX", "set_deterministic", "set_recursion_limit"),
    *("GRAPH_MODE", "PYNATIVE_MODE", "ParallelMode", "set_context", "get_context", "set_device"),
    *("set_auto_parallel_context", "get_auto_parallel_context", "reset_auto_parallel_context"),
]

GRAPH_MODE, PYNATIVE_MODE = 0, 1
STRICT, COMPATIBLE, LAX = 0, 1, 2  # how much of Python MindSpore's compiler takes
_ONE_PROCESS = {"parallel_mode": "stand_alone", "device_num": 1, "global_rank": 0, "gradients_mean": False}
_ONE_PROCESS |= {"dataset_strategy": "data_parallel", "pipeline_stages": 1, "parameter_broadcast": False}
_ONE_PROCESS |= {"full_batch": False, "enable_parallel_optimizer": False}
_settings: dict[str, Any] = {"mode": PYNATIVE_MODE, "device_target": None, "device_id": None, "enable_ge": False}
_parallel: dict[str, Any] = dict(_ONE_PROCESS)


class ParallelMode:
    """How ranks share the work. Several ranks can only be DATA_PARALLEL."""

    STAND_ALONE, DATA_PARALLEL, HYBRID_PARALLEL = "stand_alone", "data_parallel", "hybrid_parallel"
    SEMI_AUTO_PARALLEL, AUTO_PARALLEL = "semi_auto_parallel", "auto_parallel"
    MODE_LIST = (STAND_ALONE, DATA_PARALLEL, HYBRID_PARALLEL, SEMI_AUTO_PARALLEL, AUTO_PARALLEL)


@public
def set_context(**kwargs: Any) -> None:
    """Change settings such as `mode` and `device_target`. Those for MindSpore's compiler are only kept."""
    choice("set_context", "mode", kwargs.get("mode", GRAPH_MODE), (GRAPH_MODE, PYNATIVE_MODE))
    wanted = _settings | kwargs
    if "device_target" in kwargs or ("device_id" in kwargs and wanted["device_target"] == "GPU"):
        set_default_device(device_named(wanted["device_target"], wanted["device_id"]))
    for name, value in kwargs.get("gpu_config", {}).items():
        if name in op_precision.__all__:
            getattr(op_precision, name)(value)
    _settings.update(kwargs)


@public
def get_context(attr_key: str) -> Any:
    """A setting. The device is the one in use, whichever was asked for."""
    if (device := get_default_device()) is CPU:
        actual = {"device_target": "CPU", "device_id": _settings["device_id"] or 0}
    else:
        actual = {"device_target": "GPU", "device_id": device.ordinal}
    return (_settings | actual)[choice("get_context", "attr_key", attr_key, list(_settings))]


@public
def set_device(device_target: str, device_id: int | None = None) -> None:
    """Choose where new tensors are made. An absent accelerator's work runs on the CPU."""
    set_context(device_target=device_target, **({} if device_id is None else {"device_id": device_id}))


@public(hints=("deterministic",))
def set_deterministic(deterministic: bool) -> None:
    """Ask for the same bits in every run, which a CPU always gives."""


@public(hints=("recursion_limit",))
def set_recursion_limit(recursion_limit: int = 1000) -> None:
    """How deeply MindSpore's compiler would follow calls. Python's own limit holds here."""


@public
def set_auto_parallel_context(**kwargs: Any) -> None:
    """Change settings for several ranks, such as `parallel_mode` and `gradients_mean`."""
    if kwargs.get("device_num", 1) != 1:
        job.require_size(kwargs["device_num"], "set_auto_parallel_context")
    mode = kwargs.get("parallel_mode", ParallelMode.STAND_ALONE)
    if mode not in (ParallelMode.STAND_ALONE, ParallelMode.DATA_PARALLEL) and job.current() is not None:
        raise UnsupportedError(f"On several ranks, pangrad has only ParallelMode.DATA_PARALLEL, not {mode!r}.")
    _parallel.update(kwargs)


@public
def get_auto_parallel_context(attr_key: str) -> Any:
    """A setting for several ranks."""
    return _parallel[choice("get_auto_parallel_context", "attr_key", attr_key, list(_parallel))]


@public
def reset_auto_parallel_context() -> None:
    """Return to the settings of one process."""
    _parallel.clear()
    _parallel.update(_ONE_PROCESS)
