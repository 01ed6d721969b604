"""Tensors from a program's own data: lists, arrays, buffers and other libraries' tensors."""

from __future__ import annotations

from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.host import from_host
from pangrad.core.tensor import BaseTensor
from pangrad.core.transfer import to_device
from pangrad.dialects.torch._arguments import number
from pangrad.dialects.torch._creation import finished
from pangrad.dialects.torch._layouts import tensor_from
from pangrad.dialects.torch._placement import DeviceLike, device_for, device_for_data
from pangrad.dialects.torch._public import plain, public
from pangrad.dialects.torch._tensor import Tensor, legacy_new, own
from pangrad.dialects.torch._types import DTypeLike, element_type
from pangrad.dialects.torch.storage import TypedStorage, UntypedStorage
from pangrad.ops.complexes import reinterpret

_PLAIN_ITEMS = {int, float, bool, list, np.ndarray}


def _is_gpu_array(data: object) -> bool:
    kind = type(data)
    return kind not in _PLAIN_ITEMS and hasattr(kind, "__cuda_array_interface__") and not isinstance(data, BaseTensor)


@public
def tensor(
    data: object, dtype: DTypeLike = None, *, device: DeviceLike = None, requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:  # fmt: skip
    """A tensor with a copy of `data`, and no history.

    Args:
        data: a number, nested lists of numbers, an array or a tensor.
        dtype: by default that of the data; Python's floats become float32, and its integers int64.
        device: where it is to lie, such as "cpu" or "cuda".
        requires_grad: whether `backward` is to find its gradient.

    >>> torch.tensor([[1, 2], [3, 4]]).shape
    torch.Size([2, 2])
    """
    if isinstance(data, BaseTensor) or _is_gpu_array(data):
        source = ops.borrow(ops.asarray(data))
        copy = ops.astype(source, element_type(dtype, ops.dtype(source)))
        return finished(to_device(copy, device_for_data(device, ops.device(source))), None, requires_grad, pin_memory)
    items = data if isinstance(data, (list, tuple)) else ()
    if (kinds := set(map(type, items)) - _PLAIN_ITEMS) and any(issubclass(kind, BaseTensor) for kind in kinds):
        typed = [item if isinstance(item, BaseTensor) else from_host(item) for item in items]
        dtype = dtype or dtypes.promote(map(ops.dtype, typed))
        data = [number(x) for x in typed]  # each must be a single number
    fresh = to_device(tensor_from(data, element_type(dtype)), device_for(device))
    return finished(fresh, None, requires_grad, pin_memory)


@public
def as_tensor(data: object, dtype: DTypeLike = None, device: DeviceLike = None) -> Tensor:
    """`data` as a tensor, which shares an array's memory and keeps a tensor's history if it can."""
    if _is_gpu_array(data):
        data = from_dlpack(data)
    if isinstance(data, BaseTensor):
        moved = to_device(data, device_for_data(device, data._spec.device))
        return ops.astype(moved, element_type(dtype, data._spec.dtype), copy=False)
    return to_device(tensor_from(data, element_type(dtype), copy=None, cls=Tensor), device_for(device))


@public
def asarray(
    obj: Any, *, dtype: DTypeLike = None, device: DeviceLike = None, copy: bool | None = None,
    requires_grad: bool = False,
) -> Tensor:  # fmt: skip
    """`as_tensor`, which always copies if `copy` is true, and never if it is false."""
    if isinstance(obj, UntypedStorage | TypedStorage):  # their bytes are taken for elements
        element = element_type(dtype, dtypes.default_float())
        obj = obj._row if element == ops.dtype(obj._row) else reinterpret(obj._row, element)
    if _is_gpu_array(obj):
        obj = from_dlpack(obj)
    target = device_for_data(device, ops.device(obj)) if isinstance(obj, BaseTensor) else device_for(device)
    result = ops.asarray(obj, dtype=element_type(dtype), device=target, copy=copy)
    return (
        ops.set_requires_grad(obj, requires_grad or obj.requires_grad)
        if result is obj
        else finished(result, None, requires_grad)
    )


@plain
def from_numpy(ndarray: np.ndarray) -> Tensor:
    """A tensor that shares an array's memory."""
    if isinstance(ndarray, np.ndarray) and ndarray.ndim and min(ndarray.strides) < 0:
        raise ValueError("from_numpy can't share an array with negative strides; pass array.copy().")
    return ops.from_numpy(ndarray, Tensor)


@plain
def from_dlpack(ext_tensor: object, *, device: DeviceLike = None, copy: bool | None = None) -> Tensor:
    """A tensor that shares the memory of another library's, or of a DLPack capsule."""
    from pangrad.dialects.torch._capsules import producer_of

    target = None if device is None else device_for(device)
    return own(ops.from_dlpack(producer_of(ext_tensor), device=target, copy=copy))


@plain
def frombuffer(
    buffer: bytes | bytearray | memoryview | np.ndarray, *, dtype: DTypeLike, count: int = -1, offset: int = 0,
    requires_grad: bool = False,
) -> Tensor:  # fmt: skip
    """A vector that shares the memory of a buffer, from `offset` bytes on."""
    return finished(
        from_host(np.frombuffer(buffer, element_type(dtype), count, offset), copy=None), None, requires_grad
    )


@public.method()
def new_tensor(
    self: Tensor, data: object, *, dtype: DTypeLike = None, device: DeviceLike = None, requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:  # fmt: skip
    """A copy of `data` in this tensor's type, on its device."""
    element, target = element_type(dtype, ops.dtype(self)), device_for(device, ops.device(self))
    return tensor(data, element, device=target, requires_grad=requires_grad, pin_memory=pin_memory)


@public.method()
def new(self: Tensor, *args: object, device: DeviceLike = None) -> Tensor:
    """An older way to make a tensor of this one's type: from sizes, or from data."""
    return legacy_new(ops.dtype(self), args, device_for(device, ops.device(self)))
