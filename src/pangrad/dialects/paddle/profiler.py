"""Timing a program's operations, with the engine's profiler."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Self

from pangrad.api.profiler import profile
from pangrad.dialects.kit import hints

__all__ = ["Profiler"]


class Profiler:
    """Times the operations from `start` to `stop`. A `scheduler` of (first, last) keeps to those steps."""

    @hints("targets", "record_shapes", "profile_memory")
    def __init__(
        self,
        *,
        targets: Iterable[object] | None = None,
        scheduler: tuple[int, int] | None = None,
        timer_only: bool = False,
        record_shapes: bool = False,
        profile_memory: bool = False,
    ) -> None:
        self._steps, self._timer_only = scheduler and range(*scheduler), timer_only
        self._profile, self._timing, self._ran, self.step_num = profile(), False, False, 0

    def _time(self, wanted: bool) -> None:
        if wanted and not self._timing:
            self._profile.__enter__()
        elif self._timing and not wanted:
            self._profile.__exit__(None, None, None)
        self._timing, self._ran = wanted, self._ran or wanted

    def start(self) -> None:
        self._time(not self._timer_only and (self._steps is None or self.step_num in self._steps))

    def step(self) -> None:
        self.step_num += 1
        self.start()

    def stop(self) -> None:
        self._time(False)

    def summary(self) -> None:
        print(self._profile if self._ran else "No operation was timed.")

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()
