"""Where a program's time goes."""

from __future__ import annotations

import time
from typing import NamedTuple, Self

from pangrad.core import profiling
from pangrad.core.dispatch import forget_plans


class OpTime(NamedTuple):
    """Fused ops are named together, as in `add+relu`. `flops` counts matrix products and convolutions only.

    An op without a kernel ran `on_numpy` or, on a GPU, `on_cupy`.
    """

    name: str
    calls: int
    seconds: float
    flops: float
    on_numpy: bool
    on_cupy: bool


class profile:
    """A context that times every op. Afterwards, print it, or read `ops`, `compile_seconds` and `seconds`."""

    def __enter__(self) -> Self:
        if profiling.active is not None:
            raise RuntimeError("A profiler is already on; they can't be nested.")
        self._timings = profiling.active = profiling.Timings()
        self._started, self._stopped = time.perf_counter(), 0.0
        forget_plans()
        return self

    def __exit__(self, *exception: object) -> None:
        self._stopped = time.perf_counter()
        profiling.active = None
        forget_plans()

    @property
    def seconds(self) -> float:
        return (self._stopped or time.perf_counter()) - self._started

    @property
    def compile_seconds(self) -> float:
        """Spent on building programs, and on compiling their kernels or loading them from the cache."""
        return self._timings.compiling.seconds

    @property
    def ops(self) -> list[OpTime]:
        """The slowest first."""
        timings = self._timings
        found = [
            OpTime(name, x.calls, x.seconds, x.flops, table is timings.references, table is timings.gpu_references)
            for table in (timings.kernels, timings.references, timings.gpu_references)
            for name, x in table.items()
        ]
        return sorted((op for op in found if op.calls), key=lambda op: -op.seconds)

    def __str__(self) -> str:
        ops, total = self.ops, self.seconds
        rest = total - self.compile_seconds - sum(op.seconds for op in ops)
        lines = [f"{'ms':>10} {'share':>6} {'calls':>8} {'GFLOP/s':>8}  op"]
        for op in ops:
            speed = f"{op.flops / op.seconds / 1e9:.1f}" if op.flops else ""
            name = op.name + " (fell back to NumPy)" * op.on_numpy + " (fell back to CuPy, on the GPU)" * op.on_cupy
            lines.append(f"{1e3 * op.seconds:10.2f} {op.seconds / total:6.1%} {op.calls:8} {speed:>8}  {name}")
        for name, seconds in (("compiling", self.compile_seconds), ("Python and everything else", rest)):
            lines.append(f"{1e3 * seconds:10.2f} {seconds / total:6.1%} {'':8} {'':8}  {name}")
        return "\n".join(lines)


def phase_at(step: int, wait: int, warmup: int, active: int, repeat: int) -> int:
    """In cycles of steps, `repeat` of them or with 0 no end: 0 to wait, 1 to warm up, 2 to record, 3 to end that."""
    cycle, place = divmod(step, wait + warmup + active)
    if step < 0 or 0 < repeat <= cycle or place < wait:
        return 0
    return 1 if place < wait + warmup else 2 if place < wait + warmup + active - 1 else 3
