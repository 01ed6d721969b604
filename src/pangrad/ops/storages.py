"""Tensors by where their elements lie in memory, for dialects whose users see strides and storages."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.device import CPU
from pangrad.core.dtypes import DType
from pangrad.core.errors import AutogradError, ShapeError
from pangrad.core.host import catch_up, peek
from pangrad.core.shapes import Shape
from pangrad.core.spec import spec_of
from pangrad.core.storage import Storage, storage_around
from pangrad.core.tape import Leaf
from pangrad.core.tensor import BaseTensor, TensorT, new_tensor
from pangrad.ops.protocols import deep_copy_into


def version(x: BaseTensor) -> int:
    """How often the memory of `x` has been written, as far as autograd knows."""
    return x._storage.version[0]


def is_aliased(x: BaseTensor) -> bool:
    """Whether another tensor or an array may see the memory of `x`."""
    return x._storage.aliased


def element_offset(x: BaseTensor) -> int:
    """How many elements of its storage come before the first of `x`."""
    return x._offset // x._spec.dtype.itemsize


def base_of(x: BaseTensor) -> BaseTensor | None:
    """The tensor that `x` is a view of."""
    return x._view.base if x._view else None


def memory_reach(x: BaseTensor) -> tuple[int, int]:
    """Where the elements of `x` start and end in its storage, in bytes."""
    ops.settle(x)
    catch_up(x)
    spec = x._spec
    reach = sum(max((size - 1) * stride, 0) for size, stride in zip(spec.shape, spec.strides, strict=True))
    return x._offset, x._offset + (reach + 1) * spec.dtype.itemsize * bool(spec.size)


def row_of(x: TensorT, dtype: DType) -> TensorT:
    """The memory of `x`, up to the last element of the tensor that it is a view of. Autograd misses writes to it."""
    end = max(memory_reach(tensor)[1] for tensor in (x, x._view.base if x._view else x))
    x._storage.aliased = True
    row = new_tensor(x._result, x._storage, spec_of((end // dtype.itemsize,), dtype, device=x._spec.device))
    row._unversioned = True
    return row


def bytes_between(x: BaseTensor, start: int, end: int) -> np.ndarray:
    """A stretch of the storage of `x`, only to be read at once. A GPU's is downloaded."""
    if x._spec.device is CPU:
        return x._storage.block[0][start:end]
    return peek(new_tensor(x._result, x._storage, spec_of((end - start,), dtypes.uint8, device=x._spec.device), start))


def storage_holding(values: np.ndarray) -> Storage:
    """A storage that takes over an array, for several tensors to view."""
    storage = storage_around(values, shared=False)[0]
    storage.aliased = True
    return storage


def tensor_over(
    storage: Storage, cls: type[TensorT], dtype: DType, shape: Shape, strides: Shape, offset: int
) -> TensorT:
    """A tensor on the host. Its strides and offset count elements."""
    return new_tensor(cls, storage, spec_of(shape, dtype, strides), offset * dtype.itemsize)


def move_over(x: BaseTensor, row: BaseTensor) -> None:
    """Make `x` view `row`, a copy of its storage on any device, as it viewed the storage."""
    ops.rebind(x, new_tensor(type(x), row._storage, x._spec.on(row._spec.device), row._offset + x._offset))


def made_in_order(shape: Shape, order: Shape | None, make: Callable[[Shape], TensorT]) -> TensorT:
    """A tensor of `shape` with its axes in `order`, over the memory of a new row-major one from `make`."""
    if order is None:
        return make(shape)
    fresh = make(tuple(shape[axis] for axis in order))
    return new_tensor(type(fresh), fresh._storage, fresh._spec.like(shape).arranged(order))


def resize_in_place(x: TensorT, shape: Shape) -> TensorT:
    """Make `x` show its memory from its first element on, row by row. If that runs out, zeros follow in a copy."""
    if shape == x._spec.shape:
        return x
    is_whole = not x._storage.aliased
    ops.address(x)
    room = x._spec.size if is_whole else (x._storage.block[0].size - x._offset) // x._spec.dtype.itemsize
    size = math.prod(shape)
    row = new_tensor(type(x), x._storage, x._spec.like((min(room, size),)), x._offset)
    ops.rebind(x, ops.reshape(ops.pad(row, [(0, size - room)]) if size > room else row, shape))
    return x


def rearrange_in_place(x: TensorT, view: Callable[[TensorT], TensorT]) -> TensorT:
    """The handle `x` itself becomes `view(x)`."""
    if type(x._node) is Leaf and ops.is_grad_enabled():
        raise AutogradError("A leaf that requires a gradient can be changed in place only under no_grad().")
    ops.settle(x)
    former = new_tensor(x._result, x._storage, x._spec, x._offset, x._node)
    former._view = x._view
    result = view(former)
    x._spec, x._offset = result._spec, result._offset
    if type(x._node) is not Leaf:
        x._node, x._view = result._node, result._view
    return x


def strided_view(x: TensorT, shape: Shape, strides: Shape, offset: int) -> TensorT:
    """Any view of the storage of `x`. Strides and the offset count elements."""
    ops.address(x)
    itemsize, size = x._spec.dtype.itemsize, math.prod(shape)
    span = 1 + sum((length - 1) * step for length, step in zip(shape, strides, strict=True))
    if min(offset, *shape, *strides, 0) < 0 or (size and (offset + span) * itemsize > x._storage.block[0].size):
        raise ShapeError(f"The size {shape}, strides {strides} and offset {offset} reach outside the tensor's memory.")
    whole: Any = x._view.base if x._view and ops.requires_grad(x) == ops.requires_grad(x._view.base) else x
    start = offset - whole._offset // itemsize
    if size and whole._spec.dense and whole._spec.dtype == x._spec.dtype and 0 <= start <= whole._spec.size - span:
        row = ops.reshape(ops.permute_dims(whole, whole._spec.order), -1)
        return _as_windows(ops.slice_axis(row, 0, start, start + span), shape, strides)
    if size and ops.is_grad_enabled() and ops.requires_grad(x):
        raise AutogradError("A view by strides can be differentiated only within a tensor that has no gaps in memory.")
    return new_tensor(x._result, x._storage, spec_of(shape, x._spec.dtype, strides, x._spec.device), offset * itemsize)


def _as_windows(row: TensorT, shape: Shape, strides: Shape) -> TensorT:
    """A view of all of `row`, as windows within windows, so that gradients and writes follow it."""
    moving = (axis for axis in range(len(shape)) if shape[axis] > 1 and strides[axis])
    axes = sorted(moving, key=lambda axis: -strides[axis])
    for axis in axes:
        row = ops.sliding_windows(row, -1, row._spec.shape[-1] - (shape[axis] - 1) * strides[axis], strides[axis])
    ordered = ops.permute_dims(ops.squeeze(row, -1), np.argsort(axes).tolist())
    unrepeated = [shape[axis] if axis in axes else 1 for axis in range(len(shape))]
    return ops.broadcast_to(ops.reshape(ordered, unrepeated), shape)


def deep_copy_with_storage(x: TensorT, memo: dict[int, Any]) -> TensorT:
    """All of a leaf's memory is copied, once, so that views which are copied together go on sharing it."""
    ops.address(x)
    storage = x._storage
    if id(storage) not in memo:
        memo[id(storage)] = ops.copy(
            new_tensor(x._result, storage, x._spec.like((storage.block[0].size,), dtypes.uint8))
        )
        memo.setdefault(id(memo), []).append(storage)  # as `deepcopy` keeps alive whatever has its id noted
    copied = memo[id(storage)]._storage
    copied.aliased = True
    return deep_copy_into(new_tensor(type(x), copied, x._spec, x._offset), x, memo)
