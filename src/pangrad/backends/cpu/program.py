"""Regions, compiled and laid out in memory, ready to run."""

from __future__ import annotations

import itertools
from array import array
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from pangrad.backends.arena import aligned, plan_arena
from pangrad.backends.cpu import pool, runtime, threads
from pangrad.backends.cpu.regions import WORTH_SHARING, Argument, Call, Region
from pangrad.backends.views import Blocks, Buffer
from pangrad.core import background, dtypes, profiling
from pangrad.core.allocator import ALIGNMENT, HOST, Block
from pangrad.core.background import Job
from pangrad.core.primitive import Failure, Held

# A program returns to Python about this often, for the sake of Ctrl-C.
_CYCLES_BETWEEN_RETURNS = 500_000_000
_WORTH_LEAVING = 8 * WORTH_SHARING  # cycles

# What a check writes: 1 if it fails, and the value at fault, which goes at the start of the arena.
_SLOTS, _ARENA = Buffer(), Buffer()
FAILED = Argument(8 * runtime.FAILED_SLOT, buffer=_SLOTS, points_to=dtypes.int64)
CULPRIT = Argument(0, buffer=_ARENA, points_to=dtypes.int64)

_spare_arenas: list[Block] = []


class Program:
    """`run` takes a list of `arity` addresses, numbers and Nones, which it may extend.

    The regions that work only for steps from `unhurried` on may be left to the workers.
    """

    def __init__(self, regions: Sequence[Region], arity: int, unhurried: int | None = None) -> None:
        self.regions, self._arity = regions, arity
        uses = [_temporaries(region) for region in regions]
        heirs = {new: (place, old) for place in reversed(range(len(regions))) for new, old in regions[place].in_place}
        self._offsets, self.arena_bytes = plan_arena(uses, ALIGNMENT if any(r.check for r in regions) else 0, heirs)
        self._kinds = [runtime.SKIPPED] * arity + [runtime.INTEGER] * bool(self.arena_bytes)
        head, tail = regions[: (cut := _start_of_tail(regions, unhurried))], regions[cut:]
        self._segments = [(start, len(part), self._launcher(part)) for start, part in _segments(head)]
        self._tail = self._launcher(tail, unattended=True) if tail else None
        self._tail_writes = {buffer.position for region in tail for buffer in region.writes} - {None}
        self._tail_uses = {buffer.position for region in tail for buffer in region.reads} - {None} | self._tail_writes

    @property
    def launch(self) -> Callable[[list[Any]], Any]:
        """`run`, or the bare native function where that is all there is to it."""
        return self._segments[0][2] if len(self._segments) == 1 and not self.arena_bytes else self.run

    def run(self, arguments: list[Any], on_failure: Failure | None = None, held: Held | None = None) -> None:
        try:
            arena = _spare_arenas.pop()
        except IndexError:
            arena = HOST.allocate_once(self.arena_bytes)
        finished, job = 0, None
        try:
            if arena[0].size < self.arena_bytes:
                arena = HOST.allocate_once(0)  # let go of the old one first
                arena = HOST.allocate_once(self.arena_bytes)
            arguments.append(arena[1])
            for start, count, launch in self._segments:
                finished = start + count  # an interrupt is raised once the native call has ended
                ran = launch(arguments)
                if ran < count:
                    finished = start + ran
                    raise self.regions[finished].check(int(arena[0][:8].view(np.int64)[0]))  # type: ignore[misc]
            if self._tail:
                finished = len(self.regions)
                job = Job(held or {}, self._tail_uses, self._tail_writes, partial(self._finish, [arena]))
                background.start(job, self._tail, arguments)
                if held is None:
                    background.finish()
        except BaseException as error:
            finished *= not isinstance(error, OverflowError)  # an argument was refused, so nothing ran
            if on_failure and finished < len(self.regions):
                written, planned = (
                    {buffer.position for region in part for buffer in region.writes if buffer.position is not None}
                    for part in (self.regions[:finished], self.regions)
                )
                on_failure(self.regions[finished].origins[0] if self.regions[finished].check else 0, planned - written)
            raise
        finally:
            if job is None:
                _spare_arenas.append(arena)

    def _finish(self, arena: list[Block]) -> None:
        """As a method, it keeps the program's words alive for the workers."""
        pool.get().join()
        _spare_arenas.extend(arena)
        arena.clear()  # in case an interrupt has this called again

    def report_to(self, timings: profiling.Timings, names: Sequence[str]) -> None:
        """From now on, run a region at a time and time each. `names` are those of the trace's steps."""
        self._segments, self._tail, counted = [], None, set()
        for place, region in enumerate(self.regions):
            name = "+".join(dict.fromkeys(names[step] for step in region.origins))
            calls = int(region.origins not in counted)
            counted.add(region.origins)
            launch = profiling.timed(self._launcher([region]), timings.kernels[name], calls=calls, flops=region.flops)
            self._segments.append((place, 1, launch))

    def _launcher(self, regions: Sequence[Region], *, unattended: bool = False) -> Callable[[list[Any]], int]:
        body = array("q")
        for region in regions:
            body.extend(self._encode_region(region))
        lengthy = sum(region.cycles for region in regions) >= WORTH_SHARING
        if lengthy:
            pool.get().resize()
        slots = 0
        if unattended:
            self._lasting_slots = array("q", [0] * (runtime.FIRST_ARGUMENT_SLOT + len(self._kinds)))
            slots = self._lasting_slots.buffer_info()[0]
        header = array("q", [len(self._kinds), len(regions), lengthy, slots, *self._kinds])
        return pool.get().launcher((header + body).tobytes())

    def _encode_region(self, region: Region) -> list[int]:
        loops = [blocks for blocks in reversed(region.grid) if blocks.count > 1]  # the last one varies fastest
        counters = {blocks: runtime.FIRST_LOOP_COUNTER + place for place, blocks in enumerate(loops)}
        last = 0
        if region.repeats:
            counters[region.repeats], last = runtime.REPEAT_COUNTER, region.repeats.count - 1
        calls = [
            self._encode_call(call, repeats, counters)
            for part, repeats in ((region.before, (0, 0)), (region.calls, (0, last)), (region.after, (last, last)))
            for call in part
        ]
        shared = region.chunks > 1 and region.cycles >= WORTH_SHARING
        words = [region.chunks, shared, last + 1, len(calls), len(loops), *(blocks.count for blocks in loops)]
        words += itertools.chain(*calls)
        return [len(words) + 1, *words]

    def _encode_call(self, call: Call, repeats: tuple[int, int], counters: dict[Blocks, int]) -> list[int]:
        words = [0, call.kernel.address, *repeats, len(call.arguments)]
        for offset, steps, cap, buffer, _, _ in call.arguments:
            slot, start = self._locate(buffer) if buffer else (runtime.ZERO_SLOT, 0)
            terms: list[int] = []
            for blocks, step in steps:
                if blocks.count > 1:
                    terms += (counters[blocks], step)
            if buffer and buffer.per_worker:
                terms += (runtime.WORKER_COUNTER, aligned(buffer.nbytes))
            words += (slot, start + offset, cap, len(terms) // 2, *terms)
        words[0] = len(words)
        return words

    def _locate(self, buffer: Buffer) -> tuple[int, int]:
        """The slot that holds the buffer's base address, and the buffer's offset from that."""
        if buffer is _SLOTS:
            return runtime.SLOTS_SLOT, 0
        if buffer.position is None:
            return runtime.FIRST_ARGUMENT_SLOT + self._arity, 0 if buffer is _ARENA else self._offsets[buffer]
        self._kinds[buffer.position] = runtime.FLOAT if buffer.number is float else runtime.INTEGER
        slot = runtime.FIRST_ARGUMENT_SLOT + buffer.position
        return (runtime.SLOTS_SLOT, 8 * slot) if buffer.number else (slot, 0)


def _temporaries(region: Region) -> dict[Buffer, int]:
    buffers = [x.buffer for x in region.arguments if x.buffer and x.buffer.position is None and x.buffer.nbytes]
    return {x: aligned(x.nbytes) * (threads.capacity() if x.per_worker else 1) for x in buffers}


def _start_of_tail(regions: Sequence[Region], unhurried: int | None) -> int:
    """The first region of those to leave to the workers. They can't fail, and waiting for them takes a bounded time."""
    start, cycles = len(regions), 0.0
    while unhurried is not None and start:
        region = regions[start - 1]
        if region.check or min(region.origins) < unhurried or cycles + region.cycles > _CYCLES_BETWEEN_RETURNS:
            break
        start, cycles = start - 1, cycles + region.cycles
    return start if cycles >= _WORTH_LEAVING else len(regions)


def _segments(regions: Sequence[Region]) -> Iterator[tuple[int, Sequence[Region]]]:
    start, cycles = 0, 0.0
    for stop, region in enumerate(regions, 1):
        cycles += region.cycles
        if cycles > _CYCLES_BETWEEN_RETURNS or stop == len(regions):
            yield start, regions[start:stop]
            start, cycles = stop, 0.0
