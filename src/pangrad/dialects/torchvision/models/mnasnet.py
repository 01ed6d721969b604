"""MnasNet, by Tan and others (2018)."""

from __future__ import annotations

from pangrad.dialects.kit import publish
from pangrad.dialects.torchvision._ported import Ported
from pangrad.dialects.torchvision.models._api import builder
from pangrad.dialects.torchvision.models._weights import WeightsEnum, published
from pangrad.vision.models import mnasnet as native

__all__ = [
    "MNASNet", "mnasnet0_5", "mnasnet0_75", "mnasnet1_0", "mnasnet1_3", "MNASNet0_5_Weights", "MNASNet0_75_Weights",
    "MNASNet1_0_Weights", "MNASNet1_3_Weights",
]  # fmt: skip


class _InvertedResidual(native.InvertedResidual, Ported):
    pass


class MNASNet(native.MNASNet, Ported):
    """(batch, 3, height, width) -> (batch, num_classes). `alpha` scales the numbers of channels."""


class MNASNet0_5_Weights(WeightsEnum):
    """The published weights of `mnasnet0_5`."""

    IMAGENET1K_V1 = published("mnasnet0_5", "IMAGENET1K_V1")
    DEFAULT = IMAGENET1K_V1


class MNASNet0_75_Weights(WeightsEnum):
    """The published weights of `mnasnet0_75`."""

    IMAGENET1K_V1 = published("mnasnet0_75", "IMAGENET1K_V1")
    DEFAULT = IMAGENET1K_V1


class MNASNet1_0_Weights(WeightsEnum):
    """The published weights of `mnasnet1_0`."""

    IMAGENET1K_V1 = published("mnasnet1_0", "IMAGENET1K_V1")
    DEFAULT = IMAGENET1K_V1


class MNASNet1_3_Weights(WeightsEnum):
    """The published weights of `mnasnet1_3`."""

    IMAGENET1K_V1 = published("mnasnet1_3", "IMAGENET1K_V1")
    DEFAULT = IMAGENET1K_V1


mnasnet0_5 = builder("mnasnet0_5", MNASNet0_5_Weights, "MnasNet, at a width of 0.5.")
mnasnet0_75 = builder("mnasnet0_75", MNASNet0_75_Weights, "MnasNet, at a width of 0.75.")
mnasnet1_0 = builder("mnasnet1_0", MNASNet1_0_Weights, "MnasNet, at a width of 1.0.")
mnasnet1_3 = builder("mnasnet1_3", MNASNet1_3_Weights, "MnasNet, at a width of 1.3.")

publish("torchvision.models.mnasnet", _InvertedResidual, MNASNet)
