"""The stand-in for CuPy's extras; see the `cupy` package beside it."""

import contextlib

import cupy

from . import scipy

scatter_add, scatter_max, scatter_min = cupy.add.at, cupy.maximum.at, cupy.minimum.at


@contextlib.contextmanager
def errstate(*, linalg=None):
    if linalg not in (None, "ignore", "raise"):
        raise NotImplementedError(linalg)
    state = cupy.simulator.current
    previous, state.linalg = state.linalg, linalg or state.linalg
    try:
        yield
    finally:
        state.linalg = previous
