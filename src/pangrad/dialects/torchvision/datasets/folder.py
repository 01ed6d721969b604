"""Datasets with a folder for each class."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from PIL import Image

from pangrad.dialects.kit import public
from pangrad.dialects.torch.utils._errors import raised_as
from pangrad.dialects.torchvision.datasets.vision import VisionDataset
from pangrad.vision.datasets import folders
from pangrad.vision.datasets.base import Example, Function, Location
from pangrad.vision.images import opened

__all__ = [
    "DatasetFolder", "ImageFolder", "IMG_EXTENSIONS", "default_loader", "pil_loader", "find_classes", "make_dataset",
    "has_file_allowed_extension", "is_image_file",
]  # fmt: skip

IMG_EXTENSIONS = (".jpg", ".jpeg", ".png", ".ppm", ".bmp", ".pgm", ".tif", ".tiff", ".webp")
Check = Callable[[str], bool] | None


@public
def has_file_allowed_extension(filename: str, extensions: str | Sequence[str]) -> bool:
    """Whether the name ends in one of the lower-case `extensions`, whatever its own case."""
    return filename.lower().endswith(extensions if isinstance(extensions, str) else tuple(extensions))


@public
def is_image_file(filename: str) -> bool:
    """Whether the name ends in one of IMG_EXTENSIONS."""
    return has_file_allowed_extension(filename, IMG_EXTENSIONS)


@public
def pil_loader(path: Location) -> Image.Image:
    """The image in a file, in RGB."""
    with opened(path) as image:
        return image.convert("RGB")


default_loader = public.alias("default_loader", pil_loader)


@public
@raised_as(FileNotFoundError, folders.NoSamplesError)
def find_classes(directory: Location) -> tuple[list[str], dict[str, int]]:
    """The sorted names of the folders in `directory`, and the index of each."""
    classes = folders.class_folders(directory)
    return classes, {name: index for index, name in enumerate(classes)}


@public
@raised_as(FileNotFoundError, folders.NoSamplesError)
def make_dataset(
    directory: Location,
    class_to_idx: Mapping[str, int] | None = None,
    extensions: str | Sequence[str] | None = None,
    is_valid_file: Check = None,
    allow_empty: bool = False,
) -> list[tuple[str, int]]:
    """The path and the class of each file that has one of the `extensions`, or that `is_valid_file` accepts."""
    if (extensions is None) == (is_valid_file is None):
        raise ValueError("Give either extensions or is_valid_file.")
    directory = os.path.expanduser(directory)
    check = is_valid_file or partial(has_file_allowed_extension, extensions=extensions or ())
    return folders.list_samples(directory, class_to_idx or find_classes(directory)[1], check, allow_empty)


class DatasetFolder(VisionDataset):
    """The files under `root/CLASS/`, read by `loader` and labelled by their folder."""

    def __init__(
        self,
        root: Location,
        loader: Callable[[str], object],
        extensions: str | Sequence[str] | None = None,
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

    def __getitem__(self, index: int) -> Example:
        path, target = self.samples[index]
        return self._sample(self.loader(path), target)


class ImageFolder(DatasetFolder):
    """The images under `root/CLASS/`, labelled by their folder's place in the alphabet.

    photos = ImageFolder("photos", transform=ToTensor())
    image, label = photos[0]
    print(photos.classes[label])
    """

    def __init__(
        self,
        root: Location,
        transform: Function = None,
        target_transform: Function = None,
        loader: Callable[[str], object] = default_loader,
        is_valid_file: Check = None,
        allow_empty: bool = False,
    ) -> None:
        extensions = IMG_EXTENSIONS if is_valid_file is None else None
        super().__init__(root, loader, extensions, transform, target_transform, is_valid_file, allow_empty)
        self.imgs = self.samples
