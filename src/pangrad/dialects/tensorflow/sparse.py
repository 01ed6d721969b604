"""`tf.sparse`."""

from __future__ import annotations

from typing import Any

import numpy as np

from pangrad import ops
from pangrad.dialects.tensorflow import math, nest
from pangrad.dialects.tensorflow._framework import basics, dtypes
from pangrad.dialects.tensorflow._framework.annotations import TensorLike
from pangrad.dialects.tensorflow._framework.context import default_session
from pangrad.dialects.tensorflow._framework.op import Input, op, public
from pangrad.dialects.tensorflow._framework.shapes import TensorShape, TensorSpec
from pangrad.dialects.tensorflow._framework.symbolic import get_static_value
from pangrad.dialects.tensorflow._framework.tensor import Tensor, from_array
from pangrad.dialects.tensorflow._ops import arrays, indexing, linalg, scattering
from pangrad.dialects.tensorflow.errors import InvalidArgumentError

__all__ = ["SparseTensor", "from_dense", "reorder", "sparse_dense_matmul", "to_dense"]


class SparseTensor(nest.Composite):
    """A tensor of `dense_shape` that is 0 except for `values`, each at its row of `indices`."""

    def __init__(self, indices: TensorLike, values: TensorLike, dense_shape: TensorLike) -> None:
        self.indices, self.dense_shape = (basics.convert_to_tensor(x, dtypes.int64) for x in (indices, dense_shape))
        self.values = basics.convert_to_tensor(values)
        wanted = self.values.shape.with_rank(1).concatenate(self.dense_shape.shape.with_rank(1))
        if not self.indices.shape.is_compatible_with(wanted):
            raise ValueError(
                f"The indices must have a row for each value, in shape {wanted}, not {self.indices.shape}."
            )

    @property
    def dtype(self) -> Any:
        return self.values.dtype

    @property
    def shape(self) -> TensorShape:
        known = get_static_value(self.dense_shape, partial=True)
        return TensorShape([None] * self.dense_shape.shape.sizes[0] if known is None else list(known))

    def get_shape(self) -> TensorShape:
        return self.shape

    def eval(self, feed_dict: Any = None, session: Any = None) -> Any:
        return (session or default_session()).run(self, feed_dict)

    def with_values(self, new_values: TensorLike) -> SparseTensor:
        return SparseTensor(self.indices, new_values, self.dense_shape)

    def _components(self) -> Any:
        return [self.indices, self.values, self.dense_shape]

    def _rebuilt(self, components: Any) -> SparseTensor:
        rebuilt = object.__new__(SparseTensor)
        rebuilt.indices, rebuilt.values, rebuilt.dense_shape = components
        return rebuilt

    def __repr__(self) -> str:
        return f"SparseTensor(indices={self.indices!s}, values={self.values!s}, dense_shape={self.dense_shape!s})"


@op("SparseOrder", result=lambda indices: TensorSpec(indices.shape[:1], dtypes.int64), runs="on host")
def _order(indices: Input) -> Any:
    return from_array(np.lexsort(indices._peek().T[::-1]), dtypes.int64)


@op("SparseValidate", result=lambda indices: indices, runs="on host")
def _distinct(indices: Input) -> Any:
    rows = indices._peek()[_order(indices)._peek()] if ops.size(indices) else np.empty((0, 1))
    if (repeated := (rows[1:] == rows[:-1]).all(1)).any():
        raise InvalidArgumentError(f"The index {rows[repeated.argmax()].tolist()} is repeated.")
    return indices


@public
def to_dense(
    sp_input: SparseTensor,
    default_value: TensorLike | None = None,
    validate_indices: bool = True,
    name: str | None = None,
) -> Tensor:
    """An ordinary tensor, with `default_value` or 0 where the sparse one has nothing."""
    sp_input = SparseTensor(*sp_input) if isinstance(sp_input, tuple) else sp_input  # as a session gives it
    fill = arrays.zeros([], sp_input.dtype) if default_value is None else default_value
    blank = arrays.fill(sp_input.dense_shape, basics.convert_to_tensor(fill, sp_input.dtype))
    indices = _distinct(sp_input.indices) if validate_indices else sp_input.indices
    return scattering.tensor_scatter_nd_update(blank, indices, sp_input.values, name)


@public
def from_dense(tensor: TensorLike, name: str | None = None) -> SparseTensor:
    """The elements that are not zero, as a SparseTensor."""
    indices = indexing.where(math.not_equal(tensor, arrays.zeros_like(tensor)))
    return SparseTensor(indices, indexing.gather_nd(tensor, indices), arrays.shape(tensor, dtypes.int64))


@public
def reorder(sp_input: SparseTensor, name: str | None = None) -> SparseTensor:
    """With its indices in the order of rows."""
    order = _order(sp_input.indices)
    indices, values = (indexing.gather(x, order) for x in (sp_input.indices, sp_input.values))
    return SparseTensor(indices, values, sp_input.dense_shape)


@public
def sparse_dense_matmul(
    sp_a: SparseTensor, b: TensorLike, adjoint_a: bool = False, adjoint_b: bool = False, name: str | None = None
) -> Tensor:
    """The matrix product of a sparse and a dense matrix."""
    b = linalg.adjoint(b) if adjoint_b else basics.convert_to_tensor(b)
    if adjoint_a:
        sp_a = SparseTensor(sp_a.indices[:, ::-1], math.conj(sp_a.values), sp_a.dense_shape[::-1])
    if not sp_a.shape[1:].is_compatible_with(b.shape[:1]):
        raise InvalidArgumentError(f"Cannot multiply matrices of shapes {sp_a.shape} and {b.shape}.")
    terms = sp_a.values[:, None] * indexing.gather(b, sp_a.indices[:, 1])
    return math.unsorted_segment_sum(terms, sp_a.indices[:, 0], sp_a.dense_shape[0], name)
