"""Expressions over single elements, as CUDA C."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from pangrad.core import dtypes
from pangrad.core.dtypes import DType, is_narrow
from pangrad.ops import expr
from pangrad.ops.expr import Expr

_INTEGERS = {1: "char", 2: "short", 4: "int", 8: "long long"}

# The C function for doubles; that for floats ends in f.
_FUNCTIONS = {
    name: name
    for name in (
        *("floor", "ceil", "trunc", "rint", "sqrt", "exp", "expm1", "log", "log1p", "log2", "log10", "erf", "pow"),
        *("sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh"),
        *("hypot", "fmod", "copysign", "nextafter"),
    )
} | {"abs": "fabs"}
_OF_ALL = {
    "less": "{0} < {1}",
    "less_equal": "{0} <= {1}",
    "equal": "{0} == {1}",
    "where": "{0} ? {1} : {2}",
    "maximum": "{0} > {1} || {0} != {0} ? {0} : {1}",
    "minimum": "{0} < {1} || {0} != {0} ? {0} : {1}",
    "conj": "{0}",
}
_OF_FLOATS = {
    "add": "{0} + {1}",
    "subtract": "{0} - {1}",
    "multiply": "{0} * {1}",
    "divide": "{0} / {1}",
    "negative": "-{0}",
    "signbit": "__double_as_longlong({0}) < 0",
    "remainder": "floored_remainder({0}, {1})",
    "floor_divide": "floored_quotient({0}, {1})",
}
# Unsigned arithmetic wraps, where signed would be undefined. Division is left to the reference, which raises on 0.
_OF_INTEGERS = {
    "add": "(u64){0} + (u64){1}",
    "subtract": "(u64){0} - (u64){1}",
    "multiply": "(u64){0} * (u64){1}",
    "negative": "0 - (u64){0}",
    "abs": "{0} > 0 ? (u64){0} : {signed} ? 0 - (u64){0} : 0",
    "bitwise_and": "{0} & {1}",
    "bitwise_or": "{0} | {1}",
    "bitwise_xor": "{0} ^ {1}",
    "bitwise_invert": "~{0}",
    "bitwise_left_shift": "(u64){1} < {bits} ? (u64){0} << {1} : 0",
    "bitwise_right_shift": "(u64){1} < {bits} ? {0} >> {1} : {0} >> ({bits} - 1) >> 1",
    **dict.fromkeys(("floor", "ceil", "trunc", "rint"), "{0}"),
}


def has_kernels(dtype: DType) -> bool:
    return dtype.kind != "c"


def value_type(dtype: DType) -> str:
    if dtypes.is_floating(dtype):
        return "double" if dtype.itemsize == 8 else "float"
    if dtype.kind == "b":
        return "bool"
    return f"{'signed' if dtype.kind == 'i' else 'unsigned'} {_INTEGERS[dtype.itemsize]}"


def stored_type(dtype: DType) -> str:
    return "unsigned short" if is_narrow(dtype) else "unsigned char" if dtype.kind == "b" else value_type(dtype)


def loaded(place: str, dtype: DType) -> str:
    return f"from_{dtype}({place})" if is_narrow(dtype) else f"({place} != 0)" if dtype.kind == "b" else place


def stored(value: str, dtype: DType) -> str:
    return f"to_{dtype}({value})" if is_narrow(dtype) else value


def constant(number: float, dtype: DType) -> str:
    """By its bits, since C has no literal for infinity or NaN."""
    if not dtypes.is_floating(dtype):
        return f"({value_type(dtype)}){int(number) % 2**64}ULL"
    if dtype.itemsize == 8:
        return f"__longlong_as_double((i64){np.float64(number).view(np.uint64):#x}ULL)"
    return f"__uint_as_float({np.float32(number).view(np.uint32):#x}U)"


def _template(op: str, dtype: DType) -> str | None:
    if op in _OF_ALL:
        return _OF_ALL[op]
    if not dtypes.is_floating(dtype):
        return "!{0}" if (op, dtype.kind) == ("bitwise_invert", "b") else _OF_INTEGERS.get(op)
    return f"{_FUNCTIONS[op]}{'' if dtype.itemsize == 8 else 'f'}({{all}})" if op in _FUNCTIONS else _OF_FLOATS.get(op)


@lru_cache(maxsize=1 << 12)
def can_generate(*roots: Expr) -> bool:
    def known(node: Expr) -> bool:
        return node.op in ("input", "constant", "cast") or _template(node.op, node.args[-1].dtype) is not None

    return all(has_kernels(node.dtype) and known(node) for node in expr.walk(roots))


def operation(op: str, dtype: DType, arguments: Sequence[str]) -> str:
    """An op on variables of the type `dtype`. The result is still to be converted to its own type."""
    template = _template(op, dtype) or ""
    return template.format(*arguments, all=", ".join(arguments), bits=8 * dtype.itemsize, signed=int(dtype.kind == "i"))


def computed(node: Expr, arguments: Sequence[str]) -> str:
    """The value of an expression other than an input, given its arguments' variables."""
    dtype = node.dtype
    if node.op == "constant":
        return constant(node.value, dtype)
    if node.op != "cast":
        value = operation(node.op, node.args[-1].dtype, arguments)
    elif dtypes.is_floating(node.args[0].dtype) and dtypes.is_integer(dtype) and dtype != dtypes.uint64:
        value = f"(i64){arguments[0]}"  # through a wide type, so that narrow ones wrap as NumPy's do
    else:
        value = arguments[0]
    value = f"({value_type(dtype)})({value})"
    return loaded(stored(value, dtype), dtype) if is_narrow(dtype) else value
