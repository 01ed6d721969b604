"""Rounding to few bits, with gradients that pass straight through."""

from __future__ import annotations

import math
from typing import Any

from pangrad import ops
from pangrad.dialects.nnabla._definitions import function
from pangrad.dialects.nnabla.functions._elementwise import nearest, straight_through
from pangrad.ops import expr
from pangrad.ops.expr import Expr, where


@ops.formula
def _fixed_point(x: Expr, delta: Expr, low: Expr, high: Expr, slope_outside: Expr) -> Expr:
    value = where(x > high, high, where(x < low, low, nearest(x / delta) * delta))
    return straight_through(x, value, where(x > high, slope_outside, where(x < low, slope_outside, 1)))


@function("FixedPointQuantize")
def _fixed_point_quantize(x: Any, sign: bool, n: int, delta: float, ste_fine_grained: bool) -> Any:
    high = (2 ** (n - sign) - 1) * delta
    return _fixed_point(x, delta, -high * sign, high, float(not ste_fine_grained))


def fixed_point_quantize(
    x: Any, sign: bool = True, n: int = 8, delta: float = 2**-4, quantize: bool = True, ste_fine_grained: bool = True,
    outputs: Any = None,
) -> Any:  # fmt: skip
    return _fixed_point_quantize(x, sign, n, delta, ste_fine_grained, outputs=outputs) if quantize else x


@ops.formula
def _power_of_two(x: Expr, least: Expr, most: Expr, tiny: Expr, negative: Expr, slope_outside: Expr) -> Expr:
    """`tiny` takes the place of sizes below `least`, and `negative` that of negative values, unless it is negative."""
    power = expr.exp(nearest(expr.log(abs(x)) / math.log(2)) * math.log(2))
    size = where(power > most, most, where(power < least * 0.75, tiny, power))
    value = where(x >= 0, size, where(negative < 0, -size, negative))
    inside = where(power > most * 1.5, slope_outside, where(x >= 0, 1, where(negative < 0, 1, slope_outside)))
    return straight_through(x, value, expr.constant(inside))


@function("Pow2Quantize")
def _pow2_quantize(x: Any, sign: bool, with_zero: bool, n: int, m: int, ste_fine_grained: bool) -> Any:
    least = 2.0 ** max(m - 2 ** (n - sign - with_zero) + 1, -126)  # float32 holds nothing smaller
    tiny = 0.0 if with_zero else least
    return _power_of_two(x, least, 2.0**m, tiny, -1.0 if sign else tiny, float(not ste_fine_grained))


def pow2_quantize(
    x: Any, sign: bool = True, with_zero: bool = True, n: int = 8, m: int = 1, quantize: bool = True,
    ste_fine_grained: bool = True, outputs: Any = None,
) -> Any:  # fmt: skip
    return _pow2_quantize(x, sign, with_zero, n, m, ste_fine_grained, outputs=outputs) if quantize else x
