"""`torch.cuda.memory`. Without a GPU, the counts are 0."""

from __future__ import annotations

from collections import defaultdict

from pangrad.core.allocator import HOST
from pangrad.core.device import Device, Usage, gpu_count
from pangrad.dialects.kit import public
from pangrad.dialects.torch._placement import DeviceLike, gpu_for
from pangrad.dialects.torch.cuda._devices import gpu_at

__all__ = [
    "empty_cache", "max_memory_allocated", "max_memory_cached", "max_memory_reserved", "mem_get_info",
    "memory_allocated", "memory_cached", "memory_reserved", "memory_stats", "memory_summary",
    "reset_max_memory_allocated", "reset_max_memory_cached", "reset_peak_memory_stats",
]  # fmt: skip

_most_reserved: defaultdict[Device, int] = defaultdict(int)


def _usage(device: DeviceLike) -> Usage:
    if not gpu_count():
        return Usage(0, 0, 0, 0, 0)
    gpu = gpu_at(device)
    usage = gpu.usage()
    _most_reserved[gpu.device] = max(_most_reserved[gpu.device], usage.reserved, usage.peak)
    return usage


@public
def memory_allocated(device: DeviceLike = None) -> int:
    """The bytes that tensors hold on a GPU."""
    return _usage(device).allocated


@public
def max_memory_allocated(device: DeviceLike = None) -> int:
    """The most bytes held since the last reset. It counts blocks that were waiting for reuse, so it is a bound."""
    return _usage(device).peak


@public
def memory_reserved(device: DeviceLike = None) -> int:
    """The bytes taken from a GPU, whether tensors hold them or they wait for reuse."""
    return _usage(device).reserved


@public
def max_memory_reserved(device: DeviceLike = None) -> int:
    """The most bytes taken from a GPU since the last reset."""
    _usage(device)
    return _most_reserved[gpu_for(device)] if gpu_count() else 0


@public
def mem_get_info(device: DeviceLike = None) -> tuple[int, int]:
    """A GPU's free and total bytes."""
    usage = gpu_at(device).usage()
    return usage.free, usage.total


@public
def memory_stats(device: DeviceLike = None) -> dict[str, int]:
    """The present and the peak counts of bytes, by name."""
    return {
        "allocated_bytes.all.current": memory_allocated(device),
        "allocated_bytes.all.peak": max_memory_allocated(device),
        "reserved_bytes.all.current": memory_reserved(device),
        "reserved_bytes.all.peak": max_memory_reserved(device),
    }


@public(hints=("abbreviated",))
def memory_summary(device: DeviceLike = None, abbreviated: bool = False) -> str:
    """`memory_stats` as a short table."""
    return "\n".join(f"{name:<28}{count / 2**20:>12,.2f} MiB" for name, count in memory_stats(device).items())


@public
def reset_peak_memory_stats(device: DeviceLike = None) -> None:
    """Start the peaks anew from the present counts."""
    if gpu_count():
        gpu = gpu_at(device)
        gpu.reset_peak()
        _most_reserved[gpu.device] = 0


@public
def empty_cache() -> None:
    """Give back the blocks that wait for reuse, on the host and the current GPU."""
    HOST.release_cached()
    if gpu_count():
        _usage(None)
        gpu_at(None).release_cached()


memory_cached = public.alias("memory_cached", memory_reserved)
max_memory_cached = public.alias("max_memory_cached", max_memory_reserved)
reset_max_memory_allocated = public.alias("reset_max_memory_allocated", reset_peak_memory_stats)
reset_max_memory_cached = public.alias("reset_max_memory_cached", reset_peak_memory_stats)
