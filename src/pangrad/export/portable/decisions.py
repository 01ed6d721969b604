"""Finding the sizes at which a model's Python may decide otherwise than it did in the trials.

Sizes reach Python as plain integers, so `if length > 4096` leaves no mark on a trace. While the model runs, the numbers
on both sides of each such decision are read from its frames. One that moves with a free axis meets one that doesn't at
some size, and that size is worth a trial.
"""

from __future__ import annotations

import ast
import linecache
import math
import operator
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from types import FrameType
from typing import TYPE_CHECKING, Any

from pangrad import ops
from pangrad.core.tensor import BaseTensor

if TYPE_CHECKING:
    from _typeshed import TraceFunction

Readings = dict[tuple[str, int], list[list[float]]]  # by "file:line" and place in it, the numbers met on each visit
_NOT_THE_MODELS = {"pangrad", "numpy", *sys.stdlib_module_names}
_ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod,
}  # fmt: skip
_PURE_FUNCTIONS = (len, int, min, max, abs, math.prod, math.ceil, math.floor)
_SIZE_METHODS = ("size", "numel", "nelement", "as_list")


@contextmanager
def watching() -> Iterator[Readings]:
    readings: Readings = defaultdict(list)

    def on_line(frame: FrameType, event: str, argument: object) -> TraceFunction | None:
        file = frame.f_code.co_filename
        for place, node in enumerate(decisions[file].get(frame.f_lineno, ()) if event == "line" else ()):
            with suppress(Exception):  # a part of the line that this visit doesn't reach, or can't be told beforehand
                for numbers in list(_opposed(node, frame)):
                    readings[f"{file}:{frame.f_lineno}", place].append(numbers)
        return on_line

    def on_call(frame: FrameType, event: str, argument: object) -> TraceFunction | None:
        if frame.f_globals.get("__name__", "").partition(".")[0] in _NOT_THE_MODELS:
            return None
        if (file := frame.f_code.co_filename) not in decisions:
            decisions[file] = _decisions_by_line("".join(linecache.getlines(file, frame.f_globals)))
        return on_line

    decisions: dict[str, dict[int, list[ast.expr]]] = {}
    before = sys.gettrace()
    sys.settrace(on_call)
    try:
        yield readings
    finally:
        sys.settrace(before)


def turning_points(sizes: Sequence[int], trials: Sequence[Readings]) -> dict[int, str]:
    """From the readings at several sizes of one axis: other sizes to try, each with the line that suggests it."""
    found: dict[int, str] = {}
    for site in trials[0]:
        for visit in zip(*(trial.get(site, ()) for trial in trials), strict=False):
            columns = list(zip(*visit, strict=False))
            for column in (column for column in columns if len(set(column)) > 1):
                for bound in {other[0] for other in columns if len(set(other)) == 1}:
                    found |= {size: site[0] for size in _sizes_near(sizes, column, bound) if size > 0}
    return {size: where for size, where in sorted(found.items()) if size not in sizes}


def _sizes_near(sizes: Sequence[int], values: Sequence[float], bound: float) -> list[int]:
    (small, low), (middle, between), (large, high) = sorted(zip(sizes, values, strict=True))
    if high == low or not math.isfinite(bound):
        return []
    slope = (high - low) / (large - small)
    size = math.floor(small + (bound - low) / slope)
    is_line = math.isclose(between, low + slope * (middle - small))
    return [size - 1, size, size + 1] if is_line else [size // 2, size, size * 2]


@lru_cache(maxsize=64)
def _decisions_by_line(source: str) -> dict[int, list[ast.expr]]:
    found: dict[int, list[ast.expr]] = defaultdict(list)
    try:
        waiting: list[ast.AST] = [ast.parse(source)]
    except SyntaxError:  # the file has changed since it was imported
        return found
    while waiting:
        node = waiting.pop()
        only_refuses = isinstance(node, ast.If) and isinstance(node.body[-1], ast.Raise)
        if isinstance(node, ast.Compare | ast.BinOp | ast.Call):
            found[node.lineno].append(node)
        if not isinstance(node, ast.Assert):
            waiting += node.orelse if only_refuses else ast.iter_child_nodes(node)  # type: ignore[attr-defined]
    return found


def _opposed(node: ast.expr, frame: FrameType) -> Iterator[list[float]]:
    """Groups of numbers that the expression sets against each other."""

    def numbers(*nodes: ast.expr) -> list[float]:
        values = [_value(each, frame) for each in nodes]
        flat = [item for value in values for item in (value if isinstance(value, tuple | list) else [value])]
        return [item for item in flat if type(item) in (int, float)]

    match node:
        case ast.Compare(left=left, comparators=others):
            yield numbers(left, *others)
        case ast.BinOp(op=ast.Mod() | ast.FloorDiv() | ast.Div(), left=left, right=right):
            yield numbers(left, right)
        case ast.Call(func=ast.Name(id="min" | "max" | "divmod" | "range"), args=arguments):
            yield numbers(*arguments)
        case ast.Call(func=ast.Attribute(value=owner, attr="split"), args=arguments, keywords=keywords):
            given = [_value(each, frame) for each in (owner, *arguments, *(keyword.value for keyword in keywords))]
            given.append(0)  # the usual axis
            x, length, axis = given[:3] if isinstance(given[0], BaseTensor) else given[1:4]
            yield [ops.shape(x)[axis], operator.index(length)]


def _value(node: ast.expr, frame: FrameType) -> Any:
    """What an expression of sizes and settings will give. None for any other, since it might have an effect."""
    match node:
        case ast.Constant(value=value):
            return value
        case ast.Name(id=name):
            return next(space[name] for space in (frame.f_locals, frame.f_globals, frame.f_builtins) if name in space)
        case ast.Tuple(elts=items) | ast.List(elts=items) | ast.Set(elts=items):
            return [_value(item, frame) for item in items]
        case ast.Attribute(value=owner, attr=name):
            return getattr(_value(owner, frame), name, None)
        case ast.Subscript(value=owner, slice=index) if not isinstance(whole := _value(owner, frame), BaseTensor):
            key = _value(index, frame)
            return whole[key] if isinstance(key, int | str) and not isinstance(whole, defaultdict) else None
        case ast.UnaryOp(op=ast.USub(), operand=operand) if isinstance(value := _value(operand, frame), int | float):
            return -value
        case ast.BinOp(op=sign, left=left, right=right) if type(sign) in _ARITHMETIC:
            operands = _value(left, frame), _value(right, frame)
            return _ARITHMETIC[type(sign)](*operands) if all(isinstance(x, int | float) for x in operands) else None
        case ast.Call(func=ast.Attribute(attr=name) as method, args=arguments) if name in _SIZE_METHODS:
            keywords = {str(keyword.arg): _value(keyword.value, frame) for keyword in node.keywords}
            return _value(method, frame)(*(_value(each, frame) for each in arguments), **keywords)
        case ast.Call(func=name, args=arguments, keywords=[]) if (function := _value(name, frame)) in _PURE_FUNCTIONS:
            given = [_value(each, frame) for each in arguments]
            is_plain = all(isinstance(each, int | float | tuple | list) for each in given)
            return function(*given) if is_plain or function is len else None
    return None
