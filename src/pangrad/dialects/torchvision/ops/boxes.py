"""Boxes, as (count, 4) tensors of (left, top, right, bottom)."""

from __future__ import annotations

from collections.abc import Sequence

from pangrad import ops as _ops
from pangrad.core import dtypes
from pangrad.dialects.kit import public
from pangrad.dialects.torch._tensor import Tensor
from pangrad.vision import boxes as _boxes

__all__ = [
    "nms", "batched_nms", "box_area", "box_iou", "generalized_box_iou", "box_convert", "clip_boxes_to_image",
    "remove_small_boxes", "masks_to_boxes", "distance_box_iou", "complete_box_iou",
]  # fmt: skip


@public
def nms(boxes: Tensor, scores: Tensor, iou_threshold: float) -> Tensor:
    """The indices, best first, of the boxes that overlap no better kept box by more than `iou_threshold`."""
    return _boxes.suppress(boxes, scores, iou_threshold)


@public
def batched_nms(boxes: Tensor, scores: Tensor, idxs: Tensor, iou_threshold: float) -> Tensor:
    """`nms` among the boxes that have the same category in `idxs`."""
    return _boxes.suppress(boxes, scores, iou_threshold, idxs)


@public
def box_area(boxes: Tensor, fmt: str = "xyxy") -> Tensor:
    """The area of each box."""
    return _boxes.area(box_convert(boxes, fmt, "xyxy"))


@public
def box_iou(boxes1: Tensor, boxes2: Tensor, fmt: str = "xyxy") -> Tensor:
    """Intersection over union of each pair: (n, 4) and (m, 4) give (n, m)."""
    return _boxes.overlap(box_convert(boxes1, fmt, "xyxy"), box_convert(boxes2, fmt, "xyxy"))


@public
def generalized_box_iou(boxes1: Tensor, boxes2: Tensor) -> Tensor:
    """`box_iou`, less the share of the box around both that neither covers."""
    return _boxes.overlap(boxes1, boxes2, penalty="hull")


@public
def box_convert(boxes: Tensor, in_fmt: str, out_fmt: str) -> Tensor:
    """From one of "xyxy" (corners), "xywh" (corner and size) and "cxcywh" (centre and size) to another."""
    return _boxes.converted(boxes, in_fmt, out_fmt)


@public
def clip_boxes_to_image(boxes: Tensor, size: Sequence[int]) -> Tensor:
    """The parts of the boxes that lie inside an image of (height, width)."""
    return _boxes.clipped(boxes, size[0], size[1])


@public
def remove_small_boxes(boxes: Tensor, min_size: float) -> Tensor:
    """The indices of the boxes whose sides are both at least `min_size`."""
    sizes = _boxes.converted(boxes, "xyxy", "xywh")[..., 2:]
    return _ops.nonzero(_ops.all(sizes >= min_size, axis=-1))[0]


@public
def masks_to_boxes(masks: Tensor) -> Tensor:
    """The box around each of (count, height, width) masks, or zeros for an empty one."""
    return _ops.astype(_boxes.around(masks), dtypes.float32)


@public
def distance_box_iou(boxes1: Tensor, boxes2: Tensor, eps: float = 1e-7) -> Tensor:
    """`box_iou`, less the squared distance of the centres over the squared diagonal of the box around both."""
    return _boxes.overlap(boxes1, boxes2, penalty="distance", eps=eps)


@public
def complete_box_iou(boxes1: Tensor, boxes2: Tensor, eps: float = 1e-7) -> Tensor:
    """`distance_box_iou`, less a measure of how unlike the boxes' proportions are."""
    return _boxes.overlap(boxes1, boxes2, penalty="shape", eps=eps)
