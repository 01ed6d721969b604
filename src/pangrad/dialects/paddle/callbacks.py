"""What `Model` calls around epochs and batches."""

from __future__ import annotations

import math
import os
import sys
import time
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from pangrad.dialects.paddle.optimizer import lr
from pangrad.formats import events
from pangrad.optim.schedules import improves

if TYPE_CHECKING:
    from pangrad.dialects.paddle._model import Model

__all__ = [
    "Callback", "EarlyStopping", "LRScheduler", "ModelCheckpoint", "ProgBarLogger", "ReduceLROnPlateau", "VisualDL",
]  # fmt: skip

Logs: TypeAlias = dict[str, Any]  # the loss, the metrics, and counts such as "step"
_BAR_WIDTH = 30


class Callback:
    """The base of what `Model` calls at the beginning and end of runs, epochs and batches."""

    model: Model
    params: Mapping[str, Any] = {}

    def set_model(self, model: Model) -> None:
        self.model = model

    def set_params(self, params: Mapping[str, Any]) -> None:
        self.params = params

    def on_train_begin(self, logs: Logs | None = None) -> None: ...
    def on_train_end(self, logs: Logs | None = None) -> None: ...
    def on_eval_begin(self, logs: Logs | None = None) -> None: ...
    def on_eval_end(self, logs: Logs | None = None) -> None: ...
    def on_predict_begin(self, logs: Logs | None = None) -> None: ...
    def on_predict_end(self, logs: Logs | None = None) -> None: ...
    def on_epoch_begin(self, epoch: int, logs: Logs | None = None) -> None: ...
    def on_epoch_end(self, epoch: int, logs: Logs | None = None) -> None: ...
    def on_train_batch_begin(self, step: int, logs: Logs | None = None) -> None: ...
    def on_train_batch_end(self, step: int, logs: Logs | None = None) -> None: ...
    def on_eval_batch_begin(self, step: int, logs: Logs | None = None) -> None: ...
    def on_eval_batch_end(self, step: int, logs: Logs | None = None) -> None: ...
    def on_predict_batch_begin(self, step: int, logs: Logs | None = None) -> None: ...
    def on_predict_batch_end(self, step: int, logs: Logs | None = None) -> None: ...


class ProgBarLogger(Callback):
    """Prints the loss and the metrics every `log_freq` batches.

    With `verbose` 2, a line every `log_freq` steps; with 1, a bar, which only a terminal sees move.
    """

    def __init__(self, log_freq: int = 1, verbose: int = 2) -> None:
        self.log_freq, self.verbose = log_freq, verbose

    def _say(self, text: str) -> None:
        if self.verbose:
            print(text)

    def _begin(self, title: str, steps: int | None) -> None:
        self._say(title)
        self._steps, self._step, self._shown, self._samples, self._start = steps, 0, 0, 0, time.perf_counter()

    def _advance(self, step: int, logs: Logs | None = None) -> None:
        self._step, self._samples = step + 1, self._samples + (logs or {}).get("batch_size", 0)
        if self._step % self.log_freq == 0 and self.verbose > 1:
            self._finish(logs)
        elif self._step % self.log_freq == 0 and self.verbose and sys.stdout.isatty():
            print(self._line(logs), end="\r", flush=True)

    def _finish(self, logs: Logs | None) -> None:
        if self._shown != self._step:
            self._shown = self._step
            self._say(self._line(logs))

    def _line(self, logs: Logs | None) -> str:
        logs = logs or {}
        head = f"step {self._step:{len(str(self._steps))}}" + (f"/{self._steps}" if self._steps else "")
        if self.verbose == 1 and self._steps:
            done = "=" * (_BAR_WIDTH * self._step // self._steps)
            head += f" [{done if self._step >= self._steps else done[1:] + '>':.<{_BAR_WIDTH}}]"
        values = {key: np.ravel(logs[key]) for key in self.params["metrics"] if key in logs}
        parts = [f"{key}: {' '.join(map(_figure, numbers))}" for key, numbers in values.items()]
        seconds = (time.perf_counter() - self._start) / self._step
        factor, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "us")
        return " - ".join([head, *parts, f"{seconds * factor:.0f}{unit}/step"])

    def on_train_begin(self, logs: Logs | None = None) -> None:
        self._say(
            "The loss value printed in the log is the current step, "
            "and the metric is the average value of previous steps."
        )

    def on_epoch_begin(self, epoch: int, logs: Logs | None = None) -> None:
        self._begin(f"Epoch {epoch + 1}/{self.params['epochs']}", self.params["steps"])

    def on_epoch_end(self, epoch: int, logs: Logs | None = None) -> None:
        self._finish(logs)

    def on_eval_begin(self, logs: Logs | None = None) -> None:
        self._begin("Eval begin...", (logs or {}).get("steps"))

    def on_eval_end(self, logs: Logs | None = None) -> None:
        self._finish(logs)
        self._say(f"Eval samples: {self._samples}")

    def on_predict_begin(self, logs: Logs | None = None) -> None:
        self._begin("Predict begin...", (logs or {}).get("steps"))

    def on_predict_end(self, logs: Logs | None = None) -> None:
        self._finish(logs)
        self._say(f"Predict samples: {self._samples}")

    on_train_batch_end = on_eval_batch_end = on_predict_batch_end = _advance


def _figure(value: float) -> str:
    return f"{value:.4f}" if abs(value) > 1e-3 else f"{value:.4e}"


class ModelCheckpoint(Callback):
    """Saves the model in `save_dir` every `save_freq` epochs, and at the end."""

    def __init__(self, save_freq: int = 1, save_dir: str | None = None) -> None:
        self.save_freq, self.save_dir = save_freq, save_dir

    def _save(self, name: object) -> None:
        if self.save_dir:
            path = f"{self.save_dir}/{name}"
            print(f"save checkpoint at {os.path.abspath(path)}")
            self.model.save(path)

    def on_epoch_end(self, epoch: int, logs: Logs | None = None) -> None:
        if epoch % self.save_freq == 0:
            self._save(epoch)

    def on_train_end(self, logs: Logs | None = None) -> None:
        self._save("final")


class LRScheduler(Callback):
    """Steps the optimizer's scheduler after each batch, or each epoch."""

    def __init__(self, by_step: bool = True, by_epoch: bool = False) -> None:
        if by_step and by_epoch:
            raise ValueError("A scheduler is stepped by_step or by_epoch, not both.")
        self.by_step, self.by_epoch = by_step, by_epoch

    def _step(self, due: bool) -> None:
        if due and self.model._optimizer and isinstance(rate := self.model._optimizer._learning_rate, lr.LRScheduler):
            rate.step()

    def on_train_batch_end(self, step: int, logs: Logs | None = None) -> None:
        self._step(self.by_step)

    def on_epoch_end(self, epoch: int, logs: Logs | None = None) -> None:
        self._step(self.by_epoch)


class _Watcher(Callback):
    """Counts the evaluations since one of their numbers last improved."""

    def __init__(
        self, monitor: str, mode: str, patience: int, verbose: int, min_delta: float, baseline: float | None = None
    ) -> None:
        self.monitor, self.patience, self.verbose, self.min_delta = monitor, patience, verbose, abs(min_delta)
        self.mode = mode if mode in ("min", "max") else "max" if "acc" in monitor else "min"
        self.baseline, self.epoch = baseline, 0
        self.on_train_begin()

    def on_train_begin(self, logs: Logs | None = None) -> None:
        worst = math.inf if self.mode == "min" else -math.inf
        self.best_value, self.wait_epoch = worst if self.baseline is None else self.baseline, 0

    def on_epoch_begin(self, epoch: int, logs: Logs | None = None) -> None:
        self.epoch = epoch

    def _improved(self, logs: Logs | None) -> bool:
        logs = logs or {}
        if self.monitor not in logs:
            raise ValueError(f"{type(self).__name__} monitors {self.monitor!r}, but the logs hold {', '.join(logs)}.")
        value = float(np.ravel(logs[self.monitor])[0])
        improved = improves(value, self.best_value, self.mode, self.min_delta)
        self.best_value, self.wait_epoch = (value, 0) if improved else (self.best_value, self.wait_epoch + 1)
        return improved


class EarlyStopping(_Watcher):
    """Ends training when `monitor` hasn't improved for `patience` evaluations."""

    def __init__(
        self,
        monitor: str = "loss",
        mode: str = "auto",
        patience: int = 0,
        verbose: int = 1,
        min_delta: float = 0,
        baseline: float | None = None,
        save_best_model: bool = True,
    ) -> None:
        super().__init__(monitor, mode, patience, verbose, min_delta, baseline)
        self.save_best_model = save_best_model

    def on_eval_end(self, logs: Logs | None = None) -> None:
        folder = self.params.get("save_dir") if self.save_best_model else None
        if self._improved(logs) and folder:
            self.model.save(os.path.join(folder, "best_model"))
        if self.wait_epoch >= self.patience:
            self.model.stop_training, self.stopped_epoch = True, self.epoch
            if self.verbose:
                print(f"Epoch {self.epoch + 1}: Early stopping.")
            if self.verbose and folder:
                print(f"Best checkpoint has been saved at {os.path.abspath(os.path.join(folder, 'best_model'))}")


class ReduceLROnPlateau(_Watcher):
    """Multiplies the rate by `factor` when `monitor` hasn't improved for `patience` evaluations."""

    def __init__(
        self,
        monitor: str = "loss",
        factor: float = 0.1,
        patience: int = 10,
        verbose: int = 1,
        mode: str = "auto",
        min_delta: float = 1e-4,
        cooldown: int = 0,
        min_lr: float = 0,
    ) -> None:
        super().__init__(monitor, mode, patience, verbose, min_delta)
        self.factor, self.cooldown, self.min_lr, self.cooldown_counter = factor, cooldown, min_lr, 0

    def on_eval_end(self, logs: Logs | None = None) -> None:
        if self.cooldown_counter:
            self.cooldown_counter, self.wait_epoch = self.cooldown_counter - 1, 0
        optimizer = self.model._optimizer
        if self._improved(logs) or self.cooldown_counter:
            self.wait_epoch = 0
        elif self.wait_epoch >= self.patience and optimizer and optimizer.get_lr() > self.min_lr:
            optimizer.set_lr(max(optimizer.get_lr() * self.factor, self.min_lr))
            self.cooldown_counter, self.wait_epoch = self.cooldown, 0
            if self.verbose:
                print(f"\nEpoch {self.epoch + 1}: ReduceLROnPlateau reducing learning rate to {optimizer.get_lr()}.")


class VisualDL(Callback):
    """Writes the loss and the metrics to `log_dir`. Logs the loss and the metrics, in TensorBoard's format."""

    def __init__(self, log_dir: str) -> None:
        self.log_dir, self._step = log_dir, 0
        self._writer: events.EventWriter | None = None

    def _log(self, mode: str, logs: Logs | None) -> None:
        logs = logs or {}
        self._writer = self._writer or events.EventWriter(self.log_dir)
        for key in self.params["metrics"]:
            if key in logs:
                self._writer.write(events.scalar(f"{mode}/{key}", float(np.ravel(logs[key])[0])), self._step)

    def on_train_batch_end(self, step: int, logs: Logs | None = None) -> None:
        self._log("train", logs)
        self._step += 1

    def on_eval_end(self, logs: Logs | None = None) -> None:
        self._log("eval", logs)
        if "epochs" not in self.params:  # an evaluation on its own
            self.on_train_end()

    def on_train_end(self, logs: Logs | None = None) -> None:
        if self._writer is not None:
            self._writer.close()
            self._writer = None
