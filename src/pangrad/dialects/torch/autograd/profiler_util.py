"""What a profiler has seen: events, their averages, and their tables and traces. Times are in microseconds."""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, NamedTuple

from pangrad.formats.atomic import atomic_write

__all__ = ["DeviceType", "EventList", "FunctionEvent", "FunctionEventAvg", "Interval"]


class DeviceType(Enum):
    """Where an event's work was done."""

    CPU = 0
    CUDA = 1


class Interval(NamedTuple):
    """A stretch of time."""

    start: float
    end: float

    def elapsed_us(self) -> float:
        return self.end - self.start


@dataclass(eq=False)
class FunctionEventAvg:
    """The sums over `count` events. A total includes the events within them, and a `self_` figure doesn't."""

    key: str
    count: int = 0
    cpu_time_total: float = 0
    self_cpu_time_total: float = 0
    device_time_total: float = 0
    self_device_time_total: float = 0
    cpu_memory_usage: int = 0
    self_cpu_memory_usage: int = 0
    device_memory_usage: int = 0
    self_device_memory_usage: int = 0
    flops: int = 0
    input_shapes: list[list[int]] = field(default_factory=list)
    stack: list[str] = field(default_factory=list)
    device_type: DeviceType = DeviceType.CPU

    @property
    def cpu_time(self) -> float:
        return self.cpu_time_total / max(self.count, 1)

    @property
    def device_time(self) -> float:
        return self.device_time_total / max(self.count, 1)

    cuda_time = device_time
    cuda_time_total = property(lambda self: self.device_time_total)
    self_cuda_time_total = property(lambda self: self.self_device_time_total)

    def add(self, other: FunctionEventAvg) -> FunctionEventAvg:
        for name in _SUMMED:
            setattr(self, name, getattr(self, name) + getattr(other, name))
        return self


_SUMMED = (
    "count", "cpu_time_total", "self_cpu_time_total", "device_time_total", "self_device_time_total", "cpu_memory_usage",
    "self_cpu_memory_usage", "device_memory_usage", "self_device_memory_usage", "flops",
)  # fmt: skip


@dataclass(eq=False)
class FunctionEvent(FunctionEventAvg):
    """One op, or one `record_function`."""

    time_range: Interval = Interval(0, 0)  # noqa: RUF009 (a tuple)
    thread: int = 0
    is_user_annotation: bool = False
    cpu_parent: FunctionEvent | None = field(default=None, repr=False)
    cpu_children: list[FunctionEvent] = field(default_factory=list, repr=False)

    @property
    def name(self) -> str:
        return self.key


def nested(events: Iterable[FunctionEvent]) -> EventList:
    """The events in order of time, each a child of the innermost one that spans it, with their totals."""
    ordered = EventList(sorted(events, key=lambda event: (event.time_range.start, -event.time_range.end)))
    open_by_thread: dict[int, list[FunctionEvent]] = {}
    for event in ordered:
        around = open_by_thread.setdefault(event.thread, [])
        while around and around[-1].time_range.end < event.time_range.end:
            around.pop()
        event.cpu_time_total = event.self_cpu_time_total = event.time_range.elapsed_us()
        if around:
            event.cpu_parent = around[-1]
            around[-1].cpu_children.append(event)
            around[-1].self_cpu_time_total -= event.cpu_time_total
        around.append(event)
        for holder in around:
            holder.device_time_total += event.self_device_time_total
            holder.cpu_memory_usage += event.self_cpu_memory_usage
            holder.device_memory_usage += event.self_device_memory_usage
    return ordered


def _time(microseconds: float) -> str:
    scale, unit = (1e6, "s") if microseconds >= 1e6 else (1e3, "ms") if microseconds >= 1e3 else (1, "us")
    return f"{microseconds / scale:.3f}{unit}"


def _memory(count: int) -> str:
    scaled = ((2**30, "GB"), (2**20, "MB"), (2**10, "KB"))
    return next((f"{count / scale:.2f} {unit}" for scale, unit in scaled if count >= scale), f"{count} B")


class EventList(list[Any]):
    """Events, or their averages."""

    @property
    def self_cpu_time_total(self) -> float:
        return sum(event.self_cpu_time_total for event in self)

    def key_averages(self, group_by_input_shapes: bool = False, group_by_stack_n: int = 0) -> EventList:
        """One entry for each name; and if asked, for each set of shapes and each top of the stack."""
        groups: dict[object, FunctionEventAvg] = {}
        for event in self:
            shapes, stack = event.input_shapes if group_by_input_shapes else [], event.stack[:group_by_stack_n]
            key = "ProfilerStep*" if event.key.startswith("ProfilerStep#") else event.key
            blank = FunctionEventAvg(key, input_shapes=shapes, stack=stack, device_type=event.device_type)
            groups.setdefault((key, str(shapes), *stack), blank).add(event)
        return EventList(groups.values())

    def total_average(self) -> FunctionEventAvg:
        total = FunctionEventAvg("Total")
        for event in self:
            total.add(event)
        return total

    def _columns(self, event: FunctionEventAvg, total: FunctionEventAvg) -> dict[str, object]:
        whole = total.self_cpu_time_total or 1
        columns: dict[str, object] = {
            "Self CPU %": f"{event.self_cpu_time_total / whole:.2%}",
            "Self CPU": _time(event.self_cpu_time_total),
            "CPU total %": f"{event.cpu_time_total / whole:.2%}",
            "CPU total": _time(event.cpu_time_total),
            "CPU time avg": _time(event.cpu_time),
        }
        if total.self_device_time_total:
            columns["Self CUDA"] = _time(event.self_device_time_total)
            columns["Self CUDA %"] = f"{event.self_device_time_total / total.self_device_time_total:.2%}"
            columns["CUDA total"], columns["CUDA time avg"] = _time(event.device_time_total), _time(event.device_time)
        if total.self_cpu_memory_usage:
            columns["CPU Mem"] = _memory(event.cpu_memory_usage)
            columns["Self CPU Mem"] = _memory(event.self_cpu_memory_usage)
        if total.self_device_memory_usage:
            columns["CUDA Mem"] = _memory(event.device_memory_usage)
            columns["Self CUDA Mem"] = _memory(event.self_device_memory_usage)
        columns["# of Calls"] = event.count
        if total.flops:
            columns["Total MFLOPs"] = f"{event.flops / 1e6:.3f}" if event.flops else "--"
        return columns

    def table(
        self, sort_by: str | None = None, row_limit: int = 100, max_src_column_width: int = 75,
        max_name_column_width: int = 55, max_shapes_column_width: int = 80, header: str | None = None,
        top_level_events_only: bool = False,
    ) -> str:  # fmt: skip
        """A row for each entry, the largest by the attribute `sort_by` first. A negative `row_limit` shows all."""
        shown = [x for x in self if not (top_level_events_only and getattr(x, "cpu_parent", None))]
        if sort_by:
            shown.sort(key=lambda event: -getattr(event, sort_by.replace("cuda", "device")))
        shown, total = shown if row_limit < 0 else shown[:row_limit], self.total_average()
        if not shown:
            return ""
        rows = [{"Name": x.key[:max_name_column_width], **self._columns(x, total)} for x in shown]
        with_shapes, with_stacks = any(x.input_shapes for x in self), any(x.stack for x in self)
        for row, event in zip(rows, shown, strict=True):
            if with_shapes:
                row["Input Shapes"] = str(event.input_shapes)[:max_shapes_column_width]
            if with_stacks:
                row["Source Location"] = "".join(event.stack[:1])[-max_src_column_width:]
        widths = [max(12, len(title), *(len(str(row[title])) for row in rows)) for title in rows[0]]

        def line(cells: Iterable[object]) -> str:
            return "".join(f"{cell!s:>{width}}  " for cell, width in zip(cells, widths, strict=True))

        rule = line("-" * width for width in widths)
        lines = [*([header] if header else []), rule, line(rows[0]), rule, *(line(row.values()) for row in rows), rule]
        lines.append(f"Self CPU time total: {_time(total.self_cpu_time_total)}")
        if total.self_device_time_total:
            lines.append(f"Self CUDA time total: {_time(total.self_device_time_total)}")
        return "\n".join(lines) + "\n"

    def __str__(self) -> str:
        return self.table()

    def chrome_trace(self, metadata: Mapping[str, object]) -> bytes:
        """The JSON that Perfetto and chrome://tracing show."""
        spans = [
            {
                "ph": "X", "cat": "user_annotation" if x.is_user_annotation else "cpu_op", "name": x.key,
                "pid": os.getpid(), "tid": x.thread, "ts": x.time_range.start, "dur": x.time_range.elapsed_us(),
                "args": {"Input Dims": x.input_shapes} if x.input_shapes else {},
            }
            for x in self
        ]  # fmt: skip
        return json.dumps({**metadata, "schemaVersion": 1, "displayTimeUnit": "ms", "traceEvents": spans}).encode()

    def export_chrome_trace(self, path: str | os.PathLike[str]) -> None:
        with atomic_write(path) as file:
            file.write(self.chrome_trace({}))

    def export_stacks(self, path: str | os.PathLike[str], metric: str) -> None:
        """A line for each stack, outermost frame first, with its sum of `metric`: what flame graphs are drawn from."""
        sums: Counter[str] = Counter()
        for event in self:
            sums[";".join(reversed(event.stack)).replace(" ", "_")] += getattr(event, metric.replace("cuda", "device"))
        with atomic_write(path) as file:
            file.write("".join(f"{stack} {int(total)}\n" for stack, total in sums.items() if stack).encode())
