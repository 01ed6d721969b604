"""The element-wise functions of the array API standard, and a few more."""

from __future__ import annotations

import math
import numbers
import operator
from functools import cache
from typing import Any, cast, overload

from pangrad.core import dtypes
from pangrad.core.device import as_device
from pangrad.core.dispatch import apply
from pangrad.core.dtypes import DType
from pangrad.core.tensor import BaseTensor, Operand, TensorT
from pangrad.core.transfer import to_device
from pangrad.ops import expr
from pangrad.ops.checks import limits
from pangrad.ops.expr import Expr
from pangrad.ops.formulas import Elementwise, Formula, binary, elementwise, inputs_for, unary
from pangrad.ops.signatures import Choice, DeviceLike, DTypeLike

add = binary("add", operator.add, "`x1 + x2`.", "any")
subtract = binary("subtract", operator.sub, "`x1 - x2`.", "numbers")
multiply = binary("multiply", operator.mul, "`x1 * x2`, element by element.", "any")
divide = binary("divide", operator.truediv, "`x1 / x2`. Integers give floats.")
floor_divide = binary("floor_divide", expr.floor_divide, "`x1 / x2`, rounded down.", "numbers")
remainder = binary("remainder", expr.remainder, "`x1 % x2`, which has the sign of `x2`.", "numbers")
fmod = binary("fmod", expr.fmod, "The remainder of `x1 / x2` that has the sign of `x1`.", "numbers")
negative = unary("negative", operator.neg, "Each element with the opposite sign.", "numbers")
positive = unary("positive", lambda x: x, "A copy, as `+x` gives.", "numbers")
sign = unary("sign", expr.sign, "-1, 0 or 1, by the sign of each element.", "numbers")
square = unary("square", lambda x: x * x, "Each element times itself.", "any")
reciprocal = unary("reciprocal", lambda x: 1 / x, "1 divided by each element.")
maximum = binary("maximum", expr.maximum, "The larger of each pair. NaN wins.", "any")
minimum = binary("minimum", expr.minimum, "The smaller of each pair. NaN wins.", "any")
copysign = binary("copysign", expr.copysign, "The magnitude of `x1` with the sign of `x2`.")
nextafter = binary("nextafter", expr.nextafter, "The float that follows `x1` on the way to `x2`.")
floor = unary("floor", expr.floor, "Each element rounded down.", "any")
ceil = unary("ceil", expr.ceil, "Each element rounded up.", "any")
trunc = unary("trunc", expr.trunc, "Each element rounded toward zero.", "any")
round = unary("round", expr.rint, "The nearest whole numbers; halves go to the even one.", "any")

sqrt = unary("sqrt", expr.sqrt, "The square root of each element.", from_output=True)
rsqrt = unary("rsqrt", lambda x: 1 / expr.sqrt(x), "1 divided by the square root of each element.")
exp = unary("exp", expr.exp, "e to the power of each element.", from_output=True)
expm1 = unary("expm1", expr.expm1, "`exp(x) - 1`, accurate near zero.")
log = unary("log", expr.log, "The natural logarithm of each element.")
log1p = unary("log1p", expr.log1p, "`log(1 + x)`, accurate near zero.")
log2 = unary("log2", expr.log2, "The logarithm to base 2 of each element.")
log10 = unary("log10", expr.log10, "The logarithm to base 10 of each element.")
logaddexp = binary("logaddexp", expr.logaddexp, "`log(exp(x1) + exp(x2))`, without overflow.")
sin = unary("sin", expr.sin, "The sine of each angle, in radians.")
cos = unary("cos", expr.cos, "The cosine of each angle, in radians.")
tan = unary("tan", expr.tan, "The tangent of each angle, in radians.")
asin = unary("asin", expr.asin, "The inverse sine, from -pi/2 to pi/2.")
acos = unary("acos", expr.acos, "The inverse cosine, from 0 to pi.")
atan = unary("atan", expr.atan, "The inverse tangent, from -pi/2 to pi/2.")
atan2 = binary("atan2", expr.atan2, "The angle of the point (`x2`, `x1`), from -pi to pi.")
hypot = binary("hypot", expr.hypot, "`sqrt(x1**2 + x2**2)`, without overflow.")
sinh = unary("sinh", expr.sinh, "The hyperbolic sine of each element.")
cosh = unary("cosh", expr.cosh, "The hyperbolic cosine of each element.")
tanh = unary("tanh", expr.tanh, "The hyperbolic tangent of each element.", from_output=True)
asinh = unary("asinh", expr.asinh, "The inverse hyperbolic sine of each element.")
acosh = unary("acosh", expr.acosh, "The inverse hyperbolic cosine of each element.")
atanh = unary("atanh", expr.atanh, "The inverse hyperbolic tangent of each element.")
erf = unary("erf", expr.erf, "The error function of each element.")
sigmoid = unary("sigmoid", expr.sigmoid, "`1 / (1 + exp(-x))`, from 0 to 1.", from_output=True)
relu = unary("relu", expr.relu, "Zero in place of each negative element.", "numbers", from_output=True)

equal = binary("equal", expr.equal, "`x1 == x2`, as booleans.", "compared")
not_equal = binary("not_equal", lambda a, b: ~expr.equal(a, b), "`x1 != x2`, as booleans.", "compared")
less = binary("less", operator.lt, "`x1 < x2`, as booleans.", "compared")
less_equal = binary("less_equal", operator.le, "`x1 <= x2`, as booleans.", "compared")
greater = binary("greater", operator.gt, "`x1 > x2`, as booleans.", "compared")
greater_equal = binary("greater_equal", operator.ge, "`x1 >= x2`, as booleans.", "compared")
isnan = unary("isnan", expr.isnan, "Which elements are NaN.", "any")
isinf = unary("isinf", lambda x: expr.equal(operator.abs(x), math.inf), "Which elements are infinite.")
isfinite = unary("isfinite", lambda x: operator.abs(x) < math.inf, "Which elements are neither infinite nor NaN.")
signbit = unary("signbit", expr.signbit, "Which elements have a minus sign, as -0.0 has.")

logical_and = binary("logical_and", operator.and_, "Where neither is zero.", "any", conditions=2)
logical_or = binary("logical_or", operator.or_, "Where at least one is not zero.", "any", conditions=2)
logical_xor = binary("logical_xor", operator.xor, "Where exactly one is not zero.", "any", conditions=2)
logical_not = unary("logical_not", operator.invert, "Which elements are zero.", "any", conditions=1)
bitwise_and = binary("bitwise_and", operator.and_, "The bits that are set in both.", "integers")
bitwise_or = binary("bitwise_or", operator.or_, "The bits that are set in either.", "integers")
bitwise_xor = binary("bitwise_xor", operator.xor, "The bits that are set in exactly one.", "integers")
bitwise_invert = unary("bitwise_invert", operator.invert, "Each element with every bit flipped.", "integers")
bitwise_left_shift = binary(
    "bitwise_left_shift", lambda a, b: expr.call("bitwise_left_shift", a, b), "`x1 << x2`.", "integers"
)
bitwise_right_shift = binary("bitwise_right_shift", operator.rshift, "`x1 >> x2`, which keeps the sign.", "integers")
where = cast(Choice, elementwise("where", expr.where, "any", conditions=1))
where.__doc__ = "`x1` where the condition holds, and `x2` elsewhere."


def _real_valued(x: Expr) -> Expr:
    return expr.cast(x, {dtypes.complex64: dtypes.float32, dtypes.complex128: dtypes.float64}.get(x.dtype, x.dtype))


abs = unary("abs", lambda x: _real_valued(operator.abs(x)), "The magnitude of each element.", "any")
real = unary("real", _real_valued, "The real part of each element.", "any")
imag = unary("imag", lambda x: _real_valued(expr.imag(x)), "The imaginary part of each element.", "any")
conj = unary("conj", expr.conj, "The complex conjugate of each element.", "any")

_pow = elementwise("pow", operator.pow, "any")
# The exponent stays an operand, since it takes part in promotion.
_SIMPLE_POWERS = {
    2: elementwise("pow", lambda x, _: x * x, "any"),
    3: elementwise("pow", lambda x, _: x * x * x, "any"),
    0.5: elementwise("pow", lambda x, _: expr.sqrt(x)),
    -0.5: elementwise("pow", lambda x, _: 1 / expr.sqrt(x)),
}
_at_least = elementwise("clip", lambda x, low: expr.where(x < low, low, x), "any")
_at_most = elementwise("clip", lambda x, high: expr.where(x > high, high, x), "any")
_between = elementwise(
    "clip", lambda x, low, high: expr.where((x > high) | (low > high), high, expr.where(x < low, low, x)), "any"
)


@overload
def pow(x1: TensorT, x2: Operand, /) -> TensorT: ...
@overload
def pow(x1: Operand, x2: TensorT, /) -> TensorT: ...
@overload
def pow(x1: Operand, x2: Operand, /) -> Any: ...
def pow(x1: Any, x2: Any, /) -> Any:
    """`x1` to the power of `x2`."""
    return (_SIMPLE_POWERS.get(x2, _pow) if type(x2) in (int, float) else _pow)(x1, x2)


def _saturated(bound: Any, dtype: DType) -> Any:
    """An integer bound that the type can't hold would wrap around."""
    if not isinstance(bound, numbers.Integral):
        return bound
    low, high = limits(dtype)
    return low if int(bound) < low else high if int(bound) > high else bound


def clip(x: TensorT, /, min: Operand | None = None, max: Operand | None = None) -> TensorT:
    """Limit values to [min, max]. A value exactly on a bound passes its gradient."""
    if isinstance(x, BaseTensor) and dtypes.is_integer(x._spec.dtype):
        min, max = (_saturated(bound, x._spec.dtype) for bound in (min, max))
    if min is None:
        return astype(x, x._spec.dtype) if max is None else _at_most(x, max)
    return _at_least(x, min) if max is None else _between(x, min, max)


class _Conversion(Formula):
    def __init__(self, dtype: DType) -> None:
        self.name, self.dtype, self.from_output = "astype", dtype, False

    def trace(self, operands: Any, cls: type[BaseTensor]) -> Expr:
        return expr.cast(inputs_for(operands)[0], self.dtype)


@cache
def _conversion(dtype: DTypeLike) -> tuple[Formula]:
    return (_Conversion(dtypes.as_dtype(dtype)),)


def astype(x: TensorT, dtype: DTypeLike, /, *, copy: bool = True, device: DeviceLike = None) -> TensorT:
    """Convert to `dtype`. With `copy=False`, a tensor of that type is returned as it is."""
    if device is not None:
        x = to_device(x, as_device(device))
    if not copy and x._spec.dtype == dtype:
        return x
    return apply(Elementwise, (x,), _conversion(dtype))


def widened(x: TensorT) -> TensorT:
    """16-bit floats in float32, where their squares and sums don't overflow. Any other tensor is returned as it is."""
    return astype(x, dtypes.working(x._spec.dtype), copy=False)


# A square root whose gradient at 0 is 0, as that of a norm or a standard deviation should be.
root_of_squares = elementwise(
    "sqrt", lambda x: expr.where(expr.equal(x, 0), 0, expr.sqrt(expr.where(expr.equal(x, 0), 1, x)))
)
