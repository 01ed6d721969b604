"""Stopping at the first op that makes a NaN or an infinity."""

from __future__ import annotations

import re
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from types import FrameType

import numpy as np

from pangrad.core import anomalies, dtypes
from pangrad.core.device import META
from pangrad.core.dispatch import launch
from pangrad.core.errors import NonFiniteError
from pangrad.core.host import peek, run_reference
from pangrad.core.primitive import Plan, Primitive
from pangrad.core.recorder import Recorder
from pangrad.core.recording import unrecorded
from pangrad.core.state import state
from pangrad.core.tape import Node
from pangrad.core.tensor import BaseTensor
from pangrad.core.trees import tensors_in
from pangrad.core.whereabouts import here
from pangrad.ops import autograd
from pangrad.ops.formulas import Elementwise
from pangrad.ops.mutation import Update, UpdateByFormula

FINITE, INFINITE, NAN = range(3)
# Their functions may pass through an infinity on purpose, as in `where(x == 0, 0, x * log(x))`.
_FORMULAS = re.compile(r"pangrad\.(core|ops(?!\.autograd|\.custom)|nn\.functional|probability|graph\.numerics)\b")


@contextmanager
def check_numerics() -> Iterator[None]:
    """Raise `NonFiniteError` at the first op of this thread, forward or backward, that makes a NaN or an infinity.

    The message names the op, the layer and the line that called it. An infinity that is asked for by name, as in a
    mask, is let be. Ops run one at a time and all results are read, so this is several times slower.

    >>> with pangrad.check_numerics():
    ...     pangrad.log(pangrad.zeros(3))
    Traceback (most recent call last):
    pangrad.core.errors.NonFiniteError: log made an infinity, ...
    """
    before = state.recorder, state.tracer, anomalies.tracing
    if isinstance(state.recorder, Recorder):
        state.recorder.flush()
    try:
        anomalies.tracing = True
        if state.tracer is None and not state.abstract:
            state.recorder = state.tracer = _Checker()
        yield
    finally:
        state.recorder, state.tracer, anomalies.tracing = before


class _Checker:
    """Takes the recorder's place, so that it sees every op, and nothing is fused."""

    exports = False

    def __init__(self) -> None:
        self._waiting = False  # for a formula to return, which has made a value that isn't finite

    def record(self, plan: Plan, operands: Sequence[object]) -> list[BaseTensor]:
        op = plan.op
        with unrecorded():
            written = [operands[place] for place in op.writes]
            given = _worst(operands) if written else None
            results = launch(plan, operands) if plan.launch else run_reference(plan, operands)
            made = _worst(written or results[: op.differentiable or None])
            if made == FINITE or self._waiting:
                return results
            given = _worst(operands) if given is None else given
        # A NaN in data may stand for a missing value, until a layer or a loss takes it in.
        if made > given or (made == NAN and op.precision):
            self._raise_if_it_leaves(_error(plan, made, was_given=made == given), at_once=bool(written))
        return results

    def _raise_if_it_leaves(self, error: NonFiniteError, *, at_once: bool) -> None:
        formula = None
        for frame, _ in traceback.walk_stack(sys._getframe()):
            if not _FORMULAS.match(frame.f_globals.get("__name__", "")):
                break
            formula = frame
        if at_once or formula is None:
            raise error
        earlier = sys.getprofile()

        def on_return(frame: FrameType, event: str, result: object) -> None:
            if event == "return" and frame is formula:
                sys.setprofile(earlier if callable(earlier) else None)
                self._waiting = False
                with unrecorded():
                    if _worst(tensors_in(result)) != FINITE:
                        raise error

        self._waiting = True
        sys.setprofile(on_return)

    def settle(self, tensor: BaseTensor, *, for_writing: bool) -> None:
        """Ops run at once."""

    def on_failure(self, undo: Callable[[], None]) -> None:
        """Ops run at once, so none can fail later."""

    def note_view(self, plan: Plan, x: BaseTensor, view: BaseTensor) -> None:
        """A view makes no values."""

    def varies(self, x: BaseTensor) -> bool:
        return False

    def note_draw(self) -> None:
        """Draws are finite."""


def _worst(operands: Sequence[object]) -> int:
    worst = FINITE
    for x in operands:
        if isinstance(x, BaseTensor) and dtypes.is_inexact(x._spec.dtype) and x._spec.device is not META:
            x = peek(x)
        if isinstance(x, np.ndarray | float | complex) and not np.isfinite(x).all():
            worst = max(worst, NAN if np.isnan(x).any() else INFINITE)
    return worst


def _error(plan: Plan, made: int, *, was_given: bool) -> NonFiniteError:
    frames = (frame for frame, _ in traceback.walk_stack(sys._getframe()) if frame.f_code is autograd.walk.__code__)
    node: Node | None = next((frame.f_locals.get("node") for frame in frames), None)
    name, place = _name_of(plan.op), here()
    if node is not None:
        name = f"The gradient of {_name_of(node.plan.op) if hasattr(node, 'plan') else node.name}"
        place = node.made_at or place
    deed = "was given a NaN, which no op made" if was_given else f"made {'a NaN' if made == NAN else 'an infinity'}"
    shapes = ", ".join(str(spec) for spec in plan.operands if hasattr(spec, "shape"))
    advice = " Look for it in the data, or in weights that were loaded." * was_given
    return NonFiniteError(f"{name} {deed}, at {place}. It was computing with {shapes or 'numbers'}.{advice}")


def _name_of(op: Primitive) -> str:
    if isinstance(op, Elementwise | UpdateByFormula):
        return op.formula.name
    return f"The update {op.rule.__name__.strip('_')}" if isinstance(op, Update) else op.name
