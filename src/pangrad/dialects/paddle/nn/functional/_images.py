"""Padding, resizing and rearranging the spatial axes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from pangrad import ops
from pangrad.dialects.paddle._arguments import Ints, Window, chosen, integers
from pangrad.dialects.paddle._declaring import public
from pangrad.dialects.paddle._tensor import Tensor
from pangrad.dialects.paddle.nn.functional._layouts import channels_last, laid_out
from pangrad.nn import functional as engine
from pangrad.ops import patches, resampling

Scales: TypeAlias = float | Sequence[float] | Tensor

_PAD_MODES = {"constant": "constant", "reflect": "reflect", "replicate": "edge", "circular": "wrap"}
_METHODS = {
    "nearest": "nearest",
    "bicubic": "cubic",
    "area": "area",
    **dict.fromkeys(["linear", "bilinear", "trilinear"], "linear"),
}


@public
def pad(
    x: Tensor,
    pad: Ints,
    mode: str = "constant",
    value: float = 0.0,
    data_format: str | None = None,
    pad_from_left_axis: bool = True,
) -> Tensor:
    """Add borders. `pad` is a pair for every axis, from the first; or pairs for the spatial axes, from the last."""
    sizes = integers(pad) if hasattr(pad, "__len__") else integers(pad) * (2 * x.ndim - 4)
    pairs = list(zip(sizes[::2], sizes[1::2], strict=True))
    if len(pairs) != x.ndim or not pad_from_left_axis:
        after = [(0, 0)] if len(pairs) < x.ndim and channels_last(data_format) else []
        pairs = [(0, 0)] * (x.ndim - len(pairs) - len(after)) + pairs[::-1] + after
    return ops.pad(x, pairs, mode=chosen("mode", mode, _PAD_MODES), value=value)


@public
def interpolate(
    x: Tensor,
    size: Ints | None = None,
    scale_factor: Scales | None = None,
    mode: str = "nearest",
    align_corners: bool = False,
    align_mode: int = 0,
    data_format: str | None = None,
    recompute_scale_factor: bool | None = None,
    antialias: bool = False,
) -> Tensor:
    """Resize the spatial axes to `size`, or by `scale_factor`."""
    method = chosen("mode", mode.lower(), _METHODS)
    if (size is None) == (scale_factor is None):
        raise ValueError("interpolate takes a size or a scale_factor: one of them, not both.")
    asymmetric = method == "nearest" or (method == "linear" and align_mode == 1)
    coordinates = "corners" if align_corners else "asymmetric" if asymmetric else "half_pixel"
    cubic_a = -0.5 if antialias else -0.75

    def resized(x: Tensor) -> Tensor:
        old = x.shape[2:]
        scales: Any = np.broadcast_to(np.asarray(scale_factor), len(old)).tolist() if size is None else None
        sizes = np.broadcast_to(integers(np.multiply(old, scales) if size is None else size), len(old)).tolist()
        scales = None if recompute_scale_factor else scales
        if method == "area":
            return resampling.adaptive_avg_pool(x, sizes)
        if sizes == old:
            return ops.copy(x)
        if len(old) == 2 and 1 in sizes:  # a picture shrunk to one row or column keeps its first
            ratios = scales or np.divide(sizes, old).tolist()
            scales = [math.inf if new == 1 else ratio for new, ratio in zip(sizes, ratios, strict=True)]
        return resampling.resize(
            x, sizes, method, coordinates=coordinates, scales=scales, antialias=antialias, cubic_a=cubic_a
        )

    return laid_out(data_format, resized, x)


@public
def upsample(
    x: Tensor,
    size: Ints | None = None,
    scale_factor: Scales | None = None,
    mode: str = "nearest",
    align_corners: bool = False,
    align_mode: int = 0,
    data_format: str | None = None,
) -> Tensor:
    """`interpolate`, under its older name."""
    return interpolate(x, size, scale_factor, mode, align_corners, align_mode, data_format)


@public
def grid_sample(
    x: Tensor, grid: Tensor, mode: str = "bilinear", padding_mode: str = "zeros", align_corners: bool = True
) -> Tensor:
    """The values of `x` at the points of `grid`, whose coordinates run from -1 to 1."""
    return engine.grid_sample(x, grid, mode, padding_mode, align_corners)


@public
def affine_grid(theta: Tensor, out_shape: Ints, align_corners: bool = True) -> Tensor:
    """The points for `grid_sample` that a batch of affine maps gives."""
    return engine.affine_grid(theta, integers(out_shape), align_corners)


def _sides(paddings: Window) -> Window | Sequence[tuple[int, int]]:
    """Four numbers are the top, left, bottom and right."""
    if isinstance(paddings, int) or len(paddings) != 4:
        return paddings
    return list(zip(paddings[:2], paddings[2:], strict=True))


@public
def unfold(x: Tensor, kernel_sizes: Window, strides: Window = 1, paddings: Window = 0, dilations: Window = 1) -> Tensor:
    """Each window of an image as a column: (batch, channels * window, windows)."""
    return engine.unfold(x, kernel_sizes, dilations, _sides(paddings), strides)


@public
def fold(
    x: Tensor,
    output_sizes: Window,
    kernel_sizes: Window,
    strides: Window = 1,
    paddings: Window = 0,
    dilations: Window = 1,
) -> Tensor:
    """Add the columns that `unfold` makes back into an image."""
    return engine.fold(x, output_sizes, kernel_sizes, dilations, _sides(paddings), strides)


@public
def pixel_shuffle(x: Tensor, upscale_factor: int, data_format: str = "NCHW") -> Tensor:
    """Trade channels for a larger image."""
    return laid_out(data_format, patches.pixel_shuffle, x, upscale_factor)


@public
def pixel_unshuffle(x: Tensor, downscale_factor: int, data_format: str = "NCHW") -> Tensor:
    """Trade the size of an image for channels."""
    return laid_out(data_format, patches.pixel_unshuffle, x, downscale_factor)


@public
def channel_shuffle(x: Tensor, groups: int, data_format: str = "NCHW") -> Tensor:
    """Interleave the channels of `groups` groups."""
    return laid_out(data_format, patches.channel_shuffle, x, groups)


@public
def zeropad2d(x: Tensor, padding: Ints, data_format: str = "NCHW") -> Tensor:
    """Add (left, right, top, bottom) zeros to an image."""
    return pad(x, padding, data_format=data_format)


@public
def temporal_shift(x: Tensor, seg_num: int, shift_ratio: float = 0.25, data_format: str = "NCHW") -> Tensor:
    """In clips of `seg_num` frames, a share of the channels comes from the frame before, and one from that after."""

    def shifted(frames: Tensor) -> Tensor:
        clips = ops.reshape(frames, (-1, seg_num, *frames.shape[1:]))
        first, second = (int(frames.shape[1] * shift_ratio * count) for count in (1, 2))
        wide = ops.pad(clips, [(0, 0), (1, 1), (0, 0), (0, 0), (0, 0)])
        parts = [wide[:, :-2, :first], wide[:, 2:, first:second], clips[:, :, second:]]
        return ops.reshape(ops.concat(parts, axis=2), frames.shape)

    return laid_out(data_format, shifted, x)
