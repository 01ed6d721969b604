"""Ops that are a map, or several."""

from __future__ import annotations

from pangrad.backends.lowering.work import Work, lowers, positions, require
from pangrad.backends.maps import Output, make_map
from pangrad.backends.views import View
from pangrad.core.spec import Spec
from pangrad.ops import expr
from pangrad.ops.creation import Full
from pangrad.ops.formulas import Elementwise
from pangrad.ops.handles import Copy
from pangrad.ops.joining import Concat, Pad
from pangrad.ops.mutation import Update, UpdateByFormula
from pangrad.ops.random import RandomMask, RandomNormal


@lowers(Elementwise)
def elementwise(work: Work, op: Elementwise, *operands: View) -> None:
    out = work.result()
    work.add(make_map(work.aligned(operands, out.rank), [Output(out, op.roots[0])], out))


@lowers(Update, UpdateByFormula)
def update(work: Work, op: Update, *operands: View) -> None:
    for places, changed in op.assignments:
        used = [operands[place] for place in places]
        outputs = [Output(used[index], value) for index, value in changed.items()]
        require(len({output.view.shape for output in outputs}) == 1)
        leader = outputs[0].view
        require(all(x.rank == leader.rank for x in map(used.__getitem__, _used(outputs)) if x.lanes))
        work.add(make_map(used, outputs, leader))


def _used(outputs: list[Output]) -> list[int]:
    return [node.value for node in expr.inputs_of(output.value for output in outputs)]


@lowers(Copy, Full)
def copy(work: Work, op: Copy | Full, source: View) -> None:
    work.copy(work.result(), source)


@lowers(RandomMask, RandomNormal)
def keyed_draws(work: Work, op: RandomMask, *numbers: View) -> None:
    work.assign(work.result(), op.formula, positions(op.shape), *numbers)


@lowers(Concat)
def concat(work: Work, op: Concat, *pieces: View) -> None:
    spec = work.plan.results[0]
    if not op.stack and op.axis and all(x.private and not x.lanes for x in work.plan.operands):
        spec = spec.arranged(pieces[0].order, private=True)
    out, start = work.result(spec), 0
    for piece, size in zip(pieces, op.sizes, strict=True):
        work.copy(out.select(op.axis, start) if op.stack else out.narrow(op.axis, start, size), piece)
        start += size


def padded_spec(work: Work, x: View) -> Spec:
    """What lies in a private order, as a convolution's result does, stays so for the next one."""
    spec, given = work.plan.results[0], work.plan.operands[0]
    return spec.arranged(x.order, private=True) if given.private and not given.lanes else spec


@lowers(Pad)
def pad(work: Work, op: Pad, x: View, value: View) -> None:
    inside = work.copy(work.result(padded_spec(work, x)), value)
    for axis, (before, _) in enumerate(op.widths):
        inside = inside.narrow(axis, before, x.shape[axis])
    work.copy(inside, x)
