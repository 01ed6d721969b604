"""Changing the values of pixels."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core.dtypes import working
from pangrad.core.errors import ShapeError
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.annotations import DTypeLike, Float, Input, Seed, TensorLike
from pangrad.dialects.tensorflow._framework.basics import convert_to_tensor
from pangrad.dialects.tensorflow._framework.op import op, public
from pangrad.dialects.tensorflow._framework.shapes import Shaped, TensorSpec
from pangrad.dialects.tensorflow._framework.symbolic import get_static_value
from pangrad.dialects.tensorflow._framework.tensor import EagerTensor, Tensor
from pangrad.dialects.tensorflow._ops import random
from pangrad.dialects.tensorflow._ops.arrays import saturate_cast
from pangrad.dialects.tensorflow._ops.linalg import tensordot
from pangrad.dialects.tensorflow._ops.unary import floats
from pangrad.ops.composites import pictures

PICTURE = (-3, -2, -1)


@op("convert_image", result=lambda image, dtype, saturate: TensorSpec(image.shape, dtype))
def convert_image_dtype(image: Input, dtype: DTypeLike, saturate: bool = False, name: str | None = None) -> Tensor:
    """As another dtype, scaled: floats run from 0 to 1, and integers from 0 to their largest value."""
    source, target = image.dtype, dtypes.as_dtype(dtype)
    if source is target or (source.is_floating and target.is_floating):
        return ops.astype(image, target.numpy, copy=False)
    if target.is_floating:
        return ops.astype(
            ops.multiply(ops.astype(image, working(target.numpy)), 1 / source.max), target.numpy, copy=False
        )
    if source.is_floating:
        return saturate_cast(ops.multiply(image, target.max + 0.5), target)
    if saturate and target.min == 0:
        image = ops.maximum(image, 0)
    if source.max > target.max:
        return ops.astype(ops.floor_divide(image, (source.max + 1) // (target.max + 1)), target.numpy)
    return ops.multiply(ops.astype(image, target.numpy), (target.max + 1) // (source.max + 1))


def _in_floats(image: Tensor, function: Callable[[Any], Any]) -> Tensor:
    scaled = image if image.dtype.is_floating else convert_image_dtype(image, dtypes.float32)
    return convert_image_dtype(function(scaled), image.dtype)


@op("per_image_standardization", result=lambda image: TensorSpec(image.shape, dtypes.float32))
def per_image_standardization(image: Input) -> Tensor:
    """Each picture with a mean of 0 and a deviation of 1."""
    x = ops.astype(image, np.float32, copy=False)
    spread = ops.maximum(ops.std(x, axis=PICTURE, keepdims=True), math.prod(ops.shape(x)[-3:]) ** -0.5)
    return (x - ops.mean(x, axis=PICTURE, keepdims=True)) / spread


def same_spec(image: Shaped, *_: object) -> Shaped:
    return image


def _require_channels(image: EagerTensor, count: int) -> None:
    if ops.shape(image)[-1:] not in ((count,), (None,)):
        raise ShapeError(f"The last axis must have {count} channels, but the shape is {ops.shape(image)}.")


@op("adjust_brightness", result=same_spec)
def _brightened(image: Input, delta: Input) -> Tensor:
    return _in_floats(image, lambda x: x + ops.astype(delta, ops.dtype(x)))


@public
def adjust_brightness(image: TensorLike, delta: TensorLike) -> Tensor:
    """With `delta` added, on the scale from 0 to 1."""
    return _brightened(image, np.float64(delta) if isinstance(delta, float) else delta)


@op("adjust_contrast", result=same_spec)
def adjust_contrast(images: Input, contrast_factor: Float) -> Tensor:
    """With the distance of each value from its channel's mean multiplied by a factor."""
    return _in_floats(
        images, lambda x: x * contrast_factor + ops.mean(x, axis=(-3, -2), keepdims=True) * (1 - contrast_factor)
    )


@op("adjust_saturation", result=same_spec)
def adjust_saturation(image: Input, saturation_factor: Float, name: str | None = None) -> Tensor:
    """RGB pictures with their saturation multiplied by a factor."""

    def adjust(x: BaseTensor) -> BaseTensor:
        top = ops.max(x, axis=-1, keepdims=True)
        most = top / ops.maximum(top - ops.min(x, axis=-1, keepdims=True), 1e-30)  # the factor that saturates fully
        return top - (top - x) * ops.minimum(most, max(saturation_factor, 0))

    _require_channels(image, 3)
    return _in_floats(image, adjust)


@op("adjust_hue", result=same_spec, gradient=False)
def adjust_hue(image: Input, delta: Float, name: str | None = None) -> Tensor:
    """RGB pictures with their hue turned by `delta` of a full circle."""
    from pangrad.vision.transforms.colour import adjust_hue as turned

    return _in_floats(image, lambda x: ops.moveaxis(turned(ops.moveaxis(x, -1, -3), (delta + 0.5) % 1 - 0.5), -3, -1))


@public
def random_brightness(image: TensorLike, max_delta: Float, seed: Seed = None) -> Tensor:
    """`adjust_brightness` by a draw from between `-max_delta` and `max_delta`."""
    return adjust_brightness(image, random.uniform([], -max_delta, max_delta, seed=seed))


@public
def random_hue(image: TensorLike, max_delta: Float, seed: Seed = None) -> Tensor:
    """`adjust_hue` by a draw from between `-max_delta` and `max_delta`."""
    return adjust_hue(image, random.uniform([], -max_delta, max_delta, seed=seed))


@public
def random_contrast(image: TensorLike, lower: Float, upper: Float, seed: Seed = None) -> Tensor:
    """`adjust_contrast` by a factor drawn from between the bounds."""
    return adjust_contrast(image, random.uniform([], lower, upper, seed=seed))


@public
def random_saturation(image: TensorLike, lower: Float, upper: Float, seed: Seed = None) -> Tensor:
    """`adjust_saturation` by a factor drawn from between the bounds."""
    return adjust_saturation(image, random.uniform([], lower, upper, seed=seed))


@op("rgb_to_grayscale")
def rgb_to_grayscale(images: Input, name: str | None = None) -> Tensor:
    """One channel with the brightness of the three."""
    _require_channels(images, 3)
    return _in_floats(images, lambda x: ops.sum(x * [0.2989, 0.5870, 0.1140], axis=-1, keepdims=True))


@op("grayscale_to_rgb")
def grayscale_to_rgb(images: Input, name: str | None = None) -> Tensor:
    """The one channel, three times."""
    _require_channels(images, 1)
    return ops.concat([images] * 3, axis=-1)


@public
def adjust_gamma(image: TensorLike, gamma: TensorLike = 1, gain: TensorLike = 1) -> Tensor:
    """`gain * image ** gamma`, on the scale from 0 to 1."""
    if (known := get_static_value(gamma)) is not None and np.any(np.less(known, 0)):
        raise ValueError("Gamma should be a non-negative real number.")
    return _in_floats(convert_to_tensor(image), lambda x: gain * x**gamma)


@op("RGBToHSV", result=same_spec)
def rgb_to_hsv(images: Input, name: str | None = None) -> Tensor:
    """Hue, saturation and value, each from 0 to 1."""
    _require_channels(images, 3)
    return pictures.rgb_to_hsv(floats(images))


@op("HSVToRGB", result=same_spec)
def hsv_to_rgb(images: Input, name: str | None = None) -> Tensor:
    """The inverse of `rgb_to_hsv`."""
    _require_channels(images, 3)
    return pictures.hsv_to_rgb(floats(images))


# The weights of red, green and blue in each channel.
_YIQ = np.array([[0.299, 0.587, 0.114], [0.59590059, -0.27455667, -0.32134392], [0.21153661, -0.52273617, 0.31119955]])
_YUV = np.array([[0.299, 0.587, 0.114], [-0.14714119, -0.28886916, 0.43601035], [0.61497538, -0.51496512, -0.10001026]])


@public
def rgb_to_yiq(images: TensorLike) -> Tensor:
    """Brightness, and the two axes of colour that NTSC uses."""
    return tensordot(convert_to_tensor(images), _YIQ.T, 1)


@public
def yiq_to_rgb(images: TensorLike) -> Tensor:
    """The inverse of `rgb_to_yiq`."""
    return tensordot(convert_to_tensor(images), np.linalg.inv(_YIQ).T, 1)


@public
def rgb_to_yuv(images: TensorLike) -> Tensor:
    """Brightness, and the two axes of colour that PAL uses."""
    return tensordot(convert_to_tensor(images), _YUV.T, 1)


@public
def yuv_to_rgb(images: TensorLike) -> Tensor:
    """The inverse of `rgb_to_yuv`."""
    return tensordot(convert_to_tensor(images), np.linalg.inv(_YUV).T, 1)
