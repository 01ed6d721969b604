"""The boxes that a detector starts from."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pangrad.dialects import torch
from pangrad.dialects.kit import publish
from pangrad.dialects.torch import nn
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torchvision.models.detection.image_list import ImageList

__all__ = ["AnchorGenerator"]


class AnchorGenerator(nn.Module):
    """At each pixel of each map, a box for each of that map's `sizes` and `aspect_ratios` (height over width)."""

    def __init__(
        self, sizes: Sequence[Any] = ((128, 256, 512),), aspect_ratios: Sequence[Any] = ((0.5, 1.0, 2.0),)
    ) -> None:
        super().__init__()
        self.sizes = sizes if isinstance(sizes[0], Sequence) else tuple((size,) for size in sizes)
        shared = not isinstance(aspect_ratios[0], Sequence)
        self.aspect_ratios = (aspect_ratios,) * len(sizes) if shared else aspect_ratios
        self.cell_anchors = [self.generate_anchors(*both) for both in zip(self.sizes, self.aspect_ratios, strict=False)]

    def generate_anchors(
        self, scales: Sequence[float], aspect_ratios: Sequence[float], dtype: torch.dtype = torch.float32,
        device: torch.device | str = "cpu",
    ) -> Tensor:  # fmt: skip
        """Those about the origin, on whole pixels."""
        sides = torch.as_tensor(scales, dtype=dtype, device=device)
        stretch = torch.as_tensor(aspect_ratios, dtype=dtype, device=device).sqrt()[:, None]
        widths, heights = (1 / stretch * sides).flatten(), (stretch * sides).flatten()
        return (torch.stack([-widths, -heights, widths, heights], 1) / 2).round()

    def num_anchors_per_location(self) -> list[int]:
        return [len(sizes) * len(ratios) for sizes, ratios in zip(self.sizes, self.aspect_ratios, strict=False)]

    def grid_anchors(self, grid_sizes: Sequence[Sequence[int]], strides: Sequence[Sequence[int]]) -> list[Tensor]:
        if len(grid_sizes) != len(self.cell_anchors):
            raise AssertionError(
                f"There are {len(grid_sizes)} feature maps, but sizes and aspect ratios for {len(self.cell_anchors)}. "
                "Give a tuple of each for every map."
            )
        anchors = []
        for size, stride, cell in zip(grid_sizes, strides, self.cell_anchors, strict=True):
            steps = [torch.arange(count, device=cell.device) * step for count, step in zip(size, stride, strict=True)]
            down, across = torch.meshgrid(*steps, indexing="ij")
            anchors.append((torch.stack([across, down, across, down], -1).reshape(-1, 1, 4) + cell).reshape(-1, 4))
        return anchors

    def forward(self, image_list: ImageList, feature_maps: Sequence[Tensor]) -> list[Tensor]:
        (height, width), sizes = image_list.tensors.shape[-2:], [features.shape[-2:] for features in feature_maps]
        self.cell_anchors = [cell.to(feature_maps[0].device, feature_maps[0].dtype) for cell in self.cell_anchors]
        anchors = self.grid_anchors(sizes, [(height // rows, width // columns) for rows, columns in sizes])
        return [torch.cat(anchors) for _ in image_list.image_sizes]


def one_size_a_level() -> AnchorGenerator:
    return AnchorGenerator((32, 64, 128, 256, 512), (0.5, 1.0, 2.0))


publish("torchvision.models.detection.anchor_utils", AnchorGenerator)
