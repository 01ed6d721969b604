"""Datasets that read files."""

from __future__ import annotations

import csv
import sys
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from pangrad.core.errors import DataError
from pangrad.dialects.mindspore._arguments import choice, refuse
from pangrad.dialects.mindspore.dataset._dataset import Row
from pangrad.dialects.mindspore.dataset._sources import MappableDataset, NumpySlicesDataset
from pangrad.formats.files import blaming
from pangrad.vision.datasets import folders
from pangrad.vision.datasets.cifar import read_records
from pangrad.vision.datasets.mnist import find_idx, read_mnist
from pangrad.vision.images import load_image

_TWO_LEVELS = (
    "This program imports c_transforms, so MnistDataset does as MindSpore 1 did: every pixel above 0 becomes 255. "
    "For the true pixels, import mindspore.dataset.vision and mindspore.dataset.transforms instead."
)


class Shuffle:
    GLOBAL, FILES, FALSE = True, False, False


class _Pictures(NumpySlicesDataset):
    """Small pictures and their labels, all in memory."""

    _labels: tuple[str, ...] = ("label",)
    _halves = ("test", "train")  # in the order of their files' names

    def __init__(
        self,
        dataset_dir: Any,
        usage: str | None = None,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | None = None,
        sampler: Any = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: Any = None,
    ) -> None:
        name, folder = type(self).__name__, Path(dataset_dir)
        if not folder.is_dir():
            raise DataError(f"{name}: the folder {folder} does not exist.")
        usage = choice(name, "usage", usage or "all", ("train", "test", "all"))
        parts = [part for half in self._halves if usage in (half, "all") for part in self._load(folder, half)]
        if not parts:
            raise DataError(f"{name} found none of its files for usage={usage!r} in {folder}.")
        images, *labels = map(np.concatenate, zip(*parts, strict=True))
        self._row_labels = labels[-1]
        columns = (images, *(label.astype(np.uint32) for label in labels))
        super().__init__(columns, ["image", *self._labels], num_samples, 1, shuffle, sampler, num_shards, shard_id)

    def _load(self, folder: Path, half: str) -> Iterator[Row]:
        raise NotImplementedError


def _written_for_release_1() -> bool:
    """Whether the program has imported a `c_transforms` module, which MindSpore 2 replaced and then dropped."""
    return any(name.endswith(".c_transforms") and "mindspore." in name for name in list(sys.modules))


class MnistDataset(_Pictures):
    def _load(self, folder: Path, half: str) -> Iterator[Row]:
        if files := find_idx(folder, half == "train"):
            images, labels = read_mnist(*files)
            if type(self) is MnistDataset and _written_for_release_1():
                warnings.warn(_TWO_LEVELS, stacklevel=4)
                images = np.where(images, np.uint8(255), np.uint8(0))
            yield images[..., None], labels


class FashionMnistDataset(MnistDataset):
    pass


class KMnistDataset(MnistDataset):
    pass


class Cifar10Dataset(_Pictures):
    """The files of CIFAR's binary version."""

    _halves = ("train", "test")
    _patterns = {"train": "data_batch*.bin", "test": "test_batch*.bin"}  # noqa: RUF012

    def _load(self, folder: Path, half: str) -> Iterator[Row]:
        count = len(self._labels)
        for path in sorted(folder.glob(self._patterns[half])):
            records = read_records(path, count + 3 * 32 * 32)
            yield records[:, count:].reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1), *records[:, :count].T


class Cifar100Dataset(Cifar10Dataset):
    _labels = ("coarse_label", "fine_label")
    _halves = ("test", "train")
    _patterns = {"train": "train*.bin", "test": "test*.bin"}  # noqa: RUF012


class ImageFolderDataset(MappableDataset):
    """A folder for each class. Without `decode`, an image is the bytes of its file."""

    def __init__(
        self,
        dataset_dir: Any,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | None = None,
        sampler: Any = None,
        extensions: list[str] | None = None,
        class_indexing: dict[str, int] | None = None,
        decode: bool = False,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: Any = None,
        decrypt: Any = None,
    ) -> None:
        refuse("ImageFolderDataset", decrypt=decrypt)
        root = Path(dataset_dir)
        if not root.is_dir():
            raise DataError(f"ImageFolderDataset: the folder {root} does not exist.")
        self._classes = class_indexing or {name: label for label, name in enumerate(folders.class_folders(root))}
        suffixes = tuple(extensions or ())
        wanted = (lambda path: str(path).endswith(suffixes)) if suffixes else folders.is_image_file
        names = [name for name in sorted(self._classes) if _holds(root / name, wanted)]
        samples = folders.list_samples(root, {name: self._classes[name] for name in names or self._classes}, wanted)
        self._row_labels = [label for _, label in samples]

        def read(index: int) -> Row:
            path, label = samples[index]
            return np.array(load_image(path)) if decode else np.fromfile(path, np.uint8), np.array(label, np.int32)

        super().__init__(read, len(samples), ["image", "label"], num_samples, shuffle, sampler, num_shards, shard_id)

    def get_class_indexing(self) -> dict[str, int]:
        return dict(self._classes)


def _holds(folder: Path, wanted: Callable[[str], bool]) -> bool:
    """A class may have no pictures. A folder that is missing is left for the reader to report."""
    return not folder.is_dir() or any(wanted(str(path)) for path in folder.rglob("*"))


def _paths(files: Any) -> list[Path]:
    return sorted(map(Path, files if isinstance(files, list | tuple) else [files]))


def _lines(path: Path) -> list[str]:
    with blaming(str(path)), open(path, encoding="utf-8-sig") as file:
        return list(file)


class TextFileDataset(NumpySlicesDataset):
    def __init__(
        self,
        dataset_files: Any,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool = True,
        num_shards: int | None = None,
        shard_id: int | None = None,
    ) -> None:
        lines = [text for path in _paths(dataset_files) for line in _lines(path) if (text := line.rstrip("\n"))]
        super().__init__({"text": lines}, None, num_samples, 1, shuffle, None, num_shards, shard_id)


class CSVDataset(NumpySlicesDataset):
    """Columns are text, unless `column_defaults` gives a number of each one's type, which fills its empty cells."""

    def __init__(
        self,
        dataset_files: Any,
        field_delim: str = ",",
        column_defaults: list[Any] | None = None,
        column_names: list[str] | None = None,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool = True,
        num_shards: int | None = None,
        shard_id: int | None = None,
    ) -> None:
        names, rows = column_names or [], []
        for path in _paths(dataset_files):
            reader = csv.reader(_lines(path), delimiter=field_delim)
            records = filter(any, reader)
            names = column_names or next(records, names)
            defaults = column_defaults or [""] * len(names)
            rows += [_parsed(cells, defaults, f"{path}, line {reader.line_num}") for cells in records]
        if not rows:
            raise DataError(f"{dataset_files} holds no rows.")
        types = {int: np.int32, float: np.float32}
        columns = tuple(np.array(cells, types.get(type(cells[0]))) for cells in zip(*rows, strict=True))
        super().__init__(columns, names, num_samples, 1, shuffle, None, num_shards, shard_id)


def _parsed(cells: list[str], defaults: list[Any], where: str) -> list[Any]:
    if len(cells) != len(defaults):
        raise DataError(f"{where} has {len(cells)} fields, not {len(defaults)}. Is field_delim right?")
    try:
        return [type(default)(cell) if cell else default for cell, default in zip(cells, defaults, strict=True)]
    except ValueError as error:
        raise DataError(f"{where}: {error}") from None
