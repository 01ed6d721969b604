"""Functions on images. Each returns the kind that it is given.

An image is a PIL image, which Pillow works on, a (..., channels, height, width) tensor, or a
(height, width[, channels]) NumPy array. Sizes are (height, width), and points are (x, y).
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import numpy as np
from PIL import Image, ImageEnhance, ImageOps

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.errors import ShapeError
from pangrad.core.tensor import BaseTensor
from pangrad.data.datasets import as_array
from pangrad.ops.signatures import DTypeLike
from pangrad.vision.images import Picture, PictureT, planes_of, to_image, to_tensor
from pangrad.vision.transforms import colour, geometry
from pangrad.vision.transforms.geometry import Extent, Sides, Size
from pangrad.vision.transforms.planes import Levels, Planes, channels_of, in_kind_of, on_planes

__all__ = [
    "to_tensor", "to_image", "dimensions", "normalize", "convert_dtype", "resize", "pad", "crop", "center_crop",
    "resized_crop", "five_crop", "hflip", "vflip", "rotate", "affine", "perspective", "erase", "gaussian_blur",
    "to_grayscale", "adjust_brightness", "adjust_contrast", "adjust_saturation", "adjust_sharpness", "adjust_hue",
    "adjust_gamma", "invert", "solarize", "posterize", "autocontrast", "equalize",
]  # fmt: skip

Number = TypeVar("Number", bound=float)
PILLOW_FILTERS = {name.lower(): member for name, member in Image.Resampling.__members__.items()}
PILLOW_FILTERS["nearest-exact"] = Image.Resampling.NEAREST
PADDING_MODES = ("constant", "edge", "reflect", "symmetric", "wrap")


def _listed(value: Number | Sequence[Number]) -> list[Number]:
    return list(value) if isinstance(value, Iterable) else [value]


def pair(value: Number | Sequence[Number], name: str = "size") -> tuple[Number, Number]:
    values = _listed(value)
    if len(values) not in (1, 2):
        raise ValueError(f"{name} is one number or two, not {value!r}.")
    return values[0], values[-1]


def sides_of(padding: Extent) -> Sides:
    """(left, top, right, bottom) from one number for all, two for (left and right, top and bottom), or four."""
    values = [int(side) for side in _listed(padding)]
    if len(values) not in (1, 2, 4):
        raise ValueError(f"Padding is one number, two or four, not {padding!r}.")
    left, top, right, bottom = values * (4 // len(values))
    return left, top, right, bottom


def dimensions(image: Picture) -> tuple[int, int, int]:
    """(channels, height, width)."""
    if isinstance(image, Image.Image):
        return len(image.getbands()), image.height, image.width
    if isinstance(image, np.ndarray):
        channels, height, width = planes_of(image).shape
        return channels, height, width
    if not isinstance(image, BaseTensor):
        raise TypeError(f"Expected a PIL image, a tensor or a NumPy array, but got {type(image)}.")
    if ops.ndim(image) < 2:
        raise ShapeError(f"An image tensor has shape (..., height, width), but got {ops.shape(image)}.")
    return channels_of(image), ops.shape(image)[-2], ops.shape(image)[-1]


def normalize(image: PictureT, mean: Levels, std: Levels) -> PictureT:
    """(image - mean) / std, each a number or one for each channel."""
    if isinstance(image, Image.Image):
        raise TypeError("Normalize needs a tensor, but got a PIL image. Put ToTensor() before it.")
    return on_planes(colour.normalize, image, mean, std)


def convert_dtype(image: PictureT, dtype: DTypeLike) -> PictureT:
    """A tensor or array in another pixel type, scaled so that white stays white."""
    return on_planes(colour.convert_dtype, image, dtypes.as_dtype(dtype))


def resized_size(old: Size, size: Extent | None, max_size: int | None = None) -> Size:
    if size is None:
        if max_size is None:
            raise ValueError("Without a size, max_size must give the longer side.")
        short = int(max_size * min(old) / max(old))
        return (max_size, short) if old[1] <= old[0] else (short, max_size)
    if len(_listed(size)) != 1:
        if max_size is not None:
            raise ValueError("max_size goes with a size for the shorter side, not with a height and a width.")
        height, width = pair(size)
        return int(height), int(width)
    short = int(pair(size)[0])
    long = int(short * max(old) / min(old))
    if max_size is not None and max_size <= short:
        raise ValueError(f"max_size, {max_size}, must be greater than the shorter side, {short}.")
    if max_size is not None and long > max_size:
        short, long = int(max_size * short / long), max_size
    return (long, short) if old[1] <= old[0] else (short, long)


def resize(
    image: PictureT,
    size: Extent | None,
    interpolation: str = "bilinear",
    max_size: int | None = None,
    antialias: bool = True,
    *,
    fixed_point: bool = False,
) -> PictureT:
    """One number sets the shorter side, and the longer stays within `max_size`; with None, it is `max_size`.

    Pillow always antialiases. `fixed_point` resizes bytes with 16-bit weights, as PyTorch does on a CPU.
    """
    new = resized_size(dimensions(image)[1:], size, max_size)
    if not isinstance(image, Image.Image):
        return on_planes(geometry.resize, image, new, interpolation, antialias, fixed_point)
    return in_kind_of(image, image.resize(new[::-1], _pillow_filter(interpolation)))


def pad(image: PictureT, padding: Extent, fill: Levels | None = 0, mode: str = "constant") -> PictureT:
    """`padding` is one number, (left and right, top and bottom) or (left, top, right, bottom)."""
    left, top, right, bottom = sides = sides_of(padding)
    fill = 0 if fill is None else fill
    if mode not in PADDING_MODES:
        raise ValueError(f"The padding mode is one of {', '.join(PADDING_MODES)}, not {mode!r}.")
    if not isinstance(image, Image.Image):
        return on_planes(geometry.pad, image, sides, fill, mode)
    size = (image.width + left + right, image.height + top + bottom)
    if mode == "constant":
        padded = Image.new(image.mode, size, _pillow_fill(image, fill))
        padded.paste(image, (left, top))
    else:
        padded = Image.fromarray(on_planes(geometry.pad, np.asarray(image), sides, fill, mode))
        padded = padded if padded.mode == image.mode else Image.frombytes(image.mode, size, padded.tobytes())
    if image.mode == "P":
        padded.putpalette(image.getpalette() or [])
    return in_kind_of(image, padded)


def crop(image: PictureT, top: int, left: int, height: int, width: int) -> PictureT:
    """What lies outside the image is black."""
    top, left, height, width = int(top), int(left), int(height), int(width)
    if isinstance(image, Image.Image):
        return in_kind_of(image, image.crop((left, top, left + width, top + height)))
    return on_planes(geometry.crop, image, top, left, height, width)


def center_box(old: Size, size: Extent) -> tuple[int, int, int, int]:
    height, width = map(int, pair(size))
    top, left = (round(spare / 2) if spare >= 0 else -(-spare // 2) for spare in (old[0] - height, old[1] - width))
    return top, left, height, width


def center_crop(image: PictureT, size: Extent) -> PictureT:
    """The middle of the image, which is padded with black if it is too small."""
    return crop(image, *center_box(dimensions(image)[1:], size))


def resized_crop(
    image: PictureT,
    top: int,
    left: int,
    height: int,
    width: int,
    size: Extent,
    interpolation: str = "bilinear",
    antialias: bool = True,
) -> PictureT:
    """Crop a rectangle, and resize it to `size`."""
    return resize(crop(image, top, left, height, width), size, interpolation, antialias=antialias)


def five_crop(image: PictureT, size: Extent) -> tuple[PictureT, ...]:
    """Top left, top right, bottom left, bottom right and centre."""
    (height, width), (_, full_height, full_width) = pair(size), dimensions(image)
    if height > full_height or width > full_width:
        raise ShapeError(f"Can't crop {(height, width)} from an image of size {(full_height, full_width)}.")
    corners = [(top, left) for top in (0, full_height - height) for left in (0, full_width - width)]
    return *(crop(image, top, left, height, width) for top, left in corners), center_crop(image, size)


def hflip(image: PictureT) -> PictureT:
    """Swap left and right."""
    return _either(image, ImageOps.mirror, lambda planes: geometry.flip(planes, -1))


def vflip(image: PictureT) -> PictureT:
    """Swap top and bottom."""
    return _either(image, ImageOps.flip, lambda planes: geometry.flip(planes, -2))


def rotate(
    image: PictureT,
    angle: float,
    interpolation: str = "nearest",
    expand: bool = False,
    center: Sequence[float] | None = None,
    fill: Levels | None = None,
) -> PictureT:
    """Turn anticlockwise by `angle` degrees. With `expand`, the result is large enough to lose no corner."""
    if isinstance(image, Image.Image):
        pivot = None if center is None else pair(center)
        turned = image.rotate(angle, _pillow_filter(interpolation), expand, pivot, fillcolor=_pillow_fill(image, fill))
        return in_kind_of(image, turned)
    matrix, size = geometry.rotation(dimensions(image)[1:], angle, expand, center)
    return on_planes(geometry.warp, image, matrix, size, interpolation, fill)


def affine(
    image: PictureT,
    angle: float,
    translate: Sequence[float] = (0, 0),
    scale: float = 1.0,
    shear: float | Sequence[float] = 0.0,
    interpolation: str = "nearest",
    fill: Levels | None = None,
    center: Sequence[float] | None = None,
) -> PictureT:
    """Shear, turn clockwise and scale about `center`, then shift. Angles are in degrees."""
    if scale <= 0:
        raise ValueError(f"scale must be positive, not {scale}.")
    _, height, width = dimensions(image)
    shear = pair(shear, "shear") if isinstance(shear, Iterable) else (shear, 0.0)
    matrix = geometry.affine_matrix(center or (width / 2, height / 2), angle, translate, scale, shear)
    return _warp(image, matrix, Image.Transform.AFFINE, interpolation, fill)


def perspective(
    image: PictureT,
    sources: Sequence[Sequence[float]],
    targets: Sequence[Sequence[float]],
    interpolation: str = "bilinear",
    fill: Levels | None = None,
) -> PictureT:
    """Move the four points `sources` to `targets`."""
    return _warp(image, geometry.perspective_matrix(sources, targets), Image.Transform.PERSPECTIVE, interpolation, fill)


def displace(
    image: PictureT, shifts: BaseTensor, interpolation: str = "bilinear", fill: Levels | None = None
) -> PictureT:
    """Read each pixel from where `shifts`, (1, height, width, 2), points, in halves of the width and the height."""
    if ops.shape(shifts) != (1, *dimensions(image)[1:], 2):
        raise ShapeError(f"Shifts of shape {ops.shape(shifts)} don't fit an image of size {dimensions(image)[1:]}.")
    return _through_array(geometry.displaced, image, shifts, interpolation, fill)


def erase(image: PictureT, top: int, left: int, height: int, width: int, value: Levels = 0) -> PictureT:
    """Cover a rectangle with a number, one for each channel, or a (channels, height, width) patch."""
    return _through_array(geometry.erase, image, top, left, height, width, value)


def gaussian_blur(
    image: PictureT, kernel_size: Extent, sigma: float | Sequence[float] | None = None, *, fixed_point: bool = False
) -> PictureT:
    """Pairs are (horizontal, vertical). Without `sigma`, it follows from the kernel's size.

    `fixed_point` rounds the weights to 8 bits, as OpenCV does for bytes.
    """
    kernel = pair(kernel_size, "kernel_size")[::-1]
    spread = [size * 0.15 + 0.35 for size in kernel] if sigma is None else pair(sigma, "sigma")[::-1]
    if any(size < 1 or size % 2 == 0 for size in kernel) or min(spread) <= 0:
        raise ValueError(f"A blur needs an odd, positive kernel_size and a positive sigma, not {kernel_size}, {sigma}.")
    return _through_array(geometry.gaussian_blur, image, kernel, spread, fixed_point)


def to_grayscale(image: PictureT, channels: int = 1) -> PictureT:
    """The brightness of each pixel, in 1 channel or in 3 equal ones."""
    if channels not in (1, 3):
        raise ValueError(f"A grey image has 1 or 3 channels, not {channels}.")
    if isinstance(image, Image.Image):
        return in_kind_of(image, image.convert("L") if channels == 1 else image.convert("L").convert("RGB"))
    return on_planes(colour.to_grayscale, image, channels)


def adjust_brightness(image: PictureT, factor: float) -> PictureT:
    """0 gives black, and 1 changes nothing."""
    return _enhanced(image, ImageEnhance.Brightness, colour.adjust_brightness, factor)


def adjust_contrast(image: PictureT, factor: float) -> PictureT:
    """0 gives one grey, and 1 changes nothing."""
    return _enhanced(image, ImageEnhance.Contrast, colour.adjust_contrast, factor)


def adjust_saturation(image: PictureT, factor: float) -> PictureT:
    """0 gives shades of grey, and 1 changes nothing."""
    return _enhanced(image, ImageEnhance.Color, colour.adjust_saturation, factor)


def adjust_sharpness(image: PictureT, factor: float) -> PictureT:
    """0 blurs, and 1 changes nothing."""
    return _enhanced(image, ImageEnhance.Sharpness, colour.adjust_sharpness, factor)


def adjust_hue(image: PictureT, shift: float) -> PictureT:
    """Turn the colours by `shift`, from -0.5 to 0.5, of the whole circle."""
    if not -0.5 <= shift <= 0.5:
        raise ValueError(f"A shift of hue is from -0.5 to 0.5, not {shift}.")
    if not isinstance(image, Image.Image):
        return on_planes(colour.adjust_hue, image, shift)
    if image.mode in ("L", "1", "I", "F"):
        return image
    hue, *others = image.convert("HSV").split()
    turned = hue.point([(level + int(shift * 255)) % 256 for level in range(256)])
    return in_kind_of(image, Image.merge("HSV", (turned, *others)).convert(image.mode))


def adjust_gamma(image: PictureT, gamma: float, gain: float = 1.0) -> PictureT:
    """`gain * pixel ** gamma`, on a scale where white is 1."""
    if gamma < 0:
        raise ValueError(f"gamma must not be negative, but is {gamma}.")
    if not isinstance(image, Image.Image):
        return on_planes(colour.adjust_gamma, image, gamma, gain)
    levels = colour.convert_dtype(colour.adjust_gamma(np.arange(256) / 255, gamma, gain), dtypes.uint8)
    return in_kind_of(image, image.convert("RGB").point(levels.tolist() * 3).convert(image.mode))


def invert(image: PictureT) -> PictureT:
    """The negative: black for white."""
    return _either(image, ImageOps.invert, colour.invert)


def solarize(image: PictureT, threshold: float) -> PictureT:
    """Invert the pixels at or above `threshold`."""
    return _either(image, ImageOps.solarize, colour.solarize, threshold)


def posterize(image: PictureT, bits: int) -> PictureT:
    """Keep the highest `bits` of each 8-bit pixel."""
    if not 0 <= bits <= 8:
        raise ValueError(f"posterize keeps from 0 to 8 bits, not {bits}.")
    return _either(image, ImageOps.posterize, colour.posterize, bits)


def autocontrast(image: PictureT) -> PictureT:
    """Stretch each channel, so that its darkest pixel is black and its brightest is white."""
    return _either(image, ImageOps.autocontrast, colour.autocontrast)


def equalize(image: PictureT) -> PictureT:
    """Spread each channel's 8-bit levels, so that they are about equally common."""
    return _either(image, ImageOps.equalize, colour.equalize)


def _either(
    image: PictureT, by_pillow: Callable[..., Any], on_values: Callable[..., Planes], *args: object
) -> PictureT:
    return by_pillow(image, *args) if isinstance(image, Image.Image) else on_planes(on_values, image, *args)


def _enhanced(
    image: PictureT,
    enhancer: Callable[[Image.Image], ImageEnhance._Enhance],
    on_values: Callable[..., Planes],
    factor: float,
) -> PictureT:
    if factor < 0:
        raise ValueError(f"The factor must not be negative, but is {factor}.")
    return _either(image, lambda stored, factor: enhancer(stored).enhance(factor), on_values, factor)


def _through_array(on_values: Callable[..., Planes], image: PictureT, *args: object) -> PictureT:
    if isinstance(image, Image.Image):
        return in_kind_of(image, to_image(on_planes(on_values, np.asarray(image), *args), image.mode))
    return on_planes(on_values, image, *args)


def _warp(
    image: PictureT, matrix: np.ndarray, method: Image.Transform, interpolation: str, fill: Levels | None
) -> PictureT:
    if not isinstance(image, Image.Image):
        return on_planes(geometry.warp, image, matrix, dimensions(image)[1:], interpolation, fill)
    coefficients = matrix.ravel()[:8].tolist()
    background = _pillow_fill(image, fill)
    warped = image.transform(image.size, method, coefficients, _pillow_filter(interpolation), fillcolor=background)
    return in_kind_of(image, warped)


def _pillow_filter(interpolation: str) -> Image.Resampling:
    if interpolation not in PILLOW_FILTERS:
        raise ValueError(f"interpolation is one of {', '.join(PILLOW_FILTERS)}, not {interpolation!r}.")
    return PILLOW_FILTERS[interpolation]


def _pillow_fill(image: Image.Image, fill: Levels | None) -> float | tuple[int, ...]:
    bands = len(image.getbands())
    values = as_array(0 if fill is None else fill).ravel()
    if len(values) not in (1, bands):
        raise ValueError(f"fill is one number, or one for each of the image's {bands} channels, not {fill!r}.")
    levels = np.resize(values, bands).astype(float if image.mode == "F" else int).tolist()
    return levels[0] if bands == 1 else tuple(levels)
