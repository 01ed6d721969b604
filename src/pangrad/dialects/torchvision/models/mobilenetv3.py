"""MobileNetV3, by Howard and others (2019)."""

from __future__ import annotations

from pangrad.dialects.kit import publish
from pangrad.dialects.torchvision._ported import Ported
from pangrad.dialects.torchvision.models._api import builder
from pangrad.dialects.torchvision.models._weights import WeightsEnum, published
from pangrad.vision.models import mobilenet_v3 as native
from pangrad.vision.models.mobilenet_v3 import InvertedResidualConfig

__all__ = [
    "InvertedResidual", "MobileNetV3", "InvertedResidualConfig", "mobilenet_v3_large", "mobilenet_v3_small",
    "MobileNet_V3_Large_Weights", "MobileNet_V3_Small_Weights",
]  # fmt: skip


class InvertedResidual(native.InvertedResidual, Ported):
    """Widens the channels, convolves each on its own, perhaps gates them, and narrows them."""


class MobileNetV3(native.MobileNetV3, Ported):
    """A classifier for small devices. `last_channel` is the width of the hidden layer of its classifier."""


class MobileNet_V3_Large_Weights(WeightsEnum):
    """The published weights of `mobilenet_v3_large`."""

    IMAGENET1K_V1 = published("mobilenet_v3_large", "IMAGENET1K_V1")
    IMAGENET1K_V2 = published("mobilenet_v3_large", "IMAGENET1K_V2")
    DEFAULT = IMAGENET1K_V2


class MobileNet_V3_Small_Weights(WeightsEnum):
    """The published weights of `mobilenet_v3_small`."""

    IMAGENET1K_V1 = published("mobilenet_v3_small", "IMAGENET1K_V1")
    DEFAULT = IMAGENET1K_V1


mobilenet_v3_large = builder("mobilenet_v3_large", MobileNet_V3_Large_Weights, "The large MobileNetV3.")
mobilenet_v3_small = builder("mobilenet_v3_small", MobileNet_V3_Small_Weights, "The small MobileNetV3.")

publish("torchvision.models.mobilenetv3", InvertedResidual, MobileNetV3)
