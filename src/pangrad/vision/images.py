"""Image files, and conversion between PIL images, (height, width, channels) arrays and tensors."""

from __future__ import annotations

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any, TypeAlias, TypeVar

import numpy as np
from PIL import Image, ImageOps

from pangrad.core import dtypes
from pangrad.core.errors import DataError, DTypeError, ShapeError
from pangrad.core.host import adopt, peek
from pangrad.core.tensor import BaseTensor
from pangrad.formats.files import File, blaming, name_of, reading, writing

Picture: TypeAlias = Image.Image | np.ndarray | BaseTensor
PictureT = TypeVar("PictureT", bound=Picture)

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".ppm", ".bmp", ".pgm", ".tif", ".tiff", ".webp", ".gif")
_USUAL_FORMATS = ("JPEG", "PNG", "PPM", "BMP", "TIFF", "WEBP", "GIF")
# EPS is a program, which Ghostscript would run, and IPTC may wrap one. Of the others, Pillow only knows the header.
_UNREAD_FORMATS = ("EPS", "IPTC", "BUFR", "GRIB", "HDF5", "MPEG", "WMF")
_DEEP_MODES = ("I", "F")  # grey of 16 or 32 bits
_BITS_PER_SAMPLE, _SAMPLE_FORMAT = 258, 339  # TIFF tags


def _readable_formats() -> list[str]:
    """Pillow's and its plugins'. Loading them all takes a while, so the usual ones are tried first."""
    Image.init()
    return [name for name in Image.ID if name not in _UNREAD_FORMATS]


def readable_suffixes() -> tuple[str, ...]:
    readable = {*_readable_formats(), "MPO"}  # which JPEG's reader opens
    return tuple(suffix for suffix, name in Image.registered_extensions().items() if name in readable)


@contextmanager
def opened(source: File | bytes) -> Iterator[Image.Image]:
    """A decoded image, as it is stored. Any damage is a DataError that names the file."""
    source = io.BytesIO(source) if isinstance(source, bytes) else source
    name = name_of(source)
    with reading(source) as file, blaming(name):
        try:
            image = _identified(file)
        except Image.UnidentifiedImageError:
            raise DataError(f"{name} is not an image in a format that Pillow reads, such as JPEG or PNG.") from None
        except Image.DecompressionBombError as error:
            raise DataError(f"{name} is too large to load: {error}") from None
        image.load()
        yield image


def _identified(file: IO[bytes]) -> Image.Image:
    with suppress(Image.UnidentifiedImageError):
        return Image.open(file, formats=_USUAL_FORMATS)
    return Image.open(file, formats=_readable_formats())


def load_image(source: File | bytes, mode: str | None = "RGB") -> Image.Image:
    """A picture as a viewer shows it: upright, with transparent parts on white, and deep grey scaled, not clipped.

    `source` is a path, an open file or encoded bytes. With `mode=None` the stored pixel type is kept.
    """
    with opened(source) as image:
        ImageOps.exif_transpose(image, in_place=True)
        return image if mode is None else as_shown(image, mode)


def as_shown(image: Image.Image, mode: str) -> Image.Image:
    """The image in `mode`. Unlike Pillow's `convert`, this clips no deep grey and uncovers nothing transparent."""
    if image.mode.startswith(_DEEP_MODES) and not mode.startswith(_DEEP_MODES):
        image = _eight_bit(image)
    if image.has_transparency_data and not image.mode.startswith(_DEEP_MODES):
        image = image.convert("RGBA")
        if not mode.endswith("A"):
            image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
    return image if image.mode == mode else image.convert(mode)


def _eight_bit(image: Image.Image) -> Image.Image:
    pixels, tags = np.asarray(image), getattr(image, "tag_v2", {})
    if image.mode == "I" and tags and tags.get(_SAMPLE_FORMAT, (1,))[0] == 1:
        pixels = pixels.view(np.uint32)  # Pillow reads them as signed
    if image.mode.startswith("I;16") or (image.mode == "I" and image.format in ("PNG", "PPM")):
        black, white = 0.0, 2.0 ** tags.get(_BITS_PER_SAMPLE, (16,))[0] - 1
    else:
        black, white = _shown_range(pixels[np.isfinite(pixels)])
    shades = np.nan_to_num((np.clip(pixels.astype(np.float64), black, white) - black) * (255 / (white - black)))
    grey = Image.fromarray(np.rint(shades).astype(np.uint8))
    if "transparency" in image.info:
        grey.putalpha(Image.fromarray(pixels != image.info["transparency"]))
    return grey


def _shown_range(values: np.ndarray) -> tuple[float, float]:
    """Black and white for pixels whose type sets none: a usual range that they make use of, or else their own."""
    low, high = (float(values.min()), float(values.max())) if values.size else (0.0, 0.0)
    for white in (1.0, 255.0, 65535.0):
        if low >= 0 and high <= white and (high == low or high - low >= white / 8):
            return 0.0, white
    return (low, high) if high > low else (min(low, 0.0), max(high, 0.0))


def deep_png_planes(content: bytes) -> np.ndarray | None:
    """The (channels, height, width) values of a 16-bit PNG file, of which Pillow keeps only 8 bits if it has colour."""
    if not content.startswith(b"\x89PNG") or content[24:25] != b"\x10":
        return None
    with opened(content) as image:
        high = planes_of(image).astype(np.uint16)
    if (layout := {2: "RGB", 4: "LA", 6: "RGBA"}.get(content[25])) is None:
        return high
    with Image.open(io.BytesIO(content), formats=["PNG"]) as image:  # again, picking other bytes of each pixel
        decoder, box, offset, _ = image.tile[0]
        tile = decoder, box, offset, "RGBA" if layout == "LA" else f"{layout};16L"
        image.tile = [getattr(image.tile[0], "_make", tuple)(tile)]  # type: ignore[list-item]
        low = planes_of(image)
    return high[2:] << 8 | low[1::2] if layout == "LA" else high << 8 | low


def write_image(image: Image.Image, target: File, format: str | None = None, **options: object) -> None:
    """Write atomically. Without a `format`, the name's ending decides."""
    format = format or Image.registered_extensions().get(os.path.splitext(name_of(target))[1].lower())
    if format is None:
        raise ValueError(f"Can't tell an image format from the name {name_of(target)!r}. End it in .png or .jpg.")
    with writing(target) as file:
        image.save(file, format, **options)


def planes_of(image: Picture) -> np.ndarray:
    """A PIL image or a (height, width[, channels]) array, as a (channels, height, width) view of its pixels."""
    if not isinstance(image, Image.Image | np.ndarray):
        raise TypeError(f"Expected a PIL image or a NumPy array, but got {type(image)}.")
    pixels = np.asarray(image)
    if pixels.ndim not in (2, 3):
        raise ShapeError(f"An image array has shape (height, width[, channels]), but got {pixels.shape}.")
    if isinstance(image, Image.Image) and image.mode == "1":
        pixels = np.where(pixels, np.uint8(255), np.uint8(0))
    pixels = pixels.astype(pixels.dtype.newbyteorder("="), copy=False)
    return pixels[None] if pixels.ndim == 2 else pixels.transpose(2, 0, 1)


def unit_range(planes: np.ndarray) -> np.ndarray:
    """A fresh array of the default floating type. 8-bit and 16-bit pixels are scaled to [0, 1], others are not."""
    values = planes.astype(dtypes.working(dtypes.default_float()), order="C")
    if planes.dtype in (np.uint8, np.uint16):
        values /= np.iinfo(planes.dtype).max
    return values.astype(dtypes.default_float(), copy=False)


def to_tensor(image: Picture) -> Any:
    """A PIL image or a (height, width[, channels]) array as a floating (channels, height, width) tensor."""
    return adopt(unit_range(planes_of(image)))


def to_image(source: Picture, mode: str | None = None, *, truncate: bool = False) -> Image.Image:
    """A PIL image from a ([channels,] height, width) tensor or a (height, width[, channels]) array.

    Floats from 0 to 1 become 8-bit pixels, by rounding or, with `truncate`, downwards. Mode "F" keeps them.
    """
    if isinstance(source, BaseTensor):
        pixels = peek(source)
        pixels = pixels.transpose(1, 2, 0) if pixels.ndim == 3 else pixels
    elif isinstance(source, np.ndarray):
        pixels = source
    else:
        raise TypeError(f"Expected a tensor or a NumPy array, but got {type(source)}.")
    if pixels.ndim not in (2, 3) or (pixels.ndim == 3 and pixels.shape[2] > 4):
        shape = source._spec.shape if isinstance(source, BaseTensor) else source.shape
        raise ShapeError(f"An image has 2 or 3 axes and at most 4 channels, but got shape {shape}.")
    if dtypes.is_floating(pixels.dtype) and mode != "F":
        pixels = (pixels * 255 if truncate else np.rint(np.clip(pixels, 0, 1) * 255)).astype(np.uint8)
    pixels = np.array(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels, order="C")
    if pixels.dtype == np.int16:
        pixels = pixels.view(np.uint16)
    if pixels.dtype not in ((np.uint8, np.uint16, np.int32, np.float32) if pixels.ndim == 2 else (np.uint8,)):
        raise DTypeError(f"No image mode holds {pixels.dtype} pixels of shape {pixels.shape}. Convert them to uint8.")
    image = Image.fromarray(pixels)
    if mode in (None, image.mode):
        return image
    if mode is None or pixels.ndim == 2 or Image.getmodebands(mode) != pixels.shape[2]:
        raise ValueError(f"Mode {mode!r} doesn't fit {pixels.dtype} pixels of shape {pixels.shape}.")
    return Image.frombytes(mode, image.size, pixels.tobytes())
