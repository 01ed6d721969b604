"""The top few along an axis, and sorting of short rows."""

from __future__ import annotations

from pangrad.backends.cpu.kernels.selection import first_places_kernel
from pangrad.backends.cpu.lowering.work import Work, lowers
from pangrad.backends.cpu.regions import Call, Region, address, chunks_for, dynamic, even_blocks
from pangrad.backends.lowering.work import require
from pangrad.backends.views import View, scratch, temporary
from pangrad.ops.searching import ArgSort

_MOST_INSERTED = 64  # places, past which NumPy's sorts are quicker


@lowers(ArgSort)
def first_places(work: Work, op: ArgSort, x: View) -> None:
    out = work.result().move(op.axis, -1)
    length, count, is_last = x.shape[op.axis], out.shape[-1], op.axis == x.rank - 1
    require(count <= _MOST_INSERTED and x.dtype.kind != "b")
    places = out if is_last else temporary(out.shape, out.dtype)
    height = x.size // length
    cycles = x.size / 4 + 8 * height * count * count
    rows = even_blocks(height, chunks_for(cycles), ragged=True)
    source, found = (work.as_matrix(view, height).part(0, rows) for view in (work.plain(x).move(op.axis, -1), places))
    pointers = address(source), address(found, written=True), address(scratch((count + 1,), x.dtype), written=True)
    call = Call(first_places_kernel, *pointers, [*map(dynamic, (rows, length, count))], op.descending)
    work.add(Region([call], cycles, [rows]))
    if not is_last:
        work.copy(out, places)
