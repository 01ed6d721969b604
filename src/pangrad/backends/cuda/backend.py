"""From plans and traces to programs for a GPU."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pangrad.backends import planning
from pangrad.backends.cuda.context import context_of
from pangrad.backends.cuda.kernels.maps import launches_of
from pangrad.backends.cuda.lowering import Work
from pangrad.backends.cuda.program import Program, Stage
from pangrad.backends.cuda.replay import Replay
from pangrad.backends.maps import Map
from pangrad.core import profiling
from pangrad.core.primitive import Plan
from pangrad.core.trace import Trace


def _scheduled(stages: Sequence[Map | Stage]) -> list[Stage]:
    return [part for stage in stages for part in (launches_of(stage) if isinstance(stage, Map) else [stage])]


def _program(stages: Sequence[Map | Stage], arity: int, plans: Sequence[Plan]) -> Program:
    program = Program(context_of(plans[0].device), _scheduled(stages), arity)
    if profiling.active is not None:
        program.report_to(profiling.active, plans)
    return program


@planning.counted_as_compiling
def prepare(plan: Plan) -> None:
    planning.prepare(plan, Work, _program)


@planning.counted_as_compiling
def compile_trace(trace: Trace) -> Any:
    def replay(stages: Sequence[Map | Stage], arity: int, plans: Sequence[Plan]) -> Replay:
        return Replay(context_of(plans[0].device), _scheduled(stages), arity, set(range(trace.arity, arity)))

    return planning.compile_trace(trace, replay if profiling.active is None else _program)
