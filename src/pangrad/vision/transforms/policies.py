"""Augmentation policies: random picks from a list of operations, on PIL images or 8-bit tensors."""

from __future__ import annotations

import math
from functools import cache

import numpy as np
from PIL import Image

from pangrad.core import dtypes
from pangrad.vision.images import PictureT
from pangrad.vision.transforms import functional
from pangrad.vision.transforms.base import Dimensions, Transform, draw_integer, draw_uniform
from pangrad.vision.transforms.planes import Levels, dtype_of

Step = tuple[str, float]  # an operation and its amount

_MOVES = ("shear_x", "shear_y", "shift_x", "shift_y", "rotate")
_ENHANCEMENTS = ("brightness", "saturation", "contrast", "sharpness")
SIGNED = (*_MOVES, *_ENHANCEMENTS)
_OPERATIONS = ("identity", *SIGNED, "posterize", "solarize", "autocontrast", "equalize")
# The sub-policies of Cubuk and others (2019). Each is two steps, written as operation:probability[:magnitude].
_POLICIES = {
    "imagenet": """
        posterize:0.4:8/rotate:0.6:9 solarize:0.6:5/autocontrast:0.6 equalize:0.8/equalize:0.6
        posterize:0.6:7/posterize:0.6:6 equalize:0.4/solarize:0.2:4 equalize:0.4/rotate:0.8:8
        solarize:0.6:3/equalize:0.6 posterize:0.8:5/equalize:1.0 rotate:0.2:3/solarize:0.6:8
        equalize:0.6/posterize:0.4:6 rotate:0.8:8/saturation:0.4:0 rotate:0.4:9/equalize:0.6 equalize:0.0/equalize:0.8
        invert:0.6/equalize:1.0 saturation:0.6:4/contrast:1.0:8 rotate:0.8:8/saturation:1.0:2
        saturation:0.8:8/solarize:0.8:7 sharpness:0.4:7/invert:0.6 shear_x:0.6:5/equalize:1.0
        saturation:0.4:0/equalize:0.6 equalize:0.4/solarize:0.2:4 solarize:0.6:5/autocontrast:0.6
        invert:0.6/equalize:1.0 saturation:0.6:4/contrast:1.0:8 equalize:0.8/equalize:0.6
    """,
    "cifar10": """
        invert:0.1/contrast:0.2:6 rotate:0.7:2/shift_x:0.3:9 sharpness:0.8:1/sharpness:0.9:3
        shear_y:0.5:8/shift_y:0.7:9 autocontrast:0.5/equalize:0.9 shear_y:0.2:7/posterize:0.3:7
        saturation:0.4:3/brightness:0.6:7 sharpness:0.3:9/brightness:0.7:9 equalize:0.6/equalize:0.5
        contrast:0.6:7/sharpness:0.6:5 saturation:0.7:7/shift_x:0.5:8 equalize:0.3/autocontrast:0.4
        shift_y:0.4:3/sharpness:0.2:6 brightness:0.9:6/saturation:0.2:8 solarize:0.5:2/invert:0.0
        equalize:0.2/autocontrast:0.6 equalize:0.2/equalize:0.6 saturation:0.9:9/equalize:0.6
        autocontrast:0.8/solarize:0.2:8 brightness:0.1:3/saturation:0.7:0 solarize:0.4:5/autocontrast:0.9
        shift_y:0.9:9/shift_y:0.7:9 autocontrast:0.9/solarize:0.8:3 equalize:0.8/invert:0.1
        shift_y:0.7:9/autocontrast:0.9
    """,
    "svhn": """
        shear_x:0.9:4/invert:0.2 shear_y:0.9:8/invert:0.7 equalize:0.6/solarize:0.6:6 invert:0.9/equalize:0.6
        equalize:0.6/rotate:0.9:3 shear_x:0.9:4/autocontrast:0.8 shear_y:0.9:8/invert:0.4 shear_y:0.9:5/solarize:0.2:6
        invert:0.9/autocontrast:0.8 equalize:0.6/rotate:0.9:3 shear_x:0.9:4/solarize:0.3:3 shear_y:0.8:8/invert:0.7
        equalize:0.9/shift_y:0.6:6 invert:0.9/equalize:0.6 contrast:0.3:3/rotate:0.8:4 invert:0.8/shift_y:0.0:2
        shear_y:0.7:6/solarize:0.4:8 invert:0.6/rotate:0.8:4 shear_y:0.3:7/shift_x:0.9:3 shear_x:0.1:6/invert:0.6
        solarize:0.7:2/shift_y:0.6:7 shear_y:0.8:4/invert:0.8 shear_x:0.7:9/shift_y:0.8:3
        shear_y:0.8:5/autocontrast:0.7 shear_x:0.7:2/invert:0.1
    """,
}


class _Policy(Transform):
    interpolation: str
    fill: Levels | None

    def perform(self, image: PictureT, choice: list[Step]) -> PictureT:
        for name, amount in choice:
            image = self._moved(image, name, amount) if name in _MOVES else self._recoloured(image, name, amount)
        return image

    def _moved(self, image: PictureT, name: str, amount: float) -> PictureT:
        if name == "rotate":
            return functional.rotate(image, amount, self.interpolation, fill=self.fill)
        amount = math.degrees(math.atan(amount)) if name.startswith("shear") else int(amount)
        along = (amount, 0) if name.endswith("x") else (0, amount)
        shift, shear = ((0, 0), along) if name.startswith("shear") else (along, (0, 0))
        return functional.affine(image, 0, shift, 1, shear, self.interpolation, self.fill, center=(0, 0))

    def _strongest(self, dimensions: Dimensions) -> dict[str, float]:
        _, height, width = dimensions
        moves = dict(zip(_MOVES, (0.3, 0.3, 150 / 331 * width, 150 / 331 * height, 30), strict=True))
        return moves | dict.fromkeys(_ENHANCEMENTS, 0.9) | {"posterize": 4, "solarize": 255}

    def _step(self, name: str, level: int, bins: int, negative: object, dimensions: Dimensions) -> Step:
        # Single precision, counted from the nearer end: the very magnitudes that seeded torchvision programs get.
        most = float(np.float32(self._strongest(dimensions).get(name, 0)))
        step = float(np.float32(most / (bins - 1)))
        amount = float(np.float32(step * level if level < bins // 2 else most - step * (bins - 1 - level)))
        return name, -amount if negative and name in SIGNED else amount

    def _draw_negative(self) -> bool:
        return bool(draw_integer(0, 2))

    def _recoloured(self, image: PictureT, name: str, amount: float) -> PictureT:
        if name in _ENHANCEMENTS:
            return getattr(functional, f"adjust_{name}")(image, 1 + amount)
        if name == "posterize":
            return functional.posterize(image, 8 - round(amount))
        if name == "solarize":
            is_floating = not isinstance(image, Image.Image) and dtypes.is_floating(dtype_of(image))
            return functional.solarize(image, 1 - amount / 255 if is_floating else 255 - amount)
        return image if name == "identity" else getattr(functional, name)(image)


@cache
def sub_policies(policy: str) -> list[list[tuple[str, float, int]]]:
    """Each is two steps of an operation, its probability and its magnitude."""
    options = [[f"{step}:0".split(":") for step in option.split("/")] for option in _POLICIES[policy].split()]
    return [[(name, float(chance), int(level)) for name, chance, level, *_ in steps] for steps in options]


class AutoAugment(_Policy):
    """A policy learned on "imagenet", "cifar10" or "svhn", by Cubuk and others (2019)."""

    def __init__(self, policy: str = "imagenet", interpolation: str = "nearest", fill: Levels | None = None) -> None:
        if policy not in _POLICIES:
            raise ValueError(f"The policy is one of {', '.join(_POLICIES)}, not {policy!r}.")
        self.policy, self.interpolation, self.fill = policy, interpolation, fill

    def draw(self, dimensions: Dimensions) -> list[Step]:
        options = sub_policies(self.policy)
        steps = options[draw_integer(0, len(options))]
        chances, signs = [draw_uniform() for _ in steps], [draw_integer(0, 2) for _ in steps]
        return [
            self._step(name, level, 10, not sign, dimensions)
            for (name, probability, level), chance, sign in zip(steps, chances, signs, strict=True)
            if chance <= probability
        ]


class RandAugment(_Policy):
    """`num_ops` random operations at one magnitude, by Cubuk and others (2020)."""

    def __init__(
        self,
        num_ops: int = 2,
        magnitude: int = 9,
        num_magnitude_bins: int = 31,
        interpolation: str = "nearest",
        fill: Levels | None = None,
    ) -> None:
        if not 0 <= magnitude < num_magnitude_bins:
            raise ValueError(f"magnitude must be from 0 to {num_magnitude_bins - 1}, not {magnitude}.")
        self.num_ops, self.magnitude, self.num_magnitude_bins = num_ops, magnitude, num_magnitude_bins
        self.interpolation, self.fill = interpolation, fill

    def draw(self, dimensions: Dimensions) -> list[Step]:
        steps = []
        for _ in range(self.num_ops):
            name = _OPERATIONS[draw_integer(0, len(_OPERATIONS))]
            negative = name in SIGNED and self._draw_negative()
            steps.append(self._step(name, self.magnitude, self.num_magnitude_bins, negative, dimensions))
        return steps


class TrivialAugmentWide(_Policy):
    """One random operation at a random magnitude, by Müller and Hutter (2021)."""

    def __init__(
        self, num_magnitude_bins: int = 31, interpolation: str = "nearest", fill: Levels | None = None
    ) -> None:
        self.num_magnitude_bins, self.interpolation, self.fill = num_magnitude_bins, interpolation, fill

    def draw(self, dimensions: Dimensions) -> list[Step]:
        name = _OPERATIONS[draw_integer(0, len(_OPERATIONS))]
        level = draw_integer(0, self.num_magnitude_bins) if name in self._strongest(dimensions) else 0
        return [self._step(name, level, self.num_magnitude_bins, name in SIGNED and self._draw_negative(), dimensions)]

    def _strongest(self, dimensions: Dimensions) -> dict[str, float]:
        moves = dict(zip(_MOVES, (0.99, 0.99, 32, 32, 135), strict=True))
        return moves | dict.fromkeys(_ENHANCEMENTS, 0.99) | {"posterize": 6, "solarize": 255}
