"""`keras.preprocessing.sequence`."""

from __future__ import annotations

from typing import Any

import numpy as np

from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow.keras._batches import Sequence
from pangrad.dialects.tensorflow.keras._kinds import AnyDType

__all__ = ["pad_sequences", "TimeseriesGenerator"]


@public
def pad_sequences(
    sequences: Any, maxlen: int | None = None, dtype: AnyDType = "int32", padding: str = "pre", truncating: str = "pre",
    value: Any = 0.0,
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
        self, data: Any, targets: Any, length: int, sampling_rate: int = 1, stride: int = 1, start_index: int = 0,
        end_index: int | None = None, shuffle: bool = False, reverse: bool = False, batch_size: int = 128,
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

    def __getitem__(self, index: int) -> Any:
        ends = (
            np.random.choice(self._ends, self.batch_size)
            if self.shuffle
            else self._ends[index * self.batch_size :][: self.batch_size]
        )
        return self.data[ends[:, None] + self._offsets], self.targets[ends]
