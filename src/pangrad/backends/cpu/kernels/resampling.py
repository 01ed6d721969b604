"""Weighted sums of a few places: along one axis, or around any position in an image."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from pangrad.backends.cpu.ir import Function, Index, Pointer, Value, Variable
from pangrad.core import dtypes

FEW = 4


class Table(NamedTuple):
    """`taps` places and weights for each of the `outputs`."""

    places: Pointer
    weights: Pointer
    outputs: Value
    taps: Value


def _pieces(f: Function, x: Pointer, count: Value | int) -> Iterator[tuple[Index, int, Value | None]]:
    """The start, lanes and mask of each vector of a row. One of a few values, which are compiled in, is one vector."""
    if isinstance(count, int):
        yield (0, 0, None) if count == 1 else (0, FEW, f.first_lanes(count, FEW))
        return
    lanes = f.target.lanes(x.dtype)
    for start, mask in f.vectors(count, lanes):
        yield start, lanes, mask


def _store(y: Pointer, piece: Value, count: Value | int, mask: Value | None) -> None:
    """A few values are stored one by one, which some processors do much sooner than under a mask."""
    if isinstance(count, int) and piece.lanes:
        for lane in range(count):
            y[lane] = piece.shuffle(piece, [lane]).fold(None)
    else:
        y.store(piece, mask)


def resample_kernel(
    f: Function, x: Pointer, y: Pointer, count: Value, steps: tuple[Value, Value], table: Table, inner: Value | int
) -> None:
    """For `count` slabs, `steps` apart in x and y. Each place along the axis holds `inner` contiguous values."""
    for slab in f.loop(count):
        source, target = x + slab * steps[0], y + slab * steps[1]
        for output in f.loop(table.outputs):
            places, weights = table.places + output * table.taps, table.weights + output * table.taps
            for start, lanes, mask in _pieces(f, x, inner):
                total = Variable(f.constant(0, x.dtype, lanes))
                for tap in f.loop(table.taps):
                    weight = weights[tap]
                    with f.when(~weight.equals(0)):  # a NaN that has no weight must not spread
                        total.value += (source + (places[tap] * inner + start)).load(lanes, mask) * weight
                _store(target + (output * inner + start), total.value, inner, mask)


def _neighbours(position: Value, size: Value) -> list[tuple[Value, Value, Value]]:
    """For the places on either side: whether it is inside, a place that can be read in any case, and its weight."""
    below = position.intrinsic("floor")
    past, found = position - below, []
    for place, weight in ((below, 1 - past), (below + 1, past)):
        inside = (place >= 0) & (place < size.astype(place.dtype))
        found.append((inside, inside.select(place, 0).astype(dtypes.int64), weight))
    return found


def bilinear_kernel(
    f: Function, x: Pointer, positions: tuple[Pointer, Pointer], y: Pointer, counts: tuple[Value, Value, Value],
    sizes: tuple[Value, Value], channels: Value | int,
) -> None:  # fmt: skip
    """`counts` are the images, each one's positions, and how many of those to do."""
    for image in f.loop(counts[0]):
        source = x + image * sizes[0] * sizes[1] * channels
        for place in f.loop(counts[2]):
            at = image * counts[1] + place
            rows, columns = (_neighbours(each[at], size) for each, size in zip(positions, sizes, strict=True))
            corners = [
                (row[0] & column[0], source + (row[1] * sizes[1] + column[1]) * channels, row[2] * column[2])
                for row, column in itertools.product(rows, columns)
            ]
            for start, lanes, mask in _pieces(f, x, channels):
                total = f.constant(0, x.dtype, lanes)
                for inside, pixel, weight in corners:
                    total += inside.select((pixel + start).load(lanes, mask), 0) * weight
                _store(y + (at * channels + start), total, channels, mask)
