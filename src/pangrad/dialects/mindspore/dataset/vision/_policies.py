"""Policies of augmentation, and pictures to files."""

from __future__ import annotations

import enum
import io
from collections.abc import Sequence

import numpy as np

from pangrad.dialects.kit import public
from pangrad.dialects.mindspore.dataset.transforms import Chain, Transform
from pangrad.dialects.mindspore.dataset.vision._common import (
    Fill,
    Inter,
    Picture,
    PictureTransform,
    ToPIL,
    resampling,
)
from pangrad.formats.atomic import atomic_write
from pangrad.vision.transforms import policies


class AutoAugmentPolicy(enum.StrEnum):
    """The data sets on which a policy was learned."""

    IMAGENET, CIFAR10, SVHN = "imagenet", "cifar10", "svhn"


class AutoAugment(PictureTransform):
    """Two changes, drawn from a policy that was learned on a data set."""

    def __init__(
        self,
        policy: AutoAugmentPolicy = AutoAugmentPolicy.IMAGENET,
        interpolation: Inter = Inter.NEAREST,
        fill_value: Fill = 0,
    ) -> None:
        super().__init__(policies.AutoAugment(policy.value, resampling(interpolation)["interpolation"], fill_value))


class RandAugment(PictureTransform):
    """`num_ops` random changes at one magnitude."""

    def __init__(
        self, num_ops: int = 2, magnitude: int = 9, num_magnitude_bins: int = 31, interpolation: Inter = Inter.NEAREST,
        fill_value: Fill = 0,
    ) -> None:  # fmt: skip
        method = resampling(interpolation)["interpolation"]
        super().__init__(policies.RandAugment(num_ops, magnitude, num_magnitude_bins, method, fill_value))


class TrivialAugmentWide(PictureTransform):
    """One random change at a random magnitude."""

    def __init__(
        self, num_magnitude_bins: int = 31, interpolation: Inter = Inter.NEAREST, fill_value: Fill = 0
    ) -> None:
        method = resampling(interpolation)["interpolation"]
        super().__init__(policies.TrivialAugmentWide(num_magnitude_bins, method, fill_value))


class RandomSelectSubpolicy(Chain):
    """Chooses one list of (transform, probability) at random, and applies each of those with its probability."""

    def __init__(self, policy: Sequence[Sequence[tuple[Transform, float]]]) -> None:
        super().__init__([step for steps in policy for step, _ in steps])
        self._chances = [(number, prob) for number, steps in enumerate(policy) for _, prob in steps]
        self._count = len(policy)

    def _chosen(self) -> Sequence[Transform]:
        picked, *draws = self._current_stream().uniform((1 + len(self.transforms),), np.dtype("float64"))
        steps = zip(self.transforms, self._chances, draws, strict=True)
        return [step for step, (number, prob), draw in steps if number == int(picked * self._count) and draw < prob]


def _encoded(image: Picture, kind: str, **options: int) -> np.ndarray:
    content = io.BytesIO()
    ToPIL()(image).save(content, kind, **options)
    return np.frombuffer(content.getvalue(), np.uint8).copy()


@public
def encode_jpeg(image: Picture, quality: int = 75) -> np.ndarray:
    """The bytes of a JPEG file."""
    return _encoded(image, "JPEG", quality=quality)


@public
def encode_png(image: Picture, compression_level: int = 6) -> np.ndarray:
    """The bytes of a PNG file."""
    return _encoded(image, "PNG", compress_level=compression_level)


@public
def write_file(filename: str, data: np.ndarray) -> None:
    """Write an array of bytes to a file, atomically."""
    with atomic_write(filename) as file:
        file.write(np.asarray(data).tobytes())


@public
def write_jpeg(filename: str, image: Picture, quality: int = 75) -> None:
    """Write a JPEG file."""
    write_file(filename, encode_jpeg(image, quality))


@public
def write_png(filename: str, image: Picture, compression_level: int = 6) -> None:
    """Write a PNG file."""
    write_file(filename, encode_png(image, compression_level))
