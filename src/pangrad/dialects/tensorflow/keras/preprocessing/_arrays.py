"""Datasets from arrays, and from parts of other datasets."""

from __future__ import annotations

import random
from typing import TYPE_CHECKING

import numpy as np

from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow.keras._kinds import (
    AnyTensor,
    Data,
)

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow.data import Dataset


@public
def timeseries_dataset_from_array(
    data: AnyTensor, targets: AnyTensor, sequence_length: int, sequence_stride: int = 1, sampling_rate: int = 1,
    batch_size: int | None = 128, shuffle: bool = False, seed: int | None = None, start_index: int | None = None,
    end_index: int | None = None,
) -> Dataset:  # fmt: skip
    """Batches of windows of a series. The one that starts at `data[i]` goes with `targets[i]`, if there are targets."""
    start, end = start_index or 0, len(data) if end_index is None else end_index
    if not 0 <= start < end <= len(data) or min(sampling_rate, sequence_stride, sequence_length) <= 0:
        raise ValueError(
            f"A series of {len(data)} steps has no windows from {start} to {end} with the length {sequence_length}, "
            f"the stride {sequence_stride} and the sampling rate {sampling_rate}."
        )
    series = [
        tf.convert_to_tensor(np.asarray(x)[start:end] if hasattr(x, "dtypes") else x[start:end])
        for x in (data, targets)
        if x is not None
    ]
    offsets = np.arange(sequence_length) * sampling_rate
    starts = np.arange(0, min([end - start - offsets[-1], *map(len, series[1:])]), sequence_stride)
    if shuffle:
        seed = np.random.randint(10**6) if seed is None else seed
        np.random.RandomState(seed).shuffle(starts)
    places = tf.data.Dataset.from_tensor_slices(starts)
    places = places.shuffle(8 * (batch_size or 128), seed) if shuffle else places

    def windows(first: tf.Tensor) -> tf.Tensor | tuple[tf.Tensor, tf.Tensor]:
        inputs = tf.gather(series[0], first[..., None] + offsets)
        return inputs if targets is None else (inputs, tf.gather(series[1], first))

    return (places.batch(batch_size) if batch_size else places).map(windows)


def _count(size: float | None, whole: int) -> int | None:
    if size is not None and not 0 < size < (whole if isinstance(size, int) else 1):
        raise ValueError(f"The size of a part is a share between 0 and 1, or a count below {whole}, not {size}.")
    return size if size is None or isinstance(size, int) else round(size * whole)


@public
def split_dataset(
    dataset: Data, left_size: float | None = None, right_size: float | None = None, shuffle: bool = False,
    seed: int | None = None,
) -> tuple[Dataset, Dataset]:  # fmt: skip
    """The first and the last samples of a dataset, or of arrays, as two datasets. A size is a share or a count."""
    batch_size = getattr(dataset, "_batch_size", None)
    if isinstance(dataset, tf.data.Dataset):
        samples = list((dataset if batch_size is None else dataset.unbatch()).as_numpy_iterator())
        arrays = nest.map_structure(lambda *parts: np.stack(parts), *samples)
    else:
        arrays = tuple(map(np.asarray, dataset)) if isinstance(dataset, list | tuple) else np.asarray(dataset)
    whole = len(nest.flatten(arrays)[0])
    left, right = _count(left_size, whole), _count(right_size, whole)
    left, right = left or whole - (right or whole), right or whole - (left or whole)
    if not (left and right and left + right <= whole):
        raise ValueError(f"{whole} samples can't be split into parts of the sizes {left_size} and {right_size}.")
    order = list(range(whole))
    if shuffle:
        random.Random(seed).shuffle(order)

    def part(rows: list[int]) -> Dataset:
        made = tf.data.Dataset.from_tensor_slices(nest.map_structure(lambda x: x[rows], arrays))
        return made if batch_size is None else made.batch(batch_size)

    return part(order[:left]), part(order[-right:])
