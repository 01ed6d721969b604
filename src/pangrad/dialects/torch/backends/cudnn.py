"""NVIDIA's library of convolutions."""

from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext

from pangrad.core.device import gpu_count
from pangrad.dialects.kit import public

__all__ = ["allow_tf32", "benchmark", "deterministic", "enabled", "flags", "is_available", "version"]

benchmark = deterministic = False
enabled = allow_tf32 = True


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


@public(hints=("enabled", "benchmark", "benchmark_limit", "deterministic", "allow_tf32"))
def flags(
    enabled: bool = False, benchmark: bool = False, benchmark_limit: int = 10, deterministic: bool = False,
    allow_tf32: bool = True,
) -> AbstractContextManager[None]:  # fmt: skip
    """A context in which the original sets the flags. Here they change nothing."""
    return nullcontext()
