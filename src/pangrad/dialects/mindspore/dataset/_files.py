"""Datasets that read files."""

from __future__ import annotations

import csv
import glob
import io
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from pangrad.core.errors import DataError
from pangrad.dialects.kit import hints
from pangrad.dialects.mindspore._arguments import choice, refuse
from pangrad.dialects.mindspore.dataset._dataset import Row
from pangrad.dialects.mindspore.dataset._samplers import Sampler
from pangrad.dialects.mindspore.dataset._sources import MappableDataset, NumpySlicesDataset
from pangrad.dialects.mindspore.dataset.text import split_lines
from pangrad.dialects.mindspore.dataset.vision._common import decoded
from pangrad.formats.files import blaming
from pangrad.vision.datasets import folders
from pangrad.vision.datasets.cifar import read_records
from pangrad.vision.datasets.mnist import find_idx, read_mnist

_CELL_TYPES = {int: np.int32, float: np.float32, str: object}  # an array of text would pad every row to the longest


class Shuffle:
    """Whether a dataset of text files is shuffled."""

    GLOBAL, FILES, FALSE = True, False, False
    INFILE = PARTIAL = ADAPTIVE = GLOBAL


class _Pictures(NumpySlicesDataset):
    """Small pictures and their labels, all in memory."""

    _labels: tuple[str, ...] = ("label",)
    _halves = ("test", "train")  # in the order of their files' names

    @hints("num_parallel_workers", "cache")
    def __init__(
        self,
        dataset_dir: str | os.PathLike[str],
        usage: str | None = None,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | None = None,
        sampler: Sampler | Iterable[int] | None = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: object = None,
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


class MnistDataset(_Pictures):
    """MNIST's digits from its idx files: an "image" of (28, 28, 1) bytes, and a "label".

    `usage` is "train", "test" or "all". The rows are shuffled by default.

        batches = MnistDataset("MNIST_Data", "train").map(vision.ToTensor(), "image").batch(64)
    """

    def _load(self, folder: Path, half: str) -> Iterator[Row]:
        if files := find_idx(folder, half == "train"):
            images, labels = read_mnist(*files)
            yield images[..., None], labels


class FashionMnistDataset(MnistDataset):
    """Pictures of clothes, in MNIST's format."""


class KMnistDataset(MnistDataset):
    """Pictures of Japanese characters, in MNIST's format."""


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
    """The files of CIFAR-100's binary version, with a coarse and a fine label."""

    _labels = ("coarse_label", "fine_label")
    _halves = ("test", "train")
    _patterns = {"train": "train*.bin", "test": "test*.bin"}  # noqa: RUF012


class ImageFolderDataset(MappableDataset):
    """A folder for each class. Without `decode`, an image is the bytes of its file."""

    @hints("num_parallel_workers", "cache")
    def __init__(
        self,
        dataset_dir: str | os.PathLike[str],
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | None = None,
        sampler: Sampler | Iterable[int] | None = None,
        extensions: list[str] | None = None,
        class_indexing: dict[str, int] | None = None,
        decode: bool = False,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: object = None,
        decrypt: object = None,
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
            return np.array(decoded(path)) if decode else np.fromfile(path, np.uint8), np.array(label, np.int32)

        super().__init__(read, len(samples), ["image", "label"], num_samples, shuffle, sampler, num_shards, shard_id)

    def get_class_indexing(self) -> dict[str, int]:
        return dict(self._classes)


def _holds(folder: Path, wanted: Callable[[str], bool]) -> bool:
    """A class may have no pictures. A folder that is missing is left for the reader to report."""
    return not folder.is_dir() or any(map(wanted, folders.files_under(folder)))


def matching_paths(files: str | Sequence[str]) -> list[Path]:
    names = map(str, files if isinstance(files, list | tuple) else [files])
    return sorted(
        Path(path) for name in names for path in ([name] if Path(name).exists() else glob.glob(name) or [name])
    )


def _text(path: Path) -> str:
    with blaming(str(path)):
        return path.read_bytes().decode("utf-8-sig")


class TextFileDataset(NumpySlicesDataset):
    """Each line of some files that isn't empty, in the column "text"."""

    @hints("num_parallel_workers", "cache")
    def __init__(
        self,
        dataset_files: str | Sequence[str],
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool = True,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: object = None,
    ) -> None:
        lines = [line for path in matching_paths(dataset_files) for line in split_lines(_text(path)) if line]
        super().__init__({"text": np.array(lines, object)}, None, num_samples, 1, shuffle, None, num_shards, shard_id)


class CSVDataset(NumpySlicesDataset):
    """Columns are text, unless `column_defaults` gives a number of each one's type, which fills its empty cells."""

    @hints("num_parallel_workers", "cache")
    def __init__(
        self,
        dataset_files: str | Sequence[str],
        field_delim: str = ",",
        column_defaults: list[float | str] | None = None,
        column_names: list[str] | None = None,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool = True,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: object = None,
    ) -> None:
        names, rows = column_names or [], []
        for path in matching_paths(dataset_files):
            records = _records(path, field_delim)
            if records and not column_names:
                _, header = records.pop(0)
                if names and header != names:
                    raise DataError(f"{path} has the columns {header}, but the files before it have {names}.")
                names = header
            defaults = column_defaults or [""] * len(names)
            numeric = not all(isinstance(default, str) for default in defaults)  # where a row of nothing has no values
            rows += [
                _parsed(cells, defaults, f"{path}, line {line}") for line, cells in records if any(cells) or not numeric
            ]
        if not rows:
            raise DataError(f"{dataset_files} holds no rows.")
        if len(set(names)) < len(names):
            raise DataError(f"{dataset_files} has two columns of one name: {names}.")
        columns = tuple(np.array(cells, _CELL_TYPES[type(cells[0])]) for cells in zip(*rows, strict=True))
        super().__init__(columns, names, num_samples, 1, shuffle, None, num_shards, shard_id)


def _records(path: Path, delimiter: str) -> list[tuple[int, list[str]]]:
    """Each row that isn't a blank line, with the line that it starts on."""
    text, records, start = _text(path), [], 1
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True)
    try:
        for cells in reader:
            records += [(start, cells)] if cells else []
            start = reader.line_num + 1
    except csv.Error as error:
        raise DataError(f"{path}, line {start}: {error}. Is a quote left open?") from None
    return records


def _parsed(cells: list[str], defaults: list[float | str], where: str) -> list[float | str]:
    if len(cells) != len(defaults):
        raise DataError(f"{where} has {len(cells)} fields, not {len(defaults)}. Is field_delim right?")
    try:
        return [
            type(default)(cell) if cell or isinstance(default, str) else default
            for cell, default in zip(cells, defaults, strict=True)
        ]
    except ValueError as error:
        raise DataError(f"{where}: {error}") from None
