"""Products with very few rows or columns, as in generating one token. Nothing is packed."""

from __future__ import annotations

import math
import operator

from pangrad.backends.cpu.kernels.skinny import Matrix, dot_products_kernel, streamed_rows_kernel
from pangrad.backends.cpu.lowering.work import Work
from pangrad.backends.cpu.regions import Argument, Call, Region, address, chunks_for, dynamic, even_blocks
from pangrad.backends.cpu.scheduling import call_of
from pangrad.backends.lowering.work import wide
from pangrad.backends.maps import filling
from pangrad.backends.unknowns import smaller
from pangrad.backends.views import Blocks, View, temporary
from pangrad.ops.expr import cast

_LONGEST_IN_LANES = 1 << 16  # past which a sum is taken in float64, and divided among threads
_FEW_RESULTS = 8  # of one product in a batch, that don't repay a call
_WIDEST_SUMS = 4096  # columns, whose sums stay in the first cache
_LEAST_SHARE = 64  # rows of b, that repay a partial sum


def _matrix(x: View, scales: View | None = None, *, written: bool = False) -> Matrix:
    scaled = scales and (Argument(0, buffer=x.buffer), address(scales))
    return Matrix(address(x, written=written), dynamic(x.strides[0]), scaled)  # type: ignore[arg-type]


def dot_products(few: View, many: View, out: View, scales: View | None = None) -> Call:
    """`out = few @ many.T`."""
    operands, sizes = (_matrix(few), _matrix(many, scales), _matrix(out, written=True)), map(dynamic, many.shape)
    return Call(dot_products_kernel, *operands, dynamic(out.strides[1]), (few.shape[0], *sizes))


def streamed_rows(a: View, b: View, out: View, scales: View | None = None) -> list[Call]:
    """`out = a @ b`."""
    operands, sizes = (_matrix(a), _matrix(b, scales), _matrix(out, written=True)), map(dynamic, b.shape)
    return [call_of(filling(out, 0)), Call(streamed_rows_kernel, *operands, (a.shape[0], *sizes))]


def _cycles(large: View, few: int) -> float:
    return large.size * (large.dtype.itemsize / 16 + few / 32)


def _by_reduction(work: Work, a: View, b: View, c: View) -> None:
    shape = (*c.shape, a.shape[-1])
    left, right = a.insert(a.rank - 1).broadcast(shape), b.transposed.insert(b.rank - 2).broadcast(shape)
    leader = View(None, a.dtype, shape, tuple(range(len(shape), 0, -1)))
    (total,) = work.reduce(
        "add", [len(shape) - 1], lambda _, x, y: wide(cast(x, c.dtype) * cast(y, c.dtype)), leader, left, right
    )
    work.copy(c, total.select(-1, 0))


def by_dot_products(work: Work, a: View, b: View, c: View, bias: View | None, scales: View | None = None) -> None:
    """For operands that are both contiguous along the sum."""
    is_long = a.shape[-1] > _LONGEST_IN_LANES
    if scales is None and (is_long or c.shape[-2] * c.shape[-1] <= _FEW_RESULTS):
        _by_reduction(work, a, b, c)
    else:
        _by_kernel(work, a, b, c, scales)
    if bias is not None:
        work.assign(c, operator.add, c, bias)


def _by_kernel(work: Work, a: View, b: View, c: View, scales: View | None) -> None:
    few, many, out = (a, b.transposed, c) if scales or a.shape[-2] <= b.shape[-1] else (b.transposed, a, c.transposed)
    few, (*batch, count, depth) = work.widened(few), many.shape
    few = few if few.dtype == c.dtype else work.copy(temporary(few.shape, c.dtype), few)
    few = few if few.strides[-1] == 1 else work.contiguous(few)
    cycles = _cycles(many, few.shape[-2]) + 6 * c.size
    samples, rows = [*map(Blocks, batch)], even_blocks(count, chunks_for(cycles) / math.prod(batch), 4, ragged=True)
    for sample in samples:
        few, many, out = few.select(0, sample), many.select(0, sample), out.select(0, sample)
    call = dot_products(few, many.part(0, rows), out.part(1, rows), scales)
    work.add(Region([call], cycles, [*samples, rows], flops=2 * c.size * depth))


def by_streaming_rows(work: Work, a: View, b: View, c: View, bias: View | None, scales: View | None = None) -> None:
    """For a matrix b with contiguous rows. Each chunk takes some of them, and the partial sums are added in order."""
    a, (height, depth), width = work.contiguous(work.widened(a)), a.shape, b.shape[1]
    cycles = _cycles(b, height)
    columns = even_blocks(width, -(-width * height // _WIDEST_SUMS), 64, ragged=True)
    shares = even_blocks(depth, smaller(chunks_for(cycles, 16) / columns.count, depth // _LEAST_SHARE), 8, ragged=True)
    partial = temporary((shares.count, height, -(-width // 16) * 16), c.dtype).narrow(2, 0, width)
    own = partial.row_for(shares).part(1, columns)
    calls = streamed_rows(a.part(1, shares), b.part(0, shares).part(1, columns), own, scales)
    work.add(Region(calls, cycles, [shares, columns], flops=2 * c.size * depth))
    (total,) = work.reduce("add", [0], lambda x: x, partial)
    work.assign(c, lambda total, *bias: sum(bias, total), total.select(0, 0), *filter(None, [bias]))
