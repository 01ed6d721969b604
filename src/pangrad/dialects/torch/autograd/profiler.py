"""The engine's profiler, with PyTorch's events. Those of ops bear the engine's names, after `pangrad::`."""

from __future__ import annotations

import os
import threading
import time
import traceback
from contextlib import ContextDecorator, ExitStack
from typing import Any, Self

import pangrad
from pangrad.api import profiler
from pangrad.core import profiling
from pangrad.core.device import CPU
from pangrad.core.errors import UnsupportedError
from pangrad.core.spec import Spec
from pangrad.dialects.kit import hints
from pangrad.dialects.torch.autograd.profiler_util import (
    DeviceType,
    EventList,
    FunctionEvent,
    FunctionEventAvg,
    Interval,
    nested,
)

__all__ = ["EventList", "FunctionEvent", "FunctionEventAvg", "emit_itt", "emit_nvtx", "profile", "record_function"]

_recording: list[profile] = []
_PACKAGE = os.path.dirname(pangrad.__file__) + os.sep


def _profiler_enabled() -> bool:
    return bool(_recording)


class profile:
    """A context that notes every op and every `record_function`. Afterwards, see `key_averages().table()`.

    With `profile_memory`, an op's memory is that of its results; what is freed is not counted.
    """

    @hints("use_cuda", "use_device", "use_kineto", "use_cpu", "with_modules", "experimental_config")
    def __init__(
        self, enabled: bool = True, *, use_cuda: bool = False, use_device: str | None = None,
        record_shapes: bool = False, with_flops: bool = False, profile_memory: bool = False, with_stack: bool = False,
        with_modules: bool = False, use_kineto: bool = False, use_cpu: bool = True, experimental_config: object = None,
    ) -> None:  # fmt: skip
        self.enabled, self.record_shapes, self.with_flops = enabled, record_shapes, with_flops
        self.profile_memory, self.with_stack = profile_memory, with_stack
        self.function_events = EventList()
        self._noted: list[FunctionEvent] = []
        self._undo = ExitStack()

    def _prepare_trace(self) -> None:
        """Ops are planned anew, with timers. Doing so in a warm-up keeps that out of the events."""
        if profiling.active is None:
            self._undo.enter_context(profiler.profile())

    def _start_trace(self) -> None:
        self._noted, self._origin = [], time.perf_counter()
        profiling.listeners.append(self._note_op)
        self._undo.callback(profiling.listeners.remove, self._note_op)
        _recording.append(self)
        self._undo.callback(_recording.remove, self)

    def __enter__(self) -> Self:
        if self.enabled:
            self._prepare_trace()
            self._start_trace()
        return self

    def __exit__(self, *exception: object) -> None:
        self._undo.close()
        if self._noted:
            self.function_events, self._noted = nested(self._noted), []

    def _note(self, name: str, start: float, end: float, **details: Any) -> None:
        span = Interval((max(start, self._origin) - self._origin) * 1e6, (end - self._origin) * 1e6)
        stack = _callers() if self.with_stack else []
        self._noted.append(
            FunctionEvent(name, time_range=span, thread=threading.get_native_id(), stack=stack, **details)
        )

    def _note_op(self, span: profiling.Span) -> None:
        if not span.plans:
            self._note("pangrad::compile", span.start, span.end, count=1)
            return
        on_gpu = span.plans[0].device is not CPU
        made = sum(spec.nbytes for spec in span.plans[-1].results) if self.profile_memory and span.calls else 0
        operands = span.plans[0].operands if self.record_shapes else ()
        self._note(
            f"pangrad::{profiling.name_of(span.plans)}", span.start, span.end, count=span.calls,
            flops=int(span.flops) if self.with_flops else 0,
            input_shapes=[list(x.shape) if isinstance(x, Spec) else [] for x in operands],
            device_type=DeviceType.CUDA if on_gpu else DeviceType.CPU,
            self_device_time_total=(span.end - span.start) * 1e6 * on_gpu,
            self_cpu_memory_usage=made * (not on_gpu), self_device_memory_usage=made * on_gpu,
        )  # fmt: skip

    @property
    def self_cpu_time_total(self) -> float:
        return self.function_events.self_cpu_time_total

    def key_averages(self, group_by_input_shape: bool = False, group_by_stack_n: int = 0) -> EventList:
        return self.function_events.key_averages(group_by_input_shape, group_by_stack_n)

    def total_average(self) -> FunctionEventAvg:
        return self.function_events.total_average()

    def table(self, *args: Any, **kwargs: Any) -> str:
        return self.function_events.table(*args, **kwargs)

    def export_chrome_trace(self, path: str | os.PathLike[str]) -> None:
        self.function_events.export_chrome_trace(path)

    def export_stacks(self, path: str | os.PathLike[str], metric: str = "self_cpu_time_total") -> None:
        self.function_events.export_stacks(path, metric)

    def __str__(self) -> str:
        return self.table()


def _callers() -> list[str]:
    """The program's own frames, the innermost first."""
    frames = ((frame.f_code, line) for frame, line in traceback.walk_stack(None))
    return [f"{x.co_filename}({line}): {x.co_name}" for x, line in frames if not x.co_filename.startswith(_PACKAGE)]


class record_function(ContextDecorator):
    """A context or decorator that gives a stretch of the program a name in profiles."""

    def __init__(self, name: str, args: str | None = None) -> None:
        self.name, self.args = name, args
        self._starts: list[float] = []

    def __enter__(self) -> Self:
        self._starts.append(time.perf_counter())
        return self

    def __exit__(self, *exception: object) -> None:
        start, end = self._starts.pop(), time.perf_counter()
        for session in _recording:
            session._note(self.name, start, end, count=1, is_user_annotation=True)


class emit_nvtx:
    """Marks for NVIDIA's profilers, which pangrad doesn't emit: it can be entered only if it is not `enabled`."""

    @hints("record_shapes")
    def __init__(self, enabled: bool = True, record_shapes: bool = False) -> None:
        self.enabled = enabled

    def __enter__(self) -> None:
        if self.enabled:
            raise UnsupportedError(f"{type(self).__name__} is not supported by pangrad; use torch.profiler.profile.")

    def __exit__(self, *exception: object) -> None:
        """Nothing was begun."""


class emit_itt(emit_nvtx):
    """Like `emit_nvtx`, for Intel's profilers."""
