"""Moving pixels, on planes: padding, cropping, resizing, warping and blurring."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from pangrad import ops
from pangrad.core.device import on_device
from pangrad.core.errors import UnsupportedError
from pangrad.core.host import from_host, peek
from pangrad.core.tensor import BaseTensor
from pangrad.ops import resampling, warping
from pangrad.vision.transforms.planes import (
    Levels,
    PlanesT,
    dtype_of,
    floating,
    like,
    namespace,
    per_channel,
    rounded_to,
    shape_of,
    window,
)

Extent: TypeAlias = int | Sequence[int]  # pixels: one number for all sides, or one for each

Size = tuple[int, int]  # height, width
Sides = tuple[int, int, int, int]  # left, top, right, bottom

_METHODS = {
    "nearest": ("nearest", "asymmetric"),
    "nearest-exact": ("nearest", "half_pixel"),
    "bilinear": ("linear", "half_pixel"),
    "bicubic": ("cubic", "half_pixel"),
    "lanczos": ("lanczos3", "half_pixel"),
    "area": ("area", "half_pixel"),
}


def flip(x: PlanesT, axis: int) -> PlanesT:
    return namespace(x).flip(x, axis=axis)


def pad(x: PlanesT, sides: Sides, fill: Levels = 0, mode: str = "constant") -> PlanesT:
    """A negative side crops."""
    xp, (height, width) = namespace(x), shape_of(x)[-2:]
    left, top, right, bottom = sides
    x = window(
        x, slice(max(-top, 0), max(height + min(bottom, 0), 0)), slice(max(-left, 0), max(width + min(right, 0), 0))
    )
    if max(sides) <= 0:
        return x
    source: Any = {"mode": mode} if mode != "constant" else {"constant_values": -1}
    rows = np.pad(np.arange(shape_of(x)[-2]), (max(top, 0), max(bottom, 0)), **source)
    columns = np.pad(np.arange(shape_of(x)[-1]), (max(left, 0), max(right, 0)), **source)
    x = xp.take(xp.take(x, xp.asarray(rows), axis=-2), xp.asarray(columns), axis=-1)
    if mode != "constant":
        return x
    return xp.where(xp.asarray((rows[:, None] < 0) | (columns < 0)), per_channel(x, fill), x)


def crop(x: PlanesT, top: int, left: int, height: int, width: int) -> PlanesT:
    """What lies outside the image is black."""
    full_height, full_width = shape_of(x)[-2:]
    if top >= full_height or left >= full_width or top + height <= 0 or left + width <= 0:
        return like(x, np.zeros((*shape_of(x)[:-2], height, width)))
    return pad(x, (-left, -top, left + width - full_width, top + height - full_height))


def erase(x: PlanesT, top: int, left: int, height: int, width: int, value: Levels) -> PlanesT:
    """`value` is a number, one for each channel, or a (channels, height, width) patch."""
    full_height, full_width = shape_of(x)[-2:]
    inside = np.zeros((full_height, full_width), bool)
    inside[top : top + height, left : left + width] = True
    patch = per_channel(x, value)
    if shape_of(patch)[-2:] not in ((), (1, 1)):
        patch = pad(patch, (left, top, full_width - left - width, full_height - top - height))
    return namespace(x).where(namespace(x).asarray(inside), patch, x)


def _filtered(x: PlanesT, axis: int, places: np.ndarray, weights: np.ndarray) -> PlanesT:
    """The weighted sum of the pixels at `places` along an axis. Both arrays are (terms, new length)."""
    xp = namespace(x)
    weights = weights[..., None] if axis == -2 else weights
    terms = (xp.take(x, xp.asarray(at), axis=axis) * like(x, share) for at, share in zip(places, weights, strict=True))
    return sum(terms, next(terms))


def _through_engine(function: Callable[[BaseTensor], BaseTensor], x: PlanesT) -> PlanesT:
    """Apply a function of (1, planes, height, width) tensors to a tensor or an array with any leading axes."""
    tensor = x if isinstance(x, BaseTensor) else from_host(x)
    with on_device(ops.device(tensor)):
        result: BaseTensor = function(ops.reshape(tensor, (1, -1, *shape_of(x)[-2:])))
    result = ops.reshape(result, (*shape_of(x)[:-2], *ops.shape(result)[-2:]))
    return result if isinstance(x, BaseTensor) else np.array(peek(result))


def resize(
    x: PlanesT, size: Size, interpolation: str = "bilinear", antialias: bool = True, fixed_point: bool = False
) -> PlanesT:
    """Centres lie at half-integers. "nearest" takes the pixel under a corner, "nearest-exact" under the centre."""
    if interpolation not in _METHODS:
        raise UnsupportedError(
            f"Tensors and arrays resize by {', '.join(_METHODS)}; {interpolation} needs a PIL image."
        )
    if interpolation == "lanczos" and not antialias:
        raise ValueError("Lanczos' filter needs antialias=True.")
    if shape_of(x)[-2:] == size:
        return x
    method, coordinates = _METHODS[interpolation]
    cubic_a = -0.5 if antialias else -0.75  # Pillow's cubic, or OpenCV's
    if fixed_point and dtype_of(x) == np.uint8 and method not in ("nearest", "area"):
        in_bytes = partial(resampling.resize_bytes, size=size, method=method, antialias=antialias, cubic_a=cubic_a)
        return _through_engine(in_bytes, x)
    resizing = partial(
        resampling.resize, size=size, method=method, coordinates=coordinates, antialias=antialias, cubic_a=cubic_a
    )
    values = _through_engine(resizing, x if method == "nearest" else floating(x))
    return values if method == "nearest" else rounded_to(values, dtype_of(x))


def gaussian_blur(x: PlanesT, kernel: Size, sigma: Sequence[float], fixed_point: bool = False) -> PlanesT:
    """`kernel` and `sigma` are (vertical, horizontal). The image is reflected at its border.

    With `fixed_point`, weights have 8 bits and halves round up, as OpenCV has it for bytes.
    """
    values = floating(x)
    for axis in (-1, -2):
        length, offsets = shape_of(x)[axis], np.arange(kernel[axis])
        weights = np.exp(-0.5 * ((offsets - kernel[axis] // 2) / sigma[axis]) ** 2)
        reflected = np.pad(np.arange(length), kernel[axis] // 2, "reflect")
        places = reflected[offsets[:, None] + np.arange(length)]
        weights = weights / weights.sum()
        if fixed_point:  # the running total is rounded, so that they still add up to 1
            weights = np.diff(np.rint(weights.cumsum() * 256), prepend=0) / 256
        values = _filtered(values, axis, places, weights[:, None])
    return rounded_to(namespace(x).floor(values + 0.5) if fixed_point else values, dtype_of(x))


def warp(x: PlanesT, matrix: np.ndarray, size: Size, interpolation: str, fill: Levels | None) -> PlanesT:
    """`matrix` (3 by 3) takes a place (x, y, 1) in the result to its source. The image's top left corner is (0, 0)."""
    ys, xs = np.mgrid[: size[0], : size[1]] + 0.5
    sources = np.stack([xs, ys, np.ones_like(xs)], axis=-1) @ matrix.T
    return _read_at(x, sources[..., :2] / sources[..., 2:], interpolation, fill)


def _read_at(x: PlanesT, places: np.ndarray, interpolation: str, fill: Levels | None) -> PlanesT:
    if interpolation not in ("nearest", "bilinear"):
        raise UnsupportedError(f"Tensors and arrays are warped by nearest or bilinear, not {interpolation!r}.")
    if interpolation == "nearest":  # chosen here, so that the grid's rounding can't tip a tie
        places = np.rint((places - 0.5).round(6)) + 0.5

    def sample(planes: BaseTensor) -> BaseTensor:
        grid = ops.asarray(places[None] / shape_of(x)[:-3:-1] * 2 - 1, dtype=ops.dtype(planes), copy=True)
        method = _METHODS[interpolation][0]
        return warping.grid_sample(planes, grid, method=method, padding="zeros", align_corners=False)

    values = _through_engine(sample, floating(x))
    if fill is not None:
        cover = _through_engine(sample, like(values, np.ones(shape_of(x)[-2:])))
        values = values * cover + (1 - cover) * per_channel(values, fill)
    return rounded_to(values, dtype_of(x))


def affine_matrix(
    center: Sequence[float], angle: float, translate: Sequence[float], scale: float, shear: Sequence[float]
) -> np.ndarray:
    """For `warp`: shear, turn clockwise and scale about `center`, then shift. Pairs are (x, y); angles are degrees."""
    turn, (shear_x, shear_y) = math.radians(angle), np.tan(np.radians(shear))
    rotation = np.array([[math.cos(turn), -math.sin(turn)], [math.sin(turn), math.cos(turn)]])
    forward = scale * rotation @ [[1, 0], [-shear_y, 1]] @ [[1, -shear_x], [0, 1]]
    matrix = np.eye(3)
    matrix[:2, :2] = np.linalg.inv(forward)
    matrix[:2, 2] = center - matrix[:2, :2] @ np.add(center, translate)
    return matrix


def rotation(old: Size, angle: float, expand: bool, center: Sequence[float] | None) -> tuple[np.ndarray, Size]:
    """For `warp`: the matrix that turns an image anticlockwise, and the result's size."""
    height, width = old
    matrix = affine_matrix(center or (width / 2, height / 2), -angle, (0, 0), 1, (0, 0))
    if not expand:
        return matrix, old
    corners = (matrix @ [[0, 0, width, width], [0, height, 0, height], [1, 1, 1, 1]])[:2].round(4)
    size = (np.ceil(corners.max(1)) - np.floor(corners.min(1))).astype(int)
    matrix[:2, 2] += matrix[:2, :2] @ (([width, height] - size) / 2)
    return matrix, (int(size[1]), int(size[0]))


def displaced(x: PlanesT, shifts: BaseTensor, interpolation: str, fill: Levels | None) -> PlanesT:
    """Read each pixel from where `shifts`, (1, height, width, 2), points, in halves of the width and the height."""
    height, width = shape_of(x)[-2:]
    ys, xs = np.mgrid[:height, :width] + 0.5
    places = np.stack([xs, ys], axis=-1) + peek(shifts)[0] * (width / 2, height / 2)
    return _read_at(x, places, interpolation, fill)


def perspective_matrix(sources: Sequence[Sequence[float]], targets: Sequence[Sequence[float]]) -> np.ndarray:
    """For `warp`: move four (x, y) points to four others."""
    if len(sources) != 4 or len(targets) != 4:
        raise ValueError(f"A perspective needs 4 corners before and after, not {len(sources)} and {len(targets)}.")
    rows = []
    for (u, v), (x, y) in zip(sources, targets, strict=True):
        rows += [[x, y, 1, 0, 0, 0, -u * x, -u * y], [0, 0, 0, x, y, 1, -v * x, -v * y]]
    solution = np.linalg.lstsq(np.array(rows, float), np.array(sources, float).ravel())[0]
    return np.append(solution.astype(np.float32), 1).reshape(3, 3).astype(float)
