"""Datasets with a folder for each class."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from pangrad.core.errors import DataError
from pangrad.vision.datasets.base import Example, Function, ImageDataset, Location
from pangrad.vision.images import IMAGE_SUFFIXES, load_image


class NoSamplesError(DataError, FileNotFoundError):
    """A folder lacks the classes or the files that a dataset needs."""


def is_clutter(name: str) -> bool:
    """What systems and editors leave beside people's files, such as `._cat.jpg` and `.ipynb_checkpoints`."""
    return name.startswith(".") or name in ("__MACOSX", "@eaDir")


def is_image_file(path: str) -> bool:
    return path.lower().endswith(IMAGE_SUFFIXES)


def class_folders(root: Location) -> list[str]:
    if not os.path.isdir(root):
        raise NoSamplesError(f"There is no folder {root}.")
    classes = sorted(entry.name for entry in os.scandir(root) if entry.is_dir() and not is_clutter(entry.name))
    if not classes:
        raise NoSamplesError(f"{root} has no class folders. Put each class's files in a folder of its own inside it.")
    return classes


def files_under(folder: Location) -> Iterator[str]:
    """Folder by folder, each in sorted order. Links are followed, unless one leads back to a folder above it."""
    ancestors = frozenset(os.path.realpath(path) for path in Path(os.path.abspath(folder)).parents)
    found, above = [], {os.fspath(folder): ancestors}
    for parent, folders, names in os.walk(folder, onerror=_reraise, followlinks=True):
        chain = above.pop(parent) | {os.path.realpath(parent)}
        inner = {name: os.path.join(parent, name) for name in folders if not is_clutter(name)}
        folders[:] = [name for name, path in inner.items() if os.path.realpath(path) not in chain]
        above.update((inner[name], chain) for name in folders)
        found.append((parent, names))
    for parent, names in sorted(found):
        yield from (os.path.join(parent, name) for name in sorted(names) if not is_clutter(name))


def _reraise(error: OSError) -> None:
    raise error


def list_samples(
    root: Location, class_to_idx: Mapping[str, int], is_valid_file: Callable[[str], bool], allow_empty: bool = False
) -> list[tuple[str, int]]:
    samples, empty = [], []
    for name in sorted(class_to_idx):
        folder = os.path.join(root, name)
        paths = list(filter(is_valid_file, files_under(folder))) if os.path.isdir(folder) else []
        samples += [(path, class_to_idx[name]) for path in paths]
        empty += [] if paths else [name]
    if empty and not allow_empty:
        raise NoSamplesError(f"Found no valid file for the classes {', '.join(empty)} in {root}. Fill or remove them.")
    return samples


class ImageFolder(ImageDataset):
    """Images in `root/CLASS/`, at any depth. Classes are numbered in sorted order, and hidden files are skipped.

    Pass the training set's `classes` to a test set, so that a class which it lacks doesn't shift the numbers.
    """

    def __init__(
        self,
        root: Location,
        transform: Function = None,
        target_transform: Function = None,
        *,
        loader: Callable[[str], object] = load_image,
        is_valid_file: Callable[[str], bool] = is_image_file,
        classes: Sequence[str] | None = None,
    ) -> None:
        ImageDataset.__init__(self, root, transform, target_transform)
        present = class_folders(self.root)
        self.classes: list[Any] = present if classes is None else list(classes)
        if unknown := sorted(set(present) - set(self.classes)):
            raise DataError(f"{self.root} has the classes {unknown}, which are not among {self.classes}.")
        self.class_to_idx = {name: index for index, name in enumerate(self.classes)}
        self.samples = list_samples(self.root, self.class_to_idx, is_valid_file, allow_empty=classes is not None)
        self.targets = [target for _, target in self.samples]
        self.loader = loader

    def __len__(self) -> int:
        return len(self.samples)

    def __getitem__(self, index: int) -> Example:
        path, target = self.samples[index]
        return self._sample(self.loader(path), target)
