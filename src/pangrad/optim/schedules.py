"""Learning rates as plain functions of the step, which counts from 0. They need no optimizer and keep no state.

Those that are one formula take scalar tensors for their numbers too, so that a graph can hold them.
"""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from typing import cast

from pangrad import ops
from pangrad.core.tensor import BaseTensor


def _for_both(of_numbers: Callable[..., float], of_tensors: Callable[..., object]) -> Callable[..., float]:
    def call(*values: object) -> float:
        return (
            cast(float, of_tensors(*values)) if any(isinstance(x, BaseTensor) for x in values) else of_numbers(*values)
        )

    return call


_floor, _ceil = _for_both(math.floor, ops.floor), _for_both(math.ceil, ops.ceil)
_cos, _log, _pow = _for_both(math.cos, ops.cos), _for_both(math.log, ops.log), _for_both(math.pow, ops.pow)
_min, _max = _for_both(min, ops.minimum), _for_both(max, ops.maximum)


def linear_between(start: float, end: float, progress: float) -> float:
    """`start` at progress 0 and `end` at 1."""
    return start + (end - start) * progress


def cosine_between(start: float, end: float, progress: float) -> float:
    """`start` at progress 0 and `end` at 1, along half a cosine."""
    return end + (start - end) * (1 + _cos(math.pi * progress)) / 2


def _periods(step: float, period: float, staircase: bool) -> float:
    return step // period if staircase else step / period


def exponential(step: float, start: float, factor: float, period: float = 1, *, staircase: bool = False) -> float:
    """Multiplied by `factor` over each `period`; with `staircase`, all at once at its end."""
    return start * _pow(factor, _periods(step, period, staircase))


def inverse_time(step: float, start: float, decay: float, period: float = 1, *, staircase: bool = False) -> float:
    """`start / (1 + decay step / period)`."""
    return start / (1 + decay * _periods(step, period, staircase))


def polynomial(step: float, start: float, end: float, steps: float, *, power: float = 1, cycle: bool = False) -> float:
    """Reaches `end` after `steps` and stays there; with `cycle`, aims anew at each next multiple of `steps`."""
    if cycle:
        steps = steps * _max(_ceil(step / steps), 1)
    return end + (start - end) * _pow(1 - _min(step / steps, 1), power)


def cosine(step: float, start: float, end: float, steps: float) -> float:
    """Reaches `end` after `steps`, along half a cosine, and stays there."""
    return cosine_between(start, end, _min(step / steps, 1))


def cosine_restarts(
    step: float, start: float, end: float, steps: float, *, growth: float = 1, decay: float = 1
) -> float:
    """Half cosines from `start` to `end`, each `growth` times as long as the last and `decay` times as high."""
    progress = step / steps
    if growth == 1:
        cycle = _floor(progress)
        progress = progress - cycle
    else:
        cycle = _floor(_log(1 + progress * (growth - 1)) / _log(growth) + 1e-12)  # rounding mustn't delay a restart
        progress = (progress - (growth**cycle - 1) / (growth - 1)) / growth**cycle
    return cosine_between(end + (start - end) * decay**cycle, end, progress)


def piecewise(step: float, boundaries: Sequence[float], values: Sequence[float], *, inclusive: bool = False) -> float:
    """`values[i]` before `boundaries[i]`, or if `inclusive` up to and with it; then the last value."""
    return values[min((bisect_left if inclusive else bisect_right)(boundaries, step), len(values) - 1)]


def inverse_root(step: float, peak: float, warmup: float) -> float:
    """Rises in a line from zero to `peak` over `warmup` steps, then falls as the inverse root of the step."""
    return peak * (step / warmup if step < warmup else math.sqrt(warmup / step))


def improves(value: float, best: float, mode: str = "min", threshold: float = 0.0, *, relative: bool = False) -> bool:
    """Whether a metric beats the best so far by more than `threshold`, or that share of the best."""
    if mode == "min":
        return value < (best * (1 - threshold) if relative else best - threshold)
    return value > (best * (1 + threshold) if relative else best + threshold)
