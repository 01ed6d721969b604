"""Connectionist temporal classification: the loss of a label sequence, over all its alignments with the input."""

from __future__ import annotations

import numpy as np

from pangrad import ops
from pangrad.core.dispatch import apply
from pangrad.core.errors import ShapeError, UnsupportedError
from pangrad.core.host import namespace
from pangrad.core.primitive import OUTPUT, Primitive, primitive
from pangrad.core.spec import Spec
from pangrad.core.state import state
from pangrad.core.tape import Call
from pangrad.core.tensor import BaseTensor, Operand, TensorT
from pangrad.ops.gathering import check_range

_STATES_AT_A_TIME = 1024
_NEGLIGIBLE = -100.0  # as the logarithm of a share beside 1; underflow would be slow


def too_few_labels(length: int) -> ShapeError:
    return ShapeError(f"A sequence's length is given as {length}, but it doesn't have that many labels.")


def _arrivals(emitted: np.ndarray, states: np.ndarray) -> np.ndarray:
    """For each time, sequence and state, the log-probability of reaching it, before that time's own emission."""
    may_skip = states[:, 2:] != states[:, :-2]  # a blank can be skipped, but not between equal labels
    xp, toll = namespace(emitted), np.where(may_skip, 0.0, -np.inf)
    arrivals, ways = xp.full(emitted.shape, -np.inf), xp.full((3, *states.shape), -np.inf)
    arrivals[0, :, :2] = 0
    staying, stepping, skipping = ways[0], ways[1, :, 1:], ways[2, :, 2:]
    for time in range(1, len(emitted)):  # exp and log are vectorized, unlike logaddexp
        xp.add(arrivals[time - 1], emitted[time - 1], out=staying)
        stepping[...] = staying[:, :-1]
        xp.add(staying[:, :-2], toll, out=skipping)
        peak = ways.max(0)
        shares = np.exp(np.fmax(ways - peak, _NEGLIGIBLE))
        xp.add(np.log(shares.sum(0)), peak, out=arrivals[time])
    return arrivals


@primitive
class ConnectionistLoss(Primitive):
    """Each sequence's loss, and its derivative by the log-probabilities, which is zero if nothing aligns."""

    blank: int
    reads = ((OUTPUT - 1,),)
    may_fail = True

    def infer(self, scores: Spec, labels: Spec, times: Spec, lengths: Spec) -> tuple[Spec, Spec]:
        if scores.rank != 3 or labels.rank not in (1, 2) or not times.shape == lengths.shape == scores.shape[1:2]:
            raise ShapeError(
                "CTC expects log-probabilities (time, batch, classes) and two lengths for each sequence, "
                f"but got {scores.shape}, {times.shape} and {lengths.shape}."
            )
        return scores.like(times.shape), scores.like(scores.shape)

    def reference(
        self, scores: np.ndarray, labels: np.ndarray, times: np.ndarray, lengths: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        xp = self.xp
        check_range("Input length", times, 0, len(scores) + 1)
        states = self._states(labels, lengths)
        check_range("Label", states, 0, scores.shape[2])
        losses, slopes = xp.where(lengths > 0, np.inf, 0.0), xp.zeros(scores.shape)
        # A GPU takes all sequences at once, padded. The CPU takes a few, which stay in its cache.
        few = max(_STATES_AT_A_TIME // states.shape[1], 1)
        parts = [slice(first, first + few) for first in range(0, len(times), few)] if xp is np else [slice(None)]
        for part in parts if scores.size else ():
            time, width = int(times[part].max()), 2 * int(lengths[part].max()) + 1
            if time:
                given = scores[:time, part], states[part, :width], times[part], lengths[part]
                losses[part] = xp.where(times[part] > 0, self._align(*given, slopes[:time, part]), losses[part])
        return losses, slopes

    def _states(self, labels: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """Each sequence's labels, with blanks between and after them."""
        xp, count = self.xp, len(lengths)
        if labels.ndim == 1:
            starts = lengths.cumsum() - lengths
            room = xp.maximum(len(labels) - starts, 0)
        elif len(labels) == count:
            starts, room = xp.arange(count) * labels.shape[1], xp.full(count, labels.shape[1])
        else:
            raise ShapeError(f"{count} sequences need as many rows of labels, not shape {labels.shape}.")
        if (unfit := (lengths < 0) | (lengths > room)).any():
            raise too_few_labels(int(lengths[unfit.argmax()]))
        steps = xp.arange(int(lengths.max()) if count else 0)
        states, given = xp.full((count, 2 * len(steps) + 1), self.blank), steps < lengths[:, None]
        states[:, 1::2] = xp.where(given, labels.ravel()[(starts[:, None] + steps) * given], self.blank)
        return states

    def _align(
        self, scores: np.ndarray, states: np.ndarray, times: np.ndarray, lengths: np.ndarray, slopes: np.ndarray
    ) -> np.ndarray:
        """The sequences' losses. Their derivatives are added to `slopes`."""
        xp, count = self.xp, len(states)
        moments, rows = xp.arange(len(scores))[:, None, None], xp.arange(count)[:, None]
        # Where each time and state lies if its sequence is read backwards; negative in the padding.
        back, across = times[:, None] - 1 - moments, 2 * lengths[:, None] - xp.arange(states.shape[1])

        def unpadded(x: np.ndarray) -> np.ndarray:
            return xp.where((back >= 0) & (across >= 0), x, -np.inf) if count > 1 else x

        def mirrored(x: np.ndarray) -> np.ndarray:
            return x[back, rows, across] if count > 1 else x[::-1, :, ::-1]

        emitted = unpadded(scores[:, rows, states].astype(np.float64))
        both_ways = xp.concatenate([emitted, mirrored(emitted)], 1), xp.concatenate([states, states[rows, across]])
        both = _arrivals(*both_ways)
        through = unpadded(both[:, :count] + emitted + mirrored(both[:, count:]))
        losses = -(xp.logaddexp(through[0, :, 0], through[0, :, 1]) if states.shape[1] > 1 else through[0, :, 0])
        shares = xp.where(losses[:, None] == np.inf, 0, xp.exp(through + losses[:, None]))
        if xp is np:  # where this is the quicker; on a GPU it would wait for the largest place
            places = (moments * count + rows) * slopes.shape[2] + states
            slopes -= np.bincount(places.ravel(), shares.ravel(), slopes.size).reshape(slopes.shape)
        else:
            xp.add.at(slopes, (slice(None), rows, states), -shares)
        return losses

    def vjp(self, call: Call, grad: BaseTensor) -> tuple[BaseTensor]:
        if state.grad_enabled:
            raise UnsupportedError("The CTC loss has no second derivative; leave out create_graph.")
        return (call.output(1) * ops.expand_dims(grad, 1),)


def ctc_loss(scores: TensorT, labels: BaseTensor, times: Operand, lengths: Operand, *, blank: int = 0) -> TensorT:
    """Log-probabilities (time, batch, classes), and labels that are padded rows or joined end to end -> (batch,)."""
    device = ops.device(scores)
    labels, times, lengths = (ops.asarray(x, dtype="int64", device=device) for x in (labels, times, lengths))
    times, lengths = ops.reshape(times, -1), ops.reshape(lengths, -1)
    return apply(ConnectionistLoss, (scores, labels, times, lengths), (blank,))[0]
