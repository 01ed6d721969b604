"""The user's own images as a problem: all are checked first, and some are held out."""

from __future__ import annotations

import hashlib
import itertools
import math
import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from pangrad.core.errors import DataError
from pangrad.data.seeding import derive_seed
from pangrad.train.photo_lists import Photo, order_classes
from pangrad.train.preprocessing import fit_image, pixel_shape
from pangrad.train.problems import Problem
from pangrad.vision.datasets import ImageArrays
from pangrad.vision.images import load_image

DEFAULT_SIZE = 64
CACHE_BYTES = 256 << 20  # scaled images stay in memory up to this; more are read from their files in each epoch
_DECODERS = 4  # each holds one whole photograph
_QUEUED = 64


class UnreadableImages(DataError):
    """Each image is named in `causes`."""

    def __init__(self, causes: Sequence[str], total: int) -> None:
        super().__init__(f"{len(causes)} of {total} images can't be read. Mend them, or go on with --skip-bad.")
        self.causes = causes
        for cause in causes:
            self.add_note(cause)


class Checked(NamedTuple):
    photo: Photo
    digest: str  # of the file
    pixels: np.ndarray | None  # scaled, if they are kept


class PhotoFiles:
    """`(image, class number)`, read when asked for."""

    def __init__(self, paths: Sequence[str], labels: Sequence[int]) -> None:
        self.paths, self.labels = paths, labels

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int) -> tuple[Any, int]:
        return load_image(self.paths[index]), self.labels[index]


def photo_problem(parts: Mapping[str, list[Photo]], size: int, fraction: float, seed: int, skip_bad: bool) -> Problem:
    """`parts` is what `list_photos` gives. If it has only "train", `fraction` of each class is held out."""
    name = next((name for name in parts if name != "train"), "validation")
    training_paths = {photo.path for photo in parts["train"]}
    if shared := [photo.path for photo in parts.get(name, ()) if photo.path in training_paths]:
        raise DataError(
            f"{len(shared)} images, such as {shared[0]}, are given for both training and {name}. "
            "Keep each on one side, or leave out --validation-data to hold out a share."
        )
    checked = check_photos([photo for photos in parts.values() for photo in photos], 3, size, skip_bad)
    apart = set(parts.get(name, ()))
    train, held_out = ([item for item in checked if (item.photo in apart) == side] for side in (False, True))
    _warn_of_copies(train, held_out)
    classes = order_classes(item.photo.label for item in train)
    if len(classes) < 2:
        raise DataError(
            f"Training needs images of two classes or more, but found only {classes}. "
            "The classes are the folders directly inside --data, or the labels in its list."
        )
    if name not in parts:
        train, held_out = _split(train, fraction, seed)
    if not held_out:
        raise DataError("No image is left for validation. Add images, or raise validation_fraction with --set.")
    listing = [[(item.photo.label, item.digest) for item in part] for part in (train, held_out)]
    checksum = hashlib.sha256(ascii(listing).encode()).hexdigest()
    return Problem(as_dataset(train, classes), as_dataset(held_out, classes), classes, 3, size, name, checksum)


def _warn_of_copies(train: Sequence[Checked], held_out: Sequence[Checked]) -> None:
    """Identical files mislead when their labels differ, or when one is trained on and the other held out."""
    first = {item.digest: item.photo for item in reversed(train)}
    mislabelled = [item for item in train if first[item.digest].label != item.photo.label]
    leaked = [item for item in held_out if item.digest in first]
    for copies, what in ((mislabelled, "images with another label"), (leaked, "training images, though held out")):
        if copies:
            example = f"{copies[0].photo.path} equals {first[copies[0].digest].path}"
            warnings.warn(f"{len(copies)} images are copies of {what}: {example}.", stacklevel=3)


def check_photos(photos: Sequence[Photo], channels: int, size: int, skip_bad: bool) -> list[Checked]:
    """Decode every image now, so that none can stop the run an hour from now."""
    keep = len(photos) * math.prod(pixel_shape(channels, size)) <= CACHE_BYTES

    def check(photo: Photo) -> Checked | str:
        try:
            if os.path.exists(photo.path) and not os.path.isfile(photo.path):
                raise DataError(f"{photo.path} is not a file.")  # opening a pipe would hang
            pixels = np.asarray(fit_image(load_image(photo.path), channels, size))
            with open(photo.path, "rb") as file:
                return Checked(photo, hashlib.file_digest(file, "sha256").hexdigest()[:16], pixels if keep else None)
        except (DataError, OSError) as error:
            cause = f"{photo.path}: {error.strerror}." if isinstance(error, OSError) else str(error)
            return f"{photo.origin}: {cause}" if photo.origin else cause

    def results() -> Iterator[Checked | str]:
        with ThreadPoolExecutor(_DECODERS) as pool:
            for start in range(0, len(photos), _QUEUED):
                yield from pool.map(check, photos[start : start + _QUEUED])

    found = list(tqdm(results(), "checking images", len(photos), leave=False, unit="image", disable=None))
    causes = [item for item in found if isinstance(item, str)]
    if causes and not skip_bad:
        raise UnreadableImages(causes, len(photos))
    for cause in causes:
        warnings.warn(f"Skipped: {cause}", stacklevel=2)
    return [item for item in found if isinstance(item, Checked)]


def as_dataset(items: Sequence[Checked], classes: Sequence[str]) -> Any:
    numbers = {name: number for number, name in enumerate(classes)}
    if stranger := next((item.photo for item in items if item.photo.label not in numbers), None):
        raise DataError(
            f"{stranger.origin or stranger.path}: no training image has the label {stranger.label!r}. "
            f"The classes are {list(classes)}."
        )
    labels = [numbers[item.photo.label] for item in items]
    if pixels := [item.pixels for item in items if item.pixels is not None]:
        return ImageArrays(np.stack(pixels), np.array(labels))
    return PhotoFiles([item.photo.path for item in items], labels)


def _split(items: Sequence[Checked], fraction: float, seed: int) -> tuple[list[Checked], list[Checked]]:
    """Chosen by content, so that copies of one file land on one side. Each class keeps an image to train on."""
    chosen: set[str] = set()
    for _, group in itertools.groupby(items, lambda item: item.photo.label):
        digests = sorted({item.digest for item in group}, key=lambda digest: derive_seed(seed, digest))
        chosen.update(digests[: min(math.ceil(round(fraction * len(digests), 6)), len(digests) - 1)])
    return [item for item in items if item.digest not in chosen], [item for item in items if item.digest in chosen]
