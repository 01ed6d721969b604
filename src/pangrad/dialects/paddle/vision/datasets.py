"""Datasets of pictures."""

from __future__ import annotations

import functools
import io
import os
import tarfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, ClassVar, TypeAlias

import numpy as np
from PIL import Image

from pangrad.core import dtypes
from pangrad.core.errors import DataError
from pangrad.dialects.kit import paths
from pangrad.dialects.paddle._downloads import dataset_file, is_training
from pangrad.dialects.paddle.io import Dataset
from pangrad.dialects.paddle.vision.image import as_opencv_reads, backend_or_default, get_image_backend
from pangrad.formats.files import blaming
from pangrad.formats.pickles import NUMPY, PLAIN, RestrictedUnpickler
from pangrad.vision import images
from pangrad.vision.datasets import cifar as _cifar
from pangrad.vision.datasets import folders
from pangrad.vision.datasets import mnist as _mnist

__all__ = ["MNIST", "Cifar10", "Cifar100", "DatasetFolder", "FashionMNIST", "ImageFolder"]

Location: TypeAlias = str | os.PathLike[str]
Transform: TypeAlias = Callable[[Any], object]  # of whatever the loader gives
paths(__name__, dict.fromkeys(["cifar", "folder", "mnist"], __name__))


class _InMemory(Dataset[Any]):
    """8-bit pictures. Those that end up as arrays are of the default floating type."""

    def __init__(
        self, pixels: np.ndarray, labels: np.ndarray, mode: str, transform: Transform | None, backend: str | None
    ) -> None:
        self._pixels, self.labels, self.mode, self.transform = pixels, labels, mode.lower(), transform
        self.backend, self.dtype = backend_or_default(backend), dtypes.default_float()

    def __len__(self) -> int:
        return len(self.labels)

    def _array(self, index: int) -> np.ndarray:
        return self._pixels[index].copy()

    def __getitem__(self, index: int) -> tuple[Any, np.ndarray]:
        image: Any = Image.fromarray(self._pixels[index]) if self.backend == "pil" else self._array(index)
        if self.transform is not None:
            image = self.transform(image)
        return image if self.backend == "pil" else image.astype(self.dtype), np.array(self.labels[index])


class MNIST(_InMemory):
    """Handwritten digits of 28 by 28 pixels, with their labels. `mode` is "train" or "test"."""

    NAME, URL_PREFIX = "mnist", "https://dataset.bj.bcebos.com/mnist/"
    _resources = _mnist.MNIST.resources

    def __init__(
        self,
        image_path: Location | None = None,
        label_path: Location | None = None,
        mode: str = "train",
        transform: Transform | None = None,
        download: bool = True,
        backend: str | None = None,
    ) -> None:
        wanted = zip(
            (image_path, label_path), self._resources[:2] if is_training(mode) else self._resources[2:], strict=True
        )
        self.image_path, self.label_path = (
            dataset_file(given, self.NAME, self.URL_PREFIX + name, checksum, download)
            for given, (name, checksum) in wanted
        )
        pixels, labels = _mnist.read_mnist(self.image_path, self.label_path)
        super().__init__(pixels, labels[:, None], mode, transform, backend)

    @functools.cached_property
    def images(self) -> np.ndarray:
        return self._pixels.reshape(len(self), -1).astype(np.float32)

    def _array(self, index: int) -> np.ndarray:
        return self._pixels[index].astype(np.float32)


class FashionMNIST(MNIST):
    """Pictures of ten kinds of clothing, in the form of `MNIST`."""

    NAME, URL_PREFIX = "fashion-mnist", "https://dataset.bj.bcebos.com/fashion_mnist/"
    _resources = _mnist.FashionMNIST.resources


class Cifar10(_InMemory):
    """Colour pictures of 32 by 32 pixels, in ten classes."""

    URL_PREFIX = "https://dataset.bj.bcebos.com/cifar/"
    _engine: ClassVar[type[_cifar.CIFAR10]] = _cifar.CIFAR10

    def __init__(
        self,
        data_file: Location | None = None,
        mode: str = "train",
        transform: Transform | None = None,
        download: bool = True,
        backend: str | None = None,
    ) -> None:
        engine = self._engine
        url = self.URL_PREFIX + engine.url.rpartition("/")[2]
        self.data_file = dataset_file(data_file, "cifar", url, engine.tgz_md5, download)
        names, batches = engine._train_files if is_training(mode) else [engine._test_file], {}
        with blaming(str(self.data_file)), tarfile.open(self.data_file) as archive:
            for member in archive:
                if Path(member.name).name in names and member.isfile() and (file := archive.extractfile(member)):
                    unpickler = RestrictedUnpickler(
                        io.BytesIO(file.read()),
                        f"{self.data_file}: {member.name}",
                        allowed=PLAIN | NUMPY,
                        encoding="latin1",
                    )
                    fields = {os.fsdecode(key): value for key, value in unpickler.load().items()}
                    labels = np.array(fields[engine._label_key], np.int64)
                    batches[member.name] = np.asarray(fields["data"], np.uint8).reshape(len(labels), 3, 32, 32), labels
        if not batches:
            raise DataError(f"{self.data_file} holds no {names[0]}; {type(self).__name__} reads the Python version.")
        planes, labels = map(np.concat, zip(*map(batches.__getitem__, sorted(batches)), strict=True))
        super().__init__(planes.transpose(0, 2, 3, 1), labels, mode, transform, backend)

    @functools.cached_property
    def data(self) -> list[tuple[np.ndarray, int]]:
        return list(zip(self._pixels.transpose(0, 3, 1, 2).reshape(len(self), -1), self.labels.tolist(), strict=True))


class Cifar100(Cifar10):
    """Colour pictures of 32 by 32 pixels, in a hundred classes."""

    _engine = _cifar.CIFAR100


def _load(path: str) -> Image.Image | np.ndarray:
    if get_image_backend() == "cv2":
        return as_opencv_reads(path)
    with images.opened(path) as stored:
        return stored.convert("RGB")


class _Folder(Dataset[Any]):
    samples: list[Any]

    def __init__(
        self,
        root: Location,
        loader: Callable[[str], object] | None,
        extensions: Sequence[str] | None,
        transform: Transform | None,
        is_valid_file: Callable[[str], bool] | None,
    ) -> None:
        self.root, self.loader, self.transform = root, loader or _load, transform
        self._wanted = is_valid_file or _is_picture
        if extensions is not None:
            self._wanted = functools.partial(_ends_with, tuple(extension.lower() for extension in extensions))

    def __len__(self) -> int:
        return len(self.samples)

    def _picture(self, path: str) -> object:
        return self.loader(path) if self.transform is None else self.transform(self.loader(path))


def _is_picture(path: str) -> bool:
    """Paddle passes over GIFs."""
    return folders.is_image_file(path) and not _ends_with((".gif",), path)


def _ends_with(extensions: tuple[str, ...], path: str) -> bool:
    return path.lower().endswith(extensions)


class DatasetFolder(_Folder):
    """The files below `root`, each labelled by the folder that it is in. A folder for each class."""

    def __init__(
        self,
        root: Location,
        loader: Callable[[str], object] | None = None,
        extensions: Sequence[str] | None = None,
        transform: Transform | None = None,
        is_valid_file: Callable[[str], bool] | None = None,
    ) -> None:
        super().__init__(root, loader, extensions, transform, is_valid_file)
        self.classes = folders.class_folders(root)
        self.class_to_idx = {name: place for place, name in enumerate(self.classes)}
        self.samples = folders.list_samples(root, self.class_to_idx, self._wanted, allow_empty=True)
        if not self.samples:
            raise folders.NoSamplesError(f"The folders in {root} hold no pictures.")
        self.targets = [label for _, label in self.samples]

    def __getitem__(self, index: int) -> tuple[Any, int]:
        path, label = self.samples[index]
        return self._picture(path), label


class ImageFolder(_Folder):
    """The pictures below `root`, without labels."""

    def __init__(
        self,
        root: Location,
        loader: Callable[[str], object] | None = None,
        extensions: Sequence[str] | None = None,
        transform: Transform | None = None,
        is_valid_file: Callable[[str], bool] | None = None,
    ) -> None:
        super().__init__(root, loader, extensions, transform, is_valid_file)
        self.samples = list(filter(self._wanted, map(str, folders.files_under(root))))
        if not self.samples:
            raise folders.NoSamplesError(f"{root} holds no pictures.")

    def __getitem__(self, index: int) -> list[Any]:
        return [self._picture(self.samples[index])]
