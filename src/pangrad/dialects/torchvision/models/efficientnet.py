"""EfficientNet and EfficientNetV2, by Tan and Le (2019, 2021)."""

from __future__ import annotations

from pangrad.dialects.kit import publish
from pangrad.dialects.torchvision._ported import Ported
from pangrad.dialects.torchvision.models._api import builder
from pangrad.dialects.torchvision.models._weights import WeightsEnum, published
from pangrad.vision.models import efficientnet as native
from pangrad.vision.models.efficientnet import FusedMBConvConfig, MBConvConfig

__all__ = [
    "MBConv", "FusedMBConv", "EfficientNet", "MBConvConfig", "FusedMBConvConfig", "efficientnet_b0", "efficientnet_b1",
    "efficientnet_b2", "efficientnet_b3", "efficientnet_b4", "efficientnet_b5", "efficientnet_b6", "efficientnet_b7",
    "efficientnet_v2_l", "efficientnet_v2_m", "efficientnet_v2_s", "EfficientNet_B0_Weights", "EfficientNet_B1_Weights",
    "EfficientNet_B2_Weights", "EfficientNet_B3_Weights", "EfficientNet_B4_Weights", "EfficientNet_B5_Weights",
    "EfficientNet_B6_Weights", "EfficientNet_B7_Weights", "EfficientNet_V2_L_Weights", "EfficientNet_V2_M_Weights",
    "EfficientNet_V2_S_Weights",
]  # fmt: skip


class MBConv(native.MBConv, Ported):
    """Widens the channels, convolves each on its own, gates them, and narrows them."""


class FusedMBConv(native.FusedMBConv, Ported):
    """Widens the channels with a full convolution, and narrows them."""


class EfficientNet(native.EfficientNet, Ported):
    """Stages of mobile blocks. The chance that a block is skipped grows with depth, up to `stochastic_depth_prob`."""


class EfficientNet_B0_Weights(WeightsEnum):
    """The published weights of `efficientnet_b0`."""

    IMAGENET1K_V1 = published("efficientnet_b0", "IMAGENET1K_V1")
    DEFAULT = IMAGENET1K_V1


class EfficientNet_B1_Weights(WeightsEnum):
    """The published weights of `efficientnet_b1`."""

    IMAGENET1K_V1 = published("efficientnet_b1", "IMAGENET1K_V1")
    IMAGENET1K_V2 = published("efficientnet_b1", "IMAGENET1K_V2")
    DEFAULT = IMAGENET1K_V2


class EfficientNet_B2_Weights(WeightsEnum):
    """The published weights of `efficientnet_b2`."""

    IMAGENET1K_V1 = published("efficientnet_b2", "IMAGENET1K_V1")
    DEFAULT = IMAGENET1K_V1


class EfficientNet_B3_Weights(WeightsEnum):
    """The published weights of `efficientnet_b3`."""

    IMAGENET1K_V1 = published("efficientnet_b3", "IMAGENET1K_V1")
    DEFAULT = IMAGENET1K_V1


class EfficientNet_B4_Weights(WeightsEnum):
    """The published weights of `efficientnet_b4`."""

    IMAGENET1K_V1 = published("efficientnet_b4", "IMAGENET1K_V1")
    DEFAULT = IMAGENET1K_V1


class EfficientNet_B5_Weights(WeightsEnum):
    """The published weights of `efficientnet_b5`."""

    IMAGENET1K_V1 = published("efficientnet_b5", "IMAGENET1K_V1")
    DEFAULT = IMAGENET1K_V1


class EfficientNet_B6_Weights(WeightsEnum):
    """The published weights of `efficientnet_b6`."""

    IMAGENET1K_V1 = published("efficientnet_b6", "IMAGENET1K_V1")
    DEFAULT = IMAGENET1K_V1


class EfficientNet_B7_Weights(WeightsEnum):
    """The published weights of `efficientnet_b7`."""

    IMAGENET1K_V1 = published("efficientnet_b7", "IMAGENET1K_V1")
    DEFAULT = IMAGENET1K_V1


class EfficientNet_V2_L_Weights(WeightsEnum):
    """The published weights of `efficientnet_v2_l`."""

    IMAGENET1K_V1 = published("efficientnet_v2_l", "IMAGENET1K_V1")
    DEFAULT = IMAGENET1K_V1


class EfficientNet_V2_M_Weights(WeightsEnum):
    """The published weights of `efficientnet_v2_m`."""

    IMAGENET1K_V1 = published("efficientnet_v2_m", "IMAGENET1K_V1")
    DEFAULT = IMAGENET1K_V1


class EfficientNet_V2_S_Weights(WeightsEnum):
    """The published weights of `efficientnet_v2_s`."""

    IMAGENET1K_V1 = published("efficientnet_v2_s", "IMAGENET1K_V1")
    DEFAULT = IMAGENET1K_V1


efficientnet_b0 = builder("efficientnet_b0", EfficientNet_B0_Weights, "EfficientNet-B0.")
efficientnet_b1 = builder("efficientnet_b1", EfficientNet_B1_Weights, "EfficientNet-B1.")
efficientnet_b2 = builder("efficientnet_b2", EfficientNet_B2_Weights, "EfficientNet-B2.")
efficientnet_b3 = builder("efficientnet_b3", EfficientNet_B3_Weights, "EfficientNet-B3.")
efficientnet_b4 = builder("efficientnet_b4", EfficientNet_B4_Weights, "EfficientNet-B4.")
efficientnet_b5 = builder("efficientnet_b5", EfficientNet_B5_Weights, "EfficientNet-B5.")
efficientnet_b6 = builder("efficientnet_b6", EfficientNet_B6_Weights, "EfficientNet-B6.")
efficientnet_b7 = builder("efficientnet_b7", EfficientNet_B7_Weights, "EfficientNet-B7.")
efficientnet_v2_l = builder("efficientnet_v2_l", EfficientNet_V2_L_Weights, "The large EfficientNetV2.")
efficientnet_v2_m = builder("efficientnet_v2_m", EfficientNet_V2_M_Weights, "The medium EfficientNetV2.")
efficientnet_v2_s = builder("efficientnet_v2_s", EfficientNet_V2_S_Weights, "The small EfficientNetV2.")

publish("torchvision.models.efficientnet", MBConv, FusedMBConv, EfficientNet)
