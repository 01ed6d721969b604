"""Python's operators on tensors and variables. Importing this module binds them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from pangrad.dialects.tensorflow import bitwise, linalg, math
from pangrad.dialects.tensorflow._framework.context import Behavior
from pangrad.dialects.tensorflow._framework.tensor import Operators, from_array
from pangrad.dialects.tensorflow._ops.indexing import getitem
from pangrad.dialects.tensorflow.errors import InvalidArgumentError

BINARY = {
    "add": math.add,
    "sub": math.subtract,
    "mul": math.multiply,
    "truediv": math.truediv,
    "floordiv": math.floordiv,
    "mod": math.mod,
    "pow": math.pow,
    "matmul": lambda a, b, name: linalg.matmul(a, b, name=name),
    "and": bitwise.bitwise_and,
    "or": bitwise.bitwise_or,
    "xor": bitwise.bitwise_xor,
}
COMPARISONS = {"lt": math.less, "le": math.less_equal, "gt": math.greater, "ge": math.greater_equal}
UNARY = {"neg": math.negative, "abs": math.abs, "invert": bitwise.invert}


def equality(function: Callable[..., Any], if_identical: bool) -> Callable[..., Any]:
    def compare(self: Any, other: Any) -> Any:
        if other is None or not Behavior.tensor_equality:
            return (self is other) == if_identical
        try:
            return function(self, other)
        except InvalidArgumentError as error:
            if "broadcast" not in str(error):
                raise
            return from_array(not if_identical)

    return compare


def bind_operators(cls: type, indexing: bool = True) -> None:
    """Give arithmetic, comparisons and indexing to a class whose instances the ops accept."""
    for name, function in BINARY.items():
        forward = _method(function, name, reflected=False)
        setattr(cls, f"__{name}__", forward)
        setattr(cls, f"__i{name}__", forward)  # hides the engine's, which writes in place
        setattr(cls, f"__r{name}__", _method(function, name, reflected=True))
    for name, function in (COMPARISONS | UNARY | ({"getitem": getitem} if indexing else {})).items():
        setattr(cls, f"__{name}__", function)


def _method(function: Callable[..., Any], name: str, reflected: bool) -> Callable[..., Any]:
    if reflected:
        return lambda self, other: function(other, self, name)
    return lambda self, other: function(self, other, name)


bind_operators(Operators)
Operators.__eq__ = equality(math.equal, True)  # type: ignore[method-assign]
Operators.__ne__ = equality(math.not_equal, False)  # type: ignore[method-assign]
