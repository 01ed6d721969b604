"""Pooling regions of interest to one size, as detectors do.

Images are (batch, channels, height, width). Regions are (count, 5): the image's place in the batch, and then left, top,
right and bottom, in pixels of those images. Results are (count, channels, *size). Regions get no gradient.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.dispatch import apply
from pangrad.core.errors import DTypeError, ShapeError
from pangrad.core.primitive import Primitive, primitive
from pangrad.core.spec import Spec
from pangrad.core.tape import Call
from pangrad.core.tensor import BaseTensor, TensorT


class Bins(NamedTuple):
    """How a region is cut up and averaged."""

    size: tuple[int, int]
    least_side: float = 0.0
    samples: int | None = None  # bilinear ones along each side of a bin; by default about one for each pixel
    whole_pixels: bool = False  # in place of samples
    rounds_corners: bool = True  # and then leaves out the last pixel of an image, if it takes whole ones

    def weights(self, start: Any, end: Any, axis: int, length: int) -> tuple[slice, np.ndarray]:
        """The pixels of an axis that count, and (bins, pixels): how much each counts in each bin."""
        bins = self.size[axis]
        if self.whole_pixels:
            if self.rounds_corners:
                bounds = _pixel_bounds(start, max(_rounded(end) - _rounded(start), 1), bins, length - 1)
            else:
                edges = start + np.arange(bins + 1, dtype=start.dtype) * (max(end - start, self.least_side) / bins)
                bounds = np.stack([np.floor(edges[:-1]), np.ceil(edges[1:])]).clip(0, length).astype(np.int64)
            lows, highs = bounds[..., None]
            pixels = np.arange(lows.min(), highs.max())
            span, inside = slice(lows.min(), highs.max()), (pixels >= lows) & (pixels < highs)
            return span, inside / np.maximum(highs - lows, 1)
        step = max(end - start, self.least_side) / bins
        samples = self.samples or min(max(math.ceil(step), 0), _MOST_SAMPLES)
        places = start + (np.arange(bins)[:, None] + (np.arange(samples) + 0.5) / max(samples, 1)) * step
        inside, places = (places >= -1) & (places <= length), places.clip(0, length - 1)
        span = slice(int(places.min(initial=length - 1)), min(int(places.max(initial=0)) + 2, length))
        shares = (1 - abs(places[..., None] - np.arange(span.start, span.stop))).clip(0)
        return span, (shares * inside[..., None]).sum(1) / max(samples, 1)


_MOST_SAMPLES = 4096  # so that a wild box can't take all the memory


def _rounded(place: float) -> int:
    return int(math.copysign(abs(place) + 0.5, place))


def _pixel_bounds(start: Any, extent: int, bins: int, limit: int) -> np.ndarray:
    """(2, bins): each bin's first pixel, and the one after its last. Neighbours may share one."""
    edges = np.arange(bins + 1, dtype=start.dtype) * (start.dtype.type(extent) / bins)
    return (np.stack([np.floor(edges[:-1]), np.ceil(edges[1:])]) + _rounded(start)).clip(0, limit).astype(np.int64)


def _each_region(regions: np.ndarray, batch: int) -> Iterator[tuple[int, Any]]:
    on_host = np.array(regions.tolist(), dtypes.working(regions.dtype)).reshape(-1, 5)
    if not np.isfinite(on_host).all():
        raise ValueError("The corners of regions must be finite.")
    for image, *corners in on_host:
        if not 0 <= image < batch:
            raise IndexError(f"A region belongs to image {int(image)}, but the batch has {batch}.")
        yield int(image), corners


def _pooled_shape(x: Spec, regions: Spec, size: tuple[int, int]) -> tuple[int, ...]:
    if x.rank != 4 or regions.rank != 2 or regions.shape[1] != 5:
        raise ShapeError(f"Regions (count, 5) are cut from a batch of images, not {regions.shape} from {x.shape}.")
    if not (dtypes.is_floating(x.dtype) and dtypes.is_floating(regions.dtype)):
        raise DTypeError(f"Images and regions must be floats, not {x.dtype} and {regions.dtype}.")
    return (regions.shape[0], x.shape[1], *size)


class _Averaging(Primitive):
    """A region is two small products, one for each axis, over just the pixels that it covers."""

    bins: Bins
    reads = ((1,),)

    def _windows(self, regions: np.ndarray, pixels: np.ndarray) -> Iterator[tuple[int, Any, Any, Any]]:
        batch, height, width, _ = pixels.shape
        for place, (image, (left, top, right, bottom)) in enumerate(_each_region(regions, batch)):
            rows, down = self.bins.weights(top, bottom, 0, height)
            columns, across = self.bins.weights(left, right, 1, width)
            if down.size and across.size:
                down, across = (self.xp.asarray(weights.astype(pixels.dtype)) for weights in (down, across))
                yield place, pixels[image, rows, columns], down, across


@primitive
class RegionMeans(_Averaging):
    bins: Bins

    def infer(self, x: Spec, regions: Spec) -> Spec:
        return x.like(_pooled_shape(x, regions, self.bins.size))

    def reference(self, x: np.ndarray, regions: np.ndarray) -> np.ndarray:
        pixels = self.xp.ascontiguousarray(x.transpose(0, 2, 3, 1), dtypes.working(x.dtype))
        means = self.xp.zeros((len(regions), *self.bins.size, x.shape[1]), pixels.dtype)
        for place, window, down, across in self._windows(regions, pixels):
            means[place] = across @ (down @ window.reshape(len(window), -1)).reshape(len(down), *window.shape[1:])
        return means.transpose(0, 3, 1, 2)

    def vjp(self, call: Call, grad: BaseTensor) -> tuple[BaseTensor]:
        return (apply(RegionMeansGrad, (grad, call.operand(1)), (self.bins, call.specs[0].shape)),)


@primitive
class RegionMeansGrad(_Averaging):
    bins: Bins
    shape: tuple[int, ...]
    size_attrs = (1,)

    def infer(self, grad: Spec, regions: Spec) -> Spec:
        return grad.like(self.shape)

    def reference(self, grad: np.ndarray, regions: np.ndarray) -> np.ndarray:
        means = self.xp.ascontiguousarray(grad.transpose(0, 2, 3, 1), dtypes.working(grad.dtype))
        pixels = self.xp.zeros((self.shape[0], *self.shape[2:], self.shape[1]), means.dtype)
        for place, window, down, across in self._windows(regions, pixels):
            window += (down.T @ (across.T @ means[place]).reshape(len(down), -1)).reshape(window.shape)
        return pixels.transpose(0, 3, 1, 2)

    def vjp(self, call: Call, grad: BaseTensor) -> tuple[BaseTensor]:
        return (apply(RegionMeans, (grad, call.operand(1)), (self.bins,)),)


@primitive
class RegionPeaks(Primitive):
    """Where in its plane the largest pixel of each bin is, counted row by row; -1 for a bin outside the image."""

    size: tuple[int, int]
    differentiable = 0

    def infer(self, x: Spec, regions: Spec) -> Spec:
        return x.like(_pooled_shape(x, regions, self.size), dtypes.int64)

    def reference(self, x: np.ndarray, regions: np.ndarray) -> np.ndarray:
        peaks = self.xp.full((len(regions), x.shape[1], *self.size), -1, np.int64)
        for place, (image, (left, top, right, bottom)) in enumerate(_each_region(regions, len(x))):
            rows, columns = (
                _pixel_bounds(start, max(_rounded(end) - _rounded(start) + 1, 1), bins, length).T.tolist()
                for start, end, bins, length in zip((top, left), (bottom, right), self.size, x.shape[2:], strict=True)
            )
            for row, column in np.ndindex(self.size):
                if (window := x[image, :, slice(*rows[row]), slice(*columns[column])]).size:
                    best, wide = window.reshape(len(window), -1).argmax(1), window.shape[2]
                    first = rows[row][0] * x.shape[3] + columns[column][0]
                    peaks[place, :, row, column] = first + best // wide * x.shape[3] + best % wide
        return peaks


def region_means(x: TensorT, regions: BaseTensor, bins: Bins) -> TensorT:
    """The mean of each bin. Pixels lie at whole coordinates, and samples over a pixel outside the image are zero."""
    return apply(RegionMeans, (x, ops.detach(regions)), (bins,))


def region_maxima(x: TensorT, regions: BaseTensor, size: tuple[int, int]) -> TensorT:
    """The largest pixel of each bin, or zero for an empty one. The corners are rounded, and lie inside the region."""
    regions = ops.detach(regions)
    peaks = apply(RegionPeaks, (ops.detach(x), regions), (size,))
    images = ops.reshape(ops.astype(ops.slice_axis(regions, 1, 0, 1), dtypes.int64), (-1, 1, 1, 1))
    channels = ops.reshape(ops.arange(ops.shape(x)[1], device=ops.device(x)), (-1, 1, 1))
    return ops.where(ops.less(peaks, 0), 0, ops.gather(ops.flatten(x, 2), [images, channels, peaks]))


def own_channels(pooled: TensorT) -> TensorT:
    """Position-sensitive pooling: of each `height * width` channels, every bin keeps one of its own."""
    count, channels, height, width = ops.shape(pooled)
    if channels % (height * width):
        raise ShapeError(f"{channels} channels can't be shared among {height} x {width} bins.")
    groups = channels // (height * width)
    square = ops.reshape(pooled, (count, groups, height * width, height * width))
    return ops.reshape(ops.diagonal(square), (count, groups, height, width))
