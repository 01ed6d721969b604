"""`torch.cuda.memory`. Without a GPU, the counts are 0."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

from pangrad.core.allocator import HOST
from pangrad.core.device import Device, Usage, gpu_count
from pangrad.dialects.torch._placement import gpu_for
from pangrad.dialects.torch.cuda._devices import gpu_at

__all__ = [
    "empty_cache", "max_memory_allocated", "max_memory_cached", "max_memory_reserved", "mem_get_info",
    "memory_allocated", "memory_cached", "memory_reserved", "memory_stats", "memory_summary",
    "reset_max_memory_allocated", "reset_peak_memory_stats",
]  # fmt: skip

_most_reserved: defaultdict[Device, int] = defaultdict(int)


def _usage(device: Any) -> Usage:
    if not gpu_count():
        return Usage(0, 0, 0, 0, 0)
    gpu = gpu_at(device)
    usage = gpu.usage()
    _most_reserved[gpu.device] = max(_most_reserved[gpu.device], usage.reserved, usage.peak)
    return usage


def memory_allocated(device: Any = None) -> int:
    return _usage(device).allocated


def max_memory_allocated(device: Any = None) -> int:
    """It counts the blocks that were waiting for reuse at the time, so it is an upper bound."""
    return _usage(device).peak


def memory_reserved(device: Any = None) -> int:
    return _usage(device).reserved


def max_memory_reserved(device: Any = None) -> int:
    _usage(device)
    return _most_reserved[gpu_for(device)] if gpu_count() else 0


def mem_get_info(device: Any = None) -> tuple[int, int]:
    usage = gpu_at(device).usage()
    return usage.free, usage.total


def memory_stats(device: Any = None) -> dict[str, int]:
    return {
        "allocated_bytes.all.current": memory_allocated(device),
        "allocated_bytes.all.peak": max_memory_allocated(device),
        "reserved_bytes.all.current": memory_reserved(device),
        "reserved_bytes.all.peak": max_memory_reserved(device),
    }


def memory_summary(device: Any = None, abbreviated: bool = False) -> str:
    return "\n".join(f"{name:<28}{count / 2**20:>12,.2f} MiB" for name, count in memory_stats(device).items())


def reset_peak_memory_stats(device: Any = None) -> None:
    if gpu_count():
        gpu = gpu_at(device)
        gpu.reset_peak()
        _most_reserved[gpu.device] = 0


def empty_cache() -> None:
    """On the host and the current GPU. To ask the others would start CUDA on them."""
    HOST.release_cached()
    if gpu_count():
        _usage(None)
        gpu_at(None).release_cached()


memory_cached, max_memory_cached = memory_reserved, max_memory_reserved
reset_max_memory_allocated = reset_peak_memory_stats
