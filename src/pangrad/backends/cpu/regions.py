"""What the CPU runs: regions, which are loops around calls of kernels."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from pangrad.backends.cpu import compiler, target
from pangrad.backends.cpu.ir import Function, module_text
from pangrad.backends.views import Blocks, Buffer, Size, Steps, View
from pangrad.core.dtypes import DType

NO_CAP = (1 << 63) - 1
# Below this many cycles, handing work to another thread costs more than it saves.
WORTH_SHARING = 12_000


class Argument(NamedTuple):
    """An integer that a kernel gets at run time: a buffer's address, plus `offset` and `steps`, at most `cap`."""

    offset: int
    steps: Steps = ()
    cap: int = NO_CAP
    buffer: Buffer | None = None
    points_to: DType | None = None
    written: bool = False


def dynamic(size: Size) -> Argument:
    """A number that is passed, not compiled in, so that one kernel serves all its values."""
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

    def __init__(self, generator: Callable[..., None], *parameters: Any) -> None:
        self.arguments: list[Argument] = []
        self.kernel = (generator, _replace_leaves(parameters, Argument, self._take))

    def _take(self, argument: Argument) -> _Slot:
        self.arguments.append(argument)
        return _Slot(len(self.arguments) - 1, argument.points_to)

    def text(self, chosen: target.Target) -> str:
        generator, parameters = self.kernel
        f = Function(f"kernel{compiler.UNIQUE}", 1, chosen)
        arguments = f.pointer(f.parameters[0])

        def load(slot: _Slot) -> Any:
            return arguments[slot.place] if slot.points_to is None else f.pointer(arguments[slot.place], slot.points_to)

        generator(f, *_replace_leaves(parameters, _Slot, load))
        return module_text([f])

    def address(self) -> int:
        chosen = target.current()
        key = (self.kernel, chosen.name)
        if key not in _addresses:
            (_addresses[key],) = compiler.load(self.text(chosen), chosen, f"kernel{compiler.UNIQUE}")
        return _addresses[key]


_addresses: dict[Any, int] = {}


def _replace_leaves(tree: Any, kind: type, replace: Callable[[Any], Any]) -> Any:
    if type(tree) is kind:
        return replace(tree)
    if not isinstance(tree, tuple | list):
        return tree
    items = [_replace_leaves(item, kind, replace) for item in tree]
    return tree._make(items) if hasattr(tree, "_make") else tuple(items)


class Region(NamedTuple):
    """For each chunk of `grid`, on any thread: call `before`, then `calls` for each of `repeats`, then `after`.

    Chunks depend on shapes alone, and none reads what another writes, so the thread count never changes a bit.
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
    origins: tuple[int, ...] = ()  # the steps of the trace that it works for

    @property
    def chunks(self) -> int:
        return math.prod(blocks.count for blocks in self.grid)

    @property
    def arguments(self) -> list[Argument]:
        return [argument for call in (*self.before, *self.calls, *self.after) for argument in call.arguments]

    @property
    def reads(self) -> set[Buffer]:
        return {x.buffer.memory for x in self.arguments if x.buffer and not x.written}

    @property
    def writes(self) -> set[Buffer]:
        return {x.buffer.memory for x in self.arguments if x.buffer and x.written}


def even_blocks(total: int, count: float, multiple: int = 1) -> Blocks:
    """About `count` blocks of nearly equal size."""
    units = -(-total // multiple)
    return Blocks(total, -(-units // max(1, min(int(count), units))) * multiple)


def chunks_for(cycles: float, most: int = 64) -> int:
    """How many chunks some work deserves: a power of two, to divide evenly among the usual core counts."""
    return min(most, 1 << max(0, int(math.log2(max(2 * cycles / WORTH_SHARING, 1)))))
