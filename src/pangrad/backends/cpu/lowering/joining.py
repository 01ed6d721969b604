"""Joining many small pieces, for which a map each would take long to plan; and padding by mirrors."""

from __future__ import annotations

import math

from pangrad.backends.cpu.kernels.joining import join_kernel
from pangrad.backends.cpu.lowering.work import Work, lowers
from pangrad.backends.cpu.regions import Call, Region, address, chunks_for, dynamic, even_blocks
from pangrad.backends.cpu.scheduling import call_of
from pangrad.backends.lowering import elementwise
from pangrad.backends.maps import copying
from pangrad.backends.views import View
from pangrad.ops.joining import Concat, MirrorPad

_PIECES_PER_CALL = 1024


@lowers(Concat)
def concat(work: Work, op: Concat, *pieces: View) -> None:
    spec = work.plan.results[0]
    are_alike = all(x.contiguous and x.dtype == spec.dtype for x in work.plan.operands)
    if not (op.is_crumbs and are_alike and spec.contiguous and spec.dtype.itemsize >= 4):
        elementwise.concat(work, op, *pieces)
        return
    out, rows, inner = work.result(), math.prod(spec.shape[: op.axis]), math.prod(spec.shape[op.axis + 1 :])
    calls, row_length = [], dynamic(spec.shape[op.axis] * inner)
    for first in range(0, len(pieces), _PIECES_PER_CALL):
        some = list(zip(pieces, op.sizes, strict=True))[first : first + _PIECES_PER_CALL]
        start = address(out.narrow(op.axis, sum(op.sizes[:first]), 1), written=True)
        calls.append(call := Call(join_kernel, start, dynamic(len(some)), dynamic(rows), row_length))
        call.arguments += [x for piece, size in some for x in (address(piece), dynamic(size * inner))]
    work.add(Region(calls, spec.size / 4))


@lowers(MirrorPad)
def mirror_pad(work: Work, op: MirrorPad, x: View) -> None:
    """A chunk copies its part of the first axis, and then mirrors that while it is in the cache."""
    whole, x = work.result(elementwise.padded_spec(work, x)), work.plain(x)
    cycles = whole.size / 4
    parts = even_blocks(x.shape[0], chunks_for(cycles))
    out = whole.part(0, parts)
    padded = [(axis, pair) for axis, pair in enumerate(op.widths) if any(pair)]
    inside = out
    for axis, (before, _) in padded:
        inside = inside.narrow(axis, before, x.shape[axis])
    maps = [copying(inside, x.part(0, parts))]
    for axis, (before, after) in reversed(padded):
        size, inside = x.shape[axis], inside.narrow(axis, -before, out.shape[axis])
        sides = ((0, before, 2 * before - 1 + op.skipped), (before + size, after, before + size - 1 - op.skipped))
        for start, count, source in sides:
            if count:
                maps.append(copying(inside.narrow(axis, start, count), inside.narrow(axis, source, count, -1)))
    work.add(Region([*map(call_of, maps)], cycles, [parts]))
