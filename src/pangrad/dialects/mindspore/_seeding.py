"""The global seed, and that of datasets."""

from __future__ import annotations

import random
from contextlib import AbstractContextManager
from typing import Self

import numpy as np

from pangrad import ops
from pangrad.data.seeding import derive_seed, fresh_seed
from pangrad.dialects.kit import public

__all__ = ["set_seed", "get_seed"]

UNSEEDED = 5489  # MindSpore's mark for no seed
_seed: int | None = None
_dataset_seed = UNSEEDED
_streams: dict[tuple[str, int], ops.random.Generator] = {}


@public
def set_seed(seed: int) -> None:
    """Seeds initializers, random ops, datasets and, as in MindSpore, Python and NumPy."""
    global _seed
    seed_datasets(seed)
    _streams.clear()
    ops.random.manual_seed(seed)
    _seed = seed


@public
def get_seed() -> int | None:
    """The seed that `set_seed` was last given."""
    return _seed


@public
def initial_seed() -> int:
    """The seed that `set_seed` was last given, or 0."""
    return _seed or 0


class Generator:
    """A stream of random numbers, for the functions that take a `generator`."""

    def __init__(self) -> None:
        self.manual_seed(0)

    def manual_seed(self, seed: int) -> Self:
        """Start over from a seed."""
        self._seed, self._stream = seed, ops.random.Generator(seed)
        return self

    def seed(self) -> int:
        """Start over from a seed that the system picks, and give that."""
        return self.manual_seed(fresh_seed())._seed

    def initial_seed(self) -> int:
        """The seed that it started from."""
        return self._seed

    def get_state(self) -> tuple[int, object]:
        """Where the stream is, for `set_state`."""
        return self._seed, self._stream.get_state()

    def set_state(self, state: tuple[int, object]) -> None:
        """Go back to where `get_state` was called."""
        self.manual_seed(state[0])._stream.set_state(state[1])


def drawing_from(generator: Generator | None) -> AbstractContextManager[object]:
    return ops.random.drawing_from(ops.random.default_generator() if generator is None else generator._stream)


def seed_datasets(seed: int) -> None:
    global _dataset_seed
    np.random.seed(seed)
    random.seed(seed)
    _dataset_seed = seed


def dataset_seed() -> int:
    return _dataset_seed


def stream_of(function: str, seed: int | None) -> ops.random.Generator | None:
    """A function's draws under a seed of its own, which go on from call to call until `set_seed`."""
    if not seed:
        return None
    if (function, seed) not in _streams:
        _streams[function, seed] = ops.random.Generator(derive_seed(_seed or 0, seed))
    return _streams[function, seed]


manual_seed = public.alias("manual_seed", set_seed)
