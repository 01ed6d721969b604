"""Where a tensor's elements lie, and plain writes to them."""

from __future__ import annotations

from collections.abc import Callable
from typing import overload

import numpy as np

from pangrad import ops
from pangrad.core.errors import AutogradError, ShapeError
from pangrad.core.shapes import as_shape, resolve_axis
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.torch._arguments import Ints, Number, Operand, unpacked
from pangrad.dialects.torch._creation import empty
from pangrad.dialects.torch._layouts import order_of
from pangrad.dialects.torch._placement import DeviceLike
from pangrad.dialects.torch._public import public
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch._types import DTypeLike, Layout
from pangrad.ops import storages
from pangrad.ops.checks import require_fits
from pangrad.ops.composites import matrices


@overload
def stride(self: Tensor, dim: None = None) -> tuple[int, ...]: ...
@overload
def stride(self: Tensor, dim: int) -> int: ...
@public.method()
def stride(self: Tensor, dim: int | None = None) -> tuple[int, ...] | int:
    """How many elements lie between neighbours along each axis, or along one."""
    return ops.strides(self) if dim is None else ops.strides(self)[resolve_axis(dim, ops.ndim(self))]


@public.method()
def storage_offset(self: Tensor) -> int:
    """How many elements of the storage come before this tensor's first."""
    return storages.element_offset(self)


@public.method()
def data_ptr(self: Tensor) -> int:
    """The address of the first element."""
    return ops.address(self)


@public(method=True)
def as_strided(input: Tensor, size: Ints, stride: Ints, storage_offset: int | None = None) -> Tensor:
    """Any view of the storage, by its sizes, strides and offset in elements."""
    ops.settle(input)
    offset = storages.element_offset(input) if storage_offset is None else storage_offset
    return storages.strided_view(input, as_shape(size), as_shape(stride), offset)


@public.method()
def resize_(self: Tensor, *sizes: Ints) -> Tensor:
    """Show the memory row by row in another shape, which may have more or fewer elements."""
    if ops.requires_grad(self):
        raise AutogradError("A tensor that requires a gradient can't be resized.")
    return storages.resize_in_place(self, as_shape(unpacked(sizes)))


@public.method()
def resize_as_(self: Tensor, the_template: Tensor) -> Tensor:
    """`resize_` to the shape of another tensor."""
    return resize_(self, ops.shape(the_template))


@public.method()
def set_(self: Tensor, source: Tensor) -> Tensor:
    """Show the memory of `source` from now on."""
    ops.rebind(self, source)
    return self


@public.method()
def share_memory_(self: Tensor) -> Tensor:
    """Move the storage to memory that other processes see too."""
    from pangrad.ops import sharing  # which loads multiprocessing

    return sharing.share(self)


@public.method()
def is_shared(self: Tensor) -> bool:
    """Whether other processes can see this tensor's memory."""
    from pangrad.ops import sharing

    return sharing.is_shared(self)


@public.method(hints=("non_blocking",))
def copy_(self: Tensor, other: Operand, non_blocking: bool = False) -> Tensor:
    """Take the values of `other`, which is broadcast, converted and moved as needed."""
    return ops.write(self, other)


@public(method=True)
def fill_(input: Tensor, value: Operand) -> Tensor:
    """Set every element to one value."""
    if isinstance(value, BaseTensor) and ops.ndim(value):
        raise ShapeError(f"fill_ takes a number or a tensor with no axes, not shape {ops.shape(value)}.")
    require_fits(value, input._spec.dtype)
    return ops.write(input, value)


@public(method=True)
def zero_(input: Tensor) -> Tensor:
    """Set every element to zero."""
    return ops.write(input, 0)


@public.method()
def fill_diagonal_(self: Tensor, fill_value: Number, wrap: bool = False) -> Tensor:
    """Set the main diagonal. With `wrap`, a tall matrix gets further ones, each after a row's gap."""
    return matrices.fill_diagonal(self, fill_value, wrap=wrap)


@public.method()
def apply_(self: Tensor, callable: Callable[[Number], Number]) -> Tensor:
    """Replace each element with a Python function of it, slowly."""
    values = self.numpy()
    values[...] = np.reshape([callable(value) for value in values.reshape(-1).tolist()], values.shape)
    return self


@public.method()
def dim_order(self: Tensor) -> tuple[int, ...]:
    """The axes from the outermost in memory to the innermost."""
    return order_of(self) or tuple(range(self.ndim))


@public.method()
def new_empty_strided(
    self: Tensor, size: Ints, stride: Ints, *, dtype: DTypeLike = None, layout: Layout = None,
    device: DeviceLike = None, requires_grad: bool = False, pin_memory: bool = False,
) -> Tensor:  # fmt: skip
    """`torch.empty_strided`, by default with this tensor's type and device."""
    return empty_strided(
        size, stride, dtype=dtype or self.dtype, layout=layout, device=self.device if device is None else device,
        requires_grad=requires_grad, pin_memory=pin_memory,
    )  # fmt: skip


@public
def empty_strided(
    size: Ints, stride: Ints, *, dtype: DTypeLike = None, layout: Layout = None, device: DeviceLike = None,
    requires_grad: bool = False, pin_memory: bool = False,
) -> Tensor:  # fmt: skip
    """A tensor with these strides, whose values are unspecified."""
    shape, strides = as_shape(size), as_shape(stride)
    reach = 0 if 0 in shape else 1 + sum((count - 1) * step for count, step in zip(shape, strides, strict=True))
    memory = empty(reach, dtype=dtype, layout=layout, device=device, pin_memory=pin_memory)
    return as_strided(memory, shape, strides).detach().requires_grad_(requires_grad)


@public
def empty_permuted(
    size: Ints, physical_layout: Ints, *, dtype: DTypeLike = None, layout: Layout = None, device: DeviceLike = None,
    requires_grad: bool = False, pin_memory: bool = False,
) -> Tensor:  # fmt: skip
    """A tensor whose `dim_order` is `physical_layout`, and whose values are unspecified."""
    shape, order = as_shape(size), as_shape(physical_layout)
    memory = empty([shape[axis] for axis in order], dtype=dtype, layout=layout, device=device, pin_memory=pin_memory)
    return memory.movedim(tuple(range(len(order))), order).detach().requires_grad_(requires_grad)
