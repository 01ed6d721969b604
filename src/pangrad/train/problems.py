"""What a problem is, and pangrad's own: every dataset of `vision` that has class labels."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from pangrad.core.errors import DataError
from pangrad.core.extras import import_extra
from pangrad.data.datasets import as_array
from pangrad.train.preprocessing import Labelled, fit_image
from pangrad.train.registry import SettingError, register_problem
from pangrad.vision import datasets
from pangrad.vision.downloads import MissingDataError


@dataclass
class Problem:
    """Images to classify. Each dataset gives `(image, class number)`; an image is PIL's or an 8-bit array."""

    train: Labelled
    held_out: Labelled
    classes: Sequence[str]
    channels: int = 3
    image_size: int = 32
    held_out_name: str = "test"
    checksum: str = ""  # of data other than arrays or an ImageFolder; a run refuses to resume when this changes

    def __post_init__(self) -> None:
        if self.channels not in (1, 3):
            raise SettingError(f"A problem's images have 1 or 3 channels, not {self.channels}.")
        if not len(self.train) or not len(self.held_out):
            raise DataError(
                f"A problem needs images in both parts, but has {len(self.train)} and {len(self.held_out)}."
            )

    def training_labels(self) -> np.ndarray:
        """Read without the images, where the dataset has `targets`."""
        if hasattr(self.train, "targets") and not getattr(self.train, "target_transform", None):
            return as_array(self.train.targets).astype(np.int64)
        return np.array([int(self.train[place][1]) for place in range(len(self.train))])

    def held_out_names(self) -> list[str]:
        """Each held-out image's file or, if it has none, its place."""
        if isinstance(self.held_out, datasets.ImageFolder):
            return [path for path, _ in self.held_out.samples]
        return [f"{self.held_out_name}[{place}]" for place in range(len(self.held_out))]

    def identity(self) -> dict[str, object]:
        """What tells this data from any other."""
        digest = hashlib.sha256(self.checksum.encode())
        for part in () if self.checksum else (self.train, self.held_out):
            if isinstance(part, datasets.ImageArrays):
                for values in (*(part.data if isinstance(part.data, list) else [part.data]), part.targets):
                    digest.update(np.ascontiguousarray(as_array(values)).data)
            elif isinstance(part, datasets.ImageFolder):  # by size, since reading every file may take hours
                for path, label in part.samples:
                    digest.update(f"{label} {os.path.getsize(path)}\n".encode())
        counts = {"training images": len(self.train), "held-out images": len(self.held_out)}
        return {**counts, "checksum of the data": digest.hexdigest()[:16]}


@register_problem
def digits(data_dir: Path | None) -> Problem:
    """1,797 handwritten digits that come with scikit-learn; needs no --data-dir"""
    source = import_extra("sklearn.datasets", "demo", "The problem digits").load_digits()
    small = np.rint(source.images * (255 / 16)).astype(np.uint8)
    images = np.stack([np.asarray(fit_image(image, 1, 28)) for image in small])
    held_out = np.arange(len(images)) % 5 == 0
    train, test = (datasets.ImageArrays(images[part], source.target[part]) for part in (~held_out, held_out))
    return Problem(train, test, [str(digit) for digit in range(10)], channels=1, image_size=28)


def _register_dataset(
    name: str,
    dataset: Any,
    summary: str,
    splits: tuple[Any, Any] = (True, False),
    size: int = 0,
    opener: Callable[[Path, Any], Any] | None = None,
) -> None:
    """`dataset(folder, split)`, or else `opener`, opens each of the two splits. `size` is for images that have many."""

    def load(data_dir: Path | None) -> Problem:
        if data_dir is None:
            raise SettingError(f"The problem {name} needs --data-dir, the folder with its files.")
        if not data_dir.is_dir():
            raise DataError(f"There is no folder {data_dir}. Give the one with the files of {name} as --data-dir.")
        try:
            train, held_out = ((opener or dataset)(data_dir, split) for split in splits)
        except MissingDataError as error:
            fetch = f"In Python, call pangrad.vision.datasets.{dataset.__name__} with download=True for each split"
            raise DataError(str(error).replace("Pass download=True", fetch)) from None
        classes = [_class_name(entry) for entry in train.classes]
        if not isinstance(train, datasets.ImageArrays):
            return Problem(train, held_out, classes, 3, size, "validation")
        classes = classes or [str(label) for label in range(int(np.max(train.targets)) + 1)]
        labels = np.union1d(train.targets, held_out.targets)
        if outside := [label for label in labels if not 0 <= label < len(classes)]:
            raise DataError(f"{data_dir} has the label {outside[0]}, but {name} has 0 to {len(classes) - 1}.")
        return Problem(train, held_out, classes, 1 if train.data.ndim == 3 else 3, train.data.shape[1])

    load.__doc__ = summary
    register_problem(name)(load)


def _class_name(entry: str | tuple[str, ...]) -> str:
    """ImageNet's classes are synonyms, and LSUN's end in their split."""
    return entry.removesuffix("_train") if isinstance(entry, str) else ", ".join(entry)


def _upright_emnist(split: str, folder: Path, train: bool) -> datasets.EMNIST:
    """The files hold transposed images, but a model is given upright ones to predict."""
    dataset = datasets.EMNIST(folder, split, train=train)
    dataset.data = np.ascontiguousarray(dataset.data.swapaxes(1, 2))
    return dataset


_register_dataset("mnist", datasets.MNIST, "handwritten digits, 28 by 28, from four IDX files")
_register_dataset("fashion_mnist", datasets.FashionMNIST, "clothes in 10 classes, 28 by 28, from four IDX files")
_register_dataset("kmnist", datasets.KMNIST, "cursive Japanese characters, 28 by 28, from four IDX files")
for _split in datasets.EMNIST.splits:
    _summary = f"handwritten characters, 28 by 28, from the four IDX files of EMNIST's split {_split}"
    _register_dataset(f"emnist_{_split}", datasets.EMNIST, _summary, opener=partial(_upright_emnist, _split))
_register_dataset("cifar10", datasets.CIFAR10, "photographs in 10 classes, 32 by 32")
_register_dataset("cifar100", datasets.CIFAR100, "photographs in 100 classes, 32 by 32")
_register_dataset("stl10", datasets.STL10, "photographs in 10 classes, 96 by 96", ("train", "test"))
_register_dataset("svhn", datasets.SVHN, "digits of house numbers, 32 by 32", ("train", "test"))
_register_dataset("imagenet", datasets.ImageNet, "photographs in 1,000 classes, at 224 by 224", ("train", "val"), 224)
_register_dataset("lsun", datasets.LSUN, "scenes in 10 classes, at 64 by 64", ("train", "val"), 64)
