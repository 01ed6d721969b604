"""MetaGraphDefs: a graph with its collections and its Saver."""

from __future__ import annotations

import hashlib
import os
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pangrad.dialects.tensorflow as tf
from pangrad.core.errors import UnsupportedError
from pangrad.dialects.tensorflow._framework import records
from pangrad.dialects.tensorflow._framework.annotations import Message, PathLike
from pangrad.dialects.tensorflow._framework.graph import Graph, get_default_graph
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.symbolic import SymbolicTensor
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._graphdef import stored as _storing
from pangrad.dialects.tensorflow._graphdef.importing import Importer
from pangrad.dialects.tensorflow._runtime.variables import Variable
from pangrad.dialects.tensorflow._sessions.collections import GraphKeys
from pangrad.formats.tensorflow import protos
from pangrad.formats.tensorflow.abilities import Ability, ability_of, require_no_loss
from pangrad.formats.tensorflow.graphs import read_message, stored_ability, write_message
from pangrad.formats.tensorflow.tensors import array_of

OWN_META_GRAPH = ".pangrad"  # added to the name of a meta graph that must not be replaced
_VARIABLE_KEYS = (
    GraphKeys.GLOBAL_VARIABLES, GraphKeys.LOCAL_VARIABLES, GraphKeys.TRAINABLE_VARIABLES, GraphKeys.MODEL_VARIABLES,
    GraphKeys.MOVING_AVERAGE_VARIABLES, GraphKeys.GLOBAL_STEP, GraphKeys.METRIC_VARIABLES,
)  # fmt: skip
_SAVED_NAMES = "__saved_names"  # pairs of a key in the checkpoint and the name of its variable


def _write(path: Any, message: Any, as_text: bool) -> None:
    if ability_of(message) < Ability.RUNS_IN_TENSORFLOW <= (old := stored_ability(path)):
        require_no_loss(path, old, ability_of(message))
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    write_message(path, message, text=as_text)


def _digest(path: str) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


def write_beside_checkpoint(path: str, meta_graph: Any) -> None:
    """A meta graph that TensorFlow can import stays. The new one goes beside it, and notes which it stands in for."""
    if stored_ability(path) < Ability.RUNS_IN_TENSORFLOW:
        write_message(path, meta_graph)
        return
    meta_graph.meta_info_def.meta_graph_version = _digest(path)
    write_message(path + OWN_META_GRAPH, meta_graph)
    warnings.warn(f"{path} keeps TensorFlow's graph. This session's is in {path}{OWN_META_GRAPH}.", stacklevel=3)


def read_meta_graph(path: str) -> Any:
    if not os.path.isfile(path):
        raise OSError(f"File {path} does not exist.")
    if os.path.isfile(path + OWN_META_GRAPH):
        own = read_message(path + OWN_META_GRAPH, protos.MetaGraphDef)
        if own.meta_info_def.meta_graph_version == _digest(path):
            return own
    return read_message(path, protos.MetaGraphDef)


@public
def write_graph(graph_or_graph_def: Graph | Message, logdir: PathLike, name: str, as_text: bool = True) -> str:
    """Write a graph into a folder, and give the file's path."""
    is_graph = isinstance(graph_or_graph_def, tf.Graph)
    path = os.path.join(os.fsdecode(logdir), name)
    _write(path, graph_or_graph_def.as_graph_def() if is_graph else graph_or_graph_def, as_text)
    return path


def _variable_def(variable: Any) -> bytes:
    names = {
        "variable_name": variable.name,
        "snapshot_name": variable.name,
        "initializer_name": variable.initializer.name,
    }
    return bytes(protos.VariableDef(**names, trainable=variable.trainable).SerializeToString())


def _store_collection(stored: Any, key: str, items: list[Any]) -> None:
    """One that holds other Python objects is left out."""

    def all_are(kinds: Any) -> bool:
        return all(isinstance(item, kinds) for item in items)

    if key in _VARIABLE_KEYS and all_are(tf.Variable):
        stored[key].bytes_list.value[:] = map(_variable_def, items)
    elif all_are(SymbolicTensor | tf.Operation | tf.Variable):
        stored[key].node_list.value[:] = [item.name for item in items]
    elif all_are(str | bytes):
        stored[key].bytes_list.value[:] = map(tf.compat.as_bytes, items)
    elif all_are(int):
        stored[key].int64_list.value[:] = items
    elif all_are(int | float):
        stored[key].float_list.value[:] = items


@public(hints=("clear_devices", "clear_extraneous_savers", "strip_default_attrs", "save_debug_info"))
def export_meta_graph(
    filename: PathLike | None = None, meta_info_def: Message = None, graph_def: Message = None,
    saver_def: Message = None, collection_list: Iterable[str] | None = None, as_text: bool = False,
    graph: Graph | None = None, export_scope: str | None = None, clear_devices: bool = False,
    clear_extraneous_savers: bool = False, strip_default_attrs: bool = False, save_debug_info: bool = False, *,
    saved: Mapping[str, Variable] | None = None,
) -> Message:  # fmt: skip
    """A graph with its collections, which is also written if there is a file name. Devices are never stored.

    `saved` has a Saver's variables, by their keys in its checkpoints.
    """
    if export_scope:
        raise UnsupportedError("pangrad exports whole graphs. Leave out `export_scope`.")
    graph = graph or get_default_graph()
    graph_def = graph.as_graph_def() if graph_def is None else graph_def
    meta_graph = protos.MetaGraphDef(meta_info_def=meta_info_def, graph_def=graph_def, saver_def=saver_def)
    for key in collection_list or graph.collections:
        if isinstance(key, str) and (items := graph.get_collection(key)):
            _store_collection(meta_graph.collection_def, key, items)
    if saved:
        names = [name for key, variable in saved.items() for name in (key, variable._name)]
        _store_collection(meta_graph.collection_def, _SAVED_NAMES, names)
    if filename is not None:
        _write(filename, meta_graph, as_text)
    return meta_graph


def _restore_collections(meta_graph: Any, importer: Any) -> None:
    def variable(content: bytes) -> Any:
        stored = protos.VariableDef.FromString(content)
        found = importer.variables[stored.variable_name.removesuffix(":0")]
        found.initializer, found._trainable = importer.element(stored.initializer_name), stored.trainable
        return found

    def element(name: str) -> Any:
        return importer.variables.get(name.removesuffix(":0")) or importer.element(name)

    for key, stored in meta_graph.collection_def.items():
        kind = stored.WhichOneof("kind")
        if kind is not None and key != _SAVED_NAMES:
            read: Any = element if kind == "node_list" else variable if key in _VARIABLE_KEYS else lambda x: x
            get_default_graph().get_collection_ref(key).extend(map(read, getattr(stored, kind).value))


def _saved_names(meta_graph: Any) -> dict[str, str]:
    """Each key of the checkpoint with its variable's node. TensorFlow has them as the inputs of its saving ops."""
    if _SAVED_NAMES in meta_graph.collection_def:
        texts = [text.decode() for text in meta_graph.collection_def[_SAVED_NAMES].bytes_list.value]
        return dict(zip(texts[::2], texts[1::2], strict=True))
    nodes, names = {node.name: node for node in meta_graph.graph_def.node}, {}
    scope = meta_graph.saver_def.save_tensor_name.rpartition("/")[0] + "/"
    for node in nodes.values():
        if node.op == "SaveV2" and node.name.startswith(scope):
            keys = array_of(nodes[node.input[1]].attr["value"].tensor)
            for key, source in zip(keys, node.input[3:], strict=False):
                while nodes[source].op in ("Identity", "ReadVariableOp"):
                    source = nodes[source].input[0]
                names[key.decode()] = source
    return names


def imported_variables(
    meta_graph: Message, import_scope: str | None, input_map: Mapping[str, Tensor] | None
) -> dict[str, Variable]:
    """Add a meta graph to the default graph, and give the variables that its checkpoints have, by their keys."""
    graph, graph_def = get_default_graph(), meta_graph.graph_def
    present = {x._name: x for x in graph.get_collection(GraphKeys.GLOBAL_VARIABLES)}
    # Imported on top of itself, a graph keeps its names, and the Saver restores the variables that were there first.
    again = import_scope is None and not graph.scope and any(node.name in present for node in graph_def.node)
    with graph.name_scope("import" if again else import_scope or (graph.scope and graph.scope + "/")) as prefix:
        if records.is_ours(graph_def):
            importer: Any = _storing.Reader(graph_def, prefix, input_map or {})
        else:
            importer = Importer(graph_def, prefix, input_map or {}, lenient=True)
    _restore_collections(meta_graph, importer)
    local = set(map(id, graph.get_collection(GraphKeys.LOCAL_VARIABLES)))
    local -= set(map(id, graph.get_collection(GraphKeys.GLOBAL_VARIABLES)))
    names = _saved_names(meta_graph) or {name: name for name, x in importer.variables.items() if id(x) not in local}
    variables = importer.variables | present if again else importer.variables
    return {key: variables[name] for key, name in names.items() if name in variables}
