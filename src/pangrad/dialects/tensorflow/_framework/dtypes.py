"""Element types."""

from __future__ import annotations

import builtins
from typing import TYPE_CHECKING, Any

import ml_dtypes
import numpy as np

from pangrad.core import dtypes as _engine
from pangrad.dialects.kit import public

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._framework.annotations import DTypeLike

BY_NUMPY: dict[np.dtype[np.generic], DType] = {}
_BY_NAME: dict[str | int | type, DType] = {}


class DType:
    """The type of a tensor's elements.

    There is one object for each type. `numpy` is the engine's dtype, which for strings is `object`.
    """

    def __init__(self, name: str, number: int, numpy: str | type) -> None:
        self.name, self.as_datatype_enum, self.numpy = name, number, np.dtype(numpy)
        kind = _engine.KINDS.get(self.numpy)
        self.is_bool, self.is_integer = kind == _engine.BOOLEAN, kind == _engine.INTEGER
        self.is_floating, self.is_complex = kind == _engine.FLOATING, kind == _engine.COMPLEX
        self.has_gradients = self.is_floating or self.is_complex
        self.is_numeric = self.is_integer or self.is_floating or self.is_complex
        self.is_unsigned, self.is_quantized, self.is_numpy_compatible = self.numpy.kind == "u", False, True
        self.as_numpy_dtype, self.size, self.base_dtype = self.numpy.type, self.numpy.itemsize, self
        BY_NUMPY.setdefault(self.numpy, self)
        _BY_NAME[name] = _BY_NAME[number] = self

    @property
    def real_dtype(self) -> DType:
        return {"complex64": float32, "complex128": float64}.get(self.name, self)

    def _limits(self) -> Any:
        if not (self.is_integer or self.is_floating):
            raise TypeError(f"{self!r} has no least or greatest value.")
        return (ml_dtypes.iinfo if self.is_integer else ml_dtypes.finfo)(self.numpy)

    @property
    def min(self) -> Any:
        return self._limits().min

    @property
    def max(self) -> Any:
        return self._limits().max

    @property
    def limits(self) -> tuple[int, int]:
        """The range of a picture's intensities, without any negative part."""
        return 0, int(self.max) if self.is_integer else 1

    def is_compatible_with(self, other: DTypeLike) -> builtins.bool:
        return self is as_dtype(other)

    def __eq__(self, other: object) -> builtins.bool:
        try:
            return other is not None and self is as_dtype(other)
        except TypeError:
            return False

    def __hash__(self) -> int:
        return self.as_datatype_enum

    def __reduce__(self) -> tuple[object, ...]:
        return as_dtype, (self.name,)

    def __repr__(self) -> str:
        return f"tf.{self.name}"

    def __str__(self) -> str:
        return f"<dtype: {self.name!r}>"


float32, float64 = DType("float32", 1, "f4"), DType("float64", 2, "f8")
float16, bfloat16 = DType("float16", 19, "f2"), DType("bfloat16", 14, ml_dtypes.bfloat16)
int8, int16 = DType("int8", 6, "i1"), DType("int16", 5, "i2")
int32, int64 = DType("int32", 3, "i4"), DType("int64", 9, "i8")
uint8, uint16 = DType("uint8", 4, "u1"), DType("uint16", 17, "u2")
uint32, uint64 = DType("uint32", 22, "u4"), DType("uint64", 23, "u8")
complex64, complex128 = DType("complex64", 8, "c8"), DType("complex128", 18, "c16")
bool, string = DType("bool", 10, "?"), DType("string", 7, object)
resource, variant = DType("resource", 20, object), DType("variant", 21, object)
half, double = float16, float64
_BY_NAME.update({"half": half, "double": double, "float": float32, float: float32, int: int64})


@public
def as_dtype(type_value: Any) -> DType:
    """The DType that a name, a number, or a type of Python or NumPy stands for."""
    if type(type_value) is DType:
        return type_value
    if isinstance(type_value, str | int | type) and type_value in _BY_NAME:
        return _BY_NAME[type_value]
    try:
        if type_value is None or isinstance(type_value, str):
            raise TypeError
        numpy = np.dtype(type_value)
        return string if numpy.kind in "SU" else BY_NUMPY[numpy]
    except (TypeError, KeyError, ValueError):
        raise TypeError(f"Cannot convert {type_value!r} to a TensorFlow DType.") from None


__all__ = [
    "DType", "as_dtype", "bfloat16", "bool", "complex64", "complex128", "double", "float16", "float32", "float64",
    "half", "int8", "int16", "int32", "int64", "resource", "string", "uint8", "uint16", "uint32", "uint64", "variant",
]  # fmt: skip
