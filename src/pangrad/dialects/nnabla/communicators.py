"""Programs ask for a communicator, and train in one process if there is none."""

from __future__ import annotations

from typing import Any

from pangrad.core.errors import UnsupportedError

__all__ = ["MultiProcessCommunicator", "MultiProcessDataParallelCommunicator", "MultiProcessDataParalellCommunicator"]


def MultiProcessCommunicator(ctx: Any) -> Any:
    raise UnsupportedError("NNabla's communicators are not supported by pangrad, as they aren't by NNabla on a CPU.")


MultiProcessDataParallelCommunicator = MultiProcessDataParalellCommunicator = MultiProcessCommunicator
