"""Matrix products. Each chunk packs a panel of b into its own cache, and streams rows of a past it."""

from __future__ import annotations

import math

from pangrad.backends.cpu.lowering.work import Work, lowers, require, wide
from pangrad.backends.cpu.regions import Argument, Call, Region, chunks_for, even_blocks, position
from pangrad.backends.cpu.scheduling import call_of, copying
from pangrad.backends.cpu.tiling import contraction, cycles_of, panel_width
from pangrad.backends.views import Blocks, View, largest, merged, scratch, temporary
from pangrad.ops.products import MatMul

_PANEL_BYTES = 256 << 10
# A transposed a touches another cache line at each step, so fewer steps fit.
_DEPTH_IF_TRANSPOSED = 256
# Rows that make packing a panel worth its while.
_ROWS_PER_PANEL = 96


def product(a: View, b: View, c: View, bias: View | None = None, accumulate: Argument | None = None) -> Call:
    """`c = a @ b + bias` on matrices, where b is one panel and the columns of b and c are contiguous."""
    operands = (a.insert(2), b.insert(0), c.insert(1), bias and bias.insert(0, 2))
    return contraction(*operands, rows=0, columns=2, accumulate=accumulate)


def _spans(columns: int, width: int) -> list[tuple[int, int, int]]:
    """The first column, the number of panels and their width: for the whole panels, and for what is left."""
    spans = [(0, columns // width, width), (columns // width * width, 1, columns % width)]
    return [span for span in spans if span[1] and span[2]]


def _panels_of(x: View, start: int, count: int, width: int) -> View:
    """(rows, columns) -> (panel, rows, width)."""
    return x.narrow(1, start, count * width).split(1, count).move(1, 0)


def _panel_products(a: View, b: View, c: View, accumulate: Argument | None) -> Call:
    return contraction(a.insert(0).insert(3), b.insert(1), c.insert(2), rows=1, columns=3, accumulate=accumulate)


def products(a: View, b: View, c: View, accumulate: Argument | None = None) -> list[Call]:
    """`c = a @ b` on matrices of any width that are in the cache already, so that b needs no packing."""
    spans = _spans(c.shape[1], panel_width(largest(a.shape[0]), c.shape[1], c.dtype, fixed=False))
    return [_panel_products(a, _panels_of(b, *span), _panels_of(c, *span), accumulate) for span in spans]


class Panels:
    """A matrix that is packed once, for many products with `rows` rows."""

    def __init__(self, work: Work, b: View, rows: int) -> None:
        self._spans = _spans(b.shape[1], panel_width(rows, b.shape[1], b.dtype, fixed=False))
        sources = [_panels_of(b, *span) for span in self._spans]
        self._packed = [work.copy(temporary(source.shape, b.dtype), source) for source in sources]

    def products(self, a: View, c: View, accumulate: Argument | None = None) -> list[Call]:
        pairs = zip(self._packed, self._spans, strict=True)
        return [_panel_products(a, packed, _panels_of(c, *span), accumulate) for packed, span in pairs]


def packed(b: View, lanes: int) -> tuple[View, Call]:
    """A panel's copy in scratch memory, with rows on whole vectors, and the call that makes it."""
    depth, width = b.shape
    panel = scratch((depth, -(-largest(width) // lanes) * lanes), b.dtype).narrow(1, 0, width)
    return panel, call_of(copying(panel, b))


def multiply(work: Work, a: View, b: View, c: View, bias: View | None = None) -> None:
    """`c = a @ b + bias`, for views with the same leading axes. The last axis of c is contiguous."""
    if not any(b.strides[:-2]):  # one b for all: the batch is just more rows, if they are evenly spaced
        rows = merged([x.select(-1, 0) for x in (a, c)])
        if rows[0].rank == 1:
            a, c = (
                x.strided((*flat.shape, x.shape[-1]), (*flat.strides, x.strides[-1]))
                for x, flat in zip((a, c), rows, strict=True)
            )
            b = b.strided(b.shape[-2:], b.strides[-2:])
    *batch, height, depth = a.shape
    width = c.shape[-1]
    if min(height, width) <= 2 and a.strides[-1] == b.strides[-2] == 1 and depth >= 16:
        _dot_products(work, a, b, c, bias)
        return

    cycles, flops = cycles_of(c.size * depth, c.dtype) + b.size / 4 + 200 * math.prod(batch), 2 * c.size * depth
    panels = Blocks(width, panel_width(height, width, c.dtype, fixed=False))
    most_depth = _PANEL_BYTES // (panels.size * c.dtype.itemsize) if a.strides[-1] == 1 else _DEPTH_IF_TRANSPOSED
    passes = even_blocks(depth, -(-depth // most_depth), 16)
    wanted = chunks_for(cycles) / math.prod(batch)
    bands = even_blocks(height, _band_count(height, panels.count, wanted), 6)
    samples = [Blocks(size) for size in batch]
    for sample in samples:
        a, b, c = a.select(0, sample), b.select(0, sample), c.select(0, sample)
    a, b, c = a.part(0, bands).part(1, passes), b.part(0, passes).part(1, panels), c.part(0, bands).part(1, panels)

    calls = []
    if (b.strides[1] != 1 and width > 1) or (height > 16 and b.strides[0] > 2 * panels.size):
        b, packing = packed(b, work.lanes(b.dtype))
        calls.append(packing)
    calls.append(product(a, b, c, bias and bias.part(0, panels), position(passes) if passes.count > 1 else None))
    work.add(Region(calls, cycles, [*samples, bands, panels], passes, flops=flops))


def _band_count(height: int, panels: int, wanted: float) -> int:
    """Few bands, since each packs b again, but enough for the chunks to divide evenly among threads."""
    count = 1
    while count * panels < wanted and height >= 2 * count * _ROWS_PER_PANEL:
        count *= 2
    return 2 if count * panels < min(wanted, 2) or (count == 1 and panels % 2 and panels < 8 and wanted > 1) else count


def _dot_products(work: Work, a: View, b: View, c: View, bias: View | None) -> None:
    """Too few rows or columns to repay packing."""
    shape = (*c.shape, a.shape[-1])
    left, right = a.insert(a.rank - 1).broadcast(shape), b.transposed.insert(b.rank - 2).broadcast(shape)
    leader = View(None, a.dtype, shape, tuple(range(len(shape), 0, -1)))
    (total,) = work.reduce("add", [len(shape) - 1], lambda _, x, y: wide(x * y), leader, left, right)
    total = total.select(-1, 0)
    if bias is None:
        work.copy(c, total)
    else:
        work.assign(c, lambda total, bias: total + wide(bias), total, bias)


@lowers(MatMul)
def matmul(work: Work, op: MatMul, a: View, b: View, bias: View | None) -> None:
    require(a.dtype.kind == "f")
    c = work.result()
    a, b = work.plain(a), work.plain(b)
    a, b = a.transposed if op.transpose_a else a, b.transposed if op.transpose_b else b
    a, b = (x.broadcast((*c.shape[:-2], *x.shape[-2:])) for x in (a, b))
    multiply(work, a, b, c, bias and work.contiguous(bias))
