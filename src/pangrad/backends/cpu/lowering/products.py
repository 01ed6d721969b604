"""Matrix products. Each chunk packs a panel of b into its own cache, and streams rows of a past it."""

from __future__ import annotations

import math
import operator

from pangrad.backends.cpu.lowering.work import Work, lowers
from pangrad.backends.cpu.regions import Argument, Call, Region, chunks_for, even_blocks, position
from pangrad.backends.cpu.scheduling import call_of
from pangrad.backends.cpu.tiling import contraction, cycles_of, panel_width
from pangrad.backends.lowering.work import require, wide
from pangrad.backends.maps import copying
from pangrad.backends.unknowns import decision, quantity, smaller
from pangrad.backends.views import Blocks, View, largest, merged, scratch, temporary
from pangrad.ops.products import MatMul

_PACKED_BYTES = 512 << 10
# A transposed a touches another cache line at each step, so fewer steps fit. Far apart, the lines share few sets.
_DEPTH_IF_TRANSPOSED = 256
_LONGEST_PLAIN_STRIDE = 192
_ROWS_PER_BAND = 128  # that make packing b worth its while
_FEWEST_CHUNKS, _AMPLE_CHUNKS = 4, 32  # that grouping panels may leave, and that are worth dividing into
_WORTH_TRANSPOSING = 128  # columns
_LARGEST_TRANSPOSED = 64 << 20  # bytes
_MOST_GROUPED = 4  # panels
_DEEP = 512  # steps of a sum, from which panels are no longer grouped


def _spans(columns: int, width: int) -> list[tuple[int, int, int]]:
    """The first column, the number of panels and their width: for the whole panels, and for what is left."""
    spans = [(0, columns // width, width), (columns // width * width, 1, columns % width)]
    return [span for span in spans if span[1] and span[2]]


def _panels_of(x: View, start: int, count: int, width: int) -> View:
    """(rows, columns) -> (panel, rows, width)."""
    return x.narrow(1, start, count * width).split(1, count).move(1, 0)


def _panel_products(a: View, b: View, c: View, accumulate: Argument | None, bias: View | None = None) -> Call:
    """`c = a @ b + bias` for each panel of b, c and the bias."""
    operands = (a.insert(0).insert(3), b.insert(1), c.insert(2), bias and bias.insert(2))
    return contraction(*operands, rows=1, columns=3, accumulate=accumulate)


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


def _as_more_rows(work: Work, a: View, b: View, c: View) -> tuple[View, View, View]:
    """With one b for all, a batch is just more rows, if they are evenly spaced."""
    if any(b.strides[:-2]):
        return a, b, c
    if a.shape[-2] < _ROWS_PER_BAND and merged([a.select(-1, 0)])[0].rank > 1:  # cheaper than packing b for each
        a = work.contiguous(a)
    rows = merged([a.select(-1, 0), c.select(-1, 0)])
    if rows[0].rank > 1:
        return a, b, c
    a, c = (
        x.strided((*flat.shape, x.shape[-1]), (*flat.strides, x.strides[-1]))
        for x, flat in zip((a, c), rows, strict=True)
    )
    return a, b.strided(b.shape[-2:], b.strides[-2:]), c


def multiply(work: Work, a: View, b: View, c: View, bias: View | None = None) -> None:
    """`c = a @ b + bias`, for views with the same leading axes. The last axis of c is contiguous."""
    a, b, c = _as_more_rows(work, a, b, c)
    (height, depth), width = a.shape[-2:], c.shape[-1]
    by_rows = a.strides[-1] == b.strides[-2] == 1
    if depth == 1:
        work.assign(c, lambda x, y, *bias: sum(bias, x * y), a, b, *filter(None, [bias]))
    elif by_rows and smaller(height, width) <= 2 and depth >= 16:
        _dot_products(work, a, b, c, bias)
    elif _better_flipped(height, depth, width, a.strides[-2] == 1, by_rows, work.lanes(c.dtype)):
        flipped = temporary(c.transposed.shape, c.dtype)
        _in_blocks(work, b.transposed, a.transposed, flipped, None)
        work.copy(c, flipped.transposed)
        if bias is not None:
            work.assign(c, operator.add, c, bias)
    else:
        _in_blocks(work, a, b, c, bias)


@decision
def _better_flipped(height: int, depth: int, width: int, a_is_transposed: bool, by_rows: bool, lanes: int) -> bool:
    """Whether to compute `b.T @ a.T`, and transpose that. `by_rows` says that both are contiguous along the sum."""
    if a_is_transposed:  # a has the longer vectors
        return 4 * width <= min(height, depth, 192)
    # A small batch through a linear layer: packing it costs less than packing the weights.
    few = height % lanes == 0 and height <= min(64, depth // 8, width - 1)
    return few and depth >= 256 and by_rows


def _worth_transposing_whole(a: View, width: int, panel: int) -> bool:
    """Whether so many groups of panels would each read a across its grain that one copy, made before, is cheaper."""
    if a.strides[-2] != 1 or a.strides[-1] == 1 or a.size * a.dtype.itemsize > _LARGEST_TRANSPOSED:
        return False
    repeats = any(size > 1 and not stride for size, stride in zip(a.shape, a.strides, strict=True))
    fewest = _WORTH_TRANSPOSING if a.strides[-1] > _LONGEST_PLAIN_STRIDE else 16 * panel
    return not repeats and width >= fewest and width > _MOST_GROUPED * panel


def _in_blocks(work: Work, a: View, b: View, c: View, bias: View | None) -> None:
    (*batch, height, depth), width = a.shape, c.shape[-1]
    cycles, flops = cycles_of(c.size * depth, c.dtype) + b.size / 4 + 200 * math.prod(batch), 2 * c.size * depth
    panel = min(panel_width(height, width, c.dtype, fixed=False), width)
    if _worth_transposing_whole(a, width, panel):
        a = work.copy(temporary(a.shape, a.dtype), a)
    wanted = chunks_for(cycles, _AMPLE_CHUNKS) / math.prod(batch)
    bands, groups = _divide(height, width, panel, wanted, deep=depth >= _DEEP and a.strides[-1] == 1)
    most_depth = _PACKED_BYTES // (groups.size * c.dtype.itemsize)
    most_depth = most_depth if a.strides[-1] == 1 else smaller(most_depth, _DEPTH_IF_TRANSPOSED)
    passes = even_blocks(depth, -(-depth // most_depth), 16, ragged=True)
    samples = [Blocks(size) for size in batch]
    for sample in samples:
        a, b, c = a.select(0, sample), b.select(0, sample), c.select(0, sample)

    def panels(x: View) -> View:
        x = x.part(1, groups)
        return x.insert(0) if groups.size == panel else x.split(1, groups.size // panel).move(1, 0)

    a, b, c = a.part(0, bands).part(1, passes), panels(b.part(0, passes)), panels(c.part(0, bands))
    packing: list[Call] = []
    if (b.strides[2] != 1 and width > 1) or (height > 16 and b.strides[1] > 2 * panel):
        b, packing = _packed(b)
    if a.strides[0] == 1 and a.strides[1] > _LONGEST_PLAIN_STRIDE and groups.size >= _WORTH_TRANSPOSING:
        a, calls = _packed(a, spare=16)
        packing += calls
    accumulate = position(passes)
    call = _panel_products(a, b, c, accumulate, bias and panels(bias.insert(0)))
    work.add(Region([*packing, call], cycles, [*samples, bands, groups], passes, flops=flops))


def _packed(x: View, spare: int = 0) -> tuple[View, list[Call]]:
    """A copy in scratch memory, with each row starting on a cache line, and the call that makes it."""
    padded = -(-largest(x.shape[-1]) // 16) * 16
    copy = scratch((*x.shape[:-1], padded + spare * (padded % 32 == 0)), x.dtype).narrow(-1, 0, x.shape[-1])
    return copy, [call_of(copying(copy, x))]


def _divide(height: int, width: int, panel: int, wanted: float, *, deep: bool) -> tuple[Blocks, Blocks]:
    """Bands of rows, and groups of panels. Each band packs b again, and each group reads a again.

    If the product is `deep`, one panel fills the cache, and a can only stream past it.
    """
    bands = _band_count(height, -(-width // panel), wanted, deep)
    together = 1 if deep else _panels_together(width, panel, bands, wanted)
    return even_blocks(height, bands, 6, ragged=True), Blocks(width, together * panel)


@quantity
def _band_count(height: int, panels: int, wanted: float, deep: bool) -> int:
    bands, tallest = 1, height if deep else 4 * _ROWS_PER_BAND
    while height >= 2 * bands * _ROWS_PER_BAND and (bands * panels < wanted or height > bands * tallest):
        bands *= 2
    is_uneven = wanted > 1 and bands == 1 and panels % 2 and panels < 8  # two threads would get uneven shares
    return 2 if is_uneven else bands


@decision
def _panels_together(width: int, panel: int, bands: int, wanted: float) -> int:
    sizes = (size for size in range(_MOST_GROUPED, 1, -1) if width % (size * panel) == 0)
    return next((size for size in sizes if bands * (width // panel) >= size * min(wanted, _FEWEST_CHUNKS)), 1)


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
