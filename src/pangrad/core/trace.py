"""A recorded sequence of ops, as a back end gets it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from pangrad.core.primitive import Plan, Primitive


class Given(NamedTuple):
    """An address, plus `offset`, or a number that the program is passed. Those with the same `memory` may overlap."""

    position: int
    memory: int  # the position of the first of them
    offset: int = 0


class Computed(NamedTuple):
    """Part of an earlier result. Results are numbered through the whole trace."""

    slot: int
    offset: int


Source: TypeAlias = Given | Computed | None
Step: TypeAlias = tuple[Plan, Sequence[Source]]


class Trace(NamedTuple):
    """The program is passed `arity` arguments, and then an address for each slot in `outputs`.

    If it is `exact`, it must give the very bits that its ops give one by one. The steps in `backward` are its last
    backward pass: what they and later ones give is unlikely to be read at once.
    """

    steps: Sequence[Step]
    arity: int
    outputs: Sequence[int]
    exact: bool = False
    backward: range = range(0)


class Routine(Primitive):
    """Many ops as one, which takes their arguments and gives their outputs. By default all are a backward pass."""

    may_fail = True

    def __init__(self, trace: Trace, backward: range | None = None) -> None:
        self.trace, self.backward = trace, range(len(trace.steps)) if backward is None else backward


def inlined(trace: Trace) -> tuple[Trace, list[int]]:
    """The trace with each routine's steps in its place, and for each step the old one that it comes from."""
    steps: list[Step] = []
    origins: list[int] = []
    slots: list[int] = []  # for each old slot, the new one
    count, backward = 0, range(0)
    for origin, (plan, old) in enumerate(trace.steps):
        sources = [Computed(slots[x.slot], x.offset) if type(x) is Computed else x for x in old]
        if isinstance(plan.op, Routine):
            inner = plan.op.trace
            if plan.op.backward:
                backward = range(len(steps) + plan.op.backward.start, len(steps) + plan.op.backward.stop)
            new = [(part, [_within(x, sources, count) for x in used]) for part, used in inner.steps]
            slots += [count + slot for slot in inner.outputs]
        else:
            new = [(plan, sources)]
            slots += range(count, count + len(plan.results))
        steps += new
        origins += [origin] * len(new)
        count += sum(len(part.results) for part, _ in new)
    return trace._replace(steps=steps, outputs=[slots[slot] for slot in trace.outputs], backward=backward), origins


def _within(source: Source, arguments: Sequence[Source], first_slot: int) -> Source:
    if isinstance(source, Given):
        argument = arguments[source.position]
        return argument and argument._replace(offset=argument.offset + source.offset)
    return source and Computed(first_slot + source.slot, source.offset)
