"""Transforms of PIL images, tensors and arrays. The names here and in `functional` are public; the rest is internal."""

from pangrad.vision.transforms import functional
from pangrad.vision.transforms.base import Compose, RandomApply, Transform
from pangrad.vision.transforms.conversions import Normalize, ToPILImage, ToTensor
from pangrad.vision.transforms.photometric import ColorJitter, GaussianBlur, Grayscale, RandomGrayscale
from pangrad.vision.transforms.policies import AutoAugment, RandAugment, TrivialAugmentWide
from pangrad.vision.transforms.spatial import (
    CenterCrop,
    Pad,
    RandomAffine,
    RandomCrop,
    RandomErasing,
    RandomHorizontalFlip,
    RandomPerspective,
    RandomResizedCrop,
    RandomRotation,
    RandomVerticalFlip,
    Resize,
)

__all__ = [
    "functional", "Transform", "Compose", "RandomApply", "ToTensor", "ToPILImage", "Normalize", "Resize", "Pad",
    "CenterCrop", "RandomCrop", "RandomResizedCrop", "RandomHorizontalFlip", "RandomVerticalFlip", "RandomRotation",
    "RandomAffine", "RandomPerspective", "RandomErasing", "ColorJitter", "Grayscale", "RandomGrayscale", "GaussianBlur",
    "AutoAugment", "RandAugment", "TrivialAugmentWide",
]  # fmt: skip
