"""Values logged while training. They go to TensorBoard's event files, not MindInsight's."""

from __future__ import annotations

from typing import Any, Self

import numpy as np

from pangrad.dialects.mindspore._arguments import choice
from pangrad.formats import events

__all__ = ["SummaryRecord"]


class SummaryRecord:
    def __init__(
        self, log_dir: Any, file_prefix: str = "events", file_suffix: str = "_MS", network: Any = None
    ) -> None:
        self._writer = events.EventWriter(log_dir, file_suffix)
        self._pending: list[Any] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def add_value(self, plugin: str, name: str, value: Any) -> None:
        scalar = choice("add_value", "plugin", plugin, ("scalar", "histogram")) == "scalar"
        self._pending.append(events.scalar(name, float(value)) if scalar else events.histogram(name, np.asarray(value)))

    def record(self, step: int, train_network: Any = None) -> bool:
        while self._pending:
            self._writer.write(self._pending.pop(0), step)
        return True

    def flush(self) -> None:
        """`record` has written everything already."""

    def close(self) -> None:
        self._writer.close()
