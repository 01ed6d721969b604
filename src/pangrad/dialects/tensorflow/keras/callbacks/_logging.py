"""Callbacks that write logs down, or hand them on."""

from __future__ import annotations

import csv
import json
import os
import time
import warnings
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from pangrad.core.errors import UnsupportedError
from pangrad.dialects import tensorflow as tf
from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow.keras._kinds import Logs, PathLike, Results
from pangrad.dialects.tensorflow.keras.callbacks._base import Callback, numbers

Hook = Callable[..., object] | None


class LambdaCallback(Callback):
    """A callback made of functions, each of which is given under the name of the method that it stands for."""

    def __init__(
        self, on_epoch_begin: Hook = None, on_epoch_end: Hook = None, on_batch_begin: Hook = None,
        on_batch_end: Hook = None, on_train_begin: Hook = None, on_train_end: Hook = None, **hooks: Hook,
    ) -> None:  # fmt: skip
        if unknown := [name for name in hooks if not hasattr(Callback, name)]:
            raise TypeError(f"LambdaCallback got {unknown}, but callbacks have no such methods.")
        hooks |= {"on_epoch_begin": on_epoch_begin, "on_epoch_end": on_epoch_end, "on_batch_begin": on_batch_begin}
        hooks |= {"on_batch_end": on_batch_end, "on_train_begin": on_train_begin, "on_train_end": on_train_end}
        vars(self).update({name: hook for name, hook in hooks.items() if hook is not None})


class CSVLogger(Callback):
    """Writes each epoch's logs as a row of a CSV file."""

    def __init__(self, filename: PathLike, separator: str = ",", append: bool = False) -> None:
        self.filename, self.sep, self.append = os.fspath(filename), separator, append

    def on_train_begin(self, logs: Logs = None) -> None:
        self.keys: list[str] | None = None
        open(self.filename, "a" if self.append else "w").close()

    def on_epoch_end(self, epoch: int, logs: Logs = None) -> None:
        if self.keys is None:
            self.keys = sorted(logs)
            if not any(key.startswith("val_") for key in self.keys):  # validation may come in a later epoch
                self.keys += [f"val_{key}" for key in self.keys]
        with open(self.filename, "a", newline="") as file:
            writer = csv.writer(file, delimiter=self.sep)
            if not file.tell():
                writer.writerow(["epoch", *self.keys])
            writer.writerow([epoch, *(np.asarray(logs.get(key, "NA")).tolist() for key in self.keys)])


def _as_images(weight: np.ndarray) -> np.ndarray | None:
    """A column for a vector, one wide image for a matrix, and one for each channel of three axes."""
    if weight.ndim == 3:
        return weight.transpose(2, 0, 1)
    if weight.ndim == 2:
        return (weight.T if len(weight) > weight.shape[1] else weight)[None]
    return weight[None, :, None] if weight.ndim == 1 else None


class TensorBoard(Callback):
    """Writes scalars, histograms and images of weights. The graph and profiles are left out."""

    _supports_tf_logs = True
    write_images = write_steps_per_second = False  # for older pickles

    @hints(
        "write_graph",
        "profile_batch",
        "embeddings_metadata",
        "batch_size",
        "write_grads",
        "embeddings_layer_names",
        "embeddings_data",
    )
    def __init__(
        self, log_dir: PathLike = "logs", histogram_freq: int = 0, write_graph: bool = True, write_images: bool = False,
        write_steps_per_second: bool = False, update_freq: int | str = "epoch",
        profile_batch: int | str | tuple[int, int] = 0, embeddings_freq: int = 0, embeddings_metadata: object = None, *,
        batch_size: int = 32, write_grads: bool = False, embeddings_layer_names: object = None,
        embeddings_data: object = None,
    ) -> None:  # fmt: skip
        """The last four are those of 1.x, which Keras ignores too."""
        if embeddings_freq:
            raise UnsupportedError("pangrad's TensorBoard callback writes no embeddings: leave out `embeddings_freq`.")
        self.write_images, self.write_steps_per_second = write_images, write_steps_per_second
        self.log_dir, self.histogram_freq = os.fspath(log_dir), histogram_freq
        self.update_freq: int | str = 1 if update_freq == "batch" else update_freq
        self._writers: dict[str, Any] = {}
        self._step = 0

    def _writing(self, run: str) -> AbstractContextManager[object]:
        if run not in self._writers:
            self._writers[run] = tf.summary.create_file_writer(os.path.join(self.log_dir, run))
        return self._writers[run].as_default()

    def _write(self, prefix: str, logs: Results, step: int) -> None:
        for name, value in logs.items():
            with self._writing("validation" if name.startswith("val_") else "train"):
                tf.summary.scalar(prefix + name.removeprefix("val_"), np.mean(value), step)

    def on_train_batch_end(self, batch: int, logs: Logs = None) -> None:
        self._step += 1
        if not isinstance(self.update_freq, str) and self._step % self.update_freq == 0:
            self._write("batch_", numbers(logs), self._step)

    def on_test_end(self, logs: Logs = None) -> None:
        if hasattr(self.model.optimizer, "iterations"):
            step = int(self.model.optimizer.iterations)
            with self._writing("validation"):
                for name, value in numbers(logs).items():
                    tf.summary.scalar(f"evaluation_{name}_vs_iterations", np.mean(value), step)
            self._writers["validation"].flush()

    def on_epoch_begin(self, epoch: int, logs: Logs = None) -> None:
        self._epoch_began = self._step, time.perf_counter()

    def on_epoch_end(self, epoch: int, logs: Logs = None) -> None:
        self._write("epoch_", logs or {}, epoch)
        if self.write_steps_per_second:
            step, then = self._epoch_began
            self._write("epoch_", {"steps_per_second": (self._step - step) / (time.perf_counter() - then)}, epoch)
        if self.histogram_freq and epoch % self.histogram_freq == 0:
            with self._writing("train"):
                for weight in self.model.weights:
                    name = weight.name.replace(":", "_")
                    tf.summary.histogram(f"{name}/histogram", weight, epoch)
                    if self.write_images and (images := _as_images(np.squeeze(weight.numpy()))) is not None:
                        tf.summary.image(f"{name}/image", images[..., None], epoch)

    def on_train_end(self, logs: Logs = None) -> None:
        while self._writers:
            self._writers.popitem()[1].close()


class RemoteMonitor(Callback):
    """Posts each epoch's logs to `root + path`: as JSON in the form's `field`, or as the whole body."""

    def __init__(
        self, root: str = "http://localhost:9000", path: str = "/publish/epoch/end/", field: str = "data",
        headers: Mapping[str, str] | None = None, send_as_json: bool = False,
    ) -> None:  # fmt: skip
        self.root, self.path, self.field, self.headers, self.send_as_json = root, path, field, headers, send_as_json

    def on_epoch_end(self, epoch: int, logs: Logs = None) -> None:
        import urllib.parse
        import urllib.request

        text = json.dumps({"epoch": epoch} | {name: np.asarray(x).tolist() for name, x in (logs or {}).items()})
        body = text if self.send_as_json else urllib.parse.urlencode({self.field: text})
        headers = {**({"Content-Type": "application/json"} if self.send_as_json else {}), **(self.headers or {})}
        try:
            urllib.request.urlopen(
                urllib.request.Request(self.root + self.path, body.encode(), headers), timeout=10
            ).close()
        except OSError as error:
            warnings.warn(f"RemoteMonitor could not reach {self.root}: {error}", stacklevel=2)
