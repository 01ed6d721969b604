"""Boxes in pictures. A box is (top, left, bottom, right), each from 0 to 1."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Generic, NamedTuple

import numpy as np

from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.annotations import Float, Input, Ints, ResultT, Seed, TensorLike
from pangrad.dialects.tensorflow._framework.op import op, public
from pangrad.dialects.tensorflow._framework.seeds import generator_for
from pangrad.dialects.tensorflow._framework.shapes import TensorSpec
from pangrad.dialects.tensorflow._framework.tensor import Tensor, from_array
from pangrad.dialects.tensorflow.errors import InvalidArgumentError
from pangrad.ops.composites import pictures

_COLOURS = (
    (1, 1, 0, 1), (0, 0, 1, 1), (1, 0, 0, 1), (0, 1, 0, 1), (0.5, 0, 0.5, 1), (0.5, 0.5, 0, 1), (0.5, 0, 0, 1),
    (0, 0, 0.5, 1), (0, 1, 1, 1), (1, 0, 1, 1),
)  # fmt: skip


def _crops_spec(
    image: Tensor, boxes: Tensor, _indices: Tensor, size: Sequence[int | None] | None, *_: object
) -> TensorSpec:
    return TensorSpec([boxes.shape.with_rank(2).sizes[0], *(size or [None] * 2), image.shape.with_rank(4).sizes[3]])


@op("CropAndResize", result=_crops_spec)
def crop_and_resize(
    image: Input, boxes: Input, box_indices: Input, crop_size: Ints, method: str = "bilinear",
    extrapolation_value: Float = 0.0, name: str | None = None,
) -> Tensor:  # fmt: skip
    """The part of the picture `box_indices[i]` within `boxes[i]`, at one size. Its corners are centres of pixels."""
    return pictures.crop_and_resize(image, boxes, box_indices, crop_size, method, extrapolation_value)


def _glimpses_spec(input: Tensor, size: Sequence[int | None] | None, *_: object) -> TensorSpec:
    batch, _, _, channels = input.shape.with_rank(4).sizes
    return TensorSpec([batch, *(size or [None] * 2), channels])


@op("ExtractGlimpseV2", result=_glimpses_spec, stateful=True, gradient=False)
def extract_glimpse(
    input: Input, size: Ints, offsets: Input, centered: bool = True, normalized: bool = True, noise: str = "uniform",
    name: str | None = None,
) -> Tensor:  # fmt: skip
    """A window of each picture. What lies outside is `noise`: "zero", or "uniform" or "gaussian" like the pixels."""
    pictures, starts = input._peek(), offsets._peek().astype(np.float32)
    sides, window = np.array(pictures.shape[1:3], np.float32), np.array(size)
    if normalized:
        starts = (starts * sides + sides - window) / 2 if centered else starts * sides
    elif centered:
        starts = starts + sides / 2
    shape, stream = (len(pictures), *size, pictures.shape[3]), generator_for(None)
    low, high = pictures.min((1, 2), keepdims=True), pictures.max((1, 2), keepdims=True)
    if noise == "gaussian":
        draws = stream.normal(shape, np.dtype(np.float32)) * pictures.std((1, 2), keepdims=True)
        glimpses = np.clip(draws + pictures.mean((1, 2), keepdims=True), low, high)
    else:
        glimpses = (low + (high - low) * stream.uniform(shape, np.dtype(np.float32))) * (noise != "zero")
    for glimpse, picture, start in zip(glimpses, pictures, starts.astype(int), strict=True):
        rows, columns = (np.arange(count) + first for count, first in zip(size, start, strict=True))
        inside = np.outer((rows >= 0) & (rows < sides[0]), (columns >= 0) & (columns < sides[1]))
        glimpse[inside] = picture.take(rows, 0, mode="clip").take(columns, 1, mode="clip")[inside]
    return from_array(glimpses, dtypes.float32)


@op("DrawBoundingBoxesV2", result=lambda images, *_: images, gradient=False)
def _drawn(images: Input, boxes: Input, colors: Input, name: str | None = None) -> Tensor:
    canvas = np.array(images._peek())
    if canvas.ndim != 4 or boxes.shape.rank != 3 or len(canvas) != boxes.shape[0]:
        raise InvalidArgumentError(f"Each picture of a batch needs its boxes: got {images.shape} and {boxes.shape}.")
    height, width, channels = canvas.shape[1:]
    palette = colors._peek()[:, :channels]
    corners = (boxes._peek().astype(np.float32) * np.array([height - 1, width - 1] * 2, np.float32)).astype(int)
    for picture, own in zip(canvas, corners, strict=True):
        for number, (top, left, bottom, right) in enumerate(own):
            if top > bottom or left > right or bottom < 0 or right < 0:
                continue
            rows, columns = slice(max(top, 0), bottom + 1), slice(max(left, 0), right + 1)
            picture[[row for row in (top, bottom) if 0 <= row < height], columns] = palette[number % len(palette)]
            picture[rows, [column for column in (left, right) if 0 <= column < width]] = palette[number % len(palette)]
    return from_array(canvas)


@public
def draw_bounding_boxes(
    images: TensorLike, boxes: TensorLike, colors: TensorLike | None, name: str | None = None
) -> Tensor:
    """Each picture with the outlines of its boxes, which take the `colors` in turn."""
    return _drawn(images, boxes, np.array(_COLOURS, np.float32) if colors is None else colors, name)


class SampleDistortedBoundingBox(NamedTuple, Generic[ResultT]):
    begin: ResultT
    size: ResultT
    bboxes: ResultT


def _random_crop(
    sides: np.ndarray, ratios: Sequence[float], areas: Sequence[float], draws: np.ndarray
) -> np.ndarray | None:
    """The corners of a crop whose shape and area lie within the bounds, or None if the draws allow none."""
    ratio, (least, most) = ratios[0] + draws[0] * (ratios[1] - ratios[0]), np.multiply(areas, sides.prod())
    highest = min(round(math.sqrt(most / ratio)), int((sides[1] + 0.5 - 1e-7) / ratio), sides[0])
    lowest = min(round(math.sqrt(least / ratio)), highest)
    height = lowest + int(draws[1] * (highest - lowest + 1))
    height += int(height * round(height * ratio) < least) - int(height * round(height * ratio) > most)
    size = np.array([height, round(height * ratio)])
    if not least <= size.prod() <= most or (size > sides).any() or not size.all():
        return None
    start = (draws[2:] * (sides - size)).astype(int)
    return np.concatenate([start, start + size])


def _covers(crop: np.ndarray, objects: np.ndarray, share: float) -> bool:
    areas = (objects[:, 2:] - objects[:, :2]).prod(1)
    common = np.maximum(np.minimum(objects[:, 2:], crop[2:]) - np.maximum(objects[:, :2], crop[:2]), 0).prod(1)
    return bool(((areas >= 1) & (common >= share * areas)).any())


def _crop_specs(image_size: Tensor, *_: object) -> SampleDistortedBoundingBox[TensorSpec]:
    return SampleDistortedBoundingBox(
        TensorSpec([3], image_size.dtype), TensorSpec([3], image_size.dtype), TensorSpec([1, 1, 4])
    )


@op("SampleDistortedBoundingBoxV2", result=_crop_specs, stateful=True, gradient=False)
def _sample_crop(
    image_size: Input, bounding_boxes: Input, seed: Seed, min_object_covered: Float,
    aspect_ratio_range: Sequence[float] | None, area_range: Sequence[float] | None, max_attempts: int | None,
    use_image_if_no_bounding_boxes: bool | None, name: str | None = None,
) -> SampleDistortedBoundingBox[Tensor]:  # fmt: skip
    sides = image_size._peek()[:2].astype(int)
    whole, scale = np.array([0, 0, *sides]), np.tile(sides, 2)
    objects = (bounding_boxes._peek().reshape(-1, 4) * scale).astype(int)
    if not len(objects) and not use_image_if_no_bounding_boxes:
        raise InvalidArgumentError("No bounding boxes provided as input. Set use_image_if_no_bounding_boxes.")
    draws = generator_for(seed).uniform((max_attempts or 100, 4), np.dtype(np.float64))
    crops = (_random_crop(sides, aspect_ratio_range or (0.75, 1.33), area_range or (0.05, 1), each) for each in draws)
    objects = objects if len(objects) else whole[None]
    crop = next((x for x in crops if x is not None and _covers(x, objects, min_object_covered)), whole)
    begin, size = (from_array(x, image_size.dtype) for x in ([*crop[:2], 0], [*(crop[2:] - crop[:2]), -1]))
    return SampleDistortedBoundingBox(begin, size, from_array([[crop / scale]], dtypes.float32))


@public
def sample_distorted_bounding_box(
    image_size: TensorLike, bounding_boxes: TensorLike, seed: int = 0, min_object_covered: Float = 0.1,
    aspect_ratio_range: Sequence[float] | None = None, area_range: Sequence[float] | None = None,
    max_attempts: int | None = None, use_image_if_no_bounding_boxes: bool | None = None, name: str | None = None,
) -> SampleDistortedBoundingBox[Tensor]:  # fmt: skip
    """The start and the size of a random crop that holds enough of some box, and the crop's own box.

    If no attempt gives one, it is the whole picture.
    """
    settings = min_object_covered, aspect_ratio_range, area_range, max_attempts, use_image_if_no_bounding_boxes
    return _sample_crop(image_size, bounding_boxes, seed or None, *settings, name)


@public
def stateless_sample_distorted_bounding_box(
    image_size: TensorLike, bounding_boxes: TensorLike, seed: Ints, min_object_covered: Float = 0.1,
    aspect_ratio_range: Sequence[float] | None = None, area_range: Sequence[float] | None = None,
    max_attempts: int | None = None, use_image_if_no_bounding_boxes: bool | None = None, name: str | None = None,
) -> SampleDistortedBoundingBox[Tensor]:  # fmt: skip
    """`sample_distorted_bounding_box`, with the same result each time for one seed."""
    settings = min_object_covered, aspect_ratio_range, area_range, max_attempts, use_image_if_no_bounding_boxes
    return _sample_crop(image_size, bounding_boxes, [seed[0], seed[1]], *settings, name)
