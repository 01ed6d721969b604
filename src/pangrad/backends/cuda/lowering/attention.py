"""Attention, as products and maps. Scores are float32 at least, and exist for a bounded number of heads at a time."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

from pangrad.backends.cuda.lowering.products import multiply
from pangrad.backends.cuda.lowering.work import Work, lowers
from pangrad.backends.lowering.scores import masked_score, normalized, power
from pangrad.backends.lowering.work import positions
from pangrad.backends.views import View, temporary
from pangrad.core.dtypes import working
from pangrad.ops.attention import Attending, Attention, AttentionGrad
from pangrad.ops.expr import cast

_MOST_SCORES = 1 << 26


def _in_parts(query: View, key: View, mask: View | None, *others: View) -> Iterator[list[Any]]:
    """The tensors for some samples at a time, or for some heads of one."""
    (batch, heads), each = query.shape[:2], query.shape[2] * key.shape[2]
    mask = mask and mask.broadcast((*query.shape[:3], key.shape[2]))
    heads_at_once = max(1, min(heads, _MOST_SCORES // each))
    samples_at_once = max(1, _MOST_SCORES // (each * heads))
    for sample in range(0, batch, samples_at_once):
        for head in range(0, heads, heads_at_once):
            counts = min(samples_at_once, batch - sample), min(heads_at_once, heads - head)
            yield [x and x.narrow(0, sample, counts[0]).narrow(1, head, counts[1]) for x in (query, key, mask, *others)]


def _scores(work: Work, a: View, b: View) -> View:
    return multiply(work, a, b.transposed, temporary((*a.shape[:3], b.shape[2]), working(a.dtype)))


def _weights(work: Work, op: Attending, query: View, key: View, mask: View | None) -> View:
    scores = _scores(work, query, key)
    sources = [scores, positions(scores.shape[2:], (-1, 1)), *([mask] if mask else [])]
    masked = work.assign(temporary(scores.shape, scores.dtype), partial(masked_score, op), *sources)
    (peak,) = work.reduce("maximum", [3], lambda x: x, masked)
    (total,) = work.reduce("add", [3], power, masked, peak)
    weights = temporary(scores.shape, query.dtype)
    return work.assign(weights, lambda x, peak, total: normalized(power(x, peak), total), masked, peak, total)


@lowers(Attention)
def attention(work: Work, op: Attention, query: View, key: View, value: View, mask: View | None, _kept: None) -> None:
    for queries, keys, masks, values, out in _in_parts(query, key, mask, value, work.result()):
        multiply(work, _weights(work, op, queries, keys, masks), values, out)


@lowers(AttentionGrad)
def attention_grad(
    work: Work, op: AttentionGrad, grad: View, query: View, key: View, value: View, mask: View | None, _kept: None
) -> None:
    results = [work.result() for _ in range(3)]
    for queries, keys, masks, values, grads, *parts in _in_parts(query, key, mask, value, grad, *results):
        weights, slopes = _weights(work, op, queries, keys, masks), _scores(work, grads, values)
        (pull,) = work.reduce("add", [3], lambda slope, weight: slope * cast(weight, slope.dtype), slopes, weights)
        to_scores = work.assign(
            temporary(weights.shape, weights.dtype),
            lambda slope, weight, pull: cast(weight, slope.dtype) * (slope - pull) * op.scale,
            *(slopes, weights, pull),
        )
        multiply(work, to_scores, keys, parts[0])
        multiply(work, to_scores.transposed, queries, parts[1])
        multiply(work, weights.transposed, grads, parts[2])
