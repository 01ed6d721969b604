"""MNIST, or any set in its format, as arrays that are handed out batch by batch."""

from __future__ import annotations

import math
import os
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.annotations import DTypeLike
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow.compat.v1._spellings import only_default
from pangrad.vision import downloads
from pangrad.vision.datasets.mnist import MNIST, find_idx, read_mnist

__all__ = ["DataSet", "Datasets", "dense_to_one_hot", "read_data_sets"]


class Datasets(NamedTuple):
    """The three parts of a dataset."""

    train: DataSet
    validation: DataSet
    test: DataSet


@public
def dense_to_one_hot(labels_dense: np.ndarray, num_classes: int) -> np.ndarray:
    """A row for each label, with a 1 at its class."""
    return np.eye(num_classes)[labels_dense.ravel()]


class DataSet:
    """Images and labels in memory, which `next_batch` hands out."""

    @hints("one_hot")
    def __init__(
        self, images: np.ndarray, labels: np.ndarray, fake_data: bool = False, one_hot: bool = False,
        dtype: DTypeLike = dtypes.float32, reshape: bool = True, seed: int | None = None,
    ) -> None:  # fmt: skip
        only_default("MNIST", fake_data=fake_data or None)
        dtype = dtypes.as_dtype(dtype)
        if dtype not in (dtypes.uint8, dtypes.float32):
            raise TypeError(f"Invalid image dtype {dtype!r}, expected uint8 or float32")
        if len(images) != len(labels):
            raise ValueError(f"There are {len(images)} images but {len(labels)} labels.")
        if reshape:
            images = images.reshape(len(images), math.prod(images.shape[1:]))
        self._images = images.astype(np.float32) * np.float32(1 / 255) if dtype is dtypes.float32 else images
        self._labels, self._num_examples = labels, len(images)
        self._random: Any = np.random if seed is None else np.random.RandomState(seed)
        self._epochs_completed = self._index_in_epoch = 0

    images = property(lambda self: self._images)
    labels = property(lambda self: self._labels)
    num_examples = property(lambda self: self._num_examples)
    epochs_completed = property(lambda self: self._epochs_completed)

    def _shuffle(self) -> None:
        order = self._random.permutation(self._num_examples)
        self._images, self._labels = self._images[order], self._labels[order]

    def next_batch(
        self, batch_size: int, fake_data: bool = False, shuffle: bool = True
    ) -> tuple[np.ndarray, np.ndarray]:
        """A batch that reaches the end of an epoch is filled up from the next."""
        only_default("MNIST", fake_data=fake_data or None)
        start = self._index_in_epoch
        if shuffle and start == self._epochs_completed == 0:
            self._shuffle()
        stop = self._index_in_epoch = start + batch_size
        images, labels = self._images[start:stop], self._labels[start:stop]
        if stop <= self._num_examples:
            return images, labels
        self._epochs_completed += 1
        if shuffle:
            self._shuffle()
        rest = self._index_in_epoch = batch_size - len(images)
        return np.concatenate([images, self._images[:rest]]), np.concatenate([labels, self._labels[:rest]])


def _read(folder: Path, train: bool, one_hot: bool, source_url: str | None) -> tuple[np.ndarray, np.ndarray]:
    if find_idx(folder, train) is None:
        for name, checksum in MNIST.resources[:2] if train else MNIST.resources[2:]:
            mirrors = [source_url] if source_url else MNIST.mirrors
            downloads.download([mirror + name for mirror in mirrors], folder / name, None if source_url else checksum)
    files: Any = find_idx(folder, train)
    for file in files:
        print("Extracting", file)
    images, labels = read_mnist(*files)
    return images[..., None], dense_to_one_hot(labels, 10) if one_hot else labels.astype(np.uint8)


@public
def read_data_sets(
    train_dir: str | os.PathLike[str], fake_data: bool = False, one_hot: bool = False,
    dtype: DTypeLike = dtypes.float32, reshape: bool = True, validation_size: int = 5000, seed: int | None = None,
    source_url: str | None = None,
) -> Datasets:  # fmt: skip
    """Read MNIST from a folder, into which it is downloaded if it is missing. Images are floats from 0 to 1."""
    only_default("MNIST", fake_data=fake_data or None)
    (images, labels), test = (_read(Path(train_dir), train, one_hot, source_url) for train in (True, False))
    if not 0 <= validation_size <= len(images):
        raise ValueError(f"Validation size should be between 0 and {len(images)}. Received: {validation_size}.")
    parts = [(images[rows], labels[rows]) for rows in (slice(validation_size, None), slice(validation_size))]
    return Datasets(*(DataSet(*part, dtype=dtype, reshape=reshape, seed=seed) for part in (*parts, test)))
