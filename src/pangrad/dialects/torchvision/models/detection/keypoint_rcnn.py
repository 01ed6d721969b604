"""Mask R-CNN for key points, by He and others (2017)."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from pangrad.dialects.kit import publish
from pangrad.dialects.torch import nn
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.nn import functional as F
from pangrad.dialects.torchvision.models._weights import WeightsEnum, published
from pangrad.dialects.torchvision.models.detection._building import Backbones, detector
from pangrad.dialects.torchvision.models.detection.faster_rcnn import FasterRCNN, pyramid_pool
from pangrad.dialects.torchvision.models.detection.generalized_rcnn import channels_of
from pangrad.dialects.torchvision.ops import (
    MultiScaleRoIAlign,
)
from pangrad.vision.models.base import he_normal, initialize

__all__ = [
    "KeypointRCNNHeads", "KeypointRCNNPredictor", "KeypointRCNN", "KeypointRCNN_ResNet50_FPN_Weights",
    "keypointrcnn_resnet50_fpn",
]  # fmt: skip


class KeypointRCNNHeads(nn.Sequential):
    """A 3 x 3 convolution for each number of channels in `layers`."""

    def __init__(self, in_channels: int, layers: Sequence[int]) -> None:
        super().__init__()
        for inputs, outputs in pairwise([in_channels, *layers]):
            self.extend([nn.Conv2d(inputs, outputs, 3, padding=1), nn.ReLU(inplace=True)])
        initialize(self, he_normal)


class KeypointRCNNPredictor(nn.Module):
    """A heat map for each key point, four times as large as each region's features."""

    def __init__(self, in_channels: int, num_keypoints: int) -> None:
        super().__init__()
        self.kps_score_lowres = nn.ConvTranspose2d(in_channels, num_keypoints, 4, 2, 1)
        self.up_scale, self.out_channels = 2, num_keypoints
        he_normal(self.kps_score_lowres.weight)
        nn.init.zeros_(self.kps_score_lowres.bias)

    def forward(self, x: Tensor) -> Tensor:
        return F.interpolate(self.kps_score_lowres(x), scale_factor=self.up_scale, mode="bilinear", align_corners=False)


class KeypointRCNN(FasterRCNN):
    """A `FasterRCNN`, with its options, that also learns and gives each object's "keypoints": (x, y, visible)."""

    def __init__(
        self, backbone: nn.Module, num_classes: int | None = None, min_size: int | Sequence[int] | None = None,
        *args: Any, keypoint_roi_pool: MultiScaleRoIAlign | None = None, keypoint_head: nn.Module | None = None,
        keypoint_predictor: nn.Module | None = None, num_keypoints: int | None = None, **kwargs: Any,
    ) -> None:  # fmt: skip
        if num_keypoints is not None and keypoint_predictor is not None:
            raise ValueError("Give num_keypoints or a keypoint_predictor, but not both.")
        keypoint_head = keypoint_head or KeypointRCNNHeads(channels_of(backbone), [512] * 8)
        keypoint_predictor = keypoint_predictor or KeypointRCNNPredictor(512, num_keypoints or 17)
        super().__init__(backbone, num_classes, min_size or (640, 672, 704, 736, 768, 800), *args, **kwargs)
        self.roi_heads.keypoint_roi_pool = keypoint_roi_pool or pyramid_pool(14)
        self.roi_heads.keypoint_head, self.roi_heads.keypoint_predictor = keypoint_head, keypoint_predictor


def _on_resnet(backbones: Backbones, classes: int, **options: Any) -> KeypointRCNN:
    return KeypointRCNN(backbones.resnet(), classes, **options)


class KeypointRCNN_ResNet50_FPN_Weights(WeightsEnum):
    """The published weights of `keypointrcnn_resnet50_fpn`."""

    COCO_LEGACY = published("keypointrcnn_resnet50_fpn", "COCO_LEGACY")
    COCO_V1 = published("keypointrcnn_resnet50_fpn", "COCO_V1")
    DEFAULT = COCO_V1


keypointrcnn_resnet50_fpn = detector(
    "keypointrcnn_resnet50_fpn", KeypointRCNN_ResNet50_FPN_Weights, "Keypoint R-CNN on ResNet-50.", _on_resnet
)


publish("torchvision.models.detection.keypoint_rcnn", KeypointRCNNHeads, KeypointRCNNPredictor, KeypointRCNN)
