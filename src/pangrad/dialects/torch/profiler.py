"""A profiler that follows a schedule over a program's steps."""

from __future__ import annotations

import gzip
import json
import os
import socket
import time
from collections.abc import Callable, Iterable
from enum import Enum
from typing import Self

from pangrad.api.profiler import phase_at
from pangrad.core.device import gpu_count
from pangrad.dialects.kit import hints, paths, public
from pangrad.dialects.torch.autograd import profiler
from pangrad.dialects.torch.autograd.profiler import record_function
from pangrad.dialects.torch.autograd.profiler_util import DeviceType, EventList
from pangrad.formats.atomic import atomic_write

__all__ = [
    "DeviceType", "ProfilerAction", "ProfilerActivity", "kineto_available", "profile", "record_function", "schedule",
    "supported_activities", "tensorboard_trace_handler",
]  # fmt: skip


class ProfilerActivity(Enum):
    """Kinds of device. Ops are timed on whichever they run."""

    CPU = 0
    XPU = 1
    CUDA = 2


class ProfilerAction(Enum):
    """What a profiler does during a step."""

    NONE = 0
    WARMUP = 1
    RECORD = 2
    RECORD_AND_SAVE = 3


_RECORDING = (ProfilerAction.RECORD, ProfilerAction.RECORD_AND_SAVE)


@public
def supported_activities() -> set[ProfilerActivity]:
    """The kinds of device that are present."""
    return {ProfilerActivity.CPU, ProfilerActivity.CUDA} if gpu_count() else {ProfilerActivity.CPU}


@public
def kineto_available() -> bool:
    """True, which tells libraries that `profile` works."""
    return True


@public
def schedule(
    *, wait: int, warmup: int, active: int, repeat: int = 0, skip_first: int = 0, skip_first_wait: int = 0
) -> Callable[[int], ProfilerAction]:
    """After `skip_first` steps, cycles of waiting, warming up and recording: `repeat` of them, or with 0 no end."""
    if min(wait, warmup, repeat, skip_first) < 0 or active < 1:
        raise AssertionError("A profiler's schedule needs at least one active step, and no negative count.")

    def action_at(step: int) -> ProfilerAction:
        if step < skip_first:
            return ProfilerAction.NONE
        return ProfilerAction(phase_at(step - skip_first + wait * bool(skip_first_wait), wait, warmup, active, repeat))

    return action_at


@public
def tensorboard_trace_handler(
    dir_name: str | os.PathLike[str], worker_name: str | None = None, use_gzip: bool = False
) -> Callable[[profile], None]:
    """For `on_trace_ready`: write each cycle's trace to a new file in a folder."""

    def write(session: profile) -> None:
        os.makedirs(dir_name, exist_ok=True)
        name = f"{worker_name or f'{socket.gethostname()}_{os.getpid()}'}.{time.time_ns()}.pt.trace.json"
        session.export_chrome_trace(os.path.join(dir_name, name + ".gz" * use_gzip))

    return write


class profile:
    """Times the ops within a context, or between `start` and `stop`.

    With a `schedule`, call `step` after each of the program's steps; `on_trace_ready` gets the profiler at the end of
    each cycle, and with `acc_events` the events of earlier cycles are kept.

    Example:
        >>> with torch.profiler.profile(record_shapes=True) as session:
        ...     with torch.profiler.record_function("product"):
        ...         y = torch.ones(64, 64) @ torch.ones(64, 64)
        >>> table = session.key_averages().table(sort_by="cpu_time_total", row_limit=10)
    """

    @hints("with_modules", "experimental_config", "use_cuda")
    def __init__(
        self, *, activities: Iterable[ProfilerActivity] | None = None,
        schedule: Callable[[int], ProfilerAction] | None = None, on_trace_ready: Callable[..., object] | None = None,
        record_shapes: bool = False, profile_memory: bool = False, with_stack: bool = False, with_flops: bool = False,
        with_modules: bool = False, experimental_config: object = None, acc_events: bool = False,
        use_cuda: bool | None = None,
    ) -> None:  # fmt: skip
        self.activities = set(activities or supported_activities())
        self.schedule = schedule or (lambda _: ProfilerAction.RECORD)
        self.on_trace_ready, self.acc_events, self.record_steps = on_trace_ready, acc_events, schedule is not None
        self.profiler = profiler.profile(
            record_shapes=record_shapes, with_flops=with_flops, profile_memory=profile_memory, with_stack=with_stack
        )
        self.step_num, self.current_action = 0, self.schedule(0)
        self._events, self._metadata = EventList(), dict[str, object]()
        self._step_range: record_function | None = None
        self._is_recording = False

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def start(self) -> None:
        if self.current_action is not ProfilerAction.NONE:
            self.profiler._prepare_trace()
        if self.current_action in _RECORDING and not self._is_recording:
            self.profiler._start_trace()
            self._is_recording = True
        if self.record_steps:
            self._step_range = record_function(f"ProfilerStep#{self.step_num}").__enter__()

    def _end_step(self) -> None:
        if self._step_range is not None:
            self._step_range.__exit__()
        self._step_range = None

    def stop(self) -> None:
        self._end_step()
        self.profiler.function_events = EventList()
        self.profiler.__exit__()
        if self._is_recording:
            self._is_recording = False
            self._events = EventList([*(self._events if self.acc_events else ()), *self.profiler.function_events])
            if self.on_trace_ready is not None:
                self.on_trace_ready(self)

    def step(self) -> None:
        """Tell the profiler that the program's next step begins."""
        self._end_step()
        self.step_num += 1
        ending, self.current_action = self.current_action, self.schedule(self.step_num)
        goes_on = self.current_action in _RECORDING or (self.current_action is ending is ProfilerAction.WARMUP)
        if ending is ProfilerAction.RECORD_AND_SAVE or not goes_on:
            self.stop()
        self.start()

    def events(self) -> EventList:
        return self._events

    def key_averages(self, group_by_input_shape: bool = False, group_by_stack_n: int = 0) -> EventList:
        return self._events.key_averages(group_by_input_shape, group_by_stack_n)

    def add_metadata(self, key: str, value: str) -> None:
        self._metadata[key] = value

    def add_metadata_json(self, key: str, value: str) -> None:
        self._metadata[key] = json.loads(value)

    def export_chrome_trace(self, path: str | os.PathLike[str]) -> None:
        """Write the events for Perfetto or chrome://tracing, compressed if the name ends in ".gz"."""
        trace = self._events.chrome_trace(self._metadata)
        with atomic_write(path) as file:
            file.write(gzip.compress(trace) if os.fspath(path).endswith(".gz") else trace)

    def export_stacks(self, path: str | os.PathLike[str], metric: str = "self_cpu_time_total") -> None:
        self._events.export_stacks(path, metric)


paths(__name__, {"profiler": "pangrad.dialects.torch.profiler"})
