"""Rounding to few bits, with gradients that pass straight through."""

from __future__ import annotations

import math

from pangrad import ops
from pangrad.core.tensor import TensorT
from pangrad.ops import expr
from pangrad.ops.expr import Expr, where


def straight_through(x: Expr, value: Expr, slope: Expr | float = 1) -> Expr:
    """`value`, with the gradient of `slope * x`."""
    return expr.constant(value) + slope * where(abs(x) < math.inf, x - expr.constant(x), 0)


def nearest(x: Expr) -> Expr:
    """The nearest whole number. Halves go away from zero."""
    whole = expr.floor(abs(x))
    return expr.copysign(where(abs(x) - whole >= 0.5, whole + 1, whole), x)


passing_gradient = ops.formula(straight_through)


@ops.formula
def _fixed_point(x: Expr, delta: Expr, low: Expr, high: Expr, slope_outside: Expr) -> Expr:
    value = where(x > high, high, where(x < low, low, nearest(x / delta) * delta))
    return straight_through(x, value, where(x > high, slope_outside, where(x < low, slope_outside, 1)))


def to_fixed_point(x: TensorT, bits: int, step: float, *, signed: bool, clips_gradient: bool) -> TensorT:
    """The nearest multiple of `step` that `bits` can hold. With `clips_gradient`, values out of range get none."""
    high = (2 ** (bits - signed) - 1) * step
    return _fixed_point(x, step, -high * signed, high, float(not clips_gradient))


@ops.formula
def _power_of_two(x: Expr, least: Expr, most: Expr, tiny: Expr, negative: Expr, slope_outside: Expr) -> Expr:
    """`tiny` takes the place of sizes below `least`, and `negative` that of negative values, unless it is negative."""
    power = expr.exp(nearest(expr.log(abs(x)) / math.log(2)) * math.log(2))
    size = where(power > most, most, where(power < least * 0.75, tiny, power))
    value = where(x >= 0, size, where(negative < 0, -size, negative))
    inside = where(power > most * 1.5, slope_outside, where(x >= 0, 1, where(negative < 0, 1, slope_outside)))
    return straight_through(x, value, expr.constant(inside))


def to_power_of_two(x: TensorT, bits: int, top: int, *, signed: bool, with_zero: bool, clips_gradient: bool) -> TensorT:
    """The nearest power of two up to `2**top` that `bits` can hold. A sign and a zero each take one bit."""
    least = 2.0 ** max(top - 2 ** (bits - signed - with_zero) + 1, -126)  # float32 holds nothing smaller
    tiny = 0.0 if with_zero else least
    return _power_of_two(x, least, 2.0**top, tiny, -1.0 if signed else tiny, float(not clips_gradient))


@ops.formula
def on_affine_grid(x: Expr, scale: Expr, zero_point: Expr, low: Expr, high: Expr) -> Expr:
    """The nearest `(level - zero_point) * scale` for a level from `low` to `high`. Values beyond get no gradient."""
    level = expr.rint(x * (1 / scale)) + zero_point
    value = (expr.minimum(expr.maximum(level, low), high) - zero_point) * scale
    return straight_through(x, value, expr.cast((level >= low) & (level <= high), x.dtype))


@ops.formula
def in_learned_range(
    x: Expr, least: Expr, most: Expr, low: Expr, high: Expr, slope_outside: Expr, slope_of_ends: Expr
) -> Expr:
    """The nearest of the levels from `low` to `high`, laid over about `least` to `most` so that one of them is zero.

    A value beyond an end passes its gradient to that end, times `slope_of_ends`.
    """
    step = expr.constant((most - least) / (high - low))
    zero = expr.constant(expr.minimum(expr.maximum(nearest(low - least / step), low), high))
    first, last = expr.constant((low - zero) * step), expr.constant((high - zero) * step)
    value = nearest((expr.minimum(expr.maximum(x, first), last) - first) / step) * step + first
    end = where(x < first, least, where(x > last, most, 0))
    slope = where(x < first, slope_outside, where(x > last, slope_outside, 1))
    return straight_through(x, value, slope) + straight_through(end, end * 0, slope_of_ends)
