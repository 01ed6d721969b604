"""Shapes, joining and splitting, and choosing by index."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.errors import AutogradError, AxisError, ShapeError
from pangrad.dialects.paddle._registry import axes_of, declare, function, integers, method, number, operation
from pangrad.dialects.paddle._tensor import Tensor, to_tensor
from pangrad.ops import views


def _sizes(first: Any, rest: tuple[Any, ...]) -> tuple[int, ...]:
    return integers((first, *rest) if rest else first)


@operation("view")
def reshape(x: Tensor, shape: Any, *rest: int) -> Any:
    """A size of 0 copies that axis."""
    sizes, old = _sizes(shape, rest), x._spec.shape
    if 0 in sizes and x._spec.size:
        sizes = tuple(old[axis] if size == 0 and axis < len(old) else size for axis, size in enumerate(sizes))
    return ops.reshape(x, sizes)


@method
def flatten(x: Tensor, start_axis: int = 0, stop_axis: int = -1) -> Any:
    return ops.flatten(x, start_axis, stop_axis)


@method
def squeeze(x: Tensor, axis: Any = None) -> Any:
    """Axes whose size is not 1 stay."""
    shape = x._spec.shape
    if axes_of(axis) is None or not shape:
        return ops.squeeze(x)
    return ops.squeeze(x, tuple(index for index in integers(axis) if _size_along(x, index) == 1))


@method
def unsqueeze(x: Tensor, axis: Any) -> Any:
    for index in integers(axis):
        x = ops.expand_dims(x, index)
    return x


def _copies(parts: Iterable[Any]) -> list[Any]:
    return list(map(ops.copy, parts))


def _reshaping_in_place(body: Callable[..., Any]) -> Callable[..., Any]:
    def change(x: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        if x.is_leaf and not x.stop_gradient:
            raise AutogradError(f"A leaf that needs a gradient can't change shape in place; use {body.__name__}().")
        result = body(x, *args, **kwargs)
        ops.rebind(x, result)
        x._node = result._node
        return x

    return change


for _body in (reshape, flatten, squeeze, unsqueeze):
    declare(f"{_body.__name__}_", _reshaping_in_place(_body))


def _size_along(x: Tensor, axis: int) -> int:
    if not -x.ndim <= axis < x.ndim:
        raise AxisError(f"A tensor of shape {x.shape} has no axis {axis}.")
    return x._spec.shape[axis]


@operation("broadcast_to")
def expand(x: Tensor, shape: Any) -> Any:
    sizes = integers(shape)
    old = (1,) * (len(sizes) - x.ndim) + x._spec.shape
    return ops.copy(ops.broadcast_to(x, [old[axis] if size == -1 else size for axis, size in enumerate(sizes)]))


declare("shape", lambda input: to_tensor(input.shape, "int64"), method=False)
declare("rank", lambda input: to_tensor(input.ndim, "int32"))
declare("permute", lambda x, dims, *rest: ops.permute_dims(x, _sizes(dims, rest)))
declare(
    "transpose",
    lambda x, perm, other=None: (
        ops.swapaxes(x, perm, other) if type(other) is int else ops.permute_dims(x, integers(perm))
    ),
)
declare("t", lambda input: input.T)
declare("moveaxis", lambda x, source, destination: ops.moveaxis(x, integers(source), integers(destination)))
declare("expand_as", lambda x, y: expand(x, y.shape))
declare("broadcast_tensors", lambda input: _copies(ops.broadcast_arrays(*input)), method=False)
declare("broadcast_shape", lambda x_shape, y_shape: list(np.broadcast_shapes(x_shape, y_shape)), method=False)
declare("tile", lambda x, repeat_times: ops.tile(x, integers(repeat_times)))
declare("repeat_interleave", lambda x, repeats, axis=None: ops.repeat(x, repeats, axis=axis))
declare("flip reverse", lambda x, axis: ops.flip(x, axis=integers(axis)))
declare(
    "roll",
    lambda x, shifts, axis=None: ops.roll(x, shifts if type(shifts) is int else integers(shifts), axis=axes_of(axis)),
)
declare("diagonal", lambda x, offset=0, axis1=0, axis2=1: ops.diagonal(x, offset=offset, axes=(axis1, axis2)))
declare("concat cat concatenate", lambda x, axis=0: ops.concat(list(x), axis=int(axis)), method=False)
declare("stack", lambda x, axis=0: ops.stack(list(x), axis=axis), method=False)
declare("hstack", lambda x: ops.concat(list(x), axis=int(x[0].ndim > 1)), method=False)
declare("vstack", lambda x: ops.concat([part if part.ndim > 1 else reshape(part, (1, -1)) for part in x]), method=False)
declare("unstack", lambda x, axis=0, num=None: _copies(ops.unstack(x, axis=axis)))
declare("unbind", lambda input, axis=0: list(ops.unstack(input, axis=axis)))


@method
def split(x: Tensor, num_or_sections: Any, axis: Any = 0) -> list[Any]:
    """Into that many equal parts, or into parts of those sizes, of which one may be -1."""
    length = _size_along(x, int(axis))
    if isinstance(num_or_sections, int | np.integer):
        if num_or_sections < 1 or length % num_or_sections:
            raise ShapeError(f"split can't make {num_or_sections} equal parts of axis {axis} of shape {x.shape}.")
        sizes = [length // int(num_or_sections)] * num_or_sections
    else:
        given = integers(num_or_sections)
        sizes = [length - sum(given) - 1 if size == -1 else size for size in given]
    return _copies(ops.split(x, sizes, int(axis)))


@method
def strided_slice(x: Tensor, axes: Any, starts: Any, ends: Any, strides: Any) -> Any:
    for bounds in zip(*map(integers, (axes, starts, ends, strides)), strict=True):
        x = ops.slice_axis(x, *bounds)
    return x


declare("slice", lambda input, axes, starts, ends: strided_slice(input, axes, starts, ends, [1] * len(axes)))


@function
def crop(x: Tensor, shape: Any = None, offsets: Any = None) -> Any:
    starts = (0,) * x.ndim if offsets is None else integers(offsets)
    sizes = (-1,) * x.ndim if shape is None else integers(shape)
    ends = [whole if size == -1 else start + size for start, size, whole in zip(starts, sizes, x.shape, strict=True)]
    return ops.copy(strided_slice(x, range(x.ndim), starts, ends, [1] * x.ndim))


@operation("index_select")
def gather(x: Tensor, index: Tensor, axis: Any = None) -> Any:
    """Whole slices. A column of indices counts as a vector."""
    return ops.take(x, squeeze(index, 1) if index.ndim == 2 else index, axis=number(axis) or 0)


@method
def scatter(x: Tensor, index: Tensor, updates: Tensor, overwrite: bool = True) -> Any:
    """Replace rows. Without `overwrite`, the updates for one row are summed first."""
    rows = [squeeze(index, 1) if index.ndim == 2 else index]
    return (
        ops.scatter(x, rows, updates) if overwrite else ops.scatter(ops.scatter(x, rows, 0), rows, updates, mode="add")
    )


@method
def put_along_axis(
    arr: Tensor,
    indices: Tensor,
    values: Any,
    axis: int,
    reduce: str = "assign",
    include_self: bool = True,
    broadcast: bool = True,
) -> Any:
    mode = {"assign": "set", "mul": "multiply", "amax": "max", "amin": "min"}.get(reduce, reduce)
    if not include_self and mode != "set":  # an extreme may start from any of its own values
        start = {"add": 0, "multiply": 1}.get(mode, values.detach() if isinstance(values, Tensor) else values)
        arr = ops.put_along_axis(arr, indices, start, axis=axis, broadcast=broadcast)
    return ops.put_along_axis(arr, indices, values, axis=axis, mode=mode, broadcast=broadcast)


@operation(inplace=True)
def masked_fill(x: Tensor, mask: Tensor, value: Any) -> Any:
    if isinstance(value, Tensor):
        value = ops.astype(value, ops.dtype(x), copy=False)
    elif not dtypes.is_floating(ops.dtype(x)):
        value = ops.dtype(x).type(value).item()
    return ops.where(ops.astype(mask, dtypes.bool, copy=False), value, x)


declare("gather_nd", lambda x, index: ops.gather(x, ops.unstack(index, axis=-1)))
declare("scatter_nd_add", lambda x, index, updates: ops.scatter(x, ops.unstack(index, axis=-1), updates, mode="add"))
declare("index_sample", lambda x, index: ops.take_along_axis(x, index, axis=1))
declare("index_add", lambda x, index, axis, value: ops.scatter(x, [index], value, axis=axis, mode="add"))
declare(
    "take_along_axis",
    lambda arr, indices, axis, broadcast=True: ops.take_along_axis(arr, indices, axis=axis, broadcast=broadcast),
)
declare("take", lambda x, index: ops.take(x, index))
declare("masked_select", lambda x, mask: ops.getitem(*ops.broadcast_arrays(x, mask)))
declare("chunk", lambda x, chunks, axis=0: split(x, chunks, axis))
declare("view_as", lambda x, other: reshape(x, other.shape))
declare("ravel", lambda input: flatten(input))
declare("swapaxes", lambda x, axis0, axis1: ops.swapaxes(x, axis0, axis1))
declare(
    "narrow", lambda input, dim, start, length: ops.slice_axis(ops.slice_axis(input, dim, start, None), dim, 0, length)
)
declare("unfold", lambda x, axis, size, step: views.sliding_windows(x, axis, size, step))
declare("column_stack", lambda x: ops.concat([reshape(part, (len(part), -1)) for part in x], axis=1), method=False)
declare(
    "scatter_nd",
    lambda index, updates, shape: ops.zeros_like(updates.sum()).expand(shape).scatter_nd_add(index, updates),
    method=False,
)


@method
def unflatten(x: Tensor, axis: int, shape: Any) -> Any:
    axis %= x.ndim
    return ops.reshape(x, (*x.shape[:axis], *integers(shape), *x.shape[axis + 1 :]))


@method
def tensor_split(x: Tensor, num_or_indices: Any, axis: int = 0) -> list[Any]:
    parts = np.array_split(np.arange(_size_along(x, axis)), num_or_indices)
    return _copies(x.narrow(axis, int(part[0]) if len(part) else 0, len(part)) for part in parts)


@method
def rot90(x: Tensor, k: int = 1, axes: Any = (0, 1)) -> Any:
    for _ in range(k % 4):
        x = ops.swapaxes(ops.flip(x, axis=axes[1]), *axes)
    return ops.copy(x)


@operation(inplace=True)
def index_put(x: Tensor, indices: Any, value: Any, accumulate: bool = False) -> Any:
    result = ops.copy(x)
    ops.setitem(result, tuple(indices), value, mode="add" if accumulate else "set")
    return result
