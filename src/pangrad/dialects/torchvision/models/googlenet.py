"""GoogLeNet, by Szegedy and others (2014)."""

from __future__ import annotations

from pangrad.dialects.kit import publish
from pangrad.dialects.torchvision._ported import Ported
from pangrad.dialects.torchvision.models._api import builder
from pangrad.dialects.torchvision.models._weights import WeightsEnum, published
from pangrad.vision.models import inception_v1 as native
from pangrad.vision.models.inception_v1 import GoogLeNetOutputs

__all__ = [
    "BasicConv2d", "Inception", "InceptionAux", "GoogLeNet", "GoogLeNetOutputs", "googlenet", "GoogLeNet_Weights",
]  # fmt: skip


class BasicConv2d(native.BasicConv2d, Ported):
    """A convolution with the options in `kwargs`, batch normalization and ReLU."""


class Inception(native.Inception, Ported):
    """Four branches side by side. That which the paper gives a 5 x 5 kernel has 3 x 3, as the published weights do."""


class InceptionAux(native.InceptionAux, Ported):
    """A classifier on the features of a middle layer."""


class GoogLeNet(native.GoogLeNet, Ported):
    """Gives the logits, or `GoogLeNetOutputs` while it trains with `aux_logits`."""


class GoogLeNet_Weights(WeightsEnum):
    """The published weights of `googlenet`."""

    IMAGENET1K_V1 = published("googlenet", "IMAGENET1K_V1")
    DEFAULT = IMAGENET1K_V1


googlenet = builder("googlenet", GoogLeNet_Weights, "GoogLeNet.")

publish("torchvision.models.googlenet", BasicConv2d, Inception, InceptionAux, GoogLeNet)
