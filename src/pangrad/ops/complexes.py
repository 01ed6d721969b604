"""Complex tensors as pairs of real numbers, and memory read as another type."""

from __future__ import annotations

import weakref
from typing import Any, SupportsIndex

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.device import CPU, accelerator
from pangrad.core.dtypes import DType
from pangrad.core.errors import DTypeError, ShapeError, UnsupportedError
from pangrad.core.primitive import ViewPrimitive, primitive
from pangrad.core.shapes import Shape
from pangrad.core.spec import Spec
from pangrad.core.state import is_exporting
from pangrad.core.storage import Storage
from pangrad.core.tape import Call
from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.ops import expr, mapped_files
from pangrad.ops.expr import Expr
from pangrad.ops.formulas import binary
from pangrad.ops.views import Layout, view


def reinterpret(x: TensorT, dtype: DType) -> TensorT:
    """The same bytes as another type. If the sizes of the types differ, so does the last axis."""
    spec = x._spec
    if ops.lacks_values(x):
        shape = np.empty(spec.shape[-1:], spec.dtype).view(dtype).shape
        return ops.as_class(ops.empty((*spec.shape[:-1], *shape), dtype=dtype, device=spec.device), x._result)
    if mapped_files.is_file_bytes(x):
        return mapped_files.typed(x, dtype)
    ops.settle(x)
    share = ops.from_numpy if spec.device is CPU else accelerator(spec.device).share
    return share(ops.lent_array(x).view(dtype), x._result)


def _joined(real: Expr, imag: Expr) -> Expr:
    dtype = np.result_type(real.dtype, np.complex64)
    return expr.join(expr.cast(real, dtype), expr.cast(imag, dtype))


from_parts = binary("complex", _joined, "The complex numbers with these real and imaginary parts.")


@primitive
class AsPairs(ViewPrimitive):
    def infer(self, x: Spec) -> Spec:
        return x.like((*x.shape, 2), np.finfo(x.dtype).dtype)

    def restride(self, x: Spec, shape: Shape) -> Layout:
        return (*(2 * stride for stride in x.strides), 1), 0

    def reference(self, x: np.ndarray) -> np.ndarray:
        return np.stack([x.real, x.imag], axis=-1)

    def vjp(self, call: Call, grad: BaseTensor) -> tuple[BaseTensor]:
        return (from_pairs(grad),)


@primitive
class FromPairs(ViewPrimitive):
    def infer(self, x: Spec) -> Spec:
        return x.like(x.shape[:-1], np.result_type(x.dtype, np.complex64))

    def restride(self, x: Spec, shape: Shape) -> Layout | None:
        *strides, last = x.strides
        is_paired = last == 1 and not any(stride % 2 for stride in strides)
        return (tuple(stride // 2 for stride in strides), 0) if is_paired else None

    def reference(self, x: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(x).view(np.result_type(x.dtype, np.complex64))[..., 0]

    def vjp(self, call: Call, grad: BaseTensor) -> tuple[BaseTensor]:
        return (as_pairs(grad),)


def as_pairs(x: TensorT) -> TensorT:
    """A view of the real and imaginary parts, along a new last axis."""
    if x._spec.dtype.kind != "c":
        raise DTypeError(f"Only a complex tensor has real and imaginary parts, not {x._spec.dtype}.")
    return ops.stack([ops.real(x), ops.imag(x)], axis=-1) if is_exporting() else view(AsPairs, x)


def from_pairs(x: TensorT) -> TensorT:
    """The inverse of `as_pairs`: a view, if each pair lies side by side."""
    if x._spec.shape[-1:] != (2,) or x._spec.dtype not in (dtypes.float32, dtypes.float64):
        raise ShapeError(f"Complex numbers need float32 or float64 pairs along the last axis, not {x._spec}.")
    joined = None if is_exporting() else view(FromPairs, x)
    return from_parts(*ops.unstack(x, axis=-1)) if joined is None else joined


class _GuardedVersion(list[int]):
    """The count of writes to conjugates. Every write counts itself first, so this is where one can be refused."""

    def __init__(self, source: weakref.ref[Storage], is_conjugated: bool) -> None:
        super().__init__([0])
        self.source, self.is_conjugated = source, is_conjugated  # it isn't after two turns

    def __setitem__(self, index: SupportsIndex | slice, count: Any) -> None:
        if self.source() is not None:
            raise UnsupportedError(
                "In pangrad, a write to a conjugate can't reach the tensor that it came from. "
                "Write to that tensor, or to a copy from conj_physical()."
            )
        super().__setitem__(index, count)


def conj_as_view(x: TensorT) -> TensorT:
    """The conjugates, where a framework gives a view. They can't be written while the memory of `x` is in use."""
    if x._spec.dtype.kind != "c":
        return x
    result, version = ops.conj(x), x._storage.version
    if not ops.lacks_values(result):
        source = version.source if isinstance(version, _GuardedVersion) else weakref.ref(x._storage)
        result._storage.version = _GuardedVersion(source, not is_conjugated(x))
    return result


def is_conjugated(x: BaseTensor) -> bool:
    """Whether `x` lies in what `conj_as_view` gave, and so stands for the conjugates of other memory."""
    version = x._storage.version
    return isinstance(version, _GuardedVersion) and version.is_conjugated


def is_negated(x: BaseTensor) -> bool:
    """Whether `x` is the imaginary part of such conjugates."""
    return is_conjugated(x) and x._spec.dtype.kind == "f" and x._offset // x._spec.dtype.itemsize % 2 == 1


def detached_from_source(x: TensorT) -> TensorT:
    """`x`, or a copy that can be written if it came from `conj_as_view`."""
    return ops.copy(x) if isinstance(x._storage.version, _GuardedVersion) else x
