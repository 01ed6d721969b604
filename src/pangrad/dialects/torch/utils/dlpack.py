"""`torch.utils.dlpack`."""

from __future__ import annotations

from typing import Any

from pangrad.dialects.torch._creation import from_dlpack
from pangrad.dialects.torch._tensor import Tensor

__all__ = ["from_dlpack", "to_dlpack"]


def to_dlpack(tensor: Tensor) -> Any:
    return tensor.__dlpack__()
