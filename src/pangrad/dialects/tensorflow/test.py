"""`tf.test`: the questions that programs ask about accelerators."""

from typing import Any

from pangrad.core.device import accelerator, as_device
from pangrad.dialects.tensorflow._framework.placement import physical_count, visible_gpus

__all__ = ["gpu_device_name", "is_built_with_cuda", "is_built_with_gpu_support", "is_gpu_available"]


def is_gpu_available(cuda_only: bool = False, min_cuda_compute_capability: Any = None) -> bool:
    least = tuple(min_cuda_compute_capability or ())
    return any(accelerator(as_device(f"cuda:{number}")).capability >= least for number in visible_gpus())


def is_built_with_cuda() -> bool:
    """There is one build, so this says whether CUDA works here."""
    return physical_count() > 0


is_built_with_gpu_support = is_built_with_cuda


def gpu_device_name() -> str:
    return "/device:GPU:0" if visible_gpus() else ""
