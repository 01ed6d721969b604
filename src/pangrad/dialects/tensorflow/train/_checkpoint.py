"""Checkpoint and CheckpointManager: checkpoints whose keys are paths through objects."""

from __future__ import annotations

import dataclasses
import os
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.annotations import Input, Opaque, PathLike
from pangrad.dialects.tensorflow._framework.context import default_session
from pangrad.dialects.tensorflow._framework.graph import init_scope, inside_function
from pangrad.dialects.tensorflow._framework.op import op
from pangrad.dialects.tensorflow._runtime.checkpoint_files import get_checkpoint_state
from pangrad.dialects.tensorflow._runtime.variables import Variable, resume_restorations
from pangrad.dialects.tensorflow.train._objects import children_of, is_trackable, slots_of, value_of, write_objects
from pangrad.dialects.tensorflow.train._restoring import NothingToRestore, Restoration, restore_objects
from pangrad.formats.tensorflow import protos
from pangrad.formats.tensorflow.bundles import delete_bundle, not_among
from pangrad.formats.tensorflow.state import write_state

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._sessions.session import Session


@dataclasses.dataclass
class CheckpointOptions:
    """Checkpoints are always written at once, by this process."""

    experimental_io_device: str | None = None
    experimental_enable_async_checkpoint: bool = False
    enable_async: bool = False


@op("SaveV2", result=lambda *_: None, stateful=True, gradient=False)
def _write_when_run(root: Opaque, prefix: str) -> None:
    write_objects(root, prefix)


class Checkpoint:
    """Saves and restores the variables of the objects that it is given, by the paths that lead to them.

        checkpoint = tf.train.Checkpoint(model=model, optimizer=optimizer)
        path = checkpoint.save("runs/ckpt")
        checkpoint.restore(path).assert_consumed()

    A variable that is made after `restore` gets its value then.
    """

    def __init__(self, root: object = None, **kwargs: object) -> None:
        vars(self).update(_root=root, _save_counter=None)
        for name, value in [*([] if root is None else [("root", root)]), *sorted(kwargs.items())]:
            if not is_trackable(value) and not isinstance(value, list | dict):
                raise ValueError(
                    f"`Checkpoint` was expecting {name} to be a trackable object, such as a variable, a module, a "
                    f"layer or an optimizer, but got {value!r:.200}."
                )
            if name != "root":
                setattr(self, name, value)

    _root: Any
    _save_counter: Any

    def __setattr__(self, name: str, value: object) -> None:
        super().__setattr__(name, value)
        resume_restorations()

    def _checkpoint_children(self) -> dict[str, object]:
        own = {name: value for name, value in vars(self).items() if name not in ("_root", "_save_counter")}
        return children_of(self._root) | own | {"save_counter": self._save_counter}

    def _checkpoint_slots(self) -> list[tuple[str, Variable, Variable]]:
        return slots_of(self._root)

    @property
    def save_counter(self) -> Variable:
        if self._save_counter is None:
            with init_scope():
                self._save_counter = Variable(0, trainable=False, name="save_counter", dtype=dtypes.int64)
        return self._save_counter

    @hints("options")
    def write(
        self, file_prefix: PathLike, session: Session | None = None, options: CheckpointOptions | None = None
    ) -> str:
        """Neither numbers the checkpoint nor notes it in the file `checkpoint`."""
        prefix = os.fsdecode(file_prefix)
        if inside_function():
            _write_when_run(self, prefix)
        else:
            resume_restorations()
            write_objects(self, prefix, None if isinstance(session, CheckpointOptions) else session)
        return prefix

    def _count_save(self, session: Session | None = None) -> int:
        if inside_function():
            raise NotImplementedError("`save` can't be called inside a tf.function. Call it outside, or use `write`.")
        counter = self.save_counter
        if counter._graph is not None and id(counter) not in (session := session or default_session()).state:
            counter.load(0, session)
        count = int(value_of(counter, session)) + 1
        counter.load(count, session)
        return count

    @hints("options")
    def save(
        self, file_prefix: PathLike, session: Session | None = None, options: CheckpointOptions | None = None
    ) -> str:
        """Write a checkpoint with the next number, note it in the file `checkpoint`, and give its prefix."""
        session = None if isinstance(session, CheckpointOptions) else session
        prefix = self.write(f"{os.fsdecode(file_prefix)}-{self._count_save(session)}", session)
        state = protos.CheckpointState(model_checkpoint_path=prefix, all_model_checkpoint_paths=[prefix])
        write_state(os.path.dirname(prefix), state)
        return prefix

    @hints("options")
    def read(
        self, save_path: PathLike | None, options: CheckpointOptions | None = None
    ) -> Restoration | NothingToRestore:
        """Restore what `write` wrote, and give a status that can assert how well it matched."""
        return restore_objects(self, save_path)

    @hints("options")
    def restore(
        self, save_path: PathLike | None, options: CheckpointOptions | None = None
    ) -> Restoration | NothingToRestore:
        """Restore what `save` wrote, or a SavedModel's variables, and give the status. None restores nothing."""
        if save_path is not None and os.path.isfile(os.path.join(os.fsdecode(save_path), "saved_model.pb")):
            save_path = os.path.join(os.fsdecode(save_path), "variables", "variables")
        if save_path is not None:
            _ = self.save_counter
        return self.read(save_path)

    def sync(self) -> None:
        """Nothing is ever left to write."""


class CheckpointManager:
    """Numbers the checkpoints of a folder, and deletes all but the latest `max_to_keep`."""

    def __init__(
        self,
        checkpoint: Checkpoint,
        directory: PathLike,
        max_to_keep: int | None,
        keep_checkpoint_every_n_hours: float | None = None,
        checkpoint_name: str = "ckpt",
        step_counter: Variable | Any = None,
        checkpoint_interval: int | None = None,
        init_fn: Callable[[], object] | None = None,
    ) -> None:
        if max_to_keep is not None and max_to_keep <= 0:
            raise ValueError(f"Expected a positive integer or `None` for `max_to_keep`, got {max_to_keep}.")
        if checkpoint_interval is not None and step_counter is None:
            raise ValueError("`step_counter` should be passed if `checkpoint_interval` is not None.")
        self.checkpoint, self.directory = checkpoint, os.fsdecode(directory)
        self.checkpoint_interval, self._step_counter, self._last_step = checkpoint_interval, step_counter, -1
        self._max_to_keep, self._hours, self._init_fn = max_to_keep, keep_checkpoint_every_n_hours, init_fn
        self._prefix = os.path.join(self.directory, checkpoint_name)
        self.latest_checkpoint: str | None = None
        self._last_preserved = time.time() - 1
        self._kept: dict[str, float] = {}  # those that may yet be deleted, oldest first, with their times
        if (state := get_checkpoint_state(self.directory)) is not None:
            self.latest_checkpoint = state.model_checkpoint_path
            self._last_preserved = min(state.last_preserved_timestamp, time.time())
            times = zip(state.all_model_checkpoint_paths, state.all_model_checkpoint_timestamps, strict=False)
            self._kept = {path: saved for path, saved in times if saved > self._last_preserved}

    @property
    def checkpoints(self) -> list[str]:
        return list(self._kept)

    @hints("options")
    def save(
        self, checkpoint_number: Input | None = None, check_interval: bool = True,
        options: CheckpointOptions | None = None,
    ) -> str | None:  # fmt: skip
        """Write a checkpoint and give its prefix, unless `checkpoint_interval` has not passed."""
        if self.checkpoint_interval is not None:
            step, last = int(value_of(self._step_counter)), self._last_step
            if last >= 0 and (step == last or (check_interval and step < last + self.checkpoint_interval)):
                return None
            self._last_step = step
        count = self.checkpoint._count_save()
        number = value_of(checkpoint_number) if isinstance(checkpoint_number, Variable) else checkpoint_number
        path = self.checkpoint.write(f"{self._prefix}-{count if number is None else int(number)}")
        self._kept.pop(path, None)
        self._kept[path], self.latest_checkpoint = time.time(), path
        expired = self._expire()
        state = protos.CheckpointState(
            model_checkpoint_path=path,
            all_model_checkpoint_paths=self._kept,
            all_model_checkpoint_timestamps=self._kept.values(),
            last_preserved_timestamp=self._last_preserved,
        )
        write_state(self.directory, state)
        for old in not_among(expired, self._kept):  # last, so that the state never names a deleted checkpoint
            delete_bundle(old)
        return path

    def _expire(self) -> list[str]:
        expired = []
        while self._max_to_keep is not None and len(self._kept) > self._max_to_keep:
            oldest = next(iter(self._kept))
            saved = self._kept.pop(oldest)
            if self._hours and saved - self._hours * 3600 >= self._last_preserved:
                self._last_preserved = saved
            else:
                expired.append(oldest)
        return expired

    def restore_or_initialize(self) -> str | None:
        """Restore the latest checkpoint and give its prefix or, if there is none, call `init_fn`."""
        if self.latest_checkpoint is not None:
            self.checkpoint.restore(self.latest_checkpoint)
            if self.checkpoint_interval is not None:
                self._last_step = int(value_of(self._step_counter))
        elif self._init_fn is not None:
            self._init_fn()
        return self.latest_checkpoint

    def sync(self) -> None:
        """Nothing is ever left to write."""
