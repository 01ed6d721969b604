"""Functions that act on each element: finding the engine's formula for one, and writing that in TensorFlow's ops."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pangrad.core.errors import PangradError
from pangrad.core.host import from_host
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.tensor import EagerTensor
from pangrad.dialects.tensorflow._graphdef.builder import Builder, Unwritable, Wire
from pangrad.dialects.tensorflow.errors import OpError
from pangrad.export.portable.elements import REWRITES
from pangrad.graph.tracing import Traversal, Value, trace
from pangrad.ops import expr
from pangrad.ops.expr import Expr
from pangrad.ops.formulas import Elementwise
from pangrad.ops.handles import Copy
from pangrad.ops.views import Broadcast, Reshape

REFUSALS = (
    PangradError,
    OpError,
    ValueError,
    TypeError,
    IndexError,
    AttributeError,
)  # of an op, to inputs that were made up

_ON_NUMBERS = {
    "add": "AddV2", "subtract": "Sub", "multiply": "Mul", "pow": "Pow", "negative": "Neg", "abs": "Abs",
    "less": "Less", "less_equal": "LessEqual", "equal": "Equal", "maximum": "Maximum", "minimum": "Minimum",
    "where": "SelectV2", "floor_divide": "FloorDiv", "remainder": "FloorMod", "fmod": "TruncateMod", "sign": "Sign",
    "bitwise_and": "BitwiseAnd", "bitwise_or": "BitwiseOr", "bitwise_xor": "BitwiseXor", "bitwise_invert": "Invert",
    "bitwise_left_shift": "LeftShift", "bitwise_right_shift": "RightShift", "stop_gradient": "StopGradient",
}  # fmt: skip
_ON_FLOATS = {
    "divide": "RealDiv", "floor": "Floor", "ceil": "Ceil", "rint": "Rint", "sqrt": "Sqrt", "exp": "Exp",
    "expm1": "Expm1", "log": "Log", "log1p": "Log1p", "sin": "Sin", "cos": "Cos", "tan": "Tan", "asin": "Asin",
    "acos": "Acos", "atan": "Atan", "atan2": "Atan2", "sinh": "Sinh", "cosh": "Cosh", "tanh": "Tanh",
    "asinh": "Asinh", "acosh": "Acosh", "atanh": "Atanh", "erf": "Erf", "erfc": "Erfc", "relu": "Relu",
    "sigmoid": "Sigmoid", "softplus": "Softplus", "gammaln": "Lgamma", "digamma": "Digamma", "conj": "Conj",
}  # fmt: skip
_ON_BOOLEANS = {
    "bitwise_and": "LogicalAnd", "multiply": "LogicalAnd", "minimum": "LogicalAnd", "bitwise_or": "LogicalOr",
    "add": "LogicalOr", "maximum": "LogicalOr", "bitwise_xor": "NotEqual", "bitwise_invert": "LogicalNot",
    "equal": "Equal", "where": "SelectV2",
}  # fmt: skip
_REWRITES: dict[str, Callable[..., Expr]] = REWRITES | {
    "signbit": lambda x: (x < 0) | (expr.equal(x, 0) & (1 / x < 0)) if x.dtype.kind == "f" else x < 0,
    "copysign": lambda a, b: expr.where(expr.call("signbit", b), -abs(a), abs(a)),
}


def example(shape: Sequence[int], dtype: dtypes.DType) -> Any:
    """Values that most ops take: ids of 0, and floats between 0 and 1."""
    values = np.random.default_rng(0).uniform(0.25, 0.75, shape) if dtype.is_floating else np.zeros(shape)
    return from_host(values.astype(dtype.numpy), cls=EagerTensor)


def formulas_of(function: Callable[..., object], inputs: Sequence[Wire]) -> list[Expr] | None:
    """A formula for each tensor that the function gives, if it gives the same ones at two sizes."""
    if any(x.dtype.numpy.hasobject for x in inputs):
        return None
    found = []
    for size in (2, 3):
        shapes = [(size,) * size if x.shape is None else [1 if each == 1 else size for each in x.shape] for x in inputs]
        tensors = [example(shape, x.dtype) for shape, x in zip(shapes, inputs, strict=True)]
        if any(x.dtype.is_integer for x in inputs):  # which may be divisors
            tensors = [x + 1 if x.dtype.is_integer else x for x in tensors]
        try:
            with np.errstate(all="ignore"):
                found.append(_composed(trace(function, tensors)))
        except REFUSALS:
            return None
    return found[0] if found[0] is not None and found[0] == found[1] else None


def _composed(traced: Traversal) -> list[Expr] | None:
    known = {value: expr.input_of(place, value.dtype) for place, value in enumerate(traced.inputs)}

    def term(x: Any, dtype: Any) -> Expr | None:
        if not isinstance(x, Value):
            return expr.cast(x, dtype)
        if x not in known and not x.from_input and not x.shape:
            return expr.cast(x.array.item(), x.dtype)
        return known.get(x)

    for step in traced.steps:
        result = step.results[0]
        if type(step.op) is Elementwise:
            terms = {x: term(step.operands[x.value], x.dtype) for x in expr.inputs_of([step.op.root])}
            if all(each is not None for each in terms.values()):
                known[result] = expr.substitute([step.op.root], terms)[0]  # type: ignore[arg-type]
        elif type(step.op) in (Copy, Reshape, Broadcast):
            source = step.operands[0]
            if source in known and source.shape == result.shape:
                known[result] = known[source]
    for value in traced.outputs:
        if value not in known:
            return None
        used = [traced.inputs[x.value].shape for x in expr.inputs_of([known[value]])]
        if np.broadcast_shapes(*used) != value.shape:
            return None
    return [known[value] for value in traced.outputs]


def written(out: Builder, roots: Sequence[Expr], inputs: Sequence[Wire]) -> list[Wire]:
    done: dict[Expr, Wire] = {}

    def of(x: Expr) -> Wire:
        for each in expr.walk([x]):
            if each not in done:
                done[each] = translate(each)
        return done[x]

    def translate(x: Expr) -> Wire:
        dtype, args = dtypes.as_dtype(x.dtype), [done[arg] for arg in x.args]
        if x.op in ("input", "constant", "cast"):
            return out.tensor(inputs[x.value] if x.op == "input" else args[0] if args else x.value, dtype)
        if args[-1].dtype is dtypes.bool:
            if x.op not in _ON_BOOLEANS:
                return of(expr.cast(expr.call(x.op, *(expr.cast(arg, np.dtype("int32")) for arg in x.args)), x.dtype))
            kind = _ON_BOOLEANS[x.op]
        else:
            kind = _ON_NUMBERS.get(x.op) or ("" if args[-1].dtype.is_integer else _ON_FLOATS.get(x.op, ""))
        if kind:
            result: Wire = out.op(kind, *args)
            return result
        if x.op == "divide":  # of integers, where nothing is left over
            return args[0] // args[1]
        if rewrite := _REWRITES.get(x.op) or expr.OPS[x.op].body:
            return of(rewrite(*x.args))
        raise Unwritable(f"it needs the function {x.op}.")

    return [of(root) for root in roots]


def element_count(out: Builder, x: Wire) -> int | Wire:
    known = x.shape is not None and None not in x.shape
    return math.prod(x.sizes) if known else out.op("Size", x, out_type=dtypes.int32)
