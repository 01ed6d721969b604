"""Saver: checkpoints whose keys are the names of variables."""

from __future__ import annotations

import os
import time
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import pangrad.dialects.tensorflow as tf
from pangrad.core.errors import UnsupportedError
from pangrad.dialects.tensorflow._runtime.checkpoint_files import CheckpointReader, checkpoint_exists, load_checkpoint
from pangrad.dialects.tensorflow._runtime.variables import Variable, _initialize
from pangrad.dialects.tensorflow.compat.v1 import logging
from pangrad.dialects.tensorflow.compat.v1._collections import global_variables
from pangrad.dialects.tensorflow.compat.v1._scopes import name_scope
from pangrad.formats.tensorflow import protos
from pangrad.formats.tensorflow.bundles import delete_bundle, not_among, write_bundle
from pangrad.formats.tensorflow.state import write_state

__all__ = ["Saver", "init_from_checkpoint", "remove_checkpoint", "update_checkpoint_state"]

OWN_META_GRAPH = ".pangrad"  # added to the name of a meta graph that must not be replaced


def _by_name(var_list: Any) -> dict[str, Variable]:
    named: dict[str, Variable] = {}
    for name, x in var_list.items() if isinstance(var_list, Mapping) else ((None, x) for x in var_list):
        if not isinstance(x, Variable):
            raise TypeError(f"Variable to save is not a Variable: {x!r}")
        if named.setdefault(name or x._name, x) is not x:
            raise ValueError(f"At least two variables have the same name: {x._name}")
    if not named:
        raise ValueError("No variables to save")
    return named


def _describe(variable: Variable) -> str:
    return variable.name + ("" if variable._graph is None else ", made at {}:{}".format(*variable.op.node.site))


def _stored_value(reader: CheckpointReader, name: str, variable: Variable, reshape: bool = False) -> np.ndarray:
    prefix = reader.bundle.prefix
    if not reader.has_tensor(name):
        raise tf.errors.NotFoundError(f"Key {name} not found in checkpoint {prefix}. It is for {_describe(variable)}.")
    value = np.asarray(reader.get_tensor(name), object if variable.dtype is tf.string else None)
    if reshape and value.size == variable.shape.num_elements():
        value = value.reshape(variable.shape.as_list())
    if value.dtype != variable.dtype.numpy or not variable.shape.is_compatible_with(value.shape):
        raise tf.errors.InvalidArgumentError(
            f"The checkpoint {prefix} has {name} as {value.dtype} of shape {value.shape}, which doesn't match the "
            f"{variable.dtype.name} of shape {variable.shape} of {_describe(variable)}."
        )
    return value


class Saver:
    def __init__(
        self, var_list: Any = None, reshape: bool = False, sharded: bool = False, max_to_keep: int | None = 5,
        keep_checkpoint_every_n_hours: float = 10000.0, name: str | None = None, restore_sequentially: bool = False,
        saver_def: Any = None, builder: Any = None, defer_build: bool = False, allow_empty: bool = False,
        write_version: int = 2, pad_step_number: bool = False, save_relative_paths: bool = False,
        filename: str | None = None,
    ) -> None:  # fmt: skip
        if var_list is None and tf.executing_eagerly():
            raise RuntimeError("When eager execution is enabled, `var_list` must specify the variables to save.")
        self._given, self._allow_empty, self._reshape = var_list, allow_empty, reshape
        self._pad_step_number, self._relative = pad_step_number, save_relative_paths
        self.saver_def = saver_def or protos.SaverDef(
            max_to_keep=max_to_keep or 0, keep_checkpoint_every_n_hours=keep_checkpoint_every_n_hours, version=2
        )
        self._next_to_spare = time.time() + self.saver_def.keep_checkpoint_every_n_hours * 3600
        self._written: dict[str, float] = {}  # the prefixes that may yet be deleted, oldest first, with their times
        self._var_list: dict[str, Variable] = {}
        if not defer_build:
            self.build()

    def build(self) -> None:
        variables = global_variables() if self._given is None else self._given
        self._var_list = {} if self._allow_empty and not variables else _by_name(variables)

    def as_saver_def(self) -> Any:
        return self.saver_def

    @property
    def last_checkpoints(self) -> list[str]:
        return list(self._written)

    def recover_last_checkpoints(self, checkpoint_paths: Sequence[str]) -> None:
        self._written = {x: os.path.getmtime(f"{x}.index") for x in checkpoint_paths if checkpoint_exists(x)}

    def set_last_checkpoints_with_time(self, last_checkpoints_with_time: Sequence[tuple[str, float]]) -> None:
        self._written = dict(last_checkpoints_with_time)

    def save(
        self, sess: Any, save_path: Any, global_step: Any = None, latest_filename: str | None = None,
        meta_graph_suffix: str = "meta", write_meta_graph: bool = True, write_state: bool = True,
        strip_default_attrs: bool = False, save_debug_info: bool = False,
    ) -> str | None:  # fmt: skip
        if not self._var_list:
            return None
        eager = all(variable._graph is None for variable in self._var_list.values())
        if not eager and not hasattr(sess, "run"):
            raise TypeError(f"'sess' must be a Session; {sess!r}")
        prefix = os.fsdecode(save_path)
        if global_step is not None:
            step = int(sess.run(global_step) if tf.is_tensor(global_step) and not eager else global_step)
            prefix += f"-{step:08}" if self._pad_step_number else f"-{step}"
        folder, latest_filename = os.path.dirname(prefix), latest_filename or "checkpoint"
        if os.path.basename(prefix) == latest_filename:
            raise ValueError(f"'latest_filename' collides with 'save_path': {latest_filename!r} and {prefix!r}")
        values = {name: x.numpy() for name, x in self._var_list.items()} if eager else sess.run(self._var_list)
        write_bundle(prefix, values)
        expired = self._note(prefix) if write_state else []
        try:
            if write_meta_graph and not eager:
                self._write_meta_graph(sess.graph, f"{prefix}.{meta_graph_suffix}")
        finally:
            if write_state:
                update_checkpoint_state(folder, prefix, self.last_checkpoints, latest_filename, relative=self._relative)
        for old in not_among(expired, self._written):  # last, so that the state never names a deleted checkpoint
            remove_checkpoint(old, meta_graph_suffix=meta_graph_suffix)
        return prefix

    def _write_meta_graph(self, graph: Any, path: str) -> None:
        from pangrad.dialects.tensorflow.compat.v1.train._meta_graphs import write_beside_checkpoint

        try:
            meta_graph = self.export_meta_graph(graph=graph)
        except (ValueError, TypeError, UnsupportedError) as error:  # the variables matter more
            warnings.warn(f"The checkpoint was saved, but its graph can't be stored in {path}: {error}", stacklevel=3)
        else:
            write_beside_checkpoint(path, meta_graph)

    def _note(self, prefix: str) -> list[str]:
        """Add a checkpoint to those kept, and give the ones that are now to be deleted."""
        self._written.pop(prefix, None)
        self._written[prefix] = time.time()
        expired = []
        while 0 < self.saver_def.max_to_keep < len(self._written):
            oldest = next(iter(self._written))
            if self._written.pop(oldest) > self._next_to_spare:
                self._next_to_spare += self.saver_def.keep_checkpoint_every_n_hours * 3600
            else:
                expired.append(oldest)
        return expired

    def restore(self, sess: Any, save_path: Any) -> None:
        """Nothing changes unless the checkpoint fits every variable."""
        if not self._var_list:
            return
        if save_path is None:
            raise ValueError("Can't load save_path when it is None.")
        if not checkpoint_exists(save_path):
            raise ValueError(f"The passed save_path is not a valid checkpoint: {os.fsdecode(save_path)}")
        logging.info("Restoring parameters from %s", save_path)
        reader = CheckpointReader(save_path)
        values = [(x, _stored_value(reader, name, x, self._reshape)) for name, x in self._var_list.items()]
        for variable, value in values:
            variable.load(value, sess)

    def export_meta_graph(self, filename: Any = None, **options: Any) -> Any:
        from pangrad.dialects.tensorflow.compat.v1.train._meta_graphs import export_meta_graph

        return export_meta_graph(filename, saver_def=self.saver_def, saved=self._var_list, **options)


def update_checkpoint_state(
    save_dir: Any, model_checkpoint_path: str, all_model_checkpoint_paths: Sequence[str] | None = None,
    latest_filename: str | None = None, *, relative: bool = False,
) -> None:  # fmt: skip
    paths = [
        *(path for path in all_model_checkpoint_paths or () if path != model_checkpoint_path),
        model_checkpoint_path,
    ]
    state = protos.CheckpointState(model_checkpoint_path=model_checkpoint_path, all_model_checkpoint_paths=paths)
    write_state(save_dir, state, latest_filename or "checkpoint", relative=relative)


def remove_checkpoint(
    checkpoint_prefix: str, checkpoint_format_version: int = 2, meta_graph_suffix: str = "meta"
) -> None:
    delete_bundle(checkpoint_prefix)
    for ending in (meta_graph_suffix, meta_graph_suffix + OWN_META_GRAPH):
        Path(f"{checkpoint_prefix}.{ending}").unlink(missing_ok=True)


def start_from(variable: Variable, value: np.ndarray) -> None:
    """Make `value` what the variable's initializer assigns."""
    if variable._graph is None:
        variable.assign(value)
        return
    with variable._graph.as_default(), tf.init_scope(), name_scope(f"{variable._name}/"):
        variable.initial_value = tf.constant(value, variable.dtype, name="checkpoint_initializer")
        variable.initializer = _initialize(variable, variable.initial_value)


def init_from_checkpoint(ckpt_dir_or_file: Any, assignment_map: Mapping[str, Any]) -> None:
    """Each key is a name in the checkpoint, or a scope that ends in a slash; each value is the same of this graph."""
    reader, variables = load_checkpoint(ckpt_dir_or_file), {x._name: x for x in global_variables()}
    for stored, target in assignment_map.items():
        if isinstance(target, Variable) or target in variables:
            pairs = [(stored, target if isinstance(target, Variable) else variables[target])]
        elif stored.endswith("/"):
            scope = target.lstrip("/")
            pairs = [
                (stored.lstrip("/") + name[len(scope) :], x) for name, x in variables.items() if name.startswith(scope)
            ]
        else:
            raise ValueError(f"The assignment map names {target!r}, which is no variable. A scope must end in a slash.")
        for name, variable in pairs:
            try:
                start_from(variable, _stored_value(reader, name, variable))
            except (tf.errors.NotFoundError, tf.errors.InvalidArgumentError) as error:
                raise ValueError(error.message) from None
