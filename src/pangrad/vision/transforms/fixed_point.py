"""Arrays of bytes, (height, width, ...), changed with the integer arithmetic that makes OpenCV's results exact."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

_ONE = 1 << 11


@lru_cache(maxsize=256)
def _taps(old: int, new: int, clamps: bool) -> tuple[np.ndarray, ...]:
    """For each new pixel, its two neighbours and their weights."""
    positions = ((np.arange(new) + 0.5) * (old / new) - 0.5).astype(np.float32)
    before = np.floor(positions)
    shares = np.where(clamps & ((before < 0) | (before >= old - 1)), np.float32(0), positions - before)
    places = [np.clip(before + step, 0, old - 1).astype(np.intp) for step in (0, 1)]
    return *places, *(np.rint(share * _ONE).astype(np.int32) for share in (1 - shares, shares))


def resize_linearly(image: np.ndarray, height: int, width: int) -> np.ndarray:
    """With pixels at half-way coordinates, and no antialiasing."""
    left, right, of_left, of_right = _taps(image.shape[1], width, True)
    upper, lower, of_upper, of_lower = _taps(image.shape[0], height, False)
    channels = image[0, 0].size
    rows = image.take(left, 1).reshape(len(image), -1) * of_left.repeat(channels)
    rows += image.take(right, 1).reshape(len(image), -1) * of_right.repeat(channels)
    rows >>= 4
    total = (rows[upper] * of_upper[:, None] >> 16) + (rows[lower] * of_lower[:, None] >> 16)
    return ((total + 2) >> 2).astype(np.uint8).reshape(height, width, *image.shape[2:])


def adjust_saturation(image: np.ndarray, factor: float) -> np.ndarray:
    grey = (image @ np.array([9798, 19235, 3735]) + (1 << 14)) >> 15
    own, rest = float(np.float32(factor)), float(1 - np.float32(factor))  # only one product is rounded by itself
    return (
        np.rint((image * own + (grey[..., None] * rest).astype(np.float32)).astype(np.float32))
        .clip(0, 255)
        .astype(np.uint8)
    )


def stretch_contrast(image: np.ndarray, cutoff: float, ignored: list[int]) -> np.ndarray:
    """Each channel over the whole range, but for `cutoff` percent of it at each end, and the `ignored` shades."""
    if image.ndim == 3:
        return np.dstack([stretch_contrast(channel, cutoff, ignored) for channel in np.moveaxis(image, 2, 0)])
    shades, cut = np.sort(image[~np.isin(image, ignored)]), int(image.size * cutoff / 100)
    if len(shades) <= 2 * cut or shades[cut] == shades[-1 - cut]:
        return image
    scale = np.float32(255) / (np.float32(shades[-1 - cut]) - shades[cut])
    return (image * scale - shades[cut] * scale).clip(0, 255).astype(np.uint8)
