"""Checking an exported graph at the sizes where the model's Python may take another course."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np

from pangrad.core.errors import UnsupportedError
from pangrad.export.portable.sampling import Samples
from pangrad.graph.tracing import Traversal

_MOST_BYTES = 2 << 30  # of all the values in one trial
_TOLERANCE = 1e-4
Evaluate = Callable[[Sequence[np.ndarray]], Sequence[np.ndarray]]


def check_turning_points(
    samples: Samples, graph: object, build: Callable[[Samples], object], evaluate: Evaluate
) -> None:
    """`build` made `graph` from the samples, and `evaluate` runs it."""
    for name, size, where in samples.turning_points:
        fix = f"Export it with {name!r} fixed, or take that decision out of the model."
        if _bytes_at(samples, name, size) > _MOST_BYTES:
            if not where:
                continue
            raise UnsupportedError(
                f"{where} depends on whether {name!r} reaches {size}, which is too large to try. {fix}"
            )
        try:
            traced = samples.trace_at({name: size})
        except (ValueError, IndexError, AssertionError, RuntimeError):
            continue  # the model has no answer at this size
        if not (_gives_same_graph(samples, traced, graph, build) or _gives_no_other_answer(evaluate, traced)):
            raise UnsupportedError(
                f"The model takes another course when {name!r} is {size}{where and f' (see {where})'}, "
                f"which one graph can't follow. {fix}"
            )


def _bytes_at(samples: Samples, name: str, size: int) -> float:
    """Each axis that moves with the free one is taken to grow in proportion."""
    usual, other = samples.traces[0], samples.traces[samples.trials_of[name][1]]
    growth = size / samples.usual[name]
    return sum(
        value.array.nbytes * math.prod(growth for a, b in zip(value.shape, twin.shape, strict=False) if a != b)
        for step, twin_step in zip(usual.steps, other.steps, strict=False)
        for value, twin in zip(step.results, twin_step.results, strict=False)
        if value.shape != twin.shape
    )


def _gives_same_graph(samples: Samples, traced: Traversal, graph: object, build: Callable[[Samples], object]) -> bool:
    try:
        return bool(build(samples._replace(traces=[*samples.traces, traced])) == graph)
    except UnsupportedError:
        return False


def _gives_no_other_answer(evaluate: Evaluate, traced: Traversal) -> bool:
    """Other steps may compute the same. A graph whose shapes don't fit at this size gives no answer at all."""
    try:
        with np.errstate(all="ignore"):
            outputs = evaluate([value.array for value in traced.inputs])
    except (ValueError, IndexError):
        return True
    except (RuntimeError, TypeError):
        return False
    return len(outputs) == len(traced.outputs) and all(map(agree, outputs, (value.array for value in traced.outputs)))


def agree(got: np.ndarray, wanted: np.ndarray) -> bool:
    got, wanted = (np.asarray(x, np.float64).squeeze() for x in (got, wanted))
    scale = np.abs(wanted[np.isfinite(wanted)]).max(initial=0)
    return got.shape == wanted.shape and np.allclose(got, wanted, 0, _TOLERANCE * scale, equal_nan=True)
