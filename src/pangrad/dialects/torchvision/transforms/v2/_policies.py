"""The v2 augmentation policies, which draw in another order than the first version's, and take floating pixels."""

from __future__ import annotations

from typing import Any

import pangrad.dialects.torchvision.transforms.transforms as v1
import pangrad.dialects.torchvision.transforms.v2.functional as F
from pangrad.dialects import torch
from pangrad.dialects.torchvision import tv_tensors
from pangrad.dialects.torchvision._pictures import Fill
from pangrad.dialects.torchvision.transforms.functional import Interpolation
from pangrad.dialects.torchvision.transforms.v2._transform import ANNOTATIONS, Adapted
from pangrad.vision.transforms import policies
from pangrad.vision.transforms.base import Dimensions, draw_dirichlet, draw_integer, draw_uniform
from pangrad.vision.transforms.policies import SIGNED, Step, sub_policies


class _Policy(Adapted):
    def make_params(self, flat_inputs: list[Any]) -> Any:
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


_MIXED = ("shear_x", "shear_y", "shift_x", "shift_y", "rotate", "posterize", "solarize", "autocontrast", "equalize")


class AugMix(_Policy, policies._Policy):
    """A random blend of an image with several chains of operations on it, by Hendrycks and others (2020)."""

    def __init__(
        self, severity: int = 3, mixture_width: int = 3, chain_depth: int = -1, alpha: float = 1.0,
        all_ops: bool = True, interpolation: Interpolation = "bilinear", fill: Fill = None,
    ) -> None:  # fmt: skip
        super().__init__()
        if not 1 <= severity <= 10:
            raise ValueError(f"The severity must be between [1, 10]. Got {severity} instead.")
        self.interpolation, self.fill, self.severity, self.mixture_width = interpolation, fill, severity, mixture_width
        self.chain_depth, self.alpha, self.all_ops = chain_depth, alpha, all_ops

    def _strongest(self, dimensions: Dimensions) -> dict[str, float]:
        return super()._strongest(dimensions) | {"shift_x": dimensions[2] / 3, "shift_y": dimensions[1] / 3}

    def _draw_step(self, dimensions: Dimensions) -> Step:
        names = (*_MIXED, "brightness", "saturation", "contrast", "sharpness") if self.all_ops else _MIXED
        name = names[draw_integer(0, len(names))]
        level = draw_integer(0, self.severity) if name in self._strongest(dimensions) else 0
        _, amount = self._step(name, level, 10, name in SIGNED and self._draw_negative(), dimensions)
        return name, amount + 4 if name == "posterize" else amount  # it starts from 4 bits

    def perform(self, image: Any, choice: Any) -> Any:
        if not isinstance(image, torch.Tensor):
            return F.to_pil_image(self.perform(F.pil_to_tensor(image), choice))
        axes = 4 if isinstance(image, tv_tensors.Video) else 3
        batch = image.reshape(-1, *image.shape[-axes:])
        kept, shares = (
            torch.tensor([draw_dirichlet([self.alpha] * count) for _ in batch], device=image.device)
            for count in (2, self.mixture_width)
        )
        weights = torch.cat([kept[:, :1], shares * kept[:, 1:]], 1).T.reshape(-1, len(batch), *[1] * axes)
        mixed, dimensions = weights[0] * batch, (image.shape[-3], image.shape[-2], image.shape[-1])
        for weight in weights[1:]:
            depth = self.chain_depth if self.chain_depth > 0 else draw_integer(1, 4)
            mixed += weight * super().perform(batch, [self._draw_step(dimensions) for _ in range(depth)])
        return mixed.reshape(image.shape).to(image.dtype)
