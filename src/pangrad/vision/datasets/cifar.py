"""CIFAR-10, CIFAR-100 and STL-10: small colour photographs."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from pangrad.core.errors import DataError
from pangrad.formats.files import blaming
from pangrad.formats.pickles import read_pickle
from pangrad.vision import downloads
from pangrad.vision.datasets.base import Function, ImageArrays, Location, missing


class _Archived(ImageArrays):
    """A dataset that comes as one archive, which unpacks to `base_folder`."""

    base_folder: ClassVar[str]
    url: ClassVar[str]
    tgz_md5: ClassVar[str]

    def _folder_with(self, names: Sequence[str], root: Location, download: bool) -> Path:
        root = Path(root).expanduser()
        archive = root / self.url.rpartition("/")[2]
        for folder in (root / self.base_folder, root):
            if all((folder / name).is_file() for name in names):
                return folder
        if download:
            downloads.download(self.url, archive, self.tgz_md5)
        if archive.is_file():
            downloads.extract(archive, root)
        for name in names:
            if not (root / self.base_folder / name).is_file():
                raise missing(type(self).__name__, f"{self.base_folder}/{name}", root)
        return root / self.base_folder


def read_records(path: Location, size: int) -> np.ndarray:
    """A file of `size`-byte records, one a row."""
    content = np.fromfile(path, np.uint8)
    if content.size % size or not content.size:
        raise DataError(f"{path} is truncated: its {content.size} bytes are no whole number of {size}-byte records.")
    return content.reshape(-1, size)


def _read_batch(path: Path, label_key: str) -> tuple[np.ndarray, np.ndarray]:
    batch = _read_fields(path)
    with blaming(str(path)):
        labels = np.array(batch[label_key], np.int64)
        planes = np.asarray(batch["data"]).astype(np.uint8, casting="safe", copy=False).reshape(len(labels), 3, 32, 32)
        return planes.transpose(0, 2, 3, 1), labels


def _read_fields(path: Path) -> dict[str, Any]:
    with blaming(str(path)):
        return {_text(key): value for key, value in dict(read_pickle(path)).items()}


def _text(value: object) -> str:
    return value.decode() if isinstance(value, bytes) else str(value)


class CIFAR10(_Archived):
    """32 by 32 photographs in 10 classes, by Krizhevsky, from the files of its Python version."""

    base_folder = "cifar-10-batches-py"
    url = "https://www.cs.toronto.edu/~kriz/cifar-10-python.tar.gz"
    tgz_md5 = "c58f30108f718f92721af3b95e74349a"
    _train_files: ClassVar[Sequence[str]] = [f"data_batch_{number}" for number in range(1, 6)]
    _test_file, _meta_file, _label_key, _names_key = "test_batch", "batches.meta", "labels", "label_names"

    def __init__(
        self,
        root: Location,
        train: bool = True,
        transform: Function = None,
        target_transform: Function = None,
        download: bool = False,
    ) -> None:
        self.train, names = train, self._batch_files(train)
        folder = self._folder_with([*names, self._meta_file], root, download)
        images, labels = zip(*(_read_batch(folder / name, self._label_key) for name in names), strict=True)
        with blaming(str(folder / self._meta_file)):
            self.classes = [_text(name) for name in _read_fields(folder / self._meta_file)[self._names_key]]
        ImageArrays.__init__(self, np.concat(images), np.concat(labels), transform, target_transform, root=root)

    def _batch_files(self, train: bool) -> Sequence[str]:
        return self._train_files if train else [self._test_file]


class CIFAR100(CIFAR10):
    """32 by 32 photographs in 100 classes, by Krizhevsky."""

    base_folder = "cifar-100-python"
    url = "https://www.cs.toronto.edu/~kriz/cifar-100-python.tar.gz"
    tgz_md5 = "eb9058c3a382ffc7106e4002c42a8d85"
    _train_files = ("train",)
    _test_file, _meta_file, _label_key, _names_key = "test", "meta", "fine_labels", "fine_label_names"


class STL10(_Archived):
    """96 by 96 photographs, by Coates, Lee and Ng. An unlabeled image's target is -1.

    `folds`, from 0 to 9, picks one of the published subsets of the training images.
    """

    base_folder = "stl10_binary"
    url = "http://ai.stanford.edu/~acoates/stl10/stl10_binary.tar.gz"
    tgz_md5 = "91f7769df0f17e558f3565bffb0c7dfb"
    splits = ("train", "train+unlabeled", "unlabeled", "test")

    def __init__(
        self,
        root: Location,
        split: str = "train",
        folds: int | None = None,
        transform: Function = None,
        target_transform: Function = None,
        download: bool = False,
    ) -> None:
        if split not in self.splits:
            raise ValueError(f"STL10's split is one of {', '.join(self.splits)}, not {split!r}.")
        if folds not in (None, *range(10)):
            raise ValueError(f"STL10's folds is None or from 0 to 9, not {folds!r}.")
        self.split, self.folds, parts = split, folds, split.split("+")
        names = [f"{part}_X.bin" for part in parts] + [f"{part}_y.bin" for part in parts if part != "unlabeled"]
        folder = self._folder_with(names, root, download)
        images, labels = zip(*(self._read_part(folder, part) for part in parts), strict=True)
        if (folder / "class_names.txt").is_file():
            self.classes = (folder / "class_names.txt").read_text("utf-8-sig").split()
        pixels = images[0] if len(images) == 1 else np.concat(images)
        ImageArrays.__init__(self, pixels, np.concat(labels), transform, target_transform, root=root)

    def _read_part(self, folder: Path, part: str) -> tuple[np.ndarray, np.ndarray]:
        images = read_records(folder / f"{part}_X.bin", 3 * 96 * 96).reshape(-1, 3, 96, 96).transpose(0, 3, 2, 1)
        if part == "unlabeled":
            return images, np.full(len(images), -1)
        labels = read_records(folder / f"{part}_y.bin", 1)[:, 0].astype(np.int64) - 1
        if part == "test" or self.folds is None:
            return images, labels
        lines = (folder / "fold_indices.txt").read_text("utf-8-sig").splitlines()
        with blaming(str(folder / "fold_indices.txt")):
            chosen = [int(word) for word in lines[self.folds].split()]
            return images[chosen], labels[chosen]
