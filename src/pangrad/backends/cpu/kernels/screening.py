"""Finding the values for which Winograd's method would be worse than the direct one by more than rounding.

Its error at any output of a tile follows the largest value in the tile's patch, and the largest tap of the filter. So
every window must hold something near that value, and no tap may be masked. A window's size is judged by one square of
2x2 pixels that lies wholly in it. Magnitudes are compared by their bits, which puts NaN above everything.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import reduce
from typing import NamedTuple

from pangrad.backends.cpu.ir import Function, Pointer, Value, Variable
from pangrad.core import dtypes

_MAGNITUDE, _ONE_DOUBLING = 0x7FFFFFFF, 1 << 23
_TOO_LARGE = (127 + 50) * _ONE_DOUBLING  # 2**50: below it, no sum of products of transformed values overflows
_MOST_DOUBLINGS = 5  # from a tile's weakest window to its peak
_LOW_DIGITS = (1 << 17) - 1  # which small integers lack, whose sums must come out exact


class Squares(NamedTuple):
    """The peak of each square, for some images of `rows` by `columns` tiles.

    A tile's patch touches four by four squares, of which the inner four stand for its windows.
    """

    peaks: Pointer
    images: Value
    rows: Value
    columns: Value

    def line(self, image: Value, row: Value) -> Pointer:
        return self.peaks + (image * (self.rows * 2 + 2) + row) * (self.columns * 2 + 2)

    def places(self, f: Function) -> Iterator[tuple[Value, Value, Value]]:
        for image in f.loop(self.images):
            for row in f.loop(self.rows):
                for column in f.loop(self.columns):
                    yield image, row, column

    def extremes(self, image: Value, row: Value, column: Value) -> tuple[Value, Value]:
        """A tile's peak, and that of its weakest window."""
        lines = [self.line(image, row * 2 + down) + column * 2 for down in range(4)]
        peak = reduce(_larger, [line.load(4) for line in lines]).fold(_larger)
        return peak, _smaller((lines[1] + 1).load(2), (lines[2] + 1).load(2)).fold(_smaller)


class Span(NamedTuple):
    """Along one axis: how many pixels are no padding, their stride, and how much padding comes before them."""

    size: Value
    stride: Value
    before: Value

    def offsets(self, square: Value) -> list[Value]:
        """A square that reaches into the padding takes the nearest pixels, which lie in the same windows."""
        return [(square * 2 - self.before - back).at_most(self.size - 1).at_least(0) * self.stride for back in (1, 0)]


def _larger(a: Value, b: Value) -> Value:
    return a.intrinsic("smax", b)


def _smaller(a: Value, b: Value) -> Value:
    return a.intrinsic("smin", b)


def squares_kernel(
    f: Function, pixels: Pointer, image_stride: Value, down: Span, across: Span, channels: Value, squares: Squares
) -> None:
    """Fill in the peaks. The pixels are read as integers, and the channels are a multiple of the lanes."""
    lanes = f.target.lanes(pixels.dtype)
    for image in f.loop(squares.images):
        for row in f.loop(squares.rows * 2 + 2):
            lines, peaks = [pixels + (image * image_stride + y) for y in down.offsets(row)], squares.line(image, row)
            for column in f.loop(squares.columns * 2 + 2):
                corners = [line + x for x in across.offsets(column) for line in lines]
                peak = Variable(f.constant(0, pixels.dtype, lanes))
                for start in f.loop(channels, lanes):
                    found = [(corner + start).load(lanes) & _MAGNITUDE for corner in corners]
                    peak.value = _larger(peak.value, reduce(_larger, found))
                peaks[column] = peak.value.fold(_larger)


def screen_images_kernel(f: Function, squares: Squares, image_flags: Pointer, any_flag: Pointer) -> None:
    """Flag the images in which some tile is uneven."""
    for place in squares.places(f):
        peak, weakest = squares.extremes(*place)
        with f.when((peak - weakest > _MOST_DOUBLINGS * _ONE_DOUBLING) | (peak > _TOO_LARGE)):
            image_flags[place[0]] = any_flag[0] = 1


def screen_sums_kernel(f: Function, inputs: Squares, grads: Squares, flag: Pointer) -> None:
    """A filter's gradient is a sum over tiles, so it is the sums of their extremes that must be near each other."""
    sums = [Variable(f.constant(0, dtypes.float64)) for _ in range(2)]
    for place in inputs.places(f):
        pairs = list(zip(inputs.extremes(*place), grads.extremes(*place), strict=True))
        with f.when(_larger(*pairs[0]) > _TOO_LARGE):
            flag[0] = 1
        for total, pair in zip(sums, pairs, strict=True):
            x, grad = (bits.convert("bitcast", dtypes.float32).astype(dtypes.float64) for bits in pair)
            total.value = x.times_plus(grad, total.value)
    with f.when(sums[0].value > sums[1].value * 2.0**_MOST_DOUBLINGS):
        flag[0] = 1


def screen_weights_kernel(
    f: Function, weights: Pointer, taps: int, tap_stride: Value, rows: Value, width: Value, flags: Pointer, count: Value
) -> None:
    """Set all the flags if a weight is zero or too large, or if all are as short as small integers are."""
    lanes = f.target.lanes(weights.dtype)
    least, most, digits = (Variable(f.constant(start, weights.dtype, lanes)) for start in (_MAGNITUDE, 0, 0))
    for tap in f.loop(taps):
        for start in f.loop(rows * width, lanes):
            bits = (weights + (tap * tap_stride + start)).load(lanes) & _MAGNITUDE
            least.value, most.value = _smaller(least.value, bits), _larger(most.value, bits)
            digits.value |= bits & _LOW_DIGITS
    extreme = least.value.fold(_smaller).equals(0) | (most.value.fold(_larger) > _TOO_LARGE)
    with f.when(extreme | digits.value.fold(_larger).equals(0)):
        for place in f.loop(count):
            flags[place] = 1
