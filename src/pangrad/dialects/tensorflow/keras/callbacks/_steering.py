"""Callbacks that stop a run, save it, or change its rate."""

from __future__ import annotations

import inspect
import math
import os
import warnings
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

import numpy as np

from pangrad.core.errors import UnsupportedError
from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow.keras._kinds import Logs, PathLike, Results
from pangrad.dialects.tensorflow.keras._state import is_release_1
from pangrad.dialects.tensorflow.keras.callbacks._base import Callback, numbers
from pangrad.optim.schedules import improves

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow.keras._models import Model


class _Monitor(Callback):
    def __init__(self, monitor: str, mode: str, verbose: int, higher_is_better: bool) -> None:
        self.monitor, self.verbose = monitor, verbose
        self.mode = mode if mode in ("min", "max") else "max" if higher_is_better else "min"
        self.best = self._worst = math.inf if self.mode == "min" else -math.inf

    def monitor_op(self, current: float, best: float) -> bool:
        return improves(current, best, self.mode)

    def _beats(self, current: float, best: float, margin: float) -> bool:
        return self.monitor_op(current + margin if self.mode == "min" else current - margin, best)

    def _warn_of(self, unknown: Mapping[str, object]) -> None:
        """Keras takes any keyword for some callbacks, and programs have come to pass stray ones."""
        if unknown:
            warnings.warn(f"{type(self).__name__} has no options {list(unknown)}, and ignores them.", stacklevel=3)

    def get_monitor_value(self, logs: Logs) -> float | None:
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
        self.best_weights: list[np.ndarray] | None = None

    def on_epoch_end(self, epoch: int, logs: Logs = None) -> None:
        current = self.get_monitor_value(logs)
        if current is None or epoch < self.start_from_epoch:
            return
        better = self._beats(current, self.best, self.min_delta)
        if self.restore_best_weights and (better or self.best_weights is None):
            self.best_weights = self.model.get_weights()
        self.wait += 1
        if better:
            self.best, self.best_epoch = current, epoch
            if self.baseline is None or is_release_1() or self._beats(current, self.baseline, self.min_delta):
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
        self, filepath: PathLike, monitor: str = "val_loss", verbose: int = 0, save_best_only: bool = False,
        save_weights_only: bool = False, mode: str = "auto", save_freq: int | str = "epoch", options: object = None,
        initial_value_threshold: float | None = None, *, period: int = 1, load_weights_on_restart: bool = False,
        **unknown: object,
    ) -> None:  # fmt: skip
        if load_weights_on_restart:
            raise UnsupportedError("pangrad's ModelCheckpoint can't `load_weights_on_restart`: use BackupAndRestore.")
        self._warn_of(unknown)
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
        if isinstance(self.save_freq, int) and self._is_due(self.save_freq, logs["size"] if is_release_1() else 1):
            self._save({"batch": batch + 1} | numbers(logs))

    def on_epoch_end(self, epoch: int, logs: Logs = None) -> None:
        if self.save_freq == "epoch" and self._is_due(self.period):
            self._save(logs or {})

    def _is_due(self, period: int, amount: int = 1) -> bool:
        """`save_freq` counts batches, but samples in 1.15."""
        self._count = 0 if self._count + amount >= period else self._count + amount
        return not self._count

    def _save(self, logs: Results) -> None:
        try:
            path = self.filepath.format(epoch=self._epoch + 1, **logs)
        except KeyError as error:
            raise KeyError(f"The path {self.filepath!r} names {error}, but the logs have only {list(logs)}.") from None
        heading, change = f"\nEpoch {self._epoch + 1}: ", ""
        if self.save_best_only:
            if (current := self.get_monitor_value(logs)) is None:
                return
            if not self.monitor_op(current, self.best):
                return self._say(f"{heading}{self.monitor} did not improve from {self.best:.5f}")
            change, self.best = f"{self.monitor} improved from {self.best:.5f} to {current:.5f}, ", current
        self._say(f"{heading}{change}saving model to {path}")
        os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
        (self.model.save_weights if self.save_weights_only else self.model.save)(path)


def _rate_of(model: Model) -> np.float32:
    return np.float32(model.optimizer.lr)


def _set_rate(model: Model, rate: float) -> None:
    """As in Keras, an optimizer's own schedule goes on unchanged."""
    if not callable(getattr(model.optimizer, "_learning_rate", None)):
        model.optimizer.lr = rate


class ReduceLROnPlateau(_Monitor):
    """Multiplies the rate by `factor` once `monitor` has not improved for `patience` epochs."""

    def __init__(
        self, monitor: str = "val_loss", factor: float = 0.1, patience: int = 10, verbose: int = 0, mode: str = "auto",
        min_delta: float = 1e-4, cooldown: int = 0, min_lr: float = 0, *, epsilon: float | None = None,
        **unknown: object,
    ) -> None:  # fmt: skip
        self._warn_of(unknown)
        super().__init__(monitor, mode, verbose, "acc" in monitor)
        if factor >= 1:
            raise ValueError(f"ReduceLROnPlateau needs a `factor` below 1, not {factor}.")
        self.factor, self.patience, self.cooldown, self.min_lr = factor, patience, cooldown, min_lr
        self.min_delta = min_delta if epsilon is None else epsilon
        self._reset()

    def _reset(self) -> None:
        self.best, self.wait, self.cooldown_counter = self._worst, 0, 0

    def in_cooldown(self) -> bool:
        return self.cooldown_counter > 0

    def on_train_begin(self, logs: Logs = None) -> None:
        self._reset()

    def on_epoch_end(self, epoch: int, logs: Logs = None) -> None:
        rate = logs["lr"] = _rate_of(self.model)
        if (current := self.get_monitor_value(logs)) is None:
            return
        if self.in_cooldown():
            self.cooldown_counter, self.wait = self.cooldown_counter - 1, 0
        if self._beats(current, self.best, self.min_delta):
            self.best, self.wait = current, 0
        elif not self.in_cooldown():
            self.wait += 1
            if self.wait >= self.patience and rate > np.float32(self.min_lr):
                _set_rate(self.model, lowered := max(float(rate) * self.factor, self.min_lr))
                self._say(f"\nEpoch {epoch + 1}: ReduceLROnPlateau reducing learning rate to {lowered}.")
                self.cooldown_counter, self.wait = self.cooldown, 0


class LearningRateScheduler(Callback):
    """Sets the rate to `schedule(epoch, rate)` at the start of each epoch."""

    def __init__(self, schedule: Callable[..., float], verbose: int = 0) -> None:
        self.schedule, self.verbose = schedule, verbose

    def on_epoch_begin(self, epoch: int, logs: Logs = None) -> None:
        arguments: tuple[float, ...] = (epoch, float(_rate_of(self.model)))
        try:
            inspect.signature(self.schedule).bind(*arguments)
        except TypeError:  # the older form takes only the epoch
            arguments = (epoch,)
        _set_rate(self.model, rate := float(self.schedule(*arguments)))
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
