"""Small layers that many image models are made of."""

from __future__ import annotations

from pangrad import nn as native
from pangrad.dialects.kit import publish
from pangrad.dialects.torch import nn
from pangrad.dialects.torch.nn.functional import interpolate
from pangrad.dialects.torchvision._ported import Ported
from pangrad.vision.models import layers

__all__ = [
    "FrozenBatchNorm2d", "ConvNormActivation", "Conv2dNormActivation", "Conv3dNormActivation", "SqueezeExcitation",
    "MLP", "Permute", "interpolate",
]  # fmt: skip


class FrozenBatchNorm2d(layers.FrozenBatchNorm2d, Ported):
    """Batch normalization whose statistics, scale and shift are all buffers, and never change."""


class ConvNormActivation(layers.ConvNormActivation, Ported, nn.Sequential):
    """A convolution, a normalization and an activation. It keeps the size, and has no bias beside a norm."""


class Conv2dNormActivation(layers.Conv2dNormActivation, ConvNormActivation):
    """`ConvNormActivation` for images."""


class Conv3dNormActivation(ConvNormActivation):
    """`ConvNormActivation` for volumes."""

    _axes = 3
    _counterparts = Ported._counterparts | {native.Conv2d: nn.Conv3d, native.BatchNorm2d: nn.BatchNorm3d}


class SqueezeExcitation(layers.SqueezeExcitation, Ported):
    """Scales each channel by a gate that is computed from the means of all channels."""


class MLP(layers.LinearStack, Ported, nn.Sequential):
    """Linear layers of `hidden_channels`, with a normalization, an activation and dropout between them."""


class Permute(layers.Permute, Ported):
    """Puts the axes in the order `dims`."""


publish(
    "torchvision.ops.misc", FrozenBatchNorm2d, ConvNormActivation, Conv2dNormActivation, Conv3dNormActivation, MLP,
    Permute, SqueezeExcitation,
)  # fmt: skip
