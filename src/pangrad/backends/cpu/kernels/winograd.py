"""The transforms of Winograd's F(4x4, 3x3), which gets 16 outputs from 36 products in place of 144.

A filter and a patch are polynomials, multiplied by their values at 0, A, -A, B, -B and infinity. These points
round several times less than the usual 1 and 2.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from pangrad.backends.cpu.ir import Function, Pointer, Value
from pangrad.backends.cpu.kernels.transposes import Axis, places

A, B = 0.625, 1.5
# For each finite point, one over the product of its distances from the others.
_AT_ZERO, _AT_A, _AT_B = 1 / (A * B) ** 2, 1 / (2 * A**2 * (A**2 - B**2)), 1 / (2 * B**2 * (B**2 - A**2))

Transform = Callable[..., Sequence[Value]]


def _both_signs(even: Value, odd: Value, point: float) -> tuple[Value, Value]:
    return odd.times_plus(point, even), odd.times_plus(-point, even)


def spread_input(d0: Value, d1: Value, d2: Value, d3: Value, d4: Value, d5: Value) -> Sequence[Value]:
    def end(low: Value, middle: Value, high: Value) -> Value:
        return low.times_plus((A * B) ** 2, middle.times_plus(-(A**2) - B**2, high))

    def pair(point: float, other: float) -> tuple[Value, Value]:
        return _both_signs(d2.times_plus(-(other**2), d4), d1.times_plus(-(other**2), d3), point)

    return end(d0, d2, d4), *pair(A, B), *pair(B, A), end(d1, d3, d5)


def spread_weights(g0: Value, g1: Value, g2: Value) -> Sequence[Value]:
    def pair(point: float, scale: float) -> tuple[Value, Value]:
        return _both_signs(g2.times_plus(point**2, g0) * scale, g1, point * scale)

    return g0 * _AT_ZERO, *pair(A, _AT_A), *pair(B, _AT_B), g2


def gather_output(zero: Value, a: Value, minus_a: Value, b: Value, minus_b: Value, infinity: Value) -> Sequence[Value]:
    even_a, odd_a, even_b, odd_b = a + minus_a, a - minus_a, b + minus_b, b - minus_b
    return (
        zero + even_a + even_b,
        odd_a.times_plus(A, odd_b * B),
        even_a.times_plus(A**2, even_b * B**2),
        odd_a.times_plus(A**3, odd_b.times_plus(B**3, infinity)),
    )


def spread_output(y0: Value, y1: Value, y2: Value, y3: Value) -> Sequence[Value]:
    """The transpose of `gather_output`."""

    def pair(point: float) -> tuple[Value, Value]:
        return _both_signs(y2.times_plus(point**2, y0), y3.times_plus(point**2, y1), point)

    return y0, *pair(A), *pair(B), y3


def gather_weights(zero: Value, a: Value, minus_a: Value, b: Value, minus_b: Value, infinity: Value) -> Sequence[Value]:
    """The transpose of `spread_weights`."""
    even_a, even_b = (a + minus_a) * _AT_A, (b + minus_b) * _AT_B
    return (
        zero.times_plus(_AT_ZERO, even_a + even_b),
        (a - minus_a).times_plus(A * _AT_A, (b - minus_b) * (B * _AT_B)),
        even_a.times_plus(A**2, even_b.times_plus(B**2, infinity)),
    )


def transform_kernel(
    f: Function,
    transform: Transform,
    source: Pointer,
    target: Pointer,
    squares: Sequence[Axis],
    sides: tuple[Axis, Axis],
    width: Any,
    bias: Pointer | None,
) -> None:
    """Transform the columns, then the rows, of each square. An element is `width` values, a multiple of the lanes."""
    lanes, (down, across) = f.target.lanes(source.dtype), sides
    for source_at, target_at in places(f, squares, source, target):
        for start in f.loop(width, lanes):
            inputs, outputs = source_at + start, target_at + start
            columns = [
                transform(
                    *((inputs + (row * down.source + column * across.source)).load(lanes) for row in range(down.size))
                )
                for column in range(across.size)
            ]
            for row, values in enumerate(zip(*columns, strict=True)):
                for column, value in enumerate(transform(*values)):
                    shifted = value if bias is None else value + (bias + start).load(lanes)
                    (outputs + (row * down.target + column * across.target)).store(shifted)
