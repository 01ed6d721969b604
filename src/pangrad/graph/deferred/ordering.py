"""Moving the steps that Python must run out from between a forward pass and its gradient, where that is safe."""

from __future__ import annotations

from collections.abc import Container, Sequence
from typing import Protocol

from pangrad.graph.deferred.nodes import Access, Node, Symbol


class Step(Protocol):
    @property
    def node(self) -> Node: ...
    @property
    def reads(self) -> Sequence[Symbol]: ...
    @property
    def keys(self) -> Sequence[int]: ...
    @property
    def access(self) -> Access: ...
    @property
    def needs_history(self) -> bool: ...


def _predecessors(steps: Sequence[Step]) -> list[list[int]]:
    """For each step, those that must come before it: for their results, or because both touch state."""
    by_key: dict[int, int] = {}
    by_node: dict[Node, int] = {}
    found, writer, readers = [], list[int](), list[int]()
    for place, step in enumerate(steps):
        before = [by_key[x.key] for x in step.reads if x.key in by_key]
        before += [by_node[x.node] for x in step.node.controls if x.node in by_node]
        if step.access is Access.WRITES:
            before, writer, readers = before + writer + readers, [place], []
        elif step.access is Access.READS:
            before += writer
            readers.append(place)
        found.append(before)
        by_key |= dict.fromkeys(step.keys, place)
        by_node.setdefault(step.node, place)
    return found


def tidy_order(steps: Sequence[Step], live: Container[int]) -> list[int]:
    """Live steps that need nothing of the tape come first, with all they need; the others last, with their users."""
    predecessors = _predecessors(steps)
    on_tape, late, early = set[int](), set[int](), set[int]()
    for place, (step, before) in enumerate(zip(steps, predecessors, strict=True)):
        follows_tape = not on_tape.isdisjoint(before)
        if follows_tape or (step.needs_history and step.access is not Access.NONE and place not in live):
            on_tape.add(place)
        if (follows_tape and place in live) or not late.isdisjoint(before):
            late.add(place)
    for place in reversed(range(len(steps))):
        if place in early or (place in live and place not in late):
            early.update([place, *predecessors[place]])
    return sorted(range(len(steps)), key=lambda place: (place in late) - (place in early))
