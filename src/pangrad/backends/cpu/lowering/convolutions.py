"""Convolution's three passes, each a contraction over the axes (image, *space, *kernel, in, out, lane).

With channels last, the vectors are output channels. With few channels they are samples, which keeps
every lane busy. Each chunk pads its own images and packs its own weights, so both stay in its cache.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pangrad.backends.cpu.lowering.layouts import arranged, chose_channels_last, image_result
from pangrad.backends.cpu.lowering.work import Work, lowers, require
from pangrad.backends.cpu.regions import Argument, Call, Region, chunks_for, dynamic, even_blocks, position
from pangrad.backends.cpu.scheduling import call_of, copying, filling
from pangrad.backends.cpu.tiling import contraction, cycles_of, panel_width
from pangrad.backends.views import Blocks, View, scratch, temporary
from pangrad.core.shapes import Shape
from pangrad.core.spec import Spec
from pangrad.ops.convolutions import Convolution, ConvolutionInputGrad, ConvolutionWeightGrad
from pangrad.ops.windows import Window

_PANEL_BYTES = 600 << 10  # of packed weights, which must share the second-level cache with an image
_BAND_BYTES = 192 << 10  # of the pixels over which a weight gradient is summed at a time
_PIXELS_PER_PANEL = 384  # that repay packing it
_PARTIAL_BYTES = 4 << 20  # of all partial weight gradients


class Slide(NamedTuple):
    """As `Window`, but `before` may be negative."""

    stride: Shape
    dilation: Shape
    before: Shape


class Parts(NamedTuple):
    """x and y are (group, image, *space, channel, lane), and w is (group, *kernel, in, out)."""

    x: View
    w: View
    y: View
    slide: Slide
    depthwise: bool = False  # then x has a channel for each of `out`, and `in` has size 1

    @property
    def in_lanes(self) -> bool:
        return self.x.shape[-1] > 1

    @property
    def flops(self) -> int:
        return 2 * self.y.size * math.prod(self.w.shape[1:-1])

    @property
    def cycles(self) -> float:
        return cycles_of(self.flops // 2, self.y.dtype) + self.x.size / 8


def _lanes(work: Work, activations: Spec, weight_shape: Shape, groups: int) -> int:
    """The same for all three passes, so that none converts what another wrote."""
    lanes, (outputs, inputs) = work.lanes(activations.dtype), weight_shape[:2]
    wasteful = outputs % lanes or (inputs % lanes and inputs > 4)
    fits = groups == 1 and activations.shape[0] % lanes == 0 and max(inputs, outputs) < 64
    return lanes if wasteful and fits and not chose_channels_last(activations) else 0


def _images(work: Work, x: View, groups: int, lanes: int) -> View:
    x = x.in_lanes(lanes) if lanes else work.plain(x).insert(x.rank)
    return x.split(1, groups).move(2, -2).move(1, 0)


def _parts(work: Work, x: View, w: View, y: View, slide: Slide, groups: int, lanes: int) -> Parts:
    w = work.plain(w).split(0, groups).move(2, -1).move(1, -1)
    if groups > 1 and w.shape[-2:] == (1, 1):  # depthwise: the groups are the channels that fill a vector
        return Parts(_images(work, x, 1, 0), w.move(0, -1).move(-2, 0), _images(work, y, 1, 0), slide, True)
    return Parts(_images(work, x, groups, lanes), w, _images(work, y, groups, lanes), slide)


def _borders(padded: View, inside: Sequence[tuple[int, int]]) -> Iterator[View]:
    for axis, (start, size) in enumerate(inside, 1):
        for first, stop in ((0, start), (start + size, padded.shape[axis])):
            if first < stop:
                yield padded.narrow(axis, first, stop - first)
        padded = padded.narrow(axis, start, size)


class Padded(NamedTuple):
    view: View
    zeroing: list[View]
    inside: View | None
    source: View | None


def _padded(x: View, parts: Parts, *, per_worker: bool) -> Padded:
    """(image, *space, channel, lane) with all that the windows reach, and the channels last."""
    reaches = zip(parts.y.shape[2:-2], parts.w.shape[1:-2], parts.slide.stride, parts.slide.dilation, strict=True)
    needed = [(outputs - 1) * stride + (taps - 1) * gap + 1 for outputs, taps, stride, gap in reaches]
    inside = []
    for axis, (size, before) in enumerate(zip(needed, parts.slide.before, strict=True), 1):
        start = min(max(before, 0), size)
        inside.append((start, max(0, min(size - start, x.shape[axis] + min(before, 0)))))
        x = x.narrow(axis, max(-before, 0), inside[-1][1])
    vector_axis = -1 if parts.in_lanes else -2
    if list(x.shape[1:-2]) == needed and (x.strides[vector_axis] == 1 or x.shape[vector_axis] == 1):
        return Padded(x, [], None, None)
    padded = middle = temporary((x.shape[0], *needed, *x.shape[-2:]), x.dtype, per_worker=per_worker)
    if not x.size:
        return Padded(padded, [padded], None, None)
    for axis, (start, size) in enumerate(inside, 1):
        middle = middle.narrow(axis, start, size)
    return Padded(padded, list(_borders(padded, inside)), middle, x)


def _padded_at_once(work: Work, x: View, parts: Parts) -> View:
    padded = _padded(x, parts, per_worker=False)
    for border in padded.zeroing:
        work.add(filling(border, 0))
    if padded.inside and padded.source:
        work.copy(padded.inside, padded.source)
    return padded.view


def _zeroing_calls(padded: Padded, images: Blocks) -> list[Call]:
    """Borders are zeroed once a chunk, for the most images that it holds at a time."""
    return [call_of(filling(border.narrow(0, 0, images.size), 0)) for border in padded.zeroing]


def _copying_calls(padded: Padded) -> list[Call]:
    return [call_of(copying(padded.inside, padded.source))] if padded.inside and padded.source else []


def _windows(x: View, parts: Parts) -> View:
    """(image, *space, *kernel, in, out, lane)."""
    space = x.strides[1:-2]
    strides = [step * stride for steps in parts.slide[:2] for step, stride in zip(steps, space, strict=True)]
    shape = (x.shape[0], *parts.y.shape[2:-2], *parts.w.shape[1:-2], *x.shape[-2:])
    windows = x.strided(shape, (x.strides[0], *strides, *x.strides[-2:]))
    return windows.insert(windows.rank - (2 if parts.depthwise else 1))


def _correlate(work: Work, parts: Parts, bias: View | None) -> None:
    """y = bias + the windows of x times w."""
    x, w, y = parts[:3]
    rank, (group_count, image_count), outputs = w.rank - 3, y.shape[:2], y.shape[-2]
    depth_bytes = math.prod(w.shape[1:-1]) * w.dtype.itemsize * work.lanes(w.dtype)
    width = panel_width(
        y.shape[-3], outputs, w.dtype, fixed=True, most_vectors=min(4, max(2, _PANEL_BYTES // depth_bytes))
    )
    groups, panels = Blocks(group_count), Blocks(outputs, outputs if parts.in_lanes else width)
    pixels, wanted = math.prod(y.shape[2:-2]) * y.shape[-1], chunks_for(parts.cycles) / (group_count * panels.count)
    shares = even_blocks(image_count, min(wanted, max(image_count * pixels // _PIXELS_PER_PANEL, 2 // panels.count)))
    images = Blocks(image_count, 1, shares)
    bands = even_blocks(y.shape[2], min(wanted, 8 // panels.count) if image_count == group_count == 1 else 1)

    x = x.select(0, groups).part(0, images)
    if bands.count > 1:  # one image can't be shared out, so pad it once and share out its rows
        x = _padded_at_once(work, x, parts)
        padded = Padded(x.part(-2, panels) if parts.depthwise else x, [], None, None)
    else:
        padded = _padded(x.part(-2, panels) if parts.depthwise else x, parts, per_worker=True)
    windows = _windows(padded.view, parts).part(1, bands)

    w, before = w.select(0, groups).part(-1, panels), _zeroing_calls(padded, images)
    if not parts.in_lanes:
        panel = scratch((*w.shape[:-1], width), w.dtype).narrow(-1, 0, w.shape[-1])
        w, before = panel, [*before, call_of(copying(panel, w))]
    w = w.insert(0, 1 + rank).insert(2 * rank + 3)
    y = y.select(0, groups).part(0, images).part(1, bands).part(-2, panels).insert(1 + rank, rank + 1)
    if bias is not None:
        bias = (
            work.contiguous(bias)
            .split(0, group_count)
            .select(0, groups)
            .part(0, panels)
            .insert(1)
            .insert(0, 2 * rank + 2)
        )
    channel, lane = 2 * rank + 2, 2 * rank + 3
    if parts.in_lanes:
        call = contraction(w, windows, y, bias, rows=channel, columns=rank, lanes=lane, fixed=True)
    else:
        call = contraction(windows, w, y, bias, rows=rank, columns=channel, fixed=True)
    work.add(
        Region(
            [*_copying_calls(padded), call],
            parts.cycles,
            [groups, shares, bands, panels],
            images,
            before,
            flops=parts.flops,
        )
    )


@lowers(Convolution)
def convolution(work: Work, op: Convolution, x: View, weight: View, bias: View | None) -> None:
    require(x.dtype.kind == "f")
    lanes = _lanes(work, work.plan.operands[0], weight.shape, op.groups)
    y = image_result(work, lanes, work.plan.operands[0])
    _correlate(work, _parts(work, x, weight, y, Slide(*op.window[1:4]), op.groups, lanes), bias)


def _phases(window: Window, axis: int) -> Iterator[tuple[int, range, int]]:
    """For the inputs at each remainder modulo the stride: the taps that reach them, backwards, and the padding."""
    stride, gap, before = window.stride[axis], window.dilation[axis], window.before[axis]
    for phase in range(min(stride, window.inputs[axis])):
        last = max(
            (tap for tap in range(window.kernel[axis]) if (phase + before - tap * gap) % stride == 0), default=-1
        )
        yield phase, range(last, -1, -(stride // math.gcd(stride, gap))), (last * gap - phase - before) // stride


@lowers(ConvolutionInputGrad)
def input_grad(work: Work, op: ConvolutionInputGrad, grad: View, weight: View) -> None:
    """A correlation with the flipped weights, one for each phase of the stride."""
    require(grad.dtype.kind == "f")
    window, lanes = op.window, _lanes(work, work.plan.operands[0], weight.shape, op.groups)
    out = image_result(work, lanes, work.plan.operands[0])
    gaps = tuple(gap // math.gcd(stride, gap) for stride, gap in zip(window.stride, window.dilation, strict=True))
    parts = _parts(work, grad, weight, out, Slide((), (), ()), op.groups, lanes)
    weights = parts.w if parts.depthwise else parts.w.transposed
    for phases in itertools.product(*(_phases(window, axis) for axis in range(len(gaps)))):
        w, y = weights, parts.y
        for axis, (phase, taps, _) in enumerate(phases):
            w = w.narrow(1 + axis, taps.start, len(taps), taps.step)
            y = y.narrow(
                2 + axis, phase, len(range(phase, window.inputs[axis], window.stride[axis])), window.stride[axis]
            )
        slide = Slide((1,) * len(gaps), gaps, tuple(before for _, _, before in phases))
        if w.size:
            _correlate(work, parts._replace(w=w, y=y, slide=slide), None)
        else:
            work.add(filling(y, 0))


@lowers(ConvolutionWeightGrad)
def weight_grad(work: Work, op: ConvolutionWeightGrad, x: View, grad: View) -> None:
    require(x.dtype.kind == "f")
    out = work.result()
    lanes = _lanes(work, work.plan.operands[0], out.shape, op.groups)
    parts = _parts(work, x, out, arranged(work, grad, lanes), Slide(*op.window[1:4]), op.groups, lanes)
    x, w, y = parts[:3]
    rank, (group_count, image_count), (inputs, outputs) = w.rank - 3, y.shape[:2], w.shape[-2:]
    width = panel_width(inputs * w.shape[-3], outputs, w.dtype, fixed=True)
    groups, panels = Blocks(group_count), Blocks(outputs, outputs if lanes else width)
    slices = even_blocks(inputs, -(-inputs // 96), 16)
    wanted = chunks_for(parts.cycles, 16) / (group_count * panels.count * slices.count)
    shares = even_blocks(image_count, min(wanted, max(_PARTIAL_BYTES // (w.size * w.dtype.itemsize), 1)))
    row_bytes = math.prod(y.shape[3:-2]) * (slices.size + panels.size) * y.shape[-1] * y.dtype.itemsize
    at_a_time = max(
        n
        for n in range(1, shares.size + 1)
        if n == 1 or (shares.size % n == 0 and n * row_bytes * y.shape[2] <= _BAND_BYTES)
    )
    images = Blocks(image_count, at_a_time, shares)

    x = x.select(0, groups).part(0, images).part(-2, panels if parts.depthwise else slices)
    padded = _padded(x, parts, per_worker=True)
    windows, calls = _windows(padded.view, parts), _copying_calls(padded)
    y = y.select(0, groups).part(0, images).part(-2, panels)
    if panels.count > 2:
        panel = scratch(y.shape, y.dtype)
        y, calls = panel, [*calls, call_of(copying(panel, y))]
    y = y.insert(1 + rank, rank + 1)

    # Sums gather in scratch memory with the output channels last. Several shares of the images meet in `partial`.
    partial = temporary((shares.count, *w.shape), w.dtype) if shares.count > 1 else w.insert(0)
    own = partial.row_for(shares).select(0, groups).part(-2, slices).part(-1, panels)
    sums = scratch(own.shape, w.dtype) if shares.count == 1 else own
    total = sums.insert(0, 1 + rank).insert(2 * rank + 3)
    band = -(-y.shape[1] // -(-row_bytes * y.shape[1] // _BAND_BYTES))
    for start in range(0, y.shape[1], band):
        a, b = (view.narrow(1, start, min(band, y.shape[1] - start)) for view in (windows, y))
        calls.append(_weight_contraction(a, b, total, parts, dynamic(1) if start else position(images)))
    after = [call_of(copying(own, sums))] if sums is not own else []
    work.add(
        Region(
            calls,
            parts.cycles,
            [groups, shares, panels, slices],
            images,
            _zeroing_calls(padded, images),
            after,
            flops=parts.flops,
        )
    )
    if shares.count > 1:
        (added,) = work.reduce("add", [0], lambda x: x, partial)
        work.copy(w, added.select(0, 0))


def _weight_contraction(windows: View, grad: View, total: View, parts: Parts, accumulate: Argument) -> Call:
    inputs, outputs, lane = range(total.rank - 3, total.rank)
    if parts.in_lanes:
        return contraction(
            grad, windows, total, rows=outputs, columns=inputs, lanes=lane, accumulate=accumulate, fixed=True
        )
    return contraction(windows, grad, total, rows=inputs, columns=outputs, accumulate=accumulate, fixed=True)
