"""Kernels that follow indices held in tensors."""

from __future__ import annotations

from typing import Any

from pangrad.backends.cpu.ir import Function, Pointer, Value
from pangrad.core import dtypes


def check_kernel(
    f: Function,
    ids: Pointer,
    count: Value,
    bounds: tuple[Value, Value],
    ignored: Value,
    report: tuple[Pointer, Pointer],
) -> None:
    """Stop the program at the first id that is neither within the bounds nor the ignored one."""
    failed, culprit = report
    for place in f.loop(count):
        value = ids[place].astype(dtypes.int64)
        with f.when(((value < bounds[0]) | (value >= bounds[1])) & ~value.equals(ignored)):
            failed[0], culprit[0] = 1, value
            f.leave()


def _row_of(ids: Pointer, place: Any, rows: Value) -> Value:
    row = ids[place].astype(dtypes.int64)
    return (row < 0).select(row + rows, row)


def take_rows_kernel(
    f: Function, table: Pointer, rows: Value, width: Value, ids: Pointer, count: Value, out: Pointer
) -> None:
    lanes = f.target.lanes(table.dtype)
    for place in f.loop(count):
        source, target = table + _row_of(ids, place, rows) * width, out + place * width
        for start, mask in f.vectors(width, lanes):
            (target + start).store((source + start).load(lanes, mask), mask)


def add_rows_kernel(
    f: Function, table: Pointer, rows: Value, width: Value, ids: Pointer, count: Value, values: Pointer, columns: Value
) -> None:
    """Add the first `columns` of each row of values to the table's row at its id."""
    lanes = f.target.lanes(table.dtype)
    for place in f.loop(count):
        source, target = values + place * width, table + _row_of(ids, place, rows) * width
        for start, mask in f.vectors(columns, lanes):
            (target + start).store((target + start).load(lanes, mask) + (source + start).load(lanes, mask), mask)
