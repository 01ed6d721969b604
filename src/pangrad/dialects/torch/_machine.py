"""What a program may ask about the machine. `cuda` and `accelerator` have files of their own."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

from pangrad.core.allocator import HOST
from pangrad.core.device import gpu_count
from pangrad.core.errors import DeviceError
from pangrad.dialects.declare import warn_runs_on_cpu

__version__ = "2.14.1+cpu"  # the release whose behaviour the dialect follows


class TorchVersion(str):
    """Compares as a version, so that "2.14" comes after "2.9"."""

    def _order(self, other: Any) -> int:
        mine, its = _numbers(self), _numbers(other)
        return (mine > its) - (mine < its)

    def __lt__(self, other: Any) -> bool:
        return self._order(other) < 0

    def __le__(self, other: Any) -> bool:
        return self._order(other) <= 0

    def __gt__(self, other: Any) -> bool:
        return self._order(other) > 0

    def __ge__(self, other: Any) -> bool:
        return self._order(other) >= 0


def _numbers(version: Any) -> tuple[int, ...]:
    parts = version if isinstance(version, tuple) else str(version).partition("+")[0].split(".")
    return (*(int(part) for part in parts if str(part).isdigit()), 0, 0, 0)[:3]


def _answers(value: Any) -> Callable[..., Any]:
    return lambda *args, **kwargs: value


def _absent_accelerator(kind: str) -> dict[str, Any]:
    """What `torch.mps` and its kin answer, since pangrad has no such device."""

    def absent(*args: Any, **kwargs: Any) -> Any:
        raise DeviceError(f"No {kind.upper()} device is available; ask torch.{kind}.is_available() first.")

    def choose(device: Any) -> Any:
        if not isinstance(device, int) or device >= 0:
            warn_runs_on_cpu(kind.upper())
        return nullcontext()

    seeds = ("manual_seed", "manual_seed_all", "seed", "seed_all", "set_rng_state_all")
    memory = ("memory_allocated", "max_memory_allocated", "memory_reserved", "max_memory_reserved")
    memory_resets = ("reset_peak_memory_stats", "reset_max_memory_allocated", "ipc_collect")
    questions = ("current_device", "get_device_name", "get_device_properties", "get_device_capability", "mem_get_info")
    return {
        **dict.fromkeys(("is_available", "is_initialized", "is_bf16_supported"), _answers(False)),
        **dict.fromkeys(("device_count", "memory_cached", "max_memory_cached", *memory), _answers(0)),
        **dict.fromkeys(("synchronize", *memory_resets, *seeds), _answers(None)),
        **dict.fromkeys((*questions, "get_rng_state", "Event", "Stream"), absent),
        "get_rng_state_all": list,
        "empty_cache": HOST.release_cached,
        "set_device": choose,
        "device": choose,
    }


def _cudnn_version() -> int | None:
    return importlib.import_module("pangrad.backends.cuda.cudnn").version() if gpu_count() else None


_ABSENT = dict.fromkeys(("is_available", "is_built"), _answers(False))
# They let the original choose among its kernels for attention.
_ATTENTION_SWITCHES = ("enable_flash_sdp", "enable_mem_efficient_sdp", "enable_math_sdp", "enable_cudnn_sdp")

NAMESPACES: dict[str, Any] = {
    "mps": _absent_accelerator("mps"),
    "xpu": _absent_accelerator("xpu"),
    "cpu": {"is_available": _answers(True), "device_count": _answers(1), "synchronize": _answers(None)},
    "backends.cudnn": {
        **dict.fromkeys(("benchmark", "deterministic"), False),
        **dict.fromkeys(("enabled", "allow_tf32"), True),
        "is_available": lambda: _cudnn_version() is not None,
        "version": _cudnn_version,
        "flags": _answers(nullcontext()),
    },
    "backends.cuda": {"is_built": lambda: gpu_count() > 0, **dict.fromkeys(_ATTENTION_SWITCHES, _answers(None))},
    "backends.cuda.matmul": {"allow_tf32": False},
    **{f"backends.{name}": _ABSENT for name in ("mps", "mkl", "mkldnn", "openmp")},
    "_dynamo": ".compiler",
    "_dynamo.config": {"suppress_errors": False},
}

_settings = {"deterministic": False, "precision": "highest", "interop_threads": 1}


def use_deterministic_algorithms(mode: bool, *, warn_only: bool = False) -> None:
    """Only remembered: every kernel is deterministic already."""
    _settings["deterministic"] = mode


def are_deterministic_algorithms_enabled() -> Any:
    return _settings["deterministic"]


def set_float32_matmul_precision(precision: str) -> None:
    """Only remembered: it permits a lower precision, which pangrad never uses."""
    _settings["precision"] = precision


def get_float32_matmul_precision() -> Any:
    return _settings["precision"]


def set_num_interop_threads(count: int) -> None:
    """Only remembered: ops run one after another, each on the threads of `set_num_threads`."""
    _settings["interop_threads"] = count


def get_num_interop_threads() -> Any:
    return _settings["interop_threads"]


def set_flush_denormal(mode: bool) -> bool:
    """False, which is how the original says that the setting is not available."""
    return False
