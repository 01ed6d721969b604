"""Views, and joining and splitting."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core.errors import AutogradError, ShapeError
from pangrad.core.shapes import Shape, as_shape, broadcast_shapes, count, resolve_axes, resolve_axis
from pangrad.core.spec import spec_of
from pangrad.core.tape import Leaf
from pangrad.core.tensor import BaseTensor, new_tensor
from pangrad.dialects.torch import _types
from pangrad.dialects.torch._layouts import format_order, in_order, order_of, resize_in_place
from pangrad.dialects.torch._registry import declare, function, method, named, operation, unpacked
from pangrad.dialects.torch._tensor import Tensor, own
from pangrad.dialects.torch._types import Size
from pangrad.ops import complexes


@method
def view(self: Tensor, *shape: Any, size: Any = None, dtype: Any = None) -> Any:
    wanted = (shape[0] if len(shape) == 1 else shape) if shape else dtype or size
    if type(wanted) is _types.dtype:
        return complexes.reinterpret(self, wanted.dtype)
    result = ops.views.view(ops.views.Reshape, self, as_shape(wanted))
    if result is None:
        raise ShapeError(
            f"No view of a tensor with shape {self._spec.shape} and strides {self._spec.strides} has the shape "
            f"{wanted}. Use reshape(), which copies when it must."
        )
    return result


@operation()
def reshape(input: Tensor, *sizes: Any, shape: Any = None) -> Any:
    return ops.reshape(input, unpacked(sizes) if shape is None else shape)


@method
def resize(self: Tensor, *sizes: Any) -> Any:
    """Unlike `resize_`, it keeps the number of elements."""
    return ops.reshape(self, unpacked(sizes))


@method
def resize_as(self: Tensor, tensor: Tensor) -> Any:
    return ops.reshape(self, tensor._spec.shape)


@operation()
def is_same_size(input: Tensor, other: Tensor) -> bool:
    return input._spec.shape == other._spec.shape


@operation()
def flatten(input: Tensor, start_dim: int = 0, end_dim: int = -1) -> Any:
    rank = input._spec.rank
    if rank and resolve_axis(start_dim, rank) == resolve_axis(end_dim, rank):
        return input
    return ops.flatten(input, start_dim, end_dim)


@operation()
def unflatten(input: Tensor, dim: int, sizes: Sequence[int]) -> Any:
    shape, dim = input._spec.shape, resolve_axis(dim, input._spec.rank)
    parts = (
        ops.views.Reshape(as_shape(sizes)).infer(input._spec.like((shape[dim],))).shape
    )  # a -1 depends on this axis alone
    return ops.reshape(input, (*shape[:dim], *parts, *shape[dim + 1 :]))


@operation()
def squeeze(input: Tensor, *dims: Any, dim: Any = None) -> Any:
    dim, shape = unpacked(dims) if dims else dim, input._spec.shape
    axes = [axis for axis in resolve_axes(dim, len(shape)) if shape[axis] == 1]
    return named(ops.squeeze(input, axes), "SqueezeBackward0" if dim is None else "SqueezeBackward1")


@operation()
def unsqueeze(input: Tensor, dim: int) -> Any:
    shape = input._spec.shape
    dim = resolve_axis(dim, len(shape) + 1)
    return named(ops.reshape(input, (*shape[:dim], 1, *shape[dim:])), "UnsqueezeBackward0")


@operation()
def permute(input: Tensor, *order: Any, dims: Any = None) -> Any:
    return ops.permute_dims(input, unpacked(order) if dims is None else dims)


@operation("swapaxes swapdims")
def transpose(input: Tensor, dim0: int, dim1: int) -> Any:
    return named(ops.swapaxes(input, dim0, dim1), "TransposeBackward0")


@operation()
def t(input: Tensor) -> Any:
    if input._spec.rank > 2:
        raise ShapeError(f"t() is for tensors with at most 2 axes, not shape {input._spec.shape}; use transpose().")
    return named(ops.swapaxes(input, 0, -1), "TBackward0")


@operation()
def adjoint(input: Tensor) -> Any:
    return transpose(input, -2, -1).conj()


for _name, _getter in {
    "T": lambda self: ops.permute_dims(self, range(self._spec.rank)[::-1]),
    "mT": lambda self: transpose(self, -2, -1),
    "H": adjoint,
    "mH": adjoint,
}.items():
    setattr(Tensor, _name, property(_getter))


@method
def expand(self: Tensor, *sizes: Any, size: Any = None) -> Any:
    wanted, shape = as_shape(unpacked(sizes) if size is None else size), self._spec.shape
    current = (-1,) * (len(wanted) - len(shape)) + shape
    return ops.broadcast_to(self, [old if new == -1 else new for new, old in zip(wanted, current, strict=False)])


@operation()
def narrow(input: Tensor, dim: int, start: int, length: int) -> Any:
    size, start, length = input.size(dim), operator.index(start), operator.index(length)
    start += size * (start < 0)
    if not 0 <= start <= start + length <= size:
        raise ShapeError(f"{length} elements from {start} don't fit axis {dim} of shape {input._spec.shape}.")
    return ops.slice_axis(input, dim, start, start + length)


@operation()
def clone(input: Tensor, *, memory_format: Any = None) -> Any:
    kept = memory_format in (None, _types.preserve_format)
    return ops.copy(input, order_of(input) if kept else format_order(memory_format, input._spec.shape))


@operation()
def as_strided(input: Tensor, size: Any, stride: Any, storage_offset: int | None = None) -> Any:
    ops.address(input)
    size, stride, itemsize = as_shape(size), as_shape(stride), input.itemsize
    offset = input.storage_offset() if storage_offset is None else storage_offset
    last = offset + sum((length - 1) * step for length, step in zip(size, stride, strict=True))
    if min(offset, *size, *stride, 0) < 0 or (count(size) and (last + 1) * itemsize > input._storage.block[0].size):
        raise ShapeError(f"The size {size}, strides {stride} and offset {offset} reach outside the tensor's memory.")
    whole = (
        input._view.base if input._view and ops.requires_grad(input) == ops.requires_grad(input._view.base) else input
    )
    start = offset - whole._offset // itemsize
    if (
        count(size)
        and whole._spec.dense
        and whole._spec.dtype == input._spec.dtype
        and 0 <= start <= start + last - offset < whole._spec.size
    ):
        row = ops.reshape(ops.permute_dims(whole, whole._spec.order), -1)
        return _strided(ops.slice_axis(row, 0, start, start + last - offset + 1), size, stride)
    if count(size) and ops.is_grad_enabled() and input.requires_grad:
        raise AutogradError("as_strided can be differentiated only within a tensor that has no gaps in memory.")
    spec = spec_of(size, input._spec.dtype, stride, input._spec.device)
    return new_tensor(Tensor, input._storage, spec, offset * itemsize)


def _strided(row: Tensor, size: Shape, stride: Shape) -> Any:
    """A view of all of `row`, as windows within windows, so that gradients and writes follow it."""
    axes = sorted(
        (axis for axis in range(len(size)) if size[axis] > 1 and stride[axis]), key=lambda axis: -stride[axis]
    )
    for axis in axes:
        row = ops.sliding_windows(row, -1, row._spec.shape[-1] - (size[axis] - 1) * stride[axis], stride[axis])
    ordered = ops.permute_dims(ops.squeeze(row, -1), np.argsort(axes).tolist())
    return ops.broadcast_to(
        ops.reshape(ordered, [size[axis] if axis in axes else 1 for axis in range(len(size))]), size
    )


def _flip(input: Tensor, *axes: Any, dims: Any = None) -> Any:
    return named(ops.flip(input, axis=unpacked(axes) if dims is None else dims), "FlipBackward0")


def _tile(input: Tensor, *counts: Any, dims: Any = None) -> Any:
    return named(ops.tile(input, unpacked(counts) if dims is None else dims), "RepeatBackward0")


_RENAMED: dict[str, Any] = {
    "flip": _flip,
    "tile": _tile,
    "fliplr": lambda input: _flip(input, 1),
    "flipud": lambda input: _flip(input, 0),
    "ravel": lambda input: ops.reshape(ops.contiguous(input), -1),
    "movedim moveaxis": lambda input, source, destination: ops.moveaxis(input, source, destination),
    "broadcast_to": lambda input, size: expand(input, size),
    "select": lambda input, dim, index: ops.select(input, dim, index),
    "unbind": lambda input, dim=0: ops.unstack(input, axis=dim),
    "roll": lambda input, shifts, dims=None: ops.roll(input, shifts, axis=dims),
    "diagonal": lambda input, offset=0, dim1=0, dim2=1: ops.diagonal(input, offset=offset, axes=(dim1, dim2)),
}
for _names, _body in _RENAMED.items():
    declare(_names, _body)
_METHODS: dict[str, Any] = {
    "view_as": lambda x, other: view(x, other._spec.shape),
    "reshape_as": lambda x, other: ops.reshape(x, other._spec.shape),
    "expand_as": lambda x, other: ops.broadcast_to(x, other._spec.shape),
    "sum_to_size": lambda x, *size: ops.sum_to(x, as_shape(unpacked(size))),
    "unfold": lambda x, dimension, size, step: ops.sliding_windows(x, dimension, size, step),
    "resize_as_": lambda x, other: resize_(x, other._spec.shape),
}
for _names, _body in _METHODS.items():
    declare(_names, _body, function=False)
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "numel": ops.size,
    "detach": Tensor.detach,
    "broadcast_tensors": lambda *tensors: tuple(ops.broadcast_arrays(*tensors)),
    "broadcast_shapes": lambda *shapes: Size(broadcast_shapes(*map(as_shape, shapes))),
}
for _names, _body in _FUNCTIONS.items():
    declare(_names, _body, method=False)
declare("tril", lambda input, diagonal=0: named(ops.tril(input, k=diagonal), "TrilBackward0"), inplace=True)
declare("triu", lambda input, diagonal=0: named(ops.triu(input, k=diagonal), "TriuBackward0"), inplace=True)


def _rearranging(body: Callable[..., Any]) -> Callable[..., Any]:
    """The in-place form of a view: the handle itself becomes the view."""

    def rearrange(self: Tensor, *args: Any, **kwargs: Any) -> Any:
        if type(self._node) is Leaf and ops.is_grad_enabled():
            raise AutogradError("A leaf that requires a gradient can be changed in place only under no_grad().")
        ops.settle(self)
        former = new_tensor(Tensor, self._storage, self._spec, self._offset, self._node)
        former._view = self._view
        result = body(former, *args, **kwargs)
        self._spec, self._offset = result._spec, result._offset
        if type(self._node) is not Leaf:
            self._node, self._view = result._node, result._view
        return self

    return rearrange


for _body in (squeeze, unsqueeze, transpose, t):
    declare(f"{_body.__name__}_", _rearranging(_body), function=False)


@method
def resize_(self: Tensor, *sizes: Any) -> Any:
    if self.requires_grad:
        raise AutogradError("A tensor that requires a gradient can't be resized.")
    return resize_in_place(self, as_shape(unpacked(sizes)))


@method
def set_(self: Tensor, source: Tensor) -> Any:
    ops.rebind(self, source)
    return self


@method
def repeat(self: Tensor, *repeats: Any) -> Any:
    counts = as_shape(unpacked(repeats))
    if len(counts) < self._spec.rank:
        raise ShapeError(f"repeat needs a count for each axis of shape {self._spec.shape}, but got {counts}.")
    return _tile(self, counts)


@operation()
def repeat_interleave(input: Tensor, repeats: Any = None, dim: int | None = None, *, output_size: Any = None) -> Any:
    if repeats is None:
        input, repeats = own(ops.arange(len(input), device=input._spec.device)), input
    return ops.repeat(input, repeats, axis=dim)


@operation()
def rot90(input: Tensor, k: int = 1, dims: Sequence[int] = (0, 1)) -> Any:
    first, second = dims
    flipped = in_order(
        ops.flip(input, axis=((), second, (first, second), first)[k % 4]), order_of(input) if k % 4 else None
    )
    return ops.swapaxes(flipped, first, second) if k % 2 else flipped


def _tensors(name: str, tensors: Any) -> Sequence[Tensor]:
    if not isinstance(tensors, list | tuple) or not all(isinstance(x, BaseTensor) for x in tensors):
        raise TypeError(f"{name} takes a list or tuple of tensors.")
    return tensors


@operation("concat concatenate", method=False)
def cat(tensors: Sequence[Tensor], dim: int = 0) -> Any:
    # A tensor of shape (0,) joins with anything.
    pieces = [x for x in _tensors("cat", tensors) if x._spec.shape != (0,)]
    if len(pieces) == len(tensors):
        return ops.concat(pieces, axis=dim)
    joined = ops.concat(pieces, axis=dim) if pieces else tensors[0]
    return ops.astype(joined, Tensor._promote([x._spec for x in tensors]))


@function
def stack(tensors: Sequence[Tensor], dim: int = 0) -> Any:
    return ops.stack(_tensors("stack", tensors), axis=dim)


def _with_rank(x: Tensor, rank: int) -> Any:
    shape = x._spec.shape
    if len(shape) >= rank:
        return x
    return ops.reshape(x, (*(1, 1, *shape)[-min(rank, 2) :], 1)[:rank])


def _at_least(rank: int) -> Callable[..., Any]:
    def at_least(*tensors: Any) -> Any:
        given = unpacked(tensors)
        return _with_rank(given, rank) if isinstance(given, Tensor) else tuple(_with_rank(x, rank) for x in given)

    return at_least


_STACKING: dict[str, Callable[..., Any]] = {
    **{f"atleast_{rank}d": _at_least(rank) for rank in (1, 2, 3)},
    "hstack": lambda tensors: cat([_with_rank(x, 1) for x in tensors], int(tensors[0].ndim > 1)),
    "vstack row_stack": lambda tensors: cat([_with_rank(x, 2) for x in tensors]),
    "dstack": lambda tensors: cat([_with_rank(x, 3) for x in tensors], 2),
    "column_stack": lambda tensors: cat([x if x.ndim > 1 else x.reshape(-1, 1) for x in tensors], 1),
}
for _names, _body in _STACKING.items():
    declare(_names, _body, method=False)


@operation("split_with_sizes")
def split(tensor: Tensor, split_size_or_sections: Any = None, dim: int = 0, *, split_size: Any = None) -> Any:
    sizes = split_size if split_size_or_sections is None else split_size_or_sections
    if not isinstance(sizes, list | tuple):
        length, size = tensor.size(dim), operator.index(sizes)
        if size <= 0 < length:
            raise ShapeError(f"Can't split an axis of {length} into pieces of {size}.")
        sizes = [min(size, length - start) for start in range(0, length, size or 1)] or [0]
    return ops.split(tensor, sizes, dim)


@operation()
def chunk(input: Tensor, chunks: int, dim: int = 0) -> Any:
    if chunks <= 0:
        raise ShapeError(f"chunk needs a positive number of chunks, not {chunks}.")
    return split(input, -(-input.size(dim) // chunks) or [0] * chunks, dim)


@operation()
def tensor_split(input: Tensor, indices_or_sections: Any, dim: int = 0) -> Any:
    cuts = indices_or_sections.tolist() if isinstance(indices_or_sections, Tensor) else indices_or_sections
    if isinstance(cuts, int):
        size, longer = divmod(input.size(dim), cuts)
        return ops.split(input, [size + 1] * longer + [size] * (cuts - longer), dim)
    return tuple(ops.slice_axis(input, dim, start, stop) for start, stop in pairwise([None, *cuts, None]))


declare("hsplit", lambda input, sections: tensor_split(input, sections, int(input.ndim > 1)))
declare("vsplit", lambda input, sections: tensor_split(input, sections, 0))
declare("dsplit", lambda input, sections: tensor_split(input, sections, 2))


@function
def meshgrid(*tensors: Any, indexing: str | None = None) -> Any:
    given = tensors if isinstance(tensors[0], BaseTensor) else tensors[0]
    return tuple(ops.meshgrid(*given, indexing=indexing or "ij"))


@function
def cartesian_prod(*tensors: Tensor) -> Any:
    return tensors[0] if len(tensors) == 1 else ops.stack([grid.flatten() for grid in meshgrid(tensors)], axis=1)


@operation()
def diag_embed(input: Tensor, offset: int = 0, dim1: int = -2, dim2: int = -1) -> Any:
    *batch, length = input._spec.shape
    square = input.new_zeros(*batch, length + abs(offset), length + abs(offset))
    ops.write(ops.diagonal(square, offset=offset), input)
    return ops.moveaxis(square, (-2, -1), (dim1, dim2))


@operation()
def diag(input: Tensor, diagonal: int = 0) -> Any:
    if input._spec.rank not in (1, 2):
        raise ShapeError(f"diag takes a vector or a matrix, not shape {input._spec.shape}.")
    return diag_embed(input, diagonal) if input.ndim == 1 else ops.copy(ops.diagonal(input, offset=diagonal))


declare("diagflat", lambda input, offset=0: diag_embed(input.flatten(), offset))


@method
def fill_diagonal_(self: Tensor, fill_value: Any, wrap: bool = False) -> Any:
    if wrap and self._spec.rank == 2:  # after each diagonal of a tall matrix, a row is left out
        for block in split(self, self.size(1) + 1):
            fill_diagonal_(block, fill_value)
        return self
    line = self
    while line._spec.rank > 1:
        line = ops.diagonal(line)
    ops.write(line, fill_value)
    return self


@function
def block_diag(*tensors: Tensor) -> Any:
    blocks = [_with_rank(x, 2) for x in tensors]
    width, left, rows = sum(x.size(1) for x in blocks), 0, []
    for block in blocks:
        rows.append(ops.pad(block, [(0, 0), (left, width - left - block.size(1))]))
        left += block.size(1)
    return ops.concat(rows)


@method
def to_sparse(self: Tensor) -> Any:
    from pangrad.dialects.torch import sparse

    return sparse.to_sparse(self)


declare("to_sparse_coo", to_sparse, function=False)
declare("to_dense", lambda self: self, function=False)
