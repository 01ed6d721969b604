"""Batch normalization by the statistics of all ranks' samples together."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.tensor import TensorT
from pangrad.distributed.collectives import all_reduce
from pangrad.distributed.groups import Group, world
from pangrad.ops import norms


@contextmanager
def synchronized_batch_norm(group: Group | None = None) -> Iterator[None]:
    """Inside the block, batch normalization in training takes the ranks' batches for one. Their sizes may differ."""
    group = group or world()
    token = norms.batch_statistics.set(partial(pooled_statistics, group=group) if group.size > 1 else None)
    try:
        yield
    finally:
        norms.batch_statistics.reset(token)


def pooled_statistics(x: TensorT, axes: tuple[int, ...], *, group: Group) -> tuple[TensorT, TensorT, int]:
    """The mean and biased variance over `axes` and all ranks, with gradients, and the count of values in each."""
    working = dtypes.working(ops.dtype(x))
    x = ops.astype(x, working, copy=False)
    total = ops.sum(x, axis=axes, keepdims=True)
    count = ops.size(x) // ops.size(total)
    # Squares are summed around a centre near the data, and moved to zero in float64, where little cancels.
    centre = ops.detach(total) / max(count, 1)
    squares = ops.sum(ops.square(x - centre), axis=axes)
    total, centre, squares = (ops.astype(ops.reshape(y, (-1,)), dtypes.float64) for y in (total, centre, squares))
    sums = ops.stack([total, squares + centre * (2 * total - centre * count), ops.full_like(centre, count)])
    total, squares, counts = ops.unstack(all_reduce(sums, group=group))
    count = int(ops.item(ops.select(counts, 0, 0)))
    mean = total / count
    variance = ops.maximum(squares / count - mean * mean, 0.0)
    return ops.astype(mean, working), ops.astype(variance, working), count
