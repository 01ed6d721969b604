"""Regions, compiled and laid out in memory, ready to run."""

from __future__ import annotations

import itertools
from array import array
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from pangrad.backends.arena import aligned, plan_arena
from pangrad.backends.cpu import pool, runtime
from pangrad.backends.cpu.compiler import Shelf
from pangrad.backends.cpu.regions import WORTH_SHARING, Argument, Call, Region
from pangrad.backends.cpu.runs import Launcher, Run, Segments, Tail, failure_of, take_arena
from pangrad.backends.unknowns import at_least
from pangrad.backends.views import Blocks, Buffer
from pangrad.core import dtypes, profiling, threads
from pangrad.core.allocator import ALIGNMENT, HOST
from pangrad.core.primitive import Arguments, Held, Plan

# A program returns to Python about this often, for the sake of Ctrl-C.
_CYCLES_BETWEEN_RETURNS = 500_000_000
_WORTH_LEAVING = 8 * WORTH_SHARING  # cycles

# What a check writes: 1 if it fails, and the value at fault, which goes at the start of the arena.
_SLOTS, _ARENA = Buffer(), Buffer()
FAILED = Argument(8 * runtime.FAILED_SLOT, buffer=_SLOTS, points_to=dtypes.int64)
CULPRIT = Argument(0, buffer=_ARENA, points_to=dtypes.int64)


class Program:
    """`run` takes a list of `arity` addresses, numbers and Nones, which it may extend.

    The regions that work only for steps from `unhurried` on may be left to the workers.
    """

    def __init__(self, regions: Sequence[Region], arity: int, unhurried: int | None = None) -> None:
        self.regions, self._encoding = regions, Encoding(regions, arity)
        self.arena_bytes = self._encoding.arena_bytes
        head, tail = regions[: (cut := _start_of_tail(regions, unhurried))], regions[cut:]
        parts = list(segments(head))
        self._is_bare = len(parts) == 1 and not tail and is_plain(regions) and self.arena_bytes <= runtime.STACK_BYTES
        self.segments = Segments()
        for start, part in parts:
            self.segments.add(start, start + len(part), self._launcher(part))
        self.tail = None
        if tail:
            writes = {buffer.position for region in tail for buffer in region.writes} - {None}
            reached = {buffer.position for region in tail for buffer in region.reads} - {None} | writes
            slots = array("q", [0] * (runtime.FIRST_ARGUMENT_SLOT + arity + 1))
            self.tail = Tail(self._launcher(tail, slots.buffer_info()[0]), reached, writes, slots)

    @property
    def launch(self) -> Callable[[list[Any]], Any]:
        """`run`, or the bare native function where that is all there is to it."""
        return self.segments.launches[0] if self._is_bare else self.run

    def run(self, arguments: Arguments) -> None:
        """All at once, for a program with no tail whose results nobody can see yet."""
        arena = take_arena(self.arena_bytes)
        try:
            arguments.append(arena[1])
            finished, stops = 0, self.segments.stops
            for launch in self.segments.launches:
                due = stops[finished]
                finished += launch(arguments)
                if finished < due:
                    raise failure_of(self.regions[finished], arena)
        finally:
            HOST.spare_arenas.append(arena)

    def start(self, arguments: Arguments, held: Held | None) -> Run:
        return Run(self.regions, self.segments, self.tail, take_arena(self.arena_bytes), arguments, held)

    def report_to(self, timings: profiling.Timings, plans: Sequence[Plan]) -> None:
        """From now on, run a region at a time and time each. `plans` are those of the trace's steps."""
        self.segments, self.tail, self._is_bare, counted = Segments(), None, False, set()
        for place, region in enumerate(self.regions):
            served = [plans[step] for step in region.origins]
            entry = timings.kernels[profiling.name_of(served)]
            calls = int(region.origins not in counted)
            counted.add(region.origins)
            flops, chunks = region.flops, region.chunks if region.cycles >= WORTH_SHARING else 1
            launch = profiling.timed(self._launcher([region]), entry, served, calls=calls, flops=flops, chunks=chunks)
            self.segments.add(place, place + 1, launch)

    def _launcher(self, regions: Sequence[Region], lasting_slots: int = 0) -> Launcher:
        words = array("q", self._encoding.words(regions, lasting_slots))
        if self._is_bare and self.arena_bytes:
            put_arena_on_stack(words)
        return launcher(words, self._encoding.shelves)


def launcher(words: array[int], shelves: set[Shelf]) -> Launcher:
    workers = pool.get()
    if words[runtime.RELEASES_GIL] and not workers.is_started:
        workers.resize()
    return workers.launcher(words.tobytes(), shelves)


def is_plain(regions: Sequence[Region]) -> bool:
    """Whether there is no table to keep alive, and no check to report."""
    return not any(region.tables or region.check for region in regions)


def put_arena_on_stack(words: array[int]) -> None:
    """For a plain program that is one launch."""
    words[runtime.HEADER_WORDS + words[0] - 1] = runtime.ON_STACK


def run_with_arena(launch: Launcher, nbytes: int, arguments: Arguments) -> int:
    arena = take_arena(nbytes)
    try:
        arguments.append(arena[1])
        return launch(arguments)
    finally:
        HOST.spare_arenas.append(arena)


class Encoding:
    """The words that `runtime.py` runs, for any stretch of these regions."""

    def __init__(self, regions: Sequence[Region], arity: int) -> None:
        uses = [_temporaries(region) for region in regions]
        heirs = {new: (place, old) for place in reversed(range(len(regions))) for new, old in regions[place].in_place}
        self._offsets, self.arena_bytes = plan_arena(uses, ALIGNMENT if any(r.check for r in regions) else 0, heirs)
        self.shelves: set[Shelf] = set()  # with the code that the words point to
        self._arity, self._kinds = arity, [runtime.SKIPPED] * arity + [runtime.INTEGER] * bool(self.arena_bytes)

    def words(self, regions: Sequence[Region], lasting_slots: int = 0) -> list[int]:
        body = [word for region in regions for word in self._encode_region(region)]
        lengthy = at_least(sum(region.cycles for region in regions), WORTH_SHARING)
        return [len(self._kinds), len(regions), lengthy, lasting_slots, *self._kinds, *body]

    def _encode_region(self, region: Region) -> list[int]:
        loops = [blocks for blocks in reversed(region.grid) if blocks.loops]  # the last one varies fastest
        counters = {blocks: runtime.FIRST_LOOP_COUNTER + place for place, blocks in enumerate(loops)}
        last = 0
        if region.repeats:
            counters[region.repeats], last = runtime.REPEAT_COUNTER, region.repeats.count - 1
        calls = [
            self._encode_call(call, repeats, counters)
            for part, repeats in ((region.before, (0, 0)), (region.calls, (0, last)), (region.after, (last, last)))
            for call in part
        ]
        for case, part in enumerate(region.cases):
            at = len(calls) - len(region.after)
            calls[at:at] = [
                self._encode_call(call, (0, last), counters, case if len(region.cases) > 1 else None) for call in part
            ]
        shared = at_least(region.chunks, 2) * at_least(region.cycles, WORTH_SHARING)
        words = [region.chunks, shared, last + 1, len(calls), len(loops), *(blocks.count for blocks in loops)]
        words += itertools.chain(*calls)
        return [len(words) + 1, *words]

    def _encode_call(
        self, call: Call, repeats: tuple[int, int], counters: dict[Blocks, int], case: int | None = None
    ) -> list[int]:
        arguments, wanted = call.arguments, runtime.ALWAYS if call.wanted is None else call.wanted
        address, shelf = call.kernel.loaded
        self.shelves.add(shelf)
        words = [0, address, *repeats, len(arguments) - (call.wanted is not None), wanted]
        words.append(runtime.ALWAYS if case is None else case)
        for offset, steps, cap, buffer, _, _ in arguments if call.wanted is None else [arguments[-1], *arguments[:-1]]:
            slot, start = self._locate(buffer) if buffer else (runtime.ZERO_SLOT, 0)
            terms: list[int] = []
            for blocks, step in steps:
                if blocks.loops:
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


def segments(regions: Sequence[Region]) -> Iterator[tuple[int, Sequence[Region]]]:
    start, cycles = 0, 0.0
    for stop, region in enumerate(regions, 1):
        cycles += region.cycles
        if cycles > _CYCLES_BETWEEN_RETURNS or stop == len(regions):
            yield start, regions[start:stop]
            start, cycles = stop, 0.0
