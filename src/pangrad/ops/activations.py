"""Activation functions, each one fused kernel. Slopes and limits are operands, so they cost no new kernel."""

from __future__ import annotations

import math

from pangrad import ops
from pangrad.core.errors import ShapeError
from pangrad.core.shapes import resolve_axis
from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.ops import expr
from pangrad.ops.expr import Expr, Term
from pangrad.ops.formulas import elementwise, formula


def _limited(x: Expr, low: Term, high: Term) -> Expr:
    """No gradient on a bound, and NaN stays NaN."""
    return expr.where(x <= low, low, expr.where(x >= high, high, x))


def _exponential_below_zero(x: Expr, alpha: Term, width: Term = 1) -> Expr:
    # The branch not taken must not overflow, or its zero gradient would be NaN.
    return expr.where(x > 0, x, alpha * expr.expm1(expr.where(x > 0, 0, x) / width))


leaky_relu = elementwise("leaky_relu", lambda x, slope: expr.where(x > 0, x, x * slope))
leaky_relu_from_zero = elementwise("leaky_relu", lambda x, slope: expr.where(x >= 0, x, x * slope))  # slope 1 at 0
elu = elementwise("elu", _exponential_below_zero)
celu = elementwise("celu", lambda x, alpha: _exponential_below_zero(x, alpha, alpha))
selu = elementwise("selu", lambda x: 1.0507009873554805 * _exponential_below_zero(x, 1.6732632423543772))
silu = elementwise("silu", lambda x: x * expr.sigmoid(x))
mish = elementwise("mish", lambda x: x * expr.tanh(expr.softplus(x)))
log_sigmoid = elementwise("log_sigmoid", lambda x: -expr.softplus(-x))
softsign = elementwise("softsign", lambda x: x / (1 + abs(x)))
tanhshrink = elementwise("tanhshrink", lambda x: x - expr.tanh(x))
hardtanh = elementwise("hardtanh", _limited, "numbers")
hardsigmoid = elementwise("hardsigmoid", lambda x, slope, offset: _limited(x * slope + offset, 0, 1))
hardswish = elementwise("hardswish", lambda x: expr.where(x <= -3, 0, expr.where(x >= 3, x, x * (x + 3) / 6)))
hardshrink = elementwise("hardshrink", lambda x, limit: expr.where(abs(x) <= limit, 0, x))
softshrink = elementwise("softshrink", lambda x, limit: expr.where(abs(x) <= limit, 0, x - expr.sign(x) * limit))
threshold = elementwise("threshold", lambda x, limit, value: expr.where(x <= limit, value, x), "numbers")
_gated = elementwise("glu", lambda x, gate: x * expr.sigmoid(gate))


@formula
def gelu(x: Expr) -> Expr:
    """x times the normal distribution's CDF."""
    return 0.5 * x * (1 + expr.erf(x * math.sqrt(0.5)))


@formula
def gelu_tanh(x: Expr) -> Expr:
    """GELU, with the CDF approximated by a tanh."""
    return 0.5 * x * (1 + expr.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x)))


@formula
def softplus(x: Expr, beta: Expr, linear_above: Expr) -> Expr:
    """log(1 + exp(beta x)) / beta, or just x where beta x exceeds `linear_above`."""
    return expr.where(x * beta > linear_above, x, expr.softplus(x * beta) / beta)


def prelu(x: TensorT, slopes: BaseTensor, *, axis: int = 1) -> TensorT:
    """A leaky ReLU with one slope, or one for each place along `axis`."""
    shape, count = ops.shape(x), ops.size(slopes)
    if count == 1:
        return leaky_relu(x, ops.reshape(slopes, ()))
    if not -len(shape) <= axis < len(shape) or shape[axis] != count:
        raise ShapeError(f"PReLU with {count} slopes expects as many channels on axis {axis}, but got shape {shape}.")
    return leaky_relu(x, ops.reshape(slopes, (count, *[1] * (len(shape) - 1 - axis % len(shape)))))


def glu(x: TensorT, *, axis: int = -1) -> TensorT:
    """The first half along `axis`, times the sigmoid of the second."""
    half, odd = divmod(ops.shape(x)[resolve_axis(axis, ops.ndim(x))], 2)
    if odd:
        raise ShapeError(f"GLU halves axis {axis}, so its size must be even, but got shape {ops.shape(x)}.")
    return _gated(*ops.split(x, (half, half), axis))
