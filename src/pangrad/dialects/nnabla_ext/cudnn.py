"""The same as `cuda`, but for the names in a context."""

from __future__ import annotations

from typing import Any

from pangrad.core.device import CPU
from pangrad.dialects.nnabla.context import Context, gpu_context
from pangrad.dialects.nnabla_ext import cuda
from pangrad.dialects.nnabla_ext.cuda import (
    clear_memory_cache,
    device_synchronize,
    get_device_count,
    get_devices,
    synchronize,
)

__all__ = ["context", "synchronize", "device_synchronize", "get_device_count", "get_devices", "clear_memory_cache"]


def context(device_id: Any = None, type_config: str = "float", **kw: Any) -> Context:
    plain = cuda.context(device_id, type_config)
    return plain if (device := plain._device()) is CPU else gpu_context(device, ["cudnn", "cuda"], type_config)
