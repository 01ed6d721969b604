"""Boxes, key points and masks, drawn on an image."""

from __future__ import annotations

from itertools import compress
from typing import Any, TypeAlias

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont

from pangrad.core.host import from_host, peek
from pangrad.dialects.kit import public
from pangrad.dialects.torch._tensor import Tensor

Colour: TypeAlias = str | tuple[int, int, int]
Colours: TypeAlias = Colour | list[Colour] | None  # one for all, or one for each
_PALETTE_STEPS = (2**25 - 1, 2**15 - 1, 2**21 - 1)  # the original's default colours are multiples of these
_FILL_OPACITY = 100


def _colours(given: Colours | list[tuple[int, ...]], count: int) -> list[tuple[int, ...]]:
    if given is None:
        return [tuple(place * step % 255 for step in _PALETTE_STEPS) for place in range(count)]
    listed = given if isinstance(given, list) else [given] * count
    if len(listed) < count:
        raise ValueError(f"{count} objects need as many colours, not {len(listed)}.")
    return [ImageColor.getrgb(colour) if isinstance(colour, str) else tuple(colour) for colour in listed]


def _pixels(image: Tensor, channels: tuple[int, ...]) -> np.ndarray:
    pixels = peek(image)
    if pixels.ndim != 3 or len(pixels) not in channels or not (pixels.dtype == np.uint8 or pixels.dtype.kind == "f"):
        raise ValueError(f"Drawing needs one 8-bit or float image of {channels} channels first, not {image._spec}.")
    return pixels


def _canvas(pixels: np.ndarray) -> Image.Image:
    levels = pixels if pixels.dtype == np.uint8 else (pixels * 255.999).astype(np.uint8)
    return Image.fromarray(np.broadcast_to(levels, (3, *levels.shape[1:])).transpose(1, 2, 0).copy())


def _drawn(canvas: Image.Image, dtype: np.dtype) -> Tensor:
    levels = np.array(canvas).transpose(2, 0, 1)
    return from_host(levels if dtype == np.uint8 else levels / 255, dtype, cls=Tensor)


@public
def draw_bounding_boxes(
    image: Tensor, boxes: Tensor, labels: list[str] | None = None, colors: Colours = None, fill: bool | None = False,
    width: int = 1, font: str | None = None, font_size: int | None = None, label_colors: Colours = None,
    label_background_colors: Colours = None, fill_labels: bool = False,
) -> Tensor:  # fmt: skip
    """A copy of the image with outlines and labels. `boxes` are rows of left, top, right and bottom."""
    pixels, corners = _pixels(image, (1, 3)), peek(boxes).astype(np.int64)
    if not len(corners):
        return image
    if corners.shape[1:] != (4,) or (corners[:, :2] > corners[:, 2:]).any():
        raise ValueError("Boxes must be rows of (xmin, ymin, xmax, ymax); convert them with ops.box_convert.")
    if labels is not None and len(labels) != len(corners):
        raise ValueError(f"{len(corners)} boxes need as many labels, not {len(labels)}.")
    outlines = _colours(colors, len(corners))
    inks = _colours(label_colors or ("black" if fill_labels else outlines), len(corners))
    papers = _colours(label_background_colors or outlines, len(corners))
    face: Any = ImageFont.load_default() if font is None else ImageFont.truetype(font, font_size or 10)
    canvas = _canvas(pixels)
    pen = ImageDraw.Draw(canvas, "RGBA" if fill else None)
    for place, box in enumerate(corners.tolist()):
        pen.rectangle(box, (*outlines[place], _FILL_OPACITY) if fill else None, outlines[place], width)
        if labels is not None and labels[place] is not None:
            origin = (box[0] + width + 1, box[1] + width + 1)
            if fill_labels:
                left, top, right, bottom = pen.textbbox(origin, labels[place], face)
                pen.rectangle((left - 1, top - 1, right + 1, bottom + 1), papers[place])
            pen.text(origin, labels[place], inks[place], face)
    return _drawn(canvas, pixels.dtype).to(image.device)


@public
def draw_keypoints(
    image: Tensor, keypoints: Tensor, connectivity: list[tuple[int, int]] | None = None, colors: Colour | None = None,
    radius: int = 2, width: int = 3, visibility: Tensor | None = None,
) -> Tensor:  # fmt: skip
    """A copy of the image with a dot at each visible point of (objects, points, 2), and lines between pairs of them."""
    pixels, points = _pixels(image, (3,)), peek(keypoints).astype(np.int64)
    if points.ndim != 3 or points.shape[2] != 2:
        raise ValueError(f"Key points must have the shape (objects, points, 2), not {points.shape}.")
    seen = np.ones(points.shape[:2], bool) if visibility is None else peek(visibility).astype(bool)
    if seen.shape not in (points.shape[:2], (*points.shape[:2], 1)):
        raise ValueError(f"The visibility must have the shape {points.shape[:2]}, not {seen.shape}.")
    canvas = _canvas(pixels)
    pen = ImageDraw.Draw(canvas)
    for places, shown in zip(points.tolist(), seen.reshape(points.shape[:2]), strict=True):
        for x, y in compress(places, shown):
            pen.ellipse((x - radius, y - radius, x + radius, y + radius), colors, width=0)
        for start, end in connectivity or ():
            if shown[start] and shown[end]:
                pen.line((*places[start], *places[end]), width=width)
    return _drawn(canvas, pixels.dtype).to(image.device)


@public
def draw_segmentation_masks(image: Tensor, masks: Tensor, alpha: float = 0.8, colors: Colours = None) -> Tensor:
    """A copy of the image, tinted where boolean (height, width) `masks` are set. Overlaps are tinted black."""
    pixels, layers = _pixels(image, (3,)), np.array(peek(masks), ndmin=3)
    if layers.dtype != np.bool_ or layers.shape[1:] != pixels.shape[1:]:
        raise ValueError(f"Masks must be boolean and as large as the image, {pixels.shape[1:]}, not {masks._spec}.")
    painted = pixels.astype(np.float32)
    for mask, colour in zip(layers, _colours(colors, len(layers)), strict=False):
        painted[:, mask] = np.divide(colour, 1 if pixels.dtype == np.uint8 else 255)[:, None]
    painted[:, layers.sum(0) > 1] = 0
    return from_host((pixels * np.float32(1 - alpha) + painted * alpha).astype(pixels.dtype), cls=Tensor).to(
        image.device
    )
