"""Joining maps, so that values pass in registers, and dropping what nobody reads."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from pangrad.backends.maps import Map, Output
from pangrad.backends.views import Buffer
from pangrad.core import dtypes
from pangrad.ops import expr

# Past these a kernel runs out of registers, and takes long to compile.
_MOST_VIEWS = 24
_MOST_OPERATIONS = 160


def fuse(stages: Iterable[Any], exact: bool, join: Callable[[Any, Map], Any] | None = None) -> list[Any]:
    """Move each map up into the last stage that it must follow, if that is a map over the same points.

    Or else, with a back end's own `join`, if that makes one stage of the two.

    A stage that is not a map has `reads`, `writes` and `check`. No write to an argument moves ahead of a check.
    If the bits must be `exact`, reductions of floats are left alone: their views decide the order of sums.
    """
    fused: list[Any] = []
    last_write: dict[Buffer, int] = {}
    last_use: dict[Buffer, int] = {}
    last_check = -1
    for stage in stages:
        reads, writes = stage.reads, stage.writes
        place, joined = len(fused), None
        if _may_change(stage, exact):
            follows = [last_write.get(memory, -1) for memory in reads]
            follows += [last_use.get(memory, -1) for memory in writes]
            if any(memory.position is not None for memory in writes):
                follows.append(last_check)
            host = max(follows)
            if (
                host >= 0
                and (join or _may_change(fused[host], exact))
                and (joined := (join or _join)(fused[host], stage))
            ):
                place, fused[host] = host, joined
        elif not isinstance(stage, Map) and stage.check:
            last_check = place
        if joined is None:
            fused.append(stage)
        last_write.update(dict.fromkeys(writes, place))
        for memory in reads | writes:
            last_use[memory] = max(place, last_use.get(memory, place))
    return fused


def _may_change(stage: Any, exact: bool) -> bool:
    if not isinstance(stage, Map):
        return False
    return not exact or not any(x.combine and dtypes.is_floating(x.value.dtype) for x in stage.outputs)


def _join(first: Map, second: Map) -> Map | None:
    if first.shape != second.shape or len({first.reduced, second.reduced} - {None}) > 1:
        return None
    stored = {output.view: output.value for output in first.outputs if not output.combine}
    written, renamed = first.writes, {}
    for index, view in enumerate(second.inputs):
        value = stored.get(view)
        if value is None and view.buffer and view.buffer.memory in written:
            return None
        moved = expr.input_of(len(first.inputs) + index, view.dtype)
        renamed[expr.input_of(index, view.dtype)] = moved if value is None else value
    overwritten = {output.view.buffer.memory: output.view for output in second.outputs if output.view.buffer}
    if any(view.buffer and overwritten.get(view.buffer.memory, view) != view for view in first.views):
        return None

    values = expr.substitute([output.value for output in second.outputs], renamed)
    outputs = {output.view: output for output in first.outputs}
    outputs |= {
        new.view: Output(new.view, value, new.combine) for new, value in zip(second.outputs, values, strict=True)
    }
    joined = Map(first.inputs + second.inputs, tuple(outputs.values()), first.origins + second.origins).tidied()
    operations = len(expr.walk(output.value for output in joined.outputs))
    return joined if len(joined.views) <= _MOST_VIEWS and operations <= _MOST_OPERATIONS else None


def prune(stages: Sequence[Any], exact: bool) -> list[Any]:
    """Without the stages, and the outputs of maps, that lead to no argument of the program."""
    needed: set[Buffer] = set()
    kept = []

    def wanted(memory: Any) -> bool:
        return memory.position is not None or memory in needed

    for stage in reversed(stages):
        if isinstance(stage, Map):
            outputs = tuple(output for output in stage.outputs if wanted(output.view.buffer))
            if not outputs:
                continue
            if len(outputs) < len(stage.outputs) and _may_change(stage, exact):
                stage = stage._replace(outputs=outputs).tidied()
        elif not stage.check and not any(map(wanted, stage.writes)):
            continue
        needed |= stage.reads
        kept.append(stage)
    return kept[::-1]
