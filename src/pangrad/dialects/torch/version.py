"""`torch.version`."""

from pangrad.core.device import accelerator, as_device, gpu_count
from pangrad.dialects.torch._machine import __version__

__all__ = ["__version__", "cuda", "debug", "hip"]


def _cuda_release() -> str:
    number = accelerator(as_device("cuda")).arrays.cuda.runtime.runtimeGetVersion()
    return f"{number // 1000}.{number % 1000 // 10}"


cuda = _cuda_release() if gpu_count() else None
hip, debug = None, False
