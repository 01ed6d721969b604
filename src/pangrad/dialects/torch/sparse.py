"""Making sparse tensors, and the functions that only they have."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

from pangrad import ops
from pangrad.core.errors import ShapeError, UnsupportedError
from pangrad.core.host import peek
from pangrad.core.shapes import as_shape
from pangrad.dialects.kit import hints, public
from pangrad.dialects.torch import _public, _types
from pangrad.dialects.torch._arguments import Dims, Number
from pangrad.dialects.torch._from_data import as_tensor
from pangrad.dialects.torch._placement import DeviceLike
from pangrad.dialects.torch._sparse_tensor import COMPRESSED, SparseTensor, ids_of, pointers_of
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch._types import DTypeLike

__all__ = [
    "FloatTensor", "addmm", "check_sparse_tensor_invariants", "log_softmax", "mm", "sampled_addmm", "softmax", "sum",
]  # fmt: skip


class check_sparse_tensor_invariants(nullcontext[None]):
    """A context that asks for new sparse tensors to be checked, as they always are here."""

    @hints("enable")
    def __init__(self, enable: bool = True) -> None:
        super().__init__()


def _shape_around(places: Sequence[Tensor], entries: Tensor, size: Dims) -> tuple[int, ...]:
    """The shape that is given, checked against the indices on each sparse axis, or else the least that holds them."""
    listed = [peek(row) for row in places]
    needed = (*(int(row.max(initial=-1)) + 1 for row in listed), *entries.shape[1:])
    shape = needed if size is None else as_shape(size)
    fits = shape[len(listed) :] == needed[len(listed) :] and len(shape) == len(needed)
    if not fits or any(map(int.__gt__, needed, shape)) or any(row.min(initial=0) < 0 for row in listed):
        raise ShapeError(f"Indices and values must lie inside the shape {shape}, but need {needed} from 0.")
    return shape


@_public.public(hints=("check_invariants",))
def sparse_coo_tensor(
    indices: Any = None, values: Any = None, size: Dims = None, *, dtype: DTypeLike = None, device: DeviceLike = None,
    requires_grad: bool = False, check_invariants: bool | None = None, is_coalesced: bool | None = None,
) -> SparseTensor:  # fmt: skip
    """A sparse tensor with `values` at `indices`, a row for each sparse axis. With only a size, it is empty."""
    if values is None:
        size = as_shape(indices if size is None else size)
        indices, values = [[]] * len(size), []
    entries = as_tensor(values, dtype, device)
    places = as_tensor(indices, device=entries.device).long()
    if places.ndim != 2 or entries.shape[:1] != places.shape[1:]:
        raise ShapeError(f"Expected indices (axes, n) and n values, not {ops.shape(places)} and {ops.shape(entries)}.")
    shape = _shape_around(places.unbind(), entries, size)
    made = SparseTensor(places, entries, shape, bool(is_coalesced) or len(entries) < 2)
    return made.requires_grad_() if requires_grad else made


@_public.public(hints=("check_invariants",))
def sparse_compressed_tensor(
    compressed_indices: object, plain_indices: object, values: object, size: Dims = None, *, dtype: DTypeLike = None,
    layout: _types.Layout = None, device: DeviceLike = None, requires_grad: bool = False,
    check_invariants: bool | None = None,
) -> SparseTensor:  # fmt: skip
    """`sparse_csr_tensor` or `sparse_csc_tensor`, by the `layout`."""
    entries = as_tensor(values, dtype, device)
    pointers, others = (as_tensor(x, device=entries.device) for x in (compressed_indices, plain_indices))
    if layout is None or layout not in COMPRESSED or pointers.ndim != 1:
        raise UnsupportedError("pangrad compresses only the rows or the columns of one matrix: no blocks or batches.")
    kind, ends = COMPRESSED[layout], peek(pointers)
    if not len(ends) or ends[0] or not ends[-1] == len(others) == len(entries) or (ends[1:] < ends[:-1]).any():
        raise ShapeError(f"Compressed indices must rise from 0 to the count of the values, {len(entries)}.")
    pair = [pointers.new_tensor([len(ends) - 2][: len(ends) - 1]), others]
    shape = _shape_around(pair[::-1] if kind._axis else pair, entries, size)
    if shape[kind._axis] != len(ends) - 1:
        raise ShapeError(f"The shape {shape} needs {shape[kind._axis] + 1} compressed indices, not {len(ends)}.")
    made = kind(pointers, others if len(others) else others.to(pointers.dtype), entries, shape)
    return made.requires_grad_() if requires_grad else made


@_public.public
def sparse_csr_tensor(
    crow_indices: object, col_indices: object, values: object, size: Dims = None, **options: Any
) -> Tensor:
    """A matrix whose row `i` has the values and columns from `crow_indices[i]` up to `crow_indices[i + 1]`."""
    options["layout"] = _types.sparse_csr
    return sparse_compressed_tensor(crow_indices, col_indices, values, size, **options)


@_public.public
def sparse_csc_tensor(
    ccol_indices: object, row_indices: object, values: object, size: Dims = None, **options: Any
) -> Tensor:
    """`sparse_csr_tensor`, with columns in the place of rows."""
    options["layout"] = _types.sparse_csc
    return sparse_compressed_tensor(ccol_indices, row_indices, values, size, **options)


def _convert_indices_from_coo_to_csr(input: Tensor, size: int, *, out_int32: bool = False) -> Tensor:
    return pointers_of(input, size).int() if out_int32 else pointers_of(input, size)


def _convert_indices_from_csr_to_coo(
    crow_indices: Tensor, col_indices: Tensor, *, out_int32: bool = False, transpose: bool = False
) -> Tensor:
    pair = [ids_of(crow_indices), col_indices.long()]
    places = ops.stack(pair[::-1] if transpose else pair)
    return places.int() if out_int32 else places


@_public.public.method()
def to_sparse(self: Tensor, sparse_dim: int | None = None, *, layout: _types.Layout = None) -> SparseTensor:
    """The elements that aren't zero, or with `sparse_dim` such slices on so many axes, with their coordinates."""
    stored = self != 0 if sparse_dim in (None, self.ndim) else (self != 0).flatten(sparse_dim).any(-1)
    places = ops.stack(ops.nonzero(stored))
    return SparseTensor(places, self[places.unbind()], self.shape, True).to_sparse(layout=layout)


@_public.public.method()
def to_sparse_csr(self: Tensor, dense_dim: int = 0) -> SparseTensor:
    """A matrix's elements that aren't zero, row by row. Each may be a block with `dense_dim` axes."""
    return to_sparse(self, self.ndim - dense_dim, layout=_types.sparse_csr)


@_public.public.method()
def to_sparse_csc(self: Tensor, dense_dim: int = 0) -> SparseTensor:
    """`to_sparse_csr`, column by column."""
    return to_sparse(self, self.ndim - dense_dim, layout=_types.sparse_csc)


@_public.public.method()
def to_dense(self: Tensor) -> Tensor:
    """This tensor, which is dense already."""
    return self


@_public.public.method()
def sparse_mask(self: Tensor, mask: SparseTensor) -> SparseTensor:
    """This tensor's values at the coordinates of a sparse one."""
    return mask._filled_from(self)


to_sparse_coo = _public.public.alias("to_sparse_coo", to_sparse)
FloatTensor = _public.public.reporting("torch.sparse").alias("FloatTensor", sparse_coo_tensor)


@public
def mm(mat1: Tensor, mat2: Tensor, reduce: str = "sum") -> Tensor:
    """The product of two matrices, of which either may be sparse. `reduce` may also be "mean", "amax" or "amin"."""
    if reduce == "sum":
        return mat1 @ mat2
    if not isinstance(mat1, SparseTensor) or isinstance(mat2, SparseTensor):
        raise UnsupportedError(f"reduce={reduce!r} needs a sparse matrix and then a dense one.")
    return mat1.coalesce()._times(mat2, reduce)


@public
def addmm(mat: Tensor, mat1: Tensor, mat2: Tensor, *, beta: Number = 1.0, alpha: Number = 1.0) -> Tensor:
    """`beta * mat + alpha * mm(mat1, mat2)`."""
    product = alpha * (mat1 @ mat2)
    return beta * mat + product if beta else product  # then even a NaN in `mat` is left out


@public
def sampled_addmm(
    input: SparseTensor, mat1: Tensor, mat2: Tensor, *, beta: Number = 1.0, alpha: Number = 1.0
) -> Tensor:
    """`addmm` of dense factors, computed only where `input` has an entry."""
    rows, columns = input._places
    return input._with(beta * input._entries + alpha * (mat1[rows] * mat2.t()[columns]).sum(-1))


@public
def sum(input: SparseTensor, dim: Dims = None, dtype: DTypeLike = None) -> Tensor:
    """The sum over some axes, which is sparse, or over all that are sparse."""
    return input.sum(dim, dtype=dtype)


@public
def softmax(input: SparseTensor, dim: int, *, dtype: DTypeLike = None) -> Tensor:
    """The softmax of the entries along an axis. Elements that aren't stored take no part."""
    return input._softmax(dim, dtype, log=False)


@public
def log_softmax(input: SparseTensor, dim: int, *, dtype: DTypeLike = None) -> Tensor:
    """The logarithm of `softmax`."""
    return input._softmax(dim, dtype, log=True)
