"""Noting ops instead of running them, and running the notes as one program when a value is wanted."""

from __future__ import annotations

import threading
import weakref
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from pangrad.core.allocator import allocate
from pangrad.core.dispatch import backend_for
from pangrad.core.errors import PangradError
from pangrad.core.primitive import Plan
from pangrad.core.spec import Spec
from pangrad.core.storage import PendingStorage, Storage
from pangrad.core.tensor import BaseTensor
from pangrad.core.trace import Computed, Given, Trace

# A longer recording is run in pieces, which bounds its memory and the time to compile it.
_MOST_NOTES = 40_000
_LARGEST_SNAPSHOT = 8 << 20
_CACHED_PROGRAMS = 256
_new = object.__new__


class Recorder:
    """One thread's recording.

    The notes are the key of the cached program: each op's plan, then two integers for each operand that is not
    None. They are a pending result's slot and offset, or the complement of an argument's position and its memory.
    """

    def __init__(self) -> None:
        self._thread = threading.get_ident()
        self._start()

    def _start(self) -> None:
        self._notes: list[Any] = []
        self._arguments: list[Any] = []
        self._results: list[weakref.ref[PendingStorage]] = []
        self._given: dict[tuple[Storage, int], tuple[int, int]] = {}
        self._memories: dict[Storage, int] = {}
        self._undos: list[tuple[int, Callable[[], None]]] = []  # each with the number of notes before it
        self._writes = self._urgent = False

    def record(self, plan: Plan, operands: Sequence[Any]) -> list[BaseTensor]:
        notes: list[Any] = [plan]  # apart until it is whole, in case an operand is refused
        for x in operands:
            if isinstance(x, BaseTensor):
                storage = x._storage
                if storage.recorder is self:
                    notes += (storage.slot, x._offset)
                else:
                    notes += self._given.get((storage, x._offset)) or self._admit(x, plan)
            elif x is not None:
                notes += (~len(self._arguments), len(self._arguments))
                self._arguments.append(x)

        results, pending = [], self._results
        for spec in plan.results:
            result = _new(plan.result_class)  # `new_tensor`, written out: this runs for every op of every step
            result._storage = storage = PendingStorage(self, len(pending))
            result._spec = spec
            result._offset = 0
            result._node = result._view = None
            pending.append(weakref.ref(storage))
            results.append(result)
        self._notes += notes
        if plan.op.writes:
            self._writes = True
        if self._urgent or len(self._notes) > _MOST_NOTES:
            self.flush()
        return results

    def _admit(self, x: BaseTensor, plan: Plan) -> tuple[int, int]:
        """Make a tensor that exists already an argument of the program."""
        storage, offset, position = x._storage, x._offset, len(self._arguments)
        address = storage.address  # raises if it is another thread's pending result
        if storage.lease is not None and storage.shared:
            # NumPy may change the memory before the program runs, or look for what the op writes.
            if plan.op.writes or x._spec.nbytes > _LARGEST_SNAPSHOT or not x._spec.contiguous:
                self._urgent = True
            else:
                storage = _snapshot(storage, offset, x._spec)
                address, offset = storage.address, 0
        self._arguments.append(address + offset)
        note = self._given[storage, offset] = (~position, self._memories.setdefault(storage, position))
        return note

    def settle(self, tensor: BaseTensor, *, for_writing: bool) -> None:
        if (for_writing or self._writes) and tensor._storage in self._memories:
            self.flush()

    def on_failure(self, undo: Callable[[], None]) -> None:
        if self._notes:
            self._undos.append((len(self._notes), undo))

    def flush(self) -> None:
        if threading.get_ident() != self._thread:
            raise PangradError(
                "A tensor made inside a recorded function can't be used by another thread until it returns."
            )
        notes, arguments, undos, keep_alive = self._notes, self._arguments, self._undos, self._memories
        alive = [storage for reference in self._results if (storage := reference()) is not None]
        self._start()
        if not notes:
            return
        arity = len(arguments)
        program, sizes = _compiled(tuple(notes), arity, tuple([storage.slot for storage in alive]))
        for storage, nbytes in zip(alive, sizes, strict=True):
            block = allocate(nbytes)
            storage.realize(block)
            arguments.append(block[1])

        def abandon(step: int, unwritten: set[int]) -> None:
            for position in unwritten:
                if position >= arity:
                    alive[position - arity].block[0].fill(0)
            failed_at = [place for place, note in enumerate(notes) if type(note) is Plan][step]
            for place, undo in reversed(undos):
                if place > failed_at:
                    undo()

        program.run(arguments, abandon)
        del keep_alive


def _snapshot(storage: Storage, offset: int, spec: Spec) -> Storage:
    copy = Storage(allocate(spec.nbytes))
    copy.block[0][: spec.nbytes] = storage.block[0][offset : offset + spec.nbytes]
    return copy


@lru_cache(maxsize=_CACHED_PROGRAMS)
def _compiled(notes: tuple[Any, ...], arity: int, outputs: tuple[int, ...]) -> tuple[Any, list[int]]:
    """The program, and the size of each output."""
    steps, rest = [], iter(notes)
    for plan in rest:
        pairs = [kind and (next(rest), next(rest)) for kind in plan.operands]
        steps.append(
            (plan, [pair and (Computed(*pair) if pair[0] >= 0 else Given(~pair[0], pair[1])) for pair in pairs])
        )
    specs = [spec for plan, _ in steps for spec in plan.results]
    return backend_for("cpu").compile_trace(Trace(steps, arity, outputs)), [specs[slot].nbytes for slot in outputs]
