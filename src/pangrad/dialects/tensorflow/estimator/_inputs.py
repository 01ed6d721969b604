"""Input functions over arrays and data frames."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow._framework.annotations import Nested
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow.compat import v1

__all__ = [
    "numpy_input_fn", "pandas_input_fn",
]  # fmt: skip


@public(hints=("queue_capacity", "num_threads"))
def numpy_input_fn(
    x: np.ndarray | Mapping[str, np.ndarray], y: Nested = None, batch_size: int = 128, num_epochs: int | None = 1,
    shuffle: bool | None = None, queue_capacity: int = 1000, num_threads: int = 1,
) -> Callable[[], Any]:  # fmt: skip
    """An `input_fn` over arrays. Batches run across epochs, and only the very last may be short."""
    if not isinstance(shuffle, bool):
        raise ValueError(f"shuffle must be explicitly set as boolean (True for training), got {shuffle}")

    def input_fn() -> Any:
        if not isinstance(x, Mapping | np.ndarray):
            raise TypeError(f"x must be a dict or array; got {type(x).__name__}")
        arrays = tf.nest.map_structure(np.asarray, _as_arrays(x) if y is None else (_as_arrays(x), _as_arrays(y)))
        lengths = {len(array) for array in tf.nest.flatten(arrays)}
        if len(lengths) != 1 or 0 in lengths:
            shapes = tf.nest.map_structure(lambda array: str(array.shape), arrays)
            raise ValueError(f"All elements in x and y must have one length above 0, but the shapes are {shapes}.")
        rows = tf.data.Dataset.from_tensor_slices(arrays)
        batches = (rows.shuffle(lengths.pop()) if shuffle else rows).repeat(num_epochs).batch(batch_size)
        return v1.data.make_one_shot_iterator(batches).get_next()

    return input_fn


def _as_arrays(values: Any) -> Any:
    if isinstance(values, Mapping):
        return {key: np.asarray(column) for key, column in values.items()}
    return np.asarray(values)


@public(hints=("queue_capacity", "num_threads", "target_column"))
def pandas_input_fn(
    x: Any, y: Any = None, batch_size: int = 128, num_epochs: int | None = 1, shuffle: bool | None = None,
    queue_capacity: int = 1000, num_threads: int = 1, target_column: str | tuple[str, ...] = "target",
) -> Callable[[], Any]:  # fmt: skip
    """An `input_fn` over the columns of a data frame."""
    if y is not None and not np.array_equal(x.index, y.index):
        raise ValueError(f"Index for x and y are mismatched.\nIndex for x: {x.index}\nIndex for y: {y.index}")
    targets = dict(y.items()) if hasattr(y, "columns") else y
    return numpy_input_fn(dict(x.items()), targets, batch_size, num_epochs, shuffle)
