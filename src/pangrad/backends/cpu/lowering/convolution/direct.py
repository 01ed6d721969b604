"""Convolution as one contraction over the axes (image, *space, *kernel, in, out, lane).

With channels last, the vectors are output channels; with few channels they are samples. Each chunk pads its
own images and packs its own weights, so that both stay in its cache.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from pangrad.backends.cpu.kernels.padding import Rows, padded_band_kernel
from pangrad.backends.cpu.lowering.convolution.parts import Parts, add_up, padding, partial_weights
from pangrad.backends.cpu.lowering.work import Work
from pangrad.backends.cpu.regions import (
    Argument,
    Call,
    Region,
    Tiles,
    address,
    chunks_for,
    chunks_to_occupy,
    dynamic,
    even_blocks,
    position,
)
from pangrad.backends.cpu.scheduling import call_of
from pangrad.backends.cpu.tiling import contraction, panel_width
from pangrad.backends.maps import Map, copying
from pangrad.backends.views import Blocks, View, scratch, temporary
from pangrad.core.dtypes import DType, float32
from pangrad.core.shapes import Shape, dense_strides

_PANEL_BYTES = 600 << 10  # of packed weights, which share the second-level cache with an image
_BAND_BYTES = 192 << 10  # of the pixels over which a weight's gradient is summed at a time
_PIXEL_BYTES = 256 << 10  # of the input that a band of outputs reads
_USUAL_ROW = 56  # pixels, for which prepared panels are cut
_PIXELS_PER_PANEL = 384  # that repay packing it
_INPUTS_PER_SLICE = 96
_IN, _OUT, _LANE = -3, -2, -1


class _Padded(NamedTuple):
    view: View
    zeroing: list[Map]
    filling: list[Map]


def _padded(x: View, parts: Parts, *, per_worker: bool = True) -> _Padded:
    """(image, *space, channel, lane) with all that the windows reach, and contiguous vectors."""
    reaches = list(zip(x.shape[1:], parts.slide.before, parts.reach, strict=False))
    vector_axis = -1 if parts.in_lanes else -2
    contiguous = x.strides[vector_axis] == 1 or x.shape[vector_axis] == 1
    if contiguous and all(before <= 0 and reach - before <= size for size, before, reach in reaches):
        for axis, (_, before, reach) in enumerate(reaches, 1):
            x = x.narrow(axis, -before, reach)
        return _Padded(x, [], [])
    padded = temporary((x.shape[0], *parts.reach, *x.shape[-2:]), x.dtype, per_worker=per_worker)
    return _Padded(padded, *padding(padded, x, parts.slide.before))


def _windows(x: View, parts: Parts) -> View:
    space = x.strides[1:-2]
    strides = [step * stride for steps in parts.slide[:2] for step, stride in zip(steps, space, strict=True)]
    shape = (x.shape[0], *parts.outputs, *parts.kernel, *x.shape[-2:])
    windows = x.strided(shape, (x.strides[0], *strides, *x.strides[-2:]))
    return windows.insert(windows.rank - (2 if parts.depthwise else 1))


def _as_weights(w: View) -> View:
    """(*kernel, in, out) on the contraction's axes."""
    return w.insert(w.rank).insert(0, w.rank - 1)


def _as_outputs(y: View) -> View:
    """(image, *space, out, lane) on the contraction's axes."""
    return y.insert(y.rank - 2, y.rank - 2)


def _panel_width(row_length: int, shape: Shape, dtype: DType) -> int:
    """For weights of this shape, whose outputs come last."""
    vector_bytes = math.prod(shape[:-1]) * dtype.itemsize * Work.lanes(dtype)
    most_vectors = min(4, max(2, _PANEL_BYTES // vector_bytes))
    return panel_width(row_length, shape[-1], dtype, fixed=True, most_vectors=most_vectors)


def _prepared_shape(shape: Shape) -> Shape:
    """(panel, *kernel, in, out), the same for images of any size."""
    width = _panel_width(_USUAL_ROW, shape, float32)
    return (-(-shape[-1] // width), *shape[:-1], width)


def prepared_size(weight_shape: Shape) -> int:
    return math.prod(_prepared_shape((*weight_shape[2:], weight_shape[1], weight_shape[0])))


def _as_panels(prepared: View, shape: Shape) -> View:
    return prepared.strided(sizes := _prepared_shape(shape), dense_strides(sizes))


def prepare(work: Work, w: View, prepared: View) -> None:
    """Pack (*kernel, in, out) into panels."""
    packed = _as_panels(prepared, w.shape)
    panels = Blocks(w.shape[-1], packed.shape[-1])
    call = call_of(copying(packed.row_for(panels).narrow(-1, 0, panels.extent), w.part(-1, panels)))
    work.add(Region([call], w.size / 2, [panels]))


def _bands(parts: Parts, panels: Blocks, wanted: float, least: int, packs: bool) -> Blocks:
    """Rows of the outputs: enough bands to share out a single image, and for each one's input to stay in the cache."""
    (group_count, image_count), rank = parts.y.shape[:2], len(parts.kernel)
    count = max(min(wanted, 8 // panels.count) if image_count == group_count == 1 else 1, least)
    if rank == 2 and not parts.in_lanes:
        channels = panels.size if parts.depthwise else parts.x.shape[-2]
        fitting = -(-math.prod(parts.reach) * channels * parts.x.dtype.itemsize // _PIXEL_BYTES)
        count = max(count, min(fitting, math.prod(parts.outputs) // _PIXELS_PER_PANEL) if packs else fitting)
    height = parts.outputs[0]
    if rank == 1:
        return even_blocks(height, count, 12)  # which most tiles' widths divide
    return even_blocks(height, count + count % 2 if count > 1 else 1)


def _padded_band(x: View, parts: Parts, bands: Blocks) -> tuple[View, Call]:
    """Of one image, (image, row, column, channel, lane), all that a band's windows reach."""
    step, (top, left), width = parts.slide.stride[0], parts.slide.before, parts.reach[1]
    rows = parts.reach[0] - (parts.outputs[0] - bands.size) * step
    band = scratch((1, rows, width, *x.shape[-2:]), x.dtype)
    start = min(max(left, 0), width)
    inside = max(0, min(width - start, x.shape[2] + min(left, 0)))

    def rows_of(view: View, written: bool) -> Rows:
        return Rows(address(view, written=written), *map(dynamic, (view.shape[1], *view.strides[1:3])))  # type: ignore[arg-type]

    first_row = Argument(-top, ((bands, bands.size * step),))
    pixels = [*map(dynamic, (start, inside, width - start - inside))]
    image = rows_of(x.narrow(2, max(-left, 0), inside), False)
    return band, Call(padded_band_kernel, image, rows_of(band, True), first_row, pixels, dynamic(x.shape[-2]))


def correlate(work: Work, parts: Parts, bias: View | None, prepared: View | None = None) -> None:
    """y = bias + the windows of x times w."""
    x, w, y = parts[:3]
    (group_count, image_count), outputs, last_space = y.shape[:2], y.shape[-2], len(parts.kernel)
    packed = prepared and _as_panels(prepared, w.shape[1:])
    width = packed.shape[-1] if packed else _panel_width(parts.outputs[-1], w.shape[1:], w.dtype)
    groups, panels = Blocks(group_count), Blocks(outputs, outputs if parts.in_lanes else width)
    wanted = chunks_for(parts.cycles) / (group_count * panels.count)
    repaying = image_count * math.prod(parts.outputs) * y.shape[-1] // _PIXELS_PER_PANEL
    least = chunks_to_occupy(parts.cycles) // (group_count * panels.count)
    shares = even_blocks(image_count, min(wanted, max(repaying, 2 // panels.count, least)))
    images = Blocks(image_count, 1, shares)
    bands = _bands(parts, panels, wanted, least // shares.count, not (packed or parts.depthwise))

    x = x.select(0, groups).part(0, images)
    own = x.part(-2, panels) if parts.depthwise else x
    padded, zeroing, filling = _padded(own, parts)
    calls = []
    if bands.count == 1 or not (zeroing or filling):
        windows, calls = _windows(padded, parts).part(1, bands), [*map(call_of, filling)]
    elif last_space == 2 and not parts.in_lanes and x.strides[-2] == 1 and x.shape[-2] >= work.lanes(x.dtype):
        padded, call = _padded_band(own, parts, bands)
        windows, zeroing, calls = _windows(padded, parts).narrow(1, 0, bands.extent), [], [call]
    elif image_count == group_count == 1:  # pad it once, and share out its rows
        padded, zeroing, filling = _padded(x, parts, per_worker=False)
        for stage in zeroing + filling:
            work.add(stage)
        windows, zeroing = _windows(padded.part(-2, panels) if parts.depthwise else padded, parts).part(1, bands), []
    else:  # each band pads the whole image
        bands = even_blocks(bands.total, least // shares.count)
        windows, calls = _windows(padded, parts).part(1, bands), [*map(call_of, filling)]

    w, ahead = w.select(0, groups).part(-1, panels), None
    if packed:
        w = packed.row_for(panels).narrow(-1, 0, w.shape[-1])
        ahead = w.shifted(packed.strides[0] * w.dtype.itemsize) if packed.size * 4 > _PANEL_BYTES else None
    elif not parts.in_lanes:
        panel = scratch((*w.shape[:-1], width), w.dtype).narrow(-1, 0, w.shape[-1])
        w, zeroing = panel, [*zeroing, copying(panel, w)]

    whole, w = y.select(0, 0).select(-1, 0), _as_weights(w)
    y = _as_outputs(y.select(0, groups).part(0, images).part(1, bands).part(-2, panels))
    if bias is not None:
        bias = bias.split(0, group_count).select(0, groups).part(0, panels).insert(1).insert(0, y.rank - 2)
    if parts.in_lanes:
        call = contraction(w, windows, y, bias, rows=_OUT, columns=last_space, lanes=_LANE, fixed=True)
    else:
        call = contraction(windows, w, y, bias, rows=last_space, columns=_OUT, fixed=True, ahead=ahead)
    is_plain = group_count == 1 and not parts.in_lanes
    tiles = Tiles(whole, ((0, images), (1, bands), (-1, panels)), each_repeat=True) if is_plain else None
    grid, before = [groups, shares, bands, panels], [*map(call_of, zeroing)]
    work.add(Region([*calls, call], parts.cycles, grid, images, before, flops=parts.flops, tiles=tiles))


def weight_grad(work: Work, parts: Parts) -> None:
    """w = the windows of x times y, summed over the images."""
    x, w, y = parts[:3]
    (group_count, image_count), (inputs, outputs) = y.shape[:2], w.shape[-2:]
    width = panel_width(inputs * parts.kernel[-1], outputs, w.dtype, fixed=True)
    groups, panels = Blocks(group_count), Blocks(outputs, outputs if parts.in_lanes else width)
    slices = even_blocks(inputs, -(-inputs // _INPUTS_PER_SLICE), 16)
    if _by_inputs(parts):
        slices = Blocks(inputs, panel_width(outputs, inputs, w.dtype, fixed=True))
    wanted = chunks_for(parts.cycles, 16) / (group_count * panels.count * slices.count)
    shares = even_blocks(image_count, min(wanted, parts.most_shares))
    image_bytes = math.prod(parts.outputs) * (slices.size + panels.size) * y.shape[-1] * y.dtype.itemsize
    fitting = range(1, max(min(shares.size, _BAND_BYTES // image_bytes), 1) + 1)
    images = Blocks(image_count, max(count for count in fitting if shares.size % count == 0), shares)
    chunks = group_count * shares.count * panels.count * slices.count
    taps = even_blocks(parts.kernel[0], chunks_to_occupy(parts.cycles) // chunks)

    x, zeroing, filling = _padded(
        x.select(0, groups).part(0, images).part(-2, panels if parts.depthwise else slices), parts
    )
    y = y.select(0, groups).part(0, images).part(-2, panels)
    if panels.count > 2:  # its pixels lie so far apart that they would compete for the same cache sets
        panel = scratch(y.shape, y.dtype)
        y, filling = panel, [*filling, copying(panel, y)]
    partial = partial_weights(parts, shares)
    own = partial.row_for(shares).select(0, groups).part(0, taps).part(-2, slices).part(-1, panels)
    sums = own if shares.count > 1 else scratch(own.shape, w.dtype)
    if _by_inputs(parts):
        sums = scratch(own.transposed.shape, w.dtype).transposed

    calls, height = [*map(call_of, filling)], parts.outputs[0]
    band = even_blocks(height, -(-image_bytes // _BAND_BYTES)).size
    windows = _windows(x, parts).part(1 + len(parts.kernel), taps)
    for start in range(0, height, band):
        a, b = (view.narrow(1, start, min(band, height - start)) for view in (windows, _as_outputs(y)))
        calls.append(_summing(a, b, _as_weights(sums), parts, dynamic(1) if start else position(images)))
    before, after = [*map(call_of, zeroing)], [] if sums is own else [call_of(copying(own, sums))]
    grid = [groups, shares, panels, slices, taps]
    work.add(Region(calls, parts.cycles, grid, images, before, after, flops=parts.flops))
    add_up(work, parts, partial)


def _by_inputs(parts: Parts) -> bool:
    """Whether a weight's gradient has its inputs in the vectors, which a last layer's few outputs would leave idle."""
    (inputs, outputs), lanes = parts.w.shape[-2:], Work.lanes(parts.w.dtype)
    return not (parts.in_lanes or parts.depthwise) and 2 * outputs <= lanes <= inputs


def _summing(windows: View, grad: View, sums: View, parts: Parts, accumulate: Argument) -> Call:
    if parts.in_lanes:
        return contraction(grad, windows, sums, rows=_OUT, columns=_IN, lanes=_LANE, accumulate=accumulate, fixed=True)
    if _by_inputs(parts):
        return contraction(grad, windows, sums, rows=_OUT, columns=_IN, accumulate=accumulate, fixed=True)
    return contraction(windows, grad, sums, rows=_IN, columns=_OUT, accumulate=accumulate, fixed=True)
