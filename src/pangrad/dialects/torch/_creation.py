"""New tensors that are filled by a rule. Each function takes the same options.

`dtype` is by default that of the values, `device` the default one, and with `requires_grad` the result is a leaf that
gets gradients. A function that ends in `_like`, or a method that starts with `new_`, takes its defaults from a tensor.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.device import Device
from pangrad.core.dtypes import DType
from pangrad.core.errors import UnsupportedError
from pangrad.core.shapes import as_shape, count
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.torch import _types
from pangrad.dialects.torch._arguments import Dims, Ints, Number, Operand, number, unpacked
from pangrad.dialects.torch._layouts import format_order, order_of
from pangrad.dialects.torch._placement import DeviceLike, device_for
from pangrad.dialects.torch._public import public
from pangrad.dialects.torch._tensor import Tensor, own
from pangrad.dialects.torch._types import DTypeLike, Format, Layout, element_type
from pangrad.ops.checks import require_fits
from pangrad.ops.creation import generated
from pangrad.ops.storages import made_in_order

Maker = Callable[..., BaseTensor]  # called as `make(shape, dtype=..., device=...)`


def finished(fresh: BaseTensor, layout: Layout = None, requires_grad: bool = False, pin_memory: bool = False) -> Tensor:
    """Apply the options that every factory takes."""
    if layout is not None and layout is not _types.strided:
        raise UnsupportedError(f"This function makes dense tensors, not {layout}; call to_sparse() on its result.")
    result = own(fresh).pin_memory() if pin_memory else own(fresh)
    return ops.set_requires_grad(result) if requires_grad else result


def made(make: Maker, size: Ints, dtype: DTypeLike, device: DeviceLike) -> BaseTensor:
    return make(size, dtype=element_type(dtype), device=device_for(device))


def made_beside(x: Tensor, make: Maker, size: Ints, dtype: DTypeLike, device: DeviceLike) -> BaseTensor:
    """By default with the type of `x`, and on its device."""
    return make(size, dtype=element_type(dtype, x._spec.dtype), device=device_for(device, x._spec.device))


def made_like(x: Tensor, make: Maker, dtype: DTypeLike, device: DeviceLike, memory_format: Format) -> BaseTensor:
    """With the shape of `x` too, and in its order in memory unless another is asked for."""
    kept = memory_format is None or memory_format is _types.preserve_format
    order = order_of(x) if kept else format_order(memory_format, ops.shape(x))
    return made_in_order(x._spec.shape, order, lambda shape: made_beside(x, make, shape, dtype, device))


def _filling(value: Operand) -> Maker:
    def fill(size: Ints, *, dtype: DType | None, device: Device) -> BaseTensor:
        if type(value) in (int, float):
            element = dtypes.default_of(dtypes.NUMBER_KINDS[type(value)]) if dtype is None else dtype
            require_fits(value, dtypes.working(element) if count(as_shape(size)) == 1 else element)
        return ops.full(size, value, dtype=dtype, device=device)

    return fill


@public
def zeros(
    *sizes: Ints, size: Dims = None, dtype: DTypeLike = None, layout: Layout = None, device: DeviceLike = None,
    requires_grad: bool = False, pin_memory: bool = False,
) -> Tensor:  # fmt: skip
    """A tensor of zeros. The sizes are given one by one, or as one sequence.

    >>> torch.zeros(2, dtype=torch.int64)
    tensor([0, 0])
    """
    return finished(
        made(ops.zeros, unpacked(sizes) if size is None else size, dtype, device), layout, requires_grad, pin_memory
    )


@public
def ones(
    *sizes: Ints, size: Dims = None, dtype: DTypeLike = None, layout: Layout = None, device: DeviceLike = None,
    requires_grad: bool = False, pin_memory: bool = False,
) -> Tensor:  # fmt: skip
    """A tensor of ones."""
    return finished(
        made(ops.ones, unpacked(sizes) if size is None else size, dtype, device), layout, requires_grad, pin_memory
    )


@public
def empty(
    *sizes: Ints, size: Dims = None, dtype: DTypeLike = None, layout: Layout = None, device: DeviceLike = None,
    requires_grad: bool = False, pin_memory: bool = False, memory_format: Format = None,
) -> Tensor:  # fmt: skip
    """A tensor whose values are whatever its memory held."""
    shape = as_shape(unpacked(sizes) if size is None else size)
    fresh = made_in_order(shape, format_order(memory_format, shape), lambda each: made(ops.empty, each, dtype, device))
    return finished(fresh, layout, requires_grad, pin_memory)


@public
def full(
    size: Ints, fill_value: Operand, *, dtype: DTypeLike = None, layout: Layout = None, device: DeviceLike = None,
    requires_grad: bool = False, pin_memory: bool = False,
) -> Tensor:  # fmt: skip
    """A tensor with one value everywhere."""
    return finished(made(_filling(fill_value), size, dtype, device), layout, requires_grad, pin_memory)


@public
def scalar_tensor(
    s: Number, *, dtype: DTypeLike = None, layout: Layout = None, device: DeviceLike = None,
    requires_grad: bool = False, pin_memory: bool = False,
) -> Tensor:  # fmt: skip
    """A tensor with no axes, by default a float."""
    return finished(
        made(_filling(s), (), element_type(dtype, dtypes.default_float()), device), layout, requires_grad, pin_memory
    )


@public
def zeros_like(
    input: Tensor, *, dtype: DTypeLike = None, layout: Layout = None, device: DeviceLike = None,
    requires_grad: bool = False, pin_memory: bool = False, memory_format: Format = None,
) -> Tensor:  # fmt: skip
    """Zeros in the shape of `input`."""
    return finished(made_like(input, ops.zeros, dtype, device, memory_format), layout, requires_grad, pin_memory)


@public
def ones_like(
    input: Tensor, *, dtype: DTypeLike = None, layout: Layout = None, device: DeviceLike = None,
    requires_grad: bool = False, pin_memory: bool = False, memory_format: Format = None,
) -> Tensor:  # fmt: skip
    """Ones in the shape of `input`."""
    return finished(made_like(input, ops.ones, dtype, device, memory_format), layout, requires_grad, pin_memory)


@public
def empty_like(
    input: Tensor, *, dtype: DTypeLike = None, layout: Layout = None, device: DeviceLike = None,
    requires_grad: bool = False, pin_memory: bool = False, memory_format: Format = None,
) -> Tensor:  # fmt: skip
    """Unset values in the shape of `input`."""
    return finished(made_like(input, ops.empty, dtype, device, memory_format), layout, requires_grad, pin_memory)


@public
def full_like(
    input: Tensor, fill_value: Operand, *, dtype: DTypeLike = None, layout: Layout = None, device: DeviceLike = None,
    requires_grad: bool = False, pin_memory: bool = False, memory_format: Format = None,
) -> Tensor:  # fmt: skip
    """One value everywhere, in the shape of `input`."""
    return finished(
        made_like(input, _filling(fill_value), dtype, device, memory_format), layout, requires_grad, pin_memory
    )


@public.method()
def new_zeros(
    self: Tensor, *sizes: Ints, size: Dims = None, dtype: DTypeLike = None, layout: Layout = None,
    device: DeviceLike = None, requires_grad: bool = False, pin_memory: bool = False,
) -> Tensor:  # fmt: skip
    """Zeros of this tensor's type, on its device."""
    fresh = made_beside(self, ops.zeros, unpacked(sizes) if size is None else size, dtype, device)
    return finished(fresh, layout, requires_grad, pin_memory)


@public.method()
def new_ones(
    self: Tensor, *sizes: Ints, size: Dims = None, dtype: DTypeLike = None, layout: Layout = None,
    device: DeviceLike = None, requires_grad: bool = False, pin_memory: bool = False,
) -> Tensor:  # fmt: skip
    """Ones of this tensor's type, on its device."""
    fresh = made_beside(self, ops.ones, unpacked(sizes) if size is None else size, dtype, device)
    return finished(fresh, layout, requires_grad, pin_memory)


@public.method()
def new_empty(
    self: Tensor, *sizes: Ints, size: Dims = None, dtype: DTypeLike = None, layout: Layout = None,
    device: DeviceLike = None, requires_grad: bool = False, pin_memory: bool = False,
) -> Tensor:  # fmt: skip
    """Unset values of this tensor's type, on its device."""
    fresh = made_beside(self, ops.empty, unpacked(sizes) if size is None else size, dtype, device)
    return finished(fresh, layout, requires_grad, pin_memory)


@public.method()
def new_full(
    self: Tensor, size: Ints, fill_value: Operand, *, dtype: DTypeLike = None, layout: Layout = None,
    device: DeviceLike = None, requires_grad: bool = False, pin_memory: bool = False,
) -> Tensor:  # fmt: skip
    """One value everywhere, in this tensor's type and on its device."""
    return finished(made_beside(self, _filling(fill_value), size, dtype, device), layout, requires_grad, pin_memory)


@public
def arange(
    start: Operand = 0, end: Operand | None = None, step: Operand = 1, *, dtype: DTypeLike = None,
    layout: Layout = None, device: DeviceLike = None, requires_grad: bool = False, pin_memory: bool = False,
) -> Tensor:  # fmt: skip
    """The numbers from `start`, in steps, up to but without `end`. A single number is the end.

    >>> torch.arange(3)
    tensor([0, 1, 2])
    """
    start, end, step = map(number, (0, start, step) if end is None else (start, end, step))
    element, target = element_type(dtype), device_for(device)
    if element is not None and element == dtypes.int64:  # for narrower integers, the original counts the steps first
        start, end, step = map(int, (start, end, step))
    if not step or (end - start) * step < 0:
        raise RuntimeError(f"arange can't go from {start} to {end} in steps of {step}.")
    if element is not None and dtypes.is_integer(element) and float in map(type, (start, end, step)):
        length = math.ceil((end - start) / step)
        values = generated(lambda: int(start) + int(step) * np.arange(length), (length,), element, target)
    else:
        values = ops.arange(start, end, step, dtype=element, device=target)
    return finished(values, layout, requires_grad, pin_memory)


@public(name="range")
def closed_range(
    start: Number, end: Number, step: Number = 1, *, dtype: DTypeLike = None, layout: Layout = None,
    device: DeviceLike = None, requires_grad: bool = False, pin_memory: bool = False,
) -> Tensor:  # fmt: skip
    """An older form of `arange`, which gives floats and includes `end`."""
    steps = int((end - start) / step) + 1
    values = linspace(start, start + (steps - 1) * step, steps, dtype=dtype, device=device)
    return finished(values, layout, requires_grad, pin_memory)


def _ends(start: Operand, end: Operand, dtype: DTypeLike) -> tuple[Any, Any]:
    """For integers, they are cut off first."""
    first, last = number(start), number(end)
    return (int(first), int(last)) if dtype is not None and dtypes.is_integer(element_type(dtype)) else (first, last)


@public
def linspace(
    start: Operand, end: Operand, steps: int, *, dtype: DTypeLike = None, layout: Layout = None,
    device: DeviceLike = None, requires_grad: bool = False, pin_memory: bool = False,
) -> Tensor:  # fmt: skip
    """`steps` evenly spaced numbers from `start` to `end`, with both."""
    values = ops.linspace(
        *_ends(start, end, dtype), number(steps), dtype=element_type(dtype), device=device_for(device)
    )
    return finished(values, layout, requires_grad, pin_memory)


@public
def logspace(
    start: Operand, end: Operand, steps: int, base: float = 10.0, *, dtype: DTypeLike = None, layout: Layout = None,
    device: DeviceLike = None, requires_grad: bool = False, pin_memory: bool = False,
) -> Tensor:  # fmt: skip
    """`base` to the powers that `linspace` gives."""
    ends, element = _ends(start, end, dtype), element_type(dtype, dtypes.default_float())
    values = generated(lambda: np.logspace(*ends, steps, base=base), (steps,), element, device_for(device))
    return finished(values, layout, requires_grad, pin_memory)


@public
def eye(
    n: int, m: int | None = None, *, dtype: DTypeLike = None, layout: Layout = None, device: DeviceLike = None,
    requires_grad: bool = False, pin_memory: bool = False,
) -> Tensor:  # fmt: skip
    """A matrix with ones on its diagonal and zeros elsewhere."""
    values = ops.eye(number(n), number(m), dtype=element_type(dtype), device=device_for(device))
    return finished(values, layout, requires_grad, pin_memory)


@public
def tril_indices(
    row: int, col: int, offset: int = 0, *, dtype: DTypeLike = None, layout: Layout = None, device: DeviceLike = None,
) -> Tensor:  # fmt: skip
    """The rows and the columns of a matrix's lower triangle."""
    places = np.array(np.tril_indices(row, offset, col), element_type(dtype, dtypes.int64))
    return finished(ops.placed(places, device_for(device)), layout)


@public
def triu_indices(
    row: int, col: int, offset: int = 0, *, dtype: DTypeLike = None, layout: Layout = None, device: DeviceLike = None,
) -> Tensor:  # fmt: skip
    """The rows and the columns of a matrix's upper triangle."""
    places = np.array(np.triu_indices(row, offset, col), element_type(dtype, dtypes.int64))
    return finished(ops.placed(places, device_for(device)), layout)
