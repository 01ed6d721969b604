"""The same elements in another shape or order. Most results are views."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any

from pangrad import ops
from pangrad.core.errors import ShapeError
from pangrad.core.shapes import as_shape, broadcasts_to, resolve_axes, resolve_axis
from pangrad.core.shapes import broadcast_shapes as common_shape
from pangrad.dialects.torch import _types
from pangrad.dialects.torch._arguments import Dims, Ints, unpacked
from pangrad.dialects.torch._layouts import AS_INPUT_LIES, in_order, order_of
from pangrad.dialects.torch._public import plain, public
from pangrad.dialects.torch._results import named
from pangrad.dialects.torch._tensor import Tensor, own
from pangrad.dialects.torch._types import Size
from pangrad.ops import complexes, views
from pangrad.ops.composites import arranging
from pangrad.ops.storages import rearrange_in_place


@public.method()
def view(self: Tensor, *shape: Ints | _types.dtype, size: Dims = None, dtype: _types.dtype | None = None) -> Tensor:
    """The same memory in another shape, in which one size may be -1; or its bytes as another type.

    >>> torch.arange(6).view(2, -1).shape
    torch.Size([2, 3])
    """
    wanted: Any = (shape[0] if len(shape) == 1 else shape) if shape else dtype or size
    if isinstance(wanted, _types.dtype):
        return complexes.reinterpret(self, wanted.dtype)
    result = views.view(views.Reshape, self, as_shape(wanted))
    if result is None:
        raise ShapeError(
            f"No view of a tensor with shape {ops.shape(self)} and strides {ops.strides(self)} has the shape "
            f"{wanted}. Use reshape(), which copies when it must."
        )
    return result


@public.method()
def view_as(self: Tensor, other: Tensor) -> Tensor:
    """`view` in the shape of another tensor."""
    return view(self, other._spec.shape)


@public(method=True)
def reshape(input: Tensor, *sizes: Ints, shape: Dims = None) -> Tensor:
    """The elements in another shape, in which one size may be -1: a view if that can be, or else a copy."""
    return ops.reshape(input, unpacked(sizes) if shape is None else shape)


@public.method()
def reshape_as(self: Tensor, other: Tensor) -> Tensor:
    """`reshape` to the shape of another tensor."""
    return ops.reshape(self, ops.shape(other))


@public.method()
def resize(self: Tensor, *sizes: Ints) -> Tensor:
    """An older name for `reshape`. Unlike `resize_`, it keeps the number of elements."""
    return ops.reshape(self, unpacked(sizes))


@public.method()
def resize_as(self: Tensor, tensor: Tensor) -> Tensor:
    """An older name for `reshape_as`."""
    return ops.reshape(self, ops.shape(tensor))


@public(method=True)
def flatten(input: Tensor, start_dim: int = 0, end_dim: int = -1) -> Tensor:
    """With the axes from `start_dim` to `end_dim` merged into one."""
    rank = input._spec.rank
    if rank and resolve_axis(start_dim, rank) == resolve_axis(end_dim, rank):
        return input
    return ops.flatten(input, start_dim, end_dim)


@public(method=True)
def ravel(input: Tensor) -> Tensor:
    """All elements as one contiguous vector."""
    return ops.reshape(ops.contiguous(input), -1)


@public(method=True)
def unflatten(input: Tensor, dim: int, sizes: Sequence[int]) -> Tensor:
    """With one axis divided into several."""
    shape, dim = ops.shape(input), resolve_axis(dim, ops.ndim(input))
    parts = views.Reshape(as_shape(sizes)).infer(input._spec.like((shape[dim],)))  # a -1 depends on this axis alone
    return ops.reshape(input, (*shape[:dim], *parts.shape, *shape[dim + 1 :]))


@public(method=True)
def squeeze(input: Tensor, *dims: Ints, dim: Dims = None) -> Tensor:
    """Without the axes of size 1: all of them, or those among the given ones."""
    dim, shape = unpacked(dims) if dims else dim, input._spec.shape
    if type(dim) is int and shape:
        axes: Ints = dim if shape[resolve_axis(dim, len(shape))] == 1 else ()
    else:
        axes = [axis for axis in resolve_axes(dim, len(shape)) if shape[axis] == 1]
    return named(ops.squeeze(input, axes), "SqueezeBackward0" if dim is None else "SqueezeBackward1")


@public(method=True)
def unsqueeze(input: Tensor, dim: int) -> Tensor:
    """With a new axis of size 1 at `dim`."""
    return named(ops.expand_dims(input, operator.index(dim)), "UnsqueezeBackward0")


@public(method=True)
def permute(input: Tensor, *order: Ints, dims: Dims = None) -> Tensor:
    """With the axes in the given order."""
    return ops.permute_dims(input, unpacked(order) if dims is None else dims)  # type: ignore[arg-type]


@public(method=True)
def transpose(input: Tensor, dim0: int, dim1: int) -> Tensor:
    """With two axes swapped."""
    return named(ops.swapaxes(input, dim0, dim1), "TransposeBackward0")


@public(method=True)
def swapaxes(input: Tensor, axis0: int, axis1: int) -> Tensor:
    """NumPy's name for `transpose`."""
    return transpose(input, axis0, axis1)


@public(method=True)
def t(input: Tensor) -> Tensor:
    """A matrix's transpose."""
    if input._spec.rank > 2:
        raise ShapeError(f"t() is for tensors with at most 2 axes, not shape {ops.shape(input)}; use transpose().")
    return named(ops.swapaxes(input, 0, -1), "TBackward0")


@public(method=True)
def adjoint(input: Tensor) -> Tensor:
    """With the last two axes swapped, and conjugated."""
    return input.mH


@public(method=True)
def movedim(input: Tensor, source: Ints, destination: Ints) -> Tensor:
    """With some axes moved to new places."""
    return ops.moveaxis(input, source, destination)


swapdims, moveaxis = public.alias("swapdims", transpose), public.alias("moveaxis", movedim)


@public.method()
def squeeze_(self: Tensor, *dims: Ints, dim: Dims = None) -> Tensor:
    """`squeeze`, which changes this very tensor."""
    return rearrange_in_place(self, lambda x: squeeze(x, *dims, dim=dim))


@public.method()
def unsqueeze_(self: Tensor, dim: int) -> Tensor:
    """`unsqueeze`, which changes this very tensor."""
    return rearrange_in_place(self, lambda x: unsqueeze(x, dim))


@public.method()
def transpose_(self: Tensor, dim0: int, dim1: int) -> Tensor:
    """`transpose`, which changes this very tensor."""
    return rearrange_in_place(self, lambda x: transpose(x, dim0, dim1))


@public.method()
def t_(self: Tensor) -> Tensor:
    """`t`, which changes this very tensor."""
    return rearrange_in_place(self, t)


@public.method()
def expand(self: Tensor, *sizes: Ints, size: Dims = None) -> Tensor:
    """A view that repeats the axes of size 1, and new leading ones. A size of -1 keeps an axis as it is."""
    wanted, shape = as_shape(unpacked(sizes) if size is None else size), self._spec.shape
    current = (-1,) * (len(wanted) - len(shape)) + shape
    return ops.broadcast_to(self, [old if new == -1 else new for new, old in zip(wanted, current, strict=False)])


@public.method()
def expand_as(self: Tensor, other: Tensor) -> Tensor:
    """`expand` to the shape of another tensor."""
    return ops.broadcast_to(self, other._spec.shape)


@public(method=True)
def broadcast_to(input: Tensor, size: Ints) -> Tensor:
    """NumPy's name for `expand`."""
    return expand(input, size)


@public
def broadcast_tensors(*tensors: Tensor) -> tuple[Tensor, ...]:
    """Views of all the tensors in one shape."""
    return tuple(ops.broadcast_arrays(*tensors))


@plain
def broadcast_shapes(*shapes: Ints) -> Size:
    """The shape that tensors of these shapes are broadcast to."""
    return Size(common_shape(*map(as_shape, shapes)))


@public.method()
def sum_to_size(self: Tensor, *size: Ints) -> Tensor:
    """Summed over the axes along which a tensor of `size` is broadcast to this one."""
    shape = as_shape(unpacked(size))
    if not broadcasts_to(shape, ops.shape(self)):
        raise ShapeError(f"The size {shape} can't be broadcast to {ops.shape(self)}.")
    if shape and shape == ops.shape(self):
        return self
    return ops.sum_to(self if self.is_floating_point() or self.is_complex() else self.long(), shape)


@public(method=True)
def select(input: Tensor, dim: int, index: int) -> Tensor:
    """The slice at one index of an axis, without that axis."""
    return ops.select(input, dim, index)


@public(method=True)
def narrow(input: Tensor, dim: int, start: int, length: int) -> Tensor:
    """`length` slices of an axis, from `start` on."""
    size = ops.shape(input)[resolve_axis(dim, ops.ndim(input))]
    start, length = operator.index(start), operator.index(length)
    start += size * (start < 0)
    if not 0 <= start <= start + length <= size:
        raise ShapeError(f"{length} elements from {start} don't fit axis {dim} of shape {ops.shape(input)}.")
    return ops.slice_axis(input, dim, start, start + length)


@public.method()
def unfold(self: Tensor, dimension: int, size: int, step: int) -> Tensor:
    """Windows of `size` that start `step` apart along an axis. Their elements lie along a new last axis."""
    return ops.sliding_windows(self, dimension, size, step)


@public((AS_INPUT_LIES,), method=True)
def flip(input: Tensor, *axes: Ints, dims: Dims = None) -> Tensor:
    """A copy with the given axes reversed."""
    return named(ops.flip(input, axis=unpacked(axes) if dims is None else dims), "FlipBackward0")


@public(method=True)
def fliplr(input: Tensor) -> Tensor:
    """A copy with the columns reversed."""
    return flip(input, 1)


@public(method=True)
def flipud(input: Tensor) -> Tensor:
    """A copy with the rows reversed."""
    return flip(input, 0)


@public(method=True)
def rot90(input: Tensor, k: int = 1, dims: Sequence[int] = (0, 1)) -> Tensor:
    """Turned by `k` quarters, from the first of two axes toward the second."""
    turned, (first, second) = arranging.rot90(input, k, dims), dims
    if k % 2:  # the original flips in the input's order, and then swaps
        return ops.swapaxes(in_order(ops.swapaxes(turned, first, second), order_of(input)), first, second)
    return in_order(turned, order_of(input) if k % 4 else None)


@public(method=True)
def roll(input: Tensor, shifts: Ints, dims: Dims = None) -> Tensor:
    """Shifted along the axes, or as if flat. What leaves one end comes in at the other."""
    return ops.roll(input, shifts, axis=dims)


@public(method=True)
def tile(input: Tensor, *counts: Ints, dims: Dims = None) -> Tensor:
    """The whole tensor, repeated so often along each of the last axes."""
    return named(ops.tile(input, unpacked(counts) if dims is None else dims), "RepeatBackward0")  # type: ignore[arg-type]


@public.method()
def repeat(self: Tensor, *sizes: Ints, repeats: Dims = None) -> Tensor:
    """`tile`, with a count for every axis."""
    counts = as_shape(unpacked(sizes) if repeats is None else repeats)
    if len(counts) < self._spec.rank:
        raise ShapeError(f"repeat needs a count for each axis of shape {ops.shape(self)}, but got {counts}.")
    return named(ops.tile(self, counts), "RepeatBackward0")


@public(method=True, hints=("output_size",))
def repeat_interleave(
    input: Tensor, repeats: int | Tensor | None = None, dim: int | None = None, *, output_size: int | None = None
) -> Tensor:
    """Each slice along `dim`, or each element, repeated in its place. Counts alone repeat 0, 1, 2..."""
    if repeats is None:
        input, repeats = own(ops.arange(len(input), device=ops.device(input))), input
    return ops.repeat(input, repeats, axis=dim)


def _at_least(rank: int, tensors: tuple[Tensor | Sequence[Tensor], ...]) -> Any:
    given = unpacked(tensors)
    if isinstance(given, Tensor):
        return arranging.at_least(given, rank)
    return tuple(arranging.at_least(x, rank) for x in given)


@public
def atleast_1d(*tensors: Tensor | Sequence[Tensor]) -> Any:
    """Each tensor with at least one axis."""
    return _at_least(1, tensors)


@public
def atleast_2d(*tensors: Tensor | Sequence[Tensor]) -> Any:
    """Each tensor with at least two axes. A vector becomes a row."""
    return _at_least(2, tensors)


@public
def atleast_3d(*tensors: Tensor | Sequence[Tensor]) -> Any:
    """Each tensor with at least three axes. A matrix gets a last one."""
    return _at_least(3, tensors)
