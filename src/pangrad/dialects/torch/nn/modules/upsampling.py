"""Layers that resize their input."""

from __future__ import annotations

from collections.abc import Sequence

from pangrad import nn
from pangrad.dialects.kit import publish
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.nn import functional as F
from pangrad.dialects.torch.nn.modules.module import Module
from pangrad.ops.windows import Sizes


class Upsample(nn.Upsample, Module):
    """Resizes (batch, channels, *space), as `F.interpolate` does.

    Args:
        size, scale_factor: the new size, or its ratio to the old one.
        mode: "nearest", "linear", "bilinear", "bicubic" or "trilinear".
        align_corners: whether the centres of the corner pixels stay in place, and not their outer edges.

    Example:
        >>> nn.Upsample(scale_factor=2)(torch.zeros(8, 3, 7, 7)).shape
        torch.Size([8, 3, 14, 14])
    """

    def forward(self, input: Tensor) -> Tensor:  # type: ignore[override]
        options = (self.mode, self.align_corners, self.recompute_scale_factor)
        return F.interpolate(input, self.size, self.scale_factor, *options)


class UpsamplingNearest2d(Upsample):
    """Enlarges images by repeating their pixels."""

    def __init__(self, size: Sizes | None = None, scale_factor: float | Sequence[float] | None = None) -> None:
        super().__init__(size, scale_factor, "nearest")


class UpsamplingBilinear2d(Upsample):
    """Enlarges images linearly, with their corners aligned."""

    def __init__(self, size: Sizes | None = None, scale_factor: float | Sequence[float] | None = None) -> None:
        super().__init__(size, scale_factor, "bilinear", align_corners=True)


__all__ = publish("torch.nn.modules.upsampling", Upsample, UpsamplingNearest2d, UpsamplingBilinear2d)
