"""The base of problems that classify images."""

from __future__ import annotations

import io
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from pangrad.dialects.tensor2tensor import _text_encoder as text_encoder
from pangrad.dialects.tensor2tensor._hparams import HParams
from pangrad.dialects.tensor2tensor._tf import tf
from pangrad.dialects.tensor2tensor.data_generators import generator_utils, problem
from pangrad.dialects.tensor2tensor.layers.modalities import ModalityType
from pangrad.dialects.tensorflow._framework.annotations import TensorLike
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Tensor

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow.io._examples import Feature

__all__ = ["Image2ClassProblem", "cifar_image_augmentation", "image_generator"]

_ENCODED, _LABEL = "image/encoded", "image/class/label"


class Image2ClassProblem(problem.Problem):
    """A subclass gives `generator`, `is_small`, `num_classes` and `train_shards`."""

    is_small: bool
    num_classes: int
    train_shards: int
    num_channels, vocab_size, dev_shards = 3, 256, 1

    @property
    def class_labels(self) -> Sequence[str]:
        return [f"ID_{number}" for number in range(self.num_classes)]

    def generator(self, data_dir: str, tmp_dir: str, is_training: bool) -> generator_utils.Examples:
        raise NotImplementedError(f"{type(self).__name__} must define `generator`.")

    def generate_data(self, data_dir: str, tmp_dir: str, task_id: int = -1) -> None:
        generator_utils.generate_dataset_and_shuffle(
            self.generator(data_dir, tmp_dir, True),
            self.training_filepaths(data_dir, self.train_shards, shuffled=False),
            self.generator(data_dir, tmp_dir, False),
            self.dev_filepaths(data_dir, self.dev_shards, shuffled=False),
        )

    def example_reading_spec(self) -> tuple[dict[str, Feature], dict[str, Callable[..., Tensor]] | None]:
        fields = {_ENCODED: tf.FixedLenFeature((), tf.string), _LABEL: tf.FixedLenFeature((1,), tf.int64)}
        return fields, {
            "inputs": lambda parsed: tf.image.decode_png(parsed[_ENCODED], self.num_channels),
            "targets": lambda parsed: parsed[_LABEL],
        }

    def preprocess_example(self, example: dict[str, Tensor], mode: str, hparams: HParams) -> dict[str, Tensor]:
        return example | {"inputs": tf.image.per_image_standardization(tf.to_float(example["inputs"]))}

    def hparams(self, defaults: HParams, model_hparams: HParams | None) -> None:
        defaults.modality = {"inputs": ModalityType.IMAGE, "targets": ModalityType.CLASS_LABEL}
        defaults.vocab_size = {"inputs": self.vocab_size, "targets": self.num_classes}
        defaults.batch_size_multiplier, defaults.loss_multiplier = (4, 3.0) if self.is_small else (256, 1.0)
        defaults.input_space_id, defaults.target_space_id = problem.SpaceID.IMAGE, problem.SpaceID.IMAGE_LABEL

    def feature_encoders(self, data_dir: str) -> dict[str, text_encoder.TextEncoder]:
        return {"targets": text_encoder.ClassLabelEncoder(self.class_labels)}


@public
def image_generator(
    images: Collection[np.ndarray], labels: Iterable[int]
) -> Iterator[dict[str, list[bytes] | list[int] | list[str]]]:
    """An example for each 8-bit image, (height, width, channels)."""
    if not len(images):
        raise ValueError("Must provide some images for the generator.")
    for image, label in zip(images, labels, strict=True):
        pixels, file = np.atleast_3d(image).astype(np.uint8), io.BytesIO()
        Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels).save(file, "PNG")
        yield {
            _ENCODED: [file.getvalue()],
            _LABEL: [int(label)],
            "image/format": ["png"],
            "image/height": [pixels.shape[0]],
            "image/width": [pixels.shape[1]],
        }


def examples_of(
    images: np.ndarray, labels: np.ndarray, is_training: bool, held_out: int
) -> Iterator[dict[str, list[bytes] | list[int] | list[str]]]:
    """All the examples or, if the last `held_out` are kept for tuning, those on one side of that line."""
    rows = slice(None) if not held_out else slice(-held_out) if is_training else slice(-held_out, None)
    return image_generator(images[rows], labels[rows])


@public
def cifar_image_augmentation(images: TensorLike) -> Tensor:
    """A 32 by 32 picture, shifted by up to four pixels and perhaps mirrored, at random."""
    shifted = tf.random_crop(tf.pad(images, [[4, 4], [4, 4], [0, 0]]), [32, 32, 3])
    return tf.image.random_flip_left_right(shifted)
