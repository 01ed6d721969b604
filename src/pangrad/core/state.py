"""Each thread's modes."""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collections.abc import Sequence
    from functools import partial

    from pangrad.core.capturing import Capture
    from pangrad.core.primitive import Recorder, Tracer
    from pangrad.core.tape import Packer
    from pangrad.core.tensor import BaseTensor


class _State(threading.local):
    def __init__(self) -> None:
        self.grad_enabled = True
        self.recorder: Recorder | None = None
        self.autocast: partial[Sequence[Any]] | None = None  # converts the operands of ops that have a `precision`
        self.in_model = False  # within the outermost call of a module that holds others
        self.abstract = False  # the recorder only works out shapes, for a graph that is being built
        self.tracer: Tracer | None = None  # the recorder, if it must also see views and ops that have no kernel
        self.capture: Capture | None = None  # writes a script of the code that is running
        self.packer: Packer | None = None  # takes each tensor that is saved for backward


state = _State()


def is_exporting() -> bool:
    """Whether ops are being written down as a model."""
    return state.tracer is not None and state.tracer.exports


def varies_by_sample(x: BaseTensor) -> bool:
    """Whether a `vmap` has a value of `x` for each sample. Reading it would make that a loop."""
    return state.tracer is not None and state.tracer.varies(x)
