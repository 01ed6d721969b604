"""A graph as text, and as a drawing."""

from __future__ import annotations

import json
import reprlib

from pangrad.core.tensor import BaseTensor
from pangrad.core.trees import leaves, mapped
from pangrad.graph.deferred.nodes import Node, Symbol, outline_of
from pangrad.graph.deferred.running import needed_nodes


class _Text(str):
    def __repr__(self) -> str:
        return self


def _nodes(symbols: tuple[object, ...]) -> list[Node]:
    return needed_nodes(x for x in leaves(symbols) if isinstance(x, Symbol))


def describe(*symbols: object) -> str:
    """One line for each node that `symbols` need, in the order in which they run."""
    names: dict[int, str] = {}

    def show(x: object) -> _Text:
        if isinstance(x, Symbol):
            return _Text(names[x.key])
        return _Text(f"<{outline_of(x)}>" if isinstance(x, BaseTensor) else reprlib.repr(x))

    lines = []
    for node in _nodes(symbols):
        for key in node.keys:
            names[key] = f"%{len(names)}"
        results = [
            f"{names[x.key]}: {x.outline}" if any(leaves(node.results)) else names[x.key] for x in node.symbols()
        ]
        arguments = [repr(mapped(show, x)) for x in node.args]
        arguments += [f"{name}={mapped(show, x)!r}" for name, x in node.kwargs.items()]
        waits = f" after {', '.join(names[x.key] for x in node.controls)}" if node.controls else ""
        lines.append(f"{', '.join(results)} = {node.label}({', '.join(arguments)}){waits}")
    return "\n".join(lines)


def to_dot(*symbols: object) -> str:
    """The same nodes in Graphviz's DOT language. Dashed edges carry no value."""
    nodes = _nodes(symbols)
    numbers = {node: number for number, node in enumerate(nodes)}
    lines = ["digraph {"]
    for node, number in numbers.items():
        shape = "ellipse" if node.function is None else "box"
        lines.append(f"  {number} [label={json.dumps(node.label, ensure_ascii=False)}, shape={shape}];")
        lines += [f'  {numbers[x.node]} -> {number} [label="{x.outline}"];' for x in node.inputs]
        lines += [f"  {numbers[x.node]} -> {number} [style=dashed];" for x in node.controls]
    return "\n".join([*lines, "}"])
