"""From plans and traces to programs for the processor."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from pangrad.backends import fusion, planning
from pangrad.backends.cpu import templates
from pangrad.backends.cpu.epilogues import with_epilogue
from pangrad.backends.cpu.inference import convolve as convolve
from pangrad.backends.cpu.lowering import Work
from pangrad.backends.cpu.program import Program
from pangrad.backends.cpu.regions import Region
from pangrad.backends.cpu.scheduling import regions_of
from pangrad.backends.maps import Map
from pangrad.core import primitive, profiling
from pangrad.core.primitive import Plan
from pangrad.core.state import state
from pangrad.core.trace import Trace


def _program(
    stages: Sequence[Map | Region], arity: int, plans: Sequence[Plan], unhurried: int | None = None
) -> Program:
    if len(plans) > 1:
        stages = fusion.fuse(stages, False, with_epilogue)
    program = Program(regions_of(stages), arity, unhurried)
    if profiling.active is not None:
        program.report_to(profiling.active, plans)
    return program


@planning.counted_as_compiling
def prepare(plan: Plan) -> None:
    is_eager = state.recorder is None and profiling.active is None  # else the op's stages are needed anyway
    if not (is_eager and templates.prepare(plan, _program)):
        planning.prepare(plan, Work, _program)


@planning.counted_as_compiling
def compile_trace(trace: Trace) -> primitive.Program:
    unhurried = trace.backward.start if trace.backward else None
    return planning.compile_trace(trace, partial(_program, unhurried=unhurried))
