"""ShuffleNet V2, by Ma and others (2018)."""

from __future__ import annotations

from pangrad.dialects.kit import public, publish
from pangrad.dialects.torch import nn
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torchvision._ported import Ported
from pangrad.dialects.torchvision.models._api import builder
from pangrad.dialects.torchvision.models._weights import WeightsEnum, published
from pangrad.vision.models import shufflenet as native

__all__ = [
    "InvertedResidual", "ShuffleNetV2", "channel_shuffle", "shufflenet_v2_x0_5", "shufflenet_v2_x1_0",
    "shufflenet_v2_x1_5", "shufflenet_v2_x2_0", "ShuffleNet_V2_X0_5_Weights", "ShuffleNet_V2_X1_0_Weights",
    "ShuffleNet_V2_X1_5_Weights", "ShuffleNet_V2_X2_0_Weights",
]  # fmt: skip


class InvertedResidual(native.InvertedResidual, Ported):
    """Convolves half the channels, or with a stride all of them twice, and interleaves the two halves."""


class ShuffleNetV2(native.ShuffleNetV2, Ported):
    """Three stages of `stages_repeats` blocks. `stages_out_channels` also has the first and last convolutions'."""


@public
def channel_shuffle(x: Tensor, groups: int) -> Tensor:
    """Interleave the channels of `groups` equal groups."""
    return nn.functional.channel_shuffle(x, groups)


class ShuffleNet_V2_X0_5_Weights(WeightsEnum):
    """The published weights of `shufflenet_v2_x0_5`."""

    IMAGENET1K_V1 = published("shufflenet_v2_x0_5", "IMAGENET1K_V1")
    DEFAULT = IMAGENET1K_V1


class ShuffleNet_V2_X1_0_Weights(WeightsEnum):
    """The published weights of `shufflenet_v2_x1_0`."""

    IMAGENET1K_V1 = published("shufflenet_v2_x1_0", "IMAGENET1K_V1")
    DEFAULT = IMAGENET1K_V1


class ShuffleNet_V2_X1_5_Weights(WeightsEnum):
    """The published weights of `shufflenet_v2_x1_5`."""

    IMAGENET1K_V1 = published("shufflenet_v2_x1_5", "IMAGENET1K_V1")
    DEFAULT = IMAGENET1K_V1


class ShuffleNet_V2_X2_0_Weights(WeightsEnum):
    """The published weights of `shufflenet_v2_x2_0`."""

    IMAGENET1K_V1 = published("shufflenet_v2_x2_0", "IMAGENET1K_V1")
    DEFAULT = IMAGENET1K_V1


shufflenet_v2_x0_5 = builder("shufflenet_v2_x0_5", ShuffleNet_V2_X0_5_Weights, "ShuffleNet V2, at a width of 0.5.")
shufflenet_v2_x1_0 = builder("shufflenet_v2_x1_0", ShuffleNet_V2_X1_0_Weights, "ShuffleNet V2, at a width of 1.0.")
shufflenet_v2_x1_5 = builder("shufflenet_v2_x1_5", ShuffleNet_V2_X1_5_Weights, "ShuffleNet V2, at a width of 1.5.")
shufflenet_v2_x2_0 = builder("shufflenet_v2_x2_0", ShuffleNet_V2_X2_0_Weights, "ShuffleNet V2, at a width of 2.0.")

publish("torchvision.models.shufflenetv2", InvertedResidual, ShuffleNetV2)
