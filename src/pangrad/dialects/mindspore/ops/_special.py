"""The rarer functions of each element, and of each pair of elements."""

from __future__ import annotations

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.dialects.mindspore._declaring import public
from pangrad.dialects.mindspore._tensor import Operand, Tensor, as_tensor
from pangrad.dialects.mindspore.ops import _math, _pointwise
from pangrad.ops import complexes, special
from pangrad.ops.composites import (
    guarded,
    pointwise,
)


@public
def bessel_i0(x: Tensor) -> Tensor:
    """The modified Bessel function of the first kind, of order 0."""
    return special.i0(x)


@public
def bessel_i0e(x: Tensor) -> Tensor:
    """`bessel_i0(x) * exp(-abs(x))`."""
    return special.i0e(x)


@public
def bessel_i1(x: Tensor) -> Tensor:
    """The modified Bessel function of the first kind, of order 1."""
    return special.i1(x)


@public
def bessel_i1e(x: Tensor) -> Tensor:
    """`bessel_i1(x) * exp(-abs(x))`."""
    return special.i1e(x)


@public
def bessel_j0(x: Tensor) -> Tensor:
    """The Bessel function of the first kind, of order 0."""
    return special.j0(x)


@public
def bessel_j1(x: Tensor) -> Tensor:
    """The Bessel function of the first kind, of order 1."""
    return special.j1(x)


@public
def bessel_k0(x: Tensor) -> Tensor:
    """The modified Bessel function of the second kind, of order 0."""
    return special.k0(x)


@public
def bessel_k0e(x: Tensor) -> Tensor:
    """`bessel_k0(x) * exp(x)`."""
    return special.k0e(x)


@public
def bessel_k1(x: Tensor) -> Tensor:
    """The modified Bessel function of the second kind, of order 1."""
    return special.k1(x)


@public
def bessel_k1e(x: Tensor) -> Tensor:
    """`bessel_k1(x) * exp(x)`."""
    return special.k1e(x)


@public
def bessel_y0(x: Tensor) -> Tensor:
    """The Bessel function of the second kind, of order 0."""
    return special.y0(x)


@public
def bessel_y1(x: Tensor) -> Tensor:
    """The Bessel function of the second kind, of order 1."""
    return special.y1(x)


@public(method=True)
def igamma(input: Tensor, other: Tensor) -> Tensor:
    """The share of the gamma function of `input` that its integral reaches up to `other`."""
    return special.gammainc(input, other)


@public(method=True)
def igammac(input: Tensor, other: Tensor) -> Tensor:
    """`1 - igamma(input, other)`."""
    return special.gammaincc(input, other)


@public
def polygamma(n: Tensor, input: Tensor) -> Tensor:
    """The `n`-th derivative of `digamma`."""
    return special.polygamma(int(n), input)


@public(method=True)
def mvlgamma(input: Tensor, p: int) -> Tensor:
    """The logarithm of the gamma function of dimension `p`."""
    return special.multigammaln(input, p)


@public
def zeta(input: Operand, other: Operand) -> Tensor:
    """Hurwitz's zeta function: the sum of `(k + other) ** -input` over all `k` from 0."""
    return as_tensor(special.zeta(input, other))


@public(method=True)
def logit(input: Tensor, eps: float | None = None) -> Tensor:
    """`log(p / (1 - p))`, with `p` first kept `eps` away from 0 and 1."""
    return pointwise.logit(input, None if eps is None or eps < 0 else eps)


@public
def exp2(input: Tensor) -> Tensor:
    """2 to the power of each element."""
    return pointwise.exp2(input)


@public(method=True)
def frac(x: Tensor) -> Tensor:
    """The part of each element after the point, with its sign."""
    return pointwise.frac(x)


@public(method=True)
def rad2deg(x: Tensor) -> Tensor:
    """Radians as degrees."""
    return pointwise.rad2deg(x)


@public(method=True)
def angle(input: Tensor) -> Tensor:
    """The phase of each complex element."""
    return pointwise.angle(input)


@public
def polar(abs: Tensor, angle: Tensor) -> Tensor:
    """The complex numbers of these magnitudes and phases."""
    return complexes.from_parts(abs * ops.cos(angle), abs * ops.sin(angle))


@public
def view_as_real(input: Tensor) -> Tensor:
    """The real and imaginary parts, on a new last axis."""
    return complexes.as_pairs(input)


@public(method=True)
def sgn(input: Tensor) -> Tensor:
    """The sign of each element; for a complex one, its direction."""
    return ops.sign(input)


@public(method=True)
def signbit(input: Tensor) -> Tensor:
    """Whether each element is below zero."""
    return input < 0


@public(method=True)
def positive(input: Tensor) -> Tensor:
    """The same values."""
    return ops.copy(input)


@public(method=True)
def inv(x: Tensor) -> Tensor:
    """One over each element."""
    return ops.reciprocal(x)


@public(method=True)
def invert(x: Tensor) -> Tensor:
    """Each element with its bits turned."""
    return ops.bitwise_invert(x)


@public
def population_count(input_x: Tensor) -> Tensor:
    """How many bits of each integer are set."""
    shifts = ops.arange(8 * input_x.itemsize, dtype=ops.dtype(input_x), device=ops.device(input_x))
    return ops.sum(input_x[..., None] >> shifts & 1, axis=-1).to(dtypes.uint8)


@public(method=True)
def isneginf(input: Tensor) -> Tensor:
    """Whether each element is minus infinity."""
    return ops.isinf(input) & (input < 0)


@public(method=True)
def isposinf(input: Tensor) -> Tensor:
    """Whether each element is plus infinity."""
    return ops.isinf(input) & (input > 0)


@public(method=True)
def isreal(input: Tensor) -> Tensor:
    """Whether each element has no imaginary part."""
    return ops.equal(ops.imag(input), 0) if is_complex(input) else ops.ones_like(input, dtype=dtypes.bool)


@public(method=True)
def is_complex(input: Tensor) -> bool:
    """Whether the elements are complex numbers."""
    return ops.dtype(input).kind == "c"


@public
def is_nonzero(input: Tensor) -> bool:
    """Whether the one element is not zero."""
    return bool(input)


@public
def eps(x: Tensor) -> Tensor:
    """The step from 1 to the next number of the type of `x`, in its shape."""
    return ops.full_like(x, float(np.finfo(ops.dtype(x)).eps))


@public(method=True)
def nan_to_num(
    input: Tensor, nan: float | None = None, posinf: float | None = None, neginf: float | None = None
) -> Tensor:
    """With numbers in place of NaN and the infinities: by default 0, and the extremes of the type."""
    return pointwise.nan_to_num(input, nan or 0.0, posinf, neginf)


@public(method=True)
def addcdiv(input: Tensor, tensor1: Tensor, tensor2: Tensor, value: Operand = 1) -> Tensor:
    """`input + value * tensor1 / tensor2`."""
    return pointwise.add_quotient(input, tensor1, tensor2, value)


@public(method=True)
def addcmul(input: Tensor, tensor1: Tensor, tensor2: Tensor, value: Operand = 1) -> Tensor:
    """`input + value * tensor1 * tensor2`."""
    return pointwise.add_product(input, tensor1, tensor2, value)


@public(method=True)
def approximate_equal(x: Tensor, y: Tensor, tolerance: float = 1e-5) -> Tensor:
    """Whether the elements differ by less than `tolerance`."""
    return abs(x - y) < tolerance


@public(method=True)
def bitwise_left_shift(input: Operand, other: Operand) -> Tensor:
    """`input << other`."""
    return as_tensor(ops.bitwise_left_shift(input, other))


@public(method=True)
def bitwise_right_shift(input: Operand, other: Operand) -> Tensor:
    """`input >> other`."""
    return as_tensor(ops.bitwise_right_shift(input, other))


@public(method=True)
def float_power(input: Operand, exponent: Operand) -> Tensor:
    """Each element to the power of `exponent`, in float64."""
    return as_tensor(input).to(dtypes.float64) ** exponent


@public(method=True)
def fmax(input: Tensor, other: Tensor) -> Tensor:
    """The larger of each pair of elements, of which a NaN doesn't count."""
    return pointwise.fmax(input, other)


@public(method=True)
def fmin(input: Tensor, other: Tensor) -> Tensor:
    """The smaller of each pair of elements, of which a NaN doesn't count."""
    return pointwise.fmin(input, other)


@public(method=True)
def gcd(input: Tensor, other: Tensor) -> Tensor:
    """The greatest common divisors."""
    return pointwise.gcd(input, other)


@public(method=True)
def lcm(input: Tensor, other: Tensor) -> Tensor:
    """The least common multiples."""
    return pointwise.lcm(input, other)


@public(method=True)
def heaviside(input: Tensor, values: Tensor) -> Tensor:
    """0 for a negative element, 1 for a positive one, and `values` for a zero."""
    return pointwise.heaviside(input, values)


@public(method=True)
def ldexp(x: Tensor, other: Tensor) -> Tensor:
    """`x * 2 ** other`."""
    return pointwise.ldexp(x, other)


@public(method=True)
def logaddexp2(input: Tensor, other: Tensor) -> Tensor:
    """`log2(2 ** input + 2 ** other)`, without overflow."""
    return pointwise.logaddexp2(input, other)


@public
def truncate_div(x: Operand, y: Operand) -> Tensor:
    """The quotients, rounded towards zero."""
    return _math.div(x, y, rounding_mode="trunc")


@public
def truncate_mod(x: Operand, y: Operand) -> Tensor:
    """The remainders, with the sign of `x`."""
    return _pointwise.fmod(x, y)


@public(method=True)
def xdivy(x: Operand, y: Operand) -> Tensor:
    """`x / y`, which is 0 where `x` is."""
    return as_tensor(guarded.times_reciprocal(x, y))
