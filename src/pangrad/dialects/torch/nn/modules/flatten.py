"""Layers that merge or split axes."""

from __future__ import annotations

from pangrad import nn
from pangrad.dialects.kit import publish
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.nn.modules.module import Module


class Flatten(nn.Flatten, Module):
    """Merges a run of axes into one.

    Args:
        start_dim, end_dim: the first and the last of them; by default, all but the batch.

    Example:
        >>> nn.Flatten()(torch.zeros(8, 3, 4, 4)).shape
        torch.Size([8, 48])
    """

    def forward(self, input: Tensor) -> Tensor:  # type: ignore[override]
        return input.flatten(self.start_dim, self.end_dim)


class Unflatten(nn.Unflatten, Module):
    """Splits the axis `dim` into axes of the sizes `unflattened_size`."""

    def forward(self, input: Tensor) -> Tensor:  # type: ignore[override]
        return input.unflatten(self.dim, self.unflattened_size)


__all__ = publish("torch.nn.modules.flatten", Flatten, Unflatten)
