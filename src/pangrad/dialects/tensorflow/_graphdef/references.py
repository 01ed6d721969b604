"""How the nodes of a GraphDef refer to each other."""

from __future__ import annotations

from collections.abc import Iterable

from pangrad.dialects.tensorflow._framework.annotations import Message


def producer(reference: str) -> str:
    """The node in `^node`, `node:1` or, inside a function, `node:output:1`."""
    return reference.lstrip("^").partition(":")[0]


def tensor_name(reference: str) -> str:
    return reference if ":" in reference or reference.startswith("^") else f"{reference}:0"


def in_order(nodes: Iterable[Message], given: Iterable[str] = (), wanted: Iterable[str] | None = None) -> list[Message]:
    """The nodes that the `wanted` ones need, or all, each after its inputs and otherwise in the order of the file.

    Nothing before those that are `given` is needed.
    """
    given = set(given)
    named = {node.name: node for node in nodes if node.name not in given}
    needed, pending = set(given), list(named if wanted is None else map(producer, wanted))
    while pending:
        if (name := pending.pop()) not in needed:
            if name not in named:
                raise ValueError(f"The graph refers to the node {name!r}, which it doesn't have.")
            needed.add(name)
            pending += map(producer, named[name].input)
    done, entered, ordered = set(given), set[str](), []
    pending = [name for name in reversed(named) if name in needed]
    while pending:
        node = named[name] if (name := pending[-1]) not in done else None
        inputs = () if node is None or node.op.endswith("NextIteration") else map(producer, node.input)
        if waits := [each for each in inputs if each not in done]:
            if name in entered:
                raise ValueError(f"The node {name!r} depends on itself.")
            entered.add(name)
            pending += reversed(waits)
            continue
        done.add(pending.pop())
        ordered += [node] if node is not None else []
    return ordered
