"""What was done to images when published weights were evaluated."""

from __future__ import annotations

from collections.abc import Sequence

from pangrad.dialects.torch import nn
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torchvision._pictures import AnyPicture
from pangrad.dialects.torchvision.transforms import functional
from pangrad.dialects.torchvision.transforms.functional import Interpolation, InterpolationMode
from pangrad.vision.models.base import IMAGENET_MEAN, IMAGENET_STD


def _as_floats(img: AnyPicture) -> Tensor:
    return functional.convert_image_dtype(img if isinstance(img, Tensor) else functional.pil_to_tensor(img))


def _described(preset: nn.Module, *names: str) -> str:
    return "\n".join([f"{type(preset).__name__}(", *(f"    {name}={getattr(preset, name)}" for name in names), ")"])


class ImageClassification(nn.Module):
    """Resizes, crops the centre, and normalizes."""

    def __init__(
        self, *, crop_size: int = 224, resize_size: int = 256, mean: Sequence[float] = IMAGENET_MEAN,
        std: Sequence[float] = IMAGENET_STD, interpolation: Interpolation = "bilinear", antialias: bool | None = True,
    ) -> None:  # fmt: skip
        super().__init__()
        self.crop_size, self.resize_size, self.mean, self.std = [crop_size], [resize_size], list(mean), list(std)
        self.interpolation, self.antialias = InterpolationMode(interpolation), antialias

    def forward(self, img: AnyPicture) -> Tensor:
        img = functional.resize(img, self.resize_size, self.interpolation, antialias=self.antialias)
        return functional.normalize(_as_floats(functional.center_crop(img, self.crop_size)), self.mean, self.std)

    def __repr__(self) -> str:
        return _described(self, "crop_size", "resize_size", "mean", "std", "interpolation")


class SemanticSegmentation(nn.Module):
    """Resizes, unless `resize_size` is None, and normalizes."""

    def __init__(
        self, *, resize_size: int | None, mean: Sequence[float] = IMAGENET_MEAN, std: Sequence[float] = IMAGENET_STD,
        interpolation: Interpolation = "bilinear", antialias: bool | None = True,
    ) -> None:  # fmt: skip
        super().__init__()
        self.resize_size, self.mean, self.std = None if resize_size is None else [resize_size], list(mean), list(std)
        self.interpolation, self.antialias = InterpolationMode(interpolation), antialias

    def forward(self, img: AnyPicture) -> Tensor:
        if self.resize_size is not None:
            img = functional.resize(img, self.resize_size, self.interpolation, antialias=self.antialias)
        return functional.normalize(_as_floats(img), self.mean, self.std)

    def __repr__(self) -> str:
        return _described(self, "resize_size", "mean", "std", "interpolation")


class ObjectDetection(nn.Module):
    """Scales pixels to floats from 0 to 1. A detector resizes and normalizes by itself."""

    def forward(self, img: AnyPicture) -> Tensor:
        return _as_floats(img)
