"""A convolution's operands with their axes in one order, and the padding of its images."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from pangrad.backends.cpu.lowering.work import Work
from pangrad.backends.cpu.tiling import cycles_of
from pangrad.backends.maps import Map, copying, filling
from pangrad.backends.views import Blocks, View, largest, temporary
from pangrad.core.shapes import Shape

_PARTIAL_BYTES = 4 << 20  # of all partial weight gradients


class Slide(NamedTuple):
    """As in `Window`, but `before` may be negative."""

    stride: Shape
    dilation: Shape
    before: Shape


class Parts(NamedTuple):
    """x and y are (group, image, *space, channel, lane), and w is (group, *kernel, in, out)."""

    x: View
    w: View
    y: View
    slide: Slide
    depthwise: bool = False  # then there is one group, x has a channel for each of `out`, and `in` has size 1

    @property
    def in_lanes(self) -> bool:
        return self.x.shape[-1] > 1

    @property
    def kernel(self) -> Shape:
        return self.w.shape[1:-2]

    @property
    def outputs(self) -> Shape:
        return self.y.shape[2:-2]

    @property
    def reach(self) -> Shape:
        """How much of the padded input the windows cover."""
        axes = zip(self.outputs, self.kernel, self.slide.stride, self.slide.dilation, strict=True)
        return tuple((outputs - 1) * stride + (taps - 1) * gap + 1 for outputs, taps, stride, gap in axes)

    @property
    def flops(self) -> int:
        return 2 * self.y.size * math.prod(self.w.shape[1:-1])

    @property
    def cycles(self) -> float:
        return cycles_of(self.flops // 2, self.y.dtype) + self.x.size / 8

    @property
    def most_shares(self) -> int:
        """Into how many partial sums the weight's gradient may be divided."""
        return max(_PARTIAL_BYTES // (self.w.size * self.w.dtype.itemsize), 1)


def split_into_parts(work: Work, x: View, w: View, y: View, slide: Slide, groups: int, lanes: int) -> Parts:
    def images(x: View, groups: int) -> View:
        x = x.in_lanes(lanes) if lanes else work.plain(x).insert(x.rank)
        return x.split(1, groups).move(2, -2).move(1, 0)

    w = work.plain(w).split(0, groups).move(2, -1).move(1, -1)
    if groups > 1 and w.shape[-2:] == (1, 1):  # the groups are the channels that fill a vector
        return Parts(images(x, 1), w.move(0, -1).move(-2, 0), images(y, 1), slide, depthwise=True)
    return Parts(images(x, groups), w, images(y, groups), slide)


def padding(target: View, x: View, before: Sequence[int]) -> tuple[list[Map], list[Map]]:
    """The maps that zero the target's borders, and those that fill the rest. Spatial axes start at axis 1."""
    borders = []
    for axis, shift in enumerate(before, 1):
        size = target.shape[axis]
        start = min(max(shift, 0), size)
        count = max(0, min(size - start, x.shape[axis] + min(shift, 0)))
        borders += [target.narrow(axis, 0, start), target.narrow(axis, start + count, size - start - count)]
        target, x = target.narrow(axis, start, count), x.narrow(axis, max(-shift, 0), count)
    zeroing = [filling(x.narrow(0, 0, largest(x.shape[0])), 0) for x in borders if x.size]
    return zeroing, [copying(target, x)] if x.size else []


def partial_weights(parts: Parts, shares: Blocks) -> View:
    """Memory for the weight's gradient from each share of the images. With one share, the gradient itself."""
    return temporary((shares.count, *parts.w.shape), parts.w.dtype) if shares.count > 1 else parts.w.insert(0)


def add_up(work: Work, parts: Parts, partial: View) -> None:
    if partial.buffer is not parts.w.buffer:
        total = work.reduce("add", [0], lambda x: x, partial)[0] if partial.shape[0] > 1 else partial
        work.copy(parts.w, total.select(0, 0))
