"""Measures of pictures."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core.errors import ShapeError
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.annotations import Float, Input, Int, TensorLike
from pangrad.dialects.tensorflow._framework.basics import convert_to_tensor
from pangrad.dialects.tensorflow._framework.convert import operand
from pangrad.dialects.tensorflow._framework.op import op, public
from pangrad.dialects.tensorflow._framework.shapes import TensorSpec
from pangrad.dialects.tensorflow._framework.tensor import EagerTensor, Tensor
from pangrad.dialects.tensorflow._ops.reductions import reduce_sum
from pangrad.dialects.tensorflow.image._colour import PICTURE, convert_image_dtype
from pangrad.ops.composites import pictures


@public
def total_variation(images: TensorLike, name: str | None = None) -> Tensor:
    """For each picture, the sum of the sizes of the steps between neighbouring pixels."""
    x = convert_to_tensor(images)
    steps = x[..., 1:, :, :] - x[..., :-1, :, :], x[..., 1:, :] - x[..., :-1, :]
    return reduce_sum(abs(steps[0]), PICTURE) + reduce_sum(abs(steps[1]), PICTURE)


@op("PSNR")
def psnr(a: Input, b: Input, max_val: Float, name: str | None = None) -> Tensor:
    """The peak signal-to-noise ratio of each pair of pictures, in decibels."""
    a, b, peak = _on_unit_scale(a, b, max_val)
    error = ops.mean(ops.square(a - b), axis=PICTURE)
    return 20 * math.log10(peak) - 10 * ops.log10(error)


def _on_unit_scale(a: Input, b: Input, max_val: float) -> tuple[EagerTensor, EagerTensor, float]:
    peak = max_val if a.dtype.is_floating else int(max_val) / a.dtype.max
    first, second = ops.broadcast_arrays(*(operand(convert_image_dtype(x, dtypes.float32)) for x in (a, b)))
    return first, second, peak


def _similarity(
    a: EagerTensor, b: EagerTensor, peak: float, size: int, sigma: float, k1: float, k2: float
) -> tuple[EagerTensor, EagerTensor]:
    if min(ops.shape(a)[-3:-1]) < size:
        raise ShapeError(f"Pictures of shape {ops.shape(a)} are smaller than the filter, of size {size}.")
    return pictures.structural_similarity(a, b, size, sigma, (k1 * peak) ** 2, (k2 * peak) ** 2)


@op("SSIM")
def ssim(
    img1: Input, img2: Input, max_val: Float, filter_size: Int = 11, filter_sigma: Float = 1.5, k1: Float = 0.01,
    k2: Float = 0.03, return_index_map: bool = False,
) -> Tensor:  # fmt: skip
    """The structural similarity of each pair of pictures: its mean, or its value at each place."""
    brightness, structure = _similarity(*_on_unit_scale(img1, img2, max_val), filter_size, filter_sigma, k1, k2)
    return ops.mean(brightness * structure, axis=-1 if return_index_map else PICTURE)


def _halved(x: EagerTensor) -> EagerTensor:
    *batch, height, width, channels = ops.shape(x)
    x = ops.pad(x, [*[(0, 0)] * len(batch), (0, height % 2), (0, width % 2), (0, 0)], mode="symmetric")
    return ops.mean(ops.reshape(x, (*batch, (height + 1) // 2, 2, (width + 1) // 2, 2, channels)), axis=(-4, -2))


@op("MS-SSIM", result=lambda a, *_: TensorSpec(a.shape[:-3], dtypes.float32))
def ssim_multiscale(
    img1: Input, img2: Input, max_val: Float, power_factors: Sequence[float] = (0.0448, 0.2856, 0.3001, 0.2363, 0.1333),
    filter_size: Int = 11, filter_sigma: Float = 1.5, k1: Float = 0.01, k2: Float = 0.03,
) -> Tensor:  # fmt: skip
    """The structural similarity over several scales, each half the last, with a power for each."""
    a, b, peak = _on_unit_scale(img1, img2, max_val)
    product: Any = 1
    for scale, power in enumerate(power_factors, 1):
        brightness, structure = _similarity(a, b, peak, filter_size, filter_sigma, k1, k2)
        factor = brightness * structure if scale == len(power_factors) else structure
        product = product * ops.maximum(ops.mean(factor, axis=(-3, -2)), 0) ** power
        a, b = _halved(a), _halved(b)
    return ops.mean(product, axis=-1)


@op("image_gradients")
def image_gradients(image: Input) -> tuple[Tensor, Tensor]:
    """The step from each pixel to the one below it, and to the one on its right; 0 at the edge."""
    if ops.ndim(image) != 4:
        raise ValueError(f"image_gradients expects a batch of pictures, not shape {image.shape}.")
    down, right = (
        ops.pad(ops.diff(image, axis=axis), [(0, int(each == axis)) for each in range(4)]) for axis in (1, 2)
    )
    return down, right


@op("sobel_edges", result=lambda image: TensorSpec(image.shape.concatenate([2]), image.dtype))
def sobel_edges(image: Input) -> Tensor:
    """A new last axis with Sobel's estimates of the slopes downward and to the right."""
    kernel, padded = np.outer([-1, 0, 1], [1, 2, 1]), ops.pad(image, [(0, 0), (1, 1), (1, 1), (0, 0)], mode="reflect")
    return ops.stack([pictures.filtered(padded, kernel), pictures.filtered(padded, kernel.T)], axis=-1)
