"""Graphs inside graphs: traced functions, branches and loops. Python drives them when the outer node runs."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.errors import DTypeError, ShapeError
from pangrad.core.locks import cached_attribute
from pangrad.core.recording import recorded
from pangrad.core.state import state
from pangrad.core.tensor import BaseTensor
from pangrad.core.trees import Tree, filled, leaves, leaves_like, mapped
from pangrad.graph.deferred.nodes import (
    Access,
    Graph,
    Node,
    Symbol,
    constant,
    outline_of,
    placeholder_like,
    with_values,
)
from pangrad.graph.deferred.outlines import Outline
from pangrad.graph.deferred.running import Schedule, fitted

T = TypeVar("T")
_TURNS_BEFORE_LEAPS, _TURNS_IN_LEAP = 32, 16
_MOST_LEAPING = 4096  # values in a variable; with more, Python is a small part of a turn


class Subgraph:
    """The nodes of `graph` that lead from `parameters` to `results`, and with `effects` its stateful nodes too.

    Symbols of other graphs that they use are its `captures`: whoever runs it passes their values after the parameters'.
    """

    def __init__(self, graph: Graph, parameters: Sequence[Symbol], results: Tree, *, effects: bool = True) -> None:
        self.graph, self.parameters, self.results = graph, list(parameters), results
        wanted = [x for x in leaves(results) if isinstance(x, Symbol)]
        if effects:
            wanted += [node.symbols()[0] for node in graph.nodes if node.stateful]
        self.captures = _captures(wanted, set(graph.nodes), {x.key for x in parameters})
        outer = {x.key for x in self.captures}
        self._keys = [x.key for x in (*parameters, *self.captures)]
        self._schedule = Schedule(wanted, self._keys, watched=outer)
        self.nodes = nodes = self._schedule.nodes
        self.stateful = any(node.stateful for node in nodes)
        self.takes_gradients = any(node.takes_gradients for node in nodes)
        self.repeatable = all(node.repeatable for node in nodes)
        self.access = max((node.access for node in nodes), default=Access.NONE)
        inner = {*graph.nodes, *(x.node for x in parameters)}
        self.watches = tuple(x for node in nodes for x in node.watches if x.node not in inner)

    def evaluate(self, tensors: Sequence[Any]) -> Any:
        """The results, from values for the parameters and then the captures."""
        values = dict(zip(self._keys, tensors, strict=True))
        self._schedule.run(values)
        return with_values(self.results, values)

    def __call__(self, *arguments: Any) -> Any:
        """Run now, as one recorded program. Its ops go on the tape if that is on."""
        if self.captures:
            raise TypeError(f"This function uses {self.captures[0]!r} of another graph, so it can only be deferred.")
        tensors = [fitted(parameter, x) for parameter, x in zip(self.parameters, leaves(arguments), strict=True)]
        return self.evaluate(tensors) if state.abstract else recorded(self.evaluate, tensors)

    def defer(self, *arguments: Any, name: str = "call") -> Any:
        """Symbols for the results of a call, as one node of the graph that is being built."""
        inputs = [*leaves(arguments), *self.captures]

        def evaluate(*tensors: Any) -> list[Any]:
            pairs = zip(leaves(self.results), leaves(self.evaluate(tensors)), strict=True)
            return [value for result, value in pairs if isinstance(result, Symbol)]

        like = [x.outline for x in leaves(self.results) if isinstance(x, Symbol)]
        symbols = iter(owner_of(evaluate, inputs, like, name, [self]).symbols())
        return mapped(lambda x: next(symbols) if isinstance(x, Symbol) else x, self.results)


def _captures(wanted: Sequence[Symbol], inner: set[Node], given: set[int]) -> list[Symbol]:
    found: dict[int, Symbol] = {}
    seen: set[Node] = set()
    pending = list(wanted)
    while pending:
        symbol = pending.pop()
        if symbol.key in given or symbol.node in seen:
            continue
        if symbol.node in inner:
            seen.add(symbol.node)
            pending += (*symbol.node.inputs, *symbol.node.controls)
        else:
            found[symbol.key] = symbol
    return list(found.values())


def owner_of(function: Any, inputs: Sequence[Any], like: Tree, name: str, subgraphs: Sequence[Subgraph]) -> Node:
    node = Node(function, inputs, like=like, name=name, stateful=any(part.stateful for part in subgraphs))
    node.holds_graphs = True
    node.takes_gradients = any(part.takes_gradients for part in subgraphs)
    node.repeatable = all(part.repeatable for part in subgraphs)
    node.access = max(part.access for part in subgraphs)
    node.watches = tuple(x for part in subgraphs for x in part.watches)
    return node


def trace(function: Callable[..., Any], *arguments: Any, effects: bool = True) -> Subgraph:
    """Call `function` once, with a placeholder for each outline, symbol or tensor in `arguments`; keep its nodes."""
    with Graph() as graph:
        parameters = mapped(lambda x: placeholder_like(_parameter_outline(x), "parameter"), arguments)
        results = function(*parameters)
    return Subgraph(graph, leaves(parameters), results, effects=effects)


def _parameter_outline(x: object) -> Outline:
    outline = x if isinstance(x, Outline) else outline_of(x)
    return outline.with_shape(outline.shape)


def _as_symbols(tree: Tree) -> Tree:
    return mapped(lambda x: x if x is None or isinstance(x, Symbol) else constant(x), tree)


def _require_condition(x: object, owner: str) -> None:
    if not isinstance(x, Symbol) or x.outline.dtype != dtypes.bool:
        raise DTypeError(f"{owner} needs one boolean as its condition, not {x!r}.")
    if any(size not in (1, None) for size in x.outline.shape or ()):
        raise ShapeError(f"{owner} needs one boolean as its condition, not {x.outline}. Use any or all.")


def cond(condition: Any, if_true: Callable[[], Any], if_false: Callable[[], Any], *, effects: bool = True) -> Any:
    """The results of one of two functions. Both are called now; a run evaluates the nodes of one.

    Without `effects`, a branch's stateful nodes run only if its results need them.
    """
    condition = _as_symbols(condition)
    _require_condition(condition, "cond")
    yes = trace(lambda: _as_symbols(if_true()), effects=effects)
    no = trace(lambda: _as_symbols(if_false()), effects=effects)

    def either(a: Any, b: Any) -> Outline | None:
        if a is None and b is None:
            return None
        if a is None or b is None or a.outline.dtype != b.outline.dtype:
            raise DTypeError(f"The branches of cond must give the same types, not {a!r} and {b!r}.")
        return a.outline.either(b.outline)

    split = len(yes.captures)

    def choose(chosen: Any, *captured: Any) -> Any:
        return yes.evaluate(captured[:split]) if ops.item(chosen) else no.evaluate(captured[split:])

    like = mapped(either, yes.results, no.results)
    return owner_of(choose, [condition, *yes.captures, *no.captures], like, "cond", [yes, no]).outputs()


def _pure_call(function: Callable[..., BaseTensor], *args: object) -> Symbol:
    node = Node(function, args)
    node.repeatable, node.access = True, Access.NONE
    return node.symbols()[0]


class _Leaps:
    """Many turns of a small loop as one program, up to its last turn. Later ones are computed too, and thrown away.

    Variables that are no tensors must be unread, so that the last turn alone decides them.
    """

    def __init__(self, test: Subgraph, step: Subgraph) -> None:
        self._test, self._step = test, step
        self._places = [place for place, x in enumerate(step.parameters) if x.outline.dtype.kind != "O"]

    @cached_attribute
    def _are_safe(self) -> bool:
        """No turn has an effect, and none can go on for ever."""
        test, step = self._test, self._step
        nodes, shapes = (*test.nodes, *step.nodes), [x.outline.shape for x in self._tensors(step.parameters)]
        objects = {x.key for x in (*test.parameters, *step.parameters) if x.outline.dtype.kind == "O"}
        return (
            all(shape is not None and None not in shape and math.prod(shape) <= _MOST_LEAPING for shape in shapes)
            and all(node.repeatable and not (node.stateful or node.holds_graphs) for node in nodes)
            and objects.isdisjoint(x.key for node in nodes for x in node.inputs)
            and all(y.key == x.key or y.key not in objects for x, y in zip(step.parameters, step.results, strict=True))
        )

    def _tensors(self, variables: Sequence[T]) -> list[T]:
        return [variables[place] for place in self._places]

    @cached_attribute
    def _leap(self) -> Subgraph:
        test = Subgraph(self._test.graph, self._tensors(self._test.parameters), self._test.results)
        step = Subgraph(self._step.graph, self._tensors(self._step.parameters), self._tensors(self._step.results))

        def turns(*current: Symbol) -> list[Symbol]:
            for _ in range(_TURNS_IN_LEAP):
                later = step.defer(*current)
                goes_on = _pure_call(ops.reshape, test.defer(*later), ())
                current = tuple(_pure_call(ops.where, goes_on, *pair) for pair in zip(later, current, strict=True))
            return [goes_on, *current]

        return trace(turns, *step.parameters)

    def run(self, variables: Sequence[object], captured: Sequence[object]) -> Sequence[object]:
        """From a turn that is due, to the last one; or to a leap that fails, since it may have gone past the end."""
        if state.grad_enabled or state.capture is not None or state.tracer is not None or not self._are_safe:
            return variables
        symbols = (*self._test.captures, *self._step.captures)
        values = {x.key: value for x, value in zip(symbols, captured, strict=True)}
        current, outer = self._tensors(variables), [values[x.key] for x in self._leap.captures]
        with suppress(Exception):
            goes_on = True
            while goes_on:
                flag, *later = self._leap.evaluate((*current, *outer))
                goes_on, current = ops.item(flag), later
        reached = dict(zip(self._places, current, strict=True))
        return [reached.get(place, x) for place, x in enumerate(variables)]


def while_loop(
    condition: Callable[..., Any],
    body: Callable[..., Any],
    variables: Sequence[Any],
    *,
    shapes: Sequence[Any] | None = None,
    effects: bool = True,
) -> Any:
    """While `condition(*variables)`, replace them by `body(*variables)`. Both are called once, now.

    A variable keeps its shape, unless `shapes`, which has an entry for each leaf of `variables`, leaves sizes open.
    """
    start = _as_symbols(list(variables))
    outlines = [_parameter_outline(x) for x in leaves(start)]
    if shapes is not None:
        pairs = zip(outlines, shapes, strict=True)
        outlines = [x.with_shape(None if shape is None else tuple(shape)) for x, shape in pairs]
    like = filled(start, outlines)

    def advance(*current: Any) -> list[Any]:
        result = body(*current)
        wrapped = isinstance(result, list | tuple) and len(result) == 1
        return leaves_like(start, _as_symbols([result] if len(start) == 1 and not wrapped else result))

    test = trace(lambda *current: _as_symbols(condition(*current)), *like, effects=effects)
    _require_condition(test.results, "while_loop")
    step = trace(advance, *like, effects=effects)
    for outline, first, later in zip(outlines, leaves(start), step.results, strict=True):
        if later.outline.dtype != outline.dtype:
            raise DTypeError(f"A loop variable starts as {outline}, but the body makes it {later.outline}.")
        if not (outline.admits(first.outline.shape) and outline.admits(later.outline.shape)):
            raise ShapeError(
                f"A loop variable must stay {outline}, but goes from {first.outline} to {later.outline}. "
                "Leave the sizes that change open, with `shapes`."
            )
    count, split = len(outlines), len(outlines) + len(test.captures)

    leaps = _Leaps(test, step)

    def loop(*values: Any) -> Any:
        current: Sequence[object] = values[:count]
        turns = 0
        while ops.item(test.evaluate((*current, *values[count:split]))):
            if turns == _TURNS_BEFORE_LEAPS:
                current = leaps.run(current, values[count:])
            current, turns = step.evaluate((*current, *values[split:])), turns + 1
        return current

    node = owner_of(loop, [*leaves(start), *test.captures, *step.captures], outlines, "while_loop", [test, step])
    return filled(start, node.symbols())
