"""Philox 4x32-10, and TensorFlow's ways from its bits to numbers, for stateless ops and Generators."""

from __future__ import annotations

import math
from collections.abc import Sequence

import ml_dtypes
import numpy as np

from pangrad.graph.deferred import is_abstract

_LOW = 2**32 - 1
_MULTIPLIERS, _KEY_STEPS = (0xD2511F53, 0xCD9E8D57), (0x9E3779B9, 0xBB67AE85)
_SCRAMBLING_KEY = 0x02461E293EC8F720
_WORDS_RESERVED = 256  # for each value that is drawn until it fits


def _words_of(number: int, count: int) -> list[int]:
    return [number >> 32 * place & _LOW for place in range(count)]


class Philox:
    """The stream of a 64-bit key from a 128-bit counter on. Each method reads it from its start."""

    def __init__(self, key: int, counter: int) -> None:
        self._key, self._counter = key, counter

    def _blocks(self, offsets: np.ndarray) -> np.ndarray:
        """A new last axis with the four words at each distance from the counter."""
        carry: np.ndarray = offsets.astype(np.uint64)
        words = []
        for word in _words_of(self._counter, 4):
            words.append((carry + word) & _LOW)
            carry = (carry + word) >> 32
        a, b, c, d = words
        first, second = _words_of(self._key, 2)
        for _ in range(10):
            left, right = a * _MULTIPLIERS[0], c * _MULTIPLIERS[1]
            a, b, c, d = right >> 32 ^ b ^ first, right & _LOW, left >> 32 ^ d ^ second, left & _LOW
            first, second = (first + _KEY_STEPS[0]) & _LOW, (second + _KEY_STEPS[1]) & _LOW
        return np.stack([a, b, c, d], -1).astype(np.uint32)

    def _words(self, count: int, dtype: np.dtype) -> np.ndarray:
        """Enough whole blocks for so many values, of which a wide one takes two words."""
        return self._blocks(np.arange(-(-count * max(dtype.itemsize, 4) // 16))).reshape(-1)

    def bits(self, shape: Sequence[int], dtype: np.dtype) -> np.ndarray:
        words = self._words(math.prod(shape), dtype)
        return _shaped(words.view(np.uint64) if dtype.itemsize == 8 else words, shape, dtype)

    def integers(self, low: int, high: int, shape: Sequence[int], dtype: np.dtype) -> np.ndarray:
        if low >= high:
            raise IndexError(f"Need minval < maxval, got {low} >= {high}")
        unsigned = self.bits(shape, np.dtype(np.uint64 if dtype.itemsize == 8 else np.uint32))
        return np.asarray(np.add((unsigned % (high - low)).astype(dtype), low))

    def uniform(self, shape: Sequence[int], dtype: np.dtype) -> np.ndarray:
        return _shaped(_units(self._words(math.prod(shape), dtype), dtype), shape, dtype)

    def normal(self, shape: Sequence[int], dtype: np.dtype) -> np.ndarray:
        return _shaped(_normals(self._words(math.prod(shape), dtype), dtype), shape, dtype)

    def truncated_normal(self, shape: Sequence[int], dtype: np.dtype) -> np.ndarray:
        """Each block's worth of values takes the first draws within two deviations from a stretch of its own."""
        size = 2 if dtype.itemsize == 8 else 4
        values = np.empty((-(-math.prod(shape) // size), size))
        groups, blocks = np.arange(len(values)), 2
        while len(groups):
            words = self._blocks(groups[:, None] * (size * _WORDS_RESERVED // 4) + np.arange(blocks))
            draws = _normals(words.reshape(-1), dtype).reshape(len(groups), -1)
            inside = abs(draws) < 2
            done = inside.sum(1) >= size
            values[groups[done]] = draws[inside & (inside.cumsum(1) <= size) & done[:, None]].reshape(-1, size)
            groups, blocks = groups[~done], blocks * 2
        return _shaped(values.reshape(-1), shape, dtype)

    def permutation(self, count: int) -> np.ndarray:
        order, places = list(range(count)), np.arange(count)
        for place, other in enumerate((places + self.bits([count], np.dtype(np.uint32)) % (count - places)).tolist()):
            order[place], order[other] = order[other], order[place]
        return np.array(order, np.int64)


def _shaped(values: np.ndarray, shape: Sequence[int], dtype: np.dtype) -> np.ndarray:
    return values[: math.prod(shape)].astype(dtype).reshape(shape)


def _units(words: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """From 0 up to 1: the low bits are a mantissa."""
    digits = ml_dtypes.finfo(dtype).nmant
    if dtype.itemsize == 8:
        words = words[::2].astype(np.uint64) << 32 | words[1::2]
    return (words & (1 << digits) - 1).astype(np.float64 if dtype.itemsize == 8 else np.float32) * 0.5**digits


def _normals(words: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """By Box and Muller's transform."""
    units = _units(words, dtype if dtype.itemsize == 8 else np.dtype(np.float32))
    radius, angle = np.sqrt(-2 * np.log(np.maximum(units[::2], 1e-7))), math.tau * units[1::2]
    return np.stack([np.sin(angle) * radius, np.cos(angle) * radius], -1).reshape(-1)


def stream_for(seed: object) -> Philox | None:
    """That of a pair of integers, or of a Generator's state of three. Any other seed has none."""
    if not isinstance(seed, list | tuple) or is_abstract():
        return None
    low, high, *key = (number % 2**64 for number in seed)
    if key:
        return Philox(key[0], high << 64 | low)
    scrambled, counter = Philox(_SCRAMBLING_KEY, high << 64 | low).bits([2], np.dtype(np.uint64)).tolist()
    return Philox(scrambled, counter << 64)
