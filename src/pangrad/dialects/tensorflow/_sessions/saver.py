"""Saver: checkpoints whose keys are the names of variables."""

from __future__ import annotations

import os
import re
import time
import warnings
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

import pangrad.dialects.tensorflow as tf
from pangrad.core.errors import UnsupportedError
from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow._framework.annotations import Input, Message, PathLike
from pangrad.dialects.tensorflow._framework.graph import Graph, get_default_graph
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.symbolic import Operation, SymbolicTensor
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._graphdef.nodes import Library
from pangrad.dialects.tensorflow._runtime.checkpoint_files import CheckpointReader, checkpoint_exists, load_checkpoint
from pangrad.dialects.tensorflow._runtime.variables import Variable, _initialize
from pangrad.dialects.tensorflow._sessions import logging, meta_graphs
from pangrad.dialects.tensorflow._sessions.collections import GraphKeys, get_collection, global_variables
from pangrad.dialects.tensorflow._sessions.scopes import name_scope
from pangrad.dialects.tensorflow._sessions.session import Session
from pangrad.dialects.tensorflow.lookup import MutableHashTable
from pangrad.formats.tensorflow import protos
from pangrad.formats.tensorflow.bundles import delete_bundle, not_among, write_bundle
from pangrad.formats.tensorflow.graphs import write_message
from pangrad.formats.tensorflow.state import write_state as write_checkpoint_state
from pangrad.graph.deferred import needed_nodes

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow.compat.v1.train._monitored import MonitoredSession

_READ_IN_PART: Any = ("meta graphs with lacking ops",)  # a collection of paths, never stored as its key is no string


def _by_name(var_list: Iterable[object] | Mapping[str, object]) -> dict[str, Variable | MutableHashTable]:
    named: dict[str, Variable | MutableHashTable] = {}
    for name, x in var_list.items() if isinstance(var_list, Mapping) else ((None, x) for x in var_list):
        if isinstance(x, SymbolicTensor) and x.op.call is not None and x.op.call[0].key == "VariableV2":
            x = x.op.call[1][0]  # found with `get_tensor_by_name`
        if not isinstance(x, Variable | MutableHashTable):
            raise TypeError(f"Variable to save is not a Variable: {x!r}")
        if named.setdefault(name or x._name, x) is not x:
            raise ValueError(f"At least two variables have the same name: {x._name}")
    if not named:
        raise ValueError("No variables to save")
    return named


def _describe(variable: Variable) -> str:
    return variable.name + ("" if variable._graph is None else ", made at {}:{}".format(*variable.op.node.site))


def _first_releases_key(name: str) -> str:
    """It named the moving averages of both results of `nn.moments` after the one op."""
    return re.sub(r"/(?:Squeeze_1|variance)/(\w+)", r"/\1_1", re.sub(r"/(?:Squeeze|mean)/(\w+)", r"/\1", name))


def _stored_table(reader: CheckpointReader, name: str) -> dict[str, np.ndarray] | None:
    if not reader.has_tensor(f"{name}-keys"):  # as in the first release's checkpoints
        warnings.warn(
            f"The checkpoint {reader.bundle.prefix} lacks the table {name}, which stays as it is.", stacklevel=4
        )
        return None
    return {f"table-{part}": reader.get_tensor(f"{name}-{part}") for part in ("keys", "values")}


def _stored_value(reader: CheckpointReader, name: str, variable: Variable, reshape: bool = False) -> np.ndarray:
    prefix = reader.bundle.prefix
    if "MovingAverage" in name and not reader.has_tensor(name) and reader.has_tensor(_first_releases_key(name)):
        name = _first_releases_key(name)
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


def _state_of(session: Session | MonitoredSession | None) -> AbstractContextManager[None]:
    if session is None:
        return nullcontext()
    return session.graph.running(session if isinstance(session, Session) else session._tf_sess())


class Saver:
    """Saves variables in checkpoints under their names, and restores them.

        saver = tf.train.Saver(max_to_keep=3)
        path = saver.save(session, "runs/model", global_step=step)
        saver.restore(session, tf.train.latest_checkpoint("runs"))

    `var_list` is a list of variables, or a dictionary of them by key; by default it is all global variables,
    and the mutable tables.
    """

    @hints("sharded", "restore_sequentially", "write_version", "filename")
    def __init__(
        self, var_list: Iterable[Variable] | Mapping[str, Variable] | None = None, reshape: bool = False,
        sharded: bool = False, max_to_keep: int | None = 5, keep_checkpoint_every_n_hours: float = 10000.0,
        name: str | None = None, restore_sequentially: bool = False, saver_def: Message = None, builder: None = None,
        defer_build: bool = False, allow_empty: bool = False, write_version: int = 2, pad_step_number: bool = False,
        save_relative_paths: bool = False, filename: str | None = None,
    ) -> None:  # fmt: skip
        if var_list is None and tf.executing_eagerly():
            raise RuntimeError("When eager execution is enabled, `var_list` must specify the variables to save.")
        if builder is not None:
            raise UnsupportedError("pangrad's Saver adds no ops to the graph, so it takes no `builder`.")
        self._given, self._allow_empty, self._reshape = var_list, allow_empty, reshape
        self._pad_step_number, self._relative = pad_step_number, save_relative_paths
        self.saver_def = saver_def or protos.SaverDef(
            max_to_keep=max_to_keep or 0, keep_checkpoint_every_n_hours=keep_checkpoint_every_n_hours, version=2
        )
        self._next_to_spare = time.time() + self.saver_def.keep_checkpoint_every_n_hours * 3600
        self._written: dict[str, float] = {}  # the prefixes that may yet be deleted, oldest first, with their times
        self._var_list: dict[str, Variable] = {}
        self._tables: dict[str, MutableHashTable] = {}
        self._stored: tuple[object, Message] | None = None  # the last meta graph, and how far its graph had grown
        if not defer_build:
            self.build()

    def build(self) -> None:
        given = global_variables() + get_collection(GraphKeys.SAVEABLE_OBJECTS) if self._given is None else self._given
        named = {} if self._allow_empty and not given else _by_name(given)
        self._var_list = {name: x for name, x in named.items() if isinstance(x, Variable)}
        self._tables = {name: x for name, x in named.items() if isinstance(x, MutableHashTable)}

    def as_saver_def(self) -> Message:
        return self.saver_def

    @property
    def last_checkpoints(self) -> list[str]:
        return list(self._written)

    def recover_last_checkpoints(self, checkpoint_paths: Sequence[str]) -> None:
        self._written = {x: os.path.getmtime(f"{x}.index") for x in checkpoint_paths if os.path.isfile(f"{x}.index")}

    def set_last_checkpoints(self, last_checkpoints: Sequence[str]) -> None:
        self._written = dict.fromkeys(last_checkpoints, time.time())

    def set_last_checkpoints_with_time(self, last_checkpoints_with_time: Sequence[tuple[str, float]]) -> None:
        self._written = dict(last_checkpoints_with_time)

    @hints("strip_default_attrs", "save_debug_info")
    def save(
        self, sess: Session | Any, save_path: PathLike, global_step: Input | None = None,
        latest_filename: str | None = None, meta_graph_suffix: str = "meta", write_meta_graph: bool = True,
        write_state: bool = True, strip_default_attrs: bool = False, save_debug_info: bool = False,
    ) -> str | None:  # fmt: skip
        """Write a checkpoint, delete those that are no longer to be kept, and give its prefix."""
        if not self._var_list and not self._tables:
            return None
        eager = all(variable._graph is None for variable in self._var_list.values())
        eager &= all(table._entries is not None for table in self._tables.values())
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
        for name, table in self._tables.items():
            with _state_of(None if eager else sess):
                values[f"{name}-keys"], values[f"{name}-values"] = table._arrays()
        write_bundle(prefix, values)
        expired = self._note(prefix) if write_state else []
        try:
            if write_meta_graph and not eager:
                self._write_meta_graph(sess.graph, f"{prefix}.{meta_graph_suffix}")
        finally:
            if write_state:
                state = protos.CheckpointState(model_checkpoint_path=prefix, all_model_checkpoint_paths=self._written)
                write_checkpoint_state(folder, state, latest_filename, relative=self._relative)
        for old in not_among(expired, self._written):  # last, so that the state never names a deleted checkpoint
            remove_checkpoint(old, meta_graph_suffix=meta_graph_suffix)
        return prefix

    def _write_meta_graph(self, graph: Graph, path: str) -> None:
        """It is made anew only if the graph has grown. A file that was imported only in part stays."""
        extent = graph, len(graph.operations), [len(graph.get_collection_ref(key)) for key in graph.collections]
        try:
            if self._stored is None or self._stored[0] != extent:
                self._stored = extent, self.export_meta_graph(graph=graph)
        except Exception as error:  # the variables matter more
            warnings.warn(f"The checkpoint was saved, but its graph can't be stored in {path}: {error}", stacklevel=3)
            return
        if os.path.realpath(path) in graph.get_collection(_READ_IN_PART):
            warnings.warn(f"{path} was left as it is, since it has ops that pangrad lacks.", stacklevel=3)
        else:
            write_message(path, self._stored[1])

    def _note(self, prefix: str) -> list[str]:
        """Add a checkpoint to those kept, and give the ones that are now to be deleted."""
        if not self.saver_def.max_to_keep:  # what is kept for good isn't listed, or a later Saver might delete it
            self._written.clear()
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

    def restore(self, sess: Session | None, save_path: PathLike | None) -> None:
        """Nothing changes unless the checkpoint fits every variable."""
        if not self._var_list and not self._tables:
            return
        if save_path is None:
            raise ValueError("Can't load save_path when it is None.")
        if not checkpoint_exists(save_path):
            raise ValueError(f"The passed save_path is not a valid checkpoint: {os.fsdecode(save_path)}")
        logging.info("Restoring parameters from %s", save_path)
        reader = CheckpointReader(save_path)
        values = [(x, _stored_value(reader, name, x, self._reshape)) for name, x in self._var_list.items()]
        contents = [(x, arrays) for name, x in self._tables.items() if (arrays := _stored_table(reader, name))]
        for variable, value in values:
            variable.load(value, sess)
        for table, arrays in contents:
            with _state_of(sess):
                table._restore_arrays(arrays)

    def export_meta_graph(
        self, filename: PathLike | None = None, collection_list: Iterable[str] | None = None, as_text: bool = False,
        **options: Any,
    ) -> Message:  # fmt: skip
        """`tf.train.export_meta_graph`, with what this Saver saves."""
        options |= {"collection_list": collection_list, "as_text": as_text}
        return meta_graphs.export_meta_graph(filename, saver_def=self.saver_def, saved=self._var_list, **options)


@public(hints=("clear_devices",))
def import_meta_graph(
    meta_graph_or_file: Message | PathLike, clear_devices: bool = False, import_scope: str | None = None,
    input_map: Mapping[str, Tensor] | None = None,
) -> Saver | None:  # fmt: skip
    """Add a stored graph to the default one, and give a Saver for its variables, if it has any.

    A node that can't be imported raises its error only if it is run, so a model can be used without its training.
    """
    if tf.executing_eagerly():
        raise RuntimeError("Exporting/importing meta graphs is not supported when eager execution is enabled.")
    meta_graph, source, graph = meta_graph_or_file, "The meta graph", get_default_graph()
    if not isinstance(meta_graph, protos.MetaGraphDef):
        meta_graph = meta_graphs.read_meta_graph(source := os.fsdecode(meta_graph))
    saved = meta_graphs.imported_variables(meta_graph, import_scope, input_map, source)
    if Library(meta_graph.graph_def).lacking(meta_graph.graph_def.node):
        graph.add_to_collection(_READ_IN_PART, os.path.realpath(source))
    return Saver(saved, saver_def=meta_graph.saver_def if meta_graph.HasField("saver_def") else None) if saved else None


@public
def update_checkpoint_state(
    save_dir: PathLike, model_checkpoint_path: str, all_model_checkpoint_paths: Sequence[str] | None = None,
    latest_filename: str | None = None, all_model_checkpoint_timestamps: Sequence[float] | None = None,
    last_preserved_timestamp: float | None = None,
) -> None:  # fmt: skip
    """Write the file that names a folder's checkpoints, and the latest of them."""
    earlier = [path for path in all_model_checkpoint_paths or () if path != model_checkpoint_path]
    state = protos.CheckpointState(
        model_checkpoint_path=model_checkpoint_path,
        all_model_checkpoint_paths=[*earlier, model_checkpoint_path],
        all_model_checkpoint_timestamps=all_model_checkpoint_timestamps,
        last_preserved_timestamp=last_preserved_timestamp,
    )
    write_checkpoint_state(os.fsdecode(save_dir), state, latest_filename or "checkpoint")


@public(hints=("checkpoint_format_version",))
def remove_checkpoint(
    checkpoint_prefix: str, checkpoint_format_version: int = 2, meta_graph_suffix: str = "meta"
) -> None:
    """Delete the files of a checkpoint."""
    delete_bundle(checkpoint_prefix)
    Path(f"{checkpoint_prefix}.{meta_graph_suffix}").unlink(missing_ok=True)


def _needed_by(tensors: Sequence[Tensor]) -> list[Operation]:
    nodes = needed_nodes(x for x in tensors if isinstance(x, SymbolicTensor))
    return [x.op for node in nodes for x in node.symbols()[:1] if isinstance(x, SymbolicTensor)]


def start_from(variable: Variable, value: np.ndarray, is_copied: bool = False) -> None:
    """Make `value` what the variable's initializer assigns.

    If it `is_copied` by a variable that has been made already, that one's initializer comes first, and needs the old.
    """
    if variable._graph is None:
        variable.assign(value)
        return
    with variable._graph.as_default(), tf.init_scope(), name_scope(f"{variable._name}/"):
        variable.initial_value = tf.constant(value, variable.dtype, name="checkpoint_initializer")
        with tf.control_dependencies([variable.initializer] if is_copied else []):
            variable.initializer = _initialize(variable, variable.initial_value).op


@public
def init_from_checkpoint(ckpt_dir_or_file: PathLike, assignment_map: Mapping[str, str | Variable]) -> None:
    """Make variables start from a checkpoint's values when they are initialized.

    Each key is a name in the checkpoint, or a scope that ends in a slash; each value is the same of this graph.
    """
    reader, variables = load_checkpoint(ckpt_dir_or_file), {x._name: x for x in global_variables()}
    starts = [x.initial_value for x in variables.values() if x._graph is not None]
    copied = {id(x) for operation in _needed_by(starts) for x in operation.reads}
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
                start_from(variable, _stored_value(reader, name, variable), id(variable) in copied)
            except (tf.errors.NotFoundError, tf.errors.InvalidArgumentError) as error:
                raise ValueError(error.message) from None
