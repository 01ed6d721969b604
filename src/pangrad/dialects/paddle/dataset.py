"""The older datasets, as readers."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from pangrad.dialects.declare import paths
from pangrad.dialects.paddle.text import UCIHousing
from pangrad.dialects.paddle.vision.datasets import MNIST, Cifar10, Cifar100

__all__: list[str] = []


def _digits(mode: str) -> Iterator[Any]:
    """Flat pictures from -1 to 1."""
    digits = MNIST(mode=mode)
    return zip(digits.images / 127.5 - 1, digits.labels[:, 0].tolist(), strict=True)


def _photos(dataset: type[Cifar10], mode: str) -> Iterator[Any]:
    """Flat pictures from 0 to 1."""
    return ((pixels.astype(np.float32) / 255, label) for pixels, label in dataset(mode=mode).data)


def _houses(mode: str) -> Iterator[Any]:
    return ((row[:-1], row[-1:]) for row in UCIHousing(mode=mode).data)


def _readers(samples: Callable[[str], Iterator[Any]], suffix: str = "") -> dict[str, Any]:
    return {f"train{suffix}": lambda: lambda: samples("train"), f"test{suffix}": lambda: lambda: samples("test")}


paths(
    __name__,
    {
        "mnist": _readers(_digits),
        "uci_housing": _readers(_houses),
        "cifar": _readers(functools.partial(_photos, Cifar10), "10")
        | _readers(functools.partial(_photos, Cifar100), "100"),
    },
)
