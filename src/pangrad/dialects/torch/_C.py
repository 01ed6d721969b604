"""What libraries take from the original's compiled core."""

from __future__ import annotations

from typing import Any

from pangrad.dialects.kit import hints, paths
from pangrad.dialects.torch._dispatching import disabled_handler as _disabled_torch_function_impl
from pangrad.dialects.torch._placement import DEVICES, DeviceLike, device
from pangrad.dialects.torch._tensor import Tensor, parse_to
from pangrad.dialects.torch._types import dtype, memory_format
from pangrad.dialects.torch.overrides import DisableTorchFunction, DisableTorchFunctionSubclass

__all__ = ["DisableTorchFunction", "DisableTorchFunctionSubclass", "_disabled_torch_function_impl"]

_TensorMeta = type(Tensor)


@hints("event")
def _log_api_usage_once(event: str) -> None:
    """pangrad keeps no such log."""


def _get_tracing_state() -> None:
    """No code runs under TorchScript's tracer."""


def _tune_torchscript(_setting: bool) -> bool:
    """Scripts switch TorchScript's optimizer on or off. There is none."""
    return False


_jit_set_profiling_mode = _jit_set_profiling_executor = _jit_set_nvfuser_enabled = _tune_torchscript
_jit_override_can_fuse_on_cpu = _jit_override_can_fuse_on_gpu = _jit_set_texpr_fuser_enabled = _tune_torchscript


def _parse_to(
    *args: Tensor | DeviceLike | dtype | type, **kwargs: Any
) -> tuple[device | None, dtype | None, bool, memory_format | None]:
    """The device, dtype, `non_blocking` and memory format that the arguments of `to` ask for."""
    target, element, non_blocking, _, order = parse_to(*args, **kwargs)
    return None if target is None else DEVICES[target], element, non_blocking, order


paths(__name__, {"_nn": {"_parse_to": _parse_to}})
