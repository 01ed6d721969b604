"""Boxes and key points, moved as their image is."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from pangrad.dialects import torch
from pangrad.dialects.kit import public
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torchvision._pictures import Lengths, Numbers, Point
from pangrad.dialects.torchvision.tv_tensors import (
    BoundingBoxes,
    BoundingBoxFormat,
    KeyPoints,
    Positions,
    TVTensor,
    upright_format,
    wrap,
)
from pangrad.vision import boxes as _boxes
from pangrad.vision.transforms import geometry
from pangrad.vision.transforms.functional import pair, resized_size, sides_of
from pangrad.vision.transforms.geometry import Size

Format = BoundingBoxFormat | str
Placed = TypeVar("Placed", bound=Positions)
Move = Callable[[Tensor, Tensor], tuple[Tensor, Tensor]]  # of x and y


def _converted(boxes: Tensor, old: Format, new: Format) -> Tensor:
    """Whole numbers are rounded down."""
    old, new = upright_format(old).value.lower(), upright_format(new).value.lower()
    result = _boxes.converted(boxes.as_subclass(Tensor), old, new)
    return result.floor().to(boxes.dtype) if result.dtype != boxes.dtype else result


def corners_of(boxes: BoundingBoxes) -> Tensor:
    return _converted(boxes, boxes.format, "XYXY")


def _described(inpt: Tensor, kind: type[Placed], **description: Any) -> Placed:
    """A plain tensor needs the description that a marked one carries."""
    if isinstance(inpt, kind):
        if given := [name for name, value in description.items() if value is not None]:
            raise ValueError(f"A tensor of {kind.__name__} knows its {given[0]}, so that must not be passed.")
        return inpt
    if absent := [name for name, value in description.items() if value is None]:
        raise ValueError(f"For a plain tensor, {absent[0]} has to be passed.")
    return kind(inpt, **description)


def _like(result: Tensor, inpt: Tensor, **changes: object) -> Tensor:
    return wrap(result, like=inpt, **changes) if isinstance(inpt, Positions) else result.reshape(inpt.shape)


@public
def convert_bounding_box_format(
    inpt: Tensor, old_format: Format | None = None, new_format: Format | None = None, inplace: bool = False
) -> Tensor:
    """The same boxes in another format. `old_format` is for a plain tensor."""
    known = inpt.format if isinstance(inpt, BoundingBoxes) else old_format
    if new_format is None or known is None or (old_format is not None and isinstance(inpt, BoundingBoxes)):
        raise ValueError("Give new_format, and old_format only for a plain tensor.")
    result = _converted(inpt, known, new_format)
    return _like(inpt.copy_(result) if inplace else result, inpt, format=new_format)


@public
def clamp_bounding_boxes(
    inpt: Tensor, format: Format | None = None, canvas_size: Size | None = None, clamping_mode: str | None = "auto"
) -> Tensor:
    """The parts inside the image, unless the mode is None. "auto" is the boxes' own mode."""
    boxes = _described(inpt, BoundingBoxes, format=format, canvas_size=canvas_size)
    if (boxes.clamping_mode if clamping_mode == "auto" else clamping_mode) is None:
        return inpt.clone()
    inside = _boxes.clipped(corners_of(boxes), *boxes.canvas_size)
    return _like(_converted(inside, "XYXY", boxes.format), inpt)


@public
def clamp_keypoints(inpt: Tensor, canvas_size: Size | None = None) -> Tensor:
    """Each point moved to the nearest place that is inside the image."""
    height, width = _described(inpt, KeyPoints, canvas_size=canvas_size).canvas_size
    return _like(torch.stack([inpt[..., 0].clamp(0, width - 1), inpt[..., 1].clamp(0, height - 1)], -1), inpt)


@public
def sanitize_bounding_boxes(
    bounding_boxes: Tensor, format: Format | None = None, canvas_size: Size | None = None, min_size: float = 1.0,
    min_area: float = 1.0,
) -> tuple[Tensor, Tensor]:  # fmt: skip
    """The boxes that are large enough and lie inside the image, and a mask of which those are."""
    boxes = _described(bounding_boxes, BoundingBoxes, format=format, canvas_size=canvas_size)
    corners, (height, width) = corners_of(boxes), boxes.canvas_size
    valid = (corners[:, 2:] - corners[:, :2] >= min_size).all(1) & (_boxes.area(corners) >= min_area)
    valid &= ((corners >= 0) & (corners <= torch.tensor([width, height] * 2, device=corners.device))).all(1)
    return chosen(bounding_boxes, valid), valid


@public
def sanitize_keypoints(key_points: Tensor, canvas_size: Size | None = None) -> tuple[Tensor, Tensor]:
    """The groups of points that lie wholly inside the image, and a mask of which those are."""
    height, width = _described(key_points, KeyPoints, canvas_size=canvas_size).canvas_size
    inside = (key_points >= 0) & (key_points < torch.tensor([width, height], device=key_points.device))
    valid = inside.flatten(1).all(1)
    return chosen(key_points, valid), valid


def chosen(rows: Tensor, valid: Tensor) -> Tensor:
    return wrap(rows[valid], like=rows) if isinstance(rows, TVTensor) else rows[valid]


def _moved(inpt: Placed, move: Move, size: Size, *, turns: bool = False, clamps: bool = True) -> Placed:
    """If the move `turns` or mirrors a box, its new corners are found among all four."""
    is_boxes = isinstance(inpt, BoundingBoxes)
    values = corners_of(inpt) if isinstance(inpt, BoundingBoxes) else inpt.as_subclass(Tensor)
    values = values if values.is_floating_point() else values.float()
    if is_boxes and turns:
        values = _boxes.moved(values, move)
    else:
        values = torch.stack(move(values[..., 0::2], values[..., 1::2]), -1).flatten(-2)
    if isinstance(inpt, BoundingBoxes):
        values = _boxes.clipped(values, *size) if clamps and inpt.clamping_mode else values
        values = _converted(values, "XYXY", inpt.format)
    return wrap(values.to(inpt.dtype), like=inpt, canvas_size=size)


def flipped(inpt: Placed, *, across: bool) -> Placed:
    """A box's sides lie between pixels, and a point on one."""
    height, width = (side - isinstance(inpt, KeyPoints) for side in inpt.canvas_size)
    move: Move = (lambda x, y: (width - x, y)) if across else (lambda x, y: (x, height - y))
    return _moved(inpt, move, inpt.canvas_size, turns=True, clamps=False)


def resized(inpt: Placed, size: Lengths | None, max_size: int | None) -> Placed:
    (height, width), new = inpt.canvas_size, resized_size(inpt.canvas_size, size, max_size)
    return _moved(inpt, lambda x, y: (x * (new[1] / width), y * (new[0] / height)), new, clamps=False)


def cropped(inpt: Placed, top: int, left: int, height: int, width: int) -> Placed:
    return _moved(inpt, lambda x, y: (x - left, y - top), (height, width))


def padded(inpt: Placed, padding: Lengths, mode: str) -> Placed:
    if mode != "constant":
        raise ValueError(f"Padding mode '{mode}' is not supported with boxes or key points")
    (left, top, right, bottom), (height, width) = sides_of(padding), inpt.canvas_size
    return cropped(inpt, -top, -left, height + top + bottom, width + left + right)


def _projected(inpt: Placed, to_source: np.ndarray, size: Size) -> Placed:
    rows = np.linalg.inv(to_source).tolist()

    def move(x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        across, down, depth = (a * x + b * y + c for a, b, c in rows)
        return across / depth, down / depth

    return _moved(inpt, move, size, turns=True)


def affine(inpt: Placed, angle: float, translate: Point, scale: float, shear: Numbers, center: Point | None) -> Placed:
    (height, width), slant = inpt.canvas_size, pair(shear, "shear") if isinstance(shear, Sequence) else (shear, 0.0)
    matrix = geometry.affine_matrix(center or (width / 2, height / 2), angle, translate, scale, slant)
    return _projected(inpt, matrix, inpt.canvas_size)


def rotated(inpt: Placed, angle: float, expand: bool, center: Point | None) -> Placed:
    matrix, (height, width) = geometry.rotation(inpt.canvas_size, angle, False, center)
    if expand:  # the turned image's outermost corners touch the axes
        corners = np.linalg.inv(matrix) @ [[0, 0, width, width], [0, height, 0, height], [1, 1, 1, 1]]
        matrix[:2, 2] += matrix[:2, :2] @ corners[:2].min(1)
    return _projected(inpt, matrix, geometry.rotation(inpt.canvas_size, angle, expand, center)[1])


def in_perspective(inpt: Placed, startpoints: Sequence[Point], endpoints: Sequence[Point]) -> Placed:
    return _projected(inpt, geometry.perspective_matrix(startpoints, endpoints), inpt.canvas_size)


def displaced(inpt: Placed, shifts: Tensor) -> Placed:
    """Each place moves against the shift at its own pixel, which is near enough where the shifts are smooth."""
    height, width = inpt.canvas_size

    def move(x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        x, y = (x.ceil(), y.ceil()) if isinstance(inpt, BoundingBoxes) else (x, y)
        columns, rows = x.long().clamp(0, width - 1), y.long().clamp(0, height - 1)
        across, down = shifts.to(x)[0, rows, columns].unbind(-1)
        return columns - across * (width / 2), rows - down * (height / 2)

    return _moved(inpt, move, inpt.canvas_size, turns=True)
