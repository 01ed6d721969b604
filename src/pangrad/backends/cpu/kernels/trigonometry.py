"""Trigonometry on whole vectors, to a few units in the last place. Only sin, cos and tan take float64."""

from __future__ import annotations

import math
import operator

from pangrad.backends.cpu.ir import Value, Variable
from pangrad.backends.cpu.kernels.transcendental import polynomial
from pangrad.core import dtypes

# pi/2 in parts, by the size of a float. All but the last have 33 bits, so a product with a count below 2**20 is exact.
_QUARTER = {
    4: (1.5707963267341256, 6.077100506506192e-11),
    8: (1.5707963267341256, 6.077100506303966e-11, 2.0222662487111665e-21, 8.4784276603689e-32),
}
_LARGEST_REDUCED = 1e6
_SINE = {size: [(-1) ** n / math.factorial(2 * n + 1) for n in range(1, size + 1)] for size in (4, 8)}
_COSINE = {size: [(-1) ** n / math.factorial(2 * n) for n in range(size + 2)] for size in (4, 8)}
# atan(t) = t + t**3 P(t**2). This P is a least-squares fit on [0, 1], with a relative error in atan of 2e-8.
_ATAN = (
    -0.333331262, 0.199931453, -0.142058922, 0.106455805, -0.0750864171, 0.0426982065, -0.0160529187, 0.00284223028,
)  # fmt: skip


def _by_quarters(x: Value) -> tuple[Value, Value, Value]:
    """A number of quarter turns, and the sine and cosine of what is left."""
    rest, size = x.astype(dtypes.float64), x.dtype.itemsize
    turns = (x * (2 / math.pi)).intrinsic("rint")
    whole = turns.astype(dtypes.float64)
    for part in _QUARTER[size]:
        rest = whole.times_plus(-part, rest)
    rest = rest.astype(x.dtype)
    square = rest * rest
    sine = (rest * square).times_plus(polynomial(square, _SINE[size]), rest)
    return turns.astype(dtypes.int32), x.equals(0).select(x, sine), polynomial(square, _COSINE[size])


def _unless_huge(name: str, x: Value, usual: Value) -> Value:
    """The C library takes the rare angles that need more digits of pi."""
    is_huge, result = abs(x) > _LARGEST_REDUCED, Variable(usual)
    with x.f.when(is_huge.fold(operator.or_)):
        result.value = is_huge.select(x.astype(dtypes.float64).intrinsic(name).astype(x.dtype), usual)
    return result.value


def _sine_after(quarters: Value, sine: Value, cosine: Value) -> Value:
    chosen = (quarters & 1).equals(0).select(sine, cosine)
    return (quarters & 2).equals(0).select(chosen, -chosen)


def sin(x: Value) -> Value:
    return _unless_huge("sin", x, _sine_after(*_by_quarters(x)))


def cos(x: Value) -> Value:
    quarters, sine, cosine = _by_quarters(x)
    return _unless_huge("cos", x, _sine_after(quarters + 1, sine, cosine))


def tan(x: Value) -> Value:
    return sin(x) / cos(x)


def atan2(y: Value, x: Value) -> Value:
    rise, run = abs(y), abs(x)
    is_steep = rise > run
    # Equal sides include two zeros and two infinities, whose ratio would be NaN.
    t = rise.equals(run).select((run > 0).astype(x.dtype), is_steep.select(run, rise) / is_steep.select(rise, run))
    angle = (t * t * t).times_plus(polynomial(t * t, _ATAN), t)
    angle = is_steep.select(math.pi / 2 - angle, angle)
    return (x.convert("bitcast", dtypes.int32) < 0).select(math.pi - angle, angle).intrinsic("copysign", y)


def atan(x: Value) -> Value:
    return atan2(x, x.like(1))


def _other_side(x: Value) -> Value:
    return ((1 - x) * (x + 1)).intrinsic("sqrt")


def asin(x: Value) -> Value:
    return atan2(x, _other_side(x))


def acos(x: Value) -> Value:
    return atan2(_other_side(x), x)


def hypot(a: Value, b: Value) -> Value:
    x, y = a.astype(dtypes.float64), b.astype(dtypes.float64)
    is_infinite = abs(a).equals(math.inf) | abs(b).equals(math.inf)  # even beside a NaN
    return is_infinite.select(math.inf, (x * x + y * y).intrinsic("sqrt").astype(a.dtype))
