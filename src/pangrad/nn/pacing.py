"""Recording a model's call unasked, once that has been seen to pay.

Such a recording is *exact*: it gives the bits of eager mode, and an op that can fail runs at once. So only speed tells
the two apart, and the choice may go by the clock.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Mapping
from time import perf_counter
from typing import TypeVar

from pangrad.core import profiling, stretch
from pangrad.core.device import CPU
from pangrad.core.recording import recorded_exactly
from pangrad.core.state import state
from pangrad.core.tensor import BaseTensor

R = TypeVar("R")

# Seconds of calls with the same shapes that justify compiling. Training spends most of its time outside the call.
_PATIENCE, _PATIENCE_IN_TRAINING = 0.3, 2.0
_SHORTEST_CALL = 2e-4  # seconds; shorter ones are all Python
_TRIAL_CALLS = 4
_MOST_KINDS = 1024


class _Pace:
    """How calls of one model with one kind of arguments have gone."""

    def __init__(self) -> None:
        self.patience = _PATIENCE_IN_TRAINING if state.grad_enabled else _PATIENCE
        self.spent, self.best_eager = 0.0, math.inf
        self.calls, self.compiles, self.best_recorded = 0, 0, math.inf
        self.records = False

    def note_eager(self, seconds: float) -> None:
        self.spent, self.calls, self.best_eager = self.spent + seconds, self.calls + 1, min(self.best_eager, seconds)
        if self.spent > self.patience and self.calls > _TRIAL_CALLS and self.best_eager > _SHORTEST_CALL:
            self.records, self.calls, self.compiles, self.best_recorded = True, 0, 0, math.inf

    def note_recorded(self, seconds: float, compiled: bool) -> None:
        self.calls, self.compiles = self.calls + 1, self.compiles + compiled
        self.best_recorded = min(self.best_recorded, seconds)
        keeps_changing = self.compiles > 1 + self.calls // 64  # as when a cache grows inside the model
        if keeps_changing or (self.calls == _TRIAL_CALLS and self.best_recorded > self.best_eager):
            self.records, self.calls, self.patience = False, 0, 8 * self.spent


_paces: dict[tuple[Hashable, ...], _Pace] = {}


def paced(call: Callable[..., R], model: object, args: tuple[object, ...], kwargs: Mapping[str, object]) -> R:
    """The outermost call of a model that holds other modules."""
    given = (*args, *kwargs.values()) if kwargs else args
    specs = [x._spec for x in given if isinstance(x, BaseTensor) and hasattr(x, "_spec")]  # a sparse one has none
    kind = (id(model), vars(model).get("training"), state.grad_enabled, *specs)
    if (pace := _paces.get(kind)) is None:
        if len(_paces) >= _MOST_KINDS:
            _paces.clear()
        pace = _paces[kind] = _Pace()
    try:
        state.in_model = True
        if pace.best_eager <= _SHORTEST_CALL:
            return call(model, *args, **kwargs)
        start = perf_counter()
        if pace.records and profiling.active is None and all(spec.device is CPU for spec in specs):
            before = stretch.Compiles.count
            result = recorded_exactly(call, model, *args, **kwargs)
            pace.note_recorded(perf_counter() - start, stretch.Compiles.count != before)
        else:
            result = call(model, *args, **kwargs)
            pace.note_eager(perf_counter() - start)
        return result
    finally:
        state.in_model = False
