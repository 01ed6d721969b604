"""The one kernel behind matrix products and all three passes of convolution: c = bias + sum(a * b).

Operands in a narrower type than c are widened in registers.
"""

from __future__ import annotations

import operator
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple

from pangrad.backends.cpu.ir import Function, Index, Pointer, Value, Variable
from pangrad.core import dtypes

_ROWS_AHEAD = 24
PAIRS = dtypes.uint32  # of bfloat16 values that follow each other along the sum


class Loop(NamedTuple):
    """A loop's size, and each operand's stride in it."""

    size: Any
    a: Any
    b: Any
    c: Any = 0
    bias: Any = 0


class Operands(NamedTuple):
    a: Pointer
    b: Pointer
    c: Pointer
    bias: Pointer | None

    def advance(self, loop: Loop, index: Index) -> Operands:
        return Operands._make(x and x + index * stride for x, stride in zip(self, loop[1:], strict=True))


class Tiling(NamedTuple):
    """A tile of `rows` by `vectors` sums stays in registers.

    `lanes` holds each operand's stride from lane to lane, 0 or 1; if c's is 0, the lanes are added up.
    If `packed`, the lanes are neighbouring columns; else each column is a whole vector.
    """

    rows: int
    vectors: int  # 0 if the last tile of a row is its only one
    lanes: Loop
    packed: bool
    last_rows: int | None  # what is left after the whole tiles; None if that is known only at run time
    last_vectors: int
    masked: bool  # whether the very last vector is only partly filled
    fetches_ahead: bool = False  # for rows side by side, whose steps are too long for the processor to follow


def contraction_kernel(
    f: Function,
    operands: Operands,
    columns: Loop,
    outer: Sequence[Loop],
    rows: Loop,
    sums: Sequence[Loop],
    tiling: Tiling,
    accumulate: Value | None,
    ahead: tuple[Pointer, Value] | None,
) -> None:
    """Where `accumulate` is not 0, the sums are added to what c holds, in place of the bias.

    `ahead` is memory that a later call will read, and how many 256ths of a byte to fetch of it at each step.
    """
    fetched = Variable(f.index(0))
    unit = tiling.lanes.size if tiling.packed else 1
    for place in _nest(f, outer, operands):
        for column, vectors, mask in _column_tiles(f, columns.size, unit, tiling):
            for row, offsets in _row_tiles(f, rows.size, tiling):
                corner = place.advance(columns, column).advance(rows, row)
                starts = [corner.advance(rows, offset) for offset in offsets]
                tile = _Tile(
                    f, starts, [Loop._make(x * (v * unit) for x in columns) for v in range(vectors)], tiling, mask
                )
                tile.start(accumulate)
                for a_offset, b_offset in _offsets(f, sums):
                    if tiling.fetches_ahead:
                        (corner.a + a_offset + _ROWS_AHEAD).prefetch()
                    if ahead is not None:
                        (ahead[0] + (fetched.value >> 8)).prefetch()
                        fetched.value += ahead[1]
                    tile.step(a_offset, b_offset)
                tile.store(accumulate)


def _column_tiles(f: Function, size: Index, unit: int, tiling: Tiling) -> Iterator[tuple[Index, int, Value | None]]:
    width = tiling.vectors * unit
    whole = width and size // width * width
    for column in f.loop(whole, width or 1):
        yield column, tiling.vectors, None
    if tiling.last_vectors:
        with f.when(size > whole):
            filled = size - whole - (tiling.last_vectors - 1) * unit
            yield whole, tiling.last_vectors, f.first_lanes(filled, unit) if tiling.masked else None


def _row_tiles(f: Function, size: Index, tiling: Tiling) -> Iterator[tuple[Index, Sequence[Index]]]:
    """Each tile's first row, and its rows' distances from that."""
    if tiling.last_rows is None:
        for row in f.loop(size, tiling.rows):  # rows past the end repeat the last one, and store the same values
            yield row, [0, *((size - 1 - row).at_most(offset) for offset in range(1, tiling.rows))]
        return
    whole = size - tiling.last_rows
    for row in f.loop(whole, tiling.rows):
        yield row, range(tiling.rows)
    if tiling.last_rows:
        yield whole, range(tiling.last_rows)


def _nest(f: Function, loops: Sequence[Loop], at: Operands) -> Iterator[Operands]:
    if not loops:
        yield at
        return
    for index in f.loop(loops[0].size):
        yield from _nest(f, loops[1:], at.advance(loops[0], index))


def _offsets(f: Function, loops: Sequence[Loop], a: Index = 0, b: Index = 0) -> Iterator[tuple[Index, Index]]:
    if not loops:
        yield a, b
        return
    for index in f.loop(loops[0].size):
        yield from _offsets(f, loops[1:], a + index * loops[0].a, b + index * loops[0].b)


class _Cell(NamedTuple):
    row: int
    vector: int
    total: Variable
    mask: Value | None


class _Tile:
    def __init__(
        self, f: Function, rows: Sequence[Operands], vectors: Sequence[Loop], tiling: Tiling, last_mask: Value | None
    ) -> None:
        self.f, self.rows, self.vectors, self.lanes = f, rows, vectors, tiling.lanes
        zero = f.constant(0, rows[0].c.dtype, self.lanes.size)
        self.cells = [
            _Cell(row, vector, Variable(zero), last_mask if vector == len(vectors) - 1 else None)
            for row in range(len(rows))
            for vector in range(len(vectors))
        ]

    def _load(self, cell: _Cell, name: str, offset: Index, loaded: dict[Hashable, Value]) -> Value:
        """An operand's vector for a cell. Cells in one row or column that need the same one share it."""
        start, shift = getattr(self.rows[cell.row], name), getattr(self.vectors[cell.vector], name)
        key = (start.ref, shift)
        if key not in loaded:
            value = (start + offset + shift).load(self.lanes.size, cell.mask, getattr(self.lanes, name))
            loaded[key] = value if value.dtype == PAIRS else value.astype(self.rows[0].c.dtype)
        return loaded[key]

    def _fill(self, name: str) -> None:
        loaded: dict[Hashable, Value] = {}
        for cell in self.cells:
            cell.total.value = self._load(cell, name, 0, loaded)

    def start(self, accumulate: Value | None) -> None:
        if self.rows[0].bias:
            self._fill("bias")
        if accumulate is not None and self.lanes.c:
            with self.f.when(accumulate > 0):
                self._fill("c")

    def step(self, a_offset: Index, b_offset: Index) -> None:
        a: dict[Hashable, Value] = {}
        b: dict[Hashable, Value] = {}
        for cell in self.cells:
            right = self._load(cell, "b", b_offset, b)
            left, total = self._load(cell, "a", a_offset, a), cell.total.value
            cell.total.value = (left.pairs_times_plus if left.dtype == PAIRS else left.times_plus)(right, total)

    def store(self, accumulate: Value | None) -> None:
        places = [self.rows[cell.row].c + self.vectors[cell.vector].c for cell in self.cells]
        totals = [cell.total.value for cell in self.cells]
        if not self.lanes.c:
            totals = [total.fold(operator.add) for total in totals]
            if accumulate is not None:
                earlier = [(accumulate > 0).select(place.load(), 0) for place in places]
                totals = [old + new for old, new in zip(earlier, totals, strict=True)]
        for cell, place, total in zip(self.cells, places, totals, strict=True):
            place.store(total, cell.mask)
