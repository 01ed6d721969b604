"""Transforms that draw no random numbers."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from pangrad import ops
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.paddle.vision.transforms._base import BaseTransform
from pangrad.dialects.paddle.vision.transforms.functional import (
    Colour,
    Picture,
    Size,
    center_crop,
    normalize,
    pad,
    resize,
    to_grayscale,
    to_tensor,
)


class ToTensor(BaseTransform):
    """Turns a picture into a tensor of (channels, height, width), with 8-bit pixels scaled to lie from 0 to 1."""

    def __init__(self, data_format: str = "CHW", keys: Sequence[str] | None = None) -> None:
        super().__init__(keys)
        self.data_format = data_format

    def _apply_image(self, img: Picture) -> Picture:
        return to_tensor(img, self.data_format)


class Transpose(BaseTransform):
    """Reorders the axes of a picture: by default, puts the channels first."""

    def __init__(self, order: Sequence[int] = (2, 0, 1), keys: Sequence[str] | None = None) -> None:
        super().__init__(keys)
        self.order = order

    def _apply_image(self, img: Picture) -> Picture:
        if isinstance(img, BaseTensor):
            return ops.permute_dims(img, tuple(self.order))
        return np.atleast_3d(np.asarray(img)).transpose(self.order)


class Normalize(BaseTransform):
    """Subtracts `mean` from each channel and divides by `std`. It doesn't divide by 255.

    A single number stands for three channels.
    """

    def __init__(
        self,
        mean: float | Sequence[float] = 0.0,
        std: float | Sequence[float] = 1.0,
        data_format: str = "CHW",
        to_rgb: bool = False,
        keys: Sequence[str] | None = None,
    ) -> None:
        super().__init__(keys)
        self.mean, self.std = (
            [float(values)] * 3 if isinstance(values, int | float | np.number) else values for values in (mean, std)
        )
        self.data_format, self.to_rgb = data_format, to_rgb

    def _apply_image(self, img: Picture) -> Picture:
        return normalize(img, self.mean, self.std, self.data_format, self.to_rgb)


class Resize(BaseTransform):
    """Resizes to (height, width); or, for one number, makes the shorter side that long."""

    def __init__(self, size: Size, interpolation: str = "bilinear", keys: Sequence[str] | None = None) -> None:
        super().__init__(keys)
        self.size, self.interpolation = size, interpolation

    def _apply_image(self, img: Picture) -> Picture:
        return resize(img, self.size, self.interpolation)


class CenterCrop(BaseTransform):
    """Keeps the box of `size` in the middle."""

    _older_settings = staticmethod(lambda older: {"size": older.size})

    def __init__(self, size: Size, keys: Sequence[str] | None = None) -> None:
        super().__init__(keys)
        self.size = size

    def _apply_image(self, img: Picture) -> Picture:
        return center_crop(img, self.size)


class Pad(BaseTransform):
    """Adds a border: one width, two, or (left, top, right, bottom)."""

    def __init__(
        self, padding: Size, fill: Colour = 0, padding_mode: str = "constant", keys: Sequence[str] | None = None
    ) -> None:
        super().__init__(keys)
        self.padding, self.fill, self.padding_mode = padding, fill, padding_mode

    def _apply_image(self, img: Picture) -> Picture:
        return pad(img, self.padding, self.fill, self.padding_mode)


class Grayscale(BaseTransform):
    """Turns colours into shades of grey."""

    _older_settings = staticmethod(lambda older: {"num_output_channels": older.num_output_channels})

    def __init__(self, num_output_channels: int = 1, keys: Sequence[str] | None = None) -> None:
        super().__init__(keys)
        self.num_output_channels = num_output_channels

    def _apply_image(self, img: Picture) -> Picture:
        return to_grayscale(img, self.num_output_channels)
