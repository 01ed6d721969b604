"""Element-wise functions that part from their namesakes only at an edge: a zero, a tie, or a value that is masked."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from pangrad.ops import expr
from pangrad.ops.expr import Expr, define, equal, isnan, where
from pangrad.ops.formulas import elementwise


def _unless_masked(grad: Expr, usable: Expr, value: Expr) -> Expr:
    """`value`, or a harmless 1 where it isn't usable and no gradient arrives. Second derivatives stay right."""
    return where(equal(grad, 0) & ~usable, 1, value)


def _finite(grad: Expr, y: Expr) -> Expr:
    return _unless_masked(grad, abs(y) < math.inf, y)


def _masking(name: str, body: Callable[[Expr], Expr], partial: Callable[[Expr, Expr], Expr]) -> Callable[..., Any]:
    function = define(f"masking_{name}", None, lambda g, y, x: (partial(g, y),), body=body)
    return elementwise(name, function, from_output=True)


# A gradient of 0 stays 0, even where the slope is infinite or NaN.
masking_sqrt = _masking("sqrt", expr.sqrt, lambda g, y: g / (2 * _unless_masked(g, abs(y) > 0, y)))
masking_rsqrt = _masking(
    "rsqrt", lambda x: 1 / expr.sqrt(x), lambda g, y: -0.5 * g * _finite(g, y) * _finite(g, y) * _finite(g, y)
)
masking_reciprocal = _masking("reciprocal", lambda x: 1 / x, lambda g, y: -g * _finite(g, y) * _finite(g, y))


def _product_unless_zero(x: Expr, y: Expr) -> Expr:
    return where(equal(y, 0), 0, x * y)


_masking_product = define(
    "masking_product",
    None,
    lambda g, z, x, y: (_product_unless_zero(g, y), _product_unless_zero(x, g)),
    body=_product_unless_zero,
)
masking_multiply = elementwise("multiply_no_nan", _masking_product, "any")  # 0 wherever the second operand is

_power = define(
    "pow_of_positive",
    None,
    lambda g, y, a, b: (g * b * a ** (b - 1), g * y * expr.log(where(a > 0, a, 1))),
    body=lambda a, b: a**b,
)
pow_of_positive = elementwise("pow", _power, "any")  # the exponent gets a gradient only from a positive base

_angle = define(
    "singular_atan2",
    None,
    lambda g, y, a, b: (g / (a * a + b * b) * b, -g / (a * a + b * b) * a),
    body=expr.atan2,
)
singular_atan2 = elementwise("atan2", _angle)  # its gradient at the origin is NaN

# 0 where `keep` is false, even in place of an infinity or a NaN.
scaled_or_erased = elementwise("dropout", lambda keep, x, scale: where(keep, x * scale, 0), conditions=1)

# At a tie the first operand gets the whole gradient.
first_maximum = elementwise("maximum", lambda x, y: where((x >= y) | isnan(x), x, y), "any")
first_minimum = elementwise("minimum", lambda x, y: where((x <= y) | isnan(x), x, y), "any")

# The floor of the rounded quotient: 1 // 0.1 is 10, where Python has 9.
floor_of_quotient = elementwise("floor_divide", lambda x, y: expr.floor(x / y))

# At 0 it has the slope of its linear side.
selu_linear_at_zero = elementwise(
    "selu", lambda x: 1.0507009873554805 * where(x < 0, 1.6732632423543772 * expr.expm1(where(x < 0, x, 0)), x)
)
