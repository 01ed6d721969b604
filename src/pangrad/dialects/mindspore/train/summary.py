"""Values logged while training. They go to TensorBoard's event files, not MindInsight's."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from pangrad.dialects.kit import hints
from pangrad.dialects.mindspore._arguments import choice
from pangrad.dialects.mindspore._tensor import Operand
from pangrad.dialects.mindspore.nn._cell import Cell
from pangrad.formats import events

__all__ = ["SummaryRecord"]


class SummaryRecord:
    """Writes scalars and histograms to an event file in `log_dir`."""

    @hints("file_prefix", "num_process", "network", "max_file_size", "raise_exception", "export_options")
    def __init__(
        self,
        log_dir: str | os.PathLike[str],
        file_prefix: str = "events",
        file_suffix: str = "_MS",
        num_process: int = 32,
        network: Cell | None = None,
        max_file_size: int | None = None,
        raise_exception: bool = False,
        export_options: Mapping[str, object] | None = None,
    ) -> None:
        self.log_dir = os.fspath(log_dir)
        self._writer = events.EventWriter(log_dir, file_suffix)
        self._pending: list[Any] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def add_value(self, plugin: str, name: str, value: Operand) -> None:
        """Keep a "scalar" or a "histogram" for the next `record`."""
        scalar = choice("add_value", "plugin", plugin, ("scalar", "histogram")) == "scalar"
        self._pending.append(events.scalar(name, float(value)) if scalar else events.histogram(name, np.asarray(value)))

    @hints("train_network")
    def record(self, step: int, train_network: Cell | None = None) -> bool:
        """Write the values that were added, as those of this step."""
        while self._pending:
            self._writer.write(self._pending.pop(0), step)
        return True

    def flush(self) -> None:
        """`record` has written everything already."""

    def close(self) -> None:
        """Close the file."""
        self._writer.close()
