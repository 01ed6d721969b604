"""Nodes, which hold a function and its arguments, and symbols, which stand for their results."""

from __future__ import annotations

import enum
import itertools
import os
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, Self

import numpy as np

from pangrad import ops
from pangrad.core import anomalies, dtypes
from pangrad.core.dtypes import DType
from pangrad.core.errors import ShapeError
from pangrad.core.host import from_host
from pangrad.core.shapes import PartialShape
from pangrad.core.tensor import BaseTensor
from pangrad.core.trees import Tree, filled, leaves, mapped, parts_like
from pangrad.core.whereabouts import Place, here
from pangrad.graph.deferred.inference import infer
from pangrad.graph.deferred.outlines import Outline, may_be_sizes, outline_of_tensor
from pangrad.ops.operators import BINARY, COMPARISONS, UNARY
from pangrad.ops.signatures import DTypeLike

_PACKAGE = f"{Path(__file__).parents[2]}{os.sep}"
_next_key = itertools.count().__next__
_graph: ContextVar[Graph | None] = ContextVar("graph", default=None)
_controls: ContextVar[tuple[Symbol, ...]] = ContextVar("controls", default=())
EFFECT = Outline(None, np.dtype(object))  # of the symbol that stands for a node with no result
INFERRED: Any = object()


class Access(enum.IntEnum):
    """What a node may do to state, such as variables. Nodes keep their order if one of them writes."""

    NONE, READS, WRITES = 0, 1, 2


class Symbol:
    """A value that a run will compute. Arithmetic and subscripts on it add nodes."""

    __slots__ = ("node", "key", "outline", "__dict__", "__weakref__")
    __array_ufunc__ = None  # so that `array + symbol` is the symbol's to answer
    node: Node
    key: int
    outline: Outline

    @property
    def shape(self) -> PartialShape | None:
        return self.outline.shape

    @property
    def dtype(self) -> DType:
        return self.outline.dtype

    def __repr__(self) -> str:
        return f"<Symbol {self.node.label}: {self.outline}>"

    def __bool__(self) -> bool:
        raise TypeError("A symbol has no value until the graph is run, so Python can't branch on it. Use cond.")

    def __getitem__(self, index: object) -> Any:
        return call(ops.getitem, self, index)

    def __iter__(self) -> Iterator[Any]:
        if not self.outline.shape or self.outline.shape[0] is None:
            raise TypeError(f"Can't iterate over a symbol of {self.outline}: its length isn't known.")
        return iter(call(ops.unstack, self))


class Graph:
    """Collects the nodes that are made inside `with graph:`. Nodes need no graph in order to run."""

    def __init__(self, symbol_class: type[Symbol] | None = None) -> None:
        outer = _graph.get()
        self.symbol_class: type[Symbol] = symbol_class or (Symbol if outer is None else outer.symbol_class)
        self.nodes: list[Node] = []
        self._tokens: dict[int, list[Any]] = {}  # by thread, as several may add nodes at once

    def __enter__(self) -> Self:
        self._tokens.setdefault(threading.get_ident(), []).append((_graph.set(self), _controls.set(())))
        return self

    def __exit__(self, *exception: object) -> None:
        graph, controls = self._tokens[threading.get_ident()].pop()
        _graph.reset(graph)
        _controls.reset(controls)


def current_graph() -> Graph | None:
    """The innermost graph that is collecting nodes, such as that of a branch or a traced function."""
    return _graph.get()


class Node:
    """One call, to be made later. Nodes are numbered as they are made, so counting up is a topological order.

    A node knows its results by their keys alone, so a graph has no cycles and is freed with its last symbol.
    """

    watches: tuple[Symbol, ...] = ()  # values that must be on the tape, because this node differentiates by them
    takes_gradients = False
    holds_graphs = False
    made_at: Place | None = None  # if anomalies were being traced
    access = Access.WRITES
    repeatable = False  # whether a script may stand for it, which `core/capturing.py` explains

    def __init__(
        self,
        function: Callable[..., Any] | None,
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
        *,
        like: Tree = INFERRED,
        name: str | None = None,
        stateful: bool = False,
        differentiable: bool = True,
    ) -> None:
        """Call `function(*args, **kwargs)` when run, with values for the symbols, which may lie in lists or dicts.

        `like` gives the results' outlines (None for no result), so that the function isn't run abstractly: host
        code needs that. A `stateful` node reads or changes something besides its arguments.
        """
        self.function, self.args, self.kwargs = function, tuple(args), dict(kwargs or {})
        self.name, self.stateful, self.differentiable = name, stateful, differentiable
        self.inputs: list[Symbol] = [x for x in leaves((self.args, self.kwargs)) if isinstance(x, Symbol)]
        self.controls = _controls.get()
        self.site = _users_line()
        if anomalies.tracing:
            self.made_at = here()
        self.results = self._infer() if like is INFERRED else like
        self.order = _next_key()
        self.keys = tuple(_next_key() for x in leaves(self.results) if x is not None) or (_next_key(),)
        self.compute = self._caller()
        self.schedules: dict[Any, Any] = {}
        graph = _graph.get()
        self.symbol_class: type[Symbol] = Symbol if graph is None else graph.symbol_class
        if graph is not None:
            graph.nodes.append(self)

    @property
    def label(self) -> str:
        function = getattr(self.function, "func", self.function)
        return self.name or getattr(function, "__name__", type(function).__name__).strip("_")

    def symbols(self) -> list[Any]:
        """A new symbol for each result, or one for the node itself if it has none."""
        outlines = [x for x in leaves(self.results) if x is not None] or [EFFECT]
        made = [object.__new__(self.symbol_class) for _ in outlines]
        for symbol, key, outline in zip(made, self.keys, outlines, strict=True):
            symbol.node, symbol.key, symbol.outline = self, key, outline
        return made

    def outputs(self) -> Tree:
        """The symbols, nested as the function's results are."""
        symbols = self.symbols()
        if symbols[0].outline is EFFECT:
            return symbols[0]
        remaining = iter(symbols)
        return mapped(lambda outline: outline and next(remaining), self.results)

    def flattened(self, result: Any) -> list[Any]:
        """What the function returned, as one value for each key."""
        outlines = leaves(self.results)
        if not any(outlines):
            return [None]
        found: list[Any] = []
        _gather(self.results, result, found)
        return found

    def blame(self, error: BaseException) -> None:
        error.add_note(f"In the node {self.label}, made at {self.site[0]}:{self.site[1]}.")

    def _infer(self) -> Tree:
        function, arguments = self.function, (self.args, self.kwargs)
        if function is None:
            raise TypeError("A placeholder needs an outline.")
        flat = leaves(arguments)
        places = [place for place, x in enumerate(flat) if isinstance(x, Symbol | BaseTensor)]
        outlines = [outline_of(flat[place]) for place in places]

        def attempt(tensors: list[Any]) -> Any:
            for place, tensor in zip(places, tensors, strict=True):
                flat[place] = tensor
            args, kwargs = filled(arguments, flat)
            return function(*args, **kwargs)

        results = infer(attempt, outlines)
        return mapped(lambda x: x and x.with_shape(x.shape), results) if self.stateful else results

    def _caller(self) -> Callable[[Mapping[int, Any]], Any]:
        """A function from the values by key to the result, with as little work as these arguments allow."""
        function: Any = self.function
        args, kwargs = self.args, self.kwargs
        keys = [x.key for x in self.inputs]
        if all(x is symbol for x, symbol in zip(args, self.inputs, strict=False)) and len(keys) <= len(args):
            rest = args[len(keys) :]
            if len(keys) == 1:
                (key,) = keys
                return lambda values: function(values[key], *rest, **kwargs)
            return lambda values: function(*[values[key] for key in keys], *rest, **kwargs)
        open_args = [(place, x) for place, x in enumerate(args) if _holds_symbol(x)]
        open_kwargs = [(name, x) for name, x in kwargs.items() if _holds_symbol(x)]

        def compute(values: Mapping[int, Any]) -> Any:
            positional, named = list(args), dict(kwargs)
            for place, x in open_args:
                positional[place] = with_values(x, values)
            for name, x in open_kwargs:
                named[name] = with_values(x, values)
            return function(*positional, **named)

        return compute


def _gather(outlines: Tree, result: Any, found: list[Any]) -> None:
    """Follows the outlines rather than the result, whose leaves may themselves be lists."""
    pairs = zip(leaves(outlines), parts_like(outlines, result), strict=True)
    found += [part for outline, part in pairs if outline is not None]


def _holds_symbol(tree: object) -> bool:
    return any(isinstance(x, Symbol) for x in leaves(tree))


def with_values(tree: Tree, values: Mapping[int, Any]) -> Tree:
    """`tree` with values for its symbols."""
    if isinstance(tree, Symbol):
        return values[tree.key]
    return mapped(lambda x: values[x.key] if isinstance(x, Symbol) else x, tree)


def _users_line() -> tuple[str, int]:
    frame = sys._getframe(1)
    while frame.f_back is not None and frame.f_code.co_filename.startswith(_PACKAGE):
        frame = frame.f_back
    return frame.f_code.co_filename, frame.f_lineno


def outline_of(x: Any) -> Outline:
    """The outline of a symbol, or of a tensor."""
    return x.outline if isinstance(x, Symbol) else outline_of_tensor(x, with_values=may_be_sizes(x))


def call(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Symbols for the results of `function(*args, **kwargs)`, which is any function of tensors, a model included."""
    return Node(function, args, kwargs).outputs()


def placeholder(shape: Sequence[int | None] | None, dtype: DTypeLike = None, *, name: str | None = None) -> Any:
    """A value that each run must be fed. None stands for an unknown size, or an unknown rank."""
    if shape is not None and any(size is not None and size < 0 for size in shape):
        raise ShapeError(f"A placeholder can't have the shape {tuple(shape)}. Write None for an unknown size.")
    dtype = dtypes.default_float() if dtype is None else dtypes.as_dtype(dtype)
    return placeholder_like(Outline(None if shape is None else tuple(shape), dtype), name)


def placeholder_like(outline: Outline, name: str | None = None) -> Any:
    return Node(None, like=outline, name=name or "placeholder").outputs()


def constant(value: Any, dtype: DTypeLike = None, *, name: str | None = None) -> Any:
    """A symbol for a tensor, which is not copied and must not change, or for an array or numbers."""
    dtype = None if dtype is None else dtypes.as_dtype(dtype)
    x = ops.asarray(value, dtype=dtype) if isinstance(value, BaseTensor) else from_host(value, dtype)
    node = Node(lambda: x, like=outline_of_tensor(x, with_values=True), name=name or "constant")
    node.repeatable, node.access = True, Access.NONE
    return node.outputs()


@contextmanager
def after(*symbols: Symbol) -> Iterator[None]:
    """Nodes made in this block run only after `symbols` have been computed, and so make them run."""
    token = _controls.set((*_controls.get(), *symbols))
    try:
        yield
    finally:
        _controls.reset(token)


def group(*symbols: Symbol, name: str | None = None) -> Any:
    """A symbol with no value, which makes all of `symbols` run."""
    with after(*symbols):
        return Node(lambda: None, like=None, name=name or "group").outputs()


def _bind_operators() -> None:
    for name, function in {**BINARY, **COMPARISONS, **UNARY}.items():
        if name not in ("eq", "ne"):  # symbols are the keys of feeds
            setattr(Symbol, f"__{name}__", lambda *operands, function=function: call(function, *operands))
    for name, function in BINARY.items():
        setattr(Symbol, f"__r{name}__", lambda self, other, function=function: call(function, other, self))


_bind_operators()
