"""RetinaNet, by Lin and others (2017)."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

from pangrad.core.errors import UnsupportedError
from pangrad.dialects import torch
from pangrad.dialects.kit import publish
from pangrad.dialects.torch import nn
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.nn import functional as F
from pangrad.dialects.torchvision._ported import Ported
from pangrad.dialects.torchvision.models._weights import WeightsEnum, published
from pangrad.dialects.torchvision.models.detection._building import Backbones, detector
from pangrad.dialects.torchvision.models.detection._utils import (
    BoxCoder,
    Losses,
    Matcher,
    Target,
    best_detections,
    by_anchor,
    check_targets,
    init_narrowly,
    matches_of,
)
from pangrad.dialects.torchvision.models.detection.anchor_utils import AnchorGenerator
from pangrad.dialects.torchvision.models.detection.generalized_rcnn import Detector, channels_of
from pangrad.dialects.torchvision.models.detection.image_list import ImageList
from pangrad.dialects.torchvision.models.detection.transform import usual_transform
from pangrad.dialects.torchvision.ops import (
    Conv2dNormActivation,
    clip_boxes_to_image,
    generalized_box_iou_loss,
    sigmoid_focal_loss,
)
from pangrad.dialects.torchvision.ops.feature_pyramid_network import LastLevelP6P7
from pangrad.vision.models.base import LayerMaker

__all__ = [
    "RetinaNetClassificationHead", "RetinaNetRegressionHead", "RetinaNetHead", "RetinaNet",
    "RetinaNet_ResNet50_FPN_Weights", "RetinaNet_ResNet50_FPN_V2_Weights", "retinanet_resnet50_fpn",
    "retinanet_resnet50_fpn_v2",
]  # fmt: skip


class _Tower(Ported):
    """Four convolutions, which every level of the pyramid goes through."""

    def __init__(self, channels: int, norm_layer: LayerMaker | None) -> None:
        super().__init__()
        self.conv = nn.Sequential(*(Conv2dNormActivation(channels, channels, norm_layer=norm_layer) for _ in range(4)))

    def _older_names(self) -> dict[str, str]:
        return {f"conv.{2 * place}": f"conv.{place}.0" for place in range(4)}


class RetinaNetClassificationHead(_Tower):
    """A logit for each anchor and class. At first each stands for `prior_probability`."""

    def __init__(
        self, in_channels: int, num_anchors: int, num_classes: int, prior_probability: float = 0.01,
        norm_layer: LayerMaker | None = None,
    ) -> None:  # fmt: skip
        super().__init__(in_channels, norm_layer)
        init_narrowly(self.conv)
        self.cls_logits = nn.Conv2d(in_channels, num_anchors * num_classes, 3, padding=1)
        self.num_classes, self.num_anchors = num_classes, num_anchors
        init_narrowly(self.cls_logits)
        nn.init.constant_(self.cls_logits.bias, -math.log((1 - prior_probability) / prior_probability))

    def compute_loss(self, targets: Sequence[Target], head_outputs: Losses, matched_idxs: Sequence[Tensor]) -> Tensor:
        losses = []
        for target, logits, matches in zip(targets, head_outputs["cls_logits"], matched_idxs, strict=True):
            objects, counted = torch.where(matches >= 0)[0], matches != Matcher.BETWEEN_THRESHOLDS
            wanted = torch.zeros_like(logits)
            wanted[objects, target["labels"][matches[objects]]] = 1.0
            losses.append(sigmoid_focal_loss(logits[counted], wanted[counted], reduction="sum") / max(1, len(objects)))
        return torch.stack(losses).mean()

    def forward(self, x: Sequence[Tensor]) -> Tensor:
        return torch.cat([by_anchor(self.cls_logits(self.conv(level)), self.num_classes) for level in x], 1)


class RetinaNetRegressionHead(_Tower):
    """A change to the box of each anchor."""

    def __init__(self, in_channels: int, num_anchors: int, norm_layer: LayerMaker | None = None) -> None:
        super().__init__(in_channels, norm_layer)
        self.bbox_reg = nn.Conv2d(in_channels, 4 * num_anchors, 3, padding=1)
        self.box_coder, self._loss_type = BoxCoder((1.0, 1.0, 1.0, 1.0)), "l1"
        init_narrowly(self.bbox_reg)
        init_narrowly(self.conv)

    def _loss(self, changes: Tensor, anchors: Tensor, truth: Tensor) -> Tensor:
        if self._loss_type == "giou":
            return generalized_box_iou_loss(self.box_coder.decode_single(changes, anchors), truth, "sum")
        if self._loss_type != "l1":
            raise UnsupportedError(f"pangrad's RetinaNet has the losses 'l1' and 'giou', not {self._loss_type!r}.")
        return F.l1_loss(changes, self.box_coder.encode_single(truth, anchors), reduction="sum")

    def compute_loss(
        self, targets: Sequence[Target], head_outputs: Losses, anchors: Sequence[Tensor], matched_idxs: Sequence[Tensor]
    ) -> Tensor:
        losses, all_changes = [], head_outputs["bbox_regression"]
        for target, changes, boxes, matches in zip(targets, all_changes, anchors, matched_idxs, strict=True):
            objects = torch.where(matches >= 0)[0]
            loss = self._loss(changes[objects], boxes[objects], target["boxes"][matches[objects]])
            losses.append(loss / max(1, len(objects)))
        return torch.stack(losses).mean()

    def forward(self, x: Sequence[Tensor]) -> Tensor:
        return torch.cat([by_anchor(self.bbox_reg(self.conv(level)), 4) for level in x], 1)


class RetinaNetHead(nn.Module):
    """Gives the "cls_logits" and the "bbox_regression" of every anchor."""

    def __init__(
        self, in_channels: int, num_anchors: int, num_classes: int, norm_layer: LayerMaker | None = None
    ) -> None:
        super().__init__()
        self.classification_head = RetinaNetClassificationHead(in_channels, num_anchors, num_classes, 0.01, norm_layer)
        self.regression_head = RetinaNetRegressionHead(in_channels, num_anchors, norm_layer)

    def compute_loss(
        self, targets: Sequence[Target], head_outputs: Losses, anchors: Sequence[Tensor], matched_idxs: Sequence[Tensor]
    ) -> Losses:
        return {
            "classification": self.classification_head.compute_loss(targets, head_outputs, matched_idxs),
            "bbox_regression": self.regression_head.compute_loss(targets, head_outputs, anchors, matched_idxs),
        }

    def forward(self, x: Sequence[Tensor]) -> dict[str, Tensor]:
        return {"cls_logits": self.classification_head(x), "bbox_regression": self.regression_head(x)}


def _three_sizes_a_level() -> AnchorGenerator:
    sizes = tuple(tuple(int(side * 2 ** (step / 3)) for step in range(3)) for side in (32, 64, 128, 256, 512))
    return AnchorGenerator(sizes, (0.5, 1.0, 2.0))


class RetinaNet(Detector):
    """Finds boxes and their classes in one stage. `kwargs` are for `GeneralizedRCNNTransform`."""

    def __init__(
        self, backbone: nn.Module, num_classes: int, min_size: int | Sequence[int] = 800, max_size: int = 1333,
        image_mean: Sequence[float] | None = None, image_std: Sequence[float] | None = None,
        anchor_generator: AnchorGenerator | None = None, head: nn.Module | None = None,
        proposal_matcher: Matcher | None = None, score_thresh: float = 0.05, nms_thresh: float = 0.5,
        detections_per_img: int = 300, fg_iou_thresh: float = 0.5, bg_iou_thresh: float = 0.4,
        topk_candidates: int = 1000, **kwargs: object,
    ) -> None:  # fmt: skip
        super().__init__()
        self.backbone, self.anchor_generator = backbone, anchor_generator or _three_sizes_a_level()
        per_pixel = self.anchor_generator.num_anchors_per_location()[0]
        self.head = head or RetinaNetHead(channels_of(backbone), per_pixel, num_classes)
        self.proposal_matcher = proposal_matcher or Matcher(fg_iou_thresh, bg_iou_thresh, True)
        self.box_coder = BoxCoder((1.0, 1.0, 1.0, 1.0))
        self.transform = usual_transform(min_size, max_size, image_mean, image_std, **kwargs)
        self.score_thresh, self.nms_thresh = score_thresh, nms_thresh
        self.detections_per_img, self.topk_candidates = detections_per_img, topk_candidates

    def compute_loss(self, targets: Sequence[Target], head_outputs: Losses, anchors: Sequence[Tensor]) -> Losses:
        pairs = zip(targets, anchors, strict=True)
        matches = [matches_of(self.proposal_matcher, target["boxes"], boxes) for target, boxes in pairs]
        return self.head.compute_loss(targets, head_outputs, anchors, matches)

    def _found(
        self, logits: Tensor, changes: Tensor, anchors: Tensor, shape: Sequence[int], pixels: list[int]
    ) -> Target:
        """In one image, whose levels have so many pixels."""
        counts, levels = [count * len(anchors) // sum(pixels) for count in pixels], []
        for scores, codes, boxes in zip(*(x.split(counts) for x in (logits.sigmoid(), changes, anchors)), strict=True):
            places, labels = torch.where(scores > self.score_thresh)
            scores, best = scores[places, labels].topk(min(self.topk_candidates, len(places)))
            boxes = self.box_coder.decode_single(codes[places[best]], boxes[places[best]])
            levels.append((clip_boxes_to_image(boxes, shape), scores, labels[best]))
        boxes, scores, labels = map(torch.cat, zip(*levels, strict=True))
        found = best_detections(boxes, scores, labels, self.nms_thresh, self.detections_per_img)
        return {key: found[key] for key in ("boxes", "scores", "labels")}

    def _detect(
        self, images: ImageList, features: dict[str, Tensor], targets: Sequence[Target] | None
    ) -> tuple[list[Target], Losses]:
        maps = list(features.values())
        outputs, anchors = self.head(maps), self.anchor_generator(images, maps)
        if self.training:
            return [], self.compute_loss(check_targets(targets), outputs, anchors)
        find = partial(self._found, pixels=[level.shape[2] * level.shape[3] for level in maps])
        return list(map(find, outputs["cls_logits"], outputs["bbox_regression"], anchors, images.image_sizes)), {}


def _on_resnet(backbones: Backbones, classes: int, **options: Any) -> RetinaNet:
    backbone = backbones.resnet(returned_layers=[2, 3, 4], extra_blocks=partial(LastLevelP6P7, 256, 256))
    return RetinaNet(backbone, classes, **options)


def _improved(backbones: Backbones, classes: int, **options: Any) -> RetinaNet:
    backbone = backbones.resnet(frozen=False, returned_layers=[2, 3, 4], extra_blocks=partial(LastLevelP6P7, 2048, 256))
    head = RetinaNetHead(256, 9, classes, partial(nn.GroupNorm, 32))
    head.regression_head._loss_type = "giou"
    return RetinaNet(backbone, classes, head=head, **options)


class RetinaNet_ResNet50_FPN_Weights(WeightsEnum):
    """The published weights of `retinanet_resnet50_fpn`."""

    COCO_V1 = published("retinanet_resnet50_fpn", "COCO_V1")
    DEFAULT = COCO_V1


class RetinaNet_ResNet50_FPN_V2_Weights(WeightsEnum):
    """The published weights of `retinanet_resnet50_fpn_v2`."""

    COCO_V1 = published("retinanet_resnet50_fpn_v2", "COCO_V1")
    DEFAULT = COCO_V1


retinanet_resnet50_fpn = detector(
    "retinanet_resnet50_fpn", RetinaNet_ResNet50_FPN_Weights, "RetinaNet on ResNet-50.", _on_resnet
)
retinanet_resnet50_fpn_v2 = detector(
    "retinanet_resnet50_fpn_v2", RetinaNet_ResNet50_FPN_V2_Weights, "RetinaNet on ResNet-50, with group normalization.",
    _improved, trained_backbone=False,
)  # fmt: skip


publish(
    "torchvision.models.detection.retinanet",
    RetinaNetClassificationHead,
    RetinaNetRegressionHead,
    RetinaNetHead,
    RetinaNet,
)
