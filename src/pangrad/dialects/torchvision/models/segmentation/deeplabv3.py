"""DeepLabV3, by Chen and others (2017)."""

from __future__ import annotations

from pangrad.dialects.kit import publish
from pangrad.dialects.torch import nn
from pangrad.dialects.torchvision._ported import Ported
from pangrad.dialects.torchvision.models._api import builder
from pangrad.dialects.torchvision.models._weights import WeightsEnum, published
from pangrad.vision.models import segmentation as native

__all__ = [
    "DeepLabV3", "ASPPConv", "ASPPPooling", "ASPP", "DeepLabHead", "deeplabv3_mobilenet_v3_large", "deeplabv3_resnet50",
    "deeplabv3_resnet101", "DeepLabV3_MobileNet_V3_Large_Weights", "DeepLabV3_ResNet50_Weights",
    "DeepLabV3_ResNet101_Weights",
]  # fmt: skip


class DeepLabV3(native.DeepLabV3, Ported):
    """A network whose classifier looks at the features at several scales."""


class ASPPConv(native.ASPPConv, Ported, nn.Sequential):
    """A dilated 3 x 3 convolution."""


class ASPPPooling(native.ASPPPooling, Ported, nn.Sequential):
    """Features of the whole image, repeated at each pixel."""


class ASPP(native.ASPP, Ported):
    """Atrous spatial pyramid pooling: convolutions of several dilations side by side, and then a projection."""


class DeepLabHead(native.DeepLabHead, Ported, nn.Sequential):
    """`ASPP`, a 3 x 3 convolution, and then a score for each class."""


class DeepLabV3_MobileNet_V3_Large_Weights(WeightsEnum):
    """The published weights of `deeplabv3_mobilenet_v3_large`."""

    COCO_WITH_VOC_LABELS_V1 = published("deeplabv3_mobilenet_v3_large", "COCO_WITH_VOC_LABELS_V1")
    DEFAULT = COCO_WITH_VOC_LABELS_V1


class DeepLabV3_ResNet50_Weights(WeightsEnum):
    """The published weights of `deeplabv3_resnet50`."""

    COCO_WITH_VOC_LABELS_V1 = published("deeplabv3_resnet50", "COCO_WITH_VOC_LABELS_V1")
    DEFAULT = COCO_WITH_VOC_LABELS_V1


class DeepLabV3_ResNet101_Weights(WeightsEnum):
    """The published weights of `deeplabv3_resnet101`."""

    COCO_WITH_VOC_LABELS_V1 = published("deeplabv3_resnet101", "COCO_WITH_VOC_LABELS_V1")
    DEFAULT = COCO_WITH_VOC_LABELS_V1


deeplabv3_mobilenet_v3_large = builder(
    "deeplabv3_mobilenet_v3_large",
    DeepLabV3_MobileNet_V3_Large_Weights,
    "DeepLabV3 on MobileNetV3.",
    backbone="mobilenet_v3_large",
)
deeplabv3_resnet50 = builder(
    "deeplabv3_resnet50", DeepLabV3_ResNet50_Weights, "DeepLabV3 on ResNet-50.", backbone="resnet50"
)
deeplabv3_resnet101 = builder(
    "deeplabv3_resnet101", DeepLabV3_ResNet101_Weights, "DeepLabV3 on ResNet-101.", backbone="resnet101"
)

publish("torchvision.models.segmentation.deeplabv3", DeepLabV3, ASPPConv, ASPPPooling, ASPP, DeepLabHead)
