"""`vision.py_transforms` of MindSpore 1, which decodes to PIL images and normalizes after `ToTensor`."""

from __future__ import annotations

from typing import Any

from pangrad.dialects.declare import lazy
from pangrad.dialects.mindspore.dataset import vision

__all__ = ["Decode", "Normalize"]
lazy(__name__, {".vision": set(vision.__all__) - set(__all__)})


class Decode(vision.Decode):
    def __init__(self) -> None:
        super().__init__(to_pil=True)


class Normalize(vision.Normalize):
    def __init__(self, mean: Any, std: Any) -> None:
        super().__init__(mean, std, is_hwc=False)
