"""Measures and colour spaces of pictures whose channels are their last axis."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core.errors import ShapeError
from pangrad.core.tensor import BaseTensor, TensorT


def rgb_to_hsv(x: TensorT) -> TensorT:
    """Hue, saturation and value, each from 0 to 1."""
    red, green, blue = ops.unstack(x, axis=-1)
    value = ops.max(x, axis=-1)
    spread = value - ops.min(x, axis=-1)
    sixth = 6 * ops.where(ops.greater(spread, 0), spread, 1)
    others = ops.where(ops.equal(green, value), (blue - red) / sixth + 1 / 3, (red - green) / sixth + 2 / 3)
    hue = ops.where(ops.equal(red, value), (green - blue) / sixth, others)
    saturation = ops.where(ops.greater(value, 0), spread / ops.where(ops.greater(value, 0), value, 1), 0)
    return ops.stack([ops.where(ops.less(hue, 0), hue + 1, hue), saturation, value], axis=-1)


def hsv_to_rgb(x: TensorT) -> TensorT:
    hue, saturation, value = ops.unstack(x, axis=-1)
    pure = [ops.abs(6 * hue - 3) - 1, 2 - ops.abs(6 * hue - 2), 2 - ops.abs(6 * hue - 4)]
    return ops.stack([(1 - saturation + saturation * ops.clip(each, 0, 1)) * value for each in pure], axis=-1)


def filtered(x: TensorT, kernel: np.ndarray) -> TensorT:
    """Each channel correlated with one 2-d kernel, where that fits whole."""
    *batch, height, width, channels = ops.shape(x)
    planes = ops.reshape(ops.moveaxis(x, -1, -3), (-1, 1, height, width))
    planes = ops.conv(planes, ops.asarray(kernel[None, None], dtype=ops.dtype(x), device=ops.device(x)))
    return ops.moveaxis(ops.reshape(planes, (*batch, channels, *ops.shape(planes)[2:])), -3, -1)


def structural_similarity(
    a: TensorT, b: TensorT, size: int, sigma: float, c1: float, c2: float
) -> tuple[TensorT, TensorT]:
    """Its two factors under each Gaussian window: that of brightness, and that of contrast and structure."""
    bell = np.exp(-((np.arange(size) - (size - 1) / 2) ** 2) / (2 * sigma**2))
    bell /= bell.sum()

    def mean(x: TensorT) -> TensorT:
        return filtered(filtered(x, bell[:, None]), bell[None])

    mean_a, mean_b = mean(a), mean(b)
    mixed, squared = 2 * mean_a * mean_b, mean_a * mean_a + mean_b * mean_b
    return (mixed + c1) / (squared + c1), (2 * mean(a * b) - mixed + c2) / (mean(a * a + b * b) - squared + c2)


def _places(start: BaseTensor, stop: BaseTensor, side: int, count: int) -> BaseTensor:
    """`count` points from the start to the end of each box along one axis, in pixels."""
    start, stop = ops.expand_dims(start, 1), ops.expand_dims(stop, 1)
    if count == 1:
        return 0.5 * (start + stop) * (side - 1)
    return start * (side - 1) + ops.arange(count, dtype=np.float32) * ((stop - start) * (side - 1) / (count - 1))


def crop_and_resize(
    image: BaseTensor, boxes: BaseTensor, owners: BaseTensor, size: Sequence[int], method: str, outside: float
) -> Any:
    """The part of the picture `owners[i]` within `boxes[i]`: (top, left, bottom, right), each from 0 to 1."""
    if method not in ("bilinear", "nearest") or ops.ndim(image) != 4 or ops.shape(boxes) != (ops.size(owners), 4):
        shapes = f"{ops.shape(image)} by {ops.shape(boxes)} boxes and {ops.shape(owners)} indices"
        raise ShapeError(f"Can't crop {shapes}, {method}.")
    (top, left, bottom, right), (height, width) = (
        ops.unstack(ops.astype(boxes, np.float32), axis=1),
        ops.shape(image)[1:3],
    )
    ys = ops.expand_dims(_places(top, bottom, height, size[0]), 2)
    xs = ops.expand_dims(_places(left, right, width, size[1]), 1)
    pictures, pixels = (
        ops.reshape(owners, (ops.size(owners), 1, 1)),
        ops.astype(image, np.float32, copy=False),
    )

    def at(rows: BaseTensor, columns: BaseTensor) -> BaseTensor:
        places = (ops.astype(ops.clip(x, 0, side - 1), np.int64) for x, side in ((rows, height), (columns, width)))
        return ops.gather(pixels, [pictures, *places], wrap=False)

    if method == "nearest":
        crops = at(ops.floor(ys + 0.5), ops.floor(xs + 0.5))
    else:
        above, before = ops.floor(ys), ops.floor(xs)
        down, across = ops.expand_dims(ys - above, -1), ops.expand_dims(xs - before, -1)
        upper, lower = (at(row, before) * (1 - across) + at(row, before + 1) * across for row in (above, above + 1))
        crops = upper + (lower - upper) * down
    inside = (ys >= 0) & (ys <= height - 1) & (xs >= 0) & (xs <= width - 1)
    return ops.where(ops.expand_dims(inside, -1), crops, outside)
