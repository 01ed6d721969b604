"""The graph under construction, and the traces' steps and values seen side by side."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, TypeVar

import numpy as np

from pangrad.core.dtypes import DType
from pangrad.core.errors import UnsupportedError
from pangrad.core.shapes import Shape
from pangrad.export.portable.sampling import FIX_IT
from pangrad.graph.tracing import Value

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

T = TypeVar("T")
Named: TypeAlias = str | np.ndarray  # a value that the graph has, or a constant that it is yet to be given
Input: TypeAlias = "Wire | Named | np.generic | float | None"
Column = tuple[int, ...]  # one integer, as it was in each trace
Rule = Callable[..., Any]
RULES: dict[type, Rule] = {}
_SHARED_BELOW = 64  # equal constants with fewer elements than this are stored once


class Inexpressible(UnsupportedError):
    """Says what ONNX can't do with one step. The step's name is put in front later."""


def rule(*primitives: type) -> Callable[[Rule], Rule]:
    """Register `function(graph, node, *operands)`, which returns its result's name, or those of the leading ones."""

    def register(function: Rule) -> Rule:
        RULES.update(dict.fromkeys(primitives, function))
        return function

    return register


def same(values: Sequence[T], what: str) -> T:
    """The one value that all traces agree on."""
    if any(value != values[0] for value in values):
        raise Inexpressible(f"its {what} changes with a free axis, or from call to call. {FIX_IT}")
    return values[0]


@dataclass(eq=False)
class Wire:
    """One tensor, as it was in each trace."""

    values: Sequence[Value]
    node: Node | None = None
    name: str = ""  # set once the graph has it

    @property
    def dtype(self) -> DType:
        return self.values[0].dtype

    @property
    def rank(self) -> int:
        return len(self.values[0].shape)

    @property
    def shapes(self) -> list[Shape]:
        return [value.shape for value in self.values]

    def column(self, axis: int) -> Column:
        return tuple(shape[axis] for shape in self.shapes)

    @cached_property
    def constant(self) -> np.ndarray | None:
        """The values, if they follow from no input and no size."""
        first, *others = self.values
        if first.from_input or not all(_equal(first.array, other.array) for other in others):
            return None
        return first.array


def _equal(a: np.ndarray, b: np.ndarray) -> bool:
    return a.__array_interface__ == b.__array_interface__ or (a.shape == b.shape and a.tobytes() == b.tobytes())


@dataclass(eq=False)
class Node:
    """One step, as it was in each trace. An operand is a wire, None, or a tuple with each trace's number."""

    ops: Sequence[Any]
    operands: list[Any]
    results: list[Wire] = field(default_factory=list)

    @property
    def op(self) -> Any:
        return self.ops[0]

    def attribute(self, name: str) -> Any:
        return same([getattr(op, name) for op in self.ops], name)


class Operation(NamedTuple):
    """One of ONNX's operators, on named values. An input that is left out has an empty name."""

    kind: str
    inputs: list[str]
    outputs: list[str]
    attributes: dict[str, Any]  # an element type is a NumPy dtype


def integers(values: ArrayLike) -> np.ndarray:
    return np.array(values, np.int64)


class Graph:
    """Methods take tensors as wires, names or arrays, and return names."""

    def __init__(
        self, opset: int, offers: Callable[[str], bool] = lambda _: True, *, for_runtimes: bool = False
    ) -> None:
        """A graph `for_runtimes` is for ONNX's own, and so may use the further operators of `fusable.py`."""
        self.opset, self._offers, self.for_runtimes = opset, offers, for_runtimes
        self.nodes: list[Operation] = []
        self.constants: dict[str, np.ndarray] = {}
        self._taken: set[str] = set()
        self._serial = itertools.count()
        self._small: dict[Hashable, str] = {}
        self._axes: dict[Column, tuple[Wire, int]] = {}  # where each size that varies can be read
        self._sizes: dict[Column, str] = {}

    def claim(self, name: str) -> str:
        """`name`, with a number if it is taken."""
        unique = name
        while unique in self._taken:
            unique = f"{name}_{next(self._serial)}"
        self._taken.add(unique)
        return unique

    def define(self, wire: Wire, name: str) -> None:
        wire.name = name
        for axis in range(wire.rank):
            if len(set(column := wire.column(axis))) > 1:
                self._axes.setdefault(column, (wire, axis))

    def constant(self, array: np.ndarray, name: str | None = None) -> str:
        key = (array.dtype, array.shape, array.tobytes()) if name is None and array.size < _SHARED_BELOW else None
        if key in self._small:
            return self._small[key]
        name = self.claim(name or "constant")
        self.constants[name] = array
        if key is not None:
            self._small[key] = name
        return name

    def name_of(self, x: Input) -> str:
        if isinstance(x, Wire):
            return x.name
        return x if isinstance(x, str) else "" if x is None else self.constant(np.asarray(x))

    def several(self, kind: str, count: int, *inputs: Input, **attributes: object) -> list[str]:
        if not self._offers(kind):
            raise Inexpressible(f"opset {self.opset} has no {kind}. Choose a later one.")
        names = [self.name_of(x) for x in inputs]
        while names and not names[-1]:
            names.pop()
        outputs = [self.claim(kind.lower()) for _ in range(count)]
        self.nodes.append(Operation(kind, names, outputs, attributes))
        return outputs

    def op(self, kind: str, *inputs: Input, **attributes: object) -> str:
        return self.several(kind, 1, *inputs, **attributes)[0]

    def cast(self, x: Input, dtype: DType | type) -> str:
        return x.name if isinstance(x, Wire) and x.dtype == dtype else self.op("Cast", x, to=np.dtype(dtype))

    def transpose(self, x: Input, axes: Sequence[int]) -> str:
        return self.name_of(x) if list(axes) == sorted(axes) else self.op("Transpose", x, perm=list(axes))

    def reshape(self, x: Input, shapes: Sequence[Shape]) -> str:
        """To the shape that each trace had. A single size that varies is left to the runtime."""
        varying = [len(set(column)) > 1 for column in zip(*shapes, strict=True)]
        if sum(varying) == 1:
            shapes = [tuple(-1 if free else size for size, free in zip(shapes[0], varying, strict=True))]
        return self.op("Reshape", x, self.sizes(shapes))

    def reduce(self, kind: str, x: Input, axes: Sequence[int], keepdims: bool = True) -> str:
        if not axes:
            return self.name_of(x)
        if kind == "ReduceSum" or self.opset >= 18:
            return self.op(kind, x, integers(axes), keepdims=int(keepdims))
        return self.op(kind, x, axes=list(axes), keepdims=int(keepdims))

    def number(self, values: Sequence[float], dtype: DType | type) -> Named:
        """A Python number as a scalar. One that varies must be a size."""
        if len(set(map(repr, values))) == 1:
            return np.array(values[0]).astype(dtype)
        if not all(math.isfinite(value) and value == int(value) for value in values):
            same(values, "operand, a Python number,")
        return self.cast(self.op("Squeeze", self._size(tuple(map(int, values)))), dtype)

    def count_to(self, column: Column) -> str:
        return self.op("Range", integers(0), self.number(column, np.int64), integers(1))

    def triangle(self, rows: Column, columns: Column, diagonal: int = 0) -> str:
        """True on and below a diagonal."""
        down = self.op("Unsqueeze", self.op("Add", self.count_to(rows), integers(diagonal)), integers([1]))
        return self.op("LessOrEqual", self.count_to(columns), down)

    def sizes(self, rows: Sequence[Sequence[int]]) -> Named:
        """A vector of integers, given as it was in each trace."""
        if all(tuple(row) == tuple(rows[0]) for row in rows):
            return integers(rows[0])
        return self.op("Concat", *map(self._size, zip(*rows, strict=True)), axis=0)

    def _size(self, column: Column) -> Named:
        """A vector of one integer: an axis's size, or the product of two, perhaps scaled and shifted."""
        if len(set(column)) == 1:
            return integers(column[:1])
        if column not in self._sizes:
            self._sizes[column] = self._read_size(column)
        return self._sizes[column]

    def _read_size(self, column: Column) -> str:
        if column in self._axes:
            wire, axis = self._axes[column]
            return self.op("Gather", self.op("Shape", wire), integers([axis]))
        for count in (1, 2):
            for factors in itertools.combinations_with_replacement(self._axes, count):
                if line := _line_through([math.prod(sizes) for sizes in zip(*factors, strict=True)], column):
                    product = self._size(factors[0]) if count == 1 else self.op("Mul", *map(self._size, factors))
                    return self.op("Add", self.op("Mul", product, integers([line[0]])), integers([line[1]]))
        raise Inexpressible(f"it uses an integer, {column} in turn, that is no multiple of a free size. {FIX_IT}")


def _line_through(xs: Sequence[int], ys: Sequence[int]) -> tuple[int, int] | None:
    """The whole slope and offset that give each y from its x. Any two points lie on a line, so that proves nothing."""
    if len(set(xs)) < 3:
        return None
    low, high = xs.index(min(xs)), xs.index(max(xs))
    slope = (ys[high] - ys[low]) // (xs[high] - xs[low])
    offset = ys[low] - slope * xs[low]
    return (slope, offset) if all(slope * x + offset == y for x, y in zip(xs, ys, strict=True)) else None
