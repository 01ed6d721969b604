"""MobileNetV2, by Sandler and others (2018)."""

from __future__ import annotations

from collections.abc import Callable

from pangrad.dialects.kit import publish
from pangrad.dialects.torch import nn
from pangrad.dialects.torchvision.models._api import builder
from pangrad.dialects.torchvision.models._weights import WeightsEnum, published
from pangrad.dialects.torchvision.ops import Conv2dNormActivation
from pangrad.vision.models import mobilenet

__all__ = [
    "InvertedResidual", "MobileNetV2", "mobilenet_v2", "MobileNet_V2_Weights",
]  # fmt: skip


def _unit(
    inputs: int, outputs: int, size: int, norm: Callable[..., nn.Module], stride: int = 1, groups: int = 1
) -> Conv2dNormActivation:
    return Conv2dNormActivation(inputs, outputs, size, stride, None, groups, norm, nn.ReLU6)


class InvertedResidual(mobilenet.InvertedResidual, nn.Module):
    """Widens the channels, filters each by itself, and narrows them again."""

    _nn = nn
    _unit = staticmethod(_unit)


class MobileNetV2(mobilenet.MobileNetV2, nn.Module):
    """A classifier for small devices. `width_mult` scales the numbers of channels."""

    _nn = nn
    _block = InvertedResidual


class MobileNet_V2_Weights(WeightsEnum):
    """The published weights of `mobilenet_v2`."""

    IMAGENET1K_V1 = published("mobilenet_v2", "IMAGENET1K_V1")
    IMAGENET1K_V2 = published("mobilenet_v2", "IMAGENET1K_V2", resize_size=232)
    DEFAULT = IMAGENET1K_V2


mobilenet_v2 = builder("mobilenet_v2", MobileNet_V2_Weights, [MobileNetV2], "MobileNetV2.")

publish("torchvision.models.mobilenetv2", InvertedResidual, MobileNetV2)
