"""Keeping values and norms within bounds."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from pangrad import ops
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework.annotations import Alike, AlikeList, Axes, Operand, TensorLike
from pangrad.dialects.tensorflow._framework.op import on_stored_values, op, public
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.ops.edges import first_maximum, first_minimum


@on_stored_values
@op("clip_by_value")
def clip_by_value(t: Alike, clip_value_min: Operand, clip_value_max: Operand, name: str | None = None) -> Tensor:
    """With each element moved into the range between the bounds."""
    return first_maximum(first_minimum(t, clip_value_max), clip_value_min)


@on_stored_values
@op("clip_by_norm")
def clip_by_norm(t: Alike, clip_norm: Operand, axes: Axes = None, name: str | None = None) -> Tensor:
    """Scaled down, if need be, so that its Euclidean norm over `axes` is at most `clip_norm`."""
    squares = ops.sum(ops.square(t), axis=tuple(axes) if isinstance(axes, list) else axes, keepdims=True)
    return ops.multiply(t, ops.divide(clip_norm, first_maximum(ops.root_of_squares(squares), clip_norm)))


@op("global_norm")
def _global_norm(tensors: AlikeList, name: str | None = None) -> Tensor:
    squares = [ops.sum(ops.square(x)) for x in tensors]
    return ops.sqrt(sum(squares[1:], squares[0]))


def _stored_values(x: TensorLike) -> TensorLike:
    return getattr(x, "values", x) if isinstance(x, nest.Composite) else x


@public
def global_norm(t_list: Iterable[TensorLike | None], name: str | None = None) -> Tensor:
    """The Euclidean norm of all the tensors' elements together. Nones are passed over."""
    return _global_norm([_stored_values(x) for x in t_list if x is not None] or [0.0], name=name)


_clipping_scale = ops.formula(lambda norm, limit: ops.expr.minimum(limit / norm, 1) + (norm - norm))  # inf gives NaN


@op("clip_by_global_norm")
def _scale_for(norm: Alike, limit: Operand) -> Tensor:
    return _clipping_scale(norm, limit)


@public
def clip_by_global_norm(
    t_list: Iterable[TensorLike | None],
    clip_norm: TensorLike,
    use_norm: TensorLike | None = None,
    name: str | None = None,
) -> tuple[list[Any], TensorLike]:
    """The tensors, scaled by one factor so that their `global_norm` is at most `clip_norm`, and that norm."""
    t_list = list(t_list)
    norm = global_norm(t_list) if use_norm is None else use_norm
    scale = _scale_for(norm, clip_norm)

    def scaled(x: Any) -> Any:
        return x.with_values(x.values * scale) if hasattr(x, "with_values") else scale * x

    return [None if x is None else scaled(x) for x in t_list], norm
