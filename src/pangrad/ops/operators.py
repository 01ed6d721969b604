"""Python's operators on tensors of any dialect. Importing this module binds them to the base class."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from pangrad.core.tensor import BaseTensor
from pangrad.ops import arithmetic, products
from pangrad.ops.mutation import inplace

OPERANDS = (BaseTensor, int, float, complex, np.ndarray, np.generic, list, tuple)
BINARY: dict[str, Callable[..., BaseTensor]] = {
    "add": arithmetic.add,
    "sub": arithmetic.subtract,
    "mul": arithmetic.multiply,
    "truediv": arithmetic.divide,
    "floordiv": arithmetic.floor_divide,
    "mod": arithmetic.remainder,
    "pow": arithmetic.pow,
    "matmul": products.matmul,
    "and": arithmetic.bitwise_and,
    "or": arithmetic.bitwise_or,
    "xor": arithmetic.bitwise_xor,
    "lshift": arithmetic.bitwise_left_shift,
    "rshift": arithmetic.bitwise_right_shift,
}
COMPARISONS: dict[str, Callable[..., BaseTensor]] = {
    "lt": arithmetic.less,
    "le": arithmetic.less_equal,
    "gt": arithmetic.greater,
    "ge": arithmetic.greater_equal,
    "eq": arithmetic.equal,
    "ne": arithmetic.not_equal,
}
UNARY = {
    "neg": arithmetic.negative,
    "pos": arithmetic.positive,
    "abs": arithmetic.abs,
    "invert": arithmetic.bitwise_invert,
}


def _forward(function: Callable[..., BaseTensor]) -> Callable[..., BaseTensor]:
    return lambda self, other: function(self, other) if isinstance(other, OPERANDS) else NotImplemented


def _reflected(function: Callable[..., BaseTensor]) -> Callable[..., BaseTensor]:
    return lambda self, other: function(other, self) if isinstance(other, OPERANDS) else NotImplemented


def _augmented(function: Callable[..., BaseTensor]) -> Callable[..., BaseTensor]:
    return lambda self, other: inplace(function, self, other) if isinstance(other, OPERANDS) else NotImplemented


def bind_binary(cls: type, name: str, function: Callable[..., BaseTensor], *, in_place: bool = True) -> None:
    """Give `cls` an operator such as "add", with its reflected and augmented forms."""
    setattr(cls, f"__{name}__", _forward(function))
    setattr(cls, f"__r{name}__", _reflected(function))
    setattr(cls, f"__i{name}__", _augmented(function) if in_place else _forward(function))


for _name, _function in BINARY.items():
    bind_binary(BaseTensor, _name, _function, in_place=_name != "matmul")
for _name, _function in COMPARISONS.items():
    setattr(BaseTensor, f"__{_name}__", _forward(_function))
for _name, _function in UNARY.items():
    setattr(BaseTensor, f"__{_name}__", _function)
