"""SqueezeNet, by Iandola and others (2016)."""

from __future__ import annotations

from pangrad.dialects.kit import publish
from pangrad.dialects.torchvision._ported import Ported
from pangrad.dialects.torchvision.models._api import builder
from pangrad.dialects.torchvision.models._weights import WeightsEnum, published
from pangrad.vision.models import squeezenet

__all__ = [
    "Fire", "SqueezeNet", "squeezenet1_0", "squeezenet1_1", "SqueezeNet1_0_Weights", "SqueezeNet1_1_Weights",
]  # fmt: skip


class Fire(squeezenet.Fire, Ported):
    """A narrow 1x1 convolution, and then a 1x1 and a 3x3 one side by side."""


class SqueezeNet(squeezenet.SqueezeNet, Ported):
    """A small classifier with no linear layer, in `version` "1_0" or "1_1"."""


class SqueezeNet1_0_Weights(WeightsEnum):
    """The published weights of `squeezenet1_0`."""

    IMAGENET1K_V1 = published("squeezenet1_0", "IMAGENET1K_V1")
    DEFAULT = IMAGENET1K_V1


class SqueezeNet1_1_Weights(WeightsEnum):
    """The published weights of `squeezenet1_1`."""

    IMAGENET1K_V1 = published("squeezenet1_1", "IMAGENET1K_V1")
    DEFAULT = IMAGENET1K_V1


squeezenet1_0 = builder("squeezenet1_0", SqueezeNet1_0_Weights, "The first SqueezeNet.")
squeezenet1_1 = builder("squeezenet1_1", SqueezeNet1_1_Weights, "The second SqueezeNet, which is cheaper.")

publish("torchvision.models.squeezenet", Fire, SqueezeNet)
