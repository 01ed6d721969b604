"""A tensor's type and size, and conversions to other types."""

from __future__ import annotations

from typing import Any

from pangrad import ops
from pangrad.core import dtypes
from pangrad.dialects.paddle._declaring import NAMELESS, become, public
from pangrad.dialects.paddle._tensor import Tensor, to_tensor
from pangrad.dialects.paddle._types import engine_dtype
from pangrad.ops.signatures import DTypeLike


@public(NAMELESS, method=True)
def cast(x: Tensor, dtype: DTypeLike) -> Tensor:
    """A copy with another element type."""
    return ops.astype(x, engine_dtype(dtype))


@public.method(NAMELESS)
def astype(x: Tensor, dtype: DTypeLike) -> Tensor:
    """With another element type: `x` itself if it has that already."""
    return ops.astype(x, engine_dtype(dtype), copy=False)


@public(NAMELESS, method=True)
def tolist(x: Tensor) -> Any:
    """The values as nested lists of Python numbers."""
    return ops.tolist(x)


@public(NAMELESS)
def shape(input: Tensor) -> Tensor:
    """The sizes of the axes, as a tensor."""
    return to_tensor(input.shape, "int64")


@public(NAMELESS, method=True)
def rank(input: Tensor) -> Tensor:
    """The number of axes, as a tensor."""
    return to_tensor(input.ndim, "int32")


@public(method=True)
def numel(x: Tensor) -> Tensor:
    """The number of elements, as a tensor."""
    return to_tensor(ops.size(x))


@public(method=True)
def is_empty(x: Tensor) -> Tensor:
    """Whether there are no elements, as a tensor."""
    return to_tensor(not ops.size(x))


@public(NAMELESS)
def is_tensor(x: object) -> bool:
    """Whether `x` is a tensor or a parameter."""
    return isinstance(x, Tensor)


@public(NAMELESS, method=True)
def is_floating_point(x: Tensor) -> bool:
    """Whether the elements are real floating-point numbers."""
    return dtypes.is_floating(ops.dtype(x))


@public(NAMELESS, method=True)
def is_integer(x: Tensor) -> bool:
    """Whether the elements are integers."""
    return dtypes.is_integer(ops.dtype(x))


@public(NAMELESS, method=True)
def is_complex(x: Tensor) -> bool:
    """Whether the elements are complex numbers."""
    return ops.dtype(x).kind == "c"


@public(NAMELESS, method=True)
def cast_(x: Tensor, dtype: DTypeLike) -> Tensor:
    """Give `x` itself another element type."""
    return become(x, cast(x, dtype))


@public.method(NAMELESS)
def type_as(x: Tensor, other: Tensor) -> Tensor:
    """With the element type of `other`."""
    return astype(x, other.dtype)


def _converter(name: str, dtype: str) -> None:
    @public.method(NAMELESS, name=name, doc=f"As {dtype}: the tensor itself if it is that already.")
    def convert(x: Tensor) -> Tensor:
        return ops.astype(x, dtype, copy=False)


_converter("half", "float16")
_converter("float", "float32")
_converter("double", "float64")
_converter("int", "int32")
_converter("long", "int64")
_converter("bool", "bool")
_converter("byte", "uint8")
_converter("char", "int8")
_converter("short", "int16")
_converter("bfloat16", "bfloat16")
_converter("cfloat", "complex64")
_converter("cdouble", "complex128")
