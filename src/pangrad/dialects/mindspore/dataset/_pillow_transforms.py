"""`vision.py_transforms` of MindSpore 1, which decodes to PIL images and normalizes after `ToTensor`."""

from __future__ import annotations

from collections.abc import Sequence

from pangrad.dialects.mindspore.dataset import vision


class Decode(vision.Decode):
    """Decodes a file's bytes to a PIL image."""

    def __init__(self) -> None:
        super().__init__(to_pil=True)


class Normalize(vision.Normalize):
    """`(image - mean) / std`, for an array whose channels are in front."""

    def __init__(self, mean: Sequence[float], std: Sequence[float]) -> None:
        super().__init__(mean, std, is_hwc=False)
