"""Expressions over single elements, as vector instructions."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable

from pangrad.backends.cpu import target
from pangrad.backends.cpu.ir import Value, Variable
from pangrad.backends.cpu.kernels import transcendental, trigonometry
from pangrad.core import dtypes
from pangrad.core.dtypes import DType
from pangrad.ops import expr
from pangrad.ops.expr import Expr


def _add(a: Value, b: Value) -> Value:
    return a | b if a.dtype.kind == "b" else a + b


def _maximum(a: Value, b: Value) -> Value:
    return ((a > b) | a.is_nan()).select(a, b)


def _minimum(a: Value, b: Value) -> Value:
    return ((a < b) | a.is_nan()).select(a, b)


def _rounding(name: str) -> Callable[[Value], Value]:
    return lambda x: x.intrinsic(name) if x.dtype.kind == "f" else x


def _shift_left(x: Value, count: Value) -> Value:
    return (count.astype(dtypes.uint64) < 8 * x.dtype.itemsize).select(x << count, 0)


def _shift_right(x: Value, count: Value) -> Value:
    bits = 8 * x.dtype.itemsize
    return (count.astype(dtypes.uint64) < bits).select(x >> count, x >> bits - 1 if x.dtype.kind == "i" else 0)


def _fmod(a: Value, b: Value) -> Value:
    """For float32. In float64 it is exact while the quotient is short, and the C library takes the rare rest."""
    x, y = a.astype(dtypes.float64), b.astype(dtypes.float64)
    quotient = (x / y).intrinsic("trunc")
    result = Variable((x - quotient * y).astype(a.dtype).intrinsic("copysign", a))
    is_rare = (abs(quotient) >= 2**27) | abs(y).equals(math.inf)
    with a.f.when(is_rare.fold(operator.or_)):
        result.value = is_rare.select((x % y).astype(a.dtype), result.value)
    return result.value


def _has_other_sign(rest: Value, divisor: Value) -> Value:
    return ~rest.equals(0) & ((rest < 0) ^ (divisor < 0))


def _remainder(a: Value, b: Value) -> Value:
    rest = _fmod(a, b)
    return _has_other_sign(rest, b).select(rest + b, rest.equals(0).select(rest.intrinsic("copysign", b), rest))


def _floor_divide(a: Value, b: Value) -> Value:
    """As Python's, which agrees with the remainder."""
    rest = _fmod(a, b)
    near = (a - rest) / b
    near = _has_other_sign(rest, b).select(near - 1, near)
    whole = near.intrinsic("floor")
    whole = near.equals(0).select(near.intrinsic("copysign", a / b), (near - whole > 0.5).select(whole + 1, whole))
    return b.equals(0).select(a / b, whole)


OPERATIONS: dict[str, Callable[..., Value]] = {
    "add": _add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "negative": operator.neg,
    "abs": abs,
    "less": operator.lt,
    "less_equal": operator.le,
    "equal": Value.equals,
    "where": Value.select,
    "maximum": _maximum,
    "minimum": _minimum,
    "bitwise_and": operator.and_,
    "bitwise_or": operator.or_,
    "bitwise_xor": operator.xor,
    "bitwise_invert": operator.invert,
    "bitwise_left_shift": _shift_left,
    "bitwise_right_shift": _shift_right,
    "floor": _rounding("floor"),
    "ceil": _rounding("ceil"),
    "trunc": _rounding("trunc"),
    "rint": _rounding("rint"),
    "copysign": lambda a, b: a.intrinsic("copysign", b),
    "sqrt": lambda x: x.intrinsic("sqrt"),
    "exp": transcendental.exp,
    "expm1": transcendental.expm1,
    "log": transcendental.log,
    "log1p": transcendental.log1p,
    "tanh": transcendental.tanh,
    "sinh": transcendental.sinh,
    "cosh": transcendental.cosh,
    "sin": trigonometry.sin,
    "cos": trigonometry.cos,
    "tan": trigonometry.tan,
}
_FOR_FLOAT32: dict[str, Callable[..., Value]] = {
    "fmod": _fmod,
    "remainder": _remainder,
    "floor_divide": _floor_divide,
    "erf": transcendental.erf,
    "pow": transcendental.power,
    "log2": transcendental.log2,
    "log10": transcendental.log10,
    "asin": trigonometry.asin,
    "acos": trigonometry.acos,
    "atan": trigonometry.atan,
    "atan2": trigonometry.atan2,
    "hypot": trigonometry.hypot,
}
OPERATIONS |= _FOR_FLOAT32
# Rough cycles for a vector, where that is far from one.
_CYCLES = {"divide": 11, "sqrt": 19, "exp": 10, "expm1": 20, "log": 20, "log1p": 30, "tanh": 20, "erf": 14, "pow": 100}
_CYCLES |= dict.fromkeys(("log2", "log10", "sinh", "cosh", "tan", "asin", "acos", "hypot"), 40)
_CYCLES |= dict.fromkeys(("fmod", "remainder", "floor_divide"), 40)
_CYCLES |= dict.fromkeys(("sin", "cos", "atan", "atan2"), 20)


def has_kernels(dtype: DType) -> bool:
    if dtype == dtypes.float16:
        return target.current().name != "sse2"  # which would convert by calls to a library
    return dtype.kind in "biu" or dtype in (dtypes.float32, dtypes.float64, dtypes.bfloat16)


def can_generate(*roots: Expr) -> bool:
    def known(node: Expr) -> bool:
        if node.op in _FOR_FLOAT32:
            return dtypes.working(node.dtype) == dtypes.float32
        return has_kernels(node.dtype) and (node.op in OPERATIONS or node.op in ("input", "constant", "cast"))

    return all(map(known, expr.walk(roots)))


def cycles(roots: Iterable[Expr]) -> float:
    return sum(_CYCLES.get(node.op, 0.5) for node in expr.walk(roots))


def generate(node: Expr, arguments: list[Value]) -> Value:
    if node.op == "cast":
        return arguments[0].astype(node.dtype)
    value = OPERATIONS[node.op](*arguments)
    return value.rounded_to(node.dtype) if dtypes.is_narrow(node.dtype) and node.op != "where" else value
