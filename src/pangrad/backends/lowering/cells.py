"""One step of an LSTM, and of its gradient, on single elements. `live` counts only if the sequence is `masked`."""

from __future__ import annotations

from typing import Any

from pangrad.backends.views import View
from pangrad.core import dtypes
from pangrad.ops.expr import Expr, cast, sigmoid, tanh, where


def quarters(gates: View) -> list[View]:
    return [gates.split(1, 4).select(1, gate) for gate in range(4)]


def _unless_skipped(live: Expr, masked: bool, new: Expr, old: Any) -> Expr:
    return where(cast(live, dtypes.bool), new, old) if masked else new


def lstm_step(masked: bool, live: Expr, hidden: Expr, cell: Expr, *terms: Expr) -> tuple[Expr, ...]:
    """From two terms of each gate: the new states, the output, the old states and the activated gates."""
    sums = [a + b for a, b in zip(terms[:4], terms[4:], strict=True)]
    admit, forget, candidate, emit = sigmoid(sums[0]), sigmoid(sums[1]), tanh(sums[2]), sigmoid(sums[3])
    new_cell = forget * cell + admit * candidate
    new_hidden = _unless_skipped(live, masked, emit * tanh(new_cell), hidden)
    new_cell = _unless_skipped(live, masked, new_cell, cell)
    return new_hidden, new_cell, new_hidden, hidden, cell, admit, forget, candidate, emit


def lstm_step_back(
    masked: bool, live: Expr, to_hidden: Expr, to_cell: Expr, to_output: Expr, cell: Expr, *gates: Expr
) -> tuple[Expr, ...]:
    """The gradients of the old states and of the gates. The gates' share is still to be added to the first."""
    admit, forget, candidate, emit = gates
    to_hidden = to_hidden + cast(to_output, cell.dtype)
    squashed = tanh(forget * cell + admit * candidate)
    inner = to_cell + to_hidden * emit * (1 - squashed * squashed)
    changes = (
        (cast(0, cell.dtype), to_hidden),
        (inner * forget, to_cell),
        (inner * candidate * admit * (1 - admit), 0),
        (inner * cell * forget * (1 - forget), 0),
        (inner * admit * (1 - candidate * candidate), 0),
        (to_hidden * squashed * emit * (1 - emit), 0),
    )
    return tuple(_unless_skipped(live, masked, new, old) for new, old in changes)
