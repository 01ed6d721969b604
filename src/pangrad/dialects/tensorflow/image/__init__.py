"""`tf.image`. A picture is (height, width, channels), perhaps with a batch axis in front."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core.dtypes import working
from pangrad.core.errors import ShapeError
from pangrad.dialects.tensorflow import random as _random
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.basics import convert_to_tensor
from pangrad.dialects.tensorflow._framework.op import Input, op
from pangrad.dialects.tensorflow._framework.shapes import TensorSpec
from pangrad.dialects.tensorflow._framework.tensor import from_array
from pangrad.dialects.tensorflow._ops.arrays import saturate_cast
from pangrad.dialects.tensorflow.image._codecs import *  # noqa: F403
from pangrad.ops import resampling as _resampling

_PICTURE = (-3, -2, -1)
_METHODS = {"bilinear": "linear", "bicubic": "cubic", "mitchellcubic": "mitchell"} | {
    name: name for name in ("nearest", "area", "lanczos3", "lanczos5", "gaussian")
}
_BICUBIC_PHASES = 1024  # TensorFlow looks the weights up in a table


class ResizeMethod:
    BILINEAR, NEAREST_NEIGHBOR, BICUBIC, AREA = "bilinear", "nearest", "bicubic", "area"
    LANCZOS3, LANCZOS5, GAUSSIAN, MITCHELLCUBIC = "lanczos3", "lanczos5", "gaussian", "mitchellcubic"


def _sized(images: Any, height: Any, width: Any, dtype: Any = None) -> TensorSpec:
    sizes = images.shape.sizes
    return TensorSpec(sizes and (*sizes[:-3], height, width, sizes[-1]), dtype or images.dtype)


def _fitted(sides: Any, size: Any) -> list[int]:
    """The largest size within `size` that has the proportions of `sides`. Float32 decides how halves round."""
    whole = np.array(sides, np.float32)
    return np.rint(whole * (np.array(size, np.float32) / whole).min()).astype(int).tolist()


def _resized_spec(images: Any, size: Any, method: str, keep_ratio: bool, *_: Any) -> TensorSpec:
    height, width = size or (None, None)
    if keep_ratio:
        sides = (images.shape.sizes or [None] * 3)[-3:-1]
        height, width = (None, None) if None in (*sides, height, width) else _fitted(sides, size)
    return _sized(images, height, width, None if method == "nearest" else dtypes.float32)


@op("resize", result=_resized_spec)
def resize(
    images: Input, size: Any, method: str = "bilinear", preserve_aspect_ratio: bool = False, antialias: bool = False,
    coordinates: str = "half_pixel", name: str | None = None,
) -> Any:  # fmt: skip
    """`coordinates` is for 1.x, whose choices are "asymmetric" and "corners"."""
    if method not in _METHODS:
        raise ValueError(f"The method must be one of {', '.join(_METHODS)}, not {method!r}.")
    *batch, height, width, channels = ops.shape(images)
    if preserve_aspect_ratio:
        size = _fitted((height, width), size)
    planes = ops.moveaxis(ops.reshape(images, (-1, height, width, channels)), -1, 1)
    planes = planes if method == "nearest" else ops.astype(planes, np.float32, copy=False)
    centred = coordinates == "half_pixel"
    planes = _resampling.resize(
        planes,
        size,
        _METHODS[method],
        coordinates=coordinates,
        antialias=antialias,
        cubic_a=-0.5 if centred else -0.75,
        repeat_edge=not centred or (method == "bilinear" and not antialias),
        phases=_BICUBIC_PHASES if method == "bicubic" and not antialias else None,
    )
    return ops.reshape(ops.moveaxis(planes, 1, -1), (*batch, *size, channels))


@op("convert_image", result=lambda image, dtype, saturate: TensorSpec(image.shape, dtype))
def convert_image_dtype(image: Input, dtype: Any, saturate: bool = False, name: str | None = None) -> Any:
    source, target = image.dtype, dtypes.as_dtype(dtype)
    if source is target or (source.is_floating and target.is_floating):
        return ops.astype(image, target.numpy, copy=False)
    if target.is_floating:
        return ops.astype(
            ops.multiply(ops.astype(image, working(target.numpy)), 1 / source.max), target.numpy, copy=False
        )
    if source.is_floating:
        return saturate_cast(ops.multiply(image, target.max + 0.5), target)
    if saturate and target.min == 0:
        image = ops.maximum(image, 0)
    if source.max > target.max:
        return ops.astype(ops.floor_divide(image, (source.max + 1) // (target.max + 1)), target.numpy)
    return ops.multiply(ops.astype(image, target.numpy), (target.max + 1) // (source.max + 1))


def _in_floats(image: Any, function: Callable[[Any], Any]) -> Any:
    floats = image if image.dtype.is_floating else convert_image_dtype(image, dtypes.float32)
    return convert_image_dtype(function(floats), image.dtype)


@op("per_image_standardization", result=lambda image: TensorSpec(image.shape, dtypes.float32))
def per_image_standardization(image: Input, name: str | None = None) -> Any:
    x = ops.astype(image, np.float32, copy=False)
    spread = ops.maximum(ops.std(x, axis=_PICTURE, keepdims=True), math.prod(ops.shape(x)[-3:]) ** -0.5)
    return (x - ops.mean(x, axis=_PICTURE, keepdims=True)) / spread


def _same(image: Any, *_: Any) -> Any:
    return image


def _require_channels(image: Any, count: int) -> None:
    if ops.shape(image)[-1:] not in ((count,), (None,)):
        raise ShapeError(f"The last axis must have {count} channels, but the shape is {ops.shape(image)}.")


@op("adjust_brightness", result=_same)
def _brightened(image: Input, delta: Input) -> Any:
    return _in_floats(image, lambda x: x + ops.astype(delta, ops.dtype(x)))


def adjust_brightness(image: Any, delta: Any) -> Any:
    return _brightened(image, np.float64(delta) if isinstance(delta, float) else delta)


@op("adjust_contrast", result=_same)
def adjust_contrast(images: Input, contrast_factor: float, name: str | None = None) -> Any:
    return _in_floats(
        images, lambda x: x * contrast_factor + ops.mean(x, axis=(-3, -2), keepdims=True) * (1 - contrast_factor)
    )


@op("adjust_saturation", result=_same)
def adjust_saturation(image: Input, saturation_factor: float, name: str | None = None) -> Any:
    def adjust(x: Any) -> Any:
        top = ops.max(x, axis=-1, keepdims=True)
        most = top / ops.maximum(top - ops.min(x, axis=-1, keepdims=True), 1e-30)  # the factor that saturates fully
        return top - (top - x) * ops.minimum(most, max(saturation_factor, 0))

    _require_channels(image, 3)
    return _in_floats(image, adjust)


@op("adjust_hue", result=_same, gradient=False)
def adjust_hue(image: Input, delta: float, name: str | None = None) -> Any:
    from pangrad.vision.transforms.colour import adjust_hue as turned

    return _in_floats(image, lambda x: ops.moveaxis(turned(ops.moveaxis(x, -1, -3), (delta + 0.5) % 1 - 0.5), -3, -1))


def random_brightness(image: Any, max_delta: float, seed: Any = None) -> Any:
    return adjust_brightness(image, _random.uniform([], -max_delta, max_delta, seed=seed))


def random_hue(image: Any, max_delta: float, seed: Any = None) -> Any:
    return adjust_hue(image, _random.uniform([], -max_delta, max_delta, seed=seed))


def random_contrast(image: Any, lower: float, upper: float, seed: Any = None) -> Any:
    return adjust_contrast(image, _random.uniform([], lower, upper, seed=seed))


def random_saturation(image: Any, lower: float, upper: float, seed: Any = None) -> Any:
    return adjust_saturation(image, _random.uniform([], lower, upper, seed=seed))


@op("rgb_to_grayscale")
def rgb_to_grayscale(images: Input, name: str | None = None) -> Any:
    _require_channels(images, 3)
    return _in_floats(images, lambda x: ops.sum(x * [0.2989, 0.5870, 0.1140], axis=-1, keepdims=True))


@op("grayscale_to_rgb")
def grayscale_to_rgb(images: Input, name: str | None = None) -> Any:
    _require_channels(images, 1)
    return ops.concat([images] * 3, axis=-1)


def _require_picture(image: Any) -> None:
    if ops.ndim(image) < 3:
        raise ValueError(f"A picture has a height, a width and channels, but the shape is {ops.shape(image)}.")


@op("flip", result=_same)
def _flip(image: Input, axis: int) -> Any:
    _require_picture(image)
    return ops.flip(image, axis=axis)


@op("random_flip", result=_same, stateful=True)
def _random_flip(image: Input, axis: int, seed: Any) -> Any:
    _require_picture(image)
    draws = _random.generator_for(seed).uniform((*ops.shape(image)[:-3], 1, 1, 1), np.dtype(np.float32))
    return ops.where(from_array(draws < 0.5), ops.flip(image, axis=axis), image)


def flip_left_right(image: Any) -> Any:
    return _flip(image, -2)


def flip_up_down(image: Any) -> Any:
    return _flip(image, -3)


def random_flip_left_right(image: Any, seed: Any = None) -> Any:
    return _random_flip(image, -2, seed)


def random_flip_up_down(image: Any, seed: Any = None) -> Any:
    return _random_flip(image, -3, seed)


@op("transpose")
def transpose(image: Input, name: str | None = None) -> Any:
    return ops.swapaxes(image, -3, -2)


@op("rot90", result=lambda image, k: _sized(image, None, None) if k is None else NotImplemented)
def rot90(image: Input, k: int = 1, name: str | None = None) -> Any:
    for _ in range(k % 4):
        image = ops.swapaxes(ops.flip(image, axis=-2), -3, -2)
    return image


@op("random_crop", result=lambda value, size, seed: TensorSpec(size, value.dtype), stateful=True)
def random_crop(value: Input, size: Any, seed: Any = None, name: str | None = None) -> Any:
    for axis, (whole, wanted) in enumerate(zip(ops.shape(value), size, strict=True)):
        if wanted > whole:
            raise ShapeError(f"Can't crop shape {ops.shape(value)} to {size}.")
        start = int(_random.generator_for(seed, "integers").integers(0, whole - wanted + 1, ()))
        value = ops.slice_axis(value, axis, start, start + wanted)
    return value


def _framed(image: Any, top: int, left: int, height: int, width: int) -> Any:
    """The picture at (top, left) of a black one of the given size, which crops what doesn't fit."""
    *batch, rows, columns, _ = ops.shape(image)
    return ops.pad(image, [*[(0, 0)] * len(batch), (top, height - rows - top), (left, width - columns - left), (0, 0)])


def _box_spec(image: Any, *numbers: Any) -> TensorSpec:
    return _sized(image, *numbers[-2:])


@op("crop_to_bounding_box", result=_box_spec)
def crop_to_bounding_box(
    image: Input, offset_height: int, offset_width: int, target_height: int, target_width: int, name: str | None = None
) -> Any:
    rows, columns, _ = ops.shape(image)[-3:]
    if not (0 <= offset_height <= rows - target_height and 0 <= offset_width <= columns - target_width):
        raise ValueError(f"The box must lie inside the picture, which is {rows} by {columns}.")
    return _framed(image, -offset_height, -offset_width, target_height, target_width)


@op("pad_to_bounding_box", result=_box_spec)
def pad_to_bounding_box(
    image: Input, offset_height: int, offset_width: int, target_height: int, target_width: int, name: str | None = None
) -> Any:
    rows, columns, _ = ops.shape(image)[-3:]
    if not (0 <= offset_height <= target_height - rows and 0 <= offset_width <= target_width - columns):
        raise ValueError(f"The picture, which is {rows} by {columns}, must lie inside the box.")
    return _framed(image, offset_height, offset_width, target_height, target_width)


@op("resize_with_crop_or_pad", result=_box_spec)
def resize_with_crop_or_pad(image: Input, target_height: int, target_width: int, name: str | None = None) -> Any:
    rows, columns, _ = ops.shape(image)[-3:]
    return _framed(
        image, int((target_height - rows) / 2), int((target_width - columns) / 2), target_height, target_width
    )


def _margin(side: int, fraction: float) -> int:
    return int((side - side * fraction) / 2)


def _central_spec(image: Any, fraction: Any) -> TensorSpec:
    sides = (image.shape.sizes or [None] * 3)[-3:-1]
    return _sized(image, *(None if None in (side, fraction) else side - 2 * _margin(side, fraction) for side in sides))


@op("central_crop", result=_central_spec)
def central_crop(image: Input, central_fraction: float, name: str | None = None) -> Any:
    if not 0 < central_fraction <= 1:
        raise ValueError(f"central_fraction must be within (0, 1], not {central_fraction}.")
    rows, columns, _ = ops.shape(image)[-3:]
    top, left = _margin(rows, central_fraction), _margin(columns, central_fraction)
    return _framed(image, -top, -left, rows - 2 * top, columns - 2 * left)


def total_variation(images: Any, name: Any = None) -> Any:
    from pangrad.dialects.tensorflow.math import reduce_sum

    x = convert_to_tensor(images)
    steps = x[..., 1:, :, :] - x[..., :-1, :, :], x[..., 1:, :] - x[..., :-1, :]
    return reduce_sum(abs(steps[0]), _PICTURE) + reduce_sum(abs(steps[1]), _PICTURE)


@op("PSNR")
def psnr(a: Input, b: Input, max_val: float, name: str | None = None) -> Any:
    peak = max_val if a.dtype.is_floating else int(max_val) / a.dtype.max
    a, b = (convert_image_dtype(x, dtypes.float32) for x in (a, b))
    error = ops.mean(ops.square(a - b), axis=_PICTURE)
    return 20 * math.log10(peak) - 10 * ops.log10(error)


@op("NonMaxSuppression", result=lambda *_: TensorSpec([None], dtypes.int32), gradient=False)
def non_max_suppression(
    boxes: Input,
    scores: Input,
    max_output_size: int,
    iou_threshold: float = 0.5,
    score_threshold: float = -math.inf,
    name: str | None = None,
) -> Any:
    corners, marks = boxes.numpy().reshape(-1, 2, 2), scores.numpy()
    low, high = corners.min(1), corners.max(1)
    areas, left = (high - low).prod(1), np.argsort(-marks, stable=True)[: (marks > score_threshold).sum()]
    kept: list[int] = []
    while len(left) and len(kept) < max_output_size:
        best, left = left[0], left[1:]
        kept.append(best)
        shared = np.maximum(np.minimum(high[best], high[left]) - np.maximum(low[best], low[left]), 0).prod(1)
        left = left[shared <= iou_threshold * (areas[best] + areas[left] - shared)]
    return from_array(kept, dtypes.int32)
