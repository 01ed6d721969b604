"""Images to predict on, in whichever form a program has them."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from typing import IO

import numpy as np
from PIL import Image, ImageOps

from pangrad.core.errors import DataError, DTypeError, ShapeError
from pangrad.core.host import peek
from pangrad.core.tensor import BaseTensor
from pangrad.train.photo_lists import photos_under
from pangrad.vision.images import load_image, to_image

Given = str | os.PathLike[str] | bytes | IO[bytes] | Image.Image | np.ndarray | BaseTensor
_MOST_CHANNELS = 4


class GivenImages:
    """A dataset of `(image, 0)`. Files are read when they are asked for."""

    def __init__(self, images: Given | Iterable[Given]) -> None:
        self._images = list(_each(images))

    def __len__(self) -> int:
        return len(self._images)

    def __getitem__(self, index: int) -> tuple[Image.Image, int]:
        image = self._images[index]
        if isinstance(image, Image.Image):
            return ImageOps.exif_transpose(image), 0
        return _from_pixels(image) if isinstance(image, np.ndarray) else load_image(image), 0


def expand_folders(paths: Iterable[str]) -> Iterator[str]:
    for path in paths:
        found = photos_under(path) if os.path.isdir(path) else [path]
        if not found:
            raise DataError(f"The folder {path} holds no images.")
        yield from found


def _each(given: Given | Iterable[Given]) -> Iterator[str | bytes | Image.Image | np.ndarray]:
    if isinstance(given, str | os.PathLike):
        yield from expand_folders([os.fspath(given)])
    elif isinstance(given, bytes | bytearray | memoryview):
        yield bytes(given)
    elif isinstance(given, Image.Image):
        yield given
    elif isinstance(given, BaseTensor):
        yield from _each_of_planes(peek(given))
    elif isinstance(given, np.ndarray) and given.dtype.kind not in "OSU":
        if given.ndim == 3 and given.shape[0] in (1, 3, 4) and given.shape[2] > _MOST_CHANNELS:
            raise DataError(
                f"An array of shape {given.shape} may be one image with its channels first, or several grey ones. "
                "Put the channels last, or give a list."
            )
        is_many = given.ndim > 3 or (given.ndim == 3 and given.shape[2] > _MOST_CHANNELS)
        yield from given if is_many else [given]
    elif hasattr(given, "read"):  # an open file or an upload, whose lines can be iterated too
        yield bytes(given.read())
    elif isinstance(given, Iterable):
        for one in given:
            yield from _each(one)
    else:
        raise TypeError(f"An image is a path, bytes, a PIL image, an array or a tensor, not {type(given).__name__}.")


def _each_of_planes(pixels: np.ndarray) -> Iterator[np.ndarray]:
    """A tensor has its channels first."""
    if pixels.ndim > 3 or (pixels.ndim == 3 and pixels.shape[0] > _MOST_CHANNELS):
        if pixels.shape[-3] > _MOST_CHANNELS >= pixels.shape[-1]:
            raise ShapeError(f"A tensor's channels come before its height and width, but its shape is {pixels.shape}.")
        for one in pixels:
            yield from _each_of_planes(one)
    else:
        yield np.moveaxis(pixels, 0, -1) if pixels.ndim == 3 else pixels


def _from_pixels(pixels: np.ndarray) -> Image.Image:
    if not pixels.size:
        raise ShapeError(f"An image of shape {pixels.shape} has no pixels.")
    if pixels.dtype.kind == "f" and not ((pixels >= 0) & (pixels <= 1)).all():
        raise DataError(
            f"Pixels that are floats go from 0 to 1, but these go from {pixels.min()} to {pixels.max()}. "
            "Give the image as it is shown: the run normalizes it."
        )
    if pixels.dtype.kind != "f" and pixels.dtype not in (np.uint8, np.uint16):
        raise DTypeError(f"Pixels are uint8, uint16 or floats from 0 to 1, not {pixels.dtype}.")
    return to_image(pixels / 65535 if pixels.dtype == np.uint16 and pixels.ndim == 3 else pixels)
