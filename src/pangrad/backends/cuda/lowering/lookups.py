"""Embeddings, and indexing that takes whole rows."""

from __future__ import annotations

from pangrad.backends.cuda.kernels import lookups
from pangrad.backends.cuda.lowering.work import Work, lowers
from pangrad.backends.lowering.work import require
from pangrad.backends.views import View
from pangrad.ops.gathering import Embedding, EmbeddingGrad, Gather


def _take_rows(work: Work, table: View, ids: View) -> None:
    out, table = work.as_matrix(work.result(), ids.size), work.as_matrix(table, table.shape[0])
    work.add(lookups.take_rows(out, table, work.as_matrix(ids, ids.size).select(1, 0)))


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
    work.add(lookups.add_rows(table, work.as_matrix(grad, ids.size), work.as_matrix(ids, ids.size).select(1, 0)))
