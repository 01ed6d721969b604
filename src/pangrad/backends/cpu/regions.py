"""What the CPU runs: regions, which are loops around calls of kernels."""

from __future__ import annotations

import itertools
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from pangrad.backends.cpu import compiler, target
from pangrad.backends.cpu.ir import Function, module_text
from pangrad.backends.unknowns import Unknown, quantity
from pangrad.backends.views import Blocks, Buffer, Places, Prefix, Size, Steps, View
from pangrad.core.caches import Cache
from pangrad.core.dtypes import DType
from pangrad.core.locks import cached_attribute
from pangrad.core.threads import get_num_threads

NO_CAP = (1 << 63) - 1
# Below this many cycles, handing work to another thread costs more than it saves.
WORTH_SHARING = 12_000
_BYTES_PER_KERNEL = 24 << 10


class Argument(NamedTuple):
    """An integer that a kernel gets at run time: a buffer's address, plus `offset` and `steps`, at most `cap`."""

    offset: int
    steps: Steps = ()
    cap: int = NO_CAP
    buffer: Buffer | None = None
    points_to: DType | None = None
    written: bool = False

    def moved(self, places: Places) -> Argument:
        buffer, offset = places[self.buffer]  # type: ignore[index]
        return Argument(self.offset + offset, self.steps, self.cap, buffer, self.points_to, self.written)


def dynamic(size: Size) -> Argument:
    """A number that is passed, not compiled in, so that one kernel serves all its values."""
    if isinstance(size, Prefix):
        loop = size.reached
        return Argument(size.total) if loop is None else Argument(loop.size, ((loop, loop.size),), size.total)
    if isinstance(size, Blocks):
        return Argument(size.total, tuple((level, -level.size) for level in size.nest), size.size)
    return Argument(size)


def position(blocks: Blocks) -> Argument:
    """The number of the loop's current block."""
    return Argument(0, ((blocks, 1),))


def address(view: View, *, written: bool = False) -> Argument:
    return Argument(view.offset, view.steps, NO_CAP, view.buffer, view.dtype, written)


class _Slot(NamedTuple):
    """Where an argument stood among a kernel's parameters."""

    place: int
    points_to: DType | None


class Call:
    """A kernel's generator with its parameters, in nested tuples. Each `Argument` reaches it as a value of the IR."""

    __slots__ = ("arguments", "kernel", "wanted")

    def __init__(self, generator: Callable[..., None], *parameters: object) -> None:
        self.arguments: list[Argument] = []
        self.wanted: int | None = None  # if the last argument points to a word that must be this for the call to run
        self.kernel = _kernel(generator, _replace_leaves(parameters, Argument, self._take), target.current())

    def _take(self, argument: Argument) -> _Slot:
        self.arguments.append(argument)
        return _Slot(len(self.arguments) - 1, argument.points_to)

    def moved(self, places: Places) -> Call:
        call = object.__new__(Call)
        call.kernel, call.arguments = self.kernel, [x.moved(places) if x.buffer else x for x in self.arguments]
        call.wanted = self.wanted
        return call

    def only_if(self, word: Argument, wanted: int) -> Call:
        call = object.__new__(Call)
        call.kernel, call.arguments, call.wanted = self.kernel, [*self.arguments, word], wanted
        return call


class Kernel:
    """The code for a generator and its parameters, compiled when it is first needed."""

    def __init__(self, generator: Callable[..., None], parameters: Any, chosen: target.Target) -> None:
        self.generator, self.parameters, self.target = generator, parameters, chosen

    def text(self) -> str:
        f = Function(f"kernel{compiler.UNIQUE}", 1, self.target)
        arguments = f.pointer(f.parameters[0])

        def load(slot: _Slot) -> Any:
            return arguments[slot.place] if slot.points_to is None else f.pointer(arguments[slot.place], slot.points_to)

        self.generator(f, *_replace_leaves(self.parameters, _Slot, load))
        return module_text([f])

    @cached_attribute
    def loaded(self) -> tuple[int, compiler.Shelf]:
        """The code's address, and what keeps it there."""
        (address,), shelf = compiler.load(self.text(), self.target, f"kernel{compiler.UNIQUE}")
        return address, shelf


_kernels = Cache[Kernel](64 << 20, follows_plans=False)


def _kernel(*key: Any) -> Kernel:
    return _kernels.entries.get(key) or _kernels.put(key, Kernel(*key), _BYTES_PER_KERNEL)


def _replace_leaves(tree: Any, kind: type, replace: Callable[[Any], Any]) -> Any:
    items = list(tree)
    for place, x in enumerate(items):
        if type(x) is kind:
            items[place] = replace(x)
        elif isinstance(x, (tuple, list)):
            items[place] = _replace_leaves(x, kind, replace)
        elif type(x) is Unknown:  # it is compiled in
            items[place] = operator.index(x)
    return tuple.__new__(tuple if type(tree) is list else type(tree), items)


class Tiles(NamedTuple):
    """A region's result, of which each chunk, or `each_repeat` of one, finishes the part that these loops are at."""

    whole: View
    loops: Sequence[tuple[int, Blocks]]  # each with the axis that it divides
    each_repeat: bool = False


class Region(NamedTuple):
    """For each chunk of `grid`, on any thread: call `before`, then `calls` for each of `repeats`, then `after`.

    No chunk reads what another writes, and sums are divided by shapes alone, so the thread count never changes a bit.
    A region with a `check` may stop the program; the function turns the offending value into an error.
    """

    calls: Sequence[Call]
    cycles: float
    grid: Sequence[Blocks] = ()
    repeats: Blocks | None = None
    before: Sequence[Call] = ()
    after: Sequence[Call] = ()
    check: Callable[[int], Exception] | None = None
    flops: int = 0
    origins: tuple[int, ...] = (0,)  # the steps of the trace that it works for
    in_place: Sequence[tuple[Buffer, Buffer]] = ()  # a result and an input, if they may be one memory
    tables: Sequence[Any] = ()  # arrays whose addresses the calls hold, kept alive here
    tiles: Tiles | None = None  # if a map of the result may be done as each part is finished
    cases: Sequence[Sequence[Call]] = ()  # more `calls`, for each block of the grid's last loop its own

    def moved(self, places: Places, origins: tuple[int, ...]) -> Region:
        before, calls, after = ([call.moved(places) for call in part] for part in (self.before, self.calls, self.after))
        pairs = [(places[new][0], places[old][0]) for new, old in self.in_place if self._stays_apart(old, places)]
        return self._replace(
            before=before,
            calls=calls,
            after=after,
            origins=origins,
            in_place=pairs,
            tiles=self.tiles and self.tiles._replace(whole=self.tiles.whole.moved(places)),
            cases=[[call.moved(places) for call in case] for case in self.cases],
        )

    def _stays_apart(self, buffer: Buffer, places: Places) -> bool:
        """Whether no other operand turns out to lie in the same memory."""
        memory, offset = places[buffer]
        return not offset and {x.buffer for x in self.arguments if x.buffer and places[x.buffer][0] is memory} == {
            buffer
        }

    @property
    def chunks(self) -> int:
        return math.prod(blocks.count for blocks in self.grid)

    @property
    def arguments(self) -> list[Argument]:
        calls = itertools.chain(self.before, self.calls, *self.cases, self.after)
        return [argument for call in calls for argument in call.arguments]

    @property
    def reads(self) -> set[Buffer]:
        return {x.buffer.memory for x in self.arguments if x.buffer and not x.written}

    @property
    def writes(self) -> set[Buffer]:
        return {x.buffer.memory for x in self.arguments if x.buffer and x.written}


@quantity
def even_size(total: int, count: float, multiple: int) -> int:
    units = -(-total // multiple)
    return min(-(-units // max(1, min(int(count), units))) * multiple, total)


def even_blocks(total: int, count: float, multiple: int = 1, *, ragged: bool = False) -> Blocks:
    """About `count` blocks of nearly equal size."""
    return Blocks(total, even_size(total, count, multiple), ragged=ragged)


@quantity
def chunks_for(cycles: float, most: int = 64) -> int:
    """How many chunks some work deserves: a power of two, to divide evenly among the usual core counts."""
    return min(most, 1 << max(0, int(math.log2(max(2 * cycles / WORTH_SHARING, 1)))))


def chunks_to_occupy(cycles: float) -> int:
    """How many chunks would keep all threads busy with this work; 1 if the usual division does.

    Such chunks repeat some packing or padding, so only a machine with many cores gets them. They must divide the
    results, and never a sum, since the bits may not depend on the number of threads.
    """
    threads = get_num_threads()
    return chunks_for(cycles, 1 << (threads - 1).bit_length()) if threads > 2 else 1
