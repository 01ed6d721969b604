"""What some code did, kept so that it can be done again without that code. `capturing.py` writes scripts."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pangrad.core.host import peek
from pangrad.core.primitive import Plan, Recorder
from pangrad.core.spec import Spec
from pangrad.core.tensor import BaseTensor, new_tensor


class Handle(NamedTuple):
    """A tensor that shows the memory of the one in a register, from `shift` bytes further on."""

    register: int
    shift: int
    spec: Spec
    cls: type[BaseTensor]

    def over(self, registers: Sequence[Any]) -> Any:
        base = registers[self.register]
        return new_tensor(self.cls, base._storage, self.spec, base._offset + self.shift)


class Part(NamedTuple):
    """A routine's plan, whose operands are registers; or a function, whose operands are handles and other values."""

    action: Plan | Callable[[Sequence[Any]], Sequence[Any]]
    operands: Sequence[Any]
    results: Sequence[int]


@dataclass
class Script:
    """Registers hold tensors and numbers: the inputs first, and then whatever the code used or made."""

    registers: list[Any] = field(default_factory=list)  # constants; None where each run has its own value
    sources: list[tuple[int, Callable[[], Any], Spec]] = field(default_factory=list)  # weights, found anew each time
    assumptions: list[Callable[[], bool]] = field(default_factory=list)
    expected: dict[int, bytes] = field(default_factory=dict)  # the values that the code looked at
    calls: list[tuple[int | None, Callable[[], Any]]] = field(default_factory=list)  # draws and other effects
    written: list[int] = field(default_factory=list)
    parts: list[Part] = field(default_factory=list)
    aliased: list[int] = field(default_factory=list)
    outputs: list[Handle | int | None] = field(default_factory=list)  # an integer is a register, as it is

    def bound(self, inputs: Sequence[Any]) -> list[Any] | None:
        """The registers for a run on inputs of the captured specs, or None if the code would now do something else."""
        registers = self.registers.copy()
        registers[: len(inputs)] = inputs
        for register, find, spec in self.sources:
            registers[register] = x = find()
            if getattr(x, "_spec", None) is not spec:
                return None
        for holds in self.assumptions:
            if not holds():
                return None
        for register, content in self.expected.items():
            if peek(registers[register]).tobytes() != content:
                return None
        return registers

    def run(self, registers: list[Any], recorder: Recorder) -> list[Any]:
        """Record the ops, and give the outputs."""
        for place, call in self.calls:
            result = call()
            if place is not None:
                registers[place] = result
        for register in self.written:
            storage = registers[register]._storage
            storage.version[0] += 1
            storage.derived = None
        for action, operands, places in self.parts:
            if isinstance(action, Plan):
                results: Sequence[Any] = recorder.record(action, [registers[register] for register in operands])
            else:
                results = action([x.over(registers) if type(x) is Handle else x for x in operands])
            for register, result in zip(places, results, strict=True):
                registers[register] = result
        for register in self.aliased:
            registers[register]._storage.aliased = True
        return [registers[x] if isinstance(x, int) else x and x.over(registers) for x in self.outputs]
