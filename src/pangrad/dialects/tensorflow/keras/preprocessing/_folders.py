"""Datasets from a folder that has a subfolder for each class."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pangrad.core.errors import UnsupportedError
from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow.keras._arguments import one_of
from pangrad.dialects.tensorflow.keras._kinds import PathLike
from pangrad.dialects.tensorflow.keras.layers._images import cropped_to_proportions

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow.data import Dataset


def class_folders(directory: PathLike) -> list[str]:
    return sorted(entry.name for entry in os.scandir(directory) if entry.is_dir() and not entry.name.startswith("."))


def files_under(folder: PathLike, endings: tuple[str, ...], follow_links: bool = False) -> list[str]:
    found = sorted(os.walk(folder, followlinks=follow_links))
    return [
        os.path.join(root, name) for root, _, names in found for name in sorted(names) if name.lower().endswith(endings)
    ]


def _dataset(
    directory: PathLike, endings: tuple[str, ...], load: Callable[[Tensor], Tensor],
    labels: str | Sequence[float] | np.ndarray | None, label_mode: str | None, class_names: list[str] | None,
    batch_size: int | None = 32, shuffle: bool = True, seed: int | None = None, validation_split: float | None = None,
    subset: str | None = None, batching: str = "even",
) -> Any:  # fmt: skip
    if bool(validation_split) != bool(subset) or (validation_split and shuffle and seed is None):
        raise ValueError("`validation_split` and `subset` go together and, with `shuffle`, need a `seed`.")
    inferred = isinstance(labels, str)
    names = list(class_names or class_folders(directory)) if inferred else [""]
    if inferred and (absent := [name for name in names if not os.path.isdir(os.path.join(directory, name))]):
        raise ValueError(f"`class_names` has {absent}, but the folders in {directory} are {class_folders(directory)}.")
    folders = sorted(names)
    found = [files_under(os.path.join(directory, name), endings, True) for name in folders]  # Keras follows all links
    paths = np.array([path for each in found for path in each], object)
    if not len(paths):
        raise ValueError(f"No files found in directory {directory}. Allowed formats: {endings}")
    by_folder = np.repeat([names.index(name) for name in folders], list(map(len, found)))
    numbers = by_folder if inferred or labels is None else np.asarray(labels)
    if numbers.ndim != 1:
        raise ValueError(f"`labels` must have one number for each file, but has the shape {numbers.shape}.")
    if len(numbers) != len(paths):
        raise ValueError(f"Got {len(numbers)} labels for the {len(paths)} files in {directory}.")
    names = names if inferred or labels is None else sorted(set(numbers.tolist()))
    classes = len(names)
    print(f"Found {len(paths)} files belonging to {classes} classes.")
    mode = labels is not None and label_mode and one_of(label_mode, "label_mode", "int", "categorical", "binary")
    if mode == "binary" and classes != 2:
        raise ValueError(f'label_mode="binary" needs exactly 2 classes, but {directory} has {classes}.')
    targets = numbers.astype({"i": np.int32, "f": np.float32}.get(numbers.dtype.kind, numbers.dtype))
    if mode in ("binary", "categorical"):
        targets = (
            numbers[:, None].astype(np.float32) if mode == "binary" else np.eye(classes, dtype=np.float32)[numbers]
        )
    seed = np.random.randint(10**6) if seed is None else seed
    order = np.random.RandomState(seed).permutation(len(paths)) if shuffle else np.arange(len(paths))
    cut = len(paths) - int((validation_split or 0) * len(paths))

    def part(name: str | None) -> Dataset:
        rows = order[cut:] if name == "validation" else order[:cut]
        if name:
            print(f"Using {len(rows)} files for {name}.")
        dataset = tf.data.Dataset.from_tensor_slices((paths[rows], targets[rows]))
        if shuffle and (name, subset) != ("validation", "both"):
            dataset = dataset.shuffle(8 * (batch_size or 128), seed)
        dataset = dataset.map(lambda path, y: (load(path), y) if mode else load(path))
        batch: Any = {"even": dataset.batch, "padded": dataset.padded_batch, "ragged": dataset.ragged_batch}[batching]
        dataset = (batch(batch_size) if batch_size else dataset).prefetch(2)
        vars(dataset).update(class_names=names, file_paths=list(paths[rows]))
        return dataset

    subset = subset and one_of(subset, "subset", "training", "validation", "both")
    return [part("training"), part("validation")] if subset == "both" else part(subset)


@public(hints=("follow_links",))
def image_dataset_from_directory(
    directory: PathLike, labels: str | Sequence[float] | np.ndarray | None = "inferred", label_mode: str | None = "int",
    class_names: list[str] | None = None, color_mode: str = "rgb", batch_size: int | None = 32,
    image_size: tuple[int, int] = (256, 256), shuffle: bool = True, seed: int | None = None,
    validation_split: float | None = None, subset: str | None = None, interpolation: str = "bilinear",
    follow_links: bool = False, crop_to_aspect_ratio: bool = False,
) -> Any:  # fmt: skip
    """Batches of (images, labels) from a folder with a subfolder for each class. Pixels are floats from 0 to 255.

    `label_mode` is "int", "categorical", "binary" or None. With `validation_split`, give a `seed` and the `subset`:
    "training", "validation" or "both".

        train = keras.utils.image_dataset_from_directory("flowers", image_size=(180, 180), batch_size=32)
    """
    channels = {"grayscale": 1, "rgb": 3, "rgba": 4}[one_of(color_mode, "color_mode", "grayscale", "rgb", "rgba")]

    def load(path: Tensor) -> Tensor:
        image = tf.image.decode_image(tf.io.read_file(path), channels, expand_animations=False)
        image = cropped_to_proportions(image, *image_size) if crop_to_aspect_ratio else image
        return tf.ensure_shape(tf.image.resize(image, image_size, interpolation), (*image_size, channels))

    endings, choice = (".bmp", ".gif", ".jpeg", ".jpg", ".png"), (shuffle, seed, validation_split, subset)
    return _dataset(directory, endings, load, labels, label_mode, class_names, batch_size, *choice)


@public(hints=("follow_links",))
def text_dataset_from_directory(
    directory: PathLike, labels: str | Sequence[float] | np.ndarray | None = "inferred", label_mode: str | None = "int",
    class_names: list[str] | None = None, batch_size: int | None = 32, max_length: int | None = None,
    shuffle: bool = True, seed: int | None = None, validation_split: float | None = None, subset: str | None = None,
    follow_links: bool = False,
) -> Any:  # fmt: skip
    """Batches of (texts, labels) from the .txt files in a subfolder for each class, with the options for images."""

    def load(path: Tensor) -> Tensor:
        text = tf.io.read_file(path)
        return text if max_length is None else tf.strings.substr(text, 0, max_length)

    choice = shuffle, seed, validation_split, subset
    return _dataset(directory, (".txt",), load, labels, label_mode, class_names, batch_size, *choice)


@public(hints=("follow_links",))
def audio_dataset_from_directory(
    directory: PathLike, labels: str | Sequence[float] | np.ndarray | None = "inferred", label_mode: str | None = "int",
    class_names: list[str] | None = None, batch_size: int | None = 32, sampling_rate: int | None = None,
    output_sequence_length: int | None = None, ragged: bool = False, shuffle: bool = True, seed: int | None = None,
    validation_split: float | None = None, subset: str | None = None, follow_links: bool = False,
) -> Any:  # fmt: skip
    """Batches of (sounds, labels) from the .wav files in a subfolder for each class, with the options for images.

    Sounds are cut or padded to `output_sequence_length`, or else padded to the longest in the batch, or `ragged`.
    """
    if sampling_rate is not None:
        raise UnsupportedError("pangrad's audio_dataset_from_directory doesn't resample: leave out `sampling_rate`.")
    if ragged and output_sequence_length is not None:
        raise ValueError("Sounds can't both be `ragged` and have an `output_sequence_length`.")

    def load(path: Tensor) -> Tensor:
        return tf.audio.decode_wav(tf.io.read_file(path), desired_samples=output_sequence_length or -1)[0]

    choice, batching = (shuffle, seed, validation_split, subset), "ragged" if ragged else "padded"
    return _dataset(directory, (".wav",), load, labels, label_mode, class_names, batch_size, *choice, batching)
