"""Pooling and its gradients, on images laid out as (*space, width) with `width` contiguous values a pixel."""

from __future__ import annotations

import contextlib
import itertools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from pangrad.backends.cpu.ir import Function, Index, Pointer, Value, Variable
from pangrad.core import dtypes
from pangrad.core.shapes import Shape

_MOST_UNROLLED_TAPS = 9


class Geometry(NamedTuple):
    images: Any
    width: Any
    stretch: Any  # of each pixel's values, which this call takes
    inputs: tuple[Any, ...]
    outputs: tuple[Any, ...]
    kernel: Shape
    stride: Shape
    dilation: Shape
    before: Shape
    inside: bool  # no window reaches into the padding
    tiles: bool  # each input lies in exactly one window


class _Window(NamedTuple):
    """One vector of one output pixel."""

    f: Function
    geometry: Geometry
    position: tuple[Index, ...]
    image: Index  # the offset of this vector in the input image's first pixel
    output: Index
    lanes: int
    mask: Value | None

    def taps(self) -> Iterator[tuple[Value, Index]]:
        """For each tap that lies inside the input: its pixel's number, and its offset."""
        g, f = self.geometry, self.f
        unrolled = g.inside and math.prod(g.kernel) <= _MOST_UNROLLED_TAPS
        for tap in itertools.product(*map(range, g.kernel)) if unrolled else _grid(f, g.kernel):
            pixel, fits = f.index(0), f.constant(True, dtypes.bool)
            for axis, size in enumerate(g.inputs):
                place = f.index(self.position[axis] * g.stride[axis] + tap[axis] * g.dilation[axis] - g.before[axis])
                pixel, fits = pixel * size + place, fits & (place >= 0) & (place < size)
            with contextlib.nullcontext() if g.inside else f.when(fits):
                yield pixel, self.image + pixel * g.width

    def load(self, at: Pointer) -> Value:
        return at.load(self.lanes, self.mask)

    def spread(self, at: Pointer, value: Value) -> None:
        at.store(value if self.geometry.tiles else self.load(at) + value, self.mask)


def _grid(f: Function, sizes: tuple[Index, ...]) -> Iterator[tuple[Index, ...]]:
    if not sizes:
        yield ()
        return
    for index in f.loop(sizes[0]):
        for rest in _grid(f, sizes[1:]):
            yield index, *rest


def _windows(f: Function, g: Geometry, values: Pointer) -> Iterator[_Window]:
    lanes = f.target.lanes(values.dtype)
    for image, *position in _grid(f, (g.images, *g.outputs)):
        pixel = image
        for place, size in zip(position, g.outputs, strict=True):
            pixel = pixel * size + place
        first_input = image * math.prod(g.inputs) * g.width
        for start, mask in f.vectors(g.stretch, lanes):
            yield _Window(f, g, tuple(position), first_input + start, pixel * g.width + start, lanes, mask)


def max_pool_kernel(f: Function, g: Geometry, x: Pointer, y: Pointer, winners: Pointer) -> None:
    for window in _windows(f, g, x):
        best = Variable(f.constant(-math.inf, x.dtype, window.lanes))
        winner = Variable(f.constant(-1, dtypes.int32, window.lanes))
        for pixel, offset in window.taps():
            value = window.load(x + offset)
            wins = (value > best.value) | value.is_nan() | (winner.value < 0)
            best.value = wins.select(value, best.value)
            winner.value = wins.select(pixel.astype(dtypes.int32).splat(window.lanes), winner.value)
        (y + window.output).store(best.value, window.mask)
        (winners + window.output).store(winner.value, window.mask)


def max_pool_grad_kernel(f: Function, g: Geometry, dx: Pointer, dy: Pointer, winners: Pointer) -> None:
    for window in _windows(f, g, dy):
        grad, winner = window.load(dy + window.output), window.load(winners + window.output)
        for pixel, offset in window.taps():
            window.spread(dx + offset, winner.equals(pixel.astype(dtypes.int32)).select(grad, 0))


def sum_pool_kernel(f: Function, g: Geometry, x: Pointer, y: Pointer, scale: float) -> None:
    for window in _windows(f, g, x):
        total = Variable(f.constant(0, x.dtype, window.lanes))
        for _, offset in window.taps():
            total.value += window.load(x + offset)
        (y + window.output).store(total.value * scale, window.mask)


def sum_pool_grad_kernel(f: Function, g: Geometry, dx: Pointer, dy: Pointer, scale: float) -> None:
    for window in _windows(f, g, dy):
        grad = window.load(dy + window.output) * scale
        for _, offset in window.taps():
            window.spread(dx + offset, grad)
