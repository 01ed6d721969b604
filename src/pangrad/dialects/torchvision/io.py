"""torchvision.io, for images."""

from __future__ import annotations

import io
from enum import Enum
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, ImageSequence

from pangrad.core.host import adopt, peek
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.declare import paths
from pangrad.dialects.torch._placement import device_for
from pangrad.dialects.torch._tensor import Tensor
from pangrad.formats.atomic import atomic_write
from pangrad.vision.images import as_shown, deep_png_planes, opened, planes_of, to_image, write_image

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
    source = peek(input).tobytes() if isinstance(input, BaseTensor) else input
    with opened(source) as image:
        if image.format == "GIF":
            return adopt(_gif_frames(image), Tensor)
        content = source if isinstance(source, bytes) else Path(source).read_bytes()
        deep = planes_of(image) if image.mode.startswith("I;16") else deep_png_planes(content)
        planes = _decoded(image, content, wanted) if deep is None else _deep_channels(deep, wanted)
        if apply_exif_orientation and image.format != "WEBP":
            planes = _upright(planes, image.getexif().get(ExifTags.Base.Orientation, 1))
        return adopt(np.array(planes, order="C"), Tensor)


def _decoded(image: Image.Image, content: bytes, wanted: str | None) -> np.ndarray:
    if image.format == "WEBP" and wanted in ("L", "LA"):  # it has no grey
        wanted = None
    if image.format in ("JPEG", "MPO"):
        if image.mode == "CMYK" and wanted is None:
            return 255 - planes_of(image)  # as stored, which is inverted
        if image.mode == "RGB" and wanted == "L":  # the stored brightness, not one mixed from the colours
            with Image.open(io.BytesIO(content)) as grey:
                grey.draft("L", None)
                return planes_of(grey.convert("L"))
    if image.mode != "P":
        image.info.pop("transparency", None)
    if wanted and image.mode in ("I", "F"):
        return planes_of(as_shown(image, wanted))
    return planes_of(image.convert(wanted) if wanted else image)


def _deep_channels(planes: np.ndarray, wanted: str | None) -> np.ndarray:
    if wanted is None:
        return planes
    colours, alpha = (planes, np.full_like(planes[:1], 65535)) if len(planes) % 2 else (planes[:-1], planes[-1:])
    if wanted.startswith("RGB"):
        colours = np.broadcast_to(colours, (3, *planes.shape[1:]))
    elif len(colours) == 3:  # by libpng's weights, which have 15 bits
        colours = np.rint(np.tensordot([9794, 19234, 3740], colours, 1) / 2**15)[None].astype(np.uint16)
    return np.concat([colours, alpha]) if wanted.endswith("A") else colours


def _gif_frames(image: Image.Image) -> np.ndarray:
    """Always RGB, with the background's colour for what is transparent. An animation has an axis of frames."""
    colours = image.global_palette.palette if image.global_palette else b""  # type: ignore[attr-defined]
    start = 3 * image.info.get("background", 0)
    background = np.frombuffer(bytes(colours[start : start + 3]).ljust(3, b"\0"), np.uint8)[:, None, None]
    frames = [planes_of(frame.convert("RGBA")) for frame in ImageSequence.Iterator(image)]
    stack = np.ascontiguousarray([np.where(frame[3], frame[:3], background) for frame in frames])
    return stack[0] if len(stack) == 1 else stack


def _upright(planes: np.ndarray, orientation: int) -> np.ndarray:
    planes = planes.swapaxes(1, 2) if orientation in (5, 6, 7, 8) else planes
    return planes[:, :: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]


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
