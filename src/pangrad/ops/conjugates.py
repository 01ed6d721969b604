"""Gradients through complex numbers.

The gradient of a real loss by `x + iy` is that by `x`, plus `i` times that by `y`, as in PyTorch and TensorFlow.
"""

from __future__ import annotations

from collections.abc import Sequence

from pangrad import ops
from pangrad.core.primitive import Primitive
from pangrad.core.tape import Call
from pangrad.core.tensor import BaseTensor


def by_conjugates(op: Primitive, call: Call, *grads: BaseTensor | None) -> Sequence[BaseTensor | None]:
    """As `complex_vjp`, for an analytic op: its rule for real numbers holds for the conjugates of gradients."""
    return [_conjugate(grad) for grad in type(op).vjp(op, call, *map(_conjugate, grads))]


def _conjugate(grad: BaseTensor | None) -> BaseTensor | None:
    return ops.conj(grad) if grad is not None and grad._spec.dtype.kind == "c" else grad
