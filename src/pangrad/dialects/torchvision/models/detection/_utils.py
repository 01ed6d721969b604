"""What detectors share: coding boxes, matching them, and choosing those to learn from."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial

from pangrad import nn as native
from pangrad.dialects import torch
from pangrad.dialects.kit import publish
from pangrad.dialects.torch import nn
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torchvision.ops import (
    box_iou,
)
from pangrad.vision import boxes as _boxes
from pangrad.vision.models.base import initialize

__all__ = ["BoxCoder", "Matcher", "BalancedPositiveNegativeSampler"]


Target = dict[str, Tensor]  # an image's "boxes" and "labels", and perhaps "masks", "keypoints" or "scores"
Losses = dict[str, Tensor]
Shapes = Sequence[tuple[int, int]]  # the height and width of each image


class BoxCoder:
    """Between boxes, and their changes from anchors as a detector predicts them."""

    def __init__(self, weights: Sequence[float], bbox_xform_clip: float = math.log(1000 / 16)) -> None:
        self.weights, self.bbox_xform_clip = weights, bbox_xform_clip

    def encode_single(self, reference_boxes: Tensor, proposals: Tensor) -> Tensor:
        return _boxes.encoded(reference_boxes, proposals, self.weights)

    def encode(self, reference_boxes: Sequence[Tensor], proposals: Sequence[Tensor]) -> list[Tensor]:
        return [self.encode_single(*both) for both in zip(reference_boxes, proposals, strict=True)]

    def decode_single(self, rel_codes: Tensor, boxes: Tensor) -> Tensor:
        """There may be several codes in a row for each box."""
        codes = rel_codes.unflatten(1, (-1, 4))
        return _boxes.decoded(codes, boxes.to(codes.dtype)[:, None], self.weights, self.bbox_xform_clip).flatten(1)

    def decode(self, rel_codes: Tensor, boxes: Sequence[Tensor]) -> Tensor:
        """(all images' boxes, codes for each, 4)"""
        return self.decode_single(rel_codes.flatten(1), torch.cat(list(boxes))).unflatten(1, (-1, 4))


class Matcher:
    """From the overlaps of true boxes (rows) with candidates, each candidate's true box or one of two marks."""

    BELOW_LOW_THRESHOLD = -1
    BETWEEN_THRESHOLDS = -2

    def __init__(self, high_threshold: float, low_threshold: float, allow_low_quality_matches: bool = False) -> None:
        if low_threshold > high_threshold:
            raise ValueError(f"The low threshold, {low_threshold}, is above the high one, {high_threshold}.")
        self.high_threshold, self.low_threshold = high_threshold, low_threshold
        self.allow_low_quality_matches = allow_low_quality_matches

    def __call__(self, match_quality_matrix: Tensor) -> Tensor:
        if not match_quality_matrix.numel():
            raise ValueError(f"Matching needs true boxes and candidates, but got {tuple(match_quality_matrix.shape)}.")
        keep_best = self.allow_low_quality_matches
        return _boxes.matched(match_quality_matrix, self.low_threshold, self.high_threshold, keep_best=keep_best)


def matches_of(matcher: Matcher, truth: Tensor, candidates: Tensor) -> Tensor:
    """In an image with no objects, every candidate is background."""
    if truth.numel():
        return matcher(box_iou(truth, candidates))
    return torch.full((len(candidates),), Matcher.BELOW_LOW_THRESHOLD, device=candidates.device)


def at_matches(values: Tensor, matches: Tensor) -> Tensor:
    """The true boxes or labels of candidates. Those with no match get the first, or zeros if there is none."""
    return values[matches.clamp(min=0)] if len(values) else values.new_zeros((len(matches), *values.shape[1:]))


class BalancedPositiveNegativeSampler:
    """Draws so many candidates from each image, up to `positive_fraction` of them labelled above 0 and the rest 0."""

    def __init__(self, batch_size_per_image: int, positive_fraction: float) -> None:
        self.batch_size_per_image, self.positive_fraction = batch_size_per_image, positive_fraction

    def __call__(self, matched_idxs: Sequence[Tensor]) -> tuple[list[Tensor], list[Tensor]]:
        """For each image, a mask of the positive ones and a mask of the negative ones."""
        positives, negatives = [], []
        for labels in matched_idxs:
            positives.append(_some_of(labels >= 1, int(self.batch_size_per_image * self.positive_fraction)))
            negatives.append(_some_of(labels == 0, self.batch_size_per_image - int(positives[-1].sum())))
        return positives, negatives


def _some_of(allowed: Tensor, most: int) -> Tensor:
    places = torch.where(allowed)[0]
    chosen = places[torch.randperm(len(places), device=places.device)[:most]]
    return torch.zeros_like(allowed, dtype=torch.uint8).index_fill_(0, chosen, 1)


def best_detections(boxes: Tensor, scores: Tensor, labels: Tensor, overlap: float, most: int) -> Target:
    """Those that overlap no better one of their class too much."""
    kept = _boxes.suppress(boxes, scores, overlap, labels, most=most)
    return {"boxes": boxes[kept], "labels": labels[kept], "scores": scores[kept]}


def by_anchor(maps: Tensor, width: int) -> Tensor:
    """From (batch, anchors * width, rows, columns) to (batch, rows * columns * anchors, width)."""
    return maps.permute(0, 2, 3, 1).reshape(len(maps), -1, width)


def init_narrowly(module: nn.Module) -> None:
    initialize(module, partial(native.init.normal_, std=0.01))


def check_targets(targets: Sequence[Target] | None) -> Sequence[Target]:
    if targets is None:
        raise AssertionError("targets should not be none when in training mode")
    for target in targets:
        if not isinstance(boxes := target["boxes"], Tensor) or boxes.ndim != 2 or boxes.shape[1] != 4:
            found = getattr(boxes, "shape", type(boxes))
            raise AssertionError(f"Expected target boxes to be a tensor of shape [N, 4], got {found}.")
    return targets


def check_extents(targets: Sequence[Target]) -> None:
    for place, target in enumerate(targets):
        boxes = target["boxes"]
        if len(flat := boxes[(boxes[:, 2:] <= boxes[:, :2]).any(1)]):
            raise AssertionError(
                "All bounding boxes should have positive height and width. "
                f"Found invalid box {flat[0].tolist()} for target at index {place}."
            )


publish("torchvision.models.detection._utils", BoxCoder, Matcher, BalancedPositiveNegativeSampler)
