"""Detectors' losses."""

from __future__ import annotations

from pangrad.dialects.kit import public
from pangrad.dialects.torch._tensor import Tensor
from pangrad.ops import losses
from pangrad.ops.composites.losses import sigmoid_focal
from pangrad.vision import boxes as _boxes

__all__ = ["sigmoid_focal_loss", "generalized_box_iou_loss", "distance_box_iou_loss", "complete_box_iou_loss"]


def _reduced(loss: Tensor, reduction: str) -> Tensor:
    if reduction not in ("none", "mean", "sum"):
        raise ValueError(f"reduction is 'none', 'mean' or 'sum', not {reduction!r}.")
    return losses.reduce(loss, "sum" if reduction == "mean" and not loss.numel() else reduction)


@public
def sigmoid_focal_loss(
    inputs: Tensor, targets: Tensor, alpha: float = 0.25, gamma: float = 2, reduction: str = "none"
) -> Tensor:
    """Binary cross-entropy of logits, with less weight on easy cases. A negative `alpha` weighs both classes alike."""
    return _reduced(sigmoid_focal(inputs, targets, alpha if alpha >= 0 else None, gamma), reduction)


@public
def generalized_box_iou_loss(boxes1: Tensor, boxes2: Tensor, reduction: str = "none", eps: float = 1e-7) -> Tensor:
    """One less `generalized_box_iou`, for each box and the one at the same place."""
    return _reduced(1 - _boxes.paired_overlap(boxes1, boxes2, penalty="hull", eps=eps), reduction)


@public
def distance_box_iou_loss(boxes1: Tensor, boxes2: Tensor, reduction: str = "none", eps: float = 1e-7) -> Tensor:
    """One less `distance_box_iou`, for each box and the one at the same place."""
    return _reduced(1 - _boxes.paired_overlap(boxes1, boxes2, penalty="distance", eps=eps), reduction)


@public
def complete_box_iou_loss(boxes1: Tensor, boxes2: Tensor, reduction: str = "none", eps: float = 1e-7) -> Tensor:
    """One less `complete_box_iou`, for each box and the one at the same place."""
    return _reduced(1 - _boxes.paired_overlap(boxes1, boxes2, penalty="shape", eps=eps), reduction)
