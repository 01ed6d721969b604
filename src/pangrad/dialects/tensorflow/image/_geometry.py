"""Flipping, turning, cropping and padding."""

from __future__ import annotations

from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core.capturing import anew
from pangrad.core.errors import ShapeError
from pangrad.dialects.tensorflow._framework.annotations import Float, Input, Int, Ints, Seed, TensorLike
from pangrad.dialects.tensorflow._framework.op import op, public
from pangrad.dialects.tensorflow._framework.seeds import generator_for
from pangrad.dialects.tensorflow._framework.shapes import Shaped, TensorSpec
from pangrad.dialects.tensorflow._framework.tensor import EagerTensor, Tensor, from_array
from pangrad.dialects.tensorflow._ops.philox import stream_for
from pangrad.dialects.tensorflow._ops.resizing import resized, sized_spec
from pangrad.dialects.tensorflow.image._colour import same_spec
from pangrad.ops import patches
from pangrad.ops.composites import arranging
from pangrad.ops.windows import make_window


def _require_picture(image: EagerTensor) -> None:
    if ops.ndim(image) < 3:
        raise ValueError(f"A picture has a height, a width and channels, but the shape is {ops.shape(image)}.")


@op("flip", result=same_spec)
def _flip(image: Input, axis: int) -> Tensor:
    _require_picture(image)
    return ops.flip(image, axis=axis)


@op("random_flip", result=same_spec, stateful=True, repeatable=True)
def _random_flip(image: Input, axis: int, seed: Seed) -> Tensor:
    _require_picture(image)
    batch = ops.shape(image)[:-3]

    def flips() -> EagerTensor:
        stream = stream_for(seed)
        draws = (stream or generator_for(seed)).uniform((*batch, 1, 1, 1), np.dtype(np.float32))
        return from_array(draws > 0.5 if stream and batch else draws < 0.5)  # TensorFlow rounds a batch's draws

    return ops.where(anew(flips), ops.flip(image, axis=axis), image)


@public
def flip_left_right(image: TensorLike) -> Tensor:
    """The mirror image, with left and right swapped."""
    return _flip(image, -2)


@public
def flip_up_down(image: TensorLike) -> Tensor:
    """The mirror image, with top and bottom swapped."""
    return _flip(image, -3)


@public
def random_flip_left_right(image: TensorLike, seed: Seed = None) -> Tensor:
    """Each picture as it is or as `flip_left_right` gives it, at even odds."""
    return _random_flip(image, -2, seed)


@public
def random_flip_up_down(image: TensorLike, seed: Seed = None) -> Tensor:
    """Each picture as it is or as `flip_up_down` gives it, at even odds."""
    return _random_flip(image, -3, seed)


@op("transpose")
def transpose(image: Input, name: str | None = None) -> Tensor:
    """With height and width swapped."""
    return ops.swapaxes(image, -3, -2)


@op("rot90", result=lambda image, k: sized_spec(image, None, None) if k is None else NotImplemented)
def rot90(image: Input, k: Int = 1, name: str | None = None) -> Tensor:
    """Turned anticlockwise by `k` right angles."""
    return arranging.rot90(image, k, (-3, -2))


@op("random_crop", result=lambda value, size, seed: TensorSpec(size, value.dtype), stateful=True)
def random_crop(value: Input, size: Ints, seed: Seed = None, name: str | None = None) -> Tensor:
    """A block of that size, from a random place."""
    generator, stream = generator_for(seed, "integers"), stream_for(seed)
    draws = None if stream is None else stream.integers(0, 2**31 - 1, [len(size)], np.dtype(np.int32))
    for axis, (whole, wanted) in enumerate(zip(ops.shape(value), size, strict=True)):
        if wanted > whole:
            raise ShapeError(f"Can't crop shape {ops.shape(value)} to {size}.")
        start = int(
            generator.integers(0, whole - wanted + 1, ()) if draws is None else draws[axis] % (whole - wanted + 1)
        )
        value = ops.slice_axis(value, axis, start, start + wanted)
    return value


def _framed(image: Input, top: int, left: int, height: int, width: int) -> Tensor:
    """The picture at (top, left) of a black one of the given size, which crops what doesn't fit."""
    *batch, rows, columns, _ = ops.shape(image)
    return ops.pad(image, [*[(0, 0)] * len(batch), (top, height - rows - top), (left, width - columns - left), (0, 0)])


def _box_spec(image: Shaped, *numbers: Any) -> TensorSpec:
    return sized_spec(image, *numbers[-2:])


@op("crop_to_bounding_box", result=_box_spec)
def crop_to_bounding_box(
    image: Input, offset_height: Int, offset_width: Int, target_height: Int, target_width: Int
) -> Tensor:
    """The part inside a box, given by its top left corner and its size."""
    rows, columns, _ = ops.shape(image)[-3:]
    if not (0 <= offset_height <= rows - target_height and 0 <= offset_width <= columns - target_width):
        raise ValueError(f"The box must lie inside the picture, which is {rows} by {columns}.")
    return _framed(image, -offset_height, -offset_width, target_height, target_width)


@op("pad_to_bounding_box", result=_box_spec)
def pad_to_bounding_box(
    image: Input, offset_height: Int, offset_width: Int, target_height: Int, target_width: Int
) -> Tensor:
    """Placed at an offset in a black picture of the target size."""
    rows, columns, _ = ops.shape(image)[-3:]
    if not (0 <= offset_height <= target_height - rows and 0 <= offset_width <= target_width - columns):
        raise ValueError(f"The picture, which is {rows} by {columns}, must lie inside the box.")
    return _framed(image, offset_height, offset_width, target_height, target_width)


@op("resize_with_crop_or_pad", result=_box_spec)
def resize_with_crop_or_pad(image: Input, target_height: Int, target_width: Int) -> Tensor:
    """Cropped or padded with black, evenly on both sides, to the target size."""
    rows, columns, _ = ops.shape(image)[-3:]
    return _framed(
        image, int((target_height - rows) / 2), int((target_width - columns) / 2), target_height, target_width
    )


def _margin(side: int, fraction: float) -> int:
    return int((side - side * fraction) / 2)


def _central_spec(image: Shaped, fraction: Float) -> TensorSpec:
    sides = (image.shape.sizes or [None] * 3)[-3:-1]
    return sized_spec(
        image, *(None if None in (side, fraction) else side - 2 * _margin(side, fraction) for side in sides)
    )


@op("central_crop", result=_central_spec)
def central_crop(image: Input, central_fraction: Float) -> Tensor:
    """The middle, with that fraction of the height and of the width."""
    if not 0 < central_fraction <= 1:
        raise ValueError(f"central_fraction must be within (0, 1], not {central_fraction}.")
    rows, columns, _ = ops.shape(image)[-3:]
    top, left = _margin(rows, central_fraction), _margin(columns, central_fraction)
    return _framed(image, -top, -left, rows - 2 * top, columns - 2 * left)


@op(
    "resize_with_pad",
    result=lambda image, height, width, method, *_: sized_spec(image, height, width, _resized_dtype(method)),
)
def fitted_into(image: Input, height: Int, width: Int, method: str, antialias: bool, coordinates: str) -> Tensor:
    """For both releases. Float32 decides how sizes round."""
    sides, frame = np.array(ops.shape(image)[-3:-1], np.float32), np.array([height, width], np.float32)
    fitted = sides / (sides / frame).max()
    top, left = np.maximum((frame - fitted) // 2, 0).astype(int).tolist()
    small = resized(image, fitted.astype(int).tolist(), method, False, antialias, coordinates)
    return _framed(small, top, left, height, width)


def _resized_dtype(method: str) -> type[np.float32] | None:
    return None if method == "nearest" else np.float32


@public
def resize_with_pad(
    image: TensorLike, target_height: Int, target_width: Int, method: str = "bilinear", antialias: bool = False
) -> Tensor:
    """As large as fits the target size with its proportions kept, in the middle of a black picture."""
    return fitted_into(image, target_height, target_width, method, antialias, "half_pixel")


@op("ExtractImagePatches")
def extract_patches(
    images: Input, sizes: Ints, strides: Ints, rates: Ints, padding: str, name: str | None = None
) -> Tensor:
    """For each place of a window its pixels, row by row, along the last axis."""
    batch, *sides, channels = ops.shape(images)
    window = {"stride": tuple(strides[1:3]), "dilation": tuple(rates[1:3]), "padding": padding.lower()}
    columns = patches.unfold(ops.moveaxis(images, -1, 1), tuple(sizes[1:3]), **window)
    places = make_window(
        tuple(sides), tuple(sizes[1:3]), window["stride"], window["padding"], window["dilation"]
    ).outputs
    columns = ops.permute_dims(ops.reshape(columns, (batch, channels, sizes[1] * sizes[2], *places)), (0, 3, 4, 2, 1))
    return ops.reshape(columns, (batch, *places, sizes[1] * sizes[2] * channels))
