"""`tf.ragged`: rows of different lengths."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from pangrad.core.errors import UnsupportedError
from pangrad.dialects.tensorflow import _arrays, _indexing, dtypes, math, nest
from pangrad.dialects.tensorflow._operators import bind_operators
from pangrad.dialects.tensorflow._shapes import TensorShape
from pangrad.dialects.tensorflow.sparse import SparseTensor, to_dense

__all__ = ["constant", "map_flat_values"]

_BY_ROWS = {
    f"reduce_{name}": getattr(math, f"unsorted_segment_{name}") for name in ("sum", "mean", "max", "min", "prod")
}


class RaggedTensor(nest.Composite):
    """Row `i` is `values[row_splits[i]:row_splits[i + 1]]`."""

    def __init__(self, values: Any, row_splits: Any) -> None:
        self.values, self.row_splits = values, row_splits

    @classmethod
    def from_row_splits(cls, values: Any, row_splits: Any, name: Any = None) -> RaggedTensor:
        values = values if isinstance(values, RaggedTensor) else _arrays.convert_to_tensor(values)
        return cls(values, _arrays.cast(row_splits, dtypes.int64))

    @classmethod
    def from_row_lengths(cls, values: Any, row_lengths: Any, name: Any = None) -> RaggedTensor:
        return cls.from_row_splits(values, _arrays.pad(math.cumsum(row_lengths), [[1, 0]]))

    @classmethod
    def from_value_rowids(cls, values: Any, value_rowids: Any, nrows: Any = None, name: Any = None) -> RaggedTensor:
        return cls.from_row_lengths(values, math.bincount(value_rowids, minlength=nrows))

    @property
    def dtype(self) -> Any:
        return self.values.dtype

    @property
    def shape(self) -> TensorShape:
        splits = self.row_splits.shape.num_elements()
        return TensorShape([splits and splits - 1, None]).concatenate(self.values.shape[1:])

    @property
    def flat_values(self) -> Any:
        return self.values.flat_values if isinstance(self.values, RaggedTensor) else self.values

    def with_flat_values(self, new_values: Any) -> RaggedTensor:
        nested = isinstance(self.values, RaggedTensor)
        return RaggedTensor(self.values.with_flat_values(new_values) if nested else new_values, self.row_splits)

    def nrows(self) -> Any:
        return _arrays.size(self.row_splits, dtypes.int64) - 1

    def row_lengths(self) -> Any:
        return self.row_splits[1:] - self.row_splits[:-1]

    def value_rowids(self) -> Any:
        return _indexing.where(_indexing.sequence_mask(self.row_lengths()))[:, 0]

    def to_sparse(self) -> SparseTensor:
        if self.values.shape.rank != 1:
            raise UnsupportedError("pangrad converts only ragged tensors of rank 2.")
        present = _indexing.sequence_mask(self.row_lengths())
        return SparseTensor(_indexing.where(present), self.values, _arrays.shape(present, dtypes.int64))

    def to_tensor(self, default_value: Any = None) -> Any:
        return to_dense(self.to_sparse(), default_value)

    def to_list(self) -> list[Any]:
        return [row.to_list() if isinstance(row, RaggedTensor) else row.numpy().tolist() for row in self]

    def numpy(self) -> np.ndarray:
        rows = [row.numpy() for row in self]
        return np.array(rows, None if len(set(map(len, rows))) == 1 and self.dtype.is_numeric else object)

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, tuple):
            if isinstance(key[0], slice):
                raise UnsupportedError("pangrad indexes a ragged tensor by one row, or by a slice of rows.")
            return self[key[0]][key[1:] if len(key) > 2 else key[1]]
        starts, stops = self.row_splits[:-1][key], self.row_splits[1:][key]
        if not isinstance(key, slice):
            return self.values[starts:stops]
        if key.step not in (None, 1):
            raise UnsupportedError("pangrad slices the rows of a ragged tensor only with a step of 1.")
        return RaggedTensor.from_row_lengths(self.values[starts[0] : stops[-1]], stops - starts)

    def __iter__(self) -> Iterator[Any]:
        return (self[index] for index in range(self.shape.sizes[0]))

    def _components(self) -> Any:
        return [self.values, self.row_splits]

    def _rebuilt(self, components: Any) -> RaggedTensor:
        return RaggedTensor(*components)

    def __tf_op__(self, function: Any, args: Any, kwargs: Any) -> Any:
        name = function.__name__
        if name in _BY_ROWS and self.shape.rank == 2:
            axis = args[1] if len(args) > 1 else kwargs.get("axis")
            if axis is None or (axis in (1, -1) and not kwargs.get("keepdims")):
                return (
                    function(self.values)
                    if axis is None
                    else _BY_ROWS[name](self.values, self.value_rowids(), self.nrows())
                )
        others = [x for x in args[1:] if not isinstance(x, RaggedTensor | int | float | str | dtypes.DType)]
        if (function.__module__ == math.__name__ or name == "cast") and not others:
            return map_flat_values(function, *args, **kwargs)
        raise UnsupportedError(f"pangrad's {name} doesn't take a ragged tensor in this way. Use to_tensor() first.")

    def __repr__(self) -> str:
        return f"<tf.RaggedTensor {self.to_list()}>"


bind_operators(RaggedTensor, indexing=False)


def map_flat_values(op: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    first = next(x for x in args if isinstance(x, RaggedTensor))
    return first.with_flat_values(op(*(x.flat_values if isinstance(x, RaggedTensor) else x for x in args), **kwargs))


def constant(pylist: Any, dtype: Any = None, name: Any = None) -> Any:
    if not any(isinstance(row, list | tuple | np.ndarray) for row in pylist):
        return _arrays.constant(list(pylist), dtype)
    values = constant([item for row in pylist for item in row], dtype)
    return RaggedTensor.from_row_lengths(values, [len(row) for row in pylist])
