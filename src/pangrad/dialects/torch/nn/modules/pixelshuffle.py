"""Layers that trade channels for pixels."""

from __future__ import annotations

from pangrad import nn
from pangrad.dialects.kit import publish
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.nn import functional as F
from pangrad.dialects.torch.nn.modules.module import Module


class PixelShuffle(nn.PixelShuffle, Module):
    """(..., channels * factor**2, height, width) -> (..., channels, height * factor, width * factor)."""

    def forward(self, input: Tensor) -> Tensor:  # type: ignore[override]
        return F.pixel_shuffle(input, self.upscale_factor)


class PixelUnshuffle(nn.PixelUnshuffle, Module):
    """The inverse of `PixelShuffle`."""

    def forward(self, input: Tensor) -> Tensor:  # type: ignore[override]
        return F.pixel_unshuffle(input, self.downscale_factor)


__all__ = publish("torch.nn.modules.pixelshuffle", PixelShuffle, PixelUnshuffle)
