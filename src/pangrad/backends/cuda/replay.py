"""A recorded step, which becomes a CUDA graph when it comes again."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pangrad.backends.cuda.context import Context
from pangrad.backends.cuda.kernels.maps import launches_of
from pangrad.backends.cuda.program import Program, Stage
from pangrad.backends.cuda.runs import Failure, WholeRun
from pangrad.backends.cuda.stages import LibraryCall
from pangrad.backends.maps import copying
from pangrad.backends.views import View, temporary
from pangrad.core.primitive import Arguments, Held


class Replay:
    """A graph holds the addresses that libraries were given. That suits weights, which stay where they are.

    Arguments that `move` between runs, as results and batches do, reach libraries through a copy in the arena.
    """

    def __init__(self, context: Context, stages: Sequence[Stage], arity: int, moving: set[int]) -> None:
        self._context, self._stages, self._arity, self._moving = context, stages, arity, moving
        self._program = Program(context, stages, arity)
        self._addresses: dict[int, int] = {}  # that libraries were last given
        self._runs = 0

    def start(self, arguments: Arguments, held: Held | None) -> WholeRun:
        return WholeRun(self.run, arguments)

    def run(self, arguments: list[Any], on_failure: Failure | None = None) -> None:
        with self._context.lock:
            moved = {position for position, address in self._addresses.items() if arguments[position] != address}
            if moved or self._runs == 1:  # the first run has no copies, since many steps never come again
                self._moving |= moved
                self._program = Program(self._context, self._with_copies(), self._arity)
            as_graph = self._runs > 1 and not moved  # a plain run first lets the libraries load their kernels
            if not as_graph:
                self._addresses = {position: arguments[position] for position in self._program.fixed}
            self._runs += 1
            self._program.run(arguments, on_failure, as_graph=as_graph)

    def _with_copies(self) -> list[Stage]:
        stages: list[Stage] = []
        for stage in self._stages:
            stages += self._through_arena(stage) if isinstance(stage, LibraryCall) else [stage]
        return stages

    def _through_arena(self, call: LibraryCall) -> list[Stage]:
        before, operands, after = [], [], []
        for operand in call.operands:
            if operand.view.buffer and operand.view.buffer.position in self._moving:
                span = _span(operand.view)
                copy = temporary(span.shape, span.dtype)
                before += [copying(copy, span)] * operand.read
                after += [copying(span, copy)] * operand.written
                operand = operand._replace(view=copy)
            operands.append(operand)
        copies_in, copies_out = (
            [launch for stage in part for launch in launches_of(stage._replace(origins=call.origins))]
            for part in (before, after)
        )
        return [*copies_in, call._replace(operands=operands), *copies_out]


def _span(x: View) -> View:
    """From the first element to the last. Libraries get no negative strides."""
    return x.strided((1 + sum((size - 1) * stride for size, stride in zip(x.shape, x.strides, strict=True)),), (1,))
