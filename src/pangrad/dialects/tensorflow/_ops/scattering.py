"""Writing slices into a copy of a tensor."""

from __future__ import annotations

from pangrad import ops
from pangrad.dialects.tensorflow._framework.annotations import Alike, Input, Sizes
from pangrad.dialects.tensorflow._framework.op import op
from pangrad.dialects.tensorflow._framework.shapes import TensorSpec
from pangrad.dialects.tensorflow._framework.tensor import EagerTensor, Tensor
from pangrad.dialects.tensorflow._ops.arrays import as_sizes
from pangrad.ops.composites import coordinates


def _scattered(tensor: EagerTensor, indices: EagerTensor, updates: EagerTensor, mode: str) -> Tensor:
    if ops.ndim(updates) == ops.ndim(tensor) and ops.shape(indices) == ops.shape(updates)[:1] != ():
        indices = ops.expand_dims(indices, -1)  # a vector lists rows
    return coordinates.scatter_at(tensor, indices, updates, mode)


@op("ScatterNd", result=lambda indices, updates, shape: TensorSpec(shape, updates.dtype))
def scatter_nd(indices: Input, updates: Input, shape: Sizes, name: str | None = None) -> Tensor:
    """Zeros of that shape, with `updates` added to the slices that the last axis of `indices` points to."""
    empty = ops.as_class(ops.zeros(as_sizes(shape), dtype=ops.dtype(updates)), EagerTensor)
    return _scattered(empty, indices, updates, "add")


@op("TensorScatterUpdate", result=lambda tensor, *_: tensor, moves=True)
def tensor_scatter_nd_update(tensor: Alike, indices: Input, updates: Alike, name: str | None = None) -> Tensor:
    """A copy of `tensor`, with `updates` in place of the slices that the last axis of `indices` points to."""
    return _scattered(tensor, indices, updates, "set")


@op("TensorScatterAdd", result=lambda tensor, *_: tensor)
def tensor_scatter_nd_add(tensor: Alike, indices: Input, updates: Alike, name: str | None = None) -> Tensor:
    """A copy of `tensor`, with `updates` added to the slices that the last axis of `indices` points to."""
    return _scattered(tensor, indices, updates, "add")


@op("TensorScatterSub", result=lambda tensor, *_: tensor)
def tensor_scatter_nd_sub(tensor: Alike, indices: Input, updates: Alike, name: str | None = None) -> Tensor:
    """A copy of `tensor`, with `updates` taken from the slices that the last axis of `indices` points to."""
    return _scattered(tensor, indices, ops.negative(updates), "add")


@op("TensorScatterMax", result=lambda tensor, *_: tensor)
def tensor_scatter_nd_max(tensor: Alike, indices: Input, updates: Alike, name: str | None = None) -> Tensor:
    """A copy of `tensor`, raised to `updates` in the slices that the last axis of `indices` points to."""
    return _scattered(tensor, indices, updates, "max")


@op("TensorScatterMin", result=lambda tensor, *_: tensor)
def tensor_scatter_nd_min(tensor: Alike, indices: Input, updates: Alike, name: str | None = None) -> Tensor:
    """A copy of `tensor`, lowered to `updates` in the slices that the last axis of `indices` points to."""
    return _scattered(tensor, indices, updates, "min")
