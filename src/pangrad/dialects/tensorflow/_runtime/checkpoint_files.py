"""Finding and reading checkpoints, which `tf.train` does alike in both releases."""

from __future__ import annotations

import os
from typing import Any

from pangrad.core.errors import DataError
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow.errors import DataLossError, NotFoundError
from pangrad.formats.tensorflow.bundles import Bundle
from pangrad.formats.tensorflow.state import read_state
from pangrad.formats.tensorflow.tensors import dtype_of

__all__ = ["get_checkpoint_state", "latest_checkpoint", "list_variables", "load_checkpoint", "load_variable"]


def checkpoint_exists(checkpoint_prefix: Any) -> bool:
    return os.path.isfile(os.fsdecode(checkpoint_prefix) + ".index")


def get_checkpoint_state(checkpoint_dir: Any, latest_filename: str | None = None) -> Any:
    return read_state(os.fsdecode(checkpoint_dir), latest_filename or "checkpoint")


def latest_checkpoint(checkpoint_dir: Any, latest_filename: str | None = None) -> str | None:
    state = get_checkpoint_state(checkpoint_dir, latest_filename)
    return state.model_checkpoint_path if state and checkpoint_exists(state.model_checkpoint_path) else None


class CheckpointReader:
    def __init__(self, filepattern: Any) -> None:
        prefix = os.fsdecode(filepattern)
        if not checkpoint_exists(prefix):
            raise NotFoundError(f"There is no checkpoint {prefix}: the file {prefix}.index is missing.")
        try:
            self.bundle = Bundle(prefix)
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

    def get_variable_to_dtype_map(self) -> dict[str, Any]:
        return {name: dtypes.as_dtype(dtype_of(self.bundle.type_number(name))) for name in self.bundle}

    def debug_string(self) -> bytes:
        types, shapes = self.get_variable_to_dtype_map(), self.get_variable_to_shape_map()
        return "".join(f"{name} ({types[name].name}) {shapes[name]}\n" for name in self.bundle).encode()


def load_checkpoint(ckpt_dir_or_file: Any) -> CheckpointReader:
    prefix = latest_checkpoint(ckpt_dir_or_file) if os.path.isdir(ckpt_dir_or_file) else ckpt_dir_or_file
    if prefix is None:
        raise ValueError(f"Couldn't find 'checkpoint' file or checkpoints in given directory {ckpt_dir_or_file}")
    return CheckpointReader(prefix)


def load_variable(ckpt_dir_or_file: Any, name: str) -> Any:
    return load_checkpoint(ckpt_dir_or_file).get_tensor(name.removesuffix(":0"))


def list_variables(ckpt_dir_or_file: Any) -> list[tuple[str, list[int]]]:
    return sorted(load_checkpoint(ckpt_dir_or_file).get_variable_to_shape_map().items())
