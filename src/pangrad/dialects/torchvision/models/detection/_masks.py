"""Masks of objects: what a detector learns of them, and pasting what it finds into the image."""

from __future__ import annotations

from collections.abc import Sequence

from pangrad.dialects import torch
from pangrad.dialects.kit import public
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.nn import functional as F
from pangrad.dialects.torchvision.models.detection._utils import Target
from pangrad.dialects.torchvision.ops import (
    roi_align,
)

__all__ = ["maskrcnn_inference", "paste_masks_in_image"]


def mask_loss(
    logits: Tensor, proposals: Sequence[Tensor], targets: Sequence[Target], matches: Sequence[Tensor]
) -> Tensor:
    """Of each proposal's mask for its true class, against the part of the true mask that lies in it."""
    if not len(logits):
        return logits.sum() * 0
    wanted, labels = [], []
    for boxes, target, matched in zip(proposals, targets, matches, strict=True):
        regions = torch.cat([matched[:, None].to(boxes), boxes], 1)
        wanted.append(roi_align(target["masks"][:, None].to(boxes), regions, logits.shape[-1])[:, 0])
        labels.append(target["labels"][matched])
    return F.binary_cross_entropy_with_logits(_of_classes(logits, labels), torch.cat(wanted))


def _of_classes(maps: Tensor, labels: list[Tensor]) -> Tensor:
    return maps[torch.arange(len(maps), device=maps.device), torch.cat(labels)]


@public
def maskrcnn_inference(x: Tensor, labels: list[Tensor]) -> Sequence[Tensor]:
    """For each image, (objects, 1, side, side): the probabilities for each object's own class."""
    return _of_classes(x, labels).sigmoid()[:, None].split([len(each) for each in labels])


@public
def paste_masks_in_image(masks: Tensor, boxes: Tensor, img_shape: Sequence[int], padding: int = 1) -> Tensor:
    """Stretch each of (objects, 1, side, side) masks over its box, in an empty image of its own."""
    (height, width), growth = img_shape, (masks.shape[-1] + 2 * padding) / masks.shape[-1]
    centres, halves = (boxes[:, 2:] + boxes[:, :2]) / 2, (boxes[:, 2:] - boxes[:, :2]) / 2 * growth
    grown = torch.cat([centres - halves, centres + halves], 1).long().tolist()
    pasted = []
    for mask, (left, top, right, bottom) in zip(F.pad(masks, [padding] * 4), grown, strict=True):
        tall, wide = max(bottom - top + 1, 1), max(right - left + 1, 1)
        stretched = F.interpolate(mask[None], (tall, wide), mode="bilinear", align_corners=False)
        pasted.append(F.pad(stretched, (left, width - left - wide, top, height - top - tall)))
    return torch.cat(pasted) if pasted else masks.new_empty((0, 1, height, width))
