"""torchvision.transforms.functional: the native functions under torchvision's signatures."""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum
from typing import TypeAlias

import numpy as np
from PIL import Image

from pangrad import ops
from pangrad.core.errors import DTypeError, ShapeError
from pangrad.core.host import adopt
from pangrad.core.tensor import BaseTensor
from pangrad.dialects import torch
from pangrad.dialects.kit import public, publish
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch._types import element_type
from pangrad.dialects.torch.utils._errors import raised_as
from pangrad.dialects.torchvision._pictures import AnyPicture, Fill, Lengths, Numbers, Picture, Point, pixels_of
from pangrad.vision.images import planes_of, to_image, unit_range
from pangrad.vision.transforms import functional as native
from pangrad.vision.transforms.geometry import affine_matrix

__all__ = [
    "InterpolationMode", "get_dimensions", "get_image_size", "get_image_num_channels", "to_tensor", "pil_to_tensor",
    "to_pil_image", "convert_image_dtype", "normalize", "resize", "pad", "crop", "center_crop", "resized_crop", "hflip",
    "vflip", "five_crop", "ten_crop", "rotate", "affine", "perspective", "erase", "gaussian_blur", "rgb_to_grayscale",
    "to_grayscale", "adjust_brightness", "adjust_contrast", "adjust_saturation", "adjust_sharpness", "adjust_hue",
    "adjust_gamma", "invert", "posterize", "solarize", "autocontrast", "equalize", "elastic_transform",
]  # fmt: skip


class InterpolationMode(str, Enum):  # noqa: UP042 (it prints as its name)
    """A member is also the native functions' string, and Pillow's constants are accepted for members."""

    NEAREST = "nearest"
    NEAREST_EXACT = "nearest-exact"
    BILINEAR = "bilinear"
    BICUBIC = "bicubic"
    BOX = "box"
    HAMMING = "hamming"
    LANCZOS = "lanczos"

    @classmethod
    def _missing_(cls, value: object) -> InterpolationMode | None:
        return cls[Image.Resampling(value).name] if isinstance(value, int) else None


publish("torchvision.transforms.functional", InterpolationMode)
Interpolation: TypeAlias = InterpolationMode | str | int
_NEAREST, _BILINEAR = InterpolationMode.NEAREST, InterpolationMode.BILINEAR


# For the transforms that began as copies of the original's.
pil_modes_mapping = {mode: Image.Resampling[mode.name.removesuffix("_EXACT")].value for mode in InterpolationMode}
_interpolation_modes_from_int = InterpolationMode


def _is_pil_image(img: object) -> bool:
    return isinstance(img, Image.Image)


def _get_inverse_affine_matrix(
    center: Point, angle: float, translate: Point, scale: float, shear: Point
) -> list[float]:
    return affine_matrix(center, angle, translate, scale, shear)[:2].ravel().tolist()


def _checked(img: Picture) -> Picture:
    if not isinstance(img, Image.Image | BaseTensor):
        raise TypeError(f"img should be a PIL Image or a Tensor, but is {type(img)}. Put ToPILImage() first.")
    return img


def _stored_values(planes: np.ndarray) -> np.ndarray:
    """What ToTensor makes of pixels: only 8-bit ones are scaled."""
    return unit_range(planes) if planes.dtype == np.uint8 else np.array(planes, order="C")


@public
def get_dimensions(img: AnyPicture) -> list[int]:
    """`[channels, height, width]`."""
    return list(native.dimensions(_checked(img)))


@public
def get_image_size(img: AnyPicture) -> list[int]:
    """`[width, height]`."""
    return get_dimensions(img)[:0:-1]


@public
def get_image_num_channels(img: AnyPicture) -> int:
    """The number of channels."""
    return get_dimensions(img)[0]


@public
@raised_as(ValueError, ShapeError)
def to_tensor(pic: Image.Image | np.ndarray) -> Tensor:
    """A PIL image or a (height, width, channels) array as (channels, height, width). Bytes become floats in [0, 1]."""
    planes = planes_of(pic)
    if isinstance(pic, np.ndarray) and min(pic.strides) < 0:
        raise ValueError("The array has a negative stride, which tensors don't support. Pass array.copy().")
    if isinstance(pic, Image.Image) and planes.dtype == np.uint16:
        planes = planes.view(np.int16)
    return adopt(_stored_values(planes), Tensor)


@public
def pil_to_tensor(pic: Image.Image) -> Tensor:
    """A PIL image as (channels, height, width), with its values and their type unchanged."""
    if not isinstance(pic, Image.Image):
        raise TypeError(f"pic should be a PIL Image, but is {type(pic)}.")
    return pixels_of(pic)


@public
@raised_as(ValueError, ShapeError)
def to_pil_image(pic: Tensor | np.ndarray, mode: str | None = None) -> Image.Image:
    """A (channels, height, width) tensor or a (height, width, channels) array as a PIL image."""
    return to_image(pic, mode, truncate=True)


@public
def convert_image_dtype(image: Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
    """The pixels in another type, scaled so that white stays white."""
    return native.convert_dtype(_checked(image), element_type(dtype))


@public
@raised_as(RuntimeError, ShapeError)
@raised_as(TypeError, DTypeError)
def normalize(tensor: Tensor, mean: Numbers | Tensor, std: Numbers | Tensor, inplace: bool = False) -> Tensor:
    """`(tensor - mean) / std`, with a mean and a deviation for each channel."""
    if isinstance(tensor, BaseTensor) and ops.ndim(tensor) < 3:
        raise ValueError(f"Normalize needs a tensor of shape (..., C, H, W), but got {ops.shape(tensor)}.")
    result = native.normalize(_checked(tensor), mean, std)
    return ops.write(tensor, result) if inplace else result


@public
def resize(
    img: Picture,
    size: Lengths,
    interpolation: Interpolation = _BILINEAR,
    max_size: int | None = None,
    antialias: bool | None = True,
) -> Picture:
    """To (height, width), or to one number for the shorter side while the longer stays within `max_size`."""
    return native.resize(_checked(img), size, InterpolationMode(interpolation), max_size, bool(antialias))


@public
def pad(img: Picture, padding: Lengths, fill: Fill = 0, padding_mode: str = "constant") -> Picture:
    """`padding` is one number, (left and right, top and bottom) or (left, top, right, bottom)."""
    return native.pad(_checked(img), padding, fill, padding_mode)


@public
def crop(img: Picture, top: int, left: int, height: int, width: int) -> Picture:
    """A rectangle of the image. What lies outside it is black."""
    return native.crop(_checked(img), top, left, height, width)


@public
def center_crop(img: Picture, output_size: Lengths) -> Picture:
    """The middle of the image, which is padded with black if it is too small."""
    return native.center_crop(_checked(img), output_size)


@public
def resized_crop(
    img: Picture,
    top: int,
    left: int,
    height: int,
    width: int,
    size: Lengths,
    interpolation: Interpolation = _BILINEAR,
    antialias: bool | None = True,
) -> Picture:
    """Crop a rectangle, and resize it to `size`."""
    return resize(crop(img, top, left, height, width), size, interpolation, antialias=antialias)


@public
def hflip(img: Picture) -> Picture:
    """Swap left and right."""
    return native.hflip(_checked(img))


@public
def vflip(img: Picture) -> Picture:
    """Swap top and bottom."""
    return native.vflip(_checked(img))


@public
def five_crop(img: Picture, size: Lengths) -> tuple[Picture, ...]:
    """The four corners, row by row, and the middle."""
    return native.five_crop(_checked(img), size)


@public
def ten_crop(img: Picture, size: Lengths, vertical_flip: bool = False) -> tuple[Picture, ...]:
    """The five crops of the image, and those of its mirror image."""
    return five_crop(img, size) + five_crop(vflip(img) if vertical_flip else hflip(img), size)


@public
def rotate(
    img: Picture,
    angle: float,
    interpolation: Interpolation = _NEAREST,
    expand: bool = False,
    center: Point | None = None,
    fill: Fill = None,
) -> Picture:
    """Turn anticlockwise by `angle` degrees. With `expand`, the result is large enough to lose no corner."""
    return native.rotate(_checked(img), angle, InterpolationMode(interpolation), expand, center, fill)


@public
def affine(
    img: Picture,
    angle: float,
    translate: Point,
    scale: float,
    shear: Numbers,
    interpolation: Interpolation = _NEAREST,
    fill: Fill = None,
    center: Point | None = None,
) -> Picture:
    """Shear, turn clockwise and scale about `center`, then shift. Angles are in degrees."""
    return native.affine(_checked(img), angle, translate, scale, shear, InterpolationMode(interpolation), fill, center)


@public
def perspective(
    img: Picture,
    startpoints: Sequence[Point],
    endpoints: Sequence[Point],
    interpolation: Interpolation = _BILINEAR,
    fill: Fill = None,
) -> Picture:
    """Warp the image so that the four `startpoints` come to lie at the `endpoints`."""
    return native.perspective(_checked(img), startpoints, endpoints, InterpolationMode(interpolation), fill)


@public
def elastic_transform(
    img: Picture, displacement: Tensor, interpolation: Interpolation = _BILINEAR, fill: Fill = None
) -> Picture:
    """Read each pixel from where `displacement`, (1, height, width, 2), points. A shift of 2 is the whole side."""
    return native.displace(_checked(img), displacement, InterpolationMode(interpolation).value, fill)


@public
def erase(img: Tensor, i: int, j: int, h: int, w: int, v: Tensor | float, inplace: bool = False) -> Tensor:
    """Cover `h` rows from `i` and `w` columns from `j` with `v`."""
    result = native.erase(_checked(img), i, j, h, w, v)
    return ops.write(img, result) if inplace and isinstance(img, BaseTensor) else result


@public
def gaussian_blur(img: Picture, kernel_size: Lengths, sigma: Numbers | None = None) -> Picture:
    """Blur with an odd `kernel_size`. Pairs are (horizontal, vertical), and `sigma` follows the size if unset."""
    return native.gaussian_blur(_checked(img), kernel_size, sigma)


@public
def rgb_to_grayscale(img: Picture, num_output_channels: int = 1) -> Picture:
    """The brightness of each pixel, in 1 channel or in 3 equal ones."""
    return native.to_grayscale(_checked(img), num_output_channels)


to_grayscale = public.alias("to_grayscale", rgb_to_grayscale)


@public
def adjust_brightness(img: Picture, brightness_factor: float) -> Picture:
    """A factor of 0 gives black, and 1 changes nothing."""
    return native.adjust_brightness(_checked(img), brightness_factor)


@public
def adjust_contrast(img: Picture, contrast_factor: float) -> Picture:
    """A factor of 0 gives one grey, and 1 changes nothing."""
    return native.adjust_contrast(_checked(img), contrast_factor)


@public
def adjust_saturation(img: Picture, saturation_factor: float) -> Picture:
    """A factor of 0 gives shades of grey, and 1 changes nothing."""
    return native.adjust_saturation(_checked(img), saturation_factor)


@public
def adjust_sharpness(img: Picture, sharpness_factor: float) -> Picture:
    """A factor of 0 blurs, 1 changes nothing, and more sharpens."""
    return native.adjust_sharpness(_checked(img), sharpness_factor)


@public
def adjust_hue(img: Picture, hue_factor: float) -> Picture:
    """Turn the colours by a share, from -0.5 to 0.5, of the whole circle."""
    return native.adjust_hue(_checked(img), hue_factor)


@public
def adjust_gamma(img: Picture, gamma: float, gain: float = 1) -> Picture:
    """`gain * pixel ** gamma`, on a scale where white is 1."""
    return native.adjust_gamma(_checked(img), gamma, gain)


@public
def invert(img: Picture) -> Picture:
    """The negative: black for white."""
    return native.invert(_checked(img))


@public
def posterize(img: Picture, bits: int) -> Picture:
    """Keep the highest `bits` of each pixel."""
    return native.posterize(_checked(img), bits)


@public
def solarize(img: Picture, threshold: float) -> Picture:
    """Invert the pixels at or above `threshold`."""
    return native.solarize(_checked(img), threshold)


@public
def autocontrast(img: Picture) -> Picture:
    """Stretch each channel, so that its darkest pixel is black and its brightest is white."""
    return native.autocontrast(_checked(img))


@public
def equalize(img: Picture) -> Picture:
    """Spread each channel's levels, so that they are about equally common."""
    return native.equalize(_checked(img))
