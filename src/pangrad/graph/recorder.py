"""Noting ops instead of running them, and running the notes as one program when a value is wanted."""

from __future__ import annotations

import threading
import weakref
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from pangrad.core import background
from pangrad.core.device import CPU
from pangrad.core.dispatch import backend_for
from pangrad.core.errors import PangradError
from pangrad.core.primitive import Plan
from pangrad.core.spec import Spec
from pangrad.core.storage import CachedStorage, PendingStorage, Storage, new_storage
from pangrad.core.tensor import BaseTensor
from pangrad.core.trace import Computed, Given, Trace, inlined

# A longer recording is run in pieces, which bounds its memory and the time to compile it.
_MOST_NOTES = 40_000
_LARGEST_SNAPSHOT = 8 << 20
_CACHED_PROGRAMS = 256
_new, _reference = object.__new__, weakref.ref


class Recorder:
    """One thread's recording, of one device's ops at a time.

    The notes are the key of the cached program: each op's plan, then two integers for each operand that is not
    None. They are a pending result's slot and offset, or the complement of an argument's position and its memory.
    """

    def __init__(self) -> None:
        self._thread = threading.get_ident()
        self._device = CPU
        self._start()

    def _start(self) -> None:
        self._notes: list[Any] = []
        self._arguments: list[Any] = []
        self._results: list[weakref.ref[PendingStorage]] = []
        self._given: dict[Storage, int] = {}  # the position of the first argument in each
        self._undos: list[tuple[int, Callable[[], None]]] = []  # each with the number of notes before it
        self._writes = self._urgent = False

    def record(self, plan: Plan, operands: Sequence[Any]) -> list[BaseTensor]:
        """This runs for every op of every step, so constructors and the common cases are written out."""
        if plan.device is not self._device:
            if plan.device is CPU and self._notes:
                return _run_aside(plan, operands)
            self.flush()
            self._device = plan.device
        notes: list[Any] = [plan]  # apart until it is whole, in case an operand is refused
        arguments, given = self._arguments, self._given
        for x in operands:
            if isinstance(x, BaseTensor):
                storage = x._storage
                if storage.recorder is self:
                    notes += (storage.slot, x._offset)
                    continue
                if storage.lease is not None and storage.shared:
                    storage, address = self._borrow(x, plan)
                else:
                    address = storage.address + x._offset  # raises for another thread's pending result
                position = len(arguments)
                first = given.setdefault(storage, position)
                if first < position and arguments[first] == address:
                    notes += (~first, first)
                else:
                    arguments.append(address)
                    notes += (~position, first)
            elif x is not None:
                position = len(arguments)
                arguments.append(x)
                notes += (~position, position)

        results, pending = [], self._results
        for spec in plan.results:
            result = _new(plan.result_class)
            result._storage = storage = _new(PendingStorage)
            result._spec = spec
            result._offset = 0
            result._node = result._view = storage.lease = None
            storage.version = [0]
            storage.aliased = False
            storage.recorder = self
            storage.slot = len(pending)
            pending.append(_reference(storage))
            results.append(result)
        self._notes += notes
        if plan.op.writes:
            self._writes = True
        if self._urgent or len(self._notes) > _MOST_NOTES:
            self.flush()
        return results

    def _borrow(self, x: BaseTensor, plan: Plan) -> tuple[Storage, int]:
        """Where to read memory that NumPy may change, or look at, before the program runs."""
        storage, offset, spec = x._storage, x._offset, x._spec
        if plan.op.writes or spec.nbytes > _LARGEST_SNAPSHOT or not spec.dense or spec.device is not CPU:
            self._urgent = True
        else:
            storage, offset = _snapshot(storage, offset, spec), 0
        return storage, storage.address + offset

    def settle(self, tensor: BaseTensor, *, for_writing: bool) -> None:
        if (for_writing or self._writes) and tensor._storage in self._given:
            self.flush()

    def on_failure(self, undo: Callable[[], None]) -> None:
        if self._notes:
            self._undos.append((len(self._notes), undo))

    def flush(self) -> None:
        if threading.get_ident() != self._thread:
            raise PangradError(
                "A tensor made inside a recorded function can't be used by another thread until it returns."
            )
        notes, arguments, undos, held, urgent = self._notes, self._arguments, self._undos, self._given, self._urgent
        alive = [storage for reference in self._results if (storage := reference()) is not None]
        self._start()
        if not notes:
            return
        arity = len(arguments)
        try:
            program, sizes, origins = _compiled(tuple(notes), arity, tuple([storage.slot for storage in alive]))
            background.finish()  # which frees the last step's memory for this one
            blocks = list(map(notes[0].allocate, sizes))
        except BaseException:  # as when a GPU is out of memory
            for storage in alive:
                storage.recorder = _NeverRun
            for _, undo in reversed(undos):
                undo()
            raise
        for storage, block in zip(alive, blocks, strict=True):
            storage.block, storage.recorder, storage.__class__ = block, None, CachedStorage  # type: ignore[assignment]
            storage.address = block[1]  # type: ignore[misc]
            held[storage] = len(arguments)
            arguments.append(block[1])

        def abandon(step: int, unwritten: set[int]) -> None:
            for position in unwritten:
                if position >= arity:
                    alive[position - arity].block[0].fill(0)
            failed_at = [place for place, note in enumerate(notes) if type(note) is Plan][origins[step]]
            for place, undo in reversed(undos):
                if place > failed_at:
                    undo()

        program.run(arguments, abandon, None if urgent else held)


class _NeverRun:
    @staticmethod
    def flush() -> None:
        raise PangradError("This tensor has no values: the recorded step that made it failed before it could start.")


def _run_aside(plan: Plan, operands: Sequence[Any]) -> list[BaseTensor]:
    """An op of the host shares no memory with a GPU's recording, so it needn't cut that in two."""
    recorder = Recorder()
    results = recorder.record(plan, operands)
    recorder.flush()
    return results


def _snapshot(storage: Storage, offset: int, spec: Spec) -> Storage:
    copy = new_storage(spec.nbytes)
    copy.block[0][: spec.nbytes] = storage.block[0][offset : offset + spec.nbytes]
    return copy


@lru_cache(maxsize=_CACHED_PROGRAMS)
def _compiled(notes: tuple[Any, ...], arity: int, outputs: tuple[int, ...]) -> tuple[Any, list[int], list[int]]:
    """The program, the size of each output, and for each of the program's steps the recorded op that it is part of."""
    steps, rest = [], iter(notes)
    for plan in rest:
        pairs = [kind and (next(rest), next(rest)) for kind in plan.operands]
        steps.append(
            (plan, [pair and (Computed(*pair) if pair[0] >= 0 else Given(~pair[0], pair[1])) for pair in pairs])
        )
    specs = [spec for plan, _ in steps for spec in plan.results]
    trace, origins = inlined(Trace(steps, arity, outputs))
    return backend_for(notes[0].device.type).compile_trace(trace), [specs[slot].nbytes for slot in outputs], origins
