"""Arithmetic, comparisons and activations. Ties and kinks pass gradients as NNabla's do."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from typing import Any

from pangrad import ops
from pangrad.core.errors import ShapeError
from pangrad.dialects.kit import public
from pangrad.dialects.nnabla._arrays import FLOAT, NdArray
from pangrad.dialects.nnabla._definitions import ALL, Array, Axis, Op, function, last_axis
from pangrad.dialects.nnabla._variable import Variable
from pangrad.nn import functional as layers
from pangrad.ops import expr
from pangrad.ops.composites.quantizing import nearest, straight_through
from pangrad.ops.expr import Expr

Compute = Callable[..., Any]


def same_rank(name: str, *tensors: Array) -> None:
    if len({x._spec.rank for x in tensors}) > 1:
        shapes = " and ".join(str(ops.shape(x)) for x in tensors)
        raise ShapeError(f"{name} broadcasts only between equal ranks, but got {shapes}. Add axes with reshape.")


magnitude = ops.elementwise("abs", lambda x: expr.where(x < 0, -x, x))
_larger = ops.elementwise("maximum", lambda a, b: expr.where(a > b, a, b))
_smaller = ops.elementwise("minimum", lambda a, b: expr.where(a < b, a, b))
_sign = ops.elementwise("sign", lambda x, zero: straight_through(x, expr.where(expr.equal(x, 0), zero, expr.sign(x))))
_selu = ops.elementwise(
    "selu", lambda x, scale, alpha: scale * expr.where(x > 0, x, alpha * expr.expm1(expr.where(x > 0, 0, x)))
)
_step = ops.elementwise(
    "step", lambda x, low, slope: straight_through(x, expr.where(x > 0, 1, low), expr.where(abs(x) < 1, slope, 0))
)

_hard_sigmoid = ops.elementwise(
    "hard_sigmoid", lambda x: expr.where(x > 2.5, 1, expr.where(x < -2.5, 0, 0.2 * x + 0.5))
)
_hard_tanh = ops.elementwise("hard_tanh", lambda x: expr.where(abs(x) > 1, expr.sign(x), x))
_POWERS = {2.0: ops.square, 0.5: ops.sqrt, -0.5: ops.rsqrt, -1.0: ops.reciprocal}  # these have kernels


def _rounding(name: str, rule: Callable[[Expr], Expr]) -> Compute:
    return ops.elementwise(name, lambda x: straight_through(x, rule(x)))


def _indicator(test: Compute) -> Compute:
    return lambda *operands: ops.astype(test(*operands), FLOAT)


def _unary(name: str, op: str, compute: Compute, doc: str) -> Compute:
    @function(Op(op), name=name, doc=doc)
    def unary(x: Array) -> Array:
        return compute(x)

    return unary


def _binary(name: str, op: str, compute: Compute, doc: str) -> Compute:
    @function(Op(op, 2), name=name, doc=doc)
    def binary(x0: Array, x1: Array) -> Array:
        same_rank(op, x0, x1)
        return compute(x0, x1)

    return binary


def _arithmetic(name: str, op: str, compute: Compute, doc: str) -> Compute:
    @function(Op(op, 2), name=name, doc=doc, hints=("inplace",))
    def arithmetic(x0: Array, x1: Array, inplace: bool = False) -> Array:
        same_rank(op, x0, x1)
        return compute(x0, x1)

    return arithmetic


def _against_number(name: str, op: str, test: Compute, doc: str) -> Compute:
    @function(Op(op), name=name, doc=doc)
    def against_number(x0: Array, val: float = 1) -> Array:
        return ops.astype(test(x0, float(val)), FLOAT)

    return against_number


add2 = _arithmetic("add2", "Add2", ops.add, "`x0 + x1`, which broadcast if they have one rank.")
sub2 = _arithmetic("sub2", "Sub2", ops.subtract, "`x0 - x1`, which broadcast if they have one rank.")
mul2 = _arithmetic("mul2", "Mul2", ops.multiply, "`x0 * x1`, which broadcast if they have one rank.")
div2 = _arithmetic("div2", "Div2", ops.divide, "`x0 / x1`, which broadcast if they have one rank.")
pow2 = _arithmetic("pow2", "Pow2", ops.pow, "`x0 ** x1`, which broadcast if they have one rank.")

maximum2 = _binary("maximum2", "Maximum2", _larger, "The larger of each pair of elements.")
minimum2 = _binary("minimum2", "Minimum2", _smaller, "The smaller of each pair of elements.")
atan2 = _binary("atan2", "ATan2", ops.atan2, "The angle of each point whose y is in `x0` and whose x is in `x1`.")

equal = _binary("equal", "Equal", _indicator(ops.equal), "1 where `x0 == x1`, else 0.")
not_equal = _binary("not_equal", "NotEqual", _indicator(ops.not_equal), "1 where `x0 != x1`, else 0.")
greater = _binary("greater", "Greater", _indicator(ops.greater), "1 where `x0 > x1`, else 0.")
greater_equal = _binary("greater_equal", "GreaterEqual", _indicator(ops.greater_equal), "1 where `x0 >= x1`, else 0.")
less = _binary("less", "Less", _indicator(ops.less), "1 where `x0 < x1`, else 0.")
less_equal = _binary("less_equal", "LessEqual", _indicator(ops.less_equal), "1 where `x0 <= x1`, else 0.")
logical_and = _binary("logical_and", "LogicalAnd", _indicator(ops.logical_and), "1 where `x0 and x1`, else 0.")
logical_or = _binary("logical_or", "LogicalOr", _indicator(ops.logical_or), "1 where `x0 or x1`, else 0.")
logical_xor = _binary("logical_xor", "LogicalXor", _indicator(ops.logical_xor), "1 where `x0 xor x1`, else 0.")

equal_scalar = _against_number("equal_scalar", "EqualScalar", ops.equal, "1 where `x0 == val`, else 0.")
not_equal_scalar = _against_number("not_equal_scalar", "NotEqualScalar", ops.not_equal, "1 where `x0 != val`, else 0.")
greater_scalar = _against_number("greater_scalar", "GreaterScalar", ops.greater, "1 where `x0 > val`, else 0.")
greater_equal_scalar = _against_number(
    "greater_equal_scalar", "GreaterEqualScalar", ops.greater_equal, "1 where `x0 >= val`, else 0."
)
less_scalar = _against_number("less_scalar", "LessScalar", ops.less, "1 where `x0 < val`, else 0.")
less_equal_scalar = _against_number(
    "less_equal_scalar", "LessEqualScalar", ops.less_equal, "1 where `x0 <= val`, else 0."
)
logical_and_scalar = _against_number(
    "logical_and_scalar", "LogicalAndScalar", ops.logical_and, "1 where `x0 and val`, else 0."
)
logical_or_scalar = _against_number(
    "logical_or_scalar", "LogicalOrScalar", ops.logical_or, "1 where `x0 or val`, else 0."
)
logical_xor_scalar = _against_number(
    "logical_xor_scalar", "LogicalXorScalar", ops.logical_xor, "1 where `x0 xor val`, else 0."
)

identity = _unary("identity", "Identity", ops.copy, "A copy.")
unlink = _unary("unlink", "Unlink", ops.borrow, "The same values, through which no gradient passes.")
absolute = _unary("abs", "Abs", magnitude, "The magnitude of each element.")
exp = _unary("exp", "Exp", ops.exp, "`e` to the power of each element.")
log = _unary("log", "Log", ops.log, "The natural logarithm of each element.")
erf = _unary("erf", "Erf", ops.erf, "The error function of each element.")
sin = _unary("sin", "Sin", ops.sin, "The sine of each element.")
cos = _unary("cos", "Cos", ops.cos, "The cosine of each element.")
tan = _unary("tan", "Tan", ops.tan, "The tangent of each element.")
sinh = _unary("sinh", "Sinh", ops.sinh, "The hyperbolic sine of each element.")
cosh = _unary("cosh", "Cosh", ops.cosh, "The hyperbolic cosine of each element.")
tanh = _unary("tanh", "Tanh", ops.tanh, "The hyperbolic tangent of each element.")
asin = _unary("asin", "ASin", ops.asin, "The arc sine of each element.")
acos = _unary("acos", "ACos", ops.acos, "The arc cosine of each element.")
atan = _unary("atan", "ATan", ops.atan, "The arc tangent of each element.")
asinh = _unary("asinh", "ASinh", ops.asinh, "The inverse hyperbolic sine of each element.")
acosh = _unary("acosh", "ACosh", ops.acosh, "The inverse hyperbolic cosine of each element.")
atanh = _unary("atanh", "ATanh", ops.atanh, "The inverse hyperbolic tangent of each element.")
round = _unary("round", "Round", _rounding("Round", nearest), "Rounded, halves away from zero; the gradient passes.")
ceil = _unary("ceil", "Ceil", _rounding("Ceil", expr.ceil), "Rounded up; the gradient passes.")
floor = _unary("floor", "Floor", _rounding("Floor", expr.floor), "Rounded down; the gradient passes.")
binary_sigmoid = _unary("binary_sigmoid", "BinarySigmoid", lambda x: _step(x, 0.0, 0.5), "1 if positive, else 0.")
binary_tanh = _unary("binary_tanh", "BinaryTanh", lambda x: _step(x, -1.0, 1.0), "1 if positive, else -1.")
sigmoid = _unary("sigmoid", "Sigmoid", ops.sigmoid, "`1 / (1 + exp(-x))`.")
hard_sigmoid = _unary("hard_sigmoid", "HardSigmoid", _hard_sigmoid, "`0.2 * x + 0.5`, kept between 0 and 1.")
hard_tanh = _unary("hard_tanh", "HardTanh", _hard_tanh, "Each element, kept between -1 and 1.")
log_sigmoid = _unary("log_sigmoid", "LogSigmoid", layers.logsigmoid, "The logarithm of the sigmoid.")
swish = _unary("swish", "Swish", layers.silu, "`x * sigmoid(x)`.")
mish = _unary("mish", "Mish", layers.mish, "`x * tanh(softplus(x))`.")
relu6 = _unary("relu6", "ReLU6", layers.relu6, "Each element, kept between 0 and 6.")
gelu = _unary("gelu", "GELU", lambda x: layers.gelu(x, "tanh"), "The Gaussian error linear unit, in its tanh form.")
softsign = _unary("softsign", "SoftSign", layers.softsign, "`x / (1 + abs(x))`.")
tanh_shrink = _unary("tanh_shrink", "TanhShrink", layers.tanhshrink, "`x - tanh(x)`.")


@function(Op("AddScalar"), hints=("inplace",))
def add_scalar(x: Array, val: float = 1, inplace: bool = False) -> Array:
    """`x + val`."""
    return ops.add(x, float(val))


@function(Op("MulScalar"), hints=("inplace",))
def mul_scalar(x: Array, val: float = 1, inplace: bool = False) -> Array:
    """`x * val`."""
    return ops.multiply(x, float(val))


@function(Op("PowScalar"), hints=("inplace",))
def pow_scalar(x: Array, val: float = 1, inplace: bool = False) -> Array:
    """`x ** val`."""
    return _POWERS[val](x) if val in _POWERS else ops.pow(x, float(val))


@function(Op("RSubScalar"))
def r_sub_scalar(x: Array, val: float = 1) -> Array:
    """`val - x`."""
    return ops.subtract(float(val), x)


@function(Op("RDivScalar"))
def r_div_scalar(x: Array, val: float = 1) -> Array:
    """`val / x`."""
    return ops.divide(float(val), x)


@function(Op("RPowScalar"))
def r_pow_scalar(x: Array, val: float = 1) -> Array:
    """`val ** x`."""
    return ops.pow(float(val), x)


@function(Op("MaximumScalar"))
def maximum_scalar(x: Array, val: float = 1.0) -> Array:
    """Each element, or `val` if that is larger."""
    return _larger(x, float(val))


@function(Op("MinimumScalar"))
def minimum_scalar(x: Array, val: float = 1.0) -> Array:
    """Each element, or `val` if that is smaller."""
    return _smaller(x, float(val))


@function(Op("AddN", ALL))
def add_n(*x: Array) -> Array:
    """The sum of several arrays."""
    return reduce(ops.add, x)


@function(Op("MulN", ALL))
def mul_n(*x: Array) -> Array:
    """The product of several arrays."""
    return reduce(ops.multiply, x)


@function(Op("LogicalNot"))
def logical_not(x0: Array) -> Array:
    """1 where the element is zero, else 0."""
    return ops.astype(ops.logical_not(x0), FLOAT)


@function(Op("IsNaN"))
def isnan(x0: Array) -> Array:
    """1 where the element is NaN, else 0."""
    return ops.astype(ops.isnan(x0), FLOAT)


@function(Op("IsInf"))
def isinf(x0: Array) -> Array:
    """1 where the element is infinite, else 0."""
    return ops.astype(ops.isinf(x0), FLOAT)


@function(Op("ResetNaN"))
def reset_nan(x0: Array, val: float = 0) -> Array:
    """The array with `val` in place of each NaN."""
    return ops.where(ops.isnan(x0), float(val), x0)


@function(Op("ResetInf"))
def reset_inf(x0: Array, val: float = 0) -> Array:
    """The array with `val` in place of each infinity."""
    return ops.where(ops.isinf(x0), float(val), x0)


@function(Op("Sign"))
def sign(x: Array, alpha: float = 1.0) -> Array:
    """1 or -1 by each element's sign, and `alpha` for zero. The gradient passes straight through."""
    return _sign(x, alpha)


@function(Op("ReLU"), hints=("inplace",))
def relu(x: Array, inplace: bool = False) -> Array:
    """Each element, or 0 if it is negative."""
    return ops.relu(x)


@function(Op("LeakyReLU"), hints=("inplace",))
def leaky_relu(x: Array, alpha: float = 0.1, inplace: bool = False) -> Array:
    """Negative elements are multiplied by `alpha`."""
    return layers.leaky_relu(x, alpha)


@function(Op("ELU"))
def elu(x: Array, alpha: float = 1.0) -> Array:
    """Negative elements become `alpha * (exp(x) - 1)`."""
    return layers.elu(x, alpha)


@function(Op("SELU"))
def selu(x: Array, scale: float = 1.05070098735548, alpha: float = 1.673263242354377) -> Array:
    """`scale * elu(x, alpha)`."""
    return _selu(x, scale, alpha)


@function(Op("SoftPlus"))
def softplus(x: Array, beta: float = 1.0) -> Array:
    """`log(1 + exp(beta * x)) / beta`."""
    return layers.softplus(x, beta)


@function(Op("CReLU"))
def crelu(x: Array, axis: int = 1) -> Array:
    """`relu` of `x` and of `-x`, joined along an axis."""
    return ops.relu(ops.concat([x, -x], axis=axis))


@function(Op("CELU"))
def celu(x: Array, alpha: float = 1.0, axis: int = 1) -> Array:
    """`elu` of `x` and of `-x`, joined along an axis."""
    return layers.elu(ops.concat([x, -x], axis=axis), alpha)


@function(Op("Softmax", defaults={"axis": last_axis}))
def softmax(x: Array, axis: Axis = None) -> Array:
    """Scores as probabilities that add up to 1 along an axis, by default the last."""
    return ops.softmax(x, axis=axis)


@function(Op("LogSoftmax", defaults={"axis": last_axis}))
def log_softmax(x: Array, axis: Axis = None) -> Array:
    """The logarithm of `softmax`, without overflow."""
    return ops.log_softmax(x, axis=axis)


@function(Op("PReLU", 2))
def prelu(x0: Array, x1: Array, base_axis: int = 1) -> Array:
    """Negative elements of `x0` are multiplied by `x1`: one slope, or one for each place along `base_axis`."""
    slopes = ops.reshape(x1, (-1, *[1] * (ops.ndim(x0) - base_axis - 1)) if ops.size(x1) > 1 else ())
    return ops.where(ops.greater_equal(x0, 0), x0, x0 * slopes)


@function(Op("Where", 3))
def where(condition: Array, x_true: Array, x_false: Array) -> Array:
    """`x_true` where the condition is not zero, and else `x_false`. The condition may lack the last axes."""
    missing = ops.ndim(x_true) - ops.ndim(condition)
    return ops.where(ops.reshape(condition, (*ops.shape(condition), *[1] * missing)), x_true, x_false)


@public
def clip_by_value(x: Array, min: Array, max: Array) -> Array:
    """Each element, kept between two numbers or arrays."""
    raised = maximum2(x, min) if isinstance(min, Variable | NdArray) else maximum_scalar(x, min)
    return minimum2(raised, max) if isinstance(max, Variable | NdArray) else minimum_scalar(raised, max)
