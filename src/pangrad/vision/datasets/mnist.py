"""MNIST and the datasets in its format."""

from __future__ import annotations

import string
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from pangrad.core.errors import DataError
from pangrad.formats.idx import read_idx
from pangrad.vision import downloads
from pangrad.vision.datasets.base import Function, ImageArrays, Location, missing

_FILES = ("train-images-idx3", "train-labels-idx1", "t10k-images-idx3", "t10k-labels-idx1")
_DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


def find_idx(folder: Path, train: bool, names: Sequence[str] = _FILES) -> tuple[Path, Path] | None:
    """The images and the labels, gzipped or not, in any letter case, and with `-idx` or `.idx` in their names."""
    files = sorted(folder.iterdir(), reverse=True) if folder.is_dir() else []
    found = {path.name.lower().removesuffix(".gz").replace(".", "-"): path for path in files if path.is_file()}
    images, labels = (found.get(f"{name}-ubyte") for name in (names[:2] if train else names[2:]))
    return (images, labels) if images and labels else None


def read_mnist(images_file: Location, labels_file: Location) -> tuple[np.ndarray, np.ndarray]:
    """8-bit (count, height, width) images, and int64 labels."""
    images, labels = read_idx(images_file), read_idx(labels_file)
    if images.ndim != 3 or images.dtype != np.uint8:
        raise DataError(f"{images_file} should hold 8-bit images, but holds {images.dtype} of shape {images.shape}.")
    if labels.shape != images.shape[:1] or labels.dtype.kind not in "iu":
        raise DataError(
            f"{labels_file} should hold {len(images)} integer labels, but holds {labels.dtype} of shape {labels.shape}."
        )
    return images, labels.astype(np.int64)


def _resources(*checksums: str) -> list[tuple[str, str]]:
    return [(f"{name}-ubyte.gz", checksum) for name, checksum in zip(_FILES, checksums, strict=True)]


class MNIST(ImageArrays):
    """Handwritten digits, by LeCun, Cortes and Burges. The files lie in `root/MNIST/raw`, `root/MNIST` or `root`."""

    mirrors: ClassVar[list[str]] = [
        "https://ossci-datasets.s3.amazonaws.com/mnist/",
        "http://yann.lecun.com/exdb/mnist/",
    ]
    resources = _resources(
        "f68b3c2dcbeaaa9fbdd348bbdeb94873",
        "d53e105ee54ea40749a09fcbcd1e9432",
        "9fb629c4189551a2d022fa330f9573f3",
        "ec29112dd5afa0611ce80d1b7f02629c",
    )
    classes: Sequence[str] = [f"{digit} - {name}" for digit, name in enumerate(_DIGITS)]
    _files: Sequence[str] = _FILES

    def __init__(
        self,
        root: Location,
        train: bool = True,
        transform: Function = None,
        target_transform: Function = None,
        download: bool = False,
    ) -> None:
        self.train, folders = train, self._folders(Path(root).expanduser())
        if download and not any(find_idx(folder, train, self._files) for folder in folders):
            for name, checksum in self.resources:
                archive = downloads.download([mirror + name for mirror in self.mirrors], folders[0] / name, checksum)
                downloads.extract(archive, folders[0])
        files = next(filter(None, (find_idx(folder, train, self._files) for folder in folders)), None)
        if files is None:
            raise missing(type(self).__name__, f"{self._files[0 if train else 2]}-ubyte and its labels", Path(root))
        ImageArrays.__init__(self, *read_mnist(*files), transform, target_transform, root=root)

    def _folders(self, root: Path) -> list[Path]:
        return [root / type(self).__name__ / "raw", root / type(self).__name__, root]


class FashionMNIST(MNIST):
    """Zalando's pictures of clothes, by Xiao, Rasul and Vollgraf."""

    mirrors: ClassVar[list[str]] = ["http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/"]
    resources = _resources(
        "8d4fb7e6c68d591d4c3dfef9ec88bf0d",
        "25c81989df183df01b3e8a0aad5dffbe",
        "bef4ecab320f06d8554ea6380940ec79",
        "bb300cfdad3c16e7a12a480ee83cd310",
    )
    classes = ["T-shirt/top", "Trouser", "Pullover", "Dress", "Coat", "Sandal", "Shirt", "Sneaker", "Bag", "Ankle boot"]  # noqa: RUF012


class KMNIST(MNIST):
    """Cursive Japanese characters, by Clanuwat and others."""

    mirrors: ClassVar[list[str]] = ["http://codh.rois.ac.jp/kmnist/dataset/kmnist/"]
    resources = _resources(
        "bdb82020997e1d708af4cf47b453dcf7",
        "e144d726b3acfaa3e44228e80efcd344",
        "5c965bf0a639b31b8f53240b1b52f4d7",
        "7320c461ea6c1c855c0b718fb2a4b134",
    )
    classes = ["o", "ki", "su", "tsu", "na", "ha", "ma", "ya", "re", "wo"]  # noqa: RUF012


_CAPITALS = string.digits + string.ascii_uppercase
_MERGED = _CAPITALS + "abdefghnqrt"  # the other small letters look like their capitals
_EMNIST_CLASSES: dict[str, Sequence[str]] = {
    "byclass": _CAPITALS + string.ascii_lowercase,
    "bymerge": _MERGED,
    "balanced": _MERGED,
    "letters": ["N/A", *string.ascii_lowercase],
    "digits": string.digits,
    "mnist": string.digits,
}


class EMNIST(MNIST):
    """Handwritten letters and digits, by Cohen and others. The images are transposed, as the files have them."""

    mirrors: ClassVar[list[str]] = ["https://biometrics.nist.gov/cs_links/EMNIST/"]
    resources = [("gzip.zip", "58c8d27c78d21e728a6bc7b3cc06412e")]  # noqa: RUF012
    splits = tuple(_EMNIST_CLASSES)

    def __init__(self, root: Location, split: str, **options: Any) -> None:
        if split not in self.splits:
            raise ValueError(f"EMNIST's split is one of {', '.join(self.splits)}, not {split!r}.")
        self.split, self.classes = split, list(_EMNIST_CLASSES[split])
        self._files = [f"emnist-{split}-{name.replace('t10k', 'test')}" for name in _FILES]
        super().__init__(root, **options)

    def _folders(self, root: Path) -> list[Path]:
        folders = super()._folders(root)
        return [*folders, *(folder / "gzip" for folder in folders)]
