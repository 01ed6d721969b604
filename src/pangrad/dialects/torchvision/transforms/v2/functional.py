"""torchvision.transforms.v2.functional. A result keeps the class of any of `tv_tensors`.

A mask is moved by nearest neighbour. Masks, boxes and key points are left alone by whatever changes colours.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import cast

import numpy as np
from PIL import Image

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.device import CPU
from pangrad.core.errors import UnsupportedError
from pangrad.core.host import adopt
from pangrad.dialects import torch
from pangrad.dialects.kit import public
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torchvision import io, tv_tensors
from pangrad.dialects.torchvision._pictures import AnyPicture, Fill, Lengths, Numbers, Picture, Point
from pangrad.dialects.torchvision.transforms import functional as v1
from pangrad.dialects.torchvision.transforms.functional import (
    Interpolation,
    InterpolationMode,
    convert_image_dtype,
    pil_to_tensor,
    to_pil_image,
)
from pangrad.dialects.torchvision.transforms.v2 import _positions
from pangrad.dialects.torchvision.transforms.v2._positions import (
    clamp_bounding_boxes,
    clamp_keypoints,
    convert_bounding_box_format,
    sanitize_bounding_boxes,
    sanitize_keypoints,
)
from pangrad.dialects.torchvision.transforms.v2._transform import ANNOTATIONS, is_plain_tensor, rewrapped
from pangrad.dialects.torchvision.tv_tensors import Positions
from pangrad.vision.images import planes_of
from pangrad.vision.transforms import colour
from pangrad.vision.transforms import functional as native
from pangrad.vision.transforms.planes import on_planes

__all__ = [
    "InterpolationMode", "get_dimensions", "get_image_size", "get_image_num_channels", "to_tensor", "pil_to_tensor",
    "to_pil_image", "convert_image_dtype", "normalize", "resize", "pad", "crop", "center_crop", "resized_crop", "hflip",
    "vflip", "five_crop", "ten_crop", "rotate", "affine", "perspective", "erase", "gaussian_blur", "rgb_to_grayscale",
    "adjust_brightness", "adjust_contrast", "adjust_saturation", "adjust_sharpness", "adjust_hue", "adjust_gamma",
    "invert", "posterize", "solarize", "autocontrast", "equalize", "to_grayscale", "horizontal_flip", "vertical_flip",
    "get_num_channels", "get_size", "to_image", "to_dtype", "clamp_bounding_boxes", "clamp_keypoints",
    "convert_bounding_box_format", "sanitize_bounding_boxes", "sanitize_keypoints", "elastic", "elastic_transform",
    "gaussian_noise", "grayscale_to_rgb", "jpeg", "permute_channels", "get_num_frames", "uniform_temporal_subsample",
    "is_pure_tensor",
]  # fmt: skip

_NEAREST, _BILINEAR = InterpolationMode.NEAREST, InterpolationMode.BILINEAR


def _mode_for(inpt: AnyPicture, interpolation: Interpolation) -> InterpolationMode:
    return _NEAREST if isinstance(inpt, tv_tensors.Mask) else InterpolationMode(interpolation)


def _recoloured(change: Callable[..., AnyPicture], inpt: Picture, *args: object) -> Picture:
    return inpt if isinstance(inpt, ANNOTATIONS) else rewrapped(change(inpt, *args), inpt)


def _pixels(inpt: Picture) -> Picture:
    if isinstance(inpt, Positions):
        raise TypeError(f"Several crops are made of images, not of {type(inpt).__name__}.")
    return inpt


def _is_floating(inpt: AnyPicture) -> bool:
    return isinstance(inpt, Tensor) and dtypes.is_floating(ops.dtype(inpt))


@public
def get_dimensions(inpt: AnyPicture) -> list[int]:
    """`[channels, height, width]`."""
    return v1.get_dimensions(inpt)


@public
def get_image_size(inpt: AnyPicture) -> list[int]:
    """`[width, height]`."""
    return v1.get_image_size(inpt)


@public
def get_size(inpt: AnyPicture) -> list[int]:
    """`[height, width]`."""
    if isinstance(inpt, Positions):
        return list(inpt.canvas_size)
    return v1.get_dimensions(inpt)[1:]


@public
def get_num_channels(inpt: AnyPicture) -> int:
    """The number of channels."""
    return v1.get_image_num_channels(inpt)


@public
def to_tensor(inpt: Image.Image | np.ndarray) -> Tensor:
    """A PIL image or a (height, width, channels) array as (channels, height, width). Bytes become floats in [0, 1]."""
    return v1.to_tensor(inpt)


@public
def to_image(inpt: AnyPicture | np.ndarray) -> tv_tensors.Image:
    """A tensor, a PIL image or a (height, width, channels) array as an Image, with its values unchanged."""
    if isinstance(inpt, np.ndarray):
        inpt = adopt(np.array(planes_of(inpt), order="C"), Tensor)
    return tv_tensors.Image(inpt)


@public
def to_dtype(inpt: Tensor, dtype: torch.dtype = torch.float32, scale: bool = False) -> Tensor:
    """In another type. With `scale` white stays white, while a mask keeps its values."""
    scaled = scale and not isinstance(inpt, ANNOTATIONS)
    return rewrapped(v1.convert_image_dtype(inpt, dtype) if scaled else inpt.to(dtype), inpt)


@public
def resize(
    inpt: Picture,
    size: Lengths | None,
    interpolation: Interpolation = _BILINEAR,
    max_size: int | None = None,
    antialias: bool | None = True,
) -> Picture:
    """To (height, width), or to one number for the shorter side while the longer stays within `max_size`."""
    if isinstance(inpt, Positions):
        return _positions.resized(inpt, size, max_size)
    exact = InterpolationMode(interpolation) is InterpolationMode.NEAREST_EXACT
    mode = InterpolationMode.NEAREST_EXACT if exact else _mode_for(inpt, interpolation)
    on_cpu = isinstance(inpt, Tensor) and ops.device(inpt) is CPU
    return rewrapped(native.resize(v1._checked(inpt), size, mode, max_size, bool(antialias), fixed_point=on_cpu), inpt)


@public
def resized_crop(
    inpt: Picture,
    top: int,
    left: int,
    height: int,
    width: int,
    size: Lengths,
    interpolation: Interpolation = _BILINEAR,
    antialias: bool | None = True,
) -> Picture:
    """Crop a rectangle, and resize it to `size`."""
    return resize(crop(inpt, top, left, height, width), size, _mode_for(inpt, interpolation), antialias=antialias)


@public
def pad(inpt: Picture, padding: Lengths, fill: Fill = None, padding_mode: str = "constant") -> Picture:
    """`padding` is one number, (left and right, top and bottom) or (left, top, right, bottom)."""
    if isinstance(inpt, Positions):
        return _positions.padded(inpt, padding, padding_mode)
    return rewrapped(v1.pad(inpt, padding, 0 if fill is None else fill, padding_mode), inpt)


@public
def crop(inpt: Picture, top: int, left: int, height: int, width: int) -> Picture:
    """A rectangle of the image. What lies outside it is black."""
    if isinstance(inpt, Positions):
        return _positions.cropped(inpt, top, left, height, width)
    return rewrapped(v1.crop(inpt, top, left, height, width), inpt)


@public
def center_crop(inpt: Picture, output_size: Lengths) -> Picture:
    """The middle of the image, which is padded with black if it is too small."""
    if isinstance(inpt, Positions):
        return _positions.cropped(inpt, *native.center_box(inpt.canvas_size, output_size))
    return rewrapped(v1.center_crop(inpt, output_size), inpt)


@public
def horizontal_flip(inpt: Picture) -> Picture:
    """Swap left and right."""
    if isinstance(inpt, Positions):
        return _positions.flipped(inpt, across=True)
    return rewrapped(v1.hflip(inpt), inpt)


@public
def vertical_flip(inpt: Picture) -> Picture:
    """Swap top and bottom."""
    if isinstance(inpt, Positions):
        return _positions.flipped(inpt, across=False)
    return rewrapped(v1.vflip(inpt), inpt)


@public
def five_crop(inpt: Picture, size: Lengths) -> tuple[Picture, ...]:
    """The four corners, row by row, and the middle."""
    return rewrapped(v1.five_crop(_pixels(inpt), size), inpt)


@public
def ten_crop(inpt: Picture, size: Lengths, vertical_flip: bool = False) -> tuple[Picture, ...]:
    """The five crops of the image, and those of its mirror image."""
    return rewrapped(v1.ten_crop(_pixels(inpt), size, vertical_flip), inpt)


@public
def rotate(
    inpt: Picture,
    angle: float,
    interpolation: Interpolation = _NEAREST,
    expand: bool = False,
    center: Point | None = None,
    fill: Fill = None,
) -> Picture:
    """Turn anticlockwise by `angle` degrees. With `expand`, the result is large enough to lose no corner."""
    if isinstance(inpt, Positions):
        return _positions.rotated(inpt, angle, expand, center)
    return rewrapped(v1.rotate(inpt, angle, _mode_for(inpt, interpolation), expand, center, fill), inpt)


@public
def affine(
    inpt: Picture,
    angle: float,
    translate: Point,
    scale: float,
    shear: Numbers,
    interpolation: Interpolation = _NEAREST,
    fill: Fill = None,
    center: Point | None = None,
) -> Picture:
    """Shear, turn clockwise and scale about `center`, then shift. Angles are in degrees."""
    if isinstance(inpt, Positions):
        return _positions.affine(inpt, angle, translate, scale, shear, center)
    return rewrapped(
        v1.affine(inpt, angle, translate, scale, shear, _mode_for(inpt, interpolation), fill, center), inpt
    )


@public
def perspective(
    inpt: Picture,
    startpoints: Sequence[Point],
    endpoints: Sequence[Point],
    interpolation: Interpolation = _BILINEAR,
    fill: Fill = None,
    coefficients: Sequence[float] | None = None,
) -> Picture:
    """Warp the image so that the four `startpoints` come to lie at the `endpoints`."""
    if coefficients is not None:
        raise UnsupportedError("pangrad's perspective takes startpoints and endpoints, not coefficients.")
    if isinstance(inpt, Positions):
        return _positions.in_perspective(inpt, startpoints, endpoints)
    return rewrapped(v1.perspective(inpt, startpoints, endpoints, _mode_for(inpt, interpolation), fill), inpt)


@public
def normalize(inpt: Tensor, mean: Numbers | Tensor, std: Numbers | Tensor, inplace: bool = False) -> Tensor:
    """`(tensor - mean) / std`, with a mean and a deviation for each channel."""
    return _recoloured(v1.normalize, inpt, mean, std, inplace)


@public
def erase(inpt: Tensor, i: int, j: int, h: int, w: int, v: Tensor | float, inplace: bool = False) -> Tensor:
    """Cover `h` rows from `i` and `w` columns from `j` with `v`."""
    return _recoloured(v1.erase, inpt, i, j, h, w, v, inplace)


@public
def gaussian_blur(inpt: Picture, kernel_size: Lengths, sigma: Numbers | None = None) -> Picture:
    """Blur with an odd `kernel_size`. Pairs are (horizontal, vertical), and `sigma` follows the size if unset."""
    return _recoloured(v1.gaussian_blur, inpt, kernel_size, sigma)


@public
def rgb_to_grayscale(inpt: Picture, num_output_channels: int = 1) -> Picture:
    """The brightness of each pixel, in 1 channel or in 3 equal ones."""
    return _recoloured(v1.rgb_to_grayscale, inpt, num_output_channels)


@public
def adjust_brightness(inpt: Picture, brightness_factor: float) -> Picture:
    """A factor of 0 gives black, and 1 changes nothing."""
    return _recoloured(v1.adjust_brightness, inpt, brightness_factor)


@public
def adjust_contrast(inpt: Picture, contrast_factor: float) -> Picture:
    """A factor of 0 gives one grey, and 1 changes nothing."""
    return _recoloured(v1.adjust_contrast, inpt, contrast_factor)


@public
def adjust_saturation(inpt: Picture, saturation_factor: float) -> Picture:
    """A factor of 0 gives shades of grey, and 1 changes nothing."""
    return _recoloured(v1.adjust_saturation, inpt, saturation_factor)


@public
def adjust_sharpness(inpt: Picture, sharpness_factor: float) -> Picture:
    """A factor of 0 blurs, 1 changes nothing, and more sharpens."""
    return _recoloured(v1.adjust_sharpness, inpt, sharpness_factor)


@public
def adjust_hue(inpt: Picture, hue_factor: float) -> Picture:
    """Turn the colours by a share, from -0.5 to 0.5, of the whole circle."""
    return _recoloured(v1.adjust_hue, inpt, hue_factor)


@public
def adjust_gamma(inpt: Picture, gamma: float, gain: float = 1) -> Picture:
    """`gain * pixel ** gamma`, on a scale where white is 1."""
    return _recoloured(v1.adjust_gamma, inpt, gamma, gain)


@public
def invert(inpt: Picture) -> Picture:
    """The negative: black for white."""
    return _recoloured(v1.invert, inpt)


@public
def solarize(inpt: Picture, threshold: float) -> Picture:
    """Invert the pixels at or above `threshold`."""
    return _recoloured(v1.solarize, inpt, threshold)


@public
def autocontrast(inpt: Picture) -> Picture:
    """Stretch each channel, so that its darkest pixel is black and its brightest is white."""
    if isinstance(inpt, Tensor):
        return _recoloured(lambda image: on_planes(colour.autocontrast, image, True), inpt)
    return v1.autocontrast(inpt)


@public
def posterize(inpt: Picture, bits: int) -> Picture:
    """Keep the highest `bits` of each pixel."""
    if _is_floating(inpt):
        return _recoloured(lambda image: on_planes(colour.posterize_floats, image, bits), inpt)
    return _recoloured(v1.posterize, inpt, bits)


@public
def equalize(inpt: Picture) -> Picture:
    """Spread each channel's levels, so that they are about equally common."""
    return _recoloured(_equalize_floats if _is_floating(inpt) else v1.equalize, inpt)


def _equalize_floats(image: Tensor) -> Tensor:
    return v1.convert_image_dtype(v1.equalize(v1.convert_image_dtype(image, torch.uint8)), image.dtype)


@public
def elastic(
    inpt: Picture, displacement: Tensor, interpolation: Interpolation = _BILINEAR, fill: Fill = None
) -> Picture:
    """Read each pixel from where `displacement`, (1, height, width, 2), points. A shift of 2 is the whole side."""
    if isinstance(inpt, Positions):
        return _positions.displaced(inpt, displacement)
    return rewrapped(native.displace(inpt, displacement, _mode_for(inpt, interpolation).value, fill), inpt)


def _as_tensor(change: Callable[[Tensor], Tensor], inpt: Picture) -> Picture:
    if isinstance(inpt, Image.Image):
        return cast(Picture, to_pil_image(change(pil_to_tensor(inpt))))
    return _recoloured(change, inpt)


@public
def gaussian_noise(inpt: Tensor, mean: float = 0.0, sigma: float = 0.1, clip: bool = True) -> Tensor:
    """Add normal noise, on a scale where white is 1. Without `clip`, bytes wrap around."""
    if not isinstance(inpt, Tensor) or sigma < 0:
        raise ValueError(f"Noise with a sigma of at least 0 is added to a tensor; got {sigma} and {type(inpt)}.")

    def noisy(image: Tensor) -> Tensor:
        if image.is_floating_point():
            total, white = image + (mean + torch.randn_like(image) * sigma), 1
        elif image.dtype == torch.uint8:
            total, white = image + (255 * mean + torch.randn_like(image.float()) * (255 * sigma)).short(), 255
        else:
            raise ValueError(f"Noise is added to floats or bytes, not to {image.dtype}.")
        return (total.clamp(0, white) if clip else total).to(image.dtype)

    return _recoloured(noisy, inpt)


@public
def grayscale_to_rgb(inpt: Picture) -> Picture:
    """Three equal channels from one. An image that has three stays as it is."""
    if isinstance(inpt, Image.Image):
        return cast(Picture, inpt.convert("RGB"))
    return _recoloured(lambda image: image.repeat_interleave(3, -3) if image.shape[-3] == 1 else image, inpt)


@public
def permute_channels(inpt: Picture, permutation: Sequence[int]) -> Picture:
    """Channel `i` of the result is channel `permutation[i]`."""
    return _as_tensor(lambda image: image[..., [int(place) for place in permutation], :, :], inpt)


@public
def jpeg(image: Picture, quality: int) -> Picture:
    """Bytes, as they come back from a JPEG file of this quality, from 1 to 100."""

    def degraded(pixels: Tensor) -> Tensor:
        frames = [io.decode_image(io.encode_jpeg(frame, quality)) for frame in pixels.reshape(-1, *pixels.shape[-3:])]
        return torch.stack(frames).reshape(pixels.shape) if frames else pixels

    return _as_tensor(degraded, image)


@public
def get_num_frames(inpt: Tensor) -> int:
    """The length of a video."""
    return inpt.shape[-4]


@public
def uniform_temporal_subsample(inpt: Tensor, num_samples: int) -> Tensor:
    """So many frames of a video, evenly spaced from its first to its last."""
    places = torch.linspace(0, inpt.shape[-4] - 1, num_samples, device=inpt.device).long()
    return rewrapped(inpt.index_select(-4, places), inpt)


@public
def is_pure_tensor(inpt: object) -> bool:
    """Whether it is a tensor of none of the classes in `tv_tensors`."""
    return is_plain_tensor(inpt)


elastic_transform = public.alias("elastic_transform", elastic)
hflip = public.alias("hflip", horizontal_flip)
vflip = public.alias("vflip", vertical_flip)
to_grayscale = public.alias("to_grayscale", rgb_to_grayscale)
get_image_num_channels = public.alias("get_image_num_channels", get_num_channels)
