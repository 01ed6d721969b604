"""A session's runs take turns, so that no update is lost. One that waits for the program's Python lets others in."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import TypeVar

from pangrad.core.recorder import Recorder
from pangrad.core.state import state
from pangrad.dialects.tensorflow._framework.context import context

R = TypeVar("R")


class Turns:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holder: int | None = None
        self._waiting: set[int] = set()  # the threads whose runs have stepped aside
        self.is_exclusive = False  # while a run has changed the session for itself alone

    def take(self, function: Callable[..., R], *args: object) -> R:
        if self._holder == threading.get_ident():
            return function(*args)
        gradients_ahead = context.gradients_ahead
        try:
            self._begin()
            return function(*args)
        finally:
            context.gradients_ahead = gradients_ahead
            self._end()

    def step_aside(self, function: Callable[..., R], *args: object) -> R:
        thread = threading.get_ident()
        if self._holder != thread or self.is_exclusive:
            return function(*args)
        if isinstance(state.recorder, Recorder):
            state.recorder.flush()
        try:
            self._waiting.add(thread)
            self._end()
            return function(*args)
        finally:
            self._begin(thread)

    def _begin(self, returning: int | None = None) -> None:
        self._lock.acquire()
        self._holder = threading.get_ident()
        self._waiting -= {returning}
        context.gradients_ahead += bool(self._waiting)  # a waiting run's gradients need the values that it read

    def _end(self) -> None:
        if self._holder == threading.get_ident():
            self._holder = None
            self._lock.release()


def letting_others_run(function: Callable[..., R], *args: object) -> R:
    """Call something that may wait for another thread, which may in turn be waiting to run the current session."""
    return function(*args) if context.session is None else context.session.turns.step_aside(function, *args)
