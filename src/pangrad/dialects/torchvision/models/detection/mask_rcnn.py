"""Mask R-CNN, by He and others (2017)."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import Any

from pangrad.dialects.kit import publish
from pangrad.dialects.torch import nn
from pangrad.dialects.torchvision._ported import Ported
from pangrad.dialects.torchvision.models._weights import WeightsEnum, published
from pangrad.dialects.torchvision.models.detection._building import Backbones, detector
from pangrad.dialects.torchvision.models.detection.faster_rcnn import FasterRCNN, improved_parts, pyramid_pool
from pangrad.dialects.torchvision.models.detection.generalized_rcnn import channels_of
from pangrad.dialects.torchvision.ops import (
    Conv2dNormActivation,
    MultiScaleRoIAlign,
)
from pangrad.vision.models.base import LayerMaker, he_normal, initialize

__all__ = [
    "MaskRCNNHeads", "MaskRCNNPredictor", "MaskRCNN", "MaskRCNN_ResNet50_FPN_Weights",
    "MaskRCNN_ResNet50_FPN_V2_Weights", "maskrcnn_resnet50_fpn", "maskrcnn_resnet50_fpn_v2",
]  # fmt: skip


class MaskRCNNHeads(Ported, nn.Sequential):
    """A 3 x 3 convolution for each number of channels in `layers`."""

    def __init__(
        self, in_channels: int, layers: Sequence[int], dilation: int, norm_layer: LayerMaker | None = None
    ) -> None:
        unit = partial(Conv2dNormActivation, dilation=dilation, norm_layer=norm_layer)
        super().__init__(*(unit(*both) for both in pairwise([in_channels, *layers])))
        initialize(self, he_normal)

    def _older_names(self) -> dict[str, str]:
        return {f"mask_fcn{place + 1}": f"{place}.0" for place in range(len(self))}


class MaskRCNNPredictor(nn.Sequential):
    """Doubles the size of each region's features, and gives the logits of a mask for each class."""

    def __init__(self, in_channels: int, dim_reduced: int, num_classes: int) -> None:
        super().__init__()
        self.conv5_mask = nn.ConvTranspose2d(in_channels, dim_reduced, 2, 2)
        self.relu = nn.ReLU(inplace=True)
        self.mask_fcn_logits = nn.Conv2d(dim_reduced, num_classes, 1)
        he_normal(self.conv5_mask.weight)
        he_normal(self.mask_fcn_logits.weight)


class MaskRCNN(FasterRCNN):
    """A `FasterRCNN`, with its options, that also learns "masks" of bytes, and gives them as probabilities."""

    def __init__(
        self, backbone: nn.Module, num_classes: int | None = None, *args: Any,
        mask_roi_pool: MultiScaleRoIAlign | None = None, mask_head: nn.Module | None = None,
        mask_predictor: nn.Module | None = None, **kwargs: Any,
    ) -> None:  # fmt: skip
        if (num_classes is None) == (mask_predictor is None):
            raise ValueError("Give either num_classes or a mask_predictor.")
        mask_head = mask_head or MaskRCNNHeads(channels_of(backbone), [256] * 4, 1)
        mask_predictor = mask_predictor or MaskRCNNPredictor(256, 256, num_classes or 0)
        super().__init__(backbone, num_classes, *args, **kwargs)
        self.roi_heads.mask_roi_pool = mask_roi_pool or pyramid_pool(14)
        self.roi_heads.mask_head, self.roi_heads.mask_predictor = mask_head, mask_predictor


def _on_resnet(backbones: Backbones, classes: int, **options: Any) -> MaskRCNN:
    return MaskRCNN(backbones.resnet(), classes, **options)


def _improved(backbones: Backbones, classes: int, **options: Any) -> MaskRCNN:
    parts = improved_parts(backbones)
    return MaskRCNN(num_classes=classes, mask_head=MaskRCNNHeads(256, [256] * 4, 1, nn.BatchNorm2d), **parts, **options)


class MaskRCNN_ResNet50_FPN_Weights(WeightsEnum):
    """The published weights of `maskrcnn_resnet50_fpn`."""

    COCO_V1 = published("maskrcnn_resnet50_fpn", "COCO_V1")
    DEFAULT = COCO_V1


class MaskRCNN_ResNet50_FPN_V2_Weights(WeightsEnum):
    """The published weights of `maskrcnn_resnet50_fpn_v2`."""

    COCO_V1 = published("maskrcnn_resnet50_fpn_v2", "COCO_V1")
    DEFAULT = COCO_V1


maskrcnn_resnet50_fpn = detector(
    "maskrcnn_resnet50_fpn", MaskRCNN_ResNet50_FPN_Weights, "Mask R-CNN on ResNet-50.", _on_resnet
)
maskrcnn_resnet50_fpn_v2 = detector(
    "maskrcnn_resnet50_fpn_v2", MaskRCNN_ResNet50_FPN_V2_Weights, "Mask R-CNN on ResNet-50, with deeper heads.",
    _improved, trained_backbone=False,
)  # fmt: skip


publish("torchvision.models.detection.mask_rcnn", MaskRCNNHeads, MaskRCNNPredictor, MaskRCNN)
