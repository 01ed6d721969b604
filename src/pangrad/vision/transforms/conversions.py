"""Transforms between kinds of image and scales of pixel."""

from __future__ import annotations

from typing import Any, ClassVar

import numpy as np
from PIL import Image

from pangrad.api.tensor import Tensor
from pangrad.core.host import adopt
from pangrad.core.tensor import BaseTensor
from pangrad.vision.images import Picture, PictureT, planes_of, to_image, unit_range
from pangrad.vision.transforms import colour, functional
from pangrad.vision.transforms.base import Transform
from pangrad.vision.transforms.planes import Levels


class ToTensor(Transform):
    """A PIL image or a (height, width[, channels]) array as a floating (channels, height, width) tensor.

    8-bit and 16-bit pixels are scaled to [0, 1]. Others keep their values.
    """

    _tensor_class: ClassVar[type[BaseTensor]] = Tensor

    def perform(self, image: Picture, choice: None) -> Any:
        return adopt(self._values(planes_of(image)), self._tensor_class)

    def _values(self, planes: np.ndarray) -> np.ndarray:
        return unit_range(planes)


class ToPILImage(Transform):
    """A tensor or an array as a PIL image. Floats from 0 to 1 become 8-bit pixels, unless `mode` is "F"."""

    def __init__(self, mode: str | None = None) -> None:
        self.mode = mode

    def perform(self, image: Picture, choice: None) -> Image.Image:
        return to_image(image, self.mode)


class Normalize(Transform):
    """(image - mean) / std, each a number or one for each channel."""

    def __init__(self, mean: Levels, std: Levels) -> None:
        self.mean, self.std = mean, std

    def perform(self, image: PictureT, choice: None) -> PictureT:
        return functional.normalize(image, self.mean, self.std)

    def _apply_to_values(self, values: np.ndarray) -> np.ndarray:
        return colour.normalize(values, self.mean, self.std)
