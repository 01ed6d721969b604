"""Sparse tensors, their specs, and conversions to and from dense ones."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pangrad.core.trees import Tree
from pangrad.dialects.tensorflow import math
from pangrad.dialects.tensorflow._framework import basics, dtypes
from pangrad.dialects.tensorflow._framework.annotations import DTypeLike, Input, Ints, TensorLike
from pangrad.dialects.tensorflow._framework.context import default_session
from pangrad.dialects.tensorflow._framework.graph import Graph
from pangrad.dialects.tensorflow._framework.op import Op, op, public
from pangrad.dialects.tensorflow._framework.overriding import Overriding
from pangrad.dialects.tensorflow._framework.shapes import CompositeSpec, TensorShape, TensorSpec
from pangrad.dialects.tensorflow._framework.symbolic import Operation, get_static_value
from pangrad.dialects.tensorflow._framework.tensor import Tensor, from_array
from pangrad.dialects.tensorflow._ops import arrays, indexing, scattering
from pangrad.dialects.tensorflow.errors import InvalidArgumentError

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._sessions.session import Session

_KEEPING_ZEROS = (math.abs, math.erf, math.negative, math.sign, math.sqrt, math.square, math.tanh)


class SparseTensor(Overriding):
    """A tensor of `dense_shape` that is 0 except for `values`, each at its row of `indices`."""

    _declared_shape = TensorShape(None)  # what a graph knows besides the values of `dense_shape`

    def __init__(self, indices: TensorLike, values: TensorLike, dense_shape: TensorLike) -> None:
        self.indices, self.dense_shape = (basics.convert_to_tensor(x, dtypes.int64) for x in (indices, dense_shape))
        self.values = basics.convert_to_tensor(values)
        wanted = self.values.shape.with_rank(1).concatenate(self.dense_shape.shape.with_rank(1))
        if not self.indices.shape.is_compatible_with(wanted):
            raise ValueError(
                f"The indices must have a row for each value, in shape {wanted}, not {self.indices.shape}."
            )

    @classmethod
    def from_value(cls, sparse_tensor_value: Any) -> SparseTensor:
        return cls(sparse_tensor_value.indices, sparse_tensor_value.values, sparse_tensor_value.dense_shape)

    @property
    def dtype(self) -> dtypes.DType:
        return self.values.dtype

    @property
    def graph(self) -> Graph:
        return self.values.graph

    @property
    def op(self) -> Operation:
        return self.values.op

    @property
    def shape(self) -> TensorShape:
        known = None if isinstance(self.dense_shape, TensorSpec) else get_static_value(self.dense_shape, partial=True)
        rank = self.dense_shape.shape.num_elements()
        sizes = list(known) if known is not None else None if rank is None else [None] * rank
        return self._declared_shape.merge_with(sizes)

    def get_shape(self) -> TensorShape:
        return self.shape

    def set_shape(self, shape: Ints) -> None:
        self._declared_shape = self.shape.merge_with(shape)

    def eval(self, feed_dict: Mapping[Any, object] | None = None, session: Session | None = None) -> Any:
        return (session or default_session()).run(self, feed_dict)

    def with_values(self, new_values: TensorLike) -> SparseTensor:
        return self._keeping(self.indices, new_values)

    def _keeping(self, indices: TensorLike, values: TensorLike) -> SparseTensor:
        """Other elements in the same shape."""
        result = SparseTensor(indices, values, self.dense_shape)
        result._declared_shape = self._declared_shape
        return result

    def _row(self, index: TensorLike) -> SparseTensor:
        inside = math.equal(self.indices[:, 0], arrays.cast(index, dtypes.int64))
        indices, values = (indexing.boolean_mask(x, inside) for x in (self.indices[:, 1:], self.values))
        return SparseTensor(indices, values, self.dense_shape[1:])

    def _components(self) -> list[Tensor]:
        return [self.indices, self.values, self.dense_shape]

    def _rebuilt(self, components: Sequence[Tensor]) -> SparseTensor:
        rebuilt = object.__new__(SparseTensor)
        rebuilt.indices, rebuilt.values, rebuilt.dense_shape = components
        if isinstance(self.dense_shape, TensorSpec):  # a branch or a loop may give another shape, but a spec holds
            rebuilt._declared_shape = self._declared_shape
        return rebuilt

    def _type_spec(self) -> SparseTensorSpec:
        return SparseTensorSpec(self.shape, self.dtype)

    def _without_version(self, function: Callable[..., Tree], declared: Op | None, values: list[object]) -> Tree:
        if function in _KEEPING_ZEROS:
            return self.with_values(function(self.values))
        return super()._without_version(function, declared, values)

    def _facing(self, dense: TensorLike) -> Tensor:
        """The elements of a dense tensor, broadcast, at the places of the values."""
        dense = basics.convert_to_tensor(dense, self.dtype)
        if dense.shape.rank == 0:
            return dense
        return indexing.gather_nd(arrays.broadcast_to(dense, self.dense_shape), self.indices)

    def __mul__(self, other: TensorLike) -> SparseTensor:
        return self.with_values(self.values * self._facing(other))

    __rmul__ = __mul__

    def __truediv__(self, other: TensorLike) -> SparseTensor:
        return self.with_values(self.values / self._facing(other))

    def __repr__(self) -> str:
        return f"SparseTensor(indices={self.indices!s}, values={self.values!s}, dense_shape={self.dense_shape!s})"


class SparseTensorSpec(CompositeSpec):
    """A sparse tensor's shape and dtype."""

    value_type = SparseTensor

    def __init__(self, shape: Ints = None, dtype: DTypeLike = dtypes.float32) -> None:
        self.shape, self.dtype = TensorShape(shape), dtypes.as_dtype(dtype)
        rank, template = self.shape.rank, object.__new__(SparseTensor)
        parts = TensorSpec([None, rank], dtypes.int64), TensorSpec([None], dtype), TensorSpec([rank], dtypes.int64)
        vars(template).update(zip(("indices", "values", "dense_shape"), parts, strict=True))
        template._declared_shape = self.shape
        self.template = template

    def _with_shape(self, shape: TensorShape) -> SparseTensorSpec:
        return SparseTensorSpec(shape, self.dtype)

    def _as_row(self, value: SparseTensor) -> list[Tensor]:
        return [value.indices, value.values, value.dense_shape[None], arrays.shape(value.values)]

    def _from_rows(self, parts: list[Tensor]) -> SparseTensor:
        indices, values, shapes, counts = parts
        count = arrays.shape(counts, dtypes.int64)
        rows = arrays.repeat(arrays.range(count[0]), counts, 0)[:, None]
        return SparseTensor(
            arrays.concat([rows, indices], 1), values, arrays.concat([count, math.reduce_max(shapes, 0)], 0)
        )

    def __repr__(self) -> str:
        return f"SparseTensorSpec({self.shape!r}, {self.dtype!r})"


def as_sparse(x: object) -> SparseTensor:
    """A session's value is taken too."""
    if isinstance(x, tuple):
        return SparseTensor(*x)
    if not isinstance(x, SparseTensor):
        raise TypeError(f"Input must be a SparseTensor, not a {type(x).__name__}.")
    return x


@SparseTensor._version_of(arrays.shape)
def _shape(x: SparseTensor, out_type: DTypeLike | None) -> Tensor:
    return arrays.cast(x.dense_shape, out_type or dtypes.int32)


@SparseTensor._version_of(arrays.size)
def _size(x: SparseTensor, out_type: DTypeLike | None) -> Tensor:
    return math.reduce_prod(_shape(x, out_type))


@SparseTensor._version_of(arrays.rank)
def _rank(x: SparseTensor) -> Tensor:
    return arrays.size(x.dense_shape)


@op("SparseOrder", result=lambda indices: TensorSpec(indices.shape[:1], dtypes.int64), runs="on host")
def order_of(indices: Input) -> Tensor:
    return from_array(np.lexsort(indices._peek().T[::-1]), dtypes.int64)


def _group_specs(indices: Tensor) -> tuple[TensorSpec, TensorSpec]:
    return TensorSpec([None, indices.shape[1]], dtypes.int64), TensorSpec(indices.shape[:1], dtypes.int64)


@op("SparseGroups", result=_group_specs, runs="on host")
def grouped(indices: Input) -> tuple[Tensor, Tensor]:
    """The distinct rows in order, and the place of each row among them."""
    distinct, places = np.unique(indices._peek(), axis=0, return_inverse=True)
    return from_array(distinct, dtypes.int64), from_array(places.reshape(-1), dtypes.int64)


@op("SparseValidate", result=lambda indices: indices, runs="on host")
def _distinct(indices: Input) -> Tensor:
    rows = indices._peek()[order_of(indices)._peek()] if indices._peek().size else np.empty((0, 1))
    if (repeated := (rows[1:] == rows[:-1]).all(1)).any():
        raise InvalidArgumentError(f"The index {rows[repeated.argmax()].tolist()} is repeated.")
    return indices


@public
def to_dense(
    sp_input: SparseTensor, default_value: TensorLike | None = None, validate_indices: bool = True,
    name: str | None = None,
) -> Tensor:  # fmt: skip
    """An ordinary tensor, with `default_value` or 0 where the sparse one has nothing."""
    sp_input = as_sparse(sp_input)
    fill = arrays.zeros([], sp_input.dtype) if default_value is None else default_value
    blank = arrays.fill(sp_input.dense_shape, basics.convert_to_tensor(fill, sp_input.dtype))
    indices = _distinct(sp_input.indices) if validate_indices else sp_input.indices
    dense = scattering.tensor_scatter_nd_update(blank, indices, sp_input.values, name)
    dense.set_shape(sp_input.shape)
    return dense


@public
def from_dense(tensor: TensorLike, name: str | None = None) -> SparseTensor:
    """The elements that are not zero, as a SparseTensor."""
    indices = indexing.where(math.not_equal(tensor, arrays.zeros_like(tensor)))
    return SparseTensor(indices, indexing.gather_nd(tensor, indices), arrays.shape(tensor, dtypes.int64))
