"""Spreading a NumPy function that lets go of the interpreter over the threads, a band of rows to each."""

from __future__ import annotations

import math
import os
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from pangrad.core import threads

if TYPE_CHECKING:
    from concurrent.futures import ThreadPoolExecutor

_WORTH_SPREADING = 1 << 16  # elements
_BAND = 16  # bands are whole multiples of this many rows, so a row meets the same code for any number of threads


@cache
def _helpers(_process: int) -> ThreadPoolExecutor:
    """A forked child makes its own."""
    from concurrent.futures import ThreadPoolExecutor  # which loads logging, and is seldom needed

    return ThreadPoolExecutor(threads.capacity(), "pangrad")


def by_rows(function: Callable[[np.ndarray], np.ndarray], x: np.ndarray, rank: int = 1) -> np.ndarray:
    """`function(x)`, for a function that treats each row by itself. A row is the last `rank` axes."""
    count = min(threads.get_num_threads(), x.size // _WORTH_SPREADING)
    if count < 2 or x.size == math.prod(x.shape[-rank:]):
        return function(x)
    rows = x.reshape(-1, *x.shape[-rank:])
    unit = _BAND if len(rows) >= 4 * _BAND else 1
    height = -(-len(rows) // (count * unit)) * unit
    first, *others = (rows[start : start + height] for start in range(0, len(rows), height))

    def quietly(band: np.ndarray) -> np.ndarray:
        with np.errstate(all="ignore"):
            return function(band)

    try:
        waiting = _helpers(os.getpid()).map(quietly, others)
    except RuntimeError:  # the interpreter is shutting down, or allows no more threads
        return function(x)
    joined = np.concatenate([function(first), *waiting])
    joined.shape = (*x.shape[:-rank], *joined.shape[1:])
    return joined
