"""Stages, compiled and laid out in a GPU's memory, ready to run."""

from __future__ import annotations

import struct
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pangrad.backends.arena import plan_arena
from pangrad.backends.cuda.context import Context
from pangrad.backends.cuda.kernels import source
from pangrad.backends.cuda.kernels.source import ARENA, FIRST_ARGUMENT, THREADS
from pangrad.backends.cuda.runs import Failure, WholeRun
from pangrad.backends.cuda.stages import Launch, LibraryCall
from pangrad.backends.views import Buffer, View
from pangrad.core import profiling
from pangrad.core.primitive import Arguments, Held, Plan

Stage = Launch | LibraryCall

_ALIGNMENT = 256  # the libraries' fastest kernels want this
_MOST_ROWS, _MOST_WORDS = 16, 500  # a kernel's parameters may take 4 KB


class Program:
    """`run` takes a list of `arity` addresses, numbers and Nones."""

    def __init__(self, context: Context, stages: Sequence[Stage], arity: int) -> None:
        self._context, self._groups = context, _grouped(stages)
        self._offsets, self._arena_bytes = plan_arena([_temporaries(group) for group in self._groups])
        buffers = [x.view.buffer for stage in stages for x in stage.operands if x.view.buffer]
        kinds = {x.position: "d" if x.number is float else "q" for x in buffers if x.position is not None}
        self._used = sorted(kinds)
        self._table = struct.Struct("=qqq" + "".join(kinds.get(position, "8x") for position in range(arity)))
        self._checks = any(stage.check for stage in stages)

        definitions = [source.definition(x[0], _rows(x)) if isinstance(x[0], Launch) else None for x in self._groups]
        kernels = context.kernels(dict(filter(None, definitions)))
        self._steps = [
            self._launcher(kernels[definition[0]], group, place) if definition else self._caller(group[0])
            for place, (group, definition) in enumerate(zip(self._groups, definitions, strict=True))
        ]
        # A graph holds the addresses that libraries were given, though not those that kernels look up.
        called = [x.view for stage in stages if isinstance(stage, LibraryCall) for x in stage.operands]
        self.fixed = sorted({x.buffer.position for x in called if x.buffer and x.buffer.position is not None})
        self._graph: Any = None
        self._graph_arena = 0

    def launch(self, arguments: list[Any]) -> None:
        self.run(arguments)

    def start(self, arguments: Arguments, held: Held | None) -> WholeRun:
        return WholeRun(self.run, arguments)

    def run(self, arguments: Arguments, on_failure: Failure | None = None, *, as_graph: bool = False) -> None:
        """Runs `as_graph` must all have the same addresses at the positions `fixed`."""
        context, failed, culprit = self._context, 0, 0
        with context.lock, context.gpu.current():
            arena = context.arena(self._arena_bytes)
            context.upload(self._packed(arena, arguments))
            if not as_graph:
                self._queue(arena, arguments)
            else:
                if self._graph is None or self._graph_arena != arena:
                    self._graph, self._graph_arena = context.captured(lambda: self._queue(arena, arguments)), arena
                self._graph.launch()
            if self._checks:
                failed, culprit = context.status()
            if failed:
                if on_failure:
                    on_failure(min(min(stage.origins) for group in self._groups[failed - 1 :] for stage in group))
                raise self._groups[failed - 1][0].check(culprit)

    def report_to(self, timings: profiling.Timings, plans: Sequence[Plan]) -> None:
        """From now on, wait for each stage and time it. `plans` are those of the trace's steps."""

        def timed(step: Callable[..., None], group: Sequence[Stage], calls: bool) -> Callable[..., None]:
            def waiting(*arguments: object) -> None:
                step(*arguments)
                self._context.gpu.synchronize()

            served = [plans[step] for stage in group for step in stage.origins]
            entry = timings.kernels[profiling.name_of(served)]
            return profiling.timed(waiting, entry, served, calls=calls, flops=sum(x.flops for x in group))

        origins = [group[0].origins for group in self._groups]
        firsts = {found: place for place, found in reversed(list(enumerate(origins)))}
        self._steps = [
            timed(step, group, firsts[group[0].origins] == place)
            for place, (step, group) in enumerate(zip(self._steps, self._groups, strict=True))
        ]

    def _packed(self, arena: int, arguments: Arguments) -> bytes:
        try:
            return self._table.pack(0, 0, arena, *map(arguments.__getitem__, self._used))
        except struct.error:
            raise OverflowError("A Python integer is too large for a 64-bit kernel.") from None

    def _queue(self, arena: int, arguments: Arguments) -> None:
        table = [0, 0, arena, *arguments]
        for step in self._steps:
            step(table)

    def _locate(self, view: View) -> tuple[int, int]:
        """The word of the table that holds the buffer's base address, and the view's offset from that."""
        buffer: Any = view.buffer
        if buffer.position is None:
            return ARENA, self._offsets[buffer] + view.offset
        return FIRST_ARGUMENT + buffer.position, view.offset

    def _launcher(self, kernel: Any, group: Sequence[Any], place: int) -> Callable[[Arguments], None]:
        rows = np.zeros((_rows(group), source.words_of(group[0])), np.int64)
        for row, launch in zip(rows, group, strict=False):
            row[:] = [*(word for x in launch.operands for word in self._locate(x.view)), *launch.numbers]
        words = np.concatenate([np.array([self._context.table, place], np.int64), rows.ravel()])
        by_value = (words.view(f"V{words.nbytes}"),)
        grid = (max(launch.grid[0] for launch in group), group[0].grid[1], len(group))
        return lambda _: kernel(grid, (THREADS,), by_value)

    def _caller(self, call: Any) -> Callable[[list[Any]], None]:
        places = [self._locate(x.view) for x in call.operands]
        return lambda table: call.function(*[table[word] + offset for word, offset in places])


def _capacity(launch: Launch) -> int:
    return max(1, min(_MOST_ROWS, _MOST_WORDS // source.words_of(launch)))


def _rows(group: Sequence[Any]) -> int:
    return 1 if len(group) == 1 else _capacity(group[0])


def _grouped(stages: Sequence[Stage]) -> list[list[Any]]:
    """Neighbours that are one kernel on unrelated memory, as an optimizer's updates are, become one launch."""
    groups: list[list[Any]] = []
    reads: set[Buffer] = set()
    writes: set[Buffer] = set()
    for stage in stages:
        alike = groups and _can_share(groups[-1][0], stage) and len(groups[-1]) < _capacity(groups[-1][0])
        if not (alike and writes.isdisjoint(stage.reads | stage.writes) and reads.isdisjoint(stage.writes)):
            groups.append([])
            reads, writes = set(), set()
        groups[-1].append(stage)
        reads |= stage.reads
        writes |= stage.writes
    return groups


def _can_share(a: Stage, b: Stage) -> bool:
    if not (isinstance(a, Launch) and isinstance(b, Launch)) or a.check:
        return False
    return a.body == b.body and a.grid[1] == b.grid[1]


def _temporaries(group: Sequence[Stage]) -> dict[Buffer, int]:
    buffers = [x.view.buffer for stage in group for x in stage.operands if x.view.buffer]
    return {x: -(-x.nbytes // _ALIGNMENT) * _ALIGNMENT for x in buffers if x.position is None}
