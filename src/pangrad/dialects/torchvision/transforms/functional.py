"""torchvision.transforms.functional: the native functions under torchvision's signatures."""

from __future__ import annotations

from enum import Enum
from typing import Any

import numpy as np
from PIL import Image

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.errors import DTypeError, ShapeError
from pangrad.core.host import adopt
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch._types import element_type
from pangrad.dialects.torch.utils._errors import raised_as
from pangrad.vision.images import planes_of, to_image, unit_range
from pangrad.vision.transforms import functional as native

__all__ = [
    "InterpolationMode", "get_dimensions", "get_image_size", "get_image_num_channels", "to_tensor", "pil_to_tensor",
    "to_pil_image", "convert_image_dtype", "normalize", "resize", "pad", "crop", "center_crop", "resized_crop", "hflip",
    "vflip", "five_crop", "ten_crop", "rotate", "affine", "perspective", "erase", "gaussian_blur", "rgb_to_grayscale",
    "to_grayscale", "adjust_brightness", "adjust_contrast", "adjust_saturation", "adjust_sharpness", "adjust_hue",
    "adjust_gamma", "invert", "posterize", "solarize", "autocontrast", "equalize",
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
    def _missing_(cls, value: Any) -> InterpolationMode | None:
        return cls[Image.Resampling(value).name] if isinstance(value, int) else None


_NEAREST, _BILINEAR = InterpolationMode.NEAREST, InterpolationMode.BILINEAR


def _checked(img: Any) -> Any:
    if not isinstance(img, Image.Image | BaseTensor):
        raise TypeError(f"img should be a PIL Image or a Tensor, but is {type(img)}. Put ToPILImage() first.")
    return img


def _stored_values(planes: np.ndarray) -> np.ndarray:
    """What ToTensor makes of pixels: only 8-bit ones are scaled."""
    return unit_range(planes) if planes.dtype == np.uint8 else np.array(planes, order="C")


def get_dimensions(img: Any) -> list[int]:
    return list(native.dimensions(_checked(img)))


def get_image_size(img: Any) -> list[int]:
    return get_dimensions(img)[:0:-1]


def get_image_num_channels(img: Any) -> int:
    return get_dimensions(img)[0]


@raised_as(ValueError, ShapeError)
def to_tensor(pic: Any) -> Any:
    planes = planes_of(pic)
    if isinstance(pic, np.ndarray) and min(pic.strides) < 0:
        raise ValueError("The array has a negative stride, which tensors don't support. Pass array.copy().")
    if isinstance(pic, Image.Image) and planes.dtype == np.uint16:
        planes = planes.view(np.int16)
    return adopt(_stored_values(planes), Tensor)


def pil_to_tensor(pic: Any) -> Any:
    if not isinstance(pic, Image.Image):
        raise TypeError(f"pic should be a PIL Image, but is {type(pic)}.")
    return adopt(np.array(planes_of(pic), bool if pic.mode == "1" else None, order="C"), Tensor)


@raised_as(ValueError, ShapeError)
def to_pil_image(pic: Any, mode: str | None = None) -> Image.Image:
    return to_image(pic, mode, truncate=True)


def convert_image_dtype(image: Any, dtype: Any = dtypes.float32) -> Any:
    return native.convert_dtype(_checked(image), element_type(dtype))


@raised_as(RuntimeError, ShapeError)
@raised_as(TypeError, DTypeError)
def normalize(tensor: Any, mean: Any, std: Any, inplace: bool = False) -> Any:
    if isinstance(tensor, BaseTensor) and ops.ndim(tensor) < 3:
        raise ValueError(f"Normalize needs a tensor of shape (..., C, H, W), but got {ops.shape(tensor)}.")
    result = native.normalize(_checked(tensor), mean, std)
    return ops.write(tensor, result) if inplace else result


def resize(img: Any, size: Any, interpolation: Any = _BILINEAR, max_size: Any = None, antialias: Any = True) -> Any:
    return native.resize(_checked(img), size, InterpolationMode(interpolation), max_size, bool(antialias))


def pad(img: Any, padding: Any, fill: Any = 0, padding_mode: str = "constant") -> Any:
    return native.pad(_checked(img), padding, fill, padding_mode)


def crop(img: Any, top: int, left: int, height: int, width: int) -> Any:
    return native.crop(_checked(img), top, left, height, width)


def center_crop(img: Any, output_size: Any) -> Any:
    return native.center_crop(_checked(img), output_size)


def resized_crop(
    img: Any,
    top: int,
    left: int,
    height: int,
    width: int,
    size: Any,
    interpolation: Any = _BILINEAR,
    antialias: Any = True,
) -> Any:
    return resize(crop(img, top, left, height, width), size, interpolation, antialias=antialias)


def hflip(img: Any) -> Any:
    return native.hflip(_checked(img))


def vflip(img: Any) -> Any:
    return native.vflip(_checked(img))


def five_crop(img: Any, size: Any) -> tuple[Any, ...]:
    return native.five_crop(_checked(img), size)


def ten_crop(img: Any, size: Any, vertical_flip: bool = False) -> tuple[Any, ...]:
    return five_crop(img, size) + five_crop(vflip(img) if vertical_flip else hflip(img), size)


def rotate(
    img: Any, angle: float, interpolation: Any = _NEAREST, expand: bool = False, center: Any = None, fill: Any = None
) -> Any:
    return native.rotate(_checked(img), angle, InterpolationMode(interpolation), expand, center, fill)


def affine(
    img: Any,
    angle: float,
    translate: Any,
    scale: float,
    shear: Any,
    interpolation: Any = _NEAREST,
    fill: Any = None,
    center: Any = None,
) -> Any:
    return native.affine(_checked(img), angle, translate, scale, shear, InterpolationMode(interpolation), fill, center)


def perspective(img: Any, startpoints: Any, endpoints: Any, interpolation: Any = _BILINEAR, fill: Any = None) -> Any:
    return native.perspective(_checked(img), startpoints, endpoints, InterpolationMode(interpolation), fill)


def erase(img: Any, i: int, j: int, h: int, w: int, v: Any, inplace: bool = False) -> Any:
    result = native.erase(_checked(img), i, j, h, w, v)
    return ops.write(img, result) if inplace and isinstance(img, BaseTensor) else result


def gaussian_blur(img: Any, kernel_size: Any, sigma: Any = None) -> Any:
    return native.gaussian_blur(_checked(img), kernel_size, sigma)


def rgb_to_grayscale(img: Any, num_output_channels: int = 1) -> Any:
    return native.to_grayscale(_checked(img), num_output_channels)


to_grayscale = rgb_to_grayscale


def adjust_brightness(img: Any, brightness_factor: float) -> Any:
    return native.adjust_brightness(_checked(img), brightness_factor)


def adjust_contrast(img: Any, contrast_factor: float) -> Any:
    return native.adjust_contrast(_checked(img), contrast_factor)


def adjust_saturation(img: Any, saturation_factor: float) -> Any:
    return native.adjust_saturation(_checked(img), saturation_factor)


def adjust_sharpness(img: Any, sharpness_factor: float) -> Any:
    return native.adjust_sharpness(_checked(img), sharpness_factor)


def adjust_hue(img: Any, hue_factor: float) -> Any:
    return native.adjust_hue(_checked(img), hue_factor)


def adjust_gamma(img: Any, gamma: float, gain: float = 1) -> Any:
    return native.adjust_gamma(_checked(img), gamma, gain)


def invert(img: Any) -> Any:
    return native.invert(_checked(img))


def posterize(img: Any, bits: int) -> Any:
    return native.posterize(_checked(img), bits)


def solarize(img: Any, threshold: float) -> Any:
    return native.solarize(_checked(img), threshold)


def autocontrast(img: Any) -> Any:
    return native.autocontrast(_checked(img))


def equalize(img: Any) -> Any:
    return native.equalize(_checked(img))
