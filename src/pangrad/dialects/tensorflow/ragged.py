"""`tf.ragged`: rows of different lengths."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from pangrad.core.errors import UnsupportedError
from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow import math, nest
from pangrad.dialects.tensorflow._framework import basics, dtypes
from pangrad.dialects.tensorflow._framework.annotations import DTypeLike, Int, Ints
from pangrad.dialects.tensorflow._framework.graph import control_dependencies
from pangrad.dialects.tensorflow._framework.op import Input, op, op_of, public
from pangrad.dialects.tensorflow._framework.shapes import TensorShape, TensorSpec
from pangrad.dialects.tensorflow._framework.tensor import Tensor, from_array
from pangrad.dialects.tensorflow._ops import arrays, indexing, sorting
from pangrad.dialects.tensorflow._ops.operators import bind_equality, bind_operators
from pangrad.dialects.tensorflow.errors import InvalidArgumentError
from pangrad.dialects.tensorflow.sparse import SparseTensor, to_dense

__all__ = ["constant", "map_flat_values"]

# For each reduction, that of all the values and that of each row. A mean is a sum that is then divided.
_REDUCTIONS: dict[object, tuple[Callable[..., Tensor], Callable[..., Tensor]]] = {
    math.reduce_sum: (math.reduce_sum, math.unsorted_segment_sum),
    math.reduce_mean: (math.reduce_sum, math.unsorted_segment_sum),
    math.reduce_prod: (math.reduce_prod, math.unsorted_segment_prod),
    math.reduce_max: (math.reduce_max, math.unsorted_segment_max),
    math.reduce_min: (math.reduce_min, math.unsorted_segment_min),
}


@op("RaggedValidate", result=lambda splits, count: splits, stateful=True, runs="on host")
def _valid_splits(splits: Input, count: Int) -> Any:
    places = splits._peek()
    if places.ndim != 1 or not len(places) or places[0] != 0 or places[-1] != count or (np.diff(places) < 0).any():
        raise InvalidArgumentError(f"Row splits must rise from 0 to the number of values, {count}, not be {places}.")
    return splits


@op("RaggedRowLengths", result=lambda *_: TensorSpec([None], dtypes.int64), runs="on host")
def _lengths_of(row_ids: Input, count: Any) -> Any:
    ids = row_ids._peek().astype(np.int64)
    if (np.diff(ids, prepend=0) < 0).any() or (count is not None and (ids >= count).any()):
        raise InvalidArgumentError(f"Row ids must rise from 0 or more, and stay below the number of rows: {ids}.")
    return from_array(np.bincount(ids, minlength=count or 0), dtypes.int64)


@op("RaggedSameRows", result=lambda *_: None, stateful=True, runs="on host")
def _require_same_rows(first: Input, second: Input) -> None:
    if not np.array_equal(first._peek(), second._peek()):
        lengths = [np.diff(splits._peek()) for splits in (first, second)]
        raise InvalidArgumentError(f"Unable to broadcast: the rows have lengths {lengths[0]} and {lengths[1]}.")


class RaggedTensor(nest.Composite):
    """Rows of different lengths. Row `i` is `values[row_splits[i]:row_splits[i + 1]]`."""

    @hints("internal")
    def __init__(self, values: Any, row_partition: Tensor, internal: bool = False) -> None:
        self.values, self.row_splits = values, row_partition

    @classmethod
    def from_row_splits(cls, values: Any, row_splits: Any, name: Any = None) -> RaggedTensor:
        values = values if isinstance(values, RaggedTensor) else basics.convert_to_tensor(values)
        count = values.nrows() if isinstance(values, RaggedTensor) else arrays.shape(values)[0]
        return cls(values, _valid_splits(arrays.cast(row_splits, dtypes.int64), count))

    @classmethod
    def from_row_lengths(cls, values: Any, row_lengths: Any, name: Any = None) -> RaggedTensor:
        return cls.from_row_splits(values, arrays.pad(math.cumsum(row_lengths), [[1, 0]]))

    @classmethod
    def from_value_rowids(cls, values: Any, value_rowids: Any, nrows: Any = None, name: Any = None) -> RaggedTensor:
        return cls.from_row_lengths(values, _lengths_of(value_rowids, nrows))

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
        return arrays.size(self.row_splits, dtypes.int64) - 1

    def row_lengths(self) -> Any:
        return self.row_splits[1:] - self.row_splits[:-1]

    def value_rowids(self) -> Any:
        return sorting.searchsorted(self.row_splits[1:], arrays.range(self.row_splits[-1]), "right", dtypes.int64)

    def to_sparse(self) -> SparseTensor:
        if self.values.shape.rank != 1:
            raise UnsupportedError("pangrad converts only ragged tensors of rank 2.")
        present = indexing.sequence_mask(self.row_lengths())
        return SparseTensor(indexing.where(present), self.values, arrays.shape(present, dtypes.int64))

    def to_tensor(self, default_value: Any = None) -> Any:
        return to_dense(self.to_sparse(), default_value, validate_indices=False)

    def to_list(self) -> list[Any]:
        return [row.to_list() if isinstance(row, RaggedTensor) else row.numpy().tolist() for row in self]

    def numpy(self) -> np.ndarray:
        rows = [row.numpy() for row in self]
        return np.array(rows, None if len(set(map(len, rows))) == 1 and self.dtype.is_numeric else object)

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, tuple):
            if isinstance(key[0], slice):
                raise UnsupportedError("pangrad indexes a ragged tensor by one row, or by a slice of rows.")
            return self[key[0]] if len(key) == 1 else self[key[0]][key[1:] if len(key) > 2 else key[1]]
        starts, stops = self.row_splits[:-1][key], self.row_splits[1:][key]
        if not isinstance(key, slice):
            return self.values[starts:stops]
        if key.step not in (None, 1):
            raise UnsupportedError("pangrad slices the rows of a ragged tensor only with a step of 1.")
        first, lengths = math.reduce_sum(starts[:1]), stops - starts
        return RaggedTensor.from_row_lengths(self.values[first : first + math.reduce_sum(lengths)], lengths)

    def __iter__(self) -> Iterator[Any]:
        return (self[index] for index in range(self.shape.sizes[0]))

    def _components(self) -> Any:
        return [self.values, self.row_splits]

    def _rebuilt(self, components: Any) -> RaggedTensor:
        return RaggedTensor(*components)

    def __tf_op__(self, function: Any, args: Any, kwargs: Any) -> Any:
        name = function.__name__
        values, label = declared.bind(args, kwargs) if (declared := op_of(function)) else (args, None)
        if function in _REDUCTIONS and self.shape.rank == 2 and values[1] in (None, 1, -1):
            return self._reduced(function, *values[1:])
        if declared and declared.elementwise:
            places = declared.inputs
            operands = values if name == "add_n" else [self._aligned(values[place]) for place in places]
            return map_flat_values(function, *operands, *values[len(places) :], name=label)
        if function is math.invert_permutation:
            raise TypeError("invert_permutation takes a vector, not a ragged tensor.")
        raise UnsupportedError(f"pangrad's {name} doesn't take a ragged tensor in this way. Use to_tensor() first.")

    def _reduced(self, function: Any, axis: int | None, keepdims: bool) -> Any:
        of_all, of_rows = _REDUCTIONS[function]
        result = of_all(self.values) if axis is None else of_rows(self.values, self.value_rowids(), self.nrows())
        if function is math.reduce_mean:  # of integers it is a float, and of an empty row NaN
            result /= arrays.cast(self.row_splits[-1] if axis is None else self.row_lengths(), result.dtype)
        return arrays.reshape(result, [-1, 1]) if keepdims else result

    def _aligned(self, x: Any) -> Any:
        """An operand that can meet the flat values: ragged, or broadcast to them."""
        if isinstance(x, RaggedTensor | int | float | str | bytes):
            return x
        x = basics.convert_to_tensor(x, dtype_hint=self.dtype)
        rank, flat_rank = x.shape.rank, self.flat_values.shape.rank
        if rank is not None and rank < flat_rank:
            return x
        if rank == flat_rank and x.shape[0] == 1:
            return x
        if rank == self.shape.rank == flat_rank + 1 and x.shape[1] == 1:
            rows = arrays.broadcast_to(
                x[:, 0], arrays.concat([arrays.shape(self.row_lengths()), arrays.shape(x)[2:]], 0)
            )
            return indexing.gather(rows, self.value_rowids())
        if self.shape.rank == 2 and rank in (1, 2):  # rows must match: TensorFlow repeats no dense one
            sizes = arrays.shape(x if rank == 2 else x[None], dtypes.int64)
            with control_dependencies([_require_same_rows(self.row_splits, arrays.range(sizes[0] + 1) * sizes[1])]):
                return arrays.reshape(x, [-1])
        raise UnsupportedError(f"pangrad can't broadcast shape {x.shape} against ragged rows. Use to_tensor() first.")

    def _nested_splits(self) -> list[Any]:
        return [self.row_splits, *(self.values._nested_splits() if isinstance(self.values, RaggedTensor) else ())]

    def __bool__(self) -> bool:
        raise TypeError("A RaggedTensor may not be used as a boolean.")

    def __repr__(self) -> str:
        return f"<tf.RaggedTensor {self.to_list()}>"


bind_operators(RaggedTensor, indexing=False)
bind_equality(RaggedTensor)


@public
def map_flat_values(op: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """`op` of the values of any ragged arguments, in the rows that those share."""
    ragged = [x for x in nest.flatten([args, kwargs]) if isinstance(x, RaggedTensor)]
    if not ragged:
        return op(*args, **kwargs)
    wanted, *others = (x._nested_splits() for x in ragged)
    if any(len(splits) != len(wanted) for splits in others):
        raise InvalidArgumentError(f"The ragged tensors differ in depth: {[x.shape for x in ragged]}.")
    pairs = [pair for splits in others for pair in zip(wanted, splits, strict=True) if pair[0] is not pair[1]]
    args, kwargs = nest.map_structure(lambda x: x.flat_values if isinstance(x, RaggedTensor) else x, (args, kwargs))
    with control_dependencies([_require_same_rows(*pair) for pair in pairs]):
        values = basics.convert_to_tensor(op(*args, **kwargs))
    if not values.shape[:1].is_compatible_with(ragged[0].flat_values.shape[:1]):
        raise ValueError(f"The function must give a value for each that it gets, but gave shape {values.shape}.")
    return ragged[0].with_flat_values(values)


@public
def constant(
    pylist: Sequence[Any] | np.ndarray, dtype: DTypeLike | None = None, ragged_rank: int | None = None,
    inner_shape: Ints = None, name: str | None = None, row_splits_dtype: DTypeLike = dtypes.int64,
) -> Any:  # fmt: skip
    """A RaggedTensor from nested lists. Below `ragged_rank` levels of them, values have one `inner_shape`."""
    if dtypes.as_dtype(row_splits_dtype) is not dtypes.int64:
        raise UnsupportedError("pangrad's row splits are always int64.")
    nested = [isinstance(row, list | tuple) or (isinstance(row, np.ndarray) and row.ndim > 0) for row in pylist]
    if ragged_rank is None and inner_shape is not None:
        ragged_rank = max(_depth(pylist) - len(inner_shape) - 1, 0)
    if ragged_rank == 0 or not (any(nested) or ragged_rank):
        return basics.constant(list(pylist), dtype, None if inner_shape is None else [len(pylist), *inner_shape])
    if not all(nested):
        raise ValueError("All the scalar values of a ragged tensor must be nested to the same depth.")
    values = constant([item for row in pylist for item in row], dtype, ragged_rank and ragged_rank - 1, inner_shape)
    return RaggedTensor.from_row_lengths(values, np.array([len(row) for row in pylist], np.int64))


def _depth(value: object) -> int:
    if isinstance(value, np.ndarray):
        value = value.tolist()
    return 1 + max(map(_depth, value), default=0) if isinstance(value, list | tuple) else 0
