"""Products with so few rows that they are bound by reading the other matrix, which is widened in registers."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import NamedTuple

from pangrad.backends.cpu.ir import Function, Pointer, Value, Variable
from pangrad.core.dtypes import DType
from pangrad.core.spec import QUANTIZED_BLOCK

_ROWS_AHEAD = 8


class Matrix(NamedTuple):
    """Contiguous rows, `stride` apart. If they are quantized, `scaled` has the whole matrix's start and its scales."""

    at: Pointer
    stride: Value
    scaled: tuple[Value, Pointer] | None = None

    def lanes(self, f: Function, dtype: DType) -> int:
        """Narrow values are read two vectors at a time, which share a prefetch and a scale."""
        return f.target.lanes(dtype) * (2 if self.at.stored.itemsize < dtype.itemsize else 1)

    def reader(self, f: Function, index: int | Value, dtype: DType) -> Callable[[Value, Value | None], Value]:
        """Given a vector's start and mask, it loads that part of a row, and fetches the same part of a later one."""
        row, lanes = self.row(index), self.lanes(f, dtype)
        ahead = self.stride * _ROWS_AHEAD
        scales = self.scaled and self.scaled[1] + (row.address() - self.scaled[0]) // QUANTIZED_BLOCK

        def read(start: Value, mask: Value | None) -> Value:
            (row + start + ahead).prefetch()
            values = (row + start).load(lanes, mask).astype(dtype)
            if not scales:
                return values
            scale = scales + f.index(start) // QUANTIZED_BLOCK
            (scale + ahead // QUANTIZED_BLOCK).prefetch()
            return values * scale.load()

        return read

    def row(self, index: int | Value) -> Pointer:
        return self.at + index * self.stride


def dot_products_kernel(
    f: Function, few: Matrix, many: Matrix, out: Matrix, step: Value, sizes: tuple[int, Value, Value]
) -> None:
    """`out[i, j * step] = few[i] . many[j]`. Several rows of `many` are read at once, to keep memory busy."""
    height, count, depth = sizes
    dtype = out.at.dtype
    lanes = many.lanes(f, dtype)
    together = max(min(4, (f.target.registers * f.target.lanes(dtype) // lanes - 2) // (height + 1)), 1)
    for first in f.loop(count, together):
        places = [first + (count - 1 - first).at_most(place) for place in range(together)]  # the last may repeat
        rows = [many.reader(f, place, dtype) for place in places]
        totals = [[Variable(f.constant(0, dtype, lanes)) for _ in rows] for _ in range(height)]
        for start, mask in f.vectors(depth, lanes):
            weights = [read(start, mask) for read in rows]
            for index, line in enumerate(totals):
                x = (few.row(index) + start).load(lanes, mask)
                for total, weight in zip(line, weights, strict=True):
                    total.value = x.times_plus(weight, total.value)
        for index, line in enumerate(totals):
            for total, place in zip(line, places, strict=True):
                out.row(index)[place * step] = total.value.fold(operator.add)


def streamed_rows_kernel(f: Function, a: Matrix, b: Matrix, out: Matrix, sizes: tuple[int, Value, Value]) -> None:
    """`out += a @ b`, a few whole rows of b at a time, so that it is read in the order of its memory."""
    height, depth, width = sizes
    dtype = out.at.dtype
    lanes = b.lanes(f, dtype)
    together = max(min(4 if b.scaled else 8, (f.target.registers - 4) // (height + 2)), 1)

    def add_rows(first: int | Value, count: int) -> None:
        rows = [b.reader(f, first + place, dtype) for place in range(count)]
        factors = [[a.row(index)[first + place].splat(lanes) for place in range(count)] for index in range(height)]
        for start, mask in f.vectors(width, lanes):
            weights = [read(start, mask) for read in rows]
            for index, line in enumerate(factors):
                total = (out.row(index) + start).load(lanes, mask)
                for factor, weight in zip(line, weights, strict=True):
                    total = factor.times_plus(weight, total)
                (out.row(index) + start).store(total, mask)

    whole = depth // together * together
    for first in f.loop(whole, together):
        add_rows(first, together)
    for place in f.loop(depth - whole):
        add_rows(whole + place, 1)
