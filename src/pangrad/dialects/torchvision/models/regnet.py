"""RegNet, by Radosavovic and others (2020)."""

from __future__ import annotations

from pangrad.dialects.kit import publish
from pangrad.dialects.torch import nn
from pangrad.dialects.torchvision._ported import Ported
from pangrad.dialects.torchvision.models._api import builder
from pangrad.dialects.torchvision.models._weights import WeightsEnum, published
from pangrad.dialects.torchvision.ops.misc import Conv2dNormActivation
from pangrad.vision.models import regnet as native
from pangrad.vision.models.regnet import BlockParams

__all__ = [
    "SimpleStemIN", "BottleneckTransform", "ResBottleneckBlock", "AnyStage", "RegNet", "BlockParams", "regnet_x_1_6gf",
    "regnet_x_3_2gf", "regnet_x_8gf", "regnet_x_16gf", "regnet_x_32gf", "regnet_x_400mf", "regnet_x_800mf",
    "regnet_y_1_6gf", "regnet_y_3_2gf", "regnet_y_8gf", "regnet_y_16gf", "regnet_y_32gf", "regnet_y_128gf",
    "regnet_y_400mf", "regnet_y_800mf", "RegNet_X_1_6GF_Weights", "RegNet_X_3_2GF_Weights", "RegNet_X_8GF_Weights",
    "RegNet_X_16GF_Weights", "RegNet_X_32GF_Weights", "RegNet_X_400MF_Weights", "RegNet_X_800MF_Weights",
    "RegNet_Y_1_6GF_Weights", "RegNet_Y_3_2GF_Weights", "RegNet_Y_8GF_Weights", "RegNet_Y_16GF_Weights",
    "RegNet_Y_32GF_Weights", "RegNet_Y_128GF_Weights", "RegNet_Y_400MF_Weights", "RegNet_Y_800MF_Weights",
]  # fmt: skip


class SimpleStemIN(native.SimpleStemIN, Conv2dNormActivation):
    """A 3 x 3 convolution that halves the size."""


class BottleneckTransform(native.BottleneckTransform, Ported, nn.Sequential):
    """A grouped 3 x 3 convolution, perhaps with a gate, between two 1 x 1 ones."""


class ResBottleneckBlock(native.ResBottleneckBlock, Ported):
    """A `BottleneckTransform`, added to the input or to a projection of it."""


class AnyStage(native.AnyStage, Ported, nn.Sequential):
    """`depth` blocks, of which the first changes the size and the width."""


class RegNet(native.RegNet, Ported):
    """(batch, 3, height, width) -> (batch, num_classes). The Y networks have an `se_ratio`, and the X ones none."""


class RegNet_X_1_6GF_Weights(WeightsEnum):
    """The published weights of `regnet_x_1_6gf`."""

    IMAGENET1K_V1 = published("regnet_x_1_6gf", "IMAGENET1K_V1")
    IMAGENET1K_V2 = published("regnet_x_1_6gf", "IMAGENET1K_V2")
    DEFAULT = IMAGENET1K_V2


class RegNet_X_3_2GF_Weights(WeightsEnum):
    """The published weights of `regnet_x_3_2gf`."""

    IMAGENET1K_V1 = published("regnet_x_3_2gf", "IMAGENET1K_V1")
    IMAGENET1K_V2 = published("regnet_x_3_2gf", "IMAGENET1K_V2")
    DEFAULT = IMAGENET1K_V2


class RegNet_X_8GF_Weights(WeightsEnum):
    """The published weights of `regnet_x_8gf`."""

    IMAGENET1K_V1 = published("regnet_x_8gf", "IMAGENET1K_V1")
    IMAGENET1K_V2 = published("regnet_x_8gf", "IMAGENET1K_V2")
    DEFAULT = IMAGENET1K_V2


class RegNet_X_16GF_Weights(WeightsEnum):
    """The published weights of `regnet_x_16gf`."""

    IMAGENET1K_V1 = published("regnet_x_16gf", "IMAGENET1K_V1")
    IMAGENET1K_V2 = published("regnet_x_16gf", "IMAGENET1K_V2")
    DEFAULT = IMAGENET1K_V2


class RegNet_X_32GF_Weights(WeightsEnum):
    """The published weights of `regnet_x_32gf`."""

    IMAGENET1K_V1 = published("regnet_x_32gf", "IMAGENET1K_V1")
    IMAGENET1K_V2 = published("regnet_x_32gf", "IMAGENET1K_V2")
    DEFAULT = IMAGENET1K_V2


class RegNet_X_400MF_Weights(WeightsEnum):
    """The published weights of `regnet_x_400mf`."""

    IMAGENET1K_V1 = published("regnet_x_400mf", "IMAGENET1K_V1")
    IMAGENET1K_V2 = published("regnet_x_400mf", "IMAGENET1K_V2")
    DEFAULT = IMAGENET1K_V2


class RegNet_X_800MF_Weights(WeightsEnum):
    """The published weights of `regnet_x_800mf`."""

    IMAGENET1K_V1 = published("regnet_x_800mf", "IMAGENET1K_V1")
    IMAGENET1K_V2 = published("regnet_x_800mf", "IMAGENET1K_V2")
    DEFAULT = IMAGENET1K_V2


class RegNet_Y_1_6GF_Weights(WeightsEnum):
    """The published weights of `regnet_y_1_6gf`."""

    IMAGENET1K_V1 = published("regnet_y_1_6gf", "IMAGENET1K_V1")
    IMAGENET1K_V2 = published("regnet_y_1_6gf", "IMAGENET1K_V2")
    DEFAULT = IMAGENET1K_V2


class RegNet_Y_3_2GF_Weights(WeightsEnum):
    """The published weights of `regnet_y_3_2gf`."""

    IMAGENET1K_V1 = published("regnet_y_3_2gf", "IMAGENET1K_V1")
    IMAGENET1K_V2 = published("regnet_y_3_2gf", "IMAGENET1K_V2")
    DEFAULT = IMAGENET1K_V2


class RegNet_Y_8GF_Weights(WeightsEnum):
    """The published weights of `regnet_y_8gf`."""

    IMAGENET1K_V1 = published("regnet_y_8gf", "IMAGENET1K_V1")
    IMAGENET1K_V2 = published("regnet_y_8gf", "IMAGENET1K_V2")
    DEFAULT = IMAGENET1K_V2


class RegNet_Y_16GF_Weights(WeightsEnum):
    """The published weights of `regnet_y_16gf`."""

    IMAGENET1K_V1 = published("regnet_y_16gf", "IMAGENET1K_V1")
    IMAGENET1K_V2 = published("regnet_y_16gf", "IMAGENET1K_V2")
    IMAGENET1K_SWAG_E2E_V1 = published("regnet_y_16gf", "IMAGENET1K_SWAG_E2E_V1")
    IMAGENET1K_SWAG_LINEAR_V1 = published("regnet_y_16gf", "IMAGENET1K_SWAG_LINEAR_V1")
    DEFAULT = IMAGENET1K_V2


class RegNet_Y_32GF_Weights(WeightsEnum):
    """The published weights of `regnet_y_32gf`."""

    IMAGENET1K_V1 = published("regnet_y_32gf", "IMAGENET1K_V1")
    IMAGENET1K_V2 = published("regnet_y_32gf", "IMAGENET1K_V2")
    IMAGENET1K_SWAG_E2E_V1 = published("regnet_y_32gf", "IMAGENET1K_SWAG_E2E_V1")
    IMAGENET1K_SWAG_LINEAR_V1 = published("regnet_y_32gf", "IMAGENET1K_SWAG_LINEAR_V1")
    DEFAULT = IMAGENET1K_V2


class RegNet_Y_128GF_Weights(WeightsEnum):
    """The published weights of `regnet_y_128gf`."""

    IMAGENET1K_SWAG_E2E_V1 = published("regnet_y_128gf", "IMAGENET1K_SWAG_E2E_V1")
    IMAGENET1K_SWAG_LINEAR_V1 = published("regnet_y_128gf", "IMAGENET1K_SWAG_LINEAR_V1")
    DEFAULT = IMAGENET1K_SWAG_E2E_V1


class RegNet_Y_400MF_Weights(WeightsEnum):
    """The published weights of `regnet_y_400mf`."""

    IMAGENET1K_V1 = published("regnet_y_400mf", "IMAGENET1K_V1")
    IMAGENET1K_V2 = published("regnet_y_400mf", "IMAGENET1K_V2")
    DEFAULT = IMAGENET1K_V2


class RegNet_Y_800MF_Weights(WeightsEnum):
    """The published weights of `regnet_y_800mf`."""

    IMAGENET1K_V1 = published("regnet_y_800mf", "IMAGENET1K_V1")
    IMAGENET1K_V2 = published("regnet_y_800mf", "IMAGENET1K_V2")
    DEFAULT = IMAGENET1K_V2


regnet_x_1_6gf = builder("regnet_x_1_6gf", RegNet_X_1_6GF_Weights, "A RegNetX of about 1.6 billion products an image.")
regnet_x_3_2gf = builder("regnet_x_3_2gf", RegNet_X_3_2GF_Weights, "A RegNetX of about 3.2 billion products an image.")
regnet_x_8gf = builder("regnet_x_8gf", RegNet_X_8GF_Weights, "A RegNetX of about 8 billion products an image.")
regnet_x_16gf = builder("regnet_x_16gf", RegNet_X_16GF_Weights, "A RegNetX of about 16 billion products an image.")
regnet_x_32gf = builder("regnet_x_32gf", RegNet_X_32GF_Weights, "A RegNetX of about 32 billion products an image.")
regnet_x_400mf = builder("regnet_x_400mf", RegNet_X_400MF_Weights, "A RegNetX of about 400 million products an image.")
regnet_x_800mf = builder("regnet_x_800mf", RegNet_X_800MF_Weights, "A RegNetX of about 800 million products an image.")
regnet_y_1_6gf = builder("regnet_y_1_6gf", RegNet_Y_1_6GF_Weights, "A RegNetY of about 1.6 billion products an image.")
regnet_y_3_2gf = builder("regnet_y_3_2gf", RegNet_Y_3_2GF_Weights, "A RegNetY of about 3.2 billion products an image.")
regnet_y_8gf = builder("regnet_y_8gf", RegNet_Y_8GF_Weights, "A RegNetY of about 8 billion products an image.")
regnet_y_16gf = builder("regnet_y_16gf", RegNet_Y_16GF_Weights, "A RegNetY of about 16 billion products an image.")
regnet_y_32gf = builder("regnet_y_32gf", RegNet_Y_32GF_Weights, "A RegNetY of about 32 billion products an image.")
regnet_y_128gf = builder("regnet_y_128gf", RegNet_Y_128GF_Weights, "A RegNetY of about 128 billion products an image.")
regnet_y_400mf = builder("regnet_y_400mf", RegNet_Y_400MF_Weights, "A RegNetY of about 400 million products an image.")
regnet_y_800mf = builder("regnet_y_800mf", RegNet_Y_800MF_Weights, "A RegNetY of about 800 million products an image.")

publish("torchvision.models.regnet", SimpleStemIN, BottleneckTransform, ResBottleneckBlock, AnyStage, RegNet)
