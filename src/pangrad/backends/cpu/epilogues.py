"""Doing a map of a product's or a convolution's result chunk by chunk, while each part is still in the cache."""

from __future__ import annotations

from pangrad.backends.cpu.kernels import elements
from pangrad.backends.cpu.regions import Region
from pangrad.backends.cpu.scheduling import call_of
from pangrad.backends.maps import Map
from pangrad.backends.views import View
from pangrad.core.shapes import dense_strides, reshaped_strides


def _is_dense(x: View) -> bool:
    return all(size == 1 or a == b for size, a, b in zip(x.shape, x.strides, dense_strides(x.shape), strict=True))


def with_epilogue(region: Region | Map, stage: Map) -> Region | None:
    """The region with the map as part of it, if the map reads each element of the result, and at its own place."""
    if isinstance(region, Map) or region.tiles is None or stage.reduced is not None:
        return None
    if len(stage.outputs) > 1:  # as in an optimizer's update: so many streams are slow in a tile's short rows
        return None
    whole, loops, each_repeat = region.tiles
    results = {view for view in stage.inputs if view.buffer and view.buffer.memory in region.writes}
    if len(results) != 1 or not stage.writes.isdisjoint(region.reads | region.writes):
        return None
    (result,) = results
    is_same = (result.buffer, result.dtype, result.offset, result.size) == (
        whole.buffer,
        whole.dtype,
        whole.offset,
        whole.size,
    )
    if not (is_same and _is_dense(result) and _is_dense(whole)):
        return None

    views = []
    for view in stage.views:
        if (strides := reshaped_strides(view.shape, view.strides, whole.shape)) is None:
            return None
        view = view.strided(whole.shape, strides)
        for axis, blocks in loops:
            view = view.part(axis, blocks)
        views.append(view)
    call = call_of(stage.on(views))
    cycles = whole.size / 16 * (elements.cycles(output.value for output in stage.outputs) + 3 * len(views))
    return region._replace(
        calls=[*region.calls, call] if each_repeat else region.calls,
        after=region.after if each_repeat else [*region.after, call],
        cycles=region.cycles + cycles,
        origins=region.origins + stage.origins,
        in_place=[pair for pair in stage.in_place if pair[1] is whole.buffer],
        tiles=None,
    )
