"""Attention. Scores exist for one block of queries at a time, in the thread's cache, and keys are never packed."""

from __future__ import annotations

import math
from functools import partial
from typing import Any

from pangrad.backends.cpu.kernels.attention import Block, Masking, powers_kernel, slopes_kernel
from pangrad.backends.cpu.lowering import skinny
from pangrad.backends.cpu.lowering.products import products
from pangrad.backends.cpu.lowering.work import Work, lowers
from pangrad.backends.cpu.regions import Argument, Call, Region, address, dynamic
from pangrad.backends.cpu.scheduling import call_of
from pangrad.backends.cpu.tiling import cycles_of
from pangrad.backends.lowering.scores import masked_score, normalized, power
from pangrad.backends.lowering.work import positions
from pangrad.backends.maps import assignment, copying, filling, row_reduction
from pangrad.backends.unknowns import decision
from pangrad.backends.views import Blocks, Prefix, View, scratch
from pangrad.core import dtypes
from pangrad.ops.attention import Attending, Attention, AttentionGrad

_FEW_QUERIES, _LARGEST_GROUP = 4, 8  # that go through the keys side by side, as in generating a token
_MOST_SCORES = 1 << 16  # of a block, which share the second cache with the keys and values


class _Heads:
    """Operands as (batch, key's head, query's head among those that share it, row, column)."""

    def __init__(self, work: Work, query: View, key: View) -> None:
        self.work, self.scores_shape = work, (*query.shape[:3], key.shape[2])
        self.grid = [Blocks(query.shape[0]), Blocks(key.shape[1]), Blocks(query.shape[1] // key.shape[1])]

    def group(self, x: View) -> View:
        return x.split(1, self.grid[1].total).select(0, self.grid[0]).select(0, self.grid[1])

    def own(self, x: View) -> View:
        """This head's matrix."""
        matrices = self.group(x)
        return matrices.select(0, self.grid[2] if matrices.shape[0] > 1 else 0)

    def in_rows(self, x: View) -> View:
        return self.work.contiguous(x) if x.lanes or x.strides[-1] != 1 else x

    def for_each_score(self, mask: View) -> View:
        return self.work.plain(mask).broadcast(self.scores_shape)

    def region(self, calls: list[Call], width: int, grid: list[Blocks], causal: bool, **parts: Any) -> Region:
        """`width` is the number of products for each score."""
        scores = math.prod(self.scores_shape) // (1 + causal)
        return Region(
            calls, cycles_of(scores * width, dtypes.float32) + scores, grid, flops=2 * scores * width, **parts
        )


@decision
def _vectors_of_queries(queries: int, keys: int, lanes: int, causal: bool) -> int:
    """As many as fit, in blocks of nearly equal size. A causal block wastes half of its last square of scores."""
    most = 2 if 4 * lanes * keys > _MOST_SCORES or (causal and keys <= 8 * lanes) else 4
    return -(-queries // (lanes * -(-queries // (most * lanes))))


class _Blocks:
    """The calls for a block of queries. Its tables are (key, query)."""

    def __init__(self, heads: _Heads, op: Attending, query: View, key: View, mask: View | None, kept: View | None):
        self.heads, (length, keys) = heads, heads.scores_shape[2:]
        lanes = heads.work.lanes(query.dtype)
        vectors = _vectors_of_queries(length, keys, lanes, op.causal)
        self.queries, self.width = Blocks(length, vectors * lanes, ragged=True), vectors * lanes
        self.keys = Prefix(keys, self.queries if op.causal else None)
        self.before: list[Call] = []
        self.calls: list[Call] = []
        self.query, self.key = self.of_queries(query), self.of_keys(key)
        self.scores, self.inverses = self.table(query), scratch((1, self.width), query.dtype)
        self.calls += products(self.key, self.flipped(self.query), self.scores)
        first_query = Argument(0, ((self.queries, self.width),)) if op.causal else None
        masking: Any = Masking(None, None, first_query)  # type: ignore[arg-type]
        if mask is not None:
            mask = self._by_key(mask)
            if mask.strides[0]:
                masking = masking._replace(mask=address(self.flipped(mask)))
            else:
                masking = masking._replace(mask=address(mask), step=dynamic(mask.strides[1]))
        tables = address(self.scores, written=True), address(self.inverses, written=True)
        drawn = kept and address(self.flipped(self._by_key(kept)))
        self.block = Block(*tables, dynamic(self.keys), vectors, op.scale, drawn, op.gain)  # type: ignore[arg-type]
        self.calls.append(Call(powers_kernel, self.block, masking, isinstance(op, Attention)))

    def of_queries(self, x: View) -> View:
        return self.heads.own(x).part(0, self.queries)

    def of_keys(self, x: View) -> View:
        return self.heads.own(x).narrow(0, 0, self.keys)

    def _by_key(self, mask: View) -> View:
        return self.of_queries(self.heads.for_each_score(mask)).narrow(1, 0, self.keys)

    def table(self, like: View) -> View:
        return scratch((self.keys, self.width), like.dtype)

    def used(self, table: View) -> View:
        """Without the lanes past the last query."""
        return table.narrow(1, 0, self.queries)

    def flipped(self, rows: View) -> View:
        """The queries' rows as columns. The other lanes hold zeros or an earlier block's, so nothing slow."""
        table = scratch((rows.shape[1], self.width), dtypes.working(rows.dtype))
        self.before.append(call_of(filling(table, 0)))
        self.calls.append(call_of(copying(self.used(table), rows.transposed)))
        return table


@lowers(Attention)
def attention(
    work: Work, op: Attention, query: View, key: View, value: View, mask: View | None, kept: View | None
) -> None:
    heads = _Heads(work, query, key)
    query, key, value = heads.in_rows(work.widened(query)), heads.in_rows(key), heads.in_rows(value)
    if query.shape[2] <= _FEW_QUERIES and kept is None:
        _attend_few(heads, op, query, key, value, mask)
        return
    blocks = _Blocks(heads, op, query, work.widened(key), mask, kept)
    out = blocks.of_queries(work.result())
    sums = scratch(out.shape, query.dtype)
    calls = [
        *blocks.calls,
        *products(blocks.used(blocks.scores).transposed, blocks.of_keys(work.widened(value)), sums),
        call_of(assignment(out, lambda x, inverse: x * inverse, sums, blocks.used(blocks.inverses).transposed)),
    ]
    width = query.shape[3] + value.shape[3]
    work.add(heads.region(calls, width, [*heads.grid, blocks.queries], op.causal, before=blocks.before))


def _attend_few(heads: _Heads, op: Attention, query: View, key: View, value: View, mask: View | None) -> None:
    """Keys and values are read once, where they lie: for a single query, by all the heads that share them."""
    together = query.shape[2] == 1 and heads.grid[2].total <= _LARGEST_GROUP

    def rows(x: View) -> View:
        return heads.group(x).select(1, 0) if together else heads.own(x)

    own, out, keys = rows(query), rows(heads.work.result()), key.shape[2]
    count = int(own.shape[0])
    scores, sums = scratch((count, keys), query.dtype), scratch(out.shape, query.dtype)
    peak, total = (scratch((count, 1), query.dtype) for _ in range(2))
    sources = [scores, positions((count, keys), (0 if together else -1, 1))]
    sources += [] if mask is None else [rows(heads.for_each_score(mask))]
    calls = [
        skinny.dot_products(own, heads.own(key), scores),
        call_of(row_reduction("maximum", peak, partial(masked_score, op), *sources, keep=scores)),
        call_of(row_reduction("add", total, power, scores, peak, keep=scores)),
        *skinny.streamed_rows(scores, heads.own(value), sums),
        call_of(assignment(out, normalized, sums, total)),
    ]
    region = heads.region(calls, query.shape[3] + value.shape[3], heads.grid[: 3 - together], False)
    heads.work.add(region._replace(cycles=region.cycles + (key.size + value.size) / 4))


@lowers(AttentionGrad)
def attention_grad(
    work: Work, op: AttentionGrad, grad: View, query: View, key: View, value: View, mask: View | None, kept: View | None
) -> None:
    heads = _Heads(work, query, key)
    # Each gradient lies as its operand does, so that heads which were split by a view are merged by one.
    to_query, to_key, to_value = (
        work.result(spec.arranged((*(axis for axis in x.order if axis != 3), 3)))
        for spec, x in zip(work.plan.results, (query, key, value), strict=True)
    )
    grad, query, key, value = map(heads.in_rows, (grad, query, key, value))
    blocks, add = _Blocks(heads, op, query, key, mask, kept), dynamic(1)
    grad, slopes = blocks.of_queries(grad), blocks.table(query)
    flipped_grad = blocks.flipped(grad)
    sums = [scratch(x.shape[2:], x.dtype) for x in (key, value)]
    calls = [
        *blocks.calls,
        *products(blocks.of_keys(value), flipped_grad, slopes),
        Call(slopes_kernel, blocks.block, address(slopes, written=True)),
        *products(blocks.used(slopes).transposed, blocks.key, blocks.of_queries(to_query)),
        *products(blocks.used(slopes), blocks.query, sums[0].narrow(0, 0, blocks.keys), add),
        *products(blocks.used(blocks.scores), grad, sums[1].narrow(0, 0, blocks.keys), add),
    ]
    before = [*blocks.before, *(call_of(filling(x, 0)) for x in sums)]
    after = [call_of(copying(heads.own(out), x)) for out, x in zip((to_key, to_value), sums, strict=True)]
    width = 3 * query.shape[3] + 2 * value.shape[3]
    work.add(heads.region(calls, width, heads.grid, op.causal, repeats=blocks.queries, before=before, after=after))
