"""Faster R-CNN, by Ren and others (2015)."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import Any

from pangrad.dialects.kit import publish
from pangrad.dialects.torch import nn
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.nn import functional as F
from pangrad.dialects.torchvision.models._weights import WeightsEnum, published
from pangrad.dialects.torchvision.models.detection._building import Backbones, detector
from pangrad.dialects.torchvision.models.detection.anchor_utils import AnchorGenerator, one_size_a_level
from pangrad.dialects.torchvision.models.detection.generalized_rcnn import GeneralizedRCNN, channels_of
from pangrad.dialects.torchvision.models.detection.roi_heads import RoIHeads
from pangrad.dialects.torchvision.models.detection.rpn import RegionProposalNetwork, RPNHead
from pangrad.dialects.torchvision.models.detection.transform import usual_transform
from pangrad.dialects.torchvision.ops import (
    Conv2dNormActivation,
    MultiScaleRoIAlign,
)
from pangrad.vision.models.base import LayerMaker, he_normal, initialize

__all__ = [
    "TwoMLPHead", "FastRCNNConvFCHead", "FastRCNNPredictor", "FasterRCNN",
    "FasterRCNN_MobileNet_V3_Large_320_FPN_Weights", "FasterRCNN_MobileNet_V3_Large_FPN_Weights",
    "FasterRCNN_ResNet50_FPN_Weights", "FasterRCNN_ResNet50_FPN_V2_Weights", "fasterrcnn_mobilenet_v3_large_320_fpn",
    "fasterrcnn_mobilenet_v3_large_fpn", "fasterrcnn_resnet50_fpn", "fasterrcnn_resnet50_fpn_v2",
]  # fmt: skip


class TwoMLPHead(nn.Module):
    """Two linear layers on each pooled region."""

    def __init__(self, in_channels: int, representation_size: int) -> None:
        super().__init__()
        self.fc6 = nn.Linear(in_channels, representation_size)
        self.fc7 = nn.Linear(representation_size, representation_size)

    def forward(self, x: Tensor) -> Tensor:
        return F.relu(self.fc7(F.relu(self.fc6(x.flatten(1)))))


class FastRCNNConvFCHead(nn.Sequential):
    """Convolutions and then linear layers on each pooled region of (channels, height, width)."""

    def __init__(
        self, input_size: Sequence[int], conv_layers: Sequence[int], fc_layers: Sequence[int],
        norm_layer: LayerMaker | None = None,
    ) -> None:  # fmt: skip
        widths = [input_size[0], *conv_layers]
        super().__init__(
            *(Conv2dNormActivation(*both, norm_layer=norm_layer) for both in pairwise(widths)), nn.Flatten()
        )
        for inputs, outputs in pairwise([widths[-1] * math.prod(input_size[1:]), *fc_layers]):
            self.extend([nn.Linear(inputs, outputs), nn.ReLU(inplace=True)])
        initialize(self, he_normal)


class FastRCNNPredictor(nn.Module):
    """For each region and each class, the background included, a score and a change to the box."""

    def __init__(self, in_channels: int, num_classes: int) -> None:
        super().__init__()
        self.cls_score = nn.Linear(in_channels, num_classes)
        self.bbox_pred = nn.Linear(in_channels, 4 * num_classes)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        return self.cls_score(x.flatten(1)), self.bbox_pred(x.flatten(1))


def pyramid_pool(size: int) -> MultiScaleRoIAlign:
    return MultiScaleRoIAlign(["0", "1", "2", "3"], size, 2)


class FasterRCNN(GeneralizedRCNN):
    """Finds boxes and their classes, on any backbone that has `out_channels`. See `Detector` for how it is called.

    The `rpn_` options are those of `RegionProposalNetwork`, the `box_` ones those of `RoIHeads`, and `kwargs` those of
    `GeneralizedRCNNTransform`. Give either `num_classes`, which counts the background, or a `box_predictor`.
    """

    def __init__(
        self, backbone: nn.Module, num_classes: int | None = None, min_size: int | Sequence[int] = 800,
        max_size: int = 1333, image_mean: Sequence[float] | None = None, image_std: Sequence[float] | None = None,
        rpn_anchor_generator: AnchorGenerator | None = None, rpn_head: nn.Module | None = None,
        rpn_pre_nms_top_n_train: int = 2000, rpn_pre_nms_top_n_test: int = 1000, rpn_post_nms_top_n_train: int = 2000,
        rpn_post_nms_top_n_test: int = 1000, rpn_nms_thresh: float = 0.7, rpn_fg_iou_thresh: float = 0.7,
        rpn_bg_iou_thresh: float = 0.3, rpn_batch_size_per_image: int = 256, rpn_positive_fraction: float = 0.5,
        rpn_score_thresh: float = 0.0, box_roi_pool: MultiScaleRoIAlign | None = None,
        box_head: nn.Module | None = None, box_predictor: nn.Module | None = None, box_score_thresh: float = 0.05,
        box_nms_thresh: float = 0.5, box_detections_per_img: int = 100, box_fg_iou_thresh: float = 0.5,
        box_bg_iou_thresh: float = 0.5, box_batch_size_per_image: int = 512, box_positive_fraction: float = 0.25,
        bbox_reg_weights: Sequence[float] | None = None, **kwargs: object,
    ) -> None:  # fmt: skip
        if (num_classes is None) == (box_predictor is None):
            raise ValueError("Give either num_classes or a box_predictor.")
        channels, anchors = channels_of(backbone), rpn_anchor_generator or one_size_a_level()
        rpn = RegionProposalNetwork(
            anchors, rpn_head or RPNHead(channels, anchors.num_anchors_per_location()[0]), rpn_fg_iou_thresh,
            rpn_bg_iou_thresh, rpn_batch_size_per_image, rpn_positive_fraction,
            {"training": rpn_pre_nms_top_n_train, "testing": rpn_pre_nms_top_n_test},
            {"training": rpn_post_nms_top_n_train, "testing": rpn_post_nms_top_n_test}, rpn_nms_thresh,
            rpn_score_thresh,
        )  # fmt: skip
        pool = box_roi_pool or pyramid_pool(7)
        heads = RoIHeads(
            pool, box_head or TwoMLPHead(channels * pool.output_size[0] ** 2, 1024),
            box_predictor or FastRCNNPredictor(1024, num_classes or 0), box_fg_iou_thresh, box_bg_iou_thresh,
            box_batch_size_per_image, box_positive_fraction, bbox_reg_weights, box_score_thresh, box_nms_thresh,
            box_detections_per_img,
        )  # fmt: skip
        super().__init__(backbone, rpn, heads, usual_transform(min_size, max_size, image_mean, image_std, **kwargs))


def improved_parts(backbones: Backbones) -> dict[str, Any]:
    """Those of Li and others (2021): deeper heads, and batch normalization throughout."""
    return {
        "backbone": backbones.resnet(frozen=False, norm_layer=nn.BatchNorm2d),
        "rpn_head": RPNHead(256, 3, conv_depth=2),
        "box_head": FastRCNNConvFCHead((256, 7, 7), [256] * 4, [1024], nn.BatchNorm2d),
    }


def _on_resnet(backbones: Backbones, classes: int, **options: Any) -> FasterRCNN:
    return FasterRCNN(backbones.resnet(), classes, **options)


def _improved(backbones: Backbones, classes: int, **options: Any) -> FasterRCNN:
    return FasterRCNN(num_classes=classes, **improved_parts(backbones), **options)


def _on_mobilenet(backbones: Backbones, classes: int, **options: Any) -> FasterRCNN:
    options.setdefault("rpn_score_thresh", 0.05)
    anchors = AnchorGenerator(((32, 64, 128, 256, 512),) * 3, (0.5, 1.0, 2.0))
    return FasterRCNN(backbones.mobilenet(), classes, rpn_anchor_generator=anchors, **options)


_on_small_images = partial(
    _on_mobilenet, min_size=320, max_size=640, rpn_pre_nms_top_n_test=150, rpn_post_nms_top_n_test=150
)


class FasterRCNN_MobileNet_V3_Large_320_FPN_Weights(WeightsEnum):
    """The published weights of `fasterrcnn_mobilenet_v3_large_320_fpn`."""

    COCO_V1 = published("fasterrcnn_mobilenet_v3_large_320_fpn", "COCO_V1")
    DEFAULT = COCO_V1


class FasterRCNN_MobileNet_V3_Large_FPN_Weights(WeightsEnum):
    """The published weights of `fasterrcnn_mobilenet_v3_large_fpn`."""

    COCO_V1 = published("fasterrcnn_mobilenet_v3_large_fpn", "COCO_V1")
    DEFAULT = COCO_V1


class FasterRCNN_ResNet50_FPN_Weights(WeightsEnum):
    """The published weights of `fasterrcnn_resnet50_fpn`."""

    COCO_V1 = published("fasterrcnn_resnet50_fpn", "COCO_V1")
    DEFAULT = COCO_V1


class FasterRCNN_ResNet50_FPN_V2_Weights(WeightsEnum):
    """The published weights of `fasterrcnn_resnet50_fpn_v2`."""

    COCO_V1 = published("fasterrcnn_resnet50_fpn_v2", "COCO_V1")
    DEFAULT = COCO_V1


fasterrcnn_resnet50_fpn = detector(
    "fasterrcnn_resnet50_fpn", FasterRCNN_ResNet50_FPN_Weights, "Faster R-CNN on ResNet-50.", _on_resnet
)
fasterrcnn_resnet50_fpn_v2 = detector(
    "fasterrcnn_resnet50_fpn_v2", FasterRCNN_ResNet50_FPN_V2_Weights, "Faster R-CNN on ResNet-50, with deeper heads.",
    _improved, trained_backbone=False,
)  # fmt: skip
fasterrcnn_mobilenet_v3_large_fpn = detector(
    "fasterrcnn_mobilenet_v3_large_fpn", FasterRCNN_MobileNet_V3_Large_FPN_Weights, "Faster R-CNN on MobileNetV3.",
    _on_mobilenet, "mobilenet_v3_large",
)  # fmt: skip
fasterrcnn_mobilenet_v3_large_320_fpn = detector(
    "fasterrcnn_mobilenet_v3_large_320_fpn", FasterRCNN_MobileNet_V3_Large_320_FPN_Weights,
    "Faster R-CNN on MobileNetV3, for images of 320 pixels.", _on_small_images, "mobilenet_v3_large",
)  # fmt: skip


publish("torchvision.models.detection.faster_rcnn", TwoMLPHead, FastRCNNConvFCHead, FastRCNNPredictor, FasterRCNN)
