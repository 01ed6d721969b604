"""The same as `cuda`, but for the names in a context."""

from __future__ import annotations

from pangrad.core.device import CPU
from pangrad.dialects.kit import public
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


@public(hints=("kw",))
def context(device_id: int | str | None = None, type_config: str = "float", **kw: object) -> Context:
    """A GPU's context, or on a machine with none the CPU's."""
    plain = cuda.context(device_id, type_config)
    return plain if (device := plain._device()) is CPU else gpu_context(device, ["cudnn", "cuda"], type_config)
