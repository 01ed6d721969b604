"""From plans and traces to the stages that a back end runs."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, cast

from pangrad.backends import fusion
from pangrad.backends.lowering.work import NoKernel, Work
from pangrad.backends.maps import Map
from pangrad.backends.views import Buffer, Places, View
from pangrad.core import profiling
from pangrad.core.dtypes import uint64
from pangrad.core.locks import cached_attribute
from pangrad.core.primitive import Arguments, Plan, Primitive, Program
from pangrad.core.spec import Spec
from pangrad.core.trace import Given, Trace
from pangrad.ops.formulas import NUMBER_DTYPES

# Given stages, the number of arguments and the plans that they work for: an object with `launch` and `run`.
Builder = Callable[[Sequence[Any], int, Sequence[Plan]], Any]
_BYTES_PER_STAGE = 4 << 10


def counted_as_compiling(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def call(*arguments: object) -> Any:
        timings = profiling.active
        return (profiling.timed(function, timings.compiling) if timings else function)(*arguments)

    return call


def _optimized(stages: Sequence[Any], exact: bool) -> list[Any]:
    return fusion.prune(fusion.fuse(stages, exact), exact)


def alone(work: Work) -> list[Any]:
    """An op's stages when it is run by itself."""
    if work.fused is None:
        work.fused = _optimized(work.stages, False)
    return work.fused


def _operand(kind: Spec | type, position: int) -> View:
    if isinstance(kind, Spec):
        return View.of(Buffer(position=position), kind)
    return View(Buffer(position=position, number=kind), NUMBER_DTYPES[kind], (), ())


def lowered(plan: Plan, work_class: type[Work]) -> Work | None:
    """None if the op is left to its reference."""
    kinds = [kind for kind in (*plan.operands, *plan.results) if kind is not None]
    dtypes = [kind.dtype if isinstance(kind, Spec) else NUMBER_DTYPES[kind] for kind in kinds]
    if not all(map(work_class.has_kernels, dtypes)):
        return None
    if int in kinds and uint64 in dtypes:  # the number may not fit the launcher's signed word
        return None
    work = work_class(plan, [kind and _operand(kind, position) for position, kind in enumerate(plan.operands)])
    try:
        work.lower(*work.operands)
    except NoKernel:
        return None
    for position, (_, buffer) in enumerate(work.results, len(plan.operands)):
        buffer.position = position
    return work


class LoweredLater:
    """Stands for the work of a plan that got its program another way. The `results` are the shape rule's."""

    def __init__(
        self, op: Primitive, operands: tuple[Any, ...], results: tuple[Spec, ...], work_class: type[Work]
    ) -> None:
        self._parts, self._work_class = (op, operands, results), work_class

    @cached_attribute
    def work(self) -> Work:
        return cast(Work, lowered(Plan(*self._parts), self._work_class))


def prepare(plan: Plan, work_class: type[Work], build: Builder) -> None:
    """Settle the results' layouts now. Kernels wait for the first launch, which a recorded op never gets."""
    work = lowered(plan, work_class)
    if work is None:
        return

    def compile_and_launch(arguments: Arguments) -> None:
        plan.launch = launch = counted_as_compiling(build)(alone(work), len(arguments), [plan]).launch
        launch(arguments)

    plan.results, plan.launch, plan.lowered = tuple(spec for spec, _ in work.results), compile_and_launch, work
    plan.nbytes += _BYTES_PER_STAGE * len(work.stages)


def _checks_first(stages: Sequence[Any], backward: range) -> list[Any]:
    """Checks in a backward pass go to its start where they can, so that nobody need wait for the rest."""
    written = {memory for stage in stages if stage.origins[0] in backward for memory in stage.writes}

    def turn(stage: Any) -> float:
        step = stage.origins[0]
        only_checks = not isinstance(stage, Map) and stage.check and not stage.writes
        moves = step in backward and only_checks and written.isdisjoint(stage.reads)
        return backward.start - 0.5 if moves else step

    return sorted(stages, key=turn)


def compile_trace(trace: Trace, build: Builder) -> Program:
    given = [Buffer(position=position) for position in range(trace.arity)]
    computed: list[Buffer] = []
    stages: list[Any] = []
    for step, (plan, sources) in enumerate(trace.steps):
        work: Any = plan.lowered.work if type(plan.lowered) is LoweredLater else plan.lowered
        places = Places()
        for view, source in zip(work.operands, sources, strict=True):
            if isinstance(source, Given):
                buffer = given[source.position]
                buffer.number, buffer.memory = view.buffer.number, given[source.memory]
                places[view.buffer] = buffer, source.offset
            elif source is not None:
                places[view.buffer] = computed[source.slot], source.offset
        computed += [places[buffer][0] for _, buffer in work.results]
        stages += [stage.moved(places, (step,)) for stage in (alone(work) if trace.exact else work.stages)]
    stages = _checks_first(stages, trace.backward)
    for position, slot in enumerate(trace.outputs, trace.arity):
        computed[slot].position = position
    return build(_optimized(stages, trace.exact), trace.arity + len(trace.outputs), [plan for plan, _ in trace.steps])
