"""Planning an op for new sizes in microseconds, from how it was planned for others.

Ops that differ only in their sizes are a family. Once a family has had a few plans, the next is lowered and encoded
with unknowns for its sizes. The program is the very one that planning would give, so no bit depends on what was seen.
"""

from __future__ import annotations

import functools
from array import array
from collections.abc import Hashable
from typing import Any, NamedTuple

from pangrad.backends import planning
from pangrad.backends.cpu import program, runtime, target
from pangrad.backends.cpu.compiler import Shelf
from pangrad.backends.cpu.lowering import Work
from pangrad.backends.cpu.scheduling import regions_of
from pangrad.backends.unknowns import Route, Unknown
from pangrad.core.caches import Cache
from pangrad.core.primitive import Arguments, Plan, infer_results
from pangrad.core.spec import Spec

_PLAIN_PLANS = 3  # of a family, before it is taken for one whose sizes keep changing
_TRIAL_ROUTES = 24  # from which a family gets a new route only for each plan that its routes have served
_MOST_ROUTES = 256
_MOST_OPERANDS = 32
_BYTES_PER_ROUTE = 1 << 15


class _Layout(NamedTuple):
    result: int
    strides: list[int]  # places among a route's values, as are the numbers below
    private: bool
    lanes: int


class _Template(NamedTuple):
    layouts: list[_Layout]  # of the results that the lowering arranges otherwise than the shape rule
    words: array[int]
    changing: list[tuple[int, int]]  # the words that depend on sizes, each with its place
    arena_bytes: int
    regions: int
    tables: list[object]  # which the words point into
    is_plain: bool
    shelves: set[Shelf]


class _Family:
    def __init__(self) -> None:
        self.first: Route[_Template | None] | None = None
        self.plans = self.routes = self.served = 0


_families = Cache[_Family](32 << 20)


def prepare(plan: Plan, build: planning.Builder) -> bool:
    """Give the plan its program from a template, if there is one or it is worth making one."""
    if len(plan.operands) > _MOST_OPERANDS:
        return False
    key, sizes = _family_of(plan)
    family = _families.entries.get(key) or _families.put(key, _Family(), 1 << 10)
    family.plans += 1
    route, values, fork = family.first.follow(sizes) if family.first else (None, None, (0, None))
    if route is not None and values is not None:
        family.served += 1
    elif family.plans > _PLAIN_PLANS and family.routes < min(_TRIAL_ROUTES + family.served, _MOST_ROUTES):
        last, route = route, Route(sizes, least=2)
        route.close(_template(_with_unknowns(plan, dict(zip(sizes, route.sizes, strict=True))), route))
        if last is None:
            family.first = route
        else:
            last.forks[fork] = route
        family.routes, values = family.routes + 1, route.values
        _families.put(key, family, _BYTES_PER_ROUTE)
    else:
        return False
    if route.outcome is not None:
        _bind(plan, route.outcome, values, build)
    return route.outcome is not None


def _family_of(plan: Plan) -> tuple[Hashable, list[int]]:
    """All that is known of the op but its distinct sizes and strides past 1; and those."""
    numbered: dict[int, int] = {}
    number = numbered.setdefault
    key: list[Any] = [type(plan.op), plan.result_class, target.current()]
    for place, attr in enumerate(plan.attrs):
        if place in plan.op.size_attrs:
            key.append(tuple([number(size, len(numbered) + 2) if size > 1 else size for size in attr]))
        else:
            key.append(attr)
    for x in plan.operands:
        if type(x) is Spec:
            key += (x.dtype, x.rank, x.private, x.lanes)
            key += [number(size, len(numbered) + 2) if size > 1 else size for size in x.shape + x.strides]
        else:
            key.append(x)
    return tuple(key), list(numbered)


def _with_unknowns(plan: Plan, unknowns: dict[int, Unknown]) -> Plan:
    def unknown(sizes: tuple[int, ...]) -> Any:
        return tuple(unknowns.get(size, size) for size in sizes)

    op = type(plan.op)(*(unknown(x) if place in plan.op.size_attrs else x for place, x in enumerate(plan.attrs)))
    op.result_class = plan.result_class
    operands = tuple(
        Spec(unknown(x.shape), x.dtype, unknown(x.strides), x.private, x.lanes, x.device) if type(x) is Spec else x
        for x in plan.operands
    )
    return Plan(op, operands, infer_results(op, operands))


def _template(plan: Plan, route: Route[Any]) -> _Template | None:
    """None if the op has no kernels, or takes so long that it returns to Python on its way."""
    work = planning.lowered(plan, Work)
    if work is None:
        return None
    regions = regions_of(planning.alone(work))
    if len(list(program.segments(regions))) != 1:
        return None
    encoding = program.Encoding(regions, len(plan.operands) + len(plan.results))
    words: list[Any] = encoding.words(regions)
    return _Template(
        [
            _Layout(result, list(map(route.place_of, spec.strides)), spec.private, spec.lanes)
            for result, (spec, _) in enumerate(work.results)
            if spec is not plan.results[result]
        ],
        array("q", [0 if type(word) is Unknown else word for word in words]),
        [(index, word.place) for index, word in enumerate(words) if isinstance(word, Unknown)],
        route.place_of(encoding.arena_bytes),
        len(regions),
        [region.tables for region in regions],
        program.is_plain(regions),
        encoding.shelves,
    )


def _bind(plan: Plan, template: _Template, values: list[Any], build: planning.Builder) -> None:
    inferred, words = plan.results, template.words[:]
    for index, place in template.changing:
        words[index] = values[place]
    if template.layouts:
        results = list(inferred)
        for result, strides, private, lanes in template.layouts:
            results[result] = results[result].laid_out(tuple([values[place] for place in strides]), private, lanes)
        plan.results = tuple(results)
    plan.lowered = planning.LoweredLater(plan.op, plan.operands, inferred, Work)
    arena_bytes = values[template.arena_bytes]
    is_bare = template.is_plain and arena_bytes <= runtime.STACK_BYTES
    if is_bare and arena_bytes:
        program.put_arena_on_stack(words)
    launch = program.launcher(words, template.shelves)
    if not is_bare:
        launch = functools.partial(_run, launch, arena_bytes, template, plan.lowered, build)
    plan.launch = launch


def _run(
    launch: program.Launcher, arena_bytes: int, template: _Template, lowered: planning.LoweredLater,
    build: planning.Builder, arguments: Arguments,
) -> int:  # fmt: skip
    finished = program.run_with_arena(launch, arena_bytes, arguments)
    if finished < template.regions:  # a check failed, before any write; the program in full knows the error
        work = lowered.work
        build(planning.alone(work), len(arguments) - 1, [work.plan]).run(arguments[:-1])
    return finished
