"""The v2 augmentation policies, which draw in another order than the first version's, and take floating pixels."""

from __future__ import annotations

from typing import Any

import pangrad.dialects.torchvision.transforms.transforms as v1
import pangrad.dialects.torchvision.transforms.v2.functional as F
from pangrad.dialects import torch
from pangrad.dialects.torchvision import tv_tensors
from pangrad.dialects.torchvision._pictures import AnyPicture
from pangrad.dialects.torchvision.transforms.v2._transform import ANNOTATIONS, Adapted, Params
from pangrad.vision.transforms.base import Dimensions, draw_integer, draw_uniform
from pangrad.vision.transforms.policies import SIGNED, Step, sub_policies


class _Policy(Adapted):
    def make_params(self, flat_inputs: list[AnyPicture]) -> Params:
        if len(flat_inputs) != 1 or isinstance(flat_inputs[0], ANNOTATIONS):
            raise TypeError(f"{type(self).__name__} takes one image and no mask or boxes, which it would leave behind.")
        return super().make_params(flat_inputs)

    def _draw_negative(self) -> bool:
        return draw_uniform() <= 0.5

    def _recoloured(self, image: Any, name: str, amount: float) -> Any:
        if name == "posterize":
            return F.posterize(image, 8 - round(amount))
        if name == "equalize":
            return F.equalize(image)
        if name == "autocontrast":
            return F.autocontrast(image)
        return super()._recoloured(image, name, amount)  # type: ignore[misc]

    def _printed(self) -> dict[str, object]:
        return {"interpolation": self.interpolation} | super()._printed()


class AutoAugment(_Policy, v1.AutoAugment):
    """Two operations from a learned policy, by Cubuk and others (2019)."""

    def draw(self, dimensions: Dimensions) -> list[Step]:
        options = sub_policies(self.policy)
        return [
            self._step(name, level, 10, name in SIGNED and self._draw_negative(), dimensions)
            for name, probability, level in options[draw_integer(0, len(options))]
            if draw_uniform() <= probability
        ]

    def _printed(self) -> dict[str, object]:
        return super()._printed() | {"policy": v1.AutoAugmentPolicy(self.policy)}


class RandAugment(_Policy, v1.RandAugment):
    """`num_ops` random operations at one magnitude, by Cubuk and others (2020)."""


class TrivialAugmentWide(_Policy, v1.TrivialAugmentWide):
    """One random operation at a random magnitude, by Müller and Hutter (2021)."""


class AugMix(_Policy, v1.AugMix):
    """A random blend of an image with several chains of operations on it, by Hendrycks and others (2020)."""

    def _axes_of_one(self, image: torch.Tensor) -> int:
        return 4 if isinstance(image, tv_tensors.Video) else 3
