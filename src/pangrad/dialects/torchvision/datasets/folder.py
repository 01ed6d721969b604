"""Datasets with a folder for each class."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from PIL import Image

from pangrad.dialects.torch.utils._errors import raised_as
from pangrad.dialects.torchvision.datasets.vision import VisionDataset
from pangrad.vision.datasets import folders
from pangrad.vision.datasets.base import Function, Location
from pangrad.vision.images import opened

__all__ = [
    "DatasetFolder", "ImageFolder", "IMG_EXTENSIONS", "default_loader", "pil_loader", "find_classes", "make_dataset",
    "has_file_allowed_extension", "is_image_file",
]  # fmt: skip

IMG_EXTENSIONS = (".jpg", ".jpeg", ".png", ".ppm", ".bmp", ".pgm", ".tif", ".tiff", ".webp")
Check = Callable[[str], bool] | None


def has_file_allowed_extension(filename: str, extensions: Any) -> bool:
    return filename.lower().endswith(extensions if isinstance(extensions, str) else tuple(extensions))


def is_image_file(filename: str) -> bool:
    return has_file_allowed_extension(filename, IMG_EXTENSIONS)


def pil_loader(path: Location) -> Image.Image:
    with opened(path) as image:
        return image.convert("RGB")


default_loader = pil_loader


@raised_as(FileNotFoundError, folders.NoSamplesError)
def find_classes(directory: Location) -> tuple[list[str], dict[str, int]]:
    classes = folders.class_folders(directory)
    return classes, {name: index for index, name in enumerate(classes)}


@raised_as(FileNotFoundError, folders.NoSamplesError)
def make_dataset(
    directory: Location,
    class_to_idx: Mapping[str, int] | None = None,
    extensions: Any = None,
    is_valid_file: Check = None,
    allow_empty: bool = False,
) -> list[tuple[str, int]]:
    if (extensions is None) == (is_valid_file is None):
        raise ValueError("Give either extensions or is_valid_file.")
    directory = os.path.expanduser(directory)
    check = is_valid_file or partial(has_file_allowed_extension, extensions=extensions)
    return folders.list_samples(directory, class_to_idx or find_classes(directory)[1], check, allow_empty)


class DatasetFolder(VisionDataset):
    def __init__(
        self,
        root: Location,
        loader: Callable[[str], Any],
        extensions: Any = None,
        transform: Function = None,
        target_transform: Function = None,
        is_valid_file: Check = None,
        allow_empty: bool = False,
    ) -> None:
        super().__init__(root, transform=transform, target_transform=target_transform)
        self.classes, self.class_to_idx = self.find_classes(self.root)
        self.samples = self.make_dataset(
            self.root,
            class_to_idx=self.class_to_idx,
            extensions=extensions,
            is_valid_file=is_valid_file,
            allow_empty=allow_empty,
        )
        self.loader, self.extensions, self.targets = loader, extensions, [sample[1] for sample in self.samples]

    make_dataset = staticmethod(make_dataset)

    def find_classes(self, directory: Location) -> tuple[list[str], dict[str, int]]:
        return find_classes(directory)

    def __len__(self) -> int:
        return len(self.samples)

    def __getitem__(self, index: Any) -> tuple[Any, Any]:
        path, target = self.samples[index]
        return self._sample(self.loader(path), target)


class ImageFolder(DatasetFolder):
    def __init__(
        self,
        root: Location,
        transform: Function = None,
        target_transform: Function = None,
        loader: Callable[[str], Any] = default_loader,
        is_valid_file: Check = None,
        allow_empty: bool = False,
    ) -> None:
        extensions = IMG_EXTENSIONS if is_valid_file is None else None
        super().__init__(root, loader, extensions, transform, target_transform, is_valid_file, allow_empty)
        self.imgs = self.samples
