"""What a transform is, and transforms made of others."""

from __future__ import annotations

import inspect
import math
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar, TypeAlias

from pangrad.core import dtypes
from pangrad.ops.random import default_generator
from pangrad.vision.transforms.functional import dimensions

Span: TypeAlias = float | Sequence[float]  # (low, high), or one number for as far to each side of a centre

Dimensions = tuple[int, int, int]  # channels, height, width


class Transform:
    """A function of an image, in two steps: `draw` makes its random choices, and `perform` carries them out.

    To change an image and its mask alike, draw once and perform twice.
    """

    # A class that can work on a batch of 8-bit PIL images, held as one array, sets this and defines
    # `_apply_to_batch(planes, choices)` and, if it changes the size, `_dimensions_after(dimensions)`.
    _batched: ClassVar[bool] = False

    def draw(self, dimensions: Dimensions) -> Any:
        return None

    def perform(self, image: Any, choice: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define perform.")

    def forward(self, image: Any) -> Any:
        return self.perform(image, self.draw(dimensions(image)))

    def __call__(self, image: Any) -> Any:
        return self.forward(image)

    def __repr__(self) -> str:
        names = [name for name in inspect.signature(type(self)).parameters if hasattr(self, name)]
        return f"{type(self).__name__}({', '.join(f'{name}={getattr(self, name)!r}' for name in names)})"

    def _dimensions_after(self, dimensions: Dimensions) -> Dimensions:
        return dimensions


class Sometimes(Transform):
    """Changes an image with probability `p`. A subclass defines `_change`."""

    def __init__(self, p: float = 0.5) -> None:
        if not 0 <= p <= 1:
            raise ValueError(f"{type(self).__name__} needs a probability from 0 to 1, not {p}.")
        self.p = p

    def draw(self, dimensions: Dimensions) -> Any:
        return draw_uniform() < self.p

    def perform(self, image: Any, choice: Any) -> Any:
        return self._change(image) if choice else image

    def _change(self, image: Any) -> Any:
        raise NotImplementedError


class Compose:
    """Each of the transforms, or of any functions, in turn."""

    def __init__(self, transforms: Sequence[Callable[[Any], object]]) -> None:
        self.transforms = transforms

    def __call__(self, image: Any) -> Any:
        for transform in self.transforms:
            image = transform(image)
        return image

    def __repr__(self) -> str:
        return listing(type(self).__name__, self.transforms)


class RandomApply(Sometimes):
    """All of the transforms with probability `p`, else none."""

    def __init__(self, transforms: Sequence[Callable[[Any], object]], p: float = 0.5) -> None:
        super().__init__(p)
        self.transforms = transforms

    def _change(self, image: Any) -> Any:
        return Compose(self.transforms)(image)


def listing(name: str, lines: Iterable[object]) -> str:
    return name + "(" + "".join(f"\n    {line}" for line in lines) + "\n)"


def draw_uniform(low: float = 0.0, high: float = 1.0) -> float:
    """Drawn and rounded in single precision, as in PyTorch, so that its seeded programs crop the same pixels."""
    single = dtypes.float32.type
    unit = float(default_generator().uniform((), dtypes.float32))
    return float(single(unit * float(single(high) - single(low)) + float(single(low))))


def draw_integer(low: int, high: int) -> int:
    """From `low` up to, but not including, `high`."""
    return int(default_generator().integers(low, high, ()))


def draw_beta(a: float, b: float) -> float:
    return draw_dirichlet([a, b])[0]


def draw_dirichlet(concentrations: Sequence[float]) -> list[float]:
    draws = [_draw_gamma(each) for each in concentrations]
    return [each / sum(draws) for each in draws]


def _draw_gamma(shape: float) -> float:
    """By Marsaglia and Tsang's method, a number at a time, as PyTorch's seeded programs do."""
    generator = default_generator()

    def uniform() -> float:
        return 1 - float(generator.uniform((), dtypes.float64))

    boost = uniform() ** (1 / shape) if shape < 1 else 1.0
    d = shape + (shape < 1) - 1 / 3
    while True:
        x = float(generator.normal((), dtypes.float64))
        cube = (1 + x / math.sqrt(9 * d)) ** 3
        if cube > 0 and math.log(uniform()) < x * x / 2 + d * (1 - cube + math.log(cube)):
            return max(boost * d * cube, sys.float_info.min)


def range_about(value: Span, name: str, center: float = 0) -> tuple[float, float]:
    """A (low, high) pair as it is, or a number as that far to each side of `center`."""
    if not isinstance(value, Iterable):
        if value < 0:
            raise ValueError(f"As one number, {name} must not be negative, but is {value}.")
        return center - float(value), center + float(value)
    if len(value) != 2 or value[0] > value[1]:
        raise ValueError(f"{name} is one number or (low, high), not {value!r}.")
    return float(value[0]), float(value[1])
