"""VGG, by Simonyan and Zisserman (2014)."""

from __future__ import annotations

from collections.abc import Sequence

from pangrad.dialects.kit import public, publish
from pangrad.dialects.torch import nn
from pangrad.dialects.torchvision._ported import Ported
from pangrad.dialects.torchvision.models._api import builder
from pangrad.dialects.torchvision.models._weights import WeightsEnum, published
from pangrad.vision.models import plain

__all__ = [
    "make_layers", "cfgs", "VGG", "vgg11", "vgg13", "vgg16", "vgg19", "vgg11_bn", "vgg13_bn", "vgg16_bn", "vgg19_bn",
    "VGG11_Weights", "VGG13_Weights", "VGG16_Weights", "VGG19_Weights", "VGG11_BN_Weights", "VGG13_BN_Weights",
    "VGG16_BN_Weights", "VGG19_BN_Weights",
]  # fmt: skip


class VGG(plain.VGG, Ported):
    """The convolutions in `features`, and then three linear layers."""


@public
def make_layers(cfg: Sequence[int | str], batch_norm: bool = False) -> nn.Sequential:
    """A 3x3 convolution for each number of channels in `cfg`, and a max pooling for each "M"."""
    return plain.vgg_features(cfg, batch_norm, layers=nn)


class VGG11_Weights(WeightsEnum):
    """The published weights of `vgg11`."""

    IMAGENET1K_V1 = published("vgg11", "IMAGENET1K_V1")
    DEFAULT = IMAGENET1K_V1


class VGG13_Weights(WeightsEnum):
    """The published weights of `vgg13`."""

    IMAGENET1K_V1 = published("vgg13", "IMAGENET1K_V1")
    DEFAULT = IMAGENET1K_V1


class VGG16_Weights(WeightsEnum):
    """The published weights of `vgg16`."""

    IMAGENET1K_V1 = published("vgg16", "IMAGENET1K_V1")
    IMAGENET1K_FEATURES = published("vgg16", "IMAGENET1K_FEATURES")
    DEFAULT = IMAGENET1K_V1


class VGG19_Weights(WeightsEnum):
    """The published weights of `vgg19`."""

    IMAGENET1K_V1 = published("vgg19", "IMAGENET1K_V1")
    DEFAULT = IMAGENET1K_V1


class VGG11_BN_Weights(WeightsEnum):
    """The published weights of `vgg11_bn`."""

    IMAGENET1K_V1 = published("vgg11_bn", "IMAGENET1K_V1")
    DEFAULT = IMAGENET1K_V1


class VGG13_BN_Weights(WeightsEnum):
    """The published weights of `vgg13_bn`."""

    IMAGENET1K_V1 = published("vgg13_bn", "IMAGENET1K_V1")
    DEFAULT = IMAGENET1K_V1


class VGG16_BN_Weights(WeightsEnum):
    """The published weights of `vgg16_bn`."""

    IMAGENET1K_V1 = published("vgg16_bn", "IMAGENET1K_V1")
    DEFAULT = IMAGENET1K_V1


class VGG19_BN_Weights(WeightsEnum):
    """The published weights of `vgg19_bn`."""

    IMAGENET1K_V1 = published("vgg19_bn", "IMAGENET1K_V1")
    DEFAULT = IMAGENET1K_V1


cfgs = {letter: plain.vgg_plan(depth) for letter, depth in {"A": 11, "B": 13, "D": 16, "E": 19}.items()}
vgg11 = builder("vgg11", VGG11_Weights, "A VGG of 11 layers.")
vgg13 = builder("vgg13", VGG13_Weights, "A VGG of 13 layers.")
vgg16 = builder("vgg16", VGG16_Weights, "A VGG of 16 layers.")
vgg19 = builder("vgg19", VGG19_Weights, "A VGG of 19 layers.")
vgg11_bn = builder("vgg11_bn", VGG11_BN_Weights, "A VGG of 11 layers, with batch normalization.")
vgg13_bn = builder("vgg13_bn", VGG13_BN_Weights, "A VGG of 13 layers, with batch normalization.")
vgg16_bn = builder("vgg16_bn", VGG16_BN_Weights, "A VGG of 16 layers, with batch normalization.")
vgg19_bn = builder("vgg19_bn", VGG19_BN_Weights, "A VGG of 19 layers, with batch normalization.")

publish("torchvision.models.vgg", VGG, make_layers)
