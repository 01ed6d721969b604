"""One run of a recorded program, a native call at a time."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Callable, Container, Sequence
from typing import NamedTuple

import numpy as np

from pangrad.backends.cpu import pool
from pangrad.backends.cpu.regions import Region
from pangrad.core import background, locks
from pangrad.core.allocator import HOST, Block
from pangrad.core.errors import PangradError
from pangrad.core.primitive import Arguments, Held

Launcher = Callable[[Arguments], int]  # says how many regions ran without a failed check


class Segments:
    """Stretches of regions, each of which one native call runs."""

    def __init__(self) -> None:
        self.stops: dict[int, int] = {}  # by the first region of each
        self.launches: list[Launcher] = []

    def add(self, start: int, stop: int, launch: Launcher) -> None:
        self.stops[start] = stop
        self.launches.append(launch)


class Tail(NamedTuple):
    """The last regions, which the workers run by themselves, and the positions of the arguments that they touch."""

    launch: Launcher
    uses: Container[int | None]
    writes: Container[int | None]
    slots: object  # the memory in which the workers find those arguments


def take_arena(nbytes: int) -> Block:
    try:
        arena = HOST.spare_arenas.pop()
        if arena[0].size >= nbytes:
            return arena
        del arena  # to make room for its successor
    except IndexError:
        pass
    return HOST.allocate_once(nbytes)


def failure_of(region: Region, arena: Block | None) -> Exception:
    """Why a program stopped at this region. A check leaves the value at fault at the start of the arena."""
    if region.check is None or arena is None:
        return PangradError("The recorded step was stopped.")
    return region.check(int(arena[0][:8].view(np.int64)[0]))


class Run:
    """A signal's handler may advance it too, so no call stands between choosing a part and noting its outcome."""

    def __init__(
        self,
        regions: Sequence[Region],
        segments: Segments,
        tail: Tail | None,
        arena: Block,
        arguments: Arguments,
        held: Held | None,
    ) -> None:
        arguments.append(arena[1])
        self._regions, self._tail, self._arguments, self._held = regions, tail, arguments, held
        self._arena: Block | None = arena
        self._stops = segments.stops
        self._launches = map(operator.call, segments.launches, itertools.repeat(arguments))
        self._finished = self._due = 0  # counts of regions, which differ after a failure
        self._total = len(regions)

    def advance(self) -> bool:
        if self._finished == self._due and self._due in self._stops:
            self._due = self._stops[self._due]
            for count in self._launches:
                self._finished += count
                break
        elif self._tail:
            self._leave_to_workers(self._tail)
        if self._finished != self._due:
            raise failure_of(self._regions[self._finished], self._arena)
        if self._finished < self._total:
            return True
        if not self._tail:
            self._give_back_arena()
        elif self._held is None:
            background.finish()
        return False

    def stop(self) -> int | None:
        self._due, rest = self._total, self._regions[self._finished :]
        if rest:
            self._give_back_arena()
        return min((step for region in rest for step in region.origins), default=None)

    def _leave_to_workers(self, tail: Tail) -> None:
        job = background.Job(self._held or {}, tail.uses, tail.writes, self._join)
        with locks.engine:
            background.finish()
            if self._finished == self._due < self._total:
                head, background.job = self._finished, job
                self._finished = self._due = self._total
                try:
                    tail.launch(self._arguments)
                except OverflowError:  # an argument was refused, so nothing ran
                    self._finished = head
                    raise

    def _join(self) -> None:
        pool.get().join()
        self._give_back_arena()

    def _give_back_arena(self) -> None:
        arena, self._arena = self._arena, None
        if arena is not None:
            HOST.spare_arenas.append(arena)
