"""A stretch of recorded ops, and running it as one program.

A signal's handler may want a value at any moment, and so may another thread. So every step here can be begun again by
whoever comes next, and takes effect once. Python switches to either only at a call or at the end of a loop, which makes
lines with neither one step.
"""

from __future__ import annotations

import math
import threading
import time
import weakref
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from typing import Any, NamedTuple

from pangrad.core import background, locks
from pangrad.core.allocator import Block
from pangrad.core.caches import Cache
from pangrad.core.device import CPU, Device
from pangrad.core.dispatch import backend_for
from pangrad.core.errors import PangradError
from pangrad.core.primitive import Arguments, Plan, Program, Run
from pangrad.core.storage import PendingStorage, Storage
from pangrad.core.trace import Computed, Given, Trace, inlined

_BYTES_PER_STEP = 8 << 10  # of a program, with its plan
_GRACE_SECONDS = 2.0  # for which an interrupted program goes on, so that a step of ordinary length ends whole


writing: set[Stretch] = set()  # those of any thread whose writes have been counted, but not made yet


class Compiles:
    count = 0  # of the programs made so far


class _Compiled(NamedTuple):
    program: Program
    sizes: list[int]  # of the outputs
    origins: list[int]  # for each of the program's steps, the recorded op that it is part of
    has_backward: bool


_programs = Cache[_Compiled](256 << 20)


class _Started(NamedTuple):
    run: Run
    origins: list[int]
    outputs: list[tuple[PendingStorage, Block]]
    lock: AbstractContextManager[object]


class Stretch:
    """Ops of one device. It is the `recorder` of the storages that they have yet to fill.

    The notes are the key of the cached program: each op's plan, then two integers for each operand that is not
    None. They are a pending result's slot and offset, or the complement of an argument's position and its memory.
    """

    def __init__(self, device: Device, exact: bool) -> None:
        self.device, self._exact = device, exact
        self.notes: list[Any] = []
        self.arguments: Arguments = []
        self.results: list[weakref.ref[PendingStorage]] = []
        self.given: dict[Storage, int] = {}  # the position of the first argument in each
        self.undos: list[tuple[int, Callable[[], None]]] = []  # each with the number of notes before it
        self.writes = self.urgent = False
        self.open = True  # to a new note: it isn't sealed, and no other note is half written
        self.sealed = self._done = False
        self._thread = threading.get_ident()
        self._started: _Started | None = None
        self._unreported: BaseException | None = None  # a failure that only another thread has seen

    def flush(self) -> None:
        """Run the ops, unless that has been done."""
        ours = threading.get_ident() == self._thread
        if not ours and self.device is not CPU:
            raise PangradError(
                "A GPU's tensor made inside a recorded function can't be used by another thread until it returns."
            )
        try:
            self._complete(math.inf)
        except BaseException as error:
            if not self.wind_up() and not ours:
                self._unreported = error
            raise
        if ours and self._unreported:
            failure, self._unreported = self._unreported, None
            raise failure

    def wind_up(self) -> bool:
        """While an error is on its way: finish if that can be done soon, else give up the rest. Says which."""
        with suppress(BaseException):  # a true failure comes again; so may a second Ctrl-C
            self._complete(time.monotonic() + _GRACE_SECONDS)
            return True
        self._abandon()
        return False

    def _complete(self, deadline: float) -> None:
        self.open, self.sealed = False, True
        if self._done or not self.notes:
            writing.discard(self)
            return
        started = self._started or self._start()
        with started.lock:
            if started.lock is locks.engine:
                background.finish()  # another thread's step may have begun meanwhile
            while not self._done and started.run.advance():
                if time.monotonic() > deadline:
                    raise TimeoutError
            self._hand_over(started.outputs)
            self._done = True
        writing.discard(self)

    def _start(self) -> _Started:
        alive = [storage for reference in self.results if (storage := reference()) is not None]
        arguments, held = self.arguments.copy(), self.given.copy()  # a half-written note may still add to them
        key = tuple(self.notes), len(arguments), tuple([storage.slot for storage in alive]), self._exact
        if (compiled := _programs.entries.get(key)) is None:
            compiled = _compiled(*key)
            _programs.put(key, compiled, _BYTES_PER_STEP * len(compiled.origins) + 512 * len(arguments))
        background.finish()  # which frees the last step's memory for this one
        outputs = list(zip(alive, map(self.notes[0].allocate, compiled.sizes), strict=True))
        for storage, block in outputs:
            held[storage] = len(arguments)
            arguments.append(block[1])
        run = compiled.program.start(arguments, None if self.urgent else held)
        lock = locks.engine if self.writes or compiled.has_backward else threading.RLock()
        started = _Started(run, compiled.origins, outputs, lock)
        if self._started is None:
            self._started = started
        return self._started

    def _hand_over(self, outputs: list[tuple[PendingStorage, Block]]) -> None:
        for storage, block in outputs:
            PendingStorage.fill(storage, self, block)  # it may have changed its class already

    def _abandon(self) -> None:
        first_lost = 0  # the place among the notes of the first op that didn't take effect
        if started := self._started:
            with started.lock:
                step = started.run.stop()
            places = [place for place, note in enumerate(self.notes) if type(note) is Plan]
            first_lost = len(self.notes) if step is None else places[started.origins[step]]
            made = sum(len(self.notes[place].results) for place in places if place < first_lost)
            self._hand_over([(storage, block) for storage, block in started.outputs if storage.slot < made])
        for reference in self.results:
            if (storage := reference()) is not None and storage.recorder is self:
                storage.recorder = _NeverRun
        self._done = True
        writing.discard(self)
        while self.undos and self.undos[-1][0] > first_lost:
            self.undos.pop()[1]()


class _NeverRun:
    @staticmethod
    def flush() -> None:
        raise PangradError("This tensor has no values: the recorded step that was to make it failed or was stopped.")


def _compiled(notes: tuple[Any, ...], arity: int, outputs: tuple[int, ...], exact: bool) -> _Compiled:
    Compiles.count += 1
    steps, rest = [], iter(notes)
    for plan in rest:
        pairs = [kind and (next(rest), next(rest)) for kind in plan.operands]
        steps.append(
            (plan, [pair and (Computed(*pair) if pair[0] >= 0 else Given(~pair[0], pair[1])) for pair in pairs])
        )
    specs = [spec for plan, _ in steps for spec in plan.results]
    trace, origins = inlined(Trace(steps, arity, outputs, exact))
    program = backend_for(notes[0].device.type).compile_trace(trace)
    return _Compiled(program, [specs[slot].nbytes for slot in outputs], origins, bool(trace.backward))
