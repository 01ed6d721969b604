"""Complex tensors as pairs of real numbers, and memory read as another type."""

from __future__ import annotations

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.device import CPU, accelerator
from pangrad.core.dtypes import DType
from pangrad.core.errors import DTypeError, ShapeError
from pangrad.core.state import state
from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.ops import expr, mapped_files
from pangrad.ops.expr import Expr
from pangrad.ops.formulas import binary


def _needs_ops(x: BaseTensor) -> bool:
    """Whether a view of the bytes would lose something: a gradient, or the step of a trace."""
    return (ops.is_grad_enabled() and ops.requires_grad(x)) or state.tracer is not None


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


def as_pairs(x: TensorT) -> TensorT:
    """The real and imaginary parts along a new last axis: a view, unless a gradient is to pass."""
    if x._spec.dtype.kind != "c":
        raise DTypeError(f"Only a complex tensor has real and imaginary parts, not {x._spec.dtype}.")
    if _needs_ops(x) or ops.lacks_values(x):
        return ops.stack([ops.real(x), ops.imag(x)], axis=-1)
    return reinterpret(ops.expand_dims(x, -1), np.finfo(x._spec.dtype).dtype)


def from_pairs(x: TensorT) -> TensorT:
    """The inverse of `as_pairs`."""
    if x._spec.shape[-1:] != (2,) or x._spec.dtype not in (dtypes.float32, dtypes.float64):
        raise ShapeError(f"Complex numbers need float32 or float64 pairs along the last axis, not {x._spec}.")
    if _needs_ops(x) or ops.lacks_values(x):
        return from_parts(*ops.unstack(x, axis=-1))
    return ops.squeeze(reinterpret(x, np.result_type(x._spec.dtype, np.complex64)), -1)
