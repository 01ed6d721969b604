"""Element-wise functions, and comparisons of whole tensors."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.dispatch import as_operand
from pangrad.core.errors import DTypeError, ShapeError
from pangrad.core.host import adopt
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.torch import _clamping  # noqa: F401 (declares clamp)
from pangrad.dialects.torch._registry import FUNCTIONS, declare, function, method, named, operation
from pangrad.dialects.torch._tensor import Tensor, own
from pangrad.dialects.torch._types import DTYPES, element_type, finfo
from pangrad.ops import complexes, elementwise, expr, special
from pangrad.ops.arrays import arrays_of
from pangrad.ops.checks import limits, require, require_fits
from pangrad.ops.operators import bind_binary


def _sign(x: expr.Expr) -> expr.Expr:
    return x if x.dtype == dtypes.bool else expr.where(expr.isnan(x), 0, expr.sign(x))


def _skipping_nan(choose: Callable[..., expr.Expr], a: expr.Expr, b: expr.Expr) -> expr.Expr:
    return expr.where(expr.isnan(b), a, expr.where(expr.isnan(a), b, choose(a, b)))


def _ldexp(x: expr.Expr, n: expr.Expr) -> expr.Expr:
    """In two steps, since the power alone may overflow."""
    half = expr.constant(expr.where(abs(n) < math.inf, expr.trunc(n / 2), 0))
    return x * expr.call("pow", 2, half) * expr.call("pow", 2, n - half)


_real_angle = elementwise(
    "angle", lambda x: expr.constant(expr.where(expr.isnan(x), x, expr.cast(x < 0, x.dtype) * math.pi))
)

UNARY: dict[str, Callable[..., Any]] = {
    **{
        name: getattr(ops, name)
        for name in ["ceil", "floor", "exp", "expm1", "log", "log1p", "log2", "log10", "sqrt", "rsqrt"]
    },
    **{
        name: getattr(ops, name)
        for name in ["sin", "cos", "tan", "sinh", "cosh", "tanh", "erf", "sigmoid", "relu", "reciprocal"]
    },
    **{f"a{name} arc{name}": getattr(ops, f"a{name}") for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    **{name: getattr(special, name) for name in ("erfc", "erfinv", "lgamma", "digamma", "i0", "sinc")},
    "abs absolute": ops.abs,
    "neg negative": ops.negative,
    "trunc fix": ops.trunc,
    "square": lambda x: ops.square(x.long() if x._spec.dtype == dtypes.bool else x),
    "sign sgn": elementwise("sign", _sign, "any"),
    "frac": elementwise("frac", lambda x: x - expr.trunc(x)),
    "exp2": elementwise("exp2", lambda x: expr.call("pow", 2, x)),
    "deg2rad": elementwise("deg2rad", lambda x: x * (math.pi / 180)),
    "rad2deg": elementwise("rad2deg", lambda x: x * (180 / math.pi)),
    "logical_not": ops.logical_not,
    "bitwise_not": ops.bitwise_invert,
}
UNARY_WITHOUT_IN_PLACE: dict[str, Callable[..., Any]] = {
    **{name: getattr(ops, name) for name in ("isnan", "isinf", "isfinite", "signbit", "positive")},
    "isposinf": lambda x: ops.equal(x, math.inf),
    "isneginf": lambda x: ops.equal(x, -math.inf),
    "isreal": lambda x: ops.equal(ops.imag(x), 0),
    "conj conj_physical": lambda x: ops.conj(x) if x._spec.dtype.kind == "c" else x,
    "resolve_conj resolve_neg": lambda x: x,
    "angle": lambda x: ops.atan2(ops.imag(x), ops.real(x)) if x._spec.dtype.kind == "c" else _real_angle(x),
    "is_floating_point": lambda x: dtypes.is_floating(x._spec.dtype),
    "is_complex": lambda x: x._spec.dtype.kind == "c",
    "is_signed": lambda x: x.dtype.is_signed,
    "is_nonzero": bool,
}
BINARY: dict[str, Callable[..., Any]] = {
    **{name: getattr(ops, name) for name in ["floor_divide", "remainder", "fmod", "hypot", "copysign", "nextafter"]},
    **{
        f"{kind}_{name}": getattr(ops, f"{kind}_{name}")
        for kind in ("logical", "bitwise")
        for name in ("and", "or", "xor")
    },
    "mul multiply": ops.multiply,
    "true_divide": ops.divide,
    "atan2 arctan2": ops.atan2,
    "bitwise_left_shift": ops.bitwise_left_shift,
    "bitwise_right_shift": ops.bitwise_right_shift,
    "eq": ops.equal,
    "ne not_equal": ops.not_equal,
    "lt less": ops.less,
    "le less_equal": ops.less_equal,
    "gt greater": ops.greater,
    "ge greater_equal": ops.greater_equal,
    "xlogy": special.xlogy,
    "igamma": special.gammainc,
    "igammac": special.gammaincc,
    "ldexp": elementwise("ldexp", _ldexp),
    "heaviside": elementwise(
        "heaviside", lambda x, y: expr.where(expr.equal(x, 0), y, expr.cast(x > 0, x.dtype)), "any"
    ),
}
BINARY_WITHOUT_IN_PLACE: dict[str, Callable[..., Any]] = {
    **{name: getattr(ops, name) for name in ("maximum", "minimum", "logaddexp")},
    "logaddexp2": elementwise(
        "logaddexp2", lambda a, b: expr.logaddexp(a * math.log(2), b * math.log(2)) / math.log(2)
    ),
    "fmax": elementwise("fmax", lambda a, b: _skipping_nan(expr.maximum, a, b), "any"),
    "fmin": elementwise("fmin", lambda a, b: _skipping_nan(expr.minimum, a, b), "any"),
    "gcd": lambda a, b: _by_library("gcd", a, b),
    "lcm": lambda a, b: _by_library("lcm", a, b),
}


def _by_library(name: str, a: Tensor, b: Tensor, *options: Any) -> Any:
    """NumPy's function, or CuPy's."""
    with arrays_of(a, b) as (xp, first, second):
        return adopt(xp.asarray(getattr(xp, name)(first, second, *options)), Tensor)


def _unary(body: Callable[..., Any]) -> Callable[..., Any]:
    def call(input: Tensor) -> Any:
        if not isinstance(input, BaseTensor):
            raise TypeError(f"The argument 'input' must be a Tensor, not {type(input).__name__}.")
        return body(input)

    return call


def _binary(body: Callable[..., Any]) -> Callable[..., Any]:
    def call(input: Any, other: Any) -> Any:
        result = body(input, other)
        return result if type(result) is Tensor else own(result)  # both operands were numbers

    return call


for _table, _form, _in_place in (
    (UNARY, _unary, True),
    (UNARY_WITHOUT_IN_PLACE, _unary, False),
    (BINARY, _binary, True),
    (BINARY_WITHOUT_IN_PLACE, _binary, False),
):
    for _names, _body in _table.items():
        declare(_names, _form(_body), inplace=_in_place)

_add, _subtract, _divide, _power = map(_binary, (ops.add, ops.subtract, ops.divide, ops.pow))
_scaled_sum = elementwise("add", lambda x, y, alpha: x + alpha * y, "any")
_add_product = elementwise("addcmul", lambda x, a, b, value: x + value * a * b, "numbers")
_add_quotient = elementwise("addcdiv", lambda x, a, b, value: x + value * a / b)
_lerp = elementwise("lerp", lambda a, b, t: expr.where(t < 0.5, a + t * (b - a), b - (b - a) * (1 - t)))
_floor_divide, _fmod = map(_binary, (ops.floor_divide, ops.fmod))
_truncated_quotient = _binary(elementwise("div", lambda a, b: expr.constant(expr.trunc(a / b))))
_rounded = elementwise("round", lambda x, up, down: expr.constant(expr.rint(x * up / down) * down / up))
_off_the_ends = elementwise("logit", lambda p, eps: expr.where(p < eps, eps, expr.where(p > 1 - eps, 1 - eps, p)))
_nan_to_num = elementwise(
    "nan_to_num",
    lambda x, nan, high, low: expr.where(
        expr.isnan(x), nan, expr.where(expr.equal(x, math.inf), high, expr.where(expr.equal(x, -math.inf), low, x))
    ),
)


def _add_scaled(input: Any, other: Any, alpha: Any) -> Any:
    if isinstance(input, BaseTensor) and input._spec.dtype == dtypes.float32:  # the usual case needs no look
        return _scaled_sum(input, other, alpha)
    dtype = result_type(input, other).dtype
    if isinstance(alpha, float) and dtypes.is_integer(dtype):
        raise DTypeError(f"For tensors of {dtype}, alpha must be an integer, not {alpha}.")
    require_fits(alpha, dtype)
    result = _scaled_sum(input, other, bool(alpha) if dtype == dtypes.bool else alpha)
    return result if type(result) is Tensor else own(result)  # both operands were numbers


@operation(inplace=True)
def add(input: Any, other: Any, scaled: Any = None, *, alpha: Any = 1) -> Any:
    if scaled is not None:  # the old order, add(alpha, other)
        other, alpha = scaled, other
    return _add(input, other) if type(alpha) is int and alpha == 1 else _add_scaled(input, other, alpha)


@operation("subtract", inplace=True)
def sub(input: Any, other: Any, scaled: Any = None, *, alpha: Any = 1) -> Any:
    if scaled is not None:
        other, alpha = scaled, other
    return _subtract(input, other) if type(alpha) is int and alpha == 1 else _add_scaled(input, other, -alpha)


@function
def rsub(input: Tensor, other: Any, *, alpha: Any = 1) -> Any:
    return sub(other, input, alpha=alpha)


@operation("divide", inplace=True)
def div(input: Any, other: Any, *, rounding_mode: str | None = None) -> Any:
    if rounding_mode is None:
        return _divide(input, other)
    if rounding_mode not in ("floor", "trunc"):
        raise RuntimeError(f"div's rounding_mode must be None, 'trunc' or 'floor', not {rounding_mode!r}.")
    if rounding_mode == "floor":
        return _floor_divide(input, other)
    if result_type(input, other).is_floating_point:
        return _truncated_quotient(input, other)
    return _floor_divide(input - _fmod(input, other), other)


@operation(inplace=True)
def _pow(input: Any, exponent: Any) -> Any:
    if type(exponent) is int and isinstance(input, BaseTensor) and dtypes.is_integer(input._spec.dtype):
        if exponent < 0:
            raise DTypeError("Integers to negative integer powers are not allowed; convert with float() first.")
        require_fits(exponent, input._spec.dtype)
    return _power(input, exponent)


bind_binary(Tensor, "pow", _pow)


@operation()
def float_power(input: Any, exponent: Any) -> Any:
    return _power(*(x.double() if isinstance(x, Tensor) else x for x in (input, exponent)))


@operation(inplace=True)
def addcmul(input: Tensor, tensor1: Any, tensor2: Any, scaled: Any = None, *, value: Any = 1) -> Any:
    first, second, factor = (tensor1, tensor2, value) if scaled is None else (tensor2, scaled, tensor1)
    whole = all(dtypes.is_integer(x._spec.dtype) for x in (input, first, second))
    return _add_product(input, first, second, int(factor) if whole else factor)


@operation(inplace=True)
def addcdiv(input: Tensor, tensor1: Any, tensor2: Any, scaled: Any = None, *, value: Any = 1) -> Any:
    return _add_quotient(input, *((tensor1, tensor2, value) if scaled is None else (tensor2, scaled, tensor1)))


@operation(inplace=True)
def lerp(input: Tensor, end: Tensor, weight: Any) -> Any:
    return _lerp(input, end, weight)


@operation(inplace=True)
def _round(input: Tensor, *, decimals: int = 0) -> Any:
    return _rounded(input, 10.0 ** max(decimals, 0), 10.0 ** max(-decimals, 0)) if decimals else ops.round(input)


@operation(inplace=True)
def logit(input: Tensor, eps: float | None = None) -> Any:
    return special.logit(input if eps is None else _off_the_ends(input, eps))


@operation(inplace=True)
def nan_to_num(input: Tensor, nan: Any = 0.0, posinf: Any = None, neginf: Any = None) -> Any:
    if not input.dtype.is_floating_point:
        return ops.clone(input)
    largest = finfo(input.dtype).max
    return _nan_to_num(input, nan or 0.0, largest if posinf is None else posinf, -largest if neginf is None else neginf)


declare("polygamma", lambda n, input: special.polygamma(n, input), method=False)
declare("polygamma", lambda self, n: special.polygamma(n, self), function=False, inplace=True)


def _require_mask(name: str, mask: Any) -> None:
    if mask._spec.dtype not in (dtypes.bool, dtypes.uint8):
        raise DTypeError(f"{name} needs a boolean mask, not {mask._spec.dtype}.")


@function
def where(condition: Tensor, input: Any = None, other: Any = None) -> Any:
    if input is None and other is None:
        return ops.nonzero(condition)
    _require_mask("where", condition)
    if not (isinstance(input, BaseTensor) and isinstance(other, BaseTensor)):
        dtype = result_type(input, other).dtype
        for number in (input, other):
            require_fits(number, dtypes.working(dtype))  # the original rounds to 16 bits without a check
    return ops.where(condition, input, other)


declare("where", lambda self, condition, other: where(condition, self, other), function=False)


def _survives(value: BaseTensor, dtype: dtypes.DType) -> Any:
    if not dtypes.is_integer(dtype):
        return ops.equal(ops.isfinite(value), ops.isfinite(ops.astype(value, dtype)))
    (low, high), wide = limits(dtype), ops.astype(value, dtypes.float64)
    return ops.logical_and(ops.greater_equal(wide, float(low or -high)), ops.less_equal(wide, float(high)))


@operation(inplace=True)
def masked_fill(input: Tensor, mask: Tensor, value: Any) -> Any:
    _require_mask("masked_fill", mask)
    element = input._spec.dtype
    require_fits(value, element)
    if isinstance(value, BaseTensor) and element not in (value._spec.dtype, dtypes.bool):
        require(_survives(value, element), DTypeError, f"masked_fill's value would overflow as {element}.")
    if isinstance(value, BaseTensor) or not dtypes.is_floating(element):
        value = ops.gathering.values_for(input, value)
    return named(ops.where(mask, value, input), "MaskedFillBackward0")


@method
def fill_(self: Tensor, value: Any) -> Any:
    if isinstance(value, BaseTensor) and value._spec.rank:
        raise ShapeError(f"fill_ takes a number or a tensor with no axes, not shape {value._spec.shape}.")
    require_fits(value, self._spec.dtype)
    return ops.write(self, value)


@operation()
def zero_(input: Tensor) -> Any:
    return ops.write(input, 0)


@method
def apply_(self: Tensor, callable: Callable[[Any], Any]) -> Any:
    values = self.numpy()
    values[...] = np.reshape([callable(value) for value in values.reshape(-1).tolist()], values.shape)
    return self


@operation()
def isclose(input: Tensor, other: Tensor, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False) -> Any:
    if input._spec.dtype != other._spec.dtype:
        raise DTypeError(f"Can't compare a {input._spec.dtype} tensor with a {other._spec.dtype} one for closeness.")
    if not (rtol or atol or equal_nan):  # large integers differ though their floats don't
        return ops.equal(input, other)
    a, b = (ops.astype(ops.borrow(x, Tensor), dtypes.working(x._spec.dtype), copy=False) for x in (input, other))
    return _by_library("isclose", a, b, rtol, atol, equal_nan)


@operation()
def allclose(input: Tensor, other: Tensor, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False) -> bool:
    close = isclose(input, other, rtol, atol, equal_nan)
    with arrays_of(close) as (_, values):
        return bool(values.all())


@operation()
def equal(input: Tensor, other: Tensor) -> bool:
    return bool(_by_library("array_equal", input, other))


@function
def result_type(tensor1: Any, tensor2: Any) -> Any:
    operands = map(as_operand, (tensor1, tensor2))
    return DTYPES[Tensor._promote([x._spec if isinstance(x, BaseTensor) else type(x) for x in operands])]


@function
def promote_types(type1: Any, type2: Any) -> Any:
    return DTYPES[dtypes.promote_pair(element_type(type1), element_type(type2))]


@function
def can_cast(from_: Any, to: Any) -> bool:
    return dtypes.KINDS[element_type(from_)] <= dtypes.KINDS[element_type(to)]


def _real(input: Tensor) -> Any:
    return complexes.as_pairs(input)[..., 0] if input._spec.dtype.kind == "c" else input


def _imag(input: Tensor) -> Any:
    return complexes.as_pairs(input)[..., 1]


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "real": _real,
    "imag": _imag,
    "view_as_real": complexes.as_pairs,
    "view_as_complex": complexes.from_pairs,
    "complex": lambda real, imag: complexes.from_pairs(ops.stack(ops.broadcast_arrays(real, imag), axis=-1)),
    "polar": lambda abs, angle: FUNCTIONS["complex"](abs * ops.cos(angle), abs * ops.sin(angle)),
    "is_tensor": lambda obj: isinstance(obj, Tensor),
}
for _name, _body in _FUNCTIONS.items():
    declare(_name, _body, method=False)
Tensor.real, Tensor.imag = property(_real), property(_imag)  # type: ignore[attr-defined]
_IN_PLACE_FUNCTIONS = "relu sigmoid tanh abs exp sqrt rsqrt neg clamp clip fill log log1p sin cos floor ceil round"
for _name in _IN_PLACE_FUNCTIONS.split():
    declare(f"{_name}_", getattr(Tensor, f"{_name}_"), method=False)
