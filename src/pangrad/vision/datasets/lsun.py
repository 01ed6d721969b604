"""LSUN's scenes, by Yu and others: encoded images in LMDB databases."""

from __future__ import annotations

import bisect
import io
import itertools
import os
from collections.abc import Sequence
from functools import cache
from typing import Any

from pangrad.core.extras import import_extra
from pangrad.formats.files import blaming
from pangrad.vision.datasets.base import Example, Function, ImageDataset, Location
from pangrad.vision.downloads import MissingDataError
from pangrad.vision.images import load_image

SCENES = (
    "bedroom", "bridge", "church_outdoor", "classroom", "conference_room", "dining_room", "kitchen", "living_room",
    "restaurant", "tower",
)  # fmt: skip


@cache  # LMDB allows a process to open a database only once
def _database(path: str) -> Any:
    lmdb = import_extra("lmdb", "vision", "LSUN")
    with blaming(path):
        return lmdb.open(path, readonly=True, lock=False, readahead=False)


class LSUNClass(ImageDataset):
    """One database's images, in the order of their keys. The target is None."""

    def __init__(self, root: Location, transform: Function = None, target_transform: Function = None) -> None:
        ImageDataset.__init__(self, root, transform, target_transform)
        self._path = os.path.realpath(self.root)
        if not os.path.isfile(os.path.join(self._path, "data.mdb")):
            raise MissingDataError(f"Dataset not found: there is no LMDB database in {self.root}.")
        with _database(self._path).begin() as transaction, blaming(self.root):
            self.keys = list(transaction.cursor().iternext(values=False))

    def __len__(self) -> int:
        return len(self.keys)

    def __getitem__(self, index: int) -> Example:
        with _database(self._path).begin() as transaction:
            encoded = io.BytesIO(transaction.get(self.keys[index]))
        encoded.name = f"Image {self.keys[index]!r} of {self.root}"
        return self._sample(load_image(encoded), None)


class LSUN(ImageDataset):
    """`classes` is "train", "val", "test", or a list such as ["tower_train"]. A target is a place in that list."""

    def __init__(
        self,
        root: Location,
        classes: str | Sequence[str] = "train",
        transform: Function = None,
        target_transform: Function = None,
    ) -> None:
        ImageDataset.__init__(self, root, transform, target_transform)
        if isinstance(classes, str):
            classes = [f"{scene}_{classes}" for scene in SCENES] if classes in ("train", "val") else [classes]
        known = ["test", *(f"{scene}_{split}" for scene in SCENES for split in ("train", "val", "test"))]
        if unknown := [name for name in classes if name not in known]:
            raise ValueError(f"LSUN has no class {unknown[0]!r}. Add _train or _val to one of {', '.join(SCENES)}.")
        self.classes = list(classes)
        self.dbs = [LSUNClass(os.path.join(self.root, f"{name}_lmdb")) for name in classes]
        self._starts = [0, *itertools.accumulate(map(len, self.dbs))]

    def __len__(self) -> int:
        return self._starts[-1]

    def __getitem__(self, index: int) -> Example:
        index = range(len(self))[index]
        target = bisect.bisect_right(self._starts, index) - 1
        return self._sample(self.dbs[target][index - self._starts[target]][0], target)
