"""`tf.math`: element-wise functions. Reductions and segments are in `_reductions.py`."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core.errors import DTypeError, ShapeError
from pangrad.core.host import peek
from pangrad.dialects.declare import lazy
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.basics import convert_to_tensor
from pangrad.dialects.tensorflow._framework.op import (
    Alike,
    AlikeList,
    Input,
    Operand,
    noting_logits,
    on_stored_values,
    op,
    require,
)
from pangrad.dialects.tensorflow._framework.tensor import StringTensor, elementwise_objects, from_array
from pangrad.dialects.tensorflow._ops.arrays import zeros_like
from pangrad.dialects.tensorflow._ops.reductions import *  # noqa: F403
from pangrad.dialects.tensorflow._ops.reductions import in_working_precision
from pangrad.ops import edges as _edges
from pangrad.ops import expr
from pangrad.ops import special as _special

lazy(__name__, {".nn": ["softmax", "log_softmax", "softsign", "l2_normalize", "top_k", "in_top_k", "zero_fraction"]})


def _numbers(x: Any, floats: bool = False) -> Any:
    if type(x) is StringTensor or (floats and x._spec.dtype.kind in "biu"):
        raise DTypeError(f"Expected a tensor of {'floats' if floats else 'numbers'}, not {x.dtype.name}. Use tf.cast.")
    return x


def _unary(type_name: str, function: Callable[..., Any], floats: bool = True, gradient: bool = True) -> Any:
    def body(x: Input) -> Any:
        return function(_numbers(x, floats))

    body.__name__ = body.__qualname__ = function.__name__
    return op(type_name, key="ReciprocalNoNan" if type_name == "DivNoNan" else None, gradient=gradient)(body)


def _binary(type_name: str, function: Callable[..., Any], **options: Any) -> Any:
    def body(x: Operand, y: Operand) -> Any:
        return function(x if options else _numbers(x), y)

    body.__name__ = body.__qualname__ = function.__name__
    return op(type_name, **options)(body)


def _named(name: str, function: Callable[..., Any], takes: str = "any") -> Any:
    return ops.elementwise(name, function, takes)


exp, expm1 = _unary("Exp", ops.exp), _unary("Expm1", ops.expm1)
log, log1p = _unary("Log", ops.log), _unary("Log1p", ops.log1p)
sqrt, rsqrt = _unary("Sqrt", _edges.masking_sqrt), _unary("Rsqrt", _edges.masking_rsqrt)
sin, cos, tan = _unary("Sin", ops.sin), _unary("Cos", ops.cos), _unary("Tan", ops.tan)
asin, acos, atan = _unary("Asin", ops.asin), _unary("Acos", ops.acos), _unary("Atan", ops.atan)
sinh, cosh, tanh = _unary("Sinh", ops.sinh), _unary("Cosh", ops.cosh), _unary("Tanh", ops.tanh)
asinh, acosh, atanh = _unary("Asinh", ops.asinh), _unary("Acosh", ops.acosh), _unary("Atanh", ops.atanh)
erf, erfc = _unary("Erf", ops.erf), _unary("Erfc", _special.erfc)
lgamma, digamma = _unary("Lgamma", _special.lgamma), _unary("Digamma", _special.digamma)
erfinv = _unary("Erfinv", _special.erfinv)
reciprocal = _unary("Reciprocal", _edges.masking_reciprocal)
softplus = _unary("Softplus", _named("softplus", expr.softplus))
log_sigmoid = _unary("LogSigmoid", _named("log_sigmoid", lambda x: -expr.softplus(-x)))
reciprocal_no_nan = _unary("DivNoNan", _named("reciprocal_no_nan", lambda x: _divide_no_nan(1, x)))
is_nan, is_inf = _unary("IsNan", ops.isnan), _unary("IsInf", ops.isinf)
is_finite = _unary("IsFinite", ops.isfinite)
floor, ceil = _unary("Floor", ops.floor, gradient=False), _unary("Ceil", ops.ceil, gradient=False)
round, rint = _unary("Round", ops.round, False, gradient=False), _unary("Rint", ops.round, gradient=False)
abs, sign = _unary("Abs", ops.abs, False), _unary("Sign", ops.sign, False)
negative, square = _unary("Neg", ops.negative, False), _unary("Square", ops.square, False)
real, imag, conj = _unary("Real", ops.real, False), _unary("Imag", ops.imag, False), _unary("Conj", ops.conj, False)
angle = _unary("Angle", lambda x: ops.atan2(ops.imag(x), ops.real(x)))


@op("Sigmoid")
def sigmoid(x: Input, name: str | None = None) -> Any:
    return noting_logits("Sigmoid", x, ops.sigmoid(_numbers(x, floats=True)))


def _divide_no_nan(x: Any, y: Any) -> Any:
    zero = expr.equal(y, 0)
    return expr.where(zero, 0, x / expr.where(zero, 1, y))


def _squared_size(x: Any) -> Any:
    return x * (expr.conj(x) if x.dtype.kind == "c" else x)


def _times_where_nonzero(x: Any, function: Callable[..., Any], y: Any) -> Any:
    zero = expr.equal(x, 0)
    return expr.where(zero, 0, x * function(expr.where(zero, 1, y)))


subtract, multiply = _binary("Sub", ops.subtract), _binary("Mul", ops.multiply)
floormod = _binary("FloorMod", ops.remainder)
mod, truncatemod = floormod, _binary("TruncateMod", ops.fmod)
truncatediv = _binary("TruncateDiv", lambda x, y: ops.floor_divide(ops.subtract(x, ops.fmod(x, y)), y))
atan2 = _binary("Atan2", _edges.singular_atan2)
maximum, minimum = _binary("Maximum", _edges.first_maximum), _binary("Minimum", _edges.first_minimum)
squared_difference = _binary("SquaredDifference", _named("squared_difference", lambda x, y: _squared_size(x - y)))
divide_no_nan = _binary("DivNoNan", _named("divide_no_nan", _divide_no_nan))
multiply_no_nan = _binary("MulNoNan", _edges.masking_multiply)
xlogy = _binary("Xlogy", _named("xlogy", lambda x, y: _times_where_nonzero(x, expr.log, y)))
xlog1py = _binary("Xlog1py", _named("xlog1py", lambda x, y: _times_where_nonzero(x, expr.log1p, y)))
xdivy = _binary("Xdivy", _named("xdivy", lambda x, y: _times_where_nonzero(x, lambda y: 1 / y, y)))
equal, not_equal = _binary("Equal", ops.equal, moves=True), _binary("NotEqual", ops.not_equal, moves=True)
less, less_equal = _binary("Less", ops.less), _binary("LessEqual", ops.less_equal)
greater, greater_equal = _binary("Greater", ops.greater), _binary("GreaterEqual", ops.greater_equal)


def _logical(function: Callable[..., Any]) -> Callable[..., Any]:
    def checked(*operands: Any) -> Any:
        if getattr(operands[0], "dtype", None) is not dtypes.bool:
            raise DTypeError(f"{function.__name__} takes booleans. Compare or cast the values first.")
        return function(*operands)

    checked.__name__ = function.__name__
    return checked


logical_and = _binary("LogicalAnd", _logical(ops.logical_and))
logical_or = _binary("LogicalOr", _logical(ops.logical_or))
logical_xor = _binary("LogicalXor", _logical(ops.logical_xor))
logical_not = _unary("LogicalNot", _logical(ops.logical_not), False)


def _dtype_of(x: Any, y: Any) -> Any:
    return (y if isinstance(x, int | float) else _numbers(x))._spec.dtype


@op("FloorDiv", gradient=False)
def floordiv(x: Operand, y: Operand, name: str | None = None) -> Any:
    return (ops.floor_divide if _dtype_of(x, y).kind in "biu" else _edges.floor_of_quotient)(x, y)


@op("Pow")
def pow(x: Operand, y: Operand, name: str | None = None) -> Any:
    kind = _dtype_of(x, y).kind
    if kind == "i" and not (isinstance(y, int) and y >= 0):
        require(ops.greater_equal(y, 0), "Integers to negative integer powers are not allowed.")
    return (ops.pow if isinstance(y, int | float) or kind in "biuc" else _edges.pow_of_positive)(x, y)


@op("Add")
def add(x: Operand, y: Operand, name: str | None = None) -> Any:
    if type(x) is StringTensor:
        return StringTensor(elementwise_objects(operator.add, x.array, y.array))
    return ops.add(x, y)


@op("RealDiv")
def divide(x: Operand, y: Operand, name: str | None = None) -> Any:
    dtype = _dtype_of(x, y)
    if dtype.kind in "iu":
        wide = np.float32 if dtype.itemsize <= 2 else np.float64
        x, y = (value if isinstance(value, int) else ops.astype(value, wide) for value in (x, y))
    return ops.divide(x, y)


truediv = realdiv = divide


@op("AddN")
def add_n(inputs: AlikeList, name: str | None = None) -> Any:
    if not inputs:
        raise ValueError("add_n needs at least one tensor.")
    if not all(x.shape.is_compatible_with(inputs[0].shape) for x in inputs):
        raise ShapeError(f"add_n needs tensors of one shape, not {[ops.shape(x) for x in inputs]}.")
    return in_working_precision(lambda first: functools.reduce(ops.add, inputs[1:], first), inputs[0])


def accumulate_n(inputs: Any, shape: Any = None, tensor_dtype: Any = None, name: str | None = None) -> Any:
    return add_n(inputs, name=name)


@op("Mul", key="ScalarMul")
def _scaled(scalar: Operand, x: Operand, name: str | None = None) -> Any:
    return ops.multiply(scalar, x)


def scalar_mul(scalar: Any, x: Any, name: str | None = None) -> Any:
    return on_stored_values(lambda values: _scaled(scalar, values, name=name))(x)


@op("Complex")
def complex(real: Alike, imag: Alike, name: str | None = None) -> Any:
    dtype = np.result_type(real._spec.dtype, np.complex64)
    return ops.add(ops.astype(real, dtype), ops.multiply(ops.astype(imag, dtype), 1j))


def polyval(coeffs: Any, x: Any, name: str | None = None) -> Any:
    if len(coeffs) < 2:
        return convert_to_tensor(coeffs[0]) if len(coeffs) else zeros_like(x)
    return functools.reduce(lambda total, coefficient: add(multiply(total, x), coefficient), coeffs)


@op("InvertPermutation", result=lambda x: x)
def invert_permutation(x: Input, name: str | None = None) -> Any:
    order = np.argsort(peek(x))
    if not np.array_equal(peek(x)[order], np.arange(len(order))):
        raise ShapeError(f"invert_permutation needs each number from 0 to {len(order) - 1} once.")
    return from_array(order, x.dtype)
