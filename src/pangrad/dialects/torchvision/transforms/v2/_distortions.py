"""The v2 transforms of pixels' values that the first version lacks."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import pangrad.dialects.torchvision.transforms.v2.functional as F
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torchvision._pictures import AnyPicture
from pangrad.dialects.torchvision.transforms.v2._transform import (
    ANNOTATIONS,
    Params,
    Transform,
)
from pangrad.ops.random import default_generator
from pangrad.vision.transforms.base import draw_integer, draw_uniform
from pangrad.vision.transforms.functional import pair


def _draw_order(flat_inputs: list[AnyPicture]) -> list[int]:
    channels = next(F.get_num_channels(value) for value in flat_inputs if not isinstance(value, ANNOTATIONS))
    return [int(place) for place in default_generator().permutation(channels)]


class RGB(Transform):
    """Gives a grey image three equal channels."""

    def transform(self, inpt: AnyPicture, params: Params) -> AnyPicture:
        return F.grayscale_to_rgb(inpt)


class RandomChannelPermutation(Transform):
    """Puts the channels in a random order."""

    def make_params(self, flat_inputs: list[AnyPicture]) -> Params:
        return {"permutation": _draw_order(flat_inputs)}

    def transform(self, inpt: AnyPicture, params: Params) -> AnyPicture:
        return F.permute_channels(inpt, params["permutation"])


class RandomPhotometricDistort(Transform):
    """SSD's changes of colour: each adjustment within its range, and a new order of channels, with probability `p`."""

    def __init__(
        self, brightness: tuple[float, float] = (0.875, 1.125), contrast: tuple[float, float] = (0.5, 1.5),
        saturation: tuple[float, float] = (0.5, 1.5), hue: tuple[float, float] = (-0.05, 0.05), p: float = 0.5,
    ) -> None:  # fmt: skip
        super().__init__()
        self.brightness, self.contrast, self.hue, self.saturation, self.p = brightness, contrast, hue, saturation, p

    def make_params(self, flat_inputs: list[AnyPicture]) -> Params:
        ranges = {
            F.adjust_brightness: self.brightness, F.adjust_contrast: self.contrast,
            F.adjust_saturation: self.saturation, F.adjust_hue: self.hue,
        }  # fmt: skip
        steps: dict[Any, Any] = {
            step: draw_uniform(*bounds) for step, bounds in ranges.items() if draw_uniform() < self.p
        }
        if draw_uniform() >= 0.5 and F.adjust_contrast in steps:  # half the time it comes last
            steps[F.adjust_contrast] = steps.pop(F.adjust_contrast)
        return steps | ({F.permute_channels: _draw_order(flat_inputs)} if draw_uniform() < self.p else {})

    def transform(self, inpt: AnyPicture, params: Params) -> AnyPicture:
        for step, amount in params.items():
            inpt = step(inpt, amount)
        return inpt


class GaussianNoise(Transform):
    """Adds normal noise to a tensor, on a scale where white is 1."""

    def __init__(self, mean: float = 0.0, sigma: float = 0.1, clip: bool = True) -> None:
        super().__init__()
        self.mean, self.sigma, self.clip = mean, sigma, clip

    def transform(self, inpt: Tensor, params: Params) -> Tensor:
        return F.gaussian_noise(inpt, self.mean, self.sigma, self.clip)


class JPEG(Transform):
    """Degrades bytes as a JPEG file does, whose `quality` is a number from 1 to 100 or a range to draw from."""

    def __init__(self, quality: int | Sequence[int]) -> None:
        super().__init__()
        self.quality = list(pair(quality, "quality"))
        if not 1 <= self.quality[0] <= self.quality[1] <= 100:
            raise ValueError(f"quality must be an integer from 1 to 100, got {quality}")

    def make_params(self, flat_inputs: list[AnyPicture]) -> Params:
        return {"quality": draw_integer(self.quality[0], self.quality[1] + 1)}

    def transform(self, inpt: AnyPicture, params: Params) -> AnyPicture:
        return F.jpeg(inpt, params["quality"])
