"""Changes of colour."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from PIL import Image

from pangrad import ops
from pangrad.dialects.mindspore.dataset.vision._common import (
    AutoContrast,
    Equalize,
    Invert,
    Picture,
    PictureTransform,
    Size,
    Span,
    is_bytes,
)
from pangrad.ops.composites import pictures
from pangrad.vision.transforms import fixed_point
from pangrad.vision.transforms import functional as F
from pangrad.vision.transforms.base import draw_integer, draw_uniform


class AdjustBrightness(PictureTransform):
    """Multiplies the colours by a factor."""

    def __init__(self, brightness_factor: float) -> None:
        def adjust(image: Picture) -> Picture:
            unbounded = isinstance(image, np.ndarray) and image.dtype.kind == "f"
            return np.asarray(image) * brightness_factor if unbounded else F.adjust_brightness(image, brightness_factor)

        super().__init__(adjust)


class AdjustContrast(PictureTransform):
    """Multiplies the distance from the mean grey by a factor."""

    def __init__(self, contrast_factor: float) -> None:
        super().__init__(lambda image: F.adjust_contrast(image, contrast_factor))


class AdjustGamma(PictureTransform):
    """Raises the colours, as shares of the brightest possible, to a power."""

    def __init__(self, gamma: float, gain: float = 1) -> None:
        super().__init__(lambda image: F.adjust_gamma(image, gamma, gain))


def _saturated(image: np.ndarray, factor: float) -> Picture:
    return (fixed_point if is_bytes(image) else F).adjust_saturation(image, factor)


class AdjustSaturation(PictureTransform):
    """Multiplies each pixel's distance from its grey by a factor."""

    def __init__(self, saturation_factor: float) -> None:
        super().__init__(lambda image: _saturated(image, saturation_factor))


class AdjustSharpness(PictureTransform):
    """Multiplies the distance from a blurred picture by a factor."""

    def __init__(self, sharpness_factor: float) -> None:
        super().__init__(lambda image: F.adjust_sharpness(image, sharpness_factor))


class Posterize(PictureTransform):
    """Keeps the highest `bits` of each byte."""

    def __init__(self, bits: int) -> None:
        super().__init__(lambda image: F.posterize(image, bits))


def _solarized(image: Picture, low: float, high: float) -> Picture:
    pixels = np.asarray(image)
    changed = np.where((pixels >= low) & (pixels <= high), 255 - pixels, pixels)
    return Image.fromarray(changed) if isinstance(image, Image.Image) else changed


class Solarize(PictureTransform):
    """Inverts the values between two bounds."""

    def __init__(self, threshold: Span) -> None:
        super().__init__(lambda image: _solarized(image, *np.broadcast_to(threshold, 2)))


class RandomSolarize(PictureTransform):
    """Inverts the values between two bounds, which are drawn from within `threshold`."""

    def __init__(self, threshold: tuple[int, int] = (0, 255)) -> None:
        low, high = threshold
        super().__init__(lambda image: _solarized(image, *sorted(draw_integer(low, high + 1) for _ in range(2))))


class RandomPosterize(PictureTransform):
    """Keeps the highest bits of each byte: so many, or a number drawn from a range."""

    def __init__(self, bits: Size = (8, 8)) -> None:
        low, high = F.pair(bits)
        super().__init__(lambda image: F.posterize(image, draw_integer(low, high + 1)))


class RandomColor(PictureTransform):
    """`AdjustSaturation` by a factor drawn from `degrees`."""

    def __init__(self, degrees: Sequence[float] = (0.1, 1.9)) -> None:
        super().__init__(lambda image: _saturated(image, draw_uniform(*degrees)))


class RandomSharpness(PictureTransform):
    """`AdjustSharpness` by a factor drawn from `degrees`."""

    def __init__(self, degrees: Sequence[float] = (0.1, 1.9)) -> None:
        super().__init__(lambda image: F.adjust_sharpness(image, draw_uniform(*degrees)))


class _Sometimes(PictureTransform):
    def __init__(self, transform: PictureTransform, prob: float) -> None:
        super().__init__(lambda image: transform._function(image) if draw_uniform() < prob else image)


class RandomAdjustSharpness(_Sometimes):
    """`AdjustSharpness`, with probability `prob`."""

    def __init__(self, degree: float, prob: float = 0.5) -> None:
        super().__init__(AdjustSharpness(degree), prob)


class RandomAutoContrast(_Sometimes):
    """`AutoContrast`, with probability `prob`."""

    def __init__(self, cutoff: float = 0.0, ignore: Size | None = None, prob: float = 0.5) -> None:
        super().__init__(AutoContrast(cutoff, ignore), prob)


class RandomEqualize(_Sometimes):
    """`Equalize`, with probability `prob`."""

    def __init__(self, prob: float = 0.5) -> None:
        super().__init__(Equalize(), prob)


class RandomInvert(_Sometimes):
    """`Invert`, with probability `prob`."""

    def __init__(self, prob: float = 0.5) -> None:
        super().__init__(Invert(), prob)


class RgbToHsv:
    """Red, green and blue as hue, saturation and value, all from 0 to 1. By default the channels are in front."""

    _only_in_python = True
    _convert = staticmethod(pictures.rgb_to_hsv)

    def __init__(self, is_hwc: bool = False) -> None:
        self.is_hwc = is_hwc

    def __call__(self, image: np.ndarray) -> np.ndarray:
        axis = -1 if self.is_hwc else -3
        pixels = ops.from_numpy(np.moveaxis(image, axis, -1).astype(np.float64, order="C"))
        return np.moveaxis(ops.to_numpy(self._convert(pixels)), -1, axis)


class HsvToRgb(RgbToHsv):
    """The inverse of `RgbToHsv`."""

    _convert = staticmethod(pictures.hsv_to_rgb)


class LinearTransformation:
    """The flattened picture less a vector, times a matrix, as for whitening."""

    _only_in_python = True

    def __init__(self, transformation_matrix: np.ndarray, mean_vector: np.ndarray) -> None:
        self.transformation_matrix, self.mean_vector = transformation_matrix, mean_vector

    def __call__(self, image: np.ndarray) -> np.ndarray:
        return ((image.ravel() - self.mean_vector) @ self.transformation_matrix).reshape(image.shape)
