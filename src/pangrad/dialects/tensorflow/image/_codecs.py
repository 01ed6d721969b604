"""Pictures to and from the bytes of their files. As stored: EXIF rotation is not applied, and alpha is just dropped."""

from __future__ import annotations

import io
from typing import Any

import numpy as np
from PIL import Image, ImageSequence

from pangrad.core.errors import DataError
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.op import Input, Opaque, op
from pangrad.dialects.tensorflow._framework.shapes import TensorSpec
from pangrad.dialects.tensorflow._framework.tensor import from_array
from pangrad.dialects.tensorflow.errors import InvalidArgumentError
from pangrad.vision.images import deep_png_planes, opened

__all__ = ["decode_bmp", "decode_image", "decode_jpeg", "decode_png", "encode_jpeg", "encode_png"]

_MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}
_GREY_WEIGHTS = np.array([9797, 19234, 3737])  # libpng's, in 32768ths
_BMP_DEPTH = 28  # a place in the header


def _bmp_with_alpha(contents: bytes, picture: Image.Image) -> np.ndarray:
    """Pillow takes the fourth byte for padding."""
    start, height = (int.from_bytes(contents[place : place + 4], "little", signed=True) for place in (10, 22))
    direction = -1 if height > 0 else 1
    return np.asarray(Image.frombytes("RGBA", picture.size, contents[start:], "raw", "BGRA", 0, direction))


def _stored_pixels(contents: bytes, picture: Image.Image, channels: Any) -> np.ndarray:
    if (planes := deep_png_planes(contents)) is not None:
        return np.moveaxis(planes, 0, -1)
    if picture.format == "BMP" and contents[_BMP_DEPTH] == 32 and picture.mode == "RGB":
        return _bmp_with_alpha(contents, picture)
    if picture.mode.startswith("I"):
        return np.atleast_3d(np.asarray(picture)).astype(np.uint16)
    if picture.format != "PNG" and channels:
        picture = picture.convert(_MODES[channels])
    elif picture.mode not in _MODES.values() or channels in (2, 4):
        grey = picture.mode in ("1", "L", "LA")
        picture = picture.convert(_MODES[(1 if grey else 3) + picture.has_transparency_data])
    return np.atleast_3d(np.asarray(picture))


def _with_channels(pixels: np.ndarray, channels: int) -> np.ndarray:
    colour, alpha = (pixels, None) if pixels.shape[-1] % 2 else (pixels[..., :-1], pixels[..., -1:])
    if channels >= 3:
        colour = np.broadcast_to(colour, (*colour.shape[:-1], 3))
    elif colour.shape[-1] == 3:
        rounding = 1 << 14 if pixels.dtype == np.uint16 else 0
        colour = ((colour @ _GREY_WEIGHTS + rounding) >> 15).astype(pixels.dtype)[..., None]
    if channels % 2:
        return colour
    opaque = np.full_like(colour[..., :1], np.iinfo(pixels.dtype).max)
    return np.concatenate([colour, opaque if alpha is None else alpha], -1)


def _frames(picture: Image.Image, most: int | None) -> np.ndarray:
    """Each frame of a GIF, drawn over those before it and, where they are all transparent, over black."""
    frames, shown = [], np.zeros((picture.height, picture.width, 3), np.uint8)
    for frame in ImageSequence.Iterator(picture):
        pixels = np.asarray(frame.convert("RGBA"))
        frames.append(shown := np.where(pixels[..., 3:] > 0, pixels[..., :3], shown))
        if len(frames) == most:
            break
    return np.stack(frames)


def _shrunk_jpeg(contents: bytes, channels: Any, ratio: int) -> Image.Image:
    """The decoder itself shrinks a JPEG, and gives its brightness without a detour through colours."""
    picture = Image.open(io.BytesIO(contents))
    picture.draft("L" if channels == 1 else None, (max(picture.width // ratio, 1), max(picture.height // ratio, 1)))
    return picture


def _decoded_spec(contents: Any, channels: Any, dtype: Any, animated: bool, ratio: int) -> TensorSpec:
    return TensorSpec(None if animated else [None, None, channels or None], dtype)


@op("DecodeImage", result=_decoded_spec)
def _decode(
    contents: Input,
    channels: Any,
    dtype: Any = dtypes.uint8,
    animated: bool = False,
    ratio: int = 1,
    name: str | None = None,
) -> Any:
    from pangrad.dialects.tensorflow.image import convert_image_dtype

    if channels and channels not in _MODES:
        raise InvalidArgumentError(f"A picture has 1 to 4 channels, not {channels}.")
    data = contents.numpy()
    try:
        with opened(data) as picture:
            if picture.format == "GIF":
                pixels = _frames(picture, None) if animated else _frames(picture, 1)[0]
            elif picture.format in ("JPEG", "MPO") and (ratio > 1 or (channels == 1 and picture.mode == "RGB")):
                pixels = _stored_pixels(data, _shrunk_jpeg(data, channels, ratio), channels)
            else:
                pixels = _stored_pixels(data, picture, channels)
    except DataError as error:
        raise InvalidArgumentError(str(error)) from None
    if picture.format == "PNG" and pixels.dtype == np.uint8 and dtype != dtypes.uint8:
        pixels = _with_channels(pixels, channels or pixels.shape[-1]).astype(np.uint16) * 257
    return convert_image_dtype(from_array(_with_channels(pixels, channels) if channels else pixels), dtype)


def decode_image(
    contents: Any, channels: Any = None, dtype: Any = dtypes.uint8, name: Any = None, expand_animations: bool = True
) -> Any:
    """A GIF has an axis of frames in front or, without `expand_animations`, gives its first frame."""
    return _decode(contents, channels, dtype, expand_animations, name=name)


def decode_png(contents: Any, channels: Any = 0, dtype: Any = dtypes.uint8, name: Any = None) -> Any:
    return _decode(contents, channels, dtype, name=name)


def decode_bmp(contents: Any, channels: Any = 0, name: Any = None) -> Any:
    return _decode(contents, channels, name=name)


def decode_jpeg(contents: Any, channels: Any = 0, ratio: int = 1, *, dct_method: str = "", name: Any = None) -> Any:
    """Either `dct_method` is a hint: the transform is always the accurate one."""
    if ratio not in (1, 2, 4, 8) or dct_method not in ("", "INTEGER_FAST", "INTEGER_ACCURATE"):
        raise InvalidArgumentError(f"Can't decode a JPEG with ratio={ratio!r} and dct_method={dct_method!r}.")
    return _decode(contents, channels, ratio=ratio, name=name)


@op("EncodeImage", result=lambda *_: TensorSpec((), dtypes.string))
def _encode(image: Input, options: Opaque, channels: Any = None, name: str | None = None) -> Any:
    pixels, file = image.numpy(), io.BytesIO()
    if channels not in (None, pixels.shape[-1]):
        raise InvalidArgumentError(f"The format needs {channels} channels, but the picture has shape {pixels.shape}.")
    Image.fromarray(pixels[..., 0] if pixels.shape[-1] == 1 else pixels).save(file, **{"format": "PNG", **options})
    return from_array(file.getvalue())


def encode_png(image: Any, compression: int = -1, name: Any = None) -> Any:
    return _encode(image, {"compress_level": compression}, name=name)


def encode_jpeg(image: Any, format: str = "", quality: int = 95, name: Any = None) -> Any:
    return _encode(image, {"format": "JPEG", "quality": quality}, {"grayscale": 1, "rgb": 3}.get(format), name=name)
