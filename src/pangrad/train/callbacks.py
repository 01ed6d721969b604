"""Callbacks that measure and decide: periodic evaluation, early stopping and keeping the best weights."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from pangrad import distributed
from pangrad.data.samplers import require_count
from pangrad.train.loop import Callback, Loop
from pangrad.train.weights import load_weights, save_weights, to_arrays, to_tensors

if TYPE_CHECKING:
    from pangrad.nn.module import Module

Mode = Literal["min", "max"]
_LOWER_IS_BETTER = re.compile(r"loss|error|perplexity|entropy|(?<![a-z])(r?msl?e|map?e|nll|ppl|[wc]er)(?![a-z])", re.I)


class Evaluation(Callback):
    """Log what `evaluate()` returns as `NAME_key`, every so many epochs and after the last."""

    def __init__(self, evaluate: Callable[[], Mapping[str, object]], name: str = "validation", every: int = 1) -> None:
        self.evaluate, self.name, self.every = evaluate, name, require_count("every", every)

    def on_epoch_measure(self, loop: Loop) -> None:
        if (loop.epoch + 1) % self.every == 0 or loop.in_last_epoch:
            loop.logs.update({f"{self.name}_{key}": value for key, value in self.evaluate().items()})
        else:
            loop.logs_complete = False


class Monitor(Callback):
    """Follows one logged number. Without a `mode`, lower is better for a loss or error, and higher for the rest."""

    def __init__(self, monitor: str, mode: Mode | None = None, min_delta: float = 0.0) -> None:
        if mode not in (None, "min", "max"):
            raise ValueError(f"mode must be 'min' or 'max', not {mode!r}.")
        self.monitor, self.min_delta = monitor, min_delta
        self.mode = mode or ("min" if _LOWER_IS_BETTER.search(monitor) else "max")
        self.best = math.inf if self.mode == "min" else -math.inf
        self.best_epoch = 0
        self.waited = 0  # measurements since the best

    def observe(self, loop: Loop) -> bool:
        """Whether this epoch is the best so far."""
        if self.monitor not in loop.logs:
            if loop.logs_complete:
                raise ValueError(f"{type(self).__name__} monitors {self.monitor!r}, but the logs hold {[*loop.logs]}.")
            return False
        value = float(loop.logs[self.monitor])
        gain = self.best - value if self.mode == "min" else value - self.best
        if gain > self.min_delta:
            self.best, self.best_epoch, self.waited = value, loop.epoch, 0
            return True
        self.waited += 1
        return False

    def state_dict(self) -> dict[str, object]:
        return {"best": self.best, "best_epoch": self.best_epoch, "waited": self.waited}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self.best, self.best_epoch, self.waited = state["best"], state["best_epoch"], state["waited"]


class EarlyStopping(Monitor):
    """Stop once `patience` measurements in a row have not beaten the best by more than `min_delta`."""

    def __init__(
        self, monitor: str = "validation_loss", patience: int = 3, *, mode: Mode | None = None, min_delta: float = 0.0
    ) -> None:
        super().__init__(monitor, mode, min_delta)
        self.patience = require_count("patience", patience)

    def on_run_begin(self, loop: Loop) -> None:
        self._stop_if_due(loop)  # a run that stopped early stays finished when it is resumed

    def on_epoch_end(self, loop: Loop) -> None:
        self.observe(loop)
        self._stop_if_due(loop)

    def _stop_if_due(self, loop: Loop) -> None:
        if self.waited >= self.patience:
            loop.stop()


class KeepBest(Monitor):
    """Keep the best epoch's weights, in the file `path` or else in memory. With `restore`, the run ends with them."""

    def __init__(
        self,
        model: Module,
        monitor: str = "validation_loss",
        *,
        path: str | os.PathLike[str] | None = None,
        restore: bool = False,
        mode: Mode | None = None,
    ) -> None:
        super().__init__(monitor, mode)
        self.model, self.path, self.restore = model, path, restore
        self.weights: Mapping[str, np.ndarray] | None = None

    def on_epoch_end(self, loop: Loop) -> None:
        if not self.observe(loop):
            return
        if self.path is None:
            self.weights = to_arrays(self.model.state_dict())
        elif distributed.rank() == 0:
            Path(self.path).parent.mkdir(parents=True, exist_ok=True)
            save_weights(self.model, self.path)

    def on_run_end(self, loop: Loop) -> None:
        if not (self.restore and self.best_epoch):
            return
        if self.path is None:
            self.model.load_state_dict(to_tensors(self.weights))
            return
        if distributed.rank() == 0:
            load_weights(self.model, self.path)
        if distributed.size() > 1:
            distributed.broadcast_in_place(self.model.state_dict().values())

    def state_dict(self) -> dict[str, object]:
        return {**super().state_dict(), "weights": self.weights}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        super().load_state_dict(state)
        self.weights = state["weights"]
