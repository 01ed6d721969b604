"""Models that go along a batch of sequences step by step: conditional random fields, peephole LSTMs and beam search."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.ops.composites.segments import sequence_mask

Activation = Callable[[Any], Any]
UNLIKELY = -1e9  # a log-probability that is never chosen, and that sums don't turn into NaN


class Transitions(NamedTuple):
    """The scores of starting and of ending with each tag, and of going from a row's tag to a column's."""

    first: BaseTensor
    last: BaseTensor
    between: BaseTensor


def crf_loss(scores: TensorT, tags: BaseTensor, lengths: BaseTensor, transitions: Transitions) -> TensorT:
    """Minus the log-likelihood of each sequence's tags in a linear chain. `scores` is (sequences, steps, tags)."""
    first, last, between = transitions
    live = sequence_mask(lengths, ops.shape(scores)[1])
    steps, going = ops.unstack(scores, axis=1), ops.unstack(ops.expand_dims(live, -1), axis=1)
    reached = ops.add(steps[0], first)
    for step, goes in zip(steps[1:], going[1:], strict=True):
        onward = ops.logsumexp(ops.add(ops.expand_dims(reached, -1), between), axis=1)
        reached = ops.where(goes, ops.add(onward, step), reached)
    tags = ops.where(live, tags, 0)
    emitted = ops.squeeze(ops.take_along_axis(scores, ops.expand_dims(tags, -1), axis=2), 2)
    moved = ops.gather(between, [ops.slice_axis(tags, 1, None, -1), ops.slice_axis(tags, 1, 1, None)])
    final = ops.take_along_axis(tags, ops.expand_dims(ops.maximum(ops.subtract(lengths, 1), 0), 1), axis=1)
    path = ops.add(
        ops.add(ops.gather(first, [ops.select(tags, 1, 0)]), ops.gather(last, [ops.squeeze(final, 1)])),
        ops.add(
            ops.sum(ops.where(live, emitted, 0), axis=1),
            ops.sum(ops.where(ops.slice_axis(live, 1, 1, None), moved, 0), axis=1),
        ),
    )
    loss = ops.subtract(ops.logsumexp(ops.add(reached, last), axis=1), path)
    return ops.where(ops.greater(lengths, 0), loss, 0)


def viterbi(scores: TensorT, lengths: BaseTensor, transitions: Transitions) -> TensorT:
    """The likeliest tags of each sequence, and 0 past its end."""
    first, last, between = transitions
    live = sequence_mask(lengths, ops.shape(scores)[1])
    steps, going = ops.unstack(scores, axis=1), ops.unstack(ops.expand_dims(live, -1), axis=1)
    best, origins = ops.add(steps[0], first), []
    for step, goes in zip(steps[1:], going[1:], strict=True):
        options = ops.add(ops.expand_dims(best, -1), between)
        origins.append(ops.where(goes, ops.argmax(options, axis=1), ops.arange(ops.shape(step)[1])))
        best = ops.where(goes, ops.add(ops.max(options, axis=1), step), best)
    path = [ops.argmax(ops.add(best, last), axis=1, keepdims=True)]
    for origin in reversed(origins):
        path.append(ops.take_along_axis(origin, path[-1], axis=1))
    return ops.where(live, ops.concat(path[::-1], axis=1), 0)


def peephole_lstm(
    projected: TensorT,
    state: tuple[Any, Any],
    weight: BaseTensor,
    peepholes: Sequence[BaseTensor] | None,
    activations: tuple[Activation, Activation, Activation],
) -> tuple[TensorT, TensorT]:
    """The hidden and cell states of every step, for `projected` of shape (sequences, steps, 4 hidden).

    `weight` is (hidden, 4 hidden), in the order candidate, input, forget, output. The three gates also see the cell,
    times their `peepholes`. The `activations` are those of the gates, the candidate and the cell.
    """
    (hidden, cell), (gate, squash_candidate, squash_cell) = state, activations
    width, hiddens, cells = ops.shape(weight)[0], [], []

    def opened(total: BaseTensor, place: int) -> BaseTensor:
        return gate(total if peepholes is None else total + cell * peepholes[place])

    for step in ops.unstack(projected, axis=1):
        candidate, admit, forget, emit = ops.split(ops.add(step, ops.matmul(hidden, weight)), [width] * 4, axis=-1)
        cell = squash_candidate(candidate) * opened(admit, 0) + cell * opened(forget, 1)
        hidden = opened(emit, 2) * squash_cell(cell)
        hiddens.append(hidden)
        cells.append(cell)
    return ops.stack(hiddens, axis=1), ops.stack(cells, axis=1)


def beam_step(logits: BaseTensor, scores: BaseTensor, finished: BaseTensor, end: int) -> tuple[Any, Any, Any]:
    """The best continuations' scores, the beams that they continue, and their tokens, each (batch, beams).

    `logits` is (batch, beams, tokens). A finished beam goes on with `end`, at no cost.
    """
    batch, beams, count = ops.shape(logits)
    ending = ops.astype(ops.where(ops.equal(ops.arange(count), end), 0.0, UNLIKELY), ops.dtype(logits))
    gains = ops.where(ops.expand_dims(finished, -1), ending, ops.log_softmax(logits, axis=-1))
    best, places = ops.top_k(ops.reshape(ops.add(gains, ops.expand_dims(scores, -1)), (batch, -1)), beams)
    return best, ops.floor_divide(places, count), ops.remainder(places, count)


def traced_back(tokens: TensorT, parents: BaseTensor) -> TensorT:
    """The whole sequences of the last step's beams, from each step's tokens and parents: (steps, batch, beams)."""
    shape = ops.shape(tokens)
    beams: BaseTensor = ops.broadcast_to(ops.arange(shape[2], dtype=dtypes.int64), shape[1:])
    steps = []
    for token, parent in reversed(list(zip(ops.unstack(tokens), ops.unstack(parents), strict=True))):
        steps.append(ops.take_along_axis(token, beams, axis=1))
        beams = ops.take_along_axis(parent, beams, axis=1)
    return ops.stack(steps[::-1])
