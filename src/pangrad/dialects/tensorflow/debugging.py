"""`tf.debugging`, and `tf.print`."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from pangrad.dialects.tensorflow import math, nest
from pangrad.dialects.tensorflow._framework.op import Input, InputList, Opaque, op
from pangrad.dialects.tensorflow._framework.tensor import Operators
from pangrad.dialects.tensorflow._ops.arrays import rank
from pangrad.dialects.tensorflow.errors import InvalidArgumentError

__all__ = [
    "Assert", "assert_all_finite", "assert_equal", "assert_greater", "assert_greater_equal", "assert_less",
    "assert_less_equal", "assert_near", "assert_non_negative", "assert_none_equal", "assert_positive", "assert_rank",
    "check_numerics", "set_log_device_placement",
]  # fmt: skip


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


def print_values(
    *inputs: Any, output_stream: Any = None, summarize: int = 3, sep: str = " ", end: str = "\n", name: Any = None
) -> Any:
    leaves = nest.flatten(inputs)

    def write(tensors: list[Any]) -> None:
        texts = (_Shown(_text(x._peek(), summarize)) for x in tensors)
        shown = nest.pack_sequence_as(inputs, [next(texts) if isinstance(x, Operators) else x for x in leaves])
        print(*shown, sep=sep, end=end, file=output_stream or sys.stderr, flush=True)

    return _print([x for x in leaves if isinstance(x, Operators)], write, name=name)


@op("Assert", result=lambda *_: None, stateful=True)
def Assert(condition: Input, data: InputList, summarize: Any = None, name: str | None = None) -> None:
    if not condition._peek().all():
        raise InvalidArgumentError("assertion failed: " + " ".join(_text(x._peek(), summarize or 3) for x in data))


def _comparison(function: Callable[..., Any], sign: str) -> Callable[..., Any]:
    def check(x: Any, y: Any, message: Any = None, summarize: Any = None, name: Any = None) -> Any:
        return Assert(
            function(x, y), [f"{message or ''} Condition x {sign} y did not hold: x =", x, "y =", y], summarize
        )

    return check


assert_equal, assert_none_equal = _comparison(math.equal, "=="), _comparison(math.not_equal, "!=")
assert_less, assert_less_equal = _comparison(math.less, "<"), _comparison(math.less_equal, "<=")
assert_greater, assert_greater_equal = _comparison(math.greater, ">"), _comparison(math.greater_equal, ">=")


def assert_positive(x: Any, message: Any = None, summarize: Any = None, name: Any = None) -> Any:
    return assert_greater(x, 0, message, summarize)


def assert_non_negative(x: Any, message: Any = None, summarize: Any = None, name: Any = None) -> Any:
    return assert_greater_equal(x, 0, message, summarize)


def assert_rank(x: Any, rank_wanted: Any, message: Any = None, name: Any = None) -> Any:
    return assert_equal(rank(x), rank_wanted, message)


def assert_near(x: Any, y: Any, rtol: Any = None, atol: Any = None, message: Any = None, name: Any = None) -> Any:
    gap = math.abs(math.subtract(x, y))
    default = 10 * float(np.finfo(gap.dtype.numpy).eps)
    bound = (default if atol is None else atol) + (default if rtol is None else rtol) * math.abs(gap * 0 + y)
    return assert_less_equal(gap, bound, message or "x and y are not equal to tolerance.")


@op("CheckNumerics", result=lambda tensor, message: tensor, stateful=True)
def check_numerics(tensor: Input, message: str, name: str | None = None) -> Any:
    if not np.isfinite(tensor._peek()).all():
        raise InvalidArgumentError(
            f"{message} : Tensor had {'NaN' if np.isnan(tensor._peek()).any() else 'Inf'} values"
        )
    return tensor


assert_all_finite = check_numerics


def set_log_device_placement(enabled: bool) -> None:
    """Every op runs on the CPU, so there is no placement to log."""
