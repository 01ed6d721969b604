"""AlexNet, by Krizhevsky and others (2012)."""

from __future__ import annotations

from pangrad.dialects.kit import publish
from pangrad.dialects.torchvision._ported import Ported
from pangrad.dialects.torchvision.models._api import builder
from pangrad.dialects.torchvision.models._weights import WeightsEnum, published
from pangrad.vision.models import plain

__all__ = [
    "AlexNet", "alexnet", "AlexNet_Weights",
]  # fmt: skip


class AlexNet(plain.AlexNet, Ported):
    """Five convolutions and three linear layers."""


class AlexNet_Weights(WeightsEnum):
    """The published weights of `alexnet`."""

    IMAGENET1K_V1 = published("alexnet", "IMAGENET1K_V1")
    DEFAULT = IMAGENET1K_V1


alexnet = builder("alexnet", AlexNet_Weights, "AlexNet, in its form for one device.")

publish("torchvision.models.alexnet", AlexNet)
