"""Arithmetic, comparisons and activations. Ties and kinks pass gradients as NNabla's do."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core.errors import ShapeError
from pangrad.dialects.nnabla._arrays import FLOAT
from pangrad.dialects.nnabla._definitions import ALL, function, last_axis
from pangrad.nn import functional as layers
from pangrad.ops import expr
from pangrad.ops.expr import Expr

Compute = Callable[..., Any]


def same_rank(name: str, *tensors: Any) -> None:
    if len({x._spec.rank for x in tensors}) > 1:
        shapes = " and ".join(str(ops.shape(x)) for x in tensors)
        raise ShapeError(f"{name} broadcasts only between equal ranks, but got {shapes}. Add axes with reshape.")


def _unary(name: str, compute: Compute) -> Compute:
    return function(name)(lambda x: compute(x))


def _binary(name: str, compute: Compute) -> Compute:
    def checked(x0: Any, x1: Any) -> Any:
        same_rank(name, x0, x1)
        return compute(x0, x1)

    return function(name, 2)(checked)


def _arithmetic(name: str, compute: Compute) -> Compute:
    def checked(x0: Any, x1: Any, inplace: bool = False) -> Any:
        same_rank(name, x0, x1)
        return compute(x0, x1)

    return function(name, 2)(checked)


def _scalar(name: str, compute: Compute) -> Compute:
    return function(name)(lambda x, val=1: compute(x, float(val)))


def _scalar_arithmetic(name: str, compute: Compute) -> Compute:
    return function(name)(lambda x, val=1, inplace=False: compute(x, float(val)))


def _indicator(test: Compute) -> Compute:
    return lambda *operands: ops.astype(test(*operands), FLOAT)


def straight_through(x: Expr, value: Expr, slope: Any = 1) -> Expr:
    """`value`, with the gradient of `slope * x`."""
    return expr.constant(value) + slope * expr.where(abs(x) < math.inf, x - expr.constant(x), 0)


def _rounding(name: str, rule: Callable[[Expr], Expr]) -> Compute:
    return _unary(name, ops.elementwise(name, lambda x: straight_through(x, rule(x))))


def nearest(x: Expr) -> Expr:
    """Halves go away from zero."""
    whole = expr.floor(abs(x))
    return expr.copysign(expr.where(abs(x) - whole >= 0.5, whole + 1, whole), x)


passing_gradient = ops.formula(straight_through)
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

add2 = _arithmetic("Add2", ops.add)
sub2 = _arithmetic("Sub2", ops.subtract)
mul2 = _arithmetic("Mul2", ops.multiply)
div2 = _arithmetic("Div2", ops.divide)
pow2 = _arithmetic("Pow2", ops.pow)
add_scalar = _scalar_arithmetic("AddScalar", ops.add)
mul_scalar = _scalar_arithmetic("MulScalar", ops.multiply)
_POWERS = {2.0: ops.square, 0.5: ops.sqrt, -0.5: ops.rsqrt, -1.0: ops.reciprocal}  # these have kernels
pow_scalar = _scalar_arithmetic("PowScalar", lambda x, p: _POWERS[p](x) if p in _POWERS else ops.pow(x, p))
r_sub_scalar = _scalar("RSubScalar", lambda x, value: ops.subtract(value, x))
r_div_scalar = _scalar("RDivScalar", lambda x, value: ops.divide(value, x))
r_pow_scalar = _scalar("RPowScalar", lambda x, value: ops.pow(value, x))
add_n = function("AddN", ALL)(lambda *x: reduce(ops.add, x))
mul_n = function("MulN", ALL)(lambda *x: reduce(ops.multiply, x))
maximum2, maximum_scalar = _binary("Maximum2", _larger), _scalar("MaximumScalar", _larger)
minimum2, minimum_scalar = _binary("Minimum2", _smaller), _scalar("MinimumScalar", _smaller)
atan2 = _binary("ATan2", ops.atan2)


def _test(name: str, test: Compute) -> tuple[Compute, Compute]:
    return _binary(name, _indicator(test)), _scalar(f"{name}Scalar", _indicator(test))


equal, equal_scalar = _test("Equal", ops.equal)
not_equal, not_equal_scalar = _test("NotEqual", ops.not_equal)
greater, greater_scalar = _test("Greater", ops.greater)
greater_equal, greater_equal_scalar = _test("GreaterEqual", ops.greater_equal)
less, less_scalar = _test("Less", ops.less)
less_equal, less_equal_scalar = _test("LessEqual", ops.less_equal)
logical_and, logical_and_scalar = _test("LogicalAnd", ops.logical_and)
logical_or, logical_or_scalar = _test("LogicalOr", ops.logical_or)
logical_xor, logical_xor_scalar = _test("LogicalXor", ops.logical_xor)
logical_not = _unary("LogicalNot", _indicator(ops.logical_not))
isnan = _unary("IsNaN", _indicator(ops.isnan))
isinf = _unary("IsInf", _indicator(ops.isinf))
reset_nan = function("ResetNaN")(lambda x0, val=0: ops.where(ops.isnan(x0), float(val), x0))
reset_inf = function("ResetInf")(lambda x0, val=0: ops.where(ops.isinf(x0), float(val), x0))

identity = _unary("Identity", ops.copy)
unlink = _unary("Unlink", ops.borrow)
absolute = _unary("Abs", magnitude)
exp, log, erf = _unary("Exp", ops.exp), _unary("Log", ops.log), _unary("Erf", ops.erf)
sin, cos, tan = _unary("Sin", ops.sin), _unary("Cos", ops.cos), _unary("Tan", ops.tan)
sinh, cosh, tanh = _unary("Sinh", ops.sinh), _unary("Cosh", ops.cosh), _unary("Tanh", ops.tanh)
asin, acos, atan = _unary("ASin", ops.asin), _unary("ACos", ops.acos), _unary("ATan", ops.atan)
asinh, acosh, atanh = _unary("ASinh", ops.asinh), _unary("ACosh", ops.acosh), _unary("ATanh", ops.atanh)
rounded, ceil, floor = _rounding("Round", nearest), _rounding("Ceil", expr.ceil), _rounding("Floor", expr.floor)
sign = function("Sign")(lambda x, alpha=1.0: _sign(x, alpha))
binary_sigmoid = _unary("BinarySigmoid", lambda x: _step(x, 0.0, 0.5))
binary_tanh = _unary("BinaryTanh", lambda x: _step(x, -1.0, 1.0))

sigmoid = _unary("Sigmoid", ops.sigmoid)
swish = _unary("Swish", layers.silu)
mish = _unary("Mish", layers.mish)
relu6 = _unary("ReLU6", layers.relu6)
gelu = _unary("GELU", lambda x: layers.gelu(x, "tanh"))
hard_sigmoid = _unary(
    "HardSigmoid",
    ops.elementwise("hard_sigmoid", lambda x: expr.where(x > 2.5, 1, expr.where(x < -2.5, 0, 0.2 * x + 0.5))),
)
hard_tanh = _unary("HardTanh", ops.elementwise("hard_tanh", lambda x: expr.where(abs(x) > 1, expr.sign(x), x)))
log_sigmoid = _unary("LogSigmoid", layers.logsigmoid)
softsign = _unary("SoftSign", layers.softsign)
tanh_shrink = _unary("TanhShrink", layers.tanhshrink)
relu = function("ReLU")(lambda x, inplace=False: ops.relu(x))
leaky_relu = function("LeakyReLU")(lambda x, alpha=0.1, inplace=False: layers.leaky_relu(x, alpha))
elu = function("ELU")(lambda x, alpha=1.0: layers.elu(x, alpha))
selu = function("SELU")(lambda x, scale=1.05070098735548, alpha=1.673263242354377: _selu(x, scale, alpha))
softplus = function("SoftPlus")(lambda x, beta=1.0: layers.softplus(x, beta))
crelu = function("CReLU")(lambda x, axis=1: ops.relu(ops.concat([x, -x], axis=axis)))
celu = function("CELU")(lambda x, alpha=1.0, axis=1: layers.elu(ops.concat([x, -x], axis=axis), alpha))
softmax = function("Softmax", defaults={"axis": last_axis})(lambda x, axis=None: ops.softmax(x, axis=axis))
log_softmax = function("LogSoftmax", defaults={"axis": last_axis})(lambda x, axis=None: ops.log_softmax(x, axis=axis))


@function("PReLU", 2)
def prelu(x0: Any, x1: Any, base_axis: int = 1) -> Any:
    slopes = ops.reshape(x1, (-1, *[1] * (ops.ndim(x0) - base_axis - 1)) if ops.size(x1) > 1 else ())
    return ops.where(ops.greater_equal(x0, 0), x0, x0 * slopes)


@function("Where", 3)
def where(condition: Any, x_true: Any, x_false: Any) -> Any:
    """The condition may lack the last axes."""
    missing = ops.ndim(x_true) - ops.ndim(condition)
    return ops.where(ops.reshape(condition, (*ops.shape(condition), *[1] * missing)), x_true, x_false)


def clip_by_value(x: Any, min: Any, max: Any) -> Any:
    raised = maximum_scalar(x, min) if np.isscalar(min) else maximum2(x, min)
    return minimum_scalar(raised, max) if np.isscalar(max) else minimum2(raised, max)
