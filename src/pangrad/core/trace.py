"""A recorded sequence of ops, as a back end gets it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from pangrad.core.primitive import Plan


class Given(NamedTuple):
    """An address or number that the program is passed. Those with the same `memory` may overlap."""

    position: int
    memory: int  # the position of the first of them


class Computed(NamedTuple):
    """Part of an earlier result. Results are numbered through the whole trace."""

    slot: int
    offset: int


class Trace(NamedTuple):
    """The program is passed `arity` arguments, and then an address for each slot in `outputs`."""

    steps: Sequence[tuple[Plan, Sequence[Given | Computed | None]]]
    arity: int
    outputs: Sequence[int]
