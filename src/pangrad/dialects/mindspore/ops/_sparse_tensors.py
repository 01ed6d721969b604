"""Tensors that store only some of their elements."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Sequence
from typing import Self

from pangrad import ops
from pangrad.core.errors import ShapeError
from pangrad.dialects.kit import hints
from pangrad.dialects.mindspore._arguments import Sizes, sizes
from pangrad.dialects.mindspore._declaring import public
from pangrad.dialects.mindspore._tensor import Operand, Tensor, as_tensor, own
from pangrad.dialects.mindspore._types import DTypeLike, Type, int32
from pangrad.dialects.mindspore.ops import _arrays
from pangrad.ops.composites import coordinates, segments, selecting


class Sparse:
    """`values` at the places that `indices` name, in a tensor of zeros."""

    def __init__(self, indices: Tensor, values: Tensor, shape: Sizes) -> None:
        self.indices, self.values, self.shape = as_tensor(indices), as_tensor(values), sizes(shape)
        if self.indices.shape[:1] != self.values.shape[:1]:
            raise ShapeError(f"Indices of shape {self.indices.shape} don't match values of shape {self.values.shape}.")

    def __repr__(self) -> str:
        parts = ", ".join(f"{name}={part!r}" for name, part in vars(self).items() if name != "shape")
        return f"{type(self).__name__}(shape={list(self.shape)}, dtype={self.dtype}, {parts})"

    @property
    def dense_shape(self) -> tuple[int, ...]:
        return self.shape

    @property
    def dtype(self) -> Type:
        return self.values.dtype

    @property
    def size(self) -> int:
        return self.values.size

    @property
    def itemsize(self) -> int:
        return self.values.itemsize

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def _mapped(self, function: Callable[[Tensor], Tensor]) -> Self:
        twin = copy.copy(self)
        twin.values = function(self.values)
        return twin

    def _coordinates(self) -> Tensor:
        return self.indices.reshape(len(self.indices), math.prod(self.indices.shape[1:]))

    def _beside(self, other: Operand) -> Operand:
        """A dense operand's elements at the stored places."""
        if not isinstance(other, Tensor):
            return other
        return coordinates.gather_at(ops.broadcast_to(other, self.shape), self._coordinates())

    def __neg__(self) -> Self:
        return self._mapped(ops.negative)

    def __mul__(self, other: Operand) -> Self:
        return self._mapped(lambda values: values * self._beside(other))

    def __truediv__(self, other: Operand) -> Self:
        return self._mapped(lambda values: values / self._beside(other))

    def abs(self) -> Self:
        """The magnitude of each element."""
        return self._mapped(ops.abs)

    def astype(self, dtype: DTypeLike) -> Self:
        """The values as another type."""
        return self._mapped(lambda values: values.astype(dtype))

    def to_dense(self) -> Tensor:
        """An ordinary tensor. Values at one place add up."""
        return coordinates.scatter_at(_arrays.zeros(self.shape, self.dtype), self._coordinates(), self.values, "add")


class RowTensor(Sparse):
    """Some rows of a tensor, such as those of an embedding's gradient. Optimizers take one in place of a gradient."""

    @hints("row_tensor")
    def __init__(self, indices: Tensor, values: Tensor, shape: Sizes, row_tensor: None = None) -> None:
        super().__init__(indices, values, shape)


class COOTensor(Sparse):
    """A row of coordinates in `indices` for each of the `values`.

    COOTensor(Tensor([[0, 1], [1, 2]]), Tensor([1.0, 2.0]), (3, 4)).to_dense()
    """

    @hints("coo_tensor")
    def __init__(self, indices: Tensor, values: Tensor, shape: Sizes, coo_tensor: None = None) -> None:
        super().__init__(indices, values, shape)

    def __add__(self, other: COOTensor | Tensor) -> COOTensor | Tensor:
        return self.add(other, 0) if isinstance(other, COOTensor) else self.to_dense() + other

    def __sub__(self, other: COOTensor | Tensor) -> COOTensor | Tensor:
        return self + -other

    def add(self, other: COOTensor, thresh: Operand) -> COOTensor:
        """The sum, without the elements whose magnitude is below `thresh`."""
        if other.shape != self.shape:
            raise ShapeError(f"Can't add sparse tensors of shapes {self.shape} and {other.shape}.")
        joined = _arrays.cat([self.indices, other.indices]), _arrays.cat([self.values, other.values])
        total = COOTensor(*joined, self.shape).coalesce()
        kept = abs(total.values) >= thresh
        return COOTensor(total.indices[kept], total.values[kept], self.shape)

    def coalesce(self) -> COOTensor:
        """With the places in order, and the values at each added up."""
        places, members = ops.unique_inverse(selecting.ravel_index(ops.unstack(self.indices, axis=1), self.shape))
        indices = own(ops.stack(selecting.unravel_index(places, self.shape), axis=1)).to(self.indices.dtype)
        return COOTensor(indices, segments.segment_reduce(self.values, members, len(indices)), self.shape)

    def to_csr(self) -> CSRTensor:
        """The same matrix, stored by rows."""
        ordered = self.coalesce()
        rows, columns = ops.unstack(ordered.indices, axis=1)
        starts = ops.searchsorted(rows, _arrays.arange(self.shape[0] + 1, dtype=rows.dtype))
        return CSRTensor(own(starts).to(rows.dtype), ops.copy(columns), ordered.values, self.shape)

    def to_tuple(self) -> tuple[Tensor, Tensor, tuple[int, ...]]:
        """The arguments that would make it."""
        return self.indices, self.values, self.shape


class SparseTensor(COOTensor):
    """MindSpore 1's name for `COOTensor`."""


class CSRTensor(Sparse):
    """A matrix by rows: row `i` has the `values` from `indptr[i]` up to `indptr[i + 1]`, in the columns `indices`."""

    @hints("csr_tensor")
    def __init__(self, indptr: Tensor, indices: Tensor, values: Tensor, shape: Sizes, csr_tensor: None = None) -> None:
        self.indptr = as_tensor(indptr)
        super().__init__(indices, values, shape)
        if self.indptr.shape != (self.shape[0] + 1,):
            raise ShapeError(f"Shape {self.shape} needs {self.shape[0] + 1} places in indptr, not {self.indptr.shape}.")

    def _rows(self) -> Tensor:
        return segments.ids_between(self.indptr, len(self.indices)).to(self.indices.dtype)

    def _coordinates(self) -> Tensor:
        return _arrays.stack([self._rows(), self.indices], 1)

    def __add__(self, other: CSRTensor) -> CSRTensor:
        return self.add(other, 1, 1)

    def __sub__(self, other: CSRTensor) -> CSRTensor:
        return self.add(other, 1, -1)

    def add(self, b: CSRTensor, alpha: Operand, beta: Operand) -> CSRTensor:
        """`alpha * self + beta * b`."""
        return (self * alpha).to_coo().add((b * beta).to_coo(), 0).to_csr()

    def mm(self, matrix: Tensor) -> Tensor:
        """The product with a dense matrix."""
        if len(matrix) != self.shape[1]:
            raise ShapeError(f"Can't multiply a sparse matrix of shape {self.shape} by shape {matrix.shape}.")
        return segments.segment_reduce(self.values[:, None] * matrix[self.indices], self._rows(), self.shape[0])

    mv = mm

    def sum(self, axis: int) -> Tensor:
        """The sums along an axis, which is kept."""
        return self.to_dense().sum(axis, keepdims=True)

    def to_coo(self) -> COOTensor:
        """The same matrix, stored by coordinates."""
        return COOTensor(self._coordinates(), self.values, self.shape)

    def to_tuple(self) -> tuple[Tensor, Tensor, Tensor, tuple[int, ...]]:
        """The arguments that would make it."""
        return self.indptr, self.indices, self.values, self.shape


@public
def dense_to_sparse_coo(tensor: Tensor) -> COOTensor:
    """The elements that are not zero, by coordinates."""
    places = selecting.argwhere(tensor)
    return COOTensor(places.to(int32), coordinates.gather_at(tensor, places), tensor.shape)


@public
def dense_to_sparse_csr(tensor: Tensor) -> CSRTensor:
    """The elements of a matrix that are not zero, by rows."""
    return dense_to_sparse_coo(tensor).to_csr()


@public
def coo_concat(sp_input: Sequence[COOTensor], concat_dim: int = 0) -> COOTensor:
    """The tensors joined along an axis."""
    shape, moved = list(sp_input[0].shape), []
    shape[concat_dim] = 0
    for part in sp_input:
        shift = [size if axis == concat_dim % part.ndim else 0 for axis, size in enumerate(shape)]
        moved.append(part.indices + Tensor(shift, part.indices.dtype))
        shape[concat_dim] += part.shape[concat_dim]
    return COOTensor(_arrays.cat(moved), _arrays.cat([part.values for part in sp_input]), shape).coalesce()


to_coo = public.method(name="to_coo")(dense_to_sparse_coo)
to_csr = public.method(name="to_csr")(dense_to_sparse_csr)
