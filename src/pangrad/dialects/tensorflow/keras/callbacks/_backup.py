"""Going on with a run that was cut off."""

from __future__ import annotations

import os
import shutil

from pangrad.core.errors import UnsupportedError
from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow.keras._kinds import (
    Logs,
    PathLike,
)
from pangrad.dialects.tensorflow.keras.callbacks._base import Callback


class BackupAndRestore(Callback):
    """Keeps the model, its optimizer and the place in the run in `backup_dir`, and goes on from there in a later `fit`.

    It saves after each epoch, or every `save_freq` batches. A run that ends as planned removes its backup.
    """

    _supports_tf_logs = True

    def __init__(
        self, backup_dir: PathLike, save_freq: int | str = "epoch", delete_checkpoint: bool = True,
        save_before_preemption: bool = False,
    ) -> None:  # fmt: skip
        if save_before_preemption:
            raise UnsupportedError("pangrad's BackupAndRestore can't `save_before_preemption`: use `save_freq`.")
        if save_freq != "epoch" and not (isinstance(save_freq, int) and save_freq > 0):
            raise ValueError(f"`save_freq` is 'epoch' or a number of batches, not {save_freq!r}.")
        self.backup_dir, self.save_freq, self.delete_checkpoint = os.fspath(backup_dir), save_freq, delete_checkpoint

    def on_train_begin(self, logs: Logs = None) -> None:
        self._folder, self._count = os.path.join(self.backup_dir, "chief"), 0
        self._epoch, self._batch = (tf.Variable(-1, False, dtype="int64") for _ in range(2))
        state = tf.train.Checkpoint(model=self.model, ckpt_saved_epoch=self._epoch, ckpt_saved_batch=self._batch)
        self._manager = tf.train.CheckpointManager(state, self._folder, max_to_keep=1)
        if self._manager.latest_checkpoint:
            state.restore(self._manager.latest_checkpoint).expect_partial()
            epoch, done = int(self._epoch), int(self._batch) + 1
            is_whole = self.save_freq == "epoch" or done == self.params["steps"]
            self.resumed_at = (epoch + 1, 0) if is_whole else (epoch, done)

    def on_epoch_begin(self, epoch: int, logs: Logs = None) -> None:
        self._epoch.assign(epoch)

    def on_train_batch_end(self, batch: int, logs: Logs = None) -> None:
        self._count += 1
        if isinstance(self.save_freq, int) and self._count % self.save_freq == 0:
            self._batch.assign(batch)
            self._manager.save()

    def on_epoch_end(self, epoch: int, logs: Logs = None) -> None:
        if self.save_freq == "epoch":
            self._manager.save()

    def on_train_end(self, logs: Logs = None) -> None:
        self.resumed_at = None
        if self.delete_checkpoint and os.path.isdir(self._folder):
            shutil.rmtree(self._folder)
