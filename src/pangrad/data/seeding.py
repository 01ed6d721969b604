"""Random numbers that depend on a place in the data alone, so that any process can reproduce them at any time."""

from __future__ import annotations

import hashlib
import os
import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from pangrad.core.locks import free_after_fork
from pangrad.ops.random import Generator, default_generator, drawing_from

if hasattr(os, "register_at_fork"):  # another thread may be in `seeded`, with NumPy's global stream locked
    os.register_at_fork(after_in_child=lambda: free_after_fork(np.random.get_bit_generator().lock))  # type: ignore[attr-defined]


def fresh_seed() -> int:
    """A seed from the default generator, so that `manual_seed` decides it."""
    return int(default_generator().integers(0, 2**62, ()))


def derive_seed(*place: int | str) -> int:
    return int.from_bytes(hashlib.blake2b(" ".join(map(str, place)).encode(), digest_size=8).digest(), "little")


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Inside the block, pangrad's, NumPy's and Python's global streams start from `seed`; afterwards they carry on."""
    python_state, numpy_state = random.getstate(), np.random.get_state(legacy=False)
    _seed_libraries(seed)
    try:
        with drawing_from(Generator(seed)):
            yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)


def seed_worker(seed: int, worker: int) -> int:
    """Give a new worker process streams of its own, and return their seed."""
    own = derive_seed(seed, "worker", worker)
    default_generator().manual_seed(own)
    _seed_libraries(own)
    return own


def _seed_libraries(seed: int) -> None:
    random.seed(seed)
    # The extra word parts NumPy's stream from Python's, which is the same algorithm.
    np.random.seed((seed & 0xFFFFFFFF, seed >> 32, 1))
