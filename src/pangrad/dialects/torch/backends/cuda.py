"""NVIDIA's matrix products, and the original's choice among its kernels for attention."""

from collections.abc import Iterator
from contextlib import contextmanager

from pangrad.core.device import gpu_count
from pangrad.dialects.kit import public
from pangrad.dialects.torch import _fp32_precision

__all__ = [
    "cudnn_sdp_enabled", "enable_cudnn_sdp", "enable_flash_sdp", "enable_math_sdp", "enable_mem_efficient_sdp",
    "flash_sdp_enabled", "is_built", "math_sdp_enabled", "matmul", "mem_efficient_sdp_enabled", "sdp_kernel",
]  # fmt: skip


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


@public
def flash_sdp_enabled() -> bool:
    """True: pangrad's kernel for attention stands for each of the original's."""
    return True


mem_efficient_sdp_enabled = public.alias("mem_efficient_sdp_enabled", flash_sdp_enabled)
math_sdp_enabled = public.alias("math_sdp_enabled", flash_sdp_enabled)
cudnn_sdp_enabled = public.alias("cudnn_sdp_enabled", flash_sdp_enabled)


@public(hints=("enable_flash", "enable_math", "enable_mem_efficient", "enable_cudnn"))
@contextmanager
def sdp_kernel(
    enable_flash: bool = True, enable_math: bool = True, enable_mem_efficient: bool = True, enable_cudnn: bool = True
) -> Iterator[None]:
    """An older form of `torch.nn.attention.sdpa_kernel`."""
    yield


class _Matmul:
    allow_tf32 = _fp32_precision.allowed_in_cublas
    fp32_precision = _fp32_precision.fp32_precision("matmul")


matmul = _Matmul()
