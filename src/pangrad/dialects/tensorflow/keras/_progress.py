"""Keras' progress line."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from pangrad.dialects.tensorflow.keras._state import Settings

if TYPE_CHECKING:
    pass


def _duration(seconds: float, unit: str) -> str:
    if seconds >= 1 or seconds == 0:
        return f"{seconds:.0f}s/{unit}"
    return f"{seconds * 1e3:.0f}ms/{unit}" if seconds >= 1e-3 else f"{seconds * 1e6:.0f}us/{unit}"


def _clock(seconds: float) -> str:
    minutes, rest = divmod(int(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60}:{minutes % 60:02}:{rest:02}"
    return f"{minutes}:{rest:02}" if minutes else f"{rest}s"


class Progbar:
    """A progress line with the means of some values.

    The line is redrawn on a terminal or in a notebook. Anywhere else only its last state is written.
    """

    def __init__(
        self, target: int | None, width: int = 30, verbose: int = 1, interval: float = 0.05,
        stateful_metrics: Iterable[str] | None = None, unit_name: str = "step",
    ) -> None:  # fmt: skip
        self.target, self.width, self.verbose, self.interval, self.unit_name = (
            target,
            width,
            verbose,
            interval,
            unit_name,
        )
        self.stateful_metrics = set(stateful_metrics or ())
        self._redraws = verbose == 1 and Settings.interactive and (sys.stdout.isatty() or "ipykernel" in sys.modules)
        self._sums: dict[str, tuple[float, float]] = {}
        self._seen = self._drawn_width = 0
        self._start = self._drawn_at = time.monotonic()

    def is_due(self) -> bool:
        return self._redraws and time.monotonic() - self._drawn_at >= self.interval

    def add(self, n: int, values: Iterable[tuple[str, float | np.ndarray]] | None = None) -> None:
        self.update(self._seen + n, values)

    def update(
        self, current: int, values: Iterable[tuple[str, float | np.ndarray]] | None = None, finalize: bool | None = None
    ) -> None:
        steps, self._seen = max(current - self._seen, 1), current
        for name, value in values or ():
            total, count = (0, 0) if name in self.stateful_metrics else self._sums.get(name, (0, 0))
            self._sums[name] = total + np.mean(value) * steps, count + steps
        if finalize is None:
            finalize = self.target is not None and current >= self.target
        if self.verbose in (1, 2) and (finalize or self.is_due()):
            line = self._line(finalize)
            text = "\r" + line.ljust(self._drawn_width) if self._redraws else line
            self._drawn_width, self._drawn_at = len(line), time.monotonic()
            print(text, end="\n" * finalize, flush=True)

    def _line(self, final: bool) -> str:
        elapsed = time.monotonic() - self._start
        each = elapsed / max(self._seen, 1)
        means = {name: total / count for name, (total, count) in self._sums.items()}
        values = "".join(f" - {name}: {mean:.4{'f' if abs(mean) > 1e-3 else 'e'}}" for name, mean in means.items())
        if self.target is None:
            return f"{self._seen:7}/Unknown - {elapsed:.0f}s {_duration(each, self.unit_name)}{values}"
        count = f"{self._seen:{len(str(self.target))}}/{self.target}"
        if self.verbose == 2:
            return (
                f"{count} - {elapsed:.0f}s{values} - {_duration(elapsed, 'epoch')} - {_duration(each, self.unit_name)}"
            )
        done = min(self.width * self._seen // max(self.target, 1), self.width)
        bar = ("=" * (done - 1) + ("=" if self._seen >= self.target else ">") * bool(done)).ljust(self.width, ".")
        timing = (
            f"{elapsed:.0f}s {_duration(each, self.unit_name)}"
            if final
            else f"ETA: {_clock(each * (self.target - self._seen))}"
        )
        return f"{count} [{bar}] - {timing}{values}"
