"""Gradients in a graph: one node that goes backward over the tape of the run that it is part of."""

from __future__ import annotations

import enum
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

from pangrad import ops
from pangrad.core.capturing import anew
from pangrad.core.trees import Tree
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.annotations import TensorLike
from pangrad.dialects.tensorflow._framework.basics import constant, convert_to_tensor
from pangrad.dialects.tensorflow._framework.building import is_variable, symbolic
from pangrad.dialects.tensorflow._framework.context import count_gradient, executing_eagerly
from pangrad.dialects.tensorflow._framework.graph import get_default_graph
from pangrad.dialects.tensorflow._framework.op import StandIn, finished, public
from pangrad.dialects.tensorflow._framework.placement import reporting_exhaustion
from pangrad.dialects.tensorflow._framework.shapes import Shaped
from pangrad.dialects.tensorflow._framework.symbolic import Operation, SymbolicTensor, outline_for
from pangrad.dialects.tensorflow._framework.tensor import EagerTensor, Operators, Tensor
from pangrad.dialects.tensorflow._ops.arrays import concat, reshape, zeros_like
from pangrad.dialects.tensorflow._ops.slices import IndexedSlices
from pangrad.graph.deferred.nodes import Access

Gradient: TypeAlias = Tensor | IndexedSlices | None


class AggregationMethod:
    """Ways to add up the gradients of one tensor, which all give the same."""

    ADD_N = DEFAULT = 0
    EXPERIMENTAL_TREE, EXPERIMENTAL_ACCUMULATE_N = 1, 2


class UnconnectedGradients(enum.Enum):
    """What the gradient by a source is if no path leads to it."""

    NONE = "none"
    ZERO = "zero"


def with_unconnected(
    found: Sequence[Gradient], sources: Sequence[Operators], policy: UnconnectedGradients | str
) -> list[Gradient]:
    if UnconnectedGradients(policy) is UnconnectedGradients.NONE:
        return list(found)
    return [zeros_like(x) if grad is None else grad for grad, x in zip(found, sources, strict=True)]


def backward(ys: Sequence[Any], xs: Sequence[Any], seeds: Sequence[Any], **options: Any) -> list[Tensor | None]:
    """The gradients of the sum of eager `ys`, or None where there is no path. `options` are the engine's."""
    pairs = [(y, seed) for y, seed in zip(ys, seeds, strict=True) if getattr(y, "_node", None) is not None]
    known = [x for x in xs if getattr(x, "_node", None) is not None]
    if not pairs or not known:
        return [None] * len(xs)
    weights = [
        ops.ones_like(y) if seed is None else ops.broadcast_to(ops.to_device(seed, ops.device(y)), ops.shape(y))
        for y, seed in pairs
    ]
    with reporting_exhaustion():
        found = iter(ops.gradients([y for y, _ in pairs], known, weights, allow_unused=True, **options))
    return [None if getattr(x, "_node", None) is None else finished(next(found)) for x in xs]


def as_slices(variable: Shaped, indices: Sequence[Tensor], grads: Sequence[Tensor]) -> IndexedSlices:
    """The gradient of a table, from those of the rows that were looked up."""
    sizes = variable.shape.as_list()
    values = concat([reshape(grad, [-1, *sizes[1:]]) for grad in grads], 0)
    return IndexedSlices(values, concat([reshape(each, [-1]) for each in indices], 0), constant(sizes))


class _Ancestry:
    """What some symbolic tensors can be differentiated by."""

    def __init__(self, ys: Sequence[SymbolicTensor], stops: set[int], passes: Callable[[Operation], bool]) -> None:
        self.keys: set[int] = set()
        self.readers: dict[int, list[Operation]] = {}  # by the id of a variable or an eager tensor
        self.users: dict[int, list[Operation | None]] = {y.key: [None] for y in ys}  # by key; None is the gradient
        self.fence: list[SymbolicTensor] = []  # reached, but not to be gone through
        seen: set[Operation] = set()
        pending: list[Any] = list(ys)
        while pending:
            x = pending.pop()
            if x.key in self.keys or not (x.dtype.has_gradients or x.dtype is dtypes.variant):
                continue
            self.keys.add(x.key)
            operation = x.op
            if x.key in stops or not passes(operation):
                if x.dtype.has_gradients and (operation.node.inputs or operation.reads):
                    self.fence.append(x)
            elif operation not in seen and operation.node.differentiable:
                seen.add(operation)
                pending += operation.node.inputs
                for used in operation.node.inputs:
                    self.users.setdefault(used.key, []).append(operation)
                for source in operation.reads:
                    self.readers.setdefault(id(source), []).append(operation)

    def reaches(self, source: Operators) -> bool:
        if isinstance(source, SymbolicTensor):
            return source.key in self.keys
        return id(source) in self.readers and source.dtype.has_gradients

    def lookups(self, source: Operators) -> list[Operation]:
        """The gathers of rows from a variable, or from identities of it, if nothing else uses it."""
        gathers, pending = [], list[Operation | None](self.readers[id(source)] if is_variable(source) else [])
        while pending:
            operation = pending.pop(0)
            if operation is not None and operation.type == "Identity":
                pending += self.users[operation.outputs[0].key]
            elif operation is not None and _takes_rows(operation):
                gathers.append(operation)
            else:
                return []
        return gathers


def _takes_rows(operation: Operation) -> bool:
    return operation.type == "GatherV2" and operation.call is not None and not any(operation.call[1][3:])


def symbolic_gradients(
    ys: Sequence[TensorLike],
    xs: Sequence[Operators],
    seeds: Sequence[TensorLike | None],
    *,
    stops: Sequence[object] = (),
    passes: Callable[[Operation], bool] = lambda _: True,
    name: str = "gradients",
) -> list[Gradient]:
    """A gradient or None for each of `xs`. It flows only through operations that `passes`, and not past `stops`."""
    ys = [symbolic(y) for y in ys]
    seeds = [None if seed is None else convert_to_tensor(seed, y.dtype) for seed, y in zip(seeds, ys, strict=True)]
    ancestry = _Ancestry(ys, {x.key for x in stops if isinstance(x, SymbolicTensor)}, passes)
    lookups = [ancestry.lookups(x) if ancestry.reaches(x) else None for x in xs]
    sources = [
        source
        for x, gathers in zip(xs, lookups, strict=True)
        if gathers is not None
        for source in [gather.outputs[0] for gather in gathers] or [x]
    ]
    grads = iter(_add_node(ys, sources, seeds, ancestry.fence, name) if sources else ())

    def gradient(x: Operators, gathers: list[Operation]) -> Gradient:
        if not gathers:
            return next(grads)
        return as_slices(x, [gather.call[1][1] for gather in gathers if gather.call], [next(grads) for _ in gathers])

    return [None if gathers is None else gradient(x, gathers) for x, gathers in zip(xs, lookups, strict=True)]


def _add_node(
    ys: list[SymbolicTensor],
    sources: list[Operators],
    seeds: list[Tensor | None],
    fence: list[SymbolicTensor],
    name: str,
) -> list[SymbolicTensor]:
    for source in sources:
        allow_gradient(source)
    graph = get_default_graph()
    like = [outline_for(x) for x in sources]
    operation = graph.add_node("Gradients", _run_backward, (ys, sources, seeds, fence), name, like=like)
    operation.node.takes_gradients = operation.node.repeatable = True
    operation.node.access = Access.READS
    operation.node.watches = tuple(x for x in (*sources, *fence) if isinstance(x, SymbolicTensor))
    graph.gradient_count += 1
    return operation.outputs


def crossed_by(gradients: Iterable[Operation], fed: Sequence[SymbolicTensor]) -> list[SymbolicTensor]:
    """Those of the fed tensors that lie on the way of one of the gradients to its sources."""
    found: dict[int, SymbolicTensor] = {}
    for operation in gradients:
        ys, sources, _, fence = operation.node.args
        stops = {x.key for x in fence}
        passed = _Ancestry(ys, stops, lambda _: True).keys
        for x in fed:
            if x.key in passed:
                behind = _Ancestry([x], stops, lambda _: True)
                if any(source is not x and behind.reaches(source) for source in sources):
                    found[x.key] = x
    return list(found.values())


def allow_gradient(source: object) -> None:
    """Put a variable or an eager tensor on the tape, so that ops keep what leads back to it."""
    if is_variable(source):
        source._allow_gradient()
    elif isinstance(source, EagerTensor) and source._node is None and source.dtype.has_gradients:
        ops.set_requires_grad(source)


def _run_backward(
    ys: list[Tensor], sources: list[Operators], seeds: list[Tensor | None], fence: list[EagerTensor]
) -> list[Tensor]:
    """Zeros where this run has no path, as when a branch wasn't taken."""
    xs = [x._tensor if is_variable(x) else x for x in sources]
    closed = {x._node for x in fence}
    through = (lambda node: node not in closed) if closed else None
    found = backward(ys, xs, seeds, retain_graph=True, create_graph=ops.is_grad_enabled(), through=through)
    anew(count_gradient)
    return [zeros_like(x) if grad is None else grad for x, grad in zip(xs, found, strict=True)]


@public(hints=("gate_gradients", "aggregation_method"))
def gradients(
    ys: Tree,
    xs: Tree,
    grad_ys: Tree = None,
    name: str = "gradients",
    gate_gradients: bool = False,
    aggregation_method: int | None = None,
    stop_gradients: Tree = None,
    unconnected_gradients: UnconnectedGradients | str = UnconnectedGradients.NONE,
) -> list[Any]:
    """In a graph, the gradient of the sum of `ys` by each of `xs`."""
    if executing_eagerly():
        raise RuntimeError(
            "tf.gradients is not supported when eager execution is enabled. Use tf.GradientTape instead."
        )
    ys, xs, grad_ys, stop_gradients = nest.map_structure(
        lambda x: x._in_graph(get_default_graph()) if isinstance(x, StandIn) else x,
        (nest.flatten(ys), nest.flatten(xs), grad_ys, stop_gradients),
    )
    seeds = [None] * len(ys) if grad_ys is None else list(grad_ys) if isinstance(grad_ys, list | tuple) else [grad_ys]
    found = symbolic_gradients(ys, xs, seeds, stops=nest.flatten(stop_gradients), name=name)
    return with_unconnected(found, xs, unconnected_gradients)
