"""The datasets that tfds.load knows, and how their published files become examples."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pangrad.dialects.tensorflow_datasets.features import ClassLabel, FeaturesDict, Image, Text
from pangrad.vision import datasets

Columns = dict[str, np.ndarray]


class DatasetNotFoundError(ValueError):
    """There is no dataset of this name."""


class _Superclasses(datasets.CIFAR100):
    _label_key, _names_key = "coarse_labels", "coarse_label_names"


@dataclass(frozen=True)
class Entry:
    version: str
    shape: tuple[int, int, int]
    counts: dict[str, int]
    labels: dict[str, tuple[Any, ClassLabel]]  # for each kind of label, the dataset of `vision` that has it
    has_ids: bool = False

    @property
    def description(self) -> str:
        return str(self.labels["label"][0].__doc__).partition(". ")[0].rstrip(".") + "."

    def features(self) -> FeaturesDict:
        labels = {key: ClassLabel(names=label.names) for key, (_, label) in self.labels.items()}
        return FeaturesDict({"id": Text()} if self.has_ids else {}, image=Image(self.shape), **labels)

    def read(self, folder: Path, split: str, download: bool, features: FeaturesDict) -> Columns:
        """A split, in the order in which the original stores it. Names of classes in the files go into `features`."""
        columns = {}
        for key, (dataset, _) in self.labels.items():
            source = dataset(folder, split == "train", download=download)
            columns.update({"image": source.data.reshape(-1, *self.shape), key: source.targets})
            if "classes" in vars(source):
                features[key].names = list(source.classes)
        rows = range(len(columns["image"]))
        if self.has_ids:
            columns["id"] = np.array([f"{split}_{row:05d}".encode() for row in rows], object)
        order = sorted(rows, key=lambda row: hashlib.md5(f"{split}{row}".encode(), usedforsecurity=False).digest())
        return {key: column[order] for key, column in columns.items()}


def _like_mnist(dataset: Any, label: ClassLabel) -> Entry:
    return Entry("3.0.1", (28, 28, 1), {"test": 10_000, "train": 60_000}, {"label": (dataset, label)})


def _like_cifar(**labels: tuple[Any, ClassLabel]) -> Entry:
    return Entry("3.0.2", (32, 32, 3), {"test": 10_000, "train": 50_000}, labels, has_ids=True)


CATALOG = {
    "mnist": _like_mnist(datasets.MNIST, ClassLabel(10)),
    "fashion_mnist": _like_mnist(datasets.FashionMNIST, ClassLabel(names=datasets.FashionMNIST.classes)),
    "kmnist": _like_mnist(datasets.KMNIST, ClassLabel(names=datasets.KMNIST.classes)),
    "cifar10": _like_cifar(label=(datasets.CIFAR10, ClassLabel(10))),
    "cifar100": _like_cifar(label=(datasets.CIFAR100, ClassLabel(100)), coarse_label=(_Superclasses, ClassLabel(20))),
}
