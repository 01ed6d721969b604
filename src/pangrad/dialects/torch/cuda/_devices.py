"""Which GPUs there are, and which is the current one."""

from __future__ import annotations

from typing import NamedTuple

from pangrad.core.device import Accelerator, accelerator, gpu_count, placement
from pangrad.core.recorder import Recorder
from pangrad.core.state import state
from pangrad.dialects.kit import public, warn_runs_on_cpu
from pangrad.dialects.torch._placement import DeviceLike, gpu_for
from pangrad.dialects.torch._tensor import Tensor


def gpu_at(device: DeviceLike) -> Accelerator:
    return accelerator(gpu_for(device))


@public
def is_available() -> bool:
    """Whether there is a GPU to use."""
    return gpu_count() > 0


@public
def device_count() -> int:
    """How many GPUs there are."""
    return gpu_count()


@public
def init() -> None:
    """Set up the current GPU now, and not at its first use."""
    gpu_at(None)


@public
def current_device() -> int:
    """The index of the current GPU."""
    return gpu_for(None).ordinal


@public
def set_device(device: DeviceLike) -> None:
    """Choose the current GPU. A negative index changes nothing. Without a GPU the work stays on the CPU."""
    if isinstance(device, int) and device < 0:
        return
    if gpu_count():
        placement.gpu = gpu_for(device).ordinal
    else:
        warn_runs_on_cpu("CUDA")


class device:
    """A block in which this GPU is the current one."""

    def __init__(self, device: DeviceLike) -> None:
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
    """A block in which the current GPU is that of a tensor, if it lies on one."""

    def __init__(self, obj: Tensor) -> None:
        super().__init__(obj.device if obj.is_cuda else -1)


class _CudaDeviceProperties(NamedTuple):
    name: str
    major: int
    minor: int
    total_memory: int
    multi_processor_count: int
    max_threads_per_multi_processor: int
    warp_size: int


@public
def get_device_properties(device: DeviceLike = None) -> _CudaDeviceProperties:
    """A GPU's name, capability, memory and sizes."""
    gpu = gpu_at(device)
    found = gpu.arrays.cuda.runtime.getDeviceProperties(gpu.device.ordinal)
    sizes = ("totalGlobalMem", "multiProcessorCount", "maxThreadsPerMultiProcessor", "warpSize")
    return _CudaDeviceProperties(gpu.name, *gpu.capability, *(found[name] for name in sizes))


@public
def get_device_name(device: DeviceLike = None) -> str:
    """A GPU's name."""
    return gpu_at(device).name


@public
def get_device_capability(device: DeviceLike = None) -> tuple[int, int]:
    """A GPU's compute capability, as (major, minor)."""
    return gpu_at(device).capability


@public(hints=("including_emulation",))
def is_bf16_supported(including_emulation: bool = True) -> bool:
    """Whether the hardware has bfloat16. Programs choose float16 otherwise, which is the faster one there."""
    return is_available() and get_device_capability() >= (8, 0)


def launch_recorded() -> None:
    """Inside `torch.compile`, ops wait as notes until something needs them."""
    if isinstance(state.recorder, Recorder):
        state.recorder.flush()


@public
def synchronize(device: DeviceLike = None) -> None:
    """Wait for all of a GPU's work."""
    if gpu_count():
        launch_recorded()
        gpu_at(device).synchronize()


is_initialized = public.alias("is_initialized", is_available)  # a GPU is set up when it is first used, unnoticed


@public
def ipc_collect() -> None:
    """No memory is shared between processes, so none is left to collect."""
