"""Sparse tensors: by coordinates, and matrices with compressed rows or columns."""

# Methods take fewer forms of arguments than a dense tensor's.
# mypy: disable-error-code="override"

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, Self

from pangrad import ops
from pangrad.core.dispatch import apply
from pangrad.core.errors import ShapeError, UnsupportedError
from pangrad.core.host import peek
from pangrad.core.shapes import resolve_axes, resolve_axis
from pangrad.dialects.torch import _types
from pangrad.dialects.torch._arguments import Ints, Operand
from pangrad.dialects.torch._assembled import Assembled
from pangrad.dialects.torch._dispatching import Function
from pangrad.dialects.torch._printing import values_text, with_notes
from pangrad.dialects.torch._tensor import Tensor, own
from pangrad.ops.composites.segments import segment_reduce
from pangrad.ops.gathering import EmbeddingGrad

# These keep zeros as they are, so they work on the stored values alone. Those that aren't linear need them coalesced.
_LINEAR = frozenset({
    "to", "cpu", "cuda", "type_as", "float", "double", "half", "bfloat16", "detach", "clone", "neg", "pin_memory",
})  # fmt: skip
_ZERO_KEEPING = frozenset({
    "abs", "asin", "asinh", "atan", "atanh", "ceil", "erf", "expm1", "floor", "isnan", "log1p", "nan_to_num", "relu",
    "round", "sign", "sin", "sinh", "sqrt", "square", "tan", "tanh", "trunc", "bool", "int", "long",
})  # fmt: skip
_REDUCTIONS = {"amax": "max", "max": "max", "amin": "min", "min": "min"}


def pointers_of(sorted_ids: Tensor, count: int) -> Tensor:
    """Where each of `count` ids starts, and then the end."""
    return ops.searchsorted(sorted_ids, ops.arange(count + 1, device=ops.device(sorted_ids)))


def ids_of(pointers: Tensor) -> Tensor:
    """The inverse of `pointers_of`."""
    ids = own(ops.arange(len(pointers) - 1, device=ops.device(pointers)))
    return ids.repeat_interleave(pointers.diff().long())


class SparseTensor(Assembled):
    """Coordinates on the first axes, and a value or a dense block for each. Those at the same coordinates add up."""

    _kind, is_sparse, layout = "sparse", True, _types.sparse_coo

    def __init__(self, indices: Tensor, values: Tensor, shape: Sequence[int], coalesced: bool = False) -> None:
        self._places, self._entries, self._coalesced = indices, values, coalesced
        vars(self)["shape"] = _types.Size(shape)

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), self._parts()

    def __setstate__(self, state: dict[str, Any]) -> None:
        """As an earlier release pickled it."""
        SparseTensor.__init__(self, state["_places"], state["_entries"], state["shape"], state["_coalesced"])

    def _parts(self) -> tuple[object, ...]:
        return self._places, self._entries, self.shape, self._coalesced

    def _sample(self) -> Tensor:
        return self._entries

    def _with(self, values: Tensor) -> SparseTensor:
        return SparseTensor(self._places.to(values.device), values, self.shape, self._coalesced)

    def _as_own(self, result: SparseTensor) -> SparseTensor:
        return result.to_sparse(layout=self.layout)

    @classmethod
    def _compute(cls, name: str, func: Function, args: Sequence[Any], kwargs: Mapping[str, Any]) -> object:
        match name, args:
            case _, (SparseTensor() as x, *rest) if name in _LINEAR or name in _ZERO_KEEPING:
                x = x if name in _LINEAR else x.coalesce()
                values = func(x._entries, *(y._entries if isinstance(y, SparseTensor) else y for y in rest), **kwargs)
                return x if values is x._entries else x._with(values)
            case "matmul" | "mm" | "spmm" | "mv", (a, b):
                return a.__matmul__(b) if isinstance(a, SparseTensor) else b.__rmatmul__(a)
            case "bmm", (a, b):
                return ops.stack([a[place] @ b[place] for place in range(len(a))])
            case "addmm", (base, a, b):
                return (a @ b).to_dense().mul(kwargs.get("alpha", 1)).add(base.to_dense(), alpha=kwargs.get("beta", 1))
            case "linear", (x, weight, *rest) if not kwargs:
                return x @ weight.t() if not rest or rest[0] is None else x @ weight.t() + rest[0]
            case "sparse_mask", (values, mask):
                return mask._filled_from(values)
            case "mul", (dense, x):
                return x.mul(dense)
            case "add" | "add_" | "sub" | "sub_" | "copy_", (dense, x) if not isinstance(dense, SparseTensor):
                return func(dense, x.to_dense(), **kwargs)
            case "cat", (parts, *rest):
                return _joined(parts, *rest, **kwargs)
            case "stack", (parts, *rest):
                (dim,) = rest or [kwargs.get("dim", 0)]
                return _joined([x.unsqueeze(dim) for x in parts], dim)
        return NotImplemented

    shape = property(lambda self: vars(self)["shape"])
    ndim = property(lambda self: len(self.shape))
    data = property(lambda self: self.detach())
    grad = property(lambda self: None if self._entries.grad is None else self._with(self._entries.grad))
    T = property(lambda self: self.t())
    mT = property(lambda self: self.transpose(-2, -1))

    def requires_grad_(self, requires_grad: bool = True) -> Self:
        if requires_grad != self.requires_grad:  # the values that it was made from stay as they are
            self._entries = (self._entries.detach() if requires_grad else self._entries).requires_grad_(requires_grad)
        return self

    def size(self, dim: int | None = None) -> Any:
        return self.shape if dim is None else self.shape[dim]

    def numel(self) -> int:
        return math.prod(self.shape)

    def sparse_dim(self) -> int:
        return self.ndim - self.dense_dim()

    def dense_dim(self) -> int:
        return self._entries.ndim - 1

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

    def _coalesced_(self, coalesced: bool) -> Self:
        self._coalesced = coalesced
        return self

    def _groups(self, axes: Sequence[int]) -> tuple[Tensor, Tensor]:
        """For each distinct coordinate on `axes`, in order, an entry that has it; and the number of each entry's."""
        keys = self._places.new_zeros(self._nnz())
        for axis in axes:
            keys = keys * self.shape[axis] + self._places[axis]
        found = ops.unique_all(keys)
        return found.indices, found.inverse_indices

    def coalesce(self) -> SparseTensor:
        if self._coalesced:
            return self
        firsts, members = self._groups(range(self.sparse_dim()))
        totals = self._entries.new_zeros(len(firsts), *self._entries.shape[1:]).index_add(0, members, self._entries)
        return SparseTensor(self._places[:, firsts], totals, self.shape, True)

    def to_dense(self) -> Tensor:
        return ops.scatter(self._entries.new_zeros(self.shape), self._places.unbind(), self._entries, mode="add")

    def to_sparse(self, sparse_dim: int | None = None, *, layout: _types.Layout = None) -> SparseTensor:
        if sparse_dim not in (None, self.sparse_dim()):
            raise ShapeError(f"This tensor has {self.sparse_dim()} sparse axes, which can't become {sparse_dim}.")
        if (layout := layout or _types.sparse_coo) is self.layout:
            return self
        if layout is _types.sparse_coo:
            return SparseTensor(self._places, self._entries, self.shape, self.layout is _types.sparse_csr)
        if layout not in COMPRESSED or self.sparse_dim() != 2:
            raise UnsupportedError(f"pangrad compresses only the rows or the columns of one matrix, not to {layout}.")
        kind, listed = COMPRESSED[layout], self.to_sparse()
        ordered = (listed.transpose(0, 1) if kind._axis else listed).coalesce()
        major, minor = ordered._places
        return kind(pointers_of(major, self.shape[kind._axis]), minor, ordered._entries, self.shape)

    def to_sparse_coo(self) -> SparseTensor:
        return self.to_sparse()

    def to_sparse_csr(self) -> SparseTensor:
        return self.to_sparse(layout=_types.sparse_csr)

    def to_sparse_csc(self) -> SparseTensor:
        return self.to_sparse(layout=_types.sparse_csc)

    def _sparse_axis(self, dim: int) -> int:
        if (axis := resolve_axis(dim, self.ndim)) >= self.sparse_dim():
            raise UnsupportedError(
                f"Axis {dim} of this sparse tensor is dense, and only a sparse one can be used here."
            )
        return axis

    def _on_axes(self, axes: Sequence[int], entries: slice | Tensor = slice(None)) -> SparseTensor:
        """With only these of the sparse axes, in this order."""
        shape = (*(self.shape[axis] for axis in axes), *self._entries.shape[1:])
        return SparseTensor(self._places[list(axes)][:, entries], self._entries[entries], shape)

    def transpose(self, dim0: int, dim1: int) -> SparseTensor:
        order, first, second = list(range(self.sparse_dim())), self._sparse_axis(dim0), self._sparse_axis(dim1)
        order[first], order[second] = second, first
        return self._on_axes(order)

    def t(self) -> SparseTensor:
        return self.transpose(0, -1)

    def unsqueeze(self, dim: int) -> SparseTensor:
        rows, shape, axis = list(self._places), list(self.shape), resolve_axis(dim, self.ndim + 1)
        shape.insert(axis, 1)
        if axis > len(rows):
            return SparseTensor(self._places, self._entries.unsqueeze(axis - len(rows) + 1), shape)
        rows.insert(axis, self._places.new_zeros(self._nnz()))
        return SparseTensor(ops.stack(rows), self._entries, shape)

    def select(self, dim: int, index: int) -> Tensor:
        axis = self._sparse_axis(dim)
        chosen = self._places[axis] == range(self.shape[axis])[index]
        others = [other for other in range(self.sparse_dim()) if other != axis]
        return self._on_axes(others, chosen) if others else self._entries[chosen].sum(0)

    def __getitem__(self, index: object) -> Tensor:
        first, *rest = index if isinstance(index, tuple) else (index,)
        if not isinstance(first, int):
            raise UnsupportedError("A sparse tensor takes integers as indices; use index_select for others.")
        return self.select(0, first)[tuple(rest)] if rest else self.select(0, first)

    def narrow_copy(self, dim: int, start: int, length: int) -> SparseTensor:
        return self.index_select(dim, own(ops.arange(start, start + length, device=ops.device(self._places))))

    def __iter__(self) -> Iterator[Tensor]:
        return map(self.__getitem__, range(len(self)))

    def _matching(self, axis: int, wanted: Tensor) -> tuple[Tensor, Tensor]:
        """All pairs of a place in `wanted` and an entry whose coordinate on `axis` is the one there."""
        coordinates, order = self._places[axis].sort(stable=True)
        starts, ends = (ops.searchsorted(coordinates, wanted, side=side) for side in ("left", "right"))
        pointers = ops.cumulative_sum(ends - starts, include_initial=True)
        asking = ids_of(pointers)
        return asking, order[(starts - pointers[:-1])[asking] + ops.arange(len(asking), device=ops.device(asking))]

    def index_select(self, dim: int, index: Tensor) -> SparseTensor:
        axis, shape = self._sparse_axis(dim), list(self.shape)
        if ((index < -shape[axis]) | (index >= shape[axis])).any():
            raise IndexError(f"An index is out of range for an axis of size {shape[axis]}.")
        asking, entries = self._matching(axis, index.long() % shape[axis])
        places, shape[axis] = self._places[:, entries], len(index)
        places[axis] = asking
        return SparseTensor(places, self._entries[entries], shape)

    def sum(self, dim: Ints | None = None, keepdim: bool = False, *, dtype: _types.DTypeLike = None) -> Tensor:
        x, count = self._with(self._entries.to(dtype=dtype)), self.sparse_dim()
        summed = sorted(resolve_axes(dim, self.ndim))
        dense = [axis - count + 1 for axis in summed if axis >= count]
        kept = [axis for axis in range(count) if axis not in summed]
        x = x._with(x._entries.sum(dense)) if dense else x
        result = x._on_axes(kept).coalesce() if kept else x._entries.sum(0)
        for axis in summed if keepdim else ():
            result = result.unsqueeze(axis)
        return result

    def _softmax(self, dim: int, dtype: _types.DTypeLike, *, log: bool) -> SparseTensor:
        """The softmax in which elements that aren't stored take no part."""
        x, axis = self._with(self._entries.to(dtype=dtype)).coalesce(), self._sparse_axis(dim)
        firsts, members = x._groups([other for other in range(x.sparse_dim()) if other != axis])
        shifted = x._entries - segment_reduce(x._entries.detach(), members, len(firsts), "max", -math.inf)[members]
        logs = shifted - segment_reduce(shifted.exp(), members, len(firsts)).log()[members]
        return x._with(logs if log else logs.exp())

    def _times(self, other: Tensor, reduce: str = "sum") -> Tensor:
        if self.ndim != 2 or self.dense_dim() or other.ndim < 1 or self.shape[1] != other.size(-min(other.ndim, 2)):
            raise ShapeError(f"Can't multiply a sparse {tuple(self.shape)} by {tuple(other.shape)}.")
        (rows, columns), count = self._places, self.shape[0]
        if isinstance(other, SparseTensor):
            mine, its = other._matching(0, columns)
            places, shape = ops.stack([rows[mine], other._places[1, its]]), (count, other.shape[1])
            return self._as_own(SparseTensor(places, self._entries[mine] * other._entries[its], shape).coalesce())
        if other.ndim > 2:
            columns_first = other.movedim(-2, 0)
            return self._times(columns_first.flatten(1), reduce).unflatten(1, columns_first.shape[1:]).movedim(0, -2)
        spread = (-1, *[1] * (other.ndim - 1))
        terms = ops.embedding(other, columns) * self._entries.reshape(spread)
        if reduce == "sum":
            return apply(EmbeddingGrad, (terms, rows), (count,))  # adds up the terms of each row
        sizes = rows.bincount(minlength=count).reshape(spread)
        if reduce == "mean":
            return segment_reduce(terms, rows, count) / sizes.clamp(min=1)
        if (mode := _REDUCTIONS.get(reduce)) is None:
            raise RuntimeError(f"reduce must be 'sum', 'mean', 'amax' or 'amin', not {reduce!r}.")
        return ops.where(
            sizes > 0, segment_reduce(terms, rows, count, mode, math.inf if mode == "min" else -math.inf), 0
        )

    def __matmul__(self, other: Tensor) -> Tensor:
        return self._times(other)

    def __rmatmul__(self, other: Tensor) -> Tensor:
        return self.t() @ other if other.ndim == 1 else (self.t() @ other.mT).mT

    def add(self, other: Any, *, alpha: float = 1) -> Any:
        if not isinstance(other, SparseTensor):
            return self.to_dense().add(other, alpha=alpha)
        if other.shape != self.shape:
            raise ShapeError(f"Can't add sparse tensors of shapes {tuple(self.shape)} and {tuple(other.shape)}.")
        places = ops.concat([self._places, other._places], axis=1)
        entries = ops.concat([self._entries, other._entries if alpha == 1 else other._entries * alpha])
        return self._as_own(SparseTensor(places, entries, self.shape).coalesce())

    def sub(self, other: Any, *, alpha: float = 1) -> Any:
        return self.add(other, alpha=-alpha)

    def _taken_from(self, other: Tensor) -> Tensor:
        """The values that `other` has at this tensor's coordinates."""
        if not isinstance(other, SparseTensor):
            return other.expand(self.shape)[self._places.unbind()]
        both = SparseTensor(ops.concat([self._places, other._places], axis=1), _no_values(self, other), self.shape)
        firsts, members = both._groups(range(self.sparse_dim()))
        return segment_reduce(other._entries, members[self._nnz() :], len(firsts))[members[: self._nnz()]]

    def _filled_from(self, other: Tensor) -> SparseTensor:
        mask = self.coalesce()
        return mask._with(mask._taken_from(other))

    def mul(self, other: Any) -> SparseTensor:
        if isinstance(other, SparseTensor) and other.shape != self.shape:
            raise ShapeError(f"Can't multiply sparse tensors of shapes {tuple(self.shape)} and {tuple(other.shape)}.")
        return self._with(self._entries * (self._taken_from(other) if getattr(other, "ndim", 0) else other))

    def div(self, other: Any) -> SparseTensor:
        return self._with(self._entries / (self._taken_from(other) if getattr(other, "ndim", 0) else other))

    def pow(self, exponent: Any) -> SparseTensor:
        if exponent == 0:
            raise RuntimeError("A sparse tensor to the power of 0 would be dense; call to_dense() first.")
        return self.coalesce()._with(self.coalesce()._entries ** exponent)

    def __neg__(self) -> SparseTensor:
        return self.mul(-1)

    def __radd__(self, other: Operand) -> Tensor:
        return self.add(other)

    def __rsub__(self, other: Operand) -> Tensor:
        return other - self.to_dense()

    def __rmul__(self, other: Operand) -> SparseTensor:
        return self.mul(other)

    __add__ = __iadd__ = add
    __sub__ = __isub__ = sub
    __mul__ = __imul__ = mul
    __truediv__ = __itruediv__ = div
    __pow__ = pow

    def _shown(self) -> dict[str, Tensor]:
        return {"indices": self._places, "values": self._entries}

    def __repr__(self) -> str:
        parts = [f"{name}=tensor({values_text(peek(x), len(name) + 15)})" for name, x in self._shown().items()]
        dtype = [f"dtype={self.dtype}"] * (str(self.dtype) not in ("torch.float32", "torch.int64", "torch.bool"))
        device = [f"device='{self.device}'"] * self.is_cuda
        history = [f"grad_fn=<{self.grad_fn.name()}>"] if self.grad_fn else ["requires_grad=True"] * self.requires_grad
        notes = [*device, f"size={tuple(self.shape)}", f"nnz={self._nnz()}", *dtype, f"layout={self.layout}", *history]
        return with_notes("tensor(" + ",\n       ".join(parts), notes, 7, own_line=self.is_sparse)

    __str__ = __repr__


def _no_values(*tensors: SparseTensor) -> Tensor:
    return tensors[0]._places.new_zeros(sum(x._nnz() for x in tensors))


def _joined(parts: Sequence[SparseTensor], dim: int = 0) -> SparseTensor:
    axis, shape, places = parts[0]._sparse_axis(dim), list(parts[0].shape), []
    shape[axis] = 0
    for part in parts:
        if not isinstance(part, SparseTensor) or [*part.shape[:axis], shape[axis], *part.shape[axis + 1 :]] != shape:
            raise ShapeError(f"cat takes tensors that are all sparse, and whose shapes differ only on axis {dim}.")
        places.append(part._places.clone())
        places[-1][axis] += shape[axis]
        shape[axis] += part.shape[axis]
    return SparseTensor(ops.concat(places, axis=1), ops.concat([part._entries for part in parts]), shape)


class _Compressed(SparseTensor):
    """The entries lie in order along `_axis`, for which there is only a pointer to each slice's first."""

    is_sparse, _coalesced = False, True
    _axis: int

    def __init__(self, pointers: Tensor, others: Tensor, values: Tensor, shape: Sequence[int]) -> None:
        self._pointers, self._others, self._entries = pointers, others, values
        vars(self)["shape"] = _types.Size(shape)

    def _parts(self) -> tuple[object, ...]:
        return self._pointers, self._others, self._entries, self.shape

    @cached_property
    def _places(self) -> Tensor:
        pair = [ids_of(self._pointers), self._others.long()]
        return ops.stack(pair[::-1] if self._axis else pair)

    def _with(self, values: Tensor) -> SparseTensor:
        result = type(self)(self._pointers.to(values.device), self._others.to(values.device), values, self.shape)
        if "_places" in vars(self):
            result._places = self._places.to(values.device)
        return result

    def transpose(self, dim0: int, dim1: int) -> SparseTensor:
        if self._sparse_axis(dim0) == self._sparse_axis(dim1):
            return self
        shape = (self.shape[1], self.shape[0], *self.shape[2:])
        return (CompressedRows if self._axis else CompressedColumns)(self._pointers, self._others, self._entries, shape)


class CompressedRows(_Compressed):
    """A matrix in the CSR format."""

    layout, is_sparse_csr, _axis = _types.sparse_csr, True, 0

    def crow_indices(self) -> Tensor:
        return self._pointers

    def col_indices(self) -> Tensor:
        return self._others

    def _shown(self) -> dict[str, Tensor]:
        return {"crow_indices": self._pointers, "col_indices": self._others, "values": self._entries}


class CompressedColumns(_Compressed):
    """A matrix in the CSC format."""

    layout, _axis = _types.sparse_csc, 1

    def ccol_indices(self) -> Tensor:
        return self._pointers

    def row_indices(self) -> Tensor:
        return self._others

    def _shown(self) -> dict[str, Tensor]:
        return {"ccol_indices": self._pointers, "row_indices": self._others, "values": self._entries}


COMPRESSED: dict[_types.layout, type[_Compressed]] = {x.layout: x for x in (CompressedRows, CompressedColumns)}
