"""The ops that mean in a GraphDef what they mean in 1.x, and not what they do in 2.x."""

from __future__ import annotations

from typing import Any

from pangrad import ops
from pangrad.core.errors import ShapeError
from pangrad.dialects.tensorflow import math
from pangrad.dialects.tensorflow._framework.annotations import Alike, Input, Opaque, TensorLike
from pangrad.dialects.tensorflow._framework.basics import convert_to_tensor, is_tensor
from pangrad.dialects.tensorflow._framework.op import op, public
from pangrad.dialects.tensorflow._framework.shapes import TensorShape, TensorSpec
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._ops import indexing


@op("PlaceholderWithDefault", hints=("shape",), result=lambda input, shape: TensorSpec(shape, input.dtype))
def placeholder_with_default(input: Input, shape: Opaque, name: Any = None) -> Tensor:
    """A tensor that may be fed with values of this shape, and is `input` otherwise."""
    return input


@public
def div(x: Input, y: Input, name: str | None = None) -> Tensor:
    """Python 2's division: that of integers rounds down."""
    dtype = next((value.dtype for value in (x, y) if is_tensor(value)), None) or convert_to_tensor(x).dtype
    return (math.floordiv if dtype.is_integer else math.truediv)(x, y, name=name or "div")


@public
def where(
    condition: TensorLike, x: TensorLike | None = None, y: TensorLike | None = None, name: str | None = None
) -> Tensor:
    """`x` where the condition holds and `y` elsewhere or, without them, the indices at which it holds.

    Nothing is broadcast: `x` and `y` have one shape, and the condition has that too, or is one value for each row.
    """
    if x is None and y is None:
        return indexing.where(condition, name=name)
    if x is None or y is None:
        raise ValueError("x and y must both be non-None or both be None.")
    return _select(condition, x, y, True, name=name)


def _selected_shape(condition: TensorShape, x: TensorShape, y: TensorShape) -> TensorShape:
    if x.is_compatible_with(y):
        shape = x.merge_with(y)
        if not condition.rank or (condition.rank == 1 and shape.rank is None):
            return shape
        if condition.rank == 1 and shape.rank:
            condition = condition.concatenate(shape[1:])
        if condition.is_compatible_with(shape):
            return condition.merge_with(shape)
    raise ShapeError(
        f"tf.where of 1.x needs x and y of one shape, and a condition for each element or row, but got {x} and {y}, "
        f"with the condition {condition}. tf.where_v2 broadcasts."
    )


def _selected_spec(condition: Tensor, x: Tensor, y: Tensor, strict: bool) -> Any:
    return TensorSpec(_selected_shape(condition.shape, x.shape, y.shape), x.dtype) if strict else NotImplemented


@op("Select", result=_selected_spec, moves=True)
def _select(condition: Input, x: Alike, y: Alike, strict: bool = False, name: str | None = None) -> Tensor:
    """Stored graphs that lack `strict` may rely on broadcasting."""
    if strict and not ops.shape(condition) == ops.shape(x) == ops.shape(y):
        _selected_shape(condition.shape, x.shape, y.shape)
    if condition.shape.rank == 1 and x.shape.rank > 1:
        condition = ops.reshape(condition, (*ops.shape(condition), *[1] * (x.shape.rank - 1)))
    return ops.where(condition, x, y)
