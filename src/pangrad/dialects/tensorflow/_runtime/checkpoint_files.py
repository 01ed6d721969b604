"""Finding and reading checkpoints, which `tf.train` does alike in both releases."""

from __future__ import annotations

import os
from typing import Any

from pangrad.core.errors import DataError
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.annotations import Message, PathLike
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow.errors import DataLossError, NotFoundError
from pangrad.formats.tensorflow.single_files import is_single_file, open_checkpoint
from pangrad.formats.tensorflow.state import read_state
from pangrad.formats.tensorflow.tensors import dtype_of

__all__ = ["get_checkpoint_state", "latest_checkpoint", "list_variables", "load_checkpoint", "load_variable"]


@public
def checkpoint_exists(checkpoint_prefix: PathLike) -> bool:
    """Whether there is a checkpoint with this prefix."""
    return os.path.isfile(os.fsdecode(checkpoint_prefix) + ".index") or is_single_file(os.fsdecode(checkpoint_prefix))


@public
def get_checkpoint_state(checkpoint_dir: PathLike, latest_filename: str | None = None) -> Message:
    """What a folder's file `checkpoint` says, or None if it has none."""
    return read_state(os.fsdecode(checkpoint_dir), latest_filename or "checkpoint")


@public
def latest_checkpoint(checkpoint_dir: PathLike, latest_filename: str | None = None) -> str | None:
    """The prefix of the checkpoint that was last saved in a folder, or None."""
    state = get_checkpoint_state(checkpoint_dir, latest_filename)
    return state.model_checkpoint_path if state and checkpoint_exists(state.model_checkpoint_path) else None


class CheckpointReader:
    """Reads single tensors from a checkpoint, by their keys."""

    def __init__(self, filepattern: PathLike) -> None:
        prefix = os.fsdecode(filepattern)
        if not checkpoint_exists(prefix):
            raise NotFoundError(f"There is no checkpoint {prefix}: the file {prefix}.index is missing.")
        try:
            self.bundle = open_checkpoint(prefix)
        except DataError as error:
            raise DataLossError(str(error)) from None

    def has_tensor(self, tensor_str: str) -> bool:
        return tensor_str in self.bundle

    def get_tensor(self, tensor_str: str) -> Any:
        if tensor_str not in self.bundle:
            raise NotFoundError(f"Key {tensor_str} not found in checkpoint {self.bundle.prefix}")
        try:
            return self.bundle[tensor_str][()]
        except FileNotFoundError as error:
            raise NotFoundError(f"The checkpoint {self.bundle.prefix} lacks its file {error.filename}.") from None
        except DataError as error:
            raise DataLossError(str(error)) from None

    def get_variable_to_shape_map(self) -> dict[str, list[int]]:
        return {name: list(self.bundle.shape(name)) for name in self.bundle}

    def get_variable_to_dtype_map(self) -> dict[str, dtypes.DType]:
        return {name: dtypes.as_dtype(dtype_of(self.bundle.type_number(name))) for name in self.bundle}

    def debug_string(self) -> bytes:
        types, shapes = self.get_variable_to_dtype_map(), self.get_variable_to_shape_map()
        return "".join(f"{name} ({types[name].name}) {shapes[name]}\n" for name in self.bundle).encode()


@public
def load_checkpoint(ckpt_dir_or_file: PathLike) -> CheckpointReader:
    """A reader for a checkpoint, or for the latest one in a folder."""
    prefix = latest_checkpoint(ckpt_dir_or_file) if os.path.isdir(ckpt_dir_or_file) else ckpt_dir_or_file
    if prefix is None:
        folder = os.fsdecode(ckpt_dir_or_file)
        raise ValueError(f"Couldn't find 'checkpoint' file or checkpoints in given directory {folder}")
    return CheckpointReader(prefix)


@public
def load_variable(ckpt_dir_or_file: PathLike, name: str) -> Any:
    """The value that a checkpoint has under a key."""
    return load_checkpoint(ckpt_dir_or_file).get_tensor(name.removesuffix(":0"))


@public
def list_variables(ckpt_dir_or_file: PathLike) -> list[tuple[str, list[int]]]:
    """The keys of a checkpoint, each with its shape."""
    return sorted(load_checkpoint(ckpt_dir_or_file).get_variable_to_shape_map().items())
