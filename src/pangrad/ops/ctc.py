"""Connectionist temporal classification: the loss of a label sequence, over all its alignments with the input."""

from __future__ import annotations

from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core.dispatch import apply
from pangrad.core.errors import ShapeError, UnsupportedError
from pangrad.core.primitive import OUTPUT, Primitive, primitive
from pangrad.core.spec import Spec
from pangrad.core.state import state
from pangrad.core.tape import Call
from pangrad.core.tensor import BaseTensor
from pangrad.ops.gathering import check_range


def _arrivals(emitted: np.ndarray, states: np.ndarray) -> np.ndarray:
    """For each time and state, the log-probability of reaching it, before that time's own emission."""
    may_skip = states[2:] != states[:-2]  # a blank can be skipped, but not between equal labels
    arrivals = np.full(emitted.shape, -np.inf)
    arrivals[0, :2] = 0
    for time in range(1, len(emitted)):
        last, now = arrivals[time - 1] + emitted[time - 1], arrivals[time]
        now[:] = last
        now[1:] = np.logaddexp(now[1:], last[:-1])
        now[2:] = np.logaddexp(now[2:], np.where(may_skip, last[:-2], -np.inf))
    return arrivals


@primitive
class ConnectionistLoss(Primitive):
    """Each sequence's loss, and its derivative by the log-probabilities, which is zero if nothing aligns."""

    blank: int
    reads = ((OUTPUT - 1,),)

    def infer(self, scores: Spec, labels: Spec, times: Spec, lengths: Spec) -> tuple[Spec, Spec]:
        if scores.rank != 3 or labels.rank not in (1, 2) or not times.shape == lengths.shape == scores.shape[1:2]:
            raise ShapeError(
                "CTC expects log-probabilities (time, batch, classes) and two lengths for each sequence, "
                f"but got {scores.shape}, {times.shape} and {lengths.shape}."
            )
        return scores.like(times.shape), scores.like(scores.shape)

    def reference(self, scores: np.ndarray, labels: np.ndarray, times: np.ndarray, lengths: np.ndarray) -> Any:
        check_range("Input length", times, 0, len(scores) + 1)
        rows = labels if labels.ndim == 2 else np.split(labels, np.cumsum(lengths)[:-1])
        losses, slopes = np.where(lengths > 0, np.inf, 0.0), np.zeros(scores.shape)
        for index, (row, time, length) in enumerate(zip(rows, times, lengths, strict=True)):
            if not 0 <= length <= len(row):
                raise ShapeError(f"Sequence {index} has {len(row)} labels, but its length is given as {length}.")
            states = np.full(2 * length + 1, self.blank)
            states[1::2] = row[:length]
            check_range("Label", states, 0, scores.shape[2])
            if time:
                emitted = scores[:time, index, states].astype(np.float64)
                through = _arrivals(emitted, states) + emitted + np.flip(_arrivals(np.flip(emitted), states[::-1]))
                losses[index] = -np.logaddexp.reduce(through[0])
                if losses[index] != np.inf:
                    np.subtract.at(slopes[:time, index].T, states, np.exp(through + losses[index]).T)
        return losses, slopes

    def vjp(self, call: Call, grad: BaseTensor) -> tuple[BaseTensor]:
        if state.grad_enabled:
            raise UnsupportedError("The CTC loss has no second derivative; leave out create_graph.")
        return (call.output(1) * ops.expand_dims(grad, 1),)


def ctc_loss(scores: BaseTensor, labels: BaseTensor, times: Any, lengths: Any, *, blank: int = 0) -> Any:
    """Log-probabilities (time, batch, classes), and labels that are padded rows or joined end to end -> (batch,)."""
    times, lengths = (ops.reshape(ops.asarray(x, dtype="int64"), -1) for x in (times, lengths))
    return apply(ConnectionistLoss, (scores, labels, times, lengths), (blank,))[0]
