"""Padding, resizing, warping, and moving values between channels and space."""

from __future__ import annotations

import functools
import math
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.errors import ShapeError, UnsupportedError
from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.nn.functional.layouts import spatial
from pangrad.ops import patches, resampling, warping
from pangrad.ops.windows import Padding, Sizes, per_axis

T = TypeVar("T")

_PAD_MODES = {"constant": "constant", "reflect": "reflect", "replicate": "edge", "circular": "wrap"}
_SMOOTH_MODES = {
    "linear": ("linear", 1),
    "bilinear": ("linear", 2),
    "trilinear": ("linear", 3),
    "bicubic": ("cubic", 2),
}
_NEAREST_MODES = {"nearest": "asymmetric", "nearest-exact": "half_pixel"}


def _chosen(what: str, name: str, choices: Mapping[str, T]) -> T:
    if name not in choices:
        raise UnsupportedError(f"{what} must be one of {', '.join(choices)}, not {name!r}.")
    return choices[name]


def pad(input: TensorT, pad: Sequence[int], mode: str = "constant", value: float | None = None) -> TensorT:
    """`pad` is (before, after) for the last axis, then for the one before it, and so on. A negative size crops.

    `mode` is constant, reflect, replicate or circular.
    """
    shape, sizes = ops.shape(input), [int(size) for size in pad]
    if len(sizes) % 2 or len(sizes) > 2 * len(shape):
        raise ShapeError(f"Padding needs two sizes for each of some axes of shape {shape}, not {tuple(sizes)}.")
    widths = [(0, 0)] * (len(shape) - len(sizes) // 2) + list(zip(sizes[-2::-2], sizes[::-2], strict=True))
    if mode == "reflect" and any(max(pair) >= max(size, 1) for pair, size in zip(widths, shape, strict=True)):
        raise ShapeError(f"Reflected padding {tuple(sizes)} must be smaller than the axes of shape {shape}.")
    if value and mode != "constant":
        raise ShapeError(f"Only constant padding takes a value, not the mode {mode!r}.")
    if mode in ("reflect", "replicate") and min(sizes, default=0) < 0:  # what is cropped can still be copied
        padded = ops.pad(input, [(max(before, 0), max(after, 0)) for before, after in widths], mode=_PAD_MODES[mode])
        return ops.pad(padded, [(min(before, 0), min(after, 0)) for before, after in widths])
    return ops.pad(input, widths, mode=_chosen("pad's mode", mode, _PAD_MODES), value=value or 0)


def _for_each_axis(name: str, value: Any, rank: int) -> list[Any]:
    values = list(value) if isinstance(value, Sequence) or getattr(value, "shape", None) else [value] * rank
    if len(values) != rank:
        raise ShapeError(f"The input has {rank} spatial axes after (batch, channels), but {name} is {value}.")
    return values


def interpolate(
    input: TensorT,
    size: Sizes | None = None,
    scale_factor: float | Sequence[float] | None = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
    recompute_scale_factor: bool | None = None,
    antialias: bool = False,
) -> TensorT:
    """Resize `(batch, channels, *space)` to `size`, or by `scale_factor`.

    `mode` is nearest, nearest-exact, linear, bilinear, trilinear, bicubic or area.
    """
    space, scales = ops.shape(input)[2:], None
    if (size is None) == (scale_factor is None):
        raise ValueError("interpolate needs either size or scale_factor, and not both.")
    if size is None:
        factors = [float(factor) for factor in _for_each_axis("scale_factor", scale_factor, len(space))]
        size = [math.floor(old * factor) for old, factor in zip(space, factors, strict=True)]
        if not recompute_scale_factor and (mode in _NEAREST_MODES or (mode == "bicubic" and not antialias)):
            scales = factors
        elif not recompute_scale_factor:  # an axis that keeps its size keeps its values
            scales = [1.0 if new == old else factor for old, new, factor in zip(space, size, factors, strict=True)]
    size = [int(new) for new in _for_each_axis("size", size, len(space))]
    if mode in ("area", *_NEAREST_MODES):
        if align_corners is not None or antialias:
            raise ValueError(f"align_corners and antialias are for the linear and cubic modes, not for {mode!r}.")
        if mode == "area":
            return resampling.adaptive_avg_pool(input, size)
        return resampling.resize(input, size, "nearest", coordinates=_NEAREST_MODES[mode], scales=scales)
    method, rank = _chosen(
        "interpolate's mode", mode, dict.fromkeys(("area", *_NEAREST_MODES), ("", 0)) | _SMOOTH_MODES
    )
    if rank != len(space):
        raise UnsupportedError(f"{mode} interpolation is for {rank} spatial axes, but got shape {ops.shape(input)}.")
    resize = functools.partial(
        resampling.resize, method=method, coordinates="corners" if align_corners else "half_pixel",
        antialias=antialias, cubic_a=-0.5 if antialias else -0.75,
    )  # fmt: skip
    if ops.dtype(input) != dtypes.uint8 or rank != 2:
        return resize(input, size, scales=scales)
    if scales is None and not align_corners:
        return resampling.resize_bytes(input, size, method, antialias=antialias, cubic_a=resize.keywords["cubic_a"])
    # As in image libraries, bytes are resized along the width first, and are bytes again before the next pass.
    down, across = (None, None) if scales is None else ((scales[0], 1.0), (1.0, scales[1]))
    for step, stretch in (((space[0], size[1]), across), (size, down)):
        resized = resize(ops.astype(input, dtypes.float32), step, scales=stretch)
        input = ops.astype(ops.clip(resized + 0.5, 0, 255), dtypes.uint8)
    return input


def grid_sample(
    input: TensorT,
    grid: BaseTensor,
    mode: str = "bilinear",
    padding_mode: str = "zeros",
    align_corners: bool | None = None,
) -> TensorT:
    """Read `(batch, channels, *space)` at the points (x, y) or (x, y, z) of `grid`, which run from -1 to 1."""
    method = {"nearest": "nearest", "bilinear": "linear", "bicubic": "cubic"}.get(mode)
    if method is None or padding_mode not in ("zeros", "border", "reflection"):
        raise ValueError(
            "grid_sample's mode is nearest, bilinear or bicubic, and its padding_mode zeros, border or reflection, "
            f"not {mode!r} and {padding_mode!r}."
        )
    return warping.grid_sample(input, grid, method=method, padding=padding_mode, align_corners=bool(align_corners))


def affine_grid(theta: TensorT, size: Sequence[int], align_corners: bool | None = None) -> TensorT:
    """The grid with which `grid_sample` applies the affine maps `theta` to give a tensor of shape `size`."""
    if ops.shape(theta)[:1] != tuple(size)[:1]:
        raise ShapeError(f"affine_grid needs a map for each sample of shape {tuple(size)}, not {ops.shape(theta)}.")
    return warping.affine_grid(theta, tuple(size)[2:], align_corners=bool(align_corners))


def unfold(input: TensorT, kernel_size: Sizes, dilation: Sizes = 1, padding: Padding = 0, stride: Sizes = 1) -> TensorT:
    """Every window as a column: (batch, channels, height, width) -> (batch, channels * kernel elements, windows)."""
    return spatial("unfold", 2, patches.unfold, input, kernel_size, stride=stride, padding=padding, dilation=dilation)


def fold(
    input: TensorT,
    output_size: Sizes,
    kernel_size: Sizes,
    dilation: Sizes = 1,
    padding: Padding = 0,
    stride: Sizes = 1,
) -> TensorT:
    """Add the columns that `unfold` makes back into an image."""
    size = per_axis("output_size", output_size, 2)
    return spatial("fold", 1, patches.fold, input, size, kernel_size, stride=stride, padding=padding, dilation=dilation)


def pixel_shuffle(input: TensorT, upscale_factor: int) -> TensorT:
    """(..., channels * factor**2, height, width) -> (..., channels, height * factor, width * factor)."""
    return patches.pixel_shuffle(input, upscale_factor)


def pixel_unshuffle(input: TensorT, downscale_factor: int) -> TensorT:
    """The inverse of `pixel_shuffle`."""
    return patches.pixel_unshuffle(input, downscale_factor)


def channel_shuffle(input: TensorT, groups: int) -> TensorT:
    """`groups` equal runs of channels, interleaved."""
    return patches.channel_shuffle(input, groups)
