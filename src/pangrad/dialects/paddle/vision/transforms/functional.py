"""Transforms of PIL images, (height, width, channels) arrays and (channels, height, width) tensors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from PIL import Image, ImageOps

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.kit import public
from pangrad.dialects.paddle import _tensor
from pangrad.dialects.paddle.nn.functional._images import interpolate
from pangrad.dialects.paddle.nn.functional._layouts import channels_last
from pangrad.vision.images import Picture, PictureT
from pangrad.vision.transforms import functional as engine
from pangrad.vision.transforms.planes import in_kind_of

if TYPE_CHECKING:
    pass

__all__ = [
    "adjust_brightness", "adjust_contrast", "adjust_hue", "adjust_saturation", "affine", "center_crop", "crop", "erase",
    "hflip", "normalize", "pad", "perspective", "resize", "rotate", "to_grayscale", "to_tensor", "vflip",
]  # fmt: skip


Span: TypeAlias = float | Sequence[float]  # the least and the most, or how far to go either way
Colour: TypeAlias = float | Sequence[float]
Size: TypeAlias = int | Sequence[int]


def _channels_last(data_format: str) -> bool:
    return channels_last(f"N{data_format}")


@public
def to_tensor(pic: Picture, data_format: str = "CHW") -> _tensor.Tensor:
    """A picture as a tensor. Only 8-bit pixels are scaled to [0, 1]."""
    if isinstance(pic, _tensor.Tensor):
        return ops.moveaxis(pic, 0, -1) if _channels_last(data_format) else pic
    pixels = np.atleast_3d(np.asarray(pic))
    if pixels.dtype == np.uint8:
        pixels = pixels.astype(np.float32) / 255
    elif pixels.dtype == bool and isinstance(pic, Image.Image):
        pixels = pixels.astype(np.float32)
    elif pixels.dtype.name == "uint16":
        pixels = pixels.astype(np.int32)
    arranged = pixels if _channels_last(data_format) else pixels.transpose(2, 0, 1)
    return _tensor.to_tensor(np.ascontiguousarray(arranged), place="cpu")


@public
def normalize(
    img: Picture,
    mean: float | Sequence[float],
    std: float | Sequence[float],
    data_format: str = "CHW",
    to_rgb: bool = False,
) -> Any:
    """(img - mean) / std, broadcast as it stands: a grey picture gains a channel for each mean."""
    shape = (-1,) if _channels_last(data_format) else (-1, 1, 1)
    centre, spread = (np.asarray(values, np.float32).reshape(shape) for values in (mean, std))
    if isinstance(img, BaseTensor):
        return (img - centre) / spread
    pixels = img if isinstance(img, np.ndarray) else np.asarray(img, np.float32)
    return ((pixels[..., ::-1] if to_rgb else pixels) - centre) / spread


@public
def resize(img: PictureT, size: Size, interpolation: str = "bilinear") -> PictureT:
    """To (height, width); or, for one number, with the shorter side that long."""
    if isinstance(img, _tensor.Tensor) and ops.ndim(img) == 3 and dtypes.is_floating(ops.dtype(img)):
        new = engine.resized_size(engine.dimensions(img)[1:], size)
        return in_kind_of(img, ops.squeeze(interpolate(ops.expand_dims(img, 0), new, mode=interpolation), 0))
    return engine.resize(img, size, interpolation, antialias=isinstance(img, Image.Image))


@public
def pad(img: PictureT, padding: Size, fill: Colour = 0, padding_mode: str = "constant") -> PictureT:
    """With a border: one width, two, or (left, top, right, bottom)."""
    if isinstance(img, Image.Image) and padding_mode == "constant" and isinstance(fill, int):
        # A packed colour, with the first channel lowest.
        return in_kind_of(img, ImageOps.expand(img, engine.sides_of(padding), fill))
    return engine.pad(img, padding, fill, padding_mode)


@public
def crop(img: PictureT, top: int, left: int, height: int, width: int) -> PictureT:
    """The box with this top left corner and size.

    Only a PIL image is padded where the box reaches past its far edges.
    """
    if not isinstance(img, Image.Image):
        _, rows, columns = engine.dimensions(img)
        height, width = min(height, rows - top), min(width, columns - left)
    return engine.crop(img, top, left, height, width)


@public
def center_crop(img: PictureT, output_size: Size) -> PictureT:
    """The box of `output_size` in the middle."""
    (_, rows, columns), (height, width) = engine.dimensions(img), engine.pair(output_size)
    return engine.crop(img, round((rows - height) / 2), round((columns - width) / 2), height, width)


@public
def hflip(img: PictureT) -> PictureT:
    """Mirrored left to right."""
    return engine.hflip(img)


@public
def vflip(img: PictureT) -> PictureT:
    """Mirrored top to bottom."""
    return engine.vflip(img)


@public
def rotate(
    img: PictureT,
    angle: float,
    interpolation: str = "nearest",
    expand: bool = False,
    center: Sequence[float] | None = None,
    fill: Colour = 0,
) -> PictureT:
    """Turned anticlockwise by `angle` degrees. With `expand`, the picture grows to hold it all."""
    if isinstance(fill, int) and getattr(img, "mode", None) == "RGBA":
        fill = (fill, fill, fill, 255)
    return engine.rotate(img, angle, interpolation, expand, center, fill)


@public
def perspective(
    img: PictureT,
    startpoints: Sequence[Sequence[int]],
    endpoints: Sequence[Sequence[int]],
    interpolation: str = "nearest",
    fill: Colour = 0,
) -> PictureT:
    """With the four `startpoints` moved to the `endpoints`."""
    return engine.perspective(img, startpoints, endpoints, interpolation, fill)


@public
def affine(
    img: PictureT,
    angle: float,
    translate: Sequence[float],
    scale: float,
    shear: float | Sequence[float],
    interpolation: str = "nearest",
    fill: Colour = 0,
    center: Sequence[float] | None = None,
) -> PictureT:
    """Turned, moved, scaled and sheared about the centre."""
    return engine.affine(img, angle, translate, scale, shear, interpolation, fill, center)


@public
def erase(
    img: PictureT, i: int, j: int, h: int, w: int, v: float | np.ndarray | BaseTensor, inplace: bool = False
) -> PictureT:
    """With `v` in the box of height `h` and width `w` at row `i` and column `j`.

    `v` is laid out as the image is. A PIL image is never changed in place.
    """
    if isinstance(img, BaseTensor):
        erased = img if inplace else ops.copy(img)
        erased[..., i : i + h, j : j + w] = v  # type: ignore[index]
        return erased
    pixels = img if inplace and isinstance(img, np.ndarray) else np.array(img)
    patch = np.asarray(v)
    np.atleast_3d(pixels)[i : i + h, j : j + w] = patch[..., None] if patch.ndim == pixels.ndim == 2 else patch
    return in_kind_of(img, pixels if isinstance(img, np.ndarray) else engine.to_image(pixels, img.mode))


@public
def to_grayscale(img: PictureT, num_output_channels: int = 1) -> PictureT:
    """In shades of grey, in one channel or three."""
    return engine.to_grayscale(img, num_output_channels)


@public
def adjust_brightness(img: PictureT, brightness_factor: float) -> PictureT:
    """Brighter by a factor: 0 is black, and 1 changes nothing."""
    return engine.adjust_brightness(img, brightness_factor)


@public
def adjust_contrast(img: PictureT, contrast_factor: float) -> PictureT:
    """With its contrast multiplied: 0 is plain grey, and 1 changes nothing."""
    if isinstance(img, np.ndarray) and img.dtype == np.uint8:  # about a fixed grey, not the picture's mean
        return in_kind_of(img, np.clip((img - 74.0) * contrast_factor + 74, 0, 255).astype(np.uint8))
    return engine.adjust_contrast(img, contrast_factor)


@public
def adjust_saturation(img: PictureT, saturation_factor: float) -> PictureT:
    """With its colours strengthened by a factor: 0 is grey, and 1 changes nothing."""
    return engine.adjust_saturation(img, saturation_factor)


@public
def adjust_hue(img: PictureT, hue_factor: float) -> PictureT:
    """With its hues shifted by a share of the colour wheel, from -0.5 to 0.5."""
    return engine.adjust_hue(img, hue_factor)
