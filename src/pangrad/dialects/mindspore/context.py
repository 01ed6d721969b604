"""Process-wide settings. They are remembered, but both modes and every device give the same numbers, on the CPU."""

from __future__ import annotations

from typing import Any

from pangrad.core.errors import UnsupportedError
from pangrad.dialects.declare import warn_runs_on_cpu
from pangrad.dialects.mindspore._arguments import choice
from pangrad.distributed import job

__all__ = [
    *("GRAPH_MODE", "PYNATIVE_MODE", "ParallelMode", "set_context", "get_context", "set_device"),
    *("set_auto_parallel_context", "get_auto_parallel_context", "reset_auto_parallel_context"),
]

GRAPH_MODE, PYNATIVE_MODE = 0, 1
_ONE_PROCESS = {"parallel_mode": "stand_alone", "device_num": 1, "global_rank": 0, "gradients_mean": False}
_settings: dict[str, Any] = {"mode": PYNATIVE_MODE, "device_target": "CPU", "device_id": 0, "enable_ge": False}
_parallel: dict[str, Any] = dict(_ONE_PROCESS)


class ParallelMode:
    STAND_ALONE, DATA_PARALLEL, HYBRID_PARALLEL = "stand_alone", "data_parallel", "hybrid_parallel"
    SEMI_AUTO_PARALLEL, AUTO_PARALLEL = "semi_auto_parallel", "auto_parallel"


def set_context(**kwargs: Any) -> None:
    choice("set_context", "mode", kwargs.get("mode", GRAPH_MODE), (GRAPH_MODE, PYNATIVE_MODE))
    set_device(kwargs.pop("device_target", "CPU"))
    _settings.update(kwargs)


def get_context(attr_key: str) -> Any:
    return _settings[choice("get_context", "attr_key", attr_key, list(_settings))]


def set_device(device_target: str, device_id: int | None = None) -> None:
    if choice("set_context", "device_target", device_target, ("CPU", "GPU", "Ascend", "Davinci")) != "CPU":
        warn_runs_on_cpu(device_target)


def set_auto_parallel_context(**kwargs: Any) -> None:
    if kwargs.get("device_num", 1) != 1:
        job.require_size(kwargs["device_num"], "set_auto_parallel_context")
    mode = kwargs.get("parallel_mode", ParallelMode.STAND_ALONE)
    if mode not in (ParallelMode.STAND_ALONE, ParallelMode.DATA_PARALLEL) and job.current() is not None:
        raise UnsupportedError(f"On several ranks, pangrad has only ParallelMode.DATA_PARALLEL, not {mode!r}.")
    _parallel.update(kwargs)


def get_auto_parallel_context(attr_key: str) -> Any:
    return _parallel[choice("get_auto_parallel_context", "attr_key", attr_key, list(_parallel))]


def reset_auto_parallel_context() -> None:
    _parallel.clear()
    _parallel.update(_ONE_PROCESS)
