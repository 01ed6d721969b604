"""Attention, a head to a chunk. Scores exist for one block of queries at a time, in the thread's cache."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

from pangrad.backends.cpu.lowering.products import products
from pangrad.backends.cpu.lowering.work import Work, lowers
from pangrad.backends.cpu.regions import Call, Region, dynamic
from pangrad.backends.cpu.scheduling import call_of
from pangrad.backends.cpu.tiling import cycles_of
from pangrad.backends.lowering.scores import masked_score, normalized, power
from pangrad.backends.lowering.work import positions
from pangrad.backends.maps import assignment, copying, filling, row_reduction
from pangrad.backends.views import Blocks, View, scratch
from pangrad.core import dtypes
from pangrad.ops.attention import Attending, Attention, AttentionGrad

_QUERIES_AT_A_TIME = 48


def _matrix(rows: int, columns: int, like: View) -> View:
    """Scratch memory whose rows start on cache lines, and don't all fall into the same sets."""
    lines = -(-columns // 16)
    return scratch((rows, 16 * (lines + (lines % 8 == 0))), like.dtype).narrow(1, 0, columns)


class _Head:
    """The calls for one head."""

    def __init__(self, work: Work, op: Attending, query: View, key: View, mask: View | None) -> None:
        self.work, self.op = work, op
        self.grid = [Blocks(size) for size in query.shape[:2]]
        self.calls: list[Call] = []
        self.query, self.key = self.own(query), self.own(key)
        self.mask = mask and self.own(work.plain(mask).broadcast((*query.shape[:3], key.shape[2])), rows=False)
        self.flipped_key = self.flipped(self.key)
        self.scores = _matrix(min(_QUERIES_AT_A_TIME, query.shape[2]), key.shape[2], query)

    def own(self, x: View, *, rows: bool = True) -> View:
        """This head's matrix, with contiguous `rows`."""
        if rows and (x.lanes or x.strides[-1] != 1):
            x = self.work.contiguous(x)
        return x.select(0, self.grid[0]).select(0, self.grid[1])

    def flipped(self, x: View) -> View:
        copy = _matrix(x.shape[1], x.shape[0], x)
        self.calls.append(call_of(copying(copy, x.transposed)))
        return copy

    def blocks(self) -> Iterator[tuple[int, int, int]]:
        """Each block's first query, its number of queries, and the number of keys that they can see."""
        queries, keys = self.query.shape[0], self.key.shape[0]
        for start in range(0, queries, _QUERIES_AT_A_TIME):
            count = min(_QUERIES_AT_A_TIME, queries - start)
            yield start, count, min(keys, start + count) if self.op.causal else keys

    def powers(self, start: int, count: int, seen: int) -> tuple[View, View]:
        """A block's weights before they are normalized, and their sums."""
        scores = self.scores.narrow(0, 0, count).narrow(1, 0, seen)
        self.calls += products(self.query.narrow(0, start, count), self.flipped_key.narrow(1, 0, seen), scores)
        sources = [scores, positions((count, seen), (-1, 1)).shifted(-start * dtypes.int64.itemsize)]
        if self.mask:
            sources.append(self.mask.narrow(0, start, count).narrow(1, 0, seen))

        peak, total = scratch((count, 1), scores.dtype), scratch((count, 1), scores.dtype)
        self.calls.append(
            call_of(row_reduction("maximum", peak, partial(masked_score, self.op), *sources, keep=scores))
        )
        self.calls.append(call_of(row_reduction("add", total, power, scores, peak, keep=scores)))
        return scores, total

    def finish(self, products_per_score: int) -> None:
        scores = math.prod(x.total for x in self.grid) * sum(count * seen for _, count, seen in self.blocks())
        cycles = cycles_of(scores * products_per_score, self.query.dtype) + 2 * scores
        self.work.add(Region(self.calls, cycles, self.grid, flops=2 * scores * products_per_score))


@lowers(Attention)
def attention(work: Work, op: Attention, query: View, key: View, value: View, mask: View | None) -> None:
    head = _Head(work, op, query, key, mask)
    value, out = head.own(value), head.own(work.result())
    for start, count, seen in head.blocks():
        powers, total = head.powers(start, count, seen)
        rows = out.narrow(0, start, count)
        head.calls += [
            *products(powers, value.narrow(0, 0, seen), rows),
            call_of(assignment(rows, normalized, rows, total)),
        ]
    head.finish(query.shape[-1] + value.shape[-1])


@lowers(AttentionGrad)
def attention_grad(work: Work, op: AttentionGrad, grad: View, query: View, key: View, value: View, mask: Any) -> None:
    head = _Head(work, op, query, key, mask)
    grad, flipped_value = head.own(grad), head.flipped(head.own(value))
    to_query, to_key, to_value = (head.own(work.result()) for _ in range(3))
    slopes, add = _matrix(head.scores.shape[0], key.shape[2], query), dynamic(1)
    head.calls += [call_of(filling(to_key, 0)), call_of(filling(to_value, 0))]
    for start, count, seen in head.blocks():
        weights, total = head.powers(start, count, seen)
        rows, slope, pull = (
            grad.narrow(0, start, count),
            slopes.narrow(0, 0, count).narrow(1, 0, seen),
            scratch((count, 1), grad.dtype),
        )
        head.calls += [
            call_of(assignment(weights, normalized, weights, total)),
            *products(rows, flipped_value.narrow(1, 0, seen), slope),
            call_of(row_reduction("add", pull, lambda slope, weight: slope * weight, slope, weights)),
            call_of(
                assignment(slope, lambda slope, weight, pull: weight * (slope - pull) * op.scale, slope, weights, pull)
            ),
            *products(slope, head.key.narrow(0, 0, seen), to_query.narrow(0, start, count)),
            *products(slope.transposed, head.query.narrow(0, start, count), to_key.narrow(0, 0, seen), add),
            *products(weights.transposed, rows, to_value.narrow(0, 0, seen), add),
        ]
    head.finish(3 * query.shape[-1] + 2 * value.shape[-1])
