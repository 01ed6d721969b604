"""The first few of each row in sorted order, by insertion. Most vectors hold no contender, and are passed over."""

from __future__ import annotations

import operator

from pangrad.backends.cpu.ir import Function, Pointer, Value, Variable


def first_places_kernel(
    f: Function, x: Pointer, places: Pointer, best: Pointer, sizes: tuple[Value, Value, Value], descending: bool
) -> None:
    """`best` has room for one value more than are wanted. Of equal values the earlier comes first."""
    (rows, length, count), lanes = sizes, f.target.lanes(x.dtype)
    values = best + 1  # so that the search may look one place before the first

    def precedes(a: Value, b: Value) -> Value:
        high, low = (a, b) if descending else (b, a)
        return (high > low) | (high.is_nan() & ~low.is_nan())

    def insert(row: Pointer, found: Pointer, place: Value, last: Value) -> None:
        value, slot = row[place], Variable(last)
        for _ in f.repeat_while(lambda: (slot.value > 0) & precedes(value, values[slot.value - 1])):
            values[slot.value], found[slot.value] = values[slot.value - 1], found[slot.value - 1]
            slot.value -= 1
        values[slot.value], found[slot.value] = value, place

    for index in f.loop(rows):
        row, found = x + index * length, places + index * count
        for place in f.loop(count):
            insert(row, found, place, place)
        for start, mask in f.vectors(length - count, lanes):
            contends = precedes((row + count + start).load(lanes, mask), values[count - 1].splat(lanes))
            with f.when(contends.fold(operator.or_)):
                for lane in f.loop((length - count - start).at_most(lanes)):
                    place = count + start + lane
                    with f.when(precedes(row[place], values[count - 1])):
                        insert(row, found, place, count - 1)
