"""torchvision.io, for images."""

from __future__ import annotations

import io
import os
from enum import Enum
from typing import TypeAlias

import numpy as np

from pangrad.core.host import adopt, peek
from pangrad.dialects import torch
from pangrad.dialects.kit import paths, public
from pangrad.dialects.torch._placement import device_for
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torchvision._decoding import decoded_planes
from pangrad.formats.atomic import atomic_write
from pangrad.vision.images import to_image, write_image

__all__ = [
    "ImageReadMode", "decode_image", "decode_jpeg", "decode_png", "encode_jpeg", "encode_png", "read_file",
    "read_image", "write_file", "write_jpeg", "write_png",
]  # fmt: skip

Location: TypeAlias = str | os.PathLike[str]


class ImageReadMode(Enum):
    """The channels that a decoded image is to have."""

    UNCHANGED = 0
    GRAY = 1
    GRAY_ALPHA = 2
    RGB = 3
    RGB_ALPHA = 4
    RGBA = 4


_PILLOW_MODES = (None, "L", "LA", "RGB", "RGBA")


@public
def read_file(path: Location) -> Tensor:
    """The bytes of a file, as a tensor."""
    return adopt(np.fromfile(path, np.uint8), Tensor)


@public
def write_file(filename: Location, data: Tensor) -> None:
    """Write a tensor of bytes to a file, which appears only when it is whole."""
    with atomic_write(filename) as file:
        file.write(peek(data).tobytes())


@public
def decode_image(
    input: Tensor | Location, mode: ImageReadMode | str = ImageReadMode.UNCHANGED, apply_exif_orientation: bool = False
) -> Tensor:
    """A (channels, height, width) tensor, from a path or from a tensor of a file's bytes."""
    wanted = _PILLOW_MODES[(ImageReadMode[mode.upper()] if isinstance(mode, str) else mode).value]
    source = peek(input).tobytes() if isinstance(input, Tensor) else input
    return adopt(decoded_planes(source, wanted, apply_exif_orientation), Tensor)


@public
def read_image(
    path: Location, mode: ImageReadMode | str = ImageReadMode.UNCHANGED, apply_exif_orientation: bool = False
) -> Tensor:
    """The image in a file, as a (channels, height, width) tensor."""
    return decode_image(path, mode, apply_exif_orientation)


decode_png = public.alias("decode_png", decode_image)


@public
def decode_jpeg(
    input: Tensor | list[Tensor],
    mode: ImageReadMode | str = ImageReadMode.UNCHANGED,
    device: torch.device | str = "cpu",
    apply_exif_orientation: bool = False,
) -> Tensor | list[Tensor]:
    """`decode_image`, for the bytes of one file or of each in a list, with the results on `device`."""
    target = device_for(device)
    if isinstance(input, list):
        return [decode_image(one, mode, apply_exif_orientation).to(target) for one in input]
    return decode_image(input, mode, apply_exif_orientation).to(target)


def _encoded(image: Tensor, format: str, **options: object) -> Tensor:
    buffer = io.BytesIO()
    write_image(to_image(image), buffer, format, **options)
    return adopt(np.array(buffer.getbuffer(), np.uint8), Tensor)


@public
def encode_png(input: Tensor, compression_level: int = 6) -> Tensor:
    """The bytes of a PNG file of an 8-bit (channels, height, width) image."""
    return _encoded(input, "PNG", compress_level=compression_level)


@public
def encode_jpeg(input: Tensor, quality: int = 75) -> Tensor:
    """The bytes of a JPEG file of an 8-bit (channels, height, width) image. `quality` is from 1 to 100."""
    return _encoded(input, "JPEG", quality=quality)


@public
def write_png(input: Tensor, filename: Location, compression_level: int = 6) -> None:
    """Save an 8-bit (channels, height, width) image as a PNG file."""
    write_file(filename, encode_png(input, compression_level))


@public
def write_jpeg(input: Tensor, filename: Location, quality: int = 75) -> None:
    """Save an 8-bit (channels, height, width) image as a JPEG file. `quality` is from 1 to 100."""
    write_file(filename, encode_jpeg(input, quality))


paths(__name__, {"image": __name__})
