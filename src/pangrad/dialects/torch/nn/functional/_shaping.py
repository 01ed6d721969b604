"""Padding, resizing, warping, and moving values between channels and space."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from pangrad import ops
from pangrad.dialects.torch._autocast import WIDE_ON_GPU, autocasting, wide, widest
from pangrad.dialects.torch._layouts import gives, image_order, in_order, order_of, row_major
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.nn.functional._declaring import public
from pangrad.nn import functional as native
from pangrad.ops.checks import require_fits
from pangrad.ops.windows import Sizes

Factors = float | Sequence[float]
_SMALL_IMAGE = 128  # the height plus width up to which the original resizes with another kernel


@public
def pad(input: Tensor, pad: Sequence[int], mode: str = "constant", value: float | None = None) -> Tensor:
    """`pad` is (before, after) for the last axis, then for the one before it, and so on. A negative size crops.

    `mode` is "constant", "reflect", "replicate" or "circular".
    """
    require_fits(value, ops.dtype(input))
    result = native.pad(input, pad, mode, value)
    if mode == "circular":
        return row_major(result)
    crops = mode == "constant" and all(size <= 0 for size in pad)
    return in_order(result, order_of(input) if crops else image_order(input))


def _snapped(input: Tensor, scale_factor: Factors) -> Factors:
    """Where a small image's side stays or doubles, the original takes the nearest pixels as for a factor of 1 or 2."""
    if ops.ndim(input) != 4 or np.size(scale_factor) > 2:
        return scale_factor
    sides = list(zip(ops.shape(input)[2:], np.broadcast_to(scale_factor, 2).tolist(), strict=True))
    if sum(math.floor(side * factor) for side, factor in sides) > _SMALL_IMAGE:
        return scale_factor
    return [{side: 1.0, 2 * side: 2.0}.get(math.floor(side * factor), factor) for side, factor in sides]


@public((gives(image_order), WIDE_ON_GPU))
def interpolate(
    input: Tensor, size: Sizes | None = None, scale_factor: Factors | None = None, mode: str = "nearest",
    align_corners: bool | None = None, recompute_scale_factor: bool | None = None, antialias: bool = False,
) -> Tensor:  # fmt: skip
    """(batch, channels, *space) resized to `size`, or by `scale_factor`.

    `mode` is "nearest", "nearest-exact", "linear", "bilinear", "trilinear", "bicubic" or "area".
    """
    if mode == "nearest" and scale_factor is not None:
        scale_factor = _snapped(input, scale_factor)
    return native.interpolate(input, size, scale_factor, mode, align_corners, recompute_scale_factor, antialias)


upsample = public.alias("upsample", interpolate)


@public
def upsample_nearest(input: Tensor, size: Sizes | None = None, scale_factor: Factors | None = None) -> Tensor:
    """`interpolate` by the nearest values."""
    return interpolate(input, size, scale_factor)


@public
def upsample_bilinear(input: Tensor, size: Sizes | None = None, scale_factor: Factors | None = None) -> Tensor:
    """`interpolate` of images by straight lines, with their corners aligned."""
    return interpolate(input, size, scale_factor, "bilinear", True)


@public((autocasting(cpu=wide, gpu=widest),))
def grid_sample(
    input: Tensor, grid: Tensor, mode: str = "bilinear", padding_mode: str = "zeros", align_corners: bool | None = None
) -> Tensor:
    """(batch, channels, *space), read at the points (x, y) or (x, y, z) of `grid`, which run from -1 to 1."""
    return native.grid_sample(input, grid, mode, padding_mode, align_corners)


@public
def affine_grid(theta: Tensor, size: Sequence[int], align_corners: bool | None = None) -> Tensor:
    """The grid with which `grid_sample` applies the affine maps `theta` to give a tensor of shape `size`."""
    return native.affine_grid(theta, size, align_corners)


@public
def unfold(input: Tensor, kernel_size: Sizes, dilation: Sizes = 1, padding: Sizes = 0, stride: Sizes = 1) -> Tensor:
    """Every window as a column: (batch, channels, height, width) -> (batch, channels * kernel elements, windows)."""
    return native.unfold(input, kernel_size, dilation, padding, stride)


@public
def fold(
    input: Tensor, output_size: Sizes, kernel_size: Sizes, dilation: Sizes = 1, padding: Sizes = 0, stride: Sizes = 1
) -> Tensor:
    """The columns that `unfold` makes, added back into an image."""
    return native.fold(input, output_size, kernel_size, dilation, padding, stride)


@public((gives(image_order),))
def pixel_shuffle(input: Tensor, upscale_factor: int) -> Tensor:
    """(..., channels * factor**2, height, width) -> (..., channels, height * factor, width * factor)."""
    return native.pixel_shuffle(input, upscale_factor)


@public((gives(image_order),))
def pixel_unshuffle(input: Tensor, downscale_factor: int) -> Tensor:
    """The inverse of `pixel_shuffle`."""
    return native.pixel_unshuffle(input, downscale_factor)


@public((gives(image_order),))
def channel_shuffle(input: Tensor, groups: int) -> Tensor:
    """`groups` equal runs of channels, interleaved."""
    return native.channel_shuffle(input, groups)
