"""Element types and generated names."""

from __future__ import annotations

import enum
from collections import defaultdict
from typing import Any

import ml_dtypes
import numpy as np

from pangrad.core import dispatch, dtypes

_NAMES = "bool uint8 int8 int16 int32 int64 float16 bfloat16 float32 float64 complex64 complex128"


class dtype:
    """Paddle's name for one of the engine's element types."""

    def __init__(self, name: str) -> None:
        self.name = name.upper()
        self.dtype = np.dtype(name)  # NumPy, and so the engine, takes whatever has this attribute as a dtype

    def __repr__(self) -> str:
        return f"paddle.{self.dtype.name}"

    def __reduce__(self) -> tuple[Any, ...]:
        return dtype_of, (self.dtype.name,)


DTYPES = {np.dtype(name): dtype(name) for name in _NAMES.split()}


def dtype_of(value: Any) -> dtype:
    return DTYPES[dtypes.as_dtype(value)]


def engine_dtype(value: Any, default: Any = None) -> Any:
    return default if value is None else dtypes.as_dtype(value)


def get_default_dtype() -> str:
    return dtypes.default_float().name


def set_default_dtype(d: Any) -> None:
    dispatch.set_default_dtype(d)


def finfo(dtype: Any) -> Any:
    return ml_dtypes.finfo(dtypes.as_dtype(dtype))


def iinfo(dtype: Any) -> Any:
    return np.iinfo(dtypes.as_dtype(dtype))


class VarType(enum.Enum):
    DENSE_TENSOR = 7


counts: defaultdict[str, int] = defaultdict(int)


def counted_name(prefix: str) -> str:
    """`prefix_0`, then `prefix_1`, and so on through the process."""
    counts[prefix] += 1
    return f"{prefix}_{counts[prefix] - 1}"
