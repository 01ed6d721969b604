"""Transforms of PIL images, (height, width, channels) arrays and (channels, height, width) tensors."""

from __future__ import annotations

from typing import Any

import numpy as np
from PIL import Image, ImageOps

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.paddle import _tensor
from pangrad.dialects.paddle.nn.functional._common import interpolate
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
    if pixels.dtype == np.uint8:
        pixels = pixels.astype(np.float32) / 255
    elif pixels.dtype == bool and isinstance(pic, Image.Image):
        pixels = pixels.astype(np.float32)
    elif pixels.dtype.name == "uint16":
        pixels = pixels.astype(np.int32)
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
    if isinstance(img, BaseTensor) and img._spec.rank == 3 and dtypes.is_floating(img._spec.dtype):
        new = engine.resized_size(engine.dimensions(img)[1:], size)
        return ops.squeeze(interpolate(ops.expand_dims(img, 0), new, mode=interpolation), 0)
    return engine.resize(img, size, interpolation, antialias=isinstance(img, Image.Image))


def pad(img: Any, padding: Any, fill: Any = 0, padding_mode: str = "constant") -> Any:
    if isinstance(img, Image.Image) and padding_mode == "constant" and isinstance(fill, int):
        return ImageOps.expand(img, engine.sides_of(padding), fill)  # a packed colour, with the first channel lowest
    return engine.pad(img, padding, fill, padding_mode)


def crop(img: Any, top: int, left: int, height: int, width: int) -> Any:
    """Only a PIL image is padded where the box reaches past its far edges."""
    if not isinstance(img, Image.Image):
        _, rows, columns = engine.dimensions(img)
        height, width = min(height, rows - top), min(width, columns - left)
    return engine.crop(img, top, left, height, width)


def center_crop(img: Any, output_size: Any) -> Any:
    (_, rows, columns), (height, width) = engine.dimensions(img), engine.pair(output_size)
    return engine.crop(img, round((rows - height) / 2), round((columns - width) / 2), height, width)


def hflip(img: Any) -> Any:
    return engine.hflip(img)


def vflip(img: Any) -> Any:
    return engine.vflip(img)


def rotate(
    img: Any, angle: float, interpolation: str = "nearest", expand: bool = False, center: Any = None, fill: Any = 0
) -> Any:
    if isinstance(fill, int) and getattr(img, "mode", None) == "RGBA":
        fill = (fill, fill, fill, 255)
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


def erase(img: Any, i: int, j: int, h: int, w: int, v: Any, inplace: bool = False) -> Any:
    """`v` is laid out as the image is. A PIL image is never changed in place."""
    if isinstance(img, BaseTensor):
        erased = img if inplace else ops.copy(img)
        erased[..., i : i + h, j : j + w] = v  # type: ignore[index]
        return erased
    pixels = img if inplace and isinstance(img, np.ndarray) else np.array(img)
    np.atleast_3d(pixels)[i : i + h, j : j + w] = np.expand_dims(v, -1) if np.ndim(v) == pixels.ndim == 2 else v
    return pixels if isinstance(img, np.ndarray) else engine.to_image(pixels, img.mode)


def to_grayscale(img: Any, num_output_channels: int = 1) -> Any:
    return engine.to_grayscale(img, num_output_channels)


def adjust_brightness(img: Any, brightness_factor: float) -> Any:
    return engine.adjust_brightness(img, brightness_factor)


def adjust_contrast(img: Any, contrast_factor: float) -> Any:
    if isinstance(img, np.ndarray) and img.dtype == np.uint8:  # about a fixed grey, not the picture's mean
        return np.clip((img - 74.0) * contrast_factor + 74, 0, 255).astype(np.uint8)
    return engine.adjust_contrast(img, contrast_factor)


def adjust_saturation(img: Any, saturation_factor: float) -> Any:
    return engine.adjust_saturation(img, saturation_factor)


def adjust_hue(img: Any, hue_factor: float) -> Any:
    return engine.adjust_hue(img, hue_factor)
