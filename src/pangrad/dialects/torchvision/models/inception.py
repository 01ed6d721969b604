"""Inception v3, by Szegedy and others (2015)."""

from __future__ import annotations

from pangrad.dialects.kit import publish
from pangrad.dialects.torchvision._ported import Ported
from pangrad.dialects.torchvision.models._api import builder
from pangrad.dialects.torchvision.models._weights import WeightsEnum, published
from pangrad.dialects.torchvision.models.googlenet import BasicConv2d
from pangrad.vision.models import inception as native
from pangrad.vision.models.inception import InceptionOutputs

__all__ = [
    "InceptionA", "InceptionB", "InceptionC", "InceptionD", "InceptionE", "InceptionAux", "Inception3",
    "InceptionOutputs", "BasicConv2d", "inception_v3", "Inception_V3_Weights",
]  # fmt: skip


class InceptionA(native.InceptionA, Ported):
    """Four branches, on 35 x 35 features."""


class InceptionB(native.InceptionB, Ported):
    """Three branches that halve the size to 17 x 17."""


class InceptionC(native.InceptionC, Ported):
    """Four branches, whose 7 x 7 kernels are a row and a column."""


class InceptionD(native.InceptionD, Ported):
    """Three branches that halve the size to 8 x 8."""


class InceptionE(native.InceptionE, Ported):
    """Four branches, two of which end in a row and a column side by side."""


class InceptionAux(native.InceptionAux, Ported):
    """A classifier on the 17 x 17 features."""


class Inception3(native.Inception3, Ported):
    """For images of 299 x 299. Gives the logits, or `InceptionOutputs` while it trains with `aux_logits`."""


class Inception_V3_Weights(WeightsEnum):
    """The published weights of `inception_v3`."""

    IMAGENET1K_V1 = published("inception_v3", "IMAGENET1K_V1")
    DEFAULT = IMAGENET1K_V1


inception_v3 = builder("inception_v3", Inception_V3_Weights, "Inception v3.")

publish(
    "torchvision.models.inception", InceptionA, InceptionB, InceptionC, InceptionD, InceptionE, InceptionAux, Inception3
)
