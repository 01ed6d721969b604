"""A batch of images of several sizes."""

from __future__ import annotations

from pangrad.dialects import torch
from pangrad.dialects.kit import publish
from pangrad.dialects.torch._tensor import Tensor

__all__ = ["ImageList"]


class ImageList:
    """Images padded into one tensor, and the (height, width) that each had."""

    def __init__(self, tensors: Tensor, image_sizes: list[tuple[int, int]]) -> None:
        self.tensors, self.image_sizes = tensors, image_sizes

    def to(self, device: torch.device | str) -> ImageList:
        return ImageList(self.tensors.to(device), self.image_sizes)


publish("torchvision.models.detection.image_list", ImageList)
