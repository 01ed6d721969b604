"""Pictures to and from the bytes of their files. As stored: EXIF rotation is not applied, and alpha is just dropped."""

from __future__ import annotations

import io

import numpy as np
from PIL import Image, ImageSequence

from pangrad.core.errors import DataError, UnsupportedError
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.annotations import DTypeLike, Int, Ints, Seed, TensorLike
from pangrad.dialects.tensorflow._framework.op import Input, Opaque, op, public
from pangrad.dialects.tensorflow._framework.shapes import TensorSpec
from pangrad.dialects.tensorflow._framework.tensor import Tensor, as_bytes, from_array
from pangrad.dialects.tensorflow._ops.arrays import ensure_shape
from pangrad.dialects.tensorflow._ops.random import uniform
from pangrad.dialects.tensorflow.errors import InvalidArgumentError
from pangrad.dialects.tensorflow.image._colour import convert_image_dtype
from pangrad.dialects.tensorflow.image._geometry import crop_to_bounding_box
from pangrad.vision.images import deep_png_planes, opened

_MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}
_FROM_CHROMA = np.rint(np.array([[0, -0.34414, 1.772], [1.402, -0.71414, 0]]) * 2**16).astype(np.int32)  # to RGB
_GREY_WEIGHTS = np.array([9797, 19234, 3737])  # libpng's, in 32768ths
_BMP_DEPTH = 28  # a place in the header


def _bmp_with_alpha(contents: bytes, picture: Image.Image) -> np.ndarray:
    """Pillow takes the fourth byte for padding."""
    start, height = (int.from_bytes(contents[place : place + 4], "little", signed=True) for place in (10, 22))
    direction = -1 if height > 0 else 1
    return np.asarray(Image.frombytes("RGBA", picture.size, contents[start:], "raw", "BGRA", 0, direction))


def _stored_pixels(contents: bytes, picture: Image.Image, channels: int | None) -> np.ndarray:
    if (planes := deep_png_planes(contents)) is not None:
        return np.moveaxis(planes, 0, -1)
    if picture.format == "BMP" and contents[_BMP_DEPTH] == 32 and picture.mode == "RGB":
        return _bmp_with_alpha(contents, picture)
    if picture.mode.startswith("I"):
        return np.atleast_3d(np.asarray(picture)).astype(np.uint16)
    if picture.format != "PNG" and channels:
        picture = picture if picture.mode == _MODES[channels] else picture.convert(_MODES[channels])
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


def _shrunk_jpeg(contents: bytes, channels: int | None, ratio: int) -> Image.Image:
    """The decoder itself shrinks a JPEG, and gives its brightness without a detour through colours."""
    picture = Image.open(io.BytesIO(contents))
    picture.draft("L" if channels == 1 else None, (max(picture.width // ratio, 1), max(picture.height // ratio, 1)))
    return picture


def _decoded_spec(_contents: Tensor, channels: Int, dtype: DTypeLike, animated: bool, _ratio: int) -> TensorSpec:
    return TensorSpec(None if animated else [None, None, channels or None], dtype)


@op("DecodeImage", result=_decoded_spec)
def _decode(
    contents: Input,
    channels: int | None,
    dtype: DTypeLike = dtypes.uint8,
    animated: bool = False,
    ratio: int = 1,
    name: str | None = None,
) -> Tensor:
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


@public
def decode_image(
    contents: TensorLike,
    channels: Int = None,
    dtype: DTypeLike = dtypes.uint8,
    name: str | None = None,
    expand_animations: bool = True,
) -> Tensor:
    """The pixels of a PNG, JPEG, BMP or GIF file.

    A GIF has an axis of frames in front or, without `expand_animations`, gives its first frame.
    """
    return _decode(contents, channels, dtype, expand_animations, name=name)


@public
def decode_png(
    contents: TensorLike, channels: Int = 0, dtype: DTypeLike = dtypes.uint8, name: str | None = None
) -> Tensor:
    """The pixels of a PNG file, with as many `channels` as it has, or as are asked for."""
    return _decode(contents, channels, dtype, name=name)


@public
def decode_bmp(contents: TensorLike, channels: Int = 0, name: str | None = None) -> Tensor:
    """The pixels of a BMP file."""
    return _decode(contents, channels, name=name)


@op("EncodeImage", result=lambda *_: TensorSpec((), dtypes.string))
def _encode(image: Input, options: Opaque, channels: int | None = None, name: str | None = None) -> Tensor:
    pixels, file = image.numpy(), io.BytesIO()
    if channels not in (None, pixels.shape[-1]):
        raise InvalidArgumentError(f"The format needs {channels} channels, but the picture has shape {pixels.shape}.")
    Image.fromarray(pixels[..., 0] if pixels.shape[-1] == 1 else pixels).save(file, **{"format": "PNG", **options})
    return from_array(file.getvalue())


@public
def encode_png(image: TensorLike, compression: int = -1, name: str | None = None) -> Tensor:
    """The bytes of a PNG file with a picture."""
    return _encode(image, {"compress_level": compression}, name=name)


@public(hints=("acceptable_fraction",))
def decode_jpeg(
    contents: TensorLike, channels: Int = 0, ratio: int = 1, fancy_upscaling: bool = True,
    try_recover_truncated: bool = False, acceptable_fraction: float = 1, dct_method: str = "", name: str | None = None,
) -> Tensor:  # fmt: skip
    """The pixels of a JPEG file, shrunk by `ratio`. With either `dct_method`, the transform is the accurate one."""
    if ratio not in (1, 2, 4, 8) or dct_method not in ("", "INTEGER_FAST", "INTEGER_ACCURATE"):
        raise InvalidArgumentError(f"Can't decode a JPEG with ratio={ratio!r} and dct_method={dct_method!r}.")
    if try_recover_truncated or not fancy_upscaling:
        raise UnsupportedError("pangrad decodes only whole JPEG files, and only with `fancy_upscaling`.")
    return _decode(contents, channels, ratio=ratio, name=name)


@public
def encode_jpeg(
    image: TensorLike, format: str = "", quality: int = 95, progressive: bool = False, optimize_size: bool = False,
    chroma_downsampling: bool = True, density_unit: str = "in", x_density: int = 300, y_density: int = 300,
    xmp_metadata: str = "", name: str | None = None,
) -> Tensor:  # fmt: skip
    """The bytes of a JPEG file with a picture of uint8."""
    per_inch = {"in": 1, "cm": 2.54}[density_unit]
    options = {
        "format": "JPEG",
        "quality": quality,
        "progressive": progressive,
        "optimize": optimize_size,
        "subsampling": "4:2:0" if chroma_downsampling else "4:4:4",
        "dpi": (x_density * per_inch, y_density * per_inch),
        "xmp": as_bytes(xmp_metadata),
    }
    return _encode(image, options, {"grayscale": 1, "rgb": 3}.get(format), name=name)


@public
def decode_gif(contents: TensorLike, name: str | None = None) -> Tensor:
    """The frames of a GIF file, in RGB."""
    return ensure_shape(_decode(contents, 3, animated=True, name=name), [None, None, None, 3])


@op("IsJpeg", result=lambda contents: TensorSpec(contents.shape, dtypes.bool))
def is_jpeg(contents: Input, name: str | None = None) -> Tensor:
    """Whether the bytes start as those of a JPEG file do."""
    return from_array(np.vectorize(lambda data: data.startswith(b"\xff\xd8\xff"), [bool])(contents._peek()))


@op("ExtractJpegShape", result=lambda contents, dtype: TensorSpec([3], dtype))
def extract_jpeg_shape(contents: Input, output_type: DTypeLike = dtypes.int32, name: str | None = None) -> Tensor:
    """A JPEG file's height, width and channels, from its header alone."""
    try:
        with opened(contents.numpy()) as picture:
            return from_array([picture.height, picture.width, len(picture.getbands())], dtypes.as_dtype(output_type))
    except DataError as error:
        raise InvalidArgumentError(str(error)) from None


@public
def decode_and_crop_jpeg(
    contents: TensorLike, crop_window: Ints, channels: Int = 0, ratio: int = 1, fancy_upscaling: bool = True,
    try_recover_truncated: bool = False, acceptable_fraction: float = 1, dct_method: str = "", name: str | None = None,
) -> Tensor:  # fmt: skip
    """The part of a JPEG file within a window: top, left, height and width."""
    whole = decode_jpeg(
        contents, channels, ratio, fancy_upscaling, try_recover_truncated, acceptable_fraction, dct_method
    )
    return crop_to_bounding_box(whole, *(crop_window[place] for place in range(4)))


def _doubled(plane: np.ndarray, axis: int) -> np.ndarray:
    """Two samples for each, of three parts of it and one of a neighbour: four times too large."""
    places = np.arange(2 * plane.shape[axis])
    return 3 * plane.take(places // 2, axis) + plane.take(places // 2 + places % 2 * 2 - 1, axis, mode="clip")


def _fast_pixels(contents: bytes) -> np.ndarray:
    """Of a grey or 4:2:0 JPEG, by the fast transform, with which Pillow leaves the colours to be smoothed."""
    with Image.open(io.BytesIO(contents)) as picture:
        picture.draft("YCbCr" if picture.mode == "RGB" else None, picture.size)
        picture.decoderconfig = (1, 1)  # whole size, in the draft quality
        planes = np.atleast_3d(np.asarray(picture)).astype(np.int32)
    height, width, channels = planes.shape
    if channels == 1:
        return planes.astype(np.uint8)
    colours = planes[..., 1:]
    if width > 4:  # libjpeg repeats the samples of a narrower picture
        smooth = _doubled(_doubled(colours[::2, ::2], 0), 1)[:height, :width]
        colours = smooth + (8 - np.arange(width) % 2)[:, None] >> 4
    return (planes[..., :1] + ((colours - 128) @ _FROM_CHROMA + 2**15 >> 16)).clip(0, 255).astype(np.uint8)


@op("adjust_jpeg_quality", hints=("dct_method",), result=lambda image, *_: image, gradient=False)
def adjust_jpeg_quality(image: Input, jpeg_quality: Int, dct_method: str = "", name: str | None = None) -> Tensor:
    """The picture after it has been through a JPEG file of that quality. TensorFlow 2.15 ignores `dct_method` too."""
    file = encode_jpeg(convert_image_dtype(image, dtypes.uint8, True), quality=jpeg_quality)
    return convert_image_dtype(from_array(_fast_pixels(file.numpy())), image.dtype, True)


@public
def random_jpeg_quality(image: TensorLike, min_jpeg_quality: int, max_jpeg_quality: int, seed: Seed = None) -> Tensor:
    """`adjust_jpeg_quality` by a draw from between the bounds."""
    if not 0 <= min_jpeg_quality < max_jpeg_quality <= 100:
        raise ValueError(f"The qualities must rise within 0 to 100, not be {min_jpeg_quality} and {max_jpeg_quality}.")
    return adjust_jpeg_quality(image, uniform([], min_jpeg_quality, max_jpeg_quality, dtypes.int32, seed))
