"""The second stage of an R-CNN: the class, box, mask and key points of each proposed region."""

from __future__ import annotations

import operator
from collections.abc import Mapping, Sequence
from typing import Any

from pangrad.dialects import torch
from pangrad.dialects.kit import public, publish
from pangrad.dialects.torch import nn
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.nn import functional as F
from pangrad.dialects.torchvision.models.detection._keypoints import heatmaps_to_keypoints, keypoint_loss
from pangrad.dialects.torchvision.models.detection._masks import mask_loss, maskrcnn_inference, paste_masks_in_image
from pangrad.dialects.torchvision.models.detection._utils import (
    BalancedPositiveNegativeSampler,
    BoxCoder,
    Losses,
    Matcher,
    Shapes,
    Target,
    at_matches,
    best_detections,
    check_targets,
    matches_of,
)
from pangrad.dialects.torchvision.ops import (
    clip_boxes_to_image,
    remove_small_boxes,
)

__all__ = ["fastrcnn_loss", "heatmaps_to_keypoints", "maskrcnn_inference", "paste_masks_in_image", "RoIHeads"]


@public
def fastrcnn_loss(
    class_logits: Tensor, box_regression: Tensor, labels: list[Tensor], regression_targets: list[Tensor]
) -> tuple[Tensor, Tensor]:
    """The loss of the classes, and that of each object's box for its true class."""
    classes = torch.cat(labels)
    objects = torch.where(classes > 0)[0]
    predicted, wanted = box_regression.unflatten(1, (-1, 4))[objects, classes[objects]], torch.cat(regression_targets)
    of_boxes = F.smooth_l1_loss(predicted, wanted[objects], beta=1 / 9, reduction="sum") / len(classes)
    return F.cross_entropy(class_logits, classes), of_boxes


class RoIHeads(nn.Module):
    """Each task has a pool, a head and a predictor. Those for masks and key points are optional."""

    # Each is None if its task is left out.
    mask_roi_pool: Any
    mask_head: Any
    mask_predictor: Any
    keypoint_roi_pool: Any
    keypoint_head: Any
    keypoint_predictor: Any

    def __init__(
        self, box_roi_pool: nn.Module, box_head: nn.Module, box_predictor: nn.Module, fg_iou_thresh: float,
        bg_iou_thresh: float, batch_size_per_image: int, positive_fraction: float,
        bbox_reg_weights: Sequence[float] | None, score_thresh: float, nms_thresh: float, detections_per_img: int,
        mask_roi_pool: nn.Module | None = None, mask_head: nn.Module | None = None,
        mask_predictor: nn.Module | None = None, keypoint_roi_pool: nn.Module | None = None,
        keypoint_head: nn.Module | None = None, keypoint_predictor: nn.Module | None = None,
    ) -> None:  # fmt: skip
        super().__init__()
        self.proposal_matcher = Matcher(fg_iou_thresh, bg_iou_thresh)
        self.fg_bg_sampler = BalancedPositiveNegativeSampler(batch_size_per_image, positive_fraction)
        self.box_coder = BoxCoder(bbox_reg_weights or (10.0, 10.0, 5.0, 5.0))
        self.box_roi_pool, self.box_head, self.box_predictor = box_roi_pool, box_head, box_predictor
        self.score_thresh, self.nms_thresh, self.detections_per_img = score_thresh, nms_thresh, detections_per_img
        self.mask_roi_pool, self.mask_head, self.mask_predictor = mask_roi_pool, mask_head, mask_predictor
        self.keypoint_roi_pool, self.keypoint_head = keypoint_roi_pool, keypoint_head
        self.keypoint_predictor = keypoint_predictor

    def has_mask(self) -> bool:
        return None not in (self.mask_roi_pool, self.mask_head, self.mask_predictor)

    def has_keypoint(self) -> bool:
        return None not in (self.keypoint_roi_pool, self.keypoint_head, self.keypoint_predictor)

    def _check(self, target: Target) -> None:
        needed = ["boxes", "labels", *["masks"] * self.has_mask(), *["keypoints"] * self.has_keypoint()]
        if absent := [key for key in needed if key not in target]:
            raise ValueError(f"Every element of targets should have a {absent[0]} key")
        if not target["boxes"].is_floating_point():
            raise TypeError(f"target boxes must of float type, instead got {target['boxes'].dtype}")
        if target["labels"].dtype != torch.int64:
            raise TypeError(f"target labels must of int64 type, instead got {target['labels'].dtype}")

    def select_training_samples(
        self, proposals: Sequence[Tensor], targets: Sequence[Target] | None
    ) -> tuple[list[Tensor], list[Tensor], list[Tensor], list[Tensor]]:
        """For each image: some of its proposals and true boxes, with their matches, labels and codes."""
        targets = check_targets(targets)
        for target in targets:
            self._check(target)
        truths = [target["boxes"].to(proposals[0].dtype) for target in targets]
        candidates = self.add_gt_proposals(proposals, truths)
        matches, classes = self.assign_targets_to_proposals(candidates, truths, [each["labels"] for each in targets])
        drawn = self.subsample(classes)
        chosen, matched, labels = (list(map(operator.getitem, each, drawn)) for each in (candidates, matches, classes))
        return (
            chosen,
            matched,
            labels,
            list(map(self.box_coder.encode_single, map(at_matches, truths, matched), chosen)),
        )

    def add_gt_proposals(self, proposals: Sequence[Tensor], gt_boxes: Sequence[Tensor]) -> list[Tensor]:
        """Each image's proposals, followed by its true boxes."""
        return [torch.cat(pair) for pair in zip(proposals, gt_boxes, strict=True)]

    def assign_targets_to_proposals(
        self, proposals: Sequence[Tensor], gt_boxes: Sequence[Tensor], gt_labels: Sequence[Tensor]
    ) -> tuple[list[Tensor], list[Tensor]]:
        """Each proposal's true box, and its label: 0 for the background, and -1 if it is to be left out."""
        matches = [matches_of(self.proposal_matcher, *pair) for pair in zip(gt_boxes, proposals, strict=True)]
        labels = [
            torch.where(found >= 0, at_matches(known, found), found + 1)
            for known, found in zip(gt_labels, matches, strict=True)
        ]
        return [found.clamp(min=0) for found in matches], labels

    def subsample(self, labels: Sequence[Tensor]) -> list[Tensor]:
        """The places of the proposals to train on."""
        return [
            torch.where(positive | negative)[0] for positive, negative in zip(*self.fg_bg_sampler(labels), strict=True)
        ]

    def postprocess_detections(
        self, class_logits: Tensor, box_regression: Tensor, proposals: Sequence[Tensor], image_shapes: Shapes
    ) -> tuple[list[Tensor], list[Tensor], list[Tensor]]:
        """The boxes, scores and labels that are found in each image."""
        counts, found = [len(each) for each in proposals], []
        all_boxes, all_scores = self.box_coder.decode(box_regression, proposals), class_logits.softmax(-1)
        for boxes, scores, shape in zip(all_boxes.split(counts), all_scores.split(counts), image_shapes, strict=True):
            regions, labels = torch.where(scores[:, 1:] > self.score_thresh)
            labels = labels + 1  # class 0 is the background
            boxes, scores = clip_boxes_to_image(boxes[regions, labels], shape), scores[regions, labels]
            kept = remove_small_boxes(boxes, 1e-2)
            found.append(
                best_detections(boxes[kept], scores[kept], labels[kept], self.nms_thresh, self.detections_per_img)
            )
        return [x["boxes"] for x in found], [x["scores"] for x in found], [x["labels"] for x in found]

    def _boxes(self, *regions: object) -> tuple[Tensor, Tensor]:
        return self.box_predictor(self.box_head(self.box_roi_pool(*regions)))

    def _masks(self, *regions: object) -> Tensor:
        return self.mask_predictor(self.mask_head(self.mask_roi_pool(*regions)))

    def _keypoints(self, *regions: object) -> Tensor:
        return self.keypoint_predictor(self.keypoint_head(self.keypoint_roi_pool(*regions)))

    def _losses(
        self, features: Mapping[str, Tensor], proposals: Sequence[Tensor], shapes: Shapes, targets: Sequence[Target]
    ) -> Losses:
        proposals, matches, labels, codes = self.select_training_samples(proposals, targets)
        of_classes, of_boxes = fastrcnn_loss(*self._boxes(features, proposals, shapes), labels, codes)
        losses = {"loss_classifier": of_classes, "loss_box_reg": of_boxes}
        objects = [boxes[classes > 0] for boxes, classes in zip(proposals, labels, strict=True)]
        matches = [matched[classes > 0] for matched, classes in zip(matches, labels, strict=True)]
        if self.has_mask():
            losses["loss_mask"] = mask_loss(self._masks(features, objects, shapes), objects, targets, matches)
        if self.has_keypoint():
            maps = self._keypoints(features, objects, shapes)
            losses["loss_keypoint"] = keypoint_loss(maps, objects, targets, matches)
        return losses

    def forward(
        self, features: Mapping[str, Tensor], proposals: Sequence[Tensor], image_shapes: Shapes,
        targets: Sequence[Target] | None = None,
    ) -> tuple[list[Target], Losses]:  # fmt: skip
        if self.training:
            return [], self._losses(features, proposals, image_shapes, check_targets(targets))
        predicted = self._boxes(features, proposals, image_shapes)
        boxes, scores, labels = self.postprocess_detections(*predicted, proposals, image_shapes)
        found: dict[str, Sequence[Tensor]] = {"boxes": boxes, "labels": labels, "scores": scores}
        if self.has_mask():
            found["masks"] = maskrcnn_inference(self._masks(features, boxes, image_shapes), labels)
        if self.has_keypoint():
            maps = self._keypoints(features, boxes, image_shapes).split([len(each) for each in boxes])
            found["keypoints"], found["keypoints_scores"] = zip(*map(heatmaps_to_keypoints, maps, boxes), strict=True)
        return [dict(zip(found, values, strict=True)) for values in zip(*found.values(), strict=True)], {}


publish("torchvision.models.detection.roi_heads", RoIHeads)
