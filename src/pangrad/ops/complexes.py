"""Complex tensors as pairs of real numbers, and memory read as another type. No gradient passes through either."""

from __future__ import annotations

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.device import CPU, accelerator
from pangrad.core.dtypes import DType
from pangrad.core.errors import DTypeError, ShapeError, UnsupportedError
from pangrad.core.tensor import BaseTensor, TensorT


def refuse_gradient(name: str, x: BaseTensor) -> None:
    if ops.is_grad_enabled() and ops.requires_grad(x):
        raise UnsupportedError(
            f"{name} can't be differentiated, since complex tensors carry no gradients; detach first."
        )


def reinterpret(x: TensorT, dtype: DType) -> TensorT:
    """The same bytes as another type. If the sizes of the types differ, so does the last axis."""
    ops.settle(x)
    share = ops.from_numpy if x._spec.device is CPU else accelerator(x._spec.device).share
    return share(ops.lent_array(x).view(dtype), x._result)


def as_pairs(x: TensorT) -> TensorT:
    """A view with the real and imaginary parts along a new last axis."""
    if x._spec.dtype.kind != "c":
        raise DTypeError(f"Only a complex tensor has real and imaginary parts, not {x._spec.dtype}.")
    if ops.is_grad_enabled() and ops.requires_grad(x):  # a copy keeps the history, so a backward pass is refused
        return ops.stack([ops.real(x), ops.imag(x)], axis=-1)
    return reinterpret(ops.expand_dims(x, -1), np.finfo(x._spec.dtype).dtype)


def from_pairs(x: TensorT) -> TensorT:
    """The inverse of `as_pairs`."""
    refuse_gradient("Making a complex tensor", x)
    if x._spec.shape[-1:] != (2,) or x._spec.dtype not in (dtypes.float32, dtypes.float64):
        raise ShapeError(f"Complex numbers need float32 or float64 pairs along the last axis, not {x._spec}.")
    return ops.squeeze(reinterpret(x, np.result_type(x._spec.dtype, np.complex64)), -1)
