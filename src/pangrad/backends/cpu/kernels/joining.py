"""Joining many small pieces in one call."""

from __future__ import annotations

from pangrad.backends.cpu.ir import Function, Pointer, Value, Variable

OWN_ARGUMENTS = 4


def join_kernel(f: Function, out: Pointer, count: Value, rows: Value, row_length: Value) -> None:
    """Pieces side by side. Each one's address and row length follow these arguments, so any count has this kernel."""
    listed, lanes = f.pointer(f.parameters[0]) + OWN_ARGUMENTS, f.target.lanes(out.dtype)
    column = Variable(f.index(0))
    for place in f.loop(count * 2, 2):
        piece, width = f.pointer(listed[place], out.dtype), listed[place + 1]
        for row in f.loop(rows):
            source, target = piece + row * width, out + (row * row_length + column.value)
            for start, mask in f.vectors(width, lanes):
                (target + start).store((source + start).load(lanes, mask), mask)
        column.value += width
