"""Element-wise functions beyond the array API standard."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.host import namespace
from pangrad.core.tensor import Operand, TensorT
from pangrad.ops import expr, special
from pangrad.ops.checks import limits
from pangrad.ops.expr import Expr
from pangrad.ops.formulas import binary, elementwise, unary

frac = unary("frac", lambda x: x - expr.trunc(x), "What follows the point, with the element's sign.")
exp2 = unary("exp2", lambda x: expr.call("pow", 2, x), "2 to the power of each element.")
deg2rad = unary("deg2rad", lambda x: x * (math.pi / 180), "Degrees as radians.")
rad2deg = unary("rad2deg", lambda x: x * (180 / math.pi), "Radians as degrees.")


def signum(x: Expr) -> Expr:
    return x if x.dtype == dtypes.bool else expr.where(expr.isnan(x), 0, expr.sign(x))


sign_or_zero = unary("sign", signum, "`sign`, which gives 0 for NaN and takes booleans.", "any")
logaddexp2 = binary(
    "logaddexp2",
    lambda a, b: expr.logaddexp(a * math.log(2), b * math.log(2)) / math.log(2),
    "`log2(2**x1 + 2**x2)`, without overflow.",
)
heaviside = binary(
    "heaviside",
    lambda x, y: expr.where(expr.equal(x, 0), y, expr.cast(x > 0, x.dtype)),
    "0 where `x1` is negative, 1 where it is positive, and `x2` where it is zero.",
    "any",
)


def _skipping_nan(choose: Callable[..., Expr], a: Expr, b: Expr) -> Expr:
    return expr.where(expr.isnan(b), a, expr.where(expr.isnan(a), b, choose(a, b)))


fmax = binary("fmax", lambda a, b: _skipping_nan(expr.maximum, a, b), "The larger of each pair. NaN loses.", "any")
fmin = binary("fmin", lambda a, b: _skipping_nan(expr.minimum, a, b), "The smaller of each pair. NaN loses.", "any")


def _ldexp(x: Expr, n: Expr) -> Expr:
    """In two steps, since the power alone may overflow."""
    half = expr.constant(expr.where(abs(n) < math.inf, expr.trunc(n / 2), 0))
    return x * expr.call("pow", 2, half) * expr.call("pow", 2, n - half)


def _truncated_quotient(a: Expr, b: Expr) -> Expr:
    if dtypes.is_integer(a.dtype):
        return expr.floor_divide(a - expr.fmod(a, b), b)
    return expr.constant(expr.trunc(a / b))


_gcd = expr.define("gcd", lambda a, b: namespace(a).gcd(a, b))
_lcm = expr.define("lcm", lambda a, b: namespace(a).lcm(a, b))

ldexp = binary("ldexp", _ldexp, "`x1 * 2**x2`.")
truncated_divide = binary("div", _truncated_quotient, "`x1 / x2`, rounded toward zero.", "numbers")
gcd = binary("gcd", _gcd, "The greatest common divisor of each pair.", "integers")
lcm = binary("lcm", _lcm, "The least common multiple of each pair.", "integers")


def between(start: Expr, end: Expr, weight: Expr) -> Expr:
    """The point that lies `weight` of the way from `start` to `end`. It is exact at both ends."""
    return expr.where(weight < 0.5, start + weight * (end - start), end - (end - start) * (1 - weight))


def plus_scaled(x: Expr, y: Expr, factor: Expr) -> Expr:
    """`x + factor * y`."""
    return x + factor * y


def plus_product(x: Expr, a: Expr, b: Expr, factor: Expr) -> Expr:
    """`x + factor * a * b`."""
    return x + factor * a * b


def plus_quotient(x: Expr, a: Expr, b: Expr, factor: Expr) -> Expr:
    """`x + factor * a / b`."""
    return x + factor * a / b


lerp = elementwise("lerp", between)
add_scaled = elementwise("add", plus_scaled, "any")
add_product = elementwise("addcmul", plus_product, "numbers")
add_quotient = elementwise("addcdiv", plus_quotient)

_real_angle = elementwise(
    "angle", lambda x: expr.constant(expr.where(expr.isnan(x), x, expr.cast(x < 0, x.dtype) * math.pi))
)
_rounded = elementwise("round", lambda x, up, down: expr.constant(expr.rint(x * up / down) * down / up))
_off_the_ends = elementwise("logit", lambda p, eps: expr.where(p < eps, eps, expr.where(p > 1 - eps, 1 - eps, p)))
_nan_to_num = elementwise(
    "nan_to_num",
    lambda x, nan, high, low: expr.where(
        expr.isnan(x), nan, expr.where(expr.equal(x, math.inf), high, expr.where(expr.equal(x, -math.inf), low, x))
    ),
)


def angle(x: TensorT) -> TensorT:
    """The phase of each element: 0 or pi for a real one."""
    return ops.atan2(ops.imag(x), ops.real(x)) if ops.dtype(x).kind == "c" else _real_angle(x)


def round_to(x: TensorT, decimals: int) -> TensorT:
    """Rounded to so many digits after the point, or before it if `decimals` is negative."""
    return _rounded(x, 10.0 ** max(decimals, 0), 10.0 ** max(-decimals, 0)) if decimals else ops.round(x)


def logit(p: TensorT, eps: float | None = None) -> TensorT:
    """`log(p / (1 - p))`, with `p` first kept `eps` away from 0 and 1."""
    return special.logit(p if eps is None else _off_the_ends(p, eps))


def nan_to_num(x: TensorT, nan: float = 0.0, posinf: float | None = None, neginf: float | None = None) -> TensorT:
    """With numbers in place of NaN and the infinities, which by default become the type's limits."""
    if not dtypes.is_floating(ops.dtype(x)):
        return ops.clone(x)
    least, greatest = limits(ops.dtype(x))
    return _nan_to_num(x, nan, greatest if posinf is None else posinf, least if neginf is None else neginf)


def isclose(a: TensorT, b: Operand, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False) -> TensorT:
    """Where `a` equals `b`, or is within `atol + rtol * abs(b)` of it."""
    with ops.no_grad():
        close = ops.equal(a, b)
        if rtol or atol:  # otherwise large integers differ though their floats don't
            kind = dtypes.KINDS[ops.dtype(a)]
            wide: Any = ops.astype(a, dtypes.float64) if kind < dtypes.FLOATING else ops.widened(a)
            gap, size = ops.abs(ops.subtract(wide, b)), ops.abs(ops.add(ops.zeros_like(wide), b))
            close = close | (ops.isfinite(gap) & ops.less_equal(gap, size * rtol + atol))
        return close | (ops.isnan(a) & ops.isnan(b)) if equal_nan else close


_exponent = unary("exponent", expr.define("exponent", lambda x: namespace(x).frexp(x)[1]), "The exponent of `frexp`.")


def frexp(x: TensorT) -> tuple[TensorT, TensorT]:
    """Mantissas of a size from 0.5 up to 1, and the powers of 2 by which they give the elements."""
    exponent = _exponent(ops.detach(x))
    return ldexp(x, -exponent), ops.astype(exponent, dtypes.int32)
