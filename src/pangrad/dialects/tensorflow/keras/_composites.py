"""What layers, losses and loops do with ragged and sparse tensors."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow.keras._kinds import (
    AnyTensor,
    Tensors,
)
from pangrad.dialects.tensorflow.keras._state import Settings

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow.nest import Composite


def is_composite(x: object) -> bool:
    return isinstance(x, nest.Composite) and hasattr(x, "with_values")


def is_ragged(x: object) -> bool:
    return isinstance(x, nest.Composite) and hasattr(x, "row_splits")


def as_tensor(x: AnyTensor) -> AnyTensor:
    return x if is_composite(x) else tf.convert_to_tensor(x)


def stored_values(x: Tensors) -> AnyTensor:
    return stored_values(x.values) if is_composite(x) else x


def on_values(function: Callable[[Tensor], Tensor], x: Tensors) -> AnyTensor:
    """`x` with the same rows or places, and `function` of the values in those."""
    return x.with_values(on_values(function, x.values)) if is_composite(x) else function(x)


def padded(x: Tensors, filler: float | None = None) -> AnyTensor:
    if is_ragged(x):
        return x.to_tensor(filler)
    return tf.sparse.to_dense(x, filler, validate_indices=False) if is_composite(x) else x


def rows_of(x: Tensors, rows: slice | np.ndarray) -> Tensors:
    """Some samples of a batch."""
    if not is_composite(x):
        return x if x is None else x[rows]
    if is_ragged(x):
        return x[rows] if isinstance(rows, slice) else tf.gather(x, rows)
    places, sizes = x.indices.numpy(), x.dense_shape.numpy()
    chosen = np.arange(sizes[0])[rows]
    new_row = np.full(sizes[0], -1)
    new_row[chosen] = np.arange(len(chosen))
    kept = np.flatnonzero(new_row[places[:, 0]] >= 0)
    kept = kept[np.argsort(new_row[places[kept, 0]], kind="stable")]
    places = np.column_stack([new_row[places[kept, 0]], places[kept, 1:]])
    return tf.SparseTensor(places, tf.gather(x.values, kept), [len(chosen), *sizes[1:]])


def joined(pieces: Sequence[Tensors]) -> np.ndarray | Tensor | Composite:
    """The results of several batches as one: an array, unless they are ragged or sparse."""
    if is_ragged(pieces[0]):
        return tf.concat(list(pieces), 0)
    if is_composite(pieces[0]):
        return tf.sparse.concat(0, list(pieces), expand_nonconcat_dims=True)
    return np.concatenate([np.atleast_1d(each) for each in pieces])


def from_scipy(matrix: Any) -> tf.SparseTensor:
    cells = matrix.tocsr().sorted_indices().tocoo()
    values = cells.data.astype(Settings.floatx) if cells.data.dtype.kind == "f" else cells.data
    return tf.SparseTensor(np.column_stack([cells.row, cells.col]).astype(np.int64), values, cells.shape)
