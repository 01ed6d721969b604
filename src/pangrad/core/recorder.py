"""Noting ops instead of running them, until a value is wanted."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Hashable, Sequence

from pangrad.core import background
from pangrad.core.device import CPU, Device
from pangrad.core.primitive import Plan
from pangrad.core.spec import Spec
from pangrad.core.storage import PendingStorage, Storage, new_storage
from pangrad.core.stretch import Stretch, writing
from pangrad.core.tensor import BaseTensor, OpInput

# A longer recording is run in pieces, which bounds its memory and the time to compile it.
_MOST_NOTES = 40_000
_LARGEST_SNAPSHOT = 8 << 20
_new, _reference = object.__new__, weakref.ref


class Recorder:
    """One thread's recording, a stretch at a time."""

    def __init__(self, *, exact: bool = False) -> None:
        self.exact, self._stretch = exact, Stretch(CPU, exact)

    def record(self, plan: Plan, operands: Sequence[OpInput]) -> list[BaseTensor]:
        """This runs for every op of every step, so constructors and the common cases are written out."""
        stretch = self._stretch
        while not stretch.open or plan.device is not stretch.device:
            if stretch.open and plan.device is CPU and stretch.notes:
                return _run_aside(plan, operands)
            self._begin(plan.device)
            stretch = self._stretch
        stretch.open = False
        notes: list[Hashable] = [plan]
        arguments, given = stretch.arguments, stretch.given
        for x in operands:
            if isinstance(x, BaseTensor):
                storage = x._storage
                if storage.recorder is stretch:
                    notes += (storage.slot, x._offset)
                    continue
                if storage.lease is not None and storage.shared:
                    storage, address = _borrow(stretch, x, plan)
                else:
                    address = storage.address + x._offset  # runs the stretch that it is pending in, if any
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
        if plan.private:
            plan.confirm_layouts(operands)

        results, pending, slot = [], [], len(stretch.results)
        for spec in plan.results:
            result = _new(plan.result_class)
            result._storage = storage = _new(PendingStorage)
            result._spec = spec
            result._offset = 0
            result._node = result._view = result._grad = storage.lease = storage.successor = None
            storage.version = [0]
            storage.aliased = False
            storage.recorder = stretch
            storage.slot = slot
            slot += 1
            pending.append(_reference(storage))
            results.append(result)

        if stretch.sealed:  # by a signal's handler or another thread, meanwhile
            return self.record(plan, operands)
        stretch.notes += notes  # with no call from the test to here, nothing can come between
        stretch.results += pending
        stretch.open = True
        if plan.op.writes:
            stretch.writes = True
            writing.add(stretch)
        if stretch.urgent or (self.exact and plan.op.may_fail) or len(stretch.notes) > _MOST_NOTES:
            self.flush()
        return results

    def settle(self, tensor: BaseTensor, *, for_writing: bool) -> None:
        if (for_writing or self._stretch.writes) and tensor._storage in self._stretch.given:
            self.flush()

    def may_write(self, storage: Storage) -> bool:
        return self._stretch.writes and storage in self._stretch.given

    def on_failure(self, undo: Callable[[], None]) -> None:
        stretch = self._stretch
        if stretch.notes and not stretch.sealed:
            stretch.undos.append((len(stretch.notes), undo))

    def flush(self) -> None:
        """Run all that has been recorded, with whatever a signal's handler adds meanwhile."""
        while self._stretch.notes:
            self._begin(CPU)

    def wind_up(self) -> None:
        """`flush` for when the program has been interrupted: it takes a bounded time, and raises nothing."""
        self._stretch.wind_up()

    def _begin(self, device: Device) -> None:
        last = self._stretch
        last.flush()
        following = Stretch(device, self.exact)
        if self._stretch is last:
            self._stretch = following


def _borrow(stretch: Stretch, x: BaseTensor, plan: Plan) -> tuple[Storage, int]:
    """Where to read memory that NumPy may change, or look at, before the program runs."""
    storage, offset, spec = x._storage, x._offset, x._spec
    if plan.op.writes or spec.nbytes > _LARGEST_SNAPSHOT or not spec.dense or spec.device is not CPU:
        stretch.urgent = True
    else:
        storage, offset = _snapshot(storage, offset, spec), 0
    return storage, storage.address + offset


def _run_aside(plan: Plan, operands: Sequence[OpInput]) -> list[BaseTensor]:
    """An op of the host shares no memory with a GPU's recording, so it needn't cut that in two."""
    recorder = Recorder()
    results = recorder.record(plan, operands)
    recorder.flush()
    return results


def _snapshot(storage: Storage, offset: int, spec: Spec) -> Storage:
    background.wait_for(storage, False)
    copy = new_storage(spec.nbytes)
    copy.block[0][: spec.nbytes] = storage.block[0][offset : offset + spec.nbytes]
    return copy
