"""Embeddings, and indexing by tensors. Each chooses rows from the slabs of a (slab, row, column) table."""

from __future__ import annotations

import math
from collections.abc import Sequence

from pangrad.backends.cpu.kernels.lookups import Rows, put_rows_kernel, take_rows_kernel
from pangrad.backends.cpu.lowering.work import Work, lowers
from pangrad.backends.cpu.regions import Call, Region, address, chunks_for, dynamic, even_blocks
from pangrad.backends.lowering.work import require, scalar
from pangrad.backends.views import View, temporary
from pangrad.core import dtypes
from pangrad.core.shapes import broadcast_shapes, dense_strides
from pangrad.ops import expr
from pangrad.ops.expr import Expr
from pangrad.ops.gathering import Embedding, EmbeddingGrad, Gather, Indexed, Scatter

# Fewer elements are quick in NumPy, and their number often depends on the data, so a plan would be used once.
_WORTH_PLANNING = 8192
_MOST_INDICES = 6


def _as_slabs(work: Work, x: View, slabs: int, rows: int) -> View:
    shape = (slabs, rows, x.size // (slabs * rows))
    return work.contiguous(x).strided(shape, dense_strides(shape))


def _rows(table: View, listed: View, ids: View) -> Rows:
    """For a chunk's parts of the three."""
    (slabs, count, columns), width = listed.shape, table.strides[1]
    sizes = dynamic(slabs), dynamic(table.shape[1]), address(ids), dynamic(count)
    widths = None if width == 1 else dynamic(width), dynamic(columns)
    return Rows(*sizes, *widths, dynamic(listed.strides[0] // width))  # type: ignore[arg-type]


def _cycles(listed: View) -> float:
    return listed.size * (listed.dtype.itemsize / 8 + 4 / listed.shape[2])


def _take_rows(work: Work, table: View, ids: View) -> None:
    out, ids = _as_slabs(work, work.result(), table.shape[0], ids.size), work.as_matrix(ids, ids.size)
    cycles = _cycles(out)
    slabs = even_blocks(out.shape[0], chunks_for(cycles), ragged=True)
    places = even_blocks(ids.size, chunks_for(cycles) / slabs.count, ragged=True)
    table, out = table.part(0, slabs), out.part(0, slabs).part(1, places)
    call = Call(take_rows_kernel, address(table), address(out, written=True), _rows(table, out, ids.part(0, places)))
    work.add(Region([call], cycles, [slabs, places]))


def _put_rows(work: Work, table: View, ids: View, values: View, *, adds: bool) -> None:
    values, ids = _as_slabs(work, values, table.shape[0], ids.size), work.as_matrix(ids, ids.size)
    cycles = _cycles(values)
    slabs = even_blocks(table.shape[0], chunks_for(cycles))
    columns = even_blocks(table.shape[2], chunks_for(cycles) / slabs.count, 64)  # not by ids, which may repeat
    table, values = (x.part(0, slabs).part(2, columns) for x in (table, values))
    call = Call(put_rows_kernel, address(table, written=True), address(values), _rows(table, values, ids), adds)
    work.add(Region([call], cycles, [slabs, columns]))


@lowers(Embedding)
def embedding(work: Work, op: Embedding, table: View, ids: View) -> None:
    work.check("Embedding id", ids, 0, table.shape[0])
    _take_rows(work, _as_slabs(work, table, 1, table.shape[0]), ids)


@lowers(EmbeddingGrad)
def embedding_grad(work: Work, op: EmbeddingGrad, grad: View, ids: View) -> None:
    work.check("Embedding id", ids, 0, op.rows)  # the memory may have changed since the forward pass
    _put_rows(work, _as_slabs(work, work.assign(work.result(), lambda: 0), 1, op.rows), ids, grad, adds=True)


def _checked_ids(work: Work, op: Indexed, x: View, indices: Sequence[View]) -> View:
    """The indices as one, which counts through all the axes that they choose along."""
    require(len(indices) <= _MOST_INDICES and all(index.dtype != dtypes.uint64 for index in indices))
    sizes = x.shape[op.axis : op.axis + len(indices)]
    for index, size in zip(indices, sizes, strict=True):
        work.check("Index", index, -size * op.wrap, size)
    if len(indices) == 1:
        return indices[0]

    def joined(*values: Expr) -> Expr:
        total = expr.cast(0, dtypes.int64)
        for index, size in zip(values[: len(sizes)], values[len(sizes) :], strict=True):
            index = expr.cast(index, dtypes.int64)
            total = total * size + expr.where(index < 0, index + size, index)
        return total

    shape = broadcast_shapes(*(index.shape for index in indices))
    return work.assign(temporary(shape, dtypes.int64), joined, *map(work.plain, indices), *map(scalar, sizes))


def _table(work: Work, op: Indexed, x: View, indices: Sequence[View]) -> View:
    return _as_slabs(work, x, math.prod(x.shape[: op.axis]), math.prod(x.shape[op.axis : op.axis + len(indices)]))


@lowers(Gather)
def gather(work: Work, op: Gather, x: View, *indices: View) -> None:
    spec, taken = work.plan.operands[0], work.plan.results[0].size
    whole_rows = op.axis == 0 and len(indices) == 1 and spec.contiguous
    require(whole_rows or (taken >= _WORTH_PLANNING and (spec.contiguous or spec.private or x.size <= 4 * taken)))
    ids = _checked_ids(work, op, x, indices)
    _take_rows(work, _table(work, op, x, indices), ids)


@lowers(Scatter)
def scatter(work: Work, op: Scatter, x: View, values: View, *indices: View) -> None:
    require(op.mode == "set" or (op.mode == "add" and x.dtype.kind != "b"))
    require(max(x.size, math.prod(op.shape)) >= _WORTH_PLANNING)
    ids, table = _checked_ids(work, op, x, indices), _table(work, op, work.copy(work.result(), x), indices)
    _put_rows(work, table, ids, work.plain(values).broadcast(op.shape), adds=op.mode == "add")
