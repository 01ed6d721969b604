"""Ragged tensors and their specs."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from pangrad.core.shapes import resolve_axis
from pangrad.core.trees import Tree
from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow import math
from pangrad.dialects.tensorflow._framework import basics, dtypes
from pangrad.dialects.tensorflow._framework.annotations import DTypeLike, Int, Ints, TensorLike
from pangrad.dialects.tensorflow._framework.context import default_session
from pangrad.dialects.tensorflow._framework.op import Op, constructor
from pangrad.dialects.tensorflow._framework.overriding import Overriding
from pangrad.dialects.tensorflow._framework.shapes import CompositeSpec, TensorShape, TensorSpec
from pangrad.dialects.tensorflow._framework.symbolic import get_static_value
from pangrad.dialects.tensorflow._framework.tensor import Tensor, ValueTensor
from pangrad.dialects.tensorflow._ops import arrays, indexing
from pangrad.dialects.tensorflow._ops.operators import bind_equality, bind_operators
from pangrad.dialects.tensorflow.ragged import _rows
from pangrad.dialects.tensorflow.sparse._tensor import SparseTensor

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._sessions.session import Session


MaybeRagged: TypeAlias = "Tensor | RaggedTensor"


def as_rows(x: Any, dtype_hint: DTypeLike | None = None) -> Any:
    """A ragged tensor, or else an ordinary one."""
    if isinstance(x, RaggedTensor):
        return x
    if hasattr(x, "nested_row_splits"):  # a session's value
        return RaggedTensor.from_nested_row_splits(x.flat_values, x.nested_row_splits, validate=False)
    return basics.convert_to_tensor(x, dtype_hint=dtype_hint)


def count_rows(x: TensorLike, dtype: DTypeLike = dtypes.int64) -> Tensor:
    return x.nrows(dtype) if isinstance(x, RaggedTensor) else arrays.shape(x, dtype)[0]


def flat_of(x: TensorLike) -> Any:
    return x.flat_values if isinstance(x, RaggedTensor) else x


def merged(x: Tensor, first: int, last: int) -> Tensor:
    """A dense tensor with the axes from `first` to `last` as one."""
    sizes = arrays.shape(x, dtypes.int64)
    joined = math.reduce_prod(sizes[first : last + 1], keepdims=True)
    result = arrays.reshape(x, arrays.concat([sizes[:first], joined, sizes[last + 1 :]], 0))
    result.set_shape(x.shape[:first] + TensorShape([x.shape[first : last + 1].num_elements()]) + x.shape[last + 1 :])
    return result


def with_partitions(x: MaybeRagged, count: int, dtype: DTypeLike = dtypes.int64) -> Any:
    """With at least `count` axes partitioned. Those that were dense become rows of one length."""
    if not count:
        return x
    if isinstance(x, RaggedTensor):
        return x.with_values(with_partitions(x.values, count - 1, x.row_splits.dtype))
    sizes = arrays.shape(x, dtype)
    splits = arrays.range(sizes[0] + 1) * sizes[1]
    return RaggedTensor(with_partitions(merged(x, 0, 1), count - 1, dtype), splits, uniform=x.shape.sizes[1])


class RaggedTensor(Overriding):
    """Rows of different lengths. Row `i` is `values[row_splits[i]:row_splits[i + 1]]`."""

    _uniform: int | None = None  # the length of all rows, where it is declared to be one

    @hints("internal")
    def __init__(self, values: Any, row_partition: Tensor, internal: bool = False, uniform: int | None = None) -> None:
        self.values, self.row_splits, self._uniform = values, row_partition, uniform

    @classmethod
    @constructor
    def from_row_splits(
        cls, values: TensorLike, row_splits: TensorLike, name: str | None = None, validate: bool = True
    ) -> RaggedTensor:
        values, splits = as_rows(values), _rows.as_indices(row_splits)
        values.shape.with_rank_at_least(1), splits.shape.with_rank(1)
        if isinstance(values, RaggedTensor):
            splits = arrays.cast(splits, values.row_splits.dtype)
        return cls(values, _rows.valid_splits(splits, count_rows(values)) if validate else splits)

    @classmethod
    @constructor
    def from_row_lengths(
        cls, values: TensorLike, row_lengths: TensorLike, name: str | None = None, validate: bool = True
    ) -> RaggedTensor:
        return cls.from_row_splits(values, _rows.splits_of(_rows.as_indices(row_lengths)), name, validate)

    @classmethod
    @constructor
    def from_value_rowids(
        cls, values: TensorLike, value_rowids: TensorLike, nrows: Int = None, name: str | None = None,
        validate: bool = True,
    ) -> RaggedTensor:  # fmt: skip
        return cls.from_row_splits(values, _rows.segment_ids_to_row_splits(value_rowids, nrows), name, validate)

    @classmethod
    @constructor
    def from_row_starts(
        cls, values: TensorLike, row_starts: TensorLike, name: str | None = None, validate: bool = True
    ) -> RaggedTensor:
        values, starts = as_rows(values), _rows.as_indices(row_starts)
        return cls.from_row_splits(
            values, arrays.concat([starts, [count_rows(values, starts.dtype)]], 0), name, validate
        )

    @classmethod
    @constructor
    def from_row_limits(
        cls, values: TensorLike, row_limits: TensorLike, name: str | None = None, validate: bool = True
    ) -> RaggedTensor:
        return cls.from_row_splits(values, arrays.pad(_rows.as_indices(row_limits), [[1, 0]]), name, validate)

    @classmethod
    @constructor
    def from_uniform_row_length(
        cls, values: TensorLike, uniform_row_length: Int, nrows: Int = None, validate: bool = True,
        name: str | None = None,
    ) -> RaggedTensor:  # fmt: skip
        values, length = as_rows(values), _rows.as_indices(uniform_row_length)
        count = count_rows(values, length.dtype) // math.maximum(length, 1) if nrows is None else nrows
        result = cls.from_row_splits(
            values, arrays.range(arrays.cast(count, length.dtype) + 1) * length, name, validate
        )
        result._uniform = None if (known := get_static_value(length)) is None else int(known)
        return result

    @classmethod
    @constructor
    def from_nested_row_splits(
        cls, flat_values: TensorLike, nested_row_splits: Sequence[TensorLike], name: str | None = None,
        validate: bool = True,
    ) -> Any:  # fmt: skip
        for splits in reversed(nested_row_splits):
            flat_values = cls.from_row_splits(flat_values, splits, name, validate)
        return flat_values

    @classmethod
    @constructor
    def from_nested_row_lengths(
        cls, flat_values: TensorLike, nested_row_lengths: Sequence[TensorLike], name: str | None = None,
        validate: bool = True,
    ) -> Any:  # fmt: skip
        splits = [_rows.splits_of(_rows.as_indices(lengths)) for lengths in nested_row_lengths]
        return cls.from_nested_row_splits(flat_values, splits, name, validate)

    @classmethod
    @constructor
    def from_nested_value_rowids(
        cls, flat_values: TensorLike, nested_value_rowids: Sequence[TensorLike], nested_nrows: Ints = None,
        name: str | None = None, validate: bool = True,
    ) -> Any:  # fmt: skip
        pairs = zip(nested_value_rowids, nested_nrows or [None] * len(nested_value_rowids), strict=True)
        splits = [_rows.segment_ids_to_row_splits(ids, count) for ids, count in pairs]
        return cls.from_nested_row_splits(flat_values, splits, name, validate)

    @classmethod
    @constructor
    def from_tensor(
        cls, tensor: TensorLike, lengths: TensorLike | None = None, padding: TensorLike | None = None,
        ragged_rank: int = 1, name: str | None = None, row_splits_dtype: DTypeLike = dtypes.int64,
    ) -> RaggedTensor:  # fmt: skip
        """The rows of a dense tensor: whole, cut to `lengths`, or without the `padding` at their ends."""
        if lengths is not None and padding is not None:
            raise ValueError("Specify argument `lengths` or `padding`, but not both.")
        x = basics.convert_to_tensor(tensor)
        x.shape.with_rank_at_least(ragged_rank + 1)
        if isinstance(lengths, list | tuple) and lengths and np.ndim(lengths[0]):
            shell = cls.from_nested_row_lengths(arrays.zeros([math.reduce_sum(lengths[-1])]), lengths)
            return shell.with_flat_values(indexing.gather_nd(x, shell._coordinates())).with_row_splits_dtype(
                row_splits_dtype
            )
        whole = with_partitions(x, ragged_rank, row_splits_dtype)
        if lengths is None and padding is None:
            return whole
        outer = with_partitions(x, ragged_rank - 1, row_splits_dtype)
        rows = flat_of(outer)
        width = arrays.shape(rows, row_splits_dtype)[1]
        if padding is not None:
            real = math.reduce_any(math.not_equal(rows, padding), list(range(2, rows.shape.rank)))
            lengths = math.reduce_max(arrays.cast(real, width.dtype) * arrays.range(1, width + 1), 1)
        lengths = math.maximum(math.minimum(arrays.reshape(arrays.cast(lengths, width.dtype), [-1]), width), 0)
        cut = cls(indexing.boolean_mask(rows, indexing.sequence_mask(lengths, width)), _rows.splits_of(lengths))
        return outer.with_flat_values(cut) if ragged_rank > 1 else cut

    @classmethod
    @constructor
    def from_sparse(
        cls, st_input: SparseTensor, name: str | None = None, row_splits_dtype: DTypeLike = dtypes.int64
    ) -> RaggedTensor:
        """The rows of a sparse matrix, whose values must lie at their starts."""
        st_input.shape.with_rank(2)
        rows = cls.from_value_rowids(st_input.values, st_input.indices[:, 0], st_input.dense_shape[0])
        in_place = math.equal(rows._coordinates(), st_input.indices)
        splits = _rows.valid_splits(rows.row_splits, math.count_nonzero(in_place[:, 1]))
        return cls(rows.values, arrays.cast(splits, row_splits_dtype))

    @property
    def dtype(self) -> dtypes.DType:
        return self.values.dtype

    @property
    def shape(self) -> TensorShape:
        splits = self.row_splits.shape.num_elements()
        return TensorShape([splits and splits - 1, self._uniform]).concatenate(self.values.shape[1:])

    def get_shape(self) -> TensorShape:
        return self.shape

    @property
    def _levels(self) -> list[RaggedTensor]:
        return [self, *(self.values._levels if isinstance(self.values, RaggedTensor) else ())]

    @property
    def ragged_rank(self) -> int:
        return len(self._levels)

    @property
    def flat_values(self) -> Tensor:
        return flat_of(self.values)

    @property
    def nested_row_splits(self) -> tuple[Tensor, ...]:
        return tuple(level.row_splits for level in self._levels)

    @property
    def uniform_row_length(self) -> Tensor | None:
        return None if self._uniform is None else basics.constant(self._uniform, self.row_splits.dtype)

    def nrows(self, out_type: DTypeLike | None = None, name: str | None = None) -> Tensor:
        return arrays.size(self.row_splits, out_type or self.row_splits.dtype) - 1

    def row_starts(self, name: str | None = None) -> Tensor:
        return self.row_splits[:-1]

    def row_limits(self, name: str | None = None) -> Tensor:
        return self.row_splits[1:]

    def row_lengths(self, axis: int = 1, name: str | None = None) -> Any:
        axis = resolve_axis(axis, self.shape.rank) if axis != 1 else 1
        if axis <= 1:
            return _rows.lengths_of(self.row_splits) if axis else self.nrows()
        return self.with_values(with_partitions(self.values, 1, self.row_splits.dtype).row_lengths(axis - 1))

    def nested_row_lengths(self, name: str | None = None) -> tuple[Tensor, ...]:
        return tuple(level.row_lengths() for level in self._levels)

    def value_rowids(self, name: str | None = None) -> Tensor:
        return _rows.ids_of(self.row_splits)

    def nested_value_rowids(self, name: str | None = None) -> tuple[Tensor, ...]:
        return tuple(level.value_rowids() for level in self._levels)

    def bounding_shape(self, axis: Ints = None, name: str | None = None, out_type: DTypeLike | None = None) -> Tensor:
        """The shape of the smallest dense tensor that holds it."""
        sizes = [
            self.nrows(),
            *(_rows.longest(x.row_lengths()) if x._uniform is None else x._uniform for x in self._levels),
        ]
        whole = arrays.concat([sizes, arrays.shape(self.flat_values, self.row_splits.dtype)[1:]], 0)
        whole = arrays.cast(whole, out_type or whole.dtype)
        return (
            whole if axis is None else indexing.gather(whole, axis % len(self.shape) if isinstance(axis, int) else axis)
        )

    def with_values(self, new_values: TensorLike) -> RaggedTensor:
        return RaggedTensor(as_rows(new_values), self.row_splits, uniform=self._uniform)

    def with_flat_values(self, new_values: TensorLike) -> RaggedTensor:
        nested = isinstance(self.values, RaggedTensor)
        return self.with_values(self.values.with_flat_values(new_values) if nested else new_values)

    def with_row_splits_dtype(self, dtype: DTypeLike) -> RaggedTensor:
        values = self.values.with_row_splits_dtype(dtype) if isinstance(self.values, RaggedTensor) else self.values
        return RaggedTensor(values, _rows.as_indices(arrays.cast(self.row_splits, dtype)), uniform=self._uniform)

    def merge_dims(self, outer_axis: int, inner_axis: int) -> Any:
        """With the axes from `outer_axis` to `inner_axis` as one."""
        first, last = (resolve_axis(axis, self.shape.rank) for axis in (outer_axis, inner_axis))
        if first > last:
            raise ValueError(f"Expected outer_axis ({outer_axis}) to be at most inner_axis ({inner_axis}).")
        if first == last:
            return self
        if first == 1:
            inner = with_partitions(self.values, 1, self.row_splits.dtype)
            uniform = None if None in (self._uniform, inner._uniform) else self._uniform * inner._uniform
            splits = indexing.gather(inner.row_splits, self.row_splits)
            return RaggedTensor(inner.values, splits, uniform=uniform).merge_dims(1, last - 1)
        bounds = max(first - 1, 0), last - 1
        values = (
            self.values.merge_dims(*bounds) if isinstance(self.values, RaggedTensor) else merged(self.values, *bounds)
        )
        return self.with_values(values) if first else values

    def _coordinates(self) -> Tensor:
        """A row for each of the flat values, with its index on each axis down to theirs."""
        columns = [arrays.range(self.nrows())]
        for level in self._levels:
            ids = level.value_rowids()
            columns = [*(indexing.gather(column, ids) for column in columns), _rows.columns_of(level.row_splits, ids)]
        return basics.stack(columns, 1)

    def to_sparse(self, name: str | None = None) -> SparseTensor:
        whole = with_partitions(self, self.shape.rank - 1).with_row_splits_dtype(dtypes.int64)
        return SparseTensor(whole._coordinates(), whole.flat_values, whole.bounding_shape())

    def to_tensor(self, default_value: TensorLike | None = None, name: str | None = None, shape: Ints = None) -> Tensor:
        """Padded with `default_value`, and cut or padded to the sizes that `shape` gives."""
        rank = self.shape.rank
        wanted = [None] * rank if shape is None else basics.unstack(shape) if basics.is_tensor(shape) else list(shape)
        if len(wanted) != rank:
            raise ValueError(f"The shape {shape} must have the tensor's rank, {rank}.")
        bounds, dtype = self.bounding_shape(), self.row_splits.dtype
        given = [arrays.cast(-1 if size is None else size, dtype) for size in wanted]
        sizes = [indexing.where(size < 0, bounds[axis], size) for axis, size in enumerate(given)]
        fill = arrays.zeros([], self.dtype) if default_value is None else default_value
        fill = basics.convert_to_tensor(fill, self.dtype)
        result = self._padded(sizes, fill)
        known = [get_static_value(size) for size in given]
        result.set_shape([old if new == -1 else new for old, new in zip(self.shape.sizes, known, strict=True)])
        return result

    def _padded(self, sizes: list[Tensor], fill: Tensor) -> Tensor:
        """Each place of the result looks up its value, or the fill, which is put after the last one."""
        places = arrays.range(sizes[0])
        present, count = places < self.nrows(), self.nrows()
        for level, width in zip(self._levels, sizes[1:], strict=False):
            rows, columns = indexing.where(present, places, count)[..., None], arrays.range(width)
            present = columns < indexing.gather(arrays.pad(level.row_lengths(), [[0, 1]]), rows)
            places, count = indexing.gather(level.row_splits, rows) + columns, level.row_splits[-1]
        flat = self.flat_values
        spare = arrays.broadcast_to(fill, arrays.concat([[1], arrays.shape(flat)[1:]], 0))
        return indexing.gather(arrays.concat([flat, spare], 0), indexing.where(present, places, count))

    def _nested(self, items: Sequence[object] | np.ndarray) -> list[Any]:
        return [items[start:stop] for start, stop in itertools.pairwise(self.row_splits.numpy().tolist())]

    def to_list(self) -> list[Any]:
        if not isinstance(self.flat_values, ValueTensor):
            raise ValueError("to_list can only be used in eager mode.")
        nested = isinstance(self.values, RaggedTensor)
        return self._nested(self.values.to_list() if nested else self.values.numpy().tolist())

    def numpy(self) -> np.ndarray:
        """An array of arrays, or one array if the rows are alike."""
        values = self.values.numpy()
        rows = self._nested(values)
        if len(set(map(len, rows))) <= 1:
            return values.reshape(len(rows), len(rows[0]) if rows else 0, *values.shape[1:])
        return np.fromiter(rows, object, len(rows))

    def eval(self, feed_dict: Mapping[Any, object] | None = None, session: Session | None = None) -> Any:
        return (session or default_session()).run(self, feed_dict)

    def __iter__(self) -> Iterator[Any]:
        return (self[index] for index in range(self.shape.sizes[0]))

    def _row(self, index: Int) -> Any:
        return self[index]

    def _components(self) -> list[Tensor]:
        return [self.flat_values, *self.nested_row_splits]

    def _rebuilt(self, components: Sequence[Tensor]) -> RaggedTensor:
        flat, splits, *inner = components
        return RaggedTensor(self.values._rebuilt([flat, *inner]) if inner else flat, splits, uniform=self._uniform)

    def _type_spec(self) -> RaggedTensorSpec:
        return RaggedTensorSpec(self.shape, self.dtype, self.ragged_rank, self.row_splits.dtype)

    def __bool__(self) -> bool:
        raise TypeError("A RaggedTensor may not be used as a boolean.")

    def __repr__(self) -> str:
        if not isinstance(self.flat_values, ValueTensor):
            return f"tf.RaggedTensor(values={self.values}, row_splits={self.row_splits})"
        return f"<tf.RaggedTensor {_text(self.numpy())}>"

    if TYPE_CHECKING:  # `bind_operators`, `_indexing` and `_elementwise` bind these

        def __add__(self, other: TensorLike) -> RaggedTensor: ...
        def __neg__(self) -> RaggedTensor: ...

        __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = __rtruediv__ = __add__
        __floordiv__ = __mod__ = __pow__ = __and__ = __or__ = __lt__ = __le__ = __gt__ = __ge__ = __add__
        __abs__ = __invert__ = __neg__

        def __getitem__(self, key: object) -> Any: ...
        def _without_version(
            self, function: Callable[..., Tree], declared: Op | None, values: list[object]
        ) -> Tree: ...


def _text(x: object) -> str:
    if isinstance(x, np.ndarray):
        return np.array2string(x, separator=", ", formatter={"all": _text}) if x.size else "[]"
    return str(x)


bind_operators(RaggedTensor, indexing=False)
bind_equality(RaggedTensor)
RaggedTensor.__hash__ = object.__hash__  # type: ignore[method-assign]


class RaggedTensorSpec(CompositeSpec):
    """A ragged tensor's shape and dtype, and how many of its axes are partitioned. With none, it is a dense tensor."""

    def __init__(
        self, shape: Ints = None, dtype: DTypeLike = dtypes.float32, ragged_rank: int | None = None,
        row_splits_dtype: DTypeLike = dtypes.int64, flat_values_spec: TensorSpec | None = None,
    ) -> None:  # fmt: skip
        self.shape, self.flat_values_spec = TensorShape(shape), flat_values_spec
        self.dtype = dtypes.as_dtype(dtype) if flat_values_spec is None else flat_values_spec.dtype
        self.row_splits_dtype = dtypes.as_dtype(row_splits_dtype)
        if ragged_rank is None and self.shape.rank is None:
            raise ValueError("Must specify ragged_rank or a shape with a known rank.")
        self.ragged_rank = self.shape.rank - 1 if ragged_rank is None else ragged_rank
        if self.shape.rank is not None and self.ragged_rank >= self.shape.rank:
            raise ValueError(f"The ragged_rank, {ragged_rank}, must be less than the rank of {self.shape}.")
        self.template = self._level(self.shape, self.ragged_rank)

    def _level(self, shape: TensorShape, depth: int) -> TensorSpec | RaggedTensor:
        if not depth:
            return TensorSpec(shape, self.dtype)
        count, length = (shape.sizes or (None, None))[:2]
        splits: Any = TensorSpec([None if count is None else count + 1], self.row_splits_dtype)
        return RaggedTensor(self._level(TensorShape([None]) + shape[2:], depth - 1), splits, uniform=length)

    @property
    def value_type(self) -> type:
        return RaggedTensor if self.ragged_rank else Tensor

    def _with_shape(self, shape: TensorShape) -> RaggedTensorSpec:
        """An axis that is added or taken away is the outermost."""
        added = 0 if shape.rank is None else shape.rank - self.shape.rank
        return RaggedTensorSpec(shape, self.dtype, self.ragged_rank + added, self.row_splits_dtype)

    def _batch_depth(self) -> int:
        return max([self.ragged_rank, *(axis for axis, size in enumerate(self.shape.sizes or ()) if size is None)]) + 1

    def _as_row(self, value: TensorLike) -> list[Tensor]:
        x = with_partitions(as_rows(value), self._batch_depth() - 1, self.row_splits_dtype)
        inner = x.nested_row_lengths() if isinstance(x, RaggedTensor) else ()
        return [flat_of(x), count_rows(x, self.row_splits_dtype)[None], *inner]

    def _from_rows(self, parts: list[Tensor]) -> RaggedTensor:
        batch = RaggedTensor.from_nested_row_lengths(parts[0], parts[1:], validate=False)
        for level, size in zip(batch._levels, self.shape.sizes or (), strict=False):
            level._uniform = size
        return batch

    def __repr__(self) -> str:
        return f"RaggedTensorSpec({self.shape!r}, {self.dtype!r}, {self.ragged_rank}, {self.row_splits_dtype!r})"
