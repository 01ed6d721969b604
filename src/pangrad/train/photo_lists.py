"""Finding the user's own images and their labels, in class folders or in a label list."""

from __future__ import annotations

import os
import unicodedata
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from pangrad.core.errors import DataError
from pangrad.formats.label_lists import read_label_list
from pangrad.vision.datasets.folders import class_folders, files_under, is_clutter
from pangrad.vision.images import readable_suffixes

_TRAINING_NAMES = ("train", "training")
_HELD_OUT_NAMES = ("validation", "valid", "val", "dev", "test", "testing")  # the first that is there is used
_SPLIT_SPELLINGS = {"training": "train", "valid": "validation", "val": "validation", "testing": "test"}
_WINDOWS_CLUTTER = ("thumbs.db", "desktop.ini")
# These count as images even if Pillow lacks their plugin, so that they aren't left out in silence.
_SUFFIXES = (*readable_suffixes(), ".heic", ".heif", ".avif", ".jxl")
_SPREADSHEET_SUFFIXES = (".xlsx", ".xls", ".ods", ".numbers")
_ARCHIVE_SUFFIXES = (".zip", ".tar", ".tgz", ".gz", ".bz2", ".xz", ".7z", ".rar")


class Photo(NamedTuple):
    label: str
    path: str
    origin: str = ""  # the list and line that name it


def list_photos(source: Path, encoding: str = "utf-8", root: Path | None = None) -> dict[str, list[Photo]]:
    """Sorted photos under "train" and, if the source sets some apart, under "validation" or "test".

    A list's paths start from `root`, or else from its own folder.
    """
    if not source.exists():
        raise DataError(f"There is no folder or label list {source}.")
    if source.name.lower().endswith(_SUFFIXES) and source.is_file():
        raise DataError(f"{source} is one image. Give a folder with a subfolder for each class, or a label list.")
    if source.is_file() and source.name.lower().endswith(_SPREADSHEET_SUFFIXES):
        raise DataError(f"{source} is a spreadsheet. Save it as CSV, and give that file.")
    if source.is_file() and source.name.lower().endswith(_ARCHIVE_SUFFIXES):
        raise DataError(f"{source} is an archive. Unpack it, and give the folder.")
    parts = _from_folder(source) if source.is_dir() else _from_list(source, encoding, root or source.parent)
    return {name: sorted(photos) for name, photos in parts.items()}


def photos_under(folder: str | os.PathLike[str]) -> list[str]:
    """The images at any depth in a folder: folder by folder, each sorted by name."""
    return [path for path in files_under(folder) if path.lower().endswith(_SUFFIXES)]


def order_classes(labels: Iterable[str]) -> list[str]:
    """Numbers by value, then names."""
    classes = sorted(set(labels), key=lambda label: (0, int(label), label) if label.isdecimal() else (1, 0, label))
    first_spelling: dict[str, str] = {}
    for name in classes:
        other = first_spelling.setdefault(unicodedata.normalize("NFKC", name).casefold().strip(". "), name)
        if other != name:
            warnings.warn(f"The labels {other!r} and {name!r} look alike, but are two classes.", stacklevel=2)
    return classes


def _choose_parts(names: Iterable[str]) -> dict[str, str]:
    """Which of the names is the training part, and which the held-out one. Empty if none is for training."""
    by_case = {name.lower(): name for name in names}
    train = [by_case[name] for name in _TRAINING_NAMES if name in by_case]
    held_out = [name for name in _HELD_OUT_NAMES if name in by_case]
    if not train:
        return {}
    parts = {"train": train[0]}
    if held_out:
        parts["test" if held_out[0].startswith("test") else "validation"] = by_case[held_out[0]]
    return parts


def _from_folder(folder: Path) -> dict[str, list[Photo]]:
    names = class_folders(folder)
    # "train" is also a vehicle: it is a part only if all the folders beside it are parts too.
    parted = all(name.lower() in _TRAINING_NAMES + _HELD_OUT_NAMES for name in names)
    if parted and (parts := _choose_parts(names)):
        return {part: _from_class_folders(folder / name) for part, name in parts.items()}
    if len(_choose_parts(names)) > 1:
        raise DataError(
            f"{folder} has folders for training and validation beside others ({_some(names)}). "
            "Name the two with --data and --validation-data."
        )
    return {"train": _from_class_folders(folder)}


def _from_class_folders(folder: Path) -> list[Photo]:
    photos, empty = [], []
    loose = sorted(str(path) for path in folder.iterdir() if path.is_file() and not is_clutter(path.name))
    others = [path for path in loose if path.lower().endswith(_SUFFIXES)]
    for name in class_folders(folder):
        paths = [path for path in files_under(folder / name) if os.path.basename(path).lower() not in _WINDOWS_CLUTTER]
        images = [path for path in paths if path.lower().endswith(_SUFFIXES)]
        others += [path for path in paths if not path.lower().endswith(_SUFFIXES)]
        photos += [Photo(unicodedata.normalize("NFC", name), path) for path in images]
        empty += [] if images else [name]
    if empty:
        warnings.warn(f"These folders of {folder} hold no images, and are no classes: {_some(empty)}.", stacklevel=2)
    if others:
        cause = "have no image's suffix or lie outside the class folders"
        warnings.warn(f"Passed over {len(others)} files that {cause}: {_some(others)}.", stacklevel=2)
    if not photos:
        raise DataError(f"The class folders of {folder} hold no images, such as .jpg or .png files.")
    return photos


def _from_list(file: Path, encoding: str, root: Path) -> dict[str, list[Photo]]:
    seen: dict[str, tuple[Photo, str | None]] = {}
    for row in read_label_list(file, _SUFFIXES, encoding):
        photo = Photo(row.label, _locate(root, row.path), f"{file}, line {row.line}")
        if row.split not in (None, *_TRAINING_NAMES, *_HELD_OUT_NAMES):
            raise DataError(f"{photo.origin}: the split must be train, validation or test, not {row.split!r}.")
        split = row.split and _SPLIT_SPELLINGS.get(row.split, row.split)
        earlier, earlier_split = seen.setdefault(photo.path, (photo, split))
        if (earlier.label, earlier_split) != (row.label, split):
            raise DataError(f"{photo.origin}: {row.path} has another label or split in {earlier.origin}. Keep one.")
    if not any(os.path.exists(path) for path in seen):
        raise DataError(
            f"None of the images in {file} exists; the first would be {next(iter(seen))}. "
            "Give the folder that its paths start from as --data-dir or, if the name is garbled, an --encoding."
        )
    parts = _choose_parts(split for _, split in seen.values() if split)
    if not parts:
        return {"train": [photo for photo, _ in seen.values()]}
    return {part: [photo for photo, split in seen.values() if split == name] for part, name in parts.items()}


def _locate(root: Path, path: str) -> str:
    """macOS stores accents apart from their letters, and lists are typed with them joined."""
    spellings = [
        os.path.join(root, path),
        *(os.path.join(root, unicodedata.normalize(f, path)) for f in ("NFC", "NFD")),
    ]
    return str(Path(next(filter(os.path.exists, spellings), spellings[0])))


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:5]) + (", ..." if len(names) > 5 else "")
