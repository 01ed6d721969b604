"""Changing shapes, and the order of axes and elements."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core.errors import AutogradError
from pangrad.dialects.paddle import _types
from pangrad.dialects.paddle._arguments import Ints, axes_of, integers, size_along
from pangrad.dialects.paddle._declaring import NAMELESS, public
from pangrad.dialects.paddle._tensor import Tensor, to_tensor
from pangrad.dialects.paddle._types import engine_dtype
from pangrad.ops import complexes, storages, views
from pangrad.ops.composites import arranging


def _sizes(first: Any, rest: tuple[int, ...]) -> tuple[int, ...]:
    return integers((first, *rest) if rest else first)


@public(method=True)
def reshape(x: Tensor, shape: Ints, *rest: int) -> Tensor:
    """The same elements in another shape. One size may be -1, and a size of 0 copies that axis."""
    sizes, old = _sizes(shape, rest), ops.shape(x)
    if 0 in sizes and ops.size(x):
        sizes = tuple(old[axis] if size == 0 and axis < len(old) else size for axis, size in enumerate(sizes))
    return ops.reshape(x, sizes)


@public(method=True)
def flatten(x: Tensor, start_axis: int = 0, stop_axis: int = -1) -> Tensor:
    """With the axes from `start_axis` to `stop_axis` joined into one."""
    return ops.flatten(x, start_axis, stop_axis)


@public(method=True)
def squeeze(x: Tensor, axis: Ints | None = None) -> Tensor:
    """Without those axes of size 1, or without all such. Axes whose size is not 1 stay."""
    shape = ops.shape(x)
    if axis is None or axes_of(axis) is None or not shape:
        return ops.squeeze(x)
    return ops.squeeze(x, tuple(index for index in integers(axis) if size_along(x, index) == 1))


@public(method=True)
def unsqueeze(x: Tensor, axis: Ints) -> Tensor:
    """With axes of size 1 put in at these places, one after another."""
    for index in integers(axis):
        x = ops.expand_dims(x, index)
    return x


def _in_place(name: str, function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    body = inspect.unwrap(function)

    @public(method=True, name=name, doc=f"`{body.__name__}`, which changes the shape of `x` itself.")
    @functools.wraps(body)
    def change(x: Tensor, *args: object, **kwargs: object) -> Tensor:
        if x.is_leaf and not x.stop_gradient:
            raise AutogradError(f"A leaf that needs a gradient can't change shape in place; use {body.__name__}().")
        result = body(x, *args, **kwargs)
        ops.rebind(x, result)
        x._node = result._node
        return x

    return change


reshape_ = _in_place("reshape_", reshape)
flatten_ = _in_place("flatten_", flatten)
squeeze_ = _in_place("squeeze_", squeeze)
unsqueeze_ = _in_place("unsqueeze_", unsqueeze)


@public(method=True)
def view(x: Tensor, shape_or_dtype: Any, *rest: int) -> Tensor:
    """The same memory in another shape, or read as another type."""
    if isinstance(shape_or_dtype, str | np.dtype | _types.dtype):
        return complexes.reinterpret(x, engine_dtype(shape_or_dtype))
    return reshape(x, shape_or_dtype, *rest)


@public(method=True)
def unflatten(x: Tensor, axis: int, shape: Ints) -> Tensor:
    """With `axis` split into axes of the sizes `shape`."""
    axis %= x.ndim
    return ops.reshape(x, (*x.shape[:axis], *integers(shape), *x.shape[axis + 1 :]))


@public(method=True)
def expand(x: Tensor, shape: Ints) -> Tensor:
    """A copy, repeated along its axes of size 1 to `shape`. A size of -1 keeps that axis."""
    sizes = integers(shape)
    old = (1,) * (len(sizes) - x.ndim) + ops.shape(x)
    return ops.copy(ops.broadcast_to(x, [old[axis] if size == -1 else size for axis, size in enumerate(sizes)]))


broadcast_to = public.alias("broadcast_to", expand)


@public(method=True)
def view_as(x: Tensor, other: Tensor) -> Tensor:
    """In the shape of `other`."""
    return reshape(x, other.shape)


@public(NAMELESS, method=True)
def ravel(input: Tensor) -> Tensor:
    """All the elements as a vector."""
    return ops.flatten(input)


@public(method=True)
def expand_as(x: Tensor, y: Tensor) -> Tensor:
    """Repeated to the shape of `y`."""
    return expand(x, y.shape)


@public
def broadcast_tensors(input: Sequence[Tensor]) -> list[Tensor]:
    """Copies of the tensors, repeated to one shape."""
    return list(map(ops.copy, ops.broadcast_arrays(*input)))


@public(NAMELESS)
def broadcast_shape(x_shape: Sequence[int], y_shape: Sequence[int]) -> list[int]:
    """The shape of the result when tensors of these two shapes meet."""
    return list(np.broadcast_shapes(x_shape, y_shape))


@public(method=True)
def transpose(x: Tensor, perm: Ints, other: int | None = None) -> Tensor:
    """With the axes in the order `perm`; or, given two numbers, with those axes swapped."""
    return ops.permute_dims(x, integers(perm)) if other is None else ops.swapaxes(x, integers(perm)[0], other)


swapaxes = public.alias("swapaxes", transpose)


@public(NAMELESS, method=True)
def permute(input: Tensor, dims: Ints, *rest: int) -> Tensor:
    """With the axes in the order `dims`."""
    return ops.permute_dims(input, _sizes(dims, rest))


@public(method=True)
def t(input: Tensor) -> Tensor:
    """A matrix's transpose. A vector stays as it is."""
    return input.T


@public(method=True)
def moveaxis(x: Tensor, source: Ints, destination: Ints) -> Tensor:
    """With the axes `source` at the places `destination`."""
    return ops.moveaxis(x, integers(source), integers(destination))


@public(method=True)
def tile(x: Tensor, repeat_times: Ints) -> Tensor:
    """The whole, repeated so many times along each axis."""
    return ops.tile(x, integers(repeat_times))


@public(method=True, hints=("output_size",))
def repeat_interleave(
    x: Tensor, repeats: int | Tensor, axis: int | None = None, *, output_size: int | None = None
) -> Tensor:
    """Each slice along `axis`, or each element, repeated `repeats` times."""
    return ops.repeat(x, repeats, axis=axis)


@public(method=True)
def flip(x: Tensor, axis: Ints) -> Tensor:
    """In reverse order along `axis`."""
    return ops.flip(x, axis=integers(axis))


reverse = public.alias("reverse", flip)


@public(method=True)
def roll(x: Tensor, shifts: Ints, axis: Ints | None = None) -> Tensor:
    """Shifted along `axis`, or over all elements in order. What falls off comes back at the other end."""
    return ops.roll(x, shifts if type(shifts) is int else integers(shifts), axis=axes_of(axis))


@public(method=True)
def rot90(x: Tensor, k: int = 1, axes: Sequence[int] = (0, 1)) -> Tensor:
    """Turned by `k` quarters, from the first of `axes` towards the second."""
    return ops.copy(arranging.rot90(x, k, axes))


@public(method=True)
def diagonal(x: Tensor, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Tensor:
    """The diagonal of two axes, as a new last axis."""
    return ops.diagonal(x, offset=offset, axes=(axis1, axis2))


@public(method=True)
def unfold(x: Tensor, axis: int, size: int, step: int) -> Tensor:
    """The windows of `size` elements that start every `step` along `axis`, on a new last axis."""
    return views.sliding_windows(x, axis, size, step)


t_, transpose_ = _in_place("t_", t), _in_place("transpose_", transpose)
swapdims = public.alias("swapdims", transpose)


@public(method=True)
def matrix_transpose(x: Tensor) -> Tensor:
    """With the last two axes swapped."""
    return ops.matrix_transpose(x)


@public(NAMELESS)
def broadcast_shapes(*shapes: Sequence[int]) -> list[int]:
    """The shape of the result when tensors of these shapes meet."""
    return list(np.broadcast_shapes(*shapes))


@public.method(NAMELESS)
def repeat(x: Tensor, repeats: Ints, *rest: int) -> Tensor:
    """`tile`, which also takes its counts one by one."""
    return ops.tile(x, _sizes(repeats, rest))


@public(method=True)
def as_strided(x: Tensor, shape: Ints, stride: Ints, offset: int = 0) -> Tensor:
    """Any view of the memory of `x`. The strides count elements, and `offset` bytes."""
    ops.settle(x)
    return storages.strided_view(x, integers(shape), integers(stride), offset // x.element_size())


def _at_least(name: str, rank: int) -> Callable[..., Any]:
    @public(method=True, name=name, doc=f"Each tensor or number with at least {rank} axes; several as a list.")
    def widened(*inputs: Tensor | float) -> Tensor | list[Tensor]:
        results = [arranging.at_least(x if isinstance(x, Tensor) else to_tensor(x), rank) for x in inputs]
        return results[0] if len(results) == 1 else results

    return widened


atleast_1d, atleast_2d, atleast_3d = _at_least("atleast_1d", 1), _at_least("atleast_2d", 2), _at_least("atleast_3d", 3)
