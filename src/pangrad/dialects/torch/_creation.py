"""New tensors, and the constructors from before `torch.tensor`."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.device import CPU
from pangrad.core.dispatch import as_operand, set_default_dtype
from pangrad.core.errors import DeviceError, UnsupportedError
from pangrad.core.host import adopt, from_host
from pangrad.core.shapes import as_shape, count
from pangrad.core.tensor import BaseTensor
from pangrad.core.transfer import to_device
from pangrad.dialects.torch import _placement, _types
from pangrad.dialects.torch._layouts import format_order, made_in_order, order_of, tensor_from
from pangrad.dialects.torch._placement import device_for, device_for_data
from pangrad.dialects.torch._registry import FUNCTIONS, declare, function, method, unpacked
from pangrad.dialects.torch._tensor import Tensor, legacy_new, own
from pangrad.dialects.torch._types import DTYPES, TYPE_STEMS, element_type
from pangrad.ops.checks import require_fits


def finished(
    fresh: BaseTensor,
    *,
    device: Any = None,
    requires_grad: bool = False,
    layout: Any = None,
    pin_memory: bool = False,
    memory_format: Any = None,
) -> Any:
    """Apply the options that every factory takes."""
    if layout not in (None, _types.strided):
        raise UnsupportedError(f"This function makes dense tensors, not {layout}; call to_sparse() on its result.")
    result = own(to_device(fresh, device_for(device)))
    if memory_format is not None:
        result = result.contiguous(memory_format)
    if pin_memory:
        result = result.pin_memory()
    return ops.set_requires_grad(result) if requires_grad else result


def shaped_like(
    model: Tensor,
    make: Callable[..., Tensor],
    *,
    memory_format: Any = None,
    requires_grad: bool = False,
    **options: Any,
) -> Any:
    """`make(shape, **options)`, with the shape of `model`, and in its order in memory unless another is asked for."""
    if memory_format in (None, _types.preserve_format):
        order = order_of(model)
    else:
        order = format_order(memory_format, model._spec.shape)
    result = made_in_order(model._spec.shape, order, partial(make, **options))
    return ops.set_requires_grad(result) if requires_grad else result


def factory(name: str, make: Callable[..., BaseTensor], *, new: bool = False) -> None:
    """Declare `name(*size)`, `name_like(x)` and perhaps `x.new_name(size)`, from `make(shape, dtype=, device=)`."""

    def sized(*sizes: Any, size: Any = None, dtype: Any = None, device: Any = None, **options: Any) -> Any:
        drawing = {"generator": options.pop("generator")} if "generator" in options else {}
        shape, target = unpacked(sizes) if size is None else size, device_for(device)
        return finished(make(shape, dtype=element_type(dtype), device=target, **drawing), device=target, **options)

    def beside(self: Tensor, *sizes: Any, dtype: Any = None, device: Any = None, **options: Any) -> Any:
        spec = self._spec
        return sized(*sizes, dtype=element_type(dtype, spec.dtype), device=device_for(device, spec.device), **options)

    def like(input: Tensor, **options: Any) -> Any:
        return shaped_like(input, partial(beside, input), **options)

    declare(name, sized, method=False)
    declare(f"{name}_like", like, method=False)
    if new:
        declare(f"new_{name}", beside, function=False)


for _name, _make in {"zeros": ops.zeros, "ones": ops.ones, "empty": ops.empty}.items():
    factory(_name, _make, new=True)


def number(value: Any) -> Any:
    """A Python number, from one, or from a tensor or NumPy scalar."""
    value = as_operand(value)
    return ops.item(value) if isinstance(value, BaseTensor) else value


def _is_gpu_array(data: Any) -> bool:
    return hasattr(type(data), "__cuda_array_interface__") and not isinstance(data, BaseTensor)


@function
def tensor(data: Any, dtype: Any = None, *, device: Any = None, **options: Any) -> Any:
    if isinstance(data, BaseTensor) or _is_gpu_array(data):
        source = ops.borrow(ops.asarray(data))
        copy = ops.astype(source, element_type(dtype, source._spec.dtype))
        return finished(copy, device=device_for_data(device, source._spec.device), **options)
    if isinstance(data, list | tuple) and any(issubclass(kind, BaseTensor) for kind in set(map(type, data))):
        typed = [item if isinstance(item, BaseTensor) else from_host(item) for item in data]
        dtype = dtype or dtypes.promote(x._spec.dtype for x in typed)
        data = [number(x) for x in typed]  # each must be a single number
    return finished(tensor_from(data, element_type(dtype)), device=device, **options)


@function
def as_tensor(data: Any, dtype: Any = None, device: Any = None) -> Any:
    if _is_gpu_array(data):
        data = from_dlpack(data)
    if isinstance(data, BaseTensor):
        moved = to_device(data, device_for_data(device, data._spec.device))
        return ops.astype(moved, element_type(dtype, data._spec.dtype), copy=False)
    return to_device(tensor_from(data, element_type(dtype), copy=None, cls=Tensor), device_for(device))


@function
def asarray(obj: Any, *, dtype: Any = None, device: Any = None, copy: Any = None, requires_grad: bool = False) -> Any:
    if _is_gpu_array(obj):
        obj = from_dlpack(obj)
    target = device_for_data(device, obj._spec.device) if isinstance(obj, BaseTensor) else device_for(device)
    result = ops.asarray(obj, dtype=element_type(dtype), device=target, copy=copy)
    if result is obj and not requires_grad:
        return result
    return finished(result, device=target, requires_grad=requires_grad)


@function
def from_numpy(ndarray: np.ndarray) -> Any:
    if isinstance(ndarray, np.ndarray) and min(ndarray.strides, default=0) < 0:
        raise ValueError("from_numpy can't share an array with negative strides; pass array.copy().")
    return ops.from_numpy(ndarray, Tensor)


@function
def from_dlpack(ext_tensor: Any, *, device: Any = None, copy: bool | None = None) -> Any:
    from pangrad.dialects.torch._capsules import producer_of

    return own(
        ops.from_dlpack(producer_of(ext_tensor), device=None if device is None else device_for(device), copy=copy)
    )


@function
def frombuffer(buffer: Any, *, dtype: Any, count: int = -1, offset: int = 0, requires_grad: bool = False) -> Any:
    array = np.frombuffer(buffer, element_type(dtype), count, offset)
    return finished(from_host(array, copy=None), device=CPU, requires_grad=requires_grad)


@function
def full(size: Any, fill_value: Any, *, dtype: Any = None, device: Any = None, **options: Any) -> Any:
    target = device_for(device)
    if type(fill_value) in (int, float):
        element = element_type(dtype, dtypes.default_of(dtypes.NUMBER_KINDS[type(fill_value)]))
        require_fits(fill_value, dtypes.working(element) if count(as_shape(size)) == 1 else element)
    return finished(ops.full(size, fill_value, dtype=element_type(dtype), device=target), device=target, **options)


@function
def full_like(input: Tensor, fill_value: Any, *, dtype: Any = None, **options: Any) -> Any:
    return shaped_like(input, partial(new_full, input, fill_value=fill_value, dtype=dtype), **options)


@function
def scalar_tensor(s: Any, *, dtype: Any = None, **options: Any) -> Any:
    return full((), s, dtype=element_type(dtype, dtypes.default_float()), **options)


@method
def new_full(self: Tensor, size: Any, fill_value: Any, *, dtype: Any = None, device: Any = None, **options: Any) -> Any:
    target = device_for(device, self._spec.device)
    return full(size, fill_value, dtype=element_type(dtype, self._spec.dtype), device=target, **options)


@method
def new_tensor(self: Tensor, data: Any, *, dtype: Any = None, device: Any = None, **options: Any) -> Any:
    return tensor(data, element_type(dtype, self._spec.dtype), device=device_for(device, self._spec.device), **options)


@method
def new(self: Tensor, *args: Any, device: Any = None) -> Any:
    return legacy_new(self._spec.dtype, args, device_for(device, self._spec.device))


@function
def arange(start: Any = 0, end: Any = None, step: Any = 1, *, dtype: Any = None, **options: Any) -> Any:
    start, end, step = map(number, (0, start, step) if end is None else (start, end, step))
    if not step or (end - start) * step < 0:
        raise RuntimeError(f"arange can't go from {start} to {end} in steps of {step}.")
    element = element_type(dtype)
    if element is not None and dtypes.is_integer(element) and float in map(type, (start, end, step)):
        values = int(start) + int(step) * np.arange(math.ceil((end - start) / step))
        return finished(adopt(values.astype(element)), **options)
    return finished(ops.arange(start, end, step, dtype=element, device=CPU), **options)


@function
def _range(start: Any, end: Any, step: Any = 1, **options: Any) -> Any:
    steps = int((end - start) / step) + 1
    return linspace(start, start + (steps - 1) * step, steps, **options)


def _ends(start: Any, end: Any, dtype: Any) -> tuple[float, float]:
    """For integers, they are cut off first."""
    start, end = number(start), number(end)
    return (int(start), int(end)) if dtype is not None and dtypes.is_integer(element_type(dtype)) else (start, end)


@function
def linspace(start: Any, end: Any, steps: int, *, dtype: Any = None, **options: Any) -> Any:
    values = ops.linspace(*_ends(start, end, dtype), number(steps), dtype=element_type(dtype), device=CPU)
    return finished(values, **options)


@function
def logspace(start: Any, end: Any, steps: int, base: float = 10.0, *, dtype: Any = None, **options: Any) -> Any:
    values = np.logspace(*_ends(start, end, dtype), steps, base=base)
    return finished(adopt(values.astype(element_type(dtype, dtypes.default_float()))), **options)


@function
def eye(n: int, m: int | None = None, *, dtype: Any = None, **options: Any) -> Any:
    return finished(ops.eye(number(n), number(m), dtype=element_type(dtype), device=CPU), **options)


def _triangle_indices(find: Callable[..., Any]) -> Callable[..., Any]:
    def indices(row: int, col: int, offset: int = 0, *, dtype: Any = None, **options: Any) -> Any:
        return finished(adopt(np.array(find(row, offset, col), element_type(dtype, dtypes.int64))), **options)

    return indices


def _window(shape: Callable[[int], np.ndarray]) -> Callable[..., Any]:
    def window(window_length: int, periodic: bool = True, *, dtype: Any = None, **options: Any) -> Any:
        values = shape(window_length + (periodic and window_length > 1))[:window_length]
        return finished(from_host(values, element_type(dtype, dtypes.default_float())), **options)

    return window


declare("tril_indices", _triangle_indices(np.tril_indices), method=False)
declare("triu_indices", _triangle_indices(np.triu_indices), method=False)
for _name, _shape in {
    "hann": np.hanning,
    "hamming": np.hamming,
    "blackman": np.blackman,
    "bartlett": np.bartlett,
}.items():
    declare(f"{_name}_window", _window(_shape), method=False)


class TensorType(type):
    """The class of `FloatTensor` and its kin, which make plain tensors and recognize them by dtype and device."""

    dtype: Any
    is_cuda: bool

    def __call__(cls, *args: Any, device: Any = None) -> Any:
        target = device_for(("cuda" if cls.is_cuda else CPU) if device is None else device)
        if (target is not CPU) != cls.is_cuda:
            raise DeviceError(f"{cls.__module__}.{cls.__name__} can't make a tensor on {target}; use torch.tensor.")
        return legacy_new(cls.dtype.dtype, args, target)

    def __instancecheck__(cls, instance: Any) -> bool:
        return isinstance(instance, Tensor) and instance.dtype is cls.dtype and instance.is_cuda == cls.is_cuda


def tensor_types(module: str) -> dict[str, TensorType]:
    common = {"__module__": module, "is_cuda": module == "torch.cuda"}
    names = {f"{stem}Tensor": DTYPES[element] for element, stem in TYPE_STEMS.items()}
    return {name: TensorType(name, (), {"dtype": dtype, **common}) for name, dtype in names.items()}


FUNCTIONS.update(tensor_types("torch"))


def _tensor_type(value: Any) -> TensorType:
    if not isinstance(value, str):
        return value
    module, _, name = value.rpartition(".")
    found = tensor_types(module).get(name) if module in ("torch", "torch.cuda") else None
    if found is None:
        raise ValueError(f"{value!r} is not a tensor type, such as 'torch.FloatTensor'.")
    return found


@method
def _type(self: Tensor, dtype: Any = None, non_blocking: bool = False) -> Any:
    if dtype is None:
        stem = TYPE_STEMS.get(self._spec.dtype, self._spec.dtype.name.title())
        return f"torch.{'cuda.' * self.is_cuda}{stem}Tensor"
    if dtype is Tensor:
        on_gpu, dtype = _placement.tensor_type_device() is not CPU, get_default_dtype()
    elif isinstance(dtype := _tensor_type(dtype), TensorType):
        on_gpu, dtype = dtype.is_cuda, dtype.dtype
    else:
        return self.to(dtype)
    return self.to(None if on_gpu == self.is_cuda else "cuda" if on_gpu else CPU, dtype, non_blocking=non_blocking)


@function
def typename(o: Any) -> str:
    if isinstance(o, Tensor):
        return _type(o)
    module = getattr(o, "__module__", "builtins")
    name = getattr(o, "__qualname__", type(o).__name__)
    return name if module == "builtins" else f"{module}.{name}"


def _conversion(element: Any) -> Callable[..., Any]:
    def convert(self: Tensor, memory_format: Any = None) -> Any:
        if memory_format is not None or element.kind == "c":
            return self.to(DTYPES[element], memory_format=memory_format)
        return self if self._spec.dtype is element else ops.astype(self, element, copy=False)

    return convert


for _element, _stem in (TYPE_STEMS | {dtypes.complex64: "cfloat", dtypes.complex128: "cdouble"}).items():
    declare(_stem.lower(), _conversion(_element), function=False)


@function
def get_default_dtype() -> Any:
    return DTYPES[dtypes.default_float()]


@function
def set_default_tensor_type(t: Any) -> None:
    chosen = _tensor_type(t)
    _placement.set_tensor_type_device(chosen.is_cuda)
    set_default_dtype(chosen.dtype)


declare("set_default_dtype", set_default_dtype, method=False)
declare("set_default_device", _placement.set_default_device, method=False)
declare("get_default_device", _placement.get_default_device, method=False)
