"""Kernels whose addresses come from tensors of ids."""

from __future__ import annotations

from collections.abc import Callable

from pangrad.backends.cuda.kernels.source import CULPRIT, FAILED, Source, blocks_for
from pangrad.backends.cuda.stages import Launch
from pangrad.backends.views import View

_MOST_OWNERS = 256


def check(ids: View, low: int, high: int, excused: int, error: Callable[[int], Exception]) -> Launch:
    """Every kernel after a failed check returns at once."""
    source = Source()
    with source.each_point(ids.shape) as at:
        value = source.let(source.load(ids, at))
        inside = f"{source.number(low)} <= {value} && {value} < {source.number(high)}"
        first = f"atomicCAS((u64*)arguments.table + {FAILED}, 0ULL, (u64)arguments.stage + 1) == 0"
        with source.block(f"if (!({inside}) && {value} != {source.number(excused)} && {first})"):
            source.line(f"arguments.table[{CULPRIT}] = {value};")
    return source.launch((blocks_for(ids.size), 1), check=error)


def take_rows(out: View, table: View, ids: View) -> Launch:
    """`out[i] = table[ids[i]]`, on matrices. Negative ids count from the end."""
    source = Source()
    with source.each_point(out.shape) as (place, column):
        row = source.let(source.load(ids, [place]))
        row = source.let(f"{row} < 0 ? {row} + {source.number(table.shape[0])} : {row}")
        source.store(out, [place, column], source.load(table, [row, column]))
    return source.launch((blocks_for(out.size), 1))


def add_rows(table: View, values: View, ids: View) -> Launch:
    """`table[ids[i]] += values[i]`. Each row has one owner among the blocks, so sums keep their order."""
    source = Source()
    with (
        source.each_point(table.shape[1:]) as (column,),
        source.block(f"for (i64 place = 0; place < {source.number(ids.size)}; ++place)"),
    ):
        row = source.let(source.load(ids, ["place"]))
        with source.block(f"if ({row} % {_MOST_OWNERS} == blockIdx.y)"):
            total = f"{source.load(table, [row, column])} + {source.load(values, ['place', column])}"
            source.store(table, [row, column], total)
    return source.launch((blocks_for(table.shape[1]), min(table.shape[0], _MOST_OWNERS)))
