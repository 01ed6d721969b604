"""Running sums and products."""

from __future__ import annotations

import math

from pangrad.backends.cpu.kernels.scans import Scan, scan_columns_kernel, scan_rows_kernel
from pangrad.backends.cpu.lowering.lookups import as_slabs
from pangrad.backends.cpu.lowering.work import Work, lowers
from pangrad.backends.cpu.regions import Call, Region, address, chunks_for, dynamic, even_blocks
from pangrad.backends.lowering.work import require
from pangrad.backends.unknowns import larger
from pangrad.backends.views import View, scratch
from pangrad.ops.reductions import CumulativeProduct, CumulativeSum, accumulator

_MOST_COLUMNS = 2048  # whose totals stay in the first cache


@lowers(CumulativeSum, CumulativeProduct)
def scan(work: Work, op: CumulativeSum, x: View) -> None:
    require(op.dtype.kind != "b")
    count, steps = math.prod(x.shape[: op.axis]), x.shape[op.axis]
    x, out = as_slabs(work, x, count, steps), as_slabs(work, work.result(), count, steps)
    width, wide = x.shape[2], accumulator(op.dtype)
    cycles = x.size * (0.3 + 2 / width)
    slabs = even_blocks(count, chunks_for(cycles), 4 if width == 1 else 1, ragged=True)
    bands = larger(chunks_for(cycles, 8) / slabs.count, -(-width // _MOST_COLUMNS))
    columns = even_blocks(width, bands, 64, ragged=True)
    pointers = address(x.part(0, slabs).part(2, columns)), address(out.part(0, slabs).part(2, columns), written=True)
    combine = "multiply" if isinstance(op, CumulativeProduct) else "add"
    sizes = Scan(combine, wide, dynamic(slabs), dynamic(steps))  # type: ignore[arg-type]
    if width == 1:
        call = Call(scan_rows_kernel, *pointers, sizes)
    else:
        totals = address(scratch((columns.size,), wide), written=True)
        call = Call(scan_columns_kernel, *pointers, totals, sizes, dynamic(columns), dynamic(width))
    work.add(Region([call], cycles, [slabs, columns]))
