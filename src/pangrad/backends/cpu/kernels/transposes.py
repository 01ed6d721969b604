"""Copies between layouts whose contiguous axes differ, a square of vectors at a time."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from pangrad.backends.cpu.ir import Function, Index, Pointer, Value
from pangrad.backends.cpu.target import Target
from pangrad.core.dtypes import DType

_LINE_BYTES = 64


class Axis(NamedTuple):
    size: Any
    source: Any
    target: Any


def side_of(target: Target, dtype: DType) -> int:
    """A square has as many rows as lanes, and must fit the registers."""
    return target.vector_bytes // max(dtype.itemsize, 4)


def transposed(rows: list[Value]) -> list[Value]:
    """Squares of four are transposed where they lie, and then change places: few shuffles cross 128 bits."""
    count = len(rows)
    quad = min(count, 4)
    low = [lane // quad * quad + lane % quad // 2 + lane % 2 * count for lane in range(count)]
    high = [lane + quad // 2 for lane in low]
    for _ in range(quad.bit_length() - 1):
        firsts = [row for row in range(count) if row % quad < quad // 2]
        rows = [rows[row].shuffle(rows[row + quad // 2], places) for row in firsts for places in (low, high)]
    for side in (1 << bit for bit in range(2, count.bit_length() - 1)):
        low = [lane + (count - side if lane & side else 0) for lane in range(count)]
        high = [lane + side for lane in low]
        rows = [rows[row & ~side].shuffle(rows[row | side], high if row & side else low) for row in range(count)]
    return rows


def places(f: Function, axes: Sequence[Axis], source: Pointer, target: Pointer) -> Iterator[tuple[Pointer, Pointer]]:
    if not axes:
        yield source, target
        return
    size, source_stride, target_stride = axes[0]
    for index in f.loop(size):
        yield from places(f, axes[1:], source + index * source_stride, target + index * target_stride)


def transpose_kernel(
    f: Function, source: Pointer, target: Pointer, outer: Sequence[Axis], along: Axis, across: Axis, ragged: bool
) -> None:
    """The target is contiguous `along` one axis, and the source `across` another. Short axes have fixed sizes."""
    lanes = side_of(f.target, source.dtype)
    for source_at, target_at in places(f, outer, source, target):
        for row, column in _corners(f, along.size, across.size, lanes, source.dtype):
            corners = source_at + (row * along.source + column), target_at + (column * across.target + row)
            square = partial(_square, f, *corners, along.source, across.target)
            whole = [size if isinstance(size, int) else lanes for size in (along.size, across.size)]
            if not ragged:
                square(*whole)
                continue
            rows, columns = along.size - row, across.size - column
            inside = (f.index(rows) >= whole[0]) & (f.index(columns) >= whole[1])
            with f.when(inside):  # some processors are slow to store under a mask
                square(*whole)
            with f.when(~inside):
                square(rows, columns)


def _corners(f: Function, rows: Index, columns: Index, lanes: int, dtype: DType) -> Iterator[tuple[Index, Index]]:
    """Squares that share the target's cache lines follow each other."""
    line = max(lanes, _LINE_BYTES // max(dtype.itemsize, 4))
    for band in f.loop(rows, line):
        for column in f.loop(columns, lanes):
            for row in [0] if line == lanes or isinstance(rows, int) else f.loop((rows - band).at_most(line), lanes):
                yield band + row, column


def _square(
    f: Function,
    source: Pointer,
    target: Pointer,
    source_stride: Index,
    target_stride: Index,
    rows: Index,
    columns: Index,
) -> None:
    lanes = side_of(f.target, source.dtype)

    def mask(count: Index) -> Value | None:
        return None if isinstance(count, int) and count >= lanes else f.first_lanes(count, lanes)

    def clamped(count: Index) -> list[Index]:
        """Places past the end repeat the last one."""
        if isinstance(count, int):
            return list(range(min(count, lanes)))
        return [0, *((count - 1).at_most(place) for place in range(1, lanes))]

    load_mask, store_mask = mask(columns), mask(rows)
    loaded = [(source + place * source_stride).load(lanes, load_mask).astype(target.dtype) for place in clamped(rows)]
    flipped = transposed(loaded + [Value(f, "poison", target.dtype, lanes)] * (lanes - len(loaded)))
    for place, vector in reversed(list(zip(clamped(columns), flipped, strict=False))):  # the true last row wins
        (target + place * target_stride).store(vector, store_mask)
