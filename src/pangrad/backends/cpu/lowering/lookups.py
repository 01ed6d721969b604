"""Embeddings, and indexing that takes whole rows."""

from __future__ import annotations

from pangrad.backends.cpu.kernels.lookups import add_rows_kernel, take_rows_kernel
from pangrad.backends.cpu.lowering.work import Work, lowers
from pangrad.backends.cpu.regions import Call, Region, address, chunks_for, dynamic, even_blocks
from pangrad.backends.lowering.work import require
from pangrad.backends.views import View
from pangrad.ops.gathering import Embedding, EmbeddingGrad, Gather


def _take_rows(work: Work, table: View, ids: View) -> None:
    out = work.result()
    table, out = work.as_matrix(table, table.shape[0]), work.as_matrix(out, ids.size)
    ids = work.as_matrix(ids, ids.size)
    cycles = out.size * out.dtype.itemsize / 8 + 10 * ids.size
    blocks = even_blocks(ids.size, chunks_for(cycles))
    chosen = (address(ids.part(0, blocks)), dynamic(blocks), address(out.part(0, blocks), written=True))
    work.add(Region([Call(take_rows_kernel, address(table), *map(dynamic, table.shape), *chosen)], cycles, [blocks]))


@lowers(Embedding)
def embedding(work: Work, op: Embedding, table: View, ids: View) -> None:
    work.check("Embedding id", ids, 0, table.shape[0])
    _take_rows(work, table, ids)


@lowers(Gather)
def gather(work: Work, op: Gather, x: View, *indices: View) -> None:
    require(op.axis == 0 and len(indices) == 1 and work.plan.operands[0].contiguous)
    work.check("Index", indices[0], -x.shape[0] * op.wrap, x.shape[0])
    _take_rows(work, x, indices[0])


@lowers(EmbeddingGrad)
def embedding_grad(work: Work, op: EmbeddingGrad, grad: View, ids: View) -> None:
    work.check("Embedding id", ids, 0, op.rows)  # the memory may have changed since the forward pass
    table = work.as_matrix(work.assign(work.result(), lambda: 0), op.rows)
    grad, ids = work.as_matrix(grad, ids.size), work.as_matrix(ids, ids.size)
    cycles = grad.size / 2
    columns = even_blocks(grad.shape[1], chunks_for(cycles), 64)  # by columns, since ids may repeat
    into = (address(table.part(1, columns), written=True), *map(dynamic, table.shape))
    values = (address(grad.part(1, columns)), dynamic(columns))
    work.add(Region([Call(add_rows_kernel, *into, address(ids), dynamic(ids.size), *values)], cycles, [columns]))
