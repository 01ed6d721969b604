"""Image files, decoded to the values and channels that torchvision's own decoders give."""

from __future__ import annotations

import io
import os
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageSequence

from pangrad.vision.images import as_shown, deep_png_planes, opened, planes_of


def decoded_planes(source: bytes | str | os.PathLike[str], wanted: str | None, upright: bool) -> np.ndarray:
    """(channels, height, width), in Pillow's mode `wanted` or as stored."""
    with opened(source) as image:
        if image.format == "GIF":
            return _gif_frames(image)
        content = source if isinstance(source, bytes) else Path(source).read_bytes()
        deep = planes_of(image) if image.mode.startswith("I;16") else deep_png_planes(content)
        planes = _decoded(image, content, wanted) if deep is None else _deep_channels(deep, wanted)
        if upright and image.format != "WEBP":
            planes = _upright(planes, image.getexif().get(ExifTags.Base.Orientation, 1))
        return np.array(planes, order="C")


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
