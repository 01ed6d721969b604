"""ConvNeXt, by Liu and others (2022)."""

from __future__ import annotations

from pangrad.dialects.kit import publish
from pangrad.dialects.torch import nn
from pangrad.dialects.torchvision._ported import Ported
from pangrad.dialects.torchvision.models._api import builder
from pangrad.dialects.torchvision.models._weights import WeightsEnum, published
from pangrad.vision.models import convnext as native
from pangrad.vision.models.convnext import CNBlockConfig

__all__ = [
    "LayerNorm2d", "CNBlock", "ConvNeXt", "CNBlockConfig", "convnext_base", "convnext_large", "convnext_small",
    "convnext_tiny", "ConvNeXt_Base_Weights", "ConvNeXt_Large_Weights", "ConvNeXt_Small_Weights",
    "ConvNeXt_Tiny_Weights",
]  # fmt: skip


class LayerNorm2d(native.LayerNorm2d, Ported, nn.LayerNorm):
    """Normalizes each pixel of (batch, channels, height, width) over its channels."""


class CNBlock(native.CNBlock, Ported):
    """A 7 x 7 convolution of each channel, then two linear layers for each pixel, scaled and added to the input."""


class ConvNeXt(native.ConvNeXt, Ported):
    """(batch, 3, height, width) -> (batch, num_classes), from patches of 4 x 4 pixels."""


class ConvNeXt_Base_Weights(WeightsEnum):
    """The published weights of `convnext_base`."""

    IMAGENET1K_V1 = published("convnext_base", "IMAGENET1K_V1")
    DEFAULT = IMAGENET1K_V1


class ConvNeXt_Large_Weights(WeightsEnum):
    """The published weights of `convnext_large`."""

    IMAGENET1K_V1 = published("convnext_large", "IMAGENET1K_V1")
    DEFAULT = IMAGENET1K_V1


class ConvNeXt_Small_Weights(WeightsEnum):
    """The published weights of `convnext_small`."""

    IMAGENET1K_V1 = published("convnext_small", "IMAGENET1K_V1")
    DEFAULT = IMAGENET1K_V1


class ConvNeXt_Tiny_Weights(WeightsEnum):
    """The published weights of `convnext_tiny`."""

    IMAGENET1K_V1 = published("convnext_tiny", "IMAGENET1K_V1")
    DEFAULT = IMAGENET1K_V1


convnext_base = builder("convnext_base", ConvNeXt_Base_Weights, "The base ConvNeXt.")
convnext_large = builder("convnext_large", ConvNeXt_Large_Weights, "The large ConvNeXt.")
convnext_small = builder("convnext_small", ConvNeXt_Small_Weights, "The small ConvNeXt.")
convnext_tiny = builder("convnext_tiny", ConvNeXt_Tiny_Weights, "The tiny ConvNeXt.")

publish("torchvision.models.convnext", LayerNorm2d, CNBlock, ConvNeXt)
