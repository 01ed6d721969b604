"""CIFAR-10 and CIFAR-100. The plain problems don't shift or flip the images in training."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from pangrad.dialects.tensor2tensor.data_generators import image_utils
from pangrad.dialects.tensor2tensor.utils import registry
from pangrad.vision import datasets

if TYPE_CHECKING:
    from pangrad.dialects.tensor2tensor._hparams import HParams
    from pangrad.dialects.tensorflow._framework.tensor import Tensor

__all__ = [
    "ImageCifar10", "ImageCifar10Plain", "ImageCifar10Tune", "ImageCifar100", "ImageCifar100Plain", "ImageCifar100Tune",
]  # fmt: skip


class _Cifar(image_utils.Image2ClassProblem):
    is_small, train_shards = True, 10
    _held_out, _augmented = 2000, True
    _dataset: type[datasets.CIFAR10]

    def generator(
        self, data_dir: str, tmp_dir: str, is_training: bool
    ) -> Iterator[dict[str, list[bytes] | list[int] | list[str]]]:
        source = self._dataset(tmp_dir, is_training or self._held_out > 0, download=True)
        yield from image_utils.examples_of(source.data, source.targets, is_training, self._held_out)

    def preprocess_example(self, example: dict[str, Tensor], mode: str, hparams: HParams) -> dict[str, Tensor]:
        example["inputs"].set_shape([32, 32, 3])
        if self._augmented and mode == "train":
            example["inputs"] = image_utils.cifar_image_augmentation(example["inputs"])
        return super().preprocess_example(example, mode, hparams)


@registry.register_problem
class ImageCifar10Tune(_Cifar):
    """CIFAR-10, evaluated on the end of its training set."""

    num_classes, _dataset = 10, datasets.CIFAR10

    @property
    def class_labels(self) -> Sequence[str]:
        return ["airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck"]


@registry.register_problem
class ImageCifar10(ImageCifar10Tune):
    """Small photographs in ten classes."""

    _held_out = 0


@registry.register_problem
class ImageCifar10Plain(ImageCifar10):
    """CIFAR-10 without shifts and flips."""

    _augmented = False


@registry.register_problem
class ImageCifar100Tune(_Cifar):
    """CIFAR-100, evaluated on the end of its training set."""

    num_classes, _dataset = 100, datasets.CIFAR100


@registry.register_problem
class ImageCifar100(ImageCifar100Tune):
    """Small photographs in a hundred classes."""

    _held_out = 0


@registry.register_problem
class ImageCifar100Plain(ImageCifar100):
    """CIFAR-100 without shifts and flips."""

    _augmented = False
