"""3x3 convolution by Winograd's method: tiles of the images are transformed, and meet in 36 matrix products.

A tile's values mix, so they are screened on the way. Whatever is flagged is done again by the direct method.
"""

from __future__ import annotations

import math
from collections.abc import Iterator

from pangrad.backends.cpu.kernels import winograd
from pangrad.backends.cpu.kernels.transposes import Axis
from pangrad.backends.cpu.lowering.convolution import direct
from pangrad.backends.cpu.lowering.convolution.parts import Parts, add_up, padding
from pangrad.backends.cpu.lowering.convolution.screening import Flags, Peaks
from pangrad.backends.cpu.lowering.work import Work
from pangrad.backends.cpu.regions import (
    Argument,
    Call,
    Region,
    address,
    chunks_for,
    chunks_to_occupy,
    dynamic,
    even_blocks,
    position,
)
from pangrad.backends.cpu.scheduling import call_of
from pangrad.backends.cpu.tiling import contraction
from pangrad.backends.maps import copying, filling
from pangrad.backends.views import Blocks, Size, View, largest, merged, scratch, temporary
from pangrad.core.dtypes import int64
from pangrad.core.shapes import Shape, dense_strides
from pangrad.ops.windows import Window

TILE, PATCH = 4, 6
_LEAST_FLOPS = 100_000_000  # smaller layers keep the direct method's closer rounding
# Transformed weights are four times as many. Past so many a tap they leave the cache, and only many tiles repay that.
_CACHED_WEIGHTS = 128 * 128
_WEIGHTS_PER_TILE = 512
_TILES_BYTES = 256 << 10  # of transformed tiles, in and out, at a time
_LEAST_TILES, _LEAST_TILES_IF_UNCACHED = 24, 64
_CHANNELS_PER_SLICE = 64
_LEAST_PREPARED_TILES = 12
_PIXELS_PER_SHARE = 4096  # beside which a partial sum of the weights' gradient costs nothing
_ENOUGH_CHUNKS = 4  # from which the bands of an image stay together
_HEAD = 16  # floats before the prepared weights, which hold their flag
_BYTES_AHEAD = 32 << 10


def _fits(window: Window, inputs: int, outputs: int) -> bool:
    if (window.kernel, window.stride, window.dilation) != ((3, 3), (1, 1), (1, 1)) or inputs % 16 or outputs % 16:
        return False
    sides = zip(window.inputs, window.before, window.outputs, strict=True)
    if any(before > 2 or count > size + before for size, before, count in sides):  # some window holds only padding
        return False
    return _tile_count(window) * TILE**2 < 1.5 * math.prod(window.outputs)


def _tile_count(window: Window) -> int:
    return math.prod(-(-size // TILE) for size in window.outputs)


def pays(parts: Parts, *, for_weights: bool) -> bool:
    (inputs, outputs), images = parts.w.shape[-2:], parts.y.shape[1]
    window = Window(parts.kernel, *parts.slide, parts.x.shape[2:-2], parts.outputs)
    if parts.in_lanes or parts.w.shape[0] > 1 or parts.w.dtype.itemsize != 4 or not _fits(window, inputs, outputs):
        return False
    tiles = images * _tile_count(window)
    repays = inputs * outputs <= max(_CACHED_WEIGHTS, tiles * _WEIGHTS_PER_TILE) or (for_weights and tiles >= 32)
    return repays and images > 1 and parts.flops >= _LEAST_FLOPS


def pays_once_prepared(window: Window, images: int, weight_shape: Shape) -> bool:
    """Then the weights need only be read, so fewer tiles repay them."""
    outputs, inputs = weight_shape[:2]
    flops = 2 * images * math.prod(window.outputs) * math.prod(weight_shape)
    return (
        _fits(window, inputs, outputs)
        and images * _tile_count(window) >= _LEAST_PREPARED_TILES
        and flops >= _LEAST_FLOPS
    )


def _transform(transform: winograd.Transform, source: View, target: View, bias: View | None = None) -> Call:
    """Both views are (..., side, side, channel)."""
    outer = merged([x.strided(source.shape[:-3], x.strides[:-3]) for x in (source, target)])
    squares = [Axis(*map(dynamic, axis)) for axis in zip(outer[0].shape, *(x.strides for x in outer), strict=True)]
    sides = [Axis(source.shape[axis], source.strides[axis], target.strides[axis]) for axis in (-3, -2)]
    pointers = address(source), address(target, written=True)
    return Call(
        winograd.transform_kernel,
        transform,
        *pointers,
        squares,
        sides,
        dynamic(source.shape[-1]),
        bias and address(bias),
    )


def _tiles(x: View, side: int) -> View:
    """(image, row, column, channel) -> (image, tile row, tile column, side, side, channel)."""
    counts = [(size - side) // TILE + 1 for size in x.shape[1:3]]
    image, row, column, channel = x.strides
    return x.strided(
        (x.shape[0], *counts, side, side, x.shape[3]), (image, TILE * row, TILE * column, row, column, channel)
    )


class _Bands:
    """The images of a chunk, a few rows of tiles at a time, with scratch memory that all bands use."""

    def __init__(self, parts: Parts, inputs: int, outputs: int, most_shares: float) -> None:
        self.parts, image_count = parts, parts.y.shape[1]
        rows, self.columns = (-(-size // TILE) for size in parts.outputs)
        least = _LEAST_TILES if inputs * outputs <= _CACHED_WEIGHTS else _LEAST_TILES_IF_UNCACHED
        wanted = max(_TILES_BYTES // (PATCH**2 * (inputs + outputs) * 4), least)
        count = -(-rows * self.columns // wanted)
        self.rows = even_blocks(rows, count)
        if image_count == 1 and self.rows.count % 2 and count > 1:  # or two threads would get uneven shares
            self.rows = even_blocks(rows, 2 * self.rows.count)
        self.shares = even_blocks(image_count, min(most_shares, max(image_count * rows * self.columns // least, 2)))
        fitting = range(1, max(wanted // (rows * self.columns), 1) + 1)
        self.images = Blocks(image_count, max(n for n in fitting if self.shares.size % n == 0), self.shares)

    def own(self, x: View) -> View:
        return x.select(0, 0).select(-1, 0).part(0, self.images)

    def __iter__(self) -> Iterator[tuple[int, int]]:
        """Each band's first row of pixels, and its number of rows of tiles."""
        for start in range(0, self.rows.total, self.rows.size):
            yield start * TILE, min(self.rows.size, self.rows.total - start)

    def pixels(self, channels: Size, side: int) -> View:
        sizes = (count * TILE + side - TILE for count in (self.rows.size, self.columns))
        return scratch((self.images.extent, *sizes, channels), self.parts.w.dtype)

    def points(self, channels: Size) -> View:
        """Transformed tiles. Each is a line longer than it needs, so that they spread over the cache's sets."""
        width = largest(channels)
        tiles = scratch((self.images.extent, self.rows.size, self.columns, PATCH**2 * width + 16), self.parts.w.dtype)
        return tiles.strided((*tiles.shape[:3], PATCH, PATCH, channels), (*tiles.strides[:3], PATCH * width, width, 1))

    def spread(
        self, transform: winograd.Transform, x: View, before: tuple[int, int], pixels: View, points: View, peaks: Peaks
    ) -> list[Call]:
        """Fill `points` and `peaks` from the tiles of x, padded by way of `pixels` if they reach outside it."""
        side = pixels.shape[2] - (self.columns - 1) * TILE
        height, width = (points.shape[1] - 1) * TILE + side, pixels.shape[2]
        if (
            x.strides[-1] == 1
            and before[0] <= 0 == before[1]
            and height - before[0] <= x.shape[1]
            and width <= x.shape[2]
        ):
            pixels, calls = x.narrow(1, -before[0], height).narrow(2, 0, width), []
        else:
            pixels = pixels.narrow(1, 0, height)
            calls = [call_of(stage) for stages in padding(pixels, x, before) for stage in stages]
        real, (top, left) = pixels, (max(shift, 0) for shift in before)
        for axis, start in ((1, top), (2, left)):
            real = real.narrow(axis, start, min(x.shape[axis] + before[axis - 1], pixels.shape[axis]) - start)
        rim = (PATCH - side) // 2  # a tile of gradients has none, but is screened like a patch
        return [
            *calls,
            peaks.measuring(real, (top + rim, left + rim)),
            _transform(transform, _tiles(pixels, side), points),
        ]


def _by_panel(x: View) -> View:
    """The last axis as (panel, width), in the widest panels that divide it."""
    lanes = Work.lanes(x.dtype)
    vectors = largest(x.shape[-1]) // lanes
    widest = 4 if lanes == 16 else 2
    return x.split(-1, vectors // max(count for count in range(1, widest + 1) if vectors % count == 0))


def _products(
    inputs: View, weights: View, outputs: View, accumulate: Argument | None = None, ahead: View | None = None
) -> Call:
    """On the axes (side, side, panel, image, tile row, tile column, in, out). With `accumulate`, into the weights."""
    inputs = inputs.permute([3, 4, 0, 1, 2, 5]).insert(2).insert(7)
    outputs = _by_panel(outputs).permute([3, 4, 5, 0, 1, 2, 6]).insert(6)
    weights = _by_panel(weights).move(3, 2).insert(3, 3)
    if accumulate is None:
        return contraction(inputs, weights, outputs, rows=5, columns=7, fixed=True, ahead=ahead)
    return contraction(inputs, outputs, weights, rows=6, columns=7, accumulate=accumulate, fixed=True)


def _slice_width(outputs: int) -> int:
    return max(size for size in range(16, _CHANNELS_PER_SLICE + 1, 16) if outputs % size == 0)


def _equal_slices(outputs: int, wanted: int) -> Blocks:
    """At most so many, none narrower than two cache lines."""
    widths = (size for size in range(32, outputs, 32) if outputs % size == 0 and outputs // size <= wanted)
    return Blocks(outputs, next(widths, outputs))


def prepared_size(weight_shape: Shape) -> int:
    return _HEAD + PATCH**2 * math.prod(weight_shape[:2])


def _prepared_parts(prepared: View, inputs: int, outputs: int) -> tuple[View, View]:
    """The word that says whether the weights are unfit, and them as (slice, side, side, in, out)."""
    width = _slice_width(outputs)
    shape = (outputs // width, PATCH, PATCH, inputs, width)
    return prepared._replace(dtype=int64).strided((1,), (1,)), prepared.narrow(0, _HEAD, 0).strided(
        shape, dense_strides(shape)
    )


def prepare(work: Work, w: View, prepared: View) -> None:
    """Screen and transform (row, column, in, out)."""
    (inputs, outputs), w, flags = w.shape[-2:], work.contiguous(w), Flags(work)
    unfit, points = _prepared_parts(prepared, inputs, outputs)
    _spread_weights(work, w, w.split(3, points.shape[0]).permute([2, 3, 0, 1, 4]), points.move(3, 0), flags)
    work.copy(unfit, flags.any)


def _spread_weights(work: Work, w: View, source: View, points: View, flags: Flags) -> None:
    """`source` and `points` are (in, ..., side, side, out)."""
    slices = even_blocks(w.shape[2], chunks_for(points.size / 4))
    transform = _transform(winograd.spread_weights, source.part(0, slices), points.part(0, slices))
    work.add(Region([flags.screening_weights(w.part(2, slices)), transform], points.size / 4, [slices]))


def correlate(work: Work, parts: Parts, bias: View | None, prepared: View | None = None) -> None:
    (inputs, outputs), (top, left), (height, width) = parts.w.shape[-2:], parts.slide.before, parts.outputs
    if prepared is None:
        flags, w = Flags(work, parts.y.shape[1]), work.contiguous(parts.w.select(0, 0))
        weights = temporary((PATCH, PATCH, inputs + 1, outputs), w.dtype).narrow(2, 0, inputs)  # spare, for the sets
        _spread_weights(work, w, w.move(2, 0), weights.move(2, 0), flags)
        slices, ahead = Blocks(outputs, outputs), None
    else:
        unfit, weights = _prepared_parts(prepared, inputs, outputs)
        flags, slices = Flags(work, parts.y.shape[1], unfit), Blocks(outputs, weights.shape[-1])
        weights = weights.row_for(slices)
        ahead = weights.shifted(_BYTES_AHEAD) if inputs * outputs > _CACHED_WEIGHTS // 2 else None
    least = chunks_to_occupy(parts.cycles / 3)
    bands = _Bands(parts, inputs, slices.size, max(chunks_for(parts.cycles / 3, 16), least) / slices.count)
    if prepared is None:  # each slice transforms the images again
        slices = _equal_slices(outputs, least // (bands.shares.count * bands.rows.count))
        weights = weights.part(-1, slices)
    x, y = bands.own(parts.x), bands.own(parts.y).part(-1, slices)
    patches, results = bands.pixels(inputs, PATCH), bands.pixels(slices.size, TILE)
    all_spread, all_products = bands.points(inputs), bands.points(slices.size)
    cases = []
    for start, rows in bands:
        spread, products = all_spread.narrow(1, 0, rows), all_products.narrow(1, 0, rows)
        peaks = Peaks(spread)
        calls = bands.spread(winograd.spread_input, x, (top - start, left), patches, spread, peaks)
        calls += [flags.screening_images(peaks, bands.images), _products(spread, weights, products, ahead=ahead)]
        band = y.narrow(1, start, min(rows * TILE, height - start))
        whole_tiles = band.shape[1] % TILE == width % TILE == 0
        gathered = band if whole_tiles else results.narrow(1, 0, rows * TILE)
        calls.append(
            _transform(winograd.gather_output, products, _tiles(gathered, TILE), bias and bias.part(0, slices))
        )
        if not whole_tiles:
            calls.append(call_of(copying(band, gathered.narrow(1, 0, band.shape[1]).narrow(2, 0, width))))
        cases.append([call.only_if(address(flags.everything), 0) for call in calls])
    if bands.shares.count * slices.count >= max(_ENOUGH_CHUNKS, least):
        cases = [[call for case in cases for call in case]]
    grid = [bands.shares, slices, Blocks(len(cases))]
    work.add(Region([], parts.cycles / 3, grid, bands.images, flops=parts.flops, cases=cases))
    flags.redo(lambda draft: direct.correlate(draft, parts, bias))


def _slices(channels: int) -> Blocks:
    return Blocks(channels, _slice_width(channels))


def weight_grad(work: Work, parts: Parts) -> None:
    (top, left), dtype = parts.slide.before, parts.w.dtype
    inputs, outputs = map(_slices, parts.w.shape[-2:])
    is_long = parts.y.shape[1] * math.prod(parts.outputs) >= 16 * _PIXELS_PER_SHARE
    wanted = chunks_for(parts.cycles / 3, 16 if is_long else 8) / (inputs.count * outputs.count)
    bands = _Bands(parts, inputs.size, outputs.size, min(wanted, parts.most_shares))
    x, y = bands.own(parts.x).part(-1, inputs), bands.own(parts.y).part(-1, outputs)
    patches, grads = bands.pixels(inputs.size, PATCH), bands.pixels(outputs.size, TILE)
    all_spread, all_spread_grads = bands.points(inputs.size), bands.points(outputs.size)
    sums = scratch((PATCH, PATCH, inputs.size + 1, outputs.size), dtype).narrow(2, 0, inputs.size)
    calls, flags = [], Flags(work)
    for start, rows in bands:
        spread, spread_grads = all_spread.narrow(1, 0, rows), all_spread_grads.narrow(1, 0, rows)
        peaks, grad_peaks = Peaks(spread), Peaks(spread_grads)
        calls += bands.spread(winograd.spread_input, x, (top - start, left), patches, spread, peaks)
        calls += bands.spread(winograd.spread_output, y, (-start, 0), grads, spread_grads, grad_peaks)
        calls.append(flags.screening_sums(peaks, grad_peaks))
        calls.append(_products(spread, sums, spread_grads, dynamic(1) if start else position(bands.images)))

    partial = temporary((bands.shares.count, *parts.w.shape), dtype)
    own = partial.row_for(bands.shares).select(0, 0).part(2, inputs).part(3, outputs)
    after = [_transform(winograd.gather_weights, sums.move(2, 0), own.move(2, 0))]
    grid = [bands.shares, inputs, outputs]
    calls, after = ([call.only_if(address(flags.any), 0) for call in part] for part in (calls, after))
    work.add(Region(calls, parts.cycles / 3, grid, bands.images, after=after, flops=parts.flops))

    def directly(draft: Work) -> None:
        direct.weight_grad(draft, parts._replace(w=partial.select(0, 0)))
        if bands.shares.count > 1:
            draft.add(filling(partial.narrow(0, 1, bands.shares.count - 1), 0))

    flags.redo(directly)
    add_up(work, parts, partial)
