"""Combining values with chosen parts of a tensor. The `scatter_` functions write into it, and the others copy."""

from __future__ import annotations

from typing import Protocol

from pangrad import ops
from pangrad.dialects.kit import hints
from pangrad.dialects.mindspore._arguments import Sizes, choice, sizes
from pangrad.dialects.mindspore._declaring import public
from pangrad.dialects.mindspore._tensor import Operand, Tensor
from pangrad.dialects.mindspore.ops import _arrays
from pangrad.ops.composites import (
    coordinates,
    pointwise,
    selecting,
)


class _Scatter(Protocol):
    def __call__(self, input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor: ...


class _LockingScatter(Protocol):
    def __call__(self, input_x: Tensor, indices: Tensor, updates: Tensor, use_locking: bool = False) -> Tensor: ...


def _combined(x: Tensor, places: Tensor, updates: Tensor, mode: str) -> Tensor:
    """A copy, changed at the coordinates that lie along the last axis of `places`."""
    if mode == "divide":
        divisors = coordinates.scatter_at(ops.ones_like(x), places, updates, "multiply")
        return x / divisors if x.is_floating_point() else pointwise.truncated_divide(x, divisors)
    return coordinates.scatter_at(x, places, *((-updates, "add") if mode == "subtract" else (updates, mode)))


def _family(names: tuple[str, str, str], mode: str, what: str) -> tuple[_Scatter, _LockingScatter, _Scatter]:
    def copying(input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
        return _combined(input_x, indices, updates, mode)

    @hints("use_locking")
    def at_coordinates(input_x: Tensor, indices: Tensor, updates: Tensor, use_locking: bool = False) -> Tensor:
        return input_x.copy_(copying(input_x, indices, updates))

    def at_rows(input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
        return at_coordinates(input_x, indices[..., None], updates)

    return (
        public(name=names[0], doc=f"{what} the rows that `indices` name, in place.")(at_rows),
        public(name=names[1], doc=f"{what} the slices at the coordinates in `indices`, in place.")(at_coordinates),
        public(name=names[2], doc=f"{what} the slices at the coordinates in `indices`, in a copy.")(copying),
    )


scatter_update, scatter_nd_update, tensor_scatter_update = _family(
    ("scatter_update", "scatter_nd_update", "tensor_scatter_update"), "set", "Write `updates` over"
)
scatter_add, scatter_nd_add, tensor_scatter_add = _family(
    ("scatter_add", "scatter_nd_add", "tensor_scatter_add"), "add", "Add `updates` to"
)
scatter_sub, scatter_nd_sub, tensor_scatter_sub = _family(
    ("scatter_sub", "scatter_nd_sub", "tensor_scatter_sub"), "subtract", "Subtract `updates` from"
)
scatter_mul, scatter_nd_mul, tensor_scatter_mul = _family(
    ("scatter_mul", "scatter_nd_mul", "tensor_scatter_mul"), "multiply", "Multiply by `updates`"
)
scatter_div, scatter_nd_div, tensor_scatter_div = _family(
    ("scatter_div", "scatter_nd_div", "tensor_scatter_div"), "divide", "Divide by `updates`"
)
scatter_max, scatter_nd_max, tensor_scatter_max = _family(
    ("scatter_max", "scatter_nd_max", "tensor_scatter_max"), "max", "Raise to at least `updates`"
)
scatter_min, scatter_nd_min, tensor_scatter_min = _family(
    ("scatter_min", "scatter_nd_min", "tensor_scatter_min"), "min", "Lower to at most `updates`"
)


@public
def scatter_nd(indices: Tensor, updates: Tensor, shape: Sizes) -> Tensor:
    """Zeros, with `updates` added at the coordinates in `indices`."""
    return tensor_scatter_add(_arrays.zeros(shape, updates.dtype), indices, updates)


@public
def tensor_scatter_elements(
    input_x: Tensor, indices: Tensor, updates: Tensor, axis: int = 0, reduction: str = "none"
) -> Tensor:
    """A copy with `updates` written, or with "add" added, at the places that `indices` name along an axis."""
    mode = "set" if choice("tensor_scatter_elements", "reduction", reduction, ("none", "add")) == "none" else "add"
    return ops.put_along_axis(input_x, indices, updates, axis=axis, mode=mode, broadcast=False)


@public(hints=("use_lock", "check_index_bound"))
def index_add(
    x: Tensor, indices: Tensor, y: Tensor, axis: int, use_lock: bool = True, check_index_bound: bool = True
) -> Tensor:
    """Add the slices of `y` to those that `indices` name along an axis, in place."""
    return x.copy_(ops.scatter(x, [indices], y, axis=axis, mode="add"))


@public
def inplace_index_add(var: Tensor, indices: Tensor, updates: Tensor, axis: int) -> Tensor:
    """Another name for `index_add`."""
    return index_add(var, indices, updates, axis)


@public(method=True)
def index_fill(x: Tensor, axis: int, index: Tensor, value: Operand) -> Tensor:
    """A copy with `value` in the slices that `index` names along an axis."""
    return ops.scatter(x, [index], value, axis=int(axis))


@public
def inplace_add(x: Tensor, v: Tensor, indices: Sizes) -> Tensor:
    """A copy, despite the name, with `v` added to the rows that `indices` name."""
    return ops.scatter(x, [Tensor(sizes(indices))], v, mode="add")


@public
def inplace_sub(x: Tensor, v: Tensor, indices: Sizes) -> Tensor:
    """A copy, despite the name, with `v` subtracted from the rows that `indices` name."""
    return inplace_add(x, -v, indices)


@public(method=True)
def inplace_update(x: Tensor, v: Tensor, indices: Sizes) -> Tensor:
    """A copy, despite the name, with `v` in the rows that `indices` name."""
    return ops.scatter(x, [Tensor(sizes(indices))], v)


@public(method=True)
def select_scatter(input: Tensor, src: Tensor, axis: int, index: int) -> Tensor:
    """A copy with `src` at one place of an axis."""
    return selecting.replaced(input, lambda x: ops.select(x, axis, index), src, "select_scatter")


@public(method=True)
def slice_scatter(
    input: Tensor, src: Tensor, axis: int = 0, start: int | None = None, end: int | None = None, step: int = 1
) -> Tensor:
    """A copy with `src` in place of a slice along an axis."""
    part = (*[slice(None)] * (axis % input.ndim), slice(start, end, step))
    return selecting.replaced(input, lambda x: x[part], src, "slice_scatter")


@public(method=True)
def diagonal_scatter(input: Tensor, src: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Tensor:
    """A copy with `src` on a diagonal."""
    return selecting.replaced(input, lambda x: _arrays.diagonal(x, offset, dim1, dim2), src, "diagonal_scatter")
