"""A Mersenne Twister that turns its words into numbers the way PyTorch does on a CPU."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.dispatch import apply
from pangrad.core.dtypes import DType
from pangrad.core.host import adopt, peek
from pangrad.core.primitive import Primitive, primitive
from pangrad.core.recording import unrecorded
from pangrad.core.shapes import Shape, dense_strides
from pangrad.core.spec import Spec
from pangrad.core.tensor import BaseTensor, new_tensor
from pangrad.ops import expr, rejection
from pangrad.ops.expr import Expr
from pangrad.ops.formulas import Elementwise, Traced
from pangrad.ops.random import WORTH_A_KERNEL, Generator

_BLOCK = 16  # normal values are made in blocks of this many
_FEW = 512  # words, for which NumPy would spend longer on checking its arguments
_MOST_ONE_BY_ONE = 1 << 12  # draws by rejection, which take microseconds each
_MOST_EXACT = 1e9  # of their parameters: beyond it, differences of log-gammas lose too much
_WORDS_AT_A_TIME = 1 << 18
STATE_WORDS, MIDDLE = 624, 397


def next_word(oldest: Any, second: Any, middle: Any) -> Any:
    mixed = (oldest & 0x80000000) | (second & 0x7FFFFFFF)
    return middle ^ (mixed >> 1) ^ (-(second & 1) & 0x9908B0DF)


@primitive
class Twist(Primitive):
    """A state, followed by the next ones: as many words as `shape` says."""

    shape: tuple[int]
    differentiable = 0
    size_attrs = (0,)

    def infer(self, key: Spec) -> Spec:
        return key.like(self.shape)

    def reference(self, key: np.ndarray) -> np.ndarray:
        words, step = np.resize(key, self.shape), STATE_WORDS - MIDDLE
        for start in range(0, len(words) - STATE_WORDS, step):
            new = words[start + STATE_WORDS :][:step]
            new[:] = next_word(*(words[start + shift :][: len(new)] for shift in (0, 1, MIDDLE)))
        return words


def _tempered(word: Expr) -> Expr:
    word ^= word >> 11
    word ^= (word * 2**7) & 0x9D2C5680
    word ^= (word * 2**15) & 0xEFC60000
    return word ^ (word >> 18)


def _pair_is_below() -> Expr:
    """Whether the low 53 bits of two words, the high one first, are below a bound."""
    high, low = (_tempered(expr.input_of(place, dtypes.uint32)) for place in (0, 1))
    bound = expr.input_of(2, dtypes.int64)
    high, high_bound = high & 2**21 - 1, expr.cast(bound >> 32, dtypes.uint32)
    return (high < high_bound) | (expr.equal(high, high_bound) & (low < expr.cast(bound, dtypes.uint32)))


def _unit(place: int) -> Expr:
    low_bits = _tempered(expr.input_of(place, dtypes.uint32)) & 2**24 - 1
    return expr.cast(expr.cast(low_bits, dtypes.int32), dtypes.float32) * 2.0**-24


def _on_circle() -> Expr:
    """Box and Muller's cosine or sine, from the unit values of a block's two halves."""
    radius, angle = expr.sqrt(-2 * expr.log(1 - _unit(0))), _unit(1) * math.tau
    return radius * expr.where(expr.input_of(2, dtypes.bool), expr.sin(angle), expr.cos(angle))


_PAIR_IS_BELOW = (Traced("random_mask", _pair_is_below()),)
_UNIT, _ON_CIRCLE = (Traced("uniform", _unit(0)),), (Traced("normal", _on_circle()),)


def _normal_blocks(words: BaseTensor) -> BaseTensor:
    """For the whole blocks. Each half is doubled first, so that one vector takes a block."""
    halves = ops.reshape(ops.slice_axis(words, 0, 0, words._spec.size // _BLOCK * _BLOCK), (-1, 2, _BLOCK // 2))
    doubled = (ops.reshape(ops.stack([half, half], axis=1), (-1, _BLOCK)) for half in ops.unstack(halves, axis=1))
    return apply(Elementwise, (*doubled, adopt(np.arange(_BLOCK) >= _BLOCK // 2)), _ON_CIRCLE)


class Twister(Generator):
    def manual_seed(self, seed: int) -> Self:
        self._seed = int(seed) % 2**64
        bits = np.random.MT19937(0)
        bits.state = np.random.RandomState(self._seed % 2**32).get_state(legacy=False)  # type: ignore[assignment]
        self._bits = np.random.Generator(bits)
        self._spare: float | None = None  # the second value of the last Box-Muller pair
        return self

    def get_state(self) -> Any:
        words = self._bits.bit_generator.state["state"]
        return {"seed": self._seed, "key": words["key"].tolist(), "place": int(words["pos"]), "spare": self._spare}

    def set_state(self, state: Any) -> None:
        words = {"key": np.array(state["key"], np.uint32), "pos": state["place"]}
        self._bits.bit_generator.state = {"bit_generator": "MT19937", "state": words}
        self._seed, self._spare = state["seed"], state["spare"]

    def words(self, count: int) -> np.ndarray:
        if count < _FEW:
            return self._stream.bit_generator.random_raw(count).astype(np.uint32)
        return self._stream.integers(0, 2**32, count, np.uint32)

    def double_words(self, count: int) -> np.ndarray:
        """Each is two words, the high one first."""
        if count < _FEW:
            return self._stream.bit_generator.random_raw(2 * count).astype(">u4").view(">u8").astype(np.uint64)
        return self._stream.integers(0, 2**64, count, np.uint64)

    def uniform(self, shape: Shape, dtype: DType) -> np.ndarray:
        if dtype == dtypes.float32 and (count := math.prod(shape)) >= WORTH_A_KERNEL:
            return self._by_kernels(count, lambda words: apply(Elementwise, (words,), _UNIT)).reshape(shape)
        draw, digits = (self.double_words, 53) if dtype == dtypes.float64 else (self.words, 24)
        bits = draw(math.prod(shape))
        bits &= 2**digits - 1
        unit = bits.view(dtypes.int64 if digits > 32 else dtypes.int32).astype(dtype)  # signed integers convert faster
        unit *= 2.0**-digits
        return unit.reshape(shape)

    def normal(self, shape: Shape, dtype: DType) -> np.ndarray:
        count = math.prod(shape)
        if count < _BLOCK:
            return self._normal_pairs(shape, dtype)
        if dtype == dtypes.float32 and count >= WORTH_A_KERNEL:
            values = self._by_kernels(count, _normal_blocks)
        else:
            values = self.uniform((count,), dtype)
            _box_muller(values[: count - count % _BLOCK])
        if count % _BLOCK:  # the last block is drawn anew
            values[-_BLOCK:] = _box_muller(self.uniform((_BLOCK,), dtype))
        return values.reshape(shape)

    def normal_for(self, shape: Shape, dtype: DType, *, row_major: bool = True) -> np.ndarray:
        count, wide = math.prod(shape), dtypes.working(dtype)
        if not row_major:
            return self._normal_pairs(shape, wide)
        if dtype == wide or count < _BLOCK or not count % _BLOCK:
            return self.normal(shape, wide)
        blocks = self.normal((count - count % _BLOCK + _BLOCK,), wide)  # for 16 bits, no part of a block is drawn
        return np.concatenate([blocks[: count - _BLOCK], blocks[-_BLOCK:]]).reshape(shape)

    def _normal_pairs(self, shape: Shape, dtype: DType) -> np.ndarray:
        """Pair by pair in float64. A value that is left over serves the next such draw."""
        count, spare = math.prod(shape), [] if self._spare is None else [self._spare]
        turns, units = self.uniform(((count - len(spare) + 1) // 2, 2), dtypes.float64).T
        radius, angle = np.sqrt(-2 * np.log1p(-units)), math.tau * turns
        values = np.concatenate([spare, np.stack([radius * np.cos(angle), radius * np.sin(angle)], -1).ravel()])
        self._spare = float(values[-1]) if len(values) > count else None
        return values[:count].astype(dtype).reshape(shape)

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

    def gamma(self, shapes: np.ndarray) -> np.ndarray:
        if not _go_one_by_one(shapes):
            return super().gamma(shapes)
        return _each(partial(rejection.gamma, uniform=self._one_uniform, normal=self._one_normal), shapes)

    def poisson(self, rates: np.ndarray) -> np.ndarray:
        if not _go_one_by_one(rates):
            return super().poisson(rates)
        return _each(partial(rejection.poisson, uniform=self._one_uniform), rates)

    def _one_uniform(self) -> float:
        high, low = self._stream.bit_generator.random_raw(2).tolist()
        return float((high << 32 | low) % 2**53 / 2**53)

    def _one_normal(self) -> float:
        return float(self._normal_pairs((), dtypes.float64))

    def mask(self, shape: Shape, probability: float) -> BaseTensor:
        count, bound = math.prod(shape), math.ceil(probability * 2**53)
        if count < WORTH_A_KERNEL:
            return adopt((self.double_words(count) & 2**53 - 1 < bound).reshape(shape))
        with unrecorded():  # the stream's next state is needed now
            words, first = _raw_words(self._stream.bit_generator, 2 * count)
            pairs = words._spec.strided(shape, dense_strides(shape, unit=2))
            halves = [new_tensor(type(words), words._storage, pairs, 4 * (first + half)) for half in (0, 1)]
            return apply(Elementwise, (*halves, bound), _PAIR_IS_BELOW)

    def _by_kernels(self, count: int, convert: Callable[[BaseTensor], BaseTensor]) -> np.ndarray:
        """A float32 for each of so many words. They come a stretch at a time, which stays in the cache."""
        values, stream = np.empty(count, np.float32), self._stream.bit_generator
        with unrecorded():
            for start in range(0, count, _WORDS_AT_A_TIME):
                part = values[start : start + _WORDS_AT_A_TIME]
                words, first = _raw_words(stream, len(part))
                converted = convert(ops.slice_axis(words, 0, first, first + len(part)))
                part[: converted._spec.size] = peek(converted).reshape(-1)
        return values


def _raw_words(stream: np.random.BitGenerator, count: int) -> tuple[BaseTensor, int]:
    """Move on by `count` words. They are in the tensor, not yet tempered, from the place returned."""
    key, first = stream.state["state"].values()
    words = apply(Twist, (adopt(key),), (((1 - -count // STATE_WORDS) * STATE_WORDS,),))
    start = (first + count - 1) // STATE_WORDS * STATE_WORDS
    following = {"key": peek(words)[start : start + STATE_WORDS], "pos": first + count - start}
    stream.state = {"bit_generator": "MT19937", "state": following}
    return words, first


def _go_one_by_one(parameters: np.ndarray) -> bool:
    """Else NumPy draws them, in an order of its own, or refuses them."""
    return parameters.size <= _MOST_ONE_BY_ONE and bool(((parameters >= 0) & (parameters <= _MOST_EXACT)).all())


def _each(draw: Callable[[float], float], parameters: np.ndarray) -> np.ndarray:
    return np.fromiter(map(draw, parameters.ravel().tolist()), np.float64).reshape(parameters.shape)


def _box_muller(units: np.ndarray) -> np.ndarray:
    """Turn whole blocks of uniform values into normal ones, in place. The halves of a block pair up."""
    halves = units.reshape(-1, 2, _BLOCK // 2)
    radius, angle = np.sqrt(-2 * np.log(1 - halves[:, 0])), math.tau * halves[:, 1]
    halves[:, 0], halves[:, 1] = radius * np.cos(angle), radius * np.sin(angle)
    return units
