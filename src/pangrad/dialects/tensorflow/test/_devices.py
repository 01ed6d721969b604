"""The questions that programs ask about accelerators."""

from pangrad.core.device import accelerator, as_device
from pangrad.dialects.kit import public
from pangrad.dialects.tensorflow._framework.placement import physical_count, visible_gpus


@public(hints=("cuda_only",))
def is_gpu_available(cuda_only: bool = False, min_cuda_compute_capability: tuple[int, int] | None = None) -> bool:
    """Whether a GPU is visible, of that capability at least."""
    least = tuple(min_cuda_compute_capability or ())
    return any(accelerator(as_device(f"cuda:{number}")).capability >= least for number in visible_gpus())


@public
def is_built_with_cuda() -> bool:
    """There is one build, so this says whether CUDA works here."""
    return physical_count() > 0


is_built_with_gpu_support = is_built_with_cuda


@public
def gpu_device_name() -> str:
    """The first GPU's name, or an empty string."""
    return "/device:GPU:0" if visible_gpus() else ""


@public
def is_built_with_rocm() -> bool:
    """There is no build for AMD's GPUs."""
    return False


@public
def is_built_with_xla() -> bool:
    """True, since `jit_compile` works: every function is compiled."""
    return True


@public
def sync_devices() -> None:
    """Wait until the visible GPUs have finished their work."""
    for number in visible_gpus():
        accelerator(as_device(f"cuda:{number}")).synchronize()
