"""Moving values between the channel axis and the spatial axes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from pangrad import ops
from pangrad.core.errors import ShapeError
from pangrad.core.tensor import TensorT
from pangrad.ops.windows import Padding, Sizes, make_window, padding_pairs, spans_of


def unfold(x: TensorT, kernel: Sizes, *, stride: Sizes = 1, padding: Padding = 0, dilation: Sizes = 1) -> TensorT:
    """Every window as a column: (batch, channels, *space) -> (batch, channels * kernel elements, windows)."""
    batch, channels, *space = ops.shape(x)
    window, rank = make_window(tuple(space), kernel, stride, padding, dilation), len(space)
    spans = spans_of(window.kernel, window.dilation)
    pairs = padding_pairs(padding, tuple(space), spans, window.stride)
    if any(map(any, pairs)):
        x = ops.pad(x, [(0, 0), (0, 0), *pairs])
    for axis, (span, step, gap) in enumerate(zip(spans, window.stride, window.dilation, strict=True), 2):
        x = ops.slice_axis(ops.sliding_windows(x, axis, span, step), -1, None, None, gap)
    taps_first = ops.permute_dims(x, (0, 1, *range(2 + rank, 2 + 2 * rank), *range(2, 2 + rank)))
    return ops.reshape(ops.copy(taps_first), (batch, channels * math.prod(window.kernel), math.prod(window.outputs)))


def fold(x: TensorT, size: Sequence[int], kernel: Sizes, **window: Any) -> TensorT:
    """The adjoint of `unfold`: add each column back into its window of a tensor of spatial `size`."""
    # Places count from 1, so that the padding's zeros all fall into a spare first element.
    numbers = ops.arange(1, math.prod(size) + 1, device=ops.device(x))
    places = unfold(ops.reshape(numbers, (1, 1, *size)), kernel, **window)
    (batch, rows, columns), (_, taps, windows) = ops.shape(x), ops.shape(places)
    if rows % taps or columns != windows:
        raise ShapeError(f"Folding to {tuple(size)} expects (batch, channels * {taps}, {windows}), not {ops.shape(x)}.")
    blank = ops.zeros((batch, rows // taps, math.prod(size) + 1), dtype=ops.dtype(x), device=ops.device(x))
    values = ops.reshape(x, (batch, rows // taps, taps * windows))
    total: TensorT = ops.scatter(ops.as_class(blank, x._result), [ops.reshape(places, -1)], values, axis=2, mode="add")
    return ops.reshape(ops.copy(ops.slice_axis(total, 2, 1, None)), (batch, rows // taps, *size))


def _rearranged(x: TensorT, split: Sequence[int], order: Sequence[int], shape: Sequence[int]) -> TensorT:
    return ops.reshape(ops.copy(ops.permute_dims(ops.reshape(x, split), order)), shape)


def pixel_shuffle(x: TensorT, factor: int) -> TensorT:
    """(..., channels * factor**2, height, width) -> (..., channels, height * factor, width * factor)."""
    if ops.ndim(x) < 3 or factor < 1 or ops.shape(x)[-3] % factor**2:
        raise ShapeError(f"pixel_shuffle expects (..., a multiple of {factor**2}, height, width), not {ops.shape(x)}.")
    *leading, channels, height, width = ops.shape(x)
    channels //= factor**2
    split = (math.prod(leading) * channels, factor, factor, height, width)
    return _rearranged(x, split, (0, 3, 1, 4, 2), (*leading, channels, height * factor, width * factor))


def pixel_unshuffle(x: TensorT, factor: int) -> TensorT:
    """The inverse of `pixel_shuffle`."""
    if ops.ndim(x) < 3 or factor < 1 or any(size % factor for size in ops.shape(x)[-2:]):
        raise ShapeError(f"pixel_unshuffle expects a height and width that {factor} divides, not {ops.shape(x)}.")
    *leading, channels, height, width = ops.shape(x)
    height, width = height // factor, width // factor
    split = (math.prod(leading) * channels, height, factor, width, factor)
    return _rearranged(x, split, (0, 2, 4, 1, 3), (*leading, channels * factor**2, height, width))


def channel_shuffle(x: TensorT, groups: int) -> TensorT:
    """Interleave the equal groups of the channels of (batch, channels, ...)."""
    shape = ops.shape(x)
    if len(shape) < 2 or groups < 1 or shape[1] % groups:
        raise ShapeError(f"channel_shuffle expects (batch, a multiple of {groups}, ...), not {shape}.")
    return _rearranged(x, (shape[0], groups, shape[1] // groups, math.prod(shape[2:])), (0, 2, 1, 3), shape)
