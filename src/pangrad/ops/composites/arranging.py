"""Rearranging, splitting and combining tensors."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core.errors import ShapeError
from pangrad.core.shapes import resolve_axis
from pangrad.core.tensor import TensorT


def at_least(x: TensorT, rank: int) -> TensorT:
    """With at least 1, 2 or 3 axes, added where NumPy adds them: a vector becomes a row, and the third comes last."""
    if ops.ndim(x) >= rank:
        return x
    return ops.reshape(x, (*(1, 1, *ops.shape(x))[-min(rank, 2) :], 1)[:rank])


def rot90(x: TensorT, turns: int = 1, axes: Sequence[int] = (0, 1)) -> TensorT:
    """Turned by quarters, from the first of `axes` toward the second."""
    first, second = axes
    flipped = ops.flip(x, axis=((), second, (first, second), first)[turns % 4])
    return ops.swapaxes(flipped, first, second) if turns % 2 else flipped


def split_evenly(x: TensorT, count: int, axis: int = 0) -> tuple[TensorT, ...]:
    """`count` views, of which the first are one longer if they can't be equal."""
    if count <= 0:
        raise ShapeError(f"A tensor can't be split into {count} pieces.")
    size, longer = divmod(ops.shape(x)[resolve_axis(axis, ops.ndim(x))], count)
    return ops.split(x, [size + 1] * longer + [size] * (count - longer), axis)


def split_at(x: TensorT, cuts: Sequence[int], axis: int = 0) -> tuple[TensorT, ...]:
    """The views before, between and after the places `cuts`."""
    return tuple(ops.slice_axis(x, axis, start, stop) for start, stop in itertools.pairwise([None, *cuts, None]))


def cartesian_product(vectors: Sequence[TensorT]) -> TensorT:
    """A row for each way to take one element from each vector."""
    return ops.stack([ops.reshape(grid, -1) for grid in ops.meshgrid(*vectors, indexing="ij")], axis=1)


def combinations(x: TensorT, length: int, *, with_replacement: bool = False) -> TensorT:
    """A row for each way to choose `length` elements of a vector."""
    choose = itertools.combinations_with_replacement if with_replacement else itertools.combinations
    places = np.array(list(choose(range(ops.shape(x)[0]), length)), np.int64).reshape(-1, length)
    return ops.take(x, ops.asarray(places, device=ops.device(x)))


def channels_to_blocks(x: TensorT, size: int) -> TensorT:
    """Of (batch, height, width, channels): each pixel becomes a square block, filled from its channels in turn."""
    batch, height, width, _ = ops.shape(x)
    blocks = ops.swapaxes(ops.reshape(x, (batch, height, width, size, size, -1)), 2, 3)
    return ops.reshape(blocks, (batch, height * size, width * size, -1))


def blocks_to_channels(x: TensorT, size: int) -> TensorT:
    """The inverse of `channels_to_blocks`."""
    batch, height, width, channels = ops.shape(x)
    sizes = (batch, height // size, size, width // size, size, channels)
    return ops.reshape(ops.swapaxes(ops.reshape(x, sizes), 2, 3), (batch, sizes[1], sizes[3], -1))


def space_to_batch(x: TensorT, blocks: Sequence[int], paddings: Sequence[Any]) -> TensorT:
    """Padded, with each place within a block of the axes after the first as a batch of its own."""
    count = len(blocks)
    x = ops.pad(x, [(0, 0), *paddings, *[(0, 0)] * (ops.ndim(x) - count - 1)])
    batch, *sizes = ops.shape(x)
    outer = [size // block for size, block in zip(sizes, blocks, strict=False)]
    x = ops.reshape(x, (batch, *itertools.chain(*zip(outer, blocks, strict=True)), *sizes[count:]))
    x = ops.moveaxis(x, tuple(range(2, 2 * count + 1, 2)), tuple(range(count)))
    return ops.reshape(x, (batch * math.prod(blocks), *outer, *sizes[count:]))


def batch_to_space(x: TensorT, blocks: Sequence[int], crops: Sequence[Any]) -> TensorT:
    """The inverse of `space_to_batch`."""
    (whole, *sizes), count = ops.shape(x), len(blocks)
    batch = whole // math.prod(blocks)
    x = ops.reshape(x, (*blocks, batch, *sizes))
    x = ops.moveaxis(x, tuple(range(count)), tuple(range(2, 2 * count + 1, 2)))
    x = ops.reshape(x, (batch, *(size * block for size, block in zip(sizes, blocks, strict=False)), *sizes[count:]))
    return ops.pad(x, [(0, 0), *((-before, -after) for before, after in crops), *[(0, 0)] * (len(sizes) - count)])
