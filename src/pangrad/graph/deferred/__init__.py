"""Graphs that are built first and run later. The names in `__all__` are public; the rest serve the dialects."""

from pangrad.graph.deferred.abstract import concretely, is_abstract, known_values, shape_of
from pangrad.graph.deferred.control import Subgraph, cond, trace, while_loop
from pangrad.graph.deferred.differentiation import gradients, stop_gradient
from pangrad.graph.deferred.nodes import (
    Graph,
    Node,
    Symbol,
    after,
    call,
    constant,
    current_graph,
    group,
    outline_of,
    placeholder,
    placeholder_like,
)
from pangrad.graph.deferred.outlines import Outline
from pangrad.graph.deferred.printing import describe, to_dot
from pangrad.graph.deferred.running import Schedule, needed_nodes, run

__all__ = [
    "Symbol", "placeholder", "constant", "call", "run", "gradients", "stop_gradient", "cond", "while_loop", "after",
    "group", "shape_of", "known_values", "describe", "to_dot",
]  # fmt: skip
