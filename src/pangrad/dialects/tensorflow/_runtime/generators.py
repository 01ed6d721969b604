"""Random generators whose state is a variable, so that checkpoints hold it."""

from __future__ import annotations

import enum
import secrets
from typing import Any

import numpy as np

from pangrad.core.errors import UnsupportedError
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.annotations import DTypeLike, Float, Int, Ints, TensorLike
from pangrad.dialects.tensorflow._framework.basics import stack
from pangrad.dialects.tensorflow._framework.graph import init_scope
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.seeds import HasStream
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._ops import random, stateless
from pangrad.dialects.tensorflow._ops.arrays import cast
from pangrad.dialects.tensorflow._ops.reductions import reduce_prod
from pangrad.dialects.tensorflow._runtime.module import Module
from pangrad.dialects.tensorflow._runtime.variables import Variable


class Algorithm(enum.Enum):
    """TensorFlow's ways to draw. On a CPU, it has only Philox too."""

    PHILOX, THREEFRY, AUTO_SELECT = 1, 2, 3


def _algorithm(alg: Algorithm | str | int | None) -> Algorithm:
    return Algorithm.PHILOX if alg is None else Algorithm[alg.upper()] if isinstance(alg, str) else Algorithm(alg)


@public
def create_rng_state(seed: Any, alg: Algorithm | str | int | None) -> np.ndarray:
    """A generator's state: the 64-bit words of one integer, or a vector of them, which is padded in front."""
    size = 2 if _algorithm(alg) is Algorithm.THREEFRY else 3
    words = [int(seed) >> 64 * place for place in range(size)] if np.ndim(seed) == 0 else list(map(int, seed))[:size]
    return np.array([0] * (size - len(words)) + [word % 2**64 for word in words], np.uint64).view(np.int64)


class Generator(Module, HasStream):
    """A stream of its own, which `set_seed` doesn't touch. Make one with `from_seed`."""

    def __init__(
        self, copy_from: Generator | None = None, state: Ints = None, alg: Algorithm | str | int | None = None
    ) -> None:
        Module.__init__(self)
        if (copy_from is None) == (state is None):
            raise ValueError("A Generator needs `copy_from` or a `state`. To start from a seed, use from_seed.")
        self.algorithm: int = _algorithm(alg).value if copy_from is None else copy_from.algorithm
        state = state if copy_from is None else copy_from.state.read_value()
        self._state_var = (
            state if isinstance(state, Variable) else Variable(state, False, dtype=dtypes.int64, name="StateVar")
        )

    @classmethod
    def from_state(cls, state: Ints, alg: Algorithm | str | int | None) -> Generator:
        return cls(state=state, alg=alg)

    @classmethod
    def from_seed(cls, seed: Ints, alg: Algorithm | str | int | None = None) -> Generator:
        return cls(state=create_rng_state(seed, alg), alg=alg)

    @classmethod
    def from_key_counter(cls, key: int, counter: Ints, alg: Algorithm | str | int | None) -> Generator:
        return cls.from_seed([*counter, key], alg)

    @classmethod
    def from_non_deterministic_state(cls, alg: Algorithm | str | int | None = None) -> Generator:
        return cls.from_seed(secrets.randbits(192), alg)

    @property
    def state(self) -> Variable:
        return self._state_var

    @property
    def key(self) -> Tensor:
        return self._state_var[-1]

    def reset(self, state: Ints) -> None:
        self._state_var.assign(state)

    def reset_from_seed(self, seed: Ints) -> None:
        self.reset(create_rng_state(seed, self.algorithm))

    def skip(self, delta: Int) -> Tensor:
        """Move on by so many numbers, and give the state before."""
        step = stack([cast(delta, dtypes.int64) * 256, *[0] * (self._state_var.shape[0] - 1)])
        return self._state_var.assign_add(step).read_value() - step

    def _seed_for(self, shape: Ints) -> Generator | Tensor:
        if "stream" in vars(self):  # as an older pickle has it, in place of a state
            return self
        if self.algorithm == Algorithm.THREEFRY.value:
            raise UnsupportedError("pangrad's generators draw by Philox, not by ThreeFry.")
        return self.skip(reduce_prod(cast(shape, dtypes.int64)))

    def uniform(
        self, shape: Ints, minval: Float = 0, maxval: Float = None, dtype: DTypeLike = dtypes.float32,
        name: str | None = None,
    ) -> Tensor:  # fmt: skip
        return random.uniform(shape, minval, maxval, dtype, self._seed_for(shape), name)

    def uniform_full_int(self, shape: Ints, dtype: DTypeLike = dtypes.uint64, name: str | None = None) -> Tensor:
        return self.uniform(shape, None, None, dtype, name)

    def normal(
        self, shape: Ints, mean: TensorLike = 0.0, stddev: TensorLike = 1.0, dtype: DTypeLike = dtypes.float32,
        name: str | None = None,
    ) -> Tensor:  # fmt: skip
        return random.normal(shape, mean, stddev, dtype, self._seed_for(shape), name)

    def truncated_normal(
        self, shape: Ints, mean: TensorLike = 0.0, stddev: TensorLike = 1.0, dtype: DTypeLike = dtypes.float32,
        name: str | None = None,
    ) -> Tensor:  # fmt: skip
        return random.truncated_normal(shape, mean, stddev, dtype, self._seed_for(shape), name)

    def binomial(
        self, shape: Ints, counts: TensorLike, probs: TensorLike, dtype: DTypeLike = dtypes.int32,
        name: str | None = None,
    ) -> Tensor:  # fmt: skip
        return stateless.stateless_binomial(shape, self._seed_for(shape), counts, probs, dtype, name)

    def make_seeds(self, count: int = 1) -> Tensor:
        """Seeds for stateless ops, one a column."""
        keys = self.uniform_full_int([count], dtypes.int64)
        return stack([keys, keys * 0])

    def split(self, count: int = 1) -> list[Generator]:
        """Generators whose streams are independent of this one's."""
        keys, size = self.uniform_full_int([count], dtypes.int64), self._state_var.shape[0]
        return [Generator(state=stack([*[0] * (size - 1), keys[place]]), alg=self.algorithm) for place in range(count)]


_global: list[Generator] = []


@public
def get_global_generator() -> Generator:
    """The process's own generator, which starts from the system's randomness."""
    if not _global:
        with init_scope():
            _global.append(Generator.from_non_deterministic_state())
    return _global[0]


@public
def set_global_generator(generator: Generator) -> None:
    """Replace what `get_global_generator` gives."""
    _global[:] = [generator]
