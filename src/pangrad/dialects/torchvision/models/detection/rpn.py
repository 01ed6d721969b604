"""The region proposal network, by Ren and others (2015)."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from pangrad.dialects import torch
from pangrad.dialects.kit import public, publish
from pangrad.dialects.torch import nn
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.nn import functional as F
from pangrad.dialects.torchvision._ported import Ported
from pangrad.dialects.torchvision.models.detection._utils import (
    BalancedPositiveNegativeSampler,
    BoxCoder,
    Losses,
    Matcher,
    Shapes,
    Target,
    at_matches,
    best_detections,
    by_anchor,
    check_targets,
    init_narrowly,
    matches_of,
)
from pangrad.dialects.torchvision.models.detection.anchor_utils import AnchorGenerator
from pangrad.dialects.torchvision.models.detection.image_list import ImageList
from pangrad.dialects.torchvision.ops import (
    Conv2dNormActivation,
    clip_boxes_to_image,
    remove_small_boxes,
)

__all__ = ["RPNHead", "concat_box_prediction_layers", "RegionProposalNetwork"]


class RPNHead(Ported):
    """For each anchor at each pixel of each map, how likely it holds an object, and how its box should change."""

    def __init__(self, in_channels: int, num_anchors: int, conv_depth: int = 1) -> None:
        super().__init__()
        units = [Conv2dNormActivation(in_channels, in_channels, norm_layer=None) for _ in range(conv_depth)]
        self.conv = nn.Sequential(*units)
        self.cls_logits = nn.Conv2d(in_channels, num_anchors, 1)
        self.bbox_pred = nn.Conv2d(in_channels, 4 * num_anchors, 1)
        init_narrowly(self)

    def _older_names(self) -> dict[str, str]:
        return {"conv": "conv.0.0"}

    def forward(self, x: Sequence[Tensor]) -> tuple[list[Tensor], list[Tensor]]:
        hidden = [self.conv(features) for features in x]
        return [self.cls_logits(each) for each in hidden], [self.bbox_pred(each) for each in hidden]


@public
def concat_box_prediction_layers(box_cls: Sequence[Tensor], box_regression: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
    """A head's maps as a row for each anchor of each image: the scores, and the changes to the boxes."""
    classes = 4 * box_cls[0].shape[1] // box_regression[0].shape[1]
    scores = torch.cat([by_anchor(level, classes) for level in box_cls], 1)
    return scores.flatten(0, 1), torch.cat([by_anchor(level, 4) for level in box_regression], 1).flatten(0, 1)


class RegionProposalNetwork(nn.Module):
    """Gives each image's likeliest boxes, and its losses. Each `top_n` has a count for "training" and "testing"."""

    def __init__(
        self, anchor_generator: AnchorGenerator, head: nn.Module, fg_iou_thresh: float, bg_iou_thresh: float,
        batch_size_per_image: int, positive_fraction: float, pre_nms_top_n: Mapping[str, int],
        post_nms_top_n: Mapping[str, int], nms_thresh: float, score_thresh: float = 0.0,
    ) -> None:  # fmt: skip
        super().__init__()
        self.anchor_generator, self.head, self.box_coder = anchor_generator, head, BoxCoder((1.0, 1.0, 1.0, 1.0))
        self.proposal_matcher = Matcher(fg_iou_thresh, bg_iou_thresh, allow_low_quality_matches=True)
        self.fg_bg_sampler = BalancedPositiveNegativeSampler(batch_size_per_image, positive_fraction)
        self._pre_nms_top_n, self._post_nms_top_n = pre_nms_top_n, post_nms_top_n
        self.nms_thresh, self.score_thresh, self.min_size = nms_thresh, score_thresh, 1e-3

    def pre_nms_top_n(self) -> int:
        return self._pre_nms_top_n["training" if self.training else "testing"]

    def post_nms_top_n(self) -> int:
        return self._post_nms_top_n["training" if self.training else "testing"]

    def assign_targets_to_anchors(
        self, anchors: Sequence[Tensor], targets: Sequence[Target]
    ) -> tuple[list[Tensor], list[Tensor]]:
        """For each image, each anchor's label (1 for an object, 0 for none, -1 to leave it out) and true box."""
        labels, boxes = [], []
        for candidates, target in zip(anchors, targets, strict=True):
            matches = matches_of(self.proposal_matcher, target["boxes"], candidates)
            labels.append((matches.clamp(max=0) + 1).float())
            boxes.append(at_matches(target["boxes"], matches))
        return labels, boxes

    def filter_proposals(
        self, proposals: Tensor, objectness: Tensor, image_shapes: Shapes, num_anchors_per_level: Sequence[int]
    ) -> tuple[list[Tensor], list[Tensor]]:
        """The best boxes of each level that overlap no better one too much, and their scores."""
        logits, start, picks, levels = objectness.detach().reshape(len(proposals), -1), 0, [], []
        for level, count in enumerate(num_anchors_per_level):
            picks.append(start + logits[:, start : start + count].topk(min(self.pre_nms_top_n(), count), 1)[1])
            levels.append(torch.full_like(picks[-1][0], level))
            start += count
        found, groups = [], torch.cat(levels)
        for boxes, scores, picked, shape in zip(proposals, logits, torch.cat(picks, 1), image_shapes, strict=True):
            boxes, scores = clip_boxes_to_image(boxes[picked], shape), scores[picked].sigmoid()
            kept = remove_small_boxes(boxes, self.min_size)
            kept = kept[scores[kept] >= self.score_thresh]
            found.append(
                best_detections(boxes[kept], scores[kept], groups[kept], self.nms_thresh, self.post_nms_top_n())
            )
        return [each["boxes"] for each in found], [each["scores"] for each in found]

    def compute_loss(
        self, objectness: Tensor, pred_bbox_deltas: Tensor, labels: list[Tensor], regression_targets: list[Tensor]
    ) -> tuple[Tensor, Tensor]:
        positive, negative = (torch.where(torch.cat(masks))[0] for masks in self.fg_bg_sampler(labels))
        both, wanted = torch.cat([positive, negative]), torch.cat(regression_targets)[positive]
        of_boxes = F.smooth_l1_loss(pred_bbox_deltas[positive], wanted, beta=1 / 9, reduction="sum") / len(both)
        return F.binary_cross_entropy_with_logits(objectness.flatten()[both], torch.cat(labels)[both]), of_boxes

    def forward(
        self, images: ImageList, features: Mapping[str, Tensor], targets: Sequence[Target] | None = None
    ) -> tuple[list[Tensor], Losses]:
        maps = list(features.values())
        scores, changes = self.head(maps)
        anchors, counts = self.anchor_generator(images, maps), [level[0].numel() for level in scores]
        scores, changes = concat_box_prediction_layers(scores, changes)
        proposals = self.box_coder.decode(changes.detach(), anchors).reshape(len(anchors), -1, 4)
        boxes, _ = self.filter_proposals(proposals, scores, images.image_sizes, counts)
        if not self.training:
            return boxes, {}
        labels, truth = self.assign_targets_to_anchors(anchors, check_targets(targets))
        of_scores, of_boxes = self.compute_loss(scores, changes, labels, self.box_coder.encode(truth, anchors))
        return boxes, {"loss_objectness": of_scores, "loss_rpn_box_reg": of_boxes}


publish("torchvision.models.detection.rpn", RPNHead, RegionProposalNetwork)
