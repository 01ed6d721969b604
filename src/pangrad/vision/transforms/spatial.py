"""Transforms that move pixels."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from pangrad.core import dtypes
from pangrad.data.datasets import as_array
from pangrad.ops.random import default_generator
from pangrad.vision.images import PictureT
from pangrad.vision.transforms import functional, geometry
from pangrad.vision.transforms.base import (
    Dimensions,
    Sometimes,
    Span,
    Transform,
    draw_integer,
    draw_uniform,
    range_about,
)
from pangrad.vision.transforms.functional import pair, sides_of
from pangrad.vision.transforms.geometry import Extent, Sides, Size
from pangrad.vision.transforms.planes import Levels

Affine: TypeAlias = tuple[float, tuple[int, int], float, tuple[float, float]]  # angle, shift, scale and shear

Box = tuple[int, int, int, int]  # top, left, height, width
_ATTEMPTS = 10


class Resize(Transform):
    """To (height, width), or to one number for the shorter side."""

    def __init__(
        self, size: Extent | None, interpolation: str = "bilinear", max_size: int | None = None, antialias: bool = True
    ) -> None:
        self.size, self.interpolation, self.max_size, self.antialias = size, interpolation, max_size, antialias

    def perform(self, image: PictureT, choice: None) -> PictureT:
        return functional.resize(image, self.size, self.interpolation, self.max_size, self.antialias)


class Pad(Transform):
    """`padding` is one number, (left and right, top and bottom) or (left, top, right, bottom)."""

    _batched = True

    def __init__(self, padding: Extent, fill: Levels = 0, padding_mode: str = "constant") -> None:
        _check_padding(padding, padding_mode)
        self.padding, self.fill, self.padding_mode = padding, fill, padding_mode

    def perform(self, image: PictureT, choice: None) -> PictureT:
        return functional.pad(image, self.padding, self.fill, self.padding_mode)

    def _dimensions_after(self, dimensions: Dimensions) -> Dimensions:
        return dimensions[0], *_padded_size(dimensions[1:], sides_of(self.padding))

    def _apply_to_batch(self, planes: np.ndarray, choices: Sequence[None]) -> np.ndarray:
        return geometry.pad(planes, sides_of(self.padding), as_array(self.fill).clip(0, 255), self.padding_mode)


def _check_padding(padding: Extent, mode: str) -> None:
    sides_of(padding)
    if mode not in functional.PADDING_MODES:
        raise ValueError(f"The padding mode is one of {', '.join(functional.PADDING_MODES)}, not {mode!r}.")


def _padded_size(size: Size, sides: Sides) -> Size:
    return size[0] + sides[1] + sides[3], size[1] + sides[0] + sides[2]


class CenterCrop(Transform):
    """An image that is too small is padded with black."""

    _batched = True

    def __init__(self, size: Extent) -> None:
        self.size = tuple(map(int, pair(size)))

    def perform(self, image: PictureT, choice: None) -> PictureT:
        return functional.center_crop(image, self.size)

    def _dimensions_after(self, dimensions: Dimensions) -> Dimensions:
        return dimensions[0], *pair(self.size)

    def _apply_to_batch(self, planes: np.ndarray, choices: Sequence[None]) -> np.ndarray:
        return geometry.crop(planes, *functional.center_box(planes.shape[-2:], self.size))


def draw_box(size: Size, wanted: Size) -> Box:
    if wanted[0] > size[0] or wanted[1] > size[1]:
        raise ValueError(f"Can't crop {wanted} from an image of size {size}. Resize it, or pass pad_if_needed=True.")
    if size == wanted:
        return 0, 0, *wanted
    return draw_integer(0, size[0] - wanted[0] + 1), draw_integer(0, size[1] - wanted[1] + 1), *wanted


class RandomCrop(Transform):
    """A window at a random place, after any padding."""

    _batched = True

    def __init__(
        self,
        size: Extent,
        padding: Extent | None = None,
        pad_if_needed: bool = False,
        fill: Levels = 0,
        padding_mode: str = "constant",
    ) -> None:
        _check_padding(padding or 0, padding_mode)
        self.size = tuple(map(int, pair(size)))
        self.padding, self.pad_if_needed, self.fill, self.padding_mode = padding, pad_if_needed, fill, padding_mode

    def draw(self, dimensions: Dimensions) -> tuple[list[Sides], Box]:
        paddings, size = self._paddings(dimensions[1:])
        return paddings, self._draw_box(size, pair(self.size))

    def _paddings(self, size: Size) -> tuple[list[Sides], Size]:
        """What is added before the window is placed, and the size after that."""
        wanted, paddings = pair(self.size), []
        if self.padding:
            paddings.append(sides_of(self.padding))
            size = _padded_size(size, paddings[-1])
        if self.pad_if_needed and (size[0] < wanted[0] or size[1] < wanted[1]):
            paddings.append(sides_of((max(wanted[1] - size[1], 0), max(wanted[0] - size[0], 0))))
            size = _padded_size(size, paddings[-1])
        return paddings, size

    def _draw_box(self, size: Size, wanted: Size) -> Box:
        return draw_box(size, wanted)

    def perform(self, image: PictureT, choice: tuple[list[Sides], Box]) -> PictureT:
        paddings, box = choice
        for sides in paddings:
            image = functional.pad(image, sides, self.fill, self.padding_mode)
        return functional.crop(image, *box)

    def _dimensions_after(self, dimensions: Dimensions) -> Dimensions:
        return dimensions[0], *pair(self.size)

    def _apply_to_batch(self, planes: np.ndarray, choices: Sequence[tuple[list[Sides], Box]]) -> np.ndarray:
        for sides in choices[0][0]:
            planes = geometry.pad(planes, sides, as_array(self.fill).clip(0, 255), self.padding_mode)
        windows = np.lib.stride_tricks.sliding_window_view(planes, self.size, (-2, -1))
        tops, lefts, _, _ = np.array([box for _, box in choices]).T
        return windows[np.arange(len(planes)), :, tops, lefts]


def draw_region(size: Size, scale: Sequence[float], ratio: Sequence[float], attempts: int = _ATTEMPTS) -> Box:
    """A box with a random share of the area and a random width-to-height ratio; failing that, a central one."""
    height, width = size
    for _ in range(attempts):
        area, aspect = _draw_shape(size, scale, ratio)
        new_height, new_width = round(math.sqrt(area / aspect)), round(math.sqrt(area * aspect))
        if 0 < new_height <= height and 0 < new_width <= width:
            return (
                draw_integer(0, height - new_height + 1),
                draw_integer(0, width - new_width + 1),
                new_height,
                new_width,
            )
    new_height = round(width / min(ratio)) if width / height < min(ratio) else height
    new_width = round(height * max(ratio)) if width / height > max(ratio) else width
    return (height - new_height) // 2, (width - new_width) // 2, new_height, new_width


def _draw_shape(size: Size, scale: Sequence[float], ratio: Sequence[float]) -> tuple[float, float]:
    return size[0] * size[1] * draw_uniform(*scale), math.exp(draw_uniform(*map(math.log, ratio)))


class RandomResizedCrop(Transform):
    """A region with a random share of the area (`scale`) and shape (`ratio`), resized to `size`."""

    def __init__(
        self,
        size: Extent,
        scale: Sequence[float] = (0.08, 1.0),
        ratio: Sequence[float] = (3 / 4, 4 / 3),
        interpolation: str = "bilinear",
        antialias: bool = True,
    ) -> None:
        self.size, self.scale, self.ratio = pair(size), scale, ratio
        self.interpolation, self.antialias = interpolation, antialias

    def draw(self, dimensions: Dimensions) -> Box:
        return draw_region(dimensions[1:], self.scale, self.ratio)

    def perform(self, image: PictureT, choice: Box) -> PictureT:
        return functional.resized_crop(image, *choice, self.size, self.interpolation, self.antialias)


class RandomHorizontalFlip(Sometimes):
    """Swaps left and right with probability `p`."""

    _batched = True

    def _change(self, image: PictureT) -> PictureT:
        return functional.hflip(image)

    def _apply_to_batch(self, planes: np.ndarray, choices: Sequence[bool]) -> np.ndarray:
        return _flip_some(planes, choices, -1)


class RandomVerticalFlip(Sometimes):
    """Swaps top and bottom with probability `p`."""

    _batched = True

    def _change(self, image: PictureT) -> PictureT:
        return functional.vflip(image)

    def _apply_to_batch(self, planes: np.ndarray, choices: Sequence[bool]) -> np.ndarray:
        return _flip_some(planes, choices, -2)


def _flip_some(planes: np.ndarray, choices: Sequence[bool], axis: int) -> np.ndarray:
    return np.where(np.reshape(choices, (-1, 1, 1, 1)), np.flip(planes, axis), planes)


class RandomRotation(Transform):
    """By an angle within `degrees`: one number for each way, or (low, high)."""

    def __init__(
        self,
        degrees: Span,
        interpolation: str = "nearest",
        expand: bool = False,
        center: Sequence[float] | None = None,
        fill: Levels | None = 0,
    ) -> None:
        self.degrees = list(range_about(degrees, "degrees"))
        self.interpolation, self.expand, self.center, self.fill = interpolation, expand, center, fill

    def draw(self, dimensions: Dimensions) -> float:
        return draw_uniform(*self.degrees)

    def perform(self, image: PictureT, choice: float) -> PictureT:
        return functional.rotate(image, choice, self.interpolation, self.expand, self.center, self.fill)


def draw_affine(
    degrees: Sequence[float],
    translate: Sequence[float] | None,
    scale: Sequence[float] | None,
    shear: Sequence[float] | None,
    size: Size,
) -> Affine:
    """The angle, shift, scale and shear for `functional.affine`."""
    angle = draw_uniform(*degrees)
    reach = () if translate is None else (translate[0] * size[1], translate[1] * size[0])
    across, down = [round(draw_uniform(-most, most)) for most in reach] or (0, 0)
    factor = 1.0 if scale is None else draw_uniform(*scale)
    slant_x, slant_y = (draw_uniform(*shear[at : at + 2]) if shear and len(shear) > at else 0.0 for at in (0, 2))
    return angle, (across, down), factor, (slant_x, slant_y)


class RandomAffine(Transform):
    """`translate` is the largest shift, as shares of (width, height). `shear` may hold a second range, for y."""

    def __init__(
        self,
        degrees: Span,
        translate: Sequence[float] | None = None,
        scale: Sequence[float] | None = None,
        shear: Span | None = None,
        interpolation: str = "nearest",
        fill: Levels | None = 0,
        center: Sequence[float] | None = None,
    ) -> None:
        if translate is not None and not all(0 <= share <= 1 for share in translate):
            raise ValueError(f"translate holds shares of the width and height, from 0 to 1, not {translate}.")
        self.degrees, self.translate, self.scale = list(range_about(degrees, "degrees")), translate, scale
        if shear is not None:
            shear = [
                float(angle) for angle in (np.ravel(shear) if np.size(shear) == 4 else range_about(shear, "shear"))
            ]
        self.shear, self.interpolation, self.fill, self.center = shear, interpolation, fill, center

    def draw(self, dimensions: Dimensions) -> Affine:
        return draw_affine(self.degrees, self.translate, self.scale, self.shear, dimensions[1:])

    def perform(self, image: PictureT, choice: Affine) -> PictureT:
        angle, shift, scale, shear = choice
        return functional.affine(image, angle, shift, scale, shear, self.interpolation, self.fill, self.center)


def draw_corners(width: int, height: int, distortion: float) -> tuple[list[list[int]], list[list[int]]]:
    """The corners, clockwise from the top left, and a place further in for each."""

    def inward(length: int, far: bool) -> int:
        reach = int(distortion * (length // 2))
        return draw_integer(length - reach - 1, length) if far else draw_integer(0, reach + 1)

    corners = [(False, False), (True, False), (True, True), (False, True)]
    sources = [[(width - 1) * right, (height - 1) * low] for right, low in corners]
    return sources, [[inward(width, right), inward(height, low)] for right, low in corners]


class RandomPerspective(Sometimes):
    """With probability `p`, moves each corner inwards by up to `distortion_scale` of the way to the middle."""

    def __init__(
        self, distortion_scale: float = 0.5, p: float = 0.5, interpolation: str = "bilinear", fill: Levels | None = 0
    ) -> None:
        super().__init__(p)
        self.distortion_scale, self.interpolation, self.fill = distortion_scale, interpolation, fill

    def draw(self, dimensions: Dimensions) -> Any:
        return super().draw(dimensions) and draw_corners(dimensions[2], dimensions[1], self.distortion_scale)

    def perform(self, image: PictureT, choice: Any) -> PictureT:
        return functional.perspective(image, choice[0], choice[1], self.interpolation, self.fill) if choice else image


class RandomErasing(Sometimes):
    """With probability `p`, covers a rectangle with `value`: a number, one for each channel, or "random" noise."""

    attempts = _ATTEMPTS  # to find a rectangle that fits

    def __init__(
        self,
        p: float = 0.5,
        scale: Sequence[float] = (0.02, 0.33),
        ratio: Sequence[float] = (0.3, 3.3),
        value: Levels | str = 0,
    ) -> None:
        super().__init__(p)
        if isinstance(value, str) and value != "random":
            raise ValueError(f"value is a number, one for each channel, or 'random', not {value!r}.")
        self.scale, self.ratio, self.value = scale, ratio, value

    def draw(self, dimensions: Dimensions) -> Any:
        return self.draw_patch(dimensions) if super().draw(dimensions) else None

    def draw_patch(self, dimensions: Dimensions) -> Any:
        """Top, left, height, width and the value; or None if no rectangle fits."""
        channels, full_height, full_width = dimensions
        for _ in range(self.attempts):
            area, aspect = _draw_shape(dimensions[1:], self.scale, self.ratio)
            height, width = round(math.sqrt(area * aspect)), round(math.sqrt(area / aspect))
            if height < full_height and width < full_width:
                noisy = isinstance(self.value, str)
                value = default_generator().normal((channels, height, width), dtypes.float32) if noisy else self.value
                return *draw_box((full_height, full_width), (height, width)), value
        return None

    def perform(self, image: PictureT, choice: Any) -> PictureT:
        return functional.erase(image, *choice) if choice else image
