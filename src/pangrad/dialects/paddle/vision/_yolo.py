"""The head of a YOLOv3 detector. At each cell, an anchor's channels are x, y, width, height, confidence and classes."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from pangrad import ops
from pangrad.core.errors import ShapeError
from pangrad.dialects.kit import public
from pangrad.dialects.paddle._tensor import Tensor, to_tensor
from pangrad.dialects.paddle.nn.functional._losses import binary_cross_entropy_with_logits
from pangrad.vision.boxes import overlap


def _by_cell(x: Tensor, anchors: int, classes: int) -> Tensor:
    """(batch, anchors, rows, columns, 5 + classes)"""
    if x.ndim != 4 or x.shape[1] != anchors * (5 + classes):
        raise ShapeError(f"{anchors} anchors of {classes} classes need {anchors * (5 + classes)} channels: {x.shape}.")
    return ops.moveaxis(ops.reshape(x, (len(x), anchors, 5 + classes, *x.shape[2:])), 2, -1)


def _corners(centres: Tensor, sizes: Tensor) -> Tensor:
    return ops.concat([centres - sizes / 2, centres + sizes / 2], axis=-1)


def _decode(cells: Tensor, anchors: np.ndarray, stride: int, stretch: float, grid: Sequence[int]) -> Tensor:
    """The boxes' corners as shares of an image of `grid` cells: (batch, boxes, 4)."""
    places = np.moveaxis(np.indices(cells.shape[2:4])[::-1], 0, -1)
    offsets = ops.sigmoid(cells[..., :2]) * stretch - (stretch - 1) / 2
    centres = (to_tensor(places, cells.dtype) + offsets) / to_tensor(grid, cells.dtype)
    sizes = ops.exp(cells[..., 2:4]) * to_tensor(anchors[:, None, None] / stride / grid, cells.dtype)
    return ops.reshape(_corners(centres, sizes), (len(cells), -1, 4))


@public
def yolo_box(
    x: Tensor,
    img_size: Tensor,
    anchors: Sequence[int],
    class_num: int,
    conf_thresh: float,
    downsample_ratio: int,
    clip_bbox: bool = True,
    name: str | None = None,
    scale_x_y: float = 1.0,
    iou_aware: bool = False,
    iou_aware_factor: float = 0.5,
) -> tuple[Tensor, Tensor]:
    """The boxes, in pixels, and the class scores that one head of a YOLOv3 network predicts."""
    shapes = np.reshape(anchors, (-1, 2))
    with ops.no_grad():
        cells = _by_cell(x[:, len(shapes) :] if iou_aware else x, len(shapes), class_num)
        confidence = ops.sigmoid(cells[..., 4])
        if iou_aware:
            confidence = confidence ** (1 - iou_aware_factor) * ops.sigmoid(x[:, : len(shapes)]) ** iou_aware_factor
        extent = ops.astype(ops.tile(ops.flip(img_size, axis=1), (1, 2))[:, None], x.dtype)
        boxes = _decode(cells, shapes, downsample_ratio, scale_x_y, (x.shape[3], x.shape[2])) * extent
        if clip_bbox:
            boxes = ops.concat([ops.relu(boxes[..., :2]), ops.minimum(boxes[..., 2:], extent[..., 2:] - 1)], axis=-1)
        confidence = ops.reshape(confidence, (len(x), -1, 1))
        scores = confidence * ops.reshape(ops.sigmoid(cells[..., 5:]), (len(x), -1, class_num))
        return ops.where(confidence < conf_thresh, 0.0, boxes), ops.where(confidence < conf_thresh, 0.0, scores)


def _answerers(truth: np.ndarray, shapes: np.ndarray, anchor_mask: Sequence[int]) -> np.ndarray:
    """For each true box, the place in `anchor_mask` of the anchor nearest in shape, or -1 if it is another head's."""
    sizes = truth[..., None, 2:]
    shared = np.minimum(sizes, shapes).prod(-1)
    nearest = (shared / (sizes.prod(-1) + shapes.prod(-1) - shared)).argmax(-1)
    places = np.full(len(shapes), -1)
    places[list(anchor_mask)] = range(len(anchor_mask))
    return np.where((truth[..., 2:] >= 1e-6).all(-1), places[nearest], -1)  # an empty box is padding


@public
def yolo_loss(
    x: Tensor,
    gt_box: Tensor,
    gt_label: Tensor,
    anchors: Sequence[int],
    anchor_mask: Sequence[int],
    class_num: int,
    ignore_thresh: float,
    downsample_ratio: int,
    gt_score: Tensor | None = None,
    use_label_smooth: bool = True,
    name: str | None = None,
    scale_x_y: float = 1.0,
) -> Tensor:
    """The loss of one head of a YOLOv3 network.

    One loss for each image. The targets are worked out on the host, in shapes that don't depend on the boxes.
    """
    cells, side = _by_cell(x, len(anchor_mask), class_num), x.shape[2]
    if x.shape[3] != side:
        raise ShapeError(f"yolo_loss needs a square map, not {x.shape}.")
    shapes, truth = np.reshape(anchors, (-1, 2)), gt_box.numpy()
    own_shapes = shapes[list(anchor_mask)]
    anchor = _answerers(truth, shapes / (downsample_ratio * side), anchor_mask)
    answered = anchor >= 0
    truth, anchor = np.where(answered[..., None], truth, 0.5), anchor.clip(0)
    scores = answered * (1.0 if gt_score is None else gt_score.numpy())
    places, offsets = np.divmod(truth[..., :2] * side, 1)
    cell = (np.indices(anchor.shape)[0], anchor, places[..., 1].astype(int), places[..., 0].astype(int))

    with ops.no_grad():
        guesses = _decode(cells, own_shapes, downsample_ratio, scale_x_y, (side, side))
        near = overlap(guesses, _corners(gt_box[..., :2], gt_box[..., 2:])).numpy() > ignore_thresh
    presence = np.where(near.any(-1), -1.0, 0.0).reshape(cells.shape[:4])  # -1: near an object, so not penalized
    presence[tuple(index[answered] for index in cell)] = scores[answered]
    present = presence > 1e-5

    def total(losses: Tensor, weights: np.ndarray) -> Tensor:
        return ops.sum(ops.reshape(losses * to_tensor(weights, x.dtype), (len(x), -1)), axis=1)

    def entropy(logits: Tensor, targets: np.ndarray) -> Tensor:
        return binary_cross_entropy_with_logits(logits, to_tensor(targets, x.dtype), reduction="none")

    chosen = cells[tuple(map(to_tensor, cell))]
    log_sizes = to_tensor(np.log(truth[..., 2:] * downsample_ratio * side / own_shapes[anchor]), x.dtype)
    misplacement = entropy(chosen[..., :2], offsets) + ops.abs(chosen[..., 2:4] - log_sizes)
    smoothing = min(1 / class_num, 1 / 40) if use_label_smooth else 0.0
    classes = np.where(gt_label.numpy()[..., None] == np.arange(class_num), 1 - smoothing, smoothing)
    return (
        total(misplacement, ((2 - truth[..., 2:].prod(-1)) * scores)[..., None])
        + total(entropy(chosen[..., 5:], classes), scores[..., None])
        + total(entropy(cells[..., 4], present), np.where(present, presence, presence > -0.5))
    )
