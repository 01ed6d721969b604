"""Complex tensors as pairs of real numbers, and memory read as another type."""

from __future__ import annotations

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.device import CPU, accelerator
from pangrad.core.dtypes import DType
from pangrad.core.errors import DTypeError, ShapeError
from pangrad.core.primitive import ViewPrimitive, primitive
from pangrad.core.shapes import Shape
from pangrad.core.spec import Spec
from pangrad.core.state import is_exporting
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
