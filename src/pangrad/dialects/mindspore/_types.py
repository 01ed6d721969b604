"""Element types: `mindspore.dtype`."""

from __future__ import annotations

import builtins
from typing import Any

import numpy as np

from pangrad.core import dtypes
from pangrad.core.dtypes import DType
from pangrad.dialects.kit import public

__all__ = [
    *("bool_", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64", "float16", "bfloat16"),
    *("float32", "float64", "complex64", "complex128", "string", "byte", "short", "intc", "intp", "ubyte", "half"),
    *("single", "double", "int_", "float_", "long", "bool", "Type", "number_type", "int_type", "float_type"),
    *("dtype_to_nptype", "dtype_to_pytype", "pytype_to_dtype"),
]

BY_NATIVE: dict[np.dtype, Type] = {}


class Type:
    """The type of a tensor's elements, such as `mindspore.float32`."""

    def __init__(self, label: str, native: str | DType) -> None:
        self._label, self._native = label, np.dtype(native)
        BY_NATIVE[self._native] = self

    def __str__(self) -> str:
        return self._label

    def __repr__(self) -> str:
        return f"mindspore.{self._label.lower()}"

    def __reduce__(self) -> tuple[object, ...]:
        return pytype_to_dtype, (self._native,)


DTypeLike = Type | np.dtype | type | str

bool_ = bool = Type("Bool", "bool")
int8 = byte = Type("Int8", "int8")
int16 = short = Type("Int16", "int16")
int32 = intc = Type("Int32", "int32")
int64 = intp = int_ = long = Type("Int64", "int64")
uint8 = ubyte = Type("UInt8", "uint8")
uint16, uint32, uint64 = Type("UInt16", "uint16"), Type("UInt32", "uint32"), Type("UInt64", "uint64")
float16 = half = Type("Float16", "float16")
bfloat16 = Type("BFloat16", dtypes.bfloat16)
float32 = single = Type("Float32", "float32")
float64 = double = float_ = Type("Float64", "float64")
complex64, complex128 = Type("Complex64", "complex64"), Type("Complex128", "complex128")
string = Type("String", "str")
int_type, float_type = (int8, int16, int32, int64), (float16, float32, float64, bfloat16)
number_type = (*int_type, uint8, uint16, uint32, uint64, *float_type, complex64, complex128)


def native(dtype: DTypeLike | None, default: DType | None = None) -> Any:
    """The engine's type for one of MindSpore's, NumPy's or Python's, or for a name."""
    if dtype is None:
        return default
    if isinstance(dtype, Type):
        return dtype._native
    return np.dtype("float32" if dtype is builtins.float else dtype)


@public
def dtype_to_nptype(type_: Type) -> type:
    """NumPy's scalar type for one of MindSpore's."""
    return type_._native.type


@public
def pytype_to_dtype(obj: DTypeLike) -> Type:
    """MindSpore's type for one of NumPy's or Python's."""
    return obj if isinstance(obj, Type) else BY_NATIVE[np.dtype(obj)]


@public
def dtype_to_pytype(type_: Type) -> type:
    """Python's type for one of MindSpore's."""
    return type(type_._native.type(0).item())
