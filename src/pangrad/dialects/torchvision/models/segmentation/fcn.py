"""Fully convolutional networks, by Long and others (2014)."""

from __future__ import annotations

from pangrad.dialects.kit import publish
from pangrad.dialects.torch import nn
from pangrad.dialects.torchvision._ported import Ported
from pangrad.dialects.torchvision.models._api import builder
from pangrad.dialects.torchvision.models._weights import WeightsEnum, published
from pangrad.vision.models import segmentation as native

__all__ = ["FCN", "FCNHead", "fcn_resnet50", "fcn_resnet101", "FCN_ResNet50_Weights", "FCN_ResNet101_Weights"]


class FCN(native.FCN, Ported):
    """A fully convolutional network."""


class FCNHead(native.FCNHead, Ported, nn.Sequential):
    """A 3 x 3 convolution, and then a score for each of `channels` classes."""


class FCN_ResNet50_Weights(WeightsEnum):
    """The published weights of `fcn_resnet50`."""

    COCO_WITH_VOC_LABELS_V1 = published("fcn_resnet50", "COCO_WITH_VOC_LABELS_V1")
    DEFAULT = COCO_WITH_VOC_LABELS_V1


class FCN_ResNet101_Weights(WeightsEnum):
    """The published weights of `fcn_resnet101`."""

    COCO_WITH_VOC_LABELS_V1 = published("fcn_resnet101", "COCO_WITH_VOC_LABELS_V1")
    DEFAULT = COCO_WITH_VOC_LABELS_V1


fcn_resnet50 = builder("fcn_resnet50", FCN_ResNet50_Weights, "FCN on ResNet-50.", backbone="resnet50")
fcn_resnet101 = builder("fcn_resnet101", FCN_ResNet101_Weights, "FCN on ResNet-101.", backbone="resnet101")

publish("torchvision.models.segmentation.fcn", FCN, FCNHead)
