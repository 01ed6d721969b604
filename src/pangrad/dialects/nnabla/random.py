"""Two streams: NumPy's for initial weights, which is NNabla's own, and one for random functions, which is not."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

__all__ = ["prng", "seed", "set_parameter_seed", "set_function_seed"]

prng = np.random.RandomState(313)
_function_stream = np.random.PCG64()


def set_parameter_seed(seed: int) -> None:
    global prng
    prng = np.random.RandomState(seed)


def set_function_seed(seed: int) -> None:
    global _function_stream
    _function_stream = np.random.PCG64(seed)


def seed(seed: int) -> None:
    set_parameter_seed(seed)
    set_function_seed(seed)


def keys_for(seed: int) -> Callable[[], int]:
    """What gives a random function a new key for each run. With a seed of -1, the keys come from the shared stream."""
    return (lambda: _function_stream.random_raw()) if seed == -1 else np.random.PCG64(seed).random_raw
