"""The time that each op takes, as `pangrad.profile` measures it."""

from __future__ import annotations

import csv
import enum
import os
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Self

from pangrad import distributed
from pangrad.api import profiler as engine
from pangrad.dialects.kit import hints, public
from pangrad.formats.atomic import atomic_write

__all__ = [
    "AicoreMetrics", "ExportType", "Profiler", "ProfilerAction", "ProfilerActivity", "ProfilerLevel", "profile",
    "schedule", "tensorboard_trace_handler",
]  # fmt: skip

PathLike = str | os.PathLike[str]


class ProfilerActivity(enum.Enum):
    """Kinds of device. Ops are timed on whichever they run."""

    NPU, GPU, CPU = "NPU", "GPU", "CPU"


class ProfilerLevel(enum.Enum):
    """How much an Ascend's profile tells."""

    LevelNone, Level0, Level1, Level2 = "LevelNone", "Level0", "Level1", "Level2"


class AicoreMetrics(enum.Enum):
    """The counters of an Ascend's cores."""

    AiCoreNone, PipeUtilization, ArithmeticUtilization = "None", "PipeUtilization", "ArithmeticUtilization"
    Memory, MemoryL0, MemoryUB, L2Cache = "Memory", "MemoryL0", "MemoryUB", "L2Cache"


class ExportType(enum.Enum):
    """The forms of an Ascend's profile."""

    Db, Text = "db", "text"


class ProfilerAction(enum.Enum):
    """What a profiler does during a step."""

    NONE, WARM_UP, RECORD, RECORD_AND_SAVE = range(4)


class _ExperimentalConfig:
    """Settings for an Ascend's profile, which have no counterpart here."""

    def __init__(self, **settings: object) -> None:
        self.settings = settings


@public
def schedule(
    *, wait: int, active: int, warmup: int = 0, repeat: int = 0, skip_first: int = 0
) -> Callable[[int], ProfilerAction]:
    """After `skip_first` steps, cycles of waiting, warming up and recording: `repeat` of them, or with 0 no end."""
    return lambda step: ProfilerAction(engine.phase_at(step - skip_first, wait, warmup, active, repeat))


@public(hints=("worker_name", "analyse_flag", "async_mode"))
def tensorboard_trace_handler(
    dir_name: PathLike | None = None,
    worker_name: str | None = None,
    analyse_flag: bool = True,
    async_mode: bool = False,
) -> Callable[[Profiler], None]:
    """For `on_trace_ready`: write the times so far in a folder."""
    return lambda session: session._write(dir_name or session.output_path)


class Profiler:
    """Times ops from its making, or from `start`, until `stop` or `analyse`.

    With a `schedule`, call `step` after each of the program's steps. `analyse` writes the calls and milliseconds of
    each op to `output_path/profiler/cpu_op_type_info_RANK.csv`.
    """

    @hints("activities", "detail")
    def __init__(
        self,
        *,
        output_path: PathLike = "./data",
        start_profile: bool = True,
        activities: Iterable[ProfilerActivity] | None = None,
        schedule: Callable[[int], ProfilerAction] | None = None,
        on_trace_ready: Callable[[Profiler], object] | None = None,
        **detail: object,
    ) -> None:
        self.output_path, self.step_num = output_path, 0
        self._schedule, self._on_trace_ready = schedule or (lambda _: ProfilerAction.RECORD), on_trace_ready
        self._running: engine.profile | None = None
        self._calls, self._seconds = Counter[str](), dict[str, float]()
        if start_profile:
            self.start()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def start(self) -> None:
        """Begin to time ops, if the schedule says so for this step."""
        if self._running is None and self._schedule(self.step_num).value >= ProfilerAction.RECORD.value:
            self._running = engine.profile().__enter__()

    def stop(self) -> None:
        """End a stretch of timing, and tell `on_trace_ready`."""
        running, self._running = self._running, None
        if running is None:
            return
        running.__exit__()
        for op in running.ops:
            self._calls[op.name] += op.calls
            self._seconds[op.name] = self._seconds.get(op.name, 0.0) + op.seconds
        if self._on_trace_ready is not None:
            self._on_trace_ready(self)

    def step(self) -> None:
        """Tell the profiler that the program's next step begins."""
        if self._schedule(self.step_num) is ProfilerAction.RECORD_AND_SAVE:
            self.stop()
        self.step_num += 1
        self.start()

    @hints("form")
    def analyse(self, **form: object) -> None:
        """Stop, and write the times."""
        self.stop()
        self._write(self.output_path)

    def _write(self, folder: PathLike) -> None:
        path, total = (
            Path(folder, "profiler", f"cpu_op_type_info_{distributed.rank()}.csv"),
            sum(self._seconds.values()),
        )
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(path, "w") as file:
            table = csv.writer(file)
            table.writerow(["op_type", "type_occurrences", "total_compute_time", "avg_time", "percent"])
            for name, seconds in sorted(self._seconds.items(), key=lambda op: -op[1]):
                table.writerow(
                    [name, self._calls[name], 1e3 * seconds, 1e3 * seconds / self._calls[name], seconds / total]
                )


class profile(Profiler):
    """A `Profiler`, for a `with` block."""
