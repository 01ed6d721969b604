"""Python's operators on tensors and variables. Importing this module binds them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from pangrad.dialects.tensorflow._framework.annotations import TensorLike
from pangrad.dialects.tensorflow._framework.context import Behavior
from pangrad.dialects.tensorflow._framework.tensor import Operators, Tensor, from_array
from pangrad.dialects.tensorflow._ops import arithmetic, linalg, logic, unary
from pangrad.dialects.tensorflow._ops.indexing import getitem
from pangrad.dialects.tensorflow.errors import InvalidArgumentError


def equality(function: Callable[..., Tensor], if_identical: bool) -> Callable[[Operators, object], Tensor | bool]:
    def compare(self: Operators, other: object) -> Tensor | bool:
        if other is None or not Behavior.tensor_equality:
            return (self is other) == if_identical
        try:
            return function(self, other)
        except InvalidArgumentError as error:
            if "broadcast" not in str(error):
                raise
            return from_array(not if_identical)

    return compare


def _forms(function: Callable[..., Tensor], name: str) -> tuple[Callable[..., Tensor], ...]:
    """The operator, its augmented form, which must hide the engine's that writes in place, and its reflected form."""

    def forward(self: TensorLike, other: TensorLike) -> Tensor:
        return function(self, other, name)

    return forward, forward, lambda self, other: function(other, self, name)


def _matmul(a: TensorLike, b: TensorLike, name: str) -> Tensor:
    return linalg.matmul(a, b, name=name)


def bind_operators(cls: Any, indexing: bool = True) -> None:
    """Give arithmetic, comparisons and indexing to a class whose instances the ops accept."""
    cls.__add__, cls.__iadd__, cls.__radd__ = _forms(arithmetic.add, "add")
    cls.__sub__, cls.__isub__, cls.__rsub__ = _forms(arithmetic.subtract, "sub")
    cls.__mul__, cls.__imul__, cls.__rmul__ = _forms(arithmetic.multiply, "mul")
    cls.__truediv__, cls.__itruediv__, cls.__rtruediv__ = _forms(arithmetic.truediv, "truediv")
    cls.__floordiv__, cls.__ifloordiv__, cls.__rfloordiv__ = _forms(arithmetic.floordiv, "floordiv")
    cls.__mod__, cls.__imod__, cls.__rmod__ = _forms(arithmetic.floormod, "mod")
    cls.__pow__, cls.__ipow__, cls.__rpow__ = _forms(arithmetic.pow, "pow")
    cls.__matmul__, cls.__imatmul__, cls.__rmatmul__ = _forms(_matmul, "matmul")
    cls.__and__, cls.__iand__, cls.__rand__ = _forms(logic.bitwise_and, "and")
    cls.__or__, cls.__ior__, cls.__ror__ = _forms(logic.bitwise_or, "or")
    cls.__xor__, cls.__ixor__, cls.__rxor__ = _forms(logic.bitwise_xor, "xor")
    cls.__lt__, cls.__le__, cls.__gt__, cls.__ge__ = logic.less, logic.less_equal, logic.greater, logic.greater_equal
    cls.__neg__, cls.__abs__, cls.__invert__ = unary.negative, unary.abs, logic.invert
    if indexing:
        cls.__getitem__ = getitem


def bind_equality(cls: Any) -> None:
    cls.__eq__, cls.__ne__ = equality(logic.equal, True), equality(logic.not_equal, False)


bind_operators(Operators)
bind_equality(Operators)
