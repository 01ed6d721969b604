"""NVIDIA's matrix products, and the original's choice among its kernels for attention."""

from pangrad.core.device import gpu_count
from pangrad.dialects.kit import paths, public

__all__ = ["enable_cudnn_sdp", "enable_flash_sdp", "enable_math_sdp", "enable_mem_efficient_sdp", "is_built"]


@public
def is_built() -> bool:
    """Whether a GPU can be used."""
    return gpu_count() > 0


@public(hints=("enabled",))
def enable_flash_sdp(enabled: bool) -> None:
    """Nothing: pangrad picks its own kernel for attention."""


enable_mem_efficient_sdp = public.alias("enable_mem_efficient_sdp", enable_flash_sdp)
enable_math_sdp = public.alias("enable_math_sdp", enable_flash_sdp)
enable_cudnn_sdp = public.alias("enable_cudnn_sdp", enable_flash_sdp)
paths(__name__, {"matmul": {"allow_tf32": False}})
