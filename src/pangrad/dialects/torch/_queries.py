"""What a program may ask of a tensor or a type: sizes, values and kinds."""

from __future__ import annotations

from typing import Any, overload

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.device import CPU
from pangrad.core.dispatch import as_operand
from pangrad.core.errors import AutogradError
from pangrad.core.shapes import resolve_axis
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.torch import _types
from pangrad.dialects.torch._arguments import Operand
from pangrad.dialects.torch._public import plain, public
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch._types import DTYPES, DTypeLike, Size, element_type


@overload
def size(self: Tensor, dim: None = None) -> _types.Size: ...
@overload
def size(self: Tensor, dim: int) -> int: ...
@public.method()
def size(self: Tensor, dim: int | None = None) -> _types.Size | int:
    """The shape, or the size of one axis."""
    shape = self._spec.shape
    return Size(shape) if dim is None else shape[dim if 0 <= dim < len(shape) else resolve_axis(dim, len(shape))]


@public.method()
def dim(self: Tensor) -> int:
    """The number of axes."""
    return self._spec.rank


@public(method=True)
def numel(input: Tensor) -> int:
    """The number of elements."""
    return input._spec.size


ndimension, nelement = public.alias("ndimension", dim), public.alias("nelement", numel)


@public.method()
def element_size(self: Tensor) -> int:
    """The bytes of one element."""
    return ops.dtype(self).itemsize


@public(method=True)
def get_device(input: Tensor) -> int:
    """The number of the tensor's GPU, or -1."""
    return ops.device(input).ordinal if input.is_cuda else -1


@public.method()
def item(self: Tensor) -> Any:
    """The one element, as a Python number."""
    return ops.item(self)


@public.method()
def tolist(self: Tensor) -> Any:
    """The elements as nested lists of Python numbers."""
    return ops.tolist(self)


@public.method()
def numpy(self: Tensor, *, force: bool = False) -> np.ndarray:
    """An array over the same memory. With `force`, also of a tensor that requires a gradient, or from a GPU."""
    if self._spec.device is not CPU:
        if force:
            return ops.to_numpy(self, copy=True)
        raise TypeError(f"can't convert {self.device} device type tensor to numpy; call cpu() on it first.")
    if not force and ops.is_grad_enabled() and ops.requires_grad(self):
        raise AutogradError("Can't call numpy() on a tensor that requires grad. Use tensor.detach().numpy().")
    return ops.to_numpy(self)


@public.method(name="__array__")
def _as_array(self: Tensor, dtype: np.dtype | None = None, copy: bool | None = None) -> np.ndarray:
    return np.array(numpy(self), dtype, copy=copy)


@plain
def is_tensor(obj: object) -> bool:
    """Whether this is a tensor."""
    return isinstance(obj, Tensor)


@public(method=True)
def is_floating_point(input: Tensor) -> bool:
    """Whether the elements are real floats."""
    return dtypes.is_floating(input._spec.dtype)


@public(method=True)
def is_complex(input: Tensor) -> bool:
    """Whether the elements are complex."""
    return ops.dtype(input).kind == "c"


@public(method=True)
def is_signed(input: Tensor) -> bool:
    """Whether the elements' type has negative values."""
    return input.dtype.is_signed


@public(method=True)
def is_nonzero(input: Tensor) -> bool:
    """Whether the one element is not zero."""
    return bool(input)


@public(method=True)
def is_same_size(input: Tensor, other: Tensor) -> bool:
    """Whether the two have one shape."""
    return ops.shape(input) == ops.shape(other)


@public
def result_type(tensor1: Operand, tensor2: Operand) -> _types.dtype:
    """The type in which arithmetic combines the two."""
    operands = map(as_operand, (tensor1, tensor2))
    return DTYPES[Tensor._promote([x._spec if isinstance(x, BaseTensor) else type(x) for x in operands])]


@plain
def promote_types(type1: DTypeLike, type2: DTypeLike) -> _types.dtype:
    """The smallest type that is of at least the kind and size of both."""
    return DTYPES[dtypes.promote_pair(element_type(type1), element_type(type2))]


@plain
def can_cast(from_: DTypeLike, to: DTypeLike) -> bool:
    """Whether a result of the one type may be stored in a tensor of the other."""
    return dtypes.KINDS[element_type(from_)] <= dtypes.KINDS[element_type(to)]
