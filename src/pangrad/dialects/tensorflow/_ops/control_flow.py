"""Branches and loops: Python's own in eager code, and subgraphs of the engine's in a graph."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias, TypeVar

from pangrad.core.errors import DTypeError, ShapeError
from pangrad.core.trees import Tree, like
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.annotations import Int, ShapeLike, TensorLike
from pangrad.dialects.tensorflow._framework.basics import constant, convert_to_tensor, identity
from pangrad.dialects.tensorflow._framework.building import symbolic
from pangrad.dialects.tensorflow._framework.context import executing_eagerly
from pangrad.dialects.tensorflow._framework.graph import (
    Graph,
    control_dependencies,
    converted,
    get_default_graph,
    group,
)
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.shapes import TensorShape, TensorSpec, TypeSpec
from pangrad.dialects.tensorflow._framework.symbolic import Operation, SymbolicTensor, outline_for
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._ops.arrays import cast, stop_gradient
from pangrad.dialects.tensorflow._ops.debugging import Assert
from pangrad.dialects.tensorflow._ops.logic import equal
from pangrad.graph import deferred
from pangrad.graph.deferred.control import owner_of

R = TypeVar("R")
OfRow: TypeAlias = Callable[[Sequence[Tensor]], list[Tensor]]
RowRunner: TypeAlias = Callable[[OfRow, Sequence[Tensor]], list[Tensor]]


def _symbol(graph: Graph, x: TensorLike | Operation) -> SymbolicTensor:
    if isinstance(x, Operation):
        with control_dependencies([x]):
            return symbolic(identity(constant(True)))
    x = symbolic(x)
    graph.check_reachable(x)
    return x


def symbols_in(graph: Graph, structure: Tree) -> list[SymbolicTensor]:
    """A symbolic tensor for each leaf that is not None."""
    return [_symbol(graph, x) for x in nest.flatten(structure, expand_composites=True) if x is not None]


def with_tensors(structure: Tree, tensors: Sequence[Tensor]) -> Tree:
    """The inverse of `symbols_in`."""
    remaining = iter(tensors)

    def replace(x: object) -> Tensor | Operation | None:
        return None if x is None else group(next(remaining)) if isinstance(x, Operation) else next(remaining)

    return nest.map_structure(replace, structure, expand_composites=True)


def _adopt_owner(
    graph: Graph, type_name: str, name: str | None, first_inner: int, start: Sequence[Tensor], blocks: Sequence[object]
) -> list[SymbolicTensor]:
    """Name the node that the engine has just made for a branch or loop. It reads whatever its insides do."""
    reads = {id(x): x for inner in graph.operations[first_inner:] for x in inner.reads}
    operation = graph.adopt(graph.collectors[-1].nodes[-1], type_name, name)
    operation.reads, operation.start, operation.blocks = list(reads.values()), start, blocks
    return operation.outputs


def condition_symbol(value: TensorLike) -> Tensor:
    value = symbolic(value)
    return value if value.dtype is dtypes.bool else cast(value, dtypes.bool)


class Branch:
    """The nodes that one side of a `cond` makes. Calling it runs a function, and collects that function's nodes."""

    def __init__(self, graph: Graph) -> None:
        self.graph, self.collector, self.start = graph, deferred.Graph(SymbolicTensor), len(graph.operations)

    def __call__(self, function: Callable[..., R], *args: object) -> R:
        with self.graph.nested(self.collector):
            return function(*args)

    def hand_over(self, symbols: list[SymbolicTensor]) -> list[SymbolicTensor]:
        deferred.current_graph().nodes.extend(self.collector.nodes)  # type: ignore[union-attr]
        return symbols


def join(pred: Tensor, branches: Sequence[Branch], results: Sequence[Tree], name: str | None = None) -> Tree:
    """The result of the first branch where `pred` holds, and else that of the second."""
    graph, (yes, no) = branches[0].graph, branches
    nest.assert_same_structure(results[0], results[1], check_types=False)
    first, second = (branch(symbols_in, graph, result) for branch, result in zip(branches, results, strict=True))
    if [x.dtype for x in first] != [x.dtype for x in second]:
        raise TypeError(f"The two branches must give the same types, not {results[0]!r} and {results[1]!r}.")
    with graph.collecting():
        deferred.cond(pred, lambda: yes.hand_over(first), lambda: no.hand_over(second), effects=graph.building_function)
    blocks: list[object] = [(yes.collector, [], first), (no.collector, [], second)]
    return with_tensors(results[0], _adopt_owner(graph, "If", name or "cond", yes.start, [pred], blocks))


@public
def cond(
    pred: TensorLike,
    true_fn: Callable[[], Tree] | None = None,
    false_fn: Callable[[], Tree] | None = None,
    name: str | None = None,
) -> Tree:
    """What `true_fn` gives if `pred` holds, and else what `false_fn` gives. A graph holds both, and runs one."""
    if not callable(true_fn) or not callable(false_fn):
        raise TypeError("cond needs two functions, `true_fn` and `false_fn`.")
    if executing_eagerly():
        return true_fn() if pred else false_fn()
    pred, graph = condition_symbol(pred), get_default_graph()
    branches = Branch(graph), Branch(graph)
    results = [branch(converted(fn)) for branch, fn in zip(branches, (true_fn, false_fn), strict=True)]
    return join(pred, branches, results, name)


def unpacked(result: Tree) -> Tree:
    """What a branch gives unless it is `strict`: a list of one value stands for that value."""
    return result[0] if isinstance(result, list | tuple) and len(result) == 1 else result


@public
def case(
    pred_fn_pairs: Iterable[tuple[TensorLike, Callable[[], Tree]]] | dict[Tensor, Callable[[], Tree]],
    default: Callable[[], Tree] | None = None,
    exclusive: bool = False,
    strict: bool = False,
    name: str = "case",
) -> Tree:
    """What the function of the first pair whose predicate holds gives, or else `default`."""
    pairs = list(pred_fn_pairs.items() if isinstance(pred_fn_pairs, dict) else pred_fn_pairs)
    count = sum(cast(pred, dtypes.int32) for pred, _ in pairs)
    checks = [Assert(count <= 1, ["More than one case holds."])] if exclusive else []
    if default is None:
        checks.append(Assert(count >= 1, ["No case holds, and there is no default."]))
        default = pairs.pop()[1]

    def choose(place: int) -> Tree:
        return default() if place == len(pairs) else cond(pairs[place][0], pairs[place][1], lambda: choose(place + 1))

    with control_dependencies(checks):
        return choose(0) if strict else unpacked(choose(0))


@public
def switch_case(
    branch_index: TensorLike,
    branch_fns: Sequence[Callable[[], Tree]]
    | Sequence[tuple[int, Callable[[], Tree]]]
    | Mapping[int, Callable[[], Tree]],
    default: Callable[[], Tree] | None = None,
    name: str = "switch_case",
) -> Tree:
    """What the function with that index gives, or else `default`, which is by default the last."""
    items: list[Any] = list(branch_fns.items() if isinstance(branch_fns, Mapping) else branch_fns)
    functions = dict(enumerate(items) if callable(items[0]) else items)
    pairs = [(equal(branch_index, index), function) for index, function in functions.items()]
    return case(pairs, default or functions[max(functions)], strict=True, name=name)


def graph_loop(
    test: Callable[[list[Tree]], TensorLike],
    body: Callable[[list[Tree]], list[Tree]],
    state: list[Tree],
    invariants: Sequence[Tree] | None = None,
    name: str | None = None,
) -> list[Tree]:
    """`test` and `body` take a list like `state`. `invariants` has a shape, or None for no change, for each entry."""
    graph = get_default_graph()
    start, first_inner, latest = symbols_in(graph, state), len(graph.operations), state
    shapes = [
        TensorShape(getattr(invariant, "shape", invariant)).sizes if given else x.shape.sizes
        for x, (invariant, given) in zip(start, _invariants(state, invariants), strict=True)
    ]

    blocks = []

    def traced(function: Callable[[list[Tree]], R]) -> Callable[..., R]:
        def call(*parameters: deferred.Symbol) -> R:
            with graph.nested(deferred.current_graph()):
                named = [graph.adopt(x.node, "Placeholder", "while/Placeholder").outputs[0] for x in parameters]
                results = function(with_tensors(state, named))
                blocks.append((deferred.current_graph(), named, nest.flatten(results)))
                return results

        return call

    def advance(current: list[Tree]) -> list[SymbolicTensor]:
        nonlocal latest
        latest = body(current)
        nest.assert_same_structure(state, latest, check_types=False)
        pairs = zip(nest.flatten(current), nest.flatten(latest), strict=True)
        return symbols_in(graph, [_like_before(new, old) for old, new in pairs])

    condition = traced(lambda current: condition_symbol(test(current)))
    try:
        with graph.collecting():
            deferred.while_loop(condition, traced(advance), start, shapes=shapes, effects=graph.building_function)
    except (ShapeError, DTypeError) as error:
        message = str(error).replace("`shapes`", "`shape_invariants`")
        raise (ValueError if isinstance(error, ShapeError) else TypeError)(message) from None
    return with_tensors(state, _adopt_owner(graph, "While", name or "while", first_inner, start, blocks))


def graph_map(function: OfRow, batches: Sequence[Tensor], run: RowRunner) -> Sequence[Tensor]:
    """One node that stands for `function` of each row of the batches, stacked. It is traced once, for one row.

    When the node runs, `run` gets the traced function and the batches' values.
    """
    graph = get_default_graph()
    start, first_inner, blocks = symbols_in(graph, batches), len(graph.operations), []

    def traced(*parameters: deferred.Symbol) -> list[SymbolicTensor]:
        with graph.nested(deferred.current_graph()):
            row = [graph.adopt(x.node, "Placeholder", "pfor/Placeholder").outputs[0] for x in parameters]
            results = symbols_in(graph, function(row))
            blocks.append((deferred.current_graph(), row, results))
            return results

    def evaluate(*values: Tensor) -> list[Tensor]:
        return run(lambda row: step.evaluate([*row, *values[len(start) :]]), values[: len(start)])

    with graph.collecting():
        rows = [outline_for(TensorSpec(x.shape[1:], x.dtype)) for x in start]
        step = deferred.trace(traced, *rows, effects=graph.building_function)
        count = functools.reduce(TensorShape.merge_with, [x.shape[:1].with_rank(1) for x in start])
        like = [outline_for(TensorSpec(count + x.shape, x.dtype)) for x in step.results]
        owner_of(evaluate, [*start, *step.captures], like, "vectorized_map", [step]).repeatable = False
    return _adopt_owner(graph, "VectorizedMap", "pfor", first_inner, start, blocks)


def _like_before(new: object, old: Tensor) -> object:
    return convert_to_tensor(new, dtype_hint=old.dtype) if isinstance(new, int | float) else new


def _invariants(state: list[Tree], invariants: Sequence[Tree] | None) -> list[tuple[ShapeLike | TypeSpec, bool]]:
    found = []
    for entry, invariant in zip(state, invariants or [None] * len(state), strict=True):
        leaves = nest.flatten(entry)
        given = [None] * len(leaves) if invariant is None else nest.flatten_up_to(entry, invariant)
        for leaf, each in zip(leaves, given, strict=True):
            count = sum(x is not None for x in nest.flatten(leaf, expand_composites=True))
            found += [(each, each is not None and not isinstance(leaf, nest.Composite))] * count
    return found


@public(hints=("parallel_iterations", "swap_memory"))
def while_loop(
    cond: Callable[..., TensorLike],
    body: Callable[..., Tree],
    loop_vars: Sequence[Tree],
    shape_invariants: Tree = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    maximum_iterations: Int = None,
    name: str | None = None,
) -> Tree:
    """Replace `loop_vars` by `body` of them for as long as `cond` of them holds, and give the last.

    In a graph their shapes must stay as they are, or within `shape_invariants`.
    """
    cond, body, count = converted(cond), converted(body), len(loop_vars)

    def test(state: list[Tree]) -> TensorLike:
        return cond(*state) if maximum_iterations is None else (state[-1] < maximum_iterations) & cond(*state[:-1])

    def advance(state: list[Tree]) -> list[Tree]:
        result = body(*state[:count])
        values = list(result) if isinstance(result, list | tuple) and len(result) == count else [result]
        return values + [turn + 1 for turn in state[count:]]

    state = [*loop_vars] if maximum_iterations is None else [*loop_vars, constant(0)]
    if executing_eagerly():
        state = nest.map_structure(lambda x: x if isinstance(x, nest.Composite) else convert_to_tensor(x), state)
        while test(state):
            state = advance(state)
    else:
        invariants = shape_invariants and [*shape_invariants, *[None] * (len(state) - count)]
        state = graph_loop(test, advance, state, invariants, name)
    if not back_prop and not executing_eagerly():
        state = nest.map_structure(lambda x: x if isinstance(x, nest.Composite) else stop_gradient(x), state)
    return like(loop_vars, state[:count])


@public(name="tuple")
def tuple_of(
    tensors: Sequence[TensorLike | Operation | None],
    control_inputs: Iterable[object] | None = None,
    name: str | None = None,
) -> list[Any]:
    """The same tensors, each of which waits for all of them and for `control_inputs`."""
    with control_dependencies([x for x in (*tensors, *(control_inputs or ())) if x is not None]):
        return [x if x is None else group(x) if isinstance(x, Operation) else identity(x) for x in tensors]
