"""Warping images, detections, and batches of square matrices."""

from __future__ import annotations

from collections.abc import Sequence

from pangrad import ops
from pangrad.dialects.nnabla._definitions import Array, Defaulted, Op, function
from pangrad.ops import decompositions, linalg, warping

_BORDERS = {"zero": "zeros", "repeat": "border", "reflect": "reflection"}


@function(Op("BatchInv"))
def batch_inv(x: Array) -> Array:
    """The inverse of each matrix of a batch."""
    return decompositions.inv(x)


@function(Op("BatchDet"))
def batch_det(x: Array) -> Array:
    """The determinant of each matrix of a batch."""
    return decompositions.det(x)


@function(Op("BatchLogdet"))
def batch_logdet(x: Array) -> Array:
    """The logarithm of the magnitude of each matrix's determinant."""
    return linalg.slogdet(x)[1]


@function(Op("AffineGrid"))
def affine_grid(theta: Array, size: Sequence[int], align_corners: bool = False) -> Array:
    """The places at which `warp_by_grid` reads to apply the affine maps `theta`."""
    return warping.affine_grid(theta, tuple(size), align_corners=align_corners)


@function(Op("WarpByGrid", 2))
def warp_by_grid(
    x: Array, grid: Array, mode: str = "linear", padding_mode: str = "zero", align_corners: bool = False,
    channel_last: bool = False,
) -> Array:  # fmt: skip
    """Images read at the places in `grid`, whose coordinates run from -1 to 1."""
    if mode not in ("linear", "nearest") or padding_mode not in _BORDERS:
        raise ValueError(
            f"mode is linear or nearest, and padding_mode in {list(_BORDERS)}; not {mode}, {padding_mode}."
        )
    x = ops.moveaxis(x, -1, 1) if channel_last else x
    method = "nearest_away" if mode == "nearest" else mode
    y = warping.grid_sample(x, grid, method=method, padding=_BORDERS[padding_mode], align_corners=align_corners)
    return ops.moveaxis(y, 1, -1) if channel_last else y


@function(Op("WarpByFlow", 2))
def warp_by_flow(data: Array, flow: Array) -> Array:
    """Images, each pixel read from as far across and down as the two channels of `flow` say. Edges repeat."""
    across, down = ops.unstack(flow, axis=1)
    rows, columns = (ops.arange(size, dtype=ops.dtype(flow), device=ops.device(flow)) for size in ops.shape(data)[2:])
    return warping.sample(data, [down + ops.expand_dims(rows, 1), across + columns], "linear", "border", True)


@function(
    Op("NmsDetection2d", defaults={"thresh": lambda *_: 0.5, "nms": lambda *_: 0.45, "nms_per_class": lambda *_: True})
)
def nms_detection2d(
    x: Array, thresh: Defaulted = None, nms: Defaulted = None, nms_per_class: Defaulted = None
) -> Array:
    """Detections (batch, boxes, 5 + classes) of centre, size, objectness and probabilities. Those become scores.

    A score below `thresh` is zero, as is that of a box which overlaps a better one by more than `nms`.
    """
    from pangrad.vision import boxes

    if ops.lacks_values(x):
        return ops.zeros_like(x)
    places, objectness, probabilities = ops.split(ops.detach(x), [4, 1, ops.shape(x)[2] - 5], axis=2)
    objectness = ops.where(ops.less(objectness, thresh), 0.0, objectness)
    scores = ops.where(ops.less(objectness * probabilities, thresh), 0.0, objectness * probabilities)
    merits = scores if nms_per_class else objectness
    kept = boxes.unsuppressed(boxes.converted(places, "cxcywh", "xyxy"), merits, nms)
    objectness = objectness if nms_per_class else objectness * kept
    return ops.concat([places, objectness, scores * kept], axis=2)
