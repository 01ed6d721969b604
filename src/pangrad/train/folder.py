"""A run's folder: where each file lies, the lock that keeps a second run out, and the checkpoints."""

from __future__ import annotations

import errno
import filecmp
import os
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from pangrad import distributed
from pangrad.core.errors import DataError, PangradError
from pangrad.formats.atomic import atomic_path, link_or_copy
from pangrad.formats.checkpoints import DamagedCheckpoint, read_checkpoint, write_checkpoint

_CHECKPOINT = re.compile(r"step-([0-9]+)\.safetensors")
_DRAFT = re.compile(r"\..+\.[0-9a-f]{12}\.tmp")
_locked_here: set[Path] = set()  # the system's lock doesn't keep a process from itself


class RunInUse(PangradError, RuntimeError):
    """Another run is writing to the folder."""


class RunFolder:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser()
        self.settings = self.path / "run.json"
        self.pictures = self.path / "pictures.json"
        self.weights = self.path / "model.safetensors"
        self.best_weights = self.path / "best.safetensors"
        self.ending = self.path / "ending.safetensors"
        self.metrics = self.path / "metrics.jsonl"
        self.events = self.path / "events"
        self.checkpoints = self.path / "checkpoints"
        self._held = False

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Make the folder and hold it; blocks on one object may nest. The lock dies with the process.

        In a job of several ranks, the first holds it for all.
        """
        if self._held or distributed.rank():
            yield
            return
        self.path.mkdir(parents=True, exist_ok=True)
        identity = self.path.resolve()
        refusal = RunInUse(f"Another run is using {self.path}. Wait for it to end, or choose another folder.")
        if identity in _locked_here:
            raise refusal
        with open(self.path / ".lock", "ab") as file:
            if not _try_lock(file):
                raise refusal
            _locked_here.add(identity)
            self._held = True
            try:
                self._remove_drafts()
                yield
            finally:
                self._held = False
                _locked_here.discard(identity)

    def has_weights(self) -> bool:
        return bool(self.list_checkpoints()) or self.weights.exists() or self.best_weights.exists()

    def has_progress(self) -> bool:
        return bool(self.list_checkpoints()) or self.ending.exists()

    def list_checkpoints(self) -> list[Path]:
        """Oldest first."""
        steps = {
            path: int(match[1]) for path in self.checkpoints.glob("*") if (match := _CHECKPOINT.fullmatch(path.name))
        }
        return sorted(steps, key=steps.__getitem__)

    def save_checkpoint(self, step: int, state: object, keep: int) -> Path:
        """Older checkpoints go only once the new one is safely on the disk."""
        self.checkpoints.mkdir(exist_ok=True)
        path = self.checkpoints / f"step-{step:09}.safetensors"
        write_checkpoint(path, state)
        for old in self.list_checkpoints()[:-keep]:
            old.unlink()
        return path

    def load_checkpoint(self) -> Any:
        """The newest whole checkpoint, or None if there is none at all. Damaged ones are named and set aside."""
        damaged: dict[Path, DamagedCheckpoint] = {}
        for path in reversed(self.list_checkpoints()):
            try:
                state = read_checkpoint(path)
            except DamagedCheckpoint as error:
                damaged[path] = error
                continue
            for newer, cause in damaged.items():
                warnings.warn(f"{cause} Going back to {path.name}.", stacklevel=2)
                newer.replace(newer.with_suffix(".damaged"))  # or it would be kept in place of a whole one
            return state
        if damaged:
            causes = " ".join(map(str, damaged.values()))
            raise DataError(f"No checkpoint is whole. {causes} Restore one, or remove them to start again.")
        if not self.ending.exists():
            return None
        if not self.weights.exists():
            raise DataError(f"{self.weights} is gone. Restore it, or remove {self.ending.name} to start again.")
        return {**read_checkpoint(self.ending), "model": read_checkpoint(self.weights)}

    def tidy(self, *, keep_optimizer: bool) -> None:
        """Of a finished run's checkpoints, keep only what going on needs besides the final weights."""
        if checkpoints := self.list_checkpoints():
            state = read_checkpoint(checkpoints[-1])
            spent = ["model"] if keep_optimizer else ["model", "optimizer", "schedule"]
            write_checkpoint(self.ending, state | dict.fromkeys(state.keys() & spent))
            for path in checkpoints:  # oldest first, so that the newest that is left is never an earlier state
                path.unlink()
            with suppress(OSError):  # it may hold a damaged file, or the user's own
                self.checkpoints.rmdir()
        is_apart = self.best_weights.exists() and not self.best_weights.samefile(self.weights)
        if is_apart and filecmp.cmp(self.weights, self.best_weights, shallow=False):
            with atomic_path(self.best_weights) as draft:
                draft.unlink(missing_ok=True)
                link_or_copy(self.weights, draft)

    def _remove_drafts(self) -> None:
        """Those that a kill in the middle of a save left behind."""
        for path in (*self.path.glob(".*.tmp"), *self.checkpoints.glob(".*.tmp")):
            if _DRAFT.fullmatch(path.name):
                path.unlink(missing_ok=True)


def _try_lock(file: IO[bytes]) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            # Not flock: forked loader workers would inherit that, and hold it after the run was killed.
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        if error.errno in (errno.EACCES, errno.EAGAIN):
            return False
        raise
    return True
