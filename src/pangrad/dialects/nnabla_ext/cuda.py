"""Work that is meant for a GPU runs on the CPU."""

from __future__ import annotations

from typing import Any

from pangrad.dialects.declare import warn_runs_on_cpu
from pangrad.dialects.nnabla.context import Context
from pangrad.dialects.nnabla_ext import cpu
from pangrad.dialects.nnabla_ext.cpu import clear_memory_cache, device_synchronize, synchronize

__all__ = ["context", "synchronize", "device_synchronize", "clear_memory_cache"]


def context(device_id: Any = 0, type_config: str = "float", **kw: Any) -> Context:
    warn_runs_on_cpu("CUDA")
    return cpu.context(type_config)
