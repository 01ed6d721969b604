"""Printing tensors, and checks of their values."""

from __future__ import annotations

import sys
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TextIO, TypeAlias

import numpy as np

from pangrad.core import capturing
from pangrad.core.trees import Tree
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.annotations import DTypeLike, Float, Int, Ints, TensorLike
from pangrad.dialects.tensorflow._framework.basics import convert_to_tensor
from pangrad.dialects.tensorflow._framework.graph import group
from pangrad.dialects.tensorflow._framework.op import Input, InputList, Opaque, op, public
from pangrad.dialects.tensorflow._framework.overriding import Overriding
from pangrad.dialects.tensorflow._framework.shapes import TensorSpec
from pangrad.dialects.tensorflow._framework.symbolic import Operation
from pangrad.dialects.tensorflow._framework.tensor import Operators, Tensor, from_array
from pangrad.dialects.tensorflow._ops import arithmetic, arrays, logic, unary
from pangrad.dialects.tensorflow._ops.arrays import rank as rank_of
from pangrad.dialects.tensorflow.errors import InvalidArgumentError

Stream: TypeAlias = TextIO | str | Callable[[str], object] | None  # also "file://PATH", or a function of `logging`


def summarized(array: np.ndarray, edge: int, depth: int = 0) -> str:
    if array.ndim == 0:
        item = array.item()
        if isinstance(item, bytes):
            return f'"{item.decode(errors="replace")}"' if depth else item.decode(errors="replace")
        return _number(array)
    long = 0 <= edge < len(array) / 2
    places = [*range(edge), None, *range(len(array) - edge, len(array))] if long else range(len(array))
    gap = " " if array.ndim == 1 else "\n" * (array.ndim - 1) + " " * (depth + 1)
    return (
        "["
        + gap.join("..." if place is None else summarized(array[place, ...], edge, depth + 1) for place in places)
        + "]"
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


@dataclass
class _Printer:
    inputs: Tree
    stream: Stream
    summarize: int
    separator: str
    end: str

    def line(self, texts: Iterable[str]) -> str:
        """The inputs, with these texts in place of their tensors."""
        remaining = map(_Shown, texts)
        shown = nest.map_structure(lambda x: next(remaining) if isinstance(x, Operators) else x, self.inputs)
        return self.separator.join(map(str, shown))

    def __call__(self, tensors: list[Tensor]) -> None:
        line = self.line(summarized(x._peek(), self.summarize) for x in tensors)
        if isinstance(self.stream, str):
            with open(self.stream.removeprefix("file://"), "a", encoding="utf-8") as file:
                file.write(line + self.end)
        elif callable(self.stream):
            self.stream(line)
        else:
            print(line, end=self.end, file=self.stream or sys.stderr, flush=True)


@op("PrintV2", result=lambda *_: None, stateful=True, repeatable=True)
def _print(tensors: InputList, write: Opaque, name: str | None = None) -> None:
    capturing.inspect(write, tensors)


@op("CompositeText", result=lambda *_: TensorSpec((), dtypes.string), gradient=False)
def _as_text(parts: InputList, like: Opaque, summarize: int) -> Tensor:
    if hasattr(like, "to_list"):
        return from_array(repr(like._rebuilt(parts)).removeprefix("<tf.RaggedTensor ").removesuffix(">"))
    indices, values, shape = (summarized(x._peek(), summarize) for x in parts)
    return from_array(f"'SparseTensor(indices={indices}, values={values}, shape={shape})'")


def _printable(x: object, summarize: int) -> object:
    """A ragged or sparse tensor as a string, which has its values when the graph runs."""
    return _as_text(x._components(), x, summarize) if isinstance(x, Overriding) else x


@public(name="print")
def print_values(
    *inputs: Tree,
    output_stream: Stream = None,
    summarize: int = 3,
    sep: str = " ",
    end: str = "\n",
    name: str | None = None,
) -> Operation | None:
    """Print values when they are computed, in a graph too: `summarize` at each end of each axis, on stderr."""
    if isinstance(output_stream, str) and not output_stream.startswith("file://"):
        raise ValueError(f"The name of an output stream must start with file://, unlike {output_stream!r}.")
    inputs = nest.map_structure(lambda x: _printable(x, summarize), inputs)
    tensors = [x for x in nest.flatten(inputs) if isinstance(x, Operators)]
    return _print(tensors, _Printer(inputs, output_stream, summarize, sep, end), name=name)


@op("Assert", result=lambda *_: None, stateful=True, inert=True, repeatable=True)
def Assert(condition: Input, data: InputList, summarize: Int = None, name: str | None = None) -> Operation | None:
    """Raise InvalidArgumentError, showing `data`, unless the condition holds."""

    def check(values: Sequence[Tensor]) -> None:
        if not values[0]._peek().all():
            shown = (summarized(x._peek(), summarize or 3) for x in values[1:])
            raise InvalidArgumentError("assertion failed: " + " ".join(shown))

    capturing.inspect(check, [condition, *data])
    return None


@op("CheckNumerics", result=lambda tensor, message: tensor, stateful=True, inert=True, repeatable=True)
def check_numerics(tensor: Input, message: str, name: str | None = None) -> Tensor:
    """The tensor itself. Raises InvalidArgumentError with `message` if it holds a NaN or an infinity."""

    def check(values: Sequence[Tensor]) -> None:
        if not np.isfinite(array := values[0]._peek()).all():
            raise InvalidArgumentError(f"{message} : Tensor had {'NaN' if np.isnan(array).any() else 'Inf'} values")

    capturing.inspect(check, [tensor])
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


@public
def assert_negative(
    x: TensorLike, message: str | None = None, summarize: int | None = None, name: str | None = None
) -> Operation | None:
    """Raise InvalidArgumentError unless every element is below 0."""
    return assert_less(x, 0, message, summarize, name)


@public
def assert_non_positive(
    x: TensorLike, message: str | None = None, summarize: int | None = None, name: str | None = None
) -> Operation | None:
    """Raise InvalidArgumentError unless every element is 0 or less."""
    return assert_less_equal(x, 0, message, summarize, name)


def _require_rank(x: Tensor, ranks: Ints, at_least: bool, message: str | None) -> None:
    if None not in (*ranks, x.shape.rank) and not (x.shape.rank >= ranks[0] if at_least else x.shape.rank in ranks):
        wanted = f"at least {ranks[0]}" if at_least else f"in {tuple(ranks)}"
        raise ValueError(
            f"{message or ''} Tensor must have rank {wanted}. Received rank {x.shape.rank}, shape {x.shape}"
        )


@op("AssertRank", result=_require_rank, stateful=True, inert=True, repeatable=True)
def _assert_rank(x: Input, ranks: Ints, at_least: bool, message: str | None, name: str | None = None) -> None:
    _require_rank(x, ranks, at_least, message)


@public
def assert_rank_at_least(
    x: TensorLike, rank: Int, message: str | None = None, name: str | None = None
) -> Operation | None:
    """Raise ValueError unless `x` has that many axes or more."""
    return _assert_rank(x, [rank], True, message, name)


@public
def assert_rank_in(x: TensorLike, ranks: Ints, message: str | None = None, name: str | None = None) -> Operation | None:
    """Raise ValueError unless the number of axes is among `ranks`."""
    return _assert_rank(x, list(ranks), False, message, name)


@public
def assert_scalar(tensor: TensorLike, message: str | None = None, name: str | None = None) -> None:
    """Raise ValueError unless the tensor has no axes."""
    _assert_rank(tensor, [0], False, message, name)


@public
def assert_type(tensor: TensorLike, tf_type: DTypeLike, message: str | None = None, name: str | None = None) -> None:
    """Raise TypeError unless the tensor has that dtype."""
    if (dtype := convert_to_tensor(tensor).dtype) != tf_type:
        raise TypeError(f"{message or ''} The tensor must be of type {tf_type!r}; got {dtype!r}")


@public
def assert_integer(x: TensorLike, message: str | None = None, name: str | None = None) -> None:
    """Raise TypeError unless the tensor holds integers."""
    if not (dtype := convert_to_tensor(x).dtype).is_integer:
        raise TypeError(f"{message or ''} Expected a tensor of integers; got {dtype!r}")


@public
def assert_same_float_dtype(
    tensors: Sequence[TensorLike | None] | None = None, dtype: DTypeLike | None = None
) -> dtypes.DType:
    """The float dtype that all the tensors have, or float32 without any. Raises ValueError if they differ."""
    found = {dtypes.as_dtype(x) for x in (dtype, *(getattr(x, "dtype", None) for x in tensors or ())) if x is not None}
    if len(found) > 1 or not all(x.is_floating for x in found):
        raise ValueError(f"Expected one floating point type, got {found}.")
    return next(iter(found), dtypes.float32)


@public
def is_numeric_tensor(tensor: object) -> bool:
    """Whether it is a tensor of numbers."""
    return isinstance(tensor, Tensor) and tensor.dtype.is_numeric


def _split_pattern(pattern: Sequence[Hashable]) -> tuple[bool, Sequence[Hashable]]:
    """Whether any axes may come first, and the labels of the others."""
    open_start = bool(pattern) and pattern[0] in (..., "*")
    return open_start, pattern[open_start:]


def _shape_checks(x: Tensor, pattern: Sequence[Hashable], named: dict[Hashable, int | Tensor]) -> list[bool | Tensor]:
    """The conditions for a pattern, as tensors where the graph doesn't know. New labels join `named`."""
    open_start, labels = _split_pattern(pattern)
    rank = rank_of(x) if x.shape.rank is None else x.shape.rank
    if len(labels) <= 1 and not open_start:  # a scalar and a vector of one pass for each other
        checks, labels, count = [rank <= 1], labels or [1], x.shape.num_elements()
        sizes: list[int | Tensor | None] = [arrays.size(x) if count is None else count]
    else:
        checks = [rank >= len(labels), open_start or rank <= len(labels)]
        known = [*[None] * len(labels), *(x.shape.sizes or ())]
        found = known if x.shape.is_fully_defined() else arrays.concat([[1] * len(labels), arrays.shape(x)], 0)
        sizes = [found[axis] if known[axis] is None else known[axis] for axis in range(-len(labels), 0)]
    for size, label in zip(sizes, labels, strict=True):
        if size is not None and label not in (None, "."):
            expected = int(str(label)) if str(label).isdigit() else named.setdefault(label, size)
            is_static = isinstance(size, int) and isinstance(expected, int)
            checks.append(size == expected if is_static else logic.equal(size, expected))
    return checks


@public(hints=("data", "summarize"))
def assert_shapes(
    shapes: Iterable[tuple[TensorLike, Iterable[Hashable] | None]] | Mapping[Tensor, Iterable[Hashable] | None],
    data: Sequence[TensorLike] | None = None, summarize: int | None = None, message: str | None = None,
    name: str | None = None,
) -> Operation | None:  # fmt: skip
    """Raise unless each tensor has the shape that it is paired with.

    A size may be a number, None for any, or a label that must stand for one size throughout. `...` may come first.
    """
    named: dict[Hashable, int | Tensor] = {}
    assertions = []
    for value, pattern in shapes.items() if isinstance(shapes, Mapping) else shapes:
        if pattern is None:
            continue
        x = convert_to_tensor(value)
        checks = _shape_checks(x, tuple(pattern), named)
        complaint = f"{message or ''} A tensor of shape {x.shape} must fit {tuple(pattern)}."
        if any(holds is False for holds in checks):
            raise ValueError(complaint)
        if late := [holds for holds in checks if holds is not True]:
            assertions.append(Assert(late, [complaint, "It has", arrays.shape(x)]))
    return group(assertions, name=name)


@public
def disable_traceback_filtering() -> None:
    """Accepted. `pangrad run --full-traceback` shows all frames."""


enable_traceback_filtering = public.alias("enable_traceback_filtering", disable_traceback_filtering)
