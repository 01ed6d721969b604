"""`clamp`. Unlike with the engine's `clip`, a value on a bound has no gradient, or half if the bound is a tensor."""

from __future__ import annotations

from pangrad.core.tensor import BaseTensor
from pangrad.dialects.torch._arguments import Operand
from pangrad.dialects.torch._public import public
from pangrad.dialects.torch._tensor import Tensor
from pangrad.ops import elementwise, expr
from pangrad.ops.checks import require_fits
from pangrad.ops.expr import Expr


def _within_numbers(x: Expr, low: Expr, high: Expr) -> Expr:
    return expr.where((x > low) & (x < high), x, expr.minimum(expr.maximum(expr.constant(x), low), high))


def _within_tensors(x: Expr, low: Expr, high: Expr) -> Expr:
    pinned = expr.equal(x, low) & expr.equal(x, high)
    return expr.where(pinned, x, expr.minimum(expr.maximum(x, low), high))


_above_number = elementwise("clamp", lambda x, low: expr.where(x > low, x, expr.constant(expr.maximum(x, low))), "any")
_below_number = elementwise("clamp", lambda x, top: expr.where(x < top, x, expr.constant(expr.minimum(x, top))), "any")
_between_numbers = elementwise("clamp", _within_numbers, "any")
_above_tensor = elementwise("clamp", expr.maximum, "any")
_below_tensor = elementwise("clamp", expr.minimum, "any")
_between_tensors = elementwise("clamp", _within_tensors, "any")


@public(method=True, in_place=True)
def clamp(input: Tensor, min: Operand | None = None, max: Operand | None = None) -> Tensor:
    """Each element raised to at least `min`, and then lowered to at most `max`."""
    tensors = isinstance(min, BaseTensor) + isinstance(max, BaseTensor)
    if min is None:
        if max is None:
            raise RuntimeError("clamp needs at least one of min and max.")
        result = (_below_tensor if tensors else _below_number)(input, max)
    elif max is None:
        result = (_above_tensor if tensors else _above_number)(input, min)
    else:
        result = (_between_tensors if tensors == 2 else _between_numbers)(input, min, max)
    require_fits(min, result._spec.dtype)
    require_fits(max, result._spec.dtype)
    return result


@public(method=True, in_place=True)
def clamp_min(input: Tensor, min: Operand) -> Tensor:
    """Each element raised to at least `min`."""
    return clamp(input, min)


@public(method=True, in_place=True)
def clamp_max(input: Tensor, max: Operand) -> Tensor:
    """Each element lowered to at most `max`."""
    return clamp(input, None, max)


clip = public.alias("clip", clamp)
clamp_, clip_ = public.in_place(clamp), public.in_place(clip)
clamp_min_, clamp_max_ = public.in_place(clamp_min), public.in_place(clamp_max)
