"""The CTC loss of one sequence and its derivative, with the states of the alignment in the lanes."""

from __future__ import annotations

import math
from typing import NamedTuple

from pangrad.backends.cpu.ir import Function, Pointer, Value, Variable
from pangrad.backends.cpu.kernels.elements import OPERATIONS
from pangrad.backends.cpu.kernels.lookups import Report, stop_if
from pangrad.backends.cpu.kernels.transcendental import exp_below_zero, log
from pangrad.core import dtypes

MARGIN = 2  # states that can't be reached, beside a row, so that no step or skip needs a test


class Labelled(NamedTuple):
    """One sequence. Its rows of `scores` and of `slopes` lie `step` apart."""

    scores: Pointer
    slopes: Pointer
    step: Value
    classes: Value
    labels: Pointer  # of all sequences
    start: Pointer
    length: Pointer
    time: Pointer


class Tables(NamedTuple):
    """Scratch memory. All but `reached` are one row, with an entry for each state."""

    reached: Pointer  # for each time, the log-probability of all ways to be in a state then
    ahead: Pointer  # the same for the ways from there to the end
    classes: Pointer
    tolls: Pointer  # 0 if the state may be entered by skipping a blank, else minus infinity
    emitted: Pointer
    shares: Pointer


def starts_kernel(
    f: Function, lengths: Pointer, starts: Pointer, count: Value, size: Value, joined: bool, report: Report
) -> None:
    """Where each sequence's labels start: `size` is that of a row of them, or of all if they are `joined`."""
    used = Variable(f.index(0))
    for sequence in f.loop(count):
        length = lengths[sequence]
        stop_if(f, (length < 0) | (length > (size - used.value if joined else size)), length, report)
        starts[sequence] = used.value
        used.value += length if joined else size


def _either(*ways: Value) -> Value:
    """The logarithm of the sum of probabilities that are given as logarithms."""
    peak = ways[0]
    for way in ways[1:]:
        peak = OPERATIONS["maximum"](peak, way)
    shift = peak.equals(-math.inf).select(0, peak)
    first, *others = (exp_below_zero(way - shift) for way in ways)
    return log(sum(others, first)) + peak


def alignment_kernel(f: Function, x: Labelled, tables: Tables, loss: Pointer, blank: int, report: Report) -> None:
    """`x.slopes` must hold zeros."""
    reached, ahead, classes, tolls, emitted, shares = tables
    lanes, labels, length, time = f.target.lanes(dtypes.float64), x.labels + x.start[0], x.length[0], x.time[0]
    for place in f.loop(length):
        stop_if(f, (labels[place] < 0) | (labels[place] >= x.classes), labels[place], report)
    with f.when(length > time):
        loss[0] = math.inf
        f.leave()

    states = 2 * length + 1
    stride = states + MARGIN
    for state in f.loop(stride):
        classes[state], tolls[state], reached[state], ahead[state] = blank, -math.inf, -math.inf, -math.inf
    for place in f.loop(length):
        classes[2 * place + 1] = labels[place]
        with f.when((place > 0) & ~labels[place].equals(labels[(place - 1).at_least(0)])):
            tolls[2 * place + 1] = 0
    reached[MARGIN], ahead[states - 1] = 0, 0

    def emit(moment: Value) -> None:
        row = x.scores + moment * x.step
        for state in f.loop(states):
            emitted[state] = row[classes[state]].astype(dtypes.float64)

    for moment in f.loop(time):
        emit(moment)
        before = reached + moment * stride + MARGIN
        now = before + stride
        now[-1], now[-2] = -math.inf, -math.inf
        for start, mask in f.vectors(states, lanes):
            staying, stepping, skipping = ((before + (start - back)).load(lanes, mask) for back in range(3))
            arriving = _either(staying, stepping, skipping + (tolls + start).load(lanes, mask))
            (now + start).store(arriving + (emitted + start).load(lanes, mask), mask)

    last = reached + time * stride + MARGIN + states
    whole = _either(last[-1].splat(lanes), last[-2].splat(lanes))
    total = whole.fold(lambda first, _: first)
    loss[0] = (0 - total).astype(loss.dtype)
    with f.when(total.equals(-math.inf)):
        f.leave()

    for back in f.loop(time):
        moment = time - 1 - back
        emit(moment)
        now = reached + (moment + 1) * stride + MARGIN
        for start, mask in f.vectors(states, lanes):
            staying, stepping, skipping = ((ahead + (start + on)).load(lanes, mask) for on in range(3))
            leaving = _either(staying, stepping, skipping + (tolls + (start + 2)).load(lanes, mask))
            (shares + start).store(exp_below_zero((now + start).load(lanes, mask) + leaving - whole), mask)
            (ahead + start).store(leaving + (emitted + start).load(lanes, mask), mask)
        row = x.slopes + moment * x.step
        for state in f.loop(states):
            row[classes[state]] -= shares[state].astype(row.dtype)
