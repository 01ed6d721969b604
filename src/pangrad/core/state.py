"""Each thread's modes."""

from __future__ import annotations

import threading

from pangrad.core.primitive import Recorder


class _State(threading.local):
    def __init__(self) -> None:
        self.grad_enabled = True
        self.recorder: Recorder | None = None


state = _State()
