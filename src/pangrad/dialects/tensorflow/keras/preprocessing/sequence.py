"""`keras.preprocessing.sequence`."""

from __future__ import annotations

import random
from typing import Any

import numpy as np

from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow.keras._batches import Sequence
from pangrad.dialects.tensorflow.keras._kinds import AnyDType

__all__ = ["pad_sequences", "TimeseriesGenerator", "make_sampling_table", "skipgrams"]


@public
def pad_sequences(
    sequences: Any, maxlen: int | None = None, dtype: AnyDType = "int32", padding: str = "pre", truncating: str = "pre",
    value: float | str | bytes = 0.0,
) -> np.ndarray:  # fmt: skip
    """Lists of several lengths as one array: each is padded with `value`, or cut, at its start or its end."""
    if not {padding, truncating} <= {"pre", "post"}:
        raise ValueError(f"`padding` and `truncating` are 'pre' or 'post', not {padding!r} and {truncating!r}.")
    maxlen = max(map(len, sequences), default=0) if maxlen is None else maxlen
    item_shape = next((np.shape(row)[1:] for row in sequences if len(row)), ())
    padded = np.full((len(sequences), maxlen, *item_shape), value, dtype)
    for target, row in zip(padded, sequences, strict=True):
        if count := min(len(row), maxlen):
            target[slice(-count, None) if padding == "pre" else slice(count)] = (
                row[-count:] if truncating == "pre" else row[:count]
            )
    return padded


class TimeseriesGenerator(Sequence):
    """Batches of windows of a series, each with the target that follows it."""

    def __init__(
        self, data: np.ndarray | list[float] | list[list[float]], targets: np.ndarray | list[float] | list[list[float]],
        length: int, sampling_rate: int = 1, stride: int = 1, start_index: int = 0, end_index: int | None = None,
        shuffle: bool = False, reverse: bool = False, batch_size: int = 128,
    ) -> None:  # fmt: skip
        self.data, self.targets, self.length, self.batch_size = (
            np.asarray(data),
            np.asarray(targets),
            length,
            batch_size,
        )
        self._ends = np.arange(start_index + length, len(data) if end_index is None else end_index + 1, stride)
        self._offsets, self.shuffle = np.arange(-length, 0, sampling_rate)[:: -1 if reverse else 1], shuffle
        if len(data) != len(targets) or not len(self._ends):
            raise ValueError(f"{len(data)} values and {len(targets)} targets give no windows of length {length}.")

    def __len__(self) -> int:
        return -(-len(self._ends) // self.batch_size)

    def __getitem__(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        ends = (
            np.random.choice(self._ends, self.batch_size)
            if self.shuffle
            else self._ends[index * self.batch_size :][: self.batch_size]
        )
        return self.data[ends[:, None] + self._offsets], self.targets[ends]


@public
def make_sampling_table(size: int, sampling_factor: float = 1e-5) -> np.ndarray:
    """For each rank of a word, the chance to keep it in word2vec, if frequencies follow Zipf's law."""
    ranks = np.maximum(np.arange(size), 1)
    return np.minimum(1.0, np.sqrt(sampling_factor * (ranks * (np.log(ranks) + 0.577) + 0.5 - 1 / (12 * ranks))))


@public
def skipgrams(
    sequence: list[int] | np.ndarray, vocabulary_size: int, window_size: int = 4, negative_samples: float = 1.0,
    shuffle: bool = True, categorical: bool = False, sampling_table: np.ndarray | None = None, seed: int | None = None,
) -> tuple[list[list[int]], list[int] | list[list[int]]]:  # fmt: skip
    """Pairs of words with their labels: 1 for those within a window of each other, and 0 for random ones."""
    pairs = [
        [word, sequence[other]]
        for place, word in enumerate(sequence)
        if word and (sampling_table is None or sampling_table[word] >= random.random())
        for other in range(max(place - window_size, 0), min(place + window_size + 1, len(sequence)))
        if other != place and sequence[other]
    ]
    words, count = [word for word, _ in pairs], int(len(pairs) * negative_samples)
    labels: list[Any] = [1] * len(pairs) + [0] * count
    if negative_samples > 0:
        random.shuffle(words)
        pairs += [[words[place % len(words)], random.randint(1, vocabulary_size - 1)] for place in range(count)]
    if shuffle:
        seed = random.randint(0, 10**7) if seed is None else seed
        for each in (pairs, labels):
            random.Random(seed).shuffle(each)
    return pairs, [[1 - label, label] for label in labels] if categorical else labels
