"""A band of an image's rows, with zeros where it reaches past the image."""

from __future__ import annotations

from typing import NamedTuple

from pangrad.backends.cpu.ir import Function, Index, Pointer, Value


class Rows(NamedTuple):
    """Rows of pixels, each with contiguous channels."""

    at: Pointer
    height: Value
    row_stride: Value
    pixel_stride: Value


def padded_band_kernel(
    f: Function, image: Rows, band: Rows, first_row: Value, pixels: tuple[Value, Value, Value], channels: Value
) -> None:
    """Each row of the band is so many `pixels` of zeros, of the image, and of zeros again."""
    lanes, (left, inside, right) = f.target.lanes(band.at.dtype), pixels
    zeros = f.constant(0, band.at.dtype, lanes)

    def fill(at: Pointer, count: Index, source: Pointer | None = None) -> None:
        for pixel in f.loop(count):
            for start, mask in f.vectors(channels, lanes):
                value = zeros if source is None else (source + pixel * image.pixel_stride + start).load(lanes, mask)
                (at + pixel * band.pixel_stride + start).store(value, mask)

    for row in f.loop(band.height):
        at, place = band.at + row * band.row_stride, first_row + row
        copied = ((place >= 0) & (place < image.height)).select(inside, 0)
        fill(at, left)
        fill(at + left * band.pixel_stride, copied, image.at + place * image.row_stride)
        fill(at + (left + copied) * band.pixel_stride, inside - copied + right)
