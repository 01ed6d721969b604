"""Element types, which are NumPy's own dtype objects, and the rules that promote them."""

from __future__ import annotations

import builtins
from collections.abc import Iterable
from typing import Any, TypeAlias

import ml_dtypes
import numpy as np

from pangrad.core.errors import DTypeError

DType: TypeAlias = np.dtype[Any]

bool = np.dtype(np.bool_)
int8, int16, int32, int64 = (np.dtype(f"i{size}") for size in (1, 2, 4, 8))
uint8, uint16, uint32, uint64 = (np.dtype(f"u{size}") for size in (1, 2, 4, 8))
float16, float32, float64 = (np.dtype(f"f{size}") for size in (2, 4, 8))
bfloat16 = np.dtype(ml_dtypes.bfloat16)
complex64, complex128 = np.dtype(np.complex64), np.dtype(np.complex128)

BOOLEAN, INTEGER, FLOATING, COMPLEX = range(4)
KINDS: dict[DType, int] = {
    bool: BOOLEAN,
    **dict.fromkeys((int8, int16, int32, int64, uint8, uint16, uint32, uint64), INTEGER),
    **dict.fromkeys((float16, bfloat16, float32, float64), FLOATING),
    **dict.fromkeys((complex64, complex128), COMPLEX),
}
NUMBER_KINDS: dict[type, int] = {builtins.bool: BOOLEAN, int: INTEGER, float: FLOATING, complex: COMPLEX}

_default_float: DType = float32


def default_float() -> DType:
    """The type of Python floats in a tensor, and of integers divided."""
    return _default_float


def set_default_float(dtype: DType) -> None:
    """Plans depend on this, so go through `dispatch.set_default_dtype`."""
    global _default_float
    if not is_floating(dtype):
        raise DTypeError(f"The default dtype must be a floating-point type, not {dtype}.")
    _default_float = dtype


def as_dtype(value: Any) -> DType:
    """The supported dtype that a dtype, its name or a NumPy scalar type stands for."""
    try:
        dtype = np.dtype(value)
    except TypeError:
        raise DTypeError(f"{value!r} is not a dtype.") from None
    if dtype not in KINDS:
        raise DTypeError(f"Tensors hold booleans and numbers in native byte order, not {dtype}.")
    return dtype


def is_narrow(dtype: DType) -> builtins.bool:
    """Whether it is a 16-bit float, which is computed with in float32."""
    return dtype in (float16, bfloat16)


def is_inexact(dtype: DType) -> builtins.bool:
    """Floating-point or complex: a type that can carry a gradient."""
    return KINDS[dtype] >= FLOATING


def is_floating(dtype: DType) -> builtins.bool:
    return KINDS[dtype] == FLOATING


def is_integer(dtype: DType) -> builtins.bool:
    return KINDS[dtype] == INTEGER


def default_of(kind: int) -> DType:
    return (bool, int64, _default_float, complex128 if _default_float == float64 else complex64)[kind]


def working(dtype: DType) -> DType:
    """The type in which arithmetic on `dtype` is done: 16-bit floats are only a storage format."""
    return float32 if dtype in (float16, bfloat16) else dtype


def promote_pair(a: DType, b: DType) -> DType:
    """The array API's table. Across kinds, which it leaves open, the higher kind wins without widening."""
    if a == b:
        return a
    low, high = sorted((a, b), key=KINDS.__getitem__)
    if KINDS[low] < KINDS[high] and KINDS[low] < FLOATING:
        return high
    promoted = np.promote_types(working(a), working(b))
    if KINDS[promoted] != KINDS[high]:
        raise DTypeError(f"No integer type holds both {a} and {b}; convert one of them first.")
    return promoted


def promote(strong: Iterable[DType], weak_kinds: Iterable[int] = ()) -> DType:
    """The common type of tensors and of Python numbers, which can raise the kind but never the width."""
    result: DType = bool
    for dtype in strong:
        result = promote_pair(result, dtype)
    kind = max(weak_kinds, default=BOOLEAN)
    return promote_pair(result, default_of(kind)) if kind > KINDS[result] else result
