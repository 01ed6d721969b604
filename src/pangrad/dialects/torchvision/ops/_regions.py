"""Pooling regions of interest. `boxes` is (count, 5), with the image's place first, or a (count, 4) for each image."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

from pangrad.dialects import torch
from pangrad.dialects.kit import public, publish
from pangrad.dialects.torch import nn
from pangrad.dialects.torch._tensor import Tensor
from pangrad.ops import regions
from pangrad.vision import boxes as _boxes
from pangrad.vision.transforms.functional import pair

__all__ = [
    "roi_align", "roi_pool", "ps_roi_align", "ps_roi_pool", "RoIPool", "PSRoIPool", "RoIAlign", "PSRoIAlign",
    "MultiScaleRoIAlign",
]  # fmt: skip


Boxes = Tensor | Sequence[Tensor]
Size = int | Sequence[int]


def _regions_of(boxes: Boxes) -> Tensor:
    return boxes if isinstance(boxes, Tensor) else _boxes.numbered(boxes)


@public
def roi_align(
    input: Tensor, boxes: Boxes, output_size: Size, spatial_scale: float = 1.0, sampling_ratio: int = -1,
    aligned: bool = False,
) -> Tensor:  # fmt: skip
    """Each box's part of its image, resampled to `output_size`. With `aligned`, pixels' centres lie at halves."""
    return _boxes.align(input, _regions_of(boxes), pair(output_size), spatial_scale, sampling_ratio, centred=aligned)


@public
def roi_pool(input: Tensor, boxes: Boxes, output_size: Size, spatial_scale: float = 1.0) -> Tensor:
    """The largest pixel in each of `output_size` bins of each box."""
    return regions.region_maxima(input, _boxes.scaled_regions(_regions_of(boxes), spatial_scale), pair(output_size))


@public
def ps_roi_align(
    input: Tensor, boxes: Boxes, output_size: Size, spatial_scale: float = 1.0, sampling_ratio: int = -1
) -> Tensor:
    """`roi_align`, where each bin reads channels of its own."""
    return regions.own_channels(roi_align(input, boxes, output_size, spatial_scale, sampling_ratio, aligned=True))


@public
def ps_roi_pool(input: Tensor, boxes: Boxes, output_size: Size, spatial_scale: float = 1.0) -> Tensor:
    """The mean of the pixels in each bin of each box, where each bin reads channels of its own."""
    scaled = _boxes.scaled_regions(_regions_of(boxes), spatial_scale)
    return regions.own_channels(regions.region_means(input, scaled, regions.Bins(pair(output_size), whole_pixels=True)))


class _Pooling(nn.Module):
    def __init__(self, output_size: Size, spatial_scale: float) -> None:
        super().__init__()
        self.output_size, self.spatial_scale = output_size, spatial_scale

    def extra_repr(self) -> str:
        names = ("output_size", "spatial_scale", "sampling_ratio", "aligned")
        return ", ".join(f"{name}={getattr(self, name)}" for name in names if hasattr(self, name))


class RoIPool(_Pooling):
    """`roi_pool` as a layer."""

    def forward(self, input: Tensor, rois: Boxes) -> Tensor:
        return roi_pool(input, rois, self.output_size, self.spatial_scale)


class PSRoIPool(_Pooling):
    """`ps_roi_pool` as a layer."""

    def forward(self, input: Tensor, rois: Boxes) -> Tensor:
        return ps_roi_pool(input, rois, self.output_size, self.spatial_scale)


class RoIAlign(_Pooling):
    """`roi_align` as a layer."""

    def __init__(self, output_size: Size, spatial_scale: float, sampling_ratio: int, aligned: bool = False) -> None:
        super().__init__(output_size, spatial_scale)
        self.sampling_ratio, self.aligned = sampling_ratio, aligned

    def forward(self, input: Tensor, rois: Boxes) -> Tensor:
        return roi_align(input, rois, self.output_size, self.spatial_scale, self.sampling_ratio, self.aligned)


class PSRoIAlign(_Pooling):
    """`ps_roi_align` as a layer."""

    def __init__(self, output_size: Size, spatial_scale: float, sampling_ratio: int) -> None:
        super().__init__(output_size, spatial_scale)
        self.sampling_ratio = sampling_ratio

    def forward(self, input: Tensor, rois: Boxes) -> Tensor:
        return ps_roi_align(input, rois, self.output_size, self.spatial_scale, self.sampling_ratio)


class MultiScaleRoIAlign(nn.Module):
    """`roi_align` on a pyramid: a box of `canonical_scale` reads `canonical_level`, and one twice that, the next."""

    def __init__(
        self, featmap_names: Sequence[str], output_size: Size, sampling_ratio: int, *, canonical_scale: int = 224,
        canonical_level: int = 4,
    ) -> None:  # fmt: skip
        super().__init__()
        self.featmap_names, self.output_size, self.sampling_ratio = featmap_names, pair(output_size), sampling_ratio
        self.canonical_scale, self.canonical_level = canonical_scale, canonical_level
        self.scales: list[float] | None = None  # of each map to the image, as found in the first call

    def forward(
        self, x: Mapping[str, Tensor], boxes: Sequence[Tensor], image_shapes: Sequence[Sequence[int]]
    ) -> Tensor:
        maps = [features for name, features in x.items() if name in self.featmap_names]
        if not maps:
            raise ValueError(f"None of the feature maps {list(x)} is among the featmap_names {self.featmap_names}.")
        if self.scales is None:
            height = max(shape[0] for shape in image_shapes)
            self.scales = [2.0 ** round(math.log2(features.shape[-2] / height)) for features in maps]
        rois = _boxes.numbered(boxes)
        if len(maps) == 1:
            return roi_align(maps[0], rois, self.output_size, self.scales[0], self.sampling_ratio)
        finest, coarsest = (round(-math.log2(self.scales[end])) for end in (0, -1))
        levels = self.canonical_level + torch.log2(_boxes.area(rois[:, 1:]).sqrt() / self.canonical_scale)
        levels = torch.floor(levels + 1e-6).clamp(finest, coarsest) - finest
        places = [torch.where(levels == level)[0] for level in range(len(maps))]
        pooled = [
            roi_align(features, rois[chosen], self.output_size, scale, self.sampling_ratio)
            for features, chosen, scale in zip(maps, places, self.scales, strict=True)
        ]
        return (
            pooled[0].new_zeros((len(rois), *pooled[0].shape[1:])).index_copy(0, torch.cat(places), torch.cat(pooled))
        )

    def extra_repr(self) -> str:
        return (
            f"featmap_names={self.featmap_names}, output_size={self.output_size}, sampling_ratio={self.sampling_ratio}"
        )


publish("torchvision.ops.poolers", MultiScaleRoIAlign)
