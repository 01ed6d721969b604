"""Callbacks that tell how a run is going: a progress bar, a line an epoch, a history and TensorBoard events."""

from __future__ import annotations

import json
import math
import os
import sys
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from pangrad import distributed
from pangrad.formats import events
from pangrad.formats.atomic import atomic_write
from pangrad.train.loop import Callback, Logs, Loop


def numbers_in(values: object) -> dict[str, float]:
    """The plain numbers among logs, or among a step's outputs if those are a dict."""
    items = values.items() if isinstance(values, Mapping) else ()
    return {key: float(value) for key, value in items if isinstance(value, Real)}


def _describe(values: object) -> str:
    return "  ".join(f"{key} {value:.4f}" for key, value in numbers_in(values).items())


def _name_epoch(loop: Loop, epoch: int) -> str:
    return f"epoch {epoch}" if loop.epochs is None else f"epoch {epoch}/{loop.epochs}"


class ProgressBar(Callback):
    """A bar for each epoch on standard error, only if that is a terminal."""

    _bar: Any = None

    def on_step_end(self, loop: Loop) -> None:
        if self._bar is None:
            if sys.stderr is None or not sys.stderr.isatty():  # even a hidden bar takes locks that a fork would copy
                return
            from tqdm import tqdm

            name, done = _name_epoch(loop, loop.epoch + 1), loop.epoch_step - 1
            self._bar = tqdm(desc=name, total=loop.epoch_length, initial=done, unit="step", leave=False)
        if self._bar.update():  # true only when the bar was redrawn
            self._bar.set_postfix_str(_describe(loop.outputs), refresh=False)

    def on_epoch_end(self, loop: Loop) -> None:
        self.on_exit(loop, None)

    def on_exit(self, loop: Loop, error: BaseException | None) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None


class EpochReport(Callback):
    """Print each epoch's logs on one line."""

    def on_epoch_end(self, loop: Loop) -> None:
        if distributed.rank() == 0:
            print(f"{_name_epoch(loop, loop.epoch)}  step {loop.step}  {_describe(loop.logs)}", flush=True)


class History(Callback):
    """Each epoch's logs in `records`, and as a line of JSON in the file `path`."""

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        self.path = path
        self.records: list[Logs] = []

    def on_run_begin(self, loop: Loop) -> None:
        if self.path is not None:  # drops the lines of epochs that came after the checkpoint
            with atomic_write(self.path, "w") as file:
                file.writelines(map(json_line, self.records))

    def on_epoch_end(self, loop: Loop) -> None:
        self.records.append({"epoch": loop.epoch, "step": loop.step, **loop.logs})
        if self.path is not None:
            with open(self.path, "a", encoding="utf-8", newline="") as file:
                file.write(json_line(self.records[-1]))

    def state_dict(self) -> dict[str, object]:
        return {"records": self.records}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self.records = list(state["records"])


def json_line(value: object) -> str:
    """Strict JSON: arrays become lists, and what is not finite becomes null."""
    return json.dumps(_plain(value)) + "\n"


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


class TensorBoard(Callback):
    """Write each epoch's logs, and every so many steps the step's numbers, as scalars for TensorBoard."""

    def __init__(self, folder: str | os.PathLike[str], every: int = 100) -> None:
        self.folder, self.every = folder, every

    def on_run_begin(self, loop: Loop) -> None:
        self._writer = events.EventWriter(self.folder)
        self._writer.purge_from(loop.step + 1)

    def on_step_end(self, loop: Loop) -> None:
        if self.every and loop.step % self.every == 0:
            self._write("step", loop.outputs, loop.step)

    def on_epoch_end(self, loop: Loop) -> None:
        self._write("epoch", loop.logs, loop.step)

    def on_exit(self, loop: Loop, error: BaseException | None) -> None:
        self._writer.close()

    def _write(self, group: str, values: object, step: int) -> None:
        for key, value in numbers_in(values).items():
            self._writer.write(events.scalar(f"{group}/{key}", value), step)
