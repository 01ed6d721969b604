"""The element-wise functions of the array API standard, and a few more."""

from __future__ import annotations

import math
import numbers
import operator
from functools import cache
from typing import Any

from pangrad.core import dtypes
from pangrad.core.device import as_device
from pangrad.core.dispatch import apply
from pangrad.core.dtypes import DType
from pangrad.core.tensor import BaseTensor
from pangrad.core.transfer import to_device
from pangrad.ops import expr
from pangrad.ops.checks import limits
from pangrad.ops.expr import Expr
from pangrad.ops.formulas import Elementwise, Formula, elementwise, inputs_for

add = elementwise("add", operator.add, "any")
subtract = elementwise("subtract", operator.sub, "numbers")
multiply = elementwise("multiply", operator.mul, "any")
divide = elementwise("divide", operator.truediv)
floor_divide = elementwise("floor_divide", expr.floor_divide, "numbers")
remainder = elementwise("remainder", expr.remainder, "numbers")
fmod = elementwise("fmod", expr.fmod, "numbers")
negative = elementwise("negative", operator.neg, "numbers")
positive = elementwise("positive", lambda x: x, "numbers")
sign = elementwise("sign", expr.sign, "numbers")
square = elementwise("square", lambda x: x * x, "any")
reciprocal = elementwise("reciprocal", lambda x: 1 / x)
maximum = elementwise("maximum", expr.maximum, "any")
minimum = elementwise("minimum", expr.minimum, "any")
copysign = elementwise("copysign", expr.copysign)
nextafter = elementwise("nextafter", expr.nextafter)
floor = elementwise("floor", expr.floor, "any")
ceil = elementwise("ceil", expr.ceil, "any")
trunc = elementwise("trunc", expr.trunc, "any")
round = elementwise("round", expr.rint, "any")

sqrt = elementwise("sqrt", expr.sqrt, from_output=True)
rsqrt = elementwise("rsqrt", lambda x: 1 / expr.sqrt(x))
exp = elementwise("exp", expr.exp, from_output=True)
expm1 = elementwise("expm1", expr.expm1)
log = elementwise("log", expr.log)
log1p = elementwise("log1p", expr.log1p)
log2 = elementwise("log2", expr.log2)
log10 = elementwise("log10", expr.log10)
logaddexp = elementwise("logaddexp", expr.logaddexp)
sin = elementwise("sin", expr.sin)
cos = elementwise("cos", expr.cos)
tan = elementwise("tan", expr.tan)
asin = elementwise("asin", expr.asin)
acos = elementwise("acos", expr.acos)
atan = elementwise("atan", expr.atan)
atan2 = elementwise("atan2", expr.atan2)
hypot = elementwise("hypot", expr.hypot)
sinh = elementwise("sinh", expr.sinh)
cosh = elementwise("cosh", expr.cosh)
tanh = elementwise("tanh", expr.tanh, from_output=True)
asinh = elementwise("asinh", expr.asinh)
acosh = elementwise("acosh", expr.acosh)
atanh = elementwise("atanh", expr.atanh)
erf = elementwise("erf", expr.erf)
sigmoid = elementwise("sigmoid", expr.sigmoid, from_output=True)
relu = elementwise("relu", expr.relu, "numbers", from_output=True)

equal = elementwise("equal", expr.equal, "compared")
not_equal = elementwise("not_equal", lambda a, b: ~expr.equal(a, b), "compared")
less = elementwise("less", operator.lt, "compared")
less_equal = elementwise("less_equal", operator.le, "compared")
greater = elementwise("greater", operator.gt, "compared")
greater_equal = elementwise("greater_equal", operator.ge, "compared")
isnan = elementwise("isnan", expr.isnan, "any")
isinf = elementwise("isinf", lambda x: expr.equal(operator.abs(x), math.inf))
isfinite = elementwise("isfinite", lambda x: operator.abs(x) < math.inf)
signbit = elementwise("signbit", expr.signbit)

logical_and = elementwise("logical_and", operator.and_, "any", conditions=2)
logical_or = elementwise("logical_or", operator.or_, "any", conditions=2)
logical_xor = elementwise("logical_xor", operator.xor, "any", conditions=2)
logical_not = elementwise("logical_not", operator.invert, "any", conditions=1)
bitwise_and = elementwise("bitwise_and", operator.and_, "integers")
bitwise_or = elementwise("bitwise_or", operator.or_, "integers")
bitwise_xor = elementwise("bitwise_xor", operator.xor, "integers")
bitwise_invert = elementwise("bitwise_invert", operator.invert, "integers")
bitwise_left_shift = elementwise("bitwise_left_shift", lambda a, b: expr.call("bitwise_left_shift", a, b), "integers")
bitwise_right_shift = elementwise("bitwise_right_shift", operator.rshift, "integers")
where = elementwise("where", expr.where, "any", conditions=1)


def _real_valued(x: Expr) -> Expr:
    return expr.cast(x, {dtypes.complex64: dtypes.float32, dtypes.complex128: dtypes.float64}.get(x.dtype, x.dtype))


abs = elementwise("abs", lambda x: _real_valued(operator.abs(x)), "any")
real = elementwise("real", _real_valued, "any")
imag = elementwise("imag", lambda x: _real_valued(expr.imag(x)), "any")
conj = elementwise("conj", expr.conj, "any")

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


def pow(x1: Any, x2: Any, /) -> Any:
    """`x1` to the power of `x2`."""
    return (_SIMPLE_POWERS.get(x2, _pow) if type(x2) in (int, float) else _pow)(x1, x2)


def _saturated(bound: Any, dtype: DType) -> Any:
    """An integer bound that the type can't hold would wrap around."""
    if not isinstance(bound, numbers.Integral):
        return bound
    low, high = limits(dtype)
    return low if int(bound) < low else high if int(bound) > high else bound


def clip(x: BaseTensor, /, min: Any = None, max: Any = None) -> Any:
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
def _conversion(dtype: Any) -> tuple[Formula]:
    return (_Conversion(dtypes.as_dtype(dtype)),)


def astype(x: BaseTensor, dtype: Any, /, *, copy: bool = True, device: Any = None) -> Any:
    """Convert to `dtype`. With `copy=False`, a tensor of that type is returned as it is."""
    if device is not None:
        x = to_device(x, as_device(device))
    if not copy and x._spec.dtype == dtype:
        return x
    return apply(Elementwise, (x,), _conversion(dtype))


def widened(x: BaseTensor) -> Any:
    """16-bit floats in float32, where their squares and sums don't overflow. Any other tensor is returned as it is."""
    return astype(x, dtypes.working(x._spec.dtype), copy=False)


# A square root whose gradient at 0 is 0, as that of a norm or a standard deviation should be.
root_of_squares = elementwise(
    "sqrt", lambda x: expr.where(expr.equal(x, 0), 0, expr.sqrt(expr.where(expr.equal(x, 0), 1, x)))
)
