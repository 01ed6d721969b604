"""Where the engine reports its time while a profiler is on. Plans made at other times carry no timing code."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from pangrad.core.primitive import Plan


@dataclass
class Entry:
    calls: int = 0
    seconds: float = 0.0
    flops: float = 0.0


class Span(NamedTuple):
    """A stretch of the work for `plans`, or of compiling if there are none. An op's later ones have no calls."""

    plans: Sequence[Plan]
    start: float
    end: float
    calls: int
    flops: float
    chunks: int  # into which threads may divide it


class Timings:
    def __init__(self) -> None:
        self.kernels: dict[str, Entry] = defaultdict(Entry)
        self.references: dict[str, Entry] = defaultdict(Entry)
        self.gpu_references: dict[str, Entry] = defaultdict(Entry)
        self.compiling = Entry()


active: Timings | None = None
# Each is shown every new plan. One for which any answers True is not kept, so that they see that op's every call.
watchers: list[Callable[[Any], bool]] = []
listeners: list[Callable[[Span], None]] = []  # each is told of a span when it ends, in the thread that ran it


def name_of(plans: Sequence[Plan]) -> str:
    """Fused ops are named together."""
    return "+".join(dict.fromkeys(plan.op.name for plan in plans))


def timed(
    function: Callable[..., Any],
    entry: Entry,
    plans: Sequence[Plan] = (),
    *,
    calls: int = 1,
    flops: float = 0.0,
    chunks: int = 1,
) -> Callable[..., Any]:
    def measured(*arguments: Any) -> Any:
        started = time.perf_counter()
        try:
            return function(*arguments)
        finally:
            ended = time.perf_counter()
            entry.seconds += ended - started
            entry.calls += calls
            entry.flops += flops
            for listener in listeners:
                listener(Span(plans, started, ended, calls, flops, chunks))

    return measured
