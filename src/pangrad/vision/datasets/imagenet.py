"""ImageNet 2012, which its owners don't offer for anonymous download."""

from __future__ import annotations

import io
import tarfile
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from pangrad.core.errors import DataError
from pangrad.core.extras import import_extra
from pangrad.formats.files import blaming
from pangrad.formats.pth import read_pth, write_pth
from pangrad.vision.datasets.base import Function, Location
from pangrad.vision.datasets.folders import ImageFolder, is_clutter, is_image_file
from pangrad.vision.downloads import MissingDataError, extract
from pangrad.vision.images import load_image

Meta = tuple[dict[str, tuple[str, ...]], list[str]]  # each WordNet id's names, and each validation image's id
_DEVKIT = "ILSVRC2012_devkit_t12"


class ImageNet(ImageFolder):
    """`root/SPLIT/WNID/*.JPEG` and `root/meta.bin`, unpacked from the published archives in `root` if need be.

    Each of `classes` is a tuple of names, and `wnids` holds the WordNet ids.
    """

    def __init__(
        self,
        root: Location,
        split: str = "train",
        transform: Function = None,
        target_transform: Function = None,
        *,
        loader: Callable[[str], object] = load_image,
        is_valid_file: Callable[[str], bool] = is_image_file,
    ) -> None:
        if split not in ("train", "val"):
            raise ValueError(f"ImageNet's split is 'train' or 'val', not {split!r}.")
        folder = Path(root).expanduser()
        names, validation_wnids = _read_meta(folder)
        if not (folder / split).is_dir():
            _unpack_split(folder, split, validation_wnids)
        super().__init__(folder / split, transform, target_transform, loader=loader, is_valid_file=is_valid_file)
        if unknown := [wnid for wnid in self.classes if wnid not in names]:
            raise DataError(f"{folder / split} has folders that are not ImageNet's classes, such as {unknown[0]}.")
        self.split, self.split_folder, self.root = split, self.root, str(folder)
        self.wnids, self.wnid_to_idx = self.classes, self.class_to_idx
        self.classes = [names[wnid] for wnid in self.wnids]
        self.class_to_idx = {name: index for index, synonyms in enumerate(self.classes) for name in synonyms}


def _archive(root: Path, name: str) -> Path:
    if not (root / name).is_file():
        raise MissingDataError(f"Dataset not found: ImageNet needs {name} in {root}. Get it from image-net.org.")
    return root / name


def _read_meta(root: Path) -> Meta:
    if not (root / "meta.bin").is_file():
        write_pth(root / "meta.bin", _read_devkit(_archive(root, f"{_DEVKIT}.tar.gz")))
    with blaming(str(root / "meta.bin")):
        names, validation_wnids = read_pth(root / "meta.bin")
        return dict(names), list(validation_wnids)


def _read_devkit(path: Path) -> Meta:
    loadmat = import_extra("scipy.io", "science", "ImageNet's development kit").loadmat
    with blaming(str(path)), tarfile.open(path) as devkit:
        synsets, truth = (
            (devkit.extractfile(f"{_DEVKIT}/data/{name}") or io.BytesIO()).read()
            for name in ("meta.mat", "ILSVRC2012_validation_ground_truth.txt")
        )
        leaves = [row for row in loadmat(io.BytesIO(synsets), squeeze_me=True)["synsets"] if not row["num_children"]]
        wnids = {int(row["ILSVRC2012_ID"]): str(row["WNID"]) for row in leaves}
        names = {str(row["WNID"]): tuple(row["words"].split(", ")) for row in leaves}
        return names, [wnids[int(number)] for number in truth.split()]


def _unpack_split(root: Path, split: str, validation_wnids: Sequence[str]) -> None:
    archive = _archive(root, f"ILSVRC2012_img_{split}.tar")
    with tempfile.TemporaryDirectory(prefix=".unpacking-", dir=root) as draft:
        folder = Path(draft, split)
        extract(archive, folder)
        files = sorted(path for path in folder.iterdir() if not is_clutter(path.name))
        if split == "train":
            for inner in files:
                extract(inner, inner.with_suffix(""))
                inner.unlink()
        elif len(files) != len(validation_wnids) or not all(wnid.isalnum() for wnid in validation_wnids):
            raise DataError(f"The {len(files)} images of {archive} don't fit the labels in {root / 'meta.bin'}.")
        else:
            for image, wnid in zip(files, validation_wnids, strict=True):
                (folder / wnid).mkdir(exist_ok=True)
                image.rename(folder / wnid / image.name)
        folder.rename(root / split)
