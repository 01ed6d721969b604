"""`tf.contrib.data`: transformations for `Dataset.apply`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from pangrad.dialects.declare import lazy

lazy(__name__, {"..data": ["AUTOTUNE", "Dataset", "Iterator", "TFRecordDataset", "TextLineDataset"]})
_Transformation = Callable[[Any], Any]


def batch_and_drop_remainder(batch_size: Any) -> _Transformation:
    return lambda dataset: dataset.batch(batch_size, drop_remainder=True)


def map_and_batch(
    map_func: Any, batch_size: Any, num_parallel_batches: Any = None, drop_remainder: Any = False,
    num_parallel_calls: Any = None,
) -> _Transformation:  # fmt: skip
    return lambda dataset: dataset.map(map_func, num_parallel_calls).batch(batch_size, drop_remainder)


def shuffle_and_repeat(buffer_size: Any, count: Any = None, seed: Any = None) -> _Transformation:
    return lambda dataset: dataset.shuffle(buffer_size, seed).repeat(count)


def parallel_interleave(
    map_func: Any, cycle_length: Any, block_length: Any = 1, sloppy: bool = False
) -> _Transformation:
    return lambda dataset: dataset.interleave(map_func, cycle_length, block_length)


def unbatch() -> _Transformation:
    return lambda dataset: dataset.unbatch()
