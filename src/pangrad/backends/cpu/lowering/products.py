"""Matrix products. Each chunk packs a panel of b into its own cache, and streams rows of a past it."""

from __future__ import annotations

import math
import operator
from typing import NamedTuple

from pangrad.backends.cpu import target
from pangrad.backends.cpu.kernels.contraction import PAIRS
from pangrad.backends.cpu.lowering import skinny
from pangrad.backends.cpu.lowering.work import Work, lowers
from pangrad.backends.cpu.regions import (
    Argument,
    Call,
    Region,
    Tiles,
    chunks_for,
    chunks_to_occupy,
    even_blocks,
    position,
)
from pangrad.backends.cpu.scheduling import call_of
from pangrad.backends.cpu.tiling import contraction, cycles_of, panel_width
from pangrad.backends.lowering.work import quantized_parts, require
from pangrad.backends.maps import assignment, copying
from pangrad.backends.unknowns import decision, quantity, smaller
from pangrad.backends.views import Blocks, View, largest, merged, scratch, temporary
from pangrad.core import dtypes
from pangrad.core.dtypes import DType
from pangrad.core.spec import QuantizedSpec
from pangrad.ops import expr
from pangrad.ops.expr import Expr, cast
from pangrad.ops.products import MatMul

_PACKED_BYTES = 512 << 10
# A transposed a touches another cache line at each step, so fewer steps fit. Far apart, the lines share few sets.
_DEPTH_IF_TRANSPOSED = 256
_LONGEST_PLAIN_STRIDE = 192
_ROWS_PER_BAND = 128  # that make packing b worth its while
_FEWEST_ROWS = 12  # of a band, when threads would be idle
_FEWEST_CHUNKS, _AMPLE_CHUNKS = 4, 32  # that grouping panels may leave, and that are worth dividing into
_WORTH_TRANSPOSING = 128  # columns
_LARGEST_TRANSPOSED = 64 << 20  # bytes
_MOST_GROUPED = 4  # panels
_FEW_ROWS = 8  # that read b once, where it lies
_WORTH_STREAMING = 1 << 16  # elements of b
_DEEP = 512  # steps of a sum, from which panels are no longer grouped


def _spans(columns: int, width: int) -> list[tuple[int, int, int]]:
    """The first column, the number of panels and their width: for the whole panels, and for what is left."""
    spans = [(0, columns // width, width), (columns // width * width, 1, columns % width)]
    return [span for span in spans if span[1] and span[2]]


def _panels_of(x: View, start: int, count: int, width: int) -> View:
    """(rows, columns) -> (panel, rows, width)."""
    return x.narrow(1, start, count * width).split(1, count).move(1, 0)


def _panel_products(
    a: View, b: View, c: View, accumulate: Argument | None, bias: View | None = None, ahead: View | None = None
) -> Call:
    """`c = a @ b + bias` for each panel of b, c and the bias."""
    operands = (a.insert(0).insert(3), b.insert(1), c.insert(2), bias and bias.insert(2))
    return contraction(*operands, rows=1, columns=3, accumulate=accumulate, ahead=ahead)


def products(a: View, b: View, c: View, accumulate: Argument | None = None) -> list[Call]:
    """`c = a @ b` on matrices of any width that are in the cache already, so that b needs no packing."""
    spans = _spans(c.shape[1], panel_width(a.shape[0], c.shape[1], c.dtype, fixed=False))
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


def multiply(work: Work, a: View, b: View, c: View, bias: View | None = None, scales: View | None = None) -> None:
    """`c = a @ b + bias`, for views with the same leading axes. The last axis of c is contiguous.

    b may be of 16 bits, and is never converted whole. With `scales` it is quantized, and a is a matrix of few rows.
    """
    if dtypes.is_narrow(c.dtype):
        sums = temporary(c.shape, dtypes.float32)
        multiply(work, a, b, sums, bias and work.widened(bias), scales)
        work.copy(c, sums)
        return
    a, b, c = _as_more_rows(work, a, b, c)
    (height, depth), width, lanes = a.shape[-2:], c.shape[-1], work.lanes(c.dtype)
    by_rows = a.strides[-1] == b.strides[-2] == 1
    if scales is not None:
        (skinny.by_streaming_rows if b.strides[-1] == 1 else skinny.by_dot_products)(work, a, b, c, bias, scales)
    elif depth == 1:
        work.assign(c, lambda x, y, *bias: sum(bias, cast(x, c.dtype) * cast(y, c.dtype)), a, b, *filter(None, [bias]))
    elif by_rows and smaller(height, width) <= _FEW_ROWS and depth >= lanes:
        skinny.by_dot_products(work, a, b, c, bias)
    elif b.strides[-1] == 1 and height <= _FEW_ROWS and c.rank == 2 and b.size >= _WORTH_STREAMING:
        skinny.by_streaming_rows(work, a, b, c, bias)
    elif a.dtype == b.dtype == dtypes.bfloat16 and target.current().multiplies_pairs and depth % 2 == 0:
        _in_blocks(work, *_in_pairs(work, a, b), c, bias)
    elif _better_flipped(height, depth, width, a.strides[-2] == 1, by_rows, lanes) and b.dtype == c.dtype:
        flipped = temporary(c.transposed.shape, c.dtype)
        _in_blocks(work, b.transposed, _Factor(a.transposed), flipped, None)
        work.copy(c, flipped.transposed)
        if bias is not None:
            work.assign(c, operator.add, c, bias)
    else:
        _in_blocks(work, work.widened(a), _Factor(b), c, bias)


class _Factor(NamedTuple):
    """The operand b. With `odd`, it has only the even rows, and each is paired with the row so many bytes on."""

    view: View
    odd: int | None = None


def _paired(even: Expr, odd: Expr) -> Expr:
    return cast(even, PAIRS) | expr.call("bitwise_left_shift", cast(odd, PAIRS), 16)


def _every_other(x: View, axis: int) -> _Factor:
    """Neighbours along the axis as pairs: a view of whole words if they lie so."""
    even = x.narrow(axis, 0, x.shape[axis] // 2, 2)
    if x.strides[axis] == 1 and not any(stride % 2 for stride in even.strides):
        return _Factor(even._replace(dtype=PAIRS, strides=tuple(stride // 2 for stride in even.strides)))
    return _Factor(even._replace(dtype=dtypes.uint16), x.strides[axis] * x.dtype.itemsize)


def _in_pairs(work: Work, a: View, b: View) -> tuple[View, _Factor]:
    left, odd = _every_other(a, -1)
    if odd is not None:
        left = work.assign(temporary(left.shape, PAIRS, left.order), _paired, left, left.shifted(odd))
    return left, _every_other(b, -2)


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


def _in_blocks(work: Work, a: View, factor: _Factor, c: View, bias: View | None) -> None:
    (*batch, height, depth), width, (b, odd) = a.shape, c.shape[-1], factor
    cycles = cycles_of(c.size * depth, c.dtype) + b.size / 4 + 200 * math.prod(batch)
    flops = (4 if a.dtype == PAIRS else 2) * c.size * depth
    panel = min(panel_width(height, width, c.dtype, fixed=False), width)
    if _worth_transposing_whole(a, width, panel):
        a = work.copy(temporary(a.shape, a.dtype), a)
    wanted, least = (
        count / math.prod(batch) for count in (chunks_for(cycles, _AMPLE_CHUNKS), chunks_to_occupy(cycles))
    )
    bands, groups = _divide(height, width, panel, wanted, least, deep=depth >= _DEEP and a.strides[-1] == 1)
    most_depth = _PACKED_BYTES // (groups.size * c.dtype.itemsize)
    most_depth = most_depth if a.strides[-1] == 1 else smaller(most_depth, _DEPTH_IF_TRANSPOSED)
    passes = even_blocks(depth, -(-depth // most_depth), 16, ragged=True)
    samples = [Blocks(size) for size in batch]
    tiles = Tiles(c, (*enumerate(samples), (-2, bands), (-1, groups)))
    # Weights by rows: the next group's follow this one's in memory.
    fetches = not batch and b.strides == (1, depth) and b.size * b.dtype.itemsize > _PACKED_BYTES and passes.count == 1
    ahead = b.part(1, groups).shifted(groups.size * depth * b.dtype.itemsize) if fetches else None
    if not batch and ahead is None and a.size > 4 * b.size and a.strides == (depth, 1):
        ahead = a.part(0, bands).shifted(bands.size * depth * a.dtype.itemsize) if passes.count == 1 else None
    for sample in samples:
        a, b, c = a.select(0, sample), b.select(0, sample), c.select(0, sample)

    def panels(x: View) -> View:
        x = x.part(1, groups)
        return x.insert(0) if groups.size == panel else x.split(1, groups.size // panel).move(1, 0)

    a, b, c = a.part(0, bands).part(1, passes), panels(b.part(0, passes)), panels(c.part(0, bands))
    packing: list[Call] = []
    is_scattered = (b.strides[2] != 1 and width > 1) or (height > 16 and b.strides[1] > 2 * panel)
    if is_scattered or odd is not None or (b.dtype != a.dtype and height > 16):
        b, packing = _packed(_Factor(b, odd), a.dtype)
    if a.strides[0] == 1 and a.strides[1] > _LONGEST_PLAIN_STRIDE and groups.size >= _WORTH_TRANSPOSING:
        a, calls = _packed(_Factor(a), a.dtype, spare=16)
        packing += calls
    accumulate = position(passes)
    call = _panel_products(a, b, c, accumulate, bias and panels(bias.insert(0)), ahead)
    work.add(Region([*packing, call], cycles, [*samples, bands, groups], passes, flops=flops, tiles=tiles))


def _packed(factor: _Factor, dtype: DType, spare: int = 0) -> tuple[View, list[Call]]:
    """A copy in scratch memory, with each row starting on a cache line, and the call that makes it."""
    x, odd = factor
    padded = -(-largest(x.shape[-1]) // 16) * 16
    copy = scratch((*x.shape[:-1], padded + spare * (padded % 32 == 0)), dtype).narrow(-1, 0, x.shape[-1])
    return copy, [call_of(copying(copy, x) if odd is None else assignment(copy, _paired, x, x.shifted(odd)))]


def _divide(height: int, width: int, panel: int, wanted: float, least: float, *, deep: bool) -> tuple[Blocks, Blocks]:
    """Bands of rows, and groups of panels. Each band packs b again, and each group reads a again.

    If the product is `deep`, one panel fills the cache, and a can only stream past it.
    """
    bands = _band_count(height, -(-width // panel), wanted, least, deep)
    together = 1 if deep else _panels_together(width, panel, bands, wanted, least)
    return even_blocks(height, bands, 6, ragged=True), Blocks(width, together * panel)


@quantity
def _band_count(height: int, panels: int, wanted: float, least: float, deep: bool) -> int:
    bands, tallest = 1, height if deep else 4 * _ROWS_PER_BAND
    while height >= 2 * bands * _ROWS_PER_BAND and (bands * panels < wanted or height > bands * tallest):
        bands *= 2
    while height >= 2 * bands * _FEWEST_ROWS and bands * panels < least:
        bands *= 2
    is_uneven = wanted > 1 and bands == 1 and panels % 2 and panels < 8  # two threads would get uneven shares
    return 2 if is_uneven else bands


@decision
def _panels_together(width: int, panel: int, bands: int, wanted: float, least: float) -> int:
    sizes = (size for size in range(_MOST_GROUPED, 1, -1) if width % (size * panel) == 0)
    fewest = max(min(wanted, _FEWEST_CHUNKS), least)
    return next((size for size in sizes if bands * (width // panel) >= size * fewest), 1)


@lowers(MatMul)
def matmul(work: Work, op: MatMul, a: View, b: View, bias: View | None) -> None:
    require(dtypes.is_floating(a.dtype))
    c = work.result()
    a, b, scales = work.plain(a), work.plain(b), None
    if type(work.plan.operands[1]) is QuantizedSpec:
        b, scales = quantized_parts(b)
        if c.size > _FEW_ROWS * c.shape[-1] or op.transpose_a:
            b, scales = work.dequantized(b, scales, a.dtype), None
        else:
            a, c = (work.as_matrix(x, c.size // c.shape[-1]) for x in (a, c))
    a, b = a.transposed if op.transpose_a else a, b.transposed if op.transpose_b else b
    a, b = (x.broadcast((*c.shape[:-2], *x.shape[-2:])) for x in (a, b))
    multiply(work, a, b, c, bias and work.contiguous(bias), scales)
