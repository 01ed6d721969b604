"""From plans and traces to programs."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

from pangrad.backends import fusion
from pangrad.backends.cpu.kernels.elements import has_kernels
from pangrad.backends.cpu.lowering import LOWERINGS, NoKernel, Work
from pangrad.backends.cpu.program import Program
from pangrad.backends.cpu.regions import Region
from pangrad.backends.cpu.scheduling import schedule
from pangrad.backends.maps import Map
from pangrad.backends.views import Buffer, Places, View
from pangrad.core import profiling
from pangrad.core.dtypes import uint64
from pangrad.core.primitive import Plan
from pangrad.core.spec import Spec
from pangrad.core.trace import Given, Trace
from pangrad.ops.formulas import NUMBER_DTYPES


def _operand(kind: Spec | type, position: int) -> View:
    if isinstance(kind, Spec):
        return View.of(Buffer(position=position), kind)
    return View(Buffer(position=position, number=kind), NUMBER_DTYPES[kind], (), ())


def _program(stages: Sequence[Map | Region], arity: int, plans: Sequence[Plan]) -> Program:
    regions: list[Region] = []
    for stage in fusion.prune(fusion.fuse(stages)):
        regions += schedule(stage) if isinstance(stage, Map) else [stage]
    program = Program(regions, arity)
    if profiling.active is not None:
        program.report_to(profiling.active, [plan.op.name for plan in plans])
    return program


def _counted_as_compiling(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        timings = profiling.active
        return (profiling.timed(function, timings.compiling) if timings else function)(*arguments)

    return call


@_counted_as_compiling
def prepare(plan: Plan) -> None:
    """Settle the results' layouts now. Kernels wait for the first launch, which a recorded op never gets."""
    kinds = [kind for kind in (*plan.operands, *plan.results) if kind is not None]
    dtypes = [kind.dtype if isinstance(kind, Spec) else NUMBER_DTYPES[kind] for kind in kinds]
    if type(plan.op) not in LOWERINGS or not all(map(has_kernels, dtypes)):
        return
    if int in kinds and uint64 in dtypes:  # the number may not fit the launcher's signed word
        return
    work = Work(plan, [kind and _operand(kind, position) for position, kind in enumerate(plan.operands)])
    try:
        LOWERINGS[type(plan.op)](work, plan.op, *work.operands)
    except NoKernel:
        return
    for position, (_, buffer) in enumerate(work.results, len(plan.operands)):
        buffer.position = position

    def compile_and_launch(arguments: list[Any]) -> None:
        plan.launch = launch = _counted_as_compiling(_program)(work.stages, len(arguments), [plan]).launch
        launch(arguments)

    plan.results, plan.launch, plan.lowered = tuple(spec for spec, _ in work.results), compile_and_launch, work


@_counted_as_compiling
def compile_trace(trace: Trace) -> Program:
    given: dict[int, Buffer] = {}
    computed: list[Buffer] = []
    stages: list[Map | Region] = []
    for step, (plan, sources) in enumerate(trace.steps):
        work, places = plan.lowered, Places()
        for view, source in zip(work.operands, sources, strict=True):
            if isinstance(source, Given):
                buffer = given.setdefault(source.position, Buffer(position=source.position, number=view.buffer.number))
                buffer.memory = given[source.memory]
                places[view.buffer] = buffer, 0
            elif source is not None:
                places[view.buffer] = computed[source.slot], source.offset
        computed += [places[buffer][0] for _, buffer in work.results]
        stages += [stage.moved(places, (step,)) for stage in work.stages]
    for position, slot in enumerate(trace.outputs, trace.arity):
        computed[slot].position = position
    return _program(stages, trace.arity + len(trace.outputs), [plan for plan, _ in trace.steps])
