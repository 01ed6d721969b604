"""Turning recording on."""

from __future__ import annotations

from collections.abc import Callable, Iterator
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
    if state.recorder is not None:
        return function(*args, **kwargs)
    recorder, modes = Recorder(), (state.grad_enabled, state.autocast)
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
        state.recorder = None


@contextmanager
def unrecorded() -> Iterator[None]:
    """Ops run at once, whatever is being recorded or traced: for those whose values the host needs now."""
    modes = state.recorder, state.abstract, state.tracer
    try:
        state.recorder, state.abstract, state.tracer = None, False, None
        yield
    finally:
        state.recorder, state.abstract, state.tracer = modes
