"""The user's own images as a problem: all are checked first, and some are held out."""

from __future__ import annotations

import hashlib
import itertools
import math
import os
import warnings
from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from PIL import ExifTags, Image, ImageOps
from tqdm import tqdm

from pangrad.core.errors import DataError
from pangrad.data.seeding import derive_seed
from pangrad.train.photo_lists import Photo, order_classes
from pangrad.train.preprocessing import Labelled, fit_image, pixel_shape
from pangrad.train.problems import Problem
from pangrad.vision.datasets import ImageArrays
from pangrad.vision.images import as_shown, load_image, opened

DEFAULT_SIZE = 64
CACHE_BYTES = 256 << 20  # scaled images stay in memory up to this; more are read from their files in each epoch
_DECODERS = 4  # each holds one whole photograph
_QUEUED = 64
_DIGITS = 16
_ROWS_AT_ONCE = 256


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
    pictures: tuple[str, ...]  # digests of the pixels as stored and, if the metadata turns them, as shown


@dataclass
class PhotoProblem(Problem):
    trained_pictures: frozenset[str] = frozenset()
    held_out_paths: Sequence[str] = ()

    def held_out_names(self) -> list[str]:
        return list(self.held_out_paths)


class PhotoFiles:
    """`(image, class number)`, read when asked for."""

    def __init__(self, paths: Sequence[str], labels: Sequence[int]) -> None:
        self.paths, self.targets = paths, labels

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int) -> tuple[Image.Image, int]:
        return load_image(self.paths[index]), self.targets[index]


def photo_problem(
    parts: Mapping[str, list[Photo]],
    size: int,
    fraction: float,
    seed: int,
    skip_bad: bool,
    *,
    learnt: Collection[str] = (),
    copies_by_pixels: bool = True,
) -> Problem:
    """`parts` is what `list_photos` gives. If it has only "train", `fraction` of each class is held out.

    No picture is held out that is trained on, or is among those that the first weights have `learnt` from.
    """
    name = next((name for name in parts if name != "train"), "validation")
    training_paths = {photo.path for photo in parts["train"]}
    if shared := [photo.path for photo in parts.get(name, ()) if photo.path in training_paths]:
        raise DataError(
            f"{len(shared)} images, such as {shared[0]}, are given for both training and {name}. "
            "Keep each on one side, or leave out --validation-data to hold out a share."
        )
    checked = check_photos([photo for photos in parts.values() for photo in photos], 3, size, skip_bad)
    originals = _originals(checked) if copies_by_pixels else {item.digest: item.digest for item in checked}
    seen = {originals[item.digest] for item in checked if any(picture in learnt for picture in item.pictures)}
    apart = set(parts.get(name, ()))
    train, held_out = ([item for item in checked if (item.photo in apart) == side] for side in (False, True))
    _warn_of_mislabelled(train, originals)
    classes = order_classes(item.photo.label for item in train)
    if len(classes) < 2:
        raise DataError(
            f"Training needs images of two classes or more, but found only {classes}. "
            "The classes are the folders directly inside --data, or the labels in its list."
        )
    if name not in parts:
        train, held_out = _split(train, fraction, seed, originals, seen)
    elif copies_by_pixels:
        held_out = _unseen(held_out, originals, seen | {originals[item.digest] for item in train})
    if not held_out:
        if seen or name in parts:
            raise DataError(f"No image is left for {name} that this run or its warm start doesn't train on. Add some.")
        raise DataError("No image is left for validation. Add images, or raise validation_fraction with --set.")
    listing = [[(item.photo.label, item.digest) for item in part] for part in (train, held_out)]
    checksum = hashlib.sha256(ascii(listing).encode()).hexdigest()
    trained = frozenset(picture for item in train for picture in item.pictures)
    datasets, paths = [as_dataset(part, classes) for part in (train, held_out)], [item.photo.path for item in held_out]
    return PhotoProblem(datasets[0], datasets[1], classes, 3, size, name, checksum, trained, paths)


def _originals(items: Sequence[Checked]) -> dict[str, str]:
    """For each file's digest, the lowest among those of the files that hold the same picture."""
    links: dict[str, str] = {}

    def root(picture: str) -> str:
        while picture in links:
            picture = links[picture]
        return picture

    for item in items:
        if (first := root(item.pictures[0])) != (last := root(item.pictures[-1])):
            links[first] = last
    lowest: dict[str, str] = {}
    for item in sorted(items, key=lambda item: item.digest):
        lowest.setdefault(root(item.pictures[0]), item.digest)
    return {item.digest: lowest[root(item.pictures[0])] for item in items}


def _warn_of_mislabelled(items: Sequence[Checked], originals: Mapping[str, str]) -> None:
    first = {originals[item.digest]: item.photo for item in reversed(items)}
    pairs = [(item.photo, first[originals[item.digest]]) for item in items]
    if copies := [f"{copy.path} equals {other.path}" for copy, other in pairs if copy.label != other.label]:
        warnings.warn(f"{len(copies)} images are copies of images with another label: {copies[0]}.", stacklevel=3)


def _unseen(held_out: Sequence[Checked], originals: Mapping[str, str], seen: Collection[str]) -> list[Checked]:
    if copies := [item.photo.path for item in held_out if originals[item.digest] in seen]:
        message = f"{len(copies)} held-out images are copies of training images, and are left out, such as {copies[0]}."
        warnings.warn(message, stacklevel=3)
    return [item for item in held_out if originals[item.digest] not in seen]


def check_photos(photos: Sequence[Photo], channels: int, size: int, skip_bad: bool) -> list[Checked]:
    """Decode every image now, so that none can stop the run an hour from now."""
    keep = len(photos) * math.prod(pixel_shape(channels, size)) <= CACHE_BYTES

    def check(photo: Photo) -> Checked | str:
        try:
            if os.path.exists(photo.path) and not os.path.isfile(photo.path):
                raise DataError(f"{photo.path} is not a file.")  # opening a pipe would hang
            with opened(photo.path) as image:
                is_turned = image.getexif().get(ExifTags.Base.Orientation, 1) != 1
                stored = [_digest_pixels(as_shown(image, "RGB"))] if is_turned else []
                ImageOps.exif_transpose(image, in_place=True)
                shown = as_shown(image, "RGB")
                pixels = np.asarray(fit_image(shown, channels, size))
            with open(photo.path, "rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()[:_DIGITS]
            return Checked(photo, digest, pixels if keep else None, (*stored, _digest_pixels(shown)))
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


def _digest_pixels(image: Image.Image) -> str:
    digest = hashlib.sha256(str(image.size).encode())
    for top in range(0, image.height, _ROWS_AT_ONCE):
        digest.update(image.crop((0, top, image.width, min(top + _ROWS_AT_ONCE, image.height))).tobytes())
    return digest.hexdigest()[:_DIGITS]


def as_dataset(items: Sequence[Checked], classes: Sequence[str]) -> Labelled:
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


def _split(
    items: Sequence[Checked], fraction: float, seed: int, originals: Mapping[str, str], seen: Collection[str]
) -> tuple[list[Checked], list[Checked]]:
    """Chosen by content, so that copies of one picture land on one side. Each class keeps an image to train on."""
    chosen: set[str] = set()
    for _, group in itertools.groupby(items, lambda item: item.photo.label):
        digests = sorted({originals[item.digest] for item in group}, key=lambda digest: derive_seed(seed, digest))
        count = min(math.ceil(round(fraction * len(digests), 6)), len(digests) - 1)
        chosen.update([digest for digest in digests if digest not in seen][:count])
    train, held_out = ([item for item in items if (originals[item.digest] in chosen) == side] for side in (False, True))
    return train, held_out
