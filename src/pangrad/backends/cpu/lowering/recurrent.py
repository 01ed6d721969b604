"""LSTMs and GRUs over a whole sequence. Samples are independent, so each chunk takes some through all of time."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

from pangrad.backends.cpu.lowering.products import Panels
from pangrad.backends.cpu.lowering.work import Work, lowers
from pangrad.backends.cpu.regions import Call, Region, chunks_to_occupy, dynamic, even_blocks
from pangrad.backends.cpu.scheduling import call_of
from pangrad.backends.cpu.tiling import cycles_of
from pangrad.backends.lowering.cells import each_gate, gru_step, gru_step_back, lstm_step, lstm_step_back, quarters
from pangrad.backends.lowering.work import require, scalar
from pangrad.backends.maps import assignments, copying, filling
from pangrad.backends.unknowns import smaller
from pangrad.backends.views import Blocks, View, scratch
from pangrad.ops.recurrent import GRUSequence, GRUSequenceGrad, LSTMSequence, LSTMSequenceGrad

_SAMPLES_PER_CHUNK, _FEWEST_SAMPLES = 32, 4


class _Sweep:
    def __init__(self, work: Work, gates: View, *, backwards: bool, products: int = 4) -> None:
        """`gates` has four values for each unit, of which so many come from `products` with the state."""
        self.work, self.backwards = work, backwards
        length, batch, width = gates.shape
        self.times = Blocks(length)
        self.products_made = gates.size // 4 * products * (width // 4)
        self.cycles = cycles_of(self.products_made, gates.dtype) + 2 * gates.size
        occupying = smaller(chunks_to_occupy(self.cycles), batch // _FEWEST_SAMPLES)
        self.samples = even_blocks(batch, max(batch // _SAMPLES_PER_CHUNK, 1 + (batch >= 8), occupying))
        self.hidden, self.cell = (scratch((self.samples.extent, width // 4), gates.dtype) for _ in range(2))

    def own(self, state: View) -> View:
        return self.work.plain(state).part(0, self.samples)

    def now(self, sequence: View) -> View:
        if self.backwards:
            sequence = self.work.plain(sequence).narrow(0, self.times.total - 1, self.times.total, -1)
        return self.work.plain(sequence).select(0, self.times).part(0, self.samples)

    def live(self, mask: View | None) -> View:
        return scalar(1) if mask is None else self.now(mask).insert(1)

    def start(self, *firsts: View | None) -> list[Call]:
        pairs = zip((self.hidden, self.cell), firsts, strict=False)
        return [
            call_of(filling(state, 0) if first is None else copying(state, self.own(first))) for state, first in pairs
        ]

    def run(self, before: Sequence[Call], calls: Sequence[Call], lasts: Sequence[View], new: View, old: View) -> None:
        """The steps read each element of `old` just before they write that of `new`."""
        after = [call_of(copying(self.own(last), x)) for last, x in zip(lasts, (self.hidden, self.cell), strict=False)]
        pairs: Any = [(new.buffer, old.buffer)] if new[1:] == old[1:] else []
        cycles, flops = self.cycles, 2 * self.products_made
        self.work.add(Region(calls, cycles, [self.samples], self.times, before, after, flops=flops, in_place=pairs))


@lowers(LSTMSequence)
def lstm(
    work: Work, op: LSTMSequence, projected: View, hidden: View, cell: View, weight: View, mask: View | None
) -> None:
    outputs, last_hidden, last_cell, hiddens, cells, gates = (work.result() for _ in range(6))
    sweep = _Sweep(work, gates, backwards=op.reverse)
    recalled = scratch((sweep.samples.extent, gates.shape[2]), gates.dtype)

    targets = [sweep.hidden, sweep.cell, *map(sweep.now, (outputs, hiddens, cells)), *quarters(sweep.now(gates))]
    sources = [sweep.live(mask), sweep.hidden, sweep.cell, *quarters(sweep.now(projected)), *quarters(recalled)]
    panels = Panels(work, work.plain(weight).transposed, sweep.samples.size)
    calls = [
        *panels.products(sweep.hidden, recalled),
        call_of(assignments(targets, partial(lstm_step, bool(mask)), *sources)),
    ]
    sweep.run(sweep.start(hidden, cell), calls, (last_hidden, last_cell), gates, projected)


@lowers(LSTMSequenceGrad)
def lstm_grad(
    work: Work,
    op: LSTMSequenceGrad,
    to_outputs: View | None,
    to_hidden: View | None,
    to_cell: View | None,
    weight: View,
    mask: View | None,
    cells: View,
    gates: View,
) -> None:
    require(all(grad is None or grad.dtype == gates.dtype for grad in (to_outputs, to_hidden, to_cell)))
    to_gates, to_first_hidden, to_first_cell = (work.result() for _ in range(3))
    sweep = _Sweep(work, gates, backwards=not op.reverse)

    targets = [sweep.hidden, sweep.cell, *quarters(sweep.now(to_gates))]
    sources = [sweep.live(mask), sweep.hidden, sweep.cell, scalar(0) if to_outputs is None else sweep.now(to_outputs)]
    sources += [sweep.now(cells), *quarters(sweep.now(gates))]
    panels = Panels(work, work.plain(weight), sweep.samples.size)
    calls = [
        call_of(assignments(targets, partial(lstm_step_back, bool(mask)), *sources)),
        *panels.products(sweep.now(to_gates), sweep.hidden, dynamic(1)),
    ]
    sweep.run(sweep.start(to_hidden, to_cell), calls, (to_first_hidden, to_first_cell), to_gates, gates)


@lowers(GRUSequence)
def gru(
    work: Work, op: GRUSequence, projected: View, hidden: View, weight: View, bias: View | None, mask: View | None
) -> None:
    outputs, last, hiddens, gates = (work.result() for _ in range(4))
    sweep = _Sweep(work, gates, backwards=op.reverse, products=3)
    recalled = scratch((sweep.samples.extent, projected.shape[2]), gates.dtype)

    targets = [sweep.hidden, sweep.now(outputs), sweep.now(hiddens), *quarters(sweep.now(gates))]
    sources = [sweep.live(mask), sweep.hidden, *each_gate(sweep.now(projected), 3), *each_gate(recalled, 3)]
    sources += each_gate(bias.insert(0), 3) if bias else []
    panels = Panels(work, work.plain(weight).transposed, sweep.samples.size)
    step = call_of(assignments(targets, partial(gru_step, bool(mask)), *sources))
    sweep.run(sweep.start(hidden), [*panels.products(sweep.hidden, recalled), step], [last], gates, projected)


@lowers(GRUSequenceGrad)
def gru_grad(
    work: Work, op: GRUSequenceGrad, to_outputs: View | None, to_hidden: View | None, weight: View, mask: View | None,
    hiddens: View, gates: View,
) -> None:  # fmt: skip
    require(all(grad is None or grad.dtype == gates.dtype for grad in (to_outputs, to_hidden)))
    to_projected, to_recalled, to_first = (work.result() for _ in range(3))
    sweep = _Sweep(work, gates, backwards=not op.reverse, products=3)

    targets = [sweep.hidden, *each_gate(sweep.now(to_projected), 3), *each_gate(sweep.now(to_recalled), 3)]
    sources = [sweep.live(mask), sweep.hidden, scalar(0) if to_outputs is None else sweep.now(to_outputs)]
    sources += [sweep.now(hiddens), *quarters(sweep.now(gates))]
    panels = Panels(work, work.plain(weight), sweep.samples.size)
    step = call_of(assignments(targets, partial(gru_step_back, bool(mask)), *sources))
    products = panels.products(sweep.now(to_recalled), sweep.hidden, dynamic(1))
    sweep.run(sweep.start(to_hidden), [step, *products], [to_first], to_projected, gates)
