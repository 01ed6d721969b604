"""Copies between layouts whose contiguous axes differ, a square of vectors at a time."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from pangrad.backends.cpu.ir import Function, Pointer, Value
from pangrad.backends.cpu.target import Target
from pangrad.core.dtypes import DType


class Axis(NamedTuple):
    size: Any
    source: Any
    target: Any


def side_of(target: Target, dtype: DType) -> int:
    """A square has as many rows as lanes, and must fit the registers."""
    return target.vector_bytes // max(dtype.itemsize, 4)


def transposed(rows: list[Value]) -> list[Value]:
    """Interleaving the two halves of the rows, log2(n) times over, transposes a square of n."""
    count = len(rows)
    low = [lane // 2 + lane % 2 * count for lane in range(count)]
    high = [lane + count // 2 for lane in low]
    for _ in range(count.bit_length() - 1):
        pairs = zip(rows[: count // 2], rows[count // 2 :], strict=True)
        rows = [first.shuffle(second, places) for first, second in pairs for places in (low, high)]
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
        for row in f.loop(along.size, lanes):
            for column in f.loop(across.size, lanes):
                rows, columns = (
                    axis.size - start if ragged or isinstance(axis.size, int) else lanes
                    for axis, start in ((along, row), (across, column))
                )
                corners = source_at + (row * along.source + column), target_at + (column * across.target + row)
                _square(f, *corners, along.source, across.target, rows, columns)


def _square(
    f: Function, source: Pointer, target: Pointer, source_stride: Any, target_stride: Any, rows: Any, columns: Any
) -> None:
    lanes = side_of(f.target, source.dtype)

    def mask(count: Any) -> Value | None:
        return None if isinstance(count, int) and count >= lanes else f.first_lanes(count, lanes)

    def clamped(count: Any) -> list[Any]:
        """Places past the end repeat the last one."""
        if isinstance(count, int):
            return list(range(min(count, lanes)))
        return [0, *((count - 1).at_most(place) for place in range(1, lanes))]

    load_mask, store_mask = mask(columns), mask(rows)
    loaded = [(source + place * source_stride).load(lanes, load_mask) for place in clamped(rows)]
    flipped = transposed(loaded + [Value(f, "poison", source.dtype, lanes)] * (lanes - len(loaded)))
    for place, vector in reversed(list(zip(clamped(columns), flipped, strict=False))):  # the true last row wins
        (target + place * target_stride).store(vector, store_mask)
