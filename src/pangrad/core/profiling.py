"""Where the engine reports its time while a profiler is on. Plans made at other times carry no timing code."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass
class Entry:
    calls: int = 0
    seconds: float = 0.0
    flops: float = 0.0


class Timings:
    def __init__(self) -> None:
        self.kernels: dict[str, Entry] = defaultdict(Entry)
        self.references: dict[str, Entry] = defaultdict(Entry)
        self.gpu_references: dict[str, Entry] = defaultdict(Entry)
        self.compiling = Entry()


active: Timings | None = None
# Each is shown every new plan. One for which any answers True is not kept, so that they see that op's every call.
watchers: list[Callable[[Any], bool]] = []


def timed(function: Callable[..., Any], entry: Entry, *, calls: int = 1, flops: float = 0.0) -> Callable[..., Any]:
    def measured(*arguments: Any) -> Any:
        started = time.perf_counter()
        try:
            return function(*arguments)
        finally:
            entry.seconds += time.perf_counter() - started
            entry.calls += calls
            entry.flops += flops

    return measured
