"""Callbacks for `Model`."""

from __future__ import annotations

import math
import os
import re
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from pangrad.dialects.kit import hints
from pangrad.dialects.mindspore._arguments import choice, refuse
from pangrad.dialects.mindspore.nn._cell import Cell
from pangrad.dialects.mindspore.train.serialization import save_checkpoint
from pangrad.dialects.mindspore.train.summary import SummaryRecord
from pangrad.optim.schedules import improves

if TYPE_CHECKING:
    from pangrad.dialects.mindspore._parameter import Parameter
    from pangrad.dialects.mindspore._tensor import Tensor

__all__ = [
    *("Callback", "RunContext", "LossMonitor", "TimeMonitor", "CheckpointConfig", "ModelCheckpoint", "History"),
    *("EarlyStopping", "ReduceLROnPlateau", "LearningRateScheduler", "LambdaCallback", "SummaryCollector"),
]
_SMALLER_IS_BETTER = re.compile("loss|mae|mse|perplexity|distance", re.IGNORECASE)


class _InternalCallbackParam(dict[str, Any]):
    """What callbacks know of a run, as keys and as attributes. One that isn't set is None."""

    def __getattr__(self, name: str) -> Any:
        return self.get(name)

    def __setattr__(self, name: str, value: object) -> None:
        self[name] = value


class RunContext:
    """What callbacks are told of a run, and their way to stop it."""

    def __init__(self, original_args: _InternalCallbackParam) -> None:
        self._arguments, self._stop_requested = original_args, False

    def original_args(self) -> _InternalCallbackParam:
        """The run's state, with attributes such as `cur_epoch_num`, `cur_step_num` and `net_outputs`."""
        return self._arguments

    def request_stop(self) -> None:
        """End the run after this step."""
        self._stop_requested = True

    def get_stop_requested(self) -> bool:
        """Whether a callback has asked to stop."""
        return self._stop_requested


class Callback:
    """Override `on_train_step_end`, `on_eval_begin` and the like; or the older `step_end`, which hears of both."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None: ...

    @hints("run_context")
    def begin(self, run_context: RunContext) -> None:
        """Before training or evaluation."""

    @hints("run_context")
    def epoch_begin(self, run_context: RunContext) -> None:
        """Before each epoch of training or evaluation."""

    @hints("run_context")
    def step_begin(self, run_context: RunContext) -> None:
        """Before each step of training or evaluation."""

    @hints("run_context")
    def step_end(self, run_context: RunContext) -> None:
        """After each step of training or evaluation."""

    @hints("run_context")
    def epoch_end(self, run_context: RunContext) -> None:
        """After each epoch of training or evaluation."""

    @hints("run_context")
    def end(self, run_context: RunContext) -> None:
        """After training or evaluation."""

    def on_train_begin(self, run_context: RunContext) -> None:
        """Before training."""
        self.begin(run_context)

    def on_train_epoch_begin(self, run_context: RunContext) -> None:
        """Before each epoch of training."""
        self.epoch_begin(run_context)

    def on_train_step_begin(self, run_context: RunContext) -> None:
        """Before each step of training."""
        self.step_begin(run_context)

    def on_train_step_end(self, run_context: RunContext) -> None:
        """After each step of training."""
        self.step_end(run_context)

    def on_train_epoch_end(self, run_context: RunContext) -> None:
        """After each epoch of training."""
        self.epoch_end(run_context)

    def on_train_end(self, run_context: RunContext) -> None:
        """After training."""
        self.end(run_context)

    def on_eval_begin(self, run_context: RunContext) -> None:
        """Before evaluation."""
        self.begin(run_context)

    def on_eval_epoch_begin(self, run_context: RunContext) -> None:
        """Before each epoch of evaluation."""
        self.epoch_begin(run_context)

    def on_eval_step_begin(self, run_context: RunContext) -> None:
        """Before each step of evaluation."""
        self.step_begin(run_context)

    def on_eval_step_end(self, run_context: RunContext) -> None:
        """After each step of evaluation."""
        self.step_end(run_context)

    def on_eval_epoch_end(self, run_context: RunContext) -> None:
        """After each epoch of evaluation."""
        self.epoch_end(run_context)

    def on_eval_end(self, run_context: RunContext) -> None:
        """After evaluation."""
        self.end(run_context)


def _loss_of(info: _InternalCallbackParam) -> float:
    outputs = info.net_outputs
    return float(np.mean(np.asarray(outputs[0] if isinstance(outputs, tuple | list) else outputs)))


def _step_in_epoch(info: _InternalCallbackParam) -> int:
    return (info.cur_step_num - 1) % info.batch_num + 1


Hook = Callable[[RunContext], object]


class LambdaCallback(Callback):
    """A callback made of functions, each of which takes the `RunContext`."""

    def __init__(
        self,
        on_train_epoch_begin: Hook | None = None,
        on_train_epoch_end: Hook | None = None,
        on_train_step_begin: Hook | None = None,
        on_train_step_end: Hook | None = None,
        on_train_begin: Hook | None = None,
        on_train_end: Hook | None = None,
        on_eval_epoch_begin: Hook | None = None,
        on_eval_epoch_end: Hook | None = None,
        on_eval_step_begin: Hook | None = None,
        on_eval_step_end: Hook | None = None,
        on_eval_begin: Hook | None = None,
        on_eval_end: Hook | None = None,
    ) -> None:
        given = {
            "on_train_epoch_begin": on_train_epoch_begin,
            "on_train_epoch_end": on_train_epoch_end,
            "on_train_step_begin": on_train_step_begin,
            "on_train_step_end": on_train_step_end,
            "on_train_begin": on_train_begin,
            "on_train_end": on_train_end,
            "on_eval_epoch_begin": on_eval_epoch_begin,
            "on_eval_epoch_end": on_eval_epoch_end,
            "on_eval_step_begin": on_eval_step_begin,
            "on_eval_step_end": on_eval_step_end,
            "on_eval_begin": on_eval_begin,
            "on_eval_end": on_eval_end,
        }
        vars(self).update({event: hook for event, hook in given.items() if hook})


class LossMonitor(Callback):
    """Prints the loss every so many steps, and stops training when it isn't finite."""

    def __init__(self, per_print_times: int = 1) -> None:
        self._per_print_times = per_print_times

    def step_end(self, run_context: RunContext) -> None:
        info = run_context.original_args()
        if info.mode != "train":
            return
        loss, where = _loss_of(info), f"epoch: {info.cur_epoch_num} step: {_step_in_epoch(info)}"
        if not math.isfinite(loss):
            raise ValueError(f"In {where}, the loss is {loss}, so training stops. Try a lower learning rate.")
        if self._per_print_times and info.cur_step_num % self._per_print_times == 0:
            print(f"{where}, loss is {loss}", flush=True)

    def epoch_end(self, run_context: RunContext) -> None:
        if (info := run_context.original_args()).metrics and info.mode == "train":
            print(f"Eval result: epoch {info.cur_epoch_num}, metrics: {info.metrics}")


class TimeMonitor(Callback):
    """Prints how long each epoch took, and each of its steps on average."""

    @hints("data_time")
    def __init__(self, data_size: int | None = None, data_time: bool = False) -> None:
        self.data_size, self._began = data_size, dict[str, float]()

    def epoch_begin(self, run_context: RunContext) -> None:
        self._began[run_context.original_args().mode] = time.perf_counter()

    def epoch_end(self, run_context: RunContext) -> None:
        info = run_context.original_args()
        elapsed = (time.perf_counter() - self._began[info.mode]) * 1000
        print(
            f"{info.mode.title()} epoch time: {elapsed:5.3f} ms, per step time: {elapsed / info.batch_num:5.3f} ms",
            flush=True,
        )


class History(Callback):
    """Keeps each epoch's last loss and its metrics in `history`."""

    def begin(self, run_context: RunContext) -> None:
        if run_context.original_args().within_fit:
            return
        self.epoch: dict[str, list[int]] = {"epoch": []}
        self.history: dict[str, list[object]] = {}

    def epoch_end(self, run_context: RunContext) -> None:
        if (info := run_context.original_args()).within_fit:
            return
        self.epoch["epoch"].append(info.cur_epoch_num)
        for name, value in {"net_output": _loss_of(info), **(info.metrics or {})}.items():
            self.history.setdefault(name, []).append(value)


class CheckpointConfig:
    """When `ModelCheckpoint` saves, every so many steps or else seconds, and how many files it keeps."""

    @hints("integrated_save", "async_save", "enc_mode", "remove_redundancy")
    def __init__(
        self,
        save_checkpoint_steps: int | None = 1,
        save_checkpoint_seconds: int | None = 0,
        keep_checkpoint_max: int | None = 5,
        keep_checkpoint_per_n_minutes: int | None = 0,
        integrated_save: bool = True,
        async_save: bool = False,
        saved_network: Cell | None = None,
        append_info: list[str | Mapping[str, object]] | None = None,
        enc_key: bytes | None = None,
        enc_mode: str = "AES-GCM",
        exception_save: bool = False,
        crc_check: bool = False,
        remove_redundancy: bool = False,
        format: str = "ckpt",
    ) -> None:
        choice("CheckpointConfig", "format", format, ("ckpt",))
        refuse(
            "CheckpointConfig",
            enc_key=enc_key,
            keep_checkpoint_per_n_minutes=not keep_checkpoint_max and bool(keep_checkpoint_per_n_minutes),
        )
        self.save_checkpoint_steps, self.save_checkpoint_seconds = save_checkpoint_steps, save_checkpoint_seconds
        self.keep_checkpoint_max, self.saved_network = keep_checkpoint_max, saved_network
        self.exception_save, self.crc_check = exception_save, crc_check
        self.append_dict: dict[str, object] = {}
        for entry in append_info or ():
            self.append_dict |= {entry: 0} if isinstance(entry, str) else entry


class ModelCheckpoint(Callback):
    """Writes `prefix-epoch_step.ckpt`. It deletes only files of its own run, and only once a newer one is whole."""

    def __init__(
        self,
        prefix: str = "CKP",
        directory: str | os.PathLike[str] | None = None,
        config: CheckpointConfig | None = None,
    ) -> None:
        if "/" in prefix:
            raise ValueError(
                f"ModelCheckpoint's prefix is the start of a file's name, so it can't hold '/': {prefix!r}."
            )
        self._prefix, self._config = prefix, config or CheckpointConfig()
        self._directory = Path(directory or ".").resolve()
        self._files: list[Path] = []
        self._saved_step, self._saved_time, self._info = 0, time.monotonic(), _InternalCallbackParam()

    @property
    def latest_ckpt_file_name(self) -> str:
        return str(self._files[-1]) if self._files else ""

    def on_train_step_end(self, run_context: RunContext) -> None:
        self._info, config = run_context.original_args(), self._config
        if self._info.cur_step_num == 1:
            self._saved_step = 0
        if config.save_checkpoint_steps:
            due = self._info.cur_step_num >= self._saved_step + config.save_checkpoint_steps
        else:
            due = time.monotonic() >= self._saved_time + (config.save_checkpoint_seconds or math.inf)
        if due:
            self._save()

    def on_train_end(self, run_context: RunContext) -> None:
        if self._info.cur_step_num not in (None, self._saved_step):
            self._save()

    def __exit__(self, *error: object) -> None:
        if error[0] is not None and self._config.exception_save and self._info:
            self._save("_breakpoint")

    def _unused_prefix(self) -> str:
        """An earlier run's files stay: this one's become `prefix_1-...`, `prefix_2-...` and so on."""
        pattern = re.compile(rf"{re.escape(self._prefix)}(?:_(\d+))?-\d+_\d+(_breakpoint)?\.ckpt")
        runs = [int(match[1] or 0) for path in self._directory.iterdir() if (match := pattern.fullmatch(path.name))]
        return f"{self._prefix}_{max(runs) + 1}" if runs else self._prefix

    def _save(self, suffix: str = "") -> None:
        info, config = self._info, self._config
        self._directory.mkdir(parents=True, exist_ok=True)
        if not self._files:
            self._prefix = self._unused_prefix()
        path = self._directory / f"{self._prefix}-{info.cur_epoch_num}_{_step_in_epoch(info)}{suffix}.ckpt"
        counts = {"epoch_num": info.cur_epoch_num, "step_num": info.cur_step_num}
        extra = {name: value + counts[name] if name in counts else value for name, value in config.append_dict.items()}
        network = info.train_network if config.saved_network is None else config.saved_network
        save_checkpoint(network, path, append_dict=extra, crc_check=config.crc_check)
        self._files = [*(other for other in self._files if other != path), path]
        while config.keep_checkpoint_max and len(self._files) > config.keep_checkpoint_max:
            self._files.pop(0).unlink(missing_ok=True)
        self._saved_step, self._saved_time = info.cur_step_num, time.monotonic()


class _Watcher(Callback):
    """Counts the epochs since a metric last improved."""

    def __init__(self, monitor: str, min_delta: float, patience: int, verbose: bool, mode: str) -> None:
        if choice(type(self).__name__, "mode", mode, ("auto", "min", "max")) == "auto":
            mode = "min" if _SMALLER_IS_BETTER.search(monitor) else "max"
        self.monitor, self.min_delta, self.patience, self.verbose = monitor, abs(min_delta), patience, verbose
        self.mode: Any = mode

    def on_train_begin(self, run_context: RunContext) -> None:
        self.wait, self.best = 0, math.inf if self.mode == "min" else -math.inf

    def _measured(self, info: _InternalCallbackParam) -> float | None:
        if self.monitor == "loss":
            return _loss_of(info)
        if info.metrics is None:
            return None
        return info.eval_results[choice(type(self).__name__, "monitor", self.monitor, list(info.eval_results))]

    def _improved(self, value: float) -> bool:
        better = improves(value, self.best, self.mode, self.min_delta)
        self.best = value if better else self.best
        return better


class EarlyStopping(_Watcher):
    """Stops training when `monitor` has not improved by `min_delta` for `patience` epochs."""

    def __init__(
        self,
        monitor: str = "eval_loss",
        min_delta: float = 0,
        patience: int = 0,
        verbose: bool = False,
        mode: str = "auto",
        baseline: float | None = None,
        restore_best_weights: bool = False,
    ) -> None:
        super().__init__(monitor, min_delta, patience, verbose, mode)
        self.baseline, self.restore_best_weights, self.stopped_epoch = baseline, restore_best_weights, 0
        self._best_weights: list[tuple[Parameter, Tensor]] = []

    def on_train_begin(self, run_context: RunContext) -> None:
        super().on_train_begin(run_context)
        self.stopped_epoch, self._best_weights = 0, []

    def on_train_epoch_end(self, run_context: RunContext) -> None:
        info = run_context.original_args()
        if (value := self._measured(info)) is None:
            return
        self.wait += 1
        if self._improved(value):
            if self.restore_best_weights:
                self._best_weights = [(member, member.value()) for member in info.train_network.get_parameters()]
            if self.baseline is None or improves(value, self.baseline, self.mode, self.min_delta):
                self.wait = 0
        if self.wait >= self.patience:
            self.stopped_epoch = info.cur_epoch_num
            run_context.request_stop()
            for member, best in self._best_weights:
                member.set_data(best)
            if self.verbose and self._best_weights:
                print("Restoring model weights from the end of the best epoch.")
            if self.verbose:
                print(f"Epoch {self.stopped_epoch:05d}: early stopping")


class ReduceLROnPlateau(_Watcher):
    """Multiplies the learning rate by `factor` when `monitor` has not improved for `patience` epochs."""

    def __init__(
        self,
        monitor: str = "eval_loss",
        factor: float = 0.1,
        patience: int = 10,
        verbose: bool = False,
        mode: str = "auto",
        min_delta: float = 1e-4,
        cooldown: int = 0,
        min_lr: float = 0,
    ) -> None:
        super().__init__(monitor, min_delta, patience, verbose, mode)
        self.factor, self.cooldown, self.min_lr, self._cooling = factor, cooldown, min_lr, 0

    def on_train_epoch_end(self, run_context: RunContext) -> None:
        info = run_context.original_args()
        if (value := self._measured(info)) is None:
            return
        self._cooling = max(self._cooling - 1, 0)
        if self._improved(value) or self._cooling:
            self.wait = 0
            return
        self.wait += 1
        if self.wait < self.patience:
            return
        self.wait, self._cooling = 0, self.cooldown
        if (rate := info.optimizer.learning_rate) > self.min_lr:
            rate.set_data(max(float(rate) * self.factor, self.min_lr))
            if self.verbose:
                print(f"Epoch {info.cur_epoch_num:05d}: ReduceLROnPlateau reducing learning rate to {float(rate):g}.")


class LearningRateScheduler(Callback):
    """After each step, sets the learning rate to `learning_rate_function(rate, step)`."""

    def __init__(self, learning_rate_function: Callable[[float, int], float]) -> None:
        self.learning_rate_function = learning_rate_function

    def on_train_step_end(self, run_context: RunContext) -> None:
        info = run_context.original_args()
        rate = info.optimizer.learning_rate
        rate.set_data(float(self.learning_rate_function(float(rate), info.cur_step_num)))


class SummaryCollector(Callback):
    """Logs the loss and the metrics, for TensorBoard. Graphs, inputs and histograms are not collected."""

    @hints(
        "num_process",
        "collect_specified_data",
        "keep_default_action",
        "custom_lineage_data",
        "collect_tensor_freq",
        "max_file_size",
        "export_options",
    )
    def __init__(
        self,
        summary_dir: str | os.PathLike[str],
        collect_freq: int = 10,
        num_process: int = 32,
        collect_specified_data: Mapping[str, object] | None = None,
        keep_default_action: bool = True,
        custom_lineage_data: Mapping[str, object] | None = None,
        collect_tensor_freq: int | None = None,
        max_file_size: int | None = None,
        export_options: Mapping[str, object] | None = None,
    ) -> None:
        self._directory, self._frequency, self._step = summary_dir, collect_freq, 0

    def __enter__(self) -> Self:
        self._record = SummaryRecord(self._directory)
        return self

    def __exit__(self, *error: object) -> None:
        self._record.close()

    def on_train_step_end(self, run_context: RunContext) -> None:
        info = run_context.original_args()
        self._step = info.cur_step_num
        if self._step == 1 or self._step % self._frequency == 0:
            self._record.add_value("scalar", "loss/auto", _loss_of(info))
            self._record.record(self._step)

    def on_eval_end(self, run_context: RunContext) -> None:
        for name, value in run_context.original_args().metrics.items():
            if np.ndim(value) == 0:
                self._record.add_value("scalar", name, value)
        self._record.record(self._step)
