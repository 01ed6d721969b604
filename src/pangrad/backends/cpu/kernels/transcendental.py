"""exp, log and their kin on whole vectors, to a few units in the last place. LLVM would call libm for each lane."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from pangrad.backends.cpu.ir import Value

# ln 2 in two parts. The first has few bits, so its product with an exponent is exact.
_LN2_HIGH = 355 / 512
_LN2_LOW = -2.1219444005469058e-4
# erf(x) = 1 - exp(-x P(x)). This P is a minimax fit on [0, 4], with a relative error in erf of 4e-8.
_ERF = (
    1.12837921,
    0.636616497,
    0.102814411,
    -0.0193217181,
    2.05718807e-4,
    1.25174472e-3,
    -3.80999993e-4,
    4.07078408e-5,
)


def polynomial(x: Value, coefficients: Sequence[float]) -> Value:
    total = x.like(coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        total = total.times_plus(x, coefficient)
    return total


def _integers(x: Value) -> np.dtype:
    return np.dtype(f"i{x.dtype.itemsize}")


def _power_of_two(exponent: Value, like: Value) -> Value:
    info = np.finfo(like.dtype)
    return ((exponent + (info.maxexp - 1)) << info.nmant).convert("bitcast", like.dtype)


def _split_exponent(x: Value, *, rough: bool = False) -> tuple[Value, Value]:
    """An integer n and a small p with exp(x) = 2**n * (1 + p)."""
    # Adding this rounds to a whole number, and leaves that number in the low bits.
    rounder = x.like(1.5 * 2.0 ** np.finfo(x.dtype).nmant)
    shifted = x.times_plus(1 / math.log(2), rounder)
    n = shifted - rounder
    r = n.times_plus(-_LN2_LOW, n.times_plus(-_LN2_HIGH, x))
    terms = [1 / math.factorial(n) for n in range(2, 8 if x.dtype.itemsize == 4 else 10 if rough else 14)]
    whole = shifted.convert("bitcast", _integers(x)) - rounder.convert("bitcast", _integers(x))
    return whole, (r * r).times_plus(polynomial(r, terms), r)


def _times_power_of_two(x: Value, exponent: Value) -> Value:
    half = exponent >> 1  # in two steps, to reach both denormal numbers and the largest ones
    return x * _power_of_two(half, x) * _power_of_two(exponent - half, x)


def exp(x: Value) -> Value:
    info = np.finfo(x.dtype)
    vanishes = x < math.log(info.smallest_subnormal) - math.log(2)  # kept out of the arithmetic: underflow is slow
    n, p = _split_exponent(vanishes.select(0, x).at_most(math.log(info.max) + 1))
    return vanishes.select(0, _times_power_of_two(p + 1, n))


def exp_below_zero(x: Value) -> Value:
    """For weights beside one of 1: what would be denormal, or nearly, is zero."""
    vanishes = x < 0.9 * math.log(np.finfo(x.dtype).tiny)
    n, p = _split_exponent(vanishes.select(0, x))
    scale = _power_of_two(n, x)
    return vanishes.select(0, scale.times_plus(p, scale))


def _expm1_below_zero(x: Value) -> Value:
    n, p = _split_exponent(x.at_least(-40))
    scale = _power_of_two(n, x)
    return scale.times_plus(p, scale - 1)


def expm1(x: Value) -> Value:
    large = x > 40
    return large.select(exp(x), _expm1_below_zero(x.at_most(40))).intrinsic("copysign", x)


def tanh(x: Value) -> Value:
    t = _expm1_below_zero(abs(x) * -2)
    return (t / (t + 2)).intrinsic("copysign", x)


def erf(x: Value) -> Value:
    """For float32."""
    size = abs(x).at_most(4)
    return _expm1_below_zero(-size * polynomial(size, _ERF)).intrinsic("copysign", x)


def log(x: Value, *, rough: bool = False) -> Value:
    """A `rough` float64 has some twelve digits."""
    info, integers = np.finfo(x.dtype), _integers(x)
    denormal = x < float(info.tiny)
    bits = denormal.select(x * 2.0**info.nmant, x).convert("bitcast", integers)
    # x = 2**e * m, with m between sqrt(1/2) and sqrt(2); then log m = 2 atanh(s).
    e = (bits - x.like(math.sqrt(0.5)).convert("bitcast", integers)) >> info.nmant
    m = (bits - (e << info.nmant)).convert("bitcast", x.dtype)
    exponent = denormal.select(e - info.nmant, e).astype(np.dtype("i4")).astype(x.dtype)
    s = (m - 1) / (m + 1)
    terms = [2 / odd for odd in range(3, 11 if x.dtype.itemsize == 4 else 15 if rough else 23, 2)]
    # 2s = (m - 1) - s (m - 1), whose first term is exact.
    small = s.times_plus((s * s).times_plus(polynomial(s * s, terms), 1 - m), exponent * _LN2_LOW)
    result = exponent.times_plus(_LN2_HIGH, small + (m - 1))
    special = x.equals(0).select(-math.inf, (x < 0).select(math.nan, x))
    return ((x > 0) & (x < math.inf)).select(result, special)


def power(x: Value, y: Value) -> Value:
    """For float32, by way of float64: the logarithm's rounding is multiplied by y."""
    wide = np.dtype("f8")
    exponent = y.astype(wide) * log(abs(x).astype(wide), rough=True)
    n, p = _split_exponent(exponent.at_least(-200).at_most(200), rough=True)  # float32 ends well within these
    size = ((p + 1) * _power_of_two(n, p)).astype(x.dtype)
    whole = y.intrinsic("rint").equals(y)
    odd = whole & ~(y * 0.5).intrinsic("rint").equals(y * 0.5)
    result = ((x < 0) & (x > -math.inf) & ~whole).select(math.nan, odd.select(size.intrinsic("copysign", x), size))
    return (y.equals(0) | x.equals(1) | (x.equals(-1) & abs(y).equals(math.inf))).select(1, result)


def log1p(x: Value) -> Value:
    whole = x + 1
    kept = whole - 1  # what rounding left of x
    return (kept.equals(0) | x.equals(math.inf)).select(x, log(whole) * (x / kept))


def log2(x: Value) -> Value:
    """For float32, by way of float64, so that a power of two gives a whole number."""
    return (log(x.astype(np.dtype("f8"))) * (1 / math.log(2))).astype(x.dtype)


def log10(x: Value) -> Value:
    """For float32."""
    return (log(x.astype(np.dtype("f8"))) * (1 / math.log(10))).astype(x.dtype)


def cosh(x: Value) -> Value:
    root = exp(abs(x) * 0.5)  # exp(x) would overflow before its half does
    return root * 0.5 * root + x.like(0.5) / root / root


def sinh(x: Value) -> Value:
    grown = _expm1_below_zero(abs(x).at_most(20))
    return (abs(x) > 20).select(cosh(x), (grown + grown / (grown + 1)) * 0.5).intrinsic("copysign", x)
