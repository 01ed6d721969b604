"""Running a composite as one program, where its intermediate results would be large."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Concatenate, ParamSpec, TypeVar

from pangrad.core.device import CPU
from pangrad.core.recording import recorded_exactly
from pangrad.core.tensor import TensorT

P = ParamSpec("P")
R = TypeVar("R")
WORTH_FUSING = 2 << 20  # bytes; for fewer, a program for each new shape would cost more than it saves


def fused(function: Callable[Concatenate[TensorT, P], R]) -> Callable[Concatenate[TensorT, P], R]:
    @functools.wraps(function)
    def call(x: TensorT, /, *args: P.args, **kwargs: P.kwargs) -> R:
        if x._spec.nbytes < WORTH_FUSING or x._spec.device is not CPU:
            return function(x, *args, **kwargs)
        return recorded_exactly(function, x, *args, **kwargs)

    return call
