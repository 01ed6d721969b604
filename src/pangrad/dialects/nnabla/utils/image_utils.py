"""Images as arrays of (height, width[, channels]). Sizes are (width, height)."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from PIL import Image

from pangrad.core.errors import DataError, ShapeError
from pangrad.dialects.kit import public
from pangrad.formats.files import File, name_of
from pangrad.vision import images

__all__ = ["imread", "imresize", "imsave"]

_MODES = {3: "RGB", 4: "RGBA"}


def _channels_last(img: np.ndarray, channel_first: bool) -> np.ndarray:
    if np.ndim(img) not in (2, 3):
        raise ShapeError(f"An image has 2 or 3 axes, but got shape {np.shape(img)}.")
    return np.moveaxis(img, 0, -1) if channel_first and img.ndim == 3 else img


def _as_asked(img: np.ndarray, channel_first: bool) -> np.ndarray:
    return np.moveaxis(img, -1, 0) if channel_first and img.ndim == 3 else img


@public
def imread(
    path: File, grayscale: bool = False, size: Sequence[int] | None = None, interpolate: str = "bilinear",
    channel_first: bool = False, as_uint16: bool = False, num_channels: int = -1, return_palette_indices: bool = False,
) -> np.ndarray:  # fmt: skip
    """A picture as an array (height, width[, channels]), perhaps resized to (width, height)."""
    if num_channels not in ((-1, 0, 1, 3, 4) if grayscale else (-1, 3, 4)):
        raise ValueError(f"num_channels must be -1, 3 or 4, or with grayscale=True 0 or 1; not {num_channels}.")
    with images.opened(path) as image:
        deep = image.mode.startswith("I")
        if deep and not as_uint16:
            raise DataError(f"{name_of(path)} has 16-bit pixels. Read it with as_uint16=True.")
        if image.mode == "P" and not return_palette_indices:
            image = image.convert("RGBA" if image.has_transparency_data else "RGB")
        pixels = np.array(image if deep else image.convert("L" if grayscale else _MODES.get(num_channels, image.mode)))
    pixels = pixels.astype(np.uint16 if as_uint16 else np.uint8)
    if num_channels > 0 and pixels.ndim == 2:
        pixels = np.repeat(pixels[..., None], num_channels, -1)
    return _as_asked(pixels if size is None else imresize(pixels, size, interpolate), channel_first)


@public
def imresize(
    img: np.ndarray, size: Sequence[int], interpolate: str = "bilinear", channel_first: bool = False
) -> np.ndarray:
    """A picture resized to (width, height)."""
    methods = {method.name.lower(): method for method in Image.Resampling}
    if interpolate not in methods:
        raise ValueError(f"interpolate must be one of {list(methods)}, not {interpolate!r}.")
    pixels = _channels_last(img, channel_first)
    width, height = map(int, size)
    if pixels.dtype == np.uint8 and pixels.shape[2:] in ((2,), (4,)):  # Pillow weighs the colours by their alpha
        return _as_asked(np.array(Image.fromarray(pixels).resize((width, height), methods[interpolate])), channel_first)
    planes = images.planes_of(pixels if pixels.dtype == np.uint8 else pixels.astype(np.float32))
    pictures = [Image.fromarray(plane).resize((width, height), methods[interpolate]) for plane in planes]
    resized = np.stack([np.asarray(picture) for picture in pictures], -1).reshape(height, width, *pixels.shape[2:])
    return _as_asked(resized.astype(np.uint16) if pixels.dtype == np.uint16 else resized, channel_first)


@public
def imsave(
    path: File, img: np.ndarray, channel_first: bool = False, as_uint16: bool = False, auto_scale: bool = True
) -> None:
    """Write a picture in the format of its file's extension. Floats run from 0 to 1."""
    pixels = _channels_last(img, channel_first)
    if pixels.dtype not in (np.uint8, np.uint16):
        if not auto_scale or not np.all((pixels >= 0) & (pixels <= 1)):
            raise ValueError("Pixels must be uint8, uint16 or, with auto_scale=True, numbers from 0 to 1.")
        dtype = np.uint16 if as_uint16 else np.uint8
        pixels = (pixels.astype(np.float32) * np.iinfo(dtype).max).astype(dtype)
    elif pixels.dtype == np.uint16 and not as_uint16:
        raise ValueError("These pixels have 16 bits. Save them with as_uint16=True, or convert them to uint8.")
    elif pixels.dtype == np.uint8 and as_uint16:
        pixels = pixels.astype(np.uint16) * (256 if auto_scale else 1)
    images.write_image(images.to_image(pixels), path)
