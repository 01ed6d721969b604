"""Vectors scaled by their Euclidean lengths."""

from __future__ import annotations

from collections.abc import Sequence

from pangrad import ops
from pangrad.core.tensor import BaseTensor, TensorT


def clipped_to_length(x: TensorT, limit: BaseTensor | float, axis: int | Sequence[int] | None = None) -> TensorT:
    """Vectors along the axes that are longer than `limit` are shortened to it."""
    length = ops.root_of_squares(ops.sum(ops.square(x), axis=axis, keepdims=True))
    return ops.divide(ops.multiply(x, limit), ops.maximum(length, limit))


def of_unit_length(x: TensorT, axis: int | Sequence[int] | None, least_square: float) -> TensorT:
    """Vectors along the axes, scaled to length 1. A squared length counts as at least `least_square`."""
    squares = ops.sum(ops.square(x), axis=axis, keepdims=True)
    return ops.multiply(x, ops.rsqrt(ops.maximum(squares, least_square)))
