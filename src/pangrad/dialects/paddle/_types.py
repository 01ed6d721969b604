"""Element types and generated names."""

from __future__ import annotations

import enum
import math
from collections import defaultdict
from typing import Any

import ml_dtypes
import numpy as np

from pangrad.core import dispatch, dtypes
from pangrad.core.dtypes import DType
from pangrad.dialects.kit import public
from pangrad.ops.signatures import DTypeLike

_NAMES = (
    "bool", "uint8", "int8", "int16", "int32", "int64", "float16", "bfloat16", "float32", "float64", "complex64",
    "complex128",
)  # fmt: skip


class dtype:
    """Paddle's name for one of the engine's element types."""

    def __init__(self, name: str) -> None:
        self.name = name.upper()
        self.dtype = np.dtype(name)  # NumPy, and so the engine, takes whatever has this attribute as a dtype

    def __repr__(self) -> str:
        return f"paddle.{self.dtype.name}"

    def __reduce__(self) -> tuple[object, ...]:
        return dtype_of, (self.dtype.name,)


DTYPES = {np.dtype(name): dtype(name) for name in _NAMES}


def dtype_of(value: DTypeLike) -> dtype:
    return DTYPES[dtypes.as_dtype(value)]


def engine_dtype(value: DTypeLike, default: DType | None = None) -> Any:
    return default if value is None else dtypes.as_dtype(value)


@public
def get_default_dtype() -> str:
    """The name of the type that Python's floats, and new parameters, get."""
    return dtypes.default_float().name


@public
def set_default_dtype(d: DTypeLike) -> None:
    """Choose the floating-point type that Python's floats, and new parameters, get."""
    dispatch.set_default_dtype(d)


@public
def finfo(dtype: DTypeLike) -> np.finfo[np.floating]:
    """The limits of a floating-point type."""
    return ml_dtypes.finfo(dtypes.as_dtype(dtype))


@public
def iinfo(dtype: DTypeLike) -> np.iinfo[np.integer]:
    """The limits of an integer type."""
    return np.iinfo(dtypes.as_dtype(dtype))


class Size(list[int]):
    """A shape. A tensor's own is a plain list."""

    def numel(self) -> int:
        return math.prod(self)

    def __repr__(self) -> str:
        return f"paddle.Size({list(self)})"


class VarType(enum.Enum):
    DENSE_TENSOR = 7


counts: defaultdict[str, int] = defaultdict(int)
name_prefix = ""


def counted_name(prefix: str) -> str:
    """`prefix_0`, then `prefix_1`, and so on through the process."""
    counts[prefix] += 1
    return f"{name_prefix}{prefix}_{counts[prefix] - 1}"
