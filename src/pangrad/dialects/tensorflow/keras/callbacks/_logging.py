"""Callbacks that write logs down, or hand them on."""

from __future__ import annotations

import csv
import os
from typing import Any

import numpy as np

from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow.keras.callbacks._base import Callback, numbers


class LambdaCallback(Callback):
    def __init__(
        self,
        on_epoch_begin: Any = None,
        on_epoch_end: Any = None,
        on_batch_begin: Any = None,
        on_batch_end: Any = None,
        on_train_begin: Any = None,
        on_train_end: Any = None,
        **hooks: Any,
    ) -> None:
        hooks |= {"on_epoch_begin": on_epoch_begin, "on_epoch_end": on_epoch_end, "on_batch_begin": on_batch_begin}
        hooks |= {"on_batch_end": on_batch_end, "on_train_begin": on_train_begin, "on_train_end": on_train_end}
        vars(self).update({name: hook for name, hook in hooks.items() if hook is not None})


class CSVLogger(Callback):
    def __init__(self, filename: Any, separator: str = ",", append: bool = False) -> None:
        self.filename, self.sep, self.append = os.fspath(filename), separator, append

    def on_train_begin(self, logs: Any = None) -> None:
        self.keys: list[str] | None = None
        open(self.filename, "a" if self.append else "w").close()

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        if self.keys is None:
            self.keys = sorted(logs)
            if not any(key.startswith("val_") for key in self.keys):  # validation may come in a later epoch
                self.keys += [f"val_{key}" for key in self.keys]
        with open(self.filename, "a", newline="") as file:
            writer = csv.writer(file, delimiter=self.sep)
            if not file.tell():
                writer.writerow(["epoch", *self.keys])
            writer.writerow([epoch, *(np.asarray(logs.get(key, "NA")).tolist() for key in self.keys)])


class TensorBoard(Callback):
    """Writes scalars and histograms. The graph, images, embeddings and profiles are left out."""

    _supports_tf_logs = True

    def __init__(
        self, log_dir: Any = "logs", histogram_freq: int = 0, write_graph: bool = True, write_images: bool = False,
        write_steps_per_second: bool = False, update_freq: Any = "epoch", **unwritten: Any,
    ) -> None:  # fmt: skip
        self.log_dir, self.histogram_freq = os.fspath(log_dir), histogram_freq
        self.update_freq = 1 if update_freq == "batch" else update_freq
        self._writers: dict[str, Any] = {}
        self._step = 0

    def _writing(self, run: str) -> Any:
        if run not in self._writers:
            self._writers[run] = tf.summary.create_file_writer(os.path.join(self.log_dir, run))
        return self._writers[run].as_default()

    def _write(self, prefix: str, logs: dict[str, Any], step: int) -> None:
        for name, value in logs.items():
            with self._writing("validation" if name.startswith("val_") else "train"):
                tf.summary.scalar(prefix + name.removeprefix("val_"), np.mean(value), step)

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        self._step += 1
        if self.update_freq != "epoch" and self._step % self.update_freq == 0:
            self._write("batch_", numbers(logs), self._step)

    def on_test_end(self, logs: Any = None) -> None:
        if hasattr(self.model.optimizer, "iterations"):
            step = int(self.model.optimizer.iterations)
            with self._writing("validation"):
                for name, value in numbers(logs).items():
                    tf.summary.scalar(f"evaluation_{name}_vs_iterations", np.mean(value), step)
            self._writers["validation"].flush()

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self._write("epoch_", logs or {}, epoch)
        if self.histogram_freq and epoch % self.histogram_freq == 0:
            with self._writing("train"):
                for weight in self.model.weights:
                    tf.summary.histogram(f"{weight.name.replace(':', '_')}/histogram", weight, epoch)

    def on_train_end(self, logs: Any = None) -> None:
        while self._writers:
            self._writers.popitem()[1].close()
