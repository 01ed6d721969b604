"""Turning recording on."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import ParamSpec, TypeVar

from pangrad.core.recorder import Recorder
from pangrad.core.state import state

P = ParamSpec("P")
R = TypeVar("R")


def recorded(function: Callable[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
    """Call the function with its ops recorded. They run when a value is read, and when the outermost such call ends.

    This is no context manager, since Ctrl-C can strike before the first line of an `__exit__`.
    """
    return function(*args, **kwargs) if is_fusing() else _recorded(Recorder(), function, args, kwargs)


def recorded_exactly(function: Callable[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
    """`recorded`, for when nobody asked: the bits are those of eager mode, and an op that can fail runs at once."""
    if state.recorder is not None:
        return function(*args, **kwargs)
    return _recorded(Recorder(exact=True), function, args, kwargs)


def is_fusing() -> bool:
    """Whether ops are being noted down, other than by a recording that must behave as eager mode does."""
    return state.recorder is not None and not (type(state.recorder) is Recorder and state.recorder.exact)


def _recorded(
    recorder: Recorder, function: Callable[..., R], args: Sequence[object], kwargs: Mapping[str, object]
) -> R:
    outer, modes = state.recorder, (state.grad_enabled, state.autocast)
    if isinstance(outer, Recorder):
        outer.flush()
    try:
        state.recorder = recorder
        try:
            result = function(*args, **kwargs)
        except Exception:
            recorder.flush()  # what came before the error would have run in eager mode
            raise
        recorder.flush()
        return result
    except BaseException:
        state.grad_enabled, state.autocast = modes
        recorder.wind_up()
        raise
    finally:
        state.recorder = outer


@contextmanager
def unrecorded() -> Iterator[None]:
    """Ops run at once, whatever is being recorded or traced: for those whose values the host needs now."""
    modes = state.recorder, state.abstract, state.tracer
    if state.capture is not None:
        state.capture.refuse()
    try:
        state.recorder, state.abstract, state.tracer = None, False, None
        yield
    finally:
        state.recorder, state.abstract, state.tracer = modes
