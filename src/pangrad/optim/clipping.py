"""Limits on gradients. None of these reads a value, so they fuse into a recorded step."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any

from pangrad import ops
from pangrad.core.device import CPU
from pangrad.core.dtypes import float32
from pangrad.core.state import state
from pangrad.core.tensor import BaseTensor
from pangrad.core.transfer import to_device
from pangrad.ops import expr
from pangrad.ops.complexes import as_pairs
from pangrad.ops.expr import Expr
from pangrad.ops.reductions import sum_of_squares

Tensors = BaseTensor | Iterable[BaseTensor]


def _listed(tensors: Tensors) -> list[BaseTensor]:
    return [tensors] if isinstance(tensors, BaseTensor) else list(tensors)


def gradients_of(parameters: Tensors) -> list[BaseTensor]:
    """The gradients that these parameters have."""
    return [param._grad for param in _listed(parameters) if param._grad is not None]


def _together(parts: list[BaseTensor]) -> list[BaseTensor]:
    device = parts[0]._spec.device
    return [x if x._spec.device is device else to_device(x, device) for x in parts]


def total_norm(tensors: Tensors, order: float = 2.0) -> Any:
    """The norm of all the tensors' elements, taken as one vector. It lies on the first one's device."""
    given = _listed(tensors)
    tensors = [x for x in given if ops.size(x)]
    if not tensors:
        return ops.zeros((), device=ops.device(given[0]) if given else None)
    if math.isinf(order):
        within, across = (ops.max, ops.maximum) if order > 0 else (ops.min, ops.minimum)
        return reduce(across, _together([within(ops.abs(x)) for x in tensors]))
    if order == 0:
        raise ValueError("A norm's order can't be 0.")
    is_bare = not (state.grad_enabled or state.abstract or state.tracer)
    if order == 2 and is_bare and all(x._spec.dtype is float32 and x._spec.device is CPU for x in tensors):
        return ops.sqrt(sum_of_squares(tensors))
    parts = [
        ops.sum(ops.square(x) if order == 2 and x._spec.dtype.kind != "c" else ops.abs(x) ** order) for x in tensors
    ]
    total = reduce(ops.add, _together(parts))
    return ops.sqrt(total) if order == 2 else total ** (1 / order)


def _limit_factor(norm: Expr, limit: Expr, eps: Expr) -> Expr:
    return expr.where(norm + eps <= limit, 1, limit / (norm + eps))


_factor = ops.elementwise("clip_factor", _limit_factor)


def clipped_by_global_norm(
    tensors: Sequence[BaseTensor], limit: float | BaseTensor, norm: BaseTensor | None = None
) -> tuple[list[Any], Any]:
    """New tensors, scaled alike so that their total norm is at most `limit`; and that norm as it was."""
    norm = total_norm(tensors) if norm is None else norm
    factor = _factor(norm, limit, 0.0)
    return [ops.multiply(x, to_device(factor, x._spec.device)) for x in tensors], norm


def scale_(tensors: Tensors, factor: float | BaseTensor) -> None:
    """Multiply the tensors in place, in one launch."""
    ops.update(_scaled, [(x,) for x in _listed(tensors)], {"factor": factor})


def _scaled(x: Expr, *, factor: Expr) -> tuple[Expr]:
    return (x * factor,)


def scale_to_norm_(tensors: Tensors, limit: float | BaseTensor, norm: BaseTensor, *, eps: float = 0.0) -> None:
    """Given their `norm`, scale the tensors in place by `limit / (norm + eps)` if that is below 1."""
    parts = [(as_pairs(ops.detach(x)) if x._spec.dtype.kind == "c" else x,) for x in _listed(tensors)]
    ops.update(_limited, parts, {"norm": norm, "limit": limit, "eps": eps})


def _limited(x: Expr, *, norm: Expr, limit: Expr, eps: Expr) -> tuple[Expr]:
    return (x * _limit_factor(norm, limit, eps),)


def clip_norm_(
    tensors: Tensors, limit: float | BaseTensor, *, order: float = 2.0, eps: float = 0.0, each: bool = False
) -> Any:
    """Scale tensors in place so that their total norm, or the norm of `each`, is at most `limit`.

    Returns the norm as it was, or a list of them.
    """
    tensors = _listed(tensors)
    if each:
        return [clip_norm_(x, limit, order=order, eps=eps) for x in tensors]
    with ops.no_grad():
        norm = total_norm(tensors, order)
    scale_to_norm_(tensors, limit, norm, eps=eps)
    return norm


def clip_value_(tensors: Tensors, low: float | BaseTensor, high: float | BaseTensor) -> None:
    """Bring every element between `low` and `high`, in place."""
    ops.update(_clamped, [(x,) for x in _listed(tensors)], {"low": low, "high": high})


def _clamped(x: Expr, *, low: Expr, high: Expr) -> tuple[Expr]:
    return (expr.minimum(expr.maximum(x, low), high),)


def clip_grad_norm_(parameters: Tensors, max_norm: float, norm_type: float = 2.0) -> Any:
    """Scale the parameters' gradients so that their total norm is at most `max_norm`. Returns the norm as it was."""
    return clip_norm_(gradients_of(parameters), max_norm, order=norm_type)


def clip_grad_value_(parameters: Tensors, clip_value: float) -> None:
    """Bring every element of the parameters' gradients within `clip_value` of zero."""
    clip_value_(gradients_of(parameters), -clip_value, clip_value)
