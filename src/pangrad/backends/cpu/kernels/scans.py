"""Running sums and products along the middle axis of (slab, step, column)."""

from __future__ import annotations

from typing import NamedTuple

from pangrad.backends.cpu.ir import Function, Pointer, Value, Variable
from pangrad.backends.cpu.kernels import elements
from pangrad.backends.maps import identity
from pangrad.core.dtypes import DType

_SLABS_TOGETHER = 4  # whose chains of additions overlap


class Scan(NamedTuple):
    combine: str
    dtype: DType  # of the running value
    slabs: Value
    steps: Value


def scan_rows_kernel(f: Function, x: Pointer, out: Pointer, scan: Scan) -> None:
    """With one column, so that each slab is a contiguous row."""
    for first in f.loop(scan.slabs, _SLABS_TOGETHER):
        starts = [(first + (scan.slabs - 1 - first).at_most(slab)) * scan.steps for slab in range(_SLABS_TOGETHER)]
        totals = [Variable(f.constant(identity(scan.combine, scan.dtype), scan.dtype)) for _ in starts]
        for step in f.loop(scan.steps):
            for start, total in zip(starts, totals, strict=True):
                value = (x + start)[step].astype(scan.dtype)
                total.value = value = elements.OPERATIONS[scan.combine](total.value, value)
                (out + start)[step] = value.astype(out.dtype)


def scan_columns_kernel(
    f: Function, x: Pointer, out: Pointer, totals: Pointer, scan: Scan, columns: Value, width: Value
) -> None:
    """Some `columns` of the `width`, side by side."""
    lanes = f.target.vector_bytes // 4
    for slab in f.loop(scan.slabs):
        for start, mask in f.vectors(columns, lanes):
            (totals + start).store(f.constant(identity(scan.combine, scan.dtype), scan.dtype, lanes), mask)
        for step in f.loop(scan.steps):
            row = (slab * scan.steps + step) * width
            for start, mask in f.vectors(columns, lanes):
                value = (x + row + start).load(lanes, mask).astype(scan.dtype)
                value = elements.OPERATIONS[scan.combine]((totals + start).load(lanes, mask), value)
                (totals + start).store(value, mask)
                (out + row + start).store(value.astype(out.dtype), mask)
