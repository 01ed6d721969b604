"""How a map runs: which kernel, and in which chunks."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np

from pangrad.backends.cpu import target
from pangrad.backends.cpu.kernels import elements
from pangrad.backends.cpu.kernels.maps import Result, Walk, map_kernel
from pangrad.backends.cpu.kernels.transposes import Axis, side_of, transpose_kernel
from pangrad.backends.cpu.regions import Argument, Call, Region, address, chunks_for, dynamic, even_size
from pangrad.backends.maps import Map, Output, filling, identity, make_map
from pangrad.backends.unknowns import decision, quantity
from pangrad.backends.views import Blocks, Buffer, Places, Prefix, Size, View, temporary
from pangrad.core import dtypes
from pangrad.core.shapes import dense_strides
from pangrad.ops import expr

# A reduced axis is split only into blocks this long, so that the partial results stay few.
_LEAST_REDUCED_BLOCK = 16
# A reduced innermost axis this short isn't worth adding up lane by lane for every row.
_SHORT_ROW = 32


def transposes(stage: Map) -> bool:
    """Whether the map only copies, or widens to float32, between layouts that are contiguous along different axes."""
    value = stage.outputs[0].value
    if value.op == "cast" and value.dtype == dtypes.float32 and value.args[0].dtype.itemsize < 4:
        (value,) = value.args
    if len(stage.outputs) != 1 or value.op != "input" or stage.outputs[0].combine or not stage.shape:
        return False
    source, out = stage.views
    return (
        source.buffer is not None and out.strides[-1] == 1 and source.strides[-1] not in (0, 1) and 1 in source.strides
    )


def call_of(stage: Map) -> Call:
    """One call that does all of a map. Reductions over outer axes add to what their memory holds."""
    stage = stage.merged()
    if transposes(stage):
        return _transposing_call(*stage.views)
    accumulates = stage.reduced not in (None, (), (len(stage.shape) - 1,))
    results = [
        Result(_walk(view, written=True), value, combine, bool(combine) and accumulates)
        for view, value, combine in stage.outputs
    ]
    return Call(map_kernel, [dynamic(size) for size in stage.shape], [_walk(view) for view in stage.inputs], results)


def _walk(view: View, *, written: bool = False) -> Walk:
    """Only what shapes the code is compiled in: a stride of 0, or of 1, -1 or 2 in the innermost loop."""
    *outer, inner = view.strides
    strides = (*(stride and dynamic(stride) for stride in outer), inner if inner in (0, 1, -1, 2) else dynamic(inner))
    if view.buffer is None:
        unit = view.dtype.itemsize
        return Walk(Argument(view.offset // unit, tuple((loop, step // unit) for loop, step in view.steps)), strides)
    return Walk(address(view, written=written), strides, streams=not view.buffer.per_worker and inner == 1)


def _transposing_call(source: View, out: View) -> Call:
    lanes = side_of(target.current(), out.dtype)
    if source.dtype == out.dtype:  # so that types of one size share their kernels
        source, out = (view._replace(dtype=np.dtype(f"u{view.dtype.itemsize}")) for view in (source, out))
    special = (out.rank - 1, source.strides.index(1))

    def axis(place: int) -> Axis:
        size = out.shape[place]
        short = place in special and not isinstance(size, Blocks) and size <= lanes
        return Axis(size if short else dynamic(size), dynamic(source.strides[place]), dynamic(out.strides[place]))

    def is_ragged(size: Size) -> bool:
        return (
            bool(isinstance(size, Prefix) or size.total % lanes or size.size % lanes)
            if isinstance(size, Blocks)
            else size % lanes > 0 < size // lanes
        )

    outer = [axis(place) for place in range(out.rank) if place not in special]
    ragged = any(is_ragged(out.shape[place]) for place in special)
    return Call(transpose_kernel, address(source), address(out, written=True), outer, *map(axis, special), ragged)


def regions_of(stages: Sequence[Map | Region]) -> list[Region]:
    return [region for stage in stages for region in (schedule(stage) if isinstance(stage, Map) else [stage])]


def schedule(stage: Map) -> list[Region]:
    """Maps that differ only in where their views lie, as a network's layers do, share one template."""
    places, views = Places(), []
    for place, view in enumerate(stage.views):
        if view.buffer:
            places[_stand_in(place)] = view.buffer, view.offset
            view = View(_stand_in(place), view.dtype, view.shape, view.strides)
        views.append(view)
    template = _template(Map(*stage.on(views)[:2]), target.current())
    regions, pairs = [region.moved(places, stage.origins) for region in template], stage.in_place
    return [x._replace(in_place=[pair for pair in pairs if pair[0] in x.writes]) if pairs else x for x in regions]


@cache
def _stand_in(place: int) -> Buffer:
    return Buffer(position=place)


@lru_cache(maxsize=1 << 9)
def _template(stage: Map, chosen: target.Target) -> list[Region]:
    stage = stage.merged()
    *outer, row = stage.shape
    vectors = math.prod(outer) * -(-row // 16)
    cycles = vectors * (elements.cycles(output.value for output in stage.outputs) + 3 * len(stage.views))
    reduced = stage.reduced or ()
    # The order of a sum must not depend on what was fused with it.
    axis, blocks = _split(stage, chunks_for(8 * vectors if reduced else cycles))
    if not reduced:
        return [Region([call_of(stage.on([view.part(axis, blocks) for view in stage.views]))], cycles, [blocks])]

    apart = blocks if axis in reduced and blocks.count > 1 else None
    keeps_lanes = len(reduced) > 1 and reduced[-1] == len(outer) != axis and row <= _SHORT_ROW
    before, after, outputs = [], [], []
    for view, value, combine in stage.outputs:
        if combine:
            started = _kept(view)
            if apart or keeps_lanes:
                started, finish = _partial_results(view, combine, apart, keeps_lanes)
                view = started.row_for(apart).broadcast(view.shape)
                after += schedule(finish)
            if reduced != (len(outer),):
                before += schedule(filling(started, identity(combine, view.dtype)))
        outputs.append(Output(view, value, combine))
    stage = stage._replace(outputs=tuple(outputs))
    main = Region([call_of(stage.on([view.part(axis, blocks) for view in stage.views]))], cycles, [blocks])
    return [*before, main, *after]


def _split(stage: Map, wanted: int) -> tuple[int, Blocks]:
    """The outermost axis that gives the wanted number of chunks, or else the one that gives the most."""
    multiples = [1] * (len(stage.shape) - 1) + [64]  # chunks hold whole vectors
    if transposes(stage):
        multiples[-1] = multiples[stage.inputs[0].strides.index(1)] = 16
    rules = tuple((multiple, axis in (stage.reduced or ())) for axis, multiple in enumerate(multiples))
    axis = _best_axis(rules, wanted, *stage.shape)
    return axis, Blocks(stage.shape[axis], _block_size(rules[axis], wanted, stage.shape[axis]), ragged=True)


@quantity
def _block_size(rule: tuple[int, bool], wanted: int, size: int) -> int:
    multiple, is_reduced = rule
    return even_size(size, min(wanted, size // _LEAST_REDUCED_BLOCK if is_reduced else size), multiple)


@decision
def _best_axis(rules: tuple[tuple[int, bool], ...], wanted: int, *sizes: int) -> int:
    counts = [-(-size // _block_size(rule, wanted, size)) for rule, size in zip(rules, sizes, strict=True)]
    return max(range(len(sizes)), key=lambda axis: min(counts[axis], wanted // 2, 8))


def _kept(view: View) -> View:
    """A reduction's result, with size 1 on the reduced axes."""
    return view.strided([n if stride else 1 for n, stride in zip(view.shape, view.strides, strict=True)], view.strides)


def _partial_results(out: View, combine: str, blocks: Blocks | None, keeps_lanes: bool) -> tuple[View, Map]:
    """Memory to reduce into, with a row for each block and perhaps the lanes apart, and the map that finishes."""
    shape = (*_kept(out).shape[:-1], out.shape[-1]) if keeps_lanes else _kept(out).shape
    count = blocks.count if blocks else 1
    rows = temporary((count, -(-math.prod(shape) // 16) * 16), out.dtype)  # padded: threads share no cache line
    partial = rows.strided((count, *shape), (rows.strides[0], *dense_strides(shape)))
    return partial, make_map([partial], [Output(_kept(out), expr.input_of(0, out.dtype), combine)], partial)
