"""The array API's questions about types and devices."""

from __future__ import annotations

from typing import Any, TypeAlias

import ml_dtypes

from pangrad.core import dtypes
from pangrad.core.device import CPU, Device, as_device, get_default_device, gpu_count
from pangrad.core.dtypes import DType
from pangrad.core.errors import DTypeError
from pangrad.core.tensor import BaseTensor
from pangrad.ops.signatures import DTypeLike

Kind: TypeAlias = DType | str | tuple[DType | str, ...]

_KIND_LETTERS = {
    "bool": "b",
    "signed integer": "i",
    "unsigned integer": "u",
    "integral": "iu",
    "real floating": "f",
    "complex floating": "c",
    "numeric": "iufc",
}


def _dtype_of(value: BaseTensor | DTypeLike) -> DType:
    return value._spec.dtype if isinstance(value, BaseTensor) else dtypes.as_dtype(value)


def result_type(*arrays_and_dtypes: BaseTensor | DTypeLike) -> DType:
    """The dtype in which tensors, dtypes and Python numbers are combined."""
    numbers = [dtypes.NUMBER_KINDS[type(x)] for x in arrays_and_dtypes if type(x) in dtypes.NUMBER_KINDS]
    return dtypes.promote([_dtype_of(x) for x in arrays_and_dtypes if type(x) not in dtypes.NUMBER_KINDS], numbers)


def can_cast(from_: BaseTensor | DTypeLike, to: BaseTensor | DTypeLike, /) -> bool:
    """Whether promotion takes this type, or this tensor's, to `to`."""
    try:
        return result_type(from_, to) == _dtype_of(to)
    except DTypeError:
        return False


class FloatInfo:
    """NumPy's answers, but in Python's floats, as the standard asks."""

    eps: float
    max: float
    min: float
    smallest_normal: float
    bits: int
    dtype: DType

    def __init__(self, dtype: DType) -> None:
        self._of_numpy = ml_dtypes.finfo(dtype)

    def __getattr__(self, name: str) -> Any:
        value = getattr(object.__getattribute__(self, "_of_numpy"), name)
        return float(value) if isinstance(value, self._of_numpy.dtype.type) else value

    def __repr__(self) -> str:
        return repr(self._of_numpy)


def finfo(type: BaseTensor | DTypeLike, /) -> FloatInfo:
    """The limits and precision of a floating-point type: `eps`, `max`, `min`, `smallest_normal`, `bits`."""
    return FloatInfo(_dtype_of(type))


def iinfo(type: BaseTensor | DTypeLike, /) -> Any:
    """The limits of an integer type: `min`, `max`, `bits`."""
    return ml_dtypes.iinfo(_dtype_of(type))


def isdtype(dtype: DType, kind: Kind) -> bool:
    """Whether a type is of a kind, such as "integral" or "real floating", or of one of several."""
    if isinstance(kind, tuple):
        return any(isdtype(dtype, one) for one in kind)
    if isinstance(kind, str):
        if kind not in _KIND_LETTERS:
            raise ValueError(f"kind must be a dtype or one of {list(_KIND_LETTERS)}, not {kind!r}.")
        return dtypes.working(dtype).kind in _KIND_LETTERS[kind]
    return bool(dtype == kind)


class __array_namespace_info__:
    def capabilities(self) -> dict[str, bool | int]:
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": 64}

    def default_device(self) -> Device:
        return get_default_device()

    def devices(self) -> list[Device]:
        return [CPU, *(as_device(f"cuda:{ordinal}") for ordinal in range(gpu_count()))]

    def default_dtypes(self, *, device: Device | None = None) -> dict[str, DType]:
        floating = {"real floating": dtypes.default_float(), "complex floating": dtypes.default_of(dtypes.COMPLEX)}
        return {**floating, "integral": dtypes.int64, "indexing": dtypes.int64}

    def dtypes(self, *, device: Device | None = None, kind: Kind | None = None) -> dict[str, DType]:
        standard = [dtype for dtype in dtypes.KINDS if dtypes.working(dtype) == dtype]
        return {dtype.name: dtype for dtype in standard if kind is None or isdtype(dtype, kind)}
