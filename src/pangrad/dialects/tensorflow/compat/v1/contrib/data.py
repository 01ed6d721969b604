"""`tf.contrib.data`: transformations for `Dataset.apply`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from pangrad.dialects.tensorflow._framework.annotations import TensorLike
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow.compat.v1.data import Iterator
from pangrad.dialects.tensorflow.data import AUTOTUNE, Dataset, TextLineDataset, TFRecordDataset

__all__ = [
    "AUTOTUNE", "Dataset", "Iterator", "TFRecordDataset", "TextLineDataset", "batch_and_drop_remainder",
    "map_and_batch", "parallel_interleave", "shuffle_and_repeat", "unbatch",
]  # fmt: skip

_Transformation = Callable[[Dataset], Dataset]


@public
def batch_and_drop_remainder(batch_size: TensorLike) -> _Transformation:
    """Batches, of which a last smaller one is dropped."""
    return lambda dataset: dataset.batch(batch_size, drop_remainder=True)


@public(hints=("num_parallel_batches",))
def map_and_batch(
    map_func: Callable[..., Any], batch_size: TensorLike, num_parallel_batches: int | None = None,
    drop_remainder: TensorLike = False, num_parallel_calls: int | None = None,
) -> _Transformation:  # fmt: skip
    """`map`, and then `batch`."""
    return lambda dataset: dataset.map(map_func, num_parallel_calls).batch(batch_size, drop_remainder)


@public
def shuffle_and_repeat(
    buffer_size: TensorLike, count: TensorLike | None = None, seed: int | None = None
) -> _Transformation:
    """`shuffle`, and then `repeat`."""
    return lambda dataset: dataset.shuffle(buffer_size, seed).repeat(count)


@public(hints=("sloppy", "buffer_output_elements", "prefetch_input_elements"))
def parallel_interleave(
    map_func: Callable[..., Any], cycle_length: int, block_length: int = 1, sloppy: bool = False,
    buffer_output_elements: int | None = None, prefetch_input_elements: int | None = None,
) -> _Transformation:  # fmt: skip
    """`interleave`, always in order."""
    return lambda dataset: dataset.interleave(map_func, cycle_length, block_length)


@public
def unbatch() -> _Transformation:
    """The rows of each element."""
    return lambda dataset: dataset.unbatch()
