"""NVIDIA's library of convolutions."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pangrad.core.device import gpu_count
from pangrad.dialects.kit import properties, public
from pangrad.dialects.torch import _fp32_precision

__all__ = ["allow_tf32", "benchmark", "conv", "deterministic", "enabled", "flags", "is_available", "rnn", "version"]


class _Convolutions:
    fp32_precision = _fp32_precision.fp32_precision("conv")


class _Recurrences:
    fp32_precision = _fp32_precision.fp32_precision("rnn")


benchmark = deterministic = False
enabled = True
allow_tf32: bool
conv, rnn = _Convolutions(), _Recurrences()
properties(__name__, allow_tf32=_fp32_precision.allowed_in_cudnn, fp32_precision=_fp32_precision.fp32_precision("cuda"))


@public
def version() -> int | None:
    """The library's version as one number, or None without a GPU."""
    if not gpu_count():
        return None
    from pangrad.backends.cuda import cudnn

    return cudnn.version()


@public
def is_available() -> bool:
    """Whether convolutions on a GPU can use the library."""
    return version() is not None


@public(hints=("enabled", "benchmark", "benchmark_limit", "deterministic"))
@contextmanager
def flags(
    enabled: bool = False, benchmark: bool = False, benchmark_limit: int = 10, deterministic: bool = False,
    allow_tf32: bool = True,
) -> Iterator[None]:  # fmt: skip
    """A context with these flags, of which only `allow_tf32` has effect."""
    module: Any = sys.modules[__name__]
    before, module.allow_tf32 = module.allow_tf32, allow_tf32
    try:
        yield
    finally:
        module.allow_tf32 = before
