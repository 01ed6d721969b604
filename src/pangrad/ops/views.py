"""Ops that show a tensor's memory in another arrangement, without copying."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core.dispatch import apply_view, follow_view, node_of, view_plan
from pangrad.core.errors import AxisError, ShapeError
from pangrad.core.primitive import Plan, ViewPrimitive, primitive
from pangrad.core.shapes import (
    Axes,
    PartialShape,
    Shape,
    as_shape,
    broadcast_shapes,
    broadcasts_to,
    count,
    reshaped_strides,
    resolve_axes,
    resolve_axis,
)
from pangrad.core.spec import Spec
from pangrad.core.state import state
from pangrad.core.tape import Branch, Call, Node
from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.ops.handles import copy, settle

Layout = tuple[Shape, int]
EVERYTHING = (None, None, None)
_NEAR_PLACES = 256


def view(kind: type[ViewPrimitive], x: BaseTensor, *attrs: Any) -> Any:
    if x._spec.private:
        settle(x)
    return apply_view(kind, x, attrs)


@primitive
class Reshape(ViewPrimitive):
    shape: PartialShape

    def infer(self, x: Spec) -> Spec:
        if None in self.shape:
            return x.like(tuple(None if size == -1 else size for size in self.shape))
        known = math.prod(size for size in self.shape if size != -1)
        free = self.shape.count(-1)
        fits = x.size is None or (known > 0 and x.size % known == 0 if free else known == x.size)
        if free > 1 or min(self.shape, default=0) < -1 or not fits:
            raise ShapeError(f"A tensor of shape {x.shape} ({x.size} elements) can't take the shape {self.shape}.")
        missing = x.size // known if free and x.size is not None else None
        return x.like(tuple(missing if size == -1 else size for size in self.shape))

    def restride(self, x: Spec, shape: Shape) -> Layout | None:
        strides = x.like(shape).strides if x.contiguous else reshaped_strides(x.shape, x.strides, shape)
        return None if strides is None else (strides, 0)

    def reference(self, x: np.ndarray) -> np.ndarray:
        return x.reshape(self.shape)

    def vjp(self, call: Call, grad: BaseTensor) -> tuple[BaseTensor]:
        return (reshape(grad, call.specs[0].shape),)


@primitive
class Permute(ViewPrimitive):
    axes: Shape

    def infer(self, x: Spec) -> Spec:
        self.axes = tuple(resolve_axis(axis, x.rank) for axis in self.axes)
        if sorted(self.axes) != list(range(x.rank)):
            raise ShapeError(f"{self.axes} is not an order of the {x.rank} axes of a tensor of shape {x.shape}.")
        return x.like(tuple(x.shape[axis] for axis in self.axes))

    def restride(self, x: Spec, shape: Shape) -> Layout:
        return tuple(x.strides[axis] for axis in self.axes), 0

    def reference(self, x: np.ndarray) -> np.ndarray:
        return x.transpose(self.axes)

    def vjp(self, call: Call, grad: BaseTensor) -> tuple[BaseTensor]:
        return (view(Permute, grad, tuple(map(self.axes.index, range(len(self.axes))))),)


@primitive
class Broadcast(ViewPrimitive):
    shape: PartialShape

    def infer(self, x: Spec) -> Spec:
        if not broadcasts_to(x.shape, self.shape) or any(size is not None and size < 0 for size in self.shape):
            raise ShapeError(f"A tensor of shape {x.shape} can't be broadcast to {self.shape}.")
        return x.like(self.shape)

    def restride(self, x: Spec, shape: Shape) -> Layout:
        added = len(shape) - x.rank
        kept = zip(x.shape, shape[added:], x.strides, strict=True)
        return (0,) * added + tuple(stride if old == new else 0 for old, new, stride in kept), 0

    def reference(self, x: np.ndarray) -> np.ndarray:
        return np.broadcast_to(x, self.shape)

    def vjp(self, call: Call, grad: BaseTensor) -> tuple[BaseTensor]:
        return (ops.sum_to(grad, call.specs[0].shape),)


@primitive
class Slice(ViewPrimitive):
    """Each entry is an integer, None, Ellipsis, or a slice as (start, stop, step), which unlike a slice hashes."""

    index: tuple[Any, ...]

    def infer(self, x: Spec) -> Spec:
        used = sum(entry is not None and entry is not ... for entry in self.index)
        if used > x.rank or self.index.count(...) > 1:
            raise IndexError(f"Too many indices for a tensor of shape {x.shape}.")
        at = self.index.index(...) if ... in self.index else len(self.index)
        self.index = (*self.index[:at], *[EVERYTHING] * (x.rank - used), *self.index[at + 1 :])
        sizes, shape = iter(enumerate(x.shape)), []
        for entry in self.index:
            axis, size = (0, 1) if entry is None else next(sizes)
            if type(entry) is not int:
                shape.append(size if entry is None or size is None else len(range(size)[slice(*entry)]))
            elif size is not None and not -size <= entry < size:
                raise IndexError(f"Index {entry} is out of range for axis {axis}, which has size {size}.")
        return x.like(tuple(shape))

    def restride(self, x: Spec, shape: Shape) -> Layout:
        axes, offset = zip(x.shape, x.strides, strict=True), 0
        strides: list[Any] = []
        for entry in self.index:
            size, stride = (1, 1) if entry is None else next(axes)
            if type(entry) is int:
                offset += entry % size * stride
            else:
                chosen = range(size)[slice(*entry or EVERYTHING)]
                offset += max(chosen.start, 0) * stride
                strides.append(None if entry is None else chosen.step * stride)
        for axis in reversed(range(len(shape))):  # a stride of 1 on a new axis would pass for channels-last
            if strides[axis] is None:
                strides[axis] = strides[axis + 1] * shape[axis + 1] if axis + 1 < len(shape) else 1
        return tuple(strides), offset

    def reference(self, x: np.ndarray) -> np.ndarray:
        return x[tuple(slice(*entry) if type(entry) is tuple else entry for entry in self.index)]

    def vjp(self, call: Call, grad: BaseTensor) -> tuple[BaseTensor]:
        whole = ops.zeros(call.specs[0].shape, dtype=grad._spec.dtype, device=grad._spec.device)
        ops.write(view(Slice, whole, self.index), grad)
        return (whole,)


@primitive
class Windows(ViewPrimitive):
    """Windows of `size` along `axis`, `step` apart, on a new last axis."""

    axis: int
    size: int
    step: int

    def infer(self, x: Spec) -> Spec:
        self.axis = resolve_axis(self.axis, x.rank)
        length = x.shape[self.axis]
        if self.step < 1 or (length is not None and not 0 <= self.size <= length):
            raise ShapeError(f"Windows of {self.size}, {self.step} apart, don't fit axis {self.axis} of {x.shape}.")
        windows = None if length is None else (length - self.size) // self.step + 1
        return x.like((*x.shape[: self.axis], windows, *x.shape[self.axis + 1 :], self.size))

    def restride(self, x: Spec, shape: Shape) -> Layout:
        along = x.strides[self.axis]
        return (*x.strides[: self.axis], along * self.step, *x.strides[self.axis + 1 :], along), 0

    def reference(self, x: np.ndarray) -> np.ndarray:
        every = np.lib.stride_tricks.sliding_window_view(x, self.size, self.axis)
        return every[(slice(None),) * self.axis + (slice(None, None, self.step),)]

    def vjp(self, call: Call, grad: BaseTensor) -> tuple[BaseTensor]:
        shape = call.specs[0].shape
        places = sliding_windows(ops.arange(shape[self.axis], device=grad._spec.device), 0, self.size, self.step)
        whole = ops.zeros(shape, dtype=grad._spec.dtype, device=grad._spec.device)
        return (ops.scatter(whole, [places], moveaxis(grad, -1, self.axis + 1), axis=self.axis, mode="add"),)


@primitive
class Diagonal(ViewPrimitive):
    """A diagonal of the last two axes."""

    offset: int

    def infer(self, x: Spec) -> Spec:
        *batch, rows, columns = x.shape
        if rows is None or columns is None:
            return x.like((*batch, None))
        return x.like((*batch, max(0, min(rows + min(self.offset, 0), columns - max(self.offset, 0)))))

    def restride(self, x: Spec, shape: Shape) -> Layout:
        *batch, down, across = x.strides
        return (*batch, down + across), self.offset * (across if self.offset > 0 else -down)

    def reference(self, x: np.ndarray) -> np.ndarray:
        return x.diagonal(self.offset, -2, -1)

    def vjp(self, call: Call, grad: BaseTensor) -> tuple[BaseTensor]:
        whole = ops.zeros(call.specs[0].shape, dtype=grad._spec.dtype, device=grad._spec.device)
        ops.write(view(Diagonal, whole, self.offset), grad)
        return (whole,)


def subscript(x: BaseTensor, entries: tuple[Any, ...]) -> Any:
    """A view by `Slice`'s entries.

    A dataset is read at so many places that a plan for each would crowd out all others. So a far place on the first
    axis gets a passing plan, made from that of the first place.
    """
    first: Any = entries[0] if entries else None
    start = first[0] if type(first) is tuple else first
    if x._spec.private:
        settle(x)
    if type(start) is not int or start < _NEAR_PLACES or x._node is not None or state.recorder is not None:
        return apply_view(Slice, x, (entries,))
    length = x._spec.shape[0] if x._spec.size and x._spec.rank else 0
    if start >= length or (type(first) is tuple and not (first[2] is None and start < (first[1] or 0) <= length)):
        return apply_view(Slice, x, (entries,))
    near = view_plan(Slice, x, ((0 if first is start else (0, first[1] - start, None), *entries[1:]),))
    op = Slice((first, *near.op.index[1:]))  # type: ignore[attr-defined]
    op.result_class = near.result_class
    plan = Plan(op, near.operands, near.results)
    plan.attrs, plan.tracked = (entries,), near.tracked
    plan.shift = near.shift + start * x._spec.strides[0] * x._spec.dtype.itemsize  # type: ignore[operator]
    return follow_view(plan, x)


def reshape(x: TensorT, /, shape: int | Sequence[int], *, copy: bool | None = None) -> TensorT:
    """The same elements in another shape, where one size may be -1. A view if one can do it, else a copy."""
    shape = as_shape(shape)
    result = None if copy else view(Reshape, x, shape)
    if result is not None:
        return result
    if copy is False:
        raise ShapeError(f"No view of shape {x._spec.shape} and strides {x._spec.strides} has the shape {shape}.")
    return view(Reshape, ops.copy(x), shape)


def flatten(x: TensorT, start: int = 0, end: int = -1) -> TensorT:
    """Merge the axes from `start` to `end`, both included."""
    shape = x._spec.shape or (1,)
    start, end = resolve_axis(start, len(shape)), resolve_axis(end, len(shape)) + 1
    if start >= end:
        raise AxisError("flatten's first axis comes after its last.")
    return reshape(x, (*shape[:start], count(shape[start:end]), *shape[end:]))


def permute_dims(x: TensorT, /, axes: Sequence[int]) -> TensorT:
    """A view with the axes in the given order."""
    return view(Permute, x, as_shape(axes))


def swapaxes(x: TensorT, first: int, second: int) -> TensorT:
    """A view with two axes swapped."""
    return view(Permute, x, _swapped(x._spec.rank, operator.index(first), operator.index(second)))


@cache
def _swapped(rank: int, first: int, second: int) -> Shape:
    axes = list(range(rank or 1))
    first, second = resolve_axis(first, len(axes)), resolve_axis(second, len(axes))
    axes[first], axes[second] = second, first
    return tuple(axes[:rank])


def matrix_transpose(x: TensorT, /) -> TensorT:
    """A view with the last two axes swapped."""
    return swapaxes(x, -1, -2)


def moveaxis(x: TensorT, source: int | Sequence[int], destination: int | Sequence[int], /) -> TensorT:
    """A view with the axes at `source` moved to `destination`, and the others in their order."""
    rank = x._spec.rank
    sources, destinations = ([resolve_axis(axis, rank) for axis in as_shape(axes)] for axes in (source, destination))
    order = [axis for axis in range(rank) if axis not in sources]
    for place, axis in sorted(zip(destinations, sources, strict=True)):
        order.insert(place, axis)
    return view(Permute, x, tuple(order))


def expand_dims(x: TensorT, /, axis: int | Sequence[int] = 0) -> TensorT:
    """A view with a new axis of size 1 at each given place."""
    if type(axis) is int:
        shape, axis = x._spec.shape, resolve_axis(axis, x._spec.rank + 1)
        return view(Reshape, x, (*shape[:axis], 1, *shape[axis:]))
    rank = x._spec.rank + len(as_shape(axis))
    added = resolve_axes(axis, rank)
    sizes = iter(x._spec.shape)
    return view(Reshape, x, tuple(1 if place in added else next(sizes) for place in range(rank)))


def squeeze(x: TensorT, /, axis: Axes = None) -> TensorT:
    """Drop the given axes, which must have size 1, or all that do."""
    shape = x._spec.shape
    if type(axis) is int and shape and shape[place := resolve_axis(axis, len(shape))] == 1:
        return view(Reshape, x, shape[:place] + shape[place + 1 :])
    axes = [place for place, size in enumerate(shape) if size == 1] if axis is None else resolve_axes(axis, len(shape))
    if any(shape[place] not in (1, None) for place in axes):
        raise ShapeError(f"Can't squeeze axis {axis} of shape {shape}: its size is not 1.")
    return view(Reshape, x, tuple(size for place, size in enumerate(shape) if place not in axes))


def broadcast_to(x: TensorT, /, shape: Sequence[int]) -> TensorT:
    """A view of this shape, which repeats `x` along the axes that it lacks or has with size 1."""
    return view(Broadcast, x, as_shape(shape))


def broadcast_arrays(*arrays: TensorT) -> list[TensorT]:
    """Views of the tensors, all with the shape that they broadcast to."""
    shape = broadcast_shapes(*(x._spec.shape for x in arrays))
    return [broadcast_to(x, shape) for x in arrays]


def slice_axis(x: TensorT, axis: int, start: int | None, stop: int | None, step: int | None = None) -> TensorT:
    """`x[..., start:stop:step]` along one axis."""
    return subscript(x, (EVERYTHING,) * resolve_axis(axis, x._spec.rank) + ((start, stop, step),))


def select(x: TensorT, axis: int, index: int) -> TensorT:
    """`x[..., index]` along one axis."""
    return subscript(x, (EVERYTHING,) * resolve_axis(axis, x._spec.rank) + (int(index),))


def sliding_windows(x: TensorT, axis: int, size: int, step: int = 1) -> TensorT:
    """Every window of `size` along `axis`, `step` apart, on a new last axis."""
    return view(Windows, x, axis, size, step)


def diagonal(x: TensorT, /, *, offset: int = 0, axes: tuple[int, int] = (-2, -1)) -> TensorT:
    """A view of each matrix's diagonal, or of the one `offset` places above it."""
    return view(Diagonal, moveaxis(x, axes, (-2, -1)), offset)


def flip(x: TensorT, /, *, axis: Axes = None) -> TensorT:
    """A copy with the given axes reversed."""
    axes = resolve_axes(axis, x._spec.rank)
    return copy(view(Slice, x, tuple((None, None, -1 if place in axes else 1) for place in range(x._spec.rank))))


class Parts(Node):
    """The pieces of a split. Joining their gradients at once is linear, where one padded gradient each is quadratic."""

    name = "Split"

    def __init__(self, x: BaseTensor, axis: int, pieces: Sequence[BaseTensor]) -> None:
        super().__init__((x._node,))
        self.axis, self.specs = axis, [piece._spec for piece in pieces]
        self.stacked = self.specs[0].rank < x._spec.rank
        self.form = (axis, self.stacked, *self.specs)

    def backward(self, grad: dict[int, BaseTensor], needs: tuple[bool, ...] | None) -> tuple[BaseTensor]:
        pieces = [
            grad[i] if i in grad else ops.zeros(spec.shape, dtype=spec.dtype, device=spec.device)
            for i, spec in enumerate(self.specs)
        ]
        return ((ops.stack if self.stacked else ops.concat)(pieces, axis=self.axis),)


def _with_one_history(x: TensorT, axis: int, pieces: list[Any]) -> tuple[TensorT, ...]:
    if len(pieces) > 1 and state.grad_enabled and node_of(x) is not None:
        parts = Parts(x, axis, pieces)
        for index, piece in enumerate(pieces):
            piece._node = Branch(parts, index)
    return tuple(pieces)


def split(x: TensorT, sizes: Sequence[int], axis: int = 0) -> tuple[TensorT, ...]:
    """Consecutive views of the given sizes."""
    sizes = as_shape(sizes)
    place = resolve_axis(axis, x._spec.rank)
    if x._spec.shape[place] not in (sum(sizes), None) or (sizes and min(sizes) < 0):
        raise ShapeError(f"The sizes {sizes} don't add up to axis {axis} of shape {x._spec.shape}.")
    pieces, before, start = [], (EVERYTHING,) * place, 0
    for size in sizes:
        pieces.append(subscript(x, (*before, (start, start + size, None))))
        start += size
    return _with_one_history(x, axis, pieces)


def unstack(x: TensorT, /, *, axis: int = 0) -> tuple[TensorT, ...]:
    """Views of the slices along `axis`, which they lack."""
    place = resolve_axis(axis, x._spec.rank)
    before = (EVERYTHING,) * place
    return _with_one_history(x, axis, [subscript(x, (*before, index)) for index in range(x._spec.shape[place])])
