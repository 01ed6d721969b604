"""A step length that meets the strong Wolfe conditions (Nocedal and Wright, Numerical Optimization, 3.5 and 3.6)."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

from pangrad.core.tensor import BaseTensor

SUFFICIENT_DECREASE, CURVATURE = 1e-4, 0.9


class Probe(NamedTuple):
    """The loss, its gradient and its slope along the line, at a distance `at`."""

    at: float
    loss: float
    slope: float
    grad: BaseTensor


def _cubic_minimum(a: Probe, b: Probe, low: float, high: float) -> float:
    """Where the cubic through two probes is least, between `low` and `high`."""
    a, b = (a, b) if a.at <= b.at else (b, a)
    try:
        bend = a.slope + b.slope - 3 * (a.loss - b.loss) / (a.at - b.at)
        root = math.sqrt(bend * bend - a.slope * b.slope)
        place = b.at - (b.at - a.at) * (b.slope + root - bend) / (b.slope - a.slope + 2 * root)
    except (ValueError, ZeroDivisionError):  # it has no minimum
        place = math.nan
    return (low + high) / 2 if math.isnan(place) else min(max(place, low), high)


def strong_wolfe(
    probe: Callable[[float], Probe], start: Probe, first: float, *, resolution: float, tries: int
) -> Probe:
    """Search from `start`, trying `first` and at most `tries` more places that lie at least `resolution` apart."""

    def too_high(point: Probe) -> bool:
        return not point.loss <= start.loss + SUFFICIENT_DECREASE * point.at * start.slope

    def flat(point: Probe) -> bool:
        return abs(point.slope) <= -CURVATURE * start.slope

    last, point, used = start, probe(first), 0
    while used < tries:  # go further until a minimum lies between two probes
        if too_high(point) or (used > 1 and point.loss >= last.loss):
            break
        if flat(point):
            return point
        if point.slope >= 0:
            break
        further = _cubic_minimum(last, point, point.at + 0.01 * (point.at - last.at), 10 * point.at)
        last, point, used = point, probe(further), used + 1
    else:
        last = start

    best, other = (point, last) if point.loss < last.loss else (last, point)
    crowded = False
    while used < tries and abs(best.at - other.at) >= resolution:  # narrow the bracket
        low, high = sorted((best.at, other.at))
        place, margin = _cubic_minimum(best, other, low, high), 0.1 * (high - low)
        near_end = min(high - place, place - low) < margin
        if near_end and (crowded or not low < place < high):  # twice near an end is too little progress
            place, near_end = high - margin if high - place < place - low else low + margin, False
        point, crowded, used = probe(place), near_end, used + 1
        if too_high(point) or point.loss >= best.loss:
            other = point
        elif flat(point):
            return point
        else:
            best, other = point, best if point.slope * (other.at - best.at) >= 0 else other
        if other.loss < best.loss:
            best, other = other, best
    return best
