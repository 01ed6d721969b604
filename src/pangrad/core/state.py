"""Each thread's modes."""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pangrad.core.primitive import Recorder, Tracer


class _State(threading.local):
    def __init__(self) -> None:
        self.grad_enabled = True
        self.recorder: Recorder | None = None
        self.abstract = False  # the recorder only works out shapes, for a graph that is being built
        self.tracer: Tracer | None = None  # the recorder, if it must also see views and ops that have no kernel


state = _State()
