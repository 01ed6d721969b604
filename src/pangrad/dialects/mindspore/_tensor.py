"""MindSpore's tensor class. `_methods` adds the methods that are also functions of `mindspore.ops`."""

from __future__ import annotations

from typing import Any, Self

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.device import CPU
from pangrad.core.host import peek
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.declare import publish, unsupported_attribute
from pangrad.dialects.mindspore._arguments import axes, sizes
from pangrad.dialects.mindspore._printing import describe
from pangrad.dialects.mindspore._types import BY_NATIVE, Type, native
from pangrad.dialects.mindspore.context import device_named
from pangrad.ops.operators import BINARY
from pangrad.ops.protocols import TensorProtocols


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
        return ops.as_class(ops.asarray(source, dtype=native(dtype), copy=True), cls)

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
        return ops.to_numpy(self, copy=self._spec.device is not CPU)

    def move_to(self, to: str, blocking: bool = True) -> Any:
        return ops.to_device(self, device_named(to), non_blocking=not blocking)

    def init_data(self) -> Self:
        return self

    def astype(self, dtype: Any, copy: bool = True) -> Any:
        return ops.astype(self, native(dtype), copy=copy)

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
        """All the axes in a new order, reversed by default; or two of three or more, to be swapped."""
        new = sizes(order) or tuple(reversed(range(self.ndim)))
        return ops.swapaxes(self, *new) if len(new) == 2 < self.ndim else ops.permute_dims(self, new)

    def permute(self, *axis: Any) -> Any:
        return ops.permute_dims(self, sizes(axis))

    def flatten(self, order: Any = "C", end: int = -1, *, start_dim: int = 0, end_dim: int = -1) -> Any:
        if isinstance(order, int):
            start_dim, end_dim = order, end
        return ops.flatten(self.T if order == "F" else self, start_dim, end_dim)

    def repeat(self, repeats: Any, axis: int | None = None) -> Any:
        return ops.repeat(self, repeats if isinstance(repeats, int) else as_tensor(repeats), axis=axis)

    def take(self, indices: Any, axis: int | None = None) -> Any:
        return ops.take(self, as_tensor(indices), axis=axis)

    def sum(
        self, axis: Any = None, dtype: Any = None, keepdims: bool = False, *, dim: Any = None, keepdim: bool = False
    ) -> Any:
        if isinstance(dtype, bool):  # the other signature, sum(dim, keepdim)
            dtype, keepdims = None, dtype
        along = axes(axis if dim is None else dim)
        return ops.sum(self, axis=along, dtype=native(dtype), keepdims=keepdims or keepdim)

    def mean(self, axis: Any = None, keep_dims: bool = False, *, dim: Any = None, keepdim: bool = False) -> Any:
        return ops.mean(self, axis=axes(axis if dim is None else dim), keepdims=keep_dims or keepdim)

    def max(self, axis: Any = None, keepdims: bool = False, *, return_indices: bool = False) -> Any:
        values = ops.max(self, axis=axes(axis), keepdims=keepdims)
        return (values, ops.argmax(self, axis=axis, keepdims=keepdims)) if return_indices else values

    def min(self, axis: Any = None, keepdims: bool = False, *, return_indices: bool = False) -> Any:
        values = ops.min(self, axis=axes(axis), keepdims=keepdims)
        return (values, ops.argmin(self, axis=axis, keepdims=keepdims)) if return_indices else values

    def argmax(self, axis: int | None = None, keepdims: bool = False, *, dim: int | None = None) -> Any:
        return ops.argmax(self, axis=axis if dim is None else dim, keepdims=keepdims)

    def argmin(self, axis: int | None = None, keepdims: bool = False, *, dim: int | None = None) -> Any:
        return ops.argmin(self, axis=axis if dim is None else dim, keepdims=keepdims)

    def new_zeros(self, size: Any, dtype: Any = None) -> Any:
        return own(ops.zeros(sizes(size), dtype=native(dtype or self.dtype), device=self._spec.device))

    def new_ones(self, size: Any, dtype: Any = None) -> Any:
        return own(ops.ones(sizes(size), dtype=native(dtype or self.dtype), device=self._spec.device))

    def assign_value(self, value: Any) -> Self:
        with ops.no_grad():
            return ops.write(self, value)

    def zero_(self) -> Self:
        return self.assign_value(0)

    view, view_as, numpy, ndimension = reshape, reshape_as, asnumpy, dim
    copy_ = fill_ = assign_value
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


def as_tensor(value: Any) -> Any:
    return value if isinstance(value, Tensor) else Tensor(value)


def tensor(input_data: Any = None, dtype: Any = None, shape: Any = None, init: Any = None) -> Tensor:
    return Tensor(input_data, dtype, shape, init)
