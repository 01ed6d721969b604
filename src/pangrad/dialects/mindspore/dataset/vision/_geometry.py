"""Changes of shape and place, some of which move boxes along."""

from __future__ import annotations

import enum
from collections.abc import Callable

import numpy as np

from pangrad import ops
from pangrad.core.errors import ShapeError
from pangrad.dialects.mindspore.dataset.vision._common import (
    Border,
    Crop,
    Fill,
    Inter,
    Picture,
    PictureTransform,
    Size,
    resampling,
    resized,
)
from pangrad.vision.transforms import functional as F
from pangrad.vision.transforms import spatial
from pangrad.vision.transforms.base import draw_integer, draw_uniform


class RandomPerspective(PictureTransform):
    """With probability `prob`, moves each corner inwards by up to `distortion_scale` of half the picture."""

    _only_in_python = True

    def __init__(self, distortion_scale: float = 0.5, prob: float = 0.5, interpolation: Inter = Inter.BICUBIC) -> None:
        super().__init__(spatial.RandomPerspective(distortion_scale, prob, resampling(interpolation)["interpolation"]))


class Erase(PictureTransform):
    """Fills a rectangle."""

    def __init__(self, top: int, left: int, height: int, width: int, value: Fill = 0, inplace: bool = False) -> None:
        def erase(image: np.ndarray) -> np.ndarray:
            image = image if inplace else np.array(image)
            image[top : top + height, left : left + width] = value
            return image

        super().__init__(erase)


class PadToSize(PictureTransform):
    """Widens a picture to a size, with `offset` rows and columns before it, or by default evenly."""

    def __init__(
        self, size: Size, offset: Size | None = None, fill_value: Fill = 0, padding_mode: Border = Border.CONSTANT
    ) -> None:
        def pad(image: np.ndarray) -> np.ndarray:
            tall, wide = np.subtract(F.pair(size), F.dimensions(image)[1:]).tolist()
            top, left = (tall // 2, wide // 2) if offset in (None, ()) else F.pair(offset)
            if min(tall - top, wide - left) < 0:
                raise ShapeError(f"A picture of {F.dimensions(image)[1:]} doesn't fit in {size} at {top, left}.")
            return F.pad(image, (left, top, wide - left, tall - top), fill_value, padding_mode.value)

        super().__init__(pad)


class ResizedCrop(PictureTransform):
    """Cuts out a part, and resizes it."""

    def __init__(
        self, top: int, left: int, height: int, width: int, size: Size, interpolation: Inter = Inter.BILINEAR
    ) -> None:
        super().__init__(lambda image: resized(Crop((top, left), (height, width))(image), size, interpolation))


class RandomResize(PictureTransform):
    """`Resize`, by a way to interpolate that is drawn at random."""

    def __init__(self, size: Size) -> None:
        ways = Inter.LINEAR, Inter.NEAREST, Inter.CUBIC, Inter.AREA
        super().__init__(lambda image: resized(image, size, ways[draw_integer(0, len(ways))]))


class FiveCrop(PictureTransform):
    """Gives the four corners and the middle."""

    _only_in_python = True

    def __init__(self, size: Size) -> None:
        super().__init__(lambda image: tuple(F.five_crop(image, size)))


class SliceMode(enum.IntEnum):
    """Whether `SlicePatches` pads a picture that doesn't divide evenly, or drops the rest."""

    PAD, DROP = 0, 1


class SlicePatches(PictureTransform):
    """Cuts a picture into a grid of patches, each a column."""

    def __init__(
        self, num_height: int = 1, num_width: int = 1, slice_mode: SliceMode = SliceMode.PAD, fill_value: int = 0
    ) -> None:
        def cut(image: np.ndarray) -> tuple[np.ndarray, ...]:
            height, width = F.dimensions(image)[1:]
            if slice_mode is SliceMode.PAD:
                image = F.pad(image, (0, 0, -width % num_width, -height % num_height), fill_value)
            else:
                image = F.crop(image, 0, 0, height - height % num_height, width - width % num_width)
            return tuple(
                patch for band in np.split(np.asarray(image), num_height) for patch in np.split(band, num_width, 1)
            )

        super().__init__(cut)


class _WithBoxes(PictureTransform):
    """A function of a picture and its boxes, each a row that begins with left, top, width and height."""

    def __init__(self, function: Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]) -> None:
        self._of_both = function

    def __call__(self, *columns: Picture) -> tuple[np.ndarray, np.ndarray]:
        image, boxes = columns
        with ops.random.drawing_from(self._current_stream()):
            return self._of_both(np.asarray(image), np.array(boxes, np.float32))


def _flipping(axis: int, prob: float) -> Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]:
    def flip(image: np.ndarray, boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if draw_uniform() >= prob:
            return image, boxes
        boxes[:, 1 - axis] = image.shape[axis] - boxes[:, 1 - axis] - boxes[:, 3 - axis]
        return np.flip(image, axis), boxes

    return flip


def _resized_both(image: np.ndarray, boxes: np.ndarray, new: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    boxes[:, :4] *= np.tile(np.divide(new.shape[1::-1], image.shape[1::-1]), 2)
    return new, boxes


class RandomHorizontalFlipWithBBox(_WithBoxes):
    """Swaps left and right of a picture and its boxes, with probability `prob`."""

    def __init__(self, prob: float = 0.5) -> None:
        super().__init__(_flipping(1, prob))


class RandomVerticalFlipWithBBox(_WithBoxes):
    """Swaps top and bottom of a picture and its boxes, with probability `prob`."""

    def __init__(self, prob: float = 0.5) -> None:
        super().__init__(_flipping(0, prob))


class ResizeWithBBox(_WithBoxes):
    """`Resize`, of a picture and its boxes."""

    def __init__(self, size: Size, interpolation: Inter = Inter.LINEAR) -> None:
        super().__init__(
            lambda image, boxes: _resized_both(image, boxes, np.asarray(resized(image, size, interpolation)))
        )
