"""CelebA, by Liu and others: faces, with attributes and landmarks."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from pangrad.core.errors import DataError
from pangrad.formats.files import blaming
from pangrad.vision.datasets.base import Example, Function, ImageDataset, Location
from pangrad.vision.downloads import MissingDataError
from pangrad.vision.images import opened

_SPLITS = {"train": [0], "valid": [1], "test": [2], "all": [0, 1, 2]}
_PARTITION = "list_eval_partition.txt"
_TABLES = {
    "attr": "list_attr_celeba.txt",
    "identity": "identity_CelebA.txt",
    "bbox": "list_bbox_celeba.txt",
    "landmarks": "list_landmarks_align_celeba.txt",
}


def _read_table(path: Path) -> tuple[list[str], dict[str, list[int]]]:
    """The titles of the columns, and the numbers of each image. Some of the files start with a count and titles."""
    if not path.is_file():
        raise MissingDataError(f"Dataset not found: CelebA needs {path}. Its authors' page offers the files.")
    with blaming(str(path)):
        rows = [row for row in map(str.split, path.read_text(encoding="utf-8-sig").splitlines()) if row]
        titles, rows = (rows[1], rows[2:]) if len(rows[0]) == 1 else ([], rows)
        if len(set(map(len, rows))) > 1:
            raise DataError(f"{path} has rows of different lengths.")
        return titles, {name: list(map(int, numbers)) for name, *numbers in rows}


class CelebA(ImageDataset):
    """`root/celeba/`, with `img_align_celeba/` and the text files. It has no direct download.

    `target_type` is attr (zeros and ones), identity, bbox or landmarks, or a list of them for a tuple of targets.
    """

    def __init__(
        self, root: Location, split: str = "train", target_type: str | Sequence[str] = "attr",
        transform: Function = None, target_transform: Function = None,
    ) -> None:  # fmt: skip
        ImageDataset.__init__(self, root, transform, target_transform)
        self.split, self.target_type = split, [target_type] if isinstance(target_type, str) else list(target_type)
        if split.lower() not in _SPLITS or not _TABLES.keys() >= set(self.target_type):
            raise ValueError(
                f"CelebA has the splits {', '.join(_SPLITS)} and the targets {', '.join(_TABLES)}, "
                f"not {split!r} and {target_type!r}."
            )
        self._home = Path(self.root, "celeba")
        _, parts = _read_table(self._home / _PARTITION)
        self.filename = [name for name, numbers in parts.items() if numbers[0] in _SPLITS[split.lower()]]
        self._tables: dict[str, object] = {}
        for kind in self.target_type:
            self._table(kind)

    @property
    def attr_names(self) -> list[str]:
        return _read_table(self._home / _TABLES["attr"])[0]

    def _table(self, kind: str) -> Any:
        if kind not in self._tables:
            path = self._home / _TABLES[kind]
            _, rows = _read_table(path)
            if absent := next((name for name in self.filename if name not in rows), None):
                raise DataError(f"{path} has no row for {absent}.")
            table = np.array([rows[name] for name in self.filename], np.int64)
            self._tables[kind] = self._held((table + 1) // 2 if kind == "attr" else table)
        return self._tables[kind]

    def _held(self, table: np.ndarray) -> Any:
        return table

    def __len__(self) -> int:
        return len(self.filename)

    def __getitem__(self, index: int) -> Example:
        with opened(self._home / "img_align_celeba" / self.filename[index]) as stored:
            image = stored.convert("RGB")
        targets = [self._table(kind)[index, 0 if kind == "identity" else slice(None)] for kind in self.target_type]
        return self._sample(image, tuple(targets) if len(targets) > 1 else next(iter(targets), None))
