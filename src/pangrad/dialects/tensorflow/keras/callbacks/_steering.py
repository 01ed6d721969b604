"""Callbacks that stop a run, save it, or change its rate."""

from __future__ import annotations

import inspect
import math
import os
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow.keras._kinds import Logs
from pangrad.dialects.tensorflow.keras._state import is_release_1
from pangrad.dialects.tensorflow.keras.callbacks._base import Callback, numbers
from pangrad.optim.schedules import improves


class _Monitor(Callback):
    def __init__(self, monitor: str, mode: str, verbose: int, higher_is_better: bool) -> None:
        self.monitor, self.verbose = monitor, verbose
        self.mode = mode if mode in ("min", "max") else "max" if higher_is_better else "min"
        self.best = self._worst = math.inf if self.mode == "min" else -math.inf

    def _current(self, logs: Logs) -> Any:
        if self.monitor not in (logs or {}):
            warnings.warn(
                f"{type(self).__name__} monitors {self.monitor!r}, but the logs have only {list(logs or ())}.",
                stacklevel=2,
            )
        return (logs or {}).get(self.monitor)

    def _say(self, text: str) -> None:
        if self.verbose:
            print(text)


class EarlyStopping(_Monitor):
    """Ends `fit` once `monitor` has not improved by `min_delta` for `patience` epochs.

    keras.callbacks.EarlyStopping("val_loss", patience=3, restore_best_weights=True)
    """

    def __init__(
        self, monitor: str = "val_loss", min_delta: float = 0, patience: int = 0, verbose: int = 0, mode: str = "auto",
        baseline: float | None = None, restore_best_weights: bool = False, start_from_epoch: int = 0,
    ) -> None:  # fmt: skip
        rises = "acc" in monitor if is_release_1() else monitor.endswith(("acc", "accuracy", "auc"))
        super().__init__(monitor, mode, verbose, rises)
        self.min_delta, self.patience, self.baseline = abs(min_delta), patience, baseline
        self.restore_best_weights, self.start_from_epoch = restore_best_weights, start_from_epoch
        self.on_train_begin()

    def on_train_begin(self, logs: Logs = None) -> None:
        self.wait = self.stopped_epoch = self.best_epoch = 0
        self.best = self.baseline if is_release_1() and self.baseline is not None else self._worst
        self.best_weights: Any = None

    def on_epoch_end(self, epoch: int, logs: Logs = None) -> None:
        current = self._current(logs)
        if current is None or epoch < self.start_from_epoch:
            return
        better = improves(current, self.best, self.mode, self.min_delta)
        if self.restore_best_weights and (better or self.best_weights is None):
            self.best_weights = self.model.get_weights()
        self.wait += 1
        if better:
            self.best, self.best_epoch = current, epoch
            if self.baseline is None or is_release_1() or improves(current, self.baseline, self.mode, self.min_delta):
                self.wait = 0
        elif self.wait >= self.patience and (epoch > 0 or is_release_1()):
            self.stopped_epoch, self.model.stop_training = epoch, True
            if self.restore_best_weights:
                self._say(f"Restoring model weights from the end of the best epoch: {self.best_epoch + 1}.")
                self.model.set_weights(self.best_weights)

    def on_train_end(self, logs: Logs = None) -> None:
        if self.stopped_epoch:
            self._say(f"Epoch {self.stopped_epoch + 1}: early stopping")


class ModelCheckpoint(_Monitor):
    """Saves the model after each epoch, or every `save_freq` batches. The path may name the epoch and the logs.

    keras.callbacks.ModelCheckpoint("{epoch}-{val_loss:.2f}.keras", save_best_only=True)
    """

    _supports_tf_logs = True

    @hints("options")
    def __init__(
        self, filepath: Any, monitor: str = "val_loss", verbose: int = 0, save_best_only: bool = False,
        save_weights_only: bool = False, mode: str = "auto", save_freq: Any = "epoch", options: Any = None,
        initial_value_threshold: float | None = None, *, period: int = 1,
    ) -> None:  # fmt: skip
        super().__init__(monitor, mode, verbose, "acc" in monitor or monitor.startswith("fmeasure"))
        if save_freq != "epoch" and not isinstance(save_freq, int):
            raise ValueError(f"`save_freq` is 'epoch' or a number of batches, not {save_freq!r}.")
        self.filepath, self.save_freq, self.period = os.fspath(filepath), save_freq, period
        self.save_best_only, self.save_weights_only = save_best_only, save_weights_only
        self.best = self._worst if initial_value_threshold is None else initial_value_threshold
        self._epoch = self._count = 0

    def on_epoch_begin(self, epoch: int, logs: Logs = None) -> None:
        self._epoch = epoch

    def on_train_batch_end(self, batch: int, logs: Logs = None) -> None:
        if self.save_freq != "epoch" and self._is_due(self.save_freq, logs["size"] if is_release_1() else 1):
            self._save({"batch": batch + 1} | numbers(logs))

    def on_epoch_end(self, epoch: int, logs: Logs = None) -> None:
        if self.save_freq == "epoch" and self._is_due(self.period):
            self._save(logs or {})

    def _is_due(self, period: int, amount: int = 1) -> bool:
        """`save_freq` counts batches, but samples in 1.15."""
        self._count = 0 if self._count + amount >= period else self._count + amount
        return not self._count

    def _save(self, logs: dict[str, Any]) -> None:
        try:
            path = self.filepath.format(epoch=self._epoch + 1, **logs)
        except KeyError as error:
            raise KeyError(f"The path {self.filepath!r} names {error}, but the logs have only {list(logs)}.") from None
        heading, change = f"\nEpoch {self._epoch + 1}: ", ""
        if self.save_best_only:
            if (current := self._current(logs)) is None:
                return
            if not improves(current, self.best, self.mode):
                return self._say(f"{heading}{self.monitor} did not improve from {self.best:.5f}")
            change, self.best = f"{self.monitor} improved from {self.best:.5f} to {current:.5f}, ", current
        self._say(f"{heading}{change}saving model to {path}")
        os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
        (self.model.save_weights if self.save_weights_only else self.model.save)(path)


def _rate_of(model: Any) -> Any:
    return np.float32(model.optimizer.lr)


class ReduceLROnPlateau(_Monitor):
    """Multiplies the rate by `factor` once `monitor` has not improved for `patience` epochs."""

    def __init__(
        self, monitor: str = "val_loss", factor: float = 0.1, patience: int = 10, verbose: int = 0, mode: str = "auto",
        min_delta: float = 1e-4, cooldown: int = 0, min_lr: float = 0, *, epsilon: float | None = None,
    ) -> None:  # fmt: skip
        super().__init__(monitor, mode, verbose, "acc" in monitor)
        if factor >= 1:
            raise ValueError(f"ReduceLROnPlateau needs a `factor` below 1, not {factor}.")
        self.factor, self.patience, self.cooldown, self.min_lr = factor, patience, cooldown, min_lr
        self.min_delta = min_delta if epsilon is None else epsilon
        self.on_train_begin()

    def on_train_begin(self, logs: Logs = None) -> None:
        self.best, self.wait, self.cooldown_counter = self._worst, 0, 0

    def on_epoch_end(self, epoch: int, logs: Logs = None) -> None:
        rate = logs["lr"] = _rate_of(self.model)
        if (current := self._current(logs)) is None:
            return
        if self.cooldown_counter:
            self.cooldown_counter, self.wait = self.cooldown_counter - 1, 0
        if improves(current, self.best, self.mode, self.min_delta):
            self.best, self.wait = current, 0
        elif not self.cooldown_counter:
            self.wait += 1
            if self.wait >= self.patience and rate > np.float32(self.min_lr):
                self.model.optimizer.lr = lowered = max(float(rate) * self.factor, self.min_lr)
                self._say(f"\nEpoch {epoch + 1}: ReduceLROnPlateau reducing learning rate to {lowered}.")
                self.cooldown_counter, self.wait = self.cooldown, 0


class LearningRateScheduler(Callback):
    """Sets the rate to `schedule(epoch, rate)` at the start of each epoch."""

    def __init__(self, schedule: Callable[..., float], verbose: int = 0) -> None:
        self.schedule, self.verbose = schedule, verbose

    def on_epoch_begin(self, epoch: int, logs: Logs = None) -> None:
        arguments: tuple[Any, ...] = (epoch, float(_rate_of(self.model)))
        try:
            inspect.signature(self.schedule).bind(*arguments)
        except TypeError:  # the older form takes only the epoch
            arguments = (epoch,)
        self.model.optimizer.lr = rate = float(self.schedule(*arguments))
        if self.verbose:
            print(f"\nEpoch {epoch + 1}: LearningRateScheduler setting learning rate to {rate}.")

    def on_epoch_end(self, epoch: int, logs: Logs = None) -> None:
        logs["lr"] = _rate_of(self.model)


class TerminateOnNaN(Callback):
    """Ends `fit` when the loss is NaN or infinite."""

    def on_batch_end(self, batch: int, logs: Logs = None) -> None:
        if not np.isfinite(logs.get("loss", 0)):
            print(f"Batch {batch}: Invalid loss, terminating training")
            self.model.stop_training = True
