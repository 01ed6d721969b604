"""Pictures to and from the bytes of their files."""

from __future__ import annotations

import io
from typing import Any

import numpy as np
from PIL import Image

from pangrad.core.errors import DataError, UnsupportedError
from pangrad.dialects.tensorflow import dtypes
from pangrad.dialects.tensorflow._op import Input, Opaque, op
from pangrad.dialects.tensorflow._shapes import TensorSpec
from pangrad.dialects.tensorflow._tensor import from_array
from pangrad.dialects.tensorflow.errors import InvalidArgumentError
from pangrad.vision.images import opened

__all__ = ["decode_bmp", "decode_image", "decode_jpeg", "decode_png", "encode_jpeg", "encode_png"]

_MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}


@op("DecodeImage", result=lambda contents, channels: TensorSpec([None, None, channels or None], dtypes.uint8))
def _decode(contents: Input, channels: Any) -> Any:
    try:
        with opened(contents.numpy()) as stored:
            picture = stored.copy()
    except DataError as error:
        raise InvalidArgumentError(str(error)) from None
    if picture.mode.startswith("I"):  # 16-bit grey
        picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    if not channels and picture.mode not in _MODES.values():
        channels = 1 if picture.mode == "1" else 3 + picture.has_transparency_data
    return from_array(np.atleast_3d(np.asarray(picture.convert(_MODES[channels]) if channels else picture)))


def decode_image(
    contents: Any, channels: Any = None, dtype: Any = dtypes.uint8, name: Any = None, expand_animations: bool = True
) -> Any:
    """An animation gives its first frame."""
    from pangrad.dialects.tensorflow.image import convert_image_dtype

    if dtype == dtypes.uint16:
        raise UnsupportedError("pangrad decodes pictures to 8 bits a channel.")
    return convert_image_dtype(_decode(contents, channels, name=name), dtype)


decode_png = decode_jpeg = decode_bmp = decode_image


@op("EncodeImage", result=lambda *_: TensorSpec((), dtypes.string))
def _encode(image: Input, options: Opaque) -> Any:
    pixels, file = image.numpy(), io.BytesIO()
    Image.fromarray(pixels[..., 0] if pixels.shape[-1] == 1 else pixels).save(file, **{"format": "PNG", **options})
    return from_array(file.getvalue())


def encode_png(image: Any, compression: int = -1, name: Any = None) -> Any:
    return _encode(image, {"compress_level": compression}, name=name)


def encode_jpeg(image: Any, format: str = "", quality: int = 95, name: Any = None) -> Any:
    return _encode(image, {"format": "JPEG", "quality": quality}, name=name)
