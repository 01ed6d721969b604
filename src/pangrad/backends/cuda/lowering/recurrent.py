"""LSTM over a whole sequence: a product and a map for each step."""

from __future__ import annotations

from functools import partial

from pangrad.backends.cuda.lowering.products import multiply
from pangrad.backends.cuda.lowering.work import Work, lowers
from pangrad.backends.lowering.cells import lstm_step, lstm_step_back, quarters
from pangrad.backends.lowering.work import scalar
from pangrad.backends.maps import assignments
from pangrad.backends.views import View, temporary
from pangrad.ops.recurrent import LSTMSequence, LSTMSequenceGrad


def _live(mask: View | None, time: int) -> View:
    return scalar(1) if mask is None else mask.select(0, time).insert(1)


def _started(work: Work, first: View | None, like: View) -> View:
    """A state in the arena, where a graph can hold its address."""
    state = temporary(like.shape, like.dtype)
    return work.assign(state, lambda: 0) if first is None else work.copy(state, first)


@lowers(LSTMSequence)
def lstm(
    work: Work, op: LSTMSequence, projected: View, hidden: View, cell: View, weight: View, mask: View | None
) -> None:
    outputs, last_hidden, last_cell, hiddens, cells, gates = (work.result() for _ in range(6))
    hidden, cell, weight = _started(work, hidden, hidden), _started(work, cell, cell), work.contiguous(weight)
    for time in op.times(projected.shape[0]):
        recalled = multiply(work, hidden, weight.transposed, temporary(gates.shape[1:], gates.dtype))
        kept = [*(x.select(0, time) for x in (outputs, hiddens, cells)), *quarters(gates.select(0, time))]
        sources = [_live(mask, time), hidden, cell, *quarters(projected.select(0, time)), *quarters(recalled)]
        work.add(assignments([hidden, cell, *kept], partial(lstm_step, bool(mask)), *sources))
    work.copy(last_hidden, hidden)
    work.copy(last_cell, cell)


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
    to_gates, to_first_hidden, to_first_cell = (work.result() for _ in range(3))
    states = [_started(work, grad, to_first_cell) for grad in (to_hidden, to_cell)]
    weight = work.contiguous(weight)
    for time in reversed(op.times(gates.shape[0])):
        sources = [_live(mask, time), *states, scalar(0) if to_outputs is None else to_outputs.select(0, time)]
        sources += [cells.select(0, time), *quarters(gates.select(0, time))]
        now = to_gates.select(0, time)
        work.add(assignments([*states, *quarters(now)], partial(lstm_step_back, bool(mask)), *sources))
        multiply(work, now, weight, states[0], accumulate=True)
    work.copy(to_first_hidden, states[0])
    work.copy(to_first_cell, states[1])
