"""What `tf.shape` gives for a ragged tensor, and the ops that take it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.annotations import DTypeLike, Int, Ints, TensorLike
from pangrad.dialects.tensorflow._framework.overriding import Overriding
from pangrad.dialects.tensorflow._framework.symbolic import get_static_value
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._ops import arrays
from pangrad.dialects.tensorflow.ragged import _rows
from pangrad.dialects.tensorflow.ragged._elementwise import broadcast
from pangrad.dialects.tensorflow.ragged._tensor import MaybeRagged, RaggedTensor, as_rows, flat_of, with_partitions


class RowPartition:
    """How a number of values is divided into rows."""

    def __init__(self, rows: RaggedTensor) -> None:
        self._rows = rows  # over values that have no elements

    @classmethod
    def from_row_splits(cls, row_splits: TensorLike, validate: bool = True) -> RowPartition:
        splits = _rows.as_indices(row_splits)
        return cls(RaggedTensor.from_row_splits(arrays.zeros([splits[-1], 0]), splits, validate=validate))

    @classmethod
    def from_row_lengths(cls, row_lengths: TensorLike, validate: bool = True) -> RowPartition:
        return cls.from_row_splits(_rows.splits_of(_rows.as_indices(row_lengths)), validate)

    @classmethod
    def from_value_rowids(cls, value_rowids: TensorLike, nrows: Int = None, validate: bool = True) -> RowPartition:
        return cls.from_row_splits(_rows.segment_ids_to_row_splits(value_rowids, nrows), validate)

    @classmethod
    def from_uniform_row_length(cls, uniform_row_length: Int, nvals: Int = None, nrows: Int = None) -> RowPartition:
        values = arrays.zeros([uniform_row_length * nrows if nvals is None else nvals, 0])
        return cls(RaggedTensor.from_uniform_row_length(values, uniform_row_length, nrows))

    def row_splits(self) -> Tensor:
        return self._rows.row_splits

    def row_lengths(self) -> Tensor:
        return self._rows.row_lengths()

    def value_rowids(self) -> Tensor:
        return self._rows.value_rowids()

    def nrows(self) -> Tensor:
        return self._rows.nrows()

    def nvals(self) -> Tensor:
        return self._rows.row_splits[-1]

    def uniform_row_length(self) -> Tensor | None:
        return self._rows.uniform_row_length

    def is_uniform(self) -> bool:
        return self._rows._uniform is not None

    def __repr__(self) -> str:
        return f"tf.RowPartition(row_splits={self.row_splits().numpy()})"


class DynamicRaggedShape(Overriding):
    """The lengths of all rows of a ragged tensor, and the shape of its flat values."""

    def __init__(
        self, row_partitions: Sequence[RowPartition], inner_shape: Ints, dtype: DTypeLike | None = None
    ) -> None:
        self.row_partitions = tuple(row_partitions)
        self.inner_shape = arrays.cast(inner_shape, dtype or dtypes.int64)
        self.dtype, self.num_row_partitions = self.inner_shape.dtype, len(self.row_partitions)
        self.inner_rank = self.inner_shape.shape.sizes[0]
        self.rank = self.num_row_partitions + self.inner_rank

    @classmethod
    def from_tensor(cls, t: TensorLike, dtype: DTypeLike | None = None) -> DynamicRaggedShape:
        x = as_rows(t)
        x = x.with_row_splits_dtype(dtype) if dtype and isinstance(x, RaggedTensor) else x
        levels = x._levels if isinstance(x, RaggedTensor) else []
        return cls([RowPartition(level) for level in levels], arrays.shape(flat_of(x)), dtype)

    @classmethod
    def from_lengths(
        cls, lengths: Sequence[Any], num_row_partitions: int | None = None, dtype: DTypeLike = dtypes.int64
    ) -> DynamicRaggedShape:
        """From a size for each even axis, and a tuple of the rows' lengths for each ragged one."""
        ragged = [axis for axis, size in enumerate(lengths) if isinstance(size, list | tuple)]
        depth, count, partitions = max([*ragged, num_row_partitions or 0]), lengths[0], []
        for size in lengths[1 : depth + 1]:
            even = isinstance(size, int)
            if not even and len(size) != count:
                raise ValueError(f"Expected the lengths of {count} rows, not {size}.")
            partitions.append(
                RowPartition.from_uniform_row_length(size, nrows=count) if even else RowPartition.from_row_lengths(size)
            )
            count = size * count if even else sum(size)
        return cls(partitions, [count, *lengths[depth + 1 :]], dtype)

    def _around(self, flat: MaybeRagged) -> MaybeRagged:
        for partition in reversed(self.row_partitions):
            flat = partition._rows.with_values(flat)
        return flat

    def _hollow(self) -> MaybeRagged:
        """A tensor of this shape, with one more axis that leaves it no elements."""
        return self._around(arrays.zeros(arrays.concat([self.inner_shape, [0]], 0)))

    def _components(self) -> MaybeRagged:
        return self._hollow()

    def _rebuilt(self, components: MaybeRagged) -> DynamicRaggedShape:
        levels = components._levels if isinstance(components, RaggedTensor) else []
        return DynamicRaggedShape(list(map(RowPartition, levels)), arrays.shape(flat_of(components))[:-1], self.dtype)

    def is_uniform(self, axis: int) -> bool:
        return not 0 < axis <= self.num_row_partitions or self.row_partitions[axis - 1].is_uniform()

    def static_lengths(self, ragged_lengths: bool = True) -> list[int | tuple[int, ...] | None]:
        def lengths(axis: int) -> int | tuple[int, ...] | None:
            known = get_static_value(
                self[axis] if self.is_uniform(axis) else self.row_partitions[axis - 1].row_lengths()
            )
            if known is None or (known.ndim and not ragged_lengths):
                return None
            return tuple(known.tolist()) if known.ndim else int(known)

        return [lengths(axis) for axis in range(self.rank)]

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            axes = range(self.rank)[index]
            if all(map(self.is_uniform, axes)):
                return DynamicRaggedShape([], [self[axis] for axis in axes], self.dtype)
            if axes.start or axes.step != 1:
                raise ValueError("A slice that holds a ragged axis must start at the first.")
            kept = self.row_partitions[: axes.stop - 1]
            whole = len(kept) == self.num_row_partitions
            inner = self.inner_shape[: axes.stop - len(kept)] if whole else [kept[-1].nvals()]
            return DynamicRaggedShape(kept, inner, self.dtype)
        axis = range(self.rank)[index]
        if not self.is_uniform(axis):
            raise ValueError(f"Index {index} is not uniform")
        if axis > self.num_row_partitions or not self.row_partitions:
            return self.inner_shape[axis - self.num_row_partitions]
        size = self.row_partitions[axis - 1].uniform_row_length() if axis else self.row_partitions[0].nrows()
        return arrays.cast(size, self.dtype)

    def __repr__(self) -> str:
        return f"<DynamicRaggedShape lengths={self.static_lengths()} num_row_partitions={self.num_row_partitions}>"


@RaggedTensor._version_of(arrays.shape)
def _shape(x: RaggedTensor, out_type: DTypeLike | None) -> DynamicRaggedShape:
    return DynamicRaggedShape.from_tensor(x, out_type or dtypes.int32)


@DynamicRaggedShape._version_of(arrays.zeros)
def _zeros(shape: DynamicRaggedShape, dtype: DTypeLike, _layout: None = None) -> MaybeRagged:
    return shape._around(arrays.zeros(shape.inner_shape, dtype))


@DynamicRaggedShape._version_of(arrays.ones)
def _ones(shape: DynamicRaggedShape, dtype: DTypeLike, _layout: None) -> MaybeRagged:
    return shape._around(arrays.ones(shape.inner_shape, dtype))


@DynamicRaggedShape._version_of(arrays.fill)
def _fill(shape: DynamicRaggedShape, value: TensorLike, _layout: None) -> MaybeRagged:
    return shape._around(arrays.fill(shape.inner_shape, value))


@DynamicRaggedShape._version_of(arrays.reshape)
@RaggedTensor._version_of(arrays.reshape)
def _reshape(x: MaybeRagged, shape: DynamicRaggedShape | Ints) -> MaybeRagged:
    if isinstance(shape, DynamicRaggedShape):
        return shape._around(arrays.reshape(flat_of(x), shape.inner_shape))
    return arrays.reshape(flat_of(x), shape)


@DynamicRaggedShape._version_of(arrays.broadcast_to)
@RaggedTensor._version_of(arrays.broadcast_to)
def _broadcast_to(x: TensorLike, shape: DynamicRaggedShape | Ints) -> MaybeRagged:
    shape = shape if isinstance(shape, DynamicRaggedShape) else DynamicRaggedShape([], shape)
    spread, like = broadcast([as_rows(x), with_partitions(_zeros(shape, dtypes.bool), 1)])
    return spread.with_flat_values(arrays.broadcast_to(spread.flat_values, arrays.shape(like.flat_values)))


@DynamicRaggedShape._version_of(arrays.broadcast_dynamic_shape)
def _broadcast_shapes(first: DynamicRaggedShape | Ints, second: DynamicRaggedShape | Ints) -> DynamicRaggedShape:
    shapes = [x if isinstance(x, DynamicRaggedShape) else DynamicRaggedShape([], x) for x in (first, second)]
    return DynamicRaggedShape.from_tensor(_zeros(shapes[0], dtypes.bool) | _zeros(shapes[1], dtypes.bool))
