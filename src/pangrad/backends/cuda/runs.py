"""One run of a recorded program, which is queued all at once."""

from __future__ import annotations

from collections.abc import Callable

from pangrad.core import locks
from pangrad.core.errors import PangradError
from pangrad.core.primitive import Arguments

Failure = Callable[[int], None]  # learns the first step that didn't take effect


class WholeRun:
    def __init__(self, run: Callable[[Arguments, Failure], None], arguments: Arguments) -> None:
        self._run, self._arguments, self._begun = run, arguments, False
        self._lost: int | None = 0

    def advance(self) -> bool:
        with locks.ctrl_c_deferred():
            if not self._begun:
                self._begun = True
                self._run(self._arguments, self._note)
                self._lost = None
        if self._lost is not None:
            raise PangradError("The recorded step was stopped while it was being queued on the GPU.")
        return False

    def stop(self) -> int | None:
        self._begun = True
        return self._lost

    def _note(self, step: int) -> None:
        self._lost = step
