"""Measures and colour spaces of pictures whose channels are their last axis."""

from __future__ import annotations

import numpy as np

from pangrad import ops
from pangrad.core.tensor import TensorT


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
