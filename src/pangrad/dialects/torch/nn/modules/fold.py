"""Layers that turn an image's windows into columns, and back."""

from __future__ import annotations

from pangrad import nn
from pangrad.dialects.kit import publish
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.nn import functional as F
from pangrad.dialects.torch.nn.modules.module import Module
from pangrad.ops.windows import Sizes


class Unfold(nn.Unfold, Module):
    """Every window as a column: (batch, channels, height, width) -> (batch, channels * kernel elements, windows)."""

    padding: Sizes

    def forward(self, input: Tensor) -> Tensor:  # type: ignore[override]
        return F.unfold(input, self.kernel_size, self.dilation, self.padding, self.stride)


class Fold(nn.Fold, Module):
    """Adds the columns that `Unfold` makes back into an image of `output_size`."""

    padding: Sizes

    def forward(self, input: Tensor) -> Tensor:  # type: ignore[override]
        return F.fold(input, self.output_size, self.kernel_size, self.dilation, self.padding, self.stride)


__all__ = publish("torch.nn.modules.fold", Unfold, Fold)
