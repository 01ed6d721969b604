"""Quotients and products that give 0 where one operand is 0, whatever the other is. So do their gradients."""

from __future__ import annotations

from collections.abc import Callable

from pangrad.ops import expr
from pangrad.ops.expr import Expr
from pangrad.ops.formulas import binary, unary


def _quotient_or_zero(x: Expr | float, y: Expr) -> Expr:
    zero = expr.equal(y, 0)
    return expr.where(zero, 0, x / expr.where(zero, 1, y))


def _times_where_nonzero(x: Expr, function: Callable[[Expr], Expr], y: Expr) -> Expr:
    zero = expr.equal(x, 0)
    return expr.where(zero, 0, x * function(expr.where(zero, 1, y)))


divide_or_zero = binary("divide_no_nan", _quotient_or_zero, "`x1 / x2`, or 0 where `x2` is 0.")
reciprocal_or_zero = unary("reciprocal_no_nan", lambda x: _quotient_or_zero(1, x), "`1 / x`, or 0 where `x` is 0.")
times_log = binary("xlogy", lambda x, y: _times_where_nonzero(x, expr.log, y), "`x1 * log(x2)`, or 0 where `x1` is 0.")
times_log1p = binary(
    "xlog1py", lambda x, y: _times_where_nonzero(x, expr.log1p, y), "`x1 * log1p(x2)`, or 0 where `x1` is 0."
)
times_reciprocal = binary(
    "xdivy", lambda x, y: _times_where_nonzero(x, lambda y: 1 / y, y), "`x1 / x2`, or 0 where `x1` is 0."
)
