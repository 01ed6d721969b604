"""A Mersenne Twister that turns its words into numbers the way PyTorch does on a CPU."""

from __future__ import annotations

import math
from typing import Any, Self

import numpy as np

from pangrad.core import dtypes
from pangrad.core.dtypes import DType
from pangrad.core.host import adopt
from pangrad.core.shapes import Shape
from pangrad.core.tensor import BaseTensor
from pangrad.ops.random import Generator

_BLOCK = 16  # normal values are made in blocks of this many
_CHUNK = 1 << 15  # long draws are made in pieces that stay in the cache


class Twister(Generator):
    def manual_seed(self, seed: int) -> Self:
        self._seed = int(seed) % 2**64
        bits = np.random.MT19937(0)
        bits.state = np.random.RandomState(self._seed % 2**32).get_state(legacy=False)  # type: ignore[assignment]
        self._stream = np.random.Generator(bits)
        self._spare: float | None = None  # the second value of the last Box-Muller pair
        return self

    def get_state(self) -> Any:
        words = self._stream.bit_generator.state["state"]
        return {"seed": self._seed, "key": words["key"].tolist(), "place": int(words["pos"]), "spare": self._spare}

    def set_state(self, state: Any) -> None:
        words = {"key": np.array(state["key"], np.uint32), "pos": state["place"]}
        self._stream.bit_generator.state = {"bit_generator": "MT19937", "state": words}
        self._seed, self._spare = state["seed"], state["spare"]

    def words(self, count: int) -> np.ndarray:
        return self._stream.integers(0, 2**32, count, np.uint32)

    def double_words(self, count: int) -> np.ndarray:
        """Each is two words, the high one first."""
        return self._stream.integers(0, 2**64, count, np.uint64)

    def uniform(self, shape: Shape, dtype: DType) -> np.ndarray:
        draw, digits = (self.double_words, 53) if dtype == dtypes.float64 else (self.words, 24)
        bits = draw(math.prod(shape))
        bits &= 2**digits - 1
        unit = bits.view(f"i{bits.itemsize}").astype(dtype)  # signed integers convert faster
        unit *= 2.0**-digits
        return unit.reshape(shape)

    def normal(self, shape: Shape, dtype: DType) -> np.ndarray:
        count = math.prod(shape)
        if count < _BLOCK:
            return np.array([self.one_normal() for _ in range(count)], dtype).reshape(shape)
        values = self.uniform((count,), dtype)
        _box_muller(values[: count - count % _BLOCK])
        if count % _BLOCK:
            values[-_BLOCK:] = _box_muller(self.uniform((_BLOCK,), dtype))
        return values.reshape(shape)

    def one_normal(self) -> float:
        spare, self._spare = self._spare, None
        if spare is not None:
            return spare
        turn, unit = self.uniform((2,), dtypes.float64).tolist()
        radius, angle = math.sqrt(-2 * math.log1p(-unit)), math.tau * turn
        self._spare = radius * math.sin(angle)
        return radius * math.cos(angle)

    def integers(self, low: int, high: int, shape: Shape) -> np.ndarray:
        span = int(high - low)
        bits = (self.double_words if span >= 2**28 else self.words)(math.prod(shape))
        return ((bits % span if span < 2**64 else bits).astype(np.int64) + low).reshape(shape)

    def permutation(self, n: int) -> np.ndarray:
        order = list(range(n))
        places = np.arange(max(n - 1, 0))
        for place, other in enumerate((places + self.words(len(places)) % (n - places)).tolist()):
            order[place], order[other] = order[other], order[place]
        return np.array(order, np.int64)

    def mask(self, shape: Shape, probability: float) -> BaseTensor:
        kept = np.empty(math.prod(shape), np.bool_)
        bound = math.ceil(probability * 2**53)
        for start in range(0, kept.size, _CHUNK):
            piece = kept[start : start + _CHUNK]
            bits = self.double_words(piece.size)
            bits &= 2**53 - 1
            np.less(bits, bound, out=piece)
        return adopt(kept.reshape(shape))


def _box_muller(units: np.ndarray) -> np.ndarray:
    """Turn whole blocks of uniform values into normal ones, in place. The halves of a block pair up."""
    halves = units.reshape(-1, 2, _BLOCK // 2)
    radius, angle = np.sqrt(-2 * np.log(1 - halves[:, 0])), math.tau * halves[:, 1]
    halves[:, 0], halves[:, 1] = radius * np.cos(angle), radius * np.sin(angle)
    return units
