"""Gradients as a node, which goes backward over the ordinary tape of the run that it is part of."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.tensor import BaseTensor
from pangrad.core.trees import filled, leaves
from pangrad.graph.deferred.nodes import Node, Symbol, outline_of


def gradients(outputs: Any, inputs: Any, seeds: Any = None) -> Any:
    """Symbols for the gradients of the sum of `outputs`, nested like `inputs`. They can be differentiated again.

    An input is a symbol, or a tensor that requires a gradient, such as a model's parameter. A symbol that doesn't lead
    to the outputs gets None. `seeds` weigh the outputs' elements.
    """
    ys, xs = leaves(outputs), leaves(inputs)
    weights = [None] * len(ys) if seeds is None else leaves(seeds)
    reached = _differentiable_ancestors(ys)
    connected = [not isinstance(x, Symbol) or x.key in reached for x in xs]
    sources = [x for x, wanted in zip(xs, connected, strict=True) if wanted]
    like = [outline.with_shape(outline.shape) for outline in map(outline_of, sources)]
    node = Node(_backward, (ys, sources, weights), like=like, name="gradients")
    node.takes_gradients = True
    node.watches = tuple(x for x in sources if isinstance(x, Symbol))
    symbols = iter(node.symbols())
    return filled(inputs, [next(symbols) if wanted else None for wanted in connected])


def stop_gradient(x: Symbol) -> Any:
    """The same value, through which no gradient flows."""
    return Node(ops.detach, (x,), like=x.outline, name="stop_gradient", differentiable=False).outputs()


def _differentiable_ancestors(outputs: Sequence[Symbol]) -> set[int]:
    reached: set[int] = set()
    seen: set[Node] = set()
    pending = list(outputs)
    while pending:
        symbol = pending.pop()
        if dtypes.KINDS.get(symbol.outline.dtype, dtypes.FLOATING) < dtypes.FLOATING:
            continue
        reached.add(symbol.key)
        if symbol.node not in seen and symbol.node.differentiable:
            seen.add(symbol.node)
            pending += symbol.node.inputs
    return reached


def _backward(ys: Sequence[BaseTensor], xs: Sequence[BaseTensor], weights: Sequence[Any]) -> list[Any]:
    """Zeros where this run's tape has no path, as when a branch wasn't taken."""
    pairs = [(y, weight) for y, weight in zip(ys, weights, strict=True) if ops.requires_grad(y)]
    seeds = [ops.ones_like(y) if weight is None else ops.broadcast_to(weight, ops.shape(y)) for y, weight in pairs]
    again = ops.is_grad_enabled()
    found = ops.gradients([y for y, _ in pairs], xs, seeds, retain_graph=True, create_graph=again, allow_unused=True)
    return [ops.zeros_like(x) if grad is None else grad for x, grad in zip(xs, found, strict=True)]
