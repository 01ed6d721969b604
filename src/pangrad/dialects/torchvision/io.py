"""torchvision.io, for images."""

from __future__ import annotations

import io
from enum import Enum
from typing import Any

import numpy as np
from PIL import ImageOps

from pangrad.core.host import adopt, peek
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.declare import paths
from pangrad.dialects.torch._placement import device_for
from pangrad.dialects.torch._tensor import Tensor
from pangrad.formats.atomic import atomic_write
from pangrad.vision.images import opened, planes_of, to_image, write_image

__all__ = [
    "ImageReadMode", "decode_image", "decode_jpeg", "decode_png", "encode_jpeg", "encode_png", "read_file",
    "read_image", "write_file", "write_jpeg", "write_png",
]  # fmt: skip


class ImageReadMode(Enum):
    UNCHANGED = 0
    GRAY = 1
    GRAY_ALPHA = 2
    RGB = 3
    RGB_ALPHA = 4
    RGBA = 4


_PILLOW_MODES = (None, "L", "LA", "RGB", "RGBA")


def read_file(path: Any) -> Any:
    return adopt(np.fromfile(path, np.uint8), Tensor)


def write_file(filename: Any, data: BaseTensor) -> None:
    with atomic_write(filename) as file:
        file.write(peek(data).tobytes())


def decode_image(input: Any, mode: Any = ImageReadMode.UNCHANGED, apply_exif_orientation: bool = False) -> Any:
    """`input` is a path, or a tensor of a file's bytes."""
    wanted = _PILLOW_MODES[(ImageReadMode[mode.upper()] if isinstance(mode, str) else mode).value]
    with opened(peek(input).tobytes() if isinstance(input, BaseTensor) else input) as stored:
        image = ImageOps.exif_transpose(stored) if apply_exif_orientation else stored
        if wanted and image.mode.startswith("I;16"):  # Pillow has no 16-bit colour, and would clip
            grey = planes_of(image)
            opaque = [np.full_like(grey, 65535)] if wanted.endswith("A") else []
            return adopt(np.concat([grey] * len(wanted.removesuffix("A")) + opaque), Tensor)
        return adopt(np.array(planes_of(image.convert(wanted) if wanted else image), order="C"), Tensor)


def read_image(path: Any, mode: Any = ImageReadMode.UNCHANGED, apply_exif_orientation: bool = False) -> Any:
    return decode_image(path, mode, apply_exif_orientation)


decode_png = decode_image


def decode_jpeg(
    input: Any, mode: Any = ImageReadMode.UNCHANGED, device: Any = "cpu", apply_exif_orientation: bool = False
) -> Any:
    target = device_for(device)
    if isinstance(input, list):
        return [decode_image(one, mode, apply_exif_orientation).to(target) for one in input]
    return decode_image(input, mode, apply_exif_orientation).to(target)


def _encoded(image: BaseTensor, format: str, **options: Any) -> Any:
    buffer = io.BytesIO()
    write_image(to_image(image), buffer, format, **options)
    return adopt(np.array(buffer.getbuffer(), np.uint8), Tensor)


def encode_png(input: BaseTensor, compression_level: int = 6) -> Any:
    return _encoded(input, "PNG", compress_level=compression_level)


def encode_jpeg(input: BaseTensor, quality: int = 75) -> Any:
    return _encoded(input, "JPEG", quality=quality)


def write_png(input: BaseTensor, filename: Any, compression_level: int = 6) -> None:
    write_file(filename, encode_png(input, compression_level))


def write_jpeg(input: BaseTensor, filename: Any, quality: int = 75) -> None:
    write_file(filename, encode_jpeg(input, quality))


paths(__name__, {"image": __name__})
