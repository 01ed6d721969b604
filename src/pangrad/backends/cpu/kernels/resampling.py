"""Weighted sums of a few places along one axis."""

from __future__ import annotations

from typing import NamedTuple

from pangrad.backends.cpu.ir import Function, Pointer, Value, Variable


class Table(NamedTuple):
    """`taps` places and weights for each of the `outputs`."""

    places: Pointer
    weights: Pointer
    outputs: Value
    taps: Value


def resample_kernel(
    f: Function, x: Pointer, y: Pointer, count: Value, steps: tuple[Value, Value], table: Table, inner: Value | int
) -> None:
    """For `count` slabs, `steps` apart in x and y. Each place along the axis holds `inner` contiguous values."""
    lanes = 0 if isinstance(inner, int) else f.target.lanes(x.dtype)
    for slab in f.loop(count):
        source, target = x + slab * steps[0], y + slab * steps[1]
        for output in f.loop(table.outputs):
            places, weights = table.places + output * table.taps, table.weights + output * table.taps
            for start, mask in f.vectors(inner, lanes) if lanes else [(0, None)]:
                total = Variable(f.constant(0, x.dtype, lanes))
                for tap in f.loop(table.taps):
                    weight = weights[tap]
                    with f.when(~weight.equals(0)):  # a NaN that has no weight must not spread
                        total.value += (source + (places[tap] * inner + start)).load(lanes, mask) * weight
                (target + (output * inner + start)).store(total.value, mask)
