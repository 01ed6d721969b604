"""`torch.utils.dlpack`."""

from __future__ import annotations

from pangrad.dialects.kit import public
from pangrad.dialects.torch._from_data import from_dlpack
from pangrad.dialects.torch._tensor import Tensor

__all__ = ["from_dlpack", "to_dlpack"]


@public
def to_dlpack(tensor: Tensor) -> object:
    """A capsule through which another library can share the tensor's memory."""
    return tensor.__dlpack__()
