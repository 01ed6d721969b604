"""Running totals along an axis, with the options that frameworks give them."""

from __future__ import annotations

from collections.abc import Callable

from pangrad import ops
from pangrad.core.tensor import TensorT


def scanned(
    accumulate: Callable[..., TensorT], x: TensorT, axis: int, *, exclusive: bool = False, reverse: bool = False
) -> TensorT:
    """`cumulative_sum` or `cumulative_prod`, perhaps without each element itself, or from the far end."""
    y = accumulate(ops.flip(x, axis=axis) if reverse else x, axis=axis, include_initial=exclusive)
    y = ops.slice_axis(y, axis, None, -1) if exclusive else y
    return ops.flip(y, axis=axis) if reverse else y
