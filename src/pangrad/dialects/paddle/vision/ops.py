"""Operations on bounding boxes."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from pangrad import ops
from pangrad.core.errors import ShapeError
from pangrad.dialects.kit import public
from pangrad.dialects.paddle._arguments import Window, integers
from pangrad.dialects.paddle._tensor import Tensor, to_tensor
from pangrad.dialects.paddle.nn import Layer
from pangrad.dialects.paddle.vision._yolo import yolo_box, yolo_loss
from pangrad.vision.boxes import align, numbered, suppress

__all__ = ["RoIAlign", "nms", "roi_align", "yolo_box", "yolo_loss"]


@public
def nms(
    boxes: Tensor,
    iou_threshold: float = 0.3,
    scores: Tensor | None = None,
    category_idxs: Tensor | None = None,
    categories: Sequence[int] | None = None,
    top_k: int | None = None,
) -> Tensor:
    """The places of the boxes that overlap no better one by more than `iou_threshold`, best first.

    As in Paddle, categories count only with scores, and `top_k` only with categories.
    """
    if scores is None:
        return suppress(boxes, to_tensor(-np.arange(len(boxes))), iou_threshold)
    kept = suppress(boxes, scores, iou_threshold, category_idxs)
    if category_idxs is None:
        return kept
    if categories is None:
        raise ValueError("nms needs categories, the list of the ids in category_idxs.")
    order = kept.numpy()
    return to_tensor(order[np.isin(category_idxs.numpy()[order], integers(categories))][:top_k])


@public
def roi_align(
    x: Tensor,
    boxes: Tensor,
    boxes_num: Tensor,
    output_size: Window,
    spatial_scale: float = 1.0,
    sampling_ratio: int = -1,
    aligned: bool = True,
    name: str | None = None,
) -> Tensor:
    """Each box's part of its image, resampled to `output_size`. `boxes_num` counts the boxes of each image."""
    counts, size = integers(boxes_num), integers(output_size)
    if len(counts) != len(x) or sum(counts) != len(boxes):
        raise ShapeError(f"roi_align can't share {len(boxes)} boxes among {len(x)} images as boxes_num={list(counts)}.")
    regions = numbered(ops.split(boxes, counts))
    return align(x, regions, (size[0], size[-1]), spatial_scale, sampling_ratio, centred=aligned)


class RoIAlign(Layer):
    """`roi_align` as a layer."""

    def __init__(self, output_size: Window, spatial_scale: float = 1.0) -> None:
        super().__init__()
        self._output_size, self._spatial_scale = output_size, spatial_scale

    def forward(self, x: Tensor, boxes: Tensor, boxes_num: Tensor, aligned: bool = True) -> Tensor:
        return roi_align(x, boxes, boxes_num, self._output_size, self._spatial_scale, aligned=aligned)
