"""Transforms of pictures. With `keys`, one takes a tuple, and changes each "image" in it in the same way."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from pangrad.core.tensor import BaseTensor
from pangrad.dialects.declare import paths
from pangrad.dialects.paddle.vision.transforms import functional
from pangrad.dialects.paddle.vision.transforms._base import BaseTransform, Compose
from pangrad.dialects.paddle.vision.transforms._random import (
    BrightnessTransform,
    ColorJitter,
    ContrastTransform,
    HueTransform,
    RandomAffine,
    RandomCrop,
    RandomErasing,
    RandomHorizontalFlip,
    RandomPerspective,
    RandomResizedCrop,
    RandomRotation,
    RandomVerticalFlip,
    SaturationTransform,
)
from pangrad.dialects.paddle.vision.transforms.functional import (
    adjust_brightness,
    adjust_contrast,
    adjust_hue,
    adjust_saturation,
    affine,
    center_crop,
    crop,
    erase,
    hflip,
    normalize,
    pad,
    resize,
    rotate,
    to_grayscale,
    to_tensor,
    vflip,
)

paths(__name__, {"transforms": "."})


class ToTensor(BaseTransform):
    def __init__(self, data_format: str = "CHW", keys: Any = None) -> None:
        super().__init__(keys)
        self.data_format = data_format

    def _apply_image(self, img: Any) -> Any:
        return to_tensor(img, self.data_format)


class Transpose(BaseTransform):
    def __init__(self, order: Sequence[int] = (2, 0, 1), keys: Any = None) -> None:
        super().__init__(keys)
        self.order = order

    def _apply_image(self, img: Any) -> Any:
        return (img if isinstance(img, BaseTensor) else np.atleast_3d(img)).transpose(self.order)  # type: ignore[union-attr]


class Normalize(BaseTransform):
    """A single number stands for three channels."""

    def __init__(
        self, mean: Any = 0.0, std: Any = 1.0, data_format: str = "CHW", to_rgb: bool = False, keys: Any = None
    ) -> None:
        super().__init__(keys)
        self.mean, self.std = ([values] * 3 if np.isscalar(values) else values for values in (mean, std))
        self.data_format, self.to_rgb = data_format, to_rgb

    def _apply_image(self, img: Any) -> Any:
        return normalize(img, self.mean, self.std, self.data_format, self.to_rgb)


class Resize(BaseTransform):
    def __init__(self, size: Any, interpolation: str = "bilinear", keys: Any = None) -> None:
        super().__init__(keys)
        self.size, self.interpolation = size, interpolation

    def _apply_image(self, img: Any) -> Any:
        return resize(img, self.size, self.interpolation)


class CenterCrop(BaseTransform):
    def __init__(self, size: Any, keys: Any = None) -> None:
        super().__init__(keys)
        self.size = size

    def _apply_image(self, img: Any) -> Any:
        return center_crop(img, self.size)


class Pad(BaseTransform):
    def __init__(self, padding: Any, fill: Any = 0, padding_mode: str = "constant", keys: Any = None) -> None:
        super().__init__(keys)
        self.padding, self.fill, self.padding_mode = padding, fill, padding_mode

    def _apply_image(self, img: Any) -> Any:
        return pad(img, self.padding, self.fill, self.padding_mode)


class Grayscale(BaseTransform):
    def __init__(self, num_output_channels: int = 1, keys: Any = None) -> None:
        super().__init__(keys)
        self.num_output_channels = num_output_channels

    def _apply_image(self, img: Any) -> Any:
        return to_grayscale(img, self.num_output_channels)


__all__ = [
    *functional.__all__,
    *(
        name
        for name, value in list(globals().items())
        if getattr(value, "__module__", "").startswith(__name__) and name[0].isupper()
    ),
]
