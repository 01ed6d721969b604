"""The class of `torch.__version__`."""

from pangrad.dialects.torch._machine import TorchVersion

__all__ = ["TorchVersion"]
