"""Turning recording on."""

from __future__ import annotations

from pangrad.core.state import state
from pangrad.graph.recorder import Recorder


class recording:
    """Within this context, ops are recorded. They run when a value is read, and at the outermost context's end."""

    __slots__ = ("_recorder",)

    def __enter__(self) -> None:
        self._recorder = None
        if state.recorder is None:
            state.recorder = self._recorder = Recorder()

    def __exit__(self, *exception: object) -> None:
        if self._recorder is not None:
            state.recorder = None
            self._recorder.flush()  # after an error too: what came before it would have run in eager mode
