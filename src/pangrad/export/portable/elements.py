"""Element-wise formulas in ONNX, one scalar op at a time."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from pangrad.core import dtypes
from pangrad.export.portable import fusable
from pangrad.export.portable.graph import Graph, Inexpressible, Named, Node, Wire, rule, same
from pangrad.ops import expr
from pangrad.ops.expr import Expr
from pangrad.ops.formulas import Elementwise

_DIRECT = {
    "add": "Add", "subtract": "Sub", "multiply": "Mul", "divide": "Div", "pow": "Pow", "negative": "Neg", "abs": "Abs",
    "less": "Less", "less_equal": "LessOrEqual", "equal": "Equal", "maximum": "Max", "minimum": "Min", "where": "Where",
    "bitwise_and": "BitwiseAnd", "bitwise_or": "BitwiseOr", "bitwise_xor": "BitwiseXor", "bitwise_invert": "BitwiseNot",
}  # fmt: skip
_ON_FLOATS = {
    "floor": "Floor", "ceil": "Ceil", "rint": "Round", "sqrt": "Sqrt", "exp": "Exp", "log": "Log", "sin": "Sin",
    "cos": "Cos", "tan": "Tan", "asin": "Asin", "acos": "Acos", "atan": "Atan", "sinh": "Sinh", "cosh": "Cosh",
    "tanh": "Tanh", "asinh": "Asinh", "acosh": "Acosh", "atanh": "Atanh", "erf": "Erf", "sign": "Sign", "relu": "Relu",
    "sigmoid": "Sigmoid", "softplus": "Softplus",
}  # fmt: skip
_ON_BOOLEANS = {
    "bitwise_and": "And", "multiply": "And", "minimum": "And", "bitwise_or": "Or", "add": "Or", "maximum": "Or",
    "bitwise_xor": "Xor", "bitwise_invert": "Not",
}  # fmt: skip


def _is_float(x: Expr) -> bool:
    return dtypes.is_floating(x.dtype)


def _floor_divide(a: Expr, b: Expr) -> Expr:
    """Not `floor(a / b)`, whose quotient may round up to a whole number, as 1 / 0.1 does."""
    quotient = (a - expr.remainder(a, b)) / b
    if not _is_float(a):
        return quotient
    is_finite = (abs(b) > 0) & (abs(b) < math.inf)
    return expr.where(
        is_finite, expr.rint(quotient), expr.where(expr.equal(b, 0), a / b, -expr.cast(a * b < 0, a.dtype))
    )


def _remainder(a: Expr, b: Expr) -> Expr:
    rest = expr.fmod(a, b)
    return expr.where(~expr.equal(rest, 0) & ((rest < 0) ^ (b < 0)), rest + b, rest)


def _expm1(x: Expr) -> Expr:
    return expr.where(abs(x) < 1, expr.tanh(x / 2) * (expr.exp(x) + 1), expr.exp(x) - 1)


def _log1p(x: Expr) -> Expr:
    """Near 0, the quotient undoes the rounding of 1 + x."""
    rounded = 1 + x
    near = expr.where(expr.equal(rounded, 1), x, expr.log(rounded) * x / (rounded - 1))
    return expr.where(abs(x) < 1, near, expr.log(rounded))


# The ops that ONNX lacks, in terms of others.
REWRITES: dict[str, Callable[..., Expr]] = {
    "expm1": _expm1,
    "log1p": _log1p,
    "log2": lambda x: expr.log(x) / math.log(2),
    "log10": lambda x: expr.log(x) / math.log(10),
    "hypot": lambda a, b: expr.sqrt(a * a + b * b),
    "trunc": lambda x: expr.where(x < 0, expr.ceil(x), expr.floor(x)) if _is_float(x) else x,
    "floor_divide": _floor_divide,
    "remainder": _remainder,
    **dict.fromkeys(("floor", "ceil", "rint"), lambda x: x),  # reached by integers only
}


class _Translation:
    def __init__(self, graph: Graph, operands: tuple[Any, ...]) -> None:
        self.graph, self.operands = graph, operands
        self._done: dict[Expr, Named] = {}

    def of(self, x: Expr) -> Named:
        """A name, or an array if the value is known."""
        if x not in self._done:
            self._done[x] = self._translate(x)
        return self._done[x]

    def _translate(self, x: Expr) -> Named:
        if x.op == "constant":
            return np.array(x.value, x.dtype)
        if x.op == "input":
            operand = self.operands[x.value]
            return operand.name if isinstance(operand, Wire) else self.graph.number(operand, x.dtype)
        args = [self.of(arg) for arg in x.args]
        if all(isinstance(arg, np.ndarray) for arg in args):
            inputs = tuple(expr.input_of(place, arg.dtype) for place, arg in enumerate(x.args))
            with np.errstate(all="ignore"):
                return expr.evaluate(expr.expand([expr.make(x.op, inputs, x.dtype)]), args)[0]
        if x.op == "cast":
            return self.graph.cast(args[0], x.dtype)
        if x.args[-1].dtype == dtypes.bool and x.op != "equal":
            return self._on_booleans(x, args)
        if x.op == "fmod" or (x.op == "remainder" and not _is_float(x)):
            return self.graph.op("Mod", *args, fmod=int(x.op == "fmod"))
        if kind := _DIRECT.get(x.op) or (_is_float(x) and _ON_FLOATS.get(x.op)):
            return self.graph.op(kind, *args)
        if rewrite := REWRITES.get(x.op) or expr.OPS[x.op].body:
            return self.of(rewrite(*x.args))
        raise Inexpressible(f"ONNX has no {x.op}.")

    def _on_booleans(self, x: Expr, args: list[Named]) -> Named:
        if x.op in _ON_BOOLEANS:
            return self.graph.op(_ON_BOOLEANS[x.op], *args)
        if x.op == "where":
            return self.of((x.args[0] & x.args[1]) | (~x.args[0] & x.args[2]))
        return self.of(expr.cast(expr.call(x.op, *(expr.cast(arg, dtypes.int32) for arg in x.args)), x.dtype))


@rule(Elementwise)
def _elementwise(graph: Graph, node: Node, *operands: Any) -> str:
    if node.op.name == "rescale" and (fused := _batch_normalization(graph, *operands)):
        return fused
    root = same([op.root for op in node.ops], "formula")
    if standard := fusable.activation(graph, node.op.name, operands[0], operands[1:]):
        return standard
    name = graph.name_of(_Translation(graph, operands).of(root))
    used = {x.value for x in expr.inputs_of([root])}
    if any(isinstance(x, Wire) and place not in used for place, x in enumerate(operands)):
        return graph.op("Expand", name, graph.sizes(node.results[0].shapes))
    return name


def _batch_normalization(graph: Graph, x: Wire, *statistics: Any) -> str | None:
    """`(x - mean) * gain + shift` along axis 1, in the form that runtimes fold into the convolution before it."""
    if len(statistics) != 3 or not all(isinstance(each, Wire) and each.constant is not None for each in statistics):
        return None
    if any(each.rank != x.rank - 1 or each.dtype != x.dtype for each in statistics):
        return None
    mean, gain, shift = (each.constant.ravel() for each in statistics)
    return graph.op("BatchNormalization", x, gain, shift, mean, np.ones_like(gain), epsilon=0.0)
