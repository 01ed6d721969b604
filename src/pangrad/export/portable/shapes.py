"""The primitives that move, pick and reduce elements, in ONNX."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from pangrad.export.portable.graph import Graph, Inexpressible, Input, Named, Node, Wire, integers, rule, same
from pangrad.ops import reductions
from pangrad.ops.creation import Full
from pangrad.ops.gathering import Embedding, Gather, Scatter
from pangrad.ops.handles import Copy
from pangrad.ops.joining import Concat, Pad
from pangrad.ops.random import RandomMask
from pangrad.ops.searching import ArgSort
from pangrad.ops.views import Broadcast, Diagonal, Permute, Reshape, Slice, Windows

_FAR = np.iinfo(np.int64).max
_REDUCTIONS: dict[type, str] = {
    reductions.Sum: "ReduceSum",
    reductions.Mean: "ReduceMean",
    reductions.Product: "ReduceProd",
    reductions.Max: "ReduceMax",
    reductions.Min: "ReduceMin",
    reductions.Any_: "ReduceMax",
    reductions.All_: "ReduceMin",
}
_SCATTER_MODES = {"add": ("add", 16), "multiply": ("mul", 16), "max": ("max", 18), "min": ("min", 18)}


@rule(Copy)
def _copy(graph: Graph, node: Node, x: Wire) -> str:
    return x.name


@rule(Reshape)
def _reshape(graph: Graph, node: Node, x: Wire) -> str:
    shapes = node.results[0].shapes
    return x.name if shapes == x.shapes else graph.reshape(x, shapes)


@rule(Permute)
def _permute(graph: Graph, node: Node, x: Wire) -> str:
    axes = node.attribute("axes")
    if x.node is not None and type(x.node.op) is Permute:  # channels-last layers go there and back between each two
        return graph.transpose(x.node.operands[0], [x.node.op.axes[axis] for axis in axes])
    return graph.transpose(x, axes)


@rule(Broadcast)
def _broadcast(graph: Graph, node: Node, x: Wire) -> str:
    shapes = node.results[0].shapes
    return x.name if shapes == x.shapes else graph.op("Expand", x, graph.sizes(shapes))


@rule(Full)
def _full(graph: Graph, node: Node, value: Sequence[float]) -> str:
    (result,) = node.results
    return graph.op("Expand", graph.number(value, result.dtype), graph.sizes(result.shapes))


def _bounds(start: int | None, stop: int | None, step: int | None) -> tuple[int, int, int]:
    step = step or 1
    first, beyond = (0, _FAR) if step > 0 else (-1, -_FAR)
    return first if start is None else start, beyond if stop is None else stop, step


@rule(Slice)
def _slice(graph: Graph, node: Node, x: Wire) -> str:
    same([list(map(type, op.index)) for op in node.ops], "subscript")
    entries = list(zip(*(op.index for op in node.ops), strict=True))
    name = x.name
    for axis, entry in reversed(list(enumerate(entry for entry in entries if entry[0] is not None))):
        if type(entry[0]) is int:
            name = graph.op("Gather", name, graph.number(entry, np.int64), axis=axis)
        elif set(bounds := [_bounds(*each) for each in entry]) != {(0, _FAR, 1)}:
            start, stop, step = (graph.sizes([[each[part]] for each in bounds]) for part in range(3))
            name = graph.op("Slice", name, start, stop, integers([axis]), step)
    kept = [entry[0] for entry in entries if type(entry[0]) is not int]
    added = [axis for axis, entry in enumerate(kept) if entry is None]
    return graph.op("Unsqueeze", name, integers(added)) if added else name


@rule(Windows)
def _windows(graph: Graph, node: Node, x: Wire) -> str:
    axis, size, step = map(node.attribute, ("axis", "size", "step"))
    starts = graph.op("Range", integers(0), graph.number([n - size + 1 for n in x.column(axis)], np.int64), step)
    places = graph.op("Add", graph.op("Unsqueeze", starts, integers([1])), np.arange(size))
    order = [place for place in range(x.rank + 1) if place != axis + 1]
    return graph.transpose(graph.op("Gather", x, places, axis=axis), [*order, axis + 1])


@rule(Diagonal)
def _diagonal(graph: Graph, node: Node, x: Wire) -> str:
    offset, steps = node.attribute("offset"), graph.count_to(node.results[0].column(-1))
    rows, columns = (graph.op("Add", steps, integers(max(shift, 0))) for shift in (-offset, offset))
    merged, places = _merged(graph, x, x.rank - 2, [rows, columns])
    return graph.op("Gather", merged, places, axis=x.rank - 2)


@rule(Concat)
def _concat(graph: Graph, node: Node, *pieces: Wire) -> str:
    axis = node.attribute("axis")
    names = [graph.cast(x, node.results[0].dtype) for x in pieces]
    if node.op.stack:
        names = [graph.op("Unsqueeze", name, integers([axis])) for name in names]
    return graph.op("Concat", *names, axis=axis)


@rule(Pad)
def _pad(graph: Graph, node: Node, x: Wire, value: Sequence[float]) -> str:
    widths = [[pair[side] for side in (0, 1) for pair in op.widths] for op in node.ops]
    return graph.op("Pad", x, graph.sizes(widths), graph.number(value, x.dtype)) if x.rank else x.name


@rule(Embedding)
def _embedding(graph: Graph, node: Node, table: Wire, ids: Wire) -> str:
    return graph.op("Gather", table, graph.cast(ids, np.int64))


def _merged(graph: Graph, x: Wire, axis: int, indices: Sequence[Input]) -> tuple[str, Named]:
    """`x` with the indexed axes as one, and the index along that."""
    if len(indices) == 1:
        return x.name, graph.cast(indices[0], np.int64)
    places: Named = integers(0)
    for place, index in enumerate(indices, axis):
        size = graph.number(x.column(place), np.int64)
        from_start = graph.op("Mod", graph.cast(index, np.int64), size)
        places = graph.op("Add", graph.op("Mul", places, size), from_start)
    end = axis + len(indices)
    return graph.reshape(x, [(*shape[:axis], math.prod(shape[axis:end]), *shape[end:]) for shape in x.shapes]), places


@rule(Gather)
def _gather(graph: Graph, node: Node, x: Wire, *indices: Wire) -> str:
    axis = node.attribute("axis")
    return graph.op("Gather", *_merged(graph, x, axis, indices), axis=axis)


@rule(Scatter)
def _scatter(graph: Graph, node: Node, x: Wire, values: Wire, *indices: Wire) -> str:
    axis, mode, options = node.attribute("axis"), node.attribute("mode"), {}
    if mode != "set":
        options["reduction"], since = _SCATTER_MODES[mode]
        if graph.opset < since:
            raise Inexpressible(f"the mode {mode!r} needs opset {since}.")

    def to_front(name: str, count: int, rank: int) -> str:
        return graph.transpose(name, [*range(axis, axis + count), *range(axis), *range(axis + count, rank)])

    merged, places = _merged(graph, x, axis, indices)
    rank = x.rank - len(indices) + 1
    spread = graph.op("Expand", values, graph.sizes([op.shape for op in node.ops]))
    spread = to_front(spread, max(index.rank for index in indices), len(node.op.shape))
    places = graph.op("Unsqueeze", places, integers([-1]))
    written = graph.op("ScatterND", to_front(merged, 1, rank), places, spread, **options)
    return graph.reshape(graph.transpose(written, [*range(1, axis + 1), 0, *range(axis + 1, rank)]), x.shapes)


@rule(*_REDUCTIONS)
def _reduce(graph: Graph, node: Node, x: Wire) -> str:
    dtype, kind = node.results[0].dtype, _REDUCTIONS[type(node.op)]
    axes, keepdims = node.attribute("axes"), node.op.keepdims
    is_pooling = kind == "ReduceMean" and keepdims and x.rank > 2 and axes == tuple(range(2, x.rank))
    if is_pooling and x.dtype == dtype != np.float64:
        return graph.op("GlobalAveragePool", x)
    if dtype != np.bool_:
        return graph.reduce(kind, graph.cast(x, dtype), axes, keepdims)
    return graph.cast(graph.reduce(kind, graph.cast(graph.cast(x, dtype), np.int32), axes, keepdims), dtype)


@rule(reductions.ArgMax, reductions.ArgMin)
def _place_of_extreme(graph: Graph, node: Node, x: Wire) -> str:
    axes, kind = node.attribute("axes"), type(node.op).__name__
    name = graph.cast(x, np.int32) if x.dtype == np.bool_ else x.name
    if len(axes) == 1:
        return graph.op(kind, name, axis=axes[0], keepdims=int(node.op.keepdims))
    return graph.reshape(graph.op(kind, graph.op("Reshape", name, integers([-1]))), node.results[0].shapes)


@rule(reductions.CumulativeSum)
def _cumulative_sum(graph: Graph, node: Node, x: Wire) -> str:
    return graph.op("CumSum", graph.cast(x, node.results[0].dtype), integers(node.attribute("axis")))


@rule(ArgSort)
def _argsort(graph: Graph, node: Node, x: Wire) -> str:
    axis = node.attribute("axis")
    traced = zip(node.ops, x.column(axis), strict=True)
    count = graph.sizes([[size if op.count is None else op.count] for op, size in traced])
    return graph.several("TopK", 2, x, count, axis=axis, largest=int(node.op.descending))[1]


@rule(RandomMask)
def _random_mask(graph: Graph, node: Node, *_: object) -> str:
    raise Inexpressible("the model drops values at random even in inference. Tie its dropout to the training mode.")
