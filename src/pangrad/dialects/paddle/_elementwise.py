"""Element-wise mathematics and comparisons."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.dialects.paddle._arguments import Operand, chosen
from pangrad.dialects.paddle._declaring import become, public
from pangrad.dialects.paddle._tensor import Tensor, to_tensor, unmixed
from pangrad.ops import complexes, special
from pangrad.ops.composites import pointwise

_Op: TypeAlias = Callable[..., Any]


def _unary(name: str, op: _Op, doc: str, *, in_place: bool = True) -> Callable[[Tensor], Tensor]:
    @public(method=True, in_place=in_place, name=name, doc=doc)
    def function(x: Tensor) -> Tensor:
        return op(x)

    return function


def _binary(name: str, op: _Op, doc: str, *, in_place: bool = True) -> Callable[[Tensor, Operand], Tensor]:
    @public(method=True, in_place=in_place, name=name, doc=doc)
    def function(x: Tensor, y: Operand) -> Tensor:
        return op(x, y)

    return function


def _first_of_ties(wins: _Op) -> _Op:
    """Paddle gives the whole gradient of a tie to the first operand."""
    return lambda x, y: ops.where(ops.isnan(y) | wins(x, y), x, y)


def _becoming_boolean(name: str, function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    @public(method=True, name=name, doc=f"`{function.__name__}` in place, which makes `x` boolean.")
    @functools.wraps(inspect.unwrap(function))
    def change(x: Tensor, *args: Operand, **kwargs: Operand) -> Tensor:
        return become(x, function(x, *args, **kwargs))

    return change


abs = _unary("abs", ops.abs, "The absolute value.")
neg = _unary("neg", ops.negative, "-x.")
sign = _unary("sign", ops.sign, "-1, 0 or 1, as the element is negative, zero or positive.", in_place=False)
ceil = _unary("ceil", ops.ceil, "Rounded up.")
floor = _unary("floor", ops.floor, "Rounded down.")
frac = _unary("frac", pointwise.frac, "What follows the point, with the element's sign.")
reciprocal = _unary("reciprocal", ops.reciprocal, "1 / x.")
square = _unary("square", ops.square, "x * x.")
sqrt = _unary("sqrt", ops.sqrt, "The square root.")
rsqrt = _unary("rsqrt", ops.rsqrt, "1 / sqrt(x).")
exp = _unary("exp", ops.exp, "e to the power of each element.")
expm1 = _unary("expm1", ops.expm1, "exp(x) - 1, exact near 0.")
log = _unary("log", ops.log, "The natural logarithm.")
log2 = _unary("log2", ops.log2, "The logarithm to the base 2.")
log10 = _unary("log10", ops.log10, "The logarithm to the base 10.")
log1p = _unary("log1p", ops.log1p, "log(1 + x), exact near 0.")
sigmoid = _unary("sigmoid", ops.sigmoid, "1 / (1 + exp(-x)).")
sin = _unary("sin", ops.sin, "The sine.")
cos = _unary("cos", ops.cos, "The cosine.")
tan = _unary("tan", ops.tan, "The tangent.")
asin = _unary("asin", ops.asin, "The inverse sine.")
acos = _unary("acos", ops.acos, "The inverse cosine.")
atan = _unary("atan", ops.atan, "The inverse tangent.")
sinh = _unary("sinh", ops.sinh, "The hyperbolic sine.")
cosh = _unary("cosh", ops.cosh, "The hyperbolic cosine.")
tanh = _unary("tanh", ops.tanh, "The hyperbolic tangent.")
asinh = _unary("asinh", ops.asinh, "The inverse hyperbolic sine.")
acosh = _unary("acosh", ops.acosh, "The inverse hyperbolic cosine.")
atanh = _unary("atanh", ops.atanh, "The inverse hyperbolic tangent.")
sinc = _unary("sinc", special.sinc, "sin(pi * x) / (pi * x), and 1 at 0.")
deg2rad = _unary("deg2rad", pointwise.deg2rad, "Degrees as radians.", in_place=False)
rad2deg = _unary("rad2deg", pointwise.rad2deg, "Radians as degrees.", in_place=False)
erf = _unary("erf", ops.erf, "The error function.")
erfinv = _unary("erfinv", special.erfinv, "The inverse of the error function.")
lgamma = _unary("lgamma", special.lgamma, "The logarithm of the gamma function's magnitude.")
digamma = _unary("digamma", special.digamma, "The derivative of `lgamma`.")
real = _unary("real", ops.real, "The real part.", in_place=False)
imag = _unary("imag", ops.imag, "The imaginary part.", in_place=False)
conj = _unary("conj", ops.conj, "The complex conjugate.", in_place=False)
isfinite = _unary("isfinite", ops.isfinite, "Where an element is neither infinite nor NaN.", in_place=False)
isinf = _unary("isinf", ops.isinf, "Where an element is infinite.", in_place=False)
isnan = _unary("isnan", ops.isnan, "Where an element is NaN.", in_place=False)
logical_not = _unary("logical_not", ops.logical_not, "Where an element is false, or zero.", in_place=False)
bitwise_not = _unary("bitwise_not", ops.bitwise_invert, "With every bit flipped.")
gammaln = _unary("gammaln", special.lgamma, "The logarithm of the gamma function's magnitude.")
i0 = _unary("i0", special.i0, "The modified Bessel function of the first kind and order 0.")
i0e = _unary("i0e", special.i0e, "exp(-abs(x)) * i0(x), without overflow.", in_place=False)
i1 = _unary("i1", special.i1, "The modified Bessel function of the first kind and order 1.", in_place=False)
i1e = _unary("i1e", special.i1e, "exp(-abs(x)) * i1(x), without overflow.", in_place=False)
angle = _unary("angle", pointwise.angle, "The phase: 0 or pi for a real number.", in_place=False)
sgn = _unary("sgn", ops.sign, "x / abs(x), for complex numbers too, and 0 at 0.", in_place=False)
signbit = _unary("signbit", ops.signbit, "Where the sign is negative, as that of -0.0 is.", in_place=False)
positive = _unary("positive", ops.positive, "+x.", in_place=False)
isposinf = _unary("isposinf", lambda x: ops.isinf(x) & (x > 0), "Where an element is infinity.", in_place=False)
isneginf = _unary("isneginf", lambda x: ops.isinf(x) & (x < 0), "Where an element is minus infinity.", in_place=False)
as_real = _unary("as_real", complexes.as_pairs, "The real and imaginary parts, on a new last axis.", in_place=False)
as_complex = _unary("as_complex", complexes.from_pairs, "The inverse of `as_real`.", in_place=False)

multiply = _binary("multiply", unmixed(ops.multiply), "x * y.")
floor_divide = _binary("floor_divide", ops.floor_divide, "x / y, rounded down.")
remainder = _binary("remainder", ops.remainder, "What `floor_divide` leaves over. It has the sign of `y`.")
pow = _binary("pow", ops.pow, "`x` to the power `y`.")
maximum = _binary("maximum", ops.maximum, "The larger of each pair.", in_place=False)
minimum = _binary("minimum", ops.minimum, "The smaller of each pair.", in_place=False)
fmax = _binary("fmax", _first_of_ties(ops.greater_equal), "The larger of each pair. NaN loses.", in_place=False)
fmin = _binary("fmin", _first_of_ties(ops.less_equal), "The smaller of each pair. NaN loses.", in_place=False)
atan2 = _binary("atan2", ops.atan2, "The angle of the point that lies `x` up and `y` across.", in_place=False)
hypot = _binary("hypot", ops.hypot, "sqrt(x * x + y * y).")
copysign = _binary("copysign", ops.copysign, "The magnitude of `x` with the sign of `y`.")
logaddexp = _binary("logaddexp", ops.logaddexp, "log(exp(x) + exp(y)), without overflow.", in_place=False)
heaviside = _binary(
    "heaviside",
    pointwise.heaviside,
    "0 where `x` is negative, 1 where it is positive, and `y` where it is zero.",
    in_place=False,
)
equal = _binary("equal", ops.equal, "x == y.", in_place=False)
not_equal = _binary("not_equal", ops.not_equal, "x != y.", in_place=False)
less_than = _binary("less_than", ops.less, "x < y.", in_place=False)
less_equal = _binary("less_equal", ops.less_equal, "x <= y.", in_place=False)
greater_than = _binary("greater_than", ops.greater, "x > y.", in_place=False)
greater_equal = _binary("greater_equal", ops.greater_equal, "x >= y.", in_place=False)
logical_and = _binary("logical_and", ops.logical_and, "Where both are true.", in_place=False)
logical_or = _binary("logical_or", ops.logical_or, "Where either is true.", in_place=False)
logical_xor = _binary("logical_xor", ops.logical_xor, "Where exactly one is true.", in_place=False)
bitwise_and = _binary("bitwise_and", ops.bitwise_and, "The bits that both have.")
bitwise_or = _binary("bitwise_or", ops.bitwise_or, "The bits that either has.")
bitwise_xor = _binary("bitwise_xor", ops.bitwise_xor, "The bits that exactly one has.")
gcd = _binary("gcd", pointwise.gcd, "The greatest common divisor.")
lcm = _binary("lcm", pointwise.lcm, "The least common multiple.")
ldexp = _binary("ldexp", pointwise.ldexp, "x * 2 ** y.")
nextafter = _binary("nextafter", ops.nextafter, "The number that follows `x` on the way to `y`.", in_place=False)
gammainc = _binary("gammainc", special.gammainc, "The regularized lower incomplete gamma function.")
gammaincc = _binary("gammaincc", special.gammaincc, "The regularized upper incomplete gamma function.")

_add, _subtract = unmixed(ops.add), unmixed(ops.subtract)
_ACTIVATIONS: dict[str, _Op] = {"relu": ops.relu, "sigmoid": ops.sigmoid, "tanh": ops.tanh, "softmax": ops.softmax}
_DIVISIONS: dict[str | None, _Op] = {None: ops.divide, "trunc": pointwise.truncated_divide, "floor": ops.floor_divide}


@public(method=True, in_place=True)
def divide(x: Tensor, y: Operand, *, rounding_mode: str | None = None) -> Tensor:
    """x / y, or with the `rounding_mode` "trunc" or "floor" its whole part."""
    if rounding_mode not in _DIVISIONS:
        raise ValueError(f"rounding_mode must be None, trunc or floor, not {rounding_mode!r}.")
    return _DIVISIONS[rounding_mode](x, y)


@public(method=True, in_place=True)
def scale(
    x: Tensor, scale: Operand = 1.0, bias: float = 0.0, bias_after_scale: bool = True, act: str | None = None
) -> Tensor:
    """`x * scale + bias`, or `(x + bias) * scale`, and then the activation that `act` names."""
    if dtypes.is_integer(ops.dtype(x)):  # the factors take the tensor's type
        scale, bias = int(scale), int(bias)
    scaled = ops.astype(x * scale + bias if bias_after_scale else (x + bias) * scale, ops.dtype(x), copy=False)
    return scaled if act is None else chosen("act", act, _ACTIVATIONS)(scaled)


@public(method=True, in_place=True)
def add(x: Tensor, y: Operand, *, alpha: float = 1) -> Tensor:
    """x + alpha * y."""
    return _add(x, y if alpha == 1 else y * alpha)


@public(method=True, in_place=True)
def subtract(x: Tensor, y: Operand, *, alpha: float = 1) -> Tensor:
    """x - alpha * y."""
    return _subtract(x, y if alpha == 1 else y * alpha)


@public(method=True, in_place=True)
def trunc(input: Tensor) -> Tensor:
    """Rounded towards zero."""
    return ops.trunc(input)


@public(method=True, in_place=True)
def round(x: Tensor, decimals: int = 0) -> Tensor:
    """Rounded to so many digits after the point. Halves go to the even neighbour."""
    return pointwise.round_to(x, decimals if dtypes.is_floating(ops.dtype(x)) else 0)


@public(method=True, in_place=True)
def clip(x: Tensor, min: Operand | None = None, max: Operand | None = None) -> Tensor:
    """Kept between `min` and `max`, which get no gradient."""
    return ops.clip(x, _bound(min, x), _bound(max, x))


@public(method=True, in_place=True)
def lerp(x: Tensor, y: Tensor, weight: Operand) -> Tensor:
    """The point that lies `weight` of the way from `x` to `y`."""
    return pointwise.lerp(x, y, weight)


@public(method=True, in_place=True)
def logit(x: Tensor, eps: float | None = None) -> Tensor:
    """log(x / (1 - x)), with `x` first kept `eps` away from 0 and 1."""
    return pointwise.logit(x, eps or None)


@public(method=True)
def stanh(x: Tensor, scale_a: float = 0.67, scale_b: float = 1.7159) -> Tensor:
    """scale_b * tanh(scale_a * x)."""
    return scale_b * ops.tanh(scale_a * x)


@public(method=True, in_place=True)
def nan_to_num(x: Tensor, nan: float = 0.0, posinf: float | None = None, neginf: float | None = None) -> Tensor:
    """With numbers in place of NaN and the infinities, which by default become the type's limits."""
    return pointwise.nan_to_num(x, nan, posinf, neginf)


@public(method=True)
def increment(x: Tensor, value: float = 1.0) -> Tensor:
    """Add `value` to `x` in place."""
    return x.copy_(x + value)


@public(method=True)
def isclose(x: Tensor, y: Tensor, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False) -> Tensor:
    """Where `x` is within `atol + rtol * abs(y)` of `y`."""
    return pointwise.isclose(x, y, rtol, atol, equal_nan)


@public(method=True)
def allclose(x: Tensor, y: Tensor, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False) -> Tensor:
    """Whether `isclose` holds everywhere, as a tensor."""
    return ops.all(isclose(x, y, rtol, atol, equal_nan))


@public(method=True)
def equal_all(x: Tensor, y: Tensor) -> Tensor:
    """Whether the shapes and all the elements are equal, as a tensor."""
    return ops.all(ops.equal(x, y)) if x.shape == y.shape else to_tensor(False)


@public(method=True)
def add_n(inputs: Tensor | Sequence[Tensor]) -> Tensor:
    """The sum of several tensors of one shape."""
    first, *others = [inputs] if isinstance(inputs, Tensor) else inputs
    return functools.reduce(ops.add, others, first) if others else ops.copy(first)


@public(method=True)
def isreal(x: Tensor) -> Tensor:
    """Where an element has no imaginary part."""
    return ops.equal(ops.imag(x), 0) if ops.dtype(x).kind == "c" else ops.ones_like(x, dtype=dtypes.bool)


@public(name="complex")
def from_parts(real: Tensor, imag: Tensor) -> Tensor:
    """real + imag * 1j."""
    return complexes.from_parts(real, imag)


@public(method=True)
def polar(abs: Tensor, angle: Tensor) -> Tensor:
    """The complex numbers of these magnitudes and phases."""
    return complexes.from_parts(abs * ops.cos(angle), abs * ops.sin(angle))


@public(method=True)
def frexp(x: Tensor) -> tuple[Tensor, Tensor]:
    """Mantissas of a size from 0.5 up to 1, and the powers of 2 by which they give `x`, as floats."""
    mantissa, exponent = pointwise.frexp(x)
    return mantissa, ops.astype(exponent, ops.dtype(x))


@public(method=True, in_place=True)
def polygamma(x: Tensor, n: int) -> Tensor:
    """The `n`th derivative of `digamma`."""
    return special.polygamma(n, x) if n else special.digamma(x)


@public(method=True, in_place=True)
def multigammaln(x: Tensor, p: int) -> Tensor:
    """The logarithm of the multivariate gamma function of dimension `p`."""
    return special.multigammaln(x, p)


@public(method=True, in_place=True, hints=("is_arithmetic",))
def bitwise_left_shift(x: Tensor, y: Tensor, is_arithmetic: bool = True) -> Tensor:
    """x << y."""
    return ops.bitwise_left_shift(x, y)


@public(method=True, in_place=True)
def bitwise_right_shift(x: Tensor, y: Tensor, is_arithmetic: bool = True) -> Tensor:
    """x >> y. The sign fills the free bits if the shift `is_arithmetic`, and otherwise zeros do."""
    shifted = ops.bitwise_right_shift(x, y)
    if is_arithmetic or ops.dtype(x).kind == "u":
        return shifted
    top = ops.full_like(x, np.iinfo(ops.dtype(x)).min)
    return shifted & ~ops.bitwise_left_shift(ops.bitwise_right_shift(top, y), 1)


def _bound(bound: Operand | None, x: Tensor) -> Operand | None:
    return ops.astype(ops.reshape(ops.detach(bound), ()), ops.dtype(x)) if isinstance(bound, Tensor) else bound


negative = public.alias("negative", neg)
mul = public.alias("mul", multiply)
sub = public.alias("sub", subtract)
div = public.alias("div", divide)
mod = public.alias("mod", remainder)
floor_mod = public.alias("floor_mod", remainder)
clamp = public.alias("clamp", clip)
eq = public.alias("eq", equal, in_place=False)
ne = public.alias("ne", not_equal, in_place=False)
less = public.alias("less", less_than)
lt = public.alias("lt", less_than)
le = public.alias("le", less_equal, in_place=False)
greater = public.alias("greater", greater_than)
gt = public.alias("gt", greater_than)
ge = public.alias("ge", greater_equal, in_place=False)
true_divide = public.alias("true_divide", divide, in_place=False)
bitwise_invert = public.alias("bitwise_invert", bitwise_not)
view_as_real = public.alias("view_as_real", as_real)
view_as_complex = public.alias("view_as_complex", as_complex)

abs_ = public.in_place(abs)
acos_ = public.in_place(acos)
acosh_ = public.in_place(acosh)
add_ = public.in_place(add)
asin_ = public.in_place(asin)
asinh_ = public.in_place(asinh)
atan_ = public.in_place(atan)
atanh_ = public.in_place(atanh)
bitwise_and_ = public.in_place(bitwise_and)
bitwise_or_ = public.in_place(bitwise_or)
bitwise_xor_ = public.in_place(bitwise_xor)
ceil_ = public.in_place(ceil)
clip_ = public.in_place(clip)
clamp_ = public.alias("clamp_", clip_, method=False, in_place=False)
copysign_ = public.in_place(copysign)
cos_ = public.in_place(cos)
cosh_ = public.in_place(cosh)
divide_ = public.in_place(divide)
equal_ = _becoming_boolean("equal_", equal)
erf_ = public.in_place(erf)
exp_ = public.in_place(exp)
expm1_ = public.in_place(expm1)
floor_ = public.in_place(floor)
floor_divide_ = public.in_place(floor_divide)
greater_equal_ = _becoming_boolean("greater_equal_", greater_equal)
hypot_ = public.in_place(hypot)
lerp_ = public.in_place(lerp)
less_equal_ = _becoming_boolean("less_equal_", less_equal)
log_ = public.in_place(log)
log10_ = public.in_place(log10)
log1p_ = public.in_place(log1p)
log2_ = public.in_place(log2)
logical_and_ = _becoming_boolean("logical_and_", logical_and)
logical_not_ = _becoming_boolean("logical_not_", logical_not)
logical_or_ = _becoming_boolean("logical_or_", logical_or)
logical_xor_ = _becoming_boolean("logical_xor_", logical_xor)
multiply_ = public.in_place(multiply)
not_equal_ = _becoming_boolean("not_equal_", not_equal)
pow_ = public.in_place(pow)
reciprocal_ = public.in_place(reciprocal)
remainder_ = public.in_place(remainder)
round_ = public.in_place(round)
rsqrt_ = public.in_place(rsqrt)
scale_ = public.in_place(scale)
sigmoid_ = public.in_place(sigmoid)
sin_ = public.in_place(sin)
sinh_ = public.in_place(sinh)
sqrt_ = public.in_place(sqrt)
square_ = public.in_place(square)
subtract_ = public.in_place(subtract)
tan_ = public.in_place(tan)
tanh_ = public.in_place(tanh)
trunc_ = public.in_place(trunc)
bitwise_left_shift_ = public.in_place(bitwise_left_shift)
bitwise_not_ = public.in_place(bitwise_not)
bitwise_right_shift_ = public.in_place(bitwise_right_shift)
digamma_ = public.in_place(digamma)
frac_ = public.in_place(frac)
gammainc_ = public.in_place(gammainc)
gammaincc_ = public.in_place(gammaincc)
gammaln_ = public.in_place(gammaln)
gcd_ = public.in_place(gcd)
i0_ = public.in_place(i0)
lcm_ = public.in_place(lcm)
ldexp_ = public.in_place(ldexp)
lgamma_ = public.in_place(lgamma)
logit_ = public.in_place(logit)
multigammaln_ = public.in_place(multigammaln)
nan_to_num_ = public.in_place(nan_to_num)
neg_ = public.in_place(neg)
polygamma_ = public.in_place(polygamma)
sinc_ = public.in_place(sinc)
greater_than_ = _becoming_boolean("greater_than_", greater_than)
less_than_ = _becoming_boolean("less_than_", less_than)
less_ = public.alias("less_", less_than_)
div_ = public.alias("div_", divide_, method=False, in_place=False)
sub_ = public.alias("sub_", subtract_, method=False, in_place=False)
mod_ = public.alias("mod_", remainder_, method=False, in_place=False)
floor_mod_ = public.alias("floor_mod_", remainder_, method=False, in_place=False)
bitwise_invert_ = public.alias("bitwise_invert_", bitwise_not_, method=False, in_place=False)
