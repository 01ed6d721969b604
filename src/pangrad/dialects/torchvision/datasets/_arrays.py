"""The datasets that lie in memory, with `data` and `targets` in torchvision's types and layouts."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from pangrad.core.host import adopt
from pangrad.data.datasets import as_array
from pangrad.dialects.kit import public
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.random import Generator
from pangrad.dialects.torch.utils._errors import raised_as
from pangrad.dialects.torchvision.datasets.vision import VisionDataset
from pangrad.formats.idx import read_idx
from pangrad.ops import random
from pangrad.vision import datasets as native
from pangrad.vision.datasets.base import Example, Function, ImageArrays, Location
from pangrad.vision.downloads import MissingDataError
from pangrad.vision.images import to_image

_plainly = raised_as(RuntimeError, MissingDataError)


class _Split(ImageArrays, VisionDataset):
    train: bool
    split: str

    def extra_repr(self) -> str:
        return f"Split: {self.split if hasattr(self, 'split') else 'Train' if self.train else 'Test'}"


class MNIST(native.MNIST, _Split):
    """Handwritten digits of 28 by 28 grey pixels: 60,000 to train on and 10,000 to test.

    Args:
        root: the folder that holds the files, or gets them with `download=True`.
        train: which of the two parts.
        transform: what is done to each PIL image; `target_transform` is for its label.

    Example:
        image, label = MNIST("data", download=True, transform=ToTensor())[0]
    """

    __init__ = _plainly(native.MNIST.__init__)
    training_file, test_file = "training.pt", "test.pt"
    train_data = test_data = property(lambda self: self.data)
    train_labels = test_labels = property(lambda self: self.targets)

    @property
    def raw_folder(self) -> str:
        return os.path.join(self.root, type(self).__name__, "raw")

    @property
    def processed_folder(self) -> str:
        """Where early releases kept converted files, and subclasses keep their own."""
        return os.path.join(self.root, type(self).__name__, "processed")

    def _folders(self, root: Path) -> list[Path]:
        self.root = os.fspath(root)  # for `raw_folder`, which subclasses override to share MNIST's files
        return [Path(self.raw_folder), *super()._folders(root)]

    def _hold(self, data: np.ndarray, targets: np.ndarray) -> None:
        self.data, self.targets = adopt(data, Tensor), adopt(targets, Tensor)
        self.data, self.targets = self._load_data()

    def _load_data(self) -> tuple[Tensor, Tensor]:
        """Subclasses override it to change the images and labels."""
        return self.data, self.targets

    def _labels(self, indices: Sequence[int] | np.ndarray) -> list[int]:
        return [int(label) for label in super()._labels(indices)]


class FashionMNIST(native.FashionMNIST, MNIST):
    """Clothes of 10 kinds, in the form of MNIST."""


class KMNIST(native.KMNIST, MNIST):
    """Cursive Japanese characters of 10 kinds, in the form of MNIST."""


class EMNIST(native.EMNIST, MNIST):
    """Handwritten letters and digits, in the form of MNIST. The images are transposed, as the files have them."""

    def extra_repr(self) -> str:
        return f"Split: {'Train' if self.train else 'Test'}"


class CIFAR10(native.CIFAR10, _Split):
    """Colour photographs of 32 by 32 pixels in 10 classes: 50,000 to train on and 10,000 to test.

    A download is checked against its sum, and the unpacked files by reading them, so no sums are listed.
    """

    __init__ = _plainly(native.CIFAR10.__init__)
    train_list: ClassVar[list[Any]] = [[name, None] for name in native.CIFAR10._train_files]
    test_list: ClassVar[list[Any]] = [["test_batch", None]]

    def _batch_files(self, train: bool) -> Sequence[str]:
        return [name for name, _ in (self.train_list if train else self.test_list)]

    def _hold(self, data: np.ndarray, targets: np.ndarray) -> None:
        self.data, self.targets = data, targets.tolist()


class CIFAR100(native.CIFAR100, CIFAR10):
    """Like CIFAR10, with 100 classes."""

    train_list: ClassVar[list[Any]] = [["train", None]]
    test_list: ClassVar[list[Any]] = [["test", None]]


class _Planar(_Split):
    """`data` is (count, channels, height, width), and the targets are called `labels`."""

    def _hold(self, data: np.ndarray, targets: np.ndarray) -> None:
        self.data, self.labels = data.transpose(0, 3, 1, 2), targets

    def _pixels(self, index: int | np.ndarray) -> np.ndarray:
        return np.moveaxis(super()._pixels(index), -3, -1)

    def _labels(self, indices: Sequence[int] | np.ndarray) -> list[int]:
        return [int(as_array(self.labels[index])) for index in indices]


class STL10(native.STL10, _Planar):
    """Colour photographs of 96 by 96 pixels in 10 classes. Unlabelled ones have the label -1."""

    __init__ = _plainly(native.STL10.__init__)


class SVHN(native.SVHN, _Planar):
    """The digits of house numbers, in colour and 32 by 32 pixels."""

    __init__ = _plainly(native.SVHN.__init__)


class FakeData(VisionDataset):
    """Noise that depends on the index alone."""

    def __init__(
        self,
        size: int = 1000,
        image_size: tuple[int, int, int] = (3, 224, 224),
        num_classes: int = 10,
        transform: Function = None,
        target_transform: Function = None,
        random_offset: int = 0,
    ) -> None:
        super().__init__(transform=transform, target_transform=target_transform)
        self.size, self.image_size, self.num_classes, self.random_offset = size, image_size, num_classes, random_offset

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, index: int) -> Example:
        generator = Generator().manual_seed(range(self.size)[index] + self.random_offset)
        image = to_image(random.normal(self.image_size, generator=generator, device="cpu"), truncate=True)
        return self._sample(image, int(generator.integers(0, self.num_classes, ())))


@public
def read_image_file(path: Location) -> Tensor:
    """The array in one of MNIST's files."""
    return adopt(np.array(read_idx(path)), Tensor)


@public
def read_label_file(path: Location) -> Tensor:
    """The labels in one of MNIST's files, as int64."""
    return read_image_file(path).long()
