"""LSTM over a whole sequence. Samples are independent, so each chunk takes some through all of time."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

from pangrad.backends.cpu.lowering.products import Panels
from pangrad.backends.cpu.lowering.work import Work, lowers
from pangrad.backends.cpu.regions import Call, Region, dynamic, even_blocks
from pangrad.backends.cpu.scheduling import call_of
from pangrad.backends.cpu.tiling import cycles_of
from pangrad.backends.lowering.cells import lstm_step, lstm_step_back, quarters
from pangrad.backends.lowering.work import require, scalar
from pangrad.backends.maps import assignments, copying, filling
from pangrad.backends.views import Blocks, View, scratch
from pangrad.ops.recurrent import LSTMSequence, LSTMSequenceGrad

_SAMPLES_PER_CHUNK = 32


class _Sweep:
    def __init__(self, work: Work, gates: View, *, backwards: bool) -> None:
        self.work, self.gates, self.backwards = work, gates, backwards
        length, batch, width = gates.shape
        self.times = Blocks(length)
        self.samples = even_blocks(batch, max(batch // _SAMPLES_PER_CHUNK, 1 + (batch >= 8)))
        self.hidden, self.cell = (scratch((self.samples.extent, width // 4), gates.dtype) for _ in range(2))

    def own(self, state: View) -> View:
        return self.work.plain(state).part(0, self.samples)

    def now(self, sequence: View) -> View:
        if self.backwards:
            sequence = self.work.plain(sequence).narrow(0, self.times.total - 1, self.times.total, -1)
        return self.work.plain(sequence).select(0, self.times).part(0, self.samples)

    def live(self, mask: View | None) -> View:
        return scalar(1) if mask is None else self.now(mask).insert(1)

    def start(self, hidden: View | None, cell: View | None) -> list[Call]:
        pairs = ((self.hidden, hidden), (self.cell, cell))
        return [
            call_of(filling(state, 0) if first is None else copying(state, self.own(first))) for state, first in pairs
        ]

    def run(
        self, before: Sequence[Call], calls: Sequence[Call], hidden: View, cell: View, new: View, old: View
    ) -> None:
        """The steps read each element of `old` just before they write that of `new`."""
        after = [call_of(copying(self.own(hidden), self.hidden)), call_of(copying(self.own(cell), self.cell))]
        pairs: Any = [(new.buffer, old.buffer)] if new[1:] == old[1:] else []
        count = self.gates.size * self.hidden.shape[1]
        cycles = cycles_of(count, self.gates.dtype) + 2 * self.gates.size
        self.work.add(Region(calls, cycles, [self.samples], self.times, before, after, flops=2 * count, in_place=pairs))


@lowers(LSTMSequence)
def lstm(work: Work, op: LSTMSequence, projected: View, hidden: View, cell: View, weight: View, mask: Any) -> None:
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
    sweep.run(sweep.start(hidden, cell), calls, last_hidden, last_cell, gates, projected)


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
    sweep.run(sweep.start(to_hidden, to_cell), calls, to_first_hidden, to_first_cell, to_gates, gates)
