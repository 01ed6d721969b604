"""ResNet, by He and others (2015), with ResNeXt and the wide ones."""

from __future__ import annotations

from pangrad.core.tensor import TensorT
from pangrad.dialects.kit import public, publish
from pangrad.dialects.torch import nn
from pangrad.dialects.torchvision._ported import Ported
from pangrad.dialects.torchvision.models._api import builder
from pangrad.dialects.torchvision.models._weights import WeightsEnum, published
from pangrad.vision.models import resnet

__all__ = [
    "BasicBlock", "Bottleneck", "conv3x3", "conv1x1", "ResNet", "resnet18", "resnet34", "resnet50", "resnet101",
    "resnet152", "resnext50_32x4d", "resnext101_32x8d", "resnext101_64x4d", "wide_resnet50_2", "wide_resnet101_2",
    "ResNet18_Weights", "ResNet34_Weights", "ResNet50_Weights", "ResNet101_Weights", "ResNet152_Weights",
    "ResNeXt50_32X4D_Weights", "ResNeXt101_32X8D_Weights", "ResNeXt101_64X4D_Weights", "Wide_ResNet50_2_Weights",
    "Wide_ResNet101_2_Weights",
]  # fmt: skip


class BasicBlock(resnet.BasicBlock, Ported):
    """Two 3x3 convolutions, whose result is added to the input."""


class Bottleneck(resnet.Bottleneck, Ported):
    """A 3x3 convolution between two 1x1 ones, whose result is added to the input."""


class ResNet(resnet.ResNet, Ported):
    """Four stages, each of as many of `block` as `layers` says."""

    def _forward_impl(self, x: TensorT) -> TensorT:
        return resnet.ResNet.forward(self, x)

    def forward(self, x: TensorT) -> TensorT:
        return self._forward_impl(x)


@public
def conv3x3(in_planes: int, out_planes: int, stride: int = 1, groups: int = 1, dilation: int = 1) -> nn.Conv2d:
    """A 3x3 convolution with no bias, padded to keep the size."""
    return nn.Conv2d(in_planes, out_planes, 3, stride, dilation, dilation, groups, bias=False)


@public
def conv1x1(in_planes: int, out_planes: int, stride: int = 1) -> nn.Conv2d:
    """A 1x1 convolution with no bias."""
    return nn.Conv2d(in_planes, out_planes, 1, stride, bias=False)


class ResNet18_Weights(WeightsEnum):
    """The published weights of `resnet18`."""

    IMAGENET1K_V1 = published("resnet18", "IMAGENET1K_V1")
    DEFAULT = IMAGENET1K_V1


class ResNet34_Weights(WeightsEnum):
    """The published weights of `resnet34`."""

    IMAGENET1K_V1 = published("resnet34", "IMAGENET1K_V1")
    DEFAULT = IMAGENET1K_V1


class ResNet50_Weights(WeightsEnum):
    """The published weights of `resnet50`."""

    IMAGENET1K_V1 = published("resnet50", "IMAGENET1K_V1")
    IMAGENET1K_V2 = published("resnet50", "IMAGENET1K_V2")
    DEFAULT = IMAGENET1K_V2


class ResNet101_Weights(WeightsEnum):
    """The published weights of `resnet101`."""

    IMAGENET1K_V1 = published("resnet101", "IMAGENET1K_V1")
    IMAGENET1K_V2 = published("resnet101", "IMAGENET1K_V2")
    DEFAULT = IMAGENET1K_V2


class ResNet152_Weights(WeightsEnum):
    """The published weights of `resnet152`."""

    IMAGENET1K_V1 = published("resnet152", "IMAGENET1K_V1")
    IMAGENET1K_V2 = published("resnet152", "IMAGENET1K_V2")
    DEFAULT = IMAGENET1K_V2


class ResNeXt50_32X4D_Weights(WeightsEnum):
    """The published weights of `resnext50_32x4d`."""

    IMAGENET1K_V1 = published("resnext50_32x4d", "IMAGENET1K_V1")
    IMAGENET1K_V2 = published("resnext50_32x4d", "IMAGENET1K_V2")
    DEFAULT = IMAGENET1K_V2


class ResNeXt101_32X8D_Weights(WeightsEnum):
    """The published weights of `resnext101_32x8d`."""

    IMAGENET1K_V1 = published("resnext101_32x8d", "IMAGENET1K_V1")
    IMAGENET1K_V2 = published("resnext101_32x8d", "IMAGENET1K_V2")
    DEFAULT = IMAGENET1K_V2


class ResNeXt101_64X4D_Weights(WeightsEnum):
    """The published weights of `resnext101_64x4d`."""

    IMAGENET1K_V1 = published("resnext101_64x4d", "IMAGENET1K_V1")
    DEFAULT = IMAGENET1K_V1


class Wide_ResNet50_2_Weights(WeightsEnum):
    """The published weights of `wide_resnet50_2`."""

    IMAGENET1K_V1 = published("wide_resnet50_2", "IMAGENET1K_V1")
    IMAGENET1K_V2 = published("wide_resnet50_2", "IMAGENET1K_V2")
    DEFAULT = IMAGENET1K_V2


class Wide_ResNet101_2_Weights(WeightsEnum):
    """The published weights of `wide_resnet101_2`."""

    IMAGENET1K_V1 = published("wide_resnet101_2", "IMAGENET1K_V1")
    IMAGENET1K_V2 = published("wide_resnet101_2", "IMAGENET1K_V2")
    DEFAULT = IMAGENET1K_V2


resnet18 = builder("resnet18", ResNet18_Weights, "A ResNet of 18 layers.")
resnet34 = builder("resnet34", ResNet34_Weights, "A ResNet of 34 layers.")
resnet50 = builder("resnet50", ResNet50_Weights, "A ResNet of 50 layers.")
resnet101 = builder("resnet101", ResNet101_Weights, "A ResNet of 101 layers.")
resnet152 = builder("resnet152", ResNet152_Weights, "A ResNet of 152 layers.")
resnext50_32x4d = builder(
    "resnext50_32x4d", ResNeXt50_32X4D_Weights, "A ResNeXt of 50 layers, with 32 groups of 4 channels."
)
resnext101_32x8d = builder(
    "resnext101_32x8d", ResNeXt101_32X8D_Weights, "A ResNeXt of 101 layers, with 32 groups of 8 channels."
)
resnext101_64x4d = builder(
    "resnext101_64x4d", ResNeXt101_64X4D_Weights, "A ResNeXt of 101 layers, with 64 groups of 4 channels."
)
wide_resnet50_2 = builder(
    "wide_resnet50_2", Wide_ResNet50_2_Weights, "A ResNet of 50 layers, with bottlenecks twice as wide."
)
wide_resnet101_2 = builder(
    "wide_resnet101_2", Wide_ResNet101_2_Weights, "A ResNet of 101 layers, with bottlenecks twice as wide."
)

publish("torchvision.models.resnet", BasicBlock, Bottleneck, ResNet, conv3x3, conv1x1)
