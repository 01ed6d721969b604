"""How a contraction runs: the order of its loops, and the tile that stays in registers."""

from __future__ import annotations

import math
from collections.abc import Sequence

from pangrad.backends.cpu import target
from pangrad.backends.cpu.kernels.contraction import Loop, Operands, Tiling, contraction_kernel
from pangrad.backends.cpu.regions import Argument, Call, address, dynamic
from pangrad.backends.unknowns import decision, smaller
from pangrad.backends.views import Blocks, Prefix, Size, View, largest, merged
from pangrad.core.dtypes import DType, uint8

# Each row with a stride that is not compiled in takes a general register.
_MOST_DYNAMIC_ROWS = 8
_MOST_ROWS = 16
_LINE_BYTES = 64


def cycles_of(products: int, dtype: DType) -> float:
    """At two vector multiply-adds a cycle."""
    return products / target.current().lanes(dtype) / 2


def _tile_cycles(chosen: target.Target, rows: int, vectors: int) -> float:
    """One step of a tile is bound by arithmetic, by loads, by latency, or by streaming b from the second cache."""
    if not rows or not vectors:
        return 0
    if chosen.name == "neon":  # fitted to llvm-mca's Neoverse V1 and V2, which start four multiply-adds a cycle
        return max(rows * vectors / 4, (rows + vectors) / 2, 4) + 0.3
    return max(rows * vectors / 2, (rows + vectors) * 0.6, 4, 2.6 * vectors) + 0.05 * (rows + vectors) + 0.3


@decision
def best_tile(chosen: target.Target, rows: int, vectors: int, fixed: bool, widths: tuple[int, ...]) -> tuple[int, int]:
    """The (rows, vectors) of the tile that covers so many soonest. Unless `fixed`, a last tile costs a whole one."""

    def cycles(tile: tuple[int, int]) -> float:
        height, width = tile
        heights = [(rows // height, height), (1, rows % height and (rows % height if fixed else height))]
        spans = [(vectors // width, width), (1, vectors % width)]
        return sum(down * across * _tile_cycles(chosen, h, w) for down, h in heights for across, w in spans)

    most = min(rows, _MOST_ROWS if fixed else _MOST_DYNAMIC_ROWS)
    widths = tuple(min(width, vectors) for width in widths)
    return min(((h, w) for w in widths for h in range(1, most + 1) if h * w + w < chosen.registers), key=cycles)


def typical_height(rows: Size) -> int:
    """For choosing a tile. Many rows count as enough for any height, so that lengths that vary share a kernel."""
    is_part = isinstance(rows, Prefix) or (isinstance(rows, Blocks) and rows.ragged and rows.total > 16)
    return 840 if is_part or largest(rows) >= 64 else largest(rows)


def panel_width(rows: Size, columns: int, dtype: DType, *, fixed: bool, most_vectors: int = 4) -> int:
    """How many columns of b to pack side by side."""
    chosen = target.current()
    lanes = chosen.lanes(dtype)
    rows = typical_height(rows)
    return best_tile(chosen, rows, -(-columns // lanes), fixed, tuple(range(1, most_vectors + 1)))[1] * lanes


def contraction(
    a: View,
    b: View,
    c: View,
    bias: View | None = None,
    *,
    rows: int,
    columns: int,
    lanes: int | None = None,
    accumulate: Argument | None = None,
    fixed: bool = False,
    ahead: View | None = None,
) -> Call:
    """`c = bias + a * b`, summed over the axes along which c has size 1. The views have one rank, and are broadcast.

    `rows` and `columns` are the axes to tile. Either the axis `lanes` is one vector long, or the columns are
    one panel, contiguous in b and c. `fixed` compiles the rows' strides in, which allows taller tiles. `ahead`
    is dense memory that the next chunk will read: it is fetched meanwhile, evenly through the call.
    """
    rows, columns, lanes = rows % c.rank, columns % c.rank, lanes and lanes % c.rank
    given = (a, b, c, c.strided([1] * c.rank, c.strides) if bias is None else bias)
    shape = [next((x.shape[axis] for x in given if x.shape[axis] != 1), 1) for axis in range(c.rank)]
    views = [view.broadcast(shape) for view in given]

    def loops(axes: Sequence[int]) -> list[Loop]:
        joined = merged([view.permute(axes) for view in views])
        return [Loop(size, *(view.strides[axis] for view in joined)) for axis, size in enumerate(joined[0].shape)]

    others = [axis for axis in range(c.rank) if axis not in (rows, columns, lanes)]
    kept = [axis for axis in others if c.shape[axis] != 1]
    sums = loops([axis for axis in others if axis not in kept])
    vector = target.current().lanes(c.dtype)
    if lanes is None:
        (*outer, row_loop), (column_loop,) = loops([*kept, rows]), loops([columns])
        lane_loop = Loop(vector, int(column_loop.a == 1), int(column_loop.b == 1), 1, 1)
    else:
        (*outer, column_loop), (row_loop,), (lane_loop,) = loops([*kept, columns]), loops([rows]), loops([lanes])

    fixed = fixed and not isinstance(row_loop.size, Blocks)
    tiling = _tiling(row_loop.size, column_loop.size, lane_loop, packed=lanes is None, fixed=fixed)
    tiling = tiling._replace(fetches_ahead=not fixed and row_loop.a == 1 and sums[-1].a > 32)
    several_tiles = not fixed or row_loop.size >= 2 * tiling.rows
    return Call(
        contraction_kernel,
        Operands(address(a), address(b), address(c, written=True), bias and address(bias)),  # type: ignore[arg-type]
        column_loop._replace(size=_column_count(column_loop.size, tiling)),
        [_passed(loop) for loop in outer],
        (row_loop if fixed else _passed(row_loop))._replace(
            size=dynamic(row_loop.size) if several_tiles else row_loop.size
        ),
        [*map(_passed, sums[:-1]), (sums[-1] if fixed else _passed(sums[-1]))._replace(size=dynamic(sums[-1].size))],
        tiling,
        accumulate,
        ahead and (address(ahead._replace(dtype=uint8)), _pace(ahead, tiling, row_loop, [*outer, *sums], column_loop)),
    )


def _pace(ahead: View, tiling: Tiling, rows: Loop, loops: Sequence[Loop], columns: Loop) -> Argument:
    steps = -(-largest(rows.size) // tiling.rows) * math.prod(largest(loop.size) for loop in loops)
    steps *= -(-largest(columns.size) // (tiling.lanes.size * (tiling.vectors or tiling.last_vectors)))
    return dynamic(smaller(256 * ahead.size * ahead.dtype.itemsize // steps, 256 * _LINE_BYTES))


def _passed(loop: Loop) -> Loop:
    return Loop(dynamic(loop.size), *(stride if stride in (0, 1) else dynamic(stride) for stride in loop[1:]))


def _column_count(size: Size, tiling: Tiling) -> Argument | int:
    """A single panel's width is compiled in, rounded to what changes the code."""
    if not isinstance(size, Blocks) and (not tiling.packed or not tiling.masked):
        return size
    return dynamic(size)


def _tiling(rows: Size, columns: Size, lanes: Loop, *, packed: bool, fixed: bool) -> Tiling:
    unit = lanes.size if packed else 1
    vectors = -(-largest(columns) // unit)
    height = largest(rows) if fixed else typical_height(rows)
    # Only the last block's remainder is compiled in, so the others must be whole tiles.
    widths = tuple(width for width in range(1, 7) if not isinstance(columns, Blocks) or columns.size % width == 0)
    height, width = best_tile(target.current(), height, vectors, fixed, (int(vectors),) if packed else widths)
    last = (columns.total if isinstance(columns, Blocks) else columns) % (width * unit)
    last_rows = largest(rows) % height if fixed else None
    if packed and not isinstance(columns, Blocks) and last:
        return Tiling(height, 0, lanes, packed, last_rows, vectors, True)
    return Tiling(height, width, lanes, packed, last_rows, -(-last // unit), last % unit > 0)
