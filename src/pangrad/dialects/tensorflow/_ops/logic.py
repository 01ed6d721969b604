"""Comparisons, and ops on booleans and on bits."""

from __future__ import annotations

from pangrad import ops
from pangrad.core.errors import DTypeError
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.annotations import Input, Operand
from pangrad.dialects.tensorflow._framework.op import op
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._ops.unary import numbers


def _booleans(x: Operand) -> Operand:
    if getattr(x, "dtype", None) is not dtypes.bool:
        raise DTypeError("A logical op takes booleans. Compare or cast the values first.")
    return x


def _within_width(x: Operand, y: Operand) -> Operand:
    """A shift is limited to the bits that there are."""
    most = 8 * ops.dtype(y if isinstance(x, int) else x).itemsize - 1
    return min(max(y, 0), most) if isinstance(y, int) else ops.clip(y, 0, most)


@op("Equal", elementwise=True, moves=True)
def equal(x: Operand, y: Operand, name: str | None = None) -> Tensor:
    """`x == y`, element by element."""
    return ops.equal(x, y)


@op("NotEqual", elementwise=True, moves=True)
def not_equal(x: Operand, y: Operand, name: str | None = None) -> Tensor:
    """`x != y`, element by element."""
    return ops.not_equal(x, y)


@op("Less", elementwise=True)
def less(x: Operand, y: Operand, name: str | None = None) -> Tensor:
    """`x < y`, element by element."""
    return ops.less(numbers(x), y)


@op("LessEqual", elementwise=True)
def less_equal(x: Operand, y: Operand, name: str | None = None) -> Tensor:
    """`x <= y`, element by element."""
    return ops.less_equal(numbers(x), y)


@op("Greater", elementwise=True)
def greater(x: Operand, y: Operand, name: str | None = None) -> Tensor:
    """`x > y`, element by element."""
    return ops.greater(numbers(x), y)


@op("GreaterEqual", elementwise=True)
def greater_equal(x: Operand, y: Operand, name: str | None = None) -> Tensor:
    """`x >= y`, element by element."""
    return ops.greater_equal(numbers(x), y)


@op("LogicalAnd", elementwise=True)
def logical_and(x: Operand, y: Operand, name: str | None = None) -> Tensor:
    """For each pair of booleans, whether both are true."""
    return ops.logical_and(_booleans(x), y)


@op("LogicalOr", elementwise=True)
def logical_or(x: Operand, y: Operand, name: str | None = None) -> Tensor:
    """For each pair of booleans, whether either is true."""
    return ops.logical_or(_booleans(x), y)


@op("LogicalXor", elementwise=True)
def logical_xor(x: Operand, y: Operand, name: str | None = "LogicalXor") -> Tensor:
    """For each pair of booleans, whether just one is true."""
    return ops.logical_xor(_booleans(x), y)


@op("LogicalNot", elementwise=True)
def logical_not(x: Input, name: str | None = None) -> Tensor:
    """The opposite of each boolean."""
    return ops.logical_not(_booleans(x))


@op("BitwiseAnd", elementwise=True)
def bitwise_and(x: Operand, y: Operand, name: str | None = None) -> Tensor:
    """The bits that are set in both of each pair."""
    return ops.bitwise_and(numbers(x), y)


@op("BitwiseOr", elementwise=True)
def bitwise_or(x: Operand, y: Operand, name: str | None = None) -> Tensor:
    """The bits that are set in either of each pair."""
    return ops.bitwise_or(numbers(x), y)


@op("BitwiseXor", elementwise=True)
def bitwise_xor(x: Operand, y: Operand, name: str | None = None) -> Tensor:
    """The bits that are set in just one of each pair."""
    return ops.bitwise_xor(numbers(x), y)


@op("Invert", elementwise=True)
def invert(x: Input, name: str | None = None) -> Tensor:
    """With every bit flipped."""
    return ops.bitwise_invert(numbers(x))


@op("LeftShift", elementwise=True)
def left_shift(x: Operand, y: Operand, name: str | None = None) -> Tensor:
    """The bits of `x`, moved `y` places to the left."""
    return ops.bitwise_left_shift(numbers(x), _within_width(x, y))


@op("RightShift", elementwise=True)
def right_shift(x: Operand, y: Operand, name: str | None = None) -> Tensor:
    """The bits of `x`, moved `y` places to the right."""
    return ops.bitwise_right_shift(numbers(x), _within_width(x, y))
