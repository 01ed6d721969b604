"""Random transforms. They draw from Python's and NumPy's streams, in Paddle's order, so those seeds repeat them."""

from __future__ import annotations

import math
import random
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pangrad import ops
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.paddle.vision.transforms import functional
from pangrad.dialects.paddle.vision.transforms._base import BaseTransform
from pangrad.vision import transforms as engine
from pangrad.vision.transforms.functional import dimensions, sides_of

if TYPE_CHECKING:
    from pangrad.dialects.paddle.vision.transforms.functional import Colour, Size, Span
    from pangrad.vision.images import Picture, PictureT

_ATTEMPTS = 10


class _Drawn(BaseTransform):
    """One draw serves all the images of a call. The engine's transform checks the settings, and keeps them."""

    _older_settings = staticmethod(lambda older: {"_settings": older, "inplace": False})

    def __init__(self, settings: Any, keys: Sequence[str] | None) -> None:
        super().__init__(keys)
        self._settings = settings

    def _draw(self, height: int, width: int, image: Picture) -> object:
        raise NotImplementedError

    def _get_params(self, inputs: tuple[Picture, ...]) -> object:
        image = inputs[self.keys.index("image")]
        return self._draw(*dimensions(image)[1:], image)


def _shapes(area: int, scale: Sequence[float], ratio: Sequence[float]) -> Iterator[tuple[int, int]]:
    """Tries at two sides, with a random share of the area and a random ratio of the first to the second."""
    for _ in range(_ATTEMPTS):
        share, aspect = np.random.uniform(scale[0], scale[1]) * area, math.exp(np.random.uniform(*np.log(ratio)))
        yield round(math.sqrt(share * aspect)), round(math.sqrt(share / aspect))


class RandomCrop(_Drawn):
    """Keeps a box of `size` at a random place, after any `padding`."""

    def __init__(
        self,
        size: Size,
        padding: Size | None = None,
        pad_if_needed: bool = False,
        fill: Colour = 0,
        padding_mode: str = "constant",
        keys: Sequence[str] | None = None,
    ) -> None:
        super().__init__(engine.RandomCrop(size, padding, pad_if_needed, fill, padding_mode), keys)

    def _draw(self, height: int, width: int, image: Picture) -> object:
        settings = self._settings
        paddings = [sides_of(settings.padding)] if settings.padding else []
        left, top, right, bottom = sides_of(settings.padding or 0)
        spare = [height + top + bottom - settings.size[0], width + left + right - settings.size[1]]
        if min(spare) < 0:
            if not settings.pad_if_needed:
                raise ValueError(f"Can't crop {settings.size} from {(height, width)}. Resize it, or set pad_if_needed.")
            paddings.append(sides_of((max(-spare[1], 0), max(-spare[0], 0))))
        return paddings, [random.randint(0, abs(room)) for room in spare] if any(spare) else [0, 0]

    def _apply_image(self, img: PictureT) -> PictureT:
        paddings, corner = self.params
        for sides in paddings:
            img = functional.pad(img, sides, self._settings.fill, self._settings.padding_mode)
        return functional.crop(img, *corner, *self._settings.size)


class RandomResizedCrop(_Drawn):
    """Keeps a box of a random area and shape, resized to `size`."""

    def __init__(
        self,
        size: Size,
        scale: Sequence[float] = (0.08, 1.0),
        ratio: Sequence[float] = (3 / 4, 4 / 3),
        interpolation: str = "bilinear",
        keys: Sequence[str] | None = None,
    ) -> None:
        super().__init__(engine.RandomResizedCrop(size, scale, ratio, interpolation), keys)

    def _draw(self, height: int, width: int, image: Picture) -> tuple[int, int, int, int]:
        ratio = self._settings.ratio
        for across, down in _shapes(height * width, self._settings.scale, ratio):
            if 0 < down <= height and 0 < across <= width:
                return random.randint(0, height - down), random.randint(0, width - across), down, across
        down, across = min(height, round(width / min(ratio))), min(width, round(height * max(ratio)))
        return (height - down) // 2, (width - across) // 2, down, across

    def _apply_image(self, img: PictureT) -> PictureT:
        return functional.resize(functional.crop(img, *self.params), self._settings.size, self._settings.interpolation)


class _Flip(BaseTransform):
    _older_settings = staticmethod(lambda older: {"prob": older.p})

    def __init__(self, prob: float = 0.5, keys: Sequence[str] | None = None) -> None:
        if not 0 <= prob <= 1:
            raise ValueError(f"{type(self).__name__} needs a probability from 0 to 1, not {prob}.")
        super().__init__(keys)
        self.prob = prob

    def _get_params(self, inputs: tuple[Picture, ...]) -> bool:
        return random.random() < self.prob


class RandomHorizontalFlip(_Flip):
    """Mirrors left to right with the probability `prob`."""

    def _apply_image(self, img: PictureT) -> PictureT:
        return functional.hflip(img) if self.params else img


class RandomVerticalFlip(_Flip):
    """Mirrors top to bottom with the probability `prob`."""

    def _apply_image(self, img: PictureT) -> PictureT:
        return functional.vflip(img) if self.params else img


class RandomRotation(_Drawn):
    """Turns by a random angle within `degrees`."""

    def __init__(
        self,
        degrees: Span,
        interpolation: str = "nearest",
        expand: bool = False,
        center: Sequence[float] | None = None,
        fill: Colour = 0,
        keys: Sequence[str] | None = None,
    ) -> None:
        super().__init__(engine.RandomRotation(degrees, interpolation, expand, center, fill), keys)

    def _draw(self, height: int, width: int, image: Picture) -> float:
        return random.uniform(*self._settings.degrees)

    def _apply_image(self, img: PictureT) -> PictureT:
        given = self._settings
        return functional.rotate(img, self.params, given.interpolation, given.expand, given.center, given.fill)


class RandomAffine(_Drawn):
    """Turns, moves, scales and shears at random."""

    def __init__(
        self,
        degrees: Span,
        translate: Sequence[float] | None = None,
        scale: Sequence[float] | None = None,
        shear: Span | None = None,
        interpolation: str = "nearest",
        fill: Colour = 0,
        center: Sequence[float] | None = None,
        keys: Sequence[str] | None = None,
    ) -> None:
        super().__init__(engine.RandomAffine(degrees, translate, scale, shear, interpolation, fill, center), keys)

    def _draw(self, height: int, width: int, image: Picture) -> object:
        given = self._settings
        angle = random.uniform(*given.degrees)
        reach = () if given.translate is None else np.multiply(given.translate, (width, height))
        shift = [int(random.uniform(-most, most)) for most in reach] or [0, 0]
        scale = 1.0 if given.scale is None else random.uniform(*given.scale)
        shear = [random.uniform(*bounds) for bounds in np.reshape(given.shear or (), (-1, 2))]
        return angle, shift, scale, [*shear, 0.0, 0.0][:2]

    def _apply_image(self, img: PictureT) -> PictureT:
        return self._settings.perform(img, self.params)


class RandomPerspective(_Drawn):
    """Moves the corners inwards at random, with the probability `prob`."""

    def __init__(
        self,
        prob: float = 0.5,
        distortion_scale: float = 0.5,
        interpolation: str = "nearest",
        fill: Colour = 0,
        keys: Sequence[str] | None = None,
    ) -> None:
        super().__init__(engine.RandomPerspective(distortion_scale, prob, interpolation, fill), keys)

    def _draw(self, height: int, width: int, image: Picture) -> object:
        def inward(place: int, length: int) -> int:
            reach = int(self._settings.distortion_scale * (length // 2)) + 1
            return int(random.uniform(length - reach, length) if place else random.uniform(0, reach))

        if random.random() >= self._settings.p:
            return None
        corners = [[0, 0], [width - 1, 0], [width - 1, height - 1], [0, height - 1]]
        return corners, [[inward(x, width), inward(y, height)] for x, y in corners]

    def _apply_image(self, img: PictureT) -> PictureT:
        return self._settings.perform(img, self.params)


class RandomErasing(_Drawn):
    """Fills a random box with `value`, with the probability `prob`."""

    def __init__(
        self,
        prob: float = 0.5,
        scale: Sequence[float] = (0.02, 0.33),
        ratio: Sequence[float] = (0.3, 3.3),
        value: Colour | str = 0,
        inplace: bool = False,
        keys: Sequence[str] | None = None,
    ) -> None:
        super().__init__(engine.RandomErasing(prob, scale, ratio, value), keys)
        self.inplace = inplace

    def _draw(self, height: int, width: int, image: Picture) -> object:
        if random.random() >= self._settings.p:
            return None
        for down, across in _shapes(height * width, self._settings.scale, self._settings.ratio):
            if down < height and across < width:
                patch = self._patch(image, down, across)
                top, left = np.random.randint(height - down + 1), np.random.randint(width - across + 1)
                return top, left, down, across, patch, self.inplace
        return None

    def _patch(self, image: Picture, height: int, width: int) -> BaseTensor | np.ndarray:
        value, channels = self._settings.value, dimensions(image)[0]
        if isinstance(image, BaseTensor):
            noisy = isinstance(value, str)
            return ops.random.normal((channels, height, width)) if noisy else np.reshape(value, (-1, 1, 1))
        return np.random.normal(size=(height, width, channels)) * 255 if isinstance(value, str) else np.ravel(value)

    def _apply_image(self, img: PictureT) -> PictureT:
        return img if self.params is None else functional.erase(img, *self.params)


_ADJUSTMENTS = {
    "brightness": functional.adjust_brightness,
    "contrast": functional.adjust_contrast,
    "saturation": functional.adjust_saturation,
    "hue": functional.adjust_hue,
}


class ColorJitter(_Drawn):
    """Changes brightness, contrast, saturation and hue at random, in a random order."""

    _adjusted: tuple[str, ...] = tuple(_ADJUSTMENTS)

    def __init__(
        self,
        brightness: Span = 0,
        contrast: Span = 0,
        saturation: Span = 0,
        hue: Span = 0,
        keys: Sequence[str] | None = None,
    ) -> None:
        super().__init__(engine.ColorJitter(brightness, contrast, saturation, hue), keys)

    def _draw(self, height: int, width: int, image: Picture) -> list[tuple[str, float]]:
        order = list(self._adjusted)
        random.shuffle(order)
        return [(name, random.uniform(*bounds)) for name in order if (bounds := getattr(self._settings, name))]

    def _apply_image(self, img: PictureT) -> PictureT:
        for name, factor in self.params:
            img = _ADJUSTMENTS[name](img, factor)
        return img


class _OneAdjustment(ColorJitter):
    def __init__(self, value: Span, keys: Sequence[str] | None = None) -> None:
        super().__init__(**{self._adjusted[0]: value}, keys=keys)


class BrightnessTransform(_OneAdjustment):
    """Multiplies the brightness by a random factor within `value` of 1."""

    _adjusted = ("brightness",)


class ContrastTransform(_OneAdjustment):
    """Multiplies the contrast by a random factor within `value` of 1."""

    _adjusted = ("contrast",)


class SaturationTransform(_OneAdjustment):
    """Multiplies the saturation by a random factor within `value` of 1."""

    _adjusted = ("saturation",)


class HueTransform(_OneAdjustment):
    """Shifts the hue by a random share of the colour wheel, of at most `value`."""

    _adjusted = ("hue",)
