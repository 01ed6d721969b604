"""MindSpore's tensor class. `_methods` adds the methods that are also functions of `mindspore.ops`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Self

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.device import CPU
from pangrad.core.host import peek
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.declare import publish, unsupported_attribute
from pangrad.dialects.mindspore._arguments import axes, choice, sizes
from pangrad.dialects.mindspore._printing import describe
from pangrad.dialects.mindspore._types import BY_NATIVE, Type, native
from pangrad.dialects.mindspore.context import device_named
from pangrad.ops.operators import BINARY
from pangrad.ops.protocols import TensorProtocols
from pangrad.ops.views import Slice

_TYPES_OF_LISTS = {dtypes.float64: dtypes.float32, dtypes.int32: dtypes.int64, dtypes.complex64: dtypes.complex128}


class Tensor(TensorProtocols):
    """`Tensor(data, dtype)` copies its data; `Tensor(shape=..., dtype=..., init=...)` fills from an initializer."""

    _follows_operands = True

    def __new__(
        cls, input_data: Any = None, dtype: Any = None, shape: Any = None, init: Any = None, const_arg: bool = False
    ) -> Self:
        if input_data is None:
            if shape is None or init is None:
                raise TypeError("Tensor needs input_data, or else a shape and an init.")
            return ops.as_class(init._new(sizes(shape), native(dtype, dtypes.float32)), cls)
        source = ops.borrow(input_data) if isinstance(input_data, BaseTensor) else input_data
        values = ops.asarray(source, dtype=native(dtype), copy=True)
        if dtype is None and isinstance(source, list | tuple | complex) and values._spec.dtype in _TYPES_OF_LISTS:
            values = ops.asarray(source, dtype=_TYPES_OF_LISTS[values._spec.dtype], copy=True)
        return ops.as_class(values, cls)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        """Everything is done in `__new__`."""

    def __getattr__(self, name: str) -> Any:
        raise unsupported_attribute(self, name)

    def __str__(self) -> str:
        return str(peek(self))

    def __repr__(self) -> str:
        return describe(peek(self), str(self.dtype))

    def __bool__(self) -> bool:
        if self._spec.size != 1:
            raise ValueError(f"A tensor of shape {self.shape} is neither true nor false; use any() or all().")
        return bool(ops.item(self))

    def __setitem__(self, index: Any, value: Any) -> None:
        """A write by a mask, indices or an ellipsis reaches no other tensor, but one that this is a subscript of."""
        replaces = index is ... or isinstance(index, list) or (isinstance(index, BaseTensor) and index._spec.rank > 0)
        subscript = self._view is not None and all(isinstance(plan.op, Slice) for plan in self._view.path)
        if replaces and not subscript and not ops.requires_grad(self) and not getattr(value, "_node", None):
            self._leave_shared_memory()
        ops.setitem(self, index, value)

    def __invert__(self) -> Any:
        return ops.logical_not(self)

    def __round__(self, digits: int = 0) -> Any:
        return ops.round(self * 10**digits) / 10**digits

    @staticmethod
    def from_numpy(array: np.ndarray) -> Tensor:
        return ops.from_numpy(array, Tensor)

    @property
    def shape(self) -> tuple[int, ...]:
        return self._spec.shape

    @property
    def dtype(self) -> Type:
        return BY_NATIVE[self._spec.dtype]

    @property
    def device(self) -> str:
        device = self._spec.device
        return "CPU" if device is CPU else f"GPU:{device.ordinal}"

    @property
    def ndim(self) -> int:
        return self._spec.rank

    @property
    def size(self) -> int:
        return self._spec.size

    @property
    def itemsize(self) -> int:
        return self._spec.dtype.itemsize

    @property
    def nbytes(self) -> int:
        return self.size * self.itemsize

    @property
    def T(self) -> Tensor:
        return self.transpose()

    def dim(self) -> int:
        return self._spec.rank

    def asnumpy(self) -> np.ndarray:
        """The tensor's own memory, unless it is a view of another's."""
        return ops.to_numpy(self, copy=self._spec.device is not CPU or self._view is not None)

    def move_to(self, to: str, blocking: bool = True) -> Any:
        return ops.to_device(self, device_named(to), non_blocking=not blocking)

    def init_data(self) -> Self:
        return self

    def astype(self, dtype: Any, copy: bool = True) -> Any:
        return ops.astype(self, dtypes.float64 if dtype is float else native(dtype), copy=copy)

    def to(self, dtype: Any) -> Any:
        return ops.astype(self, native(dtype), copy=False)

    def type_as(self, other: Tensor) -> Any:
        return self.to(other.dtype)

    def reshape(self, *shape: Any) -> Any:
        return ops.reshape(self, sizes(shape))

    def reshape_as(self, other: Tensor) -> Any:
        return ops.reshape(self, other.shape)

    def expand_as(self, x: Tensor) -> Any:
        return ops.broadcast_to(self, x.shape)

    def transpose(self, *order: Any) -> Any:
        """All the axes in a new order, reversed by default; or two, to be swapped."""
        new = sizes(order) or tuple(reversed(range(self.ndim)))
        swapped = len(new) == 2 and (self.ndim > 2 or (len(order) == 2 and new != (1, 0)))
        return ops.swapaxes(self, *new) if swapped else ops.permute_dims(self, new)

    def permute(self, *axis: Any) -> Any:
        return ops.permute_dims(self, sizes(axis))

    def squeeze(self, *axis: Any) -> Any:
        """Unlike the function, this passes over an axis whose size is not 1."""
        named = axes(axis[0] if len(axis) == 1 else axis)
        return ops.squeeze(self, named and tuple(place for place in named if self.shape[place] == 1))

    def flatten(self, order: Any = "C", end: int = -1, *, start_dim: int = 0, end_dim: int = -1) -> Any:
        if isinstance(order, int):
            start_dim, end_dim = order, end
        return ops.flatten(self.T if order == "F" else self, start_dim, end_dim)

    def repeat(self, repeats: Any, axis: int | None = None) -> Any:
        return ops.repeat(self, repeats if isinstance(repeats, int) else as_tensor(repeats), axis=axis)

    def take(self, indices: Any, axis: int | None = None, mode: str = "clip") -> Any:
        indices, length = as_tensor(indices), self.size if axis is None else self.shape[axis]
        if choice("take", "mode", mode, ("clip", "wrap", "raise")) != "raise":
            indices = indices % length if mode == "wrap" else ops.clip(indices, -length, length - 1)
        return ops.take(self, indices, axis=axis)

    def cumsum(self, axis: int | None = None, dtype: Any = None, *, dim: int | None = None) -> Any:
        """Unlike the function, this adds up narrow integers in 32 bits."""
        axis = axis if dim is None else dim
        narrow = self.itemsize < 4 and not dtypes.is_floating(self._spec.dtype)
        dtype = native(dtype, dtypes.int32 if narrow else self._spec.dtype)
        return ops.cumulative_sum(ops.flatten(self) if axis is None else self, axis=axis, dtype=dtype)

    def sum(
        self, axis: Any = None, dtype: Any = None, keepdims: bool = False, *, dim: Any = None, keepdim: bool = False
    ) -> Any:
        if isinstance(dtype, bool):  # the other signature, sum(dim, keepdim)
            dtype, keepdims = None, dtype
        along = axes(axis if dim is None else dim)
        return ops.sum(self, axis=along, dtype=native(dtype, total_type(self)), keepdims=keepdims or keepdim)

    def mean(self, axis: Any = None, keep_dims: bool = False, *, dim: Any = None, keepdim: bool = False) -> Any:
        """The mean of integers is rounded towards zero."""
        along, keep_dims = axes(axis if dim is None else dim), keep_dims or keepdim
        if dtypes.is_integer(self._spec.dtype):
            return ops.mean(ops.astype(self, dtypes.float64), axis=along, keepdims=keep_dims).to(self.dtype)
        return ops.mean(self, axis=along, keepdims=keep_dims)

    def max(self, dim: Any = None, keepdim: bool = False, **named: Any) -> Any:
        """Given a `dim`, the values and their places. Given an `axis` by name, the values alone."""
        return self._extreme(ops.max, ops.argmax, dim, keepdim, **named)

    def min(self, dim: Any = None, keepdim: bool = False, **named: Any) -> Any:
        return self._extreme(ops.min, ops.argmin, dim, keepdim, **named)

    def _extreme(
        self,
        reduce: Callable[..., Any],
        find: Callable[..., Any],
        dim: Any,
        keepdim: bool,
        axis: Any = None,
        keepdims: bool | None = None,
        return_indices: bool | None = None,
    ) -> Any:
        if return_indices is None:
            return_indices = isinstance(dim, int) and keepdims is None
        axis, keepdim = axis if dim is None else dim, bool(keepdim or keepdims)
        if not isinstance(axis, int):
            values = reduce(self, axis=axes(axis), keepdims=keepdim)
            return (values, as_tensor(0)) if return_indices else values
        places = find(self, axis=axis, keepdims=True)  # the first of tied values takes the whole gradient
        values = ops.take_along_axis(self, places, axis=axis) if self.ndim else ops.copy(self)
        if not keepdim and self.ndim:
            values, places = ops.squeeze(values, axis), ops.squeeze(places, axis)
        return (values, places) if return_indices else values

    def argmax(self, axis: int | None = None, keepdims: bool = False, *, dim: int | None = None) -> Any:
        return ops.argmax(self, axis=axis if dim is None else dim, keepdims=keepdims)

    def argmin(self, axis: int | None = None, keepdims: bool = False, *, dim: int | None = None) -> Any:
        return ops.argmin(self, axis=axis if dim is None else dim, keepdims=keepdims).to(dtypes.int32)

    def new_zeros(self, size: Any, dtype: Any = None) -> Any:
        return own(ops.zeros(sizes(size), dtype=native(dtype or self.dtype), device=self._spec.device))

    def new_ones(self, size: Any, dtype: Any = None) -> Any:
        return own(ops.ones(sizes(size), dtype=native(dtype or self.dtype), device=self._spec.device))

    def assign_value(self, value: Any) -> Self:
        """Unlike `copy_`, this leaves the old values to views and arrays that were taken before."""
        self._leave_shared_memory()
        return self.copy_(value)

    def _leave_shared_memory(self) -> None:
        if self._storage.aliased or self._storage.shared:
            ops.rebind(self, ops.copy(ops.borrow(self)))
            self._storage.aliased = False  # the copy's handle is gone, so the next write needn't copy again

    def copy_(self, src: Any) -> Self:
        with ops.no_grad():
            return ops.write(self, src)

    def zero_(self) -> Self:
        return self.copy_(0)

    view, view_as, numpy, ndimension = reshape, reshape_as, asnumpy, dim
    fill_ = copy_
    item, tolist = ops.item, ops.tolist
    copy = clone = value = ops.copy
    contiguous, is_contiguous = ops.contiguous, ops.is_contiguous


Tensor._result = Tensor
publish("mindspore.common.tensor", Tensor)
for _name in BINARY:  # `x += y` makes a new tensor, which may have another shape or type
    setattr(Tensor, f"__i{_name}__", getattr(Tensor, f"__{_name}__"))


def own(fresh: BaseTensor) -> Any:
    """A result of the engine's that nobody else has seen, as a tensor of this dialect."""
    return ops.as_class(fresh, Tensor)


def total_type(x: BaseTensor) -> Any:
    """The type of a sum or a product: integers of any kind become int64."""
    return dtypes.int64 if dtypes.KINDS[x._spec.dtype] <= dtypes.INTEGER else None


def as_tensor(value: Any) -> Any:
    return value if isinstance(value, Tensor) else Tensor(value)


def tensor(input_data: Any = None, dtype: Any = None, shape: Any = None, init: Any = None) -> Tensor:
    return Tensor(input_data, dtype, shape, init)
