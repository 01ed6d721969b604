"""Normalization that keeps no statistics."""

from __future__ import annotations

from pangrad import nn
from pangrad.dialects.kit import publish
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.nn import functional as F
from pangrad.dialects.torch.nn import init
from pangrad.dialects.torch.nn.modules.module import Module
from pangrad.nn import normalization


class _Affine(normalization._Affine, Module):
    def reset_parameters(self) -> None:
        if self.weight is not None:
            init.ones_(self.weight)
        if getattr(self, "bias", None) is not None:
            init.zeros_(self.bias)


class LayerNorm(nn.LayerNorm, _Affine):
    """Standardizes each sample over its last axes, then scales and shifts it.

    Args:
        normalized_shape: the sizes of those axes.
        eps: what is added to the variance.
        elementwise_affine: whether to learn a scale for each element, and with `bias` a shift.

    Example:
        >>> nn.LayerNorm(64)(torch.randn(8, 10, 64)).shape
        torch.Size([8, 10, 64])
    """

    def forward(self, input: Tensor) -> Tensor:  # type: ignore[override]
        return F.layer_norm(input, self.normalized_shape, self.weight, self.bias, self.eps)


class RMSNorm(nn.RMSNorm, _Affine):
    """Divides by the root mean square over the last axes, which have the sizes `normalized_shape`, then scales."""

    def forward(self, x: Tensor) -> Tensor:  # type: ignore[override]
        return F.rms_norm(x, self.normalized_shape, self.weight, self.eps)


class GroupNorm(nn.GroupNorm, _Affine):
    """Standardizes each of `num_groups` groups of a sample's channels, then scales and shifts each channel."""

    def forward(self, input: Tensor) -> Tensor:  # type: ignore[override]
        return F.group_norm(input, self.num_groups, self.weight, self.bias, self.eps)


class LocalResponseNorm(nn.LocalResponseNorm, Module):
    """Damps each value by the mean square of `size` neighbouring channels."""

    def forward(self, input: Tensor) -> Tensor:  # type: ignore[override]
        return F.local_response_norm(input, self.size, self.alpha, self.beta, self.k)


__all__ = publish("torch.nn.modules.normalization", LayerNorm, RMSNorm, GroupNorm, LocalResponseNorm)
