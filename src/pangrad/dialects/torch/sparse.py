"""Sparse tensors in coordinate format: enough to build adjacency matrices and multiply by them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Self

from pangrad import ops
from pangrad.core.dispatch import apply
from pangrad.core.errors import ShapeError
from pangrad.core.host import peek
from pangrad.core.shapes import as_shape, resolve_axes
from pangrad.dialects.kit import public, unsupported_attribute
from pangrad.dialects.torch import _public, _types
from pangrad.dialects.torch._arguments import Dims, Number
from pangrad.dialects.torch._from_data import as_tensor
from pangrad.dialects.torch._placement import DeviceLike
from pangrad.dialects.torch._printing import values_text, with_notes
from pangrad.dialects.torch._tensor import Tensor
from pangrad.ops.gathering import EmbeddingGrad

__all__ = ["FloatTensor", "addmm", "mm", "sum"]


class SparseTensor:
    """Coordinates and values, in two dense tensors. Values at the same coordinates add up."""

    is_sparse, layout = True, _types.sparse_coo

    def __init__(self, indices: Tensor, values: Tensor, shape: Any, coalesced: bool = False) -> None:
        self._places, self._entries, self._coalesced = indices, values, coalesced
        self.shape, self.dtype, self.ndim = _types.Size(shape), values.dtype, len(shape)
        self.device, self.is_cuda = values.device, values.is_cuda

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            raise unsupported_attribute(self, name)

    def _with(self, values: Tensor) -> SparseTensor:
        return SparseTensor(self._places.to(values.device), values, self.shape, self._coalesced)

    @property
    def requires_grad(self) -> bool:
        return self._entries.requires_grad

    def size(self, dim: int | None = None) -> Any:
        return self.shape if dim is None else self.shape[dim]

    def dim(self) -> int:
        return self.ndim

    def _nnz(self) -> int:
        return len(self._entries)

    def _indices(self) -> Tensor:
        return self._places

    def _values(self) -> Tensor:
        return self._entries

    def indices(self) -> Tensor:
        return self._require_coalesced()._places

    def values(self) -> Tensor:
        return self._require_coalesced()._entries

    def _require_coalesced(self) -> Self:
        if not self._coalesced:
            raise RuntimeError("This sparse tensor may hold coordinates twice; call coalesce() first.")
        return self

    def is_coalesced(self) -> bool:
        return self._coalesced

    def coalesce(self) -> SparseTensor:
        if self._coalesced:
            return self
        places, members = self._places.unique(return_inverse=True, dim=1)
        totals = self._entries.new_zeros(places.size(1), *self._entries.shape[1:])
        return SparseTensor(places, totals.index_add(0, members, self._entries), self.shape, True)

    def to_dense(self) -> Tensor:
        return ops.scatter(self._entries.new_zeros(self.shape), self._places.unbind(), self._entries, mode="add")

    def to_sparse(self) -> Self:
        return self

    def to(self, *args: Any, **kwargs: Any) -> SparseTensor:
        return self._with(self._entries.to(*args, **kwargs))

    def cpu(self) -> SparseTensor:
        return self._with(self._entries.cpu())

    def cuda(self, device: Any = None, non_blocking: bool = False) -> SparseTensor:
        return self._with(self._entries.cuda(device, non_blocking))

    def float(self) -> SparseTensor:
        return self._with(self._entries.float())

    def double(self) -> SparseTensor:
        return self._with(self._entries.double())

    def detach(self) -> SparseTensor:
        return self._with(self._entries.detach())

    def clone(self) -> SparseTensor:
        return self._with(self._entries.clone())

    def transpose(self, dim0: int, dim1: int) -> SparseTensor:
        order = list(range(self.ndim))
        order[dim0], order[dim1] = order[dim1], order[dim0]
        return SparseTensor(self._places[order], self._entries, [self.shape[axis] for axis in order])

    def t(self) -> SparseTensor:
        return self.transpose(0, -1)

    T = property(t)

    def sum(self, dim: Any = None) -> Any:
        summed = resolve_axes(dim, self.ndim)
        kept = [axis for axis in range(self.ndim) if axis not in summed]
        if not kept:
            return self._entries.sum()
        return SparseTensor(self._places[kept], self._entries, [self.shape[axis] for axis in kept]).coalesce()

    def __matmul__(self, other: Any) -> Any:
        if other.is_sparse:
            return (self @ other.to_dense()).to_sparse()
        if self.ndim != 2 or other.ndim not in (1, 2) or self.shape[1] != len(other):
            raise ShapeError(f"Can't multiply a sparse {tuple(self.shape)} by a dense {tuple(other.shape)}.")
        rows, columns = self._places
        terms = ops.embedding(other, columns) * self._entries.reshape(-1, *[1] * (other.ndim - 1))
        return apply(EmbeddingGrad, (terms, rows), (self.shape[0],))  # adds up the terms of each row

    mm = matmul = __matmul__

    def __rmatmul__(self, other: Tensor) -> Any:
        return (self.t() @ other.t()).t()

    def __add__(self, other: Any) -> Any:
        if not other.is_sparse:
            return other + self.to_dense()
        if other.shape != self.shape:
            raise ShapeError(f"Can't add sparse tensors of shapes {tuple(self.shape)} and {tuple(other.shape)}.")
        places = ops.concat([self._places, other._places], axis=1)
        return SparseTensor(places, ops.concat([self._entries, other._entries]), self.shape).coalesce()

    def __mul__(self, other: Any) -> SparseTensor:
        if getattr(other, "ndim", 0):
            other = other.to_dense().expand(self.shape)[self._places.unbind()]
        return self._with(self._entries * other)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> SparseTensor:
        return self * -1

    def __sub__(self, other: Any) -> Any:
        return self + -other

    def __rsub__(self, other: Any) -> Any:
        return -self + other

    def __truediv__(self, other: Any) -> SparseTensor:
        return self._with(self._entries / other) if not getattr(other, "ndim", 0) else self * (1 / other)

    def __repr__(self) -> str:
        parts = [
            f"{label}{values_text(peek(x), len(label) + 7)})"
            for label, x in (("indices=tensor(", self._places), ("values=tensor(", self._entries))
        ]
        dtype = [f"dtype={self.dtype}"] * (str(self.dtype) not in ("torch.float32", "torch.int64", "torch.bool"))
        device = [f"device='{self.device}'"] * self.is_cuda
        notes = [*device, f"size={tuple(self.shape)}", f"nnz={self._nnz()}", *dtype, f"layout={self.layout}"]
        return with_notes("tensor(" + ",\n       ".join(parts), notes, 7, own_line=True)


@_public.public(hints=("check_invariants",))
def sparse_coo_tensor(
    indices: Any,
    values: Any,
    size: Dims = None,
    *,
    dtype: _types.DTypeLike = None,
    device: DeviceLike = None,
    check_invariants: bool | None = None,
) -> SparseTensor:
    """A sparse tensor with `values` at `indices`, which has a row for each axis."""
    entries = as_tensor(values, dtype, device)
    places = as_tensor(indices, device=entries.device).long()
    if places.ndim != 2 or entries.shape != places.shape[1:]:
        raise ShapeError(
            f"Expected indices (axes, n) and values (n,), not {ops.shape(places)} and {ops.shape(entries)}."
        )
    listed = peek(places)
    needed = listed.max(1, initial=-1) + 1
    shape = tuple(needed.tolist()) if size is None else as_shape(size)
    if len(shape) != len(needed) or (needed > shape).any() or listed.min(initial=0) < 0:
        raise ShapeError(f"Indices must lie inside the shape {shape}, but reach {tuple((needed - 1).tolist())}.")
    return SparseTensor(places, entries, shape)


@_public.public.method()
def to_sparse(self: Tensor) -> SparseTensor:
    """The elements that aren't zero, with their coordinates."""
    places = ops.stack(ops.nonzero(self))
    return SparseTensor(places, self[places.unbind()], self.shape, True)


@_public.public.method()
def to_dense(self: Tensor) -> Tensor:
    """This tensor, which is dense already."""
    return self


to_sparse_coo = _public.public.alias("to_sparse_coo", to_sparse)
FloatTensor = _public.public.reporting("torch.sparse").alias("FloatTensor", sparse_coo_tensor)
Matrix = Tensor | SparseTensor


@public
def mm(mat1: Any, mat2: Matrix) -> Matrix:
    """The product of two matrices, of which either may be sparse."""
    return mat1 @ mat2


@public
def addmm(mat: Tensor, mat1: Any, mat2: Matrix, *, beta: Number = 1.0, alpha: Number = 1.0) -> Tensor:
    """`beta * mat + alpha * mm(mat1, mat2)`."""
    product = alpha * (mat1 @ mat2)
    return beta * mat + product if beta else product  # then even a NaN in `mat` is left out


@public
def sum(input: SparseTensor, dim: Dims = None) -> Matrix:
    """The sum over some axes, which is sparse, or over all."""
    return input.sum(dim)
