"""From a picture of any size to a model's input, in the same way for training, evaluation and prediction."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol, TypeGuard

import numpy as np
from PIL import Image, ImageOps

from pangrad.data.datasets import as_array
from pangrad.vision import transforms
from pangrad.vision.datasets.base import ImageArrays, ImageDataset
from pangrad.vision.images import Picture, as_shown, to_image

_MEASURED_VALUES = 3_000_000  # enough pixels for a mean and a spread


class Labelled(Protocol):
    """Samples `(image, class number)`."""

    def __len__(self) -> int: ...

    def __getitem__(self, index: int, /) -> tuple[Any, Any]: ...


def fit_image(image: Picture, channels: int, size: int) -> Image.Image:
    """The largest square in the middle, scaled to `size`."""
    image = image if isinstance(image, Image.Image) else to_image(image)
    image = as_shown(image, "L" if channels == 1 else "RGB")
    return image if image.size == (size, size) else ImageOps.fit(image, (size, size), Image.Resampling.BILINEAR)


class Preprocessing(NamedTuple):
    channels: int
    size: int
    mean: Sequence[float]
    std: Sequence[float]

    @classmethod
    def measure(cls, dataset: Labelled, channels: int, size: int) -> Preprocessing:
        """Take each channel's mean and spread from evenly spaced samples."""
        count = min(len(dataset), max(16, _MEASURED_VALUES // (channels * size * size)))
        places = np.linspace(0, len(dataset) - 1, count, dtype=int).tolist()
        images = [np.asarray(fit_image(dataset[place][0], channels, size)) for place in places]
        values = np.stack(images).reshape(-1, channels) / 255
        mean, std = values.mean(0), np.maximum(values.std(0), 0.01)
        return cls(channels, size, mean.round(4).tolist(), std.round(4).tolist())

    @property
    def input_shape(self) -> tuple[int, int, int]:
        return self.channels, self.size, self.size

    def apply(self, dataset: Labelled, *, flip: bool = False, shift: float = 0.0) -> Labelled:
        """A dataset of `(image, label)` as one of normalized tensors, augmented if asked."""
        steps: list[Callable[..., object]] = [transforms.RandomHorizontalFlip()] if flip else []
        if margin := round(shift * self.size):
            steps.append(transforms.RandomCrop(self.size, padding=margin))
        transform = transforms.Compose([*steps, transforms.ToTensor(), transforms.Normalize(self.mean, self.std)])
        if self._already_fits(dataset):  # batches are then made whole, which is much quicker
            return ImageArrays(dataset.data, dataset.targets, transform)
        return _Fitted(dataset, self, transform)

    def _already_fits(self, dataset: object) -> TypeGuard[ImageArrays]:
        if not isinstance(dataset, ImageArrays) or type(dataset).__getitem__ is not ImageArrays.__getitem__:
            return False
        if dataset.transform or dataset.target_transform or isinstance(dataset.data, list):
            return False
        return as_array(dataset.data).shape[1:] == pixel_shape(self.channels, self.size)


def pixel_shape(channels: int, size: int) -> tuple[int, ...]:
    return (size, size) if channels == 1 else (size, size, channels)


class _Fitted(ImageDataset):
    def __init__(
        self, source: Labelled, preprocessing: Preprocessing, transform: Callable[[Image.Image], object]
    ) -> None:
        super().__init__(None, transform)
        self.source, self.channels, self.size = source, preprocessing.channels, preprocessing.size

    def __len__(self) -> int:
        return len(self.source)

    def __getitem__(self, index: int) -> tuple[Any, Any]:
        image, label = self.source[index]
        return self._sample(fit_image(image, self.channels, self.size), label)
