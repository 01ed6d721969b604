"""The text file `checkpoint`, which names the checkpoints of its folder."""

from __future__ import annotations

import os
from typing import Any

from pangrad.core.errors import DataError
from pangrad.formats.tensorflow import protos
from pangrad.formats.tensorflow.graphs import read_message, write_message

__all__ = ["read_state", "write_state"]

Folder = str | os.PathLike[str]


def read_state(folder: Folder, filename: str = "checkpoint") -> Any:
    """The `CheckpointState`, with relative paths joined to the folder; None if there is no such file."""
    path = os.path.join(folder, filename)
    if not os.path.isfile(path):
        return None
    state = read_message(path, protos.CheckpointState, text=True)
    if not state.model_checkpoint_path:
        raise DataError(f"{path} names no checkpoint: it lacks model_checkpoint_path.")
    state.model_checkpoint_path = os.path.join(folder, state.model_checkpoint_path)
    state.all_model_checkpoint_paths[:] = [os.path.join(folder, prefix) for prefix in state.all_model_checkpoint_paths]
    return state


def write_state(folder: Folder, state: Any, filename: str = "checkpoint", *, relative: bool = True) -> None:
    """The inverse of `read_state`. Without `relative`, absolute paths stay so, and the folder can't be moved."""

    def stored(prefix: str) -> str:
        if os.path.isabs(prefix) and not relative:
            return prefix
        place, name = os.path.split(prefix)  # the name is empty if a program saved to "folder/"
        way = os.path.relpath(place or ".", os.fspath(folder) or ".")
        return name if way == "." and name else os.path.join(way, name)

    written = protos.CheckpointState()
    written.CopyFrom(state)
    written.model_checkpoint_path = stored(state.model_checkpoint_path)
    written.all_model_checkpoint_paths[:] = map(stored, state.all_model_checkpoint_paths)
    write_message(os.path.join(folder, filename), written, text=True)
