"""Attention's softmax and its gradient, on scores that are (key, query), with a block of queries in the lanes.

So each query's peak and sum stay in its lane of a register, and nothing is added across lanes.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

from pangrad.backends.cpu.ir import Function, Pointer, Value, Variable
from pangrad.backends.cpu.kernels.transcendental import exp_below_zero
from pangrad.core import dtypes


class Block(NamedTuple):
    """Each table has a row of `vectors` for each of the `keys`. `inverses` has one row."""

    scores: Pointer
    inverses: Pointer  # of the sums of the scores' powers
    keys: Value
    vectors: int
    scale: float
    kept: Pointer | None  # by dropout, which multiplies those weights by `gain`
    gain: float

    def places(self, f: Function) -> Iterator[tuple[Value, int, Value]]:
        """Each key, each vector of its row, and that vector's place in a table."""
        for key in f.loop(self.keys):
            for vector in range(self.vectors):
                yield key, vector, (key * self.vectors + vector) * self.lanes(f)

    def lanes(self, f: Function) -> int:
        return f.target.lanes(self.scores.dtype)

    def running(self, f: Function, first: float) -> list[Variable]:
        return [Variable(f.constant(first, self.scores.dtype, self.lanes(f))) for _ in range(self.vectors)]

    def dropped(self, x: Value, place: Value) -> Value:
        return x if self.kept is None else x * (self.kept + place).load(x.lanes).select(x.like(self.gain), 0)


class Masking(NamedTuple):
    mask: Pointer | None
    step: Value | None  # from key to key, if the mask is the same for all queries; else it is a table
    first_query: Value | None  # if no query sees the keys after it


def powers_kernel(f: Function, block: Block, masking: Masking, drops: bool) -> None:
    """Replace each score with exp(score - peak). A query that sees no key gets zeros."""
    (mask, step, first_query), lanes = masking, block.lanes(f)
    peaks, totals = block.running(f, -math.inf), block.running(f, 0)
    for key, vector, place in block.places(f):
        score = (block.scores + place).load(lanes) * block.scale
        if mask is not None:
            given = (mask + place).load(lanes) if step is None else mask[key * step].splat(lanes)
            score = given.select(score, -math.inf) if given.dtype.kind == "b" else score + given.astype(score.dtype)
        if first_query is not None:
            ahead = (key - first_query - vector * lanes).astype(dtypes.int32)
            score = (f.lane_numbers(lanes, dtypes.int32) >= ahead).select(score, -math.inf)
        (block.scores + place).store(score)
        peaks[vector].value = peaks[vector].value.at_least(score)  # a NaN spoils the sum anyway
    shifts = [peak.value.equals(-math.inf).select(0, peak.value) for peak in peaks]
    for _, vector, place in block.places(f):
        power = exp_below_zero((block.scores + place).load(lanes) - shifts[vector])
        totals[vector].value += power
        (block.scores + place).store(block.dropped(power, place) if drops else power)
    for vector, total in enumerate(totals):
        (block.inverses + vector * lanes).store(total.value.like(1) / total.value.equals(0).select(1, total.value))


def slopes_kernel(f: Function, block: Block, slopes: Pointer) -> None:
    """From the powers and the weights' gradient, to the weights that the values got and the scores' gradient."""
    lanes, pulls = block.lanes(f), block.running(f, 0)
    inverses = [(block.inverses + vector * lanes).load(lanes) for vector in range(block.vectors)]

    def weight_and_slope(vector: int, place: Value) -> tuple[Value, Value]:
        return (block.scores + place).load(lanes) * inverses[vector], block.dropped((slopes + place).load(lanes), place)

    for _, vector, place in block.places(f):
        weight, slope = weight_and_slope(vector, place)
        pulls[vector].value = weight.times_plus(slope, pulls[vector].value)
    for _, vector, place in block.places(f):
        weight, slope = weight_and_slope(vector, place)
        (slopes + place).store(weight * (slope - pulls[vector].value) * block.scale)
        (block.scores + place).store(block.dropped(weight, place))
