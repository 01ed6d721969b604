"""Printing tensors, and checks of their values."""

from __future__ import annotations

import sys
from typing import Any, TextIO

import numpy as np

from pangrad.core.trees import Tree
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework.annotations import Float, Int, TensorLike
from pangrad.dialects.tensorflow._framework.op import Input, InputList, Opaque, op, public
from pangrad.dialects.tensorflow._framework.symbolic import Operation
from pangrad.dialects.tensorflow._framework.tensor import Operators, Tensor
from pangrad.dialects.tensorflow._ops import arithmetic, logic, unary
from pangrad.dialects.tensorflow._ops.arrays import rank as rank_of
from pangrad.dialects.tensorflow.errors import InvalidArgumentError


def _text(array: np.ndarray, edge: int, depth: int = 0) -> str:
    if array.ndim == 0:
        item = array.item()
        if isinstance(item, bytes):
            return f'"{item.decode(errors="replace")}"' if depth else item.decode(errors="replace")
        return _number(array)
    long = 0 <= edge < len(array) / 2
    places = [*range(edge), None, *range(len(array) - edge, len(array))] if long else range(len(array))
    gap = " " if array.ndim == 1 else "\n" * (array.ndim - 1) + " " * (depth + 1)
    return (
        "[" + gap.join("..." if place is None else _text(array[place, ...], edge, depth + 1) for place in places) + "]"
    )


def _number(array: np.ndarray) -> str:
    """The short form of a float if that reads back as the same value, and else the long one."""
    if array.dtype.kind in "biu":
        return str(int(array))
    short, long = (15, 17) if array.dtype == np.float64 else (6, 9)
    text = f"{array.item():.{short}g}"
    return text if array.dtype.type(text) == array else f"{array.item():.{long}g}"


class _Shown(str):
    __repr__ = str.__str__


@op("PrintV2", result=lambda *_: None, stateful=True)
def _print(tensors: InputList, write: Opaque, name: str | None = None) -> None:
    write(tensors)


@public(name="print")
def print_values(
    *inputs: Tree,
    output_stream: TextIO | None = None,
    summarize: int = 3,
    sep: str = " ",
    end: str = "\n",
    name: str | None = None,
) -> Operation | None:
    """Print values when they are computed, in a graph too: `summarize` at each end of each axis, on stderr."""
    leaves = nest.flatten(inputs)

    def write(tensors: list[Any]) -> None:
        texts = (_Shown(_text(x._peek(), summarize)) for x in tensors)
        shown = nest.pack_sequence_as(inputs, [next(texts) if isinstance(x, Operators) else x for x in leaves])
        print(*shown, sep=sep, end=end, file=output_stream or sys.stderr, flush=True)

    return _print([x for x in leaves if isinstance(x, Operators)], write, name=name)


@op("Assert", result=lambda *_: None, stateful=True)
def Assert(condition: Input, data: InputList, summarize: Int = None, name: str | None = None) -> Operation | None:
    """Raise InvalidArgumentError, showing `data`, unless the condition holds."""
    if not condition._peek().all():
        raise InvalidArgumentError("assertion failed: " + " ".join(_text(x._peek(), summarize or 3) for x in data))
    return None


@op("CheckNumerics", result=lambda tensor, message: tensor, stateful=True)
def check_numerics(tensor: Input, message: str, name: str | None = None) -> Tensor:
    """The tensor itself. Raises InvalidArgumentError with `message` if it holds a NaN or an infinity."""
    if not np.isfinite(tensor._peek()).all():
        raise InvalidArgumentError(
            f"{message} : Tensor had {'NaN' if np.isnan(tensor._peek()).any() else 'Inf'} values"
        )
    return tensor


@public(hints=("enabled",))
def set_log_device_placement(enabled: bool) -> None:
    """Accepted, but nothing is logged."""


def _check(
    holds: Tensor, sign: str, x: TensorLike, y: TensorLike, message: str | None, summarize: int | None, name: str | None
) -> Operation | None:
    return Assert(holds, [f"{message or ''} Condition x {sign} y did not hold: x =", x, "y =", y], summarize, name)


@public
def assert_equal(
    x: TensorLike, y: TensorLike, message: str | None = None, summarize: int | None = None, name: str | None = None
) -> Operation | None:
    """Raise InvalidArgumentError unless `x == y` everywhere."""
    return _check(logic.equal(x, y), "==", x, y, message, summarize, name)


@public
def assert_none_equal(
    x: TensorLike, y: TensorLike, summarize: int | None = None, message: str | None = None, name: str | None = None
) -> Operation | None:
    """Raise InvalidArgumentError unless `x != y` everywhere."""
    return _check(logic.not_equal(x, y), "!=", x, y, message, summarize, name)


@public
def assert_less(
    x: TensorLike, y: TensorLike, message: str | None = None, summarize: int | None = None, name: str | None = None
) -> Operation | None:
    """Raise InvalidArgumentError unless `x < y` everywhere."""
    return _check(logic.less(x, y), "<", x, y, message, summarize, name)


@public
def assert_less_equal(
    x: TensorLike, y: TensorLike, message: str | None = None, summarize: int | None = None, name: str | None = None
) -> Operation | None:
    """Raise InvalidArgumentError unless `x <= y` everywhere."""
    return _check(logic.less_equal(x, y), "<=", x, y, message, summarize, name)


@public
def assert_greater(
    x: TensorLike, y: TensorLike, message: str | None = None, summarize: int | None = None, name: str | None = None
) -> Operation | None:
    """Raise InvalidArgumentError unless `x > y` everywhere."""
    return _check(logic.greater(x, y), ">", x, y, message, summarize, name)


@public
def assert_greater_equal(
    x: TensorLike, y: TensorLike, message: str | None = None, summarize: int | None = None, name: str | None = None
) -> Operation | None:
    """Raise InvalidArgumentError unless `x >= y` everywhere."""
    return _check(logic.greater_equal(x, y), ">=", x, y, message, summarize, name)


@public
def assert_positive(
    x: TensorLike, message: str | None = None, summarize: int | None = None, name: str | None = None
) -> Operation | None:
    """Raise InvalidArgumentError unless every element is above 0."""
    return assert_greater(x, 0, message, summarize, name)


@public
def assert_non_negative(
    x: TensorLike, message: str | None = None, summarize: int | None = None, name: str | None = None
) -> Operation | None:
    """Raise InvalidArgumentError unless every element is 0 or more."""
    return assert_greater_equal(x, 0, message, summarize, name)


@public
def assert_rank(
    x: TensorLike, rank: TensorLike, message: str | None = None, name: str | None = None
) -> Operation | None:
    """Raise InvalidArgumentError unless `x` has that many axes."""
    return assert_equal(rank_of(x), rank, message, name=name)


@public
def assert_near(
    x: TensorLike, y: TensorLike, rtol: Float = None, atol: Float = None, message: str | None = None,
    summarize: int | None = None, name: str | None = None,
) -> Operation | None:  # fmt: skip
    """Raise InvalidArgumentError unless `x` lies within `atol + rtol * abs(y)` of `y`. Each is 10 epsilons if None."""
    gap = unary.abs(arithmetic.subtract(x, y))
    default = 10 * float(np.finfo(gap.dtype.numpy).eps)
    bound = (default if atol is None else atol) + (default if rtol is None else rtol) * unary.abs(gap * 0 + y)
    return assert_less_equal(gap, bound, message or "x and y are not equal to tolerance.", summarize, name)


@public
def assert_all_finite(x: TensorLike, message: str, name: str | None = None) -> Tensor:
    """The same as `check_numerics`."""
    return check_numerics(x, message, name)
