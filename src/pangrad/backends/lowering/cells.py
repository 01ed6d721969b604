"""One step of an LSTM or a GRU, and of its gradient, on single elements. `live` counts only if it is `masked`."""

from __future__ import annotations

from typing import Any

from pangrad.backends.views import View
from pangrad.core import dtypes
from pangrad.ops.expr import Expr, cast, sigmoid, tanh, where


def each_gate(gates: View, count: int) -> list[View]:
    return [gates.split(1, count).select(1, gate) for gate in range(count)]


def quarters(gates: View) -> list[View]:
    return each_gate(gates, 4)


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


def gru_step(masked: bool, live: Expr, hidden: Expr, *terms: Expr) -> tuple[Expr, ...]:
    """From each gate's input, product and perhaps bias: the new state, the output, the old state, and what is saved."""
    given, products, biases = terms[:3], terms[3:6], terms[6:]
    recalled = [a + b for a, b in zip(products, biases, strict=True)] if biases else products
    reset, keep = sigmoid(given[0] + recalled[0]), sigmoid(given[1] + recalled[1])
    candidate = tanh(given[2] + reset * recalled[2])
    new = _unless_skipped(live, masked, candidate + keep * (hidden - candidate), hidden)
    return new, new, hidden, reset, keep, candidate, recalled[2]


def gru_step_back(
    masked: bool, live: Expr, to_hidden: Expr, to_output: Expr, hidden: Expr, *saved: Expr
) -> tuple[Expr, ...]:
    """The gradients of the old state, the gates' inputs and their products, whose share the first still lacks."""
    reset, keep, candidate, recalled = saved
    to_hidden = to_hidden + cast(to_output, hidden.dtype)
    to_new = to_hidden * (1 - keep) * (1 - candidate * candidate)
    shared = (to_new * recalled * reset * (1 - reset), to_hidden * (hidden - candidate) * keep * (1 - keep))
    gates = (_unless_skipped(live, masked, grad, 0) for grad in (*shared, to_new, *shared, to_new * reset))
    return _unless_skipped(live, masked, to_hidden * keep, to_hidden), *gates
