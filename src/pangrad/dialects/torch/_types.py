"""The small value classes: dtype, Size, layouts and numeric limits."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any, NoReturn, SupportsIndex, TypeAlias, overload

import ml_dtypes
import numpy as np

from pangrad.core import dtypes
from pangrad.core.dtypes import DType
from pangrad.core.errors import UnsupportedError


class Constant:
    """A value that exists once, under a name in `torch`."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __repr__(self) -> str:
        return f"torch.{self._name}"

    def __reduce__(self) -> str:
        return self._name


class layout(Constant):
    """How a tensor's elements are stored: `strided`, or in one of the sparse formats."""

    __module__ = "torch"


class memory_format(Constant):
    """An order of axes in memory, such as `channels_last`."""

    __module__ = "torch"


class dtype(Constant):
    """An element type. NumPy and the engine both accept one, since they look for the attribute `dtype`."""

    __module__ = "torch"

    def __init__(self, element: DType) -> None:
        super().__init__(element.name)
        self.dtype, self.itemsize = element, element.itemsize
        self.is_floating_point, self.is_complex = dtypes.is_floating(element), element.kind == "c"
        self.is_signed = element.kind not in "ub"

    def to_real(self) -> dtype:
        return DTYPES[np.finfo(self.dtype).dtype] if self.is_complex else self

    def to_complex(self) -> dtype:
        return DTYPES[np.result_type(dtypes.working(self.dtype), np.complex64)]


class Float8(dtype):
    """A type that libraries list and ask the limits of. No tensor can have it."""

    def __init__(self, name: str) -> None:
        Constant.__init__(self, name)
        self.itemsize, self.is_floating_point, self.is_complex, self.is_signed = 1, True, False, "e8m0" not in name

    @property
    def dtype(self) -> NoReturn:  # type: ignore[override]
        raise UnsupportedError(f"pangrad has no tensors of {self}. Use weights in 16 or 32 bits.")


class ComplexHalf(dtype):
    """A type that libraries list. No tensor can have it."""

    def __init__(self) -> None:
        Constant.__init__(self, "complex32")
        self.itemsize, self.is_floating_point, self.is_complex, self.is_signed = 4, False, True, True

    @property
    def dtype(self) -> NoReturn:  # type: ignore[override]
        raise UnsupportedError(f"pangrad has no tensors of {self}. Use complex64.")


DTYPES = {element: dtype(element) for element in dtypes.KINDS}
DTypeLike: TypeAlias = dtype | DType | type | None

# The stem of FloatTensor, FloatStorage and their kin.
TYPE_STEMS = {
    dtypes.float32: "Float",
    dtypes.float64: "Double",
    dtypes.float16: "Half",
    dtypes.bfloat16: "BFloat16",
    dtypes.int64: "Long",
    dtypes.int32: "Int",
    dtypes.int16: "Short",
    dtypes.int8: "Char",
    dtypes.uint8: "Byte",
    dtypes.bool: "Bool",
}

strided, sparse_coo = layout("strided"), layout("sparse_coo")
sparse_csr, sparse_csc, jagged = layout("sparse_csr"), layout("sparse_csc"), layout("jagged")
sparse_bsr, sparse_bsc = layout("sparse_bsr"), layout("sparse_bsc")  # to compare with: no tensor has them
qint8 = Constant("qint8")  # only for `quantize_dynamic`: no tensor has it as its type
contiguous_format, preserve_format = memory_format("contiguous_format"), memory_format("preserve_format")
channels_last, channels_last_3d = memory_format("channels_last"), memory_format("channels_last_3d")
Format: TypeAlias = memory_format | None
Layout: TypeAlias = layout | None


def element_type(value: Any, default: Any = None) -> Any:
    """The engine's dtype for a `dtype` argument, which may also be one of Python's number classes."""
    if type(value) is dtype:
        return value.dtype
    if value is None:
        return default
    if isinstance(value, np.dtype) or any(value is kind for kind in dtypes.NUMBER_KINDS):
        return np.dtype(value)
    if isinstance(value, Float8):
        return value.dtype
    raise TypeError(f"dtype must be a torch.dtype, such as torch.float32, not {value!r}.")


class Size(tuple[int, ...]):
    """A tensor's shape: a tuple of its sizes."""

    __module__ = "torch"
    __slots__ = ()

    def __repr__(self) -> str:
        return f"torch.Size({list(self)})"

    @overload
    def __getitem__(self, index: SupportsIndex) -> int: ...
    @overload
    def __getitem__(self, index: slice) -> Size: ...
    def __getitem__(self, index: SupportsIndex | slice) -> int | Size:
        found = tuple.__getitem__(self, index)
        return Size(found) if isinstance(found, tuple) else found

    def __add__(self, other: Any) -> Size:
        return Size((*self, *other)) if isinstance(other, tuple) else NotImplemented

    def __radd__(self, other: Iterable[int]) -> Size:
        return Size((*other, *self)) if isinstance(other, tuple) else NotImplemented

    def __mul__(self, count: SupportsIndex) -> Size:
        return Size(tuple(self) * count)

    def numel(self) -> int:
        return math.prod(self)

    def __reduce__(self) -> tuple[object, ...]:
        return Size, (tuple(self),)


class finfo:
    """The limits of a floating-point type: `min`, `max`, `eps`, `tiny` and `bits`."""

    __module__ = "torch"

    def __init__(self, type: DTypeLike = None) -> None:
        element = np.dtype(type._name) if isinstance(type, Float8) else element_type(type, dtypes.default_float())
        if dtypes.KINDS.get(element, dtypes.FLOATING) < dtypes.FLOATING:
            raise TypeError(f"torch.finfo needs a floating-point type; for {element} use torch.iinfo.")
        limits = ml_dtypes.finfo(element)
        self.bits, self.dtype = limits.bits, str(limits.dtype)
        self.eps, self.max, self.min = float(limits.eps), float(limits.max), float(limits.min)
        self.tiny = self.smallest_normal = float(limits.tiny)
        self.resolution = 10.0**-limits.precision

    def __repr__(self) -> str:
        names = ("resolution", "min", "max", "eps", "smallest_normal", "tiny")
        return f"finfo({', '.join(f'{name}={getattr(self, name):g}' for name in names)}, dtype={self.dtype})"


class iinfo:
    """The limits of an integer type: `min`, `max` and `bits`."""

    __module__ = "torch"

    def __init__(self, type: DTypeLike) -> None:
        element = element_type(type)
        if not dtypes.is_integer(element):
            raise TypeError(f"torch.iinfo needs an integer type; for {element} use torch.finfo.")
        limits = np.iinfo(element)
        self.bits, self.max, self.min, self.dtype = limits.bits, limits.max, limits.min, str(element)

    def __repr__(self) -> str:
        return f"iinfo(min={self.min:g}, max={self.max:g}, dtype={self.dtype})"
