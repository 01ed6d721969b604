"""Watching code run under the recorder, in order to write a script of it.

The code must choose its ops by the specs of its inputs, and by values that it reads. Those may follow from constants
and from a few small inputs or weights, which the script then checks. Other state reaches it through `source`, `anew`,
`inspect` and `assume`. A capture that sees anything else is *refused*: the code runs on, and there is no script.
"""

from __future__ import annotations

import itertools
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, TypeVar

from pangrad.core import background
from pangrad.core.device import CPU
from pangrad.core.host import catch_up, peek, run_reference
from pangrad.core.primitive import Plan, Recorder
from pangrad.core.scripts import Handle, Part, Script
from pangrad.core.state import state
from pangrad.core.storage import Storage
from pangrad.core.tensor import BaseTensor, OpInput, new_tensor
from pangrad.core.trace import Computed, Given, Routine, Source, Trace, inlined
from pangrad.core.whereabouts import is_interrupting

R = TypeVar("R")
_MOST_OPS = 6000  # planning takes longer than a longer script could save
_MOST_CHECKED, _MOST_CHECKED_BYTES = 8, 64  # tensors whose values a script depends on, and the size of each
_CONSTANT: frozenset[int] = frozenset()


@dataclass(eq=False)
class _Memory:
    """What is known of a storage. `follows` has the registers that decide its values; None if they are too many."""

    storage: weakref.ref[Storage]
    register: int
    offset: int
    follows: frozenset[int] | None
    kind: str  # "constant", "input", "source", "drawn" or "computed"


class _Op(NamedTuple):
    action: Any  # a plan, or a function that looks at the operands
    operands: list[Any]  # handles, numbers and None
    results: list[int]

    @property
    def written(self) -> list[int]:
        return self.registers(self.action.op.writes) if isinstance(self.action, Plan) else []

    @property
    def has_kernels(self) -> bool:
        return isinstance(self.action, Plan) and (self.action.launch is not None or isinstance(self.action.op, Routine))

    def registers(self, places: Sequence[int] | None = None) -> list[int]:
        chosen = self.operands if places is None else [self.operands[place] for place in places]
        return [x.register for x in chosen if type(x) is Handle]


def anew(function: Callable[[], R]) -> R:
    """Call a function that draws a tensor of a fixed spec, or has some other effect. A script calls it at each run.

    It must use no tensor of the captured code, since the script makes such calls first.
    """
    return function() if state.capture is None else state.capture.call_anew(function)


def inspect(function: Callable[[Sequence[Any]], object], values: Sequence[Any]) -> None:
    """Call a function that looks at tensors, to print or check them. So does a script, at the same point."""
    if state.capture is None:
        function(values)
    else:
        state.capture.call_on(function, values)


def refuse() -> None:
    """Say that what is happening can't be repeated by a script."""
    if state.capture is not None:
        state.capture.refuse()


class Capture:
    """Stands before the recorder. The code gets `inputs` in place of its own, and is run by `watch`."""

    def __init__(self, inputs: Sequence[BaseTensor], recorder: Recorder) -> None:
        self._recorder, self.script = recorder, Script()
        self._memories: dict[int, _Memory] = {}  # by the storage's id, so that results are freed as usual
        self._ops: list[_Op] = []
        self._kinds: list[str] = []  # of each register
        self._small: dict[int, bytes] = {}  # the first values of the registers that can be checked
        self._found: list[tuple[Callable[[], Any], Storage]] = []
        self.refusals = self.looks = 0  # counts, by which the caller can tell which part of the code is the cause
        self.inputs = [self._own(x) for x in inputs]

    def watch(self, function: Callable[..., R], *args: object) -> R:
        return _with_modes(self, self, function, *args)

    def _aside(self, function: Callable[..., R], *args: object) -> R:
        return _with_modes(self._recorder if state.recorder is self else state.recorder, None, function, *args)

    def refuse(self) -> None:
        self.refusals += 1

    def _note_effect(self) -> None:
        """What a signal's handler does meanwhile is no part of the code, and must not be repeated with it."""
        if is_interrupting(Capture.watch):
            self.refuse()

    def _own(self, x: BaseTensor) -> BaseTensor:
        """An input in a storage that nothing else has: it might also be a constant of the code's, or another input."""
        if x._storage.recorder is None or self._known(x._storage):
            if x._storage.recorder is not None:
                catch_up(x)
            background.wait_for(x._storage, False)
            x = new_tensor(type(x), x._storage.twin(), x._spec, x._offset)
        self._add_outer(x, "input")
        return x

    def _known(self, storage: Storage) -> _Memory | None:
        memory = self._memories.get(id(storage))
        return memory if memory is not None and memory.storage() is storage else None

    def _add(self, x: BaseTensor, kind: str, follows: frozenset[int] | None) -> _Memory:
        memory = _Memory(weakref.ref(x._storage), len(self._kinds), x._offset, follows, kind)
        self._memories[id(x._storage)] = memory
        self._kinds.append(kind)
        self.script.registers.append(
            new_tensor(type(x), x._storage, x._spec, x._offset) if kind == "constant" else None
        )
        return memory

    def _add_outer(self, x: BaseTensor, kind: str) -> int:
        memory = self._add(x, kind, None)
        if x._spec.device is not CPU or x._storage.successor is not None:
            self.refuse()
        elif x._spec.nbytes <= _MOST_CHECKED_BYTES and self._is_ready(x):
            memory.follows = frozenset([memory.register])
            self._small[memory.register] = _with_modes(None, None, peek, x).tobytes()
        return memory.register

    def _is_ready(self, x: BaseTensor) -> bool:
        """Whether `x` can be read without running what has been recorded."""
        return x._storage.recorder is None and not self._recorder.may_write(x._storage)  # type: ignore[attr-defined]

    def _memory(self, x: BaseTensor) -> _Memory:
        memory = self._known(x._storage)
        if memory is None:
            if x._storage.recorder is not None or x._storage.shared or x._spec.private:
                self.refuse()
            memory = self._add(x, "constant", _CONSTANT)
        return memory

    def _handle(self, x: BaseTensor) -> Handle:
        memory = self._memory(x)
        return Handle(memory.register, x._offset - memory.offset, x._spec, type(x))

    def source(self, x: object, find: Callable[[], Any]) -> None:
        """`x` may change between runs, as a weight does. `find` gives the tensor that then has its place, or None."""
        if not isinstance(x, BaseTensor):
            self.refuse()
        elif (memory := self._known(x._storage)) is None:
            self.script.sources.append((self._add_outer(x, "source"), find, x._spec))
            self._found.append((find, x._storage))
        elif memory.kind != "source":
            self.refuse()

    def assume(self, holds: Callable[[], bool]) -> None:
        """The script serves only if this holds when it starts."""
        self.script.assumptions.append(holds)

    def call_anew(self, function: Callable[[], R]) -> R:
        self._note_effect()
        result = self._aside(function)
        register = self._add(result, "drawn", None).register if isinstance(result, BaseTensor) else None
        self.script.calls.append((register, function))
        return result

    def call_on(self, function: Callable[[Sequence[Any]], object], values: Sequence[Any]) -> None:
        def look(given: Sequence[Any]) -> Sequence[Any]:
            function(given)
            return ()

        self._note_effect()
        self._aside(look, values)
        if state.recorder is self:
            self._ops.append(_Op(look, [self._handle(x) if isinstance(x, BaseTensor) else x for x in values], []))

    def derived(self, keep: Callable[[], Any], weights: Sequence[BaseTensor]) -> Any:
        """For `derived.kept`, which gives a tensor or a tuple of them if it can."""
        memories = list(map(self._memory, weights))
        if any(x.kind not in ("constant", "source") or x.register in self.script.written for x in memories):
            return None
        if (value := self._aside(keep)) is None:
            return None
        for find, storage in self._found:
            if any(x._storage is storage for x in weights):
                self.assume(partial(_lies_in, find, storage))
        for place, x in enumerate(value) if isinstance(value, tuple | list) else [(None, value)]:
            if isinstance(x, BaseTensor) and not self._known(x._storage):
                register = self._add(x, "drawn", None).register
                self.script.sources.append((register, partial(_part_of, keep, place), x._spec))
        return value

    def note_look(self, x: BaseTensor, for_writing: bool) -> None:
        """Python is about to see the values of `x`."""
        if state.recorder is not self:  # a backward pass is being rehearsed, which this look ends
            return
        follows = self._memory(x).follows
        if for_writing or follows is None or len(follows | self.script.expected.keys()) > _MOST_CHECKED:
            self.refuse()
        elif follows:
            self.looks += 1
            self.script.expected |= {register: self._small[register] for register in follows}

    def record(self, plan: Plan, operands: Sequence[OpInput]) -> list[BaseTensor]:
        return self._note(plan, operands, self._recorder.record)

    def reference(self, plan: Plan, operands: Sequence[OpInput]) -> list[BaseTensor]:
        run = partial(self._aside, run_reference)
        return self._note(plan, operands, run) if state.recorder is self else run(plan, operands)

    def _note(self, plan: Plan, operands: Sequence[Any], run: Callable[..., list[BaseTensor]]) -> list[BaseTensor]:
        handles = [self._handle(x) if isinstance(x, BaseTensor) else x for x in operands]
        used = [self._memory(x).follows for x in operands if isinstance(x, BaseTensor)]
        follows = None if None in used else _CONSTANT.union(*used)  # type: ignore[arg-type]
        if plan.op.writes or plan.op.may_fail:
            self._note_effect()
        for place in plan.op.writes:
            memory = self._memory(operands[place])
            memory.follows = follows
            if memory.kind == "source":
                self.script.written.append(memory.register)
            elif memory.kind != "computed":
                self.refuse()
        results = run(plan, operands)
        self._ops.append(_Op(plan, handles, [self._add(x, "computed", follows).register for x in results]))
        if plan.device is not CPU or len(self._ops) == _MOST_OPS:
            self.refuse()
        return results

    def settle(self, tensor: BaseTensor, *, for_writing: bool) -> None:
        self._recorder.settle(tensor, for_writing=for_writing)

    def on_failure(self, undo: Callable[[], None]) -> None:
        self.refuse()
        self._recorder.on_failure(undo)

    def finish(self, outputs: Sequence[BaseTensor | None]) -> Script | None:
        """The script that gives these outputs, unless the capture was refused."""
        script, handles = self.script, [x if x is None else self._handle(x) for x in outputs]
        if self.refusals or not all(_lies_in(find, storage) for find, storage in self._found):
            return None
        for x, handle in zip(outputs, handles, strict=True):
            if x is None or handle is None:
                script.outputs.append(None)
            elif handle.register < len(self.inputs) and x is self.inputs[handle.register] and not handle.shift:
                script.outputs.append(handle.register)
            else:
                script.outputs.append(handle)
                if x._storage.aliased or self._kinds[handle.register] != "computed":
                    script.aliased.append(handle.register)
        wanted = {handle.register for handle in handles if handle}
        script.written = list(dict.fromkeys(script.written))
        script.parts = _parts(_needed(self._ops, {*wanted, *script.written}), wanted, script.registers)
        return script


def _with_modes(recorder: Any, capture: Capture | None, function: Callable[..., R], *args: object) -> R:
    before = state.recorder, state.capture
    try:
        state.recorder, state.capture = recorder, capture
        return function(*args)
    finally:
        state.recorder, state.capture = before


def _lies_in(find: Callable[[], Any], storage: Storage) -> bool:
    return getattr(find(), "_storage", None) is storage


def _part_of(keep: Callable[[], Any], place: int | None) -> Any:
    value = keep()
    return value if value is None or place is None else value[place]


def _needed(ops: Sequence[_Op], wanted: set[int]) -> list[_Op]:
    """Without the ops that served only Python, such as those that count a loop's turns."""
    kept = []
    for op in reversed(ops):
        has_effects = not isinstance(op.action, Plan) or op.action.op.may_fail
        if has_effects or not wanted.isdisjoint([*op.results, *op.written]):
            kept.append(op)
            wanted.update(op.registers())
    return kept[::-1]


def _parts(ops: Sequence[_Op], wanted: set[int], registers: list[Any]) -> list[Part]:
    """Each stretch of ops that have kernels becomes one routine."""
    parts, later = [], set(wanted)
    for has_kernels, group in itertools.groupby(reversed(ops), lambda op: op.has_kernels):
        stretch = list(group)
        if has_kernels:
            parts.append(_routine(stretch[::-1], later, registers))
        else:
            parts += [Part(_function_for(op.action), op.operands, op.results) for op in stretch]
        later.update(*(op.registers() for op in stretch))
    return parts[::-1]


def _function_for(action: Any) -> Any:
    return partial(run_reference, action) if isinstance(action, Plan) else action


def _routine(ops: Sequence[_Op], wanted: set[int], registers: list[Any]) -> Part:
    slots: dict[int, int] = {}
    positions: dict[object, int] = {}
    operands: list[int] = []
    kinds: list[Any] = []

    def source(x: Any) -> Source:
        if type(x) is Handle and x.register in slots:
            return Computed(slots[x.register], x.shift)
        key = x.register if type(x) is Handle else repr(x)
        if key not in positions:
            positions[key] = len(operands)
            operands.append(x.register if type(x) is Handle else len(registers))
            kinds.append(x.spec if type(x) is Handle else type(x))
            if type(x) is not Handle:
                registers.append(x)
        return Given(positions[key], positions[key], x.shift if type(x) is Handle else 0)

    steps = []
    for op in ops:
        steps.append((op.action, [None if x is None else source(x) for x in op.operands]))
        slots |= {register: len(slots) + place for place, register in enumerate(op.results)}
    specs = [spec for op in ops for spec in op.action.results]
    results = [register for register in slots if register in wanted]
    trace, _ = inlined(Trace(steps, len(operands), [slots[register] for register in results]))
    routine = Routine(trace, trace.backward)
    written = {register for op in ops for register in op.written}
    routine.writes = tuple(place for place, register in enumerate(operands) if register in written)
    routine.result_class = BaseTensor._result
    return Part(Plan(routine, tuple(kinds), tuple(specs[slots[x]] for x in results)), operands, results)
