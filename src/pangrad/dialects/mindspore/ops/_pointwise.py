"""Functions of each element, and of each pair of elements."""

from __future__ import annotations

from pangrad import ops
from pangrad.dialects.mindspore._declaring import public
from pangrad.dialects.mindspore._tensor import Operand, Tensor, as_tensor
from pangrad.ops import special


@public(method=True)
def abs(input: Operand) -> Tensor:
    """The magnitude of each element."""
    return ops.abs(as_tensor(input))


@public(method=True)
def acos(input: Operand) -> Tensor:
    """The arc cosine of each element."""
    return ops.acos(as_tensor(input))


@public(method=True)
def acosh(input: Operand) -> Tensor:
    """The inverse hyperbolic cosine of each element."""
    return ops.acosh(as_tensor(input))


@public(method=True)
def asin(input: Operand) -> Tensor:
    """The arc sine of each element."""
    return ops.asin(as_tensor(input))


@public(method=True)
def asinh(input: Operand) -> Tensor:
    """The inverse hyperbolic sine of each element."""
    return ops.asinh(as_tensor(input))


@public(method=True)
def atan(input: Operand) -> Tensor:
    """The arc tangent of each element."""
    return ops.atan(as_tensor(input))


@public(method=True)
def atanh(input: Operand) -> Tensor:
    """The inverse hyperbolic tangent of each element."""
    return ops.atanh(as_tensor(input))


@public(method=True)
def ceil(input: Operand) -> Tensor:
    """Each element, rounded up."""
    return ops.ceil(as_tensor(input))


@public(method=True)
def conj(input: Operand) -> Tensor:
    """The complex conjugate of each element."""
    return ops.conj(as_tensor(input))


@public(method=True)
def cos(input: Operand) -> Tensor:
    """The cosine of each element."""
    return ops.cos(as_tensor(input))


@public(method=True)
def cosh(input: Operand) -> Tensor:
    """The hyperbolic cosine of each element."""
    return ops.cosh(as_tensor(input))


@public(method=True)
def digamma(input: Operand) -> Tensor:
    """The derivative of `lgamma` at each element."""
    return special.digamma(as_tensor(input))


@public(method=True)
def erf(input: Operand) -> Tensor:
    """The error function of each element."""
    return ops.erf(as_tensor(input))


@public(method=True)
def erfc(input: Operand) -> Tensor:
    """One less the error function, exact even where that is tiny."""
    return special.erfc(as_tensor(input))


@public(method=True)
def erfinv(input: Operand) -> Tensor:
    """The inverse error function of each element."""
    return special.erfinv(as_tensor(input))


@public(method=True)
def exp(input: Operand) -> Tensor:
    """`e` to the power of each element."""
    return ops.exp(as_tensor(input))


@public(method=True)
def expm1(input: Operand) -> Tensor:
    """`exp(input) - 1`, exact even near zero."""
    return ops.expm1(as_tensor(input))


@public(method=True)
def floor(input: Operand) -> Tensor:
    """Each element, rounded down."""
    return ops.floor(as_tensor(input))


@public(method=True)
def imag(input: Operand) -> Tensor:
    """The imaginary part of each element."""
    return ops.imag(as_tensor(input))


@public(method=True)
def isfinite(input: Operand) -> Tensor:
    """Whether each element is neither infinite nor NaN."""
    return ops.isfinite(as_tensor(input))


@public(method=True)
def isinf(input: Operand) -> Tensor:
    """Whether each element is infinite."""
    return ops.isinf(as_tensor(input))


@public(method=True)
def isnan(input: Operand) -> Tensor:
    """Whether each element is NaN."""
    return ops.isnan(as_tensor(input))


@public(method=True)
def lgamma(input: Operand) -> Tensor:
    """The logarithm of the gamma function's magnitude."""
    return special.lgamma(as_tensor(input))


@public(method=True)
def log(input: Operand) -> Tensor:
    """The natural logarithm of each element."""
    return ops.log(as_tensor(input))


@public(method=True)
def log10(input: Operand) -> Tensor:
    """The logarithm to base 10 of each element."""
    return ops.log10(as_tensor(input))


@public(method=True)
def log1p(input: Operand) -> Tensor:
    """`log(1 + input)`, exact even near zero."""
    return ops.log1p(as_tensor(input))


@public(method=True)
def log2(input: Operand) -> Tensor:
    """The logarithm to base 2 of each element."""
    return ops.log2(as_tensor(input))


@public(method=True)
def logical_not(input: Operand) -> Tensor:
    """Whether each element is zero."""
    return ops.logical_not(as_tensor(input))


@public(method=True)
def negative(input: Operand) -> Tensor:
    """Each element with its sign turned."""
    return ops.negative(as_tensor(input))


@public(method=True)
def real(input: Operand) -> Tensor:
    """The real part of each element."""
    return ops.real(as_tensor(input))


@public(method=True)
def reciprocal(input: Operand) -> Tensor:
    """One over each element."""
    return ops.reciprocal(as_tensor(input))


@public(method=True)
def rsqrt(input: Operand) -> Tensor:
    """One over the square root of each element."""
    return ops.rsqrt(as_tensor(input))


@public(method=True)
def sigmoid(input: Operand) -> Tensor:
    """`1 / (1 + exp(-input))`."""
    return ops.sigmoid(as_tensor(input))


@public(method=True)
def sign(input: Operand) -> Tensor:
    """-1, 0 or 1, as each element is negative, zero or positive."""
    return ops.sign(as_tensor(input))


@public(method=True)
def sin(input: Operand) -> Tensor:
    """The sine of each element."""
    return ops.sin(as_tensor(input))


@public(method=True)
def sinc(input: Operand) -> Tensor:
    """`sin(pi * input) / (pi * input)`, which is 1 at zero."""
    return special.sinc(as_tensor(input))


@public(method=True)
def sinh(input: Operand) -> Tensor:
    """The hyperbolic sine of each element."""
    return ops.sinh(as_tensor(input))


@public(method=True)
def sqrt(x: Operand) -> Tensor:
    """The square root of each element."""
    return ops.sqrt(as_tensor(x))


@public(method=True)
def square(input: Operand) -> Tensor:
    """Each element times itself."""
    return ops.square(as_tensor(input))


@public(method=True)
def tan(input: Operand) -> Tensor:
    """The tangent of each element."""
    return ops.tan(as_tensor(input))


@public(method=True)
def tanh(input: Operand) -> Tensor:
    """The hyperbolic tangent of each element."""
    return ops.tanh(as_tensor(input))


@public(method=True)
def trunc(input: Operand) -> Tensor:
    """Each element, rounded towards zero."""
    return ops.trunc(as_tensor(input))


@public(method=True)
def atan2(input: Operand, other: Operand) -> Tensor:
    """The angle of each point whose y is in `input` and whose x is in `other`."""
    return as_tensor(ops.atan2(input, other))


@public(method=True)
def bitwise_and(input: Operand, other: Operand) -> Tensor:
    """The bits that both have."""
    return as_tensor(ops.bitwise_and(input, other))


@public(method=True)
def bitwise_or(input: Operand, other: Operand) -> Tensor:
    """The bits that either has."""
    return as_tensor(ops.bitwise_or(input, other))


@public(method=True)
def bitwise_xor(input: Operand, other: Operand) -> Tensor:
    """The bits that just one has."""
    return as_tensor(ops.bitwise_xor(input, other))


@public(method=True)
def copysign(x: Operand, other: Operand) -> Tensor:
    """The magnitudes of `x` with the signs of `other`."""
    return as_tensor(ops.copysign(x, other))


@public(method=True)
def equal(input: Operand, other: Operand) -> Tensor:
    """Whether the elements are equal."""
    return as_tensor(ops.equal(input, other))


@public(method=True)
def floor_divide(input: Operand, other: Operand) -> Tensor:
    """The quotients, rounded down."""
    return as_tensor(ops.floor_divide(input, other))


@public(method=True)
def fmod(input: Operand, other: Operand) -> Tensor:
    """The remainders, with the sign of `input`."""
    return as_tensor(ops.fmod(input, other))


@public(method=True)
def greater(input: Operand, other: Operand) -> Tensor:
    """Whether `input > other`, for each element."""
    return as_tensor(ops.greater(input, other))


@public(method=True)
def greater_equal(input: Operand, other: Operand) -> Tensor:
    """Whether `input >= other`, for each element."""
    return as_tensor(ops.greater_equal(input, other))


@public(method=True)
def hypot(input: Operand, other: Operand) -> Tensor:
    """The hypotenuse of each pair of legs."""
    return as_tensor(ops.hypot(input, other))


@public(method=True)
def less(input: Operand, other: Operand) -> Tensor:
    """Whether `input < other`, for each element."""
    return as_tensor(ops.less(input, other))


@public(method=True)
def less_equal(input: Operand, other: Operand) -> Tensor:
    """Whether `input <= other`, for each element."""
    return as_tensor(ops.less_equal(input, other))


@public(method=True)
def logaddexp(input: Operand, other: Operand) -> Tensor:
    """`log(exp(input) + exp(other))`, without overflow."""
    return as_tensor(ops.logaddexp(input, other))


@public(method=True)
def logical_and(input: Operand, other: Operand) -> Tensor:
    """Whether both elements are true."""
    return as_tensor(ops.logical_and(input, other))


@public(method=True)
def logical_or(input: Operand, other: Operand) -> Tensor:
    """Whether either element is true."""
    return as_tensor(ops.logical_or(input, other))


@public(method=True)
def logical_xor(input: Operand, other: Operand) -> Tensor:
    """Whether just one of the elements is true."""
    return as_tensor(ops.logical_xor(input, other))


@public(method=True)
def maximum(input: Operand, other: Operand) -> Tensor:
    """The larger of each pair of elements."""
    return as_tensor(ops.maximum(input, other))


@public(method=True)
def minimum(input: Operand, other: Operand) -> Tensor:
    """The smaller of each pair of elements."""
    return as_tensor(ops.minimum(input, other))


@public(method=True)
def multiply(input: Operand, other: Operand) -> Tensor:
    """The product of each pair of elements."""
    return as_tensor(ops.multiply(input, other))


@public(method=True)
def not_equal(input: Operand, other: Operand) -> Tensor:
    """Whether the elements differ."""
    return as_tensor(ops.not_equal(input, other))


@public
def remainder(input: Operand, other: Operand) -> Tensor:
    """The remainders, with the sign of `other`."""
    return as_tensor(ops.remainder(input, other))


@public(method=True)
def xlogy(input: Operand, other: Operand) -> Tensor:
    """`input * log(other)`, which is 0 where `input` is."""
    return as_tensor(special.xlogy(input, other))


@public(method=True)
def arcsin(x: Operand) -> Tensor:
    """Another name for `asin`."""
    return asin(x)


@public(method=True)
def floor_div(x: Operand, y: Operand) -> Tensor:
    """Another name for `floor_divide`."""
    return floor_divide(x, y)


@public(method=True)
def floor_mod(x: Operand, y: Operand) -> Tensor:
    """Another name for `remainder`."""
    return remainder(x, y)


absolute = public.alias("absolute", abs)
arccos = public.alias("arccos", acos)
arccosh = public.alias("arccosh", acosh)
arcsinh = public.alias("arcsinh", asinh)
arctan = public.alias("arctan", atan)
arctan2 = public.alias("arctan2", atan2)
arctanh = public.alias("arctanh", atanh)
eq = public.alias("eq", equal)
ge = public.alias("ge", greater_equal)
gt = public.alias("gt", greater)
le = public.alias("le", less_equal)
lt = public.alias("lt", less)
mul = public.alias("mul", multiply)
ne = public.alias("ne", not_equal)
neg = public.alias("neg", negative)
tensor_mul = public.alias("tensor_mul", multiply, method=False)
