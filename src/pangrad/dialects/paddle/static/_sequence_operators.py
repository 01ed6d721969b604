"""Operators on sequences whose rows lie one after another. Each is first given their lengths."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from pangrad import ops
from pangrad.core.errors import ShapeError
from pangrad.dialects.paddle._arguments import Operand, chosen
from pangrad.dialects.paddle._tensor import Tensor, own, to_tensor
from pangrad.dialects.paddle.static._operators import operator
from pangrad.dialects.paddle.static._scopes import Lengths
from pangrad.ops.composites import chains, segments

ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "sigmoid": ops.sigmoid, "tanh": ops.tanh, "relu": ops.relu, "identity": lambda x: x,
}  # fmt: skip


class Rows:
    """Where the rows of the innermost sequences lie, and would lie in a padded batch."""

    def __init__(self, lengths: Lengths, x: Tensor | None = None) -> None:
        self.lengths = counts = lengths[-1]
        if x is not None and counts.sum() != x.shape[0]:
            raise ShapeError(f"Sequences of {counts.sum()} rows in all can't be a tensor of shape {x.shape}.")
        self.starts = np.cumsum(counts) - counts
        self.owners = np.repeat(np.arange(len(counts)), counts)
        self.places = np.arange(len(self.owners)) - self.starts[self.owners]
        self.mirrored = (self.starts + counts - 1)[self.owners] - self.places

    def padded(self, x: Tensor, fill: Operand = 0, longest: int | None = None) -> Tensor:
        steps = np.arange(max(self.lengths.max(initial=1), 1) if longest is None else longest)
        return picked(x, self.starts[:, None] + steps, steps < self.lengths[:, None], fill)

    def packed(self, padded: Tensor) -> Tensor:
        return picked(ops.flatten(padded, 0, 1), self.owners * padded.shape[1] + self.places)

    def reversed(self, x: Tensor, reverse: bool = True) -> Tensor:
        return picked(x, self.mirrored) if reverse else x


def picked(x: Tensor, rows: np.ndarray, valid: np.ndarray | None = None, fill: Operand = 0) -> Tensor:
    if valid is None or valid.all():
        return ops.gather(x, [to_tensor(rows)])
    taken = ops.gather(x, [to_tensor(np.where(valid, rows, 0))])
    return ops.where(to_tensor(valid.reshape(*valid.shape, *[1] * (x.ndim - 1))), taken, fill)


@operator((), "lod_reset", ("X", "Y"), lengths_from=1)
def with_lengths_of(lengths: Lengths, x: Tensor, _other: Tensor) -> Tensor:
    Rows(lengths, x)
    return x


@operator((), "sequence_pool", spare=("MaxIndex",), lengths_from=0, ends_sequences=True)
def pool(lengths: Lengths, x: Tensor, *, pooltype: str, pad_value: float = 0.0) -> Tensor:
    rows = Rows(lengths, x)
    counts = rows.lengths.reshape(-1, *[1] * (x.ndim - 1))
    if pooltype in ("FIRST", "LAST"):
        return picked(x, rows.starts + (rows.lengths - 1) * (pooltype == "LAST"), rows.lengths > 0, pad_value)
    if pooltype == "MAX":
        best = ops.argmax(rows.padded(ops.detach(x), -np.inf), axis=1)
        pooled = ops.take_along_axis(
            x, best + to_tensor(np.where(counts, rows.starts.reshape(counts.shape), 0)), axis=0
        )
    else:
        power = chosen("pool_type", pooltype, {"SUM": 0.0, "SQRT": 0.5, "AVERAGE": 1.0})
        pooled = segments.segment_reduce(x, to_tensor(rows.owners), len(counts))
        pooled = pooled / to_tensor(np.maximum(counts, 1) ** power, x.dtype) if power else pooled
    return pooled if counts.all() else ops.where(to_tensor(counts > 0), pooled, pad_value)


@operator((), "sequence_conv", ("X", "Filter"), lengths_from=0)
def convolve(lengths: Lengths, x: Tensor, weight: Tensor, *, contextLength: int, contextStart: int) -> Tensor:
    rows, shifts = Rows(lengths, x), np.arange(contextLength) + contextStart
    places = rows.places[:, None] + shifts
    inside = (places >= 0) & (places < rows.lengths[rows.owners, None])
    return ops.matmul(ops.flatten(picked(x, rows.starts[rows.owners, None] + places, inside), 1, -1), weight)


@operator((), "sequence_softmax", lengths_from=0)
def softmax(lengths: Lengths, x: Tensor) -> Tensor:
    rows = Rows(lengths, x)
    return rows.packed(ops.softmax(rows.padded(x, -1e30), axis=1))


@operator((), "sequence_reverse", outputs=("Y",), lengths_from=0)
def reverse(lengths: Lengths, x: Tensor) -> Tensor:
    return Rows(lengths, x).reversed(x)


@operator((), "sequence_expand_as", ("X", "Y"), lengths_from=1)
def expand_as(lengths: Lengths, x: Tensor, _other: Tensor) -> Tensor:
    if len(lengths[-1]) != x.shape[0]:
        raise ShapeError(f"{len(lengths[-1])} sequences need as many rows to repeat, not {x.shape[0]}.")
    return picked(x, Rows(lengths).owners)


def _first_state(given: Tensor | None, rows: Rows, weight: Tensor) -> Tensor:
    return own(ops.zeros((len(rows.lengths), weight.shape[0]), dtype=ops.dtype(weight))) if given is None else given


@operator(
    (), "lstm", ("Input", "Weight", "Bias", "H0", "C0"), ("Hidden", "Cell"), spare=("BatchGate", "BatchCellPreAct"),
    lengths_from=0,
)  # fmt: skip
def lstm(
    lengths: Lengths, x: Tensor, weight: Tensor, bias: Tensor, hidden: Tensor | None, cell: Tensor | None, *,
    use_peepholes: bool, is_reverse: bool, gate_activation: str, cell_activation: str, candidate_activation: str,
) -> list[Tensor]:  # fmt: skip
    rows, width = Rows(lengths, x), weight.shape[0]
    bias, *peepholes = ops.split(ops.flatten(bias), [4 * width, *[width] * (3 * use_peepholes)])
    gate, candidate, squash = (
        chosen("activation", name, ACTIVATIONS) for name in (gate_activation, candidate_activation, cell_activation)
    )
    state = _first_state(hidden, rows, weight), _first_state(cell, rows, weight)
    projected = rows.padded(rows.reversed(x + bias, is_reverse))
    states = chains.peephole_lstm(projected, state, weight, peepholes or None, (gate, candidate, squash))
    return [rows.reversed(rows.packed(part), is_reverse) for part in states]


def gru_steps(
    projected: Tensor, hidden: Tensor, weight: Tensor, gate: str, candidate: str, origin_mode: bool
) -> Tensor:
    """The states, for (steps, batch, 3 hidden). In memory, `weight` is the two gates' matrix, then the candidate's.

    Without `origin_mode` the update gate weighs the candidate, and not the old state.
    """
    width = weight.shape[0]
    gates, new = ops.split(ops.flatten(weight), [2 * width * width, width * width])
    weight = ops.concat([ops.reshape(gates, (width, -1)), ops.reshape(new, (width, width))], axis=1)
    if not origin_mode:
        chosen("gate_activation, without origin_mode,", gate, {"sigmoid": None})
        signs = to_tensor(np.repeat([-1, 1, 1], width), weight.dtype)  # since 1 - sigmoid(x) is sigmoid(-x)
        projected, weight = projected * signs, weight * signs
    return ops.gru(
        projected, (hidden,), weight.T, gate_order="zrn", reset_after=False,
        activation=chosen("activation", candidate, ACTIVATIONS),
        gate_activation=chosen("activation", gate, ACTIVATIONS),
    )[0]  # fmt: skip


@operator(
    (), "gru", ("Input", "Weight", "Bias", "H0"), ("Hidden",),
    spare=("BatchGate", "BatchResetHiddenPrev", "BatchHidden"), lengths_from=0,
)  # fmt: skip
def gru(
    lengths: Lengths, x: Tensor, weight: Tensor, bias: Tensor | None, hidden: Tensor | None, *, is_reverse: bool,
    gate_activation: str, activation: str, origin_mode: bool = False,
) -> Tensor:  # fmt: skip
    rows = Rows(lengths, x)
    projected = ops.swapaxes(rows.padded(rows.reversed(x if bias is None else x + bias, is_reverse)), 0, 1)
    states = gru_steps(projected, _first_state(hidden, rows, weight), weight, gate_activation, activation, origin_mode)
    return rows.reversed(rows.packed(ops.swapaxes(states, 0, 1)), is_reverse)


def transitions(table: Tensor) -> chains.Transitions:
    return chains.Transitions(table[0], table[1], table[2:])


@operator((), "crf_decoding", ("Emission", "Transition"), ("ViterbiPath",), lengths_from=0)
def decode(lengths: Lengths, scores: Tensor, table: Tensor) -> Tensor:
    rows = Rows(lengths, scores)
    best = chains.viterbi(rows.padded(scores), to_tensor(rows.lengths), transitions(table))
    return ops.expand_dims(rows.packed(best), 1)
