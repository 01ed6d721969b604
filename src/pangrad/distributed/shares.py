"""A rank's part of a batch, and the random numbers that one process would have drawn for that part."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.device import CPU, Device
from pangrad.core.dtypes import DType
from pangrad.core.host import adopt
from pangrad.core.shapes import Shape
from pangrad.core.tensor import BaseTensor
from pangrad.ops import expr
from pangrad.ops.random import Generator, RandomMask

_mask_from = ops.elementwise(
    "random_mask",
    lambda place, first, key, limit: expr.cast(RandomMask.draw(place + first, key), dtypes.int64) < limit,
    "compared",
)


@lru_cache(maxsize=32)
def _places(shape: Shape, device: Device) -> BaseTensor:
    return ops.placed(np.arange(math.prod(shape)).reshape(shape), device)


class Share(NamedTuple):
    """Rows `start` to `stop` of a batch of `total`. Over all ranks, the weights add up to 1."""

    start: int
    stop: int
    total: int
    weight: float
    mass: float  # what the whole batch's mean is taken over: its rows, or the sum of their weights

    @classmethod
    def of(cls, total: int, rank: int, ranks: int, row_weights: np.ndarray | None = None) -> Share:
        """Every rank takes all of a batch that is too small to give each two rows, as batch normalization needs.

        So too if the `row_weights` of a share are all zero, since it would have no mean.
        """
        mass = total if row_weights is None else float(row_weights.sum())
        whole = cls(0, total, total, 1 / ranks, mass)
        if total < 2 * ranks:
            return whole
        start, stop = total * rank // ranks, total * (rank + 1) // ranks
        if row_weights is None:
            return cls(start, stop, total, (stop - start) / total, mass)
        sums = np.add.reduceat(row_weights, total * np.arange(ranks) // ranks)
        return cls(start, stop, total, float(sums[rank] / mass), mass) if sums.all() else whole

    @property
    def rows(self) -> int:
        return self.stop - self.start

    @property
    def whole(self) -> bool:
        return self.rows == self.total


class ShareGenerator(Generator):
    """Draws from `source` what it would give for the whole batch, and keeps the share's rows."""

    def __init__(self, source: Generator, share: Share) -> None:
        self._source, self._share = source, share

    def __getattr__(self, name: str) -> Any:
        return getattr(self._source, name)

    def uniform(self, shape: Shape, dtype: DType) -> np.ndarray:
        return self._own_rows(shape, lambda whole: self._source.uniform(whole, dtype))

    def normal(self, shape: Shape, dtype: DType) -> np.ndarray:
        return self._own_rows(shape, lambda whole: self._source.normal(whole, dtype))

    def integers(self, low: int, high: int, shape: Shape) -> np.ndarray:
        return self._own_rows(shape, lambda whole: self._source.integers(low, high, whole))

    def mask(self, shape: Shape, probability: float) -> BaseTensor:
        if type(self._source).mask is not Generator.mask:  # another framework's stream, which can't skip ahead
            return adopt(self._own_rows(shape, lambda whole: ops.to_numpy(self._source.mask(whole, probability))))
        return self.keyed_mask(shape, probability, CPU)

    def keyed_mask(self, shape: Shape, probability: float, device: Device) -> BaseTensor:
        first = self._share.start * math.prod(shape) // self._share.rows
        limit = math.ceil(np.float32(probability * 2**24))
        return _mask_from(_places(shape, device), first, self._source._mask_key(), limit)

    def _own_rows(self, shape: Shape, draw: Callable[[Shape], np.ndarray]) -> np.ndarray:
        share = self._share
        if shape[:1] != (share.rows,):
            return draw(shape)
        return draw((share.total, *shape[1:]))[share.start : share.stop].copy()
