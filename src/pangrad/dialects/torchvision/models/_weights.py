"""The enumerations that name each model's published weights."""

from __future__ import annotations

import enum
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from pangrad.core.tensor import BaseTensor
from pangrad.dialects.torch import nn
from pangrad.dialects.torch._types import DTYPE_NAMES
from pangrad.dialects.torchvision.transforms import InterpolationMode, functional
from pangrad.vision.models import catalog

_SPELLINGS = {
    "alexnet": "AlexNet", "mobilenet_v": "MobileNet_V", "resnet": "ResNet", "resnext": "ResNeXt", "wide": "Wide",
    "vgg": "VGG", "_bn": "_BN", "x4d": "X4D", "x8d": "X8D", "densenet": "DenseNet", "squeezenet": "SqueezeNet",
}  # fmt: skip


class ImageClassification(nn.Module):
    """What was done to images when the weights were evaluated: resize, crop the centre, and normalize."""

    def __init__(self, *, resize_size: int, crop_size: int = 224, antialias: bool | None = True) -> None:
        super().__init__()
        self.crop_size, self.resize_size = [crop_size], [resize_size]
        self.mean, self.std = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
        self.interpolation, self.antialias = InterpolationMode.BILINEAR, antialias

    def forward(self, img: Any) -> Any:
        img = functional.resize(img, self.resize_size, self.interpolation, antialias=self.antialias)
        img = functional.center_crop(img, self.crop_size)
        img = img if isinstance(img, BaseTensor) else functional.pil_to_tensor(img)
        return functional.normalize(functional.convert_image_dtype(img, DTYPE_NAMES["float32"]), self.mean, self.std)

    def __repr__(self) -> str:
        shown = ("crop_size", "resize_size", "mean", "std", "interpolation")
        return "\n".join(["ImageClassification(", *(f"    {name}={getattr(self, name)}" for name in shown), ")"])


@dataclass(frozen=True)
class Weights:
    url: str
    transforms: Callable[..., Any]


class WeightsEnum(enum.Enum):
    @property
    def url(self) -> str:
        return str(self.value.url)

    @property
    def transforms(self) -> Any:
        return self.value.transforms

    @property
    def meta(self) -> dict[str, Any]:
        return {"categories": catalog.imagenet_classes()}

    @classmethod
    def verify(cls, weights: Any) -> Any:
        """A member from itself or its name; None stays None."""
        if isinstance(weights, str):
            return cls[weights.removeprefix(f"{cls.__name__}.")]
        if weights is not None and not isinstance(weights, cls):
            raise TypeError(f"Expected {cls.__name__}, a name or None as the weights, but got {weights!r}.")
        return weights

    def __repr__(self) -> str:
        return str(self)


def _enumeration(model: str) -> Any:
    title = model
    for lower, spelt in _SPELLINGS.items():
        title = title.replace(lower, spelt)
    files = catalog.published_files(model)
    members = {}
    for name, file in files.items():
        new_recipe = file == files.get("IMAGENET1K_V2") or model == "resnext101_64x4d"
        preset = partial(ImageClassification, resize_size=232 if new_recipe else 256)
        members[name] = Weights(catalog.DOWNLOADS + file, preset)
    members["DEFAULT"] = list(members.values())[-2]  # the same value makes it an alias
    return WeightsEnum(f"{title}_Weights", members, module="torchvision.models")  # type: ignore[call-arg]


ENUMERATIONS = {model: _enumeration(model) for model in catalog.CATALOG}
