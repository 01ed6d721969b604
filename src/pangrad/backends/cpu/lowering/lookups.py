"""Embeddings, and indexing by tensors. Each chooses rows from the slabs of a (slab, row, column) table."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence

from pangrad.backends.cpu.kernels.lookups import Rows, along_kernel, put_rows_kernel, take_rows_kernel
from pangrad.backends.cpu.lowering.work import Work, lowers
from pangrad.backends.cpu.program import CULPRIT, FAILED
from pangrad.backends.cpu.regions import Call, Region, address, chunks_for, chunks_to_occupy, dynamic, even_blocks
from pangrad.backends.lowering.work import quantized_parts, require, scalar
from pangrad.backends.views import View, temporary
from pangrad.core import dtypes
from pangrad.core.shapes import broadcast_shapes, dense_strides
from pangrad.core.spec import QuantizedSpec
from pangrad.ops import expr
from pangrad.ops.expr import Expr
from pangrad.ops.gathering import (
    Embedding,
    EmbeddingGrad,
    Gather,
    Indexed,
    Put,
    Scatter,
    TakeAlong,
    TakeAlongGrad,
    out_of_range,
)

_MOST_INDICES = 6
_COMBINED_BY = {"set": None, "add": "add", "multiply": "multiply", "max": "maximum", "min": "minimum"}


def as_slabs(work: Work, x: View, slabs: int, rows: int) -> View:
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


def _take_rows(work: Work, table: View, ids: View, out: View) -> None:
    out, ids = as_slabs(work, out, table.shape[0], ids.size), work.as_matrix(ids, ids.size)
    cycles = _cycles(out)
    slabs = even_blocks(out.shape[0], chunks_for(cycles), ragged=True)
    places = even_blocks(ids.size, chunks_for(cycles) / slabs.count, ragged=True)
    table, out = table.part(0, slabs), out.part(0, slabs).part(1, places)
    call = Call(take_rows_kernel, address(table), address(out, written=True), _rows(table, out, ids.part(0, places)))
    work.add(Region([call], cycles, [slabs, places]))


def _put_rows(work: Work, table: View, ids: View, values: View, combine: str | None) -> None:
    values, ids = as_slabs(work, values, table.shape[0], ids.size), work.as_matrix(ids, ids.size)
    cycles = _cycles(values)
    slabs = even_blocks(table.shape[0], chunks_for(cycles))
    unit = 64 if chunks_to_occupy(cycles) == 1 else 16
    columns = even_blocks(table.shape[2], chunks_for(cycles) / slabs.count, unit)  # not by ids, which may repeat
    table, values = (x.part(0, slabs).part(2, columns) for x in (table, values))
    call = Call(put_rows_kernel, address(table, written=True), address(values), _rows(table, values, ids), combine)
    work.add(Region([call], cycles, [slabs, columns]))


@lowers(Embedding)
def embedding(work: Work, op: Embedding, table: View, ids: View) -> None:
    work.check("Embedding id", ids, 0, table.shape[0])
    out = work.result()
    if type(work.plan.operands[0]) is not QuantizedSpec:
        _take_rows(work, as_slabs(work, table, 1, table.shape[0]), ids, out)
        return
    levels, scales = taken = [temporary((ids.size, part.shape[1]), part.dtype) for part in quantized_parts(table)]
    for part, rows in zip(quantized_parts(table), taken, strict=True):
        _take_rows(work, part.insert(0), ids, rows)
    work.dequantized(levels, scales, out.dtype, work.as_matrix(out, ids.size))


@lowers(EmbeddingGrad)
def embedding_grad(work: Work, op: EmbeddingGrad, grad: View, ids: View) -> None:
    work.check("Embedding id", ids, 0, op.rows)  # the memory may have changed since the forward pass
    _put_rows(work, as_slabs(work, work.assign(work.result(), lambda: 0), 1, op.rows), ids, grad, "add")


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
    return as_slabs(work, x, math.prod(x.shape[: op.axis]), math.prod(x.shape[op.axis : op.axis + len(indices)]))


def _is_worth_copying(x: View, taken: int) -> bool:
    """Whether to make a contiguous table of it, for the sake of so many elements."""
    return x.size <= 4 * taken + 4096


@lowers(Gather)
def gather(work: Work, op: Gather, x: View, *indices: View) -> None:
    spec, taken = work.plan.operands[0], work.plan.results[0].size
    require(spec.contiguous or spec.private or _is_worth_copying(x, taken))
    ids = _checked_ids(work, op, x, indices)
    _take_rows(work, _table(work, op, x, indices), ids, work.result())


def _along(work: Work, op: Indexed, table: View, ids: View, listed: View, *, adds: bool) -> None:
    require(ids.dtype != dtypes.uint64)
    count, rows, length = math.prod(table.shape[: op.axis]), table.shape[op.axis], ids.shape[op.axis]
    table, ids, listed = as_slabs(work, table, count, rows), *(as_slabs(work, x, count, length) for x in (ids, listed))
    cycles, width = 2 * listed.size, listed.shape[2]
    slabs = even_blocks(count, chunks_for(cycles), ragged=True)
    places = even_blocks(length, 1 if adds else chunks_for(cycles) / slabs.count, ragged=True)  # ids may repeat
    ids, listed = (x.part(0, slabs).part(1, places) for x in (ids, listed))
    pointers = address(table.part(0, slabs), written=adds), address(ids), address(listed, written=not adds)
    sizes = [*map(dynamic, (slabs, rows, length, places)), 1 if width == 1 else dynamic(width)]
    call = Call(along_kernel, pointers, sizes, op.wrap, adds, (FAILED, CULPRIT))
    error = functools.partial(out_of_range, "Index", low=-rows * op.wrap, high=rows)
    work.add(Region([call], cycles, [slabs, places], check=error))


@lowers(TakeAlong)
def take_along(work: Work, op: TakeAlong, x: View, ids: View) -> None:
    require(work.plan.operands[0].contiguous or _is_worth_copying(x, ids.size))
    _along(work, op, x, ids, work.result(), adds=False)


@lowers(TakeAlongGrad)
def take_along_grad(work: Work, op: TakeAlongGrad, values: View, ids: View) -> None:
    _along(work, op, work.assign(work.result(), lambda: 0), ids, values, adds=True)


@lowers(Scatter, Put)
def scatter(work: Work, op: Scatter, x: View, values: View, *indices: View) -> None:
    require(op.mode == "set" or x.dtype.kind != "b")
    if op.writes:
        spec = work.plan.operands[0]
        require(spec.contiguous and not dtypes.is_narrow(spec.dtype))  # or `x` would be a copy
    ids = _checked_ids(work, op, x, indices)
    table = _table(work, op, x if op.writes else work.copy(work.result(), x), indices)
    _put_rows(work, table, ids, work.plain(values).broadcast(op.shape), _COMBINED_BY[op.mode])
