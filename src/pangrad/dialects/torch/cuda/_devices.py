"""Which GPUs there are, and which is the current one."""

from __future__ import annotations

from typing import Any, NamedTuple

from pangrad.core.device import Accelerator, accelerator, gpu_count, placement
from pangrad.core.state import state
from pangrad.dialects.declare import warn_runs_on_cpu
from pangrad.dialects.torch._placement import gpu_for
from pangrad.graph.recorder import Recorder


def gpu_at(device: Any) -> Accelerator:
    return accelerator(gpu_for(device))


def is_available() -> bool:
    return gpu_count() > 0


def device_count() -> int:
    return gpu_count()


def init() -> None:
    gpu_at(None)


def current_device() -> int:
    return gpu_for(None).ordinal


def set_device(device: Any) -> None:
    """A negative index changes nothing. Without a GPU the work stays on the CPU, with one warning."""
    if isinstance(device, int) and device < 0:
        return
    if gpu_count():
        placement.gpu = gpu_for(device).ordinal
    else:
        warn_runs_on_cpu("CUDA")


class device:
    def __init__(self, device: Any) -> None:
        self._wanted = device
        self._before: list[int] = []

    def __enter__(self) -> None:
        before = placement.gpu
        set_device(self._wanted)
        self._before.append(before)

    def __exit__(self, *exception: object) -> None:
        if placement.gpu != (before := self._before.pop()):
            placement.gpu = before


class device_of(device):
    def __init__(self, obj: Any) -> None:
        super().__init__(obj.device if obj.is_cuda else -1)


class _CudaDeviceProperties(NamedTuple):
    name: str
    major: int
    minor: int
    total_memory: int
    multi_processor_count: int
    max_threads_per_multi_processor: int
    warp_size: int


def get_device_properties(device: Any = None) -> _CudaDeviceProperties:
    gpu = gpu_at(device)
    found = gpu.arrays.cuda.runtime.getDeviceProperties(gpu.device.ordinal)
    sizes = ("totalGlobalMem", "multiProcessorCount", "maxThreadsPerMultiProcessor", "warpSize")
    return _CudaDeviceProperties(gpu.name, *gpu.capability, *(found[name] for name in sizes))


def get_device_name(device: Any = None) -> str:
    return gpu_at(device).name


def get_device_capability(device: Any = None) -> tuple[int, int]:
    return gpu_at(device).capability


def is_bf16_supported(including_emulation: bool = True) -> bool:
    """Only where the hardware has it: programs choose float16 otherwise, which is the faster one there."""
    return is_available() and get_device_capability() >= (8, 0)


def launch_recorded() -> None:
    """Inside `torch.compile`, ops wait as notes until something needs them."""
    if isinstance(state.recorder, Recorder):
        state.recorder.flush()


def synchronize(device: Any = None) -> None:
    if gpu_count():
        launch_recorded()
        gpu_at(device).synchronize()
