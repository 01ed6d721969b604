"""Readers of pictures and of tables."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator

import numpy as np

from pangrad.dialects.kit import public
from pangrad.dialects.paddle.reader import Reader
from pangrad.dialects.paddle.text import UCIHousing
from pangrad.dialects.paddle.vision.datasets import MNIST, Cifar10, Cifar100


def _digits(mode: str) -> Iterator[tuple[np.ndarray, object]]:
    """Flat pictures from -1 to 1."""
    digits = MNIST(mode=mode)
    return zip(digits.images / 127.5 - 1, digits.labels[:, 0].tolist(), strict=True)


def _photos(dataset: type[Cifar10], mode: str) -> Iterator[tuple[np.ndarray, object]]:
    """Flat pictures from 0 to 1."""
    return ((pixels.astype(np.float32) / 255, label) for pixels, label in dataset(mode=mode).data)


def _houses(mode: str) -> Iterator[tuple[np.ndarray, object]]:
    return ((row[:-1], row[-1:]) for row in UCIHousing(mode=mode).data)


def _opener(name: str, doc: str, samples: Callable[..., Iterator[object]], *args: object) -> Callable[[], Reader]:
    @public(name=name, doc=f"A reader of {doc}.")
    def reader() -> Reader:
        return functools.partial(samples, *args)

    return reader


DIGITS = {
    "train": _opener("train", "MNIST's training digits, flat and from -1 to 1", _digits, "train"),
    "test": _opener("test", "MNIST's test digits, flat and from -1 to 1", _digits, "test"),
}
HOUSES = {
    "train": _opener("train", "the features and prices of the training houses", _houses, "train"),
    "test": _opener("test", "the features and prices of the test houses", _houses, "test"),
    "feature_names": ["CRIM", "ZN", "INDUS", "CHAS", "NOX", "RM", "AGE", "DIS", "RAD", "TAX", "PTRATIO", "B", "LSTAT"],
}
PHOTOS = {
    "train10": _opener("train10", "CIFAR-10's training pictures, flat and from 0 to 1", _photos, Cifar10, "train"),
    "test10": _opener("test10", "CIFAR-10's test pictures, flat and from 0 to 1", _photos, Cifar10, "test"),
    "train100": _opener("train100", "CIFAR-100's training pictures, flat and from 0 to 1", _photos, Cifar100, "train"),
    "test100": _opener("test100", "CIFAR-100's test pictures, flat and from 0 to 1", _photos, Cifar100, "test"),
}
