"""A description of the machine, which training scripts log when they start."""

import importlib.metadata
import platform

from pangrad.core.device import gpu_count
from pangrad.dialects.kit import public
from pangrad.dialects.torch._machine import __version__

__all__ = ["get_pretty_env_info"]


@public
def get_pretty_env_info() -> str:
    """The versions, the system and the number of GPUs, a line each."""
    facts = {
        "PyTorch version": f"{__version__}, by pangrad {importlib.metadata.version('pangrad')}",
        "Python version": platform.python_version(),
        "Python platform": platform.platform(),
        "GPUs": gpu_count(),
    }
    return "\n".join(f"{name}: {value}" for name, value in facts.items())
