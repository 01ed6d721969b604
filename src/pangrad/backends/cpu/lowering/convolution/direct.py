"""Convolution as one contraction over the axes (image, *space, *kernel, in, out, lane).

With channels last, the vectors are output channels; with few channels they are samples. Each chunk pads its
own images and packs its own weights, so that both stay in its cache.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from pangrad.backends.cpu.lowering.convolution.parts import Parts, add_up, padding, partial_weights
from pangrad.backends.cpu.lowering.work import Work
from pangrad.backends.cpu.regions import Argument, Call, Region, chunks_for, dynamic, even_blocks, position
from pangrad.backends.cpu.scheduling import call_of
from pangrad.backends.cpu.tiling import contraction, panel_width
from pangrad.backends.maps import Map, copying
from pangrad.backends.views import Blocks, View, scratch, temporary

_PANEL_BYTES = 600 << 10  # of packed weights, which share the second-level cache with an image
_BAND_BYTES = 192 << 10  # of the pixels over which a weight's gradient is summed at a time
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


def correlate(work: Work, parts: Parts, bias: View | None) -> None:
    """y = bias + the windows of x times w."""
    x, w, y = parts[:3]
    (group_count, image_count), outputs, last_space = y.shape[:2], y.shape[-2], len(parts.kernel)
    vector_bytes = math.prod(w.shape[1:-1]) * w.dtype.itemsize * work.lanes(w.dtype)
    most_vectors = min(4, max(2, _PANEL_BYTES // vector_bytes))
    width = panel_width(parts.outputs[-1], outputs, w.dtype, fixed=True, most_vectors=most_vectors)
    groups, panels = Blocks(group_count), Blocks(outputs, outputs if parts.in_lanes else width)
    wanted = chunks_for(parts.cycles) / (group_count * panels.count)
    repaying = image_count * math.prod(parts.outputs) * y.shape[-1] // _PIXELS_PER_PANEL
    shares = even_blocks(image_count, min(wanted, max(repaying, 2 // panels.count)))
    images = Blocks(image_count, 1, shares)
    band_count = min(wanted, 8 // panels.count) if image_count == group_count == 1 else 1
    bands = even_blocks(parts.outputs[0], band_count, 12 if last_space == 1 else 1)  # which most tiles' widths divide

    x = x.select(0, groups).part(0, images)
    if bands.count > 1:  # one image can't be shared out, so pad it once and share out its rows
        x, zeroing, filling = _padded(x, parts, per_worker=False)
        for stage in zeroing + filling:
            work.add(stage)
        x, zeroing, filling = x.part(-2, panels) if parts.depthwise else x, [], []
    else:
        x, zeroing, filling = _padded(x.part(-2, panels) if parts.depthwise else x, parts)
    w = w.select(0, groups).part(-1, panels)
    if not parts.in_lanes:
        panel = scratch((*w.shape[:-1], width), w.dtype).narrow(-1, 0, w.shape[-1])
        w, zeroing = panel, [*zeroing, copying(panel, w)]

    windows, w = _windows(x, parts).part(1, bands), _as_weights(w)
    y = _as_outputs(y.select(0, groups).part(0, images).part(1, bands).part(-2, panels))
    if bias is not None:
        bias = bias.split(0, group_count).select(0, groups).part(0, panels).insert(1).insert(0, y.rank - 2)
    if parts.in_lanes:
        call = contraction(w, windows, y, bias, rows=_OUT, columns=last_space, lanes=_LANE, fixed=True)
    else:
        call = contraction(windows, w, y, bias, rows=last_space, columns=_OUT, fixed=True)
    calls, before = [*map(call_of, filling), call], [*map(call_of, zeroing)]
    work.add(Region(calls, parts.cycles, [groups, shares, bands, panels], images, before, flops=parts.flops))


def weight_grad(work: Work, parts: Parts) -> None:
    """w = the windows of x times y, summed over the images."""
    x, w, y = parts[:3]
    (group_count, image_count), (inputs, outputs) = y.shape[:2], w.shape[-2:]
    width = panel_width(inputs * parts.kernel[-1], outputs, w.dtype, fixed=True)
    groups, panels = Blocks(group_count), Blocks(outputs, outputs if parts.in_lanes else width)
    slices = even_blocks(inputs, -(-inputs // _INPUTS_PER_SLICE), 16)
    wanted = chunks_for(parts.cycles, 16) / (group_count * panels.count * slices.count)
    shares = even_blocks(image_count, min(wanted, parts.most_shares))
    image_bytes = math.prod(parts.outputs) * (slices.size + panels.size) * y.shape[-1] * y.dtype.itemsize
    fitting = range(1, max(min(shares.size, _BAND_BYTES // image_bytes), 1) + 1)
    images = Blocks(image_count, max(count for count in fitting if shares.size % count == 0), shares)

    x, zeroing, filling = _padded(
        x.select(0, groups).part(0, images).part(-2, panels if parts.depthwise else slices), parts
    )
    y = y.select(0, groups).part(0, images).part(-2, panels)
    if panels.count > 2:  # its pixels lie so far apart that they would compete for the same cache sets
        panel = scratch(y.shape, y.dtype)
        y, filling = panel, [*filling, copying(panel, y)]
    partial = partial_weights(parts, shares)
    own = partial.row_for(shares).select(0, groups).part(-2, slices).part(-1, panels)
    sums = own if shares.count > 1 else scratch(own.shape, w.dtype)

    calls, height = [*map(call_of, filling)], parts.outputs[0]
    band = even_blocks(height, -(-image_bytes // _BAND_BYTES)).size
    for start in range(0, height, band):
        a, b = (view.narrow(1, start, min(band, height - start)) for view in (_windows(x, parts), _as_outputs(y)))
        calls.append(_summing(a, b, _as_weights(sums), parts, dynamic(1) if start else position(images)))
    before, after = [*map(call_of, zeroing)], [] if sums is own else [call_of(copying(own, sums))]
    work.add(Region(calls, parts.cycles, [groups, shares, panels, slices], images, before, after, flops=parts.flops))
    add_up(work, parts, partial)


def _summing(windows: View, grad: View, sums: View, parts: Parts, accumulate: Argument) -> Call:
    if parts.in_lanes:
        return contraction(grad, windows, sums, rows=_OUT, columns=_IN, lanes=_LANE, accumulate=accumulate, fixed=True)
    return contraction(windows, grad, sums, rows=_IN, columns=_OUT, accumulate=accumulate, fixed=True)
