"""Helpers for those who write distributions."""

from __future__ import annotations

from pangrad import ops
from pangrad.core import dtypes
from pangrad.dialects.kit import public
from pangrad.dialects.torch._from_data import tensor
from pangrad.dialects.torch._tensor import Tensor

__all__ = ["broadcast_all"]


@public
def broadcast_all(*values: Tensor | float) -> tuple[Tensor, ...]:
    """Tensors of one shape. Numbers take the type and the device of the first tensor."""
    tensors = [x for x in values if isinstance(x, Tensor)]
    if len(tensors) < len(values):
        dtype, device = (tensors[0].dtype, tensors[0].device) if tensors else (dtypes.default_float(), None)
        tensors = [x if isinstance(x, Tensor) else tensor(x, dtype=dtype, device=device) for x in values]
    return tuple(tensors if len({x._spec.shape for x in tensors}) == 1 else ops.broadcast_arrays(*tensors))


def _sum_rightmost(value: Tensor, dim: int) -> Tensor:
    return ops.sum(value, axis=tuple(range(-dim, 0))) if dim else value
