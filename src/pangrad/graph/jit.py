"""Running a function as one fused program."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from pangrad.core.recording import recorded

P = ParamSpec("P")
R = TypeVar("R")


def jit(function: Callable[P, R]) -> Callable[P, R]:
    """Record the ops of each call, forward, backward and update alike, and run them as one native program.

    The function's Python runs on every call, so it behaves as it would without `jit`. Programs are cached by
    the sequence of ops. Reading a value, as `item()` does, runs what has been recorded so far.
    """

    @functools.wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> R:
        return recorded(function, *args, **kwargs)

    return call
