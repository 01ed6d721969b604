"""MNIST and Fashion-MNIST."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from pangrad.dialects.tensor2tensor.data_generators import image_utils
from pangrad.dialects.tensor2tensor.utils import registry
from pangrad.vision import datasets
from pangrad.vision.datasets.mnist import find_idx, read_mnist

if TYPE_CHECKING:
    from pangrad.dialects.tensor2tensor._hparams import HParams
    from pangrad.dialects.tensorflow._framework.tensor import Tensor

__all__ = ["ImageFashionMnist", "ImageMnist", "ImageMnistTune"]


@registry.register_problem
class ImageMnistTune(image_utils.Image2ClassProblem):
    """Evaluates on the end of the training set, which leaves the test set unseen."""

    is_small, num_channels, num_classes, train_shards = True, 1, 10, 10
    _held_out = 5000

    @property
    def class_labels(self) -> Sequence[str]:
        return [str(number) for number in range(self.num_classes)]

    def generator(
        self, data_dir: str, tmp_dir: str, is_training: bool
    ) -> Iterator[dict[str, list[bytes] | list[int] | list[str]]]:
        images, labels = self._read(Path(tmp_dir), is_training or self._held_out > 0)
        yield from image_utils.examples_of(images, labels, is_training, self._held_out)

    def _read(self, folder: Path, train: bool) -> tuple[np.ndarray, np.ndarray]:
        source = datasets.MNIST(folder, train, download=True)
        return source.data, source.targets

    def preprocess_example(self, example: dict[str, Tensor], mode: str, hparams: HParams) -> dict[str, Tensor]:
        example["inputs"].set_shape([28, 28, 1])
        return super().preprocess_example(example, mode, hparams)


@registry.register_problem
class ImageMnist(ImageMnistTune):
    """Handwritten digits."""

    _held_out = 0


@registry.register_problem
class ImageFashionMnist(ImageMnist):
    """Pictures of clothes, in MNIST's format."""

    def _read(self, folder: Path, train: bool) -> tuple[np.ndarray, np.ndarray]:
        # MNIST's files have the same names, so these have a prefix or a folder of their own.
        if files := find_idx(folder, train, [f"fashion-{name}" for name in datasets.FashionMNIST._files]):
            return read_mnist(*files)
        source = datasets.FashionMNIST(folder / "FashionMNIST", train, download=True)
        return source.data, source.targets

    def preprocess_example(self, example: dict[str, Tensor], mode: str, hparams: HParams) -> dict[str, Tensor]:
        example["inputs"].set_shape([28, 28, 1])
        return example
