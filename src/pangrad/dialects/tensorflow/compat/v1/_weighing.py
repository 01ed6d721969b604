"""Lining up the labels, predictions and weights of losses and metrics, also where ranks are known only at run time."""

from __future__ import annotations

from typing import Any

import pangrad.dialects.tensorflow as tf
from pangrad import ops
from pangrad.dialects.tensorflow._framework.annotations import Input
from pangrad.dialects.tensorflow._framework.op import op
from pangrad.dialects.tensorflow._framework.tensor import Tensor


@op("remove_squeezable_dimensions", result=lambda x, *_: tf.TensorSpec(None, x.dtype))
def _squeezed(x: Input, other: Input, surplus: int) -> Tensor:
    return tf.squeeze(x, -1) if x.shape.rank - other.shape.rank == surplus and x.shape.sizes[-1:] == (1,) else x


def without_last_axis(x: Tensor, other: Tensor, surplus: int = 1) -> Tensor:
    """`x` loses a last axis of size 1 if it has `surplus` axes more than `other`."""
    if x.shape.rank is None or (other.shape.rank is None and x.shape.sizes[-1:] in ((1,), (None,))):
        return _squeezed(x, other, surplus)
    spare = other.shape.rank == x.shape.rank - surplus and x.shape.sizes[-1:] in ((1,), (None,))
    return tf.squeeze(x, -1) if spare else x


def _fits(weights: Any, values: Any) -> bool:
    if not weights or values is None:
        return True
    pairs = zip(weights, values, strict=False)
    return len(weights) == len(values) and all(own in (1, None, size) or size is None for own, size in pairs)


def _misfit(weights: Any, values: Any) -> str:
    return f"weights can not be broadcast to values: their shapes are {weights.shape} and {values.shape}."


@op("broadcast_weights", result=lambda weights, values, _: tf.TensorSpec(values.shape, weights.dtype))
def _broadcast(weights: Input, values: Input, may_lack_axis: bool) -> Tensor:
    sizes = ops.shape(weights)
    sizes += (1,) * (may_lack_axis and 0 < len(sizes) == values.shape.rank - 1)
    if not _fits(sizes, values.shape.sizes):
        raise tf.errors.InvalidArgumentError(_misfit(weights, values))
    return ops.broadcast_to(ops.reshape(weights, sizes), values.shape.sizes)


def weights_like(weights: Input, values: Tensor, *, may_lack_axis: bool = False) -> Tensor:
    """A weight for each value. Weights are one number, or have the rank of the values."""
    if not may_lack_axis and not _fits(weights.shape.sizes, values.shape.sizes):
        raise ValueError(_misfit(weights, values))
    return _broadcast(weights, values, may_lack_axis)
