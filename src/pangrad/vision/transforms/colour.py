"""Changing pixels' values, on planes. White is 1 for floating types and the largest value for integers."""

from __future__ import annotations

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.device import CPU
from pangrad.core.dtypes import DType
from pangrad.core.errors import DTypeError, ShapeError, UnsupportedError
from pangrad.core.host import adopt
from pangrad.core.tensor import BaseTensor
from pangrad.data.datasets import as_array
from pangrad.vision.transforms import geometry
from pangrad.vision.transforms.planes import (
    Levels,
    Planes,
    PlanesT,
    channels_of,
    dtype_of,
    floating,
    namespace,
    per_channel,
    rounded_to,
    shape_of,
    white_of,
    window,
)


def normalize(x: PlanesT, mean: Levels, std: Levels) -> PlanesT:
    if not dtypes.is_floating(dtype_of(x)):
        raise DTypeError(f"Normalize needs floating-point pixels, not {dtype_of(x)}. Put ToTensor() before it.")
    if not as_array(std).all():
        raise ValueError(f"Normalize would divide by zero: std is {std}.")
    return (x - per_channel(x, mean)) / per_channel(x, std)


def convert_dtype(x: PlanesT, dtype: DType) -> PlanesT:
    """Another pixel type, with the values scaled so that white stays white."""
    xp, old, new = namespace(x), white_of(dtype_of(x)), white_of(dtype)
    if dtypes.is_floating(dtype):
        return xp.astype(x, dtype) if old == 1 else xp.astype(x, dtype) / old
    if dtypes.is_floating(dtype_of(x)):
        if dtype.itemsize >= dtype_of(x).itemsize:
            raise DTypeError(f"{dtype_of(x)} pixels can't be scaled to {dtype} without overflow.")
        return xp.astype(x * (new + 1 - 1e-3), dtype)  # each integer gets an equal stretch of [0, 1]
    if old > new:
        return xp.astype(xp.floor_divide(x, (old + 1) // (new + 1)), dtype)
    return xp.astype(x, dtype) * ((new + 1) // (old + 1))


def _is_grey(x: Planes) -> bool:
    if channels_of(x) not in (1, 3):
        raise ShapeError(f"Colours are adjusted in images of 1 or 3 channels, but the shape is {shape_of(x)}.")
    return channels_of(x) == 1


def to_grayscale(x: PlanesT, channels: int = 1) -> PlanesT:
    xp = namespace(x)
    if not _is_grey(x):
        red, green, blue = xp.unstack(floating(x), axis=-3)
        x = xp.expand_dims(xp.astype(0.2989 * red + 0.587 * green + 0.114 * blue, dtype_of(x)), axis=-3)
    return x if channels == 1 else xp.concat([x] * channels, axis=-3)


def _blend(x: PlanesT, other: PlanesT | float, factor: float) -> PlanesT:
    mixed = factor * floating(x) + (1 - factor) * other
    return namespace(x).astype(namespace(x).clip(mixed, 0, white_of(dtype_of(x))), dtype_of(x))


def adjust_brightness(x: PlanesT, factor: float) -> PlanesT:
    return _blend(x, 0.0, factor)


def adjust_contrast(x: PlanesT, factor: float) -> PlanesT:
    return _blend(x, namespace(x).mean(floating(to_grayscale(x)), axis=(-2, -1), keepdims=True), factor)


def adjust_saturation(x: PlanesT, factor: float) -> PlanesT:
    return x if _is_grey(x) else _blend(x, floating(to_grayscale(x)), factor)


def adjust_sharpness(x: PlanesT, factor: float) -> PlanesT:
    xp, (height, width) = namespace(x), shape_of(x)[-2:]
    if min(height, width) < 3:
        return x
    values = floating(x)
    shifted = [window(values, slice(i, i + height - 2), slice(j, j + width - 2)) for i in range(3) for j in range(3)]
    smooth = geometry.pad(floating(rounded_to((sum(shifted) + 4 * shifted[4]) / 13, dtype_of(x))), (1, 1, 1, 1))
    interior = np.pad(np.ones((height - 2, width - 2), bool), 1)
    return _blend(x, xp.where(xp.asarray(interior), smooth, values), factor)


def adjust_hue(x: PlanesT, shift: float) -> PlanesT:
    """Turn each colour by `shift` of the whole circle, keeping its brightest and darkest channel's values."""
    if _is_grey(x):
        return x
    xp = namespace(x)
    values = floating(x) / white_of(dtype_of(x))
    red, green, blue = xp.unstack(values, axis=-3)
    high = xp.max(values, axis=-3)
    chroma = high - xp.min(values, axis=-3)
    spread = xp.where(xp.equal(chroma, 0), 1.0, chroma)
    beyond_red = xp.where(xp.equal(high, green), 2 + (blue - red) / spread, 4 + (red - green) / spread)
    sextant = xp.where(xp.equal(high, red), (green - blue) / spread, beyond_red) + 6 * shift
    places = [xp.remainder(sextant + start, 6) for start in (5, 3, 1)]
    turned = [high - chroma * xp.clip(xp.minimum(place, 4 - place), 0, 1) for place in places]
    return convert_dtype(xp.stack(turned, axis=-3), dtype_of(x))


def adjust_gamma(x: PlanesT, gamma: float, gain: float) -> PlanesT:
    values = floating(x) / white_of(dtype_of(x))
    return convert_dtype(namespace(x).clip(gain * values**gamma, 0, 1), dtype_of(x))


def invert(x: PlanesT) -> PlanesT:
    return white_of(dtype_of(x)) - x


def solarize(x: PlanesT, threshold: float) -> PlanesT:
    return namespace(x).where(namespace(x).greater_equal(x, threshold), invert(x), x)


def posterize_floats(x: PlanesT, bits: int) -> PlanesT:
    """Round down to one of `2 ** bits` levels."""
    xp = namespace(x)
    return xp.clip(xp.floor(x * 2**bits), 0, 2**bits - 1) / 2**bits


def posterize(x: PlanesT, bits: int) -> PlanesT:
    _require_bytes("posterize", x)
    return namespace(x).bitwise_and(x, 256 - 2 ** (8 - bits))


def autocontrast(x: PlanesT, divides: bool = False) -> PlanesT:
    """It multiplies by the stretch, or `divides` by its inverse, which rounds some bytes the other way."""
    xp, values, white = namespace(x), floating(x), white_of(dtype_of(x))
    low, high = (extreme(values, axis=(-2, -1), keepdims=True) for extreme in (xp.min, xp.max))
    flat = xp.equal(low, high)
    shifted, span = values - xp.where(flat, 0.0, low), xp.where(flat, float(white), high - low)
    stretched = shifted / (span * (1 / white)) if divides else shifted * (white / span)
    return xp.astype(xp.clip(stretched, 0, white), dtype_of(x))


def equalize(x: PlanesT) -> PlanesT:
    """Flatten each channel's histogram."""
    _require_bytes("equalize", x)
    if isinstance(x, BaseTensor) and ops.device(x) is not CPU:
        raise UnsupportedError(f"equalize works on the CPU only, but the image is on {ops.device(x)}. Move it first.")
    planes = np.array(x).reshape(-1, *shape_of(x)[-2:])
    for plane in planes:
        counts = np.bincount(plane.ravel(), minlength=256)
        if step := (plane.size - counts[plane.max()]) // 255:
            plane[...] = np.minimum((counts.cumsum() - counts + step // 2) // step, 255)[plane]
    planes = planes.reshape(shape_of(x))
    return adopt(planes, x._result) if isinstance(x, BaseTensor) else planes


def _require_bytes(name: str, x: Planes) -> None:
    if dtype_of(x) != dtypes.uint8:
        raise DTypeError(f"{name} needs uint8 pixels, not {dtype_of(x)}. Put it before ToTensor().")
