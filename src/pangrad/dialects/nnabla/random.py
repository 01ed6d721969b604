"""Two streams: NumPy's for initial weights, which is NNabla's own, and one for random functions, which is not."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from pangrad.dialects.kit import public

__all__ = ["prng", "pseed", "seed", "set_parameter_seed", "set_function_seed"]

pseed = 313
prng = np.random.RandomState(pseed)
_function_stream = np.random.PCG64()


@public
def set_parameter_seed(seed: int) -> None:
    """Seed the stream of initial weights."""
    global prng, pseed
    prng, pseed = np.random.RandomState(seed), seed


@public
def set_function_seed(seed: int) -> None:
    """Seed the stream of the random functions that have no seed of their own."""
    global _function_stream
    _function_stream = np.random.PCG64(seed)


@public
def seed(seed_value: int, set_function_seed: bool = True, set_parameter_seed: bool = True) -> None:
    """Seed the stream of random functions, that of initial weights, or both."""
    global prng, pseed, _function_stream
    if set_parameter_seed:
        prng, pseed = np.random.RandomState(seed_value), seed_value
    if set_function_seed:
        _function_stream = np.random.PCG64(seed_value)


def keys_for(seed: int) -> Callable[[], int]:
    """What gives a random function a new key for each run. With a seed of -1, the keys come from the shared stream."""
    return (lambda: _function_stream.random_raw()) if seed == -1 else np.random.PCG64(seed).random_raw
