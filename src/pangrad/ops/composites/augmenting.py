"""Random changes to batches of (count, channels, height, width). The draws are the host's; the pixels stay put."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from pangrad import ops
from pangrad.core.host import adopt, namespace, resident
from pangrad.core.tensor import BaseTensor, TensorT


def _within(stream: np.random.Generator, limit: float, count: int, each: int = 1) -> np.ndarray:
    return (limit * stream.uniform(-1, 1, (count, each, 1, 1))).astype(np.float32)


def warp_at_random(
    images: BaseTensor, stream: np.random.Generator, size: Sequence[int], *, margins: Sequence[int],
    scales: tuple[float, float], aspect_ratio: float, angle: float, distortion: float, flips: tuple[bool, bool],
) -> BaseTensor:  # fmt: skip
    """Each image scaled, stretched, turned, bent as by a lens, flipped and cropped to `size`, within these limits.

    Pairs are for rows and columns. A crop may pass the edge by `margins`, and there it repeats the edge.
    """
    (count, _, height, width), (rows, columns), (least, most) = ops.shape(images), size, scales

    def within(limit: float) -> np.ndarray:
        return _within(stream, limit, count)

    scale = np.exp(within(math.log(most / least) / 2)) * math.sqrt(least * most)
    stretch, turn = np.exp(within(math.log(aspect_ratio) / 2)), within(angle)
    down = np.arange(rows, dtype=np.float32)[:, None] - (rows - 1) / 2
    across = np.arange(columns, dtype=np.float32) - (columns - 1) / 2
    bulge = np.expm1(within(distortion))
    lens = (1 + bulge * ((2 * down / rows) ** 2 + (2 * across / columns) ** 2)) / (1 + bulge)
    down = down * lens * np.where(within(flips[0]) < 0, np.float32(-1), np.float32(1))
    across = across * lens * np.where(within(flips[1]) < 0, np.float32(-1), np.float32(1))

    def source(offset: np.ndarray, zoom: np.ndarray, length: int, kept: int, margin: int) -> np.ndarray:
        slack = (length * zoom + 2 * margin - kept) / 2
        return (offset + slack * within(1)) / zoom + (length - 1) / 2

    at_row = source(down * np.cos(turn) + across * np.sin(turn), scale / stretch, height, rows, margins[0])
    at_column = source(across * np.cos(turn) - down * np.sin(turn), scale * stretch, width, columns, margins[1])
    with resident(images) as (xp, pixels):
        return adopt(_bilinear(pixels, xp.asarray(at_row), xp.asarray(at_column)).astype(pixels.dtype, copy=False))


def relight_at_random(
    images: TensorT, stream: np.random.Generator, *, brightness: float, contrast: float, centre: float, noise: float,
    by_channel: tuple[bool, bool],
) -> TensorT:  # fmt: skip
    """Each image with a shift, a gain about `centre`, and normal noise. `by_channel` is for the first two."""
    (count, channels, *_), device = ops.shape(images), ops.device(images)
    lift = _within(stream, brightness, count, channels if by_channel[0] else 1)
    gain = np.exp(_within(stream, math.log(contrast), count, channels if by_channel[1] else 1))
    y = (images + ops.placed(lift, device) - centre) * ops.placed(gain, device) + centre
    return y + ops.placed(noise * stream.standard_normal(ops.shape(y), np.float32), device) if noise else y


def _bilinear(images: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Places outside an image take its edge."""
    xp, (count, channels, height, width) = namespace(images), images.shape
    down, top = xp.modf(xp.clip(rows, 0, height - 1))
    across, left = xp.modf(xp.clip(columns, 0, width - 1))
    padded = xp.pad(images, ((0, 0), (0, 0), (0, 1), (0, 1)), "edge")
    planes = xp.arange(count * channels).reshape(count, channels, 1, 1) * padded[0, 0].size
    corner = planes + top.astype(np.intp) * (width + 1) + left.astype(np.intp)
    upper, lower = (
        (1 - across) * padded.take(at) + across * padded.take(at + 1) for at in (corner, corner + width + 1)
    )
    return upper + down * (lower - upper)
