"""Published weights, and how images are prepared for them."""

from __future__ import annotations

import enum
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Self

from pangrad.dialects.torch import nn
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torchvision._pictures import AnyPicture
from pangrad.dialects.torchvision.transforms import InterpolationMode, functional
from pangrad.vision.models import catalog


class ImageClassification(nn.Module):
    """What was done to images when the weights were evaluated: resize, crop the centre, and normalize."""

    def __init__(self, *, resize_size: int, crop_size: int = 224, antialias: bool | None = True) -> None:
        super().__init__()
        self.crop_size, self.resize_size = [crop_size], [resize_size]
        self.mean, self.std = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
        self.interpolation, self.antialias = InterpolationMode.BILINEAR, antialias

    def forward(self, img: AnyPicture) -> Tensor:
        img = functional.resize(img, self.resize_size, self.interpolation, antialias=self.antialias)
        img = functional.center_crop(img, self.crop_size)
        img = img if isinstance(img, Tensor) else functional.pil_to_tensor(img)
        return functional.normalize(functional.convert_image_dtype(img), self.mean, self.std)

    def __repr__(self) -> str:
        shown = ("crop_size", "resize_size", "mean", "std", "interpolation")
        return "\n".join(["ImageClassification(", *(f"    {name}={getattr(self, name)}" for name in shown), ")"])


@dataclass(frozen=True)
class Weights:
    """Where a file of weights is, and what makes the transform that prepares images for them."""

    url: str
    transforms: Callable[..., ImageClassification] = field(compare=False)  # so that a pickled member is found again


class WeightsEnum(enum.Enum):
    """The sets of weights that are published for one model. `DEFAULT` is the best."""

    @property
    def url(self) -> str:
        return str(self.value.url)

    @property
    def transforms(self) -> Callable[..., ImageClassification]:
        return self.value.transforms

    @property
    def meta(self) -> dict[str, list[str]]:
        return {"categories": catalog.imagenet_classes()}

    @classmethod
    def verify(cls, weights: Self | str | None) -> Self | None:
        """A member from itself or its name; None stays None."""
        if isinstance(weights, str):
            return cls[weights.removeprefix(f"{cls.__name__}.")]
        if weights is not None and not isinstance(weights, cls):
            raise TypeError(f"Expected {cls.__name__}, a name or None as the weights, but got {weights!r}.")
        return weights

    def __repr__(self) -> str:
        return str(self)


def published(model: str, name: str, resize_size: int = 256) -> Weights:
    url = catalog.DOWNLOADS + catalog.published_files(model)[name]
    return Weights(url, partial(ImageClassification, resize_size=resize_size))
