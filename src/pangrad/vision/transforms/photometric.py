"""Transforms that change pixels' values."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

from pangrad.ops.random import default_generator
from pangrad.vision.images import PictureT
from pangrad.vision.transforms import functional
from pangrad.vision.transforms.base import Dimensions, Sometimes, Span, Transform, draw_uniform, range_about
from pangrad.vision.transforms.geometry import Extent

# The order of the adjustments, then the amount of each, or None.
Jitter: TypeAlias = "tuple[list[int], *tuple[float | None, ...]]"

_ADJUSTMENTS = (
    functional.adjust_brightness,
    functional.adjust_contrast,
    functional.adjust_saturation,
    functional.adjust_hue,
)


def draw_jitter(*ranges: Sequence[float] | None) -> Jitter:
    """The order of the adjustments, then an amount for each that has a range."""
    order = default_generator().permutation(len(ranges)).tolist()
    return order, *(None if bounds is None else draw_uniform(*bounds) for bounds in ranges)


class ColorJitter(Transform):
    """Random adjustments, in a random order. Each is a (low, high) range, or how far it may go from no change."""

    def __init__(
        self, brightness: Span | None = 0, contrast: Span | None = 0, saturation: Span | None = 0, hue: Span | None = 0
    ) -> None:
        self.brightness = _factors(brightness, "brightness")
        self.contrast = _factors(contrast, "contrast")
        self.saturation = _factors(saturation, "saturation")
        shifts = range_about(hue or 0, "hue")
        if max(map(abs, shifts)) > 0.5:
            raise ValueError(f"hue must stay from -0.5 to 0.5, but is {hue}.")
        self.hue = shifts if any(shifts) else None

    def draw(self, dimensions: Dimensions) -> Jitter:
        return draw_jitter(self.brightness, self.contrast, self.saturation, self.hue)

    def perform(self, image: PictureT, choice: Jitter) -> PictureT:
        order, *amounts = choice
        for step in order:
            if (amount := amounts[step]) is not None:
                image = _ADJUSTMENTS[step](image, amount)
        return image


def _factors(value: Span | None, name: str) -> tuple[float, float] | None:
    low, high = range_about(value or 0, name, center=1)
    if low < 0 and isinstance(value, tuple | list):
        raise ValueError(f"{name} must not be negative, but its range is {value}.")
    return None if low == high == 1 else (max(low, 0.0), high)


class Grayscale(Transform):
    """Keeps only the brightness, in 1 channel or in 3 equal ones."""

    def __init__(self, num_output_channels: int = 1) -> None:
        self.num_output_channels = num_output_channels

    def perform(self, image: PictureT, choice: None) -> PictureT:
        return functional.to_grayscale(image, self.num_output_channels)


class RandomGrayscale(Sometimes):
    """The number of channels stays the same."""

    def __init__(self, p: float = 0.1) -> None:
        super().__init__(p)

    def _change(self, image: PictureT) -> PictureT:
        return functional.to_grayscale(image, functional.dimensions(image)[0])


class GaussianBlur(Transform):
    """`sigma` is a number, or a range to draw it from."""

    def __init__(self, kernel_size: Extent, sigma: Span = (0.1, 2.0)) -> None:
        self.kernel_size, self.sigma = functional.pair(kernel_size, "kernel_size"), functional.pair(sigma, "sigma")

    def draw(self, dimensions: Dimensions) -> float:
        return draw_uniform(*self.sigma)

    def perform(self, image: PictureT, choice: float) -> PictureT:
        return functional.gaussian_blur(image, self.kernel_size, choice)
