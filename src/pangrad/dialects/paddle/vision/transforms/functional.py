"""Transforms of PIL images, (height, width, channels) arrays and (channels, height, width) tensors."""

from __future__ import annotations

from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.paddle import _tensor
from pangrad.dialects.paddle.nn.functional._windows import channels_last
from pangrad.vision.transforms import functional as engine

__all__ = [
    "adjust_brightness", "adjust_contrast", "adjust_hue", "adjust_saturation", "affine", "center_crop", "crop", "erase",
    "hflip", "normalize", "pad", "resize", "rotate", "to_grayscale", "to_tensor", "vflip",
]  # fmt: skip


def _channels_last(data_format: str) -> bool:
    return channels_last(f"N{data_format}")


def to_tensor(pic: Any, data_format: str = "CHW") -> Any:
    """Only 8-bit pixels are scaled to [0, 1]."""
    if isinstance(pic, BaseTensor):
        return ops.moveaxis(pic, 0, -1) if _channels_last(data_format) else pic
    pixels = np.atleast_3d(pic)
    if pixels.dtype == np.uint8 or pixels.dtype == bool:
        pixels = pixels.astype(np.float32) / (255 if pixels.dtype == np.uint8 else 1)
    arranged = pixels if _channels_last(data_format) else pixels.transpose(2, 0, 1)
    return _tensor.to_tensor(np.ascontiguousarray(arranged), place="cpu")


def normalize(img: Any, mean: Any, std: Any, data_format: str = "CHW", to_rgb: bool = False) -> Any:
    """(img - mean) / std, broadcast as it stands: a grey picture gains a channel for each mean."""
    shape = (-1,) if _channels_last(data_format) else (-1, 1, 1)
    mean, std = (np.asarray(values, np.float32).reshape(shape) for values in (mean, std))
    if not isinstance(img, BaseTensor):
        img = img if isinstance(img, np.ndarray) else np.asarray(img, np.float32)
        img = img[..., ::-1] if to_rgb else img
    return (img - mean) / std


def resize(img: Any, size: Any, interpolation: str = "bilinear") -> Any:
    return engine.resize(img, size, interpolation, antialias=not isinstance(img, np.ndarray | BaseTensor))


def pad(img: Any, padding: Any, fill: Any = 0, padding_mode: str = "constant") -> Any:
    if isinstance(fill, int) and getattr(img, "mode", None) == "RGB":  # Pillow's packed colour, with red lowest
        fill = tuple(fill.to_bytes(3, "little"))
    return engine.pad(img, padding, fill, padding_mode)


def crop(img: Any, top: int, left: int, height: int, width: int) -> Any:
    return engine.crop(img, top, left, height, width)


def center_crop(img: Any, output_size: Any) -> Any:
    return engine.center_crop(img, output_size)


def hflip(img: Any) -> Any:
    return engine.hflip(img)


def vflip(img: Any) -> Any:
    return engine.vflip(img)


def rotate(
    img: Any, angle: float, interpolation: str = "nearest", expand: bool = False, center: Any = None, fill: Any = 0
) -> Any:
    return engine.rotate(img, angle, interpolation, expand, center, fill)


def affine(
    img: Any,
    angle: float,
    translate: Any,
    scale: float,
    shear: Any,
    interpolation: str = "nearest",
    fill: Any = 0,
    center: Any = None,
) -> Any:
    return engine.affine(img, angle, translate, scale, shear, interpolation, fill, center)


def erase(img: Any, i: int, j: int, h: int, w: int, v: Any) -> Any:
    return engine.erase(img, i, j, h, w, v)


def to_grayscale(img: Any, num_output_channels: int = 1) -> Any:
    return engine.to_grayscale(img, num_output_channels)


def adjust_brightness(img: Any, brightness_factor: float) -> Any:
    return engine.adjust_brightness(img, brightness_factor)


def adjust_contrast(img: Any, contrast_factor: float) -> Any:
    return engine.adjust_contrast(img, contrast_factor)


def adjust_saturation(img: Any, saturation_factor: float) -> Any:
    return engine.adjust_saturation(img, saturation_factor)


def adjust_hue(img: Any, hue_factor: float) -> Any:
    return engine.adjust_hue(img, hue_factor)
