"""Kernels that follow indices held in tensors."""

from __future__ import annotations

import operator
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from pangrad.backends.cpu.ir import Function, Pointer, Value, Variable
from pangrad.backends.cpu.kernels.elements import OPERATIONS
from pangrad.core import dtypes

Report = tuple[Pointer, Pointer]  # the flag of a failed check, and the value at fault


def check_kernel(
    f: Function,
    ids: Pointer,
    count: Value,
    bounds: tuple[Value, Value],
    ignored: Value,
    report: Report,
) -> None:
    """Stop the program at the first id that is neither within the bounds nor the ignored one."""

    def is_bad(value: Value) -> Value:
        return ((value < bounds[0]) | (value >= bounds[1])) & ~value.equals(ignored)

    lanes = f.target.lanes(dtypes.int64)
    suspect = Variable(f.constant(False, dtypes.bool, lanes))
    for start, mask in f.vectors(count, lanes):
        bad = is_bad((ids + start).load(lanes, mask).astype(dtypes.int64))
        suspect.value |= bad if mask is None else bad & mask
    with f.when(suspect.value.fold(operator.or_)):
        for place in f.loop(count):
            value = ids[place].astype(dtypes.int64)
            stop_if(f, is_bad(value), value, report)


def stop_if(f: Function, condition: Value, value: Value, report: Report) -> None:
    failed, culprit = report
    with f.when(condition):
        failed[0], culprit[0] = 1, value
        f.leave()


def along_kernel(
    f: Function, pointers: tuple[Pointer, Pointer, Pointer], sizes: Sequence[Any], wraps: bool, adds: bool,
    report: Report,
) -> None:  # fmt: skip
    """`listed[slab, place, column] = table[slab, ids[slab, place, column], column]`, unless it `adds` the other way."""
    (table, ids, listed), (slabs, rows, all_places, places, width) = pointers, sizes
    for slab in f.loop(slabs):
        own, first = table + slab * rows * width, slab * all_places
        for place in f.loop(places):
            for column in f.loop(width):
                at = (first + place) * width + column
                given = ids[at].astype(dtypes.int64)
                row = (given < 0).select(given + rows, given) if wraps else given
                stop_if(f, row.astype(dtypes.uint64) >= rows.astype(dtypes.uint64), given, report)
                if adds:
                    own[row * width + column] += listed[at]
                else:
                    listed[at] = own[row * width + column]


class Rows(NamedTuple):
    """`length` ids choose among a table's `rows`, in each of some `slabs`. A row of one element has the width None."""

    slabs: Value
    rows: Value
    ids: Pointer
    length: Value
    width: Value | None
    columns: Value  # how many of a row to touch
    listed_rows: Value  # of each slab on the side that is not the table

    def pairs(self, f: Function, table: Pointer, listed: Pointer) -> Iterator[tuple[Pointer, Pointer, int, Any]]:
        """Each vector's place in the table and in the list, its lanes and its mask."""
        lanes, width = (0, 1) if self.width is None else (f.target.lanes(table.dtype), self.width)
        for slab in f.loop(self.slabs):
            first_row, first_place = slab * self.rows, slab * self.listed_rows
            for place in f.loop(self.length):
                row = self.ids[place].astype(dtypes.int64)
                row = (row < 0).select(row + self.rows, row)
                starts = table + (first_row + row) * width, listed + (first_place + place) * width
                for start, mask in f.vectors(self.columns, lanes) if lanes else [(0, None)]:
                    yield starts[0] + start, starts[1] + start, lanes, mask


def take_rows_kernel(f: Function, table: Pointer, out: Pointer, rows: Rows) -> None:
    for source, target, lanes, mask in rows.pairs(f, table, out):
        target.store(source.load(lanes, mask), mask)


def put_rows_kernel(f: Function, table: Pointer, values: Pointer, rows: Rows, combine: str | None) -> None:
    for target, source, lanes, mask in rows.pairs(f, table, values):
        value = source.load(lanes, mask)
        target.store(OPERATIONS[combine](target.load(lanes, mask), value) if combine else value, mask)
